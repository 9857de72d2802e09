//! Lengths and strides as DLPack has them: 64 bits wide on every target, and counted in elements.
#![forbid(unsafe_code)]

use crate::Error;
use crate::layout::check::{self, Reach};
use crate::layout::{Dims, MAX_RANK};

const LIMIT: usize = isize::MAX as usize;

/// Checks that elements of `size` bytes can be laid out so on this target, by the rules for views.
///
/// Returns their reach in bytes, or `None` if there are none. No `strides` means row-major.
/// A stride that is never stepped along may be anything.
#[inline]
pub fn reach(shape: &[i64], strides: Option<&[i64]>, size: usize) -> Result<Option<Reach>, Error> {
    let (mut bytes, mut empty) = (size, false);
    for (axis, &len) in (0..shape.len()).zip(shape).rev() {
        bytes = grow(bytes, axis, len)?;
        empty |= len == 0;
    }
    if empty {
        return Ok(None);
    }
    let Some(strides) = strides else { return Ok(Some(Reach { below: 0, above: bytes })) };
    // A stride that saturates is refused, unless it is never stepped along.
    let in_bytes = |stride| clamp(stride).saturating_mul(size.cast_signed());
    let axes = (0..MAX_RANK).zip(shape).zip(strides);
    let axes = axes.map(|((axis, &len), &stride)| (axis, magnitude(len), in_bytes(stride)));
    check::reach(axes, size, 1).map(Some)
}

/// Writes the row-major stride of each axis that `pick` accepts by its length. A length of 0
/// counts as 1, as it does in PyTorch.
#[inline]
pub fn row_major(
    shape: &[i64],
    strides: &mut [i64],
    pick: impl Fn(i64) -> bool,
) -> Result<(), Error> {
    let mut next = 1usize;
    for ((axis, &len), stride) in (0..shape.len()).zip(shape).zip(strides).rev() {
        if pick(len) {
            *stride = next as i64;
        }
        next = grow(next, axis, len)?;
    }
    Ok(())
}

/// Gives the axes that are never stepped along their row-major strides. Consumers look at those
/// too, to refuse negative ones or to tell whether a tensor is contiguous.
#[inline]
pub fn make_canonical(shape: &[i64], strides: &mut [i64], empty: bool) -> Result<(), Error> {
    row_major(shape, strides, |len| empty || len == 1)
}

/// Refuses a negative stride, on which some releases of PyTorch abort the process.
#[cfg(feature = "alloc")]
#[inline]
pub fn forwards(strides: &[i64]) -> Result<(), Error> {
    match (0..MAX_RANK).zip(strides).find(|(_, stride)| **stride < 0) {
        Some((axis, &stride)) => Err(Error::NegativeStride { axis, stride: clamp(stride) }),
        None => Ok(()),
    }
}

/// Writes the layout of a view whose elements have `size` bytes, in the form that all consumers
/// take, or nothing if there is none. Both lists have one place for each axis.
#[inline]
pub fn describe(
    dims: Dims<'_>,
    size: usize,
    shape: &mut [i64],
    strides: &mut [i64],
) -> Result<(), Error> {
    let in_elements = |stride: isize| stride.checked_div(size.cast_signed()).unwrap_or(0);
    for (axis, _, stride) in dims.axes() {
        if stride.unsigned_abs().checked_rem(size) != Some(0) {
            return Err(Error::FractionalStride { axis, stride, size });
        }
        if stride < 0 {
            return Err(Error::NegativeStride { axis, stride: in_elements(stride) });
        }
    }
    for ((_, len, stride), places) in dims.axes().zip(shape.iter_mut().zip(&mut *strides)) {
        (*places.0, *places.1) = (len as i64, in_elements(stride) as i64);
    }
    make_canonical(shape, strides, dims.count() == 0)
}

/// `total` times the length of `axis`, unless that is 0.
#[inline]
fn grow(total: usize, axis: usize, len: i64) -> Result<usize, Error> {
    match len {
        ..0 => Err(Error::NegativeLength { axis, len: clamp(len) }),
        0 | 1 => Ok(total),
        _ => match total.checked_mul(magnitude(len)) {
            Some(total) if total <= LIMIT => Ok(total),
            _ => Err(Error::Overflow { axis, len: magnitude(len) }),
        },
    }
}

/// The absolute value, or `usize::MAX` if that is less.
#[inline]
fn magnitude(value: i64) -> usize {
    usize::try_from(value.unsigned_abs()).unwrap_or(usize::MAX)
}

/// The nearest `isize`.
#[inline]
fn clamp(value: i64) -> isize {
    value.clamp(isize::MIN as i64, isize::MAX as i64) as isize
}
