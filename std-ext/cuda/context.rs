//! Working in a context without disturbing the thread, and keeping other contexts alive.

use alloc::sync::{Arc, Weak};
use alloc::vec::Vec;
use core::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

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
    /// That context, if dropping an array or a device in the meantime could destroy it.
    _held: Option<Arc<CudaContext>>,
}

impl Restore {
    /// In the meantime the capture mode is relaxed. Otherwise a graph that any thread is capturing
    /// would be spoilt by an allocation, and would make the wait for a copy fail while it runs.
    pub fn save() -> Result<Self, DriverError> {
        let context = Some(current()?).filter(|&context| is_usable(context)).unwrap_or_default();
        let _held = find(context, |opened| !opened.is_primary);
        let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the pointer is to a mode.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) }.result()?;
        Ok(Self { context, mode, _held })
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
        // SAFETY: the context is null, or was alive when it was saved. Nothing since has destroyed
        // it: a primary one keeps its handle, and any other that this crate could drop is held. The
        // calls fail only once the driver has shut down, when there is nothing to put back.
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

/// Whether `current`, this thread's context, is one that no other thread has destroyed.
pub fn is_usable(current: sys::CUcontext) -> bool {
    // SAFETY: the pointer is to a device's number.
    let status = || unsafe { sys::cuCtxGetDevice(&mut 0) };
    !current.is_null() && status() != sys::CUresult::CUDA_ERROR_CONTEXT_IS_DESTROYED
}

/// A context that a device has been made from.
struct Opened {
    address: usize,
    is_primary: bool,
    context: Weak<CudaContext>,
}

fn opened() -> MutexGuard<'static, Vec<Opened>> {
    static OPENED: Mutex<Vec<Opened>> = Mutex::new(Vec::new());
    OPENED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets [`hold`] find `context`, for as long as that lives.
pub fn remember(context: &Arc<CudaContext>) {
    let (address, is_primary) = (context.cu_ctx().addr(), context.is_primary());
    let (mut opened, context) = (opened(), Arc::downgrade(context));
    opened.retain(|old| old.context.strong_count() != 0 && !old.context.ptr_eq(&context));
    opened.push(Opened { address, is_primary, context });
}

/// No other context is touched, since dropping the last reference to one makes it current.
fn find(context: sys::CUcontext, wanted: fn(&Opened) -> bool) -> Option<Arc<CudaContext>> {
    let is_it = |opened: &&Opened| opened.address == context.addr() && wanted(opened);
    opened().iter().filter(is_it).find_map(|opened| opened.context.upgrade())
}

/// The remembered contexts and the active primary ones, apart from `known`. This changes the
/// current context.
pub fn all_but(known: &CudaContext) -> Result<Vec<Arc<CudaContext>>, DriverError> {
    let is_other = |opened: &&Opened| !opened.is_primary && opened.address != known.cu_ctx().addr();
    let mut all: Vec<_> =
        opened().iter().filter(is_other).filter_map(|opened| opened.context.upgrade()).collect();
    for ordinal in 0..result::device::get_count()? {
        let (gpu, mut active) = (result::device::get(ordinal)?, 0);
        if known.is_primary() && gpu == known.cu_device() {
            continue;
        }
        // SAFETY: the pointers are to the flags and to a truth value.
        unsafe { sys::cuDevicePrimaryCtxGetState(gpu, &mut 0, &mut active) }.result()?;
        if active != 0 {
            all.push(CudaContext::new(ordinal as usize)?);
        }
    }
    Ok(all)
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
    if let Some(found) = find(context, |_| true) {
        return Ok(found);
    }
    let primary = CudaContext::new(gpu as usize)?;
    Some(primary)
        .filter(|primary| primary.cu_ctx() == context)
        .ok_or(DriverError(sys::CUresult::CUDA_ERROR_INVALID_CONTEXT))
}
