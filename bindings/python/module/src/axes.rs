//! NumPy's `axis` argument.

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyTuple};

/// The axes of an array of `rank` that `axis` names. A repeat is left for the reduction to refuse.
pub fn parse(axis: Option<&Bound<'_, PyAny>>, rank: usize) -> PyResult<Vec<usize>> {
    let Some(axis) = axis else { return Ok((0..rank).collect()) };
    match axis.cast::<PyTuple>() {
        Ok(axes) => axes.iter().map(|axis| one(&axis, rank)).collect(),
        Err(_) => Ok(vec![one(axis, rank)?]),
    }
}

fn one(axis: &Bound<'_, PyAny>, rank: usize) -> PyResult<usize> {
    // It is most likely a `keepdims` in the wrong place.
    if axis.is_instance_of::<PyBool>() {
        return Err(PyTypeError::new_err("an axis must be an integer, not a bool"));
    }
    let counted = match axis.extract::<isize>() {
        Ok(index) => usize::try_from(index).ok().or(rank.checked_add_signed(index)),
        Err(error) if error.is_instance_of::<PyOverflowError>(axis.py()) => None,
        Err(error) => return Err(error),
    };
    counted.filter(|&counted| counted < rank).ok_or_else(|| {
        PyValueError::new_err(format!("axis {axis} is out of range for rank {rank}"))
    })
}
