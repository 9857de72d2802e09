//! Joining any number of leaves as a shallow tree, with no recursion.

use core::marker::PhantomData;

use crate::element::{Monoid, Number, Scalar, Token};
use crate::simd::HOSTED;

/// A level is carried into the next after this many arrivals. Four needs half the memory of two,
/// for half as many roundings again.
pub const RADIX: usize = 4;

/// Enough levels for any reduction: several leaves are at most half as many as their elements, and
/// those at most `isize::MAX`.
pub const MOST_LEVELS: usize = levels(isize::MAX as usize / 2, true);

/// `width` running totals that count their leaves in base [`RADIX`]: level `k` holds as many
/// subtrees of `RADIX.pow(k)` leaves as digit `k` says, and is uninitialised while that is 0.
#[derive(Clone, Copy)]
pub struct Cascade<N, M> {
    levels: *mut N,
    width: usize,
    leaves: usize,
    /// Without it there is one level, which takes the leaves in turn.
    ordered: bool,
    monoid: PhantomData<M>,
}

/// The levels that a cascade needs for `leaves` leaves.
#[inline]
pub const fn levels(leaves: usize, ordered: bool) -> usize {
    if ordered { (leaves | 1).ilog(RADIX) as usize + 1 } else { 1 }
}

impl<N: Number, M: Monoid> Cascade<N, M> {
    /// # Safety
    /// While the cascade is used, `storage` must be its own, with room for `width` values at each
    /// of the [`levels`] that the leaves pushed will need.
    #[inline(always)]
    pub unsafe fn new(storage: *mut N, width: usize, ordered: bool) -> Self {
        Self { levels: storage, width, leaves: 0, ordered, monoid: PhantomData }
    }

    /// Adds a leaf, whose value in each column `leaf` gives.
    #[inline(always)]
    pub fn push(&mut self, leaf: impl Fn(usize) -> N) {
        let vacant =
            if self.ordered { self.leaves.is_multiple_of(RADIX) } else { self.leaves == 0 };
        // SAFETY: level 0 exists, and is initialised unless its digit is 0.
        unsafe { self.add(self.levels, vacant, leaf) };
        self.leaves = self.leaves.wrapping_add(1);

        if self.ordered && self.leaves.is_multiple_of(RADIX) {
            self.apart(Self::carry);
        }
    }

    /// Calls `rare` out of line, so that all the kernels of one type share it, unless the stack is
    /// too small for another frame.
    #[inline(always)]
    fn apart<R>(self, rare: impl FnOnce(Self) -> R) -> R {
        if HOSTED { Scalar.enter(move || rare(self)) } else { rare(self) }
    }

    #[inline(always)]
    fn carry(self) {
        let (mut level, mut digits) = (self.levels, self.leaves);
        while digits.is_multiple_of(RADIX) && digits != 0 {
            digits /= RADIX;
            let full = level;
            level = level.wrapping_add(self.width);
            // SAFETY: `full` has just been written. The count now has a digit for `level`, so that
            // exists, and it is initialised unless this is its first arrival.
            unsafe { self.add(level, digits % RADIX == 1, |column| full.add(column).read()) };
        }
    }

    /// Joins the levels, and returns the address of the `width` totals. They are initialised if any
    /// leaf was pushed.
    #[inline(always)]
    pub fn finish(self) -> *const N {
        if self.ordered { self.apart(Self::join_levels) } else { self.levels }
    }

    #[inline(always)]
    fn join_levels(self) -> *const N {
        let (mut level, mut digits) = (self.levels, self.leaves);
        let mut below: Option<*mut N> = None;
        while digits != 0 {
            if !digits.is_multiple_of(RADIX) {
                if let Some(below) = below {
                    // SAFETY: both levels have a digit above 0, so they exist and are initialised.
                    unsafe { self.add(level, false, |column| below.add(column).read()) };
                }
                below = Some(level);
            }
            (level, digits) = (level.wrapping_add(self.width), digits / RADIX);
        }
        below.unwrap_or(self.levels)
    }

    /// # Safety
    /// `level` must be one of the cascade's, and initialised unless it is `vacant`.
    #[inline(always)]
    unsafe fn add(&self, level: *mut N, vacant: bool, value: impl Fn(usize) -> N) {
        for column in 0..self.width {
            // SAFETY: a level has `width` places, and this one is read only if initialised.
            unsafe {
                let (place, value) = (level.add(column), value(column));
                place.write(if vacant { value } else { M::join(place.read(), value) });
            }
        }
    }
}
