//! Recognising a program that ends in a softmax of dense rows, which has a kernel of its own.

use super::frame::Frame;
use crate::Error;
use crate::nest::{self, Loop};
use crate::program::capacity::{AXES, Capacity, List};
use crate::program::compile::in_place::is_first_input;
use crate::program::compile::plan::{Home, Value};
use crate::program::float::Float;
use crate::program::ir::{Id, Op, at};
use crate::program::kernel::formula::{Div, Exp, ExpOfNegative, Mul, Recip, Sub};
use crate::program::kernel::lanewise::Lanewise;
use crate::program::kernel::reducer::Piecewise;
use crate::program::kernel::softmax::{self, SHORTEST};
use crate::program::stored::Stored;
use crate::reduce::Summation;

impl<'a, T: Float, C: Capacity> Frame<'a, T, C> {
    /// If the output is a softmax along its last axis that the kernel can make: what it is of, whether its
    /// steps are sliced, and the kernel. Every later value is then a part of the softmax.
    #[inline]
    pub fn find_softmax(&self, output: &Value) -> Option<(Id, bool, softmax::Kernel)> {
        let (plan, size, dst) = (self.plan, size_of::<T>(), self.destination.dims);
        let (&len, &step) = dst.shape.last().zip(dst.strides.last())?;
        let is_direct = self.destination.conversion.is_none() && self.goes_straight_out(output);
        if size != size_of::<f32>() || len < SHORTEST || step != size.cast_signed() || !is_direct {
            return None;
        }
        let map = |id, name| {
            let is_named =
                |value: &&Value| matches!(value.op, Op::Map(formula) if formula.name == name);
            plan.get(id).filter(is_named).map(|value| value.operands)
        };
        // The operand of a reduction that keeps the last axis of the output's shape.
        let reduced = |id, by| {
            let value = plan.get(id).filter(
                |value| matches!(value.op, Op::Reduce(method) if method.piecewise == Some(by)),
            )?;
            let is_last = plan.options(value).axes == 1 << (dst.rank() - 1)
                && plan.dims(value).rank() == dst.rank();
            (is_last && plan.domain(value).shape == dst.shape).then_some(value.operands[0])
        };
        let by_hand = matches!(output.op, Op::Map(formula) if formula.name == Div::NAME);
        let [weights, mut sum, _] =
            map(plan.core.output, if by_hand { Div::NAME } else { Mul::NAME })?;
        if !by_hand {
            sum = map(sum, Recip::NAME)?[0];
        }
        let [id, max, _] = map(
            map(weights, if by_hand { Exp::NAME } else { ExpOfNegative::NAME })?[0],
            Sub::NAME,
        )?;
        let x = plan.get(id)?;
        let overlaps = self.held.is_some() && is_first_input(plan, id) && plan.base_of(id) != id;
        (reduced(sum, Piecewise::Sum(Summation::Sum))? == weights
            && reduced(max, Piecewise::Greatest)? == id
            && x.op.stored() == Stored::Own
            && x.home != Home::Block
            && plan.dims(x).strides.last() == Some(&step)
            && !overlaps)
            .then_some((id, plan.get(max)?.sliced, softmax::kernel(by_hand)?))
    }

    /// # Safety
    /// The frame contract. [`find_softmax`](Self::find_softmax) has found the kernel for this value, which has been
    /// made, and a slab has whole rows.
    #[inline(never)]
    pub unsafe fn make_softmax(&self, id: Id, kernel: softmax::Kernel) -> Result<(), Error> {
        let (part, x) = (self.part(self.plan.output_dims()), at(&self.plan.core.values, id)?);
        let (to, from, mut nest) =
            (self.final_places(part), self.read(x, part), C::Local::default());
        let steps = to.dims.strides.iter().zip(from.dims.strides);
        nest.add_all(
            AXES,
            part.shape().zip(steps).map(|(len, (&to, &from))| Loop::new(len, [to, from])),
        )?;
        nest.reverse();
        // If `x` is made a slab at a time from an input that lies as it does, the next slab of that.
        let upcoming = (x.sliced && x.home == Home::Scratch).then(|| {
            let (_, input) = self
                .plan
                .reads(id)
                .find(|(_, read)| self.plan.dims(read).difference(from.dims).is_none())?;
            let next = self.read(input, part).first.wrapping_add(part.count() * size_of::<T>());
            Some(next.addr().wrapping_sub(from.first.addr()).cast_signed())
        });
        let upcoming = upcoming.flatten();
        let (Loop { len, .. }, outer) = nest::split_inner(&mut nest);
        let (rows, outer) = nest::split_inner(nest::join(outer));
        // SAFETY: these are rows of the two, dense and long enough. They are the same rows or lie apart.
        nest::each(outer, [to.first, from.first], |first| unsafe {
            kernel(&softmax::Rows { first, rows, len, upcoming })
        });
        Ok(())
    }
}
