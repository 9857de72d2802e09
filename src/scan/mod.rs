//! Running sums, products and extremes along an axis.
//!
//! Pass [`Sum`], [`Prod`], [`Min`] or [`Max`] to [`scan_into`](ViewOf::scan_into), bare or within
//! [`Exclusive`] and [`Reverse`]. Each result has that reduction's type, accuracy and range, and the same
//! bits on every target and in every layout.

// Each imports only from those above it.
mod steps;

mod redo;

mod walk;

use self::steps::Steps;
use crate::Error;
use crate::element::{Element, Greatest, Least, Monoid, Plus, Times};
use crate::layout::Rank;
use crate::nest::{Loop, bind};
use crate::reduce::{Max, Min, Prod, Sum};
use crate::view::{Destination, Target, ViewOf};

/// A reduction that can be run along an axis of elements of type `T`. This trait is sealed.
#[expect(private_bounds, reason = "the seal")]
pub trait Scan<T>: Joins + Copy {
    /// The type of each result.
    type Output: Element;
}

/// The private half of [`Scan`].
pub(crate) trait Joins {
    type Join: Monoid;
    const EXCLUSIVE: bool = false;
    const REVERSE: bool = false;
}

/// Leaves each element out of its own result. The first is then 0 for a sum, 1 for a product, and for an
/// extreme the value that loses to all: an infinity, or an end of the integers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Exclusive<Op>(pub Op);

/// Runs from the end of the axis to its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Reverse<Op>(pub Op);

macro_rules! scans {
    ($($op:ty: $join:ty, $output:ty;)*) => {$(
        impl<T: Element> Scan<T> for $op {
            type Output = $output;
        }

        impl Joins for $op {
            type Join = $join;
        }
    )*};
}

scans! {
    Sum: Plus, T::Sum;
    Prod: Times, T::Sum;
    Min: Least, T;
    Max: Greatest, T;
}

impl<T, Op: Scan<T>> Scan<T> for Exclusive<Op> {
    type Output = Op::Output;
}

impl<Op: Joins> Joins for Exclusive<Op> {
    type Join = Op::Join;
    const EXCLUSIVE: bool = true;
    const REVERSE: bool = Op::REVERSE;
}

impl<T, Op: Scan<T>> Scan<T> for Reverse<Op> {
    type Output = Op::Output;
}

impl<Op: Joins> Joins for Reverse<Op> {
    type Join = Op::Join;
    const EXCLUSIVE: bool = Op::EXCLUSIVE;
    const REVERSE: bool = !Op::REVERSE;
}

impl<T: Element, R: Rank> ViewOf<'_, T, R> {
    /// Writes at each position `op` of the elements up to it along `axis`, as ONNX's CumSum does for a sum.
    ///
    /// A running float sum of elements that are not negative never falls, and a zero leaves it as it is.
    ///
    /// # Errors
    /// [`Error::AxisOutOfRange`] for `axis`, and those of [`copy_into`](Self::copy_into) for `dst`.
    ///
    /// # Examples
    /// ```
    /// use stridekit::scan::{Exclusive, Reverse};
    /// use stridekit::{View, reduce::Sum};
    ///
    /// let lengths = View::new(&[3u8, 1, 4], [3])?;
    /// let mut sums = [0u64; 3];
    /// lengths.scan_into(&mut sums, Sum, 0)?;
    /// assert_eq!(sums, [3, 4, 8]);
    /// lengths.scan_into(&mut sums, Exclusive(Reverse(Sum)), 0)?;
    /// assert_eq!(sums, [5, 4, 0]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn scan_into<Op: Scan<T>>(
        &self,
        dst: &mut (impl Destination<Op::Output> + ?Sized),
        op: Op,
        axis: usize,
    ) -> Result<(), Error> {
        // SAFETY: a destination's elements are `Op::Output`s.
        unsafe { self.scan_to(dst.target(), op, axis) }
    }

    /// # Safety
    /// `dst`'s elements must be places for an `Op::Output`.
    #[inline]
    pub(crate) unsafe fn scan_to<Op: Scan<T>>(
        &self,
        dst: Target<'_>,
        _: Op,
        axis: usize,
    ) -> Result<(), Error> {
        let (mut nest, mut first) =
            (R::store(self.rank(), Loop::ONCE), [dst.first, self.address()]);
        if let Some(mut lane) = bind::lanes(nest.as_mut(), dst.layout, self.dims(), axis)? {
            if Op::REVERSE {
                lane.reverse(&mut first);
            }
            // SAFETY: `bind` has checked that the loops pair the elements of the two, and `dst`'s exclusive borrow
            // keeps them apart.
            unsafe {
                walk::run::<Steps<T, Op::Output, Op::Join>>(
                    lane,
                    nest.as_mut(),
                    first,
                    Op::EXCLUSIVE,
                )
            }
        }
        Ok(())
    }
}
