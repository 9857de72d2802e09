//! Reaching the driver without a panic, and reading its errors.

use core::ffi::{c_uint, c_void};
use std::sync::LazyLock;

use cudarc::driver::sys::{self, CUgraph, CUresult, CUstream, CUuserObject};
use cudarc::driver::{CudaContext, DriverError};
use libloading::Library;

use crate::Error;
use crate::managed::Fault;

/// The names that NVIDIA gives the library, in the order in which cudarc tries them.
const NAMES: &[&str] =
    if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so", "libcuda.so.1"] };

/// Every function that this module calls, itself or through cudarc, which panics on a missing one.
const SYMBOLS: &[&str] = &[
    "cuInit",
    "cuDeviceGet",
    "cuDeviceGetAttribute",
    "cuDeviceGetCount",
    "cuDevicePrimaryCtxGetState",
    "cuDevicePrimaryCtxRetain",
    "cuDevicePrimaryCtxRelease_v2",
    "cuCtxGetCurrent",
    "cuCtxGetDevice",
    "cuCtxSetCurrent",
    "cuCtxSynchronize",
    "cuStreamCreate",
    "cuStreamDestroy_v2",
    "cuStreamIsCapturing",
    "cuStreamSynchronize",
    "cuStreamWaitEvent",
    "cuThreadExchangeStreamCaptureMode",
    "cuEventCreate",
    "cuEventDestroy_v2",
    "cuEventRecord",
    "cuMemAlloc_v2",
    "cuMemFree_v2",
    "cuMemAllocAsync",
    "cuMemFreeAsync",
    "cuMemHostAlloc",
    "cuMemFreeHost",
    "cuMemcpyHtoDAsync_v2",
    "cuMemcpyDtoHAsync_v2",
    "cuMemcpyDtoDAsync_v2",
    "cuMemsetD8Async",
];

/// The functions that an older driver lacks, as do some versions of cudarc's bindings.
pub struct Newer {
    /// From CUDA 12.0.
    pub stream_id: Option<unsafe extern "C" fn(CUstream, *mut u64) -> CUresult>,
    /// From CUDA 11.3.
    pub graphs: Option<Graphs>,
    _library: Library,
}

pub struct Graphs {
    pub capture_info: unsafe extern "C" fn(
        CUstream,
        *mut sys::CUstreamCaptureStatus,
        *mut u64,
        *mut CUgraph,
        *mut c_void,
        *mut c_void,
    ) -> CUresult,
    pub create_object: unsafe extern "C" fn(
        *mut CUuserObject,
        *mut c_void,
        sys::CUhostFn,
        c_uint,
        c_uint,
    ) -> CUresult,
    pub retain_object: unsafe extern "C" fn(CUgraph, CUuserObject, c_uint, c_uint) -> CUresult,
}

/// `None` unless the library is there, with all of `SYMBOLS`.
///
/// It is opened here, since cudarc has no handle to share if another crate has made it link to the driver.
pub fn newer() -> Option<&'static Newer> {
    // SAFETY: loading the driver runs only NVIDIA's initialisers. The functions have the types that
    // cuda.h gives them, and the library is never closed.
    static LOADED: LazyLock<Option<Newer>> = LazyLock::new(|| unsafe {
        let library = NAMES.iter().find_map(|&name| Library::new(name).ok())?;
        SYMBOLS.iter().try_for_each(|&name| library.get::<*const c_void>(name).map(drop)).ok()?;
        let graphs = || {
            Some(Graphs {
                capture_info: *library.get("cuStreamGetCaptureInfo_v2").ok()?,
                create_object: *library.get("cuUserObjectCreate").ok()?,
                retain_object: *library.get("cuGraphRetainUserObject").ok()?,
            })
        };
        let stream_id = library.get("cuStreamGetId").ok().map(|symbol| *symbol);
        Some(Newer { stream_id, graphs: graphs(), _library: library })
    });
    LOADED.as_ref()
}

/// Refuses to go on without a driver that is new enough.
pub fn require() -> Result<(), Error> {
    newer().map(drop).ok_or(Error::NoDriver)
}

/// Starts the driver, and checks that it has GPU `ordinal`.
pub fn find(ordinal: usize) -> Result<(), Error> {
    use sys::CUresult::*;

    require()?;
    let count = match CudaContext::device_count() {
        Ok(count) => usize::try_from(count).unwrap_or(0),
        Err(DriverError(CUDA_ERROR_NO_DEVICE)) => 0,
        // The toolkit's stub for linking, or a library that the kernel module does not match.
        Err(DriverError(
            CUDA_ERROR_STUB_LIBRARY
            | CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
            | CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE,
        )) => return Err(Error::NoDriver),
        Err(other) => return Err(error("starting CUDA")(other)),
    };
    if ordinal < count { Ok(()) } else { Err(Error::NoDevice { ordinal, count }) }
}

pub fn error(operation: &'static str) -> impl Fn(DriverError) -> Error {
    move |DriverError(code)| Error::DeviceFailed { operation, code: code as i32 }
}

pub fn fault(operation: &'static str) -> impl Fn(DriverError) -> Fault {
    move |DriverError(code)| match code {
        sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY => Fault::OutOfMemory,
        _ => Fault::Failed { operation, code: code as i32 },
    }
}

/// Whether the error has ended all work in its context for good, as a kernel's fault does.
pub fn is_fatal(DriverError(code): DriverError) -> bool {
    use sys::CUresult::*;

    matches!(
        code,
        CUDA_ERROR_DEINITIALIZED
            | CUDA_ERROR_CONTEXT_IS_DESTROYED
            | CUDA_ERROR_ILLEGAL_ADDRESS
            | CUDA_ERROR_LAUNCH_TIMEOUT
            | CUDA_ERROR_ASSERT
            | CUDA_ERROR_HARDWARE_STACK_ERROR
            | CUDA_ERROR_ILLEGAL_INSTRUCTION
            | CUDA_ERROR_MISALIGNED_ADDRESS
            | CUDA_ERROR_INVALID_ADDRESS_SPACE
            | CUDA_ERROR_INVALID_PC
            | CUDA_ERROR_LAUNCH_FAILED
    )
}
