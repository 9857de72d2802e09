//! What a back end offers for the instructions that it lacks. `x86.rs` says what each item means.

use crate::simd::Binary16Row;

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
