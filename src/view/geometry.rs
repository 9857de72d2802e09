//! New views of the same memory.

use core::marker::PhantomData;

use super::{ViewMutOf, ViewOf};
use crate::Error;
use crate::layout::{AddAxis, Dims, DimsMut, Rank, RemoveAxis, Shape, Slice, transform};

/// The operations that never repeat an element, and so suit both kinds of view. A shared view is
/// borrowed by them and a mutable one is consumed.
macro_rules! geometry {
    ($view:ident, $receiver:ty) => {
        impl<'a, T, R: Rank> $view<'a, T, R> {
            /// Reorders the axes: new axis `i` is old axis `axes[i]`, as in NumPy's `transpose`.
            ///
            /// ```
            /// let hwc = stridekit::View::new(&[0u8; 24], [2, 4, 3])?;
            /// assert_eq!(hwc.permute([2, 0, 1])?.shape(), [3, 2, 4]);
            /// # Ok::<(), stridekit::Error>(())
            /// ```
            #[inline]
            pub fn permute(self: $receiver, axes: R::List<'_, usize>) -> Result<Self, Error> {
                self.derive(self.rank(), |old, new| transform::permute(old, new, axes.as_ref()))
            }

            /// Reverses the order of the axes, as NumPy's `.T` does.
            ///
            /// ```
            /// let matrix = stridekit::View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?;
            /// assert!(matrix.transpose().iter().eq(&[1, 4, 2, 5, 3, 6]));
            /// # Ok::<(), stridekit::Error>(())
            /// ```
            #[inline]
            #[must_use = "this makes a view, and moves nothing"]
            pub fn transpose(self: $receiver) -> Self {
                $view { first: self.first, layout: self.layout.transposed(), borrow: PhantomData }
            }

            /// Reverses `axis`.
            ///
            /// ```
            /// let matrix = stridekit::View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?;
            /// assert!(matrix.flip(1)?.iter().eq(&[3, 2, 1, 6, 5, 4]));
            /// # Ok::<(), stridekit::Error>(())
            /// ```
            #[inline]
            pub fn flip(self: $receiver, axis: usize) -> Result<Self, Error> {
                self.derive(self.rank(), |old, new| transform::flip(old, new, axis))
            }

            /// Rotates by quarter turns in the plane of `axes`, as NumPy's `rot90` does.
            ///
            /// For an image with `axes` as `[rows, columns]`, positive `turns` are
            /// **counter-clockwise** and negative ones clockwise.
            ///
            /// ```
            /// let matrix = stridekit::View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?;
            /// let clockwise = matrix.rotate90(-1, [0, 1])?;
            /// assert!(clockwise.iter().eq(&[4, 1, 5, 2, 6, 3]));
            /// # Ok::<(), stridekit::Error>(())
            /// ```
            #[inline]
            pub fn rotate90(self: $receiver, turns: i32, axes: [usize; 2]) -> Result<Self, Error> {
                self.derive(self.rank(), |old, new| transform::rotate90(old, new, turns, axes))
            }

            /// Keeps a [`Slice`] of each axis. The [`s!`](crate::s) macro writes the list.
            ///
            /// ```
            /// use stridekit::{View, s};
            ///
            /// let matrix = View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?;
            /// assert!(matrix.slice(s![1.., ..;2])?.iter().eq(&[4, 6]));
            /// # Ok::<(), stridekit::Error>(())
            /// ```
            #[inline]
            pub fn slice(self: $receiver, slices: R::List<'_, Slice>) -> Result<Self, Error> {
                self.derive(self.rank(), |old, new| transform::slice(old, new, slices.as_ref()))
            }

            /// Cuts `axis` into the positions before `mid` and those from `mid` on.
            ///
            /// ```
            /// let mut data = [0; 6];
            /// let (mut left, mut right) = stridekit::ViewMut::new(&mut data, [2, 3])?.split_at(1, 1)?;
            /// left.fill(1);
            /// right.fill(2);
            /// assert_eq!(data, [1, 2, 2, 1, 2, 2]);
            /// # Ok::<(), stridekit::Error>(())
            /// ```
            #[inline]
            pub fn split_at(
                self: $receiver,
                axis: usize,
                mid: usize,
            ) -> Result<(Self, Self), Error> {
                let part = |second| {
                    self.derive(self.rank(), |old, new| {
                        transform::split(old, new, axis, mid, second)
                    })
                };
                Ok((part(false)?, part(true)?))
            }

            /// Gives the elements another shape, keeping their row-major order.
            ///
            /// It never copies: where no strides can express the result, it returns
            /// [`Error::NeedsCopy`].
            ///
            /// ```
            /// let matrix = stridekit::View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?;
            /// assert_eq!(matrix.reshape([3, 2])?[[2, 0]], 5);
            /// assert!(matrix.permute([1, 0])?.reshape([6]).is_err());
            /// # Ok::<(), stridekit::Error>(())
            /// ```
            #[inline]
            pub fn reshape<S: Shape>(
                self: $receiver,
                shape: S,
            ) -> Result<$view<'a, T, S::Rank>, Error> {
                let shape = shape.as_ref();
                self.derive(shape.len(), |old, new| {
                    transform::reshape(old, new, shape, size_of::<T>())
                })
            }

            /// Keeps position `index` of `axis`, and drops that axis.
            ///
            /// ```
            /// let matrix = stridekit::View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?;
            /// assert!(matrix.index_axis(1, 2)?.iter().eq(&[3, 6]));
            /// # Ok::<(), stridekit::Error>(())
            /// ```
            #[inline]
            pub fn index_axis(
                self: $receiver,
                axis: usize,
                index: usize,
            ) -> Result<$view<'a, T, R::Smaller>, Error>
            where
                R: RemoveAxis,
            {
                let rank = self.rank().saturating_sub(1);
                self.derive(rank, |old, new| transform::index_axis(old, new, axis, index))
            }

            /// Adds an axis of length 1, which becomes axis number `axis`.
            #[inline]
            pub fn insert_axis(
                self: $receiver,
                axis: usize,
            ) -> Result<$view<'a, T, R::Larger>, Error>
            where
                R: AddAxis,
            {
                let rank = self.rank().saturating_add(1);
                self.derive(rank, |old, new| transform::insert_axis(old, new, axis))
            }

            /// Turns a last axis of `K` adjacent elements into elements of `[T; K]`, such as
            /// channels into pixels. [`unpack`](Self::unpack) is the inverse.
            ///
            /// ```
            /// let matrix = stridekit::View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?;
            /// assert_eq!(matrix.pack::<3>()?[[1]], [4, 5, 6]);
            /// # Ok::<(), stridekit::Error>(())
            /// ```
            #[inline]
            pub fn pack<const K: usize>(
                self: $receiver,
            ) -> Result<$view<'a, [T; K], R::Smaller>, Error>
            where
                R: RemoveAxis,
            {
                let rank = self.rank().saturating_sub(1);
                self.derive(rank, |old, _| transform::pack(old, K, size_of::<T>()))
            }

            /// The view that `transform` describes. That must reach only this view's elements,
            /// which are then a `U` each; for mutable views, each at most once over all results.
            #[inline]
            fn derive<U, Q: Rank>(
                &self,
                rank: usize,
                transform: impl FnOnce(Dims<'_>, DimsMut<'_>) -> Result<isize, Error>,
            ) -> Result<$view<'a, U, Q>, Error> {
                let (layout, offset) = self.layout.derive(rank, transform)?;
                // SAFETY: the offset is 0 or that of one of this view's elements.
                let first = unsafe { self.first.byte_offset(offset) }.cast();
                Ok($view { first, layout, borrow: PhantomData })
            }
        }

        impl<'a, T, const K: usize, R: AddAxis> $view<'a, [T; K], R> {
            /// Turns elements of `[T; K]` into a last axis of length `K`, such as pixels into
            /// channels. [`pack`](Self::pack) is the inverse.
            #[inline]
            pub fn unpack(self: $receiver) -> Result<$view<'a, T, R::Larger>, Error> {
                let rank = self.rank().saturating_add(1);
                self.derive(rank, |old, new| transform::unpack(old, new, K, size_of::<T>()))
            }
        }
    };
}

geometry!(ViewOf, &Self);
geometry!(ViewMutOf, Self);

impl<'a, T, R: Rank> ViewOf<'a, T, R> {
    /// Repeats the elements to fill `shape`, by NumPy's rules: last axes are aligned, and each
    /// old length is either 1 or the new one.
    ///
    /// ```
    /// use stridekit::View;
    ///
    /// let rows = View::new(&[1, 2, 3], [3])?.broadcast([2, 3])?;
    /// assert!(rows.iter().eq(&[1, 2, 3, 1, 2, 3]));
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn broadcast<S: Shape>(&self, shape: S) -> Result<ViewOf<'a, T, S::Rank>, Error> {
        let shape = shape.as_ref();
        self.derive(shape.len(), |old, new| transform::broadcast(old, new, shape, size_of::<T>()))
    }

    /// Every run of `window` neighbours along `axis`, as NumPy's `sliding_window_view` gives them:
    /// `axis` then counts the windows, and a new last axis runs through each.
    ///
    /// ```
    /// use stridekit::{View, reduce::Max, s};
    ///
    /// let pairs = View::new(&[3, 1, 4, 1, 5, 9], [6])?.windows(0, 2)?.slice(s![..;2, ..])?;
    /// let mut pooled = [0; 3];
    /// pairs.reduce_into(&mut pooled, Max, &[1])?;
    /// assert_eq!(pooled, [3, 4, 9]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn windows(&self, axis: usize, window: usize) -> Result<ViewOf<'a, T, R::Larger>, Error>
    where
        R: AddAxis,
    {
        let rank = self.rank().saturating_add(1);
        self.derive(rank, |old, new| transform::windows(old, new, axis, window, size_of::<T>()))
    }
}
