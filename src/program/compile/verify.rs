//! A check of the scratch plan, for builds with debug assertions.
//!
//! Running trusts the plan, and a value that is overwritten early need not show in a result. So this
//! works out each value's lifetime and bytes again, by none of the means that placed it.

use core::iter::repeat_n;
use core::ops::Range;

use super::plan::{BLOCK_BYTES, Home, Plan, Value, base_of};
use crate::Error;
use crate::program::capacity::{Capacity, List, NODES};
use crate::program::ir::at_mut;

/// Every pair of values is compared, which for a longer program would make compiling slow.
const MOST_VALUES: usize = 1024;

/// Whether a step is sliced, the step, and a value of its chain: the order in which things are made.
/// It is small, since this check counts towards the bound on a call's stack.
type Moment = (bool, u16, u16);

const END: Moment = (true, u16::MAX, u16::MAX);
const _: () = assert!(MOST_VALUES < u16::MAX as usize);

/// From a value's first write to its last read.
#[derive(Clone, Copy)]
struct Life {
    from: Moment,
    to: Moment,
}

/// Asserts that every value lies within the room, and overlaps no other while both are needed.
#[inline(never)] // Its list is on the stack only while it runs.
pub fn scratch<C: Capacity>(plan: &Plan<C>, size: usize) -> Result<(), Error> {
    // A room that has saturated is refused before anything runs.
    if plan.values.len() > MOST_VALUES || plan.room.bytes == usize::MAX {
        return Ok(());
    }
    let mut lives = C::Nodes::<Option<Life>>::default();
    lives.add_all(NODES, repeat_n(None, plan.values.len()))?;
    find_lives(plan, &mut lives)?;
    let placed = || {
        let all = plan.values.iter().zip(lives.iter()).enumerate();
        all.filter_map(|(id, (value, life))| Some((id, bytes(plan, value, size)?, (*life)?)))
    };
    let is_block = |id| plan.values.get(id).is_some_and(Value::is_block);
    for (a, a_bytes, a_life) in placed() {
        debug_assert!(a_bytes.end + plan.room.mask <= plan.room.bytes, "v{a} leaves the scratch");
        for (b, b_bytes, b_life) in placed().take_while(|&(b, ..)| b < a) {
            let apart = a_bytes.end <= b_bytes.start || b_bytes.end <= a_bytes.start;
            let in_turn = a_life.to < b_life.from || b_life.to < a_life.from;
            // A kernel reads each element before it writes the same one.
            let in_place =
                is_block(a) && is_block(b) && a_bytes == b_bytes && b_life.to == a_life.from;
            debug_assert!(apart || in_turn || in_place, "v{a} and v{b} overlap in the scratch");
        }
    }
    Ok(())
}

/// Sets the life of each value that is made. A step with no elements does not run.
fn find_lives<C: Capacity>(plan: &Plan<C>, lives: &mut [Option<Life>]) -> Result<(), Error> {
    let values = &*plan.values;
    let steps = |sliced| {
        let runs = move |step: &Value<C>| step.sliced == sliced && step.dims().count() != 0;
        values.iter().enumerate().filter(move |(_, step)| step.is_step() && runs(step))
    };
    for (id, step) in steps(false).chain(steps(true)) {
        let moment = |member: u16| (step.sliced, id as u16, member);
        // A chain is repeated for each block, so all but its own blocks are in use throughout.
        let whole = Life { from: moment(0), to: moment(u16::MAX) };
        let mut member = step.first;
        while let Some(value) = values.get(member) {
            let now = moment(member as u16);
            for base in value.expr.operands.map(|operand| base_of(values, operand)) {
                let Some(read) = values.get(base) else { continue };
                match at_mut(lives, base)? {
                    Some(life) if read.is_block() => life.to = now,
                    Some(life) if read.sliced == step.sliced => life.to = whole.to,
                    Some(life) => life.to = END,
                    None => debug_assert!(
                        !read.expr.op.computes() || read.dims().count() == 0,
                        "v{member} reads v{base} before it is made"
                    ),
                }
            }
            let life = if member == id { whole } else { Life { from: now, to: now } };
            (*at_mut(lives, member)?, member) = (Some(life), value.next);
        }
    }
    if let Some(result) = at_mut(lives, base_of(values, plan.output))? {
        result.to = END;
    }
    Ok(())
}

/// The bytes of the scratch that running writes for `value`.
fn bytes<C: Capacity>(plan: &Plan<C>, value: &Value<C>, size: usize) -> Option<Range<usize>> {
    let all = value.dims().count() * size;
    let (start, len) = match value.home {
        Home::Block(start) => (start, all.min(BLOCK_BYTES)),
        Home::Scratch(start) if value.sliced => (start, all / plan.slabs.total * plan.slabs.rows),
        Home::Scratch(start) => (start, all),
        Home::Nowhere | Home::Output => return None,
    };
    Some(start..start + len)
}
