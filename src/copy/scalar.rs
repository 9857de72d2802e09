//! Copying with no vector unit. The element type is a compile-time choice, so that firmware links
//! only the widths that it uses, and moves them only as wide as they are aligned.

use crate::nest::{self, Block, Loop, Pointers, unrolled};
use crate::simd::{CACHED, each_of, hidden, packed, rolled};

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
unsafe fn rows<T: Copy>(block: &Block<2>) {
    let inner = block.inner;
    let (size, bytes) = (size_of::<T>().cast_signed(), inner.len.wrapping_mul(size_of::<T>()));
    // SAFETY: these are the rows of the caller's block. In a run, their elements are adjacent.
    unsafe {
        if inner.step[0] == size && inner.step[1] == size && bytes >= RUN_BYTES {
            block.each_row(|at| packed::copy_run(at, bytes));
        } else if !packed::copy::<T>(block) {
            if inner.step[0] == size && size_of::<T>() <= 4 && inner.len >= 4 && !CACHED {
                gather::<T>(block);
            } else if inner.step[0] == size && CACHED {
                block.each_row(|at| {
                    strided::<T, 8>(at, Loop::new(inner.len, [size, inner.step[1]]))
                });
            } else {
                block.each_row(|at| strided::<T, 4>(at, inner));
            }
        }
    }
}

/// Rows of at least four adjacent destinations. With the offsets of four sources in registers, an element costs little more than
/// its load and its store.
///
/// # Safety
/// The copy contract, for such a block.
#[inline(never)] // Its loop needs every register.
unsafe fn gather<T: Copy>(block: &Block<2>) {
    let inner = block.inner;
    let step = inner.step[1].cast_unsigned();
    let offsets = [0, step, hidden(step << 1), hidden(step.wrapping_mul(3))];
    block.each_row(|first| {
        let (mut dst, mut src, mut left) = (first[0].cast::<T>(), first[1], inner.len / 4);
        // SAFETY: these are the row's fours, and then the elements after them.
        unsafe {
            loop {
                unrolled::<4>(
                    #[inline(always)]
                    |i| dst.add(i).write(src.wrapping_add(offsets[i]).cast::<T>().read()),
                );
                (dst, src, left) =
                    (hidden(dst.add(4)), hidden(src.wrapping_add(step << 2)), left.wrapping_sub(1));
                if left == 0 {
                    break;
                }
            }
            left = inner.len % 4;
            while left != 0 {
                dst.write(src.cast::<T>().read());
                (dst, src, left) = (dst.add(1), src.wrapping_add(step), left.wrapping_sub(1));
                rolled();
            }
        }
    });
}

/// One row, `UNROLL` elements at a time.
///
/// # Safety
/// The copy contract.
#[inline(always)]
pub unsafe fn strided<T: Copy, const UNROLL: usize>([mut dst, mut src]: Pointers<2>, row: Loop<2>) {
    macro_rules! step {
        () => {{
            // SAFETY: this is done `row.len` times, so both are elements of the row, and distinct.
            unsafe {
                if const { size_of::<T>() > VALUE_BYTES } {
                    dst.cast::<T>().copy_from_nonoverlapping(src.cast(), 1);
                } else {
                    dst.cast::<T>().write(src.cast::<T>().read());
                }
            }
            (dst, src) = (
                hidden(dst.wrapping_offset(row.step[0])),
                hidden(src.wrapping_offset(row.step[1])),
            );
        }};
    }
    let mut left = row.len / UNROLL;
    while left != 0 {
        each_of::<UNROLL>(
            #[inline(always)]
            |_| step!(),
        );
        left = left.wrapping_sub(1);
        rolled();
    }
    left = row.len % UNROLL;
    while left != 0 {
        step!();
        left = left.wrapping_sub(1);
        rolled();
    }
}
