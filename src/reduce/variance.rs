//! Variances and standard deviations: a mean, and then the deviations from it.
//!
//! That mean is rounded, so it serves only as a **centre**. The squares of the deviations exceed
//! those about the true mean by `(Σd)² / n`, which is taken off. Where that leaves little, or the
//! squares overflow or vanish, the output is redone. Equal elements, which give exactly 0, are told
//! from those cases without another look.

use core::marker::PhantomData;

use super::fold::Fold;
use super::means::{Average, CountedAverage, counted};
use super::ops::{Std, Var};
use super::options::SkipNan;
use super::plan::Plan;
use super::run::{Executor, Run, reductions};
use super::scaled::{self, Scaled};
use crate::element::{Arith, Element, Ieee, Number, Plus, Real, integer_parts, is_wide_integer};
use crate::nest;

/// Up to so many equal `f32`s have deviations from their rounded mean that add up exactly.
const EXACT_COUNT: usize = 1024;

reductions! {
    Var => T::Real, Total, |var, plan, on| variance::<T, false, false>(var.ddof, plan, on);
    Std => T::Real, Total, |std, plan, on| variance::<T, false, true>(std.ddof, plan, on);
    SkipNan<Var> => T::Real, Total, |op, plan, on| skipping::<T, false>(op.0.ddof, op.0, plan, on);
    SkipNan<Std> => T::Real, Total, |op, plan, on| skipping::<T, true>(op.0.ddof, op.0, plan, on);
}

/// # Safety
/// As for [`variance`], which `plain` must ask no more than.
#[inline(always)]
unsafe fn skipping<T: Element, const ROOT: bool>(
    ddof: usize,
    plain: impl Run<T>,
    plan: &mut Plan<'_>,
    on: impl Executor,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        if plan.count <= ddof {
            fill_with_nan::<T::Real>(plan);
        } else if const { T::Wide::IS_FLOAT } {
            variance::<T, true, ROOT>(ddof, plan, on);
        } else {
            plain.run(plan, on);
        }
    }
}

/// # Safety
/// The outputs must be places for `N`s.
#[cold]
#[inline(never)]
unsafe fn fill_with_nan<N: Ieee>(plan: &mut Plan<'_>) {
    // SAFETY: `kept` reaches the outputs.
    nest::each(plan.kept, plan.first, |[_, dst]| unsafe { dst.cast::<N>().write(N::NOT_A_NUMBER) });
}

/// # Safety
/// As for [`Run::run`], with outputs of `T::Real`.
#[inline(always)]
unsafe fn variance<T: Element, const SKIPS: bool, const ROOT: bool>(
    ddof: usize,
    plan: &mut Plan<'_>,
    on: impl Executor,
) {
    // SAFETY: passed on from the caller. The first pass writes the outputs, which are the centres
    // of the second. Every 64-bit integer is an `f64` of the same alignment, which is its real type.
    unsafe {
        if SKIPS {
            on.fold::<T, _, 2>(CountedAverage, plan);
        } else {
            on.fold(Average::<T>::of(plan), plan);
        }
        if const { T::Wide::IS_FLOAT && size_of::<T::Real>() == size_of::<f32>() }
            && plan.count > EXACT_COUNT
        {
            prefer_first_elements::<T>(plan);
        }
        let deviations = Deviations::<T> { count: plan.count, ddof, element: PhantomData };
        if SKIPS {
            on.fold::<T, _, 3>(CountedDeviations { ddof }, plan);
        } else if const { is_wide_integer::<T>() } {
            const { assert!(!is_wide_integer::<T>() || align_of::<T>() == align_of::<f64>()) };
            on.fold::<f64, _, 2>(deviations, plan);
        } else {
            on.fold::<T, _, 2>(deviations, plan);
        }
        if ROOT {
            plan.update(T::Real::root);
        }
        if const { checked::<T>() } && plan.doubtful {
            scaled::redo::<T>(plan, SKIPS, &|elements| {
                let variance = scaled_variance(elements, ddof, SKIPS);
                if ROOT {
                    elements.restore(variance.root(), 1)
                } else {
                    elements.restore(variance, 2)
                }
            });
        }
    }
}

/// Narrower integers have an exact mean, rounded once, and squares that stay in range.
const fn checked<T: Element>() -> bool {
    T::Wide::IS_FLOAT || is_wide_integer::<T>()
}

/// Where an output's first element is its mean but for rounding, it becomes the centre. Equal
/// elements then have no deviations, however many they are.
///
/// # Safety
/// The reduction contract, with a count above 0 and initialised outputs of `T::Real`.
#[inline(never)]
unsafe fn prefer_first_elements<T: Element>(plan: &mut Plan<'_>) {
    let rounding = T::Real::SPACING.times(16u8.cast_to());
    nest::each(plan.kept, plan.first, |[src, dst]| {
        // SAFETY: this is an output, and one of its elements.
        let (mean, first) = unsafe { (&mut *dst.cast::<T::Real>(), src.cast::<T>().read()) };
        let first = first.to_wide().cast_to::<T::Real>();
        if first.minus(*mean).magnitude() < mean.magnitude().times(rounding) {
            *mean = first;
        }
    });
}

/// The mean is held as two numbers, so nothing cancels however far it is from zero.
fn scaled_variance<T: Element>(
    elements: &mut Scaled<'_, '_, T>,
    ddof: usize,
    skips: bool,
) -> T::Real {
    let rough = elements.mean_from(Ieee::ZERO);
    if !rough.is_bounded() || skips && elements.count <= ddof {
        return Ieee::NOT_A_NUMBER;
    }
    let centre = rough.plus(elements.mean_from(rough));
    let rest = elements.mean_from(centre);
    let squares = elements.sum(Ieee::ZERO, centre, &|x| x.minus(rest).times(x.minus(rest)));
    squares.per(elements.count.saturating_sub(ddof))
}

/// The centre for `mean`. For 64-bit integers it is whole, so that their deviations are exact.
///
/// Zero becomes -0. Each deviation of a row of +0 is then -0 too, and so is their sum, which no other
/// row can give: that tells it from a row whose squares vanished.
#[inline(always)]
fn centre<T: Element>(mean: T::Real) -> T::Real {
    let mut centre = mean;
    if const { is_wide_integer::<T>() } {
        // Numbers of this size are 1 apart.
        let rounder = (3u64 << 51).cast_to();
        let whole = mean.plus(rounder).minus(rounder);
        centre = mean.magnitude().where_below((1u64 << 51).cast_to(), whole, mean);
    }
    T::Real::ZERO.minus(centre).reversed()
}

/// The sum of the squares about the true mean, from `count` deviations about `centre`. It is NaN
/// where it cannot be trusted.
#[inline(always)]
fn spread<T: Element>([sum, squares]: [T::Real; 2], count: T::Real, centre: T::Real) -> T::Real {
    let (zero, excess) = (T::Real::ZERO, sum.times(sum.over(count)));
    let spread = squares.minus(excess);
    if const { !checked::<T>() } {
        return spread.greater(zero);
    }
    // Above this the subtraction at most triples the sums' errors, and underflow adds one rounding.
    let least = excess.times(0.5.cast_to()).plus(count.times(Ieee::LEAST_NORMAL));

    // Deviations this small are whole multiples of half the centre's last place, and so few of them
    // that both sums are exact. A spread of 0 is then true.
    let equal = if const { is_wide_integer::<T>() } {
        (spread == zero) & (squares < (1u64 << 49).cast_to())
    } else {
        let exact = centre.times(T::Real::SPACING.per(32)).times(centre);
        // This keeps out a centre whose last place vanishes when squared.
        let floor = T::Real::LEAST_NORMAL.over(Ieee::SPACING);
        (spread == zero) & (squares.plus(floor) < exact) | sum.is_minus_zero()
    };
    if (spread >= least) | equal { spread } else { Ieee::NOT_A_NUMBER }
}

/// The second pass: the sums of the deviations of `T`s from the centre, and of their squares. It
/// reads 64-bit integers as the bits of `f64`s, to centre them before anything is rounded.
#[derive(Clone, Copy)]
struct Deviations<T> {
    count: usize,
    ddof: usize,
    element: PhantomData<T>,
}

impl<T: Element, Read: Element> Fold<Read, 2> for Deviations<T> {
    type Lane = T::Real;
    type Total = T::Real;
    type Output = T::Real;
    type Join = Plus;
    const CENTRED: bool = true;
    const CHECKED: bool = checked::<T>();

    #[inline(always)]
    fn centre_for(mean: T::Real) -> T::Real {
        if const { checked::<T>() } { centre::<T>(mean) } else { mean }
    }

    #[inline(always)]
    fn lift<A: Arith>(element: A, centre: A) -> [A; 2] {
        let deviation = if const { is_wide_integer::<T>() } {
            let [high, low] = integer_parts::<T, A>(element);
            centre.minus(high).minus(low)
        } else {
            centre.minus(element)
        };
        [deviation, deviation.times(deviation)]
    }

    #[inline(always)]
    fn finish(self, sums: [T::Real; 2], centre: T::Real) -> T::Real {
        let spread = spread::<T>(sums, T::Real::of_count(self.count), centre);
        spread.per(self.count.saturating_sub(self.ddof))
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
    const CHECKED: bool = checked::<T>();

    #[inline(always)]
    fn centre_for(mean: T::Real) -> T::Real {
        centre::<T>(mean)
    }

    #[inline(always)]
    fn lift<A: Arith>(element: A, centre: A) -> [A; 3] {
        let deviation = element.where_nan(element.filled(-0.0), centre.minus(element));
        [deviation, deviation.times(deviation), counted(element)]
    }

    #[inline(always)]
    fn finish(self, [sum, squares, count]: [T::Real; 3], centre: T::Real) -> T::Real {
        let freedom = count.minus(T::Real::of_count(self.ddof));
        let variance = spread::<T>([sum, squares], count, centre).over(freedom);
        T::Real::ZERO.where_below(freedom, variance, Ieee::NOT_A_NUMBER)
    }
}
