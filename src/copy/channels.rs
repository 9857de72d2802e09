//! Between interleaved channels and planes: transpositions with one side of 2 to 8.

use super::route::Vectors;
use super::shuffle::{gather, riffle, transposing, unriffle};
use crate::nest::{self, Loop, Pointers};
use crate::simd::{BLOCK, LINE, Simd, prefetch};

/// How far ahead pixels are requested. They are a single stream, which the hardware reads slowly.
const LOOKAHEAD: usize = 4096;

/// A copy between planes and dense pixels, repeated by `outer`.
pub struct Channels<'a> {
    /// Whether the pixels are the destination.
    pub merges: bool,
    /// Where each plane starts. All move with the first, which is also in `first`.
    pub planes: &'a [*mut u8],
    /// The pixels in a row, which are adjacent on both sides.
    pub len: usize,
    pub outer: &'a mut [Loop<2>],
    pub first: Pointers<2>,
}

/// # Safety
/// The copy contract, for a job that passes [`Vectors::interleave`], and elements of `width` bytes.
pub unsafe fn copy<S: Simd>(simd: S, job: Channels<'_>, width: usize) {
    debug_assert!(job.planes[0] == job.first[usize::from(job.merges)]);
    if S::BLOCKS > 1 && job.len * width < S::SIZE {
        // SAFETY: `interleave` admits so short a row only for 2 or 4 planes, which need one block of
        // each on any instruction set.
        return unsafe { by_size(simd.narrow(), job, width) };
    }
    // SAFETY: passed on from the caller, and each plane has a register's worth.
    unsafe { by_size(simd, job, width) }
}

/// # Safety
/// As for [`copy`], with at least a register in each plane. For three planes and no shuffles,
/// [`Vectors::interleave`] makes that two.
unsafe fn by_size<S: Simd>(simd: S, job: Channels<'_>, width: usize) {
    debug_assert!(Vectors::of::<S>().interleave(width, job.planes.len(), job.len));
    debug_assert!(job.len * width >= S::SIZE);
    macro_rules! kernels {
        ($($w:literal => [$($k:literal),*]),*) => {
            match (width, job.planes.len(), job.merges) {
                $($(
                    ($w, $k, false) if const { S::SHUFFLES || $k <= 4 } => rows::<S, $w, $k, false>(simd, job),
                    ($w, $k, true) if const { S::SHUFFLES || $k <= 4 } => rows::<S, $w, $k, true>(simd, job),
                )*)*
                _ => debug_assert!(false, "`interleave` has admitted a job with no kernel"),
            }
        };
    }
    // SAFETY: passed on from the caller, with the constants that match the job.
    unsafe {
        kernels!(1 => [2, 3, 4, 5, 6, 7, 8], 2 => [2, 3, 4, 5, 6, 7, 8], 4 => [2, 3, 4, 5, 6, 7, 8], 8 => [2, 3, 4])
    }
}

/// # Safety
/// As for [`by_size`], where the constants describe the job.
unsafe fn rows<S: Simd, const W: usize, const K: usize, const MERGES: bool>(
    simd: S,
    job: Channels<'_>,
) {
    simd.enter(
        #[inline(always)]
        move || {
            let Channels { planes, len, outer, first: mut row, .. } = job;
            let paired = const { K == 3 && !S::SHUFFLES };
            let span = if paired { 2 * S::SIZE } else { S::SIZE };
            let (Some(&starts), last) =
                (planes.first_chunk::<K>(), len.wrapping_mul(W).wrapping_sub(span))
            else {
                return;
            };
            loop {
                let [dst, src] = row;
                let (planes, pixels) = if MERGES { (src, dst) } else { (dst, src) };
                let moved = planes.addr().wrapping_sub(starts[0].addr());
                // After the first step, the offsets are those that align the first plane.
                let mut offset = 0;
                let mut next = span - planes.addr() % S::SIZE / W * W;
                loop {
                    let plane = |i: usize| starts[i].wrapping_add(moved.wrapping_add(offset));
                    // SAFETY: a span from `offset` lies within each plane, so the `K` from the
                    // matching offset lie within the pixels. Overlapping steps write the same bytes.
                    unsafe {
                        if paired {
                            paired_step::<S, W, MERGES>(
                                simd,
                                plane,
                                pixels.add(offset.wrapping_mul(K)),
                            );
                        } else {
                            step::<S, W, K, MERGES>(
                                simd,
                                plane,
                                pixels.add(offset.wrapping_mul(K)),
                            );
                        }
                    }
                    if offset == last {
                        break;
                    }
                    (offset, next) = (next.min(last), next.wrapping_add(span));
                }
                if !nest::advance(outer, &mut row) {
                    return;
                }
            }
        },
    );
}

/// Moves two registers of each of three planes. Six can be riffled, which needs no byte shuffle.
///
/// # Safety
/// The copy contract, for those registers of each `plane`, and six of pixels.
#[inline(always)]
unsafe fn paired_step<S: Simd, const W: usize, const MERGES: bool>(
    simd: S,
    plane: impl Fn(usize) -> *mut u8,
    pixels: *mut u8,
) {
    debug_assert!(S::SIZE == BLOCK);
    let ends = |i: usize| {
        let (planar, packed) =
            (plane(i / 2).wrapping_add(i % 2 * BLOCK), pixels.wrapping_add(i * BLOCK));
        if MERGES { [packed, planar] } else { [planar, packed] }
    };
    let (mut registers, rounds) = ([simd.zero(); 6], (2 * BLOCK / W).ilog2());
    for (i, register) in registers.iter_mut().enumerate() {
        // SAFETY: these are the caller's source bytes.
        *register = unsafe { simd.load(ends(i)[1]) };
    }
    let registers = if MERGES {
        unriffle::<S, W, 6>(simd, registers, rounds)
    } else {
        riffle::<S, W, 6>(simd, registers, rounds)
    };
    for (i, register) in registers.into_iter().enumerate() {
        // SAFETY: these are the caller's destination bytes.
        unsafe { simd.store(ends(i)[0], register) };
    }
}

/// Moves one register of each plane.
///
/// # Safety
/// The copy contract, for that register of each `plane`, and `K` registers of pixels.
#[inline(always)]
unsafe fn step<S: Simd, const W: usize, const K: usize, const MERGES: bool>(
    simd: S,
    plane: impl Fn(usize) -> *mut u8,
    pixels: *mut u8,
) {
    // Each block of the registers works on its own `K` consecutive blocks of pixels.
    let part = |i: usize, block: usize| pixels.wrapping_add((block * K + i) * BLOCK);

    for line in 0..if MERGES { 0 } else { (K * S::SIZE).div_ceil(LINE) } {
        prefetch(pixels.wrapping_add(LOOKAHEAD + line * LINE));
    }
    let mut registers = [simd.zero(); K];
    for (i, register) in registers.iter_mut().enumerate() {
        // SAFETY: these are the caller's source bytes.
        *register = unsafe {
            if MERGES { simd.load(plane(i)) } else { simd.load_blocks(|block| part(i, block)) }
        };
    }
    let registers = if const { K.is_power_of_two() || (K.is_multiple_of(2) && !MERGES) } {
        riffle::<S, W, K>(simd, registers, if MERGES { K } else { BLOCK / W }.ilog2())
    } else {
        gather(simd, registers, const { transposing(W, if MERGES { K } else { BLOCK / W }) })
    };
    if MERGES {
        // SAFETY: these are the caller's `K` registers of pixels.
        unsafe { simd.store_by_block(pixels, registers) };
    } else {
        for (i, register) in registers.into_iter().enumerate() {
            // SAFETY: this is the caller's register of plane `i`.
            unsafe { simd.store(plane(i), register) };
        }
    }
}
