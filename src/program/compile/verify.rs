//! A check of the scratch plan, for builds with debug assertions.
//!
//! Running trusts the plan, and a value that is overwritten early need not show in a result. So this
//! goes through the steps as a run does, and requires that nothing has been written over what each reads.

use core::ops::Range;

use super::plan::{BLOCK_BYTES, Home, Plan, Value};
use crate::Error;
use crate::program::capacity::{Capacity, List, NODES};
use crate::program::ir::{Id, at, at_mut};

/// Each write is compared with every value, which for a longer program would make compiling slow.
const MOST_VALUES: usize = 1024;

#[inline(never)] // Its list is on the stack only while it runs.
pub fn scratch<C: Capacity>(plan: Plan<'_, C>, size: usize) -> Result<(), Error> {
    let (values, room) = (&*plan.core.values, plan.core.room);
    // A room that has saturated is refused before anything runs.
    if values.len() > MOST_VALUES || room.bytes == usize::MAX {
        return Ok(());
    }
    let mut intact = C::Nodes::<bool>::default();
    intact.add_all(
        NODES,
        values.iter().map(|value| !value.op.computes() || plan.dims(value).count() == 0),
    )?;
    // The second slab shows what the first has spoilt.
    for sliced in [false, true, true] {
        let runs =
            |step: &Value| step.is_step() && step.sliced == sliced && plan.dims(step).count() != 0;
        for (id, step) in plan.values().filter(|(_, step)| runs(step)) {
            // A chain is repeated for each block, so the step's own value is written throughout.
            write(plan, id, size, &mut intact)?;
            for (member, value) in plan.members(id, 0) {
                for base in value.operands.map(|operand| plan.base_of(operand)) {
                    let is_intact = intact.get(base as usize).is_none_or(|&intact| intact);
                    debug_assert!(is_intact, "v{member} reads v{base}, which is not in place");
                }
                if member != id {
                    debug_assert!(
                        room.block
                            >= plan.domain(step).count().saturating_mul(size).min(BLOCK_BYTES)
                    );
                    write(plan, member, size, &mut intact)?;
                }
            }
        }
    }
    debug_assert!(*at(&intact, plan.base_of(plan.core.output))?, "the result is not in place");
    Ok(())
}

fn write<C: Capacity>(
    plan: Plan<'_, C>,
    id: Id,
    size: usize,
    intact: &mut [bool],
) -> Result<(), Error> {
    let (value, room) = (at(&plan.core.values, id)?, plan.core.room);
    let own = bytes(plan, value, size);
    let end = if value.is_block() { room.stream } else { room.bytes - room.mask };
    debug_assert!(own.end <= end, "v{id} leaves its part of the scratch");
    for ((_, other), intact) in plan.values().zip(intact.iter_mut()) {
        let other = bytes(plan, other, size);
        *intact &= own.start.max(other.start) >= own.end.min(other.end);
    }
    *at_mut(intact, id)? = true;
    Ok(())
}

fn bytes<C: Capacity>(plan: Plan<'_, C>, value: &Value, size: usize) -> Range<usize> {
    let (all, slabs, block) =
        (plan.dims(value).count().saturating_mul(size), plan.core.slabs, plan.core.room.block);
    let (start, len) = match value.home {
        Home::Block | Home::Remade => (value.place * block, block),
        Home::Scratch if value.sliced => {
            (value.place, all / slabs.total(plan.output_dims()) * slabs.rows)
        }
        Home::Scratch => (value.place, all),
        Home::Nowhere | Home::Output => (0, 0),
    };
    start..start + len
}
