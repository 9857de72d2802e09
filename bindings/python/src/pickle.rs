//! An array's values as a pickle.
//!
//! A pickle calls `stridekit._unpickle(version, byteorder, (code, bits, lanes), shape, data)`, with
//! the elements' bytes in row-major order. Pickles are stored, so each version is read for ever.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use stridekit::dlpack::DLDataType;

use crate::{Array, dtype, to_py_err};

const VERSION: u32 = 1;
const BYTEORDER: &str = if cfg!(target_endian = "little") { "little" } else { "big" };

/// The answer to `__reduce__`.
pub fn reduce<'py>(py: Python<'py>, array: &Array) -> PyResult<Bound<'py, PyTuple>> {
    // Each extension has a class of its own, so this names the module that has the function.
    let rebuild = py.import("stridekit")?.getattr("_unpickle")?;
    array.check_unmoved(py)?;
    let data = PyBytes::new_with(py, array.byte_len(), |data| {
        // SAFETY: Python code must not write to an array while a call reads it.
        unsafe { array.bytes() }?.copy_into(data).map_err(to_py_err)
    })?;
    let (DLDataType { code, bits, lanes }, shape) =
        (array.dtype(), PyTuple::new(py, array.shape())?);
    (rebuild, (VERSION, BYTEORDER, (code, bits, lanes), shape, data)).into_pyobject(py)
}

impl Array {
    /// The array of a pickle, from the arguments that `__reduce__` gave.
    #[doc(hidden)]
    pub fn unpickle(version: u32, fields: &Bound<'_, PyTuple>) -> PyResult<Self> {
        let refuse =
            |cause| Err(PyValueError::new_err(format!("cannot unpickle an array: {cause}")));
        if version != VERSION {
            return refuse(format!("version {version} is unknown, and may need a later stridekit"));
        }
        let (byteorder, (code, bits, lanes), shape, data): (
            String,
            _,
            Vec<usize>,
            Bound<'_, PyBytes>,
        ) = fields.extract()?;
        if !["little", "big"].contains(&&*byteorder) {
            return refuse(format!("{byteorder:?} is not a byte order"));
        }
        let (dtype, data) = (DLDataType { code, bits, lanes }, data.as_bytes());
        let size = dtype.size().unwrap_or_default();
        if shape.iter().fold(size, |bytes, &len| bytes.saturating_mul(len)) != data.len() {
            return refuse(format!("{} bytes are not elements of shape {shape:?}", data.len()));
        }
        // SAFETY: every byte is written below, before Python gets the array.
        let array = unsafe { Self::uninit(&shape, dtype) }?;
        if data.is_empty() {
            // Its pointer is null.
            return Ok(array);
        }
        let first = array.handle.data_ptr().cast::<u8>();
        // SAFETY: the new array has room for just these bytes, and nobody else has it.
        let elements = unsafe {
            first.copy_from_nonoverlapping(data.as_ptr(), data.len());
            std::slice::from_raw_parts_mut(first, data.len())
        };
        let number = if dtype::is_complex(dtype) { bits / 16 } else { bits / 8 };
        if byteorder != BYTEORDER && number > 1 {
            elements.chunks_exact_mut(number.into()).for_each(<[u8]>::reverse);
        }
        Ok(array)
    }
}
