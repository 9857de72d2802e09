//! New layouts over the elements of an old one, for any rank.
//!
//! Each function reads a valid layout, and writes one whose elements are among the old ones. The
//! new one starts as a copy of the old one's leading axes.
//! Offsets between elements of a valid layout fit `isize`, so the wrapping arithmetic here is
//! exact whenever its result is used: `LayoutOf::derive` discards the strides of length-1 axes
//! and, for an empty result, every stride and the offset.

use super::{Dims, DimsMut, Slice, check};
use crate::Error;

#[inline]
pub fn permute(old: Dims<'_>, new: DimsMut<'_>, axes: &[usize]) -> Result<isize, Error> {
    check::same_rank(old.rank(), axes.len())?;
    check::distinct_axes(axes, old.rank())?;
    for ((len, stride), &axis) in new.axes().zip(axes) {
        (*len, *stride) = old.axis(axis)?;
    }
    Ok(0)
}

#[inline]
pub fn flip(old: Dims<'_>, mut new: DimsMut<'_>, axis: usize) -> Result<isize, Error> {
    let (len, stride) = old.axis(axis)?;
    new.set(axis, len, stride.wrapping_neg());
    Ok(last(len, stride))
}

#[inline]
pub fn rotate90(
    old: Dims<'_>,
    mut new: DimsMut<'_>,
    turns: i32,
    [a, b]: [usize; 2],
) -> Result<isize, Error> {
    let (mut rows, mut columns) = (old.axis(a)?, old.axis(b)?);
    if a == b {
        return Err(Error::RepeatedAxis { axis: a });
    }
    let mut offset = 0isize;
    for _ in 0..turns & 3 {
        // The last column becomes the first row.
        offset = offset.wrapping_add(last(columns.0, columns.1));
        (rows, columns) = ((columns.0, columns.1.wrapping_neg()), rows);
    }
    new.set(a, rows.0, rows.1);
    new.set(b, columns.0, columns.1);
    Ok(offset)
}

#[inline]
pub fn slice(old: Dims<'_>, new: DimsMut<'_>, slices: &[Slice]) -> Result<isize, Error> {
    check::same_rank(old.rank(), slices.len())?;
    let mut offset = 0isize;
    for (((axis, len, stride), slice), new) in old.axes().zip(slices).zip(new.axes()) {
        let (start, count) = slice.resolve(len).ok_or(Error::ZeroStep { axis })?;
        offset = offset.wrapping_add(start.wrapping_mul(stride));
        (*new.0, *new.1) = (count, stride.wrapping_mul(slice.step()));
    }
    Ok(offset)
}

/// The part of `axis` before `mid`, or the part from it on.
#[inline]
pub fn split(
    old: Dims<'_>,
    mut new: DimsMut<'_>,
    axis: usize,
    mid: usize,
    second: bool,
) -> Result<isize, Error> {
    let (len, stride) = old.axis(axis)?;
    let rest = len.checked_sub(mid).ok_or(Error::IndexOutOfRange { axis, index: mid, len })?;
    new.set(axis, if second { rest } else { mid }, stride);
    Ok(if second { stride.wrapping_mul(mid.cast_signed()) } else { 0 })
}

#[inline]
pub fn index_axis(
    old: Dims<'_>,
    new: DimsMut<'_>,
    axis: usize,
    index: usize,
) -> Result<isize, Error> {
    let (len, stride) = old.axis(axis)?;
    if index >= len {
        return Err(Error::IndexOutOfRange { axis, index, len });
    }
    without_axis(old, new, axis)?;
    Ok(stride.wrapping_mul(index.cast_signed()))
}

/// The other axes. If `axis` is empty, the result only describes elements that there might have been.
#[inline]
pub fn without_axis(old: Dims<'_>, new: DimsMut<'_>, axis: usize) -> Result<isize, Error> {
    for (new, (_, len, stride)) in new.axes().zip(old.axes().filter(|old| old.0 != axis)) {
        (*new.0, *new.1) = (len, stride);
    }
    Ok(0)
}

/// The same, with length 1 in place of `axis`.
#[inline]
pub fn collapse(_: Dims<'_>, mut new: DimsMut<'_>, axis: usize) -> Result<isize, Error> {
    new.set(axis, 1, 0);
    Ok(0)
}

/// That one axis. If another is empty, the same holds as for [`without_axis`].
#[inline]
pub fn only_axis(old: Dims<'_>, mut new: DimsMut<'_>, axis: usize) -> Result<isize, Error> {
    let (len, stride) = old.axis(axis)?;
    new.set(0, len, stride);
    Ok(0)
}

/// Cuts the bytes of elements of size `from` into ones of size `to`, along the last axis.
#[inline]
pub fn retype(old: Dims<'_>, mut new: DimsMut<'_>, [from, to]: [usize; 2]) -> Result<isize, Error> {
    if from == to {
        return Ok(0);
    }
    let axis = old.rank().saturating_sub(1);
    let (len, _) = old.axis(axis)?;
    pack(old, len, from)?;
    let bytes = len.wrapping_mul(from);
    match (bytes.checked_div(to), bytes.checked_rem(to)) {
        (Some(len), Some(0)) => new.set(axis, len, to.cast_signed()),
        _ => return Err(Error::Indivisible { axis, bytes, size: to }),
    }
    check::count(new.shape, to)?;
    Ok(0)
}

#[inline]
pub fn insert_axis(old: Dims<'_>, mut new: DimsMut<'_>, axis: usize) -> Result<isize, Error> {
    if axis > old.rank() {
        return Err(Error::AxisOutOfRange { axis, rank: new.shape.len() });
    }
    for (at, len, stride) in old.axes() {
        new.set(at.wrapping_add(usize::from(at >= axis)), len, stride);
    }
    new.set(axis, 1, 0);
    Ok(0)
}

#[inline]
pub fn windows(
    old: Dims<'_>,
    mut new: DimsMut<'_>,
    axis: usize,
    window: usize,
    size: usize,
) -> Result<isize, Error> {
    let (len, stride) = old.axis(axis)?;
    let spare = len.checked_sub(window).ok_or(Error::WindowTooLong { axis, window, len })?;
    new.set(axis, spare.wrapping_add(1), stride);
    new.set(old.rank(), window, stride);
    check::count(new.shape, size)?;
    Ok(0)
}

/// Drops a last axis of `group` adjacent elements of `size` bytes.
#[inline]
pub fn pack(old: Dims<'_>, group: usize, size: usize) -> Result<isize, Error> {
    let axis = old.rank().saturating_sub(1);
    let (len, stride) = old.axis(axis)?;
    if len != group {
        return Err(Error::ShapeMismatch { view: None, axis, expected: group, actual: len });
    }
    let expected = size.cast_signed();
    if len > 1 && old.count() != 0 && stride != expected {
        return Err(Error::NeedsCopy { axis, stride, expected });
    }
    Ok(0)
}

/// Adds a last axis of `group` adjacent elements of `size` bytes.
#[inline]
pub fn unpack(
    old: Dims<'_>,
    mut new: DimsMut<'_>,
    group: usize,
    size: usize,
) -> Result<isize, Error> {
    new.set(old.rank(), group, size.cast_signed());
    check::count(new.shape, size)?;
    Ok(0)
}

#[inline]
pub fn broadcast(
    old: Dims<'_>,
    new: DimsMut<'_>,
    shape: &[usize],
    size: usize,
) -> Result<isize, Error> {
    check::same_rank(old.rank().max(shape.len()), shape.len())?;
    check::count(shape, size)?;
    for ((axis, &len), new) in (0..usize::MAX).zip(shape).zip(new.axes()) {
        (*new.0, *new.1) = (len, old.broadcast_stride(shape.len(), axis, len)?);
    }
    Ok(0)
}

/// Keeps the row-major order of the elements under another shape.
///
/// Both shapes are consumed from the last axis. A run of evenly spaced old elements is carved into
/// new axes, and takes in the next old axis whenever a new axis is longer than what is left.
pub fn reshape(
    old: Dims<'_>,
    new: DimsMut<'_>,
    shape: &[usize],
    size: usize,
) -> Result<isize, Error> {
    let (expected, actual) = (old.count(), check::count(shape, size)?);
    if expected != actual {
        return Err(Error::LengthMismatch { expected, actual });
    }
    let mut sources = old.axes().rev().filter(|&(_, len, _)| len > 1 && expected != 0);
    // The run has `joined` elements, of which new axes cover `covered`; `next` is one step past those.
    let (mut joined, mut covered) = (1usize, 1usize);
    let (mut next, mut run_end) = (0isize, 0isize);
    for (new, &len) in new.axes().rev().zip(shape.iter().rev()) {
        let mut fresh = joined == covered;
        covered = covered.wrapping_mul(len);
        while joined < covered {
            let Some((axis, old_len, stride)) = sources.next() else { break };
            if fresh {
                (next, fresh) = (stride, false);
            } else if stride != run_end {
                return Err(Error::NeedsCopy { axis, stride, expected: run_end });
            }
            joined = joined.wrapping_mul(old_len);
            // Saturated, this equals no stride: two such axes would not fit `isize` together.
            run_end = stride.saturating_mul(old_len.cast_signed());
        }
        (*new.0, *new.1) = (len, next);
        next = next.wrapping_mul(len.cast_signed());
    }
    Ok(0)
}

/// The offset of an axis's last position.
#[inline]
fn last(len: usize, stride: isize) -> isize {
    stride.wrapping_mul(len.wrapping_sub(1).cast_signed())
}
