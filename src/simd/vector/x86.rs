//! The back end for x86: SSE2 always, and on x86-64 AVX2 and AVX-512 where the CPU reports them.

#[cfg(target_arch = "x86")]
use core::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;

use fearless_simd::{Avx2, Simd as _, SimdInto, Sse2, f32x4, f32x8, f64x2, f64x4, u8x16};

use super::avx512::{self, Widest};
pub use super::avx512_floats::WidestFloats;
pub use super::choice::{active, force};
use super::f16c;
use super::portable::{Float, OneBlock, Set};
use crate::simd::{BLOCK, Binary16Row, Bytes, Isa, Kernel, PermutedRow, WithLanes};

// Everything that `Avx2::assume_supported` asks for.
cpufeatures::new!(
    x86_64_v3,
    "avx2",
    "bmi1",
    "bmi2",
    "cmpxchg16b",
    "f16c",
    "fma",
    "fxsr",
    "lzcnt",
    "movbe",
    "popcnt",
    "xsave"
);

cpufeatures::new!(amd, "sse4a");

/// The best instruction set that every CPU of the target has.
pub type Baseline = Set<Sse2>;

pub const HAS_VECTORS: bool = true;

pub fn available() -> &'static [Isa] {
    match x86_64_v3::get() {
        true if avx512::is_detected() => &[Isa::Scalar, Isa::Sse2, Isa::Avx2, Isa::Avx512],
        true => &[Isa::Scalar, Isa::Sse2, Isa::Avx2],
        false => &[Isa::Scalar, Isa::Sse2],
    }
}

#[inline(always)]
fn sse2() -> Sse2 {
    // SAFETY: this file is compiled only for targets that have SSE2, and with it FXSR.
    unsafe { Sse2::assume_supported() }
}

#[inline(always)]
fn avx2() -> Option<Avx2> {
    // SAFETY: `active` gives these only if `x86_64_v3` was detected.
    matches!(active(), Isa::Avx2 | Isa::Avx512).then(|| unsafe { Avx2::assume_supported() })
}

/// Runs `kernel` on the active instruction set.
///
/// # Safety
/// As `kernel`'s type states.
#[inline(always)]
pub unsafe fn dispatch(kernel: impl Kernel) {
    // SAFETY: passed on from the caller.
    unsafe {
        match avx2() {
            Some(avx2) => kernel.vector(Set(avx2)),
            None if active() != Isa::Scalar => kernel.vector(Set(sse2())),
            None => kernel.scalar(),
        }
    }
}

/// Compiles `body` for the compiler to vectorise, and tells it whether the instruction set can
/// shuffle well enough to gather small constant steps.
#[inline(always)]
pub fn widest(body: impl FnOnce(bool)) {
    match avx2() {
        Some(avx2) => avx2.vectorize(
            #[inline(always)]
            || body(true),
        ),
        None => body(false),
    }
}

/// Calls `user` if the active instruction set has registers that are wider than those of `dispatch`.
#[inline(always)]
pub fn widest_lanes(user: impl WithLanes) {
    if let Some(widest) = Widest::active() {
        user.with(widest);
    }
}

/// The kernel that rearranges a cache line at a time, where the instruction set has one.
#[inline]
pub fn permuted_row() -> Option<PermutedRow> {
    // The token proves VBMI, which is all that `permute` asks beyond a `PermutedRow`.
    Widest::active().and(Some(super::vbmi::permute))
}

/// The conversion from binary16 if it `widens`, or else to it, where the instruction set has one.
#[inline]
pub fn binary16_row(widens: bool) -> Option<Binary16Row> {
    if cfg!(miri) {
        // Miri lacks these instructions.
        return None;
    }
    // The token proves AVX2 and F16C, which is all that `convert` asks beyond a `Binary16Row`.
    avx2().and(Some(if widens { f16c::convert::<true> } else { f16c::convert::<false> }))
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    // SAFETY: a prefetch accesses no memory as far as the program can tell, and never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

/// Keeps the compiler from unrolling the loop that this is in, which for a few iterations only adds tests, and
/// from working out the branch that this is in before it knows that it is taken.
#[inline(always)]
pub fn barrier() {
    if !cfg!(miri) {
        // SAFETY: there is no instruction.
        unsafe { core::arch::asm!("", options(nomem, nostack, preserves_flags)) }
    }
}

/// Whether the hardware leaves strided stores for software to prefetch. AMD's does not, and there
/// the extra instructions cost a twentieth. Only AMD has SSE4a.
#[inline]
pub fn stores_need_prefetch() -> bool {
    !amd::get()
}

macro_rules! floats {
    ($($vector:ty: $min:ident, $or:ident, $unordered:expr $(, $widen:ident)?;)*) => {$(
        impl Float for $vector {
            /// A true comparison is all ones, which is a NaN.
            #[inline(always)]
            fn poisoned_by(self, a: Self, b: Self) -> Self {
                // SAFETY: the vector's token proves that the CPU has these instructions.
                unsafe { $or(self.into(), $unordered(a.into(), b.into())) }.simd_into(self.simd)
            }

            /// The instruction gives its second operand for zeros and NaNs, so both orders or-ed
            /// together give -0 or a NaN there, and agree elsewhere.
            #[inline(always)]
            fn minimum(self, other: Self) -> Self {
                let (a, b) = (self.into(), other.into());
                // SAFETY: the vector's token proves that the CPU has these instructions.
                unsafe { $or($min(a, b), $min(b, a)) }.simd_into(self.simd)
            }

            $(
                #[inline(always)]
                unsafe fn load_binary16(self, from: *const u16) -> Option<Self> {
                    // SAFETY: the token proves F16C, and the caller vouches for eight numbers.
                    Some(unsafe { $widen(_mm_loadu_si128(from.cast())) }.simd_into(self.simd))
                }
            )?
        }
    )*};
}

floats! {
    f32x4<Sse2>: _mm_min_ps, _mm_or_ps, _mm_cmpunord_ps;
    f64x2<Sse2>: _mm_min_pd, _mm_or_pd, _mm_cmpunord_pd;
    f32x4<Avx2>: _mm_min_ps, _mm_or_ps, _mm_cmpunord_ps;
    f64x2<Avx2>: _mm_min_pd, _mm_or_pd, _mm_cmpunord_pd;
    f32x8<Avx2>: _mm256_min_ps, _mm256_or_ps, _mm256_cmp_ps::<_CMP_UNORD_Q>, _mm256_cvtph_ps;
    f64x4<Avx2>: _mm256_min_pd, _mm256_or_pd, _mm256_cmp_pd::<_CMP_UNORD_Q>;
}

impl OneBlock for Sse2 {
    const SHUFFLES: bool = false;
    const STREAMS: bool = true;

    #[inline(always)]
    unsafe fn stream(to: *mut u8, value: u8x16<Self>) {
        // SAFETY: the caller vouches for an aligned, writable block, and for the fence.
        unsafe { _mm_stream_si128(to.cast(), value.into()) }
    }

    #[inline(always)]
    fn fence() {
        // SAFETY: this file is compiled only for targets that have SSE2.
        unsafe { _mm_sfence() }
    }

    // fearless_simd's would move narrow elements one by one.
    #[inline(always)]
    fn unzip<const W: usize>([a, b]: [u8x16<Self>; 2]) -> Option<[u8x16<Self>; 2]> {
        let (token, a, b): (_, __m128i, __m128i) = (a.simd, a.into(), b.into());
        // SAFETY: this file is compiled only for targets that have SSE2.
        let [even, odd] = unsafe {
            // The odd elements are widened so that packing them does not saturate.
            let odd_bytes = |a, b| _mm_packus_epi16(_mm_srli_epi16::<8>(a), _mm_srli_epi16::<8>(b));
            let odd_words =
                |a, b| _mm_packs_epi32(_mm_srai_epi32::<16>(a), _mm_srai_epi32::<16>(b));
            let (x, y) = (_mm_castsi128_ps(a), _mm_castsi128_ps(b));
            match W {
                1 => [odd_bytes(_mm_slli_epi16::<8>(a), _mm_slli_epi16::<8>(b)), odd_bytes(a, b)],
                2 => [odd_words(_mm_slli_epi32::<16>(a), _mm_slli_epi32::<16>(b)), odd_words(a, b)],
                4 => [
                    _mm_castps_si128(_mm_shuffle_ps::<0b10_00_10_00>(x, y)),
                    _mm_castps_si128(_mm_shuffle_ps::<0b11_01_11_01>(x, y)),
                ],
                _ => return None,
            }
        };
        Some([even.simd_into(token), odd.simd_into(token)])
    }
}

// Written with `core::arch`: fearless_simd's zips cross blocks, which doubles the shuffles.
impl Bytes for Set<Avx2> {
    type Register = __m256i;
    type Narrow = Set<Sse2>;
    const BLOCKS: usize = 2;
    const STREAMS: bool = true;

    #[inline(always)]
    fn narrow(self) -> Set<Sse2> {
        Set(sse2())
    }

    #[inline(always)]
    fn zero(self) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_setzero_si256() }
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> __m256i {
        // SAFETY: `self` proves AVX2, and the caller vouches for the 32 bytes.
        unsafe { _mm256_loadu_si256(from.cast()) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, value: __m256i) {
        // SAFETY: `self` proves AVX2, and the caller vouches for the 32 bytes.
        unsafe { _mm256_storeu_si256(to.cast(), value) }
    }

    #[inline(always)]
    unsafe fn load_blocks(self, from: impl Fn(usize) -> *const u8) -> __m256i {
        // SAFETY: `self` proves AVX2, and the caller vouches for both blocks.
        unsafe { _mm256_loadu2_m128i(from(1).cast(), from(0).cast()) }
    }

    #[inline(always)]
    unsafe fn store_blocks(self, to: impl Fn(usize) -> *mut u8, value: __m256i) {
        // SAFETY: `self` proves AVX2, and the caller vouches for both blocks.
        unsafe {
            _mm_storeu_si128(to(0).cast(), _mm256_castsi256_si128(value));
            _mm_storeu_si128(to(1).cast(), _mm256_extracti128_si256::<1>(value));
        }
    }

    #[inline(always)]
    unsafe fn store_by_block<const K: usize>(self, to: *mut u8, values: [__m256i; K]) {
        for i in 0..K {
            let (a, b) = (values[2 * i % K], values[(2 * i + 1) % K]);
            // SAFETY: `self` proves AVX2, and the caller vouches for `K` registers.
            unsafe {
                let pair = match (2 * i < K, 2 * i + 1 < K) {
                    (true, true) => _mm256_permute2x128_si256::<0x20>(a, b),
                    (true, false) => _mm256_permute2x128_si256::<0x30>(a, b),
                    _ => _mm256_permute2x128_si256::<0x31>(a, b),
                };
                self.store(to.add(i * Self::SIZE), pair);
            }
        }
    }

    #[inline(always)]
    unsafe fn stream(self, to: *mut u8, value: __m256i) {
        // SAFETY: `self` proves AVX2, and the caller vouches for 32 aligned bytes and the fence.
        unsafe { _mm256_stream_si256(to.cast(), value) }
    }

    #[inline(always)]
    fn fence(self) {
        Sse2::fence();
    }

    #[inline(always)]
    fn zip<const W: usize>(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        // SAFETY: `self` proves AVX2.
        unsafe {
            match W {
                1 => [_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)],
                2 => [_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)],
                4 => [_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)],
                _ => [_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)],
            }
        }
    }

    #[inline(always)]
    fn exchange(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        // SAFETY: `self` proves AVX2.
        unsafe {
            [_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b)]
        }
    }

    #[inline(always)]
    fn shuffle(self, value: __m256i, table: [u8; BLOCK]) -> __m256i {
        // SAFETY: `self` proves AVX2, and the table is one readable block.
        unsafe { _mm256_shuffle_epi8(value, self.load_blocks(|_| table.as_ptr())) }
    }

    #[inline(always)]
    fn shuffle_each(self, value: __m256i, tables: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_shuffle_epi8(value, tables) }
    }

    #[inline(always)]
    fn blend(self, a: __m256i, b: __m256i, mask: [u8; BLOCK]) -> __m256i {
        // SAFETY: `self` proves AVX2, and the mask is one readable block.
        unsafe { _mm256_blendv_epi8(a, b, self.load_blocks(|_| mask.as_ptr())) }
    }

    #[inline(always)]
    fn or(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_or_si256(a, b) }
    }
}
