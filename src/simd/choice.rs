//! Remembers the instruction set in use, on a target that has more than one.

use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::available;
use crate::simd::Isa;

const UNDECIDED: u8 = u8::MAX;

/// `UNDECIDED`, or an `Isa` that `available` lists.
static CHOICE: AtomicU8 = AtomicU8::new(UNDECIDED);

/// An instruction set that [`available`] lists.
#[inline]
pub fn active() -> Isa {
    let choice = CHOICE.load(Relaxed);
    let all = [Isa::Scalar, Isa::Sse2, Isa::Avx2, Isa::Neon, Isa::Simd128];
    all.into_iter().find(|&isa| isa as u8 == choice).unwrap_or_else(decide)
}

#[cold]
fn decide() -> Isa {
    let best = available().last().copied().unwrap_or(Isa::Scalar);
    // Losing the race to `force` must not undo it.
    let _ = CHOICE.compare_exchange(UNDECIDED, best as u8, Relaxed, Relaxed);
    best
}

/// # Safety
/// `isa` must be one that [`available`] lists.
pub unsafe fn force(isa: Isa) {
    CHOICE.store(isa as u8, Relaxed);
}
