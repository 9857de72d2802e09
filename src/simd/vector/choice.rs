//! Remembers the instruction set in use, on a target that has more than one.
#![forbid(unsafe_code)]

use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::backend::available;
use crate::simd::Isa;

const UNDECIDED: u8 = u8::MAX;

/// `UNDECIDED`, or an `Isa` that `available` lists. The back ends make their tokens on its word.
static CHOICE: AtomicU8 = AtomicU8::new(UNDECIDED);

/// An instruction set that [`available`] lists.
#[inline]
pub fn active() -> Isa {
    let choice = CHOICE.load(Relaxed);
    let all = [Isa::Scalar, Isa::Sse2, Isa::Avx2, Isa::Neon, Isa::Simd128, Isa::Avx512];
    all.into_iter().find(|&isa| isa as u8 == choice).unwrap_or_else(decide)
}

#[cold]
fn decide() -> Isa {
    let best = available().last().copied().unwrap_or(Isa::Scalar);
    // Losing the race to `force` must not undo it.
    let _ = CHOICE.compare_exchange(UNDECIDED, best as u8, Relaxed, Relaxed);
    best
}

/// Makes `isa` the active one, if [`available`] lists it.
pub fn force(isa: Isa) -> bool {
    let listed = available().contains(&isa);
    if listed {
        CHOICE.store(isa as u8, Relaxed);
    }
    listed
}
