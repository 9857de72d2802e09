//! Plain `ndarray`s in and out, by the C ABI of NumPy 2.
//!
//! The protocols take a microsecond for what this does in a tenth of that. Whatever it does not know is
//! left to them: another ABI, a subclass, a type that is not NumPy's own, and every refusal.
//!
//! The structs are the starts of those in `ndarraytypes.h`, and the slots are from `__multiarray_api.h`.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr::{self, NonNull};

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyCapsule;
use smallvec::{SmallVec, smallvec};
use stridekit::dlpack::{DLDataType, DLDevice, Metadata, READ_ONLY, Versioned};

use crate::Array;
use crate::error::exchange_failed;

const ABI_VERSION: c_uint = 0x0200_0000;
const WRITEABLE: c_int = 0x400;
/// NumPy sets it on the results of `broadcast_arrays`, and has its own say on those.
const WARN_ON_WRITE: c_int = 1 << 31;

/// `PyArrayObject_fields`.
#[repr(C)]
struct Fields {
    head: ffi::PyObject,
    data: *mut c_void,
    nd: c_int,
    dimensions: *const isize,
    strides: *const isize,
    base: *mut ffi::PyObject,
    descr: *const Descr,
    flags: c_int,
}

/// `PyArray_Descr`.
#[repr(C)]
struct Descr {
    head: ffi::PyObject,
    typeobj: *mut ffi::PyTypeObject,
    kind: c_char,
    letter: c_char,
    byteorder: c_char,
    former_flags: c_char,
    type_num: c_int,
}

/// The types that DLPack has too, by their number in `NPY_TYPES`.
const TYPES: [(c_int, DLDataType); 16] = {
    const LONG: u8 = 8 * size_of::<std::ffi::c_long>() as u8;
    const fn entry(number: c_int, code: u8, bits: u8) -> (c_int, DLDataType) {
        (number, DLDataType::new(code, bits))
    }
    [
        entry(0, DLDataType::BOOL, 8),
        entry(1, DLDataType::INT, 8),
        entry(2, DLDataType::UINT, 8),
        entry(3, DLDataType::INT, 16),
        entry(4, DLDataType::UINT, 16),
        // Before the other C types of their size, as NumPy's `int32` and `int64` choose.
        entry(7, DLDataType::INT, LONG),
        entry(8, DLDataType::UINT, LONG),
        entry(5, DLDataType::INT, 32),
        entry(6, DLDataType::UINT, 32),
        entry(9, DLDataType::INT, 64),
        entry(10, DLDataType::UINT, 64),
        entry(11, DLDataType::FLOAT, 32),
        entry(12, DLDataType::FLOAT, 64),
        entry(14, DLDataType::COMPLEX, 64),
        entry(15, DLDataType::COMPLEX, 128),
        entry(23, DLDataType::FLOAT, 16),
    ]
};

type Object = *mut ffi::PyObject;
type Lens = *const isize;
type NewFromDescr =
    unsafe extern "C" fn(Object, Object, c_int, Lens, Lens, *mut c_void, c_int, Object) -> Object;

/// What is used of NumPy's table of functions.
struct Api {
    class: Py<PyAny>,
    descr_from_type: unsafe extern "C" fn(c_int) -> Object,
    new_from_descr: NewFromDescr,
    set_base_object: unsafe extern "C" fn(Object, Object) -> c_int,
}

impl Api {
    /// NumPy must have been imported.
    fn get(py: Python<'_>) -> Option<&'static Self> {
        static API: PyOnceLock<Option<Api>> = PyOnceLock::new();
        API.get_or_init(py, || Self::load(py)).as_ref()
    }

    fn load(py: Python<'_>) -> Option<Self> {
        let module = py.import("numpy._core._multiarray_umath").ok()?;
        let capsule = module.getattr("_ARRAY_API").ok()?.cast_into::<PyCapsule>().ok()?;
        let table = capsule.pointer_checked(None).ok()?.cast::<*mut c_void>();
        // SAFETY: the table is static. Its first slot gives the version in every ABI, and in this one
        // the others have these types.
        unsafe {
            let version = table.cast::<unsafe extern "C" fn() -> c_uint>().read();
            (version() == ABI_VERSION).then(|| Self {
                class: Bound::from_borrowed_ptr(py, table.add(2).read().cast()).unbind(),
                descr_from_type: table.add(45).cast().read(),
                new_from_descr: table.add(94).cast().read(),
                set_base_object: table.add(282).cast().read(),
            })
        }
    }
}

/// Keeps an `ndarray` alive. A deleter may run on any thread, and must not put off its work.
struct Owner(Option<Py<PyAny>>);

impl Drop for Owner {
    fn drop(&mut self) {
        Python::try_attach(|_| drop(self.0.take()));
    }
}

/// What `__dlpack__` would give for this NumPy array, unless that has to be asked.
pub fn import(object: &Bound<'_, PyAny>) -> PyResult<Option<Array>> {
    let api = Api::get(object.py());
    if api.is_none_or(|api| object.get_type_ptr().cast() != api.class.as_ptr()) {
        return Ok(None);
    }
    // SAFETY: it is an `ndarray` of this ABI. No Python code runs until its lists have been copied.
    let (fields, descr) = unsafe {
        let fields = &*object.as_ptr().cast::<Fields>();
        (fields, &*fields.descr)
    };
    let dtype = TYPES.iter().find(|(number, _)| *number == descr.type_num).map(|(_, dtype)| *dtype);
    let is_plain =
        matches!(descr.byteorder as u8, b'=' | b'|') && fields.flags & WARN_ON_WRITE == 0;
    let Some(dtype) = dtype.filter(|_| is_plain) else { return Ok(None) };

    // Every size is a power of two.
    let (rank, shift) = (fields.nd as usize, (dtype.bits / 8).trailing_zeros());
    let (mut shape, mut strides): (SmallVec<[isize; 6]>, SmallVec<[isize; 6]>) = Default::default();
    for axis in 0..rank {
        // SAFETY: both lists have an entry for each axis.
        let (len, stride) = unsafe { (*fields.dimensions.add(axis), *fields.strides.add(axis)) };
        if stride.trailing_zeros() < shift {
            return Ok(None);
        }
        shape.push(len);
        strides.push(stride >> shift);
    }
    let flags = if fields.flags & WRITEABLE == 0 { READ_ONLY } else { 0 };
    let metadata = Metadata::strided(&shape, &strides).allow_negative_strides().with_flags(flags);
    let (first, owner) = (fields.data, Owner(Some(object.clone().unbind())));
    // SAFETY: the array keeps these elements in place. An `Array` gives no view but through `unsafe`
    // calls, which rule out Python's writes meanwhile.
    let handle = unsafe { Versioned::from_parts(owner, first, DLDevice::HOST, dtype, metadata) };
    handle.map_err(exchange_failed)?.try_into().map(Some)
}

/// Makes `ndarray`s of one type.
pub struct Maker(&'static Api, c_int);

impl Maker {
    /// NumPy must have been imported.
    pub fn of(py: Python<'_>, dtype: DLDataType) -> Option<Self> {
        Some(Self(Api::get(py)?, TYPES.iter().find(|(_, known)| *known == dtype)?.0))
    }

    /// One of the memory of `array`, which must be of that type, and becomes its base.
    pub fn share(self, py: Python<'_>, array: Array) -> PyResult<Bound<'_, PyAny>> {
        let (Self(api, number), rank) = (self, array.handle.rank());
        let shape: SmallVec<[isize; 6]> = array.shape().iter().map(|&len| len as isize).collect();
        let mut strides: SmallVec<[isize; 6]> = smallvec![0; rank];
        array.byte_strides(&mut strides);
        // An empty array may have any address, and NumPy takes null as a request to allocate.
        let nowhere = NonNull::<u64>::dangling().as_ptr().cast();
        let first = if array.handle.is_empty() { nowhere } else { array.handle.data_ptr() };
        let flags = if array.handle.is_read_only() { 0 } else { WRITEABLE };
        let base = Bound::new(py, array)?;
        // SAFETY: the thread is attached. The lists describe elements of this type, which the base
        // keeps alive. The second call takes over the first one's reference, and the third the base's,
        // even if they fail.
        unsafe {
            let descr = Bound::from_owned_ptr_or_err(py, (api.descr_from_type)(number))?;
            let made = (api.new_from_descr)(
                api.class.as_ptr(),
                descr.into_ptr(),
                rank as c_int,
                shape.as_ptr(),
                strides.as_ptr(),
                first,
                flags,
                ptr::null_mut(),
            );
            let made = Bound::from_owned_ptr_or_err(py, made)?;
            if (api.set_base_object)(made.as_ptr(), base.into_ptr()) != 0 {
                return Err(PyErr::fetch(py));
            }
            Ok(made)
        }
    }
}
