//! RV32, where `minstret` counts instructions.

use core::arch::asm;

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

#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn exception(_: &riscv_rt::TrapFrame) -> ! {
    crate::fault()
}
