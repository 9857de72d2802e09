//! Two buffers with memory that faults directly before and after each.

use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Whether a read or a write just outside a buffer faults. The Cortex-M0 has no unit to see to that.
pub const GUARDED: bool = !cfg!(microbit);

/// The length of each buffer.
pub const BUFFER_BYTES: usize = if cfg!(microbit) { 3 * 1024 } else { 192 * 1024 };

pub(crate) const GUARD_BYTES: usize = if GUARDED { 4096 } else { 0 };

type Guard = MaybeUninit<[u8; GUARD_BYTES]>;

#[repr(C)]
#[cfg_attr(microbit, repr(align(16)))]
#[cfg_attr(not(microbit), repr(align(4096)))]
struct Memory(Guard, [u8; BUFFER_BYTES], Guard, [u8; BUFFER_BYTES], Guard);

static mut MEMORY: MaybeUninit<Memory> = MaybeUninit::zeroed();

/// Lends the buffers to `work`. Both ends of each are aligned to 16 bytes.
///
/// # Panics
/// If they are lent already.
pub fn with_buffers<R>(work: impl FnOnce([&mut [u8]; 2]) -> R) -> R {
    static LENT: AtomicBool = AtomicBool::new(false);
    assert!(!LENT.load(Relaxed), "the guarded buffers are lent already");
    LENT.store(true, Relaxed);

    let memory = (&raw mut MEMORY).cast::<Memory>();
    // SAFETY: the guards lie in order on multiples of their size, and no code names them but this.
    #[cfg(not(microbit))]
    unsafe {
        let guards = [&raw const (*memory).0, &raw const (*memory).2, &raw const (*memory).4];
        crate::cpu::forbid(guards.map(<*const _>::addr));
    }
    // SAFETY: the buffers are initialised. There is one thread and no interrupt, so `LENT` shows
    // that no other reference to them exists, and `work` cannot keep these.
    let result = work(unsafe { [&mut (*memory).1, &mut (*memory).3] });
    LENT.store(false, Relaxed);
    result
}
