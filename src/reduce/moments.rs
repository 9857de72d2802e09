//! Means, variances and standard deviations.

use super::fold::Fold;
use super::ops::{Mean, Std, Var};
use super::options::SkipNan;
use super::plan::Plan;
use super::run::{Executor, Run, reductions};
use super::totals::zero;
use crate::element::math::sqrt;
use crate::element::{Arith, Element, Number, Plus};

reductions! {
    Mean => T::Real, Total, |_, plan, on| on.fold(Average::<T>::of(plan), plan);
    Var => T::Real, Total, |var, plan, on| {
        on.fold(Average::<T>::of(plan), plan);
        on.fold::<T, _, 2>(Deviations { count: plan.count, ddof: var.ddof }, plan);
    };
    Std => T::Real, Total, |std, plan, on| {
        Run::<T>::run(Var { ddof: std.ddof }, plan, on);
        plan.update(sqrt::<T::Real>);
    };
}

reductions! {
    skipping
    SkipNan<Mean> => T::Real, Total, |_, plan, on| Mean, on.fold::<T, _, 2>(CountedAverage, plan);
    SkipNan<Var> => T::Real, Total, |op, plan, on| op.0, {
        Run::<T>::run(SkipNan(Mean), plan, on);
        on.fold::<T, _, 3>(CountedDeviations { ddof: op.0.ddof }, plan);
    };
    SkipNan<Std> => T::Real, Total, |op, plan, on| op.0, {
        Run::<T>::run(SkipNan(Var { ddof: op.0.ddof }), plan, on);
        plan.update(sqrt::<T::Real>);
    };
}

#[derive(Clone, Copy)]
struct Average<T: Element> {
    zero: T::Real,
    count: usize,
}

impl<T: Element> Average<T> {
    #[inline]
    fn of(plan: &Plan<'_>) -> Self {
        Self { zero: zero(plan), count: plan.count }
    }
}

impl<T: Element> Fold<T, 1> for Average<T> {
    type Lane = T::MeanPartial;
    type Total = T::MeanTotal;
    type Output = T::Real;
    type Join = Plus;

    #[inline(always)]
    fn finish(self, [sum]: [T::MeanTotal; 1], _: T::MeanPartial) -> T::Real {
        sum.per::<T::Real>(self.count).plus(self.zero)
    }
}

/// The second pass of [`Var`]: the sums of the deviations from the mean, and of their squares.
#[derive(Clone, Copy)]
struct Deviations {
    count: usize,
    ddof: usize,
}

impl Deviations {
    /// The deviations would sum to 0 but for the mean's rounding error, so their sum corrects it.
    #[inline(always)]
    fn variance<N: Number>(self, sum: N, squares: N) -> N {
        let excess = sum.times(sum.per(self.count));
        // Squares that overflowed give infinity, where subtracting might give NaN.
        let spread = if squares == N::GREATEST { squares } else { squares.minus(excess) };
        spread.greater(0u8.cast_to()).per(self.count.saturating_sub(self.ddof))
    }
}

impl<T: Element> Fold<T, 2> for Deviations {
    type Lane = T::Real;
    type Total = T::Real;
    type Output = T::Real;
    type Join = Plus;
    const CENTRED: bool = true;

    #[inline(always)]
    fn lift<A: Arith>(element: A, mean: A) -> [A; 2] {
        let deviation = element.minus(mean);
        [deviation, deviation.times(deviation)]
    }

    #[inline(always)]
    fn finish(self, [sum, squares]: [T::Real; 2], _: T::Real) -> T::Real {
        self.variance(sum, squares)
    }
}

/// `value`, or 0 where `element` is NaN.
#[inline(always)]
fn if_number<A: Arith>(element: A, value: A) -> A {
    element.where_nan(element.filled(0u8), value)
}

/// The sum and the count of the elements that are not NaN.
#[derive(Clone, Copy)]
struct CountedAverage;

impl<T: Element> Fold<T, 2> for CountedAverage {
    type Lane = T::Real;
    type Total = T::Real;
    type Output = T::Real;
    type Join = Plus;

    #[inline(always)]
    fn lift<A: Arith>(element: A, _: A) -> [A; 2] {
        [if_number(element, element), if_number(element, element.filled(1u8))]
    }

    #[inline(always)]
    fn finish(self, [sum, count]: [T::Real; 2], _: T::Real) -> T::Real {
        sum.plus(0u8.cast_to()).per(count.cast_to::<u64>() as usize)
    }
}

/// [`Deviations`] of the elements that are not NaN, and their count.
#[derive(Clone, Copy)]
struct CountedDeviations {
    ddof: usize,
}

impl<T: Element> Fold<T, 3> for CountedDeviations {
    type Lane = T::Real;
    type Total = T::Real;
    type Output = T::Real;
    type Join = Plus;
    const CENTRED: bool = true;

    #[inline(always)]
    fn lift<A: Arith>(element: A, mean: A) -> [A; 3] {
        let deviation = if_number(element, element.minus(mean));
        [deviation, deviation.times(deviation), if_number(element, element.filled(1u8))]
    }

    #[inline(always)]
    fn finish(self, [sum, squares, count]: [T::Real; 3], _: T::Real) -> T::Real {
        Deviations { count: count.cast_to::<u64>() as usize, ddof: self.ddof }
            .variance(sum, squares)
    }
}
