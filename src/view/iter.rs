//! Iteration in a view's row-major order.

use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::cursor::Cursor;
use super::{ViewMutOf, ViewOf};
use crate::layout::Rank;

/// The elements of a view, in its row-major order.
#[must_use = "iterators are lazy"]
pub struct Iter<'a, T, R: Rank>(Cursor<R>, PhantomData<&'a T>);

/// The elements of a mutable view, in its row-major order.
#[must_use = "iterators are lazy"]
pub struct IterMut<'a, T, R: Rank>(Cursor<R>, PhantomData<&'a mut T>);

impl<'a, T, R: Rank> ViewOf<'a, T, R> {
    /// The elements in the view's row-major order, whatever the strides.
    ///
    /// `fold`, and what is built on it, such as `sum` and `for_each`, takes a dense row as a slice. A
    /// `for` loop goes an element at a time. Copying, mapping and reducing follow the memory instead,
    /// which across a transposition is much faster.
    #[inline]
    pub fn iter(&self) -> Iter<'a, T, R> {
        Iter(Cursor::new(self.address(), &self.layout), PhantomData)
    }
}

impl<T, R: Rank> ViewMutOf<'_, T, R> {
    /// The elements in the view's row-major order, whatever the strides.
    #[inline]
    pub fn iter(&self) -> Iter<'_, T, R> {
        self.view().iter()
    }

    /// The elements in the view's row-major order, whatever the strides.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, T, R> {
        self.view_mut().into_iter()
    }
}

impl<'a, T, R: Rank> IntoIterator for ViewOf<'a, T, R> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T, R>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T, R: Rank> IntoIterator for &ViewOf<'a, T, R> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T, R>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T, R: Rank> IntoIterator for ViewMutOf<'a, T, R> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T, R>;

    fn into_iter(self) -> Self::IntoIter {
        IterMut(Cursor::new(self.address(), &self.layout), PhantomData)
    }
}

impl<'a, T, R: Rank> IntoIterator for &'a ViewMutOf<'_, T, R> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T, R>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T, R: Rank> IntoIterator for &'a mut ViewMutOf<'_, T, R> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T, R>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

macro_rules! iterator {
    ($iter:ident, $item:ty, $send:ident, $($borrow:tt)*) => {
        impl<'a, T, R: Rank> Iterator for $iter<'a, T, R> {
            type Item = $item;

            #[inline]
            fn next(&mut self) -> Option<$item> {
                // SAFETY: the cursor yields each element of a view that lends them this way for
                // `'a`, and yields it once; a mutable view's elements are disjoint.
                self.0.next::<T>().map(|element| unsafe { $($borrow)* *element })
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.0.left(), Some(self.0.left()))
            }

            #[inline]
            fn nth(&mut self, n: usize) -> Option<$item> {
                self.0.skip(n);
                self.next()
            }

            #[inline]
            fn count(self) -> usize {
                self.0.left()
            }

            #[inline]
            fn last(mut self) -> Option<$item> {
                self.nth(self.0.left().saturating_sub(1))
            }

            #[inline]
            fn fold<A, F: FnMut(A, $item) -> A>(self, total: A, mut f: F) -> A {
                // SAFETY: as in `next`. A row whose step is an element's size is a slice.
                self.0.fold_rows(total, |total, first, len, step| unsafe {
                    if step == size_of::<T>().cast_signed() {
                        let row = $($borrow)* *core::ptr::slice_from_raw_parts_mut(first.cast::<T>(), len);
                        return IntoIterator::into_iter(row).fold(total, &mut f);
                    }
                    let element = |i: usize| first.wrapping_offset(step.wrapping_mul(i.cast_signed()));
                    (0..len).fold(total, |total, i| f(total, $($borrow)* *element(i).cast::<T>()))
                })
            }
        }

        impl<T, R: Rank> ExactSizeIterator for $iter<'_, T, R> {}
        impl<T, R: Rank> FusedIterator for $iter<'_, T, R> {}

        impl<T, R: Rank> fmt::Debug for $iter<'_, T, R> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($iter)).field("len", &self.0.left()).finish_non_exhaustive()
            }
        }

        // SAFETY: the iterator holds the borrow of the view that made it, under the same bound.
        unsafe impl<T: $send, R: Rank> Send for $iter<'_, T, R> {}
        // SAFETY: through a shared reference the iterator gives out at most `&T`.
        unsafe impl<T: Sync, R: Rank> Sync for $iter<'_, T, R> {}
    };
}

iterator!(Iter, &'a T, Sync, &);
iterator!(IterMut, &'a mut T, Send, &mut);

impl<T, R: Rank> Clone for Iter<'_, T, R> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}
