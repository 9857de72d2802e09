//! The back end of a target with no vector unit that the kernels know.
//!
//! Other back ends take items from here for the instructions that they lack. `vector/x86.rs` says what
//! each item means.

use super::{Binary16Row, Isa, Kernel, PermutedRow, WithLanes};

pub type Baseline = crate::element::Scalar;

pub type WidestFloats = f32;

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

#[inline(always)]
pub fn binary16_row(_widens: bool) -> Option<Binary16Row> {
    None
}

#[inline(always)]
pub fn permuted_row() -> Option<PermutedRow> {
    None
}

#[inline(always)]
pub fn widest_lanes(_: impl WithLanes) {}

#[inline(always)]
pub fn prefetch(_: *const u8) {}

#[inline(always)]
pub fn barrier() {}

#[inline(always)]
pub fn stores_need_prefetch() -> bool {
    false
}
