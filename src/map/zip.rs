//! Applying a closure to the elements of several views.

use super::drive::run;
use super::operands::{In, Out};
use super::pixels::{Room, assign};
use crate::Error;
use crate::layout::Rank;
use crate::nest::{Loop, bind};
use crate::view::{Destination, Target, ViewOf};

/// Makes `$nest` a loop for each axis, in a store of whichever rank is highest.
macro_rules! nest_of_highest_rank {
    ($nest:ident: $($store:ident = $kind:ty: $rank:expr),*; $last_kind:ty: $last:expr) => {
        let rank = $last$(.max($rank))*;
        let ($(mut $store,)* mut otherwise);
        let $nest = $(if $rank == rank {
            $store = <$kind>::store(rank, Loop::ONCE);
            $store.as_mut()
        } else)* {
            otherwise = <$last_kind>::store(rank, Loop::ONCE);
            otherwise.as_mut()
        };
    };
}

impl<T, R: Rank> ViewOf<'_, T, R> {
    /// Writes `f` of each pair of elements to `dst`, and drops what was there.
    ///
    /// Both operands are broadcast by NumPy's rules: to a [`ViewMut`](crate::ViewMut)'s shape, or
    /// against each other when `dst` is a slice. Order, panics and copies are as in
    /// [`map_into`](Self::map_into).
    ///
    /// # Errors
    /// - [`Error::Broadcast`] if an operand does not broadcast to the result's shape.
    /// - [`Error::EmptyDestination`] if `dst` is an empty view and neither operand is.
    /// - [`Error::RankMismatch`] if `dst` is a view with fewer axes than an operand.
    /// - [`Error::LengthMismatch`] if it is a slice of another length than the result, or
    ///   [`Error::Overflow`] if that length does not fit `isize`.
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    ///
    /// // Interleaved pixels become planes, with each channel's own offset removed, in one pass.
    /// let planes = View::new(&[10u8, 20, 30, 11, 22, 33], [2, 3])?.permute([1, 0])?;
    /// let offsets = View::new(&[10.0, 20.0, 30.0], [3, 1])?;
    /// let mut out = [0f32; 6];
    /// planes.zip_into(&offsets, &mut out, |&x, offset| f32::from(x) - offset)?;
    /// assert_eq!(out, [0.0, 1.0, 0.0, 2.0, 0.0, 3.0]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn zip_into<B, Q: Rank, U>(
        &self,
        other: &ViewOf<'_, B, Q>,
        dst: &mut (impl Destination<U> + ?Sized),
        f: impl FnMut(&T, &B) -> U,
    ) -> Result<(), Error> {
        // SAFETY: a destination's elements are valid `U`s that may be overwritten.
        unsafe { self.zip_to(other, ranked(dst), f, assign()) }
    }

    /// Like [`zip_into`](Self::zip_into), for three operands.
    ///
    /// # Errors
    /// Those of [`zip_into`](Self::zip_into).
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    ///
    /// // A scale and an offset for each of two interleaved channels.
    /// let samples = View::new(&[1, 2, 3, 4], [2, 2])?;
    /// let (scales, offsets) = (View::new(&[10, 100], [2])?, View::new(&[1, 2], [2])?);
    /// let mut out = [0; 4];
    /// samples.zip3_into(&scales, &offsets, &mut out, |x, scale, offset| x * scale + offset)?;
    /// assert_eq!(out, [11, 202, 31, 402]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn zip3_into<B, Q: Rank, C, P: Rank, U>(
        &self,
        second: &ViewOf<'_, B, Q>,
        third: &ViewOf<'_, C, P>,
        dst: &mut (impl Destination<U> + ?Sized),
        f: impl FnMut(&T, &B, &C) -> U,
    ) -> Result<(), Error> {
        // SAFETY: a destination's elements are valid `U`s that may be overwritten.
        unsafe { self.zip3_to(second, third, ranked(dst), f, assign()) }
    }

    /// # Safety
    /// As for [`map_to`](Self::map_to). `D` has room for the axes of `dst`.
    #[inline(always)]
    pub(crate) unsafe fn zip_to<B, Q: Rank, U, D: Rank>(
        &self,
        other: &ViewOf<'_, B, Q>,
        (dst, _): Ranked<'_, D>,
        mut f: impl FnMut(&T, &B) -> U,
        put: impl Fn(*mut U, U) + Copy,
    ) -> Result<(), Error> {
        nest_of_highest_rank!(nest: a = R: self.rank(), b = Q: other.rank(); D: dst.layout.rank());
        if bind::broadcast(nest, dst.layout, [self.dims(), other.dims()])? != 0 {
            // SAFETY: `bind` has checked that the nest reaches the views' elements and each of
            // `dst`'s, whose exclusive borrow keeps them apart. `f` cannot keep its references.
            unsafe {
                let first = [dst.first, self.address(), other.address()];
                run::<3, (Out<U>, In<T>, In<B>), U>(
                    nest,
                    first,
                    #[inline(always)]
                    move |[_, x, y]| f(Room::new().lend::<_, U>(x), Room::new().lend::<_, U>(y)),
                    put,
                );
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`zip_to`](Self::zip_to).
    #[inline(always)]
    pub(crate) unsafe fn zip3_to<B, Q: Rank, C, P: Rank, U, D: Rank>(
        &self,
        second: &ViewOf<'_, B, Q>,
        third: &ViewOf<'_, C, P>,
        (dst, _): Ranked<'_, D>,
        mut f: impl FnMut(&T, &B, &C) -> U,
        put: impl Fn(*mut U, U) + Copy,
    ) -> Result<(), Error> {
        nest_of_highest_rank!(
            nest: a = R: self.rank(), b = Q: second.rank(), c = P: third.rank(); D: dst.layout.rank()
        );
        if bind::broadcast(nest, dst.layout, [self.dims(), second.dims(), third.dims()])? != 0 {
            // SAFETY: as in `zip_to`.
            unsafe {
                let first = [dst.first, self.address(), second.address(), third.address()];
                run::<4, (Out<U>, In<T>, In<B>, In<C>), U>(
                    nest,
                    first,
                    #[inline(always)]
                    move |[_, x, y, z]| {
                        f(
                            Room::new().lend::<_, U>(x),
                            Room::new().lend::<_, U>(y),
                            Room::new().lend::<_, U>(z),
                        )
                    },
                    put,
                );
            }
        }
        Ok(())
    }
}

/// A destination, and a rank with room for its axes.
type Ranked<'a, R> = (Target<'a>, core::marker::PhantomData<R>);

#[inline(always)]
fn ranked<'a, U: 'a, D: Destination<U> + ?Sized>(dst: &'a mut D) -> Ranked<'a, D::Rank> {
    (dst.target(), core::marker::PhantomData)
}
