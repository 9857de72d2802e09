//! Iteration in a view's row-major order.

use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::{ViewMutOf, ViewOf};
use crate::layout::{LayoutOf, Rank};
use crate::nest::{self, Loop};

/// Yields the address of each element of a layout once.
struct Cursor<R: Rank> {
    loops: R::Store<Loop<1>>,
    next: [*mut u8; 1],
    left: usize,
}

impl<R: Rank> Cursor<R> {
    #[inline]
    fn new<T>(first: *const T, layout: &LayoutOf<R>) -> Self {
        let mut loops = R::store(layout.rank(), Loop::ONCE);
        nest::over(loops.as_mut(), layout.dims());
        Self { loops, next: [first.cast_mut().cast()], left: layout.len() }
    }

    #[inline]
    fn next<T>(&mut self) -> Option<*mut T> {
        self.left = self.left.checked_sub(1)?;
        let [element] = self.next;
        nest::advance(self.loops.as_mut(), &mut self.next);
        Some(element.cast())
    }
}

/// The elements of a view, in its row-major order.
#[must_use = "iterators are lazy"]
pub struct Iter<'a, T, R: Rank>(Cursor<R>, PhantomData<&'a T>);

/// The elements of a mutable view, in its row-major order.
#[must_use = "iterators are lazy"]
pub struct IterMut<'a, T, R: Rank>(Cursor<R>, PhantomData<&'a mut T>);

impl<'a, T, R: Rank> ViewOf<'a, T, R> {
    /// The elements in the view's row-major order, whatever the strides.
    ///
    /// For bulk work, copying, mapping and reducing are much faster: they follow the memory.
    #[inline]
    pub fn iter(&self) -> Iter<'a, T, R> {
        Iter(Cursor::new(self.as_ptr(), &self.layout), PhantomData)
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
        IterMut(Cursor::new(self.as_ptr(), &self.layout), PhantomData)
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
                (self.0.left, Some(self.0.left))
            }
        }

        impl<T, R: Rank> ExactSizeIterator for $iter<'_, T, R> {}
        impl<T, R: Rank> FusedIterator for $iter<'_, T, R> {}

        impl<T, R: Rank> fmt::Debug for $iter<'_, T, R> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($iter)).field("len", &self.0.left).finish_non_exhaustive()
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
        Self(Cursor { loops: self.0.loops.clone(), ..self.0 }, PhantomData)
    }
}
