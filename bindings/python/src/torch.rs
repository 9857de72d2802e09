//! What PyTorch needs beside DLPack.
//!
//! Its export is of a tensor's storage, and leaves out whatever else gives the values their meaning:
//! a pending negation, a mask, a tangent, and the version by which autograd notices a write.

use std::panic::RefUnwindSafe;
use std::sync::Arc;

use pyo3::exceptions::{PyBufferError, PyRuntimeError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::Array;
use crate::library::Class;

pub static TENSOR: Class = Class::new("torch", "Tensor");

/// A `Tensor` of the same memory.
pub fn share<'py>(py: Python<'py>, array: &Array) -> PyResult<Bound<'py, PyAny>> {
    static FROM_DLPACK: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    // Every release takes a legacy capsule.
    let capsule = array.export(py, false, None)?.into_capsule(py)?;
    FROM_DLPACK.import(py, "torch.utils.dlpack", "from_dlpack")?.call1((capsule,))
}

/// Whether a negation or a conjugation has yet to be applied to what the memory holds.
pub fn is_lazy(tensor: &Bound<'_, PyAny>) -> PyResult<bool> {
    let py = tensor.py();
    Ok(tensor.call_method0(intern!(py, "is_neg"))?.is_truthy()?
        || tensor.call_method0(intern!(py, "is_conj"))?.is_truthy()?)
}

/// A copy of a [lazy](is_lazy) tensor, whose memory holds its values.
pub fn resolve<'py>(tensor: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    tensor.call_method0("resolve_conj")?.call_method0("resolve_neg")
}

/// Imports a tensor that is not [lazy](is_lazy), by `exchange`.
pub fn import<'py>(
    tensor: &Bound<'py, PyAny>,
    exchange: impl FnOnce(&Bound<'py, PyAny>) -> PyResult<Array>,
) -> PyResult<Array> {
    let py = tensor.py();
    refuse_extras(tensor)?;
    // An export points at the tensor's own shape, and holds the storage only through the tensor.
    // So `t_` or `set_` would change it under us, were it not of an alias that nobody else has.
    let alias = tensor.call_method0(intern!(py, "detach"))?;
    let mut array = exchange(&alias)?;

    // A fake, functional or freed tensor has its storage at null, and a slice of one just past it.
    let address = array.handle.data_ptr().addr();
    let offset: usize = alias.call_method0(intern!(py, "storage_offset"))?.extract()?;
    if !array.handle.is_empty() && offset.checked_mul(array.element_size()) == Some(address) {
        return Err(PyBufferError::new_err("the tensor has no memory behind it"));
    }
    let address = alias.call_method0(intern!(py, "data_ptr"))?.extract()?;
    array.source = Some(Arc::new(Source { alias: alias.unbind(), address }));
    Ok(array)
}

fn refuse_extras(tensor: &Bound<'_, PyAny>) -> PyResult<()> {
    static UNPACK_DUAL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = tensor.py();
    if !TENSOR.is_type_of(tensor) && tensor.get_type().hasattr(intern!(py, "get_mask"))? {
        return Err(PyTypeError::new_err(
            "a masked tensor would lose its mask: fill or compress it first",
        ));
    }
    let unpack_dual = UNPACK_DUAL.import(py, "torch.autograd.forward_ad", "unpack_dual")?;
    if tensor.getattr(intern!(py, "requires_grad"))?.is_truthy()?
        || !unpack_dual.call1((tensor,))?.get_item(1)?.is_none()
    {
        return Err(PyBufferError::new_err(
            "the tensor would lose its gradient: use tensor.detach() if that is meant",
        ));
    }
    Ok(())
}

/// The tensor that an array came from.
#[derive(Debug)]
pub struct Source {
    /// It shares the storage and the version of that tensor.
    alias: Py<PyAny>,
    /// Where its first element was at the import.
    address: usize,
}

// Its fields never change, so a panic cannot leave them half done. This keeps `Array` unwind safe.
impl RefUnwindSafe for Source {}

impl Source {
    /// Makes autograd refuse a backward pass that needs the old values, as after its own writes.
    pub fn record_write(&self, py: Python<'_>) -> PyResult<()> {
        static INCREMENT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        INCREMENT.import(py, "torch.autograd.graph", "increment_version")?.call1((&self.alias,))?;
        Ok(())
    }

    /// A storage outlives its memory, which `resize_` and `share_memory_` replace.
    pub fn check_unmoved(&self, py: Python<'_>) -> PyResult<()> {
        if self.alias.bind(py).call_method0(intern!(py, "data_ptr"))?.ne(self.address)? {
            return Err(PyBufferError::new_err(
                "PyTorch has moved or freed the memory of this array: import the tensor again",
            ));
        }
        Ok(())
    }

    /// Makes PyTorch refuse to resize the storage, for a consumer that cannot check it.
    pub fn pin(&self, py: Python<'_>) -> PyResult<()> {
        // Only `numpy` does that, and it takes bytes of any tensor.
        let nothing = self.alias.bind(py).call_method1("as_strided", ((0,), (1,)))?;
        let bytes = nothing.call_method1("view", (py.import("torch")?.getattr("uint8")?,))?;
        match bytes.call_method0("numpy") {
            // NumPy is not installed.
            Err(error) if error.is_instance_of::<PyRuntimeError>(py) => Ok(()),
            outcome => outcome.map(drop),
        }
    }
}
