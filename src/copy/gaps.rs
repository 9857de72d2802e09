//! Pixels of three or four channels that no shuffle takes: those with a gap on either side, and on an
//! instruction set without shuffles, reversed and repeated ones. Those with a gap may also be split into planes.
//!
//! These are plain loops with constant steps, which the compiler may vectorise. Explicit vectors could
//! not: they would have to touch a gap, which may belong to another thread.

use crate::nest::{Loop, Pointers};
use crate::simd;

/// Shorter rows are not worth a call each.
const SHORTEST: usize = 16;

/// Copies a row of so many pixels.
///
/// # Safety
/// The copy contract, for the loops that it was chosen by.
pub type Row = unsafe fn(first: Pointers<2>, len: usize);

/// The kernel for a loop over the `channels` of a pixel, of `width` bytes each, within one over `pixels`.
pub fn kernel(width: usize, channels: Loop<2>, pixels: Loop<2>) -> Option<Row> {
    if channels.step[0] != width.cast_signed() || pixels.len < SHORTEST {
        return None;
    }
    let steps = [pixels.step[0], pixels.step[1], channels.step[1]];
    macro_rules! kernels {
        ($($sample:ty),*) => {$(
            kernels!(@ $sample, widest_row, 3: 3, 4, 1; 3, 4, -1; 4, 3, 1; 4, 3, -1; 4, 4, -1);
            kernels!(@ $sample, row, 3: 3, 3, -1; 3, 1, 0);
            kernels!(@ $sample, row, 4: 4, 4, -1);
        )*};
        (@ $sample:ty, $row:ident, $count:literal: $($to:literal, $from:literal, $order:literal);*) => {$(
            if [width, channels.len] == [size_of::<$sample>(), $count]
                && steps == [$to, $from, $order].map(|step| isize::wrapping_mul(step, width.cast_signed()))
            {
                return Some($row::<$sample, $count, $to, $from, $order>);
            }
        )*};
    }
    kernels!(u8, u16, u32);
    None
}

/// Splits a row of so many pixels into planes that are so many bytes apart.
///
/// # Safety
/// As for a [`Row`].
pub type Split = unsafe fn(first: Pointers<2>, len: usize, pitch: isize);

/// The kernel for a loop over dense `pixels` of the destination, within one over some of their `channels`.
pub fn splitter(width: usize, pixels: Loop<2>, channels: Loop<2>) -> Option<Split> {
    let step = width.cast_signed();
    if [pixels.step[0], channels.step[1]] != [step; 2] || pixels.len < SHORTEST {
        return None;
    }
    macro_rules! kernels {
        ($($sample:ty),*) => {$( kernels!(@ $sample, 2 of 3, 2 of 4, 3 of 4); )*};
        (@ $sample:ty, $($count:literal of $from:literal),*) => {$(
            if [width, channels.len] == [size_of::<$sample>(), $count] && pixels.step[1] == step.wrapping_mul($from) {
                return Some(split::<$sample, $count, $from>);
            }
        )*};
    }
    kernels!(u8, u16, u32);
    None
}

/// # Safety
/// The copy contract, for `len` pixels that are `FROM` samples apart, and their first `COUNT` channels.
unsafe fn split<U: Copy, const COUNT: isize, const FROM: isize>(
    first: Pointers<2>,
    len: usize,
    pitch: isize,
) {
    let [dst, src] = first.map(<*mut u8>::cast::<U>);
    simd::widest(
        #[inline(always)]
        move |_| {
            for pixel in 0..len.cast_signed() {
                // SAFETY: these are the channels of one of the caller's pixels.
                unsafe {
                    let read = |channel: isize| {
                        src.offset(pixel.wrapping_mul(FROM).wrapping_add(channel)).read_unaligned()
                    };
                    let (a, b, last) = (read(0), read(1), read(COUNT - 1));
                    dst.offset(pixel).write_unaligned(a);
                    dst.byte_offset(pitch).offset(pixel).write_unaligned(b);
                    dst.byte_offset(pitch.wrapping_mul(COUNT - 1))
                        .offset(pixel)
                        .write_unaligned(last);
                }
            }
        },
    );
}

/// The [`kernel`] for channels that keep their order, and so are one element of `width` bytes.
pub fn kernel_for_runs(width: usize, pixels: Loop<2>) -> Option<Row> {
    // Twelve bytes are moved faster in two pieces.
    let sample = matches!(width, 3 | 6).then_some(width / 3)?;
    kernel(sample, Loop::new(3, [sample.cast_signed(); 2]), pixels)
}

/// # Safety
/// As for [`row`].
unsafe fn widest_row<
    U: Copy,
    const COUNT: isize,
    const TO: isize,
    const FROM: isize,
    const ORDER: isize,
>(
    first: Pointers<2>,
    len: usize,
) {
    simd::widest(
        #[inline(always)]
        // SAFETY: passed on from the caller.
        move |_| unsafe { row::<U, COUNT, TO, FROM, ORDER>(first, len) },
    );
}

/// # Safety
/// The copy contract, for `len` pixels of `COUNT` channels, 3 or 4, that are `TO` and `FROM` samples apart.
/// The source's channels are `ORDER` samples apart.
#[inline(always)]
unsafe fn row<
    U: Copy,
    const COUNT: isize,
    const TO: isize,
    const FROM: isize,
    const ORDER: isize,
>(
    first: Pointers<2>,
    len: usize,
) {
    let [dst, src] = first.map(<*mut u8>::cast::<U>);
    for pixel in 0..len.cast_signed() {
        // SAFETY: these are the channels of one of the caller's pixels.
        unsafe {
            let (dst, src) =
                (dst.offset(pixel.wrapping_mul(TO)), src.offset(pixel.wrapping_mul(FROM)));
            let read = |channel: isize| src.offset(channel * ORDER).read_unaligned();
            let (a, b, c, last) = (read(0), read(1), read(2), read(COUNT - 1));
            dst.write_unaligned(a);
            dst.add(1).write_unaligned(b);
            dst.add(2).write_unaligned(c);
            dst.offset(COUNT - 1).write_unaligned(last);
        }
    }
}
