//! x
use crate::nest::{self, Loop, Pointers};
pub unsafe fn copy(nest: &mut [Loop<2>], first: Pointers<2>, size: usize) {
    nest::each(nest, first, |[d, s]| unsafe { d.copy_from_nonoverlapping(s, size) });
}
