//! Copying with no vector unit. The element type is a compile-time choice, so that firmware links
//! only the widths that it uses, and moves them only as wide as they are aligned.

use crate::nest::{self, Block, Loop, Pointers};
use crate::simd::CACHED;

/// A shorter run is cheaper to move element by element than through a call to `memcpy`.
const RUN_BYTES: usize = 16;
/// A larger element is not moved as a value, which an unoptimised build would put on the stack.
/// The test is here because only those in the docs are built without optimisation.
///
/// ```
/// const SIZE: usize = 9 << 20;
/// let (from, mut to) = ([vec![1u8; SIZE], vec![2; SIZE]].concat(), vec![0; 2 * SIZE]);
/// let swapped = stridekit::View::new(from.as_chunks::<SIZE>().0, [2])?.flip(0)?;
/// swapped.copy_into(to.as_chunks_mut::<SIZE>().0)?;
/// assert!(to[..SIZE] == from[SIZE..] && to[SIZE..] == from[..SIZE]);
/// # Ok::<(), stridekit::Error>(())
/// ```
const VALUE_BYTES: usize = 64;

/// # Safety
/// The copy contract.
#[inline(never)] // One copy serves every rank.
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
            unsafe { strided::<T, 4>(cross.moved(first, row), inner) };
        }
    });
}

/// # Safety
/// The copy contract.
unsafe fn rows<T: Copy>(&Block { first, inner, cross }: &Block<2>) {
    let bytes = inner.len.wrapping_mul(size_of::<T>());
    let size = size_of::<T>().cast_signed();
    let is_run = inner.step == [size; 2] && bytes >= RUN_BYTES;
    for row in 0..cross.len {
        let [dst, src] = cross.moved(first, row);
        // SAFETY: this is one row of the caller's block. In a run, its elements are adjacent.
        unsafe {
            if is_run {
                dst.copy_from_nonoverlapping(src, bytes);
            } else if inner.step[0] == size {
                strided::<T, 8>([dst, src], Loop::new(inner.len, [size, inner.step[1]]));
            } else {
                strided::<T, 4>([dst, src], inner);
            }
        }
    }
}

/// One row, `UNROLL` elements at a time.
///
/// # Safety
/// The copy contract.
#[inline(always)]
pub unsafe fn strided<T: Copy, const UNROLL: usize>([mut dst, mut src]: Pointers<2>, row: Loop<2>) {
    let mut step = || {
        // SAFETY: this is called `row.len` times, so both are elements of the row, and distinct.
        unsafe {
            if const { size_of::<T>() > VALUE_BYTES } {
                dst.cast::<T>().copy_from_nonoverlapping(src.cast(), 1);
            } else {
                dst.cast::<T>().write(src.cast::<T>().read());
            }
        }
        (dst, src) = (dst.wrapping_offset(row.step[0]), src.wrapping_offset(row.step[1]));
    };
    for _ in 0..row.len / UNROLL {
        (0..UNROLL).for_each(|_| step());
        if !CACHED {
            // This stops the compiler unrolling further, with an offset on the stack for each element.
            core::hint::black_box(());
        }
    }
    (0..row.len % UNROLL).for_each(|_| step());
}
