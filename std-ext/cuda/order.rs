//! Who may still be using a buffer, and the waits that keep them in order.
//!
//! A stream is left to cudarc's events wherever those suffice. Otherwise, and before a transfer or
//! a free of what has been lent, the host waits for every context that may have work on the buffer.
//!
//! The replay of a graph cannot be seen. So while a graph holds the buffer, each borrow counts as
//! one, and waits before it starts.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::{Ordering::Acquire, fence};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cudarc::driver::{CudaContext, CudaStream, DriverError, result, sys};

use super::capture;
use super::context::{self, Restore};
use super::stream::{Lane, Stream};
use super::uses::{Use, Uses};

#[derive(Debug)]
pub struct Order {
    /// The stream of the buffer's device.
    pub own: Arc<CudaStream>,
    /// cudarc gives a buffer events only if its context object was tracking at the time.
    has_events: bool,
    consumers: Holders,
    graphs: Holders,
    state: Mutex<State>,
}

/// All of it is since the last wait.
#[derive(Debug, Default)]
struct State {
    /// Whether any work may have been queued.
    lent: bool,
    uses: Uses,
    /// Whether a DLPack consumer, or a graph, has had the memory. Their work cannot be seen.
    consumed: bool,
    captured: bool,
    /// The captures that have made the graphs.
    captures: Captures,
    /// The earlier borrows in which a graph may have been replayed.
    replays: Uses,
    /// The latest such borrow, and whether it writes. It may outlast a wait, or prove to be a capture.
    loan: Option<bool>,
    /// The lane of the last consumer that named a stream.
    consumer: Option<Option<Lane>>,
    /// The contexts of the users, apart from the buffer's own.
    others: Vec<Arc<CudaContext>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Captures {
    #[default]
    None,
    /// That of this number. The driver runs the replays of one graph in order.
    One(u64),
    Several,
}

/// Counts those who keep the buffer's address. Each has a clone of the `Arc`.
#[derive(Debug, Default)]
struct Holders(Arc<()>);

impl Holders {
    fn any(&self) -> bool {
        let any = Arc::strong_count(&self.0) > 1;
        // Pairs with the drop of the last clone, so that its holder's work has been queued.
        fence(Acquire);
        any
    }
}

impl Order {
    pub fn new(own: &Arc<CudaStream>) -> Self {
        Self {
            own: Arc::clone(own),
            has_events: own.context().is_event_tracking(),
            consumers: Holders::default(),
            graphs: Holders::default(),
            state: Mutex::default(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_exported(&self) -> bool {
        self.consumers.any()
    }

    pub fn is_held(&self) -> bool {
        self.consumers.any() || self.graphs.any()
    }

    /// Whether another context may have work on the buffer.
    pub fn is_shared(&self) -> bool {
        !self.lock().others.is_empty()
    }

    pub fn is_home(&self, context: sys::CUcontext) -> bool {
        context == self.own.context().cu_ctx()
    }

    /// Waits for what a replay in the next borrow would conflict with. The last borrow must be over.
    pub fn before_lending(&self, writes: bool) -> Result<(), DriverError> {
        if !self.graphs.any() {
            return Ok(());
        }
        let mut state = self.lock();
        if let Some(writes) = state.loan.take() {
            state.replays.add(Use { lane: None, writes, tracked: false });
        }
        let conflict = state.consumed
            || state.uses.conflict(writes)
            || (state.captures == Captures::Several && state.replays.conflict(writes));
        if !conflict || capture::is_open_here() {
            return Ok(());
        }
        let _restore = Restore::enter(self.own.context())?;
        if !Stream::of(&self.own).is_capturing()? {
            self.wait(&mut state)?;
            state.uses.clear();
        }
        Ok(())
    }

    /// Notes the start of a borrow.
    pub fn lend(&self, writes: bool) {
        // An array has done this and had the error, unless its device wraps ours and did not pass
        // that call on.
        let _ = self.before_lending(writes);
        let mut state = self.lock();
        (state.lent, state.loan) = (true, self.graphs.any().then_some(writes));
    }

    /// Waits for all work that may use the buffer, which must not be borrowed. Says whether there
    /// was any.
    pub fn settle(&self) -> Result<bool, DriverError> {
        let mut state = self.lock();
        if !state.lent {
            return Ok(false);
        }
        self.wait(&mut state)?;
        state.uses.clear();
        state.loan = None;
        if !(state.consumed || state.captured) {
            state.lent = false;
            // Dropping a context makes it current.
            let _restore = Restore::save();
            state.others.clear();
        }
        Ok(true)
    }

    fn wait(&self, state: &mut State) -> Result<(), DriverError> {
        // Asked first: a holder that lets go during the wait may have queued more.
        let (consumed, captured) = (self.consumers.any(), self.graphs.any());
        let _restore = Restore::enter(self.own.context())?;
        Stream::of(&self.own).require_running()?;
        // The driver would refuse too, and spoil the capture.
        if state.others.iter().chain([self.own.context()]).any(|other| capture::is_open_in(other)) {
            return Err(DriverError(sys::CUresult::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
        }
        let others = state.others.iter().map(|other| {
            let _restore = Restore::enter(other)?;
            result::ctx::synchronize()
        });
        // One context's failure is no reason to leave another running.
        others.fold(result::ctx::synchronize(), Result::and)?;
        (state.consumed, state.captured) = (consumed, captured);
        state.replays.clear();
        state.consumer = state.consumer.filter(|_| consumed);
        Ok(())
    }

    /// Has later waits cover `context`.
    ///
    /// # Safety
    /// The context must be alive.
    unsafe fn include(
        &self,
        state: &mut State,
        context: sys::CUcontext,
    ) -> Result<(), DriverError> {
        if !self.is_home(context) && !state.others.iter().any(|other| other.cu_ctx() == context) {
            // SAFETY: by the caller's promise.
            state.others.push(unsafe { context::hold(context) }?);
        }
        Ok(())
    }

    /// Sees to it that what is queued next on `stream` comes after all that it conflicts with.
    /// Says whether it goes into a graph instead.
    pub fn admit(&self, stream: Stream, writes: bool) -> Result<bool, DriverError> {
        let mut state = self.lock();
        // SAFETY: a `Stream`'s context is alive.
        let _restore = unsafe {
            self.include(&mut state, stream.context)?;
            Restore::enter_raw(stream.context)?
        };
        if stream.is_capturing()? {
            return self.capture(&mut state, stream).map(|()| true);
        }
        let unseen = state.consumed || state.captured;
        self.follow(&mut state, self.use_of(stream, writes), unseen).map(|()| false)
    }

    /// Has the graph of a capturing stream hold the buffer. The stream's context must be current.
    fn capture(&self, state: &mut State, stream: Stream) -> Result<(), DriverError> {
        if !self.graphs.any() {
            // A graph lets go only once its replays have finished.
            state.captures = Captures::None;
            state.replays.clear();
        }
        (state.captured, state.loan) = (true, None);
        let id = stream.give_to_graph(Arc::clone(&self.graphs.0))?;
        state.captures = match (state.captures, id) {
            (Captures::None, Some(id)) => Captures::One(id),
            (Captures::One(first), Some(id)) if first == id => Captures::One(id),
            _ => Captures::Several,
        };
        capture::watch(stream, id)
    }

    /// The stream's context must be current.
    fn use_of(&self, stream: Stream, writes: bool) -> Use {
        let tracked = stream.tracked && self.has_events && self.is_home(stream.context);
        Use { lane: stream.lane(&self.own), writes, tracked }
    }

    fn follow(&self, state: &mut State, next: Use, unseen: bool) -> Result<(), DriverError> {
        if unseen || !state.uses.precede(next) {
            self.wait(state)?;
            if next.writes { state.uses.clear() } else { state.uses.clear_writers() }
        }
        state.uses.add(next);
        Ok(())
    }

    /// Admits work on a stream that is not known, in any of `contexts`.
    pub fn admit_peers(
        &self,
        contexts: &[Arc<CudaContext>],
        writes: bool,
    ) -> Result<(), DriverError> {
        if contexts.is_empty() {
            return Ok(());
        }
        let mut state = self.lock();
        for context in contexts {
            // SAFETY: the `Arc` keeps it alive.
            unsafe { self.include(&mut state, context.cu_ctx()) }?;
        }
        let unseen = state.consumed || state.captured;
        self.follow(&mut state, Use { lane: None, writes, tracked: false }, unseen)
    }

    /// Admits a consumer that works in `context`, which must be current, and gives the token that
    /// it holds. One with a `stream` counts as a writer on `own`, which that is to wait for.
    pub fn export(
        &self,
        context: &Arc<CudaContext>,
        stream: Option<Stream>,
    ) -> Result<Arc<()>, DriverError> {
        let mut state = self.lock();
        if let Some(stream) = stream {
            let lane = stream.lane(&self.own);
            let (_restore, own) = (Restore::enter(self.own.context())?, Stream::of(&self.own));
            own.require_running()?;
            let alone = state.consumer.is_none_or(|last| last.is_some() && last == lane);
            let unseen = state.captured || (state.consumed && !(self.is_exported() && alone));
            self.follow(&mut state, self.use_of(own, true), unseen)?;
            state.consumer = Some(lane);
        }
        // SAFETY: the context is alive.
        unsafe { self.include(&mut state, context.cu_ctx()) }?;
        (state.lent, state.consumed) = (true, true);
        Ok(Arc::clone(&self.consumers.0))
    }
}
