//! Objects with NumPy's `__array_interface__`, and buffers of bytes.

use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyMemoryView, PyTuple};
use stridekit::dlpack::{DLDataType, DLDevice, Metadata, READ_ONLY, Scalar, Versioned};
use stridekit_python::Array;

use crate::arguments::Object;

/// A read-only array of what `object` has, or `None` if it has neither.
pub fn import(object: &Object<'_>) -> PyResult<Option<Array>> {
    let py = object.py();
    if let Some(interface) = object.getattr_opt(intern!(py, "__array_interface__"))? {
        return described(object, interface.cast::<PyDict>()?).map(Some);
    }
    match bytes_of(object) {
        Ok(bytes) => {
            Elements { dtype: u8::DTYPE, shape: vec![bytes.as_bytes().len()], strides: None }
                .within(bytes, 0)
                .map(Some)
        }
        Err(error) if error.is_instance_of::<PyTypeError>(py) => Ok(None),
        Err(error) => Err(error),
    }
}

/// The stable ABI of Python 3.10 cannot borrow a buffer, so all but `bytes` are copied.
fn bytes_of<'py>(object: &Object<'py>) -> PyResult<Bound<'py, PyBytes>> {
    match object.cast::<PyBytes>() {
        Ok(bytes) => Ok(bytes.clone()),
        Err(_) => Ok(PyMemoryView::from(object)?.call_method0("tobytes")?.cast_into()?),
    }
}

fn described(object: &Object<'_>, interface: &Bound<'_, PyDict>) -> PyResult<Array> {
    let field = |key| Ok::<_, PyErr>(interface.get_item(key)?.filter(|value| !value.is_none()));
    let needed = |key| {
        field(key)?
            .ok_or_else(|| PyValueError::new_err(format!("its __array_interface__ has no {key}")))
    };
    if field("mask")?.is_some() {
        return Err(PyTypeError::new_err("a masked array would lose its mask: fill it first"));
    }
    let elements = Elements {
        dtype: dtype(&needed("typestr")?.extract::<String>()?)?,
        shape: needed("shape")?.extract()?,
        strides: field("strides")?.map(|strides| strides.extract()).transpose()?,
    };
    if elements.strides.as_ref().is_some_and(|strides| strides.len() != elements.shape.len()) {
        return Err(PyValueError::new_err(
            "its __array_interface__ has not one stride for each axis",
        ));
    }
    match field("data")? {
        Some(data) if data.is_instance_of::<PyTuple>() => {
            let first = std::ptr::with_exposed_provenance(data.get_item(0)?.extract()?);
            // NumPy's own scalars keep their memory in the dictionary.
            let owners = [object.clone().unbind(), interface.clone().into_any().unbind()];
            // SAFETY: by the protocol, the elements are at that address for as long as the object lives.
            unsafe { elements.at(first, owners) }
        }
        data => {
            let offset = field("offset")?.map_or(Ok(0), |offset| offset.extract())?;
            elements.within(bytes_of(data.as_ref().unwrap_or(object))?, offset)
        }
    }
}

/// The type of a string such as `<f4`.
fn dtype(typestr: &str) -> PyResult<DLDataType> {
    let native = if cfg!(target_endian = "little") { "<" } else { ">" };
    match typestr.split_at_checked(1) {
        Some(("|" | "<" | ">" | "=", "u1")) => Ok(u8::DTYPE),
        Some((order, "u2")) if [native, "="].contains(&order) => Ok(u16::DTYPE),
        Some((order, "f4")) if [native, "="].contains(&order) => Ok(f32::DTYPE),
        _ => Err(PyTypeError::new_err(format!(
            "expected samples of uint8, uint16 or float32 in this machine's byte order, got '{typestr}'"
        ))),
    }
}

/// A read-only array of row-major bytes.
///
/// # Safety
/// They must be readable for as long as `owner` lives.
pub unsafe fn bytes_at(first: *const u8, shape: &[usize], owner: Py<PyAny>) -> PyResult<Array> {
    // SAFETY: passed on from the caller.
    unsafe { Elements { dtype: u8::DTYPE, shape: shape.to_vec(), strides: None }.at(first, owner) }
}

/// The strides count bytes, and there is one for each axis. Without them, the order is row-major.
struct Elements {
    dtype: DLDataType,
    shape: Vec<usize>,
    strides: Option<Vec<isize>>,
}

impl Elements {
    fn size(&self) -> usize {
        usize::from(self.dtype.bits / 8)
    }

    /// The array whose first element is `offset` bytes into `bytes`.
    fn within(self, bytes: Bound<'_, PyBytes>, offset: usize) -> PyResult<Array> {
        let (mut start, mut end) = (offset as i128, offset as i128 + self.size() as i128);
        let mut dense = self.size() as i128;
        for (axis, &len) in self.shape.iter().enumerate().rev() {
            let stride = self.strides.as_ref().map_or(dense, |strides| strides[axis] as i128);
            let reach = stride.saturating_mul(len as i128 - 1);
            (start, end) = (start.saturating_add(reach.min(0)), end.saturating_add(reach.max(0)));
            dense = dense.saturating_mul(len as i128);
        }
        let data = bytes.as_bytes();
        if dense != 0 && (start < 0 || end > data.len() as i128) {
            let len = data.len();
            return Err(PyValueError::new_err(format!(
                "its elements lie from byte {start} to {end}, in a buffer of {len}"
            )));
        }
        let first = data.as_ptr().wrapping_add(offset);
        // SAFETY: every element is within the bytes, which never move.
        unsafe { self.at(first, bytes.unbind()) }
    }

    /// # Safety
    /// The elements must be readable for as long as `owner` lives.
    unsafe fn at(self, first: *const u8, owner: impl Send + 'static) -> PyResult<Array> {
        let size = self.size().cast_signed();
        if self.strides.iter().flatten().any(|stride| stride % size != 0) {
            return Err(PyBufferError::new_err("its strides are not whole elements"));
        }
        let strides = self
            .strides
            .map(|strides| Vec::from_iter(strides.iter().map(|stride| (stride / size) as i64)));
        let metadata = match &strides {
            Some(strides) => Metadata::strided(&self.shape, strides).allow_negative_strides(),
            None => Metadata::contiguous(&self.shape),
        };
        let (first, metadata) = (first.cast_mut().cast(), metadata.with_flags(READ_ONLY));
        // SAFETY: passed on from the caller. Python leaves them alone by the rule at the top of `lib.rs`.
        unsafe { Versioned::from_parts(owner, first, DLDevice::HOST, self.dtype, metadata) }
            .map_err(|refused| PyBufferError::new_err(stridekit::Error::from(refused).to_string()))?
            .try_into()
    }
}
