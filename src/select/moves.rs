//! Moving a row of elements to or from the positions that indices name.

use super::indices::Axis;
use crate::copy::{self, with_mover};
use crate::nest::{self, Loop, Pointers};
use crate::reduce::IndexType;
use crate::simd::{LINE, prefetch};
use crate::stage;

/// From this width on, `memcpy` is the faster for elements at any addresses.
const LONG: usize = 128;
/// A row of so many bytes is unlikely to find its elements in the cache. It requests them so many steps ahead.
const UNCACHED: usize = 4 << 20;
const LOOKAHEAD: usize = 6;
/// Two lanes of up to so many bytes fit L1.
const FOLLOWED: usize = 16 << 10;

/// Makes each iteration of `row` within `outer`, which step `[destination, source, index]`. The index adds
/// its offset along `axis` to the source, or if it `PUTS`, to the destination.
///
/// An element is `width` bytes of adjacent `T`s. Only where the target stages may that be more than one.
///
/// # Safety
/// No loop has length 0, and the indices are readable. At any position along `axis`, each pair of elements
/// meets the copy contract, except that a destination may be reached twice if it `PUTS`.
#[inline(always)]
pub unsafe fn run<T: Copy, I: IndexType, const PUTS: bool>(
    row: Loop<3>,
    outer: &mut [Loop<3>],
    first: Pointers<3>,
    axis: Axis,
    width: usize,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        if const { stage::ENABLED } {
            by_width::<I, PUTS>(row, outer, first, axis, width);
        } else {
            by_type::<T, I, PUTS>(row, outer, first, axis);
        }
    }
}

/// # Safety
/// As for [`run`].
#[inline(never)] // One copy serves every rank.
unsafe fn by_type<T: Copy, I: IndexType, const PUTS: bool>(
    row: Loop<3>,
    outer: &mut [Loop<3>],
    first: Pointers<3>,
    axis: Axis,
) {
    // SAFETY: passed on from the caller.
    nest::each(outer, first, |first| unsafe {
        each_pair::<I, PUTS>(row, first, axis, |[dst, src], _| {
            dst.cast::<T>().copy_from_nonoverlapping(src.cast(), 1)
        });
    });
}

/// # Safety
/// As for [`run`].
#[inline(never)] // One copy serves every rank and type.
unsafe fn by_width<I: IndexType, const PUTS: bool>(
    row: Loop<3>,
    outer: &mut [Loop<3>],
    first: Pointers<3>,
    axis: Axis,
    width: usize,
) {
    if !PUTS && width >= LONG {
        let requested =
            if row.len * width >= UNCACHED { row.len.saturating_sub(LOOKAHEAD) } else { 0 };
        // SAFETY: passed on from the caller, and the later step is the row's.
        return nest::each(outer, first, |first| unsafe {
            each_pair::<I, PUTS>(row, first, axis, |pair @ [dst, src], step| {
                if step < requested {
                    let [_, src, index] = row.moved(first, step + LOOKAHEAD);
                    prefetch(src.wrapping_offset(axis.offset::<I>(index)));
                }
                if copy::stalls_memcpy(pair, width) {
                    copy::move_element::<32>(pair, width)
                } else {
                    dst.copy_from_nonoverlapping(src, width)
                }
            });
        });
    }
    // Indices jump about a lane, which the hardware cannot follow. If they are enough to meet most of its
    // cache lines, those of the next lane are requested.
    let next = outer.first().map_or(0, |level| level.step[1]);
    let span = axis.len.wrapping_mul(axis.stride.cast_unsigned());
    let follows = !PUTS
        && next != 0
        && (4 * LINE..=FOLLOWED.min(row.len.saturating_mul(LINE))).contains(&span);
    let request = |[_, src, _]: Pointers<3>| {
        for line in 0..if follows { span.div_ceil(LINE) } else { 0 } {
            prefetch(src.wrapping_offset(next).wrapping_add(line * LINE));
        }
    };
    // With constant steps, a third more loads are under way at once.
    macro_rules! dense {
        ($($known:literal)*) => {$(
            let step = [$known, 0, size_of::<I>().cast_signed()];
            if !PUTS && width == $known && row.step == step && axis.stride == $known {
                let (row, axis) = (Loop::new(row.len, step), Axis { stride: $known, ..axis });
                // SAFETY: passed on from the caller, whose numbers these are.
                return nest::each(outer, first, |first| unsafe {
                    request(first);
                    each_pair::<I, PUTS>(row, first, axis, |pair, _| copy::move_element::<$known>(pair, $known));
                });
            }
        )*};
    }
    dense!(1 2 4 8);
    // SAFETY: passed on from the caller, and the mover suits the width.
    unsafe {
        with_mover!(width, |move_one| nest::each(outer, first, |first| {
            request(first);
            each_pair::<I, PUTS>(row, first, axis, |pair, _| move_one(pair));
        }));
    }
}

/// Calls `visit` with each step's `[destination, source]`, and its number.
///
/// # Safety
/// The row's indices must be readable.
#[inline(always)]
unsafe fn each_pair<I: IndexType, const PUTS: bool>(
    row: Loop<3>,
    mut at: Pointers<3>,
    axis: Axis,
    visit: impl Fn(Pointers<2>, usize),
) {
    for step in 0..row.len {
        // SAFETY: this is one of the row's indices.
        let ([dst, src, _], offset) = (at, unsafe { axis.offset::<I>(at[2]) });
        visit(
            if PUTS {
                [dst.wrapping_offset(offset), src]
            } else {
                [dst, src.wrapping_offset(offset)]
            },
            step,
        );
        at = row.moved(at, 1);
    }
}
