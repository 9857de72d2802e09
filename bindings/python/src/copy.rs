//! Copies of any element type.
//!
//! The bytes of an element are one more axis, which the planner folds back into a wide element. So
//! one instance of the copy serves every type, at the speed of a typed one.

use pyo3::prelude::*;
use smallvec::{SmallVec, smallvec};
use stridekit::{DynView, DynViewMut, MAX_RANK};

use crate::{Array, to_py_err};

impl Array {
    /// A writable row-major copy, which starts on a multiple of 64 bytes. This needs no GIL.
    ///
    /// # Safety
    ///
    /// Nothing may write to the elements during the call.
    ///
    /// If the array came from PyTorch, its storage must not have been moved since the import, nor be
    /// moved during the call.
    pub unsafe fn copy(&self) -> PyResult<Self> {
        // SAFETY: passed on from the caller. The new elements are nobody else's, and the copy writes
        // each before they are returned.
        unsafe {
            let copy = Self::uninit(&self.lens(), self.dtype())?;
            self.bytes()?.copy_into(&mut copy.bytes_mut()?).map_err(to_py_err)?;
            Ok(copy)
        }
    }

    /// Copies each element to the same position of `out`. This takes the GIL only to tell autograd
    /// of the write, if `out` came from PyTorch.
    ///
    /// Another element type is a `TypeError`. It is a `ValueError` if `out` has another shape, is
    /// not [writable](Self::view_mut), or shares a byte with this array. An error writes nothing.
    ///
    /// # Safety
    ///
    /// During the call, nothing else may write to this array's elements or use those of `out`.
    ///
    /// If either array came from PyTorch, its storage must not have been moved since the import, nor be
    /// moved during the call.
    pub unsafe fn copy_into(&self, out: &Self) -> PyResult<()> {
        out.check_destination(&self.lens(), self.dtype(), &[self])?;
        // SAFETY: the elements of `out` are writable and apart from ours, and the caller's alone.
        let (src, mut dst) = unsafe { (self.bytes()?, out.bytes_mut()?) };
        out.record_write()?;
        src.copy_into(&mut dst).map_err(to_py_err)
    }

    /// The bytes of the elements, in a view with one more axis, which a copy takes at the speed of a
    /// typed one. At the highest rank, an axis of length 0 or 1 is folded into that one.
    ///
    /// # Safety
    ///
    /// As for [`view`](Self::view).
    pub unsafe fn bytes(&self) -> PyResult<DynView<'_, u8>> {
        let (shape, strides) = self.layout_of_bytes();
        // SAFETY: these are the elements' bytes, which the handle keeps alive and the caller unchanged.
        unsafe { DynView::from_raw_parts(self.handle.data_ptr().cast(), &shape, &strides) }
            .map_err(to_py_err)
    }

    /// Like [`bytes`](Self::bytes), for writing. It leaves [`record_write`](Self::record_write) to you.
    ///
    /// # Safety
    ///
    /// As for [`view_mut`](Self::view_mut). If the elements are uninitialised, the view may only be
    /// the destination of a copy.
    pub unsafe fn bytes_mut(&self) -> PyResult<DynViewMut<'_, u8>> {
        self.check_writable()?;
        let (shape, strides) = self.layout_of_bytes();
        // SAFETY: these are the elements' bytes, which are writable and the caller's alone.
        unsafe { DynViewMut::from_raw_parts(self.handle.data_ptr().cast(), &shape, &strides) }
            .map_err(to_py_err)
    }

    pub(crate) fn layout_of_bytes(&self) -> (SmallVec<[usize; 6]>, SmallVec<[isize; 6]>) {
        let rank = self.handle.rank();
        let mut shape: SmallVec<_> = smallvec![self.element_size(); rank + 1];
        let mut strides: SmallVec<_> = smallvec![1; rank + 1];
        shape.iter_mut().zip(self.shape()).for_each(|(len, &given)| *len = given as usize);
        self.byte_strides(&mut strides);
        if rank == MAX_RANK {
            // So many lengths cannot all be 2 or more. Folding a 0 or a 1 into the bytes makes room.
            let spare = shape.iter().position(|&len| len < 2).unwrap_or_default();
            shape[rank] *= shape[spare];
            shape.remove(spare);
            strides.remove(spare);
        }
        (shape, strides)
    }
}
