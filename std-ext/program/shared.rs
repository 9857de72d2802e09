//! A cache of programs that threads share.
#![forbid(unsafe_code)]

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use smallvec::SmallVec;

use super::unbounded::Unbounded;
use crate::layout::Rank;
use crate::program::cache::eviction::{Candidate, Change, Replaced};
use crate::program::call::Call;
use crate::program::{
    AsLayout, Build, CacheStats, Float, Graph, Input, LayoutRef, Node, OutputElement, Program,
};
use crate::{Destination, Error, Tensor, ViewMutOf};

/// The programs used last, among which a new one may find its model and its series.
const RECENT: usize = 8;

type Shared<T> = Arc<Program<T, Unbounded>>;

/// A [`ProgramCache`](crate::program::ProgramCache) on the heap, for any number of threads, graphs of
/// any size and results in new tensors.
///
/// No lock is held while a program is built or run. So a build function may use the cache itself,
/// its panic leaves the cache as it was, and threads that miss together may each build the program.
///
/// ```
/// use stridekit::{Tensor, program::SharedCache};
///
/// let cache = SharedCache::lru(16, |g, _layouts| Ok(g.input(0).sqrt()));
/// let squares = Tensor::from_vec(vec![1f64, 4.0, 9.0], &[3])?;
/// std::thread::scope(|threads| {
///     for _ in 0..2 {
///         threads.spawn(|| {
///             let roots = cache.run_to_tensor(&[&squares]).unwrap();
///             assert_eq!(roots.as_slice(), [1.0, 2.0, 3.0]);
///         });
///     }
/// });
/// # Ok::<(), stridekit::Error>(())
/// ```
pub struct SharedCache<T, F = Build<T, Unbounded>> {
    build: F,
    capacity: usize,
    state: Mutex<State<T>>,
}

struct State<T> {
    /// It has no bound of its own, since it would allocate for all of that at once.
    programs: LruCache<Box<[usize]>, (Shared<T>, Change)>,
    replaced: Replaced,
    stats: CacheStats,
}

/// Each layout's type, rank, lengths and strides.
fn key<'a>(layouts: impl Iterator<Item = LayoutRef<'a>>) -> SmallVec<[usize; 32]> {
    let mut key = SmallVec::new();
    for layout in layouts {
        key.extend([layout.stored as usize, layout.rank()]);
        key.extend_from_slice(layout.shape());
        key.extend(layout.strides().iter().map(|stride| stride.cast_unsigned()));
    }
    key
}

impl<T: Float, F> SharedCache<T, F>
where
    F: for<'g> Fn(&'g Graph<T, Unbounded>, &[LayoutRef<'_>]) -> Result<Node<'g, T>, Error>,
{
    /// An empty cache that keeps `capacity` programs, and evicts as a `ProgramCache` does. With 0, it builds one for each call.
    pub fn lru(capacity: usize, build: F) -> Self {
        let state = State {
            programs: LruCache::unbounded(),
            replaced: Replaced::NONE,
            stats: CacheStats::default(),
        };
        Self { build, capacity, state: Mutex::new(state) }
    }

    /// An empty cache that keeps every program.
    pub fn unbounded(build: F) -> Self {
        Self::lru(usize::MAX, build)
    }

    /// Runs the program for the layouts of `inputs`, building it if need be, with scratch of its own.
    ///
    /// # Errors
    /// Those of [`program`](Self::program), those of [`Program::run`] for `dst`, and
    /// [`Error::AllocationFailed`].
    pub fn run<U: OutputElement<T>>(
        &self,
        inputs: &[impl Input<T>],
        dst: &mut (impl Destination<U> + ?Sized),
    ) -> Result<(), Error> {
        self.program(inputs)?.run_alone(&Call::new(inputs, dst))
    }

    /// Like [`run`](Self::run), [in place](Program::run_in_place): `x` is both input 0 and the destination.
    ///
    /// # Errors
    /// Those of `run`.
    pub fn run_in_place<U: OutputElement<T>, R: Rank>(
        &self,
        x: &mut ViewMutOf<'_, U, R>,
        others: &[&dyn Input<T>],
    ) -> Result<(), Error> {
        let call = Call::in_place(x, others);
        self.find_or_build(call.layouts())?.run_alone(&call)
    }

    /// Like [`run`](Self::run), into a new tensor.
    ///
    /// # Errors
    /// Those of [`program`](Self::program), and [`Error::AllocationFailed`].
    pub fn run_to_tensor(&self, inputs: &[impl Input<T>]) -> Result<Tensor<T>, Error> {
        self.program(inputs)?.run_to_tensor(inputs)
    }

    /// The program for these layouts or views, which is built if need be. This counts as a use.
    ///
    /// # Errors
    /// Those of the build function and of [`Graph::compile`]. Nothing is then evicted.
    pub fn program(&self, layouts: &[impl AsLayout]) -> Result<Arc<Program<T, Unbounded>>, Error> {
        self.find_or_build(layouts.iter().map(AsLayout::as_layout))
    }

    fn find_or_build<'a>(
        &self,
        mut layouts: impl Iterator<Item = LayoutRef<'a>> + Clone,
    ) -> Result<Shared<T>, Error> {
        let key = key(layouts.clone());
        let model = {
            let mut state = self.state();
            if let Some(program) = state.touch(&key) {
                state.stats.hits += 1;
                return Ok(program);
            }
            state.stats.misses += 1;
            let mut recent = state.programs.iter().take(RECENT).map(|(_, (program, _))| program);
            recent.find(|program| program.plan().core.is_akin(layouts.clone())).cloned()
        };
        let mut program = Program::unplanned();
        Graph::build(&mut program, &mut layouts, model.as_deref().map(Program::plan), &self.build)?;
        let program = Arc::new(program);
        let mut state = self.state();
        Ok(state.touch(&key).unwrap_or_else(|| state.insert(&key, program, self.capacity)))
    }
}

impl<T, F> SharedCache<T, F> {
    /// Whether there is a program for these layouts or views. This does not count as a use.
    pub fn contains(&self, layouts: &[impl AsLayout]) -> bool {
        self.state().programs.contains(&*key(layouts.iter().map(AsLayout::as_layout)))
    }

    /// Takes out the program for these layouts or views.
    pub fn remove(&self, layouts: &[impl AsLayout]) -> Option<Arc<Program<T, Unbounded>>> {
        self.state()
            .programs
            .pop(&*key(layouts.iter().map(AsLayout::as_layout)))
            .map(|(program, _)| program)
    }

    /// Drops every program. The [`stats`](Self::stats) stay.
    pub fn clear(&self) {
        self.state().programs.clear();
    }

    /// The number of programs held.
    pub fn len(&self) -> usize {
        self.state().programs.len()
    }

    /// Whether no program is held.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The counts of hits, misses and evictions.
    pub fn stats(&self) -> CacheStats {
        self.state().stats
    }

    /// No caller's code runs under the lock, so nothing can have been left half done.
    fn state(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Float> State<T> {
    fn touch(&mut self, key: &[usize]) -> Option<Arc<Program<T, Unbounded>>> {
        self.programs.get(key).map(|(program, _)| Arc::clone(program))
    }

    /// Adds a program whose key is new, and returns it.
    fn insert(
        &mut self,
        key: &[usize],
        program: Arc<Program<T, Unbounded>>,
        capacity: usize,
    ) -> Arc<Program<T, Unbounded>> {
        let (len, programs) = (self.programs.len(), &self.programs);
        let oldest = programs.peek_lru().filter(|_| len > RECENT);
        let held = || (0..=u64::MAX).rev().zip(programs.iter().take(RECENT).chain(oldest));
        let candidates = held().map(|(used, (_, (held, change)))| Candidate {
            core: held.plan().core,
            change: *change,
            used,
        });
        let (change, victim) =
            self.replaced.choose(program.plan().core, candidates, len == capacity);
        if len == capacity {
            let Some((_, (victim, _))) = held().find(|&(used, _)| Some(used) == victim) else {
                return program;
            };
            let victim = SmallVec::<[usize; 32]>::from_slice(victim);
            self.programs.pop(&*victim);
            self.stats.evictions += 1;
        }
        self.programs.put(key.into(), (Arc::clone(&program), change));
        program
    }
}

impl<T, F> fmt::Debug for SharedCache<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("SharedCache");
        out.field("len", &self.len()).field("stats", &self.stats()).finish_non_exhaustive()
    }
}
