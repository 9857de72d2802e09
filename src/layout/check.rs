//! The checks that make a list of lengths and strides a valid layout.

use core::num::NonZeroU16;

use super::{Dims, MAX_RANK};
use crate::error::{Error, NO_AXIS, Pointee, Unit};

const LIMIT: usize = isize::MAX as usize;

/// The number of elements in `shape`.
///
/// The lengths other than 0 must multiply, with `size` or without, to at most `isize::MAX`. That
/// holds for empty shapes too, so no product of lengths can overflow later.
#[inline]
pub const fn count(shape: &[usize], size: usize) -> Result<usize, Error> {
    if shape.len() > MAX_RANK {
        return Err(Error::RankTooHigh { rank: shape.len() });
    }
    let mut bytes = if size == 0 { 1 } else { size };
    let mut count = 1usize;
    let mut rest = shape;
    while let [before @ .., len] = rest {
        if *len != 0 {
            bytes = match bytes.checked_mul(*len) {
                Some(bytes) if bytes <= LIMIT => bytes,
                _ => return Err(Error::Overflow { axis: before.len(), len: *len }),
            };
        }
        count = count.wrapping_mul(*len);
        rest = before;
    }
    Ok(count)
}

/// Writes the row-major strides of `shape`, which must hold exactly `len` elements.
#[inline]
pub const fn row_major(
    shape: &[usize],
    strides: &mut [isize],
    size: usize,
    len: usize,
) -> Result<(), Error> {
    match count(shape, size) {
        Err(error) => return Err(error),
        Ok(expected) if expected != len => {
            return Err(Error::LengthMismatch { expected, actual: len });
        }
        Ok(_) => {}
    }
    let mut next = if len == 0 { 0 } else { size };
    let (mut shape, mut strides) = (shape, strides);
    while let ([lens @ .., len], [before @ .., stride]) = (shape, strides) {
        *stride = if *len == 1 { 0 } else { next.cast_signed() };
        next = next.wrapping_mul(*len);
        (shape, strides) = (lens, before);
    }
    Ok(())
}

/// Sets every stride that can never be stepped along to 0. Returns whether there are elements.
#[inline]
pub fn normalise(shape: &[usize], strides: &mut [isize]) -> bool {
    for (axis, &len) in (0..shape.len()).zip(shape) {
        if len == 0 {
            clear(strides);
            return false;
        } else if len == 1
            && let Some(stride) = strides.get_mut(axis)
        {
            *stride = 0;
        }
    }
    true
}

/// `fill` would link `memset`.
#[cold]
#[inline(never)]
fn clear(strides: &mut [isize]) {
    strides.iter_mut().for_each(|stride| *stride = core::hint::black_box(0));
}

/// What the numbers that describe a view of a buffer are counted in, and what it must allow.
#[derive(Clone, Copy)]
pub struct Access {
    /// Bytes in an element.
    pub size: usize,
    /// The element's alignment.
    pub align: usize,
    /// Whether strides, offset and length count bytes rather than elements.
    pub in_bytes: bool,
    /// Whether the view must not overlap itself.
    pub unique: bool,
}

impl Access {
    /// The units in an element, and the bytes in a unit.
    #[inline]
    fn units(self) -> (usize, usize) {
        if self.in_bytes { (self.size, 1) } else { (1, self.size) }
    }
}

/// The buffer under a view. `offset` locates the view's first element.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub address: usize,
    pub offset: usize,
    pub len: usize,
}

impl Buffer {
    /// Requires the elements to lie within the buffer, and the first to be aligned. Returns its
    /// offset in bytes. `axes` are those that have this `reach`, with strides in any one unit.
    #[inline]
    pub fn locate(
        self,
        reach: Reach,
        axes: impl Iterator<Item = (usize, usize, isize)>,
        access: Access,
    ) -> Result<usize, Error> {
        let (Self { address, offset, len }, Reach { below, above }) = (self, reach);
        let ((item, bytes), align) = (access.units(), access.align);
        let end = offset.saturating_add(above);
        if offset < below || offset.checked_add(above).is_none_or(|end| end > len) {
            let start = offset.min(LIMIT).wrapping_sub(below).cast_signed();
            let starts_inside = len.saturating_sub(offset) >= item;
            let axis = if starts_inside { farthest(axes, offset < below) } else { NO_AXIS };
            let unit = if access.in_bytes { Unit::Bytes } else { Unit::Elements };
            return Err(Error::OutOfBounds { unit, axis, start, end, len });
        }
        let first = offset.wrapping_mul(bytes);
        aligned(address.wrapping_add(first), align).map(|()| first)
    }
}

/// Requires the address of a first element to be a multiple of `align`, which is a power of two.
#[inline(always)]
pub fn aligned(address: usize, align: usize) -> Result<(), Error> {
    match address & align.wrapping_sub(1) {
        0 => Ok(()),
        excess => Err(Error::MisalignedAddress { what: Pointee::FirstElement, excess, align }),
    }
}

/// The first of the axes that reach farthest down in memory, or up. Their reach must be valid.
#[inline]
fn farthest(axes: impl Iterator<Item = (usize, usize, isize)>, down: bool) -> u8 {
    let (mut found, mut most) = (NO_AXIS, 0);
    for (axis, len, stride) in axes {
        let span = stride.unsigned_abs().wrapping_mul(len.wrapping_sub(1));
        if (stride < 0) == down && span > most {
            // There are at most 64 axes.
            (found, most) = (axis as u8, span);
        }
    }
    found
}

/// How far the elements reach below and above the start of the first.
#[derive(Clone, Copy)]
pub struct Reach {
    pub below: usize,
    pub above: usize,
}

/// Checks a view of `buffer` and turns `strides` into normal byte strides.
///
/// Returns the first element's offset in bytes, or `None` if there are no elements. With no
/// buffer, all but the bounds and the address is checked.
#[inline(never)] // One copy serves every rank.
pub fn strided(
    shape: &[usize],
    strides: &mut [isize],
    access: Access,
    buffer: Option<Buffer>,
) -> Result<Option<usize>, Error> {
    count(shape, access.size)?;
    if !normalise(shape, strides) {
        return Ok(None);
    }
    // Working in the caller's unit keeps the checks meaningful for elements of size 0.
    let (item, unit) = access.units();
    let dims = Dims { shape, strides };
    let reach = reach(dims.axes(), item, unit)?;
    let first = match buffer {
        Some(buffer) => buffer.locate(reach, dims.axes(), access)?,
        None => 0,
    };
    if access.unique {
        no_overlap(dims, item)?;
    }
    let mask = access.align.wrapping_sub(1);
    for (axis, stride) in (0..MAX_RANK).zip(strides) {
        *stride = stride.wrapping_mul(unit.cast_signed());
        if stride.cast_unsigned() & mask != 0 {
            return Err(Error::MisalignedStride { axis, stride: *stride, align: access.align });
        }
    }
    Ok(Some(first))
}

/// The reach of elements of `item` units each, along `axes` that are as [`Dims::axes`] gives them
/// and not empty. Both parts together, at `unit` bytes each, fit `isize`.
#[inline]
pub fn reach(
    axes: impl Iterator<Item = (usize, usize, isize)>,
    item: usize,
    unit: usize,
) -> Result<Reach, Error> {
    let (mut below, mut total) = (0usize, item);
    for (axis, len, stride) in axes {
        if stride == 0 {
            continue;
        }
        let span = stride.unsigned_abs().saturating_mul(len.wrapping_sub(1));
        total = total.saturating_add(span);
        if total.saturating_mul(unit.max(1)) > LIMIT {
            return Err(Error::Overflow { axis, len });
        }
        if stride < 0 {
            below = below.wrapping_add(span);
        }
    }
    Ok(Reach { below, above: total.wrapping_sub(below) })
}

/// Requires each stride to clear everything that the shorter strides span.
///
/// This is sufficient but not necessary: shape `[2, 3]` with strides `[3, 2]` is refused although
/// it reaches six different elements. Deciding exactly is a knapsack problem.
fn no_overlap(dims: Dims<'_>, item: usize) -> Result<(), Error> {
    for (axis, len, stride) in dims.axes() {
        if len == 1 {
            continue;
        }
        let mut span = item;
        for (other, other_len, other_stride) in dims.axes() {
            let step = other_stride.unsigned_abs();
            if other != axis && step <= stride.unsigned_abs() {
                // `reach` has shown that the sum of all spans fits.
                span = span.wrapping_add(step.wrapping_mul(other_len.wrapping_sub(1)));
            }
        }
        if stride.unsigned_abs() < span {
            return Err(Error::Overlap { axis, stride, span });
        }
    }
    Ok(())
}

/// Requires `axes` to be distinct axes of a view of `rank` axes.
#[inline]
pub fn distinct_axes(axes: &[usize], rank: usize) -> Result<(), Error> {
    // The first `rank + 1` entries hold an error if there is one, which bounds the work.
    for (&axis, seen) in axes.iter().zip(0..usize::MAX) {
        if axis >= rank {
            return Err(Error::AxisOutOfRange { axis, rank });
        }
        if axes.iter().take(seen).any(|&earlier| earlier == axis) {
            return Err(Error::RepeatedAxis { axis });
        }
    }
    Ok(())
}

/// Requires two ranks to be equal.
#[inline]
pub fn same_rank(expected: usize, actual: usize) -> Result<(), Error> {
    if expected == actual {
        Ok(())
    } else {
        Err(Error::RankMismatch { view: None, expected, actual })
    }
}

/// Requires `other`, which is view number `index` of those to join, to have the shape of the first,
/// `model`, on every axis but `except`.
#[inline]
pub fn same_shape(
    model: Dims<'_>,
    other: Dims<'_>,
    index: usize,
    except: Option<usize>,
) -> Result<(), Error> {
    let view = NonZeroU16::new(index.try_into().unwrap_or(u16::MAX));
    if model.rank() != other.rank() {
        return Err(Error::RankMismatch { view, expected: model.rank(), actual: other.rank() });
    }
    for ((axis, expected, _), &actual) in model.axes().zip(other.shape) {
        if actual != expected && except != Some(axis) {
            return Err(Error::ShapeMismatch { view, axis, expected, actual });
        }
    }
    Ok(())
}
