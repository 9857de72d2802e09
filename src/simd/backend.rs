//! The back end of a target with no vector unit that the kernels know.

use super::{Binary16Row, Isa, Kernel};

pub const HAS_VECTORS: bool = false;

pub fn available() -> &'static [Isa] {
    &[Isa::Scalar]
}

#[inline(always)]
pub fn active() -> Isa {
    Isa::Scalar
}

/// # Safety
/// There is no condition here; the other back ends have one.
pub unsafe fn force(_: Isa) {}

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

#[inline(always)]
pub fn binary16_row(_widens: bool) -> Option<Binary16Row> {
    None
}

#[inline(always)]
pub fn prefetch(_: *const u8) {}

#[inline(always)]
pub fn stores_need_prefetch() -> bool {
    false
}
