//! Reducing a value that lies in memory.

use core::mem::MaybeUninit;

use super::frame::{Array, Frame};
use crate::Error;
use crate::layout::Dims;
use crate::nest::{self, Loop, Output};
use crate::program::capacity::{AXES, Capacity, List};
use crate::program::compile::plan::Value;
use crate::program::float::{Constant, Float};
use crate::program::ir::at;
use crate::program::kernel::reducer::Method;
use crate::program::stored::Conversion;
use crate::reduce::Plan;
use crate::simd::HOSTED;

/// The outputs that are converted at a time.
const CONVERTED: usize = if HOSTED { 256 } else { 8 };

impl<'a, T: Float, C: Capacity> Frame<'a, T, C> {
    /// # Safety
    /// The frame contract. The step is a reduction by `method` that is not empty, and those before it have
    /// been made, its operand among them.
    #[inline(never)] // Steps of other kinds should not pay for its frame.
    pub unsafe fn reduce(&self, step: &'a Value, method: &Method) -> Result<(), Error> {
        let (mut nest, mut plan) =
            (C::Local::default(), Plan::single([core::ptr::null_mut(); 2], size_of::<T>()));
        let Some(plane) = self.plan_reduction(step, method, &mut nest, &mut plan)? else {
            return Ok(());
        };
        let parameter = self.plan.options(step).parameter;
        let conversion = self.destination.conversion.filter(|_| self.goes_straight_out(step));
        // SAFETY: the plan reaches this part of the two values, and the method was made for `T`. Planes
        // lie only in the scratch, which needs no conversion.
        unsafe {
            match conversion {
                None => (method.run)(parameter, &mut plan, plane),
                Some(convert) => reduce_converting::<T>(method, parameter, &mut plan, convert),
            }
        }
        Ok(())
    }

    /// Makes a single `plan` that of the step's part. If that has outputs, returns the bytes between their planes.
    #[inline(never)] // Its frame is gone before a kernel's is needed.
    fn plan_reduction<'n>(
        &self,
        step: &'a Value,
        method: &Method,
        nest: &'n mut C::Local<Loop<2>>,
        plan: &mut Plan<'n>,
    ) -> Result<Option<isize>, Error> {
        let (whole, options) = (self.plan.domain(step), self.plan.options(step));
        let (read, written) = (self.part(whole), self.part(self.plan.dims(step)));
        let Array { first: dst, dims: Dims { strides, .. }, .. } = self.write(step, written);

        let (mut from, mut to, mut named) =
            (C::Local::default(), C::Local::default(), C::Local::default());
        from.add_all(AXES, read.shape())?;
        to.add_all(AXES, written.shape())?;
        named.add_all(AXES, options.axes_below(whole.rank()))?;
        nest.add_all(AXES, from.iter().map(|_| Loop::ONCE))?;
        let mut plane = 0;
        if method.planes > 1
            && let Some((len, &stride)) =
                named.first().and_then(|&axis| to.get_mut(axis).zip(strides.get(axis)))
        {
            (*len, plane) = (1, stride);
        }

        let input = Dims { shape: &from, strides: whole.strides };
        let output = Output::Strided(Dims { shape: &to, strides });
        plan.first = [self.read(at(&self.plan.core.values, step.operands[0])?, read).first, dst];
        Ok((plan.rebuild(nest, &output, input, Some(&named), method.kind)? != 0).then_some(plane))
    }
}

/// # Safety
/// As [`Method::run`] states, but the outputs are of the type that `convert` makes, in one plane.
#[inline(never)] // Its buffer is on the stack only where it is used.
unsafe fn reduce_converting<T: Float>(
    method: &Method,
    parameter: Constant,
    plan: &mut Plan<'_>,
    convert: Conversion,
) {
    let mut outputs = MaybeUninit::<[T; CONVERTED]>::uninit();
    let (outputs, size) = (outputs.as_mut_ptr().cast(), size_of::<T>().cast_signed());
    let (row, kept) = nest::split_inner(core::mem::take(&mut plan.kept));
    nest::each(kept, plan.first, |first| {
        for ([src, dst], Loop { len, step, .. }) in row.pieces(first, CONVERTED) {
            let kept = &mut [Loop::new(len, [step[0], size])];
            // SAFETY: these are some of the plan's outputs, which the buffer holds.
            unsafe {
                (method.run)(parameter, &mut Plan { kept, ..plan.part([src, outputs]) }, 0);
                convert(&mut [Loop::new(len, [step[1], size])], [dst, outputs]);
            }
        }
    });
}
