//! The reductions of floats that are one plain sum, for a caller that makes the elements as it adds them.

use super::means::scaled_mean;
use super::norms::{RAISE, scaled_mean_squares, scaled_sum_squares, unless_vanished};
use super::totals::scaled_sum;
use crate::element::{Element, Ieee};
use crate::reduce::redo::scaled::{Scaled, was_right};
use crate::reduce::redo::tally::Walk;

/// Terms that are added in [the order](crate::reduce::order) of a dense run, and then finished here,
/// give the bits of the reduction of this name.
#[derive(Clone, Copy, PartialEq)]
pub enum Summation {
    Sum,
    Mean,
    SumSquares,
    MeanSquares,
}

impl Summation {
    /// If an element `x` adds `x * (x * factor)` and not itself, the factor.
    #[inline]
    pub fn square_factor<T: Ieee>(self) -> Option<T> {
        match self {
            Self::Sum | Self::Mean => None,
            Self::SumSquares => Some(T::two_to(RAISE)),
            Self::MeanSquares => Some(T::ONE),
        }
    }

    /// The output for a `sum` of `count` terms. If it is not finite, it must be [redone](Self::redo).
    #[inline(always)]
    pub fn finish<T: Ieee>(self, sum: T, count: usize) -> T {
        match self {
            Self::Sum => sum.plus(T::ZERO),
            Self::Mean => sum.per(count).plus(T::ZERO),
            Self::MeanSquares => sum.magnitude().per(count),
            Self::SumSquares => {
                let sum = sum.magnitude().times(T::two_to(-RAISE));
                if count as u64 > 1 << RAISE {
                    unless_vanished::<T, T>(sum, count, sum)
                } else {
                    sum
                }
            }
        }
    }

    /// The output that stands for one which is not finite.
    ///
    /// # Safety
    /// `elements` visits `count` readable `T`s, of which it skips none.
    #[cold]
    pub(crate) unsafe fn redo<T: Element<Real = T> + Ieee>(
        self,
        output: T,
        count: usize,
        elements: &mut impl Walk,
    ) -> T {
        let mut peak = T::ZERO;
        // SAFETY: the caller vouches for the elements.
        elements.each(|at| peak = peak.greater(unsafe { at.cast::<T>().read() }.magnitude()));
        if was_right(output, peak) {
            return output;
        }
        // SAFETY: as above.
        let scaled = &mut unsafe { Scaled::<T, _>::new(elements, count, peak) };
        match self {
            Self::Sum => scaled_sum(scaled, T::ZERO),
            Self::Mean => scaled_mean(scaled),
            Self::SumSquares => scaled_sum_squares(scaled),
            Self::MeanSquares => scaled_mean_squares(scaled),
        }
    }
}
