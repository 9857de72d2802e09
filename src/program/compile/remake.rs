//! The fourth pass of compiling: gives up storing the values that no slab keeps small.
//!
//! Each step that reads such a value makes it again, a block at a time. So a softmax of one long row
//! needs no room for the row.

use super::fuse::can_fold;
use super::plan::{Core, FOLDS, Home, Layout, Plan, Value};
use crate::Error;
use crate::program::capacity::{Capacity, List, NODES};
use crate::program::ir::{Id, NONE, Op, at, at_mut, ids};
use crate::program::kernel::lanewise::Role;

/// Two values of this size, and the blocks, fit 256 KiB.
const MOST_STORED_BYTES: usize = 96 * 1024;

/// The most times that a value is made; twice as many if its chain has no heavy function.
const MOST_MAKINGS: u8 = 4;

/// What the readers of a value allow.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Readers {
    /// They take each element once.
    Alike,
    Broadcasting,
    /// One needs it in memory.
    Storing,
}

/// Sets [`Home::Remade`], and each chain's bits for such values.
pub fn choose<C: Capacity>(
    core: &mut Core<C>,
    layouts: &[Layout<C>],
    size: usize,
) -> Result<(), Error> {
    let is_large = |plan: Plan<'_, C>, value: &Value| {
        value.home == Home::Scratch
            && matches!(value.op, Op::Map(_))
            && plan.stored_bytes(value, size) > MOST_STORED_BYTES
    };
    let plan = core.plan(layouts);
    if !FOLDS || !plan.values().any(|(_, value)| is_large(plan, value)) {
        return Ok(());
    }

    let mut readers = C::Nodes::<Readers>::default();
    readers.add_all(NODES, plan.values().map(|_| Readers::Alike))?;
    *at_mut(&mut readers, plan.base_of(core.output))? = Readers::Storing;
    for (_, reader) in plan.values().filter(|(_, reader)| reader.home != Home::Nowhere) {
        let takes_blocks = matches!(reader.op, Op::Map(_)) || can_fold(plan, reader);
        for operand in reader.operands {
            let Some(read) = plan.get(operand) else { break };
            let kind = if !takes_blocks || plan.base_of(operand) != operand {
                Readers::Storing
            } else if plan.dims(read).count() == plan.domain(reader).count() {
                Readers::Alike
            } else {
                Readers::Broadcasting
            };
            let all = at_mut(&mut readers, plan.base_of(operand))?;
            *all = kind.max(*all);
        }
    }

    // From the last step to the first, since a value is made again for each making of what reads it.
    let (mut makings, mut count) = (C::Nodes::<(u8, Id)>::default(), 0);
    makings.add_all(NODES, plan.values().map(|_| (0, NONE)))?;
    for id in ids(&core.values).rev() {
        let (plan, value) = (core.plan(layouts), at(&core.values, id)?);
        if !value.is_step() {
            continue;
        }
        let is_heavy = |(_, member): (_, &Value)| matches!(member.op, Op::Map(formula) if formula.role == Role::Heavy);
        let (is_light, times) = (!plan.members(id, 0).any(is_heavy), at(&makings, id)?.0);
        let remakes = count < plan.core.remade.len()
            && is_large(plan, value)
            && times <= if is_light { 2 * MOST_MAKINGS } else { MOST_MAKINGS }
            && *at(&readers, id)? <= if is_light { Readers::Broadcasting } else { Readers::Alike };
        for (operand, _) in plan.reads(id) {
            // A step makes it once, however many of its members read it.
            let (sum, last) = at_mut(&mut makings, operand)?;
            if core::mem::replace(last, id) != id {
                *sum = sum.saturating_add(if remakes { times } else { 1 });
            }
        }
        if remakes {
            (at_mut(&mut core.values, id)?.home, count) = (Home::Remade, count.wrapping_add(1));
        }
    }

    let mut number = 0;
    for id in ids(&core.values) {
        if matches!(at(&core.values, id)?.home, Home::Nowhere | Home::Block) {
            continue;
        }
        let remade = remade_operands(core.plan(layouts), id);
        let value = at_mut(&mut core.values, id)?;
        value.remade = remade;
        if value.home == Home::Remade {
            (value.place, *at_mut(&mut core.remade, number)?) = (number as usize, id);
            number = number.wrapping_add(1);
        }
    }
    Ok(())
}

/// The bits of the remade values that a step's own chain reads.
fn remade_operands<C: Capacity>(plan: Plan<'_, C>, step: Id) -> u8 {
    let operands = plan.members(step, u8::MAX).flat_map(|(_, member)| member.operands);
    let remade = operands.filter_map(|id| plan.get(id)).filter(|read| read.home == Home::Remade);
    remade.fold(0, |bits, read| bits | 1u8.wrapping_shl(read.place as u32))
}
