//! AVX-512, for the few kernels that gain from it. They are all compiled once, with the crate.

#[cfg(target_arch = "x86")]
use core::arch::x86::*;
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;

use super::choice::active;
use crate::element::Token;
use crate::simd::{Isa, Lanes};

// VBMI2 is not used. It leaves out the first CPUs with AVX-512, whose clock drops when they use it.
cpufeatures::new!(
    ice_lake,
    "avx512f",
    "avx512bw",
    "avx512vl",
    "avx512vnni",
    "avx512vbmi",
    "avx512vbmi2"
);

/// Whether a CPU with x86-64-v3 has the rest of [`Isa::Avx512`].
pub fn is_detected() -> bool {
    ice_lake::get()
}

/// Proof that the CPU has [`Isa::Avx512`].
#[derive(Clone, Copy)]
pub struct Widest(());

impl Widest {
    /// The proof, if that instruction set is the active one.
    #[inline]
    pub fn active() -> Option<Self> {
        (active() == Isa::Avx512).then_some(Self(()))
    }
}

impl Token for Widest {
    const FAVOURED: bool = true;

    #[inline(always)]
    fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        #[target_feature(
            enable = "avx2,bmi1,bmi2,f16c,fma,lzcnt,movbe,popcnt,avx512f,avx512bw,avx512vl,avx512vnni"
        )]
        fn call<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: `self` proves those features.
        unsafe { call(body) }
    }
}

impl Lanes for Widest {
    type Lanes = __m512i;

    #[inline(always)]
    unsafe fn read(self, from: *const u8) -> __m512i {
        // SAFETY: `self` proves AVX-512, and the caller vouches for the 64 bytes.
        unsafe { _mm512_loadu_si512(from.cast()) }
    }

    #[inline(always)]
    unsafe fn write(self, to: *mut u8, value: __m512i) {
        // SAFETY: `self` proves AVX-512, and the caller vouches for the 64 bytes.
        unsafe { _mm512_storeu_si512(to.cast(), value) }
    }

    #[inline(always)]
    fn alternate(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        // SAFETY: `self` proves AVX-512.
        unsafe { [_mm512_unpacklo_epi8(a, b), _mm512_unpackhi_epi8(a, b)] }
    }

    #[inline(always)]
    fn add_dot16(self, sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: `self` proves AVX-512 with VNNI.
        unsafe { _mm512_dpwssd_epi32(sum, a, b) }
    }
}
