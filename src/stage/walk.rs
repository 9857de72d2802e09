//! Elementwise work, tile by tile: gather the inputs, run the kernel, scatter the output.

use core::mem::MaybeUninit;

use super::plan::{MOST_LOOPS, OPERANDS, Operand, Plan};
use crate::copy;
use crate::nest::{self, Block, Loop, Pointers};

/// The bytes in all the blocks of a tile. They stay in L1, and leave room within the bound on the
/// stack for the copy engine's tables.
pub const BLOCK_BYTES: usize = if cfg!(target_family = "wasm") { 8 << 10 } else { 20 << 10 };

/// Room for a tile's blocks.
#[repr(align(64))]
pub struct Blocks(MaybeUninit<[u8; BLOCK_BYTES]>);

impl Blocks {
    pub const EMPTY: Self = Self(MaybeUninit::uninit());

    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

type Kernel<'a, const K: usize> = dyn FnMut(&Block<K>) + 'a;

/// Calls `kernel` with blocks that together make each iteration of a simplified nest once, where
/// a movable operand's address may be that of a copy. Returns `false`, having done nothing, if the
/// nest is better walked as it is.
///
/// A copy holds the element's value if the operand is `read`, and is otherwise uninitialised. If the
/// operand is `written`, the copy replaces the element after the kernel has returned. So if that
/// panics, some elements that it has made keep their old values.
///
/// # Safety
/// No loop has length 0. The nest reaches elements of each operand's size, which may be used as it
/// says. Those that are written overlap no other. A movable operand's type [is plain](super::is_plain),
/// and `kernel` initialises it if it is written, and does not keep its address.
#[inline]
pub unsafe fn walk<const K: usize>(
    nest: &[Loop<K>],
    first: Pointers<K>,
    operands: [Operand; K],
    kernel: &mut Kernel<'_, K>,
) -> bool {
    // With as many operands for every caller, the rest is compiled once.
    let mut loops = [Loop::ONCE; MOST_LOOPS];
    let Some(loops) = loops.get_mut(..nest.len()) else { return false };
    loops.iter_mut().zip(nest).for_each(|(wide, level)| *wide = with_operands(level));
    let (first, operands) = (resized(first, NOWHERE), resized(operands, Operand::default()));
    let mut kernel = |block: &Block<OPERANDS>| {
        let (inner, cross) = (with_operands(&block.inner), with_operands(&block.cross));
        kernel(&Block { first: resized(block.first, NOWHERE), inner, cross });
    };
    // SAFETY: passed on from the caller. The operands that were added are neither read nor written.
    unsafe { plan_and_walk(loops, first, &operands, &mut kernel) }
}

const NOWHERE: *mut u8 = core::ptr::null_mut();

#[inline(always)]
fn resized<X: Copy, const FROM: usize, const TO: usize>(values: [X; FROM], filler: X) -> [X; TO] {
    const { assert!(FROM <= OPERANDS && TO <= OPERANDS) };
    core::array::from_fn(|k| values.get(k).copied().unwrap_or(filler))
}

#[inline(always)]
fn with_operands<const FROM: usize, const TO: usize>(level: &Loop<FROM>) -> Loop<TO> {
    Loop::new(level.len, resized(level.step, 0))
}

/// # Safety
/// As for [`walk`].
unsafe fn plan_and_walk(
    nest: &[Loop<OPERANDS>],
    first: Pointers<OPERANDS>,
    operands: &[Operand; OPERANDS],
    kernel: &mut Kernel<'_, OPERANDS>,
) -> bool {
    let Some(plan) = Plan::new(nest, first, operands, BLOCK_BYTES) else { return false };
    // SAFETY: the plan is for the caller's nest, and for blocks of that size.
    unsafe { walk_tiles(&plan, operands, kernel) };
    true
}

/// A part of a plan's nest.
struct Tile {
    first: Pointers<OPERANDS>,
    /// Where it starts along each loop, and its iterations of each.
    corner: [usize; MOST_LOOPS],
    sides: [usize; MOST_LOOPS],
}

impl Tile {
    /// Moves on to the plan's next tile, if there is one, and returns whether its sides differ.
    fn advance(&mut self, plan: &Plan) -> Option<bool> {
        let mut differs = false;
        for (at, level) in plan.loops().iter().enumerate() {
            let next = self.corner[at] + self.sides[at];
            let corner = if next < level.len { next } else { 0 };
            let side = plan.sides[at].min(level.len - corner);
            self.first = level.moved(self.first, corner.wrapping_sub(self.corner[at]));
            differs |= side != self.sides[at];
            (self.corner[at], self.sides[at]) = (corner, side);
            if corner != 0 {
                return Some(differs);
            }
        }
        None
    }

    /// Fills `nest` with the tile's loops, where a staged operand steps through its block.
    fn lay_out(&self, plan: &Plan, operands: &[Operand; OPERANDS], nest: &mut [Loop<OPERANDS>]) {
        let mut pitches = operands.map(|operand| operand.size);
        for (at, (slot, level)) in nest.iter_mut().zip(plan.loops()).enumerate() {
            let (mut step, len) = (level.step, self.sides[at]);
            // Beyond the row, what repeats in the operand repeats in its block.
            for k in
                (0..OPERANDS).filter(|&k| plan.staged[k] && (at < plan.row || level.step[k] != 0))
            {
                (step[k], pitches[k]) = (pitches[k].cast_signed(), pitches[k] * len);
            }
            *slot = Loop::new(len, step);
        }
    }
}

/// # Safety
/// As for [`walk`], with a plan for its arguments and for [`BLOCK_BYTES`].
#[inline(never)] // Only a job that is staged takes the stack.
unsafe fn walk_tiles(
    plan: &Plan,
    operands: &[Operand; OPERANDS],
    kernel: &mut Kernel<'_, OPERANDS>,
) {
    let mut storage = Blocks::EMPTY;
    let (mut blocks, mut used, start) = ([NOWHERE; OPERANDS], 0, storage.as_mut_ptr());
    let staged = || (0..OPERANDS).filter(|&k| plan.staged[k]);
    for k in staged() {
        (blocks[k], used) = (start.wrapping_add(used), used + plan.room * operands[k].size);
    }
    debug_assert!(used <= BLOCK_BYTES && plan.sides.iter().product::<usize>() <= plan.room);
    debug_assert!(staged().all(|k| operands[k].movable && operands[k].size != 0));

    let rank = plan.loops().len();
    let mut tile = Tile { first: plan.first, corner: [0; MOST_LOOPS], sides: plan.sides };
    let [mut loops, mut kernel_loops] = [[Loop::ONCE; MOST_LOOPS]; 2];
    let mut pairs = [Loop::ONCE; MOST_LOOPS];
    loop {
        let (nest, kernel_loops) = (&mut loops[..rank], &mut kernel_loops[..rank]);
        tile.lay_out(plan, operands, nest);
        kernel_loops.copy_from_slice(nest);
        let (inner, rest) = nest::split_inner(nest::join(kernel_loops));
        nest::bring_forward(rest, |level| usize::MAX - level.len);
        let (cross, outer) = nest::split_inner(rest);

        let mut transfer = |k: usize, first: *mut u8, inwards: bool| {
            for ((pair, dense), level) in pairs.iter_mut().zip(&*nest).zip(plan.loops()) {
                let len = if dense.step[k] == 0 { 1 } else { dense.len };
                let (block, operand) = (dense.step[k], level.step[k]);
                *pair = Loop::new(len, if inwards { [block, operand] } else { [operand, block] });
            }
            let ends = if inwards { [blocks[k], first] } else { [first, blocks[k]] };
            // SAFETY: the loops pair the operand's elements in this tile with distinct places of its
            // own block, which has room for a tile. The type is plain. Inwards the operand is
            // readable; outwards it is writable, and the kernel has initialised the block.
            unsafe { copy::run_untyped(&mut pairs[..rank], ends, operands[k].size) };
        };

        // An input that has not moved, such as a scale for each channel, is in its block already.
        let mut held = [None; OPERANDS];
        // The tiles that follow with the same sides.
        loop {
            for k in staged().filter(|&k| operands[k].read) {
                if held[k].replace(tile.first[k]) != Some(tile.first[k]) || operands[k].written {
                    transfer(k, tile.first[k], true);
                }
            }
            let first =
                core::array::from_fn(|k| if plan.staged[k] { blocks[k] } else { tile.first[k] });
            nest::each(outer, first, |first| kernel(&Block { first, inner, cross }));
            staged()
                .filter(|&k| operands[k].written)
                .for_each(|k| transfer(k, tile.first[k], false));
            match tile.advance(plan) {
                None => return,
                Some(true) => break,
                Some(false) => {}
            }
        }
    }
}
