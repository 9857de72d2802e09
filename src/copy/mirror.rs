//! Reversed rows, such as an image flipped left to right.

use super::route::Vectors;
use super::shuffle::{gather, reversing};
use crate::nest::{self, Loop, Pointers};
use crate::simd::{BLOCK, Simd};

/// # Safety
/// The copy contract, for rows that pass [`Vectors::mirror`] and that `outer` repeats. Along a row the
/// destination steps by `width`, and the source by `-width`.
pub unsafe fn copy<S: Simd>(
    simd: S,
    len: usize,
    outer: &mut [Loop<2>],
    first: Pointers<2>,
    width: usize,
) {
    debug_assert!(Vectors::of::<S>().mirror(width, len));
    macro_rules! kernels {
        ($($w:literal => $k:literal),*) => {
            match width {
                $($w if const { S::SHUFFLES } => rows::<S, $w, $k>(simd, len, outer, first),)*
                _ => debug_assert!(false, "`mirror` has admitted a job with no kernel"),
            }
        };
    }
    // SAFETY: passed on from the caller; each width divides its number of blocks.
    unsafe { kernels!(1 => 1, 2 => 1, 4 => 1, 8 => 1, 3 => 3, 6 => 3, 12 => 3) }
}

/// # Safety
/// As for [`copy`], where `K` blocks hold a whole number of elements of `W` bytes.
unsafe fn rows<S: Simd, const W: usize, const K: usize>(
    simd: S,
    len: usize,
    outer: &mut [Loop<2>],
    mut row: Pointers<2>,
) {
    simd.enter(
        #[inline(always)]
        move || {
            let (chunk, last) = (K * S::SIZE, len.wrapping_mul(W).wrapping_sub(K * S::SIZE));
            loop {
                let [dst, src] = row;
                // The source row ends one element above its first.
                let end = src.wrapping_add(W);
                let mut offset = if K == 1 { chunk - dst.addr() % S::SIZE / W * W } else { chunk };
                // SAFETY: each offset is a whole number of elements and at most `last`, so the chunk
                // lies within both rows. Chunks that overlap write the same bytes.
                unsafe {
                    step::<S, W, K>(simd, dst, end);
                    while offset.wrapping_add(chunk) <= last {
                        step::<S, W, K>(simd, dst.add(offset), end.sub(offset));
                        step::<S, W, K>(
                            simd,
                            dst.add(offset.wrapping_add(chunk)),
                            end.sub(offset.wrapping_add(chunk)),
                        );
                        offset = offset.wrapping_add(2 * chunk);
                    }
                    if offset < last {
                        step::<S, W, K>(simd, dst.add(offset), end.sub(offset));
                    }
                    step::<S, W, K>(simd, dst.add(last), end.sub(last));
                }
                if !nest::advance(outer, &mut row) {
                    return;
                }
            }
        },
    );
}

/// Reverses the `K` registers below `end` into those at `dst`.
///
/// # Safety
/// The copy contract, for those bytes.
#[inline(always)]
unsafe fn step<S: Simd, const W: usize, const K: usize>(simd: S, dst: *mut u8, end: *const u8) {
    let mut registers = [simd.zero(); K];
    // SAFETY: each block of the registers takes its own `K` of the caller's blocks, the last first.
    unsafe {
        for (i, register) in registers.iter_mut().enumerate() {
            *register = simd.load_blocks(|block| end.sub(((block + 1) * K - i) * BLOCK));
        }
        simd.store_by_block(dst, gather(simd, registers, const { reversing(W) }));
    }
}
