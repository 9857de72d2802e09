//! The Cortex-M0, M4 and M55, where SysTick counts instructions.

#[cfg(not(microbit))]
#[path = "mpu.rs"]
mod mpu;

use core::arch::asm;

#[cfg(not(microbit))]
pub use mpu::forbid;

const CONTROL: *mut u32 = 0xE000_E010_usize as _;
const RELOAD: *mut u32 = 0xE000_E014_usize as _;
const CURRENT: *mut u32 = 0xE000_E018_usize as _;
const ENABLE_ON_CORE_CLOCK: u32 = 0b101;
const WRAPPED: u32 = 1 << 16;

/// The nanoseconds that `emulate` gives an instruction, times the clock in MHz.
const TICKS_PER_1000_INSTRUCTIONS: u64 = NANOSECONDS * MEGAHERTZ;
const NANOSECONDS: u64 = if cfg!(an547) { 64 } else { 128 };
const MEGAHERTZ: u64 = match (cfg!(microbit), cfg!(an547)) {
    (true, _) => 16,
    (_, true) => 32,
    _ => 25,
};

#[inline(never)]
pub fn instructions(work: &mut dyn FnMut()) -> u32 {
    // SAFETY: these are SysTick's registers, and nothing else uses SysTick.
    let (ticks, wrapped) = unsafe {
        RELOAD.write_volatile(0xFF_FFFF);
        CURRENT.write_volatile(0);
        CONTROL.write_volatile(ENABLE_ON_CORE_CLOCK);
        while CURRENT.read_volatile() == 0 {}
        let start = CURRENT.read_volatile();
        work();
        (start.wrapping_sub(CURRENT.read_volatile()), CONTROL.read_volatile() & WRAPPED != 0)
    };
    assert!(!wrapped, "too many instructions for SysTick's 24 bits");
    let rate = TICKS_PER_1000_INSTRUCTIONS;
    ((u64::from(ticks) * 1000 + rate / 2) / rate) as u32
}

#[inline(always)]
pub fn stack_pointer() -> *mut u32 {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe { asm!("mov {}, sp", out(reg) pointer, options(nomem, preserves_flags)) };
    pointer
}

#[cortex_m_rt::exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    crate::fault()
}
