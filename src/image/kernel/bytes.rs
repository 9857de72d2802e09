//! Weighted sums of registers of bytes. Both passes are made of these.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::job::{Down, LONGEST_STEP, MOST_TAPS};
use super::lanes::{self, Lane};
use super::steps::each_aligned_step;
use crate::image::table::{Table, Window};
use crate::simd::Lanes;

/// The sums for one register of bytes.
#[derive(Clone, Copy)]
struct Sums<S: Lanes>([S::Lanes; 4]);

impl<S: Lanes> Sums<S> {
    #[inline(always)]
    fn start(simd: S, precision: u32) -> Self {
        Self([simd.splat32(u8::start(precision).cast_unsigned()); 4])
    }

    /// Adds two taps, whose weights are the halves of `weights`.
    #[inline(always)]
    fn add(&mut self, simd: S, [a, b]: [S::Lanes; 2], weights: u32) {
        let (weights, [low, high]) = (simd.splat32(weights), simd.alternate(a, b));
        let ([p, q], [r, s]) = (widened(simd, low), widened(simd, high));
        for (sum, pairs) in self.0.iter_mut().zip([p, q, r, s]) {
            *sum = simd.add_dot16(*sum, pairs, weights);
        }
    }

    #[inline(always)]
    fn finish(mut self, simd: S, precision: u32) -> S::Lanes {
        for sum in &mut self.0 {
            *sum = simd.floor32(*sum, precision);
        }
        let [p, q, r, s] = self.0;
        simd.pack16(simd.pack32(p, q), simd.pack32(r, s))
    }
}

#[inline(always)]
fn widened<S: Lanes>(simd: S, bytes: S::Lanes) -> [S::Lanes; 2] {
    simd.alternate(bytes, simd.splat32(0))
}

/// The most precision at which [`between`] applies.
const BETWEEN: u32 = 15;

/// The second of two weights, negated and with 15 bits below the point. A whole one would not fit otherwise.
#[inline(always)]
pub fn against<S: Lanes>(simd: S, weight: i16, precision: u32) -> S::Lanes {
    simd.up16(simd.sub16(simd.splat32(0), simd.splat16(weight)), BETWEEN - precision)
}

/// The same as [`Sums`] for two taps with no negative weight, in half the instructions.
#[inline(always)]
fn between<S: Lanes>(simd: S, [a, b]: [S::Lanes; 2], against: S::Lanes) -> S::Lanes {
    let (mut a, b) = (widened(simd, a), widened(simd, b));
    for (a, b) in a.iter_mut().zip(b) {
        *a = simd.add16(*a, simd.scale16(simd.sub16(*a, b), against));
    }
    simd.pack16(a[0], a[1])
}

/// Takes `N` registers of each row at a time.
///
/// # Safety
/// As the job's type states.
pub unsafe fn down<S: Lanes, const N: usize>(job: &Down<'_>) {
    debug_assert!(LONGEST_STEP.is_multiple_of(N * size_of::<S::Lanes>()));
    if job.len < N * size_of::<S::Lanes>() {
        // SAFETY: passed on from the caller.
        return unsafe { lanes::down::<u8>(job) };
    }
    // SAFETY: the caller vouches for the instruction set, and for a weight for each row.
    let (simd, weights) = unsafe {
        (
            S::assume_available(),
            core::slice::from_raw_parts(job.weights.cast::<i16>(), job.rows.len()),
        )
    };
    let &Down { rows, precision, len, sums, resumes, to, ahead, .. } = job;
    if let (&[a, b], &[0..=i16::MAX, weight @ 0..=i16::MAX]) = (rows, weights)
        && !resumes
        && !to.is_null()
        && precision <= BETWEEN
    {
        return simd.enter(
            #[inline(always)]
            move || {
                let (against, size) = (against(simd, weight, precision), size_of::<S::Lanes>());
                each_aligned_step(
                    a.addr(),
                    len,
                    N * size,
                    #[inline(always)]
                    // SAFETY: the registers lie within each row.
                    |_, at| unsafe {
                        ahead.request(at);
                        for at in (0..N).map(|register| at + register * size) {
                            let pair = [simd.read(a.add(at)), simd.read(b.add(at))];
                            simd.write(to.add(at), between(simd, pair, against));
                        }
                    },
                );
            },
        );
    }

    // An odd row out is paired with itself, at no weight.
    let mut pairs = [MaybeUninit::uninit(); MOST_TAPS / 2];
    for ((pair, rows), weights) in pairs.iter_mut().zip(rows.chunks(2)).zip(weights.chunks(2)) {
        let [first, second] = [weights[0], *weights.get(1).unwrap_or(&0)].map(i16::cast_unsigned);
        pair.write((rows[0], rows[rows.len() - 1], u32::from(first) | u32::from(second) << 16));
    }
    // SAFETY: the loop has written these.
    let pairs = &*unsafe { crate::view::assume_init(&mut pairs[..rows.len().div_ceil(2)]) };
    simd.enter(
        #[inline(always)]
        move || {
            let size = size_of::<S::Lanes>();
            each_aligned_step(
                if resumes || to.is_null() { 0 } else { rows[0].addr() },
                len,
                N * size,
                #[inline(always)]
                // SAFETY: the registers lie within each row, and the sums have room for one step more than
                // fits a row.
                |index, at| unsafe {
                    ahead.request(at);
                    let kept = sums.cast::<[Sums<S>; N]>().wrapping_add(index);
                    let mut sums = if resumes {
                        kept.read_unaligned()
                    } else {
                        [Sums::start(simd, precision); N]
                    };
                    for &(a, b, weights) in pairs {
                        for (register, sums) in sums.iter_mut().enumerate() {
                            let at = at + register * size;
                            sums.add(simd, [simd.read(a.add(at)), simd.read(b.add(at))], weights);
                        }
                    }
                    if to.is_null() {
                        return kept.write_unaligned(sums);
                    }
                    for (register, sums) in sums.into_iter().enumerate() {
                        simd.write(to.add(at + register * size), sums.finish(simd, precision));
                    }
                },
            );
        },
    );
}

/// Registers that are `step` bytes apart, numbered from `first`, which need not be one of them.
#[derive(Clone, Copy)]
pub struct Columns {
    pub first: *mut u8,
    pub step: usize,
}

impl Columns {
    #[inline(always)]
    pub fn at(self, index: usize) -> *mut u8 {
        self.first.wrapping_add(index.wrapping_mul(self.step))
    }
}

/// Makes `outputs` of a table, each a register of sums of the registers in its window.
///
/// # Safety
/// `to` has those outputs. From the start of each window, `from` has the table's `most` registers and one more.
#[inline(always)]
pub unsafe fn filter<S: Lanes>(
    simd: S,
    table: &Table<'_>,
    outputs: Range<usize>,
    from: Columns,
    to: Columns,
) {
    let (precision, stride) = (table.precision, table.stride);
    let windows: &[Window] = &table.windows()[outputs.clone()];
    // Every output takes as many taps as the longest, so that no branch depends on it.
    macro_rules! each {
        (|$first:ident, $weights:ident| $value:expr) => {{
            let (mut place, mut weights) = (to.at(outputs.start), table.weights(outputs.start, 0));
            for &[start, _] in windows {
                let ($first, $weights) = (from.at(start.into()), weights);
                // SAFETY: the caller vouches for the registers, and the table's stride has whole pairs.
                unsafe { simd.write(place, $value) };
                (place, weights) = (place.wrapping_add(to.step), weights.wrapping_add(stride));
            }
        }};
    }
    macro_rules! sums {
        ($pairs:expr) => {
            each!(|first, weights| {
                let mut sums = Sums::start(simd, precision);
                for pair in 0..$pairs {
                    let a = first.add(2 * pair * from.step);
                    let taps = [simd.read(a), simd.read(a.add(from.step))];
                    sums.add(simd, taps, weights.cast::<u32>().add(pair).read());
                }
                sums.finish(simd, precision)
            })
        };
    }
    match table.most {
        1 => each!(|first, _weights| simd.read(first)),
        2 if table.convex && precision <= BETWEEN => each!(|first, weights| {
            let against = against(simd, weights.cast::<i16>().add(1).read(), precision);
            between(simd, [simd.read(first), simd.read(first.add(from.step))], against)
        }),
        3 | 4 => sums!(2),
        5 | 6 => sums!(3),
        most => sums!(most.div_ceil(2)),
    }
}
