//! Folding on bare metal where outputs are many and have few elements each, as in pooling.

use core::mem::MaybeUninit;

use super::finish::Finish;
use super::scalar::is_packed;
use super::traits::{Fold, read_step};
use crate::element::{Number, Scalar};
use crate::nest::{self, Block, Loop, Pointers, unrolled};
use crate::reduce::drive::plan::Plan;
use crate::reduce::drive::route::LONG_RUN;
use crate::simd::packed::{self, Measure, Window};
use crate::simd::{hidden, rolled};

/// The most elements in a window whose running values can overflow a lane.
pub const LARGEST: usize = 127;
/// The outputs whose running values wait on the stack together.
const STRIP: usize = 32;
/// The outputs in a round of [`by_halving`].
const ROUND: usize = 4;

/// Whether the fold could ever take this route. Its outputs have no prior, so they may be written twice.
pub const fn may_suit<F: Fold<P>, E: Finish<P>, const P: usize>() -> bool {
    !F::ORDERED && P == 1 && E::LIGHT && !E::CHECKED
}

/// The window of the plan's outputs, if this route suits them.
#[inline(always)]
pub fn of<F: Fold<P>, const P: usize>(plan: &Plan<'_>) -> Option<Window> {
    let (rows, columns) = match *plan.outer {
        [] => ((1, 0), plan.kept.first()?),
        [rows] => ((rows.len, rows.step[0]), plan.kept.first()?),
        _ => return None,
    };
    let fits = plan.count > 1 && (F::SCANS || plan.count <= LARGEST);
    (fits && (plan.run.len < LONG_RUN || packs::<F, P>(columns)))
        .then_some(Window { taps: (plan.run.len, plan.run.step[0]), rows })
}

/// Whether the fold is one measure, and these outputs suit [`packed::across`].
#[inline(always)]
fn packs<F: Fold<P>, const P: usize>(columns: &Loop<2>) -> bool {
    (const { is_packed::<F, P>() && !F::POWERS })
        && columns.step[0] == size_of::<F::Element>().cast_signed()
        && columns.len >= packed::NARROWEST
}

/// # Safety
/// The reduction contract, for a fold that [`may_suit`], and the window [`of`] this plan.
#[inline(never)] // Its frame would lie under the other routes'.
pub unsafe fn write<F: Fold<P>, E: Finish<P>, const P: usize>(
    finish: E,
    plan: &mut Plan<'_>,
    window: Window,
) {
    // SAFETY: a block is some of the plan's outputs, and what each kernel needs besides has been checked.
    nest::each_block::<2, false>(plan.kept, plan.first, &mut |block| unsafe {
        if packs::<F, P>(&block.inner) {
            by_words::<F, E, P>(finish, block, &window);
        } else if const { size_of::<F::Lane>() <= 4 && size_of::<E::Output>() <= 2 }
            && (window.taps.0, window.rows.0) == (2, 2)
            && block.inner.len >= ROUND
        {
            by_halving::<F, E, P>(finish, block, &window);
        } else {
            one_by_one::<F, E, P>(finish, block, &window);
        }
    });
}

/// # Safety
/// `block` must step from the starts of windows to their outputs, in rows that [`packs`] takes.
#[inline(never)] // As with each kernel here, its loops need every register.
unsafe fn by_words<F: Fold<P>, E: Finish<P>, const P: usize>(
    finish: E,
    block: &Block<2>,
    &window: &Window,
) {
    const {
        let widening = if F::SCANS { 1 } else { 2 };
        assert!(
            !(is_packed::<F, P>() && may_suit::<F, E, P>() && !F::POWERS)
                || size_of::<F::Lane>() == widening * size_of::<F::Element>()
        );
    }
    let columns = block.inner;
    let in_place =
        finish.changes_nothing() && columns.step[1] == size_of::<F::Lane>().cast_signed();
    let mut lanes = [MaybeUninit::<F::Lane>::uninit(); STRIP];
    block.each_row(
        #[inline(always)]
        |first| {
            let mut done = 0usize;
            while done != columns.len {
                // The last strip reaches back if it would be too narrow.
                done = done.min(columns.len.wrapping_sub(packed::NARROWEST));
                let ([src, mut dst], left) =
                    (columns.moved(first, done), columns.len.wrapping_sub(done));
                let (to, len) = if in_place {
                    (dst, left)
                } else {
                    (lanes.as_mut_ptr().cast(), left.min(STRIP))
                };
                // SAFETY: these are `len` of the outputs. A lane has the bits that the measure is written in, and so
                // has an output that a finish does not change.
                unsafe {
                    packed::across::<F::Element>(
                        Measure::joining::<F::Join>(),
                        [to, src],
                        len,
                        window,
                    );
                    let (mut lane, mut left) =
                        (to.cast::<F::Lane>(), if in_place { 0 } else { len });
                    while left != 0 {
                        put(finish, [lane.read(); P], dst);
                        (lane, dst, left) = (
                            lane.add(1),
                            dst.wrapping_offset(columns.step[1]),
                            left.wrapping_sub(1),
                        );
                        rolled();
                    }
                }
                done = done.wrapping_add(len);
            }
        },
    );
}

/// Windows of 2 by 2 are the commonest, and their offsets fit the registers.
///
/// # Safety
/// `block` must step from the starts of such windows to their outputs, in rows of at least a [`ROUND`].
#[inline(always)]
unsafe fn by_halving<F: Fold<P>, E: Finish<P>, const P: usize>(
    finish: E,
    block: &Block<2>,
    window: &Window,
) {
    let (columns, steps) =
        (&block.inner, &[window.taps.1, window.rows.1, block.inner.step[0], block.inner.step[1]]);
    // SAFETY: these are the whole rounds of a row, and a last one that reaches back.
    block.each_row(|first| unsafe {
        halve::<F, E, P>(first, columns.len / ROUND, steps, &finish);
        if !columns.len.is_multiple_of(ROUND) {
            halve::<F, E, P>(
                columns.moved(first, columns.len.wrapping_sub(ROUND)),
                1,
                steps,
                &finish,
            );
        }
    });
}

/// # Safety
/// There must be so many `rounds` of windows and outputs, and at least one. The steps are those along and across a
/// window, to the next window, and to the next output.
#[inline(never)]
unsafe fn halve<F: Fold<P>, E: Finish<P>, const P: usize>(
    [mut src, mut dst]: Pointers<2>,
    mut rounds: usize,
    &[right, down, next, next_output]: &[isize; 4],
    finish: &E,
) {
    let (both, finish) = (hidden(right.wrapping_add(down)), finish.knowing(4));
    loop {
        unrolled::<ROUND>(
            #[inline(always)]
            // SAFETY: these are the four elements of a window, and its output.
            |_| unsafe {
                let pair = |a, b| {
                    F::join(
                        read::<F, P>(src.wrapping_offset(a)),
                        read::<F, P>(src.wrapping_offset(b)),
                    )
                };
                put(finish, F::join(pair(0, right), pair(down, both)), dst);
                (src, dst) =
                    (hidden(src.wrapping_offset(next)), hidden(dst.wrapping_offset(next_output)));
            },
        );
        rounds = rounds.wrapping_sub(1);
        if rounds == 0 {
            return;
        }
    }
}

/// # Safety
/// `block` must step from the starts of windows to their outputs.
#[inline(never)]
unsafe fn one_by_one<F: Fold<P>, E: Finish<P>, const P: usize>(
    finish: E,
    block: &Block<2>,
    &window: &Window,
) {
    block.each_row(
        #[inline(always)]
        |mut at| {
            for _ in 0..block.inner.len {
                let mut lanes = F::identities::<F::Lane>(Scalar);
                // SAFETY: these are the elements of a window, and its output.
                unsafe {
                    window.each(
                        at[0],
                        #[inline(always)]
                        |tap| lanes = F::join(lanes, read::<F, P>(tap)),
                    );
                    put(finish, lanes, at[1]);
                }
                at = block.inner.moved(at, 1);
            }
        },
    );
}

/// # Safety
/// An element must be readable there.
#[inline(always)]
unsafe fn read<F: Fold<P>, const P: usize>(at: *const u8) -> [F::Lane; P] {
    // SAFETY: passed on from the caller. A fold that is not ordered has no centre.
    unsafe { read_step::<F, F::Lane, P>(Scalar, Number::PLUS_IDENTITY, at) }
}

/// # Safety
/// `place` must be one for an output, which has no prior.
#[inline(always)]
unsafe fn put<E: Finish<P>, Lane: Number, const P: usize>(
    finish: E,
    lanes: [Lane; P],
    place: *mut u8,
) {
    // SAFETY: passed on from the caller.
    unsafe { place.cast::<E::Output>().write(finish.finish_at(lanes, place)) }
}
