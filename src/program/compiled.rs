//! A compiled program, and the checks that let it run.

use core::marker::PhantomData;

use super::capacity::{AXES, Bounded, Capacity, INPUTS, List};
use super::compile::{self, Plan};
use super::exec::Frame;
use super::float::Float;
use super::input::{AsLayout, Elements, Input, LayoutRef};
use super::ir::{Expr, Id, OwnedDims, Recorded, at, require_layout};
use crate::Error;
use crate::layout::Dims;
use crate::nest::bind;
use crate::view::{Destination, Target};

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
    pub(super) plan: Plan<C>,
    element: PhantomData<T>,
}

impl<T: Float, C: Capacity> Program<T, C> {
    /// The shape of the result.
    #[inline]
    pub fn output_shape(&self) -> &[usize] {
        self.plan.values.get(self.plan.output).map_or(&[], |output| output.dims().shape)
    }

    /// The number of `T`s of scratch that [`run`](Self::run) needs. It differs between targets.
    #[inline]
    pub fn scratch_len(&self) -> usize {
        self.plan.room.bytes.div_ceil(size_of::<T>())
    }

    /// The layouts that the inputs must have.
    pub fn input_layouts(&self) -> impl ExactSizeIterator<Item = LayoutRef<'_>> + Clone {
        self.plan.inputs.iter().map(|input| LayoutRef::new(input.dims()))
    }

    /// Computes the result from `inputs`, and writes it to `dst`. It allocates nothing.
    ///
    /// The inputs must have the layouts that were compiled for, and `dst` may have any. `scratch`
    /// holds at least [`scratch_len`](Self::scratch_len) elements, whose values mean nothing before
    /// or after.
    ///
    /// # Errors
    /// - [`Error::InputCount`] or [`Error::LayoutMismatch`], for `inputs`.
    /// - [`Error::RankMismatch`], [`Error::ShapeMismatch`] or [`Error::LengthMismatch`], for `dst`.
    /// - [`Error::ScratchTooShort`].
    #[inline]
    pub fn run(
        &self,
        inputs: &[impl Input<T>],
        dst: &mut (impl Destination<T> + ?Sized),
        scratch: &mut [T],
    ) -> Result<(), Error> {
        self.run_if_accepted(inputs, dst, scratch).and_then(|ran| ran)
    }

    /// [`run`](Self::run), with an outer error if it is the inputs that are refused.
    #[inline]
    pub(super) fn run_if_accepted(
        &self,
        inputs: &[impl Input<T>],
        dst: &mut (impl Destination<T> + ?Sized),
        scratch: &mut [T],
    ) -> Result<Result<(), Error>, Error> {
        self.accepts(inputs)?;
        // SAFETY: the inputs are accepted, and the other two are exclusive borrows of `T`s.
        Ok(unsafe { self.run_to(inputs, dst.target(), scratch) })
    }

    /// Requires `inputs` to have the layouts that were compiled for.
    #[inline]
    pub(crate) fn accepts(&self, inputs: &[impl AsLayout]) -> Result<(), Error> {
        let (expected, actual) = (self.plan.inputs.len(), inputs.len());
        if expected != actual {
            return Err(Error::InputCount { expected, actual });
        }
        for ((input, layout), given) in (0..actual).zip(self.plan.inputs.iter()).zip(inputs) {
            require_layout(input, layout.dims(), given.as_layout().dims())?;
        }
        Ok(())
    }

    /// After `Ok`, every element of `dst` has been written.
    ///
    /// # Safety
    /// [`accepts`](Self::accepts) must pass `inputs`. `dst` and `scratch` must be places for `T`s,
    /// apart from each other and from the inputs. Neither need be initialised.
    #[inline]
    pub(crate) unsafe fn run_to(
        &self,
        inputs: &[impl Input<T>],
        dst: Target<'_>,
        scratch: *mut [T],
    ) -> Result<(), Error> {
        let first =
            |index| inputs.get(index).map_or(core::ptr::null(), |x: &_| Elements::first_element(x));
        // SAFETY: passed on from the caller.
        unsafe { self.run_erased(&first, dst, scratch) }
    }

    /// # Safety
    /// As for [`run_to`](Self::run_to), where `inputs` gives each one's first element.
    unsafe fn run_erased(
        &self,
        inputs: &dyn Fn(usize) -> *const T,
        dst: Target<'_>,
        scratch: *mut [T],
    ) -> Result<(), Error> {
        let (shape, mut strides) = (self.output_shape(), C::Local::<isize>::default());
        strides.add_all(AXES, shape.iter().map(|_| 0))?;
        let count = bind::strides(&mut strides, dst.layout, shape)?;
        let (expected, actual) = (self.scratch_len(), scratch.len());
        if actual < expected {
            return Err(Error::ScratchTooShort { expected, actual });
        }
        if count == 0 {
            return Ok(());
        }
        let output = (dst.first, Dims { shape, strides: &strides });
        let frame =
            Frame::new(&self.plan.values, inputs, self.plan.room.start(scratch.cast()), output);
        // SAFETY: the scratch is long enough, and `bind` has checked that `output` reaches each of
        // `dst`'s elements once. The caller vouches for the rest.
        unsafe { frame.make_all(self.plan.slabs, self.plan.output) }
    }

    /// A program that must not run until [`plan`](Self::plan) has succeeded. Planning it where it
    /// lies spares a small stack the copies that returning it would make.
    #[inline]
    pub(crate) fn unplanned() -> Self {
        Self { plan: Plan::empty(), element: PhantomData }
    }

    pub(super) fn plan(
        &mut self,
        graph: &[Expr<C, Recorded>],
        output: Id,
        layouts: &[impl AsLayout],
    ) -> Result<(), Error> {
        for layout in layouts {
            self.plan.inputs.add(INPUTS, OwnedDims::copy_of(layout.as_layout().dims())?)?;
        }
        compile::compile(&mut self.plan, graph, output, size_of::<T>())
    }

    pub(super) fn inputs(&self) -> &[OwnedDims<C>] {
        &self.plan.inputs
    }

    pub(super) fn exprs(&self) -> impl Iterator<Item = &Expr<C>> {
        self.plan.values.iter().map(|value| &value.expr)
    }

    pub(super) fn output(&self) -> Result<(Id, &Expr<C>), Error> {
        Ok((self.plan.output, &at(&self.plan.values, self.plan.output)?.expr))
    }
}
