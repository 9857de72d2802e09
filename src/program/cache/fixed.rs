//! The cache that holds its programs inside itself.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Deref;

use super::build::{Build, BuildFrom, Builder, Capturing};
use super::stats::CacheStats;
use super::store::Store;
use crate::Error;
use crate::layout::Rank;
use crate::program::call::Call;
use crate::program::capacity::{Bounded, Capacity, List, NODES};
use crate::program::compiled::Program;
use crate::program::float::Float;
use crate::program::graph::{Graph, Node};
use crate::program::input::{AsLayout, Input, LayoutRef};
use crate::program::ir::inconsistent;
use crate::program::stored::OutputElement;
use crate::view::{Destination, ViewMutOf};

/// One expression, and its programs for up to `PROGRAMS` lists of input layouts.
///
/// The build function describes the expression. It is called only for layouts that the cache lacks,
/// and receives them. It can refuse them with [`Error::custom`]. The key is every input's shape, strides and
/// type, in order; addresses and the destination are no part of it.
///
/// The least recently used program makes room for a new one. But while the same lengths keep changing,
/// as a decoder's do, the programs for those replace each other.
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
    store: Store<PROGRAMS, C>,
    element: PhantomData<T>,
}

/// A cache whose build function reads values of type `S`. See [`ProgramCache::capturing`].
pub type CapturingCache<T, S, const PROGRAMS: usize = 4, C = Bounded> =
    ProgramCache<T, PROGRAMS, C, Capturing<T, S, C>>;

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
        Self { build, store: Store::EMPTY, element: PhantomData }
    }
}

impl<T: Float, S, const PROGRAMS: usize, C: Capacity> CapturingCache<T, S, PROGRAMS, C> {
    /// An empty cache whose build function is also given `values`. Unlike one with a closure that captures
    /// them, its type has a name, so it can be a field.
    ///
    /// ```
    /// use stridekit::program::CapturingCache;
    ///
    /// struct Layer {
    ///     norm: CapturingCache<f32, (usize, f32)>,
    /// }
    ///
    /// let (axis, epsilon) = (0, 0.0);
    /// let mut layer = Layer {
    ///     norm: CapturingCache::capturing((axis, epsilon), |&(axis, epsilon), g, _| {
    ///         Ok(g.input(0).rms_norm(axis, epsilon))
    ///     }),
    /// };
    /// let mut dst = [0.0; 2];
    /// layer.norm.run(&[stridekit::View::new(&[4.0, -4.0], [2])?], &mut dst, &mut [0.0; 4])?;
    /// assert_eq!(dst, [1.0, -1.0]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub const fn capturing(values: S, build: BuildFrom<T, S, C>) -> Self {
        Self { build: Capturing { values, build }, store: Store::EMPTY, element: PhantomData }
    }
}

impl<T: Float, const PROGRAMS: usize, C: Capacity, F: Builder<T, C>>
    ProgramCache<T, PROGRAMS, C, F>
{
    /// [Runs](Program::run) the program for the layouts of `inputs`, building it if need be.
    ///
    /// # Errors
    /// Those of [`program`](Self::program), and of [`Program::run`] for `dst` and `scratch`. If
    /// `scratch` is too short, the error tells the length needed, and the program stays cached.
    #[inline]
    pub fn run<U: OutputElement<T>>(
        &mut self,
        inputs: &[impl Input<T>],
        dst: &mut (impl Destination<U> + ?Sized),
        scratch: &mut [T],
    ) -> Result<(), Error> {
        self.call(&Call::new(inputs, dst), scratch)
    }

    /// Like [`run`](Self::run), [in place](Program::run_in_place): `x` is both input 0 and the destination.
    ///
    /// # Errors
    /// Those of `run`.
    #[inline]
    pub fn run_in_place<U: OutputElement<T>, R: Rank>(
        &mut self,
        x: &mut ViewMutOf<'_, U, R>,
        others: &[&dyn Input<T>],
        scratch: &mut [T],
    ) -> Result<(), Error> {
        self.call(&Call::in_place(x, others), scratch)
    }

    #[inline(always)]
    fn call(&mut self, call: &Call<'_, T, impl Input<T>>, scratch: &mut [T]) -> Result<(), Error> {
        for at in 0..PROGRAMS {
            if let Some(result) =
                self.store.get(at).and_then(|plan| call.run_if_suited(plan, scratch))
            {
                self.store.count_hit(at);
                return result;
            }
        }
        self.build_and_run(call, scratch)
    }

    #[cold]
    #[inline(never)] // A hit should not pay for its frame.
    fn build_and_run(
        &mut self,
        call: &Call<'_, T, impl Input<T>>,
        scratch: &mut [T],
    ) -> Result<(), Error> {
        if const { PROGRAMS == 0 } {
            let mut program = Program::unplanned();
            self.build(&mut program, &mut call.layouts())?;
            return call.run(program.plan(), scratch);
        }
        let at = self.build_and_keep(&mut call.layouts())?;
        call.run(self.store.get(at).ok_or_else(inconsistent)?, scratch)
    }

    /// The program for `layouts`, which is built if need be: to ask for its
    /// [`scratch_len`](Program::scratch_len), or to [`call`](Graph::call) it. This counts as a use.
    ///
    /// # Errors
    /// Those of the build function and of [`Graph::compile`]. Nothing is then evicted.
    #[inline]
    pub fn program(&mut self, layouts: &[impl AsLayout]) -> Result<ProgramRef<'_, T, C>, Error> {
        let (mut program, mut layouts) =
            (Program::unplanned(), layouts.iter().map(AsLayout::as_layout));
        if let Some(at) = self.store.find(layouts.clone()) {
            self.store.count_hit(at);
            self.copy_out(at, &mut program)?;
        } else {
            self.build(&mut program, &mut layouts)?;
            if const { PROGRAMS != 0 } {
                self.store.admit(program.plan())?;
            }
        }
        Ok(ProgramRef(program, PhantomData))
    }

    /// Builds a program for a cache that has room for some, and returns its entry.
    #[inline(never)] // The program has left the stack before it runs.
    fn build_and_keep<'a>(
        &mut self,
        layouts: &mut (impl Iterator<Item = LayoutRef<'a>> + Clone),
    ) -> Result<usize, Error> {
        let mut program = Program::unplanned();
        self.build(&mut program, layouts)?;
        self.store.admit(program.plan())
    }

    /// Counts a miss, and compiles an unplanned `program`.
    fn build<'a>(
        &mut self,
        program: &mut Program<T, C>,
        layouts: &mut (impl Iterator<Item = LayoutRef<'a>> + Clone),
    ) -> Result<(), Error> {
        self.store.stats.misses = self.store.stats.misses.wrapping_add(1);
        let model = self.store.model(layouts.clone());
        Graph::build(program, layouts, model, |graph, layouts| self.build.describe(graph, layouts))
    }
}

impl<T: Float, const PROGRAMS: usize, C: Capacity, F> ProgramCache<T, PROGRAMS, C, F> {
    /// Whether there is a program for these layouts or views. This does not count as a use.
    pub fn contains(&self, layouts: &[impl AsLayout]) -> bool {
        self.store.find(layouts.iter().map(AsLayout::as_layout)).is_some()
    }

    /// Takes out the program for these layouts or views.
    pub fn remove(&mut self, layouts: &[impl AsLayout]) -> Option<Program<T, C>> {
        let (at, mut program) =
            (self.store.find(layouts.iter().map(AsLayout::as_layout))?, Program::unplanned());
        self.copy_out(at, &mut program).ok()?;
        self.store.vacate(at);
        Some(program)
    }

    /// Drops every program. The [`stats`](Self::stats) stay.
    pub fn clear(&mut self) {
        (0..PROGRAMS).for_each(|at| self.store.vacate(at));
    }

    /// The number of programs held.
    pub fn len(&self) -> usize {
        self.store.len()
    }

    /// Whether no program is held.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The counts of hits, misses and evictions.
    pub fn stats(&self) -> CacheStats {
        self.store.stats
    }

    fn copy_out(&self, at: usize, program: &mut Program<T, C>) -> Result<(), Error> {
        let plan = self.store.get(at).ok_or_else(inconsistent)?;
        program.core.assign(plan.core)?;
        program.layouts.assign(NODES, plan.layouts)
    }
}

impl<T: Float, const PROGRAMS: usize, C: Capacity, F> fmt::Debug
    for ProgramCache<T, PROGRAMS, C, F>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("ProgramCache");
        out.field("len", &self.len()).field("stats", &self.stats()).finish_non_exhaustive()
    }
}

/// A [`Program`] from [`ProgramCache::program`].
pub struct ProgramRef<'a, T, C: Capacity = Bounded>(Program<T, C>, PhantomData<&'a Program<T, C>>);

impl<T, C: Capacity> Deref for ProgramRef<'_, T, C> {
    type Target = Program<T, C>;

    fn deref(&self) -> &Program<T, C> {
        &self.0
    }
}

impl<T: Float, C: Capacity> fmt::Debug for ProgramRef<'_, T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
