//! Iteration over the lanes of a view, and over the positions of an axis.

use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::cursor::Cursor;
use super::{ViewMutOf, ViewOf};
use crate::Error;
use crate::layout::{Fixed, LayoutOf, Rank, RemoveAxis, transform};

/// Yields where each of some disjoint parts of a view starts. They have one layout, of rank `Q`.
struct Parts<R: Rank, Q: Rank> {
    starts: Cursor<R>,
    layout: LayoutOf<Q>,
}

impl<R: Rank> Parts<R, Fixed<1>> {
    #[inline]
    fn lanes(first: *mut u8, whole: &LayoutOf<R>, axis: usize) -> Result<Self, Error> {
        let (layout, _) = whole.derive(1, |old, new| transform::only_axis(old, new, axis))?;
        let (starts, _) =
            whole.derive(whole.rank(), |old, new| transform::collapse(old, new, axis))?;
        Ok(Self { starts: Cursor::new(first, &starts), layout })
    }
}

impl<Q: Rank> Parts<Fixed<1>, Q> {
    #[inline]
    fn along<R: Rank>(first: *mut u8, whole: &LayoutOf<R>, axis: usize) -> Result<Self, Error> {
        let (starts, _) = whole.derive(1, |old, new| transform::only_axis(old, new, axis))?;
        let rank = whole.rank().saturating_sub(1);
        let (layout, _) = whole.derive(rank, |old, new| transform::without_axis(old, new, axis))?;
        Ok(Self { starts: Cursor::new(first, &starts), layout })
    }
}

/// Views of rank `Q`, at the positions of `R` axes of a view. See [`lanes`](ViewOf::lanes) and
/// [`axis_iter`](ViewOf::axis_iter).
#[must_use = "iterators are lazy"]
pub struct Subviews<'a, T, R: Rank, Q: Rank>(Parts<R, Q>, PhantomData<&'a T>);

/// Like [`Subviews`], for writing. See [`lanes_mut`](ViewMutOf::lanes_mut) and
/// [`axis_iter_mut`](ViewMutOf::axis_iter_mut).
#[must_use = "iterators are lazy"]
pub struct SubviewsMut<'a, T, R: Rank, Q: Rank>(Parts<R, Q>, PhantomData<&'a mut T>);

impl<'a, T, R: Rank> ViewOf<'a, T, R> {
    /// The views of one axis that run along `axis`, in the row-major order of the other axes.
    ///
    /// # Errors
    /// [`Error::AxisOutOfRange`] if there is no such axis.
    ///
    /// # Examples
    /// ```
    /// let matrix = stridekit::View::new(&[1, 2, 3, 4, 5, 6], [2, 3])?;
    /// assert!(matrix.lanes(0)?.map(|column| column[[0]] * column[[1]]).eq([4, 10, 18]));
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn lanes(&self, axis: usize) -> Result<Subviews<'a, T, R, Fixed<1>>, Error> {
        Ok(Subviews(Parts::lanes(self.address(), &self.layout, axis)?, PhantomData))
    }

    /// What [`index_axis`](Self::index_axis) gives for each position of `axis`, in order.
    ///
    /// # Errors
    /// [`Error::AxisOutOfRange`] if there is no such axis.
    ///
    /// # Examples
    /// ```
    /// let batch = stridekit::View::new(&[1, 2, 3, 4, 5, 6, 7, 8], [2, 2, 2])?;
    /// assert!(batch.axis_iter(0)?.map(|image| image[[1, 0]]).eq([3, 7]));
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn axis_iter(&self, axis: usize) -> Result<Subviews<'a, T, Fixed<1>, R::Smaller>, Error>
    where
        R: RemoveAxis,
    {
        Ok(Subviews(Parts::along(self.address(), &self.layout, axis)?, PhantomData))
    }
}

impl<T, R: Rank> ViewMutOf<'_, T, R> {
    /// Like [`lanes`](ViewOf::lanes), for writing.
    ///
    /// # Errors
    /// [`Error::AxisOutOfRange`] if there is no such axis.
    ///
    /// # Examples
    /// ```
    /// let mut data = [3, 1, 2, 9, 8, 7];
    /// for mut row in stridekit::ViewMut::new(&mut data, [2, 3])?.lanes_mut(1)? {
    ///     row.as_mut_slice().expect("rows are dense").sort_unstable();
    /// }
    /// assert_eq!(data, [1, 2, 3, 7, 8, 9]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn lanes_mut(&mut self, axis: usize) -> Result<SubviewsMut<'_, T, R, Fixed<1>>, Error> {
        Ok(SubviewsMut(Parts::lanes(self.address(), &self.layout, axis)?, PhantomData))
    }

    /// Like [`axis_iter`](ViewOf::axis_iter), for writing.
    ///
    /// # Errors
    /// [`Error::AxisOutOfRange`] if there is no such axis.
    #[inline]
    pub fn axis_iter_mut(
        &mut self,
        axis: usize,
    ) -> Result<SubviewsMut<'_, T, Fixed<1>, R::Smaller>, Error>
    where
        R: RemoveAxis,
    {
        Ok(SubviewsMut(Parts::along(self.address(), &self.layout, axis)?, PhantomData))
    }
}

macro_rules! iterator {
    ($iter:ident, $view:ident, $send:ident) => {
        impl<'a, T, R: Rank, Q: Rank> Iterator for $iter<'a, T, R, Q> {
            type Item = $view<'a, T, Q>;

            // The parts are elements of a view that lends them this way for `'a`. Each is yielded once,
            // and those of a mutable view are disjoint. An empty view has strides of 0, so its parts
            // start where it does.
            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                let first = NonNull::new(self.0.starts.next()?)?;
                Some($view { first, layout: self.0.layout.clone(), borrow: PhantomData })
            }

            #[inline]
            fn nth(&mut self, n: usize) -> Option<Self::Item> {
                self.0.starts.skip(n);
                self.next()
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.0.starts.left(), Some(self.0.starts.left()))
            }
        }

        impl<T, R: Rank, Q: Rank> ExactSizeIterator for $iter<'_, T, R, Q> {}
        impl<T, R: Rank, Q: Rank> FusedIterator for $iter<'_, T, R, Q> {}

        impl<T, R: Rank, Q: Rank> fmt::Debug for $iter<'_, T, R, Q> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($iter)).field("len", &self.len()).finish_non_exhaustive()
            }
        }

        // SAFETY: the iterator holds the borrow of the view that made it, under the same bound.
        unsafe impl<T: $send, R: Rank, Q: Rank> Send for $iter<'_, T, R, Q> {}
        // SAFETY: through a shared reference the iterator gives out at most `&T`.
        unsafe impl<T: Sync, R: Rank, Q: Rank> Sync for $iter<'_, T, R, Q> {}
    };
}

iterator!(Subviews, ViewOf, Sync);
iterator!(SubviewsMut, ViewMutOf, Send);

impl<T, R: Rank, Q: Rank> Clone for Subviews<'_, T, R, Q> {
    fn clone(&self) -> Self {
        Self(Parts { starts: self.0.starts.clone(), layout: self.0.layout.clone() }, PhantomData)
    }
}
