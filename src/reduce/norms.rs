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
        on.fold::<T, _, 1>(SumSquares, plan);
        if const { T::Wide::IS_FLOAT } && plan.count as u64 > 1 << RAISE {
            let count = plan.count;
            plan.update(|sum: T::Real| unless_vanished(sum, count));
            plan.doubtful = true;
        }
        redo::<T>(plan, &|elements| {
            let squares = elements.squares();
            elements.restore(squares, 2)
        });
    };
    MeanSquares => T::Real, Total, |_, plan, on| {
        on.fold::<T, _, 1>(MeanOfSquares { count: plan.count }, plan);
        redo::<T>(plan, &|elements| {
            let mean = elements.squares().per(elements.count);
            elements.restore(mean, 2)
        });
    };
    L2 => T::Real, Total, |_, plan, on| {
        on.fold::<T, _, 1>(Norm { count: plan.count }, plan);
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

/// [`SumSquares`] raises its terms by this power of two, and lowers their sum again. Underflow then
/// costs that many terms together no more than it would cost one.
const RAISE: i32 = 32;

/// `sum`, or NaN if underflow in its `count` terms may have cost it more than one rounding.
#[inline(always)]
fn unless_vanished<N: Ieee>(sum: N, count: usize) -> N {
    sum.where_below(N::of_count(count).times(N::LEAST_NORMAL), N::NOT_A_NUMBER, sum)
}

#[derive(Clone, Copy)]
struct MeanOfSquares {
    count: usize,
}

#[derive(Clone, Copy)]
struct Norm {
    count: usize,
}

/// Implements a [`Fold`] that sums `$lift` in the element's real type, and gives `$finish`.
macro_rules! sums {
    ($($op:ty, |$x:ident| $lift:expr, |$fold:pat_param, $sum:ident| $finish:expr;)*) => {$(
        impl<T: Element> Fold<T, 1> for $op {
            type Lane = T::Real;
            type Total = T::Real;
            type Output = T::Real;
            type Join = Plus;
            const CHECKED: bool = T::Wide::IS_FLOAT;

            #[inline(always)]
            fn lift<A: Arith>($x: A, _: A) -> [A; 1] {
                [$lift]
            }

            #[inline(always)]
            fn finish(self, [$sum]: [T::Real; 1], _: T::Real) -> T::Real {
                let $fold = self;
                $finish
            }
        }
    )*};
}

sums! {
    L1, |x| abs(x), |_, sum| sum.plus(Ieee::ZERO);

    SumSquares, |x| x.times(x.times(x.filled(raise::<T>(1)))), |_, sum| {
        sum.magnitude().times(raise::<T>(-1))
    };

    // Underflow costs each square, and so their mean, at most half a subnormal step.
    MeanOfSquares, |x| x.times(x), |mean, sum| sum.magnitude().per(mean.count);

    // The square of +0 comes out as -0, and one that vanishes as +0. So the sum is -0 only for a row
    // of zeros, which then needs no second look.
    Norm, |x| {
        if T::Wide::IS_FLOAT { x.times(x.filled(0u8).minus(x)).reversed() } else { x.times(x) }
    }, |norm, sum| {
        let exact = !T::Wide::IS_FLOAT | sum.is_minus_zero();
        if exact { sum.magnitude() } else { unless_vanished(sum, norm.count) }.root()
    };
}

/// Two to [`RAISE`], or with a `sign` of -1 its inverse. Integers need neither.
#[inline(always)]
fn raise<T: Element>(sign: i32) -> T::Real {
    T::Real::two_to(if T::Wide::IS_FLOAT { RAISE.wrapping_mul(sign) } else { 0 })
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
