//! The pixels of a PIL image as Pillow stores them, through Arrow's C data interface.
//!
//! Pillow exports an image that lies in one block of its own, and crashes on one that maps a
//! buffer. So this exports only crops, which are new.

use std::ffi::c_void;
use std::ops::Range;

use pyo3::exceptions::PyBufferError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCapsule;
use stridekit_python::Array;

use super::interface::bytes_at;
use crate::arguments::Object;

/// Pillow 11.2 has the export too, but never frees what it has exported.
const FIRST_SOUND: [u32; 2] = [11, 3];

/// The start of `ArrowArray`.
#[repr(C)]
struct ArrowArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const c_void,
    children: *const *const ArrowArray,
}

/// Whether a crop of so many `pixels` of `stored` bytes is exported as it lies.
///
/// With a setting that aligns its rows, Pillow exports their padding as pixels. With one for small blocks it
/// exports nothing, and with a low limit on pixels it takes a crop for an attack.
pub fn is_sound(py: Python<'_>, pixels: usize, stored: usize) -> PyResult<bool> {
    static MODULE: PyOnceLock<Option<Py<PyModule>>> = PyOnceLock::new();
    let module = MODULE.get_or_try_init(py, || {
        let version: String = py.import("PIL")?.getattr("__version__")?.extract()?;
        let numbers = version.split('.').take(2).map(|number| number.parse().unwrap_or(0));
        numbers.ge(FIRST_SOUND).then(|| py.import("PIL.Image").map(Bound::unbind)).transpose()
    })?;
    let Some(module) = module.as_ref().map(|module| module.bind(py)) else { return Ok(false) };
    let (core, limit) =
        (module.getattr(intern!(py, "core"))?, module.getattr(intern!(py, "MAX_IMAGE_PIXELS"))?);
    let setting = |name| core.call_method0(name).and_then(|value| value.extract::<usize>()).ok();
    Ok(setting(intern!(py, "get_alignment")) == Some(1)
        && setting(intern!(py, "get_block_size")) >= Some(pixels * stored)
        && (limit.is_none() || limit.ge(pixels)?))
}

/// A copy of some rows of an image that [is sound](is_sound), whose pixels are `stored` bytes: 1 or 4.
pub fn rows(
    image: &Object<'_>,
    rows: Range<usize>,
    width: usize,
    stored: usize,
) -> PyResult<Array> {
    let py = image.py();
    let crop = image.call_method1(intern!(py, "crop"), ((0, rows.start, width, rows.end),))?;
    let capsule = crop
        .call_method0(intern!(py, "__arrow_c_array__"))?
        .get_item(1)?
        .cast_into::<PyCapsule>()?;
    let array = capsule.pointer_checked(Some(c"arrow_array"))?.cast::<ArrowArray>();
    let (shape, count) = ([rows.len(), width, stored], rows.len() * width * stored);
    // SAFETY: by its name the capsule holds an `ArrowArray`, whose lists have as many entries as it says. It
    // keeps the second buffer of an array of numbers alive, which has `length` of at least a byte each.
    unsafe {
        let array = array.as_ref();
        let bytes = if array.n_children == 1 { &**array.children } else { array };
        if (array.offset, bytes.offset, bytes.n_buffers) != (0, 0, 2)
            || bytes.length != count as i64
        {
            return Err(PyBufferError::new_err(
                "Pillow has exported other pixels than the image's mode and size call for",
            ));
        }
        let first = bytes.buffers.add(1).read().cast();
        bytes_at(first, &shape[..if stored == 1 { 2 } else { 3 }], capsule.into_any().unbind())
    }
}
