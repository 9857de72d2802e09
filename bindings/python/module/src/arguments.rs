//! Arguments, whose errors start with their names.

use std::fmt::Display;

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString, PyTuple};
use stridekit_python::Array;
use stridekit_python_kernels::Number;

/// Any object.
pub type Object<'py> = Bound<'py, PyAny>;
/// An argument whose absence and `None` are the same.
pub type Optional<'a, 'py> = Option<&'a Object<'py>>;

/// An argument whose absence is not `None`.
pub struct Given<'py>(pub Option<Object<'py>>);

impl Given<'_> {
    pub const NOT: Self = Self(None);
}

impl<'py> FromPyObject<'_, 'py> for Given<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(Some(object.to_owned())))
    }
}

/// Puts the name of an argument before an error's message.
pub trait Named {
    fn named(self, py: Python<'_>, name: impl Display) -> Self;
}

impl<T> Named for PyResult<T> {
    #[inline]
    fn named(self, py: Python<'_>, name: impl Display) -> Self {
        self.inspect_err(|error| rename(py, error, &name))
    }
}

#[cold]
fn rename(py: Python<'_>, error: &PyErr, name: &dyn Display) {
    // One that Python code has raised comes through as it is.
    if error.traceback(py).is_none()
        && let Ok((message,)) =
            error.value(py).getattr("args").and_then(|args| args.extract::<(String,)>())
    {
        // An exception that will not change is still the right one.
        let _ = error.value(py).setattr("args", (format!("{name}: {message}"),));
    }
}

pub fn wrong_value(name: impl Display, cause: impl Display) -> PyErr {
    PyValueError::new_err(format!("{name}: {cause}"))
}

pub fn wrong_type(name: impl Display, expected: &str, got: &Object<'_>) -> PyErr {
    match got.get_type().name() {
        Ok(class) => PyTypeError::new_err(format!("{name}: expected {expected}, got {class}")),
        Err(error) => error,
    }
}

pub fn import(name: impl Display, x: &Object<'_>) -> PyResult<Array> {
    Array::import(x).named(x.py(), name)
}

/// The type of the elements of `x`, which `verb` needs arithmetic for.
pub fn number(x: &Array, verb: &str) -> PyResult<Number> {
    Number::of(x.dtype()).ok_or_else(|| {
        PyTypeError::new_err(format!("x: cannot {verb} {} elements", x.dtype_name()))
    })
}

/// An integer, or `None` if it is beyond `isize`.
pub fn integer(name: &str, value: &Object<'_>) -> PyResult<Option<isize>> {
    // It is most likely a flag in the wrong place.
    if value.is_instance_of::<PyBool>() {
        return Err(wrong_type(name, "an integer", value));
    }
    match value.extract::<isize>() {
        Err(error) if error.is_instance_of::<PyOverflowError>(value.py()) => Ok(None),
        extracted => extracted.map(Some).named(value.py(), name),
    }
}

/// An integer of `least` or more.
pub fn count(name: &str, value: &Object<'_>, least: usize) -> PyResult<usize> {
    let count = integer(name, value)?.and_then(|count| usize::try_from(count).ok());
    count.filter(|&count| count >= least).ok_or_else(|| {
        wrong_value(name, format_args!("must be from {least} to {}, not {value}", isize::MAX))
    })
}

pub fn flag(name: &str, value: &Given<'_>, default: bool) -> PyResult<bool> {
    value
        .0
        .as_ref()
        .map_or(Ok(default), |value| value.extract().map_err(|_| wrong_type(name, "a bool", value)))
}

/// What goes with the string `value` in `table`.
pub fn choice<T: Copy>(name: &str, value: &Object<'_>, table: &[(&str, T)]) -> PyResult<T> {
    let text = value.cast::<PyString>().map_err(|_| wrong_type(name, "a string", value))?;
    let text = text.to_str().named(value.py(), name)?;
    table
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(text))
        .map(|(_, chosen)| *chosen)
        .ok_or_else(|| {
            let known: Vec<_> = table.iter().map(|(known, _)| format!("'{known}'")).collect();
            wrong_value(name, format_args!("must be one of {}, not '{text}'", known.join(", ")))
        })
}

/// The items of a list or a tuple.
pub fn items<'py>(value: &Object<'py>) -> Option<Vec<Object<'py>>> {
    match value.cast::<PyTuple>() {
        Ok(tuple) => Some(tuple.iter().collect()),
        Err(_) => value.cast::<PyList>().ok().map(|list| list.iter().collect()),
    }
}

/// Python's own numbers and lists for an array or an array's scalar. Anything else stays as it is.
pub fn plain<'py>(value: &Object<'py>) -> PyResult<Object<'py>> {
    let is_plain = value.is_exact_instance_of::<PyInt>()
        || value.is_exact_instance_of::<PyFloat>()
        || value.is_instance_of::<PyTuple>()
        || value.is_instance_of::<PyList>();
    match if is_plain { None } else { value.getattr_opt(pyo3::intern!(value.py(), "tolist"))? } {
        Some(tolist) => tolist.call0(),
        None => Ok(value.clone()),
    }
}
