//! A position in a layout's row-major order. It follows no pointer.
#![forbid(unsafe_code)]

use crate::layout::{LayoutOf, Rank};
use crate::nest::{self, Loop};

/// Yields the address of each element of a layout once.
pub struct Cursor<R: Rank> {
    /// Merged, so that the first is as long as it can be. The spare ones run once.
    loops: R::Store<Loop<1>>,
    next: [*mut u8; 1],
    left: usize,
}

impl<R: Rank> Cursor<R> {
    #[inline]
    pub fn new(first: *mut u8, layout: &LayoutOf<R>) -> Self {
        let mut loops = R::store(layout.rank(), Loop::ONCE);
        nest::over(loops.as_mut(), layout.dims());
        let kept = nest::join(loops.as_mut()).len();
        loops.as_mut().iter_mut().skip(kept).for_each(|spare| *spare = Loop::ONCE);
        Self { loops, next: [first], left: layout.len() }
    }

    /// The elements not yet yielded.
    #[inline]
    pub fn left(&self) -> usize {
        self.left
    }

    #[inline]
    pub fn next<T>(&mut self) -> Option<*mut T> {
        self.left = self.left.checked_sub(1)?;
        let [element] = self.next;
        nest::advance(self.loops.as_mut(), &mut self.next);
        Some(element.cast())
    }

    /// Passes over `count` elements, or all that are left, in a time that depends only on the rank.
    #[inline]
    pub fn skip(&mut self, count: usize) {
        self.left = self.left.saturating_sub(count);
        if self.left != 0 {
            nest::skip(self.loops.as_mut(), &mut self.next, count);
        }
    }

    /// Folds the elements that are left, a row at a time: its first, its length and its byte step.
    #[inline]
    pub fn fold_rows<A>(
        mut self,
        mut total: A,
        mut f: impl FnMut(A, *mut u8, usize, isize) -> A,
    ) -> A {
        let (row, outer) = nest::split_inner(self.loops.as_mut());
        let (mut start, mut done) = (row.moved(self.next, row.done().wrapping_neg()), row.done());
        let mut more = self.left != 0;
        while more {
            total = f(total, row.moved(start, done)[0], row.len.wrapping_sub(done), row.step[0]);
            (more, done) = (nest::advance(outer, &mut start), 0);
        }
        total
    }
}

impl<R: Rank> Clone for Cursor<R> {
    fn clone(&self) -> Self {
        Self { loops: self.loops.clone(), ..*self }
    }
}
