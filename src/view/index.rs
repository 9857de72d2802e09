//! Indexing with `[]`: the one thing in the core that may panic.

use crate::layout::Fixed;

/// Lets the views of a rank be indexed by `$index`, which `$list` turns into what `get` takes.
macro_rules! index_views {
    ([$($generics:tt)*] $rank:ty, $index:ty, $list:expr) => {
        $crate::view::index_views!(@read ViewOf [$($generics)*] $rank, $index, $list);
        $crate::view::index_views!(@read ViewMutOf [$($generics)*] $rank, $index, $list);

        /// Panics where [`get_mut`](Self::get_mut) gives `None`.
        impl<T, $($generics)*> core::ops::IndexMut<$index> for $crate::ViewMutOf<'_, T, $rank> {
            #[inline]
            #[track_caller]
            fn index_mut(&mut self, index: $index) -> &mut T {
                match self.element_mut(index.as_ref()) {
                    Ok(element) => element,
                    Err(shape) => $crate::view::out_of_range(index.as_ref(), shape),
                }
            }
        }
    };
    (@read $view:ident [$($generics:tt)*] $rank:ty, $index:ty, $list:expr) => {
        /// Panics where [`get`](Self::get) gives `None`.
        impl<T, $($generics)*> core::ops::Index<$index> for $crate::$view<'_, T, $rank> {
            type Output = T;

            #[inline]
            #[track_caller]
            fn index(&self, index: $index) -> &T {
                match self.get($list(&index)) {
                    Some(element) => element,
                    None => $crate::view::out_of_range(index.as_ref(), self.dims().shape),
                }
            }
        }
    };
}
pub(crate) use index_views;

index_views!([const N: usize] Fixed<N>, [usize; N], Clone::clone);

#[cold]
#[track_caller]
#[expect(clippy::panic, reason = "`Index` has no other way to fail")]
pub(crate) fn out_of_range(index: &[usize], shape: &[usize]) -> ! {
    panic!("index {index:?} is out of range for shape {shape:?}")
}
