//! Applying a closure to every element.

pub(crate) mod kernel;

use core::mem::MaybeUninit;

use crate::Error;
use crate::layout::{Rank, Storage};
use crate::nest::{self, Loop, bind};
use crate::view::{Destination, Target, ViewMutOf, ViewOf};

impl<'a, T, R: Rank> ViewOf<'a, T, R> {
    /// Writes `f` of each element to the same position of `dst`, and drops what was there.
    ///
    /// The order of the calls is unspecified: it follows the memory, not the indices. If `f`
    /// or a drop panics, each element of `dst` holds either its old value or its new one.
    ///
    /// # Errors
    /// Those of [`copy_into`](Self::copy_into). Then `f` has not been called.
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    ///
    /// let mut wide = [0.0; 4];
    /// View::new(&[1u8, 2, 3, 4], [2, 2])?.flip(1)?.map_into(&mut wide, |&x| f32::from(x))?;
    /// assert_eq!(wide, [2.0, 1.0, 4.0, 3.0]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn map_into<U>(
        &self,
        dst: &mut (impl Destination<U> + ?Sized),
        f: impl FnMut(&'a T) -> U,
    ) -> Result<(), Error> {
        // SAFETY: a destination's elements are valid `U`s that may be overwritten. An assignment
        // stores the new value even if dropping the old one panics.
        unsafe { self.map_to(dst.target(), f, |place, value| *place = value) }
    }

    /// Like [`map_into`](Self::map_into), into uninitialised memory of exactly the view's length.
    /// Returns that memory, now initialised in row-major order.
    ///
    /// The caller owns the results. If `f` panics, those made so far are leaked.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] if `dst` has another length.
    ///
    /// # Examples
    /// ```
    /// use core::mem::MaybeUninit;
    /// use stridekit::View;
    ///
    /// let mut spare = [MaybeUninit::uninit(); 3];
    /// let lengths = View::new(&["a", "bcd", ""], [3])?.map_into_uninit(&mut spare, |s| s.len())?;
    /// assert_eq!(lengths, [1, 3, 0]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn map_into_uninit<'d, U>(
        &self,
        dst: &'d mut [MaybeUninit<U>],
        f: impl FnMut(&'a T) -> U,
    ) -> Result<&'d mut [U], Error> {
        // SAFETY: the places are writable `U`s, and `write` does not read them. After `Ok`, every
        // one of them has been written.
        unsafe {
            self.map_to(Target::flat(dst), f, |place, value| place.write(value))?;
            Ok(crate::view::assume_init(dst))
        }
    }

    /// # Safety
    /// `put` must be sound to call once on each element of `dst`, which are places for a `U`.
    #[inline]
    unsafe fn map_to<U>(
        &self,
        dst: Target<'_>,
        mut f: impl FnMut(&'a T) -> U,
        put: impl Fn(*mut U, U) + Copy,
    ) -> Result<(), Error> {
        let mut nest = R::store(self.rank(), Loop::ONCE);
        if bind::unary(nest.as_mut(), dst.layout, self.dims())? != 0 {
            // SAFETY: `bind` has checked that the nest reaches this view's elements, which are
            // readable for `'a`.
            let make = move |[_, x]: nest::Pointers<2>| f(unsafe { &*x.cast() });
            let first = [dst.first, self.as_ptr().cast_mut().cast()];
            kernel::run::<2, T, T, U>(nest.as_mut(), first, make, put);
        }
        Ok(())
    }

    /// Writes `f` of each pair of elements to `dst`, and drops what was there.
    ///
    /// Both operands are broadcast by NumPy's rules: to a [`ViewMut`](crate::ViewMut)'s shape, or
    /// against each other when `dst` is a slice. Order and panics are as in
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
    pub fn zip_into<'b, B, Q: Rank, U>(
        &self,
        other: &ViewOf<'b, B, Q>,
        dst: &mut (impl Destination<U> + ?Sized),
        f: impl FnMut(&'a T, &'b B) -> U,
    ) -> Result<(), Error> {
        self.zip_to(other, dst, f)
    }

    /// `zip_into`, with a name for the destination's type.
    #[inline(always)]
    fn zip_to<'b, B, Q: Rank, U, D: Destination<U> + ?Sized>(
        &self,
        other: &ViewOf<'b, B, Q>,
        dst: &mut D,
        mut f: impl FnMut(&'a T, &'b B) -> U,
    ) -> Result<(), Error> {
        let (dst, a, b) = (dst.target(), self.dims(), other.dims());
        // The nest lives in whichever of the three ranks is highest.
        let rank = dst.layout.rank().max(a.rank()).max(b.rank());
        let (mut in_a, mut in_b, mut in_dst);
        let nest = if a.rank() == rank {
            in_a = R::store(rank, Loop::ONCE);
            in_a.as_mut()
        } else if b.rank() == rank {
            in_b = Q::store(rank, Loop::ONCE);
            in_b.as_mut()
        } else {
            in_dst = D::Rank::store(rank, Loop::ONCE);
            in_dst.as_mut()
        };
        if bind::binary(nest, dst.layout, a, b)? != 0 {
            // SAFETY: `bind` has checked that the nest reaches the two views' elements, which are
            // readable for `'a` and `'b`.
            let make = move |[_, x, y]: nest::Pointers<3>| unsafe { f(&*x.cast(), &*y.cast()) };
            // SAFETY: likewise it reaches `dst`'s elements, which are valid `U`s to overwrite.
            let put = |place: *mut U, value| unsafe { *place = value };
            let first =
                [dst.first, self.as_ptr().cast_mut().cast(), other.as_ptr().cast_mut().cast()];
            kernel::run::<3, T, B, U>(nest, first, make, put);
        }
        Ok(())
    }
}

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
        let make = move |[x]: nest::Pointers<1>| f(unsafe { &mut *x.cast() });
        kernel::run::<1, T, T, ()>(nest.as_mut(), [self.as_mut_ptr().cast()], make, |_, ()| {});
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
}
