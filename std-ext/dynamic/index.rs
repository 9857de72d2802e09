//! Indexing with `[]`, by an array, a slice or a `Vec` of positions.

use core::ops::{Index, IndexMut};

use super::{DynView, DynViewMut};
use crate::view::out_of_range;

/// Panics if the index is out of range or has the wrong length; `get` does not.
impl<T, I: AsRef<[usize]>> Index<I> for DynView<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        let index = index.as_ref();
        let Some(element) = self.get(index) else { out_of_range(index, self.shape()) };
        element
    }
}

/// Panics if the index is out of range or has the wrong length; `get` does not.
impl<T, I: AsRef<[usize]>> Index<I> for DynViewMut<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        let index = index.as_ref();
        let Some(element) = self.get(index) else { out_of_range(index, self.shape()) };
        element
    }
}

/// Panics if the index is out of range or has the wrong length; `get_mut` does not.
impl<T, I: AsRef<[usize]>> IndexMut<I> for DynViewMut<'_, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        let index = index.as_ref();
        let Some(offset) = self.dims().offset(index) else { out_of_range(index, self.shape()) };
        // SAFETY: the index is within the shape, and `&mut self` excludes every other access.
        unsafe { &mut *self.as_mut_ptr().byte_offset(offset) }
    }
}
