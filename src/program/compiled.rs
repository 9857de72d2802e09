//! A compiled program.
#![forbid(unsafe_code)]

use core::marker::PhantomData;

use super::call::{self, Call};
use super::capacity::{Axes, Bounded, Capacity, INPUTS, List};
use super::compile::plan::{self, Layout};
use super::compile::{self, Core, Plan};
use super::float::Float;
use super::input::{AsLayout, Input, LayoutRef};
use super::ir::{Expr, Id};
use super::kernel::formula::{Cast, Formula};
use super::stored::OutputElement;
use crate::Error;
use crate::layout::Rank;
use crate::view::{Destination, ViewMutOf};

/// The work for one node of a [`Graph`](super::Graph), planned for one list of input layouts.
///
/// It holds no address, so it runs on any data in those layouts, from any number of threads.
/// `Display` prints its steps.
///
/// ```
/// use stridekit::{View, program::Graph};
///
/// let samples = View::new(&[-1f32, 2.0, 3.0, -4.0], [2, 2])?;
/// let (first, second) = (samples.index_axis(0, 0)?, samples.index_axis(0, 1)?);
///
/// let graph = Graph::new();
/// let program = graph.compile(graph.input(0).relu(), &[first])?;
/// assert_eq!(program.to_string(), "v1 = relu(input0) -> output [2]\n");
///
/// let mut dst = [0.0; 2];
/// program.run(&[second], &mut dst, &mut [])?;
/// assert_eq!(dst, [3.0, 0.0]);
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone)]
pub struct Program<T, C: Capacity = Bounded> {
    pub(super) core: Core<C>,
    pub(super) layouts: C::Nodes<Layout<C>>,
    element: PhantomData<T>,
}

impl<T: Float, C: Capacity> Program<T, C> {
    /// The shape of the result.
    #[inline]
    pub fn output_shape(&self) -> &[usize] {
        self.plan().output_dims().shape
    }

    /// The number of `T`s of scratch that [`run`](Self::run) needs. It differs between targets.
    #[inline]
    pub fn scratch_len(&self) -> usize {
        call::scratch_len::<T, C>(self.plan(), None)
    }

    /// The same for [`run_in_place`](Self::run_in_place). It is more only if results must wait while the
    /// elements that they replace are still read, as through a view that flips the input.
    #[inline]
    pub fn scratch_len_in_place(&self) -> usize {
        call::scratch_len::<T, C>(self.plan(), Some(compile::in_place::Held::of(self.plan())))
    }

    /// The layouts that the inputs must have.
    pub fn input_layouts(&self) -> impl ExactSizeIterator<Item = LayoutRef<'_>> + Clone {
        self.core.inputs.iter().map(plan::Input::as_layout)
    }

    /// Computes the result from `inputs`, and writes it to `dst`. It allocates nothing.
    ///
    /// The inputs must have the layouts and types that were compiled for. `dst` may have any layout, and
    /// for `f32` may be of a 16-bit float. `scratch`
    /// holds at least [`scratch_len`](Self::scratch_len) elements, whose values mean nothing before
    /// or after.
    ///
    /// # Errors
    /// - [`Error::InputCount`] or [`Error::LayoutMismatch`], for `inputs`.
    /// - [`Error::RankMismatch`], [`Error::ShapeMismatch`] or [`Error::LengthMismatch`], for `dst`.
    /// - [`Error::ScratchTooShort`].
    #[inline]
    pub fn run<U: OutputElement<T>>(
        &self,
        inputs: &[impl Input<T>],
        dst: &mut (impl Destination<U> + ?Sized),
        scratch: &mut [T],
    ) -> Result<(), Error> {
        Call::new(inputs, dst).run(self.plan(), scratch)
    }

    /// Like [`run`](Self::run) with the same bits, where `x` is both input 0 and the destination. `others`
    /// are the inputs from 1 on, and `scratch` holds [`scratch_len_in_place`](Self::scratch_len_in_place) elements.
    ///
    /// # Errors
    /// Those of `run`.
    ///
    /// # Examples
    /// ```
    /// use stridekit::{View, ViewMut, program::Graph};
    ///
    /// let (mut data, step) = ([1f32, 2.0], View::new(&[0.5f32, 0.25], [2])?);
    /// let (mut x, graph) = (ViewMut::new(&mut data, [2])?, Graph::<f32>::new());
    /// let program = graph.compile(graph.input(0) + graph.input(1), &[x.view(), step])?;
    /// program.run_in_place(&mut x, &[&step], &mut [])?;
    /// assert_eq!(data, [1.5, 2.25]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn run_in_place<U: OutputElement<T>, R: Rank>(
        &self,
        x: &mut ViewMutOf<'_, U, R>,
        others: &[&dyn Input<T>],
        scratch: &mut [T],
    ) -> Result<(), Error> {
        Call::in_place(x, others).run(self.plan(), scratch)
    }

    #[inline]
    pub(crate) fn plan(&self) -> Plan<'_, C> {
        self.core.plan(&self.layouts)
    }

    /// A program that must not run until [`compile`](Self::compile) has succeeded. Compiling it where it
    /// lies spares a small stack the copies that returning it would make.
    #[inline(always)]
    pub(crate) fn unplanned() -> Self {
        Self {
            core: Core::new(Default::default(), Default::default()),
            layouts: Default::default(),
            element: PhantomData,
        }
    }

    pub(super) fn compile(
        &mut self,
        graph: &[Expr<C>],
        output: Id,
        layouts: &[impl AsLayout],
        model: Option<Plan<'_, C>>,
    ) -> Result<(), Error> {
        for layout in layouts.iter().map(AsLayout::as_layout) {
            let input = plan::Input { axes: Axes::copy_of(layout.dims())?, stored: layout.stored };
            self.core.inputs.add(INPUTS, input)?;
        }
        let elements = (size_of::<T>(), Formula::of::<T, Cast>());
        compile::compile(&mut self.core, &mut self.layouts, (graph, output), elements, model)
    }
}
