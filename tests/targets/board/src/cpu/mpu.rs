//! The memory protection units of the Cortex-M4 and M55.

use core::arch::asm;

use crate::guarded::GUARD_BYTES;

const CONTROL: *mut usize = 0xE000_ED94_usize as _;
const REGION: *mut usize = 0xE000_ED98_usize as _;
const BASE: *mut usize = 0xE000_ED9C_usize as _;
/// The size and attributes in Armv7-M, and the last address in Armv8-M.
const EXTENT: *mut usize = 0xE000_EDA0_usize as _;
const ENABLE: usize = 1;

/// Makes any access to a guard fault.
///
/// # Safety
/// As for every CPU's: the guards are in rising order and aligned to their size, and nothing uses them.
pub unsafe fn forbid(guards: [usize; 3]) {
    const TYPES: *mut usize = 0xE000_EDC0_usize as _;
    const UNCACHED_MEMORY: usize = 0x44;
    const DEFAULT_MAP_ELSEWHERE: usize = 0b100;

    // SAFETY: these are the unit's registers, which nothing else uses. It is off while they change,
    // and afterwards all memory but the guards is as usable as before.
    unsafe {
        let set = |region, base, extent| {
            REGION.write_volatile(region);
            BASE.write_volatile(base);
            EXTENT.write_volatile(extent | ENABLE);
        };
        CONTROL.write_volatile(0);
        if cfg!(an547) {
            // No region of Armv8-M can refuse a privileged read, so the regions are all the rest.
            TYPES.write_volatile(UNCACHED_MEMORY);
            let mut start = 0;
            for (region, end) in guards.into_iter().chain([0xE000_0000]).enumerate() {
                set(region, start, end - 32);
                start = end + GUARD_BYTES;
            }
            CONTROL.write_volatile(ENABLE);
        } else {
            // Permission bits of zero allow nothing.
            for (region, guard) in guards.into_iter().enumerate() {
                set(region, guard, (GUARD_BYTES.ilog2() as usize - 1) << 1);
            }
            CONTROL.write_volatile(ENABLE | DEFAULT_MAP_ELSEWHERE);
        }
        asm!("dsb", "isb");
    }
}
