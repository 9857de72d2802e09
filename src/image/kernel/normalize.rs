//! The arithmetic of normalising, and its commonest case: from planes of bytes to planes of floats.

use core::mem::MaybeUninit;
use core::slice::{from_raw_parts, from_raw_parts_mut};

use super::steps::each_aligned_step;
use crate::element::unflushed_const;
use crate::image::grid::{CHANNELS, Grid};
use crate::simd::{self, BINARY16_LANES, Binary16Row, LINE, Lanes, WithLanes};

/// `byte / 255` with no division. The first product is exact, and the second so small that its error never
/// changes the rounding of the sum.
#[inline(always)]
pub const fn fraction_of_byte(byte: u8) -> f32 {
    const HEAD: f64 = 257.0 / 65536.0;
    unflushed_const(byte as f32 * HEAD as f32 + byte as f32 * (1.0 / 255.0 - HEAD) as f32)
}

#[inline(always)]
pub const fn normalized(fraction: f32, mean: f32, std: f32) -> f32 {
    unflushed_const(fraction - mean) / std
}

/// The means and the deviations of up to four channels.
pub type Moments = [[f32; 4]; 2];

/// With a way to `narrow` the floats, the results are binary16.
///
/// # Safety
/// As for [`moves::each`](super::moves::each), from bytes to such results, with adjacent columns and at most 4 channels.
/// To be narrowed, a row has at least `BINARY16_LANES`.
pub unsafe fn planes(
    to: &Grid,
    from: &Grid,
    shape: [usize; 3],
    moments: &Moments,
    narrow: Option<Binary16Row>,
) {
    let (job, mut done) =
        (Planes { to: *to, from: *from, shape, moments: *moments, narrow }, false);
    // With 256 bits the division is slower than the memory.
    simd::widest_lanes((job, &mut done));
    if !done {
        simd::widest(
            #[inline(always)]
            |_| job.run(),
        );
    }
}

/// Only `planes` makes one, with what its caller vouches for.
#[derive(Clone, Copy)]
struct Planes {
    to: Grid,
    from: Grid,
    shape: [usize; 3],
    moments: Moments,
    narrow: Option<Binary16Row>,
}

impl WithLanes for (Planes, &mut bool) {
    #[inline(always)]
    fn with<S: Lanes>(self, simd: S) {
        simd.enter(
            #[inline(always)]
            || self.0.run(),
        );
        *self.1 = true;
    }
}

impl Planes {
    #[inline(always)]
    fn run(self) {
        let ([rows, len, channels], [means, deviations]) = (self.shape, self.moments);
        let mut chunk = [MaybeUninit::uninit(); 256];
        for (channel, (mean, std)) in (0..channels).zip(means.into_iter().zip(deviations)) {
            let (to, from) =
                (self.to.from::<CHANNELS>(channel), self.from.from::<CHANNELS>(channel));
            for index in 0..rows {
                // SAFETY: this is a row of the grid, which nothing writes.
                let (to, from) = (to.row(index), unsafe { from_raw_parts(from.row(index), len) });
                let Some(narrow) = self.narrow else {
                    // SAFETY: this is a row of the grid, which is ours alone.
                    row(unsafe { from_raw_parts_mut(to.cast(), len) }, from, mean, std);
                    continue;
                };
                for start in (0..len).step_by(chunk.len()) {
                    let (start, end) =
                        (start.min(len - BINARY16_LANES), len.min(start + chunk.len()));
                    let from = &from[start..end];
                    row(&mut chunk[..from.len()], from, mean, std);
                    // SAFETY: these are at least `BINARY16_LANES` places of the row, and `row` has written as many floats.
                    unsafe { narrow(to.add(2 * start), chunk.as_ptr().cast(), from.len()) };
                }
            }
        }
    }
}

/// The floats in a cache line.
const STEP: usize = LINE / size_of::<f32>();

#[inline(always)]
fn row(to: &mut [MaybeUninit<f32>], from: &[u8], mean: f32, std: f32) {
    let value = |byte| normalized(fraction_of_byte(byte), mean, std);
    if to.len() < STEP {
        return to.iter_mut().zip(from).for_each(|(float, &byte)| _ = float.write(value(byte)));
    }
    // Stores that straddle two lines take twice as long.
    each_aligned_step(
        to.as_ptr().addr() / size_of::<f32>(),
        to.len(),
        STEP,
        #[inline(always)]
        |_, at| {
            let (Some(to), Some(&bytes)) =
                (to[at..].first_chunk_mut::<STEP>(), from[at..].first_chunk::<STEP>())
            else {
                return;
            };
            for lane in 0..STEP {
                to[lane].write(value(bytes[lane]));
            }
        },
    );
}
