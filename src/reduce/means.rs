//! Means.

use super::fold::Fold;
use super::ops::Mean;
use super::options::SkipNan;
use super::plan::Plan;
use super::run::{Executor, reductions};
use super::scaled::{self, Scaled};
use super::totals::zero;
use crate::element::{Arith, Element, Ieee, Number, Plus, Real};

reductions! {
    Mean => T::Real, Total, |_, plan, on| {
        on.fold(Average::<T>::of(plan), plan);
        if const { T::Wide::IS_FLOAT } && plan.doubtful {
            scaled::redo::<T>(plan, false, &mean);
        }
    };
}

reductions! {
    skipping
    SkipNan<Mean> => T::Real, Total, |_, plan, on| Mean, {
        on.fold::<T, _, 2>(CountedAverage, plan);
        if plan.doubtful {
            scaled::redo::<T>(plan, true, &mean);
        }
    };
}

fn mean<T: Element>(elements: &mut Scaled<'_, '_, T>) -> T::Real {
    elements.leave_room_for_a_sum();
    let mean = elements.mean_from(Ieee::ZERO);
    // Rounding must not take it past the largest element, which may be the largest number.
    elements.restore(mean, 1).lesser(elements.peak).greater(elements.peak.reversed())
}

#[derive(Clone, Copy)]
pub struct Average<T: Element> {
    zero: T::Real,
    count: usize,
}

impl<T: Element> Average<T> {
    #[inline]
    pub fn of(plan: &Plan<'_>) -> Self {
        Self { zero: zero(plan), count: plan.count }
    }
}

impl<T: Element> Fold<T, 1> for Average<T> {
    type Lane = T::MeanPartial;
    type Total = T::MeanTotal;
    type Output = T::Real;
    type Join = Plus;
    const CHECKED: bool = T::Wide::IS_FLOAT;

    #[inline(always)]
    fn finish(self, [sum]: [T::MeanTotal; 1], _: T::MeanPartial) -> T::Real {
        sum.per::<T::Real>(self.count).plus(self.zero)
    }
}

/// 1, or 0 where `element` is NaN.
#[inline(always)]
pub fn counted<A: Arith>(element: A) -> A {
    element.where_nan(element.filled(0u8), element.filled(1u8))
}

/// The sum and the count of the elements that are not NaN.
#[derive(Clone, Copy)]
pub struct CountedAverage;

impl<T: Element> Fold<T, 2> for CountedAverage {
    type Lane = T::Real;
    type Total = T::Real;
    type Output = T::Real;
    type Join = Plus;
    const CHECKED: bool = T::Wide::IS_FLOAT;

    #[inline(always)]
    fn lift<A: Arith>(element: A, _: A) -> [A; 2] {
        [element.where_nan(element.filled(0u8), element), counted(element)]
    }

    #[inline(always)]
    fn finish(self, [sum, count]: [T::Real; 2], _: T::Real) -> T::Real {
        sum.plus(Ieee::ZERO).over(count.magnitude())
    }
}
