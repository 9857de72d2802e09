//! Rows of small groups of bytes, rearranged by AVX-512's permutation of a whole register.

#[cfg(target_arch = "x86")]
use core::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;

use super::x86::prefetch;
use crate::simd::{LINE, Permutation};

/// How far ahead the source is requested.
const LOOKAHEAD: usize = 2048;

/// # Safety
/// As [`PermutedRow`](crate::simd::PermutedRow) states, on a CPU with these features.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
pub unsafe fn permute(unit: &Permutation, [mut dst, mut src]: [*mut u8; 2], mut left: [usize; 2]) {
    // SAFETY: each load and store is of bytes that are `left` of its row, or of the tables. A store's bytes
    // past its unit are written again by the next.
    unsafe {
        let [origins, constants] =
            [&unit.origins, &unit.constants].map(|table| _mm512_loadu_si512(table.as_ptr().cast()));
        let moved = !_mm512_movepi8_mask(origins);
        while left[0] != 0 {
            if left[0].min(left[1]) >= LINE {
                prefetch(src.wrapping_add(LOOKAHEAD));
                let made = _mm512_mask_permutexvar_epi8(
                    constants,
                    moved,
                    origins,
                    _mm512_loadu_si512(src.cast()),
                );
                _mm512_storeu_si512(dst.cast(), made);
            } else {
                let [written, read] =
                    left.map(|bytes| u64::MAX >> LINE.saturating_sub(bytes).min(63));
                let made = _mm512_mask_permutexvar_epi8(
                    constants,
                    moved,
                    origins,
                    _mm512_maskz_loadu_epi8(read, src.cast()),
                );
                _mm512_mask_storeu_epi8(dst.cast(), written, made);
            }
            (dst, src) = (dst.wrapping_add(unit.sizes[0]), src.wrapping_add(unit.sizes[1]));
            left = [left[0].saturating_sub(unit.sizes[0]), left[1].saturating_sub(unit.sizes[1])];
        }
    }
}
