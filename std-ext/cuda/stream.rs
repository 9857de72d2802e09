//! What can be learnt of a stream that is about to use a buffer.

use alloc::sync::Arc;
use core::ffi::c_void;
use core::fmt::Write;
use core::ptr;

use cudarc::driver::sys::{self, CUstreamCaptureStatus};
use cudarc::driver::{CudaStream, DriverError, LaunchArgs, result};

use super::driver;

/// A stream, as cudarc will drive it.
// Invariant: the handles are alive. No value outlasts the call that it was made for.
#[derive(Clone, Copy)]
pub struct Stream {
    handle: sys::CUstream,
    pub context: sys::CUcontext,
    /// Whether cudarc will have it wait for a buffer's events, and record them afterwards.
    pub tracked: bool,
}

/// Tells streams apart, even after they are destroyed. Work in one lane runs in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// The stream of the buffer's own device.
    Own,
    /// The legacy default stream of the context at this address.
    Legacy(usize),
    /// The driver's number for any other stream. A handle would not do, since those are reused.
    Numbered(u64),
}

impl Stream {
    pub fn of(stream: &CudaStream) -> Self {
        let context = stream.context();
        let tracked = context.is_managing_stream_synchronization();
        Self { handle: stream.cu_stream(), context: context.cu_ctx(), tracked }
    }

    /// # Safety
    /// Both must be alive for as long as the result is used.
    pub unsafe fn untracked(handle: sys::CUstream, context: sys::CUcontext) -> Self {
        Self { handle, context, tracked: false }
    }

    /// The stream of a launch. cudarc tells an argument nothing of it, and shows it only in the
    /// `Debug` text, as its first field. `None` means that the text is not as expected.
    pub fn of_launch(launch: &LaunchArgs<'_>) -> Option<Self> {
        let mut text = heapless::String::<288>::new();
        // This stops when the buffer is full, which is after the fields that are read here.
        let _ = write!(text, "{launch:?}");
        let mut rest = text.strip_prefix("LaunchArgs { stream: CudaStream { ")?;
        let mut field = |name| {
            let value;
            (value, rest) = rest.split_once(name)?.1.split_once(',')?;
            Some(value)
        };
        let address = |digits| usize::from_str_radix(digits, 16).ok();
        let handle = ptr::with_exposed_provenance_mut(address(field("cu_stream: 0x")?)?);
        let context = ptr::with_exposed_provenance_mut(address(field("cu_ctx: 0x")?)?);
        let streams: usize = field("num_streams: ")?.parse().ok()?;
        let tracking: bool = field("event_tracking: ")?.parse().ok()?;
        Some(Self { handle, context, tracked: streams > 0 && tracking })
    }

    pub fn handle(self) -> sys::CUstream {
        self.handle
    }

    fn is_legacy(self) -> bool {
        self.handle.addr() <= 1
    }

    /// Whether the handle stands for a stream of whichever context is current.
    pub fn is_default(self) -> bool {
        self.handle.addr() <= 2
    }

    /// `None` if the driver cannot say. The stream's context must be current.
    pub fn lane(self, own: &CudaStream) -> Option<Lane> {
        if self.handle == own.cu_stream() {
            return Some(Lane::Own);
        }
        if self.is_legacy() {
            return Some(Lane::Legacy(self.context.addr()));
        }
        let mut number = 0;
        // SAFETY: the stream is alive, and the pointer is to a number.
        unsafe { driver::newer()?.stream_id?(self.handle, &mut number) }.result().ok()?;
        Some(Lane::Numbered(number))
    }

    /// Whether work goes into a graph, and does not run. The stream's context must be current.
    pub fn is_capturing(self) -> Result<bool, DriverError> {
        // SAFETY: the stream is alive.
        let status = || unsafe { result::stream::is_capturing(self.handle) };
        Ok(!self.is_legacy() && status()? != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE)
    }

    /// Refuses a stream that is capturing, which leaves the capture whole. A wait would spoil it.
    pub fn require_running(self) -> Result<(), DriverError> {
        if self.is_capturing()? {
            return Err(DriverError(sys::CUresult::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
        }
        Ok(())
    }

    /// Gives `token` to the graph that is being captured. The driver drops it when that graph and
    /// all that were made from it are gone, and have finished. Gives the number of the capture.
    ///
    /// A driver that is too old for either gives `None`, and the token is leaked.
    pub fn give_to_graph(self, token: Arc<()>) -> Result<Option<u64>, DriverError> {
        unsafe extern "C" fn release(token: *mut c_void) {
            // SAFETY: this is the pointer from `into_raw`, which the driver passes once.
            drop(unsafe { Arc::<()>::from_raw(token.cast()) });
        }

        let Some(graphs) = driver::newer().and_then(|newer| newer.graphs.as_ref()) else {
            core::mem::forget(token);
            return Ok(None);
        };
        let (mut status, mut id) = (CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE, 0);
        let (mut graph, mut object, none) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        // SAFETY: the stream is alive, and the results that are not wanted may be null.
        unsafe { (graphs.capture_info)(self.handle, &mut status, &mut id, &mut graph, none, none) }
            .result()?;
        if status != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_ACTIVE {
            return Err(DriverError(sys::CUresult::CUDA_ERROR_STREAM_CAPTURE_INVALIDATED));
        }
        let token = Arc::into_raw(token).cast_mut().cast();
        let no_sync = sys::CUuserObject_flags::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC as u32;
        let moved = sys::CUuserObjectRetain_flags::CU_GRAPH_USER_OBJECT_MOVE as u32;
        // SAFETY: an active capture has a graph. `release` calls nothing of the driver's, as it
        // must not.
        unsafe {
            (graphs.create_object)(&mut object, token, Some(release), 1, no_sync).result()?;
            (graphs.retain_object)(graph, object, 1, moved).result()?;
        }
        Ok(Some(id))
    }
}
