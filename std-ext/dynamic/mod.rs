//! Views and layouts whose rank is known only at run time.

mod convert;
mod rank;

use core::ptr::NonNull;

pub use rank::Dyn;

use crate::Error;
use crate::layout::LayoutOf;
use crate::view::{ViewMutOf, ViewOf, index_views};

// By an array, a slice or a `Vec` of positions.
index_views!([I: AsRef<[usize]>] Dyn, I, I::as_ref);

/// A shared view of any rank from 0 to 64. See [`ViewOf`] for its methods.
///
/// They take and return slices where those of a [`View`](crate::View) have arrays. A list of the
/// wrong length is an [`Error::RankMismatch`], or `None` from [`get`](ViewOf::get).
///
/// ```
/// use stridekit::DynView;
///
/// let data = [1, 2, 3, 4, 5, 6];
/// let transposed = DynView::new(&data, &[2, 3])?.permute(&[1, 0])?;
/// assert_eq!(transposed.shape(), [3, 2]);
/// assert_eq!(transposed[[2, 0]], 3);
/// # Ok::<(), stridekit::Error>(())
/// ```
pub type DynView<'a, T> = ViewOf<'a, T, Dyn>;

/// A mutable view of any rank from 0 to 64. See [`ViewMutOf`] for its methods.
pub type DynViewMut<'a, T> = ViewMutOf<'a, T, Dyn>;

/// The shape and byte strides of a view of any rank. See [`LayoutOf`] for its methods.
pub type DynLayout = LayoutOf<Dyn>;

impl<'a, T> ViewOf<'a, T, Dyn> {
    /// Views `data` in row-major order. Its length must be exactly the product of `shape`.
    #[inline]
    pub fn new(data: &'a [T], shape: &[usize]) -> Result<Self, Error> {
        let layout = DynLayout::dense(shape, size_of::<T>(), data.len())?;
        // SAFETY: the layout reaches exactly the elements of `data`.
        Ok(unsafe { Self::from_layout(NonNull::from_ref(data).cast(), layout) })
    }
}

impl<'a, T> ViewMutOf<'a, T, Dyn> {
    /// Views `data` in row-major order. Its length must be exactly the product of `shape`.
    #[inline]
    pub fn new(data: &'a mut [T], shape: &[usize]) -> Result<Self, Error> {
        let layout = DynLayout::dense(shape, size_of::<T>(), data.len())?;
        // SAFETY: the layout reaches each element of `data` once, and nothing else.
        Ok(unsafe { Self::from_layout(NonNull::from_mut(data).cast(), layout) })
    }
}
