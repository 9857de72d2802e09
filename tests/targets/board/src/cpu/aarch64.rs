//! A Cortex-A53 at EL1, where the performance monitor counts instructions and the MMU guards memory.

use core::arch::{asm, global_asm};

use crate::guarded::GUARD_BYTES;

const RAM: usize = 0x4000_0000;
const PAGE: usize = 4096;
const ENTRIES: usize = 512;
/// Each maps 2 MiB, so these reach the end of the memory map's RAM.
const LEAF_TABLES: usize = 16;

#[repr(C, align(4096))]
struct Tables {
    top: [usize; ENTRIES],
    middle: [usize; ENTRIES],
    pages: [usize; ENTRIES * LEAF_TABLES],
}

static mut TABLES: Tables =
    Tables { top: [0; ENTRIES], middle: [0; ENTRIES], pages: [0; ENTRIES * LEAF_TABLES] };

global_asm!(
    ".section .text._start, \"ax\"",
    ".global _start",
    "_start:",
    "ldr x0, =_stack_start",
    "mov sp, x0",
    "adr x0, 2f",
    "msr vbar_el1, x0",
    // Floats and NEON trap until they are turned on.
    "mov x0, #(3 << 20)",
    "msr cpacr_el1, x0",
    "isb",
    "bl {map_memory}",
    "b main",
    // Every exception is a fault.
    ".balign 2048",
    "2:",
    ".rept 16",
    ".balign 128",
    "b {exception}",
    ".endr",
    map_memory = sym map_memory,
    exception = sym exception,
);

/// Maps RAM to itself, and nothing else. With the MMU off all memory would be a device's, where an
/// unaligned access faults.
///
/// # Safety
/// Only `_start` may call this.
unsafe extern "C" fn map_memory() {
    const TABLE: usize = 0b11;
    /// A valid page of memory type 0, inner shareable and already accessed.
    const NORMAL_PAGE: usize = 0b11 | 0b11 << 8 | 1 << 10;
    const WRITE_BACK_TYPE: usize = 0xFF;
    /// 39-bit addresses, cached and shareable tables of 4 KiB pages, and no upper half.
    const TRANSLATION: usize = 25 | 0b11_01_01 << 8 | 1 << 23;
    const MMU_AND_CACHES: usize = 1 | 1 << 2 | 1 << 12;

    let tables = &raw mut TABLES;
    // SAFETY: nothing else has run, so this is the only reference.
    let Tables { top, middle, pages } = unsafe { &mut *tables };
    for (page, entry) in pages.iter_mut().enumerate() {
        *entry = RAM.wrapping_add(page.wrapping_mul(PAGE)) | NORMAL_PAGE;
    }
    for (entry, leaf) in middle.iter_mut().zip(pages.as_chunks::<ENTRIES>().0) {
        *entry = leaf.as_ptr().expose_provenance() | TABLE;
    }
    top[RAM >> 30] = middle.as_ptr().expose_provenance() | TABLE;
    // SAFETY: the tables give every address of the program and its stack the meaning that it has now.
    unsafe {
        asm!(
            "msr mair_el1, {types}",
            "msr tcr_el1, {translation}",
            "msr ttbr0_el1, {top}",
            "dsb sy",
            "isb",
            "mrs {control}, sctlr_el1",
            "orr {control}, {control}, {enable}",
            "msr sctlr_el1, {control}",
            "isb",
            types = in(reg) WRITE_BACK_TYPE,
            translation = in(reg) TRANSLATION,
            top = in(reg) top.as_ptr(),
            enable = in(reg) MMU_AND_CACHES,
            control = out(reg) _,
        );
    }
}

extern "C" fn exception() -> ! {
    crate::fault()
}

/// Unmaps each guard's page.
///
/// # Safety
/// As for every CPU's: the guards are in rising order and aligned to their size, and nothing uses them.
pub unsafe fn forbid(guards: [usize; 3]) {
    const { assert!(GUARD_BYTES == PAGE) };
    // SAFETY: no reference to the tables outlives `map_memory`, and the caller gives up these pages.
    unsafe {
        for guard in guards {
            TABLES.pages[(guard - RAM) / PAGE] = 0;
        }
        asm!("dsb sy", "tlbi vmalle1", "dsb sy", "isb");
    }
}

#[inline(never)]
pub fn instructions(work: &mut dyn FnMut()) -> u32 {
    const INSTRUCTIONS_RETIRED: usize = 8;
    let count: usize;
    // SAFETY: these are the registers of the first event counter, which nothing else uses.
    unsafe {
        asm!(
            "msr pmevtyper0_el0, {event}",
            "msr pmcntenset_el0, {one}",
            "msr pmcr_el0, {one}",
            "msr pmevcntr0_el0, xzr",
            "isb",
            event = in(reg) INSTRUCTIONS_RETIRED,
            one = in(reg) 1usize,
        );
        work();
        asm!("isb", "mrs {}, pmevcntr0_el0", out(reg) count);
    }
    count as u32
}

#[inline(always)]
pub fn stack_pointer() -> *mut u32 {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe { asm!("mov {}, sp", out(reg) pointer, options(nomem, preserves_flags)) };
    pointer
}
