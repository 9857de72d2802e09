//! The reductions that callers name, and the folds that they stand for.

use super::fold::Fold;
use super::plan::{Kind, Plan};
use super::{arg, folding};
use crate::element::{Arith, Element, Greatest, Least, Monoid, Number, Plus, Times};

/// A way to reduce elements of type `T`. This trait is sealed.
pub trait Reduction<T>: Run<T> + Copy {
    /// The type of each result.
    type Output: Copy;
}

/// The private half of [`Reduction`].
pub trait Run<T> {
    const KIND: Kind;

    /// # Safety
    /// The reduction contract, for elements of `T` and outputs of `Reduction::Output`. The plan
    /// was made for `KIND`.
    unsafe fn run(self, plan: &mut Plan<'_>);
}

/// The smallest element. NaN wins, and -0 is less than +0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Min;

/// The largest element. NaN wins, and +0 is greater than -0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Max;

/// The position of the first smallest element, in the view's row-major order over the reduced axes.
///
/// The first NaN wins, and the two zeros tie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ArgMin;

/// The position of the first largest element, in the view's row-major order over the reduced axes.
///
/// The first NaN wins, and the two zeros tie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ArgMax;

/// The sum. Integers give `i64` or `u64`, and wrap only at 64 bits.
///
/// Barring overflow, a float sum is within 1e-5 · Σ|x| of the exact one for `f32`, and within
/// 2e-14 · Σ|x| for `f64`, along any axis and at any length. A sum of zeros is +0, unless no axis
/// is reduced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sum;

/// The product. Integers give `i64` or `u64`, and wrap only at 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Prod;

/// The arithmetic mean.
///
/// It never wraps: integers of up to 32 bits are summed exactly, and 64-bit ones as `f64`. Floats
/// are summed as by [`Sum`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Mean;

/// The variance: the squared deviations from the mean, over `max(n - ddof, 0)`.
///
/// It reads the elements twice, and stays within 1e-4 of the exact variance, relatively, even where
/// the mean is 1e4 standard deviations from zero. That is barring overflow: if the sum of the
/// elements, or of their squared deviations from the rounded mean, passes the result type's range,
/// the result is not finite. `f32` is safe while the count times the largest square is below 8e37.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Var {
    /// 0 for the population variance, 1 for the unbiased estimate from a sample.
    pub ddof: usize,
}

macro_rules! reductions {
    ($($op:ty: $output:ty, $kind:ident, |$this:tt, $plan:ident| $body:expr;)*) => {$(
        impl<T: Element> Reduction<T> for $op {
            type Output = $output;
        }

        impl<T: Element> Run<T> for $op {
            const KIND: Kind = Kind::$kind;

            #[inline(never)] // One copy serves every rank.
            unsafe fn run(self, $plan: &mut Plan<'_>) {
                let $this = self;
                // SAFETY: passed on from the caller. Each kernel's output type is the one named
                // beside it, and the centred fold runs only after its outputs have been written.
                unsafe { $body }
            }
        }
    )*};
}

reductions! {
    Min: T, Element, |_, plan| folding::run::<T, _, 1>(Select(Least), plan);
    Max: T, Element, |_, plan| folding::run::<T, _, 1>(Select(Greatest), plan);
    ArgMin: usize, Position, |_, plan| arg::run::<T, Least>(plan);
    ArgMax: usize, Position, |_, plan| arg::run::<T, Greatest>(plan);
    Sum: T::Sum, Total, |_, plan| folding::run::<T, _, 1>(Total(zero(plan)), plan);
    Prod: T::Sum, Total, |_, plan| folding::run::<T, _, 1>(Prod, plan);
    Mean: T::Real, Total, |_, plan| folding::run::<T, _, 1>(Average::of(plan), plan);
    Var: T::Real, Total, |var, plan| {
        folding::run::<T, _, 1>(Average::of(plan), plan);
        folding::run::<T, _, 2>(Deviations { count: plan.count, ddof: var.ddof }, plan);
    };
}

/// What a sum starts from: +0, unless no axis is reduced and each element is to be kept as it is.
#[inline]
fn zero<N: Number>(plan: &Plan<'_>) -> N {
    if plan.reduces { 0u8.cast_to() } else { N::PLUS_IDENTITY }
}

/// The fold of [`Min`] and [`Max`].
#[derive(Clone, Copy)]
struct Select<M>(M);

impl<T: Element, M: Monoid> Fold<T, 1> for Select<M> {
    type Lane = T;
    type Total = T;
    type Output = T;
    type Join = M;
    const SCANS: bool = true;

    #[inline(always)]
    fn finish(self, [extreme]: [T; 1]) -> T {
        extreme
    }
}

/// The fold of [`Sum`], with its [`zero`].
#[derive(Clone, Copy)]
struct Total<T: Element>(T::Sum);

impl<T: Element> Fold<T, 1> for Total<T> {
    type Lane = T::Partial;
    type Total = T::Sum;
    type Output = T::Sum;
    type Join = Plus;

    #[inline(always)]
    fn finish(self, [sum]: [T::Sum; 1]) -> T::Sum {
        if T::IS_FLOAT { sum.plus(self.0) } else { sum }
    }
}

impl<T: Element> Fold<T, 1> for Prod {
    type Lane = T::Sum;
    type Total = T::Sum;
    type Output = T::Sum;
    type Join = Times;

    #[inline(always)]
    fn finish(self, [product]: [T::Sum; 1]) -> T::Sum {
        product
    }
}

/// The fold of [`Mean`].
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
    fn finish(self, [sum]: [T::MeanTotal; 1]) -> T::Real {
        sum.per::<T::Real>(self.count).plus(self.zero)
    }
}

/// The second pass of [`Var`]: the sums of the deviations from the mean, and of their squares.
#[derive(Clone, Copy)]
struct Deviations {
    count: usize,
    ddof: usize,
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

    /// The deviations would sum to 0 but for the mean's rounding error, so their sum corrects it.
    #[inline(always)]
    fn finish(self, [sum, squares]: [T::Real; 2]) -> T::Real {
        let excess = sum.times(sum.per(self.count));
        // Squares that overflowed give infinity, where subtracting might give NaN.
        let spread = if squares == Number::GREATEST { squares } else { squares.minus(excess) };
        spread.greater(0u8.cast_to()).per(self.count.saturating_sub(self.ddof))
    }
}
