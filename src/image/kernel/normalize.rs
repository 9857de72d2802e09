//! The arithmetic of normalising, and its commonest case: from planes of bytes to planes of `f32`.

use core::slice::{from_raw_parts, from_raw_parts_mut};

use super::steps::each_aligned_step;
use crate::image::grid::{CHANNELS, Grid};
use crate::simd::{self, LINE, Lanes, WithLanes};

/// `byte / 255` with no division. The first product is exact, and the second so small that its error never
/// changes the rounding of the sum.
#[inline(always)]
pub const fn fraction_of_byte(byte: u8) -> f32 {
    const HEAD: f64 = 257.0 / 65536.0;
    byte as f32 * HEAD as f32 + byte as f32 * (1.0 / 255.0 - HEAD) as f32
}

#[inline(always)]
pub const fn normalized(fraction: f32, mean: f32, std: f32) -> f32 {
    (fraction - mean) / std
}

/// `moments` are the means and the deviations.
///
/// # Safety
/// As for [`moves::each`](super::moves::each), from bytes to `f32`, with adjacent columns and at most 4 channels.
pub unsafe fn planes(to: &Grid, from: &Grid, shape: [usize; 3], moments: &[[f32; 4]; 2]) {
    let (job, mut done) = (Planes { to: *to, from: *from, shape, moments: *moments }, false);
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
    moments: [[f32; 4]; 2],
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
        for (channel, (mean, std)) in (0..channels).zip(means.into_iter().zip(deviations)) {
            let (to, from) =
                (self.to.from::<CHANNELS>(channel), self.from.from::<CHANNELS>(channel));
            for index in 0..rows {
                // SAFETY: this is a row of each grid, and the two do not overlap.
                let (to, from) = unsafe {
                    (
                        from_raw_parts_mut(to.row(index).cast(), len),
                        from_raw_parts(from.row(index), len),
                    )
                };
                row(to, from, mean, std);
            }
        }
    }
}

/// The floats in a cache line.
const STEP: usize = LINE / size_of::<f32>();

#[inline(always)]
fn row(to: &mut [f32], from: &[u8], mean: f32, std: f32) {
    let value = |byte| normalized(fraction_of_byte(byte), mean, std);
    if to.len() < STEP {
        return to.iter_mut().zip(from).for_each(|(float, &byte)| *float = value(byte));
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
                to[lane] = value(bytes[lane]);
            }
        },
    );
}
