//! The libraries that get their results back in their own kind.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use stridekit::dlpack::DLDataType;

use crate::{Array, numpy, torch};

/// Whose array an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Library {
    /// It is a `numpy.ndarray`, or of a subclass.
    NumPy,
    /// It is a `torch.Tensor`, or of a subclass.
    PyTorch,
    /// It is anything else.
    Other,
}

impl Library {
    /// This imports neither library.
    pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let class = object.get_type();
        Ok(if numpy::NDARRAY.is_base_of(&class)? {
            Self::NumPy
        } else if torch::TENSOR.is_base_of(&class)? {
            Self::PyTorch
        } else {
            Self::Other
        })
    }

    /// Whether its arrays can hold `dtype` with no further package. PyTorch is left to say.
    pub fn holds(self, dtype: DLDataType) -> bool {
        self != Self::NumPy || numpy::kind(dtype).is_some()
    }

    /// `result` as a plain `ndarray`, a plain `Tensor`, or otherwise the [`Array`] that it is.
    /// Only PyTorch gets a copy, and only where a stride is negative.
    ///
    /// If the memory is that of a PyTorch tensor which has since moved it, this is a `BufferError`.
    pub fn wrap(self, py: Python<'_>, result: Array) -> PyResult<Bound<'_, PyAny>> {
        if self != Self::Other {
            result.prepare_to_lend(py, None)?;
        }
        match self {
            Self::NumPy => numpy::share(py, result),
            Self::PyTorch => torch::share(py, &result),
            Self::Other => Ok(Bound::new(py, result)?.into_any()),
        }
    }
}

/// A class of a library that may not have been imported. It is known by its name until it is met.
pub(crate) struct Class {
    module: &'static str,
    name: &'static str,
    met: PyOnceLock<Py<PyType>>,
}

impl Class {
    pub(crate) const fn new(module: &'static str, name: &'static str) -> Self {
        Self { module, name, met: PyOnceLock::new() }
    }

    /// Whether `object` is of this very class, which [`Library::of`] has met.
    pub(crate) fn is_type_of(&self, object: &Bound<'_, PyAny>) -> bool {
        self.met.get(object.py()).is_some_and(|met| object.get_type().is(met))
    }

    fn is_base_of(&self, class: &Bound<'_, PyType>) -> PyResult<bool> {
        let py = class.py();
        if let Some(met) = self.met.get(py) {
            return Ok(class.is(met) || class.is_subclass(met.bind(py))?);
        }
        for base in class.mro() {
            let base = base.cast_into::<PyType>()?;
            if base.name()? == self.name && base.module()? == self.module {
                self.met.get_or_init(py, || base.unbind());
                return Ok(true);
            }
        }
        Ok(false)
    }
}
