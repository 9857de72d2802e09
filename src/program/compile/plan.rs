//! What compiling decides, and running follows.
#![forbid(unsafe_code)]

use crate::layout::Dims;
use crate::program::capacity::Capacity;
use crate::program::ir::{Expr, Id, NONE, Op, OwnedDims};
use crate::simd::HOSTED;

/// The most bytes of one value in a block.
pub const BLOCK_BYTES: usize = if HOSTED { 4096 } else { 64 };

/// The layouts of a program's inputs, its values, and how they are made.
#[derive(Clone)]
pub struct Plan<C: Capacity> {
    pub inputs: C::Inputs<OwnedDims<C>>,
    pub values: C::Nodes<Value<C>>,
    pub output: Id,
    pub slabs: Slabs,
    pub room: Room,
}

impl<C: Capacity> Plan<C> {
    #[inline(always)] // A call would put a second plan on a small stack.
    pub fn empty() -> Self {
        Self {
            inputs: Default::default(),
            values: Default::default(),
            output: NONE,
            slabs: Slabs::NONE,
            room: Room::default(),
        }
    }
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

    #[inline]
    pub fn is_block(&self) -> bool {
        matches!(self.home, Home::Block(_))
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
        operands.filter_map(|id| values.get(id)).filter(|read| !read.is_block())
    }
}

/// The value whose memory the one at `id` lies in.
#[inline]
pub fn base_of<C: Capacity>(values: &[Value<C>], id: Id) -> Id {
    let view = values.get(id).filter(|value| matches!(value.expr.op, Op::View(_)));
    view.map_or(id, |&Value { expr: Expr { operands: [base, _], .. }, .. }| base)
}

/// Every sliced step has `total` rows, and makes `rows` of them at a time.
#[derive(Clone, Copy)]
pub struct Slabs {
    pub total: usize,
    pub rows: usize,
}

impl Slabs {
    pub const NONE: Self = Self { total: 0, rows: 0 };
}

/// The axis that counts a layout's rows: the first whose length is not 1. With its length and stride.
#[inline]
pub fn row_axis(dims: Dims<'_>) -> (usize, usize, isize) {
    dims.axes().find(|&(_, len, _)| len != 1).unwrap_or((0, 1, 0))
}

/// The layout whose positions a step visits: a reduction's operand, or else the step's own.
#[inline]
pub fn domain<'a, C: Capacity>(values: &'a [Value<C>], step: &'a Value<C>) -> Dims<'a> {
    let [source, _] = step.expr.operands;
    match step.expr.op {
        Op::Map(_) | Op::Input(_) | Op::Scalar(_) => step.dims(),
        Op::Reduce(..) | Op::Copy | Op::View(_) => values.get(source).unwrap_or(step).dims(),
    }
}

/// The scratch that a program needs.
#[derive(Clone, Copy, Default)]
pub struct Room {
    /// It saturates, and is then more than any slice has.
    pub bytes: usize,
    /// One less than what the start is aligned to. `bytes` allows for that.
    pub mask: usize,
}

impl Room {
    /// The address that offsets count from.
    #[inline]
    pub fn start(self, scratch: *mut u8) -> *mut u8 {
        scratch.wrapping_add(scratch.addr().wrapping_neg() & self.mask)
    }
}
