//! NumPy's `axis` argument.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use stridekit_python_kernels::PerAxis;

use crate::arguments::{Given, Object, Optional, integer};

/// The axes of an array of `rank` that `axis` names: one, a tuple of them, or for `None` all.
pub fn some(axis: Optional<'_, '_>, rank: usize) -> PyResult<PerAxis<usize>> {
    let Some(axis) = axis else { return Ok((0..rank).collect()) };
    let Ok(tuple) = axis.cast::<PyTuple>() else {
        return Ok(PerAxis::from_slice(&[one(axis, rank)?]));
    };
    let mut axes = PerAxis::new();
    for axis in tuple {
        let axis = one(&axis, rank)?;
        if axes.contains(&axis) {
            return Err(PyValueError::new_err(format!("axis {axis} is named twice")));
        }
        axes.push(axis);
    }
    Ok(axes)
}

pub fn one(axis: &Object<'_>, rank: usize) -> PyResult<usize> {
    integer("axis", axis)?
        .and_then(|index| counted(index, rank))
        .ok_or_else(|| out_of_range(axis, rank))
}

pub fn one_or(axis: &Given<'_>, default: isize, rank: usize) -> PyResult<usize> {
    match &axis.0 {
        Some(axis) => one(axis, rank),
        None => counted(default, rank).ok_or_else(|| out_of_range(default, rank)),
    }
}

fn counted(index: isize, rank: usize) -> Option<usize> {
    usize::try_from(index).ok().or(rank.checked_add_signed(index)).filter(|&axis| axis < rank)
}

fn out_of_range(axis: impl std::fmt::Display, rank: usize) -> PyErr {
    PyValueError::new_err(format!("axis {axis} is out of range for rank {rank}"))
}
