//! Views: a layout plus a borrow. This is the only door from slices to pointers.

mod access;
mod compare;
mod construct;
mod cursor;
mod debug;
mod destination;
mod geometry;
mod index;
mod iter;
#[cfg(feature = "alloc")]
mod parts;
mod reinterpret;
mod subviews;

use core::marker::PhantomData;
use core::ptr::NonNull;

#[cfg(feature = "alloc")]
pub(crate) use self::{debug::debug_as, destination::Place};
pub use destination::Destination;
pub(crate) use destination::{Target, assume_init};
pub(crate) use index::{index_views, out_of_range};
pub use iter::{Iter, IterMut};
pub use subviews::{Subviews, SubviewsMut};

use crate::layout::{Fixed, LayoutOf, Rank};

/// A shared view of `N` axes. See [`ViewOf`] for its methods.
pub type View<'a, T, const N: usize> = ViewOf<'a, T, Fixed<N>>;

/// A mutable view of `N` axes. See [`ViewMutOf`] for its methods.
pub type ViewMut<'a, T, const N: usize> = ViewMutOf<'a, T, Fixed<N>>;

/// Strided elements borrowed like a `&'a [T]`, usually named as [`View`].
///
/// Strides may be negative, zero, or any number of bytes that keeps `T` aligned. Only the elements
/// are borrowed: no operation touches the gaps between them. Views are for ordinary memory, never
/// for device registers.
///
/// ```
/// use stridekit::{View, reduce::Max};
///
/// let data = [1, 2, 3, 4, 5, 6];
/// let transposed = View::new(&data, [2, 3])?.permute([1, 0])?;
///
/// let mut out = [0; 6];
/// transposed.copy_into_slice(&mut out)?;
/// assert_eq!(out, [1, 4, 2, 5, 3, 6]);
/// assert_eq!(transposed.reduce(Max)?, 6);
/// # Ok::<(), stridekit::Error>(())
/// ```
// Invariant: `first` is aligned, and for every index within the shape, `first` plus that index's
// offset is an aligned `T` in `first`'s allocation that may be read through `&T` for `'a`.
pub struct ViewOf<'a, T, R: Rank> {
    first: NonNull<T>,
    layout: LayoutOf<R>,
    borrow: PhantomData<&'a T>,
}

/// Strided elements borrowed like a `&'a mut [T]`, usually named as [`ViewMut`].
///
/// No two indices reach the same memory. Methods that make a new view consume this one; call
/// [`view_mut`](Self::view_mut) first to keep it, and [`view`](Self::view) to copy, map or reduce it.
///
/// ```
/// use stridekit::{ViewMut, s};
///
/// let mut data = [0; 6];
/// let mut image = ViewMut::new(&mut data, [2, 3])?;
/// image.view_mut().slice(s![.., 1..])?.fill(7);
/// image[[1, 0]] = 1;
/// assert_eq!(data, [0, 7, 7, 1, 7, 7]);
/// # Ok::<(), stridekit::Error>(())
/// ```
// Invariant: that of `ViewOf`; besides, the elements are disjoint and only this view may use them.
pub struct ViewMutOf<'a, T, R: Rank> {
    first: NonNull<T>,
    layout: LayoutOf<R>,
    borrow: PhantomData<&'a mut T>,
}

// SAFETY: a shared view gives out only `&T`, and its layout is `Send` and `Sync`.
unsafe impl<T: Sync, R: Rank> Send for ViewOf<'_, T, R> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync, R: Rank> Sync for ViewOf<'_, T, R> {}
// SAFETY: a mutable view is the only way to its elements, as a `&mut [T]` is.
unsafe impl<T: Send, R: Rank> Send for ViewMutOf<'_, T, R> {}
// SAFETY: through a shared reference, a mutable view gives out only `&T`.
unsafe impl<T: Sync, R: Rank> Sync for ViewMutOf<'_, T, R> {}

impl<T, R: Rank> Clone for ViewOf<'_, T, R> {
    #[inline]
    fn clone(&self) -> Self {
        Self { first: self.first, layout: self.layout.clone(), borrow: PhantomData }
    }
}

impl<T, const N: usize> Copy for ViewOf<'_, T, Fixed<N>> {}
