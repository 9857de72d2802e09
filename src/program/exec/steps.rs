//! Making a program's steps in turn.

use super::frame::Frame;
use crate::layout::Dims;
use crate::nest::{Loop, Output, bind};
use crate::program::capacity::{AXES, Capacity, List};
use crate::program::compile::plan::{Home, Slabs, Value, domain};
use crate::program::float::Float;
use crate::program::ir::{AxisSet, Id, Op, at, inconsistent};
use crate::program::kernel::reducer::Erased;
use crate::reduce::Plan;
use crate::{Error, copy};

impl<T: Float, C: Capacity> Frame<'_, T, C> {
    /// Makes every step, and leaves the value at `output` in the destination.
    ///
    /// Errors are those that planning has ruled out.
    ///
    /// # Safety
    /// The frame contract. `slabs` and `output` are the program's.
    #[inline]
    pub unsafe fn make_all(mut self, slabs: Slabs, output: Id) -> Result<(), Error> {
        let mut start = 0usize;
        loop {
            for step in self.values {
                if step.is_step() && step.sliced == self.slab.is_some() {
                    // SAFETY: passed on from the caller, and this is the planned order.
                    unsafe { self.make_step(step) }?;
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
    unsafe fn make_step(&self, step: &Value<C>) -> Result<(), Error> {
        let (len, [source, _]) = (step.dims().count(), step.expr.operands);
        if len == 0 {
            return Ok(());
        }
        // SAFETY: passed on from the caller. A copy's room is that of all its elements.
        unsafe {
            match step.expr.op {
                Op::Map(_) => self.make_chain(step),
                Op::Reduce(op, axes) => self.reduce(step, op, axes),
                Op::Input(_) | Op::Scalar(_) | Op::View(_) => Err(inconsistent()),
                Op::Copy => {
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

    /// # Safety
    /// As for [`make_step`](Self::make_step). The step is this reduction, and is not empty.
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
