//! Indexing with `[]`: the one thing in the core that may panic.

use core::ops::{Index, IndexMut};

use super::{ViewMutOf, ViewOf};
use crate::layout::Fixed;

/// Panics if the index is out of range; [`ViewOf::get`] does not.
impl<T, const N: usize> Index<[usize; N]> for ViewOf<'_, T, Fixed<N>> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: [usize; N]) -> &T {
        let Some(element) = self.get(index) else { out_of_range(&index, &self.shape()) };
        element
    }
}

/// Panics if the index is out of range; [`ViewMutOf::get`] does not.
impl<T, const N: usize> Index<[usize; N]> for ViewMutOf<'_, T, Fixed<N>> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: [usize; N]) -> &T {
        let Some(element) = self.get(index) else { out_of_range(&index, &self.shape()) };
        element
    }
}

/// Panics if the index is out of range; [`ViewMutOf::get_mut`] does not.
impl<T, const N: usize> IndexMut<[usize; N]> for ViewMutOf<'_, T, Fixed<N>> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        match self.element_mut(&index) {
            Ok(element) => element,
            Err(shape) => out_of_range(&index, shape),
        }
    }
}

#[cold]
#[track_caller]
#[expect(clippy::panic, reason = "`Index` has no other way to fail")]
pub(crate) fn out_of_range(index: &[usize], shape: &[usize]) -> ! {
    panic!("index {index:?} is out of range for shape {shape:?}")
}
