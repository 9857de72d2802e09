//! The traits that a tensor implements.

use alloc::alloc::{Layout, handle_alloc_error};
use core::fmt::{self, Debug, Display, Formatter};
use core::hash::{Hash, Hasher};
use core::ops::{Index, IndexMut};

use super::Tensor;
use crate::nest::Output;
use crate::std_ext::dynamic::Dyn;
use crate::view::{Destination, Place, Target, ViewMutOf, ViewOf, debug_as, out_of_range};

/// Aborts for lack of memory, as a `Vec` does; [`Tensor::try_clone`] does not.
impl<T: Clone> Clone for Tensor<T> {
    fn clone(&self) -> Self {
        self.try_clone().unwrap_or_else(|_| handle_alloc_error(Layout::for_value(self.as_slice())))
    }
}

/// Tensors are equal if their shapes and their elements are.
impl<T: PartialEq> PartialEq for Tensor<T> {
    fn eq(&self, other: &Self) -> bool {
        self.shape() == other.shape() && self.as_slice() == other.as_slice()
    }
}

impl<T: Eq> Eq for Tensor<T> {}

impl<T: Hash> Hash for Tensor<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.shape(), self.as_slice()).hash(state);
    }
}

/// Prints the values and the shape, as a view does.
impl<T: Debug> Debug for Tensor<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        debug_as("Tensor(", &self.view(), f)
    }
}

/// Prints the values alone, as a view does.
impl<T: Display> Display for Tensor<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.view(), f)
    }
}

/// Panics if the index is out of range or has the wrong length; [`Tensor::get`] does not.
impl<T, I: AsRef<[usize]>> Index<I> for Tensor<T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        let index = index.as_ref();
        let Some(position) = self.position(index) else { out_of_range(index, self.shape()) };
        &self.as_slice()[position]
    }
}

/// Panics if the index is out of range or has the wrong length; [`Tensor::get_mut`] does not.
impl<T, I: AsRef<[usize]>> IndexMut<I> for Tensor<T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        let index = index.as_ref();
        let Some(position) = self.position(index) else { out_of_range(index, self.shape()) };
        &mut self.as_mut_slice()[position]
    }
}

impl<'a, T> From<&'a Tensor<T>> for ViewOf<'a, T, Dyn> {
    #[inline]
    fn from(tensor: &'a Tensor<T>) -> Self {
        tensor.view()
    }
}

impl<'a, T> From<&'a mut Tensor<T>> for ViewMutOf<'a, T, Dyn> {
    #[inline]
    fn from(tensor: &'a mut Tensor<T>) -> Self {
        tensor.view_mut()
    }
}

/// A tensor must have the result's shape, as a mutable view must.
impl<T> Destination<T> for Tensor<T> {}

impl<T> Place<T> for Tensor<T> {
    type Rank = Dyn;

    #[inline]
    fn target<'a>(&'a mut self) -> Target<'a>
    where
        T: 'a,
    {
        let first = self.as_mut_slice().as_mut_ptr().cast();
        Target { first, layout: Output::Strided(self.layout.dims()) }
    }
}
