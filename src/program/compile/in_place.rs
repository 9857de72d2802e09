//! What a program must hold back when its destination is its first input.

use super::plan::{Home, Plan, Value, long_axes};
use crate::layout::Dims;
use crate::program::capacity::Capacity;
use crate::program::ir::{Id, Op};

/// The results that wait in the scratch, because what they would overwrite may still be read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Held {
    Nothing,
    Slab,
    All,
}

impl Held {
    #[inline(never)] // A call that is not in place should not pay for its frame.
    pub fn of<C: Capacity>(plan: Plan<'_, C>) -> Self {
        let Some(output) = plan.get(plan.core.output) else { return Self::All };
        if output.home != Home::Output {
            // The result is copied at the end.
            return if is_first_input(plan, plan.core.output) { Self::All } else { Self::Nothing };
        }
        // Steps that run once end before the first result is written, unless the output is one.
        let alongside =
            |(id, step): &(Id, &Value)| step.is_step() && (step.sliced || *id == plan.core.output);
        let mut held = Self::Nothing;
        for (id, step) in plan.values().filter(alongside) {
            for (_, read) in plan.reads(id).filter(|&(read, _)| is_first_input(plan, read)) {
                let is_direct = matches!((read.op, step.op), (Op::Input(..), Op::Map(_)));
                held = held.max(match id == plan.core.output {
                    true if is_direct => Self::Nothing,
                    _ if !step.sliced || !stays_in_its_row(plan, step, read) => Self::All,
                    true => Self::Slab,
                    false => Self::Nothing,
                });
            }
        }
        held
    }

    /// The number of results.
    pub fn count<C: Capacity>(self, plan: Plan<'_, C>) -> usize {
        let (dims, slabs) = (plan.output_dims(), plan.core.slabs);
        match self {
            Self::Nothing => 0,
            Self::Slab => {
                dims.count().checked_div(slabs.total(dims)).unwrap_or(0).wrapping_mul(slabs.rows)
            }
            Self::All => dims.count(),
        }
    }
}

/// Whether the value at `id` is the first input, or a view of it.
pub fn is_first_input<C: Capacity>(plan: Plan<'_, C>, id: Id) -> bool {
    plan.get(plan.base_of(id)).is_some_and(|base| matches!(base.op, Op::Input(0, _)))
}

/// Whether each row of a sliced step reads only the same row of the first input, which has the output's shape.
fn stays_in_its_row<C: Capacity>(plan: Plan<'_, C>, step: &Value, read: &Value) -> bool {
    let (Some(input), depth) = (plan.core.inputs.first(), plan.core.slabs.depth) else {
        return false;
    };
    let (input, domain, dims) = (input.as_layout().dims(), plan.domain(step), plan.dims(read));
    let stride = |(axis, ..): (usize, usize, isize)| dims.aligned_axis(domain.rank(), axis).1;
    if !long_axes(domain)
        .take(depth)
        .map(stride)
        .eq(long_axes(input).take(depth).map(|axis| axis.2))
    {
        return false;
    }
    let Op::View(offset, _) = read.op else { return true };
    // The view's part of a row lies within the bytes of the input's, which hold no other row.
    let within = long_axes(domain).skip(depth).map(|axis| (axis.1, stride(axis)));
    let [low, high] = reach(within).map(|end| end.wrapping_add(offset));
    let [least, most] = reach(long_axes(input).skip(depth).map(|(_, len, stride)| (len, stride)));
    least <= low && high <= most && rows_are_apart(input, depth, most.abs_diff(least))
}

/// The lowest and highest offsets that these lengths and strides reach.
fn reach(axes: impl Iterator<Item = (usize, isize)>) -> [isize; 2] {
    axes.fold([0, 0], |[low, high], (len, stride)| {
        let last = stride.wrapping_mul(len.wrapping_sub(1).cast_signed());
        [low.wrapping_add(last.min(0)), high.wrapping_add(last.max(0))]
    })
}

/// Whether each axis of the rows steps past all that the finer ones and the `span` of a row reach.
fn rows_are_apart(dims: Dims<'_>, depth: usize, span: usize) -> bool {
    let rows = || long_axes(dims).take(depth);
    rows().all(|(_, _, stride)| {
        let finer = rows().filter(|finer| finer.2.unsigned_abs() < stride.unsigned_abs());
        let [low, high] = reach(finer.map(|(_, len, stride)| (len, stride)));
        high.abs_diff(low).saturating_add(span) < stride.unsigned_abs()
    })
}
