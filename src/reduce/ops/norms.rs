//! Sums of a function of each element: squares, magnitudes and exponentials.

use core::marker::PhantomData;

use super::exact;
use super::extremes::select;
use super::names::{L1, L2, LogSumExp, MeanSquares, SumSquares};
use super::reduction::{reductions, update_outputs};
use super::totals::Add;
use crate::element::math::{headroom, ln_1p_of_positive, raised_exp_of_negative};
use crate::element::{
    Arith, Element, Greatest, Ieee, Monoid, Number, Plus, Real, Scalar, Token, is_narrow_integer,
};
use crate::reduce::drive::plan::Plan;
use crate::reduce::kernel::fold::{Checked, Finish, Fold, Formula};
use crate::reduce::redo::scaled::{self, Scaled};
use crate::reduce::redo::tally::Walk;
use crate::simd::HOSTED;

reductions! {
    SumSquares => T::Real, Total, |_, plan, on| {
        if const { is_narrow_integer::<T>() } {
            return exact::sum_squares::<T, false>(plan, on);
        } else if const { !T::Wide::IS_FLOAT } {
            return on.fold::<Squares<T>, 1>(Add::<T::Real>(Ieee::ZERO), plan);
        }
        on.fold::<RaisedSquares<T>, 1>(Checked(Lower::<T::Real>(PhantomData)), plan);
        if plan.count as u64 > 1 << RAISE {
            let count = plan.count;
            update_outputs(plan, |sum: T::Real| unless_vanished::<T::Real, _>(sum, count, sum));
            plan.doubtful = true;
        }
        redo::<T>(plan, |elements| scaled_sum_squares(elements));
    };
    MeanSquares => T::Real, Total, |_, plan, on| {
        if const { is_narrow_integer::<T>() } {
            return exact::mean_squares::<T>(plan, on);
        }
        on.fold::<Squares<T>, 1>(Checked(Per::<T::Real>(plan.count, PhantomData)), plan);
        redo::<T>(plan, |elements| scaled_mean_squares(elements));
    };
    L2 => T::Real, Total, |_, plan, on| {
        if const { is_narrow_integer::<T>() } {
            return exact::sum_squares::<T, true>(plan, on);
        }
        on.fold::<MarkedSquares<T>, 1>(Checked(Root::<T::Real>(plan.count, PhantomData)), plan);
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

#[inline(always)]
pub fn scaled_sum_squares<T: Element>(elements: &mut Scaled<'_, '_, T, impl Walk>) -> T::Real {
    let squares = elements.squares();
    elements.restore(squares, 2)
}

#[inline(always)]
pub fn scaled_mean_squares<T: Element>(elements: &mut Scaled<'_, '_, T, impl Walk>) -> T::Real {
    let mean = elements.squares().per(elements.count);
    elements.restore(mean, 2)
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
pub const RAISE: i32 = 32;

/// `result`, or NaN if `squares` is not [-0](marked_square) and underflow in so many `terms` may have cost it
/// more than one rounding.
#[inline(always)]
pub fn unless_vanished<R: Ieee, A: Arith>(squares: A, terms: usize, result: A) -> A {
    // Halving the bits keeps the order of positive numbers, and makes 2 of -0.
    let (least, halve) = (R::of_count(terms).times(R::LEAST_NORMAL), |bits| bits >> 1);
    squares.map_bits(halve).where_below(
        squares.filled(least.map_bits(halve)),
        squares.filled(R::NOT_A_NUMBER),
        result,
    )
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
    Magnitudes, |x| x.magnitude();
    Squares, |x| x.times(x);
    RaisedSquares, |x| x.times(x.times(x.filled(T::Real::two_to(RAISE))));
    MarkedSquares, |x| marked_square(x.magnitude());
}

/// The square, where that of +0 comes out as -0, and one that vanishes as +0. So a sum of these is -0
/// only for a row of zeros, which then needs no second look.
#[inline(always)]
pub fn marked_square<A: Arith>(x: A) -> A {
    x.times(x.filled(0u8).minus(x)).reversed()
}

/// Declares a [`Formula`] of a sum of squares in `R`.
macro_rules! formulas {
    ($($name:ident($($field:ty),*), $root:literal, |$this:pat_param, $sum:ident| $formula:expr;)*) => {$(
        #[derive(Clone, Copy)]
        struct $name<R>($($field,)* PhantomData<R>);

        impl<R: Ieee> Formula<1> for $name<R> {
            type Real = R;
            const ROOT: bool = $root;

            #[inline(always)]
            fn of<A: Real>(self, [$sum]: [A; 1]) -> A {
                let $this = self;
                $formula
            }
        }
    )*};
}

formulas! {
    Lower(), false, |_, sum| sum.magnitude().times(sum.filled(R::two_to(-RAISE)));

    // Underflow costs each square, and so their mean, at most half a subnormal step.
    Per(usize), false, |Per(count, _), sum| sum.magnitude().over(sum.filled(R::of_count(count)));

    Root(usize), true, |Root(count, _), sum| unless_vanished::<R, A>(sum, count, sum.magnitude());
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
    const CALLS: bool = true;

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
    type Prior = R;

    #[inline(always)]
    fn finish(self, [raised, ties]: [R; 2], max: R) -> R {
        // An underflow is slow on some CPUs, and masked rows would each have one.
        let least = R::two_to(const { headroom::<R>() - R::REACH }).times(R::SPACING.per(2));
        let below =
            raised.where_below(least, R::ZERO, raised).times(R::two_to(const { -headroom::<R>() }));
        // With no elements there is no tie, and the maximum of integers is finite all the same.
        let max = ties.where_below(R::ONE, R::LEAST, max);
        let sum = max.plus(ln_1p_of_positive(below.plus(ties.minus(R::ONE))));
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
