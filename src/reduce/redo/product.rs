//! Products whose running value leaves the normal numbers, with the exponent carried apart.

use super::tally::{self, FREE_LANES, LANES, Tally, UNSETTLED, free_lane};
use crate::element::math::split;
use crate::element::{Arith, Element, Ieee, Number, Real, Vector};
use crate::reduce::drive::plan::Plan;

/// Redoes the products that are not finite. With `skips`, a NaN counts as 1.
///
/// # Safety
/// As for [`tally::each_doubtful`].
#[cold]
#[inline(never)]
pub unsafe fn redo<T: Element>(plan: &mut Plan<'_>, initial: T::Real, skips: bool) {
    // SAFETY: passed on from the caller.
    unsafe {
        tally::each_doubtful::<T, Products<T::Real>>(plan, skips, |products, lane, _, _| {
            let [fraction, exponent] = split(initial);
            let exponent =
                products.settled[free_lane(lane)].wrapping_add(exponent.cast_to::<i32>().into());
            fraction.times(products.fractions[lane % LANES]).times_two_to(exponent)
        });
    }
}

/// Each lane is its fraction times two to its exponent. Lanes that will be merged may share one.
#[derive(Clone, Copy)]
struct Products<N> {
    fractions: [N; LANES],
    /// The part of the exponent since the lane was last settled, which a float holds exactly.
    recent: [N; FREE_LANES],
    settled: [i64; FREE_LANES],
}

impl<N: Ieee> Tally<N> for Products<N> {
    const ORDERED: bool = true;
    const EMPTY: Self = Self {
        fractions: [N::ONE; LANES],
        recent: [N::ZERO; FREE_LANES],
        settled: [0; FREE_LANES],
    };

    #[inline(always)]
    fn take<V: Vector<Lane = N> + Real>(
        &mut self,
        token: V::Token,
        lane: usize,
        elements: V,
        skips: bool,
    ) {
        // Each factor is near 1, so a fraction stays in range until it is settled, or merged.
        const { assert!(UNSETTLED + LANES < N::REACH as usize) };
        let factors =
            if skips { elements.where_nan(elements.filled(1u8), elements) } else { elements };
        let [fractions, exponents] = split(factors);
        tally::update(
            token,
            &mut self.fractions,
            lane,
            #[inline(always)]
            |old: V| old.times(fractions),
        );
        tally::update(
            token,
            &mut self.recent,
            lane,
            #[inline(always)]
            |old: V| old.plus(exponents),
        );
    }

    #[inline(always)]
    fn values(&self) -> &[N] {
        &self.fractions
    }

    #[inline(always)]
    fn settle(&mut self) {
        for lane in 0..LANES {
            let [fraction, exponent] = split(self.fractions[lane]);
            let recent = core::mem::replace(&mut self.recent[free_lane(lane)], N::ZERO);
            let settled = &mut self.settled[free_lane(lane)];
            *settled = settled.wrapping_add(recent.plus(exponent).cast_to::<i32>().into());
            self.fractions[lane] = fraction;
        }
    }

    #[inline(always)]
    fn merge(&mut self) {
        self.fractions[0] = self.fractions.iter().fold(N::ONE, |product, &x| product.times(x));
        self.settled[0] = self.settled.iter().fold(0, |sum, &x| sum.wrapping_add(x));
    }
}
