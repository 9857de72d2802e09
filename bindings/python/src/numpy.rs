//! What NumPy needs beside DLPack.
//!
//! Where [its C API](crate::ndarray) will not do, elements reach it by its array interface. Unlike DLPack,
//! that can have negative strides, and gives a writable array in every release.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::{self, NonNull};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;
use pyo3::{ffi, intern};
use stridekit::dlpack::DLDataType;

use crate::Array;
use crate::library::Class;
use crate::ndarray::Maker;

pub static NDARRAY: Class = Class::new("numpy", "ndarray");
static ASARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

/// A masked array, NumPy's or astropy's, exports what its mask hides as if it were data.
pub fn refuse_mask(array: &Bound<'_, PyAny>) -> PyResult<()> {
    if !NDARRAY.is_type_of(array) && array.get_type().hasattr(intern!(array.py(), "mask"))? {
        return Err(PyTypeError::new_err(
            "a masked array would lose its mask: fill or compress it first, with filled() or \
             compressed()",
        ));
    }
    Ok(())
}

/// An `ndarray` of the same memory.
pub fn share(py: Python<'_>, array: Array) -> PyResult<Bound<'_, PyAny>> {
    let asarray = ASARRAY.import(py, "numpy", "asarray")?;
    if let Some(maker) = Maker::of(py, array.dtype()) {
        return maker.share(py, array);
    }
    match kind(array.dtype()) {
        Some(kind) => asarray.call1((Lender::new(array, kind),)),
        None => {
            let dtype = added_type(py, &array)?;
            asarray.call1((Lender::new(array, b'V'),))?.call_method1("view", (dtype,))
        }
    }
}

/// The answer to `__array__`.
pub fn convert<'py>(
    py: Python<'py>,
    array: Array,
    dtype: Option<&Bound<'py, PyAny>>,
    copy: Option<bool>,
) -> PyResult<Bound<'py, PyAny>> {
    let options = PyDict::new(py);
    // NumPy 1 neither passes this nor takes it.
    if let Some(copy) = copy {
        options.set_item("copy", copy)?;
    }
    ASARRAY.import(py, "numpy", "asarray")?.call((share(py, array)?, dtype), Some(&options))
}

/// NumPy's letter for a type of its own.
pub fn kind(DLDataType { code, bits, lanes }: DLDataType) -> Option<u8> {
    match (code, bits, lanes) {
        (DLDataType::BOOL, 8, 1) => Some(b'b'),
        (DLDataType::INT, 8 | 16 | 32 | 64, 1) => Some(b'i'),
        (DLDataType::UINT, 8 | 16 | 32 | 64, 1) => Some(b'u'),
        (DLDataType::FLOAT, 16 | 32 | 64, 1) => Some(b'f'),
        (DLDataType::COMPLEX, 64 | 128, 1) => Some(b'c'),
        _ => None,
    }
}

/// The type of this name that a package such as `ml_dtypes` has added to NumPy. One of NumPy's own
/// will not do: its `float128` is not IEEE's.
fn added_type<'py>(py: Python<'py>, array: &Array) -> PyResult<Bound<'py, PyAny>> {
    const USER_DEFINED: u8 = 2;
    let name = array.dtype_name();
    match py.import("numpy")?.call_method1("dtype", (&name,)) {
        Ok(dtype) if dtype.getattr("isbuiltin")?.eq(USER_DEFINED)? => Ok(dtype),
        Err(error) if !error.is_instance_of::<PyTypeError>(py) => Err(error),
        _ => Err(PyTypeError::new_err(format!(
            "NumPy has no {name}; importing ml_dtypes adds bfloat16 and the 8-bit floats"
        ))),
    }
}

/// `PyArrayInterface` of `ndarraytypes.h`.
#[repr(C)]
struct Interface {
    two: c_int,
    nd: c_int,
    typekind: c_char,
    itemsize: c_int,
    flags: c_int,
    shape: *const isize,
    strides: *const isize,
    data: *mut c_void,
    descr: *mut ffi::PyObject,
}

const NOTSWAPPED: c_int = 0x200;
const WRITEABLE: c_int = 0x400;

/// Describes an array to NumPy, and keeps it alive as the base of what NumPy makes.
#[pyclass(frozen, module = "stridekit")]
struct Lender {
    /// It points into the other two.
    interface: Interface,
    _shape_and_strides: Vec<isize>,
    _array: Array,
}

// SAFETY: Rust neither follows nor changes the pointers, and the other fields are `Send`.
unsafe impl Send for Lender {}
// SAFETY: likewise, and the other fields are `Sync`.
unsafe impl Sync for Lender {}

impl Lender {
    fn new(array: Array, kind: u8) -> Self {
        let rank = array.handle.rank();
        let mut numbers = vec![0; 2 * rank];
        let (shape, strides) = numbers.split_at_mut(rank);
        shape.iter_mut().zip(array.shape()).for_each(|(len, &given)| *len = given as isize);
        array.byte_strides(strides);
        // An empty array may have any address, and NumPy takes null as a request to allocate.
        let nowhere = NonNull::<u64>::dangling().as_ptr().cast();
        let interface = Interface {
            two: 2,
            nd: rank as c_int,
            typekind: kind as c_char,
            itemsize: array.element_size() as c_int,
            flags: NOTSWAPPED | if array.handle.is_read_only() { 0 } else { WRITEABLE },
            shape: numbers.as_ptr(),
            strides: numbers[rank..].as_ptr(),
            data: if array.handle.is_empty() { nowhere } else { array.handle.data_ptr() },
            descr: ptr::null_mut(),
        };
        Self { interface, _shape_and_strides: numbers, _array: array }
    }
}

#[pymethods]
impl Lender {
    #[getter]
    fn __array_struct__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let interface = ptr::from_ref(&self.interface).cast_mut().cast();
        // SAFETY: the thread is attached, and the call gives a new reference or an error. NumPy
        // only reads the struct, and holds this object, which neither moves nor changes, meanwhile.
        unsafe {
            Bound::from_owned_ptr_or_err(py, ffi::PyCapsule_New(interface, ptr::null(), None))
        }
    }
}
