//! RV32, where `minstret` counts instructions and physical memory protection guards memory.

use core::arch::asm;

use crate::guarded::GUARD_BYTES;

#[inline(always)]
fn retired() -> u32 {
    let count;
    // SAFETY: this only reads a counter, which machine mode may do.
    unsafe { asm!("csrr {}, minstret", out(reg) count) };
    count
}

#[inline(never)]
pub fn instructions(work: &mut dyn FnMut()) -> u32 {
    let start = retired();
    work();
    retired().wrapping_sub(start)
}

#[inline(always)]
pub fn stack_pointer() -> *mut u32 {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe { asm!("mv {}, sp", out(reg) pointer, options(nomem)) };
    pointer
}

/// Makes any access to a guard fault.
///
/// # Safety
/// As for every CPU's: the guards are in rising order and aligned to their size, and nothing uses them.
pub unsafe fn forbid(guards: [usize; 3]) {
    /// An aligned power of two that allows nothing. Only a locked entry binds machine mode.
    const LOCKED: usize = 0b1001_1000;
    let [first, second, third] = guards.map(|guard| (guard | (GUARD_BYTES / 2 - 1)) >> 2);
    // SAFETY: the entries cover only the guards, which the caller gives up. Once they are locked,
    // writing them again does nothing.
    unsafe {
        asm!(
            "csrw pmpaddr0, {}",
            "csrw pmpaddr1, {}",
            "csrw pmpaddr2, {}",
            "csrw pmpcfg0, {}",
            "sfence.vma",
            in(reg) first,
            in(reg) second,
            in(reg) third,
            in(reg) LOCKED * 0x01_0101,
        );
    }
}

#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn exception(_: &riscv_rt::TrapFrame) -> ! {
    crate::fault()
}
