//! Programs kept by the layouts of their inputs, with no allocator.
//!
//! An LRU crate would not serve here. Most need the heap, and a key that is built and hashed on every
//! call. This cache holds a few programs of kilobytes each, which must not move on a hit. They are
//! their own keys, and the comparison that finds one is the check that lets it run.
#![forbid(unsafe_code)]

use core::fmt;
use core::ops::Deref;

use super::capacity::{Bounded, Capacity};
use super::compiled::Program;
use super::float::Float;
use super::graph::{Graph, Node};
use super::input::{AsLayout, Input, LayoutRef};
use super::ir::at_mut;
use crate::Error;
use crate::view::Destination;

/// A build function as a plain pointer, which lets a cache's type be named in a field or a static.
pub type Build<T, C = Bounded> =
    for<'g> fn(&'g Graph<T, C>, &[LayoutRef<'_>]) -> Result<Node<'g, T>, Error>;

/// What a cache has done since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct CacheStats {
    /// The times that a program was asked for and found.
    pub hits: u64,
    /// The times that one was not, whether or not it could then be built.
    pub misses: u64,
    /// The programs dropped to make room. Those removed or cleared do not count.
    pub evictions: u64,
}

/// One expression, and its programs for the last `PROGRAMS` lists of input layouts that were used.
///
/// The build function describes the expression. It is called only for layouts that the cache lacks,
/// and receives them. It can refuse them with [`Error::custom`]. The key is every input's shape and
/// strides, in order; addresses and the destination's layout are no part of it.
///
/// ```
/// use stridekit::View;
/// use stridekit::program::{Bounded, ProgramCache};
///
/// // Two programs, each of one input and up to 4 nodes of rank 2.
/// let mut cache = ProgramCache::<f32, 2, Bounded<1, 4, 2>>::with_build(|g, _| Ok(-g.input(0)));
///
/// let (x, mut dst) = (View::new(&[1.0, 2.0, 3.0, 4.0], [2, 2])?, [0.0; 4]);
/// cache.run(&[x], &mut dst, &mut [])?;
/// assert!(cache.contains(&[x.layout()]));
/// assert!(!cache.contains(&[x.permute([1, 0])?]));
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone)]
pub struct ProgramCache<T, const PROGRAMS: usize = 4, C: Capacity = Bounded, F = Build<T, C>> {
    build: F,
    entries: heapless::Vec<Entry<T, C>, PROGRAMS>,
    stats: CacheStats,
}

#[derive(Clone)]
struct Entry<T, C: Capacity> {
    program: Program<T, C>,
    /// The number of lookups there had been when it was last used.
    used: u64,
}

impl<T: Float, F> ProgramCache<T, 4, Bounded, F>
where
    F: for<'g> FnMut(&'g Graph<T>, &[LayoutRef<'_>]) -> Result<Node<'g, T>, Error>,
{
    /// An empty cache for 4 programs of the default [`Bounded`] capacity.
    pub const fn new(build: F) -> Self {
        Self::with_build(build)
    }
}

impl<T: Float, const PROGRAMS: usize, C: Capacity, F> ProgramCache<T, PROGRAMS, C, F>
where
    F: for<'g> FnMut(&'g Graph<T, C>, &[LayoutRef<'_>]) -> Result<Node<'g, T>, Error>,
{
    /// An empty cache with the capacities in its type. With room for 0 programs, it builds one for
    /// each call.
    pub const fn with_build(build: F) -> Self {
        let stats = CacheStats { hits: 0, misses: 0, evictions: 0 };
        Self { build, entries: heapless::Vec::new(), stats }
    }

    /// [Runs](Program::run) the program for the layouts of `inputs`, building it if need be.
    ///
    /// # Errors
    /// Those of [`program`](Self::program), and of [`Program::run`] for `dst` and `scratch`. If
    /// `scratch` is too short, the error tells the length needed, and the program stays cached.
    #[inline]
    pub fn run(
        &mut self,
        inputs: &[impl Input<T>],
        dst: &mut (impl Destination<T> + ?Sized),
        scratch: &mut [T],
    ) -> Result<(), Error> {
        for entry in &mut self.entries {
            if let Ok(result) = entry.program.run_if_accepted(inputs, dst, scratch) {
                entry.used = self.stats.hit();
                return result;
            }
        }
        self.build_and_run(inputs, dst, scratch)
    }

    #[cold]
    #[inline(never)] // A hit should not pay for its frame.
    fn build_and_run(
        &mut self,
        inputs: &[impl Input<T>],
        dst: &mut (impl Destination<T> + ?Sized),
        scratch: &mut [T],
    ) -> Result<(), Error> {
        if const { PROGRAMS == 0 } {
            let mut program = Program::unplanned();
            self.plan_missing(&mut program, inputs)?;
            return program.run(inputs, dst, scratch);
        }
        self.build_and_keep(inputs)?.run(inputs, dst, scratch)
    }

    /// The program for `layouts`, which is built if need be: to ask for its
    /// [`scratch_len`](Program::scratch_len), or to [`call`](Graph::call) it. This counts as a use.
    ///
    /// # Errors
    /// Those of the build function and of [`Graph::compile`]. Nothing is then evicted.
    pub fn program(&mut self, layouts: &[impl AsLayout]) -> Result<ProgramRef<'_, T, C>, Error> {
        let Some(at) = self.position(layouts) else {
            if const { PROGRAMS == 0 } {
                let mut program = Program::unplanned();
                self.plan_missing(&mut program, layouts)?;
                return Ok(ProgramRef(Found::Passing(program)));
            }
            return Ok(ProgramRef(Found::Cached(self.build_and_keep(layouts)?)));
        };
        let entry = at_mut(&mut self.entries, at)?;
        entry.used = self.stats.hit();
        Ok(ProgramRef(Found::Cached(&entry.program)))
    }

    /// Builds a program for a cache that has room for some.
    #[inline(never)] // The program has left the stack before it runs.
    fn build_and_keep(&mut self, layouts: &[impl AsLayout]) -> Result<&Program<T, C>, Error> {
        let mut program = Program::unplanned();
        self.plan_missing(&mut program, layouts)?;
        self.admit(&mut program).ok_or(Error::Capacity { what: "programs", capacity: PROGRAMS })
    }

    /// Counts a miss, and plans an unplanned `program`.
    fn plan_missing(
        &mut self,
        program: &mut Program<T, C>,
        layouts: &[impl AsLayout],
    ) -> Result<(), Error> {
        self.stats.misses = self.stats.misses.wrapping_add(1);
        Graph::build(program, layouts, &mut self.build)
    }

    #[inline(never)] // A new entry may pass through its frame.
    fn admit(&mut self, program: &mut Program<T, C>) -> Option<&Program<T, C>> {
        let full = self.entries.push(Entry { program: Program::unplanned(), used: 0 }).is_err();
        let oldest = self.entries.iter_mut().min_by_key(|entry| entry.used)?;
        self.stats.evictions = self.stats.evictions.wrapping_add(full.into());
        core::mem::swap(&mut oldest.program, program);
        oldest.used = self.stats.lookups();
        Some(&oldest.program)
    }
}

impl<T: Float, const PROGRAMS: usize, C: Capacity, F> ProgramCache<T, PROGRAMS, C, F> {
    /// Whether there is a program for these layouts or views. This does not count as a use.
    pub fn contains(&self, layouts: &[impl AsLayout]) -> bool {
        self.position(layouts).is_some()
    }

    /// Takes out the program for these layouts or views.
    pub fn remove(&mut self, layouts: &[impl AsLayout]) -> Option<Program<T, C>> {
        let at = self.position(layouts)?;
        let mut entry = self.entries.pop()?;
        if let Some(wanted) = self.entries.get_mut(at) {
            core::mem::swap(wanted, &mut entry);
        }
        Some(entry.program)
    }

    /// Drops every program. The [`stats`](Self::stats) stay.
    pub fn clear(&mut self) {
        self.entries.clear();
    }

    /// The number of programs held.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether no program is held.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The counts of hits, misses and evictions.
    pub fn stats(&self) -> CacheStats {
        self.stats
    }

    fn position(&self, layouts: &[impl AsLayout]) -> Option<usize> {
        self.entries.iter().position(|entry| entry.program.accepts(layouts).is_ok())
    }
}

impl<T: Float, const PROGRAMS: usize, C: Capacity, F> fmt::Debug
    for ProgramCache<T, PROGRAMS, C, F>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("ProgramCache");
        out.field("len", &self.len()).field("stats", &self.stats).finish_non_exhaustive()
    }
}

impl CacheStats {
    #[inline]
    fn lookups(&self) -> u64 {
        self.hits.wrapping_add(self.misses)
    }

    /// Counts a hit, and returns the number of lookups so far.
    #[inline]
    fn hit(&mut self) -> u64 {
        self.hits = self.hits.wrapping_add(1);
        self.lookups()
    }
}

/// A [`Program`] from [`ProgramCache::program`]: borrowed, or owned if the cache has no room at all.
pub struct ProgramRef<'a, T, C: Capacity = Bounded>(Found<'a, T, C>);

enum Found<'a, T, C: Capacity> {
    Cached(&'a Program<T, C>),
    Passing(Program<T, C>),
}

impl<T, C: Capacity> Deref for ProgramRef<'_, T, C> {
    type Target = Program<T, C>;

    fn deref(&self) -> &Program<T, C> {
        match &self.0 {
            Found::Cached(program) => program,
            Found::Passing(program) => program,
        }
    }
}

impl<T: Float, C: Capacity> fmt::Debug for ProgramRef<'_, T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
