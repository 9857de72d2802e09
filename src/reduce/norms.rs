//! Sums of a function of each element: squares, magnitudes and exponentials.

use super::extremes::Select;
use super::fold::Fold;
use super::ops::{L1, L2, LogSumExp, MeanSquares, SumSquares};
use super::plan::Plan;
use super::run::{Executor, reductions};
use super::scaled::{self, Formula};
use crate::element::math::{HEADROOM, abs, ln_1p, raised_exp_of_negative};
use crate::element::{Arith, Element, Greatest, Ieee, Number, Plus, Real, Scalar, Token};
use crate::simd::HOSTED;

reductions! {
    SumSquares => T::Real, Total, |_, plan, on| {
        on.fold::<T, _, 1>(Squares { count: plan.count }, plan);
        redo::<T>(plan, &|elements| {
            let squares = elements.squares();
            elements.restore(squares, 2)
        });
    };
    MeanSquares => T::Real, Total, |_, plan, on| {
        let count = plan.count;
        on.fold::<T, _, 1>(Squares { count }, plan);
        plan.update(|squares: T::Real| squares.per(count));
        redo::<T>(plan, &|elements| {
            let mean = elements.squares().per(count);
            elements.restore(mean, 2)
        });
    };
    L2 => T::Real, Total, |_, plan, on| {
        on.fold::<T, _, 1>(Squares { count: plan.count }, plan);
        plan.update(T::Real::root);
        redo::<T>(plan, &|elements| {
            let norm = elements.squares().root();
            elements.restore(norm, 1)
        });
    };
    L1 => T::Real, Total, |_, plan, on| {
        on.fold::<T, _, 1>(L1, plan);
        redo::<T>(plan, &|elements| {
            let sum = elements.magnitudes();
            elements.restore(sum, 1)
        });
    };
    LogSumExp => T::Real, Total, |_, plan, on| {
        on.fold(Select::<T, Greatest, T::Real>::new(), plan);
        on.fold::<T, _, 2>(LogSumExp, plan);
    };
}

/// The sums of integers, and of their squares, always stay in range.
///
/// # Safety
/// As for [`Executor::fold`], with outputs of `T::Real` that a fold has written.
#[inline(always)]
unsafe fn redo<T: Element>(plan: &mut Plan<'_>, formula: &Formula<'_, T>) {
    if const { T::Wide::IS_FLOAT } && plan.doubtful {
        // SAFETY: passed on from the caller, and only a plan with elements is doubtful.
        unsafe { scaled::redo::<T>(plan, false, formula) }
    }
}

/// The sum of `count` squares, or NaN if underflow may have cost it more than a rounding.
#[derive(Clone, Copy)]
struct Squares {
    count: usize,
}

impl<T: Element> Fold<T, 1> for Squares {
    type Lane = T::Real;
    type Total = T::Real;
    type Output = T::Real;
    type Join = Plus;

    /// The square of +0 comes out as -0, and one that vanishes as +0. So the sum is -0 only for a
    /// row of zeros, which then needs no second look.
    #[inline(always)]
    fn lift<A: Arith>(x: A, _: A) -> [A; 1] {
        [if T::Wide::IS_FLOAT { x.times(x.filled(0u8).minus(x)).reversed() } else { x.times(x) }]
    }

    #[inline(always)]
    fn finish(self, [sum]: [T::Real; 1], _: T::Real) -> T::Real {
        let least = T::Real::of_count(self.count).times(Ieee::LEAST_NORMAL);
        let vanished = T::Wide::IS_FLOAT & (sum < least) & !sum.has_sign();
        if vanished { Ieee::NOT_A_NUMBER } else { sum.magnitude() }
    }

    #[inline(always)]
    fn doubts(_: [T::Real; 1], sum: T::Real) -> bool {
        T::Wide::IS_FLOAT && !sum.is_bounded()
    }
}

impl<T: Element> Fold<T, 1> for L1 {
    type Lane = T::Real;
    type Total = T::Real;
    type Output = T::Real;
    type Join = Plus;

    #[inline(always)]
    fn lift<A: Arith>(x: A, _: A) -> [A; 1] {
        [abs(x)]
    }

    #[inline(always)]
    fn finish(self, [sum]: [T::Real; 1], _: T::Real) -> T::Real {
        sum.plus(Ieee::ZERO)
    }

    #[inline(always)]
    fn doubts(_: [T::Real; 1], sum: T::Real) -> bool {
        T::Wide::IS_FLOAT && !sum.is_bounded()
    }
}

/// The second pass: the exponentials of the elements below the maximum, and the number that equal
/// it. In one sum, the maximum's 1 would absorb the rest, and `ln(1 + rest)` may be the whole result.
impl<T: Element> Fold<T, 2> for LogSumExp {
    type Lane = T::Real;
    type Total = T::Real;
    type Output = T::Real;
    type Join = Plus;
    const CENTRED: bool = true;

    #[inline(always)]
    fn lift<A: Arith>(x: A, max: A) -> [A; 2] {
        let (zero, power) = (x.filled(0u8), exp::<T::Real, A>(x.minus(max)));
        [x.where_below(max, power, zero), x.where_below(max, zero, x.filled(1u8))]
    }

    #[inline(always)]
    fn finish(self, [raised, ties]: [T::Real; 2], max: T::Real) -> T::Real {
        // An underflow is slow on some CPUs, and masked rows would each have one.
        let least =
            T::Real::two_to(const { HEADROOM - T::Real::REACH }).times(T::Real::SPACING.per(2));
        let below = raised.where_below(least, Ieee::ZERO, raised).times(T::Real::two_to(-HEADROOM));
        let rest = below.plus(ties.minus(Ieee::ONE));
        if max.is_bounded() { max.plus(ln_1p(rest)) } else { max }
    }
}

/// On a small stack this stays a call, or the loops around it would keep all its constants there.
#[inline(always)]
fn exp<N: Number, A: Arith>(x: A) -> A {
    if HOSTED {
        raised_exp_of_negative::<N, A>(x)
    } else {
        Scalar.enter(move || raised_exp_of_negative::<N, A>(x))
    }
}
