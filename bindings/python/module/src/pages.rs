//! Huge pages for large results.
//!
//! A new result is faulted in a page at a time, and in pages of 4 KiB that takes longer than the
//! copy. Linux is often set to give huge ones only on request. The allocator of a `cdylib` serves
//! that library alone, so this asks for nobody else.

use std::alloc::{GlobalAlloc, Layout, System};

/// The least size that is sure to hold a whole huge page of x86-64. NumPy asks from here too.
const LARGE: usize = 4 << 20;
/// A multiple of every base page size that Linux has on x86-64, Arm and s390x.
const PAGE: usize = 64 << 10;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

struct HugePages;

// SAFETY: the memory is `System`'s, and the advice does not change its contents.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: passed on from the caller.
        let start = unsafe { System.alloc(layout) };
        if layout.size() >= LARGE && !start.is_null() {
            let skip = start.addr().wrapping_neg() % PAGE;
            // SAFETY: the range is within the allocation. A refusal only costs time.
            unsafe {
                libc::madvise(start.add(skip).cast(), layout.size() - skip, libc::MADV_HUGEPAGE)
            };
        }
        start
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(start, layout) }
    }
}
