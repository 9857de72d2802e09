//! One side's pool and counters, under one lock. No device is called while that is held.
#![forbid(unsafe_code)]

use core::alloc::Layout;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::pool::{Class, Pool};
use crate::managed::Fault;

const DEFAULT_LIMIT: usize = 256 << 20;

/// What has happened on one side of a [`Manager`](super::Manager).
///
/// Buffers that came from the caller, such as an adopted `Vec`, are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Counters {
    /// The buffers that arrays have got.
    pub allocations: u64,
    /// Those of them that came from the pool.
    pub reuses: u64,
    /// The buffers that arrays have given up.
    pub frees: u64,
    /// The bytes that arrays hold now, before any rounding.
    pub used_bytes: usize,
    /// The bytes that lie idle in the pool now.
    pub pooled_bytes: usize,
    /// The transfers to this side from the other.
    pub moves: u64,
    /// Their bytes.
    pub moved_bytes: u64,
}

pub struct Ledger<B>(Mutex<State<B>>);

struct State<B> {
    pool: Pool<B>,
    counters: Counters,
}

impl<B> Ledger<B> {
    pub fn new() -> Self {
        Self(Mutex::new(State { pool: Pool::new(DEFAULT_LIMIT), counters: Counters::default() }))
    }

    #[inline]
    fn lock(&self) -> MutexGuard<'_, State<B>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn counters(&self) -> Counters {
        let state = self.lock();
        Counters { pooled_bytes: state.pool.bytes(), ..state.counters }
    }

    pub fn set_limit(&self, bytes: usize) {
        self.lock().pool.limit = bytes;
    }

    pub fn count_move(&self, bytes: usize) {
        let counters = &mut self.lock().counters;
        counters.moves += 1;
        counters.moved_bytes = counters.moved_bytes.wrapping_add(bytes as u64);
    }

    /// A block that fits `layout`, from the pool or from `fresh`. If that finds no room while the
    /// pool holds some, `empty` is called and it is tried again.
    #[inline]
    pub fn allocate(
        &self,
        layout: Layout,
        fresh: impl Fn(Layout) -> Result<B, Fault>,
        empty: impl FnOnce(),
    ) -> Result<B, Fault> {
        let class = Class::of(layout);
        let mut state = self.lock();
        let block = if let Some(block) = class.and_then(|class| state.pool.take(class)) {
            state.counters.reuses += 1;
            block
        } else {
            let (layout, idle) = (class.map_or(layout, |class| class.layout), state.pool.bytes());
            drop(state);
            let block = match fresh(layout) {
                Err(Fault::OutOfMemory) if idle != 0 => {
                    empty();
                    fresh(layout)
                }
                outcome => outcome,
            }?;
            state = self.lock();
            block
        };
        state.counters.allocations += 1;
        state.counters.used_bytes += layout.size();
        Ok(block)
    }

    /// Takes back what `allocate` gave for `layout`. `free` gets the block if it is not kept, and
    /// else the oldest ones that are in its way, each with the layout that `fresh` was given.
    #[inline]
    pub fn free(&self, block: B, layout: Layout, reusable: bool, free: impl Fn(B, Layout)) {
        let class = Class::of(layout);
        let mut state = self.lock();
        state.counters.frees += 1;
        state.counters.used_bytes -= layout.size();
        while let Some(class) = class.filter(|&class| reusable && state.pool.admits(class)) {
            let Some((oldest, layout)) = state.pool.make_room(class) else {
                return state.pool.keep(class, block);
            };
            drop(state);
            free(oldest, layout);
            state = self.lock();
        }
        drop(state);
        free(block, class.map_or(layout, |class| class.layout));
    }

    pub fn trim(&self, keep: usize, free: impl Fn(B, Layout)) {
        let shed = || self.lock().pool.shed(keep);
        while let Some((block, layout)) = shed() {
            free(block, layout);
        }
    }
}
