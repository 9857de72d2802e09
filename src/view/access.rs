//! What a view tells about itself, and access to single elements.

use core::marker::PhantomData;
use core::slice;

use super::{ViewMutOf, ViewOf};
use crate::layout::{Dims, LayoutOf, Rank};

macro_rules! properties {
    ($view:ident) => {
        impl<T, R: Rank> $view<'_, T, R> {
            /// The length of each axis.
            #[inline]
            pub fn shape(&self) -> R::List<'_, usize> {
                self.layout.shape()
            }

            /// The shape and the byte strides.
            #[inline]
            pub fn layout(&self) -> LayoutOf<R> {
                self.layout.clone()
            }

            /// The number of axes.
            #[inline]
            pub fn rank(&self) -> usize {
                self.layout.rank()
            }

            /// The number of elements.
            #[inline]
            pub fn len(&self) -> usize {
                self.layout.len()
            }

            /// Whether some axis has length 0.
            #[inline]
            pub fn is_empty(&self) -> bool {
                self.layout.is_empty()
            }

            /// Whether the elements follow each other in row-major order, with no gaps.
            #[inline]
            pub fn is_contiguous(&self) -> bool {
                self.dims().is_row_major(size_of::<T>())
            }

            /// The address of element `[0, 0, …]`. With negative strides, others lie below it.
            #[inline]
            pub fn as_ptr(&self) -> *const T {
                self.first.as_ptr()
            }

            /// The same address, as a nest steps it. It may be written through only for a mutable view.
            #[inline]
            pub(crate) fn address(&self) -> *mut u8 {
                self.first.as_ptr().cast()
            }

            #[inline]
            pub(crate) fn dims(&self) -> Dims<'_> {
                self.layout.dims()
            }
        }
    };
}

properties!(ViewOf);
properties!(ViewMutOf);

impl<'a, T, R: Rank> ViewOf<'a, T, R> {
    /// The element at `index`, or `None` if that is out of range.
    #[inline]
    pub fn get(&self, index: R::List<'_, usize>) -> Option<&'a T> {
        let offset = self.dims().offset(index.as_ref())?;
        // SAFETY: the index is within the shape, so this is an element that is readable for `'a`.
        Some(unsafe { self.first.byte_offset(offset).as_ref() })
    }

    /// The elements as one slice, if the view [is contiguous](Self::is_contiguous).
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [T]> {
        // SAFETY: `first` is aligned, and the `len` places from it on are the view's elements.
        self.is_contiguous().then(|| unsafe { slice::from_raw_parts(self.as_ptr(), self.len()) })
    }
}

impl<T, R: Rank> ViewMutOf<'_, T, R> {
    /// A shared view of the same elements.
    #[inline]
    pub fn view(&self) -> ViewOf<'_, T, R> {
        ViewOf { first: self.first, layout: self.layout(), borrow: PhantomData }
    }

    /// A mutable view of the same elements, for a shorter time.
    #[inline]
    pub fn view_mut(&mut self) -> ViewMutOf<'_, T, R> {
        ViewMutOf { first: self.first, layout: self.layout(), borrow: PhantomData }
    }

    /// The element at `index`, or `None` if that is out of range.
    #[inline]
    pub fn get(&self, index: R::List<'_, usize>) -> Option<&T> {
        let offset = self.dims().offset(index.as_ref())?;
        // SAFETY: the index is within the shape, and `&self` excludes every write.
        Some(unsafe { self.first.byte_offset(offset).as_ref() })
    }

    /// The element at `index`, or `None` if that is out of range.
    #[inline]
    pub fn get_mut(&mut self, index: R::List<'_, usize>) -> Option<&mut T> {
        self.element_mut(index.as_ref()).ok()
    }

    /// The element at `index`, or else the shape, which the borrow would keep from the caller.
    #[inline]
    pub(crate) fn element_mut(&mut self, index: &[usize]) -> Result<&mut T, &[usize]> {
        let offset = self.dims().offset(index).ok_or(self.dims().shape)?;
        // SAFETY: the index is within the shape, and `&mut self` excludes every other access.
        Ok(unsafe { self.first.byte_offset(offset).as_mut() })
    }

    /// The elements as one slice, if the view [is contiguous](Self::is_contiguous).
    #[inline]
    pub fn as_slice(&self) -> Option<&[T]> {
        self.view().as_slice()
    }

    /// Like [`as_slice`](Self::as_slice), for writing.
    #[inline]
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        let (first, len) = (self.as_mut_ptr(), self.len());
        // SAFETY: `first` is aligned, the `len` places from it on are the view's elements, and
        // `&mut self` excludes every other access.
        self.is_contiguous().then(|| unsafe { slice::from_raw_parts_mut(first, len) })
    }

    /// The address of element `[0, 0, …]`. With negative strides, others lie below it.
    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.first.as_ptr()
    }
}

impl<'a, T, R: Rank> From<ViewMutOf<'a, T, R>> for ViewOf<'a, T, R> {
    #[inline]
    fn from(view: ViewMutOf<'a, T, R>) -> Self {
        Self { first: view.first, layout: view.layout, borrow: PhantomData }
    }
}
