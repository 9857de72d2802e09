//! Printing a program's steps.
#![forbid(unsafe_code)]

use core::fmt::{self, Formatter};

use super::capacity::Capacity;
use super::compile::plan::{Home, Value, long_axes};
use super::compiled::Program;
use super::float::Float;
use super::ir::{Id, NONE, Op};
use super::kernel::reducer::Parameter;

/// One line for each operation. The last of those that run together tells the shape, and where it
/// is written. This text is for people, and may change between releases.
impl<T: Float, C: Capacity> fmt::Display for Program<T, C> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (plan, slabs) = (self.plan(), self.core.slabs);
        // By itself, the output is cut only for threads.
        let is_cut = plan.values().any(|(_, step)| step.sliced && step.home == Home::Scratch);
        for sliced in [false, true] {
            if sliced && is_cut {
                writeln!(
                    f,
                    "for each {} of {} rows:",
                    slabs.rows,
                    slabs.total(plan.output_dims())
                )?;
            }
            for (step, _) in
                plan.values().filter(|(_, step)| step.is_step() && step.sliced == sliced)
            {
                for (id, value) in plan.members(step, 0) {
                    write!(f, "{}v{id} = ", if sliced && is_cut { "  " } else { "" })?;
                    self.write_operation(f, value)?;
                    match value.home {
                        Home::Scratch => {
                            let last = long_axes(plan.dims(value)).nth(slabs.depth.wrapping_sub(1));
                            let len = |(axis, len, _)| match last.filter(|_| sliced) {
                                Some((last, ..)) if axis == last => slabs.rows,
                                Some((last, ..)) if axis < last => 1,
                                _ => len,
                            };
                            f.write_str(" -> scratch ")?;
                            f.debug_list().entries(plan.dims(value).axes().map(len)).finish()?;
                            writeln!(f)
                        }
                        Home::Output => writeln!(f, " -> output {:?}", self.output_shape()),
                        Home::Nowhere | Home::Block | Home::Remade => writeln!(f),
                    }?;
                }
            }
        }
        if plan.get(self.core.output).is_some_and(|value| value.home != Home::Output) {
            self.write_operand(f, self.core.output)?;
            writeln!(f, " -> output {:?}", self.output_shape())?;
        }
        Ok(())
    }
}

impl<T: Float, C: Capacity> fmt::Debug for Program<T, C> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("inputs", &self.core.inputs.len())
            .field("output_shape", &self.output_shape())
            .field("scratch_len", &self.scratch_len())
            .finish_non_exhaustive()
    }
}

impl<T: Float, C: Capacity> Program<T, C> {
    fn write_operation(&self, f: &mut Formatter<'_>, value: &Value) -> fmt::Result {
        let [a, b, c] = value.operands;
        let name = match value.op {
            Op::Map(formula) => formula.name,
            Op::Reduce(method) => method.name,
            Op::Copy => "copy",
            Op::Input(..) | Op::Scalar(_) | Op::View(..) => return Err(fmt::Error),
        };
        if name.len() == 1 {
            self.write_operand(f, a)?;
            write!(f, " {name} ")?;
            return self.write_operand(f, b);
        }
        write!(f, "{name}(")?;
        self.write_operand(f, a)?;
        for other in [b, c].into_iter().filter(|&other| other != NONE) {
            f.write_str(", ")?;
            self.write_operand(f, other)?;
        }
        if let Op::Reduce(method) = value.op {
            let (options, rank) = (self.plan().options(value), self.plan().domain(value).rank());
            f.write_str(", axes ")?;
            f.debug_list().entries(options.axes_below(rank)).finish()?;
            f.write_str(if method.skips_nan { ", skipping NaN" } else { "" })?;
            match method.parameter {
                Parameter::None => {}
                Parameter::Ddof => write!(f, ", ddof {}", options.parameter.get::<usize>())?,
                Parameter::Initial => write!(f, ", from {:?}", options.parameter.get::<T>())?,
                Parameter::Epsilon => write!(f, ", epsilon {:?}", options.parameter.get::<T>())?,
            }
        }
        f.write_str(")")
    }

    fn write_operand(&self, f: &mut Formatter<'_>, id: Id) -> fmt::Result {
        let value = self.plan().get(id).ok_or(fmt::Error)?;
        let Op::View(offset, _) = value.op else { return self.write_name(f, id) };
        f.write_str("view(")?;
        self.write_name(f, value.operands[0])?;
        let dims = self.plan().dims(value);
        write!(f, ", shape {:?}, strides {:?}, offset {offset})", dims.shape, dims.strides)
    }

    fn write_name(&self, f: &mut Formatter<'_>, id: Id) -> fmt::Result {
        match self.plan().get(id).map(|value| value.op) {
            Some(Op::Input(index, _)) => write!(f, "input{index}"),
            Some(Op::Scalar(value)) => write!(f, "{:?}", value.get::<T>()),
            Some(Op::View(..) | Op::Map(_) | Op::Reduce(_) | Op::Copy) | None => write!(f, "v{id}"),
        }
    }
}
