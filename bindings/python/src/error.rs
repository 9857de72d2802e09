//! Errors as exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{PyBufferError, PyIndexError, PyMemoryError, PyTypeError, PyValueError};
use stridekit::Error;

/// A `MemoryError` for a failed allocation, a `TypeError` for the wrong element type, an `IndexError`
/// for a wrong index in a list of them, and otherwise a `ValueError`.
pub fn to_py_err(error: Error) -> PyErr {
    match error {
        Error::AllocationFailed { .. } => PyMemoryError::new_err(error.to_string()),
        Error::TypeMismatch { .. } => PyTypeError::new_err(error.to_string()),
        Error::InvalidIndex { .. } => PyIndexError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// For a tensor that cannot be exchanged, which the protocol reports as a `BufferError`.
pub fn exchange_failed(error: impl Into<Error>) -> PyErr {
    match error.into() {
        error @ Error::AllocationFailed { .. } => to_py_err(error),
        error => PyBufferError::new_err(error.to_string()),
    }
}
