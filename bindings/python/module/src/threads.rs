//! The pools behind `threads=`.
//!
//! Rayon's global pool has one size for ever, and a `fork` leaves its threads in the parent. So the module
//! keeps pools of its own, and a child, such as a data loader's worker, starts new ones.

use std::num::NonZero;
use std::sync::{Arc, Mutex, TryLockError};
use std::{mem, process, thread};

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::arguments::{Optional, count};

/// A job on fewer bytes stays on the calling thread, as in the `par_` forms.
const WORTHWHILE: usize = 1 << 20;
/// The sizes of pool that are kept. The threads of the least recently used end.
const KEPT: usize = 4;

/// The most threads that a call may use.
#[derive(Clone, Copy)]
pub struct Threads(usize);

struct Pools {
    /// The process whose threads they are.
    process: u32,
    cores: usize,
    /// The most recently used is last.
    pools: Vec<Arc<ThreadPool>>,
}

static POOLS: Mutex<Pools> = Mutex::new(Pools { process: 0, cores: 1, pools: Vec::new() });

impl Threads {
    pub fn parse(threads: Optional<'_, '_>) -> PyResult<Self> {
        threads.map_or(Ok(1), |threads| count("threads", threads, 1)).map(Self)
    }

    /// The pool for a job on so many bytes, or `None` to do it on the calling thread, which gives the
    /// same result. That includes where no thread can be started.
    ///
    /// The lock is taken only under the GIL, as Python's forks are, so no child finds it held.
    pub fn pool(self, _: Python<'_>, bytes: usize) -> Option<Arc<ThreadPool>> {
        if self.0 == 1 || bytes < WORTHWHILE {
            return None;
        }
        let mut state = match POOLS.try_lock() {
            Ok(state) => state,
            Err(TryLockError::Poisoned(state)) => state.into_inner(),
            Err(TryLockError::WouldBlock) => return None,
        };
        if state.process != process::id() {
            // Dropping them would wake threads that are not here, through locks that those may have held.
            mem::forget(mem::take(&mut state.pools));
            state.process = process::id();
            state.cores = thread::available_parallelism().map_or(1, NonZero::get);
        }
        let size = Some(self.0.min(state.cores)).filter(|&size| size > 1)?;
        let pool = match state.pools.iter().position(|pool| pool.current_num_threads() == size) {
            Some(index) => state.pools.remove(index),
            None => {
                let builder = ThreadPoolBuilder::new().thread_name(|_| "stridekit".to_owned());
                Arc::new(builder.num_threads(size).build().ok()?)
            }
        };
        if state.pools.len() == KEPT {
            state.pools.remove(0);
        }
        state.pools.push(Arc::clone(&pool));
        Some(pool)
    }
}
