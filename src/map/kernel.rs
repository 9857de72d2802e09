//! The loops around a caller's closure, shaped so that the compiler can vectorise them.

use super::operands::Operands;
use crate::nest::{Block, Loop, Pointers};
use crate::simd::{self, CACHED};

/// Results made before any is stored, when the inputs' steps are not known at compile time. With no
/// store between them, the compiler gathers the inputs and does the arithmetic on vectors.
const BATCH: usize = 8;

/// A kernel that calls `put(output, make(addresses))` once for each iteration of a block. It follows
/// no pointer itself.
///
/// # Safety
/// Each block that it is given reaches elements of the types in `O`.
#[inline]
pub unsafe fn new<const K: usize, O: Operands<K>, U>(
    make: impl FnMut(Pointers<K>) -> U,
    put: impl Fn(*mut U, U) + Copy,
) -> impl FnMut(&Block<K>) {
    let mut slot = Some(make);
    move |block| {
        let (block, slot) = (*block, &mut slot);
        simd::widest(
            #[inline(always)]
            move |shuffles| {
                // Behind a pointer, what the closure captured might change with every store. The
                // compiler would load it again for each element, and not vectorise.
                let mut local = if is_small(slot) { slot.take() } else { None };
                if let Some(make) = if is_small(slot) { &mut local } else { &mut *slot } {
                    // SAFETY: passed on from the caller.
                    unsafe { run_block::<K, O, U>(block, shuffles, make, put) };
                }
                if is_small(slot) {
                    *slot = local;
                }
            },
        );
    }
}

/// Whether a closure is worth moving into registers for each block.
#[inline(always)]
const fn is_small<F>(_: &F) -> bool {
    CACHED && size_of::<F>() <= 128
}

/// # Safety
/// As for [`new`].
#[inline(always)]
unsafe fn run_block<const K: usize, O: Operands<K>, U>(
    block: Block<K>,
    shuffles: bool,
    make: &mut impl FnMut(Pointers<K>) -> U,
    put: impl Fn(*mut U, U) + Copy,
) {
    // Each special case is another copy of the closure, so only numbers and pixels get them.
    macro_rules! special_case {
        ($condition:expr, $needs_shuffles:literal, $a:literal, $b:literal) => {
            if const { CACHED && O::SIMPLE && $condition } && (shuffles || !$needs_shuffles) {
                let step = const { steps(O::SIZES, $a, $b) };
                if block.inner.step == step {
                    // SAFETY: passed on from the caller. The steps are multiples of the sizes.
                    return unsafe { constant_rows(block, step, make, put) };
                }
            }
        };
    }
    // The stage relies on these three.
    special_case!(true, false, 1, 1);
    special_case!(K >= 3, false, 1, 0);
    special_case!(K == 2 || K == 3, false, 0, 1);
    // One channel of interleaved pixels, and that channel's parameter.
    special_case!(K > 1 && O::SIZES[1 % K] <= 4, true, 3, 0);
    special_case!(K > 1 && O::SIZES[1 % K] <= 2, true, 4, 0);
    special_case!(K == 2, true, -1, 0);

    // The first operands are dense, and the others take any step.
    macro_rules! batched {
        ($dense:literal) => {
            if const { CACHED && O::SIMPLE && K > $dense } && shuffles {
                let (mut step, known) = (block.inner.step, const { steps(O::SIZES, 1, 1) });
                if (0..$dense).all(|i| step[i % K] == known[i % K]) {
                    (0..$dense).for_each(|i| step[i % K] = known[i % K]);
                    let inner = Loop::new(block.inner.len, step);
                    return rows(Block { inner, ..block }, true, make, put);
                }
            }
        };
    }
    batched!(2);
    batched!(1);
    rows(block, false, make, put);
}

/// # Safety
/// The block reaches elements, `step` apart along a row. That is 0 for those of no size.
#[inline(always)]
unsafe fn constant_rows<const K: usize, U>(
    block: Block<K>,
    step: [isize; K],
    make: &mut impl FnMut(Pointers<K>) -> U,
    put: impl Fn(*mut U, U),
) {
    for row in 0..block.cross.len {
        let first = block.row::<CACHED>(row);
        for i in 0..block.inner.len {
            let mut at = first;
            for operand in 0..K {
                // The compiler does not vectorise loads with gaps through a pointer that may wrap.
                // SAFETY: both are elements of one operand, and so of one allocation.
                at[operand] =
                    unsafe { first[operand].offset(step[operand].wrapping_mul(i.cast_signed())) };
            }
            put(output(at), make(at));
        }
    }
}

#[inline(always)]
fn output<const K: usize, U>(at: Pointers<K>) -> *mut U {
    at.first().map_or(core::ptr::null_mut(), |place| place.cast())
}

#[inline(always)]
fn rows<const K: usize, U>(
    block: Block<K>,
    batched: bool,
    make: &mut impl FnMut(Pointers<K>) -> U,
    put: impl Fn(*mut U, U),
) {
    let inner = block.inner;
    for row in 0..block.cross.len {
        let mut at = block.row::<CACHED>(row);
        let mut left = inner.len;
        while batched && left >= BATCH {
            macro_rules! batch {
                ($($i:literal)*) => { [$(make(inner.moved(at, $i))),*] };
            }
            let values: [U; BATCH] = batch!(0 1 2 3 4 5 6 7);
            for (i, value) in (0..BATCH).zip(values) {
                put(output(inner.moved(at, i)), value);
            }
            (at, left) = (inner.moved(at, BATCH), left.wrapping_sub(BATCH));
        }
        for i in 0..left {
            let at = inner.moved(at, i);
            put(output(at), make(at));
        }
    }
}

/// The byte steps of adjacent outputs, with the first input `a` elements apart and the others `b`.
const fn steps<const K: usize>(sizes: [usize; K], a: isize, b: isize) -> [isize; K] {
    let (mut steps, mut operand) = ([0; K], 0);
    while operand < K {
        let elements = [1, a, b, b][operand];
        steps[operand] = sizes[operand].cast_signed().wrapping_mul(elements);
        operand += 1;
    }
    steps
}
