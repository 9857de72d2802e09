//! Which operands of elementwise work are staged, and how it is cut. Nothing here follows a pointer.
//!
//! The work is done in the order of one operand, the **lead**. A kernel's row is the first few loops
//! in that order. Along it every operand must be dense or stand still, or else be staged.
#![forbid(unsafe_code)]

use crate::nest::{self, Loop, Pointers, fineness};
use crate::simd::LINE;

/// An output and up to three inputs.
pub const OPERANDS: usize = 4;
/// A nest of more loops is not staged.
pub const MOST_LOOPS: usize = 12;

/// Starting a row costs a kernel about as much as staging this many bytes.
const ROW_COST: usize = 128;
/// A row of this many elements gains nothing from further loops.
const LONG_ROW: usize = 256;
/// Costs for an element are counted in this fraction of a staged byte.
const UNIT: usize = 16;
/// Elements of this size are loaded one by one as fast as they are gathered.
const WIDE: usize = 4;
/// A job of more bytes does not stay in L2, and is read faster in pairs of lines.
const NEAR_CACHE: usize = 1 << 20;
/// A side that is cut is a multiple of this, if it is longer, so that it fills whole registers.
const WHOLE_REGISTERS: usize = 32;

/// What the plan knows of an operand. The default stands for none.
#[derive(Clone, Copy, Default)]
pub struct Operand {
    /// The bytes in an element.
    pub size: usize,
    /// Whether a kernel may work on a copy.
    pub movable: bool,
    pub read: bool,
    pub written: bool,
}

/// The caller's nest in the lead's order, cut into tiles.
pub struct Plan {
    loops: [Loop<OPERANDS>; MOST_LOOPS],
    rank: usize,
    pub first: Pointers<OPERANDS>,
    /// The loops that make a kernel's row.
    pub row: usize,
    pub staged: [bool; OPERANDS],
    /// The iterations of each loop in a tile, from 1 to its length. Their product is at most `room`.
    pub sides: [usize; MOST_LOOPS],
    /// The elements that each block has room for. It is a multiple of [`LINE`], so blocks that follow
    /// each other are aligned.
    pub room: usize,
}

impl Plan {
    /// Plans a simplified nest for blocks of `bytes` together, unless it is best not to stage.
    pub fn new(
        nest: &[Loop<OPERANDS>],
        first: Pointers<OPERANDS>,
        operands: &[Operand; OPERANDS],
        bytes: usize,
    ) -> Option<Self> {
        let mut loops = [Loop::ONCE; MOST_LOOPS];
        let order = loops.get_mut(..nest.len())?;
        let mut best = None;
        // An input of narrower elements than the output would not gain by leading.
        for lead in (0..OPERANDS).filter(|&lead| lead == 0 || may_lead(nest, operands, lead)) {
            order.copy_from_slice(nest);
            follow(order, &mut { first }, lead);
            for row in 1..=order.len() {
                if let Some((cost, staged)) = price(order, row, operands)
                    && best.is_none_or(|(least, _, _, _)| cost < least)
                {
                    best = Some((cost, lead, row, staged));
                }
                if nest::count(&order[..row]) >= LONG_ROW {
                    break;
                }
            }
        }
        let (_, lead, row, staged) = best?;
        let staged_bytes: usize =
            (0..OPERANDS).filter(|&k| staged[k]).map(|k| operands[k].size).sum();
        let room = bytes.checked_div(staged_bytes)? / LINE * LINE;
        if room == 0 {
            return None;
        }
        let mut first = first;
        order.copy_from_slice(nest);
        follow(order, &mut first, lead);
        let sides = cut(order, operands, room);
        Some(Self { loops, rank: nest.len(), first, row, staged, sides, room })
    }

    /// From `first`, these reach the same tuples of addresses as the caller's nest.
    pub fn loops(&self) -> &[Loop<OPERANDS>] {
        &self.loops[..self.rank]
    }
}

fn may_lead(nest: &[Loop<OPERANDS>], operands: &[Operand; OPERANDS], input: usize) -> bool {
    let (output, operand) = (operands[0], operands[input]);
    operand.size != 0
        && (operand.size > output.size || !operand.movable || operands[2].size != 0)
        && nest.iter().all(|level| level.step[input] != 0)
}

/// Orders the loops so that `lead` moves forward through memory.
fn follow(nest: &mut [Loop<OPERANDS>], first: &mut Pointers<OPERANDS>, lead: usize) {
    nest.iter_mut().filter(|level| level.step[lead] < 0).for_each(|level| level.reverse(first));
    nest::sort_by_key(nest, |level| fineness(level, lead));
}

/// What an element costs with a row of so many loops, and which operands that stages, if it can.
fn price(
    nest: &[Loop<OPERANDS>],
    row: usize,
    operands: &[Operand; OPERANDS],
) -> Option<(usize, [bool; OPERANDS])> {
    let (row, rest) = nest.split_at(row);
    let still: [bool; OPERANDS] =
        core::array::from_fn(|k| row.iter().all(|level| level.step[k] == 0));
    // Of three inputs, a kernel can hold only the last two still, and only both.
    let holds = operands[3].size == 0 || still[1..] == [false, true, true];
    let (mut cost, mut staged) = (UNIT * ROW_COST / nest::count(row), [false; OPERANDS]);
    for (k, operand) in operands.iter().enumerate() {
        if is_dense(row, k, operand.size) || still[k] && (holds || operand.size == 0) {
            continue;
        }
        let finest = |level: &Loop<OPERANDS>| fineness(level, k);
        let steps_along =
            matches!(row, [only] if rest.iter().all(|other| finest(other) >= finest(only)));
        let in_place = steps_along && !still[k] && (operand.size >= WIDE || !operand.movable);
        if !in_place && !operand.movable {
            return None;
        }
        staged[k] = !in_place;
        // A block that repeats is filled seldom, but is still read.
        let passes = usize::from(operand.read) + usize::from(operand.written);
        cost += UNIT * operand.size * passes / repeats(nest, k).min(4);
    }
    Some((cost, staged))
}

fn is_dense(row: &[Loop<OPERANDS>], operand: usize, size: usize) -> bool {
    let next = |bytes: usize, level: &Loop<OPERANDS>| {
        (level.step[operand] == bytes.cast_signed()).then(|| bytes * level.len)
    };
    row.iter().try_fold(size, next).is_some()
}

/// How often the nest comes back to each of an operand's elements.
fn repeats(nest: &[Loop<OPERANDS>], operand: usize) -> usize {
    nest.iter().filter(|level| level.step[operand] == 0).map(|level| level.len).product()
}

/// The sides of a tile of at most `room` elements, which has whole lines of each operand.
fn cut(
    nest: &[Loop<OPERANDS>],
    operands: &[Operand; OPERANDS],
    room: usize,
) -> [usize; MOST_LOOPS] {
    let mut sides = [1; MOST_LOOPS];
    if nest::count(nest) <= room {
        sides.iter_mut().zip(nest).for_each(|(side, level)| *side = level.len);
        return sides;
    }
    let weights: [usize; OPERANDS] =
        core::array::from_fn(|k| repeats(nest, k).saturating_mul(operands[k].size));
    let bytes = operands.iter().map(|operand| operand.size).sum::<usize>();
    let wanted = if nest::count(nest).saturating_mul(bytes) > NEAR_CACHE { 2 * LINE } else { LINE };
    let mut count = 1;
    // The operand with the shortest stretch lengthens it, until each has enough.
    while let Some((bytes, at)) = (0..OPERANDS)
        .filter(|&k| weights[k] != 0)
        .filter_map(|k| stretch(nest, &sides, k, weights[k]))
        .min()
        && bytes < wanted
    {
        let others = count / sides[at];
        let side = (wanted.div_ceil(bytes).min(8) * sides[at]).min(nest[at].len).min(room / others);
        if side == sides[at] {
            break;
        }
        (sides[at], count) = (side, others * side);
    }
    // The rest of the room makes the kernel's rows long: whole ones may even join.
    for (side, level) in sides.iter_mut().zip(nest) {
        let others = count / *side;
        *side = level.len.min(room / others);
        if *side < level.len {
            // Pieces of about one length leave no sliver at the end.
            let unit = if *side >= WHOLE_REGISTERS { WHOLE_REGISTERS } else { 1 << side.ilog2() };
            let most = *side / unit * unit;
            *side = level.len.div_ceil(level.len.div_ceil(most)).next_multiple_of(unit);
        }
        count = others * *side;
    }
    sides
}

/// The weighted length of an operand's stretches in a tile, and the loop that would lengthen them.
fn stretch(
    nest: &[Loop<OPERANDS>],
    sides: &[usize; MOST_LOOPS],
    operand: usize,
    weight: usize,
) -> Option<(usize, usize)> {
    let finest = |at: &usize| fineness(&nest[*at], operand);
    let open =
        (0..nest.len()).filter(|&at| sides[at] < nest[at].len && nest[at].step[operand] != 0);
    let next = open.min_by_key(finest)?;
    let within = (0..nest.len()).filter(|at| finest(at) <= finest(&next));
    Some((within.map(|at| sides[at]).fold(weight, usize::saturating_mul), next))
}
