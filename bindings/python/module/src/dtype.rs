//! The `dtype` argument, as any of the libraries writes it.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyType};
use stridekit::dlpack::DLDataType;
use stridekit_python::{Library, dtype_name};
use stridekit_python_kernels::Number;

use crate::arguments::Object;

/// NumPy takes microseconds to print a type, so up to this many answers are kept.
const REMEMBERED: usize = 256;

/// A type that was asked for.
#[derive(Clone, Copy)]
pub struct Requested {
    pub dtype: DLDataType,
    /// Whether it was one of PyTorch's own, such as `torch.float16`.
    of_pytorch: bool,
}

impl Requested {
    pub const fn of(dtype: DLDataType) -> Self {
        Self { dtype, of_pytorch: false }
    }

    /// Takes a name, a class such as `np.float32` or `float`, or the type object of NumPy or PyTorch.
    /// It must be a number's, or `also`.
    pub fn parse(given: &Object<'_>, also: Option<DLDataType>) -> PyResult<Self> {
        static KNOWN: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
        let py = given.py();
        let known = KNOWN.get_or_init(py, || PyDict::new(py).unbind()).bind(py);
        if let Ok(Some(answer)) = known.get_item(given) {
            let (index, of_pytorch): (usize, bool) = answer.extract()?;
            return Ok(Self { dtype: Number::ALL[index].dtype(), of_pytorch });
        }

        let (name, of_pytorch) = name_of(given)?;
        let is_named = |dtype: DLDataType| dtype_name(dtype) == name;
        if let Some(index) = Number::ALL.iter().position(|number| is_named(number.dtype())) {
            if known.len() < REMEMBERED {
                // What has no hash is parsed each time.
                let _ = known.set_item(given, (index, of_pytorch));
            }
            return Ok(Self { dtype: Number::ALL[index].dtype(), of_pytorch });
        }
        also.filter(|&dtype| is_named(dtype)).map(|dtype| Self { dtype, of_pytorch }).ok_or_else(|| {
            PyTypeError::new_err(format!(
                "dtype: expected bool, an integer or a float of 16 to 64 bits, by a name such as \
                 'float32' or as a type of NumPy or PyTorch, got {name}"
            ))
        })
    }

    /// Who gets the result, if the input is of `library`.
    pub fn library(self, library: Library) -> Library {
        if self.of_pytorch {
            Library::PyTorch
        } else if library.holds(self.dtype) {
            library
        } else {
            Library::Other
        }
    }
}

fn name_of(given: &Object<'_>) -> PyResult<(String, bool)> {
    let text = match given.cast::<PyType>() {
        Ok(class) => class.name()?,
        Err(_) => given.str()?,
    };
    let text = text.to_str()?;
    Ok(match text.strip_prefix("torch.") {
        Some(name) if !given.is_instance_of::<PyString>() => (name.to_owned(), true),
        _ => {
            let name = match text {
                "float" => "float64",
                "int" | "longlong" => "int64",
                "ulonglong" => "uint64",
                "intc" => "int32",
                "uintc" => "uint32",
                "bool_" => "bool",
                name => name,
            };
            (name.to_owned(), false)
        }
    })
}
