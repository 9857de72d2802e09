//! Means.

use core::marker::PhantomData;

use super::names::Mean;
use super::options::SkipNan;
use super::reduction::reductions;
use super::totals::zero;
use crate::element::{Accumulate, Arith, Element, Ieee, Number, Plus};
use crate::reduce::drive::plan::Plan;
use crate::reduce::kernel::fold::{Finish, Fold, Joined};
use crate::reduce::redo::scaled::{self, Scaled};

reductions! {
    Mean => T::Real, Total, |_, plan, on| {
        on.fold::<Summed<T>, 1>(average::<T>(plan), plan);
        if const { T::Wide::IS_FLOAT } && plan.doubtful {
            scaled::redo::<T>(plan, false, mean);
        }
    };
}

reductions! {
    skipping
    SkipNan<Mean> => T::Real, Total, |_, plan, on| Mean, {
        on.fold::<Counted<T>, 2>(CountedAverage::<T::Real>(PhantomData), plan);
        if plan.doubtful {
            scaled::redo::<T>(plan, true, mean);
        }
    };
}

fn mean<T: Element>(elements: &mut Scaled<'_, '_, T>) -> T::Real {
    elements.leave_room_for_a_sum();
    let mean = elements.mean_from(Ieee::ZERO);
    // Rounding must not take it past the largest element, which may be the largest number.
    elements.restore(mean, 1).lesser(elements.peak).greater(elements.peak.reversed())
}

/// A sum that never wraps. For all but 64-bit integers it is `Sum`'s fold.
pub type Summed<T> =
    Joined<T, Plus, <T as Accumulate>::MeanPartial, <T as Accumulate>::MeanSubtotal>;

/// Divides a sum by its count.
#[derive(Clone, Copy)]
pub struct Average<Total, R> {
    zero: R,
    count: usize,
    total: PhantomData<Total>,
}

#[inline]
pub fn average<T: Element>(plan: &Plan<'_>) -> Average<T::MeanTotal, T::Real> {
    Average { zero: zero(plan), count: plan.count, total: PhantomData }
}

impl<Total: Number, R: Ieee> Finish<1> for Average<Total, R> {
    type Total = Total;
    type Output = R;
    const CHECKED: bool = Total::IS_FLOAT;

    #[inline(always)]
    fn finish(self, [sum]: [Total; 1], _: Total) -> R {
        sum.per::<R>(self.count).plus(self.zero)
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

impl<R: Ieee> Finish<2> for CountedAverage<R> {
    type Total = R;
    type Output = R;
    const CHECKED: bool = true;

    #[inline(always)]
    fn finish(self, [sum, count]: [R; 2], _: R) -> R {
        sum.plus(R::ZERO).over(count.magnitude())
    }
}
