//! Folding on bare metal where outputs are many and have few elements each, as in pooling.

use core::mem::MaybeUninit;

use super::finish::Finish;
use super::scalar::is_packed;
use super::traits::{Fold, read_step};
use crate::element::{Number, Scalar};
use crate::nest::{self, Loop, Pointers, unrolled};
use crate::reduce::drive::plan::Plan;
use crate::reduce::drive::route::LONG_RUN;
use crate::simd::packed::{self, Measure, Window};
use crate::simd::{hidden, rolled};

/// The most elements in a window whose running values can overflow a lane.
pub const LARGEST: usize = 127;
/// The outputs whose running values wait on the stack together.
const STRIP: usize = 32;

/// Whether the fold could ever take this route.
pub const fn may_suit<F: Fold<P>, E: Finish<P>, const P: usize>() -> bool {
    !F::ORDERED && P == 1 && E::LIGHT && !E::CHECKED
}

/// The window of the plan's outputs, if this route suits them.
#[inline(always)]
pub fn of<F: Fold<P>, const P: usize>(plan: &Plan<'_>) -> Option<Window> {
    let rows = match *plan.outer {
        [] => Loop::ONCE,
        [rows] => rows,
        _ => return None,
    };
    let fits = plan.count > 1 && (F::SCANS || plan.count <= LARGEST);
    let is_brief = plan.run.len < LONG_RUN || packs::<F, P>(plan.kept);
    (fits && is_brief && !plan.kept.is_empty()).then_some(Window {
        taps: (plan.run.len, plan.run.step[0]),
        rows: (rows.len, rows.step[0]),
    })
}

/// Whether the fold is one measure, and the first kept loop suits [`packed::across`].
#[inline(always)]
fn packs<F: Fold<P>, const P: usize>(kept: &[Loop<2>]) -> bool {
    (const { is_packed::<F, P>() && !F::POWERS })
        && kept.first().is_some_and(|columns| {
            columns.step[0] == size_of::<F::Element>().cast_signed()
                && columns.len >= packed::NARROWEST
        })
}

/// # Safety
/// The reduction contract, for a fold that [`may_suit`], and the window [`of`] this plan.
#[inline(never)] // Its frame would lie under the other routes'.
pub unsafe fn write<F: Fold<P>, E: Finish<P>, const P: usize>(
    finish: E,
    plan: &mut Plan<'_>,
    window: Window,
) {
    let packs = packs::<F, P>(plan.kept);
    if !packs {
        nest::bring_forward(plan.kept, |level| LONG_RUN.saturating_sub(level.len));
    }
    let (columns, kept) = nest::split_inner(plan.kept);
    // SAFETY: each kernel gets a row of the plan's outputs, and what it needs besides has been checked.
    unsafe {
        if packs {
            nest::each(
                kept,
                plan.first,
                #[inline(always)]
                |first| by_words::<F, E, P>(finish, first, columns, window),
            );
        } else {
            nest::each(
                kept,
                plan.first,
                #[inline(always)]
                |first| one_by_one::<F, E, P>(&finish, first, &columns, &window),
            );
        }
    }
}

/// # Safety
/// `columns` must reach outputs and the starts of their windows, as a loop that [`packs`].
#[inline(always)]
unsafe fn by_words<F: Fold<P>, E: Finish<P>, const P: usize>(
    finish: E,
    first: Pointers<2>,
    columns: Loop<2>,
    window: Window,
) {
    let in_place =
        finish.changes_nothing() && columns.step[1] == size_of::<F::Lane>().cast_signed();
    let (mut lanes, mut done) = ([MaybeUninit::<F::Lane>::uninit(); STRIP], 0usize);
    while done != columns.len {
        // The last strip reaches back if it would be too narrow.
        done = done.min(columns.len.wrapping_sub(packed::NARROWEST));
        let ([src, mut dst], left) = (columns.moved(first, done), columns.len.wrapping_sub(done));
        let (to, len) =
            if in_place { (dst, left) } else { (lanes.as_mut_ptr().cast(), left.min(STRIP)) };
        // SAFETY: these are `len` of the outputs. A lane has the bits that the measure is written in, and so has an
        // output that a finish does not change.
        unsafe {
            packed::across::<F::Element>(Measure::joining::<F::Join>(), [to, src], len, window);
            let (mut lane, mut left) = (to.cast::<F::Lane>(), if in_place { 0 } else { len });
            while left != 0 {
                dst.cast::<E::Output>().write(finish.finish_at([lane.read(); P], dst));
                (lane, dst) = (lane.add(1), dst.wrapping_offset(columns.step[1]));
                left = left.wrapping_sub(1);
                rolled();
            }
        }
        done = done.wrapping_add(len);
    }
}

/// # Safety
/// `columns` must reach outputs and the starts of their windows.
#[inline(never)] // Its loops need every register.
unsafe fn one_by_one<F: Fold<P>, E: Finish<P>, const P: usize>(
    &finish: &E,
    [mut src, mut dst]: Pointers<2>,
    &columns: &Loop<2>,
    &window: &Window,
) {
    const UNROLL: usize = 4;
    // SAFETY: it is given only elements.
    let read = |at| unsafe { read_step::<F, F::Lane, P>(Scalar, Number::PLUS_IDENTITY, at) };
    // SAFETY: it is given only outputs, which have no prior since the finish is light.
    let write = |finish: E, lanes, dst: *mut u8| unsafe {
        dst.cast::<E::Output>().write(finish.finish_at(lanes, dst))
    };
    let mut left = columns.len;
    // Halving both ways is the commonest case, and its offsets fit the registers.
    if const { size_of::<F::Lane>() <= 4 && size_of::<E::Output>() <= 2 }
        && (window.taps.0, window.rows.0) == (2, 2)
    {
        let (right, down) = (window.taps.1.cast_unsigned(), window.rows.1.cast_unsigned());
        let both = hidden(right.wrapping_add(down));
        while left >= UNROLL {
            unrolled::<UNROLL>(
                #[inline(always)]
                |_| {
                    let pair = |a, b| F::join(read(src.wrapping_add(a)), read(src.wrapping_add(b)));
                    write(finish.knowing(4), F::join(pair(0, right), pair(down, both)), dst);
                    let next = columns.moved([src, dst], 1);
                    (src, dst) = (hidden(next[0]), hidden(next[1]));
                },
            );
            left = left.wrapping_sub(UNROLL);
            rolled();
        }
    }
    while left != 0 {
        let mut lanes = F::identities::<F::Lane>(Scalar);
        window.each(
            src,
            #[inline(always)]
            |at| lanes = F::join(lanes, read(at)),
        );
        write(finish, lanes, dst);
        ([src, dst], left) = (columns.moved([src, dst], 1), left.wrapping_sub(1));
    }
}
