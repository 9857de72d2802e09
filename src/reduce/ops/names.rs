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
/// It never wraps. For integers of up to 32 bits it is the exact mean, rounded once. 64-bit ones are
/// summed as `f64`, and floats as by [`Sum`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Mean;

/// The mean of integers in their own type, with halves rounded away from zero. It uses no float.
///
/// ```
/// use stridekit::{View, reduce::RoundedMean};
///
/// // Halve a 2×4 image.
/// let image = View::new(&[1u8, 2, 200, 255, 2, 1, 255, 255], [2, 4])?;
/// let mut half = [0; 2];
/// image.reshape([1, 2, 2, 2])?.reduce_into(&mut half, RoundedMean, &[1, 3])?;
/// assert_eq!(half, [2, 241]);
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct RoundedMean;

/// A [`Summary`](crate::reduce::Summary): the count, extremes, sum, mean, variance and deviation, from one
/// pass over the elements.
///
/// Each is as accurate as the reduction of that name. For elements that come in pieces, there is
/// [`Running`](crate::reduce::Running).
///
/// ```
/// use stridekit::{View, reduce::Stats};
///
/// let stats = View::new(&[2i16, 4, 4, 4, 5, 5, 7, 9], [8])?.reduce(Stats)?;
/// assert_eq!((stats.count, stats.min, stats.max, stats.sum), (8, 2, 9, 40));
/// assert_eq!((stats.mean, stats.variance, stats.std), (5.0, 4.0, 2.0));
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Stats;

/// The variance: the squared deviations from the mean, over `max(n - ddof, 0)`.
///
/// For integers of up to 32 bits it is the exact variance, rounded once. Other elements may be read
/// twice. Their result is relatively within 1e-4 for `f32` and 2e-13 for `f64`, however far the mean is
/// from zero. So equal elements give exactly 0.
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

/// `[`[`ArgMin`]`, `[`ArgMax`]`]`. Under an operating system, a long result of adjacent elements
/// comes from memory only once.
///
/// ```
/// use stridekit::{View, reduce::ArgMinMax};
///
/// let image = View::new(&[5u8, 9, 2, 9, 2, 7], [2, 3])?;
/// let [darkest, brightest] = image.reduce(ArgMinMax)?.map(|at| [at / 3, at % 3]);
/// assert_eq!((darkest, image[darkest], brightest), ([0, 2], 2, [0, 1]));
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ArgMinMax;

/// Whether every `bool` is true. Over no elements it is `true`. It stops soon after the first `false`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct All;

/// Whether some `bool` is true. Over no elements it is `false`. It stops soon after the first `true`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Any;

/// Σx², as accurate as [`Sum`]. It never wraps, and for integers of up to 32 bits it is rounded only once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct SumSquares;

/// Σx² as an integer: `u64` for 8- and 16-bit integers, and `u128` for 32-bit ones. It uses no float.
///
/// So that it never wraps, a result of more than 2⁴⁸ bytes or 2³² 16-bit integers is refused with
/// [`Error::TooManyElements`](crate::Error::TooManyElements).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ExactSumSquares;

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
