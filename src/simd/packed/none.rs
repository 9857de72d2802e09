//! The back end of a target with neither extension. No type suits its reductions.

use super::measure::{Measure, Window};
use crate::nest::{Block, Pointers};

pub const PRESENT: bool = false;
pub const WORDS: bool = false;

#[inline(always)]
pub unsafe fn along<T>(_: Measure, _: *const T, _: usize) -> i64 {
    0
}

#[inline(always)]
pub unsafe fn across<T>(_: Measure, _: Pointers<2>, _: usize, _: Window) {}

#[inline(always)]
#[expect(clippy::extra_unused_type_parameters, reason = "another back end uses it")]
pub unsafe fn copy<T>(_: &Block<2>) -> bool {
    false
}

#[inline(always)]
pub unsafe fn copy_run([dst, src]: Pointers<2>, bytes: usize) {
    // SAFETY: the caller vouches for just this.
    unsafe { dst.copy_from_nonoverlapping(src, bytes) }
}
