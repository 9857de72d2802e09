//! Indexing with `[]`, by an array, a slice or a `Vec` of positions.

use core::ops::{Index, IndexMut};

use super::Dyn;
use crate::view::{ViewMutOf, ViewOf, out_of_range};

/// Panics if the index is out of range or has the wrong length; `get` does not.
impl<T, I: AsRef<[usize]>> Index<I> for ViewOf<'_, T, Dyn> {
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
impl<T, I: AsRef<[usize]>> Index<I> for ViewMutOf<'_, T, Dyn> {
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
impl<T, I: AsRef<[usize]>> IndexMut<I> for ViewMutOf<'_, T, Dyn> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        let index = index.as_ref();
        match self.element_mut(index) {
            Ok(element) => element,
            Err(shape) => out_of_range(index, shape),
        }
    }
}
