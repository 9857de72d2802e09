//! Changing a view's own elements.

use super::drive::run;
use super::operands::{In, InOut, InPlace};
use super::pixels::Room;
use crate::Error;
use crate::layout::Rank;
use crate::nest::{self, Loop, Pointers, bind};
use crate::view::{ViewMutOf, ViewOf};

impl<T, R: Rank> ViewMutOf<'_, T, R> {
    /// Calls `f` on each element, in an unspecified order.
    ///
    /// ```
    /// use stridekit::{ViewMut, s};
    ///
    /// let mut data = [1, 2, 3, 4];
    /// ViewMut::new(&mut data, [4])?.slice(s![..;2])?.map_in_place(|x| *x *= 10);
    /// assert_eq!(data, [10, 2, 30, 4]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn map_in_place(&mut self, mut f: impl FnMut(&mut T)) {
        if self.is_empty() {
            return;
        }
        let mut nest = R::store(self.rank(), Loop::ONCE);
        nest::over(nest.as_mut(), self.dims());
        // SAFETY: the nest reaches each element once, and `&mut self` excludes every other access.
        unsafe {
            let make = move |[x]: Pointers<1>| f(&mut *x.cast());
            run::<1, (InPlace<T>,), ()>(nest.as_mut(), [self.address()], make, |_, ()| {});
        }
    }

    /// Calls `f` on each element and the one at its position in `other`, in an unspecified order.
    ///
    /// `other` is broadcast to this view's shape by NumPy's rules. Its reference may point to a copy,
    /// as in [`map_into`](ViewOf::map_into). The mutable one never does.
    ///
    /// # Errors
    /// - [`Error::Broadcast`] or [`Error::RankMismatch`] if `other` does not broadcast to this shape.
    /// - [`Error::EmptyDestination`] if this view is empty and `other` is not.
    ///
    /// # Examples
    /// ```
    /// use stridekit::{View, ViewMut};
    ///
    /// let mut rows = [1, 2, 3, 4];
    /// ViewMut::new(&mut rows, [2, 2])?.zip_in_place(&View::new(&[10, 20], [2])?, |x, y| *x += y)?;
    /// assert_eq!(rows, [11, 22, 13, 24]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn zip_in_place<B, Q: Rank>(
        &mut self,
        other: &ViewOf<'_, B, Q>,
        mut f: impl FnMut(&mut T, &B),
    ) -> Result<(), Error> {
        let mut nest = R::store(self.rank(), Loop::ONCE);
        if bind::in_place(nest.as_mut(), self.dims(), other.dims())? != 0 {
            // SAFETY: `bind` has checked that the nest reaches `other`'s elements, and each of this
            // view's once. `&mut self` excludes every other access, and `f` cannot keep its references.
            unsafe {
                let first = [self.address(), other.address()];
                run::<2, (InPlace<T>, In<B>), ()>(
                    nest.as_mut(),
                    first,
                    #[inline(always)]
                    move |[x, y]| f(&mut *x.cast(), Room::new().lend::<B, T>(y)),
                    |_, ()| {},
                );
            }
        }
        Ok(())
    }

    /// Sets every element to a clone of `value`.
    ///
    /// ```
    /// use stridekit::{ViewMut, s};
    ///
    /// let mut data = [0; 6];
    /// ViewMut::new(&mut data, [2, 3])?.slice(s![.., 1..])?.fill(7);
    /// assert_eq!(data, [0, 7, 7, 0, 7, 7]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        self.map_in_place(move |element| element.clone_from(&value));
    }

    /// Reverses the order of the elements along `axis`. Unlike [`flip`](Self::flip), it moves them.
    ///
    /// # Errors
    /// [`Error::AxisOutOfRange`] if there is no such axis.
    ///
    /// # Examples
    /// ```
    /// let mut image = [1, 2, 3, 4, 5, 6];
    /// stridekit::ViewMut::new(&mut image, [2, 3])?.flip_in_place(1)?;
    /// assert_eq!(image, [3, 2, 1, 6, 5, 4]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn flip_in_place(&mut self, axis: usize) -> Result<(), Error> {
        let (mut nest, first) = (R::store(self.rank(), Loop::ONCE), self.address());
        if let Some(last) = bind::halves(nest.as_mut(), self.dims(), axis)? {
            // SAFETY: the nest pairs distinct elements of this view, and reaches none twice.
            unsafe { swap::<T>(nest.as_mut(), [first, first.wrapping_offset(last)]) };
        }
        Ok(())
    }
}

/// Swaps the two `T`s of each iteration.
///
/// # Safety
/// No loop has length 0. The nest reaches valid `T`s that nothing else uses, and none twice.
#[inline]
pub unsafe fn swap<T>(nest: &mut [Loop<2>], first: Pointers<2>) {
    // SAFETY: passed on from the caller. Swapping cannot panic.
    unsafe {
        let make = |[a, b]: Pointers<2>| core::ptr::swap_nonoverlapping::<T>(a.cast(), b.cast(), 1);
        run::<2, (InOut<T>, InOut<T>), ()>(nest, first, make, |_, ()| {});
    }
}
