//! An array along its first axis.

use std::ops::Range;
use std::ptr;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use stridekit::MAX_RANK;
use stridekit::dlpack::{DLManagedTensorVersioned, DLPackVersion, DLTensor, READ_ONLY, Versioned};

use crate::Array;
use crate::error::exchange_failed;
use crate::link::Link;
use crate::values::Values;

/// The length of the first axis.
pub fn count(array: &Array) -> PyResult<usize> {
    let first = array.shape().first().map(|&len| len as usize);
    first.ok_or_else(|| PyTypeError::new_err("an array of shape () has no length and no rows"))
}

/// An iterator of arrays that share the memory, or of numbers if no axis is left.
#[pyclass(module = "stridekit")]
pub struct Rows {
    array: Array,
    /// Invariant: these are within the first axis.
    indices: Range<usize>,
}

impl Rows {
    pub fn of(array: &Array) -> PyResult<Self> {
        Ok(Self { indices: 0..count(array)?, array: array.clone() })
    }
}

#[pymethods]
impl Rows {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(index) = self.indices.next() else { return Ok(None) };
        // SAFETY: by the invariant.
        let row = unsafe { row(&self.array, index) }?;
        if row.shape().is_empty() {
            Values::of(py, &row)?.only()
        } else {
            Ok(Some(Bound::new(py, row)?.into_any()))
        }
    }
}

/// A row's managed tensor. It is not made as an export is, since that has no negative strides.
#[repr(C)]
struct Row {
    managed: DLManagedTensorVersioned,
    _whole: Link,
}

/// # Safety
/// `index` must be within the first axis.
unsafe fn row(array: &Array, index: usize) -> PyResult<Array> {
    let (whole, mut strides) = (array.handle.as_raw(), [0; MAX_RANK]);
    array.byte_strides(&mut strides);
    let offset = strides[0].wrapping_mul(index.cast_signed());
    let managed = DLManagedTensorVersioned {
        version: DLPackVersion::CURRENT,
        manager_ctx: ptr::null_mut(),
        deleter: Some(delete),
        flags: array.handle.flags() & READ_ONLY,
        dl_tensor: DLTensor {
            data: array.handle.data_ptr().wrapping_byte_offset(offset),
            byte_offset: 0,
            ndim: whole.ndim - 1,
            shape: whole.shape.wrapping_add(1),
            strides: whole.strides.wrapping_add(usize::from(!whole.strides.is_null())),
            ..*whole
        },
    };
    let boxed = Box::into_raw(Box::new(Row { managed, _whole: Link::to(&array.handle) }));
    // SAFETY: the box starts with the struct, and any thread may delete it. Its lengths, strides and
    // elements are some of the array's, which the link keeps, and it is writable only if that is. An
    // `Array` gives no view but through `unsafe` calls, which ask for the rest.
    let handle = unsafe { Versioned::from_raw(boxed.cast()) }.map_err(exchange_failed)?;
    let mut row = Array::try_from(handle)?;
    row.source.clone_from(&array.source);
    Ok(row)
}

/// # Safety
/// `managed` must be from [`row`], and not be used again.
unsafe extern "C" fn delete(managed: *mut DLManagedTensorVersioned) {
    // SAFETY: it is the start of the box that `row` gave up.
    drop(unsafe { Box::from_raw(managed.cast::<Row>()) });
}
