//! The last pass of compiling: places each step and each block in the scratch, reusing the room of
//! those that nothing will read again.
//!
//! Which values share a place depends on no length, so new lengths need only a new [`measure`].

use core::iter::repeat_n;

use super::plan::{BLOCK_BYTES, Core, FOLDS, Home, Layout, Plan, STREAM_LEN, long_rank};
use crate::Error;
use crate::program::capacity::{Capacity, List, NODES};
use crate::program::ir::{Id, NONE, Op, at, at_mut, ids};
use crate::simd::{HOSTED, LINE};

/// With a value of this many bytes, it is worth starting each one on a cache line.
const ALIGNED_FROM: usize = 1024;

/// The places that steps take turns in. With more alive at once, the others have a place each.
const BERTHS: usize = if HOSTED { 16 } else { 4 };

/// Sets each step's berth and each block's number, so that no value overlaps another while both are needed.
/// The one exception is a block that takes the place of an operand that it is the last to read.
pub fn share<C: Capacity>(core: &mut Core<C>, layouts: &[Layout<C>]) -> Result<(), Error> {
    let plan = core.plan(layouts);
    // For each value, the last to read it; `NONE` for one that is kept to the end.
    let mut readers = C::Nodes::<Id>::default();
    readers.add_all(NODES, repeat_n(NONE, core.values.len()))?;
    for sliced in phases(core) {
        for (id, _) in plan.values().filter(|(_, step)| step.is_step() && step.sliced == sliced) {
            note_reads(plan, id, sliced, &mut readers);
        }
    }
    *at_mut(&mut readers, plan.base_of(core.output))? = NONE;
    core.room.blocks = number_blocks(core, &mut readers)?;

    // Values with as many long axes are likely to be alike in size, so only those share a berth.
    let (mut kinds, mut busy) = ([None; BERTHS], 0u32);
    for sliced in phases(core) {
        for id in ids(&core.values) {
            let step = at(&core.values, id)?;
            if step.home != Home::Scratch || step.sliced != sliced {
                continue;
            }
            let kind = Some(long_rank(core.plan(layouts).dims(step)) as u8);
            let mut free =
                (0..u8::MAX).zip(&mut kinds).filter(|(berth, _)| busy & bit(*berth) == 0);
            let berth = free.find(|(_, own)| **own == kind || own.is_none()).map_or(
                u8::MAX,
                |(berth, own)| {
                    *own = kind;
                    berth
                },
            );
            (at_mut(&mut core.values, id)?.berth, busy) = (berth, busy | bit(berth));
            let plan = core.plan(layouts);
            for (_, member) in plan.members(id, 0) {
                for &operand in member.operands.iter().take_while(|&&operand| operand != NONE) {
                    let base = plan.base_of(operand);
                    if at(&core.values, base)?.home == Home::Scratch && *at(&readers, base)? == id {
                        busy &= !bit(at(&core.values, base)?.berth);
                    }
                }
            }
        }
    }
    Ok(())
}

#[inline]
fn bit(berth: u8) -> u32 {
    1u32.checked_shl(berth.into()).unwrap_or(0)
}

/// Sets each step's place, and the sizes in the room.
pub fn measure<C: Capacity>(core: &mut Core<C>, layouts: &[Layout<C>], size: usize) {
    let (mut berths, [mut block, mut stream, mut largest]) = ([0usize; BERTHS], [0; 3]);
    for id in ids(&core.values) {
        let plan = core.plan(layouts);
        let Some(step) = plan.get(id).filter(|step| step.is_step()) else { continue };
        if step.next != id || step.remade != 0 {
            let count = plan.domain(step).count();
            block = count.saturating_mul(size).min(BLOCK_BYTES).max(block);
            if FOLDS && matches!(step.op, Op::Reduce(_)) {
                stream = count.min(STREAM_LEN).wrapping_mul(size).max(stream);
            }
        }
        let bytes =
            if step.home == Home::Scratch { plan.stored_bytes(step, size) } else { continue };
        berths
            .get_mut(usize::from(step.berth))
            .into_iter()
            .for_each(|berth| *berth = bytes.max(*berth));
        largest = bytes.max(largest);
        core.values.get_mut(id as usize).into_iter().for_each(|step| step.place = bytes);
    }

    let mask = if HOSTED && block.max(largest) >= ALIGNED_FROM { LINE - 1 } else { 0 };
    let aligned = |bytes: usize| bytes.saturating_add(mask) & !mask;
    let room = &mut core.room;
    (room.mask, room.block, room.stream) =
        (mask, aligned(block), aligned(block).saturating_mul(room.blocks));
    let mut top = room.stream.saturating_add(aligned(stream));
    let mut take = |bytes| {
        let end = top.saturating_add(aligned(bytes));
        core::mem::replace(&mut top, end)
    };
    let mut starts = [None; BERTHS];
    for step in core.values.iter_mut().filter(|step| step.home == Home::Scratch) {
        step.place = match starts
            .get_mut(usize::from(step.berth))
            .zip(berths.get(usize::from(step.berth)))
        {
            Some((start, &bytes)) => *start.get_or_insert_with(|| take(bytes)),
            None => take(step.place),
        };
    }
    room.bytes = top.saturating_add(mask);
}

/// The steps that run once come first, and then the sliced ones.
fn phases<C: Capacity>(core: &Core<C>) -> impl Iterator<Item = bool> + use<C> {
    (0..=u8::from(core.slabs.depth != 0)).map(|phase| phase != 0)
}

/// Makes `step` or its members the last readers of what they read.
fn note_reads<C: Capacity>(plan: Plan<'_, C>, step: Id, sliced: bool, readers: &mut [Id]) {
    for (id, member) in plan.members(step, 0) {
        for operand in member.operands {
            let base = plan.base_of(operand);
            let (Some(read), Some(last)) = (plan.get(base), readers.get_mut(base as usize)) else {
                break;
            };
            *last = match read.home {
                Home::Block => id,
                // Each block of the step reads it.
                Home::Scratch if read.sliced == sliced => step,
                // Each slab does.
                Home::Scratch | Home::Remade | Home::Nowhere | Home::Output => NONE,
            };
        }
    }
}

/// Numbers the blocks of each chain, after those of the remade values. Returns how many there are.
fn number_blocks<C: Capacity>(core: &mut Core<C>, readers: &mut [Id]) -> Result<usize, Error> {
    let remade = core.remade.iter().filter(|&&id| id != NONE).count();
    let (mut most, mut free) = (remade, C::Nodes::<Id>::default());
    for end in ids(&core.values) {
        let value = at(&core.values, end)?;
        if matches!(value.home, Home::Nowhere | Home::Block) {
            continue;
        }
        let (mut id, mut used) = (value.next, remade);
        free.keep(0);
        while id != end {
            for operand in at(&core.values, id)?.operands {
                if let (Some(read), Some(last)) =
                    (core.values.get(operand as usize), readers.get_mut(operand as usize))
                    && read.home == Home::Block
                    && *last == id
                {
                    *last = NONE;
                    free.add(NODES, read.place as Id)?;
                }
            }
            let member = at_mut(&mut core.values, id)?;
            member.place = free.last().map_or(used, |&number| number as usize);
            used = used.wrapping_add(free.is_empty().into());
            free.keep(free.len().saturating_sub(1));
            id = member.next;
        }
        most = most.max(used);
    }
    Ok(most)
}
