//! Rows of binary16 numbers, converted by x86's instructions for them.

#[cfg(target_arch = "x86")]
use core::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;

use crate::simd::BINARY16_LANES;

/// # Safety
/// As [`Binary16Row`](crate::simd::Binary16Row) states, on a CPU with AVX2 and F16C.
#[target_feature(enable = "avx2,f16c")]
pub unsafe fn convert<const WIDENS: bool>(dst: *mut u8, src: *const u8, len: usize) {
    // SAFETY: `at` is at most `len - BINARY16_LANES`, so both vectors lie within their rows.
    let vector = |at: usize| unsafe {
        if WIDENS {
            let halves = _mm_loadu_si128(src.cast::<u16>().add(at).cast());
            _mm256_storeu_ps(dst.cast::<f32>().add(at), _mm256_cvtph_ps(halves));
        } else {
            let singles = _mm256_loadu_ps(src.cast::<f32>().add(at));
            let halves = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(singles);
            _mm_storeu_si128(dst.cast::<u16>().add(at).cast(), halves);
        }
    };
    for i in 0..len / BINARY16_LANES {
        vector(i.wrapping_mul(BINARY16_LANES));
    }
    // The last vector reaches back over numbers that are done.
    vector(len.wrapping_sub(BINARY16_LANES));
}
