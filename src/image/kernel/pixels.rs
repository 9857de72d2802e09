//! Rows from stored pixels to lanes, and from lanes to samples: plain loops for the compiler to vectorise.

use core::slice::{from_raw_parts, from_raw_parts_mut};

use crate::element::unflushed;
use crate::image::colour::Matrix;
use crate::simd;

/// `len` pixels of `channels`, readable at `from`, and room for what is made of them at `to`, apart from
/// those. Both are aligned. Planes follow each other with no gap.
#[derive(Clone, Copy)]
pub struct Row {
    pub to: *mut u8,
    pub from: *const u8,
    pub len: usize,
    pub channels: usize,
}

impl Row {
    /// Calls `body` with so many places and so many sources.
    ///
    /// # Safety
    /// The row has those, as values of these types.
    #[inline(always)]
    unsafe fn with<U, T>(self, counts: [usize; 2], body: impl Fn(&mut [U], &[T])) {
        simd::widest(
            #[inline(always)]
            // SAFETY: passed on from the caller.
            |_| unsafe {
                body(
                    from_raw_parts_mut(self.to.cast(), counts[0]),
                    from_raw_parts(self.from.cast(), counts[1]),
                )
            },
        );
    }
}

/// A sample, and its way to and from a lane that is wider.
pub trait Level: Copy {
    type Lane: Copy;

    fn lane(self) -> Self::Lane;
    fn weighed(self, alpha: Self) -> Self::Lane;
    fn of_lane(lane: Self::Lane) -> Self;
    fn unweighed(lane: Self::Lane, alpha: Self::Lane) -> Self;
    fn grey(rgb: [Self; 3]) -> Self;
}

/// The bits below the point in the lanes of bytes with an alpha.
const SPARE: u32 = 12;

/// Pillow's weights for red, green and blue, which add up to 2¹⁶.
#[inline(always)]
fn grey_of([red, green, blue]: [u32; 3]) -> u32 {
    let sum = red.wrapping_mul(19595).wrapping_add(green.wrapping_mul(38470));
    sum.wrapping_add(blue.wrapping_mul(7471)).wrapping_add(1 << 15) >> 16
}

impl Level for u8 {
    type Lane = i32;

    #[inline(always)]
    fn lane(self) -> i32 {
        i32::from(self) << SPARE
    }

    #[inline(always)]
    fn weighed(self, alpha: u8) -> i32 {
        self.lane().wrapping_mul(alpha.into())
    }

    #[inline(always)]
    fn of_lane(lane: i32) -> u8 {
        (lane.wrapping_add(1 << (SPARE - 1)) >> SPARE).clamp(0, 255) as u8
    }

    #[inline(always)]
    fn unweighed(lane: i32, alpha: i32) -> u8 {
        let (lane, divisor) = (lane.max(0).cast_unsigned(), alpha.cast_unsigned());
        let colour = lane
            .wrapping_add(divisor / 2)
            .checked_div(divisor)
            .filter(|_| Self::of_lane(alpha) > 0);
        colour.unwrap_or(0).min(255) as u8
    }

    #[inline(always)]
    fn grey([red, green, blue]: [u8; 3]) -> u8 {
        grey_of([red.into(), green.into(), blue.into()]) as u8
    }
}

impl Level for u16 {
    type Lane = f32;

    #[inline(always)]
    fn lane(self) -> f32 {
        self.into()
    }

    #[inline(always)]
    fn weighed(self, alpha: u16) -> f32 {
        unflushed(self.lane() * alpha.lane())
    }

    #[inline(always)]
    fn of_lane(lane: f32) -> u16 {
        // Floats from 2²³ on count in ones, so the sum has the nearest integer in its low bits.
        unflushed(lane.clamp(0.0, 65535.0) + 8_388_608.0).to_bits() as u16
    }

    #[inline(always)]
    fn unweighed(lane: f32, alpha: f32) -> u16 {
        if alpha > 0.5 { Self::of_lane(lane / alpha) } else { 0 }
    }

    #[inline(always)]
    fn grey([red, green, blue]: [u16; 3]) -> u16 {
        grey_of([red.into(), green.into(), blue.into()]) as u16
    }
}

impl Level for f32 {
    type Lane = f32;

    #[inline(always)]
    fn lane(self) -> f32 {
        self
    }

    #[inline(always)]
    fn weighed(self, alpha: f32) -> f32 {
        unflushed(self * alpha)
    }

    #[inline(always)]
    fn of_lane(lane: f32) -> f32 {
        lane
    }

    #[inline(always)]
    fn unweighed(lane: f32, alpha: f32) -> f32 {
        unflushed(if alpha <= 0.0 { 0.0 } else { lane / alpha })
    }

    #[inline(always)]
    fn grey([red, green, blue]: [f32; 3]) -> f32 {
        (0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue)) as f32
    }
}

/// # Safety
/// As the row's type states. If it `weighs`, there are 2 or 4 channels.
pub unsafe fn widen<T: Level>(row: Row, weighs: bool) {
    #[inline(always)]
    fn weigh<T: Level, const C: usize>(to: &mut [T::Lane], from: &[T]) {
        for (lanes, pixel) in to.as_chunks_mut::<C>().0.iter_mut().zip(from.as_chunks::<C>().0) {
            let alpha = pixel[const { C - 1 }];
            for channel in 0..C {
                lanes[channel] = pixel[channel].weighed(alpha);
            }
            lanes[const { C - 1 }] = alpha.lane();
        }
    }
    // SAFETY: passed on from the caller.
    unsafe {
        row.with(
            [row.len.wrapping_mul(row.channels); 2],
            #[inline(always)]
            |to: &mut [T::Lane], from: &[T]| match (weighs, row.channels) {
                (false, _) => {
                    to.iter_mut().zip(from).for_each(|(lane, sample)| *lane = sample.lane())
                }
                (true, 2) => weigh::<T, 2>(to, from),
                (true, _) => weigh::<T, 4>(to, from),
            },
        );
    }
}

/// # Safety
/// As the row's type states.
pub unsafe fn narrow<T: Level>(row: Row, weighs: bool) {
    let count = row.len.wrapping_mul(row.channels);
    let colours = if weighs { count.wrapping_sub(row.len) } else { 0 };
    // SAFETY: passed on from the caller.
    unsafe {
        row.with(
            [count; 2],
            #[inline(always)]
            |to: &mut [T], from: &[T::Lane]| {
                let (mut to, rest) = to.split_at_mut_checked(colours).unwrap_or_default();
                let (mut from, plain) = from.split_at_checked(colours).unwrap_or_default();
                rest.iter_mut().zip(plain).for_each(|(sample, &lane)| *sample = T::of_lane(lane));
                while let (Some(to), Some(from)) =
                    (to.split_off_mut(..row.len), from.split_off(..row.len))
                {
                    for ((sample, &lane), &alpha) in to.iter_mut().zip(from).zip(plain) {
                        *sample = T::unweighed(lane, alpha);
                    }
                }
            },
        );
    }
}

/// # Safety
/// As the row's type states, with three planes or more.
pub unsafe fn grey<T: Level>(row: Row) {
    // SAFETY: passed on from the caller.
    unsafe {
        row.with(
            [row.len, row.len.wrapping_mul(3)],
            #[inline(always)]
            |to: &mut [T], from: &[T]| {
                let plane =
                    |index: usize| from.get(row.len.wrapping_mul(index)..).unwrap_or_default();
                for (((grey, &red), &green), &blue) in
                    to.iter_mut().zip(from).zip(plane(1)).zip(plane(2))
                {
                    *grey = T::grey([red, green, blue]);
                }
            },
        );
    }
}

/// Brings luma to full range.
///
/// # Safety
/// As the row's type states, for one plane of bytes.
pub unsafe fn luma(row: Row, matrix: &Matrix) {
    // SAFETY: passed on from the caller.
    unsafe {
        row.with(
            [row.len; 2],
            #[inline(always)]
            |to: &mut [u8], from: &[u8]| {
                to.iter_mut().zip(from).for_each(|(grey, &y)| *grey = matrix.grey(y))
            },
        );
    }
}

/// # Safety
/// As the row's type states, for pixels of two bytes and room for three.
pub unsafe fn rgb565(row: Row, big_endian: bool) {
    // SAFETY: passed on from the caller.
    unsafe {
        row.with(
            [row.len; 2],
            #[inline(always)]
            |to: &mut [[u8; 3]], from: &[[u8; 2]]| {
                for ([red, green, blue], &[a, b]) in to.iter_mut().zip(from) {
                    let [high, low] = if big_endian { [a, b] } else { [b, a] };
                    *red = high & 0xf8 | high >> 5;
                    *green = high << 5 | low >> 5 << 2 | (high & 7) >> 1;
                    *blue = low << 3 | (low & 0x1f) >> 2;
                }
            },
        );
    }
}
