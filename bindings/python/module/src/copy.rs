//! Imports, copies and casts.

use pyo3::prelude::*;
use stridekit_python::{Array, Library, to_py_err};
use stridekit_python_kernels::cast;

use crate::arguments::{Object, Optional, import, number};
use crate::call::{Call, input};
use crate::dtype::Requested;
use crate::threads::Threads;

/// An Array that shares the memory of x, and keeps it alive.
#[pyfunction]
#[pyo3(signature = (x, /))]
pub fn from_dlpack(x: &Object<'_>) -> PyResult<Array> {
    import("x", x)
}

/// A C-contiguous copy of x. Given out, of the result's shape and type, this fills and returns that.
///
/// With dtype, each element is cast as by NumPy's astype: floats round to the nearest float or towards
/// zero to an integer, and integers wrap. A float beyond an integer type gives the nearer limit, and NaN 0.
#[pyfunction]
#[pyo3(
    signature = (x, /, out = None, *, dtype = None, threads = None),
    text_signature = "(x, /, out=None, *, dtype=None, threads=1)"
)]
pub fn copy<'py>(
    x: &Object<'py>,
    out: Optional<'_, 'py>,
    dtype: Optional<'_, 'py>,
    threads: Optional<'_, 'py>,
) -> PyResult<Object<'py>> {
    let (py, library, x) = (x.py(), Library::of(x)?, import("x", x)?);
    let requested = dtype.map(|dtype| Requested::parse(dtype, Some(x.dtype()))).transpose()?;
    let (dtype, library) =
        requested.map_or((x.dtype(), library), |to| (to.dtype, to.library(library)));
    let (call, elements) =
        (Call { py, library, inputs: &[&x], out, threads: Threads::parse(threads)? }, input(&x));
    if dtype != x.dtype() {
        number(&x, "cast")?;
        // SAFETY: a cast writes every element.
        return unsafe {
            call.fill(elements.shape(), dtype, &|out, threads| cast(&elements, out, threads))
        };
    }
    // SAFETY: a copy writes every element, and is all that `out` is used for. `x` is left alone by the rule at
    // the top of `lib.rs`.
    unsafe {
        call.fill_array(elements.shape(), dtype, &|out, threads| {
            let (src, mut dst) = (x.bytes()?, out.bytes_mut()?);
            if threads > 1 { src.par_copy_into(&mut dst) } else { src.copy_into(&mut dst) }
                .map_err(to_py_err)
        })
    }
}
