//! What scalar loops need to come out the same at every optimisation level on a microcontroller.

/// Keeps the compiler from unrolling the loop that calls it, which is unrolled already or seldom long.
#[inline(always)]
pub fn rolled() {
    #[cfg(all(any(target_arch = "arm", target_arch = "riscv32"), target_os = "none", not(miri)))]
    // SAFETY: there is no instruction.
    unsafe {
        core::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// `value`, which is a word or a thin pointer, but with its origin hidden from the compiler at no cost. A loop then
/// keeps in registers just what it was written with, where the compiler would derive more and spill them.
#[inline(always)]
pub fn hidden<W: Word>(value: W) -> W {
    value.hidden()
}

/// What fits one register.
pub trait Word {
    fn hidden(self) -> Self;
}

macro_rules! words {
    ($([$($generics:tt)*] $word:ty),*) => {$(
        impl<$($generics)*> Word for $word {
            #[inline(always)]
            #[allow(unused_mut, clippy::pointers_in_nomem_asm_block, reason = "it is only passed through, on some targets")]
            fn hidden(mut self) -> Self {
                #[cfg(all(target_arch = "arm", any(target_os = "none", stridekit_helium), not(miri)))]
                // SAFETY: there is no instruction.
                unsafe {
                    core::arch::asm!("/* {} */", inout(reg) self, options(pure, nomem, nostack, preserves_flags));
                }
                self
            }
        }
    )*};
}

words!([] usize, [] isize, [] i32, [T] *const T, [T] *mut T);

/// Whether this is an Arm core with an FPU, which has 32 registers for `f32`s and loads many in one instruction.
pub const ARM_FPU: bool = cfg!(all(
    target_arch = "arm",
    target_abi = "eabihf",
    target_os = "none",
    not(stridekit_no_fpu),
    not(miri)
));

/// The sums of each eighth float, in so many `groups` of 8 by 8: those of a group are added in turn, and the groups'
/// sums in turn to -0. On these cores stable Rust cannot name a float register, so the sums leave through memory.
///
/// # Safety
/// [`ARM_FPU`] holds, `groups` is above 0, and the floats are readable and aligned.
#[inline(always)]
#[allow(unused_variables, unused_mut, reason = "not called on other targets")]
pub unsafe fn add_groups(first: *const f32, groups: usize) -> [f32; 8] {
    let mut sums = [-0.0; 8];
    #[cfg(all(
        target_arch = "arm",
        target_abi = "eabihf",
        target_os = "none",
        not(stridekit_no_fpu),
        not(miri)
    ))]
    // SAFETY: each round reads one group, and the sums are this function's.
    unsafe {
        core::arch::asm!(
            "vldmia {sums}, {{s0-s7}}",
            "2:",
            "vldmia {at}!, {{s8-s15}}",
            "movs {steps}, #7",
            "3:",
            "vldmia {at}!, {{s16-s23}}",
            "vadd.f32 s8, s8, s16", "vadd.f32 s9, s9, s17", "vadd.f32 s10, s10, s18", "vadd.f32 s11, s11, s19",
            "vadd.f32 s12, s12, s20", "vadd.f32 s13, s13, s21", "vadd.f32 s14, s14, s22", "vadd.f32 s15, s15, s23",
            "subs {steps}, #1",
            "bne 3b",
            "vadd.f32 s0, s0, s8", "vadd.f32 s1, s1, s9", "vadd.f32 s2, s2, s10", "vadd.f32 s3, s3, s11",
            "vadd.f32 s4, s4, s12", "vadd.f32 s5, s5, s13", "vadd.f32 s6, s6, s14", "vadd.f32 s7, s7, s15",
            "subs {groups}, #1",
            "bne 2b",
            "vstmia {sums}, {{s0-s7}}",
            sums = in(reg) sums.as_mut_ptr(), at = inout(reg) first => _, groups = inout(reg) groups => _,
            steps = out(reg) _,
            // The compiler ignores the name of a wider register that the core lacks.
            out("s0") _, out("s1") _, out("s2") _, out("s3") _, out("s4") _, out("s5") _,
            out("s6") _, out("s7") _, out("s8") _, out("s9") _, out("s10") _, out("s11") _,
            out("s12") _, out("s13") _, out("s14") _, out("s15") _, out("s16") _, out("s17") _,
            out("s18") _, out("s19") _, out("s20") _, out("s21") _, out("s22") _, out("s23") _,
            options(nostack),
        );
    }
    sums
}
