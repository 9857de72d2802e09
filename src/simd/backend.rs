//! The back end of a target with no vector unit that the kernels know.

#[path = "absent.rs"]
mod absent;

pub use absent::{binary16_row, prefetch, stores_need_prefetch};

use super::{Isa, Kernel};

pub const HAS_VECTORS: bool = false;

pub fn available() -> &'static [Isa] {
    &[Isa::Scalar]
}

#[inline(always)]
pub fn active() -> Isa {
    Isa::Scalar
}

pub fn force(isa: Isa) -> bool {
    isa == Isa::Scalar
}

/// # Safety
/// As `kernel`'s type states.
#[inline(always)]
pub unsafe fn dispatch(kernel: impl Kernel) {
    // SAFETY: passed on from the caller.
    unsafe { kernel.scalar() }
}

#[inline(always)]
pub fn widest(body: impl FnOnce(bool)) {
    body(false);
}
