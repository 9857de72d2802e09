//! The methods that Python sees.

use pyo3::PyTypeInfo;
use pyo3::basic::CompareOp;
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyComplex, PyFloat, PyInt, PyTuple};
use stridekit::dlpack::{DLDataType, DLDevice};

use crate::export::Clamped;
use crate::number::Number;
use crate::rows::{self, Rows};
use crate::values::Values;
use crate::{Array, dtype, numpy, pickle};

#[pymethods]
impl Array {
    /// The length of each axis.
    #[getter(shape)]
    fn shape_tuple<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.shape())
    }

    /// The name of the element type, such as `float32`.
    #[getter(dtype)]
    pub fn dtype_name(&self) -> String {
        dtype::name(self.dtype())
    }

    /// The only element, as a Python number.
    fn item<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.only::<PyValueError>(py, "an item")
    }

    /// The elements as nested lists of Python numbers, or as one number if there is no axis.
    fn tolist<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Values::of(py, self)?.list()
    }

    /// A DLPack capsule of the elements, or of a copy if a stride is negative.
    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Bound<'py, PyAny>>,
        max_version: Option<(Clamped, Clamped)>,
        dl_device: Option<&Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        if let Some(device) = dl_device
            && device.extract::<(Clamped, Clamped)>()? != (Clamped(DLDevice::CPU), Clamped(0))
        {
            return Err(PyBufferError::new_err(format!(
                "cannot export to device {device}, only to the CPU"
            )));
        }
        if let Some(stream) = stream {
            return Err(PyValueError::new_err(format!(
                "the CPU has no streams, so stream must be None, not {stream}"
            )));
        }
        self.prepare_to_lend(py, copy)?;
        let versioned = max_version.is_some_and(|(Clamped(major), _)| major >= 1);
        self.export(py, versioned, copy)?.into_capsule(py)
    }

    /// DLPack's code for the CPU, and 0.
    fn __dlpack_device__(&self) -> (i32, i32) {
        (DLDevice::CPU, 0)
    }

    /// A NumPy array of the same memory, unless dtype or copy calls for a copy.
    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<&Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.prepare_to_lend(py, copy)?;
        numpy::convert(py, self.clone(), dtype, copy)
    }

    /// For pickle and copy, which get the values in a new row-major array.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        pickle::reduce(py, self)
    }

    fn __bool__(&self, py: Python<'_>) -> PyResult<bool> {
        self.only::<PyValueError>(py, "a truth value")?.is_truthy()
    }

    fn __int__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.get_type::<PyInt>().call1((self.only::<PyTypeError>(py, "an int value")?,))
    }

    fn __float__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.get_type::<PyFloat>().call1((self.only::<PyTypeError>(py, "a float value")?,))
    }

    fn __complex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.get_type::<PyComplex>().call1((self.only::<PyTypeError>(py, "a complex value")?,))
    }

    // NumPy tries this before `__array__`. It must fail for a mask, and for a list of one index.
    fn __index__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        if !matches!(self.dtype().code, DLDataType::INT | DLDataType::UINT) {
            let name = self.dtype_name();
            return Err(PyTypeError::new_err(format!("an index must be an integer, not {name}")));
        }
        self.scalar(py, "is an index")
    }

    // With this and no `__hash__`, Python makes the class unhashable, as mutable values are.
    fn __richcmp__<'py>(
        &self,
        other: &Bound<'py, PyAny>,
        op: CompareOp,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, number) = (other.py(), self.scalar(other.py(), "can be compared")?);
        let method = match op {
            CompareOp::Eq if !other.is_none() => "__eq__",
            CompareOp::Ne if !other.is_none() => "__ne__",
            _ => return number.rich_compare(other, op),
        };
        // Python would go by identity, and call 3 unequal to `[3]` or to pyarrow's 3.
        for (left, right) in [(&number, other), (other, &number)] {
            let answer = left.get_type().call_method1(method, (left, right))?;
            if !answer.is(py.NotImplemented()) {
                return Ok(answer);
            }
        }
        let name = other.get_type().name()?;
        Err(PyTypeError::new_err(format!("cannot compare an array's number with {name}")))
    }

    // There is no `__getitem__`: PyTorch would take `t[array]` to mean `t[tuple(array)]`.
    fn __len__(&self) -> PyResult<usize> {
        rows::count(self)
    }

    fn __iter__(&self) -> PyResult<Rows> {
        Rows::of(self)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let (shape, dtype) = (self.shape_tuple(py)?, self.dtype_name());
        let fields = match self.text(py)? {
            Some((text, true)) => text,
            Some((text, false)) => format!("{text}, shape={shape}"),
            None => format!("shape={shape}"),
        };
        Ok(format!("stridekit.Array({fields}, dtype='{dtype}')"))
    }

    fn __str__(&self, py: Python<'_>) -> PyResult<String> {
        self.text(py)?.map_or_else(|| self.__repr__(py), |(text, _)| Ok(text))
    }

    #[pyo3(signature = (spec, /))]
    fn __format__(&self, py: Python<'_>, spec: &str) -> PyResult<String> {
        if spec.is_empty() {
            return self.__str__(py);
        }
        self.scalar(py, "takes a format")?.call_method1("__format__", (spec,))?.extract()
    }
}

impl Array {
    /// The only element, or an `E`.
    fn only<'py, E: PyTypeInfo>(&self, py: Python<'py>, what: &str) -> PyResult<Bound<'py, PyAny>> {
        Values::of(py, self)?.only()?.ok_or_else(|| {
            let len = self.handle.len();
            PyErr::new::<E, _>(format!("only an array of one element has {what}, not one of {len}"))
        })
    }

    /// The element of an array with no axis.
    fn scalar<'py>(&self, py: Python<'py>, what: &str) -> PyResult<Bound<'py, PyAny>> {
        if !self.shape().is_empty() {
            return Err(PyTypeError::new_err(format!(
                "only an array of shape () {what}, not one of {}: use tolist() or numpy.asarray()",
                self.shape_tuple(py)?
            )));
        }
        self.item(py)
    }

    /// `None` if the elements are not numbers that can be read.
    fn text(&self, py: Python<'_>) -> PyResult<Option<(String, bool)>> {
        Number::of(self.dtype()).ok().map(|_| Values::of(py, self)?.text()).transpose()
    }
}
