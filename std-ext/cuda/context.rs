//! Working in a context without disturbing the thread, and keeping other contexts alive.

use alloc::sync::{Arc, Weak};
use alloc::vec::Vec;
use core::ptr;
use std::sync::{Mutex, PoisonError};

use cudarc::driver::sys::{self, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, DriverError, result};

/// Puts back the context that was current on this thread, and its capture mode, when dropped.
///
/// cudarc leaves its own context current. That would switch the GPU under PyTorch, say, when it
/// calls a deleter. Its `bind_to_thread` may also return an old error in place of binding.
#[must_use]
pub struct Restore {
    context: sys::CUcontext,
    mode: CUstreamCaptureMode,
}

impl Restore {
    /// In the meantime the capture mode is relaxed. Otherwise a graph that any thread is capturing
    /// would be spoilt by an allocation, and would make the wait for a copy fail while it runs.
    pub fn save() -> Result<Self, DriverError> {
        let context = current()?;
        let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the pointer is to a mode.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) }.result()?;
        Ok(Self { context, mode })
    }

    /// Also makes `context` current in the meantime.
    pub fn enter(context: &CudaContext) -> Result<Self, DriverError> {
        // SAFETY: the context is alive.
        unsafe { Self::enter_raw(context.cu_ctx()) }
    }

    /// # Safety
    /// The context must be alive.
    pub unsafe fn enter_raw(context: sys::CUcontext) -> Result<Self, DriverError> {
        let previous = Self::save()?;
        if previous.context != context {
            // SAFETY: by the caller's promise.
            unsafe { result::ctx::set_current(context) }?;
        }
        Ok(previous)
    }
}

impl Drop for Restore {
    fn drop(&mut self) {
        // SAFETY: the context is null or was current a moment ago. The calls fail only once the
        // driver has shut down, when there is nothing to put back.
        unsafe {
            sys::cuThreadExchangeStreamCaptureMode(&mut self.mode);
            if current() != Ok(self.context) {
                sys::cuCtxSetCurrent(self.context);
            }
        }
    }
}

/// This thread's context, or null.
pub fn current() -> Result<sys::CUcontext, DriverError> {
    Ok(result::ctx::get_current()?.unwrap_or(ptr::null_mut()))
}

/// The contexts that devices have been made from.
static OPENED: Mutex<Vec<Weak<CudaContext>>> = Mutex::new(Vec::new());

/// Lets [`hold`] find `context`, for as long as that lives.
pub fn remember(context: &Arc<CudaContext>) {
    let (mut opened, new) =
        (OPENED.lock().unwrap_or_else(PoisonError::into_inner), Arc::downgrade(context));
    opened.retain(|old| old.strong_count() != 0 && !old.ptr_eq(&new));
    opened.push(new);
}

/// Keeps a context alive, so that it can be waited for later. The driver counts references only to
/// primary ones, so any other must have been [remembered](remember).
///
/// # Safety
/// The context must be alive now.
pub unsafe fn hold(context: sys::CUcontext) -> Result<Arc<CudaContext>, DriverError> {
    // SAFETY: by the caller's promise.
    let _restore = unsafe { Restore::enter_raw(context) }?;
    let mut gpu = 0;
    // SAFETY: the pointer is to a device's number.
    unsafe { sys::cuCtxGetDevice(&mut gpu) }.result()?;
    let opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let is_it = |candidate: &Arc<CudaContext>| candidate.cu_ctx() == context;
    if let Some(found) = opened.iter().filter_map(Weak::upgrade).find(is_it) {
        return Ok(found);
    }
    let primary = CudaContext::new(gpu as usize)?;
    Some(primary).filter(is_it).ok_or(DriverError(sys::CUresult::CUDA_ERROR_INVALID_CONTEXT))
}
