//! Copies of any element type.
//!
//! The bytes of an element are one more axis, which the planner folds back into a wide element. So
//! one instance of the copy serves every type, at the speed of a typed one.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use stridekit::dlpack::{DLDevice, Metadata, Versioned};
use stridekit::{DynView, DynViewMut, MAX_RANK};

use crate::error::exchange_failed;
use crate::{Array, overlap, to_py_err};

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
        // SAFETY: passed on from the caller.
        let mut bytes = unsafe { self.bytes() }?.to_tensor().map_err(to_py_err)?;
        let (first, metadata) =
            (bytes.as_mut_slice().as_mut_ptr(), Metadata::contiguous(self.shape()));
        // SAFETY: the tensor holds these elements in row-major order, on the heap, and gives them up.
        unsafe {
            Versioned::from_parts(bytes, first.cast(), DLDevice::HOST, self.dtype(), metadata)
        }
        .map_err(exchange_failed)?
        .try_into()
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
        if out.dtype() != self.dtype() {
            let (actual, expected) = (out.dtype_name(), self.dtype_name());
            return Err(PyTypeError::new_err(format!("out is {actual}, the input {expected}")));
        }
        if out.shape() != self.shape() {
            let (actual, expected) = (out.shape(), self.shape());
            return Err(PyValueError::new_err(format!(
                "out has shape {actual:?}, the input {expected:?}"
            )));
        }
        out.check_writable()?;
        // SAFETY: passed on from the caller.
        let (src, dst) = unsafe { (self.bytes()?, out.bytes()?) };
        if overlap::may_share_a_byte(&src, &dst) {
            return Err(PyValueError::new_err("out overlaps the input"));
        }
        let (first, layout) = (out.handle.data_ptr(), dst.layout());
        // SAFETY: these are the bytes of `dst`, which is not used again. They are writable, apart
        // from those of `src`, and the caller's alone.
        let mut dst =
            unsafe { DynViewMut::from_raw_parts(first.cast(), layout.shape(), layout.strides()) }
                .map_err(to_py_err)?;
        out.record_write()?;
        src.copy_into(&mut dst).map_err(to_py_err)
    }

    /// # Safety
    /// Nothing may write to the elements while the view lives.
    unsafe fn bytes(&self) -> PyResult<DynView<'_, u8>> {
        let rank = self.handle.rank();
        let (mut shape, mut strides) = (vec![self.element_size(); rank + 1], vec![1; rank + 1]);
        shape.iter_mut().zip(self.shape()).for_each(|(len, &given)| *len = given as usize);
        self.byte_strides(&mut strides);
        if rank == MAX_RANK {
            // So many lengths cannot all be 2 or more. Folding a 0 or a 1 into the bytes makes room.
            let spare = shape.iter().position(|&len| len < 2).unwrap_or_default();
            shape[rank] *= shape[spare];
            shape.remove(spare);
            strides.remove(spare);
        }
        // SAFETY: these are the elements' bytes, which the handle keeps alive and the caller unchanged.
        unsafe { DynView::from_raw_parts(self.handle.data_ptr().cast(), &shape, &strides) }
            .map_err(to_py_err)
    }
}
