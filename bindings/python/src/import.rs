//! The consumer's side of `__dlpack__`.

use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};
use stridekit::dlpack::{DLPackVersion, IS_COPIED};

use crate::{AnyHandle, Array, Library, ndarray, numpy, torch};

impl Array {
    /// Imports a DLPack capsule, or any object with `__dlpack__`. An `Array` argument of a
    /// `#[pyfunction]` does this.
    ///
    /// A producer shares its memory if it can, and may otherwise give a copy. A lazily negated or
    /// conjugated PyTorch tensor gives a read-only copy of its values. A masked array is a
    /// `TypeError`, and a tensor with a gradient a `BufferError`.
    pub fn import(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        import(object, false)
    }

    /// Whether `object` is a capsule or has `__dlpack__`, as [`import`](Self::import) needs.
    pub fn is_producer(object: &Bound<'_, PyAny>) -> PyResult<bool> {
        Ok(numpy::NDARRAY.is_type_of(object)
            || object.is_instance_of::<PyCapsule>()
            || object.hasattr(intern!(object.py(), "__dlpack__"))?)
    }

    /// Like [`import`](Self::import), but a copy is a `BufferError`. This is for an array that is
    /// to be written to.
    pub fn import_shared(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        import(object, true)
    }

    /// Calls `write` with the [shared import](Self::import_shared) of `out`. This takes a lazily
    /// negated or conjugated PyTorch tensor too: `write` gets a copy, which is then written back.
    pub fn write_to<R>(
        out: &Bound<'_, PyAny>,
        write: impl FnOnce(&Self) -> PyResult<R>,
    ) -> PyResult<R> {
        if Library::of(out)? != Library::PyTorch || !torch::is_lazy(out)? {
            return write(&Self::import_shared(out)?);
        }
        let staged = torch::resolve(out)?;
        let result = write(&Self::import_shared(&staged)?)?;
        out.call_method1("copy_", (staged,))?;
        Ok(result)
    }
}

impl<'py> FromPyObject<'_, 'py> for Array {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Self::import(&object)
    }
}

fn import(object: &Bound<'_, PyAny>, shared: bool) -> PyResult<Array> {
    // A capsule would copy negative strides, and add a link to the chain of deleters.
    if let Ok(array) = object.cast::<Array>() {
        array.get().check_unmoved(object.py())?;
        return Ok(array.get().clone());
    }
    match Library::of(object)? {
        Library::NumPy => match ndarray::import(object)? {
            Some(array) => Ok(array),
            None => numpy::refuse_mask(object).and_then(|()| exchange(object, shared)),
        },
        Library::PyTorch if !torch::is_lazy(object)? => {
            torch::import(object, |alias| exchange(alias, shared))
        }
        Library::PyTorch if shared => Err(PyBufferError::new_err(
            "the tensor is lazily negated or conjugated, so its memory does not hold its values",
        )),
        Library::PyTorch => {
            torch::import(&torch::resolve(object)?, |copy| exchange(copy, false))?.read_only()
        }
        Library::Other => exchange(object, shared),
    }
}

fn exchange(object: &Bound<'_, PyAny>, shared: bool) -> PyResult<Array> {
    let capsule = match object.cast::<PyCapsule>() {
        Ok(capsule) => capsule.clone(),
        Err(_) => request(object, shared)?,
    };
    // SAFETY: an `Array` gives no view but through `unsafe` calls, which ask for the same.
    let handle = unsafe { AnyHandle::from_capsule(&capsule) }?;
    if shared && handle.flags() & IS_COPIED != 0 {
        return Err(PyBufferError::new_err(
            "the producer gave a copy, so writes would not reach its array",
        ));
    }
    handle.try_into()
}

fn request<'py>(object: &Bound<'py, PyAny>, shared: bool) -> PyResult<Bound<'py, PyCapsule>> {
    let py = object.py();
    let Some(method) = object.getattr_opt(intern!(py, "__dlpack__"))? else {
        let name = object.get_type().name()?;
        return Err(PyTypeError::new_err(format!(
            "expected an object with __dlpack__, got {name}"
        )));
    };
    let options = PyDict::new(py);
    let DLPackVersion { major, minor } = DLPackVersion::CURRENT;
    options.set_item(intern!(py, "max_version"), (major, minor))?;
    if shared {
        options.set_item(intern!(py, "copy"), false)?;
    }
    let answer = match method.call((), Some(&options)) {
        // A producer from before version 1 knows neither keyword. A subclass, such as pyarrow
        // raises, is about something else.
        Err(error) if error.value(py).is_exact_instance_of::<PyTypeError>() => {
            method.call0().inspect_err(|second| second.set_cause(py, Some(error)))?
        }
        answer => answer?,
    };
    match answer.cast::<PyCapsule>() {
        Ok(capsule) => Ok(capsule.clone()),
        Err(_) => {
            let name = answer.get_type().name()?;
            Err(PyTypeError::new_err(format!("__dlpack__ returned {name}, not a capsule")))
        }
    }
}
