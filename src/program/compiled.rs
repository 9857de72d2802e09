//! A compiled program, and the checks that let it run.

use core::marker::PhantomData;

use super::capacity::{AXES, Bounded, Capacity, INPUTS, List};
use super::expr::{Expr, Id, NONE, Op, OwnedDims, at, require_layout};
use super::float::Float;
use super::frame::Frame;
use super::input::{AsLayout, Elements, Input, LayoutRef};
use super::scratch::Room;
use super::slabs::Slabs;
use super::{fuse, resolve, scratch, slabs};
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
    inputs: C::Inputs<OwnedDims<C>>,
    pub(super) values: C::Nodes<Value<C>>,
    pub(super) output: Id,
    pub(super) slabs: Slabs,
    pub(super) room: Room,
    element: PhantomData<T>,
}

/// An expression, and its part in the plan.
///
/// A **step** makes one value in full. A step that is a map also makes the **chain** of maps that
/// only it needs, a block at a time.
#[derive(Clone)]
pub struct Value<C: Capacity> {
    pub expr: Expr<C>,
    pub home: Home,
    /// For a step, the first value of its chain, which ends with the step itself.
    pub first: Id,
    /// The next value of the same chain.
    pub next: Id,
    /// Whether this is a step that is repeated for each slab.
    pub sliced: bool,
    /// Whether this is a step whose every operand is row-major in its shape, or is one element.
    pub flat: bool,
    /// Whether this is a product in a chain, of two values outside it, that only sums read. They
    /// may then each make it themselves.
    pub term: bool,
}

/// Where a value is written. Offsets count bytes of the scratch.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    /// It is not computed, or not needed.
    Nowhere,
    /// It is in a chain, and the current block of it is here.
    Block(usize),
    /// It is a step, and all of it or the current slab is here.
    Scratch(usize),
    /// It is the last step, and goes straight to the destination.
    Output,
}

impl<C: Capacity> Value<C> {
    pub fn new(expr: Expr<C>, next: Id) -> Self {
        Self {
            expr,
            home: Home::Nowhere,
            first: NONE,
            next,
            sliced: false,
            flat: false,
            term: false,
        }
    }

    #[inline]
    pub fn dims(&self) -> Dims<'_> {
        self.expr.layout.dims()
    }

    #[inline]
    pub fn is_step(&self) -> bool {
        matches!(self.home, Home::Scratch(_) | Home::Output)
    }

    /// The values that this step makes, in order.
    #[inline]
    pub fn chain<'a>(&self, values: &'a [Self]) -> impl Iterator<Item = &'a Self> + use<'a, C> {
        core::iter::successors(values.get(self.first), |value| values.get(value.next))
    }

    /// The operands of this step's chain that are not in it, once for each use.
    #[inline]
    pub fn reads<'a>(&self, values: &'a [Self]) -> impl Iterator<Item = &'a Self> + use<'a, C> {
        let operands = self.chain(values).flat_map(|value| value.expr.operands);
        operands.filter_map(|id| values.get(id)).filter(|read| !matches!(read.home, Home::Block(_)))
    }
}

/// The value whose memory the one at `id` lies in.
#[inline]
pub fn base_of<C: Capacity>(values: &[Value<C>], id: Id) -> Id {
    match values.get(id).map(|value| &value.expr) {
        Some(&Expr { op: Op::View(_), operands: [base, _], .. }) => base,
        _ => id,
    }
}

impl<T: Float, C: Capacity> Program<T, C> {
    /// The shape of the result.
    #[inline]
    pub fn output_shape(&self) -> &[usize] {
        self.values.get(self.output).map_or(&[], |output| output.dims().shape)
    }

    /// The number of `T`s of scratch that [`run`](Self::run) needs. It differs between targets.
    #[inline]
    pub fn scratch_len(&self) -> usize {
        self.room.bytes.div_ceil(size_of::<T>())
    }

    /// The layouts that the inputs must have.
    pub fn input_layouts(&self) -> impl ExactSizeIterator<Item = LayoutRef<'_>> + Clone {
        self.inputs.iter().map(|input| LayoutRef::new(input.dims()))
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
        let (expected, actual) = (self.inputs.len(), inputs.len());
        if expected != actual {
            return Err(Error::InputCount { expected, actual });
        }
        for ((input, layout), given) in (0..actual).zip(self.inputs.iter()).zip(inputs) {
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
        let frame = Frame::new(&self.values, inputs, self.room.start(scratch.cast()), output);
        // SAFETY: the scratch is long enough, and `bind` has checked that `output` reaches each of
        // `dst`'s elements once. The caller vouches for the rest.
        unsafe { frame.run(self.slabs, self.output) }
    }

    /// A program that must not run until [`plan`](Self::plan) has succeeded. Planning it where it
    /// lies spares a small stack the copies that returning it would make.
    #[inline]
    pub(crate) fn unplanned() -> Self {
        Self {
            inputs: Default::default(),
            values: Default::default(),
            output: NONE,
            slabs: Slabs::NONE,
            room: Room::default(),
            element: PhantomData,
        }
    }

    pub(super) fn plan(
        &mut self,
        graph: &[Expr<C>],
        output: Id,
        layouts: &[impl AsLayout],
    ) -> Result<(), Error> {
        for layout in layouts {
            self.inputs.add(INPUTS, OwnedDims::copy_of(layout.as_layout().dims())?)?;
        }
        let size = size_of::<T>();
        self.output = resolve::resolve(graph, output, &self.inputs, size, &mut self.values)?;
        fuse::fuse(&mut self.values, self.output, size)?;
        self.slabs = slabs::choose(&mut self.values, self.output, size)?;
        self.room = scratch::place(&mut self.values, self.output, self.slabs, size)?;
        Ok(())
    }

    pub(super) fn inputs(&self) -> &[OwnedDims<C>] {
        &self.inputs
    }

    pub(super) fn exprs(&self) -> impl Iterator<Item = &Expr<C>> {
        self.values.iter().map(|value| &value.expr)
    }

    pub(super) fn output(&self) -> Result<(Id, &Expr<C>), Error> {
        Ok((self.output, &at(&self.values, self.output)?.expr))
    }
}
