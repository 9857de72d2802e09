//! The back end for NEON and simd128, which a target has or lacks at compile time.

#[cfg(target_arch = "aarch64")]
use {
    core::arch::aarch64::{vminq_f32 as min_f32, vminq_f64 as min_f64},
    fearless_simd::Neon as Token,
};
#[cfg(target_arch = "wasm32")]
use {
    core::arch::wasm32::{f32x4_min as min_f32, f64x2_min as min_f64},
    fearless_simd::WasmSimd128 as Token,
};

use fearless_simd::{Select, SimdFloat, SimdInto, f32x4, f64x2};

pub use super::choice::{active, force};
use super::portable::{Float, OneBlock, Set};
pub use crate::simd::scalar::{
    WidestFloats, binary16_row, permuted_row, prefetch, stores_need_prefetch, widest_lanes,
};
use crate::simd::{Isa, Kernel};

pub type Baseline = Set<Token>;

pub const HAS_VECTORS: bool = true;

pub fn available() -> &'static [Isa] {
    const VECTOR: Isa = if cfg!(target_arch = "aarch64") { Isa::Neon } else { Isa::Simd128 };
    &[Isa::Scalar, VECTOR]
}

/// # Safety
/// As `kernel`'s type states.
#[inline(always)]
pub unsafe fn dispatch(kernel: impl Kernel) {
    // SAFETY: this file is compiled only for targets that have the token's instructions. The rest
    // is passed on from the caller.
    unsafe {
        match active() {
            Isa::Scalar => kernel.scalar(),
            _ => kernel.vector(Set(Token::assume_supported())),
        }
    }
}

#[inline(always)]
pub fn widest(body: impl FnOnce(bool)) {
    body(active() != Isa::Scalar);
}

#[inline(always)]
pub fn barrier() {
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    // SAFETY: there is no instruction.
    unsafe {
        core::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

macro_rules! floats {
    ($($vector:ident: $min:ident;)*) => {$(
        impl Float for $vector<Token> {
            #[inline(always)]
            fn poisoned_by(self, a: Self, b: Self) -> Self {
                let either = a.minimum(b);
                either.is_nan().select(either, self)
            }

            /// Both instruction sets have IEEE 754's `minimum` as one instruction.
            #[inline(always)]
            #[allow(unused_unsafe, reason = "WebAssembly's intrinsics are safe")]
            fn minimum(self, other: Self) -> Self {
                // SAFETY: the vector's token proves that the CPU has the instruction.
                unsafe { $min(self.into(), other.into()) }.simd_into(self.simd)
            }
        }
    )*};
}

floats! {
    f32x4: min_f32;
    f64x2: min_f64;
}

impl OneBlock for Token {}
