//! Sums of a function of each element: squares, magnitudes and exponentials.

use super::extremes::Select;
use super::fold::Fold;
use super::ops::{L1, L2, LogSumExp, MeanSquares, SumSquares};
use super::plan::Plan;
use super::run::{Executor, Run, reductions};
use crate::element::math::{abs, exp_of_negative, inverse, ln_of_number, sqrt};
use crate::element::{Arith, Element, Greatest, Number, Plus, Scalar, Token};
use crate::nest;
use crate::simd::HOSTED;

reductions! {
    SumSquares => T::Real, Total, |_, plan, on| on.fold::<T, _, 1>(SumSquares, plan);
    MeanSquares => T::Real, Total, |_, plan, on| {
        Run::<T>::run(SumSquares, plan, on);
        let count = plan.count;
        plan.update(|sum: T::Real| sum.per(count));
    };
    L1 => T::Real, Total, |_, plan, on| on.fold::<T, _, 1>(L1, plan);
    L2 => T::Real, Total, |_, plan, on| euclidean::<T>(plan, on);
    LogSumExp => T::Real, Total, |_, plan, on| {
        on.fold(Select::<T, Greatest, T::Real>::new(), plan);
        on.fold::<T, _, 1>(LogSumExp, plan);
    };
}

/// Implements a [`Fold`] that sums `$lift` in the element's real type, and gives `$finish`.
macro_rules! sums {
    ($($op:ty, $centred:literal, |$x:ident, $centre:ident| $lift:expr, |$sum:ident| $finish:expr;)*) => {$(
        #[allow(unused_variables, reason = "not every fold has a centre")]
        impl<T: Element> Fold<T, 1> for $op {
            type Lane = T::Real;
            type Total = T::Real;
            type Output = T::Real;
            type Join = Plus;
            const CENTRED: bool = $centred;

            #[inline(always)]
            fn lift<A: Arith>($x: A, $centre: A) -> [A; 1] {
                [$lift]
            }

            #[inline(always)]
            fn finish(self, [sum]: [T::Real; 1], $centre: T::Real) -> T::Real {
                let $sum = sum.plus(0u8.cast_to());
                $finish
            }
        }
    )*};
}

sums! {
    SumSquares, false, |x, none| x.times(x), |sum| sum;
    L1, false, |x, none| abs(x), |sum| sum;
    L2, true, |x, scale| x.times(scale).times(x.times(scale)), |sum| sqrt(sum).times(inverse(scale));
    LogSumExp, true, |x, max| exp::<T::Real, A>(x.minus(max)), |sum| {
        if abs(max) < Number::GREATEST { max.plus(ln_of_number(sum)) } else { max }
    };
}

/// On a small stack this stays a call, or the loops around it would keep all its constants there.
#[inline(always)]
fn exp<N: Number, A: Arith>(x: A) -> A {
    if HOSTED {
        exp_of_negative::<N, A>(x)
    } else {
        Scalar.enter(move || exp_of_negative::<N, A>(x))
    }
}

/// A norm below the first may have lost squares to underflow. The second is a power of two that
/// brings every square of such a norm into range, and its inverse does so for one that overflowed.
#[inline(always)]
fn limits<N: Number>() -> [N; 2] {
    if const { size_of::<N>() == size_of::<f32>() } {
        [const { two_to(-40) as f32 }.cast_to(), const { two_to(90) as f32 }.cast_to()]
    } else {
        [const { two_to(-450) }.cast_to(), const { two_to(600) }.cast_to()]
    }
}

const fn two_to(exponent: i64) -> f64 {
    f64::from_bits((exponent + 1023).cast_unsigned() << 52)
}

/// Each output holds its scale before a pass. One whose scale stays 1 gets the same bits again.
///
/// # Safety
/// As for [`Run::run`], with outputs of `T::Real`.
#[inline(always)]
unsafe fn euclidean<T: Element>(plan: &mut Plan<'_>, on: impl Executor) {
    let (one, [least, up]) = (Number::TIMES_IDENTITY, limits::<T::Real>());
    let scale = |norm: T::Real| match norm {
        _ if norm < least => up,
        _ if norm == Number::GREATEST => inverse(up),
        _ => one,
    };
    // SAFETY: passed on from the caller. `kept` reaches the outputs, which are written first.
    unsafe {
        nest::each(plan.kept, plan.first, |[_, dst]| dst.cast::<T::Real>().write(one));
        for last in [!T::Wide::IS_FLOAT, true] {
            on.fold::<T, _, 1>(L2, plan);
            let mut in_range = true;
            plan.update(|norm| {
                in_range &= scale(norm) == one;
                norm
            });
            if last || in_range {
                return;
            }
            plan.update(scale);
        }
    }
}
