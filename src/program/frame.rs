//! One run of a program: where its values are, and its steps in turn.

use super::capacity::{AXES, Capacity, List};
use super::compiled::{Home, Value};
use super::expr::{AxisSet, Id, Op, at};
use super::float::Float;
use super::reducer::Erased;
use super::slabs::{Slabs, domain, row_axis};
use crate::layout::Dims;
use crate::nest::{Loop, Output, bind};
use crate::reduce::plan::Plan;
use crate::{Error, copy};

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
    output: (*mut u8, Dims<'a>),
    /// The first row of the current slab, and its number of rows. There is none at first.
    slab: Option<(usize, usize)>,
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

    /// Makes every step, and leaves the value at `output` in the destination.
    ///
    /// Errors are those that planning has ruled out.
    ///
    /// # Safety
    /// The frame contract. `slabs` and `output` are the program's.
    #[inline]
    pub unsafe fn run(mut self, slabs: Slabs, output: Id) -> Result<(), Error> {
        let mut start = 0usize;
        loop {
            for step in self.values {
                if step.is_step() && step.sliced == self.slab.is_some() {
                    // SAFETY: passed on from the caller, and this is the planned order.
                    unsafe { self.step(step) }?;
                }
            }
            let rows = slabs.rows.min(slabs.total.wrapping_sub(start));
            if rows == 0 {
                break;
            }
            (self.slab, start) = (Some((start, rows)), start.wrapping_add(rows));
        }
        match at(self.values, output)? {
            Value { home: Home::Output, .. } => Ok(()),
            // SAFETY: the value has been made, with no slabs, and the destination has its shape.
            result => unsafe { self.copy(result, self.output.0, Output::Strided(self.output.1)) },
        }
    }

    /// # Safety
    /// The frame contract, and the steps before this one have been made.
    #[inline]
    unsafe fn step(&self, step: &Value<C>) -> Result<(), Error> {
        let (len, [source, _]) = (step.dims().count(), step.expr.operands);
        // SAFETY: passed on from the caller. A copy's room is that of all its elements.
        unsafe {
            match step.expr.op {
                _ if len == 0 => Ok(()),
                Op::Map(_) => self.map(step),
                Op::Reduce(op, axes) => self.reduce(step, op, axes),
                _ => {
                    let (first, _) = self.destination(step, self.part(step.dims()));
                    self.copy(
                        at(self.values, source)?,
                        first,
                        Output::Flat { len, size: size_of::<T>() },
                    )
                }
            }
        }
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
        let (base, offset) = match value.expr.op {
            Op::View(offset) => (self.values.get(under).unwrap_or(value), offset),
            _ => (value, 0),
        };
        let first = match (&base.expr.op, base.home) {
            (&Op::Input(index), _) => (self.inputs)(index).cast_mut().cast(),
            (Op::Scalar(constant), _) => core::ptr::from_ref(constant).cast_mut().cast(),
            (_, Home::Scratch(offset)) => self.scratch.wrapping_add(offset),
            _ => core::ptr::null_mut(),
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

    /// # Safety
    /// As for [`step`](Self::step). The step is this reduction, and is not empty.
    #[inline(never)] // Steps of other kinds should not pay for its frame.
    unsafe fn reduce(&self, step: &Value<C>, op: Erased, axes: AxisSet) -> Result<(), Error> {
        let (whole, [source, _]) = (domain(self.values, step), step.expr.operands);
        let (read, written) = (self.part(whole), self.part(step.dims()));
        let (dst, Dims { strides, .. }) = self.destination(step, written);

        let (mut from, mut to) = (C::Local::default(), C::Local::default());
        let (mut named, mut nest) = (C::Local::default(), C::Local::default());
        from.add_all(AXES, read.shape())?;
        to.add_all(AXES, written.shape())?;
        named.add_all(AXES, axes.below(whole.rank()))?;
        nest.add_all(AXES, read.shape().map(|_| Loop::ONCE))?;

        let input = Dims { shape: &from, strides: whole.strides };
        let output = Output::Strided(Dims { shape: &to, strides });
        let first = [self.source(at(self.values, source)?, read), dst];
        let mut plan = Plan::single(first, size_of::<T>());
        if plan.rebuild(&mut nest, &output, input, Some(&named), op.method.kind)? {
            // SAFETY: `rebuild` has checked that the plan reaches this part of the two values, and
            // the method was made for `T`.
            unsafe { (op.method.run)(op.parameter, &mut plan) };
        }
        Ok(())
    }

    /// # Safety
    /// The frame contract. All of `value` has been made, and is not empty. `first` and `to` are
    /// distinct places for `T`s, apart from it.
    #[inline(never)] // As above.
    unsafe fn copy(&self, value: &Value<C>, first: *mut u8, to: Output<'_>) -> Result<(), Error> {
        let (dims, mut nest) = (value.dims(), C::Local::default());
        nest.add_all(AXES, dims.shape.iter().map(|_| Loop::ONCE))?;
        bind::unary(&mut nest, to, dims)?;
        // SAFETY: `bind` has checked that the nest pairs the elements of the two.
        unsafe { copy::run::<T>(&mut nest, [first, self.source(value, self.part(dims))]) };
        Ok(())
    }
}
