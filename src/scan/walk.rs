//! Walking the lanes of a scan: one at a time, or side by side where they share cache lines.

use core::mem::MaybeUninit;

use super::redo;
use super::steps::{BLOCK, Scanning, Value};
use crate::element::{Arith, Number, Stored};
use crate::nest::{self, Loop, Pointers};
use crate::simd::{self, HOSTED, LINE};

/// The lanes that are walked side by side, whose running values stay in L1, and the fewest that fill vectors.
const STRIP: usize = 1008;
const FEWEST: usize = 8;
/// The blocks of one lane that are walked in step, since each float must wait for the one before it.
const TOGETHER: usize = 4;

/// # Safety
/// `lane` within `nest` steps `[results, elements]`: places that only this uses, and readable elements, of the
/// scan's types. No loop has length 0.
#[inline(never)] // One copy serves every rank and wrapper.
pub unsafe fn run<S: Scanning>(
    mut lane: Loop<2>,
    nest: &mut [Loop<2>],
    mut first: Pointers<2>,
    exclusive: bool,
) {
    let nest = nest::simplify(nest, &mut first);
    if exclusive {
        // Adding 0 makes +0 of a sum's identity.
        let none =
            S::Output::from_wide(if S::ROUNDS { S::none().plus(0u8.cast_to()) } else { S::none() });
        // SAFETY: these are the lanes' first places.
        nest::each(nest, first, |[dst, _]| unsafe { dst.cast::<S::Output>().write(none) });
        (first[0], lane.len) = (lane.moved(first, 1)[0], lane.len.wrapping_sub(1));
        if lane.len == 0 {
            return;
        }
    }
    let (row, outer) = nest::split_inner(nest);
    let span = |level: &Loop<2>| {
        level.step[0].unsigned_abs().min(LINE) + level.step[1].unsigned_abs().min(LINE)
    };
    // SAFETY: passed on from the caller, and each walk gets the steps that it needs.
    nest::each(outer, first, |first| unsafe {
        if HOSTED && row.len >= FEWEST && span(&row) < span(&lane) {
            row.pieces(first, STRIP).for_each(|(first, row)| across::<S>(lane, row, first));
        } else if HOSTED && lane.step == sizes::<S>() {
            along::<S>(Loop::new(lane.len, sizes::<S>()), row, first);
        } else {
            along::<S>(lane, row, first);
        }
    });
}

const fn sizes<S: Scanning>() -> [isize; 2] {
    [size_of::<S::Output>().cast_signed(), size_of::<S::Element>().cast_signed()]
}

/// # Safety
/// As for [`run`], with the lanes of `row`.
#[inline(always)]
unsafe fn along<S: Scanning>(lane: Loop<2>, row: Loop<2>, first: Pointers<2>) {
    for first in (0..row.len).map(|index| row.moved(first, index)) {
        let (mut at, mut left, mut carry) = (first, lane.len, [S::none(); 2]);
        // SAFETY: the blocks are the lane's, in order, and after them it has been written.
        unsafe {
            while HOSTED && Value::<S>::IS_FLOAT && left >= TOGETHER * BLOCK {
                carry = write_together::<S>(lane, at, carry);
                (at, left) = (lane.moved(at, TOGETHER * BLOCK), left - TOGETHER * BLOCK);
            }
            while left != 0 {
                let count = left.min(BLOCK);
                let block = write_block::<S>(lane.with_len(count), at, carry);
                (at, left) = (lane.moved(at, count), left.wrapping_sub(count));
                if left != 0 {
                    carry = S::carry(carry, block);
                }
            }
            redo::if_doubtful::<S>(lane, first);
        }
    }
}

/// Writes the results of [`TOGETHER`] blocks, and returns the carry after them.
///
/// # Safety
/// They must be a part of `lane`.
#[inline(always)]
unsafe fn write_together<S: Scanning>(
    lane: Loop<2>,
    first: Pointers<2>,
    mut carry: [Value<S>; 2],
) -> [Value<S>; 2] {
    let (mut joins, mut blocks) =
        ([[MaybeUninit::uninit(); BLOCK]; TOGETHER], [S::none(); TOGETHER]);
    let at = |block: usize, step: usize| lane.moved(first, block * BLOCK + step);
    // SAFETY: these are the caller's steps, and the first loop writes every join.
    unsafe {
        for step in 0..BLOCK {
            for (index, (joins, block)) in joins.iter_mut().zip(&mut blocks).enumerate() {
                *block = S::take(*block, at(index, step)[1].cast::<S::Element>().read());
                joins[step].write(*block);
            }
        }
        for (index, (joins, block)) in joins.iter().zip(blocks).enumerate() {
            for (step, join) in joins.iter().enumerate() {
                at(index, step)[0].cast::<S::Output>().write(S::result(carry, join.assume_init()));
            }
            carry = S::carry(carry, block);
        }
    }
    carry
}

/// Writes the results of a block, and returns the join of its elements.
///
/// # Safety
/// `steps` must be a part of a lane.
#[inline(always)]
unsafe fn write_block<S: Scanning>(
    steps: Loop<2>,
    mut at: Pointers<2>,
    carry: [Value<S>; 2],
) -> Value<S> {
    let mut block = S::none();
    for _ in 0..steps.len {
        // SAFETY: this is one of the steps.
        unsafe {
            block = S::take(block, at[1].cast::<S::Element>().read());
            at[0].cast::<S::Output>().write(S::result(carry, block));
        }
        at = steps.moved(at, 1);
    }
    block
}

/// # Safety
/// As for [`run`], with the lanes of `row`, which are at most a [`STRIP`].
#[inline(never)] // Only this takes the stack.
unsafe fn across<S: Scanning>(lane: Loop<2>, row: Loop<2>, first: Pointers<2>) {
    /// The slices are arguments so that the compiler knows that they do not overlap.
    #[inline(always)]
    unsafe fn step<S: Scanning>(
        row: Loop<2>,
        first: Pointers<2>,
        blocks: &mut [Value<S>],
        carries: &[Value<S>],
        lost: &[Value<S>],
    ) {
        for (index, (block, (&carry, &lost))) in
            blocks.iter_mut().zip(carries.iter().zip(lost)).enumerate()
        {
            let [dst, src] = row.moved(first, index);
            // SAFETY: the caller names a step of as many lanes as there are blocks.
            unsafe {
                *block = S::take(*block, src.cast::<S::Element>().read());
                dst.cast::<S::Output>().write(S::result([carry, lost], *block));
            }
        }
    }
    let mut planes = [[MaybeUninit::<Value<S>>::uninit(); STRIP]; 3];
    let [blocks, carries, lost] = planes.each_mut().map(|plane| {
        plane[..row.len].fill(MaybeUninit::new(S::none()));
        // SAFETY: so many have just been written.
        unsafe { crate::view::assume_init(&mut plane[..row.len]) }
    });
    simd::widest(
        #[inline(always)]
        |_| {
            for done in 0..lane.len {
                let first = lane.moved(first, done);
                // SAFETY: these are one step of each lane. With constant steps the compiler vectorises it.
                unsafe {
                    if row.step == sizes::<S>() {
                        step::<S>(Loop::new(row.len, sizes::<S>()), first, blocks, carries, lost);
                    } else {
                        step::<S>(row, first, blocks, carries, lost);
                    }
                }
                if done % BLOCK == BLOCK - 1 {
                    for ((block, carry), lost) in blocks.iter().zip(&mut *carries).zip(&mut *lost) {
                        [*carry, *lost] = S::carry([*carry, *lost], *block);
                    }
                    // In the loop above, Rust 1.95 for s390x would multiply by a block after it had been reset.
                    blocks.fill(S::none());
                }
            }
        },
    );
    // SAFETY: the lanes have been written.
    (0..row.len).for_each(|index| unsafe { redo::if_doubtful::<S>(lane, row.moved(first, index)) });
}
