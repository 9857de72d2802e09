//! The producer's side of `__dlpack__`.

use pyo3::exceptions::{PyBufferError, PyOverflowError};
use pyo3::prelude::*;
use stridekit::dlpack::{Abi, DLDevice, Handle, IS_COPIED, Metadata, READ_ONLY};

use crate::error::exchange_failed;
use crate::link::Link;
use crate::{AnyHandle, Array};

/// A Python integer of any size, as the nearest `i32`.
#[derive(PartialEq)]
pub struct Clamped(pub i32);

impl<'py> FromPyObject<'_, 'py> for Clamped {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.extract::<i32>() {
            Err(error) if error.is_instance_of::<PyOverflowError>(object.py()) => {
                Ok(Self(if object.lt(0)? { i32::MIN } else { i32::MAX }))
            }
            number => number.map(Self),
        }
    }
}

impl Array {
    /// `copy` is the protocol's: always, never, or if it is needed.
    pub(crate) fn export(
        &self,
        py: Python<'_>,
        versioned: bool,
        copy: Option<bool>,
    ) -> PyResult<AnyHandle> {
        // Some releases of PyTorch abort on a negative stride, and a producer cannot tell who asks.
        if let (Some(false), Some(axis)) = (copy, self.reversed_axis()) {
            return Err(PyBufferError::new_err(format!(
                "axis {axis} has a negative stride, so it can be exported only as a copy"
            )));
        }
        if copy == Some(true) || self.reversed_axis().is_some() {
            // SAFETY: Python code must not write to an array while a call reads it.
            return py.detach(|| unsafe { self.copy() })?.share(versioned, IS_COPIED);
        }
        match **self.handle {
            // Its producer did not mark it as read-only, so nothing is lost.
            AnyHandle::Legacy(_) if !versioned => self.share(versioned, 0),
            _ => self.share(versioned, self.handle.flags() & READ_ONLY),
        }
    }

    /// The same elements, which nothing here will write to.
    pub(crate) fn read_only(&self) -> PyResult<Self> {
        self.share(true, READ_ONLY)?.try_into()
    }

    /// The first axis that is stepped along backwards.
    fn reversed_axis(&self) -> Option<usize> {
        let mut axes = self.shape().iter().zip(self.handle.strides()?);
        axes.position(|(&len, &stride)| len > 1 && stride < 0).filter(|_| !self.handle.is_empty())
    }

    fn share(&self, versioned: bool, flags: u64) -> PyResult<AnyHandle> {
        if versioned {
            self.share_as(flags).map(AnyHandle::Versioned)
        } else {
            self.share_as(flags).map(AnyHandle::Legacy)
        }
    }

    fn share_as<M: Abi>(&self, flags: u64) -> PyResult<Handle<M>> {
        let metadata = match self.handle.strides() {
            Some(strides) => Metadata::strided(self.shape(), strides),
            None => Metadata::contiguous(self.shape()),
        };
        let (owner, metadata) = (Link::to(&self.handle), metadata.with_flags(flags));
        // SAFETY: the owner keeps these elements in place. Rust reaches them only by `unsafe` calls
        // that rule out a consumer's writes meanwhile, and that take no byte's value on trust.
        unsafe {
            Handle::from_parts(
                owner,
                self.handle.data_ptr(),
                DLDevice::HOST,
                self.dtype(),
                metadata,
            )
        }
        .map_err(exchange_failed)
    }
}
