//! Cutting elementwise work into blocks for its kernel, through the stage where that is faster.

use super::kernel;
use super::operands::Operands;
use crate::nest::{self, Block, Loop, Pointers};
use crate::simd::CACHED;
use crate::stage::{self, Operand};

/// Fewer elements take less time to work through than to plan a stage for.
const WORTHWHILE: usize = 2048;
/// Rows of this many elements gain too little from being joined in a block.
const LONG_ROW: usize = 32;

/// Calls `put(output, make(addresses))` once for each iteration of a nest.
///
/// The closures get no address but an iteration's, and `output` is operand 0 of the iteration that
/// made the value. Where a role and a plain type allow, an address is that of an aligned copy, which
/// lasts for the call of the closure. That of an `Out` is then uninitialised. If a closure panics, no
/// more calls are made, and the values not yet in their places need no drop.
///
/// # Safety
/// No loop has length 0. The nest reaches elements of the types in `O`, which may be used as their
/// roles say. Those that are written overlap no other. `put` initialises an `Out`.
#[inline]
pub unsafe fn run<const K: usize, O: Operands<K>, U>(
    nest: &mut [Loop<K>],
    first: Pointers<K>,
    make: impl FnMut(Pointers<K>) -> U,
    put: impl Fn(*mut U, U) + Copy,
) {
    // SAFETY: passed on from the caller.
    unsafe { run_blocks::<K, O>(nest, first, &mut kernel::new::<K, O, U>(make, put)) }
}

/// Like [`run`], for a kernel that takes whole blocks.
///
/// # Safety
/// As for [`run`], where `kernel` initialises each `Out` of its block.
#[inline]
pub unsafe fn run_blocks<const K: usize, O: Operands<K>>(
    nest: &mut [Loop<K>],
    first: Pointers<K>,
    kernel: &mut dyn FnMut(&Block<K>),
) {
    if const { stage::ENABLED && O::SIMPLE && K > 1 } {
        // SAFETY: passed on from the caller. `describe` calls only plain types movable.
        unsafe { stage_or_cut(nest, first, O::SIZES, O::describe, kernel) }
    } else {
        cut(nest, first, kernel);
    }
}

fn cut<const K: usize>(
    nest: &mut [Loop<K>],
    mut first: Pointers<K>,
    kernel: &mut dyn FnMut(&Block<K>),
) {
    debug_assert!(nest.iter().all(|level| level.len != 0));
    let nest = nest::simplify(nest, &mut first);
    nest::each_block::<K, CACHED>(nest, first, kernel);
}

/// # Safety
/// That of [`stage::walk`], for the operands that `describe` gives.
unsafe fn stage_or_cut<const K: usize>(
    nest: &mut [Loop<K>],
    mut first: Pointers<K>,
    sizes: [usize; K],
    describe: fn() -> [Operand; K],
    kernel: &mut dyn FnMut(&Block<K>),
) {
    debug_assert!(nest.iter().all(|level| level.len != 0));
    let nest = nest::simplify(nest, &mut first);
    let (inner, rest) = nest::split_inner(nest);
    if (rest.is_empty() || inner.len >= LONG_ROW) && is_direct(&inner, sizes) {
        let (cross, outer) = nest::split_inner(rest);
        return nest::each(outer, first, |first| kernel(&Block { first, inner, cross }));
    }
    // SAFETY: passed on from the caller.
    if nest::count(nest) < WORTHWHILE || !unsafe { stage::walk(nest, first, describe(), kernel) } {
        nest::each_block::<K, CACHED>(nest, first, kernel);
    }
}

/// Whether the kernel has a vector loop for a row as it lies.
fn is_direct<const K: usize>(row: &Loop<K>, sizes: [usize; K]) -> bool {
    (0..K).all(|k| {
        let (step, size) = (row.step[k], sizes[k].cast_signed());
        let is_reversed = K == 2 && step == -size && sizes[k].is_power_of_two();
        step == size || k > 0 && (is_reversed || K <= 3 && step == 0)
    })
}
