//! The array class.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};
use stridekit::dlpack::{DLDataType, DLDevice, Descriptor, Scalar, Versioned, Viewable};
use stridekit::{DynView, DynViewMut, Error, Tensor};

use crate::error::exchange_failed;
use crate::export::Clamped;
use crate::{AnyHandle, capsule, dtype, to_py_err};

/// Strided elements in the CPU's memory, which any DLPack consumer can share.
// Invariant: the CPU can reach the elements, and each is a whole number of bytes.
#[pyclass(frozen, module = "stridekit")]
#[derive(Clone, Debug)]
pub struct Array {
    pub(crate) handle: ManuallyDrop<Arc<AnyHandle>>,
}

impl Array {
    /// The length of each axis.
    pub fn shape(&self) -> &[i64] {
        self.handle.shape()
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DLDataType {
        self.handle.dtype()
    }

    /// The tensor, which gives views.
    ///
    /// # Safety
    ///
    /// Nothing may write to the elements while one of those views lives.
    pub unsafe fn descriptor(&self) -> &Descriptor {
        &self.handle
    }

    /// A view of the elements. Those of another type are a `TypeError`.
    ///
    /// # Safety
    ///
    /// Nothing may write to the elements while the view lives: no Python code, no other thread,
    /// and no other view.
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
    /// # Safety
    ///
    /// Nothing else may read or write the elements while the view lives.
    pub unsafe fn view_mut<T: Viewable>(&self) -> PyResult<DynViewMut<'_, T>> {
        self.check_writable()?;
        // SAFETY: passed on from the caller.
        let (first, layout) = (self.handle.data_ptr(), unsafe { self.view::<T>() }?.layout());
        // SAFETY: `view` has checked the elements, which are writable and the caller's alone.
        unsafe { DynViewMut::from_raw_parts(first.cast(), layout.shape(), layout.strides()) }
            .map_err(to_py_err)
    }

    pub(crate) fn check_writable(&self) -> PyResult<()> {
        match **self.handle {
            _ if !self.handle.is_read_only() => Ok(()),
            AnyHandle::Versioned(_) => Err(PyValueError::new_err("the destination is read-only")),
            AnyHandle::Legacy(_) => Err(PyValueError::new_err(
                "the destination counts as read-only: its legacy DLPack capsule cannot say otherwise",
            )),
        }
    }
}

#[pymethods]
impl Array {
    /// The length of each axis.
    #[getter(shape)]
    fn shape_tuple<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.shape())
    }

    /// The name of the element type, such as `float32`.
    #[getter(dtype)]
    pub fn dtype_name(&self) -> String {
        dtype::name(self.dtype())
    }

    /// A DLPack capsule of the elements, or of a copy if a stride is negative.
    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<'py, PyAny>>,
        max_version: Option<(Clamped, Clamped)>,
        dl_device: Option<&Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        if let Some(device) = dl_device
            && device.extract::<(Clamped, Clamped)>()? != (Clamped(DLDevice::CPU), Clamped(0))
        {
            return Err(PyBufferError::new_err(format!(
                "cannot export to device {device}, only to the CPU"
            )));
        }
        if let Some(stream) = stream {
            return Err(PyValueError::new_err(format!(
                "the CPU has no streams, so stream must be None, not {stream}"
            )));
        }
        let versioned = max_version.is_some_and(|(Clamped(major), _)| major >= 1);
        self.export(py, versioned, copy)?.into_capsule(py)
    }

    /// DLPack's code for the CPU, and 0.
    fn __dlpack_device__(&self) -> (i32, i32) {
        (DLDevice::CPU, 0)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let (shape, dtype) = (self.shape_tuple(py)?, self.dtype_name());
        Ok(format!("stridekit.Array(shape={shape}, dtype='{dtype}')"))
    }
}

/// The last holder attaches to the interpreter, as the deleters of NumPy and PyTorch do anyway.
impl Drop for Array {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        if let Some(last) = Arc::into_inner(unsafe { ManuallyDrop::take(&mut self.handle) }) {
            Python::try_attach(|py| capsule::delete(py, last));
        }
    }
}

/// A `BufferError` unless the elements are whole bytes, aligned, and in ordinary or pinned memory.
impl TryFrom<AnyHandle> for Array {
    type Error = PyErr;

    fn try_from(handle: AnyHandle) -> PyResult<Self> {
        let (device, dtype) = (handle.device(), handle.dtype());
        let array = Self { handle: ManuallyDrop::new(Arc::new(handle)) };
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
