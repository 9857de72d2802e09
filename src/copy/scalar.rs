//! Copying with no vector unit. The element type is a compile-time choice, so that firmware links
//! only the widths that it uses, and moves them only as wide as they are aligned.

use crate::nest::{self, Block, Loop, Pointers};
use crate::simd::CACHED;

/// A shorter run is cheaper to move element by element than through a call to `memcpy`.
const RUN_BYTES: usize = 16;

/// # Safety
/// The copy contract.
pub unsafe fn copy<T: Copy>(nest: &mut [Loop<2>], mut first: Pointers<2>) {
    let nest = nest::simplify(nest, &mut first);
    // SAFETY: the blocks are parts of the caller's nest.
    nest::each_block::<2, CACHED>(nest, first, &mut |block| unsafe { rows::<T>(block) });
}

/// Walks the nest as it is.
///
/// # Safety
/// The copy contract.
#[inline(always)]
pub unsafe fn unplanned<T: Copy>(nest: &mut [Loop<2>], first: Pointers<2>) {
    let (inner, rest) = nest::split_inner(nest);
    let (cross, outer) = nest::split_inner(rest);
    nest::each(outer, first, |first| {
        for row in 0..cross.len {
            // SAFETY: this is one row of the caller's nest.
            unsafe { strided::<T>(cross.moved(first, row), inner) };
        }
    });
}

/// # Safety
/// The copy contract.
unsafe fn rows<T: Copy>(&Block { first, inner, cross }: &Block<2>) {
    let bytes = inner.len.wrapping_mul(size_of::<T>());
    let is_run = inner.step == [size_of::<T>().cast_signed(); 2] && bytes >= RUN_BYTES;
    for row in 0..cross.len {
        let [dst, src] = cross.moved(first, row);
        // SAFETY: this is one row of the caller's block. In a run, its elements are adjacent.
        unsafe {
            if is_run {
                dst.copy_from_nonoverlapping(src, bytes)
            } else {
                strided::<T>([dst, src], inner)
            }
        }
    }
}

/// # Safety
/// The copy contract.
#[inline(always)]
pub unsafe fn strided<T: Copy>(mut at: Pointers<2>, row: Loop<2>) {
    let mut step = || {
        let [dst, src] = at;
        // SAFETY: this is called `row.len` times, so both are elements of the row.
        unsafe { dst.cast::<T>().write(src.cast::<T>().read()) };
        at = row.moved(at, 1);
    };
    for _ in 0..row.len / 4 {
        step();
        step();
        step();
        step();
    }
    for _ in 0..row.len % 4 {
        step();
    }
}
