//! The owned tensor, and the operations that allocate their result.

mod buffer;
mod cloning;
mod construct;
mod join;
mod ops;
mod refused;
mod select;
mod traits;

use alloc::vec::Vec;
use core::ptr::NonNull;

pub use refused::Refused;

use self::buffer::Buffer;
use super::dynamic::{DynLayout, DynView, DynViewMut};
use crate::layout::Dims;

/// Owned elements in row-major order, with any rank from 0 to 64.
///
/// [`view`](Self::view) and [`view_mut`](Self::view_mut) lend them to every operation, and
/// `&mut Tensor` is a [`Destination`](crate::Destination) of its own shape.
///
/// Elements that a tensor allocates start on a multiple of 64 bytes, or of `T`'s alignment if that
/// is larger. A size that overflows or cannot be allocated is an [`Error`](crate::Error). If a
/// closure or a `clone` panics while a tensor is being made, the elements made so far are leaked.
///
/// ```
/// use stridekit::{Tensor, reduce::Max};
///
/// let tensor = Tensor::from_vec(vec![1, 2, 3, 4, 5, 6], &[2, 3])?;
/// let transposed = tensor.view().permute(&[1, 0])?.to_tensor()?;
/// assert_eq!(transposed.as_slice(), [1, 4, 2, 5, 3, 6]);
/// assert_eq!(transposed.view().reduce_axes(Max, &[1])?.into_vec(), [4, 5, 6]);
/// # Ok::<(), stridekit::Error>(())
/// ```
// Invariant: `layout` is the row-major layout of exactly the buffer's elements.
pub struct Tensor<T> {
    buffer: Buffer<T>,
    layout: DynLayout,
}

impl<T> Tensor<T> {
    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The shape and the byte strides.
    #[inline]
    pub fn layout(&self) -> DynLayout {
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
        self.as_slice().len()
    }

    /// Whether some axis has length 0.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A shared view of the elements.
    #[inline]
    pub fn view(&self) -> DynView<'_, T> {
        let first = NonNull::from_ref(self.as_slice()).cast();
        // SAFETY: the layout reaches exactly the buffer's elements, which `&self` borrows.
        unsafe { DynView::from_layout(first, self.layout.clone()) }
    }

    /// A mutable view of the elements.
    #[inline]
    pub fn view_mut(&mut self) -> DynViewMut<'_, T> {
        let first = NonNull::from_mut(self.as_mut_slice()).cast();
        // SAFETY: the layout reaches each of the buffer's elements once, and `&mut self` excludes
        // every other access.
        unsafe { DynViewMut::from_layout(first, self.layout.clone()) }
    }

    /// The elements in row-major order. They stay where they are when the tensor is moved.
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        self.buffer.as_slice()
    }

    /// The elements in row-major order.
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self.buffer.as_mut_slice()
    }

    /// The element at `index`, or `None` if that is out of range or has the wrong length.
    #[inline]
    pub fn get(&self, index: &[usize]) -> Option<&T> {
        self.as_slice().get(self.position(index)?)
    }

    /// The element at `index`, or `None` if that is out of range or has the wrong length.
    #[inline]
    pub fn get_mut(&mut self, index: &[usize]) -> Option<&mut T> {
        let position = self.position(index)?;
        self.as_mut_slice().get_mut(position)
    }

    /// Gives the elements another shape, without moving them. An error holds the tensor.
    #[allow(clippy::result_large_err, reason = "it is hardly larger than the tensor in `Ok`")]
    pub fn reshape(self, shape: &[usize]) -> Result<Self, Refused<Self>> {
        match self.view().reshape(shape) {
            Ok(view) => Ok(Self { layout: view.into_layout().1, buffer: self.buffer }),
            Err(error) => Err(Refused { error, value: self }),
        }
    }

    /// The elements in row-major order. This never allocates.
    ///
    /// A `Vec` that [`from_vec`](Self::from_vec) adopted comes back as it was. Elements that the
    /// tensor allocated are first moved from their 64-byte boundary to the start of their memory.
    pub fn into_vec(self) -> Vec<T> {
        self.buffer.into_vec()
    }

    /// Gives up the elements. They stay in place until the drop, which does not look at them.
    ///
    /// # Safety
    /// The tensor no longer meets its invariant, so it may only be dropped.
    #[inline]
    pub(crate) unsafe fn forget_elements(&mut self) {
        self.buffer.forget_elements();
    }

    #[inline]
    pub(crate) fn dims(&self) -> Dims<'_> {
        self.layout.dims()
    }

    /// Where the element at `index` lies in the buffer.
    #[inline]
    fn position(&self, index: &[usize]) -> Option<usize> {
        let offset = self.layout.dims().offset(index)?;
        Some(offset.cast_unsigned() / size_of::<T>().max(1))
    }
}
