//! The arithmetic of resampling, a lane at a time. The vector kernels give the same bits.

use super::job::{Across, Channel, Down};
use crate::image::grid::stepped;
use crate::image::table::{LONG_PRECISION, samples};
use crate::simd::{self, CACHED, LINE};

/// A sample as it is resampled. Each pass rounds to this type.
pub trait Lane: Copy {
    type Weight: Copy;
    type Sum: Copy;

    fn start(precision: u32) -> Self::Sum;
    fn added(self, sum: Self::Sum, weight: Self::Weight) -> Self::Sum;
    fn finish(sum: Self::Sum, precision: u32) -> Self;
}

/// Halves round up and overshoot saturates, as in Pillow.
impl Lane for u8 {
    type Weight = i16;
    type Sum = i32;

    #[inline(always)]
    fn start(precision: u32) -> i32 {
        1i32.wrapping_shl(precision) >> 1
    }

    #[inline(always)]
    fn added(self, sum: i32, weight: i16) -> i32 {
        sum.wrapping_add(i32::from(self).wrapping_mul(weight.into()))
    }

    #[inline(always)]
    fn finish(sum: i32, precision: u32) -> u8 {
        sum.wrapping_shr(precision).clamp(0, 255) as u8
    }
}

/// The lanes start below 2²⁸, which leaves room for the overshoot of both passes.
impl Lane for i32 {
    type Weight = i32;
    type Sum = i64;

    #[inline(always)]
    fn start(_: u32) -> i64 {
        1 << (LONG_PRECISION - 1)
    }

    #[inline(always)]
    fn added(self, sum: i64, weight: i32) -> i64 {
        sum.wrapping_add(i64::from(self).wrapping_mul(weight.into()))
    }

    #[inline(always)]
    fn finish(sum: i64, _: u32) -> i32 {
        (sum >> LONG_PRECISION) as i32
    }
}

/// In `f64` no sum overflows, and that of a constant comes back to it.
impl Lane for f32 {
    type Weight = i32;
    type Sum = f64;

    #[inline(always)]
    fn start(_: u32) -> f64 {
        -0.0
    }

    #[inline(always)]
    fn added(self, sum: f64, weight: i32) -> f64 {
        sum + f64::from(self) * f64::from(weight)
    }

    #[inline(always)]
    fn finish(sum: f64, _: u32) -> f32 {
        (sum / f64::from(1 << LONG_PRECISION)) as f32
    }
}

/// The sums of `N` lanes side by side, over `taps` rows.
///
/// # Safety
/// There is a weight for each tap, and `N` lanes at each `row`.
#[inline(always)]
pub unsafe fn weigh<L: Lane, const N: usize>(
    mut sums: [L::Sum; N],
    taps: usize,
    row: impl Fn(usize) -> *const L,
    weights: *const u8,
) -> [L::Sum; N] {
    for tap in 0..taps {
        // SAFETY: the caller vouches for both.
        let (lanes, weight) =
            unsafe { (row(tap).cast::<[L; N]>().read(), *weights.cast::<L::Weight>().add(tap)) };
        for lane in 0..N {
            sums[lane] = lanes[lane].added(sums[lane], weight);
        }
    }
    sums
}

#[inline(always)]
pub fn finish<L: Lane, const N: usize>(sums: [L::Sum; N], precision: u32) -> [L; N] {
    let mut lanes = [L::finish(sums[0], precision); N];
    for lane in 1..N {
        lanes[lane] = L::finish(sums[lane], precision);
    }
    lanes
}

/// # Safety
/// As the job's type states.
pub unsafe fn down<L: Lane>(job: &Down<'_>) {
    // Enough lanes for the compiler to fill four vectors with their sums, or a microcontroller's registers.
    let done = if CACHED {
        simd::widest(
            #[inline(always)]
            // SAFETY: passed on from the caller.
            |_| unsafe { blocks::<L, 16>(job, 0..job.len / 16) },
        );
        job.len & !15
    } else if const { size_of::<L>() == 1 } {
        // SAFETY: passed on from the caller.
        unsafe { blocks::<L, 4>(job, 0..job.len / 4) };
        job.len & !3
    } else {
        0
    };
    // SAFETY: passed on from the caller.
    unsafe { blocks::<L, 1>(job, done..job.len) }
}

/// # Safety
/// As the job's type states, and these blocks of `N` lanes lie within its rows.
#[inline(always)]
unsafe fn blocks<L: Lane, const N: usize>(job: &Down<'_>, blocks: core::ops::Range<usize>) {
    let &Down { rows, weights, precision, sums, resumes, to, ahead, .. } = job;
    for block in blocks {
        if size_of::<[L; N]>() == LINE {
            ahead.request(block.wrapping_mul(LINE));
        }
        let kept = sums.cast::<[L::Sum; N]>().wrapping_add(block);
        // SAFETY: `tap` is below the number of rows, and each buffer has the block where it is used.
        unsafe {
            let row = |tap: usize| rows.get_unchecked(tap).cast::<[L; N]>().add(block).cast::<L>();
            let sums = if resumes { kept.read() } else { [L::start(precision); N] };
            let sums = weigh::<L, N>(sums, rows.len(), row, weights);
            if to.is_null() {
                kept.write(sums);
            } else {
                to.cast::<[L; N]>().add(block).write(finish(sums, precision));
            }
        }
    }
}

/// # Safety
/// As the job's type states.
pub unsafe fn across<L: Lane>(job: &Across<'_>) {
    let origin = job.channels.guide.window(0).start.wrapping_mul(job.channels.group);
    let (apart, step) = match job.apart {
        Some(apart) => (apart, 1),
        None => (size_of::<L>().cast_signed(), job.channels.count),
    };
    for (&from, &to) in job.from.iter().zip(job.to) {
        for index in 0..job.channels.count {
            let Channel { table, offset, step: spacing } = job.channels.get(index);
            let first = from.cast::<L>().wrapping_sub(origin).wrapping_add(offset);
            let (mut to, mut weights) =
                (stepped(to, apart, index).cast::<L>(), table.weights(0, 0));
            for window in table.windows() {
                let window = samples(window);
                let first = first.wrapping_add(window.start.wrapping_mul(spacing));
                let lane = |tap: usize| first.wrapping_add(tap.wrapping_mul(spacing));
                // SAFETY: the row has the window's samples, the table its weights, and `to` each output.
                unsafe {
                    let [sum] = weigh([L::start(table.precision)], window.len(), lane, weights);
                    to.write(L::finish(sum, table.precision));
                }
                (to, weights) = (to.wrapping_add(step), weights.wrapping_add(table.stride));
            }
        }
    }
}
