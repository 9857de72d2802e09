//! The functions that work along one axis.

use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use stridekit::Error;
use stridekit::dlpack::{DLDataType, Scalar};
use stridekit_python::{Array, Library, to_py_err};
use stridekit_python_kernels::{self as kernels, Input, PerAxis, Temporary, moves};

use crate::arguments::{
    Given, Named, Object, Optional, count, flag, import, integer, number, wrong_type, wrong_value,
};
use crate::assemble::check_movable;
use crate::axes;
use crate::call::{Call, input, output, raise, total_for};
use crate::threads::Threads;

/// The elements of an array, and one of their axes.
struct Lanes<'a> {
    elements: Input<'a>,
    /// With `None`, the elements count as flattened.
    axis: Option<usize>,
}

impl<'a> Lanes<'a> {
    fn new(x: &'a Array, axis: Optional<'_, '_>) -> PyResult<Self> {
        Ok(Self {
            elements: input(x),
            axis: axis.map(|axis| axes::one(axis, x.shape().len())).transpose()?,
        })
    }

    /// Their shape, with `lens` in the place of the axis.
    fn shape_with(&self, lens: &[usize]) -> PerAxis<usize> {
        let (shape, Some(axis)) = (self.elements.shape(), self.axis) else { return lens.into() };
        shape[..axis].iter().chain(lens).chain(&shape[axis + 1..]).copied().collect()
    }

    fn len(&self) -> usize {
        self.axis.map_or(self.elements.len(), |axis| self.elements.shape()[axis])
    }

    fn with(
        &self,
        kernel: impl FnOnce(&Input<'_>, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match self.axis {
            Some(axis) => kernel(&self.elements, axis),
            None => kernel(&moves::flatten(&self.elements, &mut None)?, 0),
        }
    }
}

/// A slice of x along axis for each index, as NumPy's take: the shape of indices takes the axis's place.
///
/// indices is an array of integers, a sequence of them, or one. Negative ones count from the end, and one
/// that is out of range is an IndexError. With axis=None, x counts as flattened.
#[pyfunction]
#[pyo3(
    signature = (x, /, indices, axis = None, *, out = None, threads = None),
    text_signature = "(x, /, indices, axis=None, *, out=None, threads=1)"
)]
pub fn take<'py>(
    x: &Object<'py>,
    indices: &Object<'py>,
    axis: Optional<'_, 'py>,
    out: Optional<'_, 'py>,
    threads: Optional<'_, 'py>,
) -> PyResult<Object<'py>> {
    let (py, library, x) = (x.py(), Library::of(x)?, import("x", x)?);
    check_movable("x", &x)?;
    let (lanes, indices) = (Lanes::new(&x, axis)?, Indices::parse(indices)?);
    let (inputs, list): (&[&Array], _) = match &indices {
        Indices::Array(array) => (&[&x, array], input(array)),
        Indices::Listed(list) => (&[&x], list.input()),
    };
    let call = Call { py, library, inputs, out, threads: Threads::parse(threads)? };
    // SAFETY: a take writes every element.
    unsafe {
        call.fill(&lanes.shape_with(list.shape()), x.dtype(), &|out, threads| {
            lanes.with(|x, axis| moves::take(x, &list, axis, out, threads))
        })
    }
}

enum Indices {
    Array(Array),
    Listed(Temporary),
}

impl Indices {
    fn parse(given: &Object<'_>) -> PyResult<Self> {
        let py = given.py();
        let index = |item: &Object<'_>| {
            let beyond = || PyIndexError::new_err(format!("indices: index {item} is out of range"));
            integer("indices", item)?.map(|index| index as i64).ok_or_else(beyond)
        };
        if !Array::is_producer(given)? {
            let listed = match given.try_iter() {
                Ok(items) => {
                    let list = items.map(|item| index(&item?)).collect::<PyResult<Vec<_>>>()?;
                    Temporary::of(&list, &[list.len()])
                }
                Err(_) if given.hasattr("__index__")? => Temporary::of(&[index(given)?], &[]),
                Err(_) => return Err(wrong_type("indices", "integers", given)),
            };
            return listed.map(Self::Listed).map_err(to_py_err).named(py, "indices");
        }
        let array = import("indices", given)?;
        let DLDataType { code, .. } = array.dtype();
        if kernels::Number::of(array.dtype()).is_none()
            || !matches!(code, DLDataType::INT | DLDataType::UINT)
        {
            return Err(PyTypeError::new_err(format!(
                "indices: expected integers, got {}",
                array.dtype_name()
            )));
        }
        Ok(Self::Array(array))
    }
}

/// The k largest elements along axis, or the smallest, and their positions: (values, indices).
///
/// The best comes first, and of equal ones the first. NaN comes before every number, either way round.
#[pyfunction]
#[pyo3(
    signature = (x, /, k, axis = Given::NOT, largest = Given::NOT, *, threads = None),
    text_signature = "(x, /, k, axis=-1, largest=True, *, threads=1)"
)]
pub fn topk<'py>(
    x: &Object<'py>,
    k: &Object<'py>,
    axis: Given<'py>,
    largest: Given<'py>,
    threads: Optional<'_, 'py>,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let (py, library, x) = (x.py(), Library::of(x)?, import("x", x)?);
    number(&x, "rank")?;
    let (elements, k) = (&input(&x), count("k", k, 0)?);
    let (axis, largest) =
        (axes::one_or(&axis, -1, x.shape().len())?, flag("largest", &largest, true)?);
    let call = Call { py, library, inputs: &[&x], out: None, threads: Threads::parse(threads)? };
    let mut shape = PerAxis::from_slice(elements.shape());
    let len = std::mem::replace(&mut shape[axis], k);
    if k > len {
        return Err(wrong_value(
            "k",
            format_args!("is {k}, and axis {axis} has only {len} elements"),
        ));
    }
    // SAFETY: the two are new, and are given away only after the kernel has written them.
    let (values, positions) = unsafe {
        let (values, positions) =
            (Array::uninit(&shape, x.dtype())?, Array::uninit(&shape, i64::DTYPE)?);
        call.run(&positions, &|threads| {
            kernels::top_k(
                elements,
                (axis, largest),
                [output(&values), output(&positions)],
                threads,
            )
            .map_err(raise)
        })?;
        (values, positions)
    };
    Ok((library.wrap(py, values)?, library.wrap(py, positions)?))
}

/// The running sums along axis, of the type of a sum. With axis=None, x counts as flattened.
///
/// Each is as accurate as a sum, and those of floats that are not negative never fall.
#[pyfunction]
#[pyo3(
    signature = (x, /, axis = None, *, out = None, threads = None),
    text_signature = "(x, /, axis=None, *, out=None, threads=1)"
)]
pub fn cumsum<'py>(
    x: &Object<'py>,
    axis: Optional<'_, 'py>,
    out: Optional<'_, 'py>,
    threads: Optional<'_, 'py>,
) -> PyResult<Object<'py>> {
    let (py, library, x) = (x.py(), Library::of(x)?, import("x", x)?);
    let (dtype, lanes) = (total_for(library, number(&x, "add")?.total()), Lanes::new(&x, axis)?);
    let call = Call { py, library, inputs: &[&x], out, threads: Threads::parse(threads)? };
    // SAFETY: a scan writes every element.
    unsafe {
        call.fill(&lanes.shape_with(&[lanes.len()]), dtype, &|out, threads| {
            lanes.with(|x, axis| kernels::cumsum(x, axis, out, threads))
        })
    }
}

/// exp(x) over its sum along axis, with no overflow on the way. x has floats, and so has the result.
#[pyfunction]
#[pyo3(
    signature = (x, /, axis = Given::NOT, *, out = None, threads = None),
    text_signature = "(x, /, axis=-1, *, out=None, threads=1)"
)]
pub fn softmax<'py>(
    x: &Object<'py>,
    axis: Given<'py>,
    out: Optional<'_, 'py>,
    threads: Optional<'_, 'py>,
) -> PyResult<Object<'py>> {
    let (py, library, x) = (x.py(), Library::of(x)?, import("x", x)?);
    if !kernels::Number::of(x.dtype()).is_some_and(kernels::Number::is_float) {
        let name = x.dtype_name();
        return Err(PyTypeError::new_err(format!(
            "x: a softmax is of floats of 16 to 64 bits, not {name}"
        )));
    }
    let (elements, axis) = (&input(&x), axes::one_or(&axis, -1, x.shape().len())?);
    let call = Call { py, library, inputs: &[&x], out, threads: Threads::parse(threads)? };
    // SAFETY: a program writes every element.
    unsafe {
        call.fill(elements.shape(), x.dtype(), &|out, threads| {
            kernels::softmax(elements, axis, out, threads)
        })
    }
}
