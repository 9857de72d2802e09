//! The reductions that callers name.

/// The smallest element. NaN wins, -0 is less than +0, and `false` is less than `true`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Min;

/// The largest element. NaN wins, +0 is greater than -0, and `true` is greater than `false`.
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
/// A float sum is within 1e-5 · Σ|x| of the exact one for `f32`, and within 2e-14 · Σ|x| for `f64`,
/// along any axis and at any length. A sum of zeros is +0, unless no axis is reduced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sum;

/// The product. Integers give `i64` or `u64`, and wrap only at 64 bits.
///
/// A float product rounds once for each factor. It is 0 or infinite only if the whole product is,
/// however large or small the partial products get.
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
/// It reads the elements twice. Relatively, it is within 1e-4 of the exact variance for `f32` and
/// 2e-13 for `f64`, however far the mean is from zero. So equal elements give exactly 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Var {
    /// 0 for the population variance, 1 for the unbiased estimate from a sample.
    pub ddof: usize,
}

/// The standard deviation: the square root of [`Var`], and as accurate, even where that does not fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Std {
    /// 0 for the population's, 1 for the usual estimate from a sample.
    pub ddof: usize,
}

/// `[`[`Min`]`, `[`Max`]`]`, from one pass over the elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MinMax;

/// Whether every `bool` is true. Over no elements it is `true`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct All;

/// Whether some `bool` is true. Over no elements it is `false`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Any;

/// Σx², as accurate as [`Sum`]. Integers are squared as floats, so they never wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct SumSquares;

/// [`SumSquares`] over the number of elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MeanSquares;

/// Σ|x|, as accurate as [`Sum`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct L1;

/// √Σx², as accurate as [`SumSquares`], even where that does not fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct L2;

/// ln Σeˣ, which never overflows.
///
/// It reads the elements twice, to give `m + ln Σeˣ⁻ᵐ` for their maximum `m`. If that is infinite or
/// NaN, so is the result. The logarithm is within 2e-5 of the exact one for `f32`, and 1e-13 for `f64`.
/// Where it is below 1, those bounds are relative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct LogSumExp;
