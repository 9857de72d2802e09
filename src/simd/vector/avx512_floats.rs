//! Sixteen `f32`s in a register of AVX-512.

#[cfg(target_arch = "x86")]
use core::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;

use super::avx512::Widest;
use crate::element::{Arith, Floats, Number, Real};

/// The `f32` vector of [`Isa::Avx512`](crate::simd::Isa::Avx512); on other targets, one `f32`. Only a
/// [`Widest`] makes one, so each is proof that the CPU has that.
#[derive(Clone, Copy)]
pub struct WidestFloats(__m512);

/// Defines methods whose bodies use instructions that touch no memory.
macro_rules! methods {
    ($($name:ident($this:ident $(, $other:ident)*) $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $other: Self)*) -> Self {
            let (Self($this), $(Self($other),)*) = (self, $($other,)*);
            // SAFETY: `self` proves AVX-512.
            Self(unsafe { $body })
        }
    )*};
}

impl WidestFloats {
    #[inline(always)]
    fn lanes(self) -> [f32; 16] {
        // SAFETY: the two have one size, and any bits are valid in both.
        unsafe { core::mem::transmute(self.0) }
    }

    #[inline(always)]
    fn with_lanes(self, lanes: [f32; 16]) -> Self {
        // SAFETY: as above.
        Self(unsafe { core::mem::transmute::<[f32; 16], __m512>(lanes) })
    }
}

impl Arith for WidestFloats {
    methods! {
        plus(a, b) _mm512_add_ps(a, b);
        minus(a, b) _mm512_sub_ps(a, b);
        times(a, b) _mm512_mul_ps(a, b);
        magnitude(a) _mm512_abs_ps(a);
        reversed(a) _mm512_castsi512_ps(_mm512_xor_si512(_mm512_castps_si512(a), _mm512_set1_epi32(i32::MIN)));
        mantissa_as_exponent(a) _mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(a)));
        where_nan(a, then, otherwise) _mm512_mask_blend_ps(_mm512_cmp_ps_mask::<_CMP_UNORD_Q>(a, a), otherwise, then);
        where_below(a, limit, then, otherwise) _mm512_mask_blend_ps(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, limit), otherwise, then);
        // As for the narrower vectors: the two orders differ only for zeros and NaNs.
        lesser(a, b) _mm512_castsi512_ps(_mm512_or_si512(_mm512_castps_si512(_mm512_min_ps(a, b)), _mm512_castps_si512(_mm512_min_ps(b, a))));
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        self.reversed().lesser(other.reversed()).reversed()
    }

    #[inline(always)]
    fn loose_extreme(self, Self(other): Self, lesser: bool) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe {
            if lesser { _mm512_min_ps(self.0, other) } else { _mm512_max_ps(self.0, other) }
        })
    }

    #[inline(always)]
    fn times_in_range(self, other: Self) -> Self {
        let single = |bits| f32::from_bits(bits as u32);
        self.zip_bits(other, |a, b| single(a).times_in_range(single(b)).to_bits().into())
    }

    #[inline(always)]
    fn filled<N: Number>(self, value: N) -> Self {
        // SAFETY: `self` proves AVX-512.
        Self(unsafe { _mm512_set1_ps(value.cast_to()) })
    }

    #[inline(always)]
    fn map_bits(self, change: impl Fn(u64) -> u64 + Copy) -> Self {
        let mut lanes = self.lanes();
        for lane in &mut lanes {
            *lane = lane.map_bits(change);
        }
        self.with_lanes(lanes)
    }

    #[inline(always)]
    fn zip_bits(self, other: Self, join: impl Fn(u64, u64) -> u64 + Copy) -> Self {
        let (mut lanes, others) = (self.lanes(), other.lanes());
        for lane in 0..lanes.len() {
            lanes[lane] = lanes[lane].zip_bits(others[lane], join);
        }
        self.with_lanes(lanes)
    }
}

impl Real for WidestFloats {
    type Float = f32;

    methods! {
        over(a, divisor) _mm512_div_ps(a, divisor);
        root(a) _mm512_sqrt_ps(a);
        where_at_most(a, limit, then, otherwise) _mm512_mask_blend_ps(_mm512_cmp_ps_mask::<_CMP_NLE_UQ>(a, limit), then, otherwise);
        where_equal(a, b, then, otherwise) _mm512_mask_blend_ps(_mm512_cmp_ps_mask::<_CMP_EQ_OQ>(a, b), otherwise, then);
    }

    #[inline(always)]
    fn all_below(self, limit: Self) -> bool {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, limit.0) == u16::MAX }
    }

    #[inline(always)]
    fn split_exponent(self) -> [Self; 2] {
        let (mut mantissas, mut exponents) = (self.lanes(), self.lanes());
        for lane in 0..mantissas.len() {
            [mantissas[lane], exponents[lane]] = mantissas[lane].split_exponent();
        }
        [self.with_lanes(mantissas), self.with_lanes(exponents)]
    }
}

impl Floats for WidestFloats {
    type Set = Widest;
    const WIDTH: usize = 16;

    #[inline(always)]
    fn repeat(_: Widest, value: f32) -> Self {
        // SAFETY: the token proves AVX-512.
        Self(unsafe { _mm512_set1_ps(value) })
    }

    #[inline(always)]
    unsafe fn read(_: Widest, from: *const f32) -> Self {
        // SAFETY: the token proves AVX-512, and the caller vouches for the floats.
        Self(unsafe { _mm512_loadu_ps(from) })
    }

    #[inline(always)]
    unsafe fn write(self, to: *mut f32) {
        // SAFETY: `self` proves AVX-512, and the caller vouches for the places.
        unsafe { _mm512_storeu_ps(to, self.0) }
    }

    #[inline(always)]
    unsafe fn read_swapped(_: Widest, from: *const f32) -> Self {
        // SAFETY: as in `read`.
        Self(unsafe { _mm512_permute_ps::<0b10_11_00_01>(_mm512_loadu_ps(from)) })
    }

    #[inline(always)]
    unsafe fn read_doubled(_: Widest, from: *const f32) -> Self {
        // SAFETY: the token proves AVX-512, and the caller vouches for eight floats. No lane above
        // those is chosen.
        Self(unsafe {
            let twice = _mm512_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7);
            _mm512_permutexvar_ps(twice, _mm512_castps256_ps512(_mm256_loadu_ps(from)))
        })
    }
}
