//! The loops around a caller's closure, shaped so that the compiler can vectorise them.
//!
//! Inputs are never staged in a buffer: the closure may see an element's address, or a `Cell`.
#![forbid(unsafe_code)]

use core::mem::needs_drop;

use crate::nest::{self, Block, Loop, Pointers};
use crate::simd::{self, CACHED};

/// Results made before any is stored, when the inputs' steps are not known at compile time. With no
/// store between them, the compiler gathers the inputs and does the arithmetic on vectors.
const BATCH: usize = 8;

/// Calls `put(output, make(addresses))` once for each iteration of a nest that is not empty.
///
/// It follows no pointer itself. The closures do, so for their soundness they get no address but an
/// iteration's, and `output` is operand 0 of the iteration that made the value. If one panics, no
/// more calls are made, and the values not yet put need no drop. `A` and `B` affect only speed.
///
/// The nest steps `[output]` of `A`s, `[output, A]` or `[output, A, B]`. A fourth operand is
/// expected to be bytes, one for each `B`.
#[inline]
pub fn run<const K: usize, A, B, U>(
    nest: &mut [Loop<K>],
    first: Pointers<K>,
    make: impl FnMut(Pointers<K>) -> U,
    put: impl Fn(*mut U, U) + Copy,
) {
    let mut slot = Some(make);
    plan(nest, first, &mut |block| {
        let (block, slot) = (*block, &mut slot);
        simd::widest(
            #[inline(always)]
            move |shuffles| {
                // Behind a pointer, what the closure captured might change with every store. The
                // compiler would load it again for each element, and not vectorise.
                let mut local = if is_small(slot) { slot.take() } else { None };
                if let Some(make) = if is_small(slot) { &mut local } else { &mut *slot } {
                    run_block::<K, A, B, U>(block, shuffles, make, put);
                }
                if is_small(slot) {
                    *slot = local;
                }
            },
        );
    });
}

/// Whether a closure is worth moving into registers for each block.
#[inline(always)]
const fn is_small<F>(_: &F) -> bool {
    CACHED && size_of::<F>() <= 128
}

fn plan<const K: usize>(
    nest: &mut [Loop<K>],
    mut first: Pointers<K>,
    kernel: &mut dyn FnMut(&Block<K>),
) {
    debug_assert!(nest.iter().all(|level| level.len != 0));
    let nest = nest::simplify(nest, &mut first);
    nest::each_block::<K, CACHED>(nest, first, kernel);
}

#[inline(always)]
fn run_block<const K: usize, A, B, U>(
    block: Block<K>,
    shuffles: bool,
    make: &mut impl FnMut(Pointers<K>) -> U,
    put: impl Fn(*mut U, U) + Copy,
) {
    // Each special case is another copy of the closure, so only plain numbers and pixels get them.
    let plain = const { CACHED && is_plain::<A>() && is_plain::<B>() && is_plain::<U>() };
    macro_rules! special_case {
        ($condition:expr, $a:literal, $b:literal) => {
            if plain && $condition {
                let step = const { steps::<K, A, B, U>($a, $b) };
                if block.inner.step == step {
                    let inner = Loop::new(block.inner.len, step);
                    return rows(Block { inner, ..block }, false, make, put);
                }
            }
        };
    }
    special_case!(true, 1, 1);
    special_case!(K >= 3, 1, 0);
    special_case!(K == 3 && shuffles, 0, 1);
    // One channel of interleaved pixels, and that channel's parameter.
    special_case!(K > 1 && shuffles && size_of::<A>() <= 4, 3, 0);
    special_case!(K > 1 && shuffles && size_of::<A>() <= 2, 4, 0);
    special_case!(K == 2 && shuffles, -1, 0);

    // The first operands are dense, and the others take any step.
    macro_rules! batched {
        ($dense:literal) => {
            let (mut step, known) = (block.inner.step, const { steps::<K, A, B, U>(1, 1) });
            if plain && shuffles && K > $dense && (0..$dense).all(|i| step[i % K] == known[i % K]) {
                (0..$dense).for_each(|i| step[i % K] = known[i % K]);
                let inner = Loop::new(block.inner.len, step);
                return rows(Block { inner, ..block }, true, make, put);
            }
        };
    }
    batched!(2);
    batched!(1);
    rows(block, false, make, put);
}

#[inline(always)]
fn rows<const K: usize, U>(
    block: Block<K>,
    batched: bool,
    make: &mut impl FnMut(Pointers<K>) -> U,
    put: impl Fn(*mut U, U),
) {
    let output = |at: Pointers<K>| at.first().map_or(core::ptr::null_mut(), |place| place.cast());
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

const fn is_plain<T>() -> bool {
    !needs_drop::<T>() && size_of::<T>() <= 16
}

const fn size<T>() -> isize {
    size_of::<T>().cast_signed()
}

/// The byte steps of adjacent outputs, with the inputs `a` and `b` elements apart.
const fn steps<const K: usize, A, B, U>(a: isize, b: isize) -> [isize; K] {
    let output = if K == 1 { size::<A>() } else { size::<U>() };
    let all = [output, size::<A>().wrapping_mul(a), size::<B>().wrapping_mul(b), b];
    match all.first_chunk() {
        Some(steps) => *steps,
        None => [0; K],
    }
}
