//! Reading the descriptors that callers pass by pointer.
//!
//! They are copied before any work starts, so it does no harm if the destination covers one.

use crate::status::{STRIDEKIT_ERR_MISALIGNED, STRIDEKIT_ERR_NULL, Status, require};

/// Requires `pointer` to be aligned and not null.
pub(crate) fn check<T>(pointer: *const T) -> Result<(), Status> {
    require(!pointer.is_null(), STRIDEKIT_ERR_NULL)?;
    require(pointer.is_aligned(), STRIDEKIT_ERR_MISALIGNED)
}

/// # Safety
/// If `pointer` is aligned and not null, it must point at a `T`.
pub(crate) unsafe fn read<T: Copy>(pointer: *const T) -> Result<T, Status> {
    check(pointer)?;
    // SAFETY: it is aligned and not null, so the caller vouches for it.
    Ok(unsafe { pointer.read() })
}

/// Reads `len` values into the start of `list`, or as many as fit.
///
/// # Safety
/// If `first` is aligned and not null, it must point at `len` values.
pub(crate) unsafe fn read_list<T: Copy>(
    list: &mut [T],
    first: *const T,
    len: usize,
) -> Result<(), Status> {
    for (slot, index) in list.iter_mut().zip(0..len) {
        // SAFETY: index 0 fails unless the caller vouches for all `len` values, and this is one.
        *slot = unsafe { read(first.wrapping_add(index)) }?;
    }
    Ok(())
}
