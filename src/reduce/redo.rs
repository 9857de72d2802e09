//! A second look at the rare output that a pass could not vouch for.
//!
//! A [`Fold`](super::fold::Fold) writes such an output as an infinity or a NaN, and sets
//! [`Plan::doubtful`]. What follows is compiled once for each element type, whatever the reduction
//! or the route, and its order of operations depends only on the plan's reduced loops.

use super::plan::Plan;
use crate::element::{Element, Number};
use crate::nest::{self, Loop};
use crate::simd::{self, HOSTED};

/// The lanes of a [`Tally`].
pub const LANES: usize = 16;
/// The most elements that a lane takes between two calls of [`Tally::settle`].
pub const UNSETTLED: usize = 64;

/// Running values in [`LANES`] lanes, laid out for the compiler to vectorise.
pub(crate) trait Tally<N>: Copy {
    fn take(&mut self, lane: usize, element: N);
    fn settle(&mut self) {}
    /// Joins a settled lane into lane 0.
    fn merge(&mut self, lane: usize);
}

/// The elements of one output.
pub struct Elements<'a> {
    first: *mut u8,
    run: Loop<2>,
    outer: &'a mut [Loop<2>],
}

impl Elements<'_> {
    /// Calls `visit` with the address of each.
    #[inline(always)]
    pub fn each(&mut self, mut visit: impl FnMut(*const u8)) {
        let run = self.run;
        nest::each(self.outer, [self.first; 2], |start| {
            (0..run.len).for_each(|step| visit(run.moved(start, step)[0]));
        });
    }
}

/// Gives an output anew, from its lane of a settled tally, its elements, and what it was.
pub type Mend<'a, S, N> = dyn Fn(&S, usize, Elements<'_>, N) -> N + 'a;

/// Replaces each output that is not finite with what `mend` makes of a tally of its elements.
///
/// # Safety
/// The reduction contract, with a count above 0, for elements of `T` and initialised outputs of
/// `T::Real`.
#[inline(never)]
pub unsafe fn each_doubtful<T: Element, S: Tally<T::Real>>(
    plan: &mut Plan<'_>,
    empty: &S,
    mend: &Mend<'_, S, T::Real>,
) {
    let (run, dealt) = (plan.run, plan.suits_lanes(size_of::<T>()));
    let (columns, kept) = nest::split_inner(plan.kept);
    // Neighbours share their cache lines, so reading them too costs nothing.
    let side_by_side = HOSTED && !dealt && columns.step[0] == size_of::<T>().cast_signed();
    nest::each(kept, plan.first, |row| {
        let output = |column: usize| columns.moved(row, column);
        let place = |column: usize| output(column)[1].cast::<T::Real>();
        let mut column = 0;
        while column < columns.len {
            // SAFETY: `column` is below the length, so this is an output.
            if unsafe { place(column).read() }.is_bounded() {
                column = column.wrapping_add(1);
                continue;
            }
            let width = if side_by_side { columns.len.wrapping_sub(column).min(LANES) } else { 1 };
            let (mut tally, first) = (*empty, output(column)[0]);
            let elements = Elements { first, run, outer: plan.outer };
            // SAFETY: these are the elements of `width` outputs, which are adjacent if several.
            unsafe { take_all::<T, S>(&mut tally, elements, (!dealt).then_some(width)) };
            for lane in 0..width {
                let elements = Elements { first: output(column)[0], run, outer: plan.outer };
                // SAFETY: `width` was chosen so that this is an output too.
                let result = unsafe { &mut *place(column) };
                if !result.is_bounded() {
                    *result = mend(&tally, lane, elements, *result);
                }
                column = column.wrapping_add(1);
            }
        }
    });
}

/// With a `width`, gives a lane to each of so many outputs. With none, deals the elements of one
/// out to all the lanes, and then merges those.
///
/// # Safety
/// The elements must be readable `T`s, and so must the `width` adjacent ones that start at each.
#[inline(never)]
unsafe fn take_all<T: Element, S: Tally<T::Real>>(
    tally: &mut S,
    Elements { first, run, outer }: Elements<'_>,
    width: Option<usize>,
) {
    let size = size_of::<T>().cast_signed();
    let (steps, spacing) = if width.is_some() { (1, size) } else { (LANES, run.step[0]) };
    simd::widest(
        #[inline(always)]
        |_| {
            let (mut start, mut unsettled) = ([first; 2], 0);
            loop {
                for ([at, _], piece) in run.pieces(start, steps) {
                    let mut take = |lanes: usize, spacing: isize| {
                        for lane in 0..lanes.min(LANES) {
                            let at = at.wrapping_offset(spacing.wrapping_mul(lane.cast_signed()));
                            // SAFETY: this is one of the piece's steps, or of the `width` elements
                            // at its only step.
                            tally.take(lane, unsafe { at.cast::<T>().read() }.to_wide().cast_to());
                        }
                    };
                    // The branches differ only in what the compiler knows.
                    match width.unwrap_or(piece.len) {
                        LANES if HOSTED && spacing == size => take(LANES, size),
                        lanes => take(lanes, spacing),
                    }
                    unsettled = usize::wrapping_add(unsettled, 1) % UNSETTLED;
                    if unsettled == 0 {
                        tally.settle();
                    }
                }
                if !nest::advance(outer, &mut start) {
                    break;
                }
            }
            tally.settle();
        },
    );
    if width.is_none() {
        (1..LANES).for_each(|lane| tally.merge(lane));
    }
}
