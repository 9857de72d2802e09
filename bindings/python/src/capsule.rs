//! Moving a managed tensor out of a capsule, and into one.

use std::ffi::CStr;
use std::ops::Deref;
use std::ptr;

use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use stridekit::dlpack::{
    Abi, DLManagedTensor, DLManagedTensorVersioned, Descriptor, Handle, Legacy, Versioned,
};

use crate::error::exchange_failed;

/// What a capsule is called before and after a consumer has taken its tensor.
trait Named: Abi {
    const FRESH: &CStr;
    const USED: &CStr;
}

impl Named for DLManagedTensor {
    const FRESH: &CStr = c"dltensor";
    const USED: &CStr = c"used_dltensor";
}

impl Named for DLManagedTensorVersioned {
    const FRESH: &CStr = c"dltensor_versioned";
    const USED: &CStr = c"used_dltensor_versioned";
}

/// A managed tensor of either ABI, on any device. A producer may answer any request with either.
#[derive(Debug)]
#[non_exhaustive]
pub enum AnyHandle {
    /// The tensor of a `dltensor` capsule.
    Legacy(Legacy),
    /// The tensor of a `dltensor_versioned` capsule.
    Versioned(Versioned),
}

impl AnyHandle {
    /// Takes the tensor out of `capsule`, and marks that as used.
    ///
    /// A used capsule is a `BufferError`. So is an invalid tensor, whose deleter has then been
    /// called. A capsule that is not DLPack's is a `TypeError`.
    ///
    /// # Safety
    ///
    /// The capsule's name is trusted to tell what it holds. While a view from the handle lives,
    /// nothing else may write to the elements, and while a mutable one does, nothing else may read
    /// them. That includes Python code, on any thread.
    pub unsafe fn from_capsule(capsule: &Bound<'_, PyCapsule>) -> PyResult<Self> {
        let named = |name| capsule.is_valid_checked(Some(name));
        // Without a GIL, this is what keeps two threads from taking one tensor.
        pyo3::sync::critical_section::with_critical_section(capsule.as_any(), || {
            if named(DLManagedTensorVersioned::FRESH) {
                // SAFETY: passed on from the caller.
                unsafe { take(capsule) }.map(Self::Versioned)
            } else if named(DLManagedTensor::FRESH) {
                // SAFETY: passed on from the caller.
                unsafe { take(capsule) }.map(Self::Legacy)
            } else if named(DLManagedTensorVersioned::USED) || named(DLManagedTensor::USED) {
                Err(PyBufferError::new_err("the DLPack capsule has already been used"))
            } else {
                Err(PyTypeError::new_err(format!("{capsule} is not a DLPack capsule")))
            }
        })
    }

    /// A capsule that owns the tensor, and deletes it unless a consumer takes it first.
    pub fn into_capsule(self, py: Python<'_>) -> PyResult<Bound<'_, PyCapsule>> {
        match self {
            Self::Legacy(handle) => wrap(py, handle),
            Self::Versioned(handle) => wrap(py, handle),
        }
    }

    /// See [`Handle::flags`].
    pub fn flags(&self) -> u64 {
        match self {
            Self::Legacy(handle) => handle.flags(),
            Self::Versioned(handle) => handle.flags(),
        }
    }
}

impl Deref for AnyHandle {
    type Target = Descriptor;

    #[inline]
    fn deref(&self) -> &Descriptor {
        match self {
            Self::Legacy(handle) => handle,
            Self::Versioned(handle) => handle,
        }
    }
}

/// # Safety
/// As for [`AnyHandle::from_capsule`].
unsafe fn take<M: Named>(capsule: &Bound<'_, PyCapsule>) -> PyResult<Handle<M>> {
    let managed = capsule.pointer_checked(Some(M::FRESH))?;
    // SAFETY: this is a capsule, and the name that it keeps a pointer to is static.
    if unsafe { ffi::PyCapsule_SetName(capsule.as_ptr(), M::USED.as_ptr()) } != 0 {
        return Err(PyErr::fetch(capsule.py()));
    }
    // SAFETY: by the protocol the old name meant an `M`, which the new one makes ours to delete on
    // any thread. The caller vouches for the views.
    unsafe { Handle::from_raw(managed.as_ptr().cast()) }.map_err(exchange_failed)
}

fn wrap<M: Named>(py: Python<'_>, handle: Handle<M>) -> PyResult<Bound<'_, PyCapsule>> {
    let managed = handle.into_raw();
    // SAFETY: the name is static, and `destroy` is for this type. If no capsule is made, the tensor
    // is still ours to delete.
    unsafe {
        let capsule = ffi::PyCapsule_New(managed.cast(), M::FRESH.as_ptr(), Some(destroy::<M>));
        Bound::from_owned_ptr_or_err(py, capsule)
            .map(|capsule| capsule.cast_into_unchecked())
            .inspect_err(|_| drop(Handle::from_raw(managed)))
    }
}

/// # Safety
/// Python must call it, as the destructor of a capsule from [`wrap`].
unsafe extern "C" fn destroy<M: Named>(capsule: *mut ffi::PyObject) {
    // SAFETY: the thread is attached, and under its first name the capsule still owns its `M`.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, M::FRESH.as_ptr()) != 0 {
            let managed = ffi::PyCapsule_GetPointer(capsule, M::FRESH.as_ptr());
            delete(Python::assume_attached(), Handle::<M>::from_raw(managed.cast()));
        }
    }
}

/// Drops `owner` from a destructor. An exception may be in flight there, and a deleter that runs
/// Python code would fail on it.
#[allow(deprecated, reason = "what replaces `PyErr_Fetch` needs Python 3.12")]
pub fn delete<T>(_: Python<'_>, owner: T) {
    let [mut kind, mut value, mut traceback] = [ptr::null_mut(); 3];
    // SAFETY: the thread is attached, and the second call takes back what the first gave.
    unsafe {
        ffi::PyErr_Fetch(&mut kind, &mut value, &mut traceback);
        drop(owner);
        ffi::PyErr_Restore(kind, value, traceback);
    }
}
