//! The last pass of compiling: places each step and each block in the scratch, reusing the room of
//! those that nothing will read again.
#![forbid(unsafe_code)]
#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

use core::iter::repeat_n;
use core::ops::Range;

use super::plan::{BLOCK_BYTES, Home, Room, Slabs, Value, base_of, row_axis};
use crate::Error;
use crate::program::capacity::{Capacity, List, NODES};
use crate::program::ir::{Id, NONE, at_mut};
use crate::simd::{HOSTED, LINE};

/// With a value of this many bytes, it is worth starting each one on a cache line.
const ALIGNED_FROM: usize = 1024;

/// The free ranges that are remembered. Forgetting more wastes room, but keeps planning linear.
const GAPS: usize = if HOSTED { 16 } else { 4 };

/// The steps in the order in which they run: those that run once, and then the sliced ones.
fn schedule(len: usize) -> impl Iterator<Item = (bool, Id)> {
    [false, true].into_iter().flat_map(move |sliced| (0..len).map(move |id| (sliced, id)))
}

/// Sets the offset in every [`Home`], so that no value overlaps another while both are needed. The
/// one exception is a block that takes the exact place of an operand that it is the last to read.
pub fn place<C: Capacity>(
    values: &mut [Value<C>],
    output: Id,
    slabs: Slabs,
    size: usize,
) -> Result<Room, Error> {
    // For each value, the last to read it; `NONE` for one that is kept to the end.
    let mut readers = C::Nodes::<Id>::default();
    readers.add_all(NODES, repeat_n(NONE, values.len()))?;
    for (sliced, id) in schedule(values.len()) {
        let mut member = first_of(values, id, sliced);
        while let Some(value) = values.get(member) {
            for base in value.expr.operands.map(|operand| base_of(values, operand)) {
                let (Some(read), Some(last)) = (values.get(base), readers.get_mut(base)) else {
                    continue;
                };
                *last = match read.home {
                    Home::Block(_) => member,
                    // Each block of the step reads it.
                    Home::Scratch(_) if read.sliced == sliced => id,
                    // Each slab does.
                    Home::Scratch(_) => NONE,
                    Home::Nowhere | Home::Output => continue,
                };
            }
            member = value.next;
        }
    }
    *at_mut(&mut readers, base_of(values, output))? = NONE;

    let bytes = |value: &Value<C>| match value.home {
        Home::Block(_) => value.dims().count().saturating_mul(size).min(BLOCK_BYTES),
        Home::Scratch(_) if value.sliced => {
            row_axis(value.dims()).2.unsigned_abs().saturating_mul(slabs.rows)
        }
        Home::Scratch(_) => value.dims().count().saturating_mul(size),
        Home::Nowhere | Home::Output => 0,
    };
    let aligned = HOSTED && values.iter().any(|value| bytes(value) >= ALIGNED_FROM);
    let mask = if aligned { LINE.wrapping_sub(1) } else { 0 };
    let bytes = |value: &Value<C>| bytes(value).saturating_add(mask) & !mask;

    let mut arena = Arena { gaps: [const { 0..0 }; GAPS], top: 0, peak: 0 };
    for (sliced, id) in schedule(values.len()) {
        let first = first_of(values, id, sliced);
        let step = at_mut(values, id)?;
        if first != NONE && step.home != Home::Output {
            step.home = Home::Scratch(arena.take(bytes(step)));
        }
        // First each block, and then what the step as a whole was the last to read.
        for whole in [false, true] {
            let mut member = first;
            while let Some(value) = values.get(member) {
                let (next, mut needs_room) = (value.next, !whole && member != id);
                let mut place = None;
                for base in value.expr.operands.map(|operand| base_of(values, operand)) {
                    let (Some(read), Some(last)) = (values.get(base), readers.get_mut(base)) else {
                        continue;
                    };
                    match read.home {
                        Home::Block(offset) if *last == member && needs_room => {
                            (place, needs_room) = (Some(offset), false);
                        }
                        Home::Block(offset) if *last == member => arena.give(offset, bytes(read)),
                        Home::Scratch(offset) if *last == id && whole => {
                            arena.give(offset, bytes(read))
                        }
                        Home::Block(_) | Home::Scratch(_) | Home::Nowhere | Home::Output => {
                            continue;
                        }
                    }
                    *last = NONE;
                }
                if let Some(offset) = place.or_else(|| needs_room.then(|| arena.take(bytes(value))))
                {
                    at_mut(values, member)?.home = Home::Block(offset);
                }
                member = next;
            }
        }
    }
    Ok(Room { bytes: arena.peak.saturating_add(mask), mask })
}

/// The first value that `id` makes, if it is a step that is `sliced` or not as given.
fn first_of<C: Capacity>(values: &[Value<C>], id: Id, sliced: bool) -> Id {
    values.get(id).filter(|step| step.sliced == sliced).map_or(NONE, |step| step.first)
}

/// Hands out ranges of bytes. Everything from `top` on is free, and so is each gap.
struct Arena {
    gaps: [Range<usize>; GAPS],
    top: usize,
    peak: usize,
}

impl Arena {
    /// Takes the start of the smallest gap that is large enough.
    fn take(&mut self, bytes: usize) -> usize {
        let fitting = self.gaps.iter_mut().filter(|gap| gap.len() >= bytes);
        let free = fitting.min_by_key(|gap| gap.len()).map_or(&mut self.top, |gap| &mut gap.start);
        let start = core::mem::replace(free, free.saturating_add(bytes));
        self.peak = self.peak.max(self.top);
        start
    }

    fn give(&mut self, start: usize, bytes: usize) {
        let mut free = start..start.saturating_add(bytes);
        for gap in &mut self.gaps {
            if gap.end == free.start || gap.start == free.end {
                free = gap.start.min(free.start)..gap.end.max(free.end);
                *gap = 0..0;
            }
        }
        if free.end == self.top {
            self.top = free.start;
        } else if let Some(smallest) = self.gaps.iter_mut().min_by_key(|gap| gap.len())
            && smallest.len() < free.len()
        {
            *smallest = free;
        }
    }
}
