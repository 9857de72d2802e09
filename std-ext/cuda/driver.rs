//! Reaching the driver without a panic, and without disturbing the thread's current context.

use core::ffi::c_void;
use core::ptr;
use std::sync::LazyLock;

use cudarc::driver::{CudaContext, DriverError, result, sys};

use crate::Error;
use crate::managed::Fault;

/// Every function that this module calls, itself or through cudarc, which panics on a missing one.
const SYMBOLS: &[&str] = &[
    "cuInit",
    "cuDeviceGet",
    "cuDeviceGetAttribute",
    "cuDeviceGetCount",
    "cuDevicePrimaryCtxRetain",
    "cuDevicePrimaryCtxRelease_v2",
    "cuCtxGetCurrent",
    "cuCtxSetCurrent",
    "cuCtxSynchronize",
    "cuStreamCreate",
    "cuStreamDestroy_v2",
    "cuStreamSynchronize",
    "cuStreamWaitEvent",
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

/// Refuses to go on unless the library is there, with all of `SYMBOLS`.
pub fn require() -> Result<(), Error> {
    // SAFETY: loading the driver runs only NVIDIA's initialisers, and no symbol is called.
    static USABLE: LazyLock<bool> = LazyLock::new(|| unsafe {
        let has = |name: &&str| sys::culib().get::<*const c_void>(name.as_bytes()).is_ok();
        sys::is_culib_present() && SYMBOLS.iter().all(has)
    });
    if *USABLE { Ok(()) } else { Err(Error::NoDriver) }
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

/// Puts back the context that was current on this thread, when dropped.
///
/// cudarc leaves its own context current. That would switch the GPU under PyTorch, say, when it
/// calls a deleter. Its `bind_to_thread` may also return an old error in place of binding.
#[must_use]
pub struct Restore(Option<sys::CUcontext>);

impl Restore {
    pub fn save() -> Result<Self, DriverError> {
        Ok(Self(Some(result::ctx::get_current()?.unwrap_or(ptr::null_mut()))))
    }

    /// Makes `context` current in the meantime.
    pub fn enter(context: &CudaContext) -> Result<Self, DriverError> {
        let mut previous = Self::save()?;
        if previous.0.take_if(|previous| *previous == context.cu_ctx()).is_none() {
            // SAFETY: the context is alive.
            unsafe { result::ctx::set_current(context.cu_ctx()) }?;
        }
        Ok(previous)
    }
}

impl Drop for Restore {
    fn drop(&mut self) {
        if let Some(previous) = self.0 {
            // SAFETY: this is null or was current a moment ago. The call fails only once the
            // driver has shut down, when there is nothing to put back.
            let _ = unsafe { result::ctx::set_current(previous) };
        }
    }
}
