//! Copying between any two layouts.

use core::num::NonZero;

use crate::pointer::{apart, read};
use crate::region::{RANK, Region};
use crate::status::{STRIDEKIT_ERR_ARGUMENT, STRIDEKIT_ERR_SHAPE, Status, report, require};
use crate::view::{View, ViewMut};

/// Copies each element of `src` to the same position of `dst`, which has the same shape.
///
/// An element is any `element_size` bytes, from 1 up, and needs no alignment.
///
/// # Safety
/// The rules at the top of `stridekit.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stridekit_copy(
    dst: *const ViewMut,
    src: *const View,
    element_size: usize,
) -> Status {
    report(|| {
        require(element_size != 0, STRIDEKIT_ERR_ARGUMENT)?;
        // SAFETY: the caller vouches for any descriptor that is aligned and not null.
        let (dst, src) = unsafe { (View::from(read(dst)?), read(src)?) };
        let (mut to, mut from) = (Region::new(element_size), Region::new(element_size));
        // SAFETY: the caller vouches for the lists in the same way.
        let spans = unsafe { (dst.describe(&mut to)?, src.describe(&mut from)?) };
        require(dst.rank == src.rank, STRIDEKIT_ERR_SHAPE)?;
        apart(spans.0, spans.1)?;
        // SAFETY: these are valid regions with a spare last axis, in the caller's buffers, and apart.
        unsafe { copy(&mut to, &mut from) }
    })
}

/// Copies in the widest pieces that divide an element, since a scalar target moves one at a time.
///
/// # Safety
/// Both regions must be valid and apart, with one element size and a last axis of length 1. `dst`'s
/// elements must be writable, and no other thread may use them or write `src`'s.
unsafe fn copy(dst: &mut Region, src: &mut Region) -> Result<(), Status> {
    // SAFETY: each width divides the size, and the rest is passed on.
    unsafe {
        match src.size {
            size if size.is_multiple_of(8) => in_pieces::<8>(dst, src),
            size if size.is_multiple_of(4) => in_pieces::<4>(dst, src),
            size if size.is_multiple_of(3) => in_pieces::<3>(dst, src),
            size if size.is_multiple_of(2) => in_pieces::<2>(dst, src),
            _ => in_pieces::<1>(dst, src),
        }
    }
}

/// # Safety
/// As for [`copy`]. Besides, `WIDTH` must divide the element size.
#[inline(never)]
unsafe fn in_pieces<const WIDTH: usize>(dst: &mut Region, src: &mut Region) -> Result<(), Status> {
    let pieces = src.size / const { NonZero::new(WIDTH).expect("a piece has bytes") };
    for region in [&mut *dst, &mut *src] {
        region.size = WIDTH;
        region.shape[RANK - 1] = pieces;
        region.strides[RANK - 1] = WIDTH.cast_signed();
    }
    // SAFETY: the new axis covers exactly the old element, so both regions are still valid and
    // apart, with elements of `WIDTH` bytes. The rest is passed on from the caller.
    unsafe { dst.write_from::<[u8; WIDTH], _>(src, |dst, src| src.copy_into(dst)) }
}
