//! Any object that holds an image.

use std::fmt;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use stridekit::Error;
use stridekit::image::Resize;
use stridekit_python::{Array, Library};
use stridekit_python_kernels::Number;
use stridekit_python_kernels::image::{Encoding, Image};

use super::format::Formatting;
use super::{interface, pil};
use crate::arguments::{Named, Object, wrong_type, wrong_value};
use crate::call::input;

/// An argument, or an item of it.
#[derive(Clone, Copy)]
pub struct Name(pub &'static str, pub Option<usize>);

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)?;
        self.1.map_or(Ok(()), |index| write!(f, "[{index}]"))
    }
}

/// An imported image.
pub struct Source {
    pub name: Name,
    pub array: Array,
    /// Whose array a result is.
    pub library: Library,
    encoding: Encoding,
    resize: Resize,
}

impl Source {
    /// `resize` is what will be made of it.
    pub fn import(
        name: Name,
        object: &Object<'_>,
        formatting: &Formatting,
        resize: Resize,
    ) -> PyResult<Self> {
        let py = object.py();
        let (mut array, library) = if Array::is_producer(object)? {
            (Array::import(object).named(py, name)?, Library::of(object)?)
        } else if pil::is_image(object)? {
            if formatting.is_given() {
                return Err(wrong_value(
                    "format",
                    "is not for a PIL image, whose mode says what it holds",
                ));
            }
            let pil::Samples { array, alpha, resize } =
                pil::import(object, resize).named(py, name)?;
            return Ok(Self {
                name,
                array,
                library: numpy_if_any(py),
                encoding: Encoding::Pixels { alpha },
                resize,
            });
        } else {
            let array = interface::import(object).named(py, name)?;
            let expected = "an array, a PIL image, or in to_tensor the bytes of a frame";
            (array.ok_or_else(|| wrong_type(name, expected, object))?, numpy_if_any(py))
        };

        let (encoding, channels) =
            formatting.encoding(input(&array).shape()).map_err(|cause| wrong_value(name, cause))?;
        let refuse = |expected| {
            Err(PyTypeError::new_err(format!(
                "{name}: expected {expected}, got {}",
                array.dtype_name()
            )))
        };
        match (encoding, Number::of(array.dtype())) {
            (Encoding::Pixels { .. }, Some(Number::U8 | Number::U16 | Number::F32)) => {}
            (Encoding::Pixels { .. }, _) => return refuse("samples of uint8, uint16 or float32"),
            (Encoding::Raw { .. }, Some(Number::U8)) if input(&array).is_dense() => {}
            (Encoding::Raw { .. }, Some(Number::U8)) => {
                // SAFETY: by the rule at the top of `lib.rs`.
                array = py.detach(|| unsafe { array.copy() })?;
            }
            (Encoding::Raw { .. }, _) => return refuse("a frame of uint8"),
        }
        Ok(Self { name, array, library, encoding, resize: resize.channels(channels) })
    }

    pub fn image(&self) -> Image<'_> {
        Image { elements: input(&self.array), encoding: self.encoding, resize: self.resize }
    }

    /// The `[height, width, channels]` that its [image](Self::image) gives.
    pub fn shape(&self, image: &Image<'_>) -> PyResult<[usize; 3]> {
        image.shape().map_err(|error| match error {
            Error::PitchTooShort { .. } => wrong_value("pitch", error),
            Error::LengthMismatch { expected, actual, .. } => wrong_value(
                self.name,
                format_args!("has {actual} bytes, and a frame of this format and size {expected}"),
            ),
            _ => wrong_value(self.name, error),
        })
    }
}

/// Whoever has a PIL image or bytes wants what a data loader collates, but need not have NumPy.
fn numpy_if_any(py: Python<'_>) -> Library {
    static LIBRARY: PyOnceLock<Library> = PyOnceLock::new();
    *LIBRARY.get_or_init(py, || py.import("numpy").map_or(Library::Other, |_| Library::NumPy))
}
