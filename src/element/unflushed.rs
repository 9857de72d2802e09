//! Keeping `f32` arithmetic away from Helium.
//!
//! Helium reads a subnormal as zero and gives none, yet the compiler vectorises floats for it. It cannot
//! vectorise a result that goes to inline assembly, so each passes through some that is empty.
//! `tests/targets/bounds panics` looks for any operation that does not.

/// `result`, which the scalar unit must have made.
#[inline(always)]
pub fn unflushed<F: Copy>(result: F) -> F {
    #[cfg(all(target_arch = "arm", stridekit_helium))]
    if const { size_of::<F>() == size_of::<f32>() } {
        // SAFETY: the callers' only type of this size is `f32`, and the assembly has no instruction.
        unsafe {
            let mut float: f32 = core::mem::transmute_copy(&result);
            // Stable Rust can name a float register only where the FPU has double precision.
            #[cfg(stridekit_double)]
            core::arch::asm!("/* {} */", inout(sreg) float, options(pure, nomem, nostack, preserves_flags));
            #[cfg(not(stridekit_double))]
            core::arch::asm!("/* {} */", inout(reg) float, options(pure, nomem, nostack, preserves_flags));
            return core::mem::transmute_copy(&float);
        }
    }
    // The compiler may have been given a core with Helium where `build.rs` cannot see that. Helium's architecture
    // alone has no coprocessor 15, so the assembler then stops, and shows this line.
    #[cfg(all(
        target_arch = "arm",
        target_abi = "eabihf",
        target_os = "none",
        not(any(stridekit_dsp, stridekit_helium, miri))
    ))]
    if const { size_of::<F>() == size_of::<f32>() } {
        // SAFETY: the instruction goes to a section that the linker drops.
        unsafe {
            core::arch::asm!(
                ".pushsection .stridekit_check, \"e\"",
                "mcr p15, 0, r0, c0, c0 @ stridekit must be told of Helium: put target-cpu in RUSTFLAGS",
                ".popsection",
                options(nomem, nostack, preserves_flags),
            );
        }
    }
    result
}

/// The same in a `const fn`, where it costs a store and a load.
#[inline(always)]
pub const fn unflushed_const(result: f32) -> f32 {
    if cfg!(stridekit_helium) { core::hint::black_box(result) } else { result }
}
