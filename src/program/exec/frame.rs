//! One run of a program: where its values are.
#![forbid(unsafe_code)]

use crate::layout::Dims;
use crate::program::capacity::Capacity;
use crate::program::compile::plan::{Home, Value, row_axis};
use crate::program::float::Float;
use crate::program::ir::Op;

/// **The frame contract**, which running needs: `values` are those of a planned program of `T`s.
/// `inputs` gives the first element of a view in each compiled layout. `scratch` starts the
/// program's room. `output` reaches distinct places for `T`s, and is not empty. The inputs, the
/// room and the output do not overlap.
///
/// Planning then guarantees that a step reads only elements of inputs or of values already made,
/// and writes to none of those.
pub struct Frame<'a, T, C: Capacity> {
    pub values: &'a [Value<C>],
    inputs: &'a dyn Fn(usize) -> *const T,
    pub scratch: *mut u8,
    pub output: (*mut u8, Dims<'a>),
    /// The first row of the current slab, and its number of rows. There is none at first.
    pub slab: Option<(usize, usize)>,
}

/// The positions that a step visits in this slab.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// The shape of the whole step.
    shape: &'a [usize],
    /// The axis that is cut, its first position and its length.
    cut: Option<(usize, usize, usize)>,
}

impl Part<'_> {
    #[inline]
    pub fn rank(self) -> usize {
        self.shape.len()
    }

    #[inline]
    pub fn shape(self) -> impl Iterator<Item = usize> {
        (0..self.rank()).zip(self.shape).map(move |(axis, &whole)| match self.cut {
            Some((cut, _, len)) if cut == axis => len,
            _ => whole,
        })
    }

    /// The bytes from the first element of `dims` to the first in this part.
    #[inline]
    fn offset(self, dims: Dims<'_>) -> isize {
        self.cut.map_or(0, |(axis, start, _)| {
            dims.aligned_axis(self.rank(), axis).1.wrapping_mul(start.cast_signed())
        })
    }
}

impl<'a, T: Float, C: Capacity> Frame<'a, T, C> {
    #[inline]
    pub fn new(
        values: &'a [Value<C>],
        inputs: &'a dyn Fn(usize) -> *const T,
        scratch: *mut u8,
        output: (*mut u8, Dims<'a>),
    ) -> Self {
        Self { values, inputs, scratch, output, slab: None }
    }

    #[inline]
    pub fn part<'d>(&self, whole: Dims<'d>) -> Part<'d> {
        let cut = self.slab.map(|(start, len)| (row_axis(whole).0, start, len));
        Part { shape: whole.shape, cut }
    }

    /// The address of the first element of `value` that `part` reads.
    #[inline]
    pub fn source(&self, value: &Value<C>, part: Part<'_>) -> *mut u8 {
        let [under, _] = value.expr.operands;
        let (base, offset) = if let Op::View(offset) = value.expr.op {
            (self.values.get(under).unwrap_or(value), offset)
        } else {
            (value, 0)
        };
        let first = match &base.expr.op {
            &Op::Input(index) => (self.inputs)(index).cast_mut().cast(),
            Op::Scalar(constant) => core::ptr::from_ref(constant).cast_mut().cast(),
            Op::Map(_) | Op::Reduce(..) | Op::Copy | Op::View(_) => match base.home {
                Home::Scratch(offset) => self.scratch.wrapping_add(offset),
                // A reduction may read a value with no elements, which is never made.
                Home::Nowhere | Home::Block(_) | Home::Output => core::ptr::null_mut(),
            },
        };
        let skipped = if base.sliced { 0 } else { part.offset(value.dims()) };
        first.wrapping_offset(offset.wrapping_add(skipped))
    }

    /// Where `part` of `step` is written, and with which strides.
    #[inline]
    pub fn destination<'s>(&'s self, step: &'s Value<C>, part: Part<'_>) -> (*mut u8, Dims<'s>) {
        match (step.home, self.output) {
            (Home::Scratch(offset), _) => (self.scratch.wrapping_add(offset), step.dims()),
            (_, (first, dims)) => (first.wrapping_offset(part.offset(dims)), dims),
        }
    }
}
