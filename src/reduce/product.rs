//! Products whose running value leaves the normal numbers, with the exponent carried apart.

use super::plan::Plan;
use super::redo::{self, LANES, Tally, UNSETTLED};
use crate::element::{Element, Ieee};

/// Redoes the products that are not finite. With `skips`, a NaN counts as 1.
///
/// # Safety
/// As for [`redo::each_doubtful`].
#[cold]
#[inline(never)]
pub unsafe fn redo<T: Element>(plan: &mut Plan<'_>, initial: T::Real, skips: bool) {
    let empty = Products { fractions: [Ieee::ONE; LANES], exponents: [0; LANES], skips };
    // SAFETY: passed on from the caller.
    unsafe {
        redo::each_doubtful::<T, _>(plan, &empty, &|products, lane, _, _| {
            products.result(lane % LANES, initial)
        });
    }
}

/// Each lane is its fraction times two to its exponent.
#[derive(Clone, Copy)]
struct Products<N> {
    fractions: [N; LANES],
    exponents: [i64; LANES],
    skips: bool,
}

impl<N: Ieee> Products<N> {
    #[inline(always)]
    fn multiply(&mut self, lane: usize, fraction: N, exponent: i64) {
        self.fractions[lane] = self.fractions[lane].times(fraction);
        self.exponents[lane] = self.exponents[lane].wrapping_add(exponent);
    }

    fn result(&self, lane: usize, initial: N) -> N {
        let (fraction, exponent) = initial.to_fraction();
        let fraction = fraction.times(self.fractions[lane]);
        fraction.times_two_to(self.exponents[lane].wrapping_add(exponent.into()))
    }
}

impl<N: Ieee> Tally<N> for Products<N> {
    #[inline(always)]
    fn take(&mut self, lane: usize, element: N) {
        // Each factor is below 2, so a fraction stays in range until it is settled.
        const { assert!(UNSETTLED + LANES < N::REACH as usize) };
        let factor = if self.skips & element.is_unordered() { N::ONE } else { element };
        let (fraction, exponent) = factor.to_fraction();
        self.multiply(lane % LANES, fraction, exponent.into());
    }

    #[inline(always)]
    fn settle(&mut self) {
        for lane in 0..LANES {
            let (fraction, exponent) = self.fractions[lane].to_fraction();
            self.fractions[lane] = N::ONE;
            self.multiply(lane, fraction, exponent.into());
        }
    }

    #[inline(always)]
    fn merge(&mut self, lane: usize) {
        self.multiply(0, self.fractions[lane % LANES], self.exponents[lane % LANES]);
    }
}
