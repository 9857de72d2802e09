//! Wrappers that change how a reduction treats NaN, ties, empty axes and positions.

use core::marker::PhantomData;

use super::names::{ArgMax, ArgMin};
use crate::element::{Greatest, Least, Monoid};
use crate::reduce::kernel::search::IndexType;

/// Leaves out the elements that are NaN, as NumPy's `nanmax` and its kin do.
///
/// | Around | Where every element is NaN |
/// |---|---|
/// | [`Min`](crate::reduce::Min), [`Max`](crate::reduce::Max), [`MinMax`](crate::reduce::MinMax) | NaN |
/// | [`ArgMin`], [`ArgMax`] | [`Error::AllNan`](crate::Error::AllNan), and no result is written |
/// | [`Sum`](crate::reduce::Sum), [`Prod`](crate::reduce::Prod) | 0 and 1 |
/// | [`Mean`](crate::reduce::Mean), [`Var`](crate::reduce::Var), [`Std`](crate::reduce::Std) | NaN |
///
/// A sum or a mean of zeros is then +0, even if no axis is reduced. A variance or a deviation of no
/// more than `ddof` numbers is NaN.
///
/// ```
/// use stridekit::View;
/// use stridekit::reduce::{ArgMax, Mean, SkipNan};
///
/// let readings = View::new(&[1.0, f32::NAN, 5.0], [3])?;
/// assert_eq!(readings.reduce(SkipNan(Mean))?, 3.0);
/// assert_eq!(readings.reduce(SkipNan(ArgMax))?, 2);
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct SkipNan<Op>(pub Op);

/// Makes [`ArgMin`] or [`ArgMax`] give the last of tied positions, or that of the last NaN, as
/// ONNX's `select_last_index` does.
///
/// ```
/// use stridekit::View;
/// use stridekit::reduce::{ArgMax, Last};
///
/// assert_eq!(View::new(&[7, 3, 7, 1], [4])?.reduce(Last(ArgMax))?, 2);
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Last<Op>(pub Op);

/// Joins a value of the result's type to each result, as NumPy's `initial` does. An empty axis then
/// gives that value.
///
/// It goes around [`Min`](crate::reduce::Min), [`Max`](crate::reduce::Max), [`Sum`](crate::reduce::Sum) or
/// [`Prod`](crate::reduce::Prod), with or without [`SkipNan`].
///
/// ```
/// use stridekit::View;
/// use stridekit::reduce::{Initial, Max};
///
/// assert_eq!(View::new(&[-3, -1], [2])?.reduce(Initial(Max, 0))?, 0);
/// assert_eq!(View::<f32, 1>::new(&[], [0])?.reduce(Initial(Max, -1.0))?, -1.0);
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Initial<Op, Value>(pub Op, pub Value);

/// Positions as `u32`, `i32` or `i64`, from [`ArgMax::index_as`] and its kin.
///
/// If the reduced axes have more positions than `I` can hold, the call is refused with
/// [`Error::IndexOverflow`](crate::Error::IndexOverflow), whatever the elements are.
///
/// ```
/// use stridekit::View;
/// use stridekit::reduce::ArgMax;
///
/// let logits = View::new(&[0.1, 0.7, 0.2, 0.9, 0.0, 0.1], [2, 3])?;
/// let mut classes = [0i64; 2];
/// logits.reduce_into(&mut classes, ArgMax.index_as::<i64>(), &[1])?;
/// assert_eq!(classes, [1, 0]);
/// # Ok::<(), stridekit::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct IndexAs<Op, I>(Op, PhantomData<I>);

/// [`ArgMin`] or [`ArgMax`], with any options.
pub(crate) trait Search: Copy + Send + Sync {
    type Join: Monoid;
    const LAST: bool = false;
    const SKIPS: bool = false;
}

impl Search for ArgMin {
    type Join = Least;
}

impl Search for ArgMax {
    type Join = Greatest;
}

impl<Op: Search> Search for Last<Op> {
    type Join = Op::Join;
    const LAST: bool = true;
    const SKIPS: bool = Op::SKIPS;
}

impl<Op: Search> Search for SkipNan<Op> {
    type Join = Op::Join;
    const LAST: bool = Op::LAST;
    const SKIPS: bool = true;
}

macro_rules! index_as {
    ($($op:ident $(<$inner:ident>)?),*) => {$(
        #[allow(private_bounds, reason = "only a search has positions")]
        impl$(<$inner: Search>)? $op$(<$inner>)? {
            /// The same search, with positions of type `I`. See [`IndexAs`].
            #[must_use]
            pub const fn index_as<I: IndexType>(self) -> IndexAs<Self, I> {
                IndexAs(self, PhantomData)
            }
        }
    )*};
}

index_as!(ArgMin, ArgMax, Last<Op>, SkipNan<Op>);
