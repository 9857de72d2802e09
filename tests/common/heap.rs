//! An allocator that counts, and refuses to go past a cap. A suite opts in with `#[global_allocator]`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The most bytes that the whole process may hold.
pub const CAP: usize = 256 << 20;

static HELD: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// For each thread, because the test harness allocates on its own.
    static REQUESTS: Cell<usize> = const { Cell::new(0) };
    static EXHAUSTED: Cell<bool> = const { Cell::new(false) };
}

pub struct Capped;

// SAFETY: every request fails or goes to the system's allocator. The provided methods call these two.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        REQUESTS.set(REQUESTS.get() + 1);
        let grow = |held: usize| held.checked_add(layout.size()).filter(|&total| total <= CAP);
        if EXHAUSTED.get() || HELD.fetch_update(Relaxed, Relaxed, grow).is_err() {
            return std::ptr::null_mut();
        }
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The result of `work`, which must not even ask for memory.
#[track_caller]
pub fn without_allocating<R>(work: impl FnOnce() -> R) -> R {
    let (result, count) = allocations(work);
    assert_eq!(count, 0, "allocations");
    result
}

/// The result of `work`, and how many times it asked for memory.
pub fn allocations<R>(work: impl FnOnce() -> R) -> (R, usize) {
    let before = REQUESTS.get();
    let result = work();
    (result, REQUESTS.get() - before)
}

/// The result of `work`, which is refused all memory.
pub fn out_of_memory<R>(work: impl FnOnce() -> R) -> R {
    EXHAUSTED.set(true);
    let result = work();
    EXHAUSTED.set(false);
    result
}
