//! Means.

use core::marker::PhantomData;

use super::names::Mean;
use super::options::SkipNan;
use super::reduction::reductions;
use super::totals::{Share, zero};
use crate::element::{
    Accumulate, Arith, Element, Ieee, Number, Plus, Real, Registers, Vector, is_narrow_integer,
};
use crate::reduce::drive::plan::Plan;
use crate::reduce::kernel::fold::{Checked, Finish, Fold, Formula, Joined, put_by_lanes};
use crate::reduce::ratio;
use crate::reduce::redo::scaled::{self, Scaled};
use crate::reduce::redo::tally::Walk;

reductions! {
    Mean => T::Real, Total, |_, plan, on| {
        if const { is_narrow_integer::<T>() } {
            return on.fold::<Summed<T>, 1>(NearestMean::<T>(plan.count, PhantomData), plan);
        }
        on.fold::<Summed<T>, 1>(average::<T>(plan), plan);
        if const { T::Wide::IS_FLOAT } && plan.doubtful {
            scaled::redo::<T>(plan, false, |elements| scaled_mean(elements));
        }
    };
}

reductions! {
    skipping
    SkipNan<Mean> => T::Real, Total, |_, plan, on| Mean, {
        on.fold::<Counted<T>, 2>(Checked(CountedAverage::<T::Real>(PhantomData)), plan);
        if plan.doubtful {
            scaled::redo::<T>(plan, true, |elements| scaled_mean(elements));
        }
    };
}

pub fn scaled_mean<T: Element>(elements: &mut Scaled<'_, '_, T, impl Walk>) -> T::Real {
    elements.leave_room_for_a_sum();
    let mean = elements.mean_from(Ieee::ZERO);
    // Rounding must not take it past the largest element, which may be the largest number.
    elements.restore(mean, 1).lesser(elements.peak).greater(elements.peak.reversed())
}

/// A sum that never wraps. For all but 64-bit integers it is `Sum`'s fold.
pub type Summed<T> =
    Joined<T, Plus, <T as Accumulate>::MeanPartial, <T as Accumulate>::MeanSubtotal>;

/// The finish for a mean of floats or of 64-bit integers.
#[inline]
pub fn average<T: Element>(plan: &Plan<'_>) -> Checked<Share<T::Real>> {
    Share::among(plan.count, zero(plan))
}

/// Divides an exact sum by this count.
#[derive(Clone, Copy)]
struct NearestMean<T>(usize, PhantomData<T>);

impl<T: Element> Finish<1> for NearestMean<T> {
    type Total = T::MeanTotal;
    type Output = T::Real;
    type Prior = ();

    #[inline(always)]
    fn finish(self, [sum]: [T::MeanTotal; 1], (): ()) -> T::Real {
        ratio::mean_of_view(sum.cast_to(), self.0)
    }

    /// The sum is exact as a float.
    #[inline(always)]
    fn finish_few<Lane: Number>(self, [sum]: [Lane; 1], (): ()) -> T::Real {
        sum.cast_to::<T::Real>().per(self.0)
    }

    #[inline(always)]
    unsafe fn put<V: Vector<Token: Registers>>(
        self,
        token: V::Token,
        sums: [V; 1],
        to: *mut T::Real,
    ) -> V {
        // SAFETY: passed on from the caller.
        unsafe {
            if const { size_of::<V::Lane>() < size_of::<T::MeanTotal>() } {
                Share::<T::Real>::among(self.0, Ieee::ZERO).put(token, sums, to)
            } else {
                put_by_lanes(self, token, sums, to)
            }
        }
    }
}

/// 1, or 0 where `element` is NaN.
#[inline(always)]
pub fn counted<A: Arith>(element: A) -> A {
    element.where_nan(element.filled(0u8), element.filled(1u8))
}

/// The sum and the count of the elements that are not NaN.
pub struct Counted<T>(PhantomData<T>);

impl<T: Element> Fold<2> for Counted<T> {
    type Element = T;
    type Lane = T::Real;
    type Subtotal = T::Real;
    type Join = Plus;

    #[inline(always)]
    fn lift<A: Arith>(element: A, _: A) -> [A; 2] {
        [element.where_nan(element.filled(0u8), element), counted(element)]
    }
}

#[derive(Clone, Copy)]
pub struct CountedAverage<R>(pub PhantomData<R>);

impl<R: Ieee> Formula<2> for CountedAverage<R> {
    type Real = R;

    #[inline(always)]
    fn of<A: Real>(self, [sum, count]: [A; 2]) -> A {
        sum.plus(sum.filled(0u8)).over(count.magnitude())
    }
}
