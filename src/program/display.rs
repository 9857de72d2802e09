//! Printing a program's steps.
#![forbid(unsafe_code)]

use core::fmt::{self, Formatter};

use super::capacity::Capacity;
use super::compile::plan::{Home, Value, row_axis};
use super::compiled::Program;
use super::float::Float;
use super::ir::{Id, Op};
use super::kernel::reducer::Parameter;

/// One line for each operation. The last of those that run together tells the shape, and where it
/// is written. This text is for people, and may change between releases.
impl<T: Float, C: Capacity> fmt::Display for Program<T, C> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for sliced in [false, true] {
            if sliced && self.plan.slabs.rows != 0 {
                writeln!(
                    f,
                    "for each {} of {} rows:",
                    self.plan.slabs.rows, self.plan.slabs.total
                )?;
            }
            for step in self.plan.values.iter().filter(|step| step.sliced == sliced) {
                let mut id = step.first;
                while let Some(value) = self.plan.values.get(id) {
                    write!(f, "{}v{id} = ", if sliced { "  " } else { "" })?;
                    self.write_operation(f, value)?;
                    match (value.home, value.dims().shape) {
                        (Home::Scratch(_), shape) => {
                            let cut = Some(row_axis(value.dims()).0).filter(|_| sliced);
                            let len = |(axis, &len)| {
                                if Some(axis) == cut { self.plan.slabs.rows } else { len }
                            };
                            f.write_str(" -> scratch ")?;
                            f.debug_list().entries(shape.iter().enumerate().map(len)).finish()?;
                            writeln!(f)
                        }
                        (Home::Output, shape) => writeln!(f, " -> output {shape:?}"),
                        _ => writeln!(f),
                    }?;
                    id = value.next;
                }
            }
        }
        if self.plan.values.get(self.plan.output).is_some_and(|value| value.home != Home::Output) {
            self.write_operand(f, self.plan.output)?;
            writeln!(f, " -> output {:?}", self.output_shape())?;
        }
        Ok(())
    }
}

impl<T: Float, C: Capacity> fmt::Debug for Program<T, C> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("inputs", &self.inputs().len())
            .field("output_shape", &self.output_shape())
            .field("scratch_len", &self.scratch_len())
            .finish_non_exhaustive()
    }
}

impl<T: Float, C: Capacity> Program<T, C> {
    fn write_operation(&self, f: &mut Formatter<'_>, value: &Value<C>) -> fmt::Result {
        let [a, b] = value.expr.operands;
        let name = match value.expr.op {
            Op::Map(formula) => formula.name,
            Op::Reduce(op, _) => op.method.name,
            Op::Copy => "copy",
            Op::Input(_) | Op::Scalar(_) | Op::View(_) => return Err(fmt::Error),
        };
        if name.len() == 1 {
            self.write_operand(f, a)?;
            write!(f, " {name} ")?;
            return self.write_operand(f, b);
        }
        write!(f, "{name}(")?;
        self.write_operand(f, a)?;
        if b < self.plan.values.len() {
            f.write_str(", ")?;
            self.write_operand(f, b)?;
        }
        if let (Op::Reduce(op, axes), Some(source)) = (value.expr.op, self.plan.values.get(a)) {
            f.write_str(", axes ")?;
            f.debug_list().entries(axes.below(source.dims().rank())).finish()?;
            f.write_str(if op.method.skips_nan { ", skipping NaN" } else { "" })?;
            match op.parameter {
                Parameter::None => {}
                Parameter::Ddof(ddof) => write!(f, ", ddof {ddof}")?,
                Parameter::Initial(value) => write!(f, ", from {:?}", value.get::<T>())?,
            }
        }
        f.write_str(")")
    }

    fn write_operand(&self, f: &mut Formatter<'_>, id: Id) -> fmt::Result {
        let value = self.plan.values.get(id).ok_or(fmt::Error)?;
        let (Op::View(offset), [base, _]) = (value.expr.op, value.expr.operands) else {
            return self.write_name(f, id);
        };
        f.write_str("view(")?;
        self.write_name(f, base)?;
        write!(
            f,
            ", shape {:?}, strides {:?}, offset {offset})",
            value.dims().shape,
            value.dims().strides
        )
    }

    fn write_name(&self, f: &mut Formatter<'_>, id: Id) -> fmt::Result {
        match self.plan.values.get(id).map(|value| value.expr.op) {
            Some(Op::Input(index)) => write!(f, "input{index}"),
            Some(Op::Scalar(value)) => write!(f, "{:?}", value.get::<T>()),
            Some(Op::View(_) | Op::Map(_) | Op::Reduce(..) | Op::Copy) | None => write!(f, "v{id}"),
        }
    }
}
