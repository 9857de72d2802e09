//! The other cases prove little if a target's vector kernels are silently left out.

use stridekit::simd::Isa;

use crate::runner::Outcome;

cases![the_best_instruction_set_is_available];

fn the_best_instruction_set_is_available() -> Outcome {
    assert_eq!(Isa::available().last(), Some(best()));
    Ok(())
}

#[cfg(target_feature = "sse2")]
fn best() -> Isa {
    use std::is_x86_feature_detected as has;
    match has!("avx2") && has!("bmi2") && has!("fma") {
        true if has!("avx512vnni") && has!("avx512vbmi2") => Isa::Avx512,
        true => Isa::Avx2,
        false => Isa::Sse2,
    }
}

#[cfg(not(target_feature = "sse2"))]
fn best() -> Isa {
    if cfg!(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")) {
        Isa::Neon
    } else if cfg!(target_arch = "wasm32") {
        Isa::Simd128
    } else {
        Isa::Scalar
    }
}
