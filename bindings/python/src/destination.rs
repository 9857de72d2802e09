//! Arrays for results: new ones, and a caller's `out`.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use stridekit::MAX_RANK;
use stridekit::dlpack::{DLDataType, DLDevice, Metadata, Versioned};

use crate::{Array, dtype, overlap, to_py_err};

/// JAX shares only what starts on a multiple of this.
const ALIGN: usize = 64;

impl Array {
    /// A writable row-major array, which starts on a multiple of 64 bytes. This needs no GIL.
    ///
    /// # Safety
    ///
    /// Each element must be written before anything reads it, and before Python gets the array.
    pub unsafe fn uninit(shape: &[usize], dtype: DLDataType) -> PyResult<Self> {
        if shape.len() > MAX_RANK {
            let rank = shape.len();
            return Err(PyValueError::new_err(format!(
                "the result would have {rank} axes, of at most {MAX_RANK}"
            )));
        }
        let size = dtype.size().unwrap_or_default();
        let bytes = shape.iter().fold(size, |bytes, &len| bytes.saturating_mul(len));
        let room = Room::new(bytes)
            .ok_or_else(|| PyMemoryError::new_err(format!("cannot allocate {bytes} bytes")))?;
        let (first, metadata) = (room.first().cast(), Metadata::contiguous(shape));
        // SAFETY: the room holds these elements, on the heap. The caller vouches for their values.
        unsafe { Versioned::from_parts(room, first, DLDevice::HOST, dtype, metadata) }
            .map_err(|refused| to_py_err(refused.into()))
            .and_then(Self::of_own)
    }

    /// Checks that a result of this shape and type, made from `inputs`, may be written here.
    ///
    /// Another element type is a `TypeError`. It is a `ValueError` if the array has another shape, is
    /// not [writable](Self::view_mut), or shares a byte with an input.
    pub fn check_destination(
        &self,
        shape: &[usize],
        dtype: DLDataType,
        inputs: &[&Self],
    ) -> PyResult<()> {
        if self.dtype() != dtype {
            let (actual, expected) = (self.dtype_name(), dtype::name(dtype));
            return Err(PyTypeError::new_err(format!("out is {actual}, the result {expected}")));
        }
        if *self.lens() != *shape {
            let actual = self.shape();
            return Err(PyValueError::new_err(format!(
                "out has shape {actual:?}, the result {shape:?}"
            )));
        }
        self.check_writable()?;
        // SAFETY: no element is touched.
        if !self.handle.is_contiguous() && unsafe { self.bytes_mut() }.is_err() {
            return Err(PyValueError::new_err("out may overlap itself"));
        }
        if inputs.iter().any(|input| overlap::may_share_a_byte(input, self)) {
            return Err(PyValueError::new_err("out overlaps the input"));
        }
        Ok(())
    }
}

/// Memory with room to align its start. An allocator's own aligning is several times slower.
struct Room {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its allocation, which any thread may free.
unsafe impl Send for Room {}

impl Room {
    fn new(bytes: usize) -> Option<Self> {
        let layout = Layout::array::<u8>(bytes.checked_add(ALIGN)?).ok()?;
        // SAFETY: the size is not 0.
        Some(Self { start: NonNull::new(unsafe { alloc::alloc(layout) })?, layout })
    }

    fn first(&self) -> *mut u8 {
        self.start.as_ptr().wrapping_add(self.start.addr().get().wrapping_neg() % ALIGN)
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}
