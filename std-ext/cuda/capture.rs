//! The graph captures that arrays have been seen in, and whether those are still open.
//!
//! The driver answers only for a stream, and the caller's may be destroyed at any time. So a stream
//! of our own joins each capture. It adds no node or edge, and stops capturing when the capture ends.

use alloc::sync::Arc;
use alloc::vec::Vec;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use cudarc::driver::{CudaContext, DriverError, result, sys};

use super::context::{self, Restore};
use super::stream::Stream;

// Invariant: `stream` is a stream of `context`, and this is its only owner.
struct Watch {
    stream: sys::CUstream,
    context: Arc<CudaContext>,
    id: Option<u64>,
    /// The thread that first put an array in the capture.
    thread: ThreadId,
}

// SAFETY: any thread may use a stream, once it has made the stream's context current.
unsafe impl Send for Watch {}

impl Watch {
    fn is_open(&self) -> bool {
        // SAFETY: `self` keeps both alive.
        let stream = unsafe { Stream::untracked(self.stream, self.context.cu_ctx()) };
        Restore::enter(&self.context).and_then(|_restore| stream.is_capturing()) == Ok(true)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _restore = Restore::enter(&self.context);
        // SAFETY: the stream is alive, and is not used again.
        let _ = unsafe { result::stream::destroy(self.stream) };
    }
}

/// Those that are open. The others are dropped.
fn open() -> MutexGuard<'static, Vec<Watch>> {
    static WATCHES: Mutex<Vec<Watch>> = Mutex::new(Vec::new());
    let mut watches = WATCHES.lock().unwrap_or_else(PoisonError::into_inner);
    if !watches.is_empty() {
        // Dropping a context makes it current.
        let _restore = Restore::save();
        watches.retain(Watch::is_open);
    }
    watches
}

/// Lets go of the contexts of the captures that have ended.
pub fn forget_ended() {
    drop(open());
}

/// Whether a capture is known to be open in `context`.
pub fn is_open_in(context: &CudaContext) -> bool {
    open().iter().any(|watch| watch.context.cu_ctx() == context.cu_ctx())
}

/// Whether this thread is known to be capturing.
pub fn is_open_here() -> bool {
    open().iter().any(|watch| watch.thread == thread::current().id())
}

/// Makes capture `id` known until it ends. `stream` must be in it, and its context current.
pub fn watch(stream: Stream, id: Option<u64>) -> Result<(), DriverError> {
    let mut watches = open();
    if watches.iter().any(|watch| watch.id == id && watch.context.cu_ctx() == stream.context) {
        return Ok(());
    }
    // SAFETY: a `Stream`'s context is alive.
    let context = unsafe { context::hold(stream.context) }?;
    let own = result::stream::create(result::stream::StreamKind::NonBlocking)?;
    watches.push(Watch { stream: own, context, id, thread: thread::current().id() });
    let event = result::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?;
    let plain = sys::CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT;
    // SAFETY: both streams and the event are alive and of the current context, and the event is not
    // used after it is destroyed.
    unsafe {
        // There and back, since a capture cannot end with a stream that has not rejoined it.
        let turns = [(stream.handle(), own), (own, stream.handle())];
        let joined = turns.into_iter().try_for_each(|(first, next)| {
            result::event::record(event, first)?;
            result::stream::wait_event(next, event, plain)
        });
        joined.and(result::event::destroy(event))
    }
}
