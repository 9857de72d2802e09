//! Rows of small groups of bytes, rearranged by AVX-512's permutation of a whole register.

#[cfg(target_arch = "x86")]
use core::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;

use super::x86::{prefetch, stores_need_prefetch};
use crate::simd::{LINE, Permutation};

/// How far ahead memory is requested.
const LOOKAHEAD: usize = 2048;

/// # Safety
/// As [`PermutedRow`](crate::simd::PermutedRow) states, on a CPU with these features.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
pub unsafe fn permute(unit: &Permutation, [mut dst, mut src]: [*mut u8; 2], bytes: [usize; 2]) {
    // Counting down in `bytes` would store to it between the lines, which halves an Ice Lake's speed.
    let ([to, from], [mut dst_left, mut src_left]) = (unit.sizes, bytes);
    let requests_dst = stores_need_prefetch();
    // SAFETY: each load and store is of bytes that are left of its row, or of the tables. A store's bytes
    // past its unit are written again by the next.
    unsafe {
        let [origins, constants] =
            [&unit.origins, &unit.constants].map(|table| _mm512_loadu_si512(table.as_ptr().cast()));
        let moved = !_mm512_movepi8_mask(origins);
        let make = |line| _mm512_mask_permutexvar_epi8(constants, moved, origins, line);
        while dst_left >= LINE && src_left >= LINE {
            prefetch(src.wrapping_add(LOOKAHEAD));
            if requests_dst {
                prefetch(dst.wrapping_add(LOOKAHEAD));
            }
            _mm512_storeu_si512(dst.cast(), make(_mm512_loadu_si512(src.cast())));
            (dst, src) = (dst.add(to), src.add(from));
            (dst_left, src_left) = (dst_left - to, src_left - from);
        }
        while dst_left != 0 {
            let [written, read] = [dst_left, src_left]
                .map(|bytes| u64::MAX.unbounded_shr(LINE.saturating_sub(bytes) as u32));
            let made = make(_mm512_maskz_loadu_epi8(read, src.cast()));
            _mm512_mask_storeu_epi8(dst.cast(), written, made);
            (dst, src) = (dst.wrapping_add(to), src.wrapping_add(from));
            (dst_left, src_left) = (dst_left.saturating_sub(to), src_left.saturating_sub(from));
        }
    }
}
