//! [`Words`] for each instruction set. fearless_simd has no rounding multiplication, mean or packing
//! to unsigned bytes, and its packing crosses blocks.

#[cfg(target_arch = "aarch64")]
use core::arch::aarch64::*;
#[cfg(target_arch = "wasm32")]
use core::arch::wasm32::*;
#[cfg(target_arch = "x86")]
use core::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;

use fearless_simd::u8x16;

use super::portable::Set;
use crate::simd::Words;

/// # Safety
/// Both types are vectors of integers.
#[inline(always)]
unsafe fn recast<A, B>(value: A) -> B {
    const { assert!(size_of::<A>() == size_of::<B>()) };
    // SAFETY: the sizes are equal, and any bits are a vector of integers.
    unsafe { core::mem::transmute_copy(&value) }
}

/// Each expression takes and gives the instruction set's own vector types.
macro_rules! words {
    (
        $token:ty, $register:ty, |$a:ident, $b:ident, $bits:ident, $from:ident|
        splat32: $splat:expr; load_widened: $load:expr;
        [$($binary:ident: $of_two:expr;)*] [$($shift:ident: $shifted:expr;)*]
    ) => {
        #[allow(unused_unsafe, reason = "WebAssembly's intrinsics are safe")]
        impl Words<$register> for $token {
            #[inline(always)]
            fn splat32(self, $bits: u32) -> $register {
                // SAFETY: `self` proves the instruction set, and these are vectors of integers.
                unsafe { recast($splat) }
            }

            #[inline(always)]
            unsafe fn load_widened(self, $from: *const u8) -> $register {
                // SAFETY: as above, and the caller vouches for the bytes.
                unsafe { recast($load) }
            }

            $(
                #[inline(always)]
                fn $binary(self, a: $register, b: $register) -> $register {
                    // SAFETY: as above.
                    unsafe {
                        let ($a, $b) = (recast(a), recast(b));
                        recast($of_two)
                    }
                }
            )*

            $(
                #[inline(always)]
                fn $shift(self, a: $register, $bits: u32) -> $register {
                    // SAFETY: as above.
                    unsafe {
                        let $a = recast(a);
                        recast($shifted)
                    }
                }
            )*
        }
    };
}

#[cfg(target_feature = "sse2")]
words! {
    Set<fearless_simd::Sse2>, u8x16<fearless_simd::Sse2>, |a, b, bits, from|
    splat32: _mm_set1_epi32(bits.cast_signed());
    load_widened: _mm_unpacklo_epi8(_mm_loadl_epi64(from.cast()), _mm_setzero_si128());
    [
        and: _mm_and_si128(a, b);
        xor: _mm_xor_si128(a, b);
        add16: _mm_add_epi16(a, b);
        sub16: _mm_sub_epi16(a, b);
        add32: _mm_add_epi32(a, b);
        mean8: _mm_avg_epu8(a, b);
        scale16: {
            let (high, low) = (_mm_mulhi_epi16(a, b), _mm_srli_epi16::<14>(_mm_mullo_epi16(a, b)));
            _mm_add_epi16(_mm_add_epi16(high, high), _mm_avg_epu16(low, _mm_setzero_si128()))
        };
        dot16: _mm_madd_epi16(a, b);
        pack16: _mm_packus_epi16(a, b);
        pack32: _mm_packs_epi32(a, b);
    ]
    [
        up16: _mm_sll_epi16(a, _mm_cvtsi32_si128(bits.cast_signed()));
        down16: _mm_srl_epi16(a, _mm_cvtsi32_si128(bits.cast_signed()));
        floor16: _mm_sra_epi16(a, _mm_cvtsi32_si128(bits.cast_signed()));
        floor32: _mm_sra_epi32(a, _mm_cvtsi32_si128(bits.cast_signed()));
    ]
}

#[cfg(target_feature = "sse2")]
words! {
    Set<fearless_simd::Avx2>, __m256i, |a, b, bits, from|
    splat32: _mm256_set1_epi32(bits.cast_signed());
    load_widened: _mm256_cvtepu8_epi16(_mm_loadu_si128(from.cast()));
    [
        and: _mm256_and_si256(a, b);
        xor: _mm256_xor_si256(a, b);
        add16: _mm256_add_epi16(a, b);
        sub16: _mm256_sub_epi16(a, b);
        add32: _mm256_add_epi32(a, b);
        mean8: _mm256_avg_epu8(a, b);
        scale16: _mm256_mulhrs_epi16(a, b);
        dot16: _mm256_madd_epi16(a, b);
        pack16: _mm256_packus_epi16(a, b);
        pack32: _mm256_packs_epi32(a, b);
    ]
    [
        up16: _mm256_sll_epi16(a, _mm_cvtsi32_si128(bits.cast_signed()));
        down16: _mm256_srl_epi16(a, _mm_cvtsi32_si128(bits.cast_signed()));
        floor16: _mm256_sra_epi16(a, _mm_cvtsi32_si128(bits.cast_signed()));
        floor32: _mm256_sra_epi32(a, _mm_cvtsi32_si128(bits.cast_signed()));
    ]
}

#[cfg(target_feature = "sse2")]
words! {
    super::avx512::Widest, __m512i, |a, b, bits, from|
    splat32: _mm512_set1_epi32(bits.cast_signed());
    load_widened: _mm512_cvtepu8_epi16(_mm256_loadu_si256(from.cast()));
    [
        and: _mm512_and_si512(a, b);
        xor: _mm512_xor_si512(a, b);
        add16: _mm512_add_epi16(a, b);
        sub16: _mm512_sub_epi16(a, b);
        add32: _mm512_add_epi32(a, b);
        mean8: _mm512_avg_epu8(a, b);
        scale16: _mm512_mulhrs_epi16(a, b);
        dot16: _mm512_madd_epi16(a, b);
        pack16: _mm512_packus_epi16(a, b);
        pack32: _mm512_packs_epi32(a, b);
    ]
    [
        up16: _mm512_sll_epi16(a, _mm_cvtsi32_si128(bits.cast_signed()));
        down16: _mm512_srl_epi16(a, _mm_cvtsi32_si128(bits.cast_signed()));
        floor16: _mm512_sra_epi16(a, _mm_cvtsi32_si128(bits.cast_signed()));
        floor32: _mm512_sra_epi32(a, _mm_cvtsi32_si128(bits.cast_signed()));
    ]
}

#[cfg(target_arch = "aarch64")]
words! {
    Set<fearless_simd::Neon>, u8x16<fearless_simd::Neon>, |a, b, bits, from|
    splat32: vdupq_n_u32(bits);
    load_widened: vmovl_u8(vld1_u8(from));
    [
        and: vandq_u8(a, b);
        xor: veorq_u8(a, b);
        add16: vaddq_s16(a, b);
        sub16: vsubq_s16(a, b);
        add32: vaddq_s32(a, b);
        mean8: vrhaddq_u8(a, b);
        scale16: vqrdmulhq_s16(a, b);
        dot16: vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
        pack16: vqmovun_high_s16(vqmovun_s16(a), b);
        pack32: vqmovn_high_s32(vqmovn_s32(a), b);
    ]
    [
        up16: vshlq_u16(a, vdupq_n_s16(bits as i16));
        down16: vshlq_u16(a, vdupq_n_s16(-(bits as i16)));
        floor16: vshlq_s16(a, vdupq_n_s16(-(bits as i16)));
        floor32: vshlq_s32(a, vdupq_n_s32(-bits.cast_signed()));
    ]
}

#[cfg(target_arch = "wasm32")]
words! {
    Set<fearless_simd::WasmSimd128>, u8x16<fearless_simd::WasmSimd128>, |a, b, bits, from|
    splat32: u32x4_splat(bits);
    load_widened: u16x8_load_extend_u8x8(from);
    [
        and: v128_and(a, b);
        xor: v128_xor(a, b);
        add16: i16x8_add(a, b);
        sub16: i16x8_sub(a, b);
        add32: i32x4_add(a, b);
        mean8: u8x16_avgr(a, b);
        scale16: i16x8_q15mulr_sat(a, b);
        dot16: i32x4_dot_i16x8(a, b);
        pack16: u8x16_narrow_i16x8(a, b);
        pack32: i16x8_narrow_i32x4(a, b);
    ]
    [
        up16: i16x8_shl(a, bits);
        down16: u16x8_shr(a, bits);
        floor16: i16x8_shr(a, bits);
        floor32: i32x4_shr(a, bits);
    ]
}
