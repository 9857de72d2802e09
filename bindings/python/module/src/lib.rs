//! The `stridekit` Python module.
//!
//! Kernels run without the GIL. The manual forbids writing to an array while a call uses it, as
//! NumPy's does, and that is what the `unsafe` calls here rest on. Should a thread do so all the
//! same, no kernel takes an address from an element's value, and none reads a byte as a `bool`.

mod axes;
#[cfg(target_os = "linux")]
mod pages;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use stridekit_python::{Array, Library, to_py_err};
use stridekit_python_kernels::{Job, Reduction, find};

/// An Array that shares the memory of x, and keeps it alive.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn from_dlpack(x: Array) -> Array {
    x
}

/// A C-contiguous copy of x. Given out, of the same shape and type, this fills and returns that.
#[pyfunction]
#[pyo3(signature = (x, /, out = None))]
fn copy<'py>(x: &Bound<'py, PyAny>, out: Option<Bound<'py, PyAny>>) -> PyResult<Bound<'py, PyAny>> {
    let (py, array) = (x.py(), Array::import(x)?);
    let Some(out) = out else {
        // SAFETY: by the rule at the top of this file.
        return Library::of(x)?.wrap(py, py.detach(|| unsafe { array.copy() })?);
    };
    // SAFETY: by the rule at the top of this file.
    Array::write_to(&out, |out| py.detach(|| unsafe { array.copy_into(out) }))?;
    Ok(out)
}

fn reduce<'py>(
    reduction: Reduction,
    x: &Bound<'py, PyAny>,
    axis: Option<&Bound<'py, PyAny>>,
    keepdims: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, library, x) = (x.py(), Library::of(x)?, Array::import(x)?);
    let kernel = find(x.dtype()).ok_or_else(|| {
        PyTypeError::new_err(format!("cannot reduce {} elements", x.dtype_name()))
    })?;
    let axes = &axes::parse(axis, x.shape().len())?;
    // PyTorch can hardly compute with `uint64`, and its own sums and products are `int64`.
    let job = Job { reduction, axes, keepdims, signed_totals: library == Library::PyTorch };
    // SAFETY: by the rule at the top of this file.
    let result = py.detach(|| kernel(job, unsafe { x.descriptor() })).map_err(to_py_err)?;
    library.wrap(py, result.try_into()?)
}

macro_rules! reductions {
    ($(#[$doc:meta] $name:ident: $reduction:ident,)*) => {$(
        #[$doc]
        ///
        /// axis is an integer, a tuple of them, or None for all axes. Negative ones count from the
        /// end. With keepdims, the reduced axes stay, with length 1.
        #[pyfunction]
        #[pyo3(signature = (x, /, axis = None, *, keepdims = false))]
        fn $name<'py>(
            x: &Bound<'py, PyAny>,
            axis: Option<&Bound<'py, PyAny>>,
            keepdims: bool,
        ) -> PyResult<Bound<'py, PyAny>> {
            reduce(Reduction::$reduction, x, axis, keepdims)
        }
    )*};
}

reductions! {
    /// The smallest element. NaN wins, and -0 is less than +0.
    min: Min,
    /// The largest element. NaN wins, and +0 is greater than -0.
    max: Max,
    /// The sum. Integers give 64 bits, and 16-bit floats give float32.
    sum: Sum,
    /// The product. Integers give 64 bits, and 16-bit floats give float32.
    prod: Prod,
    /// The mean: float64 for float64 and for 32- and 64-bit integers, and otherwise float32.
    mean: Mean,
    /// The population variance, of the same type as the mean.
    var: Var,
    /// The position of the first minimum or NaN, in row-major order over the reduced axes.
    argmin: ArgMin,
    /// The position of the first maximum or NaN, in row-major order over the reduced axes.
    argmax: ArgMax,
}

/// The compiled half of stridekit.
#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Array, argmax, argmin, copy, from_dlpack, max, mean, min, prod, sum, var};
}
