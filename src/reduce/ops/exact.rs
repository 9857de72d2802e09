//! Squares and variances of integers of up to 32 bits, from exact sums that are rounded once.

use core::marker::PhantomData;

use super::executor::Executor;
use super::names::ExactSumSquares;
use super::reduction::{Passes, Reduction};
use crate::Error;
use crate::element::{Arith, Element, Exact, Ieee, Monoid, Number, Plus, Real, Registers, Vector};
use crate::reduce::drive::plan::{Kind, Plan};
use crate::reduce::kernel::fold::powers::{Powers, square_parts};
use crate::reduce::kernel::fold::{Finish, put_by_lanes};
use crate::reduce::kernel::outputs::by_reals;
use crate::reduce::ratio;
use crate::simd;

/// Makes a pass of [`Powers`] with so many parts besides the squares.
macro_rules! fold_powers {
    ($on:ident, $join:ty, $others:literal, $finish:expr, $plan:ident) => {
        if const { square_parts::<T>() == 1 } {
            $on.fold::<Powers<T, $join>, { $others + 1 }>($finish, $plan)
        } else {
            $on.fold::<Powers<T, $join>, { $others + 2 }>($finish, $plan)
        }
    };
}
pub(super) use fold_powers;

/// The sum of the squares, from the totals of [`Powers`].
#[inline(always)]
pub fn squares_of<T, M: Monoid, const P: usize>(totals: [Exact; P]) -> u128 {
    let half = |half: usize| totals[M::EXTREMES.wrapping_add(half) % P].cast_to::<i128>();
    let high = if square_parts::<T>() == 1 { 0 } else { half(1) };
    high.wrapping_shl(const { 8 * size_of::<T>() as u32 }).wrapping_add(half(0)).cast_unsigned()
}

/// The same from lanes, as floats that hold either half exactly.
#[inline(always)]
fn few_squares<T, A: Arith, const P: usize>(lanes: [A; P]) -> A {
    let unit = lanes[0].filled(const { 1u128 << (8 * size_of::<T>()) } as f64);
    if square_parts::<T>() == 1 { lanes[0] } else { lanes[1 % P].times(unit).plus(lanes[0]) }
}

/// Writes sums of squares, or their `ROOT`s.
///
/// # Safety
/// As for [`Passes::make_passes`], with outputs of `T::Real`.
#[inline(always)]
pub unsafe fn sum_squares<T: Element, const ROOT: bool>(plan: &mut Plan<'_>, on: Executor) {
    // SAFETY: passed on from the caller.
    unsafe { fold_powers!(on, Plus, 0, Nearest::<T, _, ROOT>(Squares, PhantomData), plan) }
}

/// # Safety
/// As for [`sum_squares`].
#[inline(always)]
pub unsafe fn mean_squares<T: Element>(plan: &mut Plan<'_>, on: Executor) {
    // SAFETY: passed on from the caller.
    unsafe {
        fold_powers!(
            on,
            Plus,
            0,
            Nearest::<T, _, false>(MeanSquares(plan.count), PhantomData),
            plan
        )
    }
}

/// # Safety
/// As for [`sum_squares`].
#[inline(always)]
pub unsafe fn variance<T: Element, const ROOT: bool>(
    ddof: usize,
    plan: &mut Plan<'_>,
    on: Executor,
) {
    let finish = Nearest::<T, _, ROOT>(Variance { count: plan.count, ddof }, PhantomData);
    // SAFETY: passed on from the caller.
    unsafe { fold_powers!(on, Plus, 1, finish, plan) }
}

/// A quotient of exact sums.
trait Quotient<T: Element>: Copy + Sync {
    /// Whether [`of_few`](Self::of_few) rounds only once in `T::Real`. For up to 16 bits it otherwise does in
    /// `f64`, and two roundings are as one for the reason in [`ratio::nearest`].
    fn suits_real(self) -> bool;

    fn of<const P: usize>(self, totals: [Exact; P]) -> T::Real;
    /// The same from lanes, as floats.
    fn of_few<A: Real, const P: usize>(self, lanes: [A; P]) -> A;
}

#[derive(Clone, Copy)]
struct Squares;

impl<T: Element> Quotient<T> for Squares {
    #[inline(always)]
    fn suits_real(self) -> bool {
        true
    }

    #[inline(always)]
    fn of<const P: usize>(self, totals: [Exact; P]) -> T::Real {
        ratio::nearest(squares_of::<T, Plus, P>(totals), 1)
    }

    #[inline(always)]
    fn of_few<A: Real, const P: usize>(self, lanes: [A; P]) -> A {
        few_squares::<T, A, P>(lanes)
    }
}

/// Over this count.
#[derive(Clone, Copy)]
struct MeanSquares(usize);

impl<T: Element> Quotient<T> for MeanSquares {
    #[inline(always)]
    fn suits_real(self) -> bool {
        size_of::<T>() == 1
    }

    #[inline(always)]
    fn of<const P: usize>(self, totals: [Exact; P]) -> T::Real {
        ratio::nearest(squares_of::<T, Plus, P>(totals), self.0 as u64)
    }

    #[inline(always)]
    fn of_few<A: Real, const P: usize>(self, lanes: [A; P]) -> A {
        few_squares::<T, A, P>(lanes).over(lanes[0].filled(self.0 as u16))
    }
}

#[derive(Clone, Copy)]
struct Variance {
    count: usize,
    ddof: usize,
}

impl<T: Element> Quotient<T> for Variance {
    /// Both products are then below 2²⁴.
    #[inline(always)]
    fn suits_real(self) -> bool {
        size_of::<T>() == 1 && self.count <= 16
    }

    #[inline(always)]
    fn of<const P: usize>(self, totals: [Exact; P]) -> T::Real {
        let (sum, squares) = (totals[const { P - 1 }].cast_to(), squares_of::<T, Plus, P>(totals));
        ratio::variance(sum, squares, self.count as u64, self.ddof as u64)
    }

    #[inline(always)]
    fn of_few<A: Real, const P: usize>(self, lanes: [A; P]) -> A {
        let sum = lanes[const { P - 1 }];
        let [count, freedom] =
            [self.count, self.count.saturating_sub(self.ddof)].map(|n| sum.filled(n as u16));
        few_squares::<T, A, P>(lanes).times(count).minus(sum.times(sum)).over(count.times(freedom))
    }
}

/// Gives a [`Quotient`], or its `ROOT`.
#[derive(Clone, Copy)]
struct Nearest<T, Q, const ROOT: bool>(Q, PhantomData<T>);

impl<T: Element, Q: Quotient<T>, const ROOT: bool, const P: usize> Finish<P>
    for Nearest<T, Q, ROOT>
{
    type Total = Exact;
    type Output = T::Real;
    type Prior = ();
    const LIGHT: bool = size_of::<T>() <= 2;

    #[inline(always)]
    fn finish(self, totals: [Exact; P], (): ()) -> T::Real {
        rooted::<_, ROOT>(self.0.of(totals))
    }

    #[inline(always)]
    fn finish_few<Lane: Number>(self, lanes: [Lane; P], (): ()) -> T::Real {
        rooted::<_, ROOT>(match size_of::<T>() {
            _ if self.0.suits_real() => self.0.of_few(lanes.map(Number::cast_to::<T::Real>)),
            ..=2 => self.0.of_few(lanes.map(Number::cast_to::<f64>)).cast_to(),
            _ => self.0.of(lanes.map(Number::cast_to)),
        })
    }

    #[inline(always)]
    unsafe fn put<V: Vector<Token: Registers>>(
        self,
        token: V::Token,
        lanes: [V; P],
        to: *mut T::Real,
    ) -> V {
        // SAFETY: passed on from the caller. For up to 16 bits, lanes and outputs have one size, and so the
        // outputs that have just been written are one vector.
        unsafe {
            if const { size_of::<T>() > 2 } {
                return put_by_lanes(self, token, lanes, to);
            } else if self.0.suits_real() {
                by_reals::<T::Real, V, _, P>(
                    token,
                    lanes,
                    to,
                    #[inline(always)]
                    |lanes| self.0.of_few(lanes),
                );
            } else {
                by_reals::<f64, V, _, P>(
                    token,
                    lanes,
                    to,
                    #[inline(always)]
                    |lanes| self.0.of_few(lanes),
                );
            }
            if ROOT {
                <T::Real as Ieee>::Reals::<V::Token>::load_lanes(token, to).root().store_lanes(to);
            }
        }
        lanes[0]
    }
}

#[inline(always)]
pub fn rooted<R: Ieee, const ROOT: bool>(square: R) -> R {
    if ROOT { simd::root(square) } else { square }
}

/// Gives the squares of `T`s as an `O`.
#[derive(Clone, Copy)]
struct Whole<T, O>(PhantomData<(T, O)>);

macro_rules! exact_squares {
    ($($output:ty: $($element:ty),*;)*) => {$(
        impl<T: Element, const P: usize> Finish<P> for Whole<T, $output> {
            type Total = Exact;
            type Output = $output;
            type Prior = ();

            #[inline(always)]
            fn finish(self, totals: [Exact; P], (): ()) -> $output {
                squares_of::<T, Plus, P>(totals) as $output
            }
        }

        $(
            impl Reduction<$element> for ExactSumSquares {
                type Output = $output;
            }

            impl Passes<$element> for ExactSumSquares {
                const KIND: Kind = Kind::Total;

                #[inline(always)]
                unsafe fn check(plan: &mut Plan<'_>) -> Result<(), Error> {
                    const BITS: u32 = <$output>::BITS - 2 * <$element>::BITS;
                    match 1usize.checked_shl(BITS) {
                        Some(most) if plan.count > most => Err(Error::TooManyElements { bits: BITS as u8 }),
                        _ => Ok(()),
                    }
                }

                #[inline(always)]
                unsafe fn passes(self, plan: &mut Plan<'_>, on: Executor) {
                    type T = $element;
                    // SAFETY: passed on from the caller.
                    unsafe { fold_powers!(on, Plus, 0, Whole::<T, $output>(PhantomData), plan) }
                }
            }
        )*
    )*};
}

exact_squares! {
    u64: i8, u8, i16, u16;
    u128: i32, u32;
}
