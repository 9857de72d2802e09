//! The second pass of compiling: decides which values are steps, and gives each its chain.

use core::iter::repeat_n;

use super::plan::{Core, FOLDS, Home, Layout, Plan, SLAB_BYTES, Value};
use crate::Error;
use crate::program::capacity::{Capacity, List, NODES};
use crate::program::ir::{Id, NO_OPERANDS, NONE, Op, at, at_mut, ids};
use crate::program::kernel::job::Code;
use crate::program::kernel::lanewise::Role;
use crate::program::kernel::reducer::Piecewise;
use crate::program::kernel::sums::LEAF;
use crate::reduce::Kind;
use crate::reduce::order::DEALT_RUN;

/// A map joins a chain if all that read it are in that chain, and visit as many elements. So nothing
/// is computed twice. Returns the most bytes that a step visits.
///
/// A computed value with no elements never runs, and so needs none of its operands. That is why a
/// reduction that has no value, such as the maximum in a softmax of empty rows, is refused only here.
pub fn fuse<C: Capacity>(
    core: &mut Core<C>,
    layouts: &[Layout<C>],
    size: usize,
) -> Result<usize, Error> {
    // For each value, the step that makes it, or `NONE` while nothing is known to need it.
    let mut steps = C::Nodes::<Id>::default();
    steps.add_all(NODES, repeat_n(NONE, core.values.len()))?;
    *at_mut(&mut steps, core.output)? = core.output;

    let mut largest = 0;
    for id in ids(&core.values).rev() {
        let (step, value, plan) = (*at(&steps, id)?, at(&core.values, id)?, core.plan(layouts));
        if step == NONE {
            continue;
        }
        let (op, domain) = (value.op, plan.domain(value));
        if let Op::Reduce(method) = op
            && method.kind != Kind::Total
            && let Some((axis, ..)) =
                domain.axes().find(|&(axis, len, _)| len == 0 && plan.options(value).reduces(axis))
        {
            return Err(Error::EmptyAxis { axis });
        }
        let count = domain.count();
        let has_chain = matches!(op, Op::Map(_)) || gains_by_folding(plan, value, size);
        let skipped = op.computes() && plan.dims(value).count() == 0;
        for operand in if skipped { NO_OPERANDS } else { value.operands } {
            let (Some(read), Some(maker)) = (plan.get(operand), steps.get_mut(operand as usize))
            else {
                break;
            };
            let (dims, is_map) = (plan.dims(read), matches!(read.op, Op::Map(_)));
            let (alike, free) = (dims.count() == count, *maker == NONE || *maker == step);
            *maker = if has_chain && is_map && alike && free { step } else { operand };
        }
        if op.computes() {
            largest = largest.max(count.saturating_mul(size));
            let is_output = id == core.output;
            let first = core::mem::replace(&mut at_mut(&mut core.values, step)?.next, id);
            let value = at_mut(&mut core.values, id)?;
            (value.next, value.home) = match step == id {
                false => (first, Home::Block),
                // A copy may reshape, which only a row-major destination would allow.
                true if is_output && op != Op::Copy => (id, Home::Output),
                true => (id, Home::Scratch),
            };
        }
    }
    Ok(largest)
}

/// Whether `value` is a reduction that can take its elements as they are made, and has more than a few.
#[inline]
pub fn can_fold<C: Capacity>(plan: Plan<'_, C>, value: &Value) -> bool {
    let Op::Reduce(method) = value.op else { return false };
    let (domain, run) = (plan.domain(value), plan.options(value).trailing_run(plan.domain(value)));
    FOLDS
        && method.planes == 1
        && domain.count() >= DEALT_RUN
        && run.is_some_and(|run| run > 1 && (run <= LEAF || method.piecewise.is_some()))
}

/// A small value is quicker to store, unless a sum can make it in its own loop.
#[inline]
pub fn gains_by_folding<C: Capacity>(plan: Plan<'_, C>, value: &Value, size: usize) -> bool {
    let (Op::Reduce(method), Some(&Value { op: Op::Map(formula), .. })) =
        (value.op, plan.get(value.operands[0]))
    else {
        return false;
    };
    let is_term = matches!(method.piecewise, Some(Piecewise::Sum(_)))
        && matches!(formula.role, Role::Own(Code::Multiply | Code::Subtract));
    (is_term || plan.domain(value).count().saturating_mul(size) > SLAB_BYTES)
        && can_fold(plan, value)
}
