//! The array, as Rust sees it.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use smallvec::SmallVec;
use stridekit::dlpack::{DLDataType, DLDevice, Descriptor, Scalar, Versioned, Viewable};
use stridekit::{DynView, DynViewMut, Error, Tensor};

use crate::error::exchange_failed;
use crate::link::Last;
use crate::torch::Source;
use crate::{AnyHandle, capsule, dtype, to_py_err};

/// Strided elements in the CPU's memory, which any DLPack consumer can share.
// Invariant: the CPU can reach the elements, and each is a whole number of bytes.
#[pyclass(frozen, module = "stridekit")]
#[derive(Clone, Debug)]
pub struct Array {
    pub(crate) handle: ManuallyDrop<Arc<AnyHandle>>,
    /// The PyTorch tensor whose memory this is, if any.
    pub(crate) source: Option<Arc<Source>>,
    /// Whether its deleter is one of this crate's that needs no care: it attaches if it must, and ends no chain.
    pub(crate) is_own: bool,
}

impl Array {
    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[i64] {
        self.handle.shape()
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DLDataType {
        self.handle.dtype()
    }

    /// The bytes of a row-major copy.
    #[inline]
    pub fn byte_len(&self) -> usize {
        self.handle.len().saturating_mul(self.element_size())
    }

    /// The tensor, which gives views.
    ///
    /// # Safety
    ///
    /// Nothing may write to the elements while one of those views lives.
    ///
    /// If the array came from PyTorch, its storage must not have been moved since the import, as
    /// `resize_` and `share_memory_` do, nor be moved while such a view lives.
    #[inline]
    pub unsafe fn descriptor(&self) -> &Descriptor {
        &self.handle
    }

    /// A view of the elements. Those of another type are a `TypeError`.
    ///
    /// # Safety
    ///
    /// Nothing may write to the elements while the view lives: no Python code, no other thread,
    /// and no other view.
    ///
    /// If the array came from PyTorch, its storage must not have been moved since the import, as
    /// `resize_` and `share_memory_` do, nor be moved while the view lives.
    pub unsafe fn view<T: Viewable>(&self) -> PyResult<DynView<'_, T>> {
        self.handle.view().map_err(|error| match error {
            Error::TypeMismatch { expected, .. } => {
                PyTypeError::new_err(format!("expected {expected}, got {}", self.dtype_name()))
            }
            error => to_py_err(error),
        })
    }

    /// Like [`view`](Self::view). An array that is read-only, came in a legacy capsule or may
    /// overlap itself is a `ValueError`.
    ///
    /// If the array came from PyTorch, this takes the GIL and tells autograd of the write.
    ///
    /// # Safety
    ///
    /// Nothing else may read or write the elements while the view lives.
    ///
    /// If the array came from PyTorch, its storage must not have been moved since the import, as
    /// `resize_` and `share_memory_` do, nor be moved while the view lives.
    pub unsafe fn view_mut<T: Viewable>(&self) -> PyResult<DynViewMut<'_, T>> {
        self.check_writable()?;
        // SAFETY: passed on from the caller.
        let (first, layout) = (self.handle.data_ptr(), unsafe { self.view::<T>() }?.layout());
        // SAFETY: `view` has checked the elements, which are writable and the caller's alone.
        let view =
            unsafe { DynViewMut::from_raw_parts(first.cast(), layout.shape(), layout.strides()) }
                .map_err(to_py_err)?;
        self.record_write()?;
        Ok(view)
    }

    pub(crate) fn element_size(&self) -> usize {
        self.handle.element_size().unwrap_or_default()
    }

    /// Fills `strides` with the stride of each axis in bytes.
    pub(crate) fn byte_strides(&self, strides: &mut [isize]) {
        let size = self.element_size().cast_signed();
        // A valid tensor's numbers fit, but for strides that are never stepped along.
        let mut dense = size;
        for (axis, &len) in self.shape().iter().enumerate().rev() {
            strides[axis] = match self.handle.strides() {
                Some(given) => (given[axis] as isize).wrapping_mul(size),
                None => dense,
            };
            dense = dense.wrapping_mul(len as isize);
        }
    }

    pub(crate) fn lens(&self) -> SmallVec<[usize; 6]> {
        self.shape().iter().map(|&len| len as usize).collect()
    }

    /// Tells autograd of a write, if the array came from PyTorch, and for that takes the GIL. Call it
    /// after the last check, so that a refused write leaves autograd alone.
    pub fn record_write(&self) -> PyResult<()> {
        self.source.as_ref().map_or(Ok(()), |source| Python::attach(|py| source.record_write(py)))
    }

    /// Comes before each use from Python.
    pub(crate) fn check_unmoved(&self, py: Python<'_>) -> PyResult<()> {
        self.source.as_ref().map_or(Ok(()), |source| source.check_unmoved(py))
    }

    /// Comes before another library is given the memory, or with `copy` a copy.
    pub(crate) fn prepare_to_lend(&self, py: Python<'_>, copy: Option<bool>) -> PyResult<()> {
        self.check_unmoved(py)?;
        self.source.as_ref().filter(|_| copy != Some(true)).map_or(Ok(()), |source| source.pin(py))
    }

    pub(crate) fn check_writable(&self) -> PyResult<()> {
        match **self.handle {
            _ if !self.handle.is_read_only() => Ok(()),
            AnyHandle::Versioned(_) => Err(PyValueError::new_err("out is read-only")),
            AnyHandle::Legacy(_) => Err(PyValueError::new_err(
                "out counts as read-only: its legacy DLPack capsule cannot say otherwise",
            )),
        }
    }
}

/// The last holder attaches to the interpreter, as the deleters of NumPy and PyTorch do anyway.
impl Drop for Array {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let Some(last) = Arc::into_inner(unsafe { ManuallyDrop::take(&mut self.handle) }) else {
            return;
        };
        if !self.is_own {
            Python::try_attach(|py| capsule::delete(py, (self.source.take(), Last::new(last))));
        }
    }
}

/// A `BufferError` unless the elements are whole bytes, aligned, and in ordinary or pinned memory.
impl TryFrom<AnyHandle> for Array {
    type Error = PyErr;

    fn try_from(handle: AnyHandle) -> PyResult<Self> {
        let (device, dtype) = (handle.device(), handle.dtype());
        let array =
            Self { handle: ManuallyDrop::new(Arc::new(handle)), source: None, is_own: false };
        let align = dtype::alignment(dtype);
        let excess = array.handle.data_ptr().addr() % align;

        // The CPU can reach unified memory too, but the GPU may not have finished with it.
        let cause = if !device.is_host_accessible() || device.device_type == DLDevice::CUDA_MANAGED
        {
            let device = (device.device_type, device.device_id);
            format!("the tensor is on DLPack device {device:?}, and not in the CPU's memory")
        } else if array.handle.element_size().is_none() {
            format!("{} has {} bits, which are not whole bytes", array.dtype_name(), dtype.bits)
        } else if excess != 0 && !array.handle.is_empty() {
            let name = array.dtype_name();
            format!("misaligned {name}: its address is {excess} past its alignment of {align}")
        } else {
            return Ok(array);
        };
        Err(PyBufferError::new_err(cause))
    }
}

impl Array {
    /// For a handle whose deleter [needs no care](Self::is_own).
    pub(crate) fn of_own(handle: Versioned) -> PyResult<Self> {
        let mut array = Self::try_from(handle)?;
        array.is_own = true;
        Ok(array)
    }
}

impl TryFrom<Versioned> for Array {
    type Error = PyErr;

    fn try_from(handle: Versioned) -> PyResult<Self> {
        AnyHandle::Versioned(handle).try_into()
    }
}

impl<T: Scalar> TryFrom<Tensor<T>> for Array {
    type Error = PyErr;

    fn try_from(tensor: Tensor<T>) -> PyResult<Self> {
        let handle: Versioned = tensor.into_dlpack().map_err(exchange_failed)?;
        handle.try_into()
    }
}
