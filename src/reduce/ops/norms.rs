//! Sums of a function of each element: squares, magnitudes and exponentials.

use core::marker::PhantomData;

use super::extremes::select;
use super::names::{L1, L2, LogSumExp, MeanSquares, SumSquares};
use super::reduction::{reductions, update_outputs};
use super::totals::Add;
use crate::element::math::{abs, headroom, ln_1p, raised_exp_of_negative};
use crate::element::{Arith, Element, Greatest, Ieee, Monoid, Number, Plus, Real, Scalar, Token};
use crate::reduce::drive::plan::Plan;
use crate::reduce::kernel::fold::{Finish, Fold};
use crate::reduce::kernel::roots::take_roots;
use crate::reduce::redo::scaled::{self, Scaled};
use crate::simd::HOSTED;

// The squares of integers always stay in range, so theirs share one fold.
reductions! {
    SumSquares => T::Real, Total, |_, plan, on| {
        if const { !T::Wide::IS_FLOAT } {
            return on.fold::<Squares<T>, 1>(Add::<T::Real>(Ieee::ZERO), plan);
        }
        on.fold::<RaisedSquares<T>, 1>(Lower::<T::Real>(PhantomData), plan);
        if plan.count as u64 > 1 << RAISE {
            let count = plan.count;
            update_outputs(plan, |sum: T::Real| unless_vanished(sum, count));
            plan.doubtful = true;
        }
        redo::<T>(plan, |elements| {
            let squares = elements.squares();
            elements.restore(squares, 2)
        });
    };
    MeanSquares => T::Real, Total, |_, plan, on| {
        on.fold::<Squares<T>, 1>(Per::<T::Real>(plan.count, PhantomData), plan);
        redo::<T>(plan, |elements| {
            let mean = elements.squares().per(elements.count);
            elements.restore(mean, 2)
        });
    };
    L2 => T::Real, Total, |_, plan, on| {
        if const { T::Wide::IS_FLOAT } {
            on.fold::<MarkedSquares<T>, 1>(Unmark::<T::Real>(plan.count, PhantomData), plan);
        } else {
            on.fold::<Squares<T>, 1>(Add::<T::Real>(Ieee::ZERO), plan);
        }
        take_roots::<T::Real>(plan);
        redo::<T>(plan, |elements| {
            let norm = elements.squares().root();
            elements.restore(norm, 1)
        });
    };
    L1 => T::Real, Total, |_, plan, on| {
        on.fold::<Magnitudes<T>, 1>(Add::<T::Real>(Ieee::ZERO), plan);
        redo::<T>(plan, |elements| {
            let sum = elements.magnitudes();
            elements.restore(sum, 1)
        });
    };
    LogSumExp => T::Real, Total, |_, plan, on| {
        select::<T, Greatest, T::Real>(Greatest::identity(), plan, on);
        on.fold::<Exponentials<T>, 2>(Logarithm::<T::Real>(PhantomData), plan);
    };
}

/// The sums of integers, and of their squares, always stay in range.
///
/// # Safety
/// The reduction contract, with outputs of `T::Real` that a fold has written.
#[inline(always)]
unsafe fn redo<T: Element>(
    plan: &mut Plan<'_>,
    formula: impl Fn(&mut Scaled<'_, '_, T>) -> T::Real,
) {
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

/// Declares a [`Fold`] that sums `$lift` in the element's real type.
macro_rules! sums {
    ($($name:ident, |$x:ident| $lift:expr;)*) => {$(
        struct $name<T>(PhantomData<T>);

        impl<T: Element> Fold<1> for $name<T> {
            type Element = T;
            type Lane = T::Real;
            type Subtotal = T::Real;
            type Join = Plus;

            #[inline(always)]
            fn lift<A: Arith>($x: A, _: A) -> [A; 1] {
                [$lift]
            }
        }
    )*};
}

sums! {
    Magnitudes, |x| abs(x);
    Squares, |x| x.times(x);
    RaisedSquares, |x| x.times(x.times(x.filled(T::Real::two_to(RAISE))));

    // The square of a zero comes out as -0, and one that vanishes as +0. So the sum is -0 only for a
    // row of zeros, which then needs no second look.
    MarkedSquares, |x| {
        let size = x.map_bits(|bits| bits & const { u64::MAX >> (65 - 8 * size_of::<T::Real>()) });
        size.times(x.filled(0u8).minus(size)).reversed()
    };
}

/// Declares a [`Finish`] of a sum of squares in `R`.
macro_rules! finishes {
    ($($name:ident($($field:ty),*), |$this:pat_param, $sum:ident| $finish:expr;)*) => {$(
        #[derive(Clone, Copy)]
        struct $name<R>($($field,)* PhantomData<R>);

        impl<R: Ieee> Finish<1> for $name<R> {
            type Total = R;
            type Output = R;
            const CHECKED: bool = true;

            #[inline(always)]
            fn finish(self, [$sum]: [R; 1], _: R) -> R {
                let $this = self;
                $finish
            }
        }
    )*};
}

finishes! {
    Lower(), |_, sum| sum.magnitude().times(R::two_to(-RAISE));

    // Underflow costs each square, and so their mean, at most half a subnormal step.
    Per(usize), |Per(count, _), sum| sum.magnitude().per(count);

    Unmark(usize), |Unmark(count, _), sum| {
        if sum.is_minus_zero() { R::ZERO } else { unless_vanished(sum, count) }
    };
}

/// The exponentials of the elements below the maximum, and the number that equal it. In one sum, the
/// maximum's 1 would absorb the rest, and `ln(1 + rest)` may be the whole result.
struct Exponentials<T>(PhantomData<T>);

impl<T: Element> Fold<2> for Exponentials<T> {
    type Element = T;
    type Lane = T::Real;
    type Subtotal = T::Real;
    type Join = Plus;
    const CENTRED: bool = true;

    #[inline(always)]
    fn lift<A: Arith>(x: A, max: A) -> [A; 2] {
        let (zero, power) = (x.filled(0u8), exp::<T::Real, A>(x.minus(max)));
        [x.where_below(max, power, zero), x.where_below(max, zero, x.filled(1u8))]
    }
}

#[derive(Clone, Copy)]
struct Logarithm<R>(PhantomData<R>);

impl<R: Ieee> Finish<2> for Logarithm<R> {
    type Total = R;
    type Output = R;
    const CENTRED: bool = true;

    #[inline(always)]
    fn finish(self, [raised, ties]: [R; 2], max: R) -> R {
        // An underflow is slow on some CPUs, and masked rows would each have one.
        let least = R::two_to(const { headroom::<R>() - R::REACH }).times(R::SPACING.per(2));
        let below =
            raised.where_below(least, R::ZERO, raised).times(R::two_to(const { -headroom::<R>() }));
        // With no elements there is no tie, and the maximum of integers is finite all the same.
        let max = ties.where_below(R::ONE, R::LEAST, max);
        let sum = max.plus(ln_1p(below.plus(ties.minus(R::ONE))));
        max.magnitude().where_below(R::GREATEST, sum, max)
    }
}

/// On a small stack this stays a call, or the loops around it would keep all its constants there.
#[inline(always)]
fn exp<N: Number, A: Arith>(x: A) -> A {
    if const { HOSTED } {
        raised_exp_of_negative::<N, A>(x)
    } else {
        Scalar.enter(move || raised_exp_of_negative::<N, A>(x))
    }
}
