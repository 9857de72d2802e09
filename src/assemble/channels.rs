//! Joining and padding along an axis that is a pixel's channels, where a copy for each part would
//! write every cache line several times. Both are compiled once, and only for a target that stages.

use super::{Pad, moved};
use crate::copy::{self, MOST_CHANNELS, MOST_GROUP_BYTES, Pattern};
use crate::layout::{Dims, MAX_RANK};
use crate::nest::{self, Loop};
use crate::stage::{BLOCK_BYTES, Blocks};

/// Fewer elements take less time to copy part by part.
pub const WORTHWHILE: usize = 512;
/// A row of fewer pixels costs more to find than to pass through a block.
const LONG_ROW: usize = 128;

/// The first element of a view, and its layout.
pub type Part<'a> = (*mut u8, Dims<'a>);

/// Joins `count` parts along `axis` of `whole`, by merging planes. Returns `false`, having done nothing,
/// unless that is the faster way.
///
/// # Safety
/// `whole` has the shape of the parts joined. The copy contract holds between their elements, of
/// `size` bytes.
pub unsafe fn join<'a>(
    whole: Part<'_>,
    part: &dyn Fn(usize) -> Part<'a>,
    count: usize,
    axis: usize,
    size: usize,
) -> bool {
    let Ok((channels, stride)) = whole.1.axis(axis) else { return false };
    let suits = matches!(size, 1 | 2 | 4)
        && stride == size.cast_signed()
        && (2..=channels).contains(&count)
        && channels <= MOST_CHANNELS
        && whole.1.count() >= WORTHWHILE;
    if suits {
        // SAFETY: passed on from the caller.
        unsafe {
            if count != channels || !join_by_rows(whole, part, axis, size) {
                join_by_pieces(whole, part, count, axis, size);
            }
        }
    }
    suits
}

/// Merges the parts where they lie and returns `true`, if they are planes with long dense rows.
///
/// # Safety
/// As for [`join`], with elements, and as many parts as channels, up to [`MOST_CHANNELS`]. The channels
/// of `whole` are adjacent.
#[inline(never)] // Its frame would lie under the block.
unsafe fn join_by_rows<'a>(
    whole: Part<'_>,
    part: &dyn Fn(usize) -> Part<'a>,
    axis: usize,
    size: usize,
) -> bool {
    let (shape, channels) = (whole.1.shape, whole.1.shape[axis]);
    let parts: [_; MOST_CHANNELS] = core::array::from_fn(|index| part(index.min(channels - 1)));
    let parts = &parts[..channels];
    // A row is the axes from `cut` on.
    let len = |other: usize| if other == axis { 1 } else { shape[other] };
    let continues = |other: usize, row: usize| {
        let steps = |view: &Part<'_>, bytes: usize| view.1.strides[other] == bytes.cast_signed();
        len(other) == 1
            || steps(&whole, row * size * channels)
                && parts.iter().all(|view| steps(view, row * size))
    };
    let (mut cut, mut row) = (shape.len(), 1);
    while cut > 0 && continues(cut - 1, row) {
        (row, cut) = (row * len(cut - 1), cut - 1);
    }
    let merge = |mut position: usize| {
        let (mut pixels, mut planes) = (whole.0, [whole.0; MOST_CHANNELS]);
        planes.iter_mut().zip(parts).for_each(|(plane, view)| *plane = view.0);
        for other in (0..cut).rev() {
            let at = position % len(other);
            (pixels, position) = (moved(pixels, whole.1.strides[other], at), position / len(other));
            for (plane, view) in planes.iter_mut().zip(parts) {
                *plane = moved(*plane, view.1.strides[other], at);
            }
        }
        // SAFETY: these are the same row of `whole` and of each part, and it is dense in all.
        unsafe { copy::merge(&planes[..channels], pixels, row, size) }
    };
    row >= LONG_ROW
        && parts.iter().all(|view| view.1.shape[axis] == 1)
        && (0..(0..cut).map(len).product()).all(merge)
}

/// A few pixels at a time, the parts become planes in a block, which is merged into place.
///
/// # Safety
/// As for [`join`], with elements of some size, and room in a block for one pixel.
#[inline(never)] // Only this way takes the stack.
unsafe fn join_by_pieces<'a>(
    whole: Part<'_>,
    part: &dyn Fn(usize) -> Part<'a>,
    count: usize,
    axis: usize,
    size: usize,
) {
    let shape = whole.1.shape;
    let room = BLOCK_BYTES / (shape[axis] * size);
    // A piece is all of the last axes, some of axis `cut`, and one position of those before it.
    let len = |other: usize| if other == axis { 1 } else { shape[other] };
    let (mut cut, mut within) = (shape.len() - 1, 1);
    while cut > 0 && within * len(cut) <= room {
        (within, cut) = (within * len(cut), cut - 1);
    }
    let (mut storage, mut loops) = (Blocks::EMPTY, [Loop::ONCE; MAX_RANK]);
    let block = storage.as_mut_ptr();
    for position in 0..(0..cut).map(len).product() {
        for start in (0..len(cut)).step_by(room / within) {
            let side = (room / within).min(len(cut) - start);
            let plane = side * within * size;
            // Copies this piece of a view to the planes from `channel` on, or from them.
            let mut transfer = |(mut first, dims): Part<'_>, channel: usize, inwards: bool| {
                let (mut rest, mut pitch) = (position, size);
                for (level, (other, whole, stride)) in loops.iter_mut().zip(dims.axes().rev()) {
                    let (at, taken, step) = match other {
                        _ if other == axis => (0, whole, plane),
                        _ if other > cut => (0, whole, pitch),
                        _ if other == cut => (start, side, pitch),
                        _ => (rest % whole, 1, 0),
                    };
                    if other != axis {
                        (pitch, rest) =
                            (pitch * taken, if other < cut { rest / whole } else { rest });
                    }
                    first = moved(first, stride, at);
                    let step = step.cast_signed();
                    *level =
                        Loop::new(taken, if inwards { [step, stride] } else { [stride, step] });
                }
                let planes = block.wrapping_add(channel * plane);
                let ends = if inwards { [planes, first] } else { [first, planes] };
                let nest = &mut loops[..shape.len()];
                if nest::count(nest) != 0 {
                    // SAFETY: the nest pairs the view's elements in this piece with distinct places in the
                    // block, which has room for all the channels. Those are filled before they are read.
                    unsafe { copy::run_untyped(nest, ends, size) };
                }
            };
            (0..count).map(part).fold(0, |channel, view| {
                transfer(view, channel, true);
                channel + view.1.shape[axis]
            });
            transfer(whole, 0, false);
        }
    }
}

/// Makes a padding that only adds channels to dense pixels, in one pass. Returns `false`, having done
/// nothing, for any other. `nest` pairs the view's elements with their places, last axis first, and is spoilt.
///
/// # Safety
/// The copy contract, for that nest and for the border around those places. A constant is readable.
pub unsafe fn pad(
    nest: &mut [Loop<2>],
    first: nest::Pointers<2>,
    widths: &[(usize, usize)],
    mode: Pad<*mut u8>,
    size: usize,
) -> bool {
    let mut padded_axes = widths.iter().rev().enumerate().filter(|(_, widths)| **widths != (0, 0));
    let (Some((at, &(before, after))), None) = (padded_axes.next(), padded_axes.next()) else {
        return false;
    };
    let channels = core::mem::replace(&mut nest[at], Loop::ONCE);
    let (len, padded) = (channels.len, channels.len + before + after);
    // A lone channel has no stride.
    let is_dense = channels.step[0] == size.cast_signed()
        && (len == 1 || channels.step[1] == channels.step[0]);
    let suits = is_dense
        && (1..padded).contains(&len)
        && (1..=MOST_GROUP_BYTES).contains(&(padded * size))
        && nest::count(nest) * padded >= WORTHWHILE;
    if !suits {
        return false;
    }
    let mut pattern = Pattern::new(len * size, size);
    for position in 0..padded {
        let at = position.cast_signed() - before.cast_signed();
        match origin(at, len.cast_signed(), mode) {
            Ok(channel) => pattern.take(channel.cast_unsigned() * size),
            // SAFETY: the caller vouches for the constant's bytes.
            Err(value) => pattern.insert(unsafe { core::slice::from_raw_parts(value, size) }),
        }
    }
    // SAFETY: each iteration has a dense pixel of the source, and a dense, padded one to write.
    unsafe { copy::rearrange(&mut pattern, nest, [first[0].wrapping_sub(before * size), first[1]]) }
}

/// The channel that position `at` repeats, or else the constant that it holds.
fn origin(at: isize, len: isize, mode: Pad<*mut u8>) -> Result<isize, *mut u8> {
    match mode {
        Pad::Constant(value) => (0..len).contains(&at).then_some(at).ok_or(value),
        Pad::Edge => Ok(at.clamp(0, len - 1)),
        Pad::Wrap => Ok(at.rem_euclid(len)),
        Pad::Reflect => {
            let period = (2 * len - 2).max(1);
            Ok(at.rem_euclid(period).min((-at).rem_euclid(period)))
        }
    }
}
