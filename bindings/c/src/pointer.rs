//! Checking and reading what callers pass by pointer.
//!
//! Descriptors are read before any work starts, so it does no harm if the destination covers one.

use core::ops::Range;

use crate::status::{
    STRIDEKIT_ERR_MISALIGNED, STRIDEKIT_ERR_NULL, STRIDEKIT_ERR_OVERFLOW, STRIDEKIT_ERR_OVERLAP,
    Status, require,
};

/// Requires `pointer` to be aligned and not null.
#[inline(always)]
pub(crate) fn check<T>(pointer: *const T) -> Result<(), Status> {
    require(!pointer.is_null(), STRIDEKIT_ERR_NULL)?;
    require(pointer.is_aligned(), STRIDEKIT_ERR_MISALIGNED)
}

/// The addresses of `count` values, if one buffer could hold them.
#[inline(always)]
pub(crate) fn extent<T>(first: *const T, count: usize) -> Result<Range<usize>, Status> {
    let bytes = count.checked_mul(size_of::<T>()).filter(|&bytes| isize::try_from(bytes).is_ok());
    let end = bytes.and_then(|bytes| first.addr().checked_add(bytes));
    Ok(first.addr()..end.ok_or(STRIDEKIT_ERR_OVERFLOW)?)
}

/// Requires two ranges of addresses to be disjoint.
///
/// For strided elements the ranges include the gaps. The header promises this rule, which a caller
/// can apply in their head. Python's exact search would need an allocator, and has no bound on its
/// time that suits a kernel.
#[inline(always)]
pub(crate) fn apart(a: Range<usize>, b: Range<usize>) -> Result<(), Status> {
    require(a.end <= b.start || b.end <= a.start, STRIDEKIT_ERR_OVERLAP)
}

/// # Safety
/// If `pointer` is aligned and not null, it must point at a `T`.
pub(crate) unsafe fn read<T: Copy>(pointer: *const T) -> Result<T, Status> {
    check(pointer)?;
    // SAFETY: it is aligned and not null, so the caller vouches for it.
    Ok(unsafe { pointer.read() })
}

/// # Safety
/// If `pointer` is aligned and not null, it must point at a `T` that is unchanged during `'a`.
#[inline(always)]
pub(crate) unsafe fn borrow<'a, T>(pointer: *const T) -> Result<&'a T, Status> {
    check(pointer)?;
    // SAFETY: it is aligned and not null, so the caller vouches for it.
    Ok(unsafe { &*pointer })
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
