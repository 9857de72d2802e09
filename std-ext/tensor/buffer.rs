//! The memory of a tensor.

use alloc::alloc::{Layout, alloc, alloc_zeroed};
use alloc::vec::Vec;
use core::mem::{self, MaybeUninit};
use core::{ptr, slice};

use crate::Error;

/// The alignment of the buffers allocated here: a cache line, and the widest vector.
const ALIGN: usize = 64;

/// What new memory holds.
#[derive(Clone, Copy)]
pub enum Fill {
    Nothing,
    Zeros,
}

/// Owned elements that lie some way into the spare room of a `Vec`.
///
/// The alignment comes from that offset and not from the allocator. So the memory can become a
/// `Vec<T>` again, and zeros come from `calloc`, which the system allocator bypasses for large
/// alignments.
// Invariant: `room` has length 0. From `offset` bytes on, which is aligned for `T`, its capacity
// holds `len` initialised elements that the buffer owns.
pub struct Buffer<T> {
    room: Vec<T>,
    offset: usize,
    len: usize,
}

impl<T> Buffer<T> {
    pub fn adopt(mut room: Vec<T>) -> Self {
        let len = room.len();
        // SAFETY: no element is needed for length 0. The buffer takes them over.
        unsafe { room.set_len(0) };
        Self { room, offset: 0, len }
    }

    /// Allocates `len` places and has `write` initialise them. If that fails or panics, the memory
    /// is freed and whatever was written is leaked.
    ///
    /// # Safety
    /// If `write` returns `Ok`, every place must hold a valid `T`.
    #[inline]
    pub unsafe fn build(
        len: usize,
        fill: Fill,
        write: impl FnOnce(&mut [MaybeUninit<T>]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (mut room, offset) = allocate::<T>(len, fill)?;
        // SAFETY: `allocate` has made room for `len` aligned places there, and nothing else has them.
        write(unsafe {
            slice::from_raw_parts_mut(room.as_mut_ptr().byte_add(offset).cast(), len)
        })?;
        Ok(Self { room, offset, len })
    }

    #[inline]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: by the invariant.
        unsafe { slice::from_raw_parts(self.room.as_ptr().byte_add(self.offset), self.len) }
    }

    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: by the invariant.
        unsafe { slice::from_raw_parts_mut(self.room.as_mut_ptr().byte_add(self.offset), self.len) }
    }

    /// Keeps the memory, but no longer owns what is in it.
    #[inline]
    pub fn forget_elements(&mut self) {
        self.len = 0;
    }

    pub fn into_vec(mut self) -> Vec<T> {
        let mut vec = mem::take(&mut self.room);
        let (offset, len) = (mem::take(&mut self.offset), mem::take(&mut self.len));
        let start = vec.as_mut_ptr();
        // SAFETY: the elements are moved to the start of the capacity that held them, and `self`,
        // which is now empty, no longer owns them.
        unsafe {
            if offset != 0 {
                ptr::copy(start.byte_add(offset), start, len);
            }
            vec.set_len(len);
        }
        vec
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: the buffer owns the elements, and `room` frees only the memory.
        unsafe { ptr::drop_in_place(self.as_mut_slice()) }
    }
}

/// An empty `Vec`, and a byte offset from which its capacity holds `len` aligned places.
fn allocate<T>(len: usize, fill: Fill) -> Result<(Vec<T>, usize), Error> {
    let bytes = len.saturating_mul(size_of::<T>());
    if bytes == 0 {
        return Ok((Vec::new(), 0));
    }
    let failed = Error::AllocationFailed { bytes };
    let slack = ALIGN.saturating_sub(align_of::<T>()).div_ceil(size_of::<T>());
    let capacity = len.saturating_add(slack);
    let layout = Layout::array::<T>(capacity).map_err(|_| failed)?;
    // SAFETY: the layout has at least `bytes` bytes, which is not 0.
    let start = unsafe {
        match fill {
            Fill::Nothing => alloc(layout),
            Fill::Zeros => alloc_zeroed(layout),
        }
    };
    if start.is_null() {
        return Err(failed);
    }
    // As `start` is aligned for `T`, so is this, and it is at most `ALIGN` less that alignment.
    let offset = start.addr().wrapping_neg() % ALIGN;
    // SAFETY: the global allocator gave this memory for `capacity` elements of `T`.
    Ok((unsafe { Vec::from_raw_parts(start.cast(), 0, capacity) }, offset))
}
