//! The order of a reduction's operations, which every route and kernel follows where rounding makes
//! it matter.
//!
//! 1. The finest reduced loop is the **run**, unless it [gives way](choose_run).
//! 2. Each run is cut into **leaves** of [`LEAF_STEPS`] steps. A **step** is [`LANES`] elements, one
//!    for each lane, if the run [suits lanes](suits_lanes); otherwise one element.
//! 3. A lane joins the [`GROUP`] steps of each of the leaf's [`Groups`] in turn. It takes the groups'
//!    results in turn, and then the steps left over.
//! 4. The lanes are joined [by halves](each_half), and the elements that fill no step follow in turn.
//! 5. The leaves of all runs, in the plan's order, go through a [`Cascade`].
//!
//! No element passes through more than 7 + 38 + 3 + 7 + 96 = 151 roundings at any length, which
//! bounds a sum's error by 9.1e-6 · Σ|x| in `f32` and 1.7e-14 · Σ|x| in `f64`.
//!
//! Every constant here decides bits, so none may depend on the target, the instruction set or the
//! destination. So do a reduction's own, in `ops` and `redo`. None in `drive` or `kernel` does.
#![forbid(unsafe_code)]

use crate::nest::{self, Loop};

pub const LANES: usize = 8;
pub const GROUP: usize = 8;
/// Also the most bytes that can be summed in 16 bits.
pub const LEAF_STEPS: usize = 256;
/// A level of the cascade is carried into the next after this many arrivals. Four needs half the
/// memory of two, for half as many roundings again.
pub const RADIX: usize = 4;
/// The lanes that a product's elements are dealt to when it is [redone](super::redo).
pub const REDONE_LANES: usize = 16;

/// Up to so many floats have a variance that is accurate from their distances to the first. They are
/// never dealt to lanes.
pub const FEW: usize = DEALT_RUN - 1;

/// A shorter run gives way to a long reduced axis, even a coarser one.
const TINY_RUN: usize = 8;
/// A lone run at least this long pays for joining its lanes.
pub const DEALT_RUN: usize = 16;
/// A run at least this long pays for joining its lanes, even if there are several in an output.
const LONG_RUN: usize = 32;
/// The same for a run whose elements are not adjacent, where the lanes are joined one by one.
const LONG_STRIDED_RUN: usize = 256;
/// The most bytes between elements that are dealt to lanes.
const NEAR: usize = 64;

/// Puts the run first among simplified reduced loops.
#[inline]
pub fn choose_run(reduced: &mut [Loop<2>]) {
    if reduced.first().is_some_and(|run| run.len < TINY_RUN) {
        nest::bring_forward(reduced, |level| usize::from(level.len < LONG_RUN));
    }
}

/// Whether a run of elements of `size` bytes is long and dense enough to be dealt out to lanes.
#[inline]
pub fn suits_lanes(run: &Loop<2>, several_runs: bool, size: usize) -> bool {
    let (step, dense) =
        (run.step[0].unsigned_abs(), if several_runs { LONG_RUN } else { DEALT_RUN });
    step <= NEAR && run.len >= if step == size { dense } else { LONG_STRIDED_RUN }
}

/// Where the whole groups of a leaf lie. The distances count steps.
#[derive(Clone, Copy)]
pub struct Groups {
    pub count: usize,
    /// From one group's first step to the next group's.
    pub advance: usize,
    /// Between the steps of a group.
    pub spacing: usize,
}

impl Groups {
    /// With several lanes a group's steps are consecutive. With one they are spread over the leaf,
    /// so that each is a long memory stream.
    #[inline(always)]
    pub fn of(steps: usize, one_lane: bool) -> Self {
        let count = steps / GROUP;
        let (advance, spacing) = if one_lane { (1, count) } else { (GROUP, 1) };
        Self { count, advance, spacing }
    }
}

/// Calls `join(half)` to join lanes `half..2 * half` onto `0..half`, until one of `lanes` is left.
#[inline(always)]
pub fn each_half(lanes: usize, mut join: impl FnMut(usize)) {
    let mut half = (lanes / 2).min(LANES / 2);
    while half != 0 {
        join(half);
        half /= 2;
    }
}

/// Enough levels for any reduction: several leaves are at most half as many as their elements, and
/// those at most `isize::MAX`.
pub const MOST_LEVELS: usize = Cascade::new(true).levels_for(isize::MAX as usize / 2);

/// Joins any number of leaves as a shallow tree, with no recursion.
///
/// It counts them in base [`RADIX`]: level `k` holds as many subtrees of `RADIX.pow(k)` leaves as
/// digit `k` says, and is **vacant** while that is 0. The caller holds the levels, and joins one onto
/// the next when it is told to. Where order does not matter there is one level.
#[derive(Clone, Copy)]
pub struct Cascade {
    leaves: usize,
    ordered: bool,
}

impl Cascade {
    #[inline(always)]
    pub const fn new(ordered: bool) -> Self {
        Self { leaves: 0, ordered }
    }

    /// The levels that so many leaves reach.
    #[inline]
    pub const fn levels_for(self, leaves: usize) -> usize {
        if self.ordered { (leaves | 1).ilog(RADIX) as usize + 1 } else { 1 }
    }

    /// Whether level 0 is vacant.
    #[inline(always)]
    pub fn is_vacant(self) -> bool {
        if self.ordered { self.leaves.is_multiple_of(RADIX) } else { self.leaves == 0 }
    }

    /// The leaves that level 0 can take before they must be counted.
    #[inline(always)]
    pub fn room(self) -> usize {
        if self.ordered { RADIX - self.leaves % RADIX } else { usize::MAX }
    }

    /// Counts `leaves`, from 1 to the [`room`](Self::room), that have been joined onto level 0.
    /// `join(to, from, vacant)` must then join one level onto another, which may be vacant.
    #[inline(always)]
    pub fn count(&mut self, leaves: usize, mut join: impl FnMut(usize, usize, bool)) {
        self.leaves = self.leaves.wrapping_add(leaves);
        let (mut level, mut digits) = (0usize, self.leaves);
        while self.ordered && digits.is_multiple_of(RADIX) && digits != 0 {
            digits /= RADIX;
            join(level.wrapping_add(1), level, digits % RADIX == 1);
            level = level.wrapping_add(1);
        }
    }

    /// Has the levels joined as in [`count`](Self::count), and returns the one that holds the total.
    #[inline(always)]
    pub fn finish(self, mut join: impl FnMut(usize, usize, bool)) -> usize {
        let (mut level, mut digits, mut below) = (0usize, self.leaves, None);
        while self.ordered && digits != 0 {
            if !digits.is_multiple_of(RADIX) {
                if let Some(below) = below {
                    join(level, below, false);
                }
                below = Some(level);
            }
            (level, digits) = (level.wrapping_add(1), digits / RADIX);
        }
        below.unwrap_or(0)
    }
}
