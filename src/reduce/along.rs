//! Folding along runs, with a few leaves at a time.
//!
//! Beyond L2, one core reads memory up to twice as fast from four distant places as from one. So the
//! vector kernel takes four leaves in step: of four outputs, or else of one long run.

use core::mem::MaybeUninit;

use super::cascade::{Cascade, MOST_LEVELS};
use super::fold::{Fold, Lanes, ORDER_LANES};
use super::leaf::{Leaf, STREAMS};
use super::plan::Plan;
use crate::element::{Element, Monoid, Number, Registers, Scalar, Token, Vector};
use crate::nest::{self, Loop, Pointers};
use crate::simd::HOSTED;

/// Shorter runs, in bytes, do not repay the setting up of streams.
const STREAMED_RUN: usize = 512;
/// The leaves that each stream takes from a long run before the streams move on together.
const WINDOW: usize = 32;
/// The vectors in such a leaf, for a fold that may cut its runs anywhere.
const WINDOW_LEAF: usize = 256;

/// Whether leaves are read as several streams.
const fn streams<V: Vector>() -> bool {
    HOSTED && <V::Token as Token>::FAVOURED
}

/// # Safety
/// The reduction contract, for runs of adjacent elements.
#[inline(always)]
pub unsafe fn adjacent<T: Element, F: Fold<T, P>, S: Registers, const P: usize>(
    isa: S,
    fold: F,
    plan: &mut Plan<'_>,
) {
    isa.enter(
        #[inline(always)]
        move || {
            let lanes = F::lanes::<Lanes<T, F, S, P>>();
            // SAFETY: the elements are adjacent, and `lanes` is as asked.
            let leaf = unsafe {
                Leaf::<T, F, Lanes<T, F, S, P>, P>::new(isa, size_of::<T>().cast_signed(), lanes)
            };
            // SAFETY: passed on from the caller.
            unsafe { outputs(leaf, fold, plan) }
        },
    );
}

/// With `dealt`, the elements are dealt to [`ORDER_LANES`] scalar accumulators.
///
/// # Safety
/// The reduction contract.
#[inline(never)]
pub unsafe fn strided<T: Element, F: Fold<T, P>, const P: usize>(
    fold: F,
    plan: &mut Plan<'_>,
    dealt: bool,
) {
    let lanes = if F::ORDERED && dealt { ORDER_LANES } else { 1 };
    // SAFETY: passed on from the caller; a vector of one lane suits any step.
    unsafe { outputs(Leaf::<T, F, F::Lane, P>::new(Scalar, plan.run.step[0], lanes), fold, plan) }
}

/// # Safety
/// The reduction contract, where `leaf` has the stride of the plan's run.
#[inline(always)]
unsafe fn outputs<T: Element, F: Fold<T, P>, V: Vector<Lane = F::Lane>, const P: usize>(
    leaf: Leaf<T, F, V, P>,
    fold: F,
    plan: &mut Plan<'_>,
) {
    let (len, outer, mut at) = (plan.run.len, &mut *plan.outer, plan.first);
    let (row, kept) = if const { streams::<V>() } {
        nest::split_inner(plan.kept)
    } else {
        (Loop::ONCE, &mut *plan.kept)
    };
    let short = len.saturating_mul(size_of::<T>()) < STREAMED_RUN;
    if const { streams::<V>() } && short && len <= leaf.most() && outer.is_empty() {
        // Short rows are one leaf each, and would notice any bookkeeping.
        loop {
            for index in 0..row.len {
                let [src, dst] = row.moved(at, index);
                // SAFETY: this is an output that has not been written yet, and its only run.
                unsafe {
                    let [total] = leaf.totals([F::centre(dst)], [src.cast_const()], len);
                    if !fold.write(total, dst).is_bounded() {
                        plan.doubtful = true;
                    }
                }
            }
            if !nest::advance(kept, &mut at) {
                return;
            }
        }
    }
    let share = if short { 0 } else { row.len / STREAMS };
    loop {
        // SAFETY: each index is below `row.len` and comes once, so it gives an output that has not
        // been written yet, and the start of its elements.
        unsafe {
            if const { streams::<V>() } {
                for index in 0..share {
                    let output = |stream: usize| {
                        let index = (stream * share + index).cast_signed();
                        (at[0].offset(index * row.step[0]), at[1].offset(index * row.step[1]))
                    };
                    let (mut centres, mut starts) =
                        ([F::Join::identity(); STREAMS], [core::ptr::null(); STREAMS]);
                    for stream in 0..STREAMS {
                        let (src, dst) = output(stream);
                        (centres[stream], starts[stream]) = (F::centre(dst), src.cast_const());
                    }
                    for (stream, &total) in
                        totals(leaf, centres, starts, len, outer).iter().enumerate()
                    {
                        plan.doubtful |= !fold.write(total, output(stream).1).is_bounded();
                    }
                }
            }
            for index in share.wrapping_mul(STREAMS)..row.len {
                let [src, dst] = row.moved(at, index);
                let (centre, src) = ([F::centre(dst)], [src.cast_const()]);
                let total = if const { !HOSTED && P > 1 && size_of::<[F::Total; P]>() > 8 } {
                    // Several such cascades would take half of a small stack. The parts are independent.
                    let [[a]] = totals(leaf.part::<0>(), centre, src, len, outer);
                    let [[b]] = totals(leaf.part::<1>(), centre, src, len, outer);
                    let [[c]] = if P > 2 {
                        totals(leaf.part::<2>(), centre, src, len, outer)
                    } else {
                        [[b]]
                    };
                    core::array::from_fn(|part| [a, b, c][part % 3])
                } else {
                    totals(leaf, centre, src, len, outer)[0]
                };
                plan.doubtful |= !fold.write(total, dst).is_bounded();
            }
        }
        if !nest::advance(kept, &mut at) {
            return;
        }
    }
}

/// For each of `N` outputs, the total of the runs of `len` that `outer` reaches from its start.
///
/// # Safety
/// Those elements must be readable, and `len` above 0.
#[inline(always)]
unsafe fn totals<
    T: Element,
    F: Fold<T, P>,
    V: Vector<Lane = F::Lane>,
    const P: usize,
    const N: usize,
>(
    leaf: Leaf<T, F, V, P>,
    centres: [F::Lane; N],
    starts: [*const u8; N],
    len: usize,
    outer: &mut [Loop<2>],
) -> [[F::Total; P]; N] {
    let mut levels = MaybeUninit::<[[[F::Total; P]; N]; MOST_LEVELS]>::uninit();
    let mut level = MaybeUninit::<[[F::Total; P]; N]>::uninit();
    let storage = if F::ORDERED { levels.as_mut_ptr().cast() } else { level.as_mut_ptr().cast() };
    let (most, several_runs) = (leaf.most(), !outer.is_empty());

    // SAFETY: the leaves are parts of the caller's runs. The cascade has the storage to itself,
    // with all the levels that it can use, and gets at least one leaf.
    unsafe {
        let mut cascade = Cascade::<F::Total, F::Join>::new(storage, const { N * P }, F::ORDERED);
        // Only the distance from here to the current run is used.
        let mut run: Pointers<2> = [core::ptr::null_mut(); 2];
        loop {
            let mut firsts = moved(starts, run[0].addr().cast_signed());
            let mut left = len;
            if const { N == 1 && streams::<V>() } {
                let done = long_run(leaf, centres[0], firsts[0], len, &mut cascade);
                (firsts[0], left) = (leaf.skip(firsts[0], done), len - done);
            }
            while left != 0 {
                let count = left.min(most);
                let totals = leaf.totals(centres, firsts, count);
                if count == len && !several_runs {
                    return totals;
                }
                cascade.push(|value| totals[value / P % N][value % P]);
                (firsts, left) = (moved(firsts, leaf.bytes(count)), left.wrapping_sub(count));
            }
            if !nest::advance(outer, &mut run) {
                return cascade.finish().cast::<[[F::Total; P]; N]>().read();
            }
        }
    }
}

#[inline(always)]
fn moved<const N: usize>(mut pointers: [*const u8; N], bytes: isize) -> [*const u8; N] {
    for pointer in &mut pointers {
        *pointer = pointer.wrapping_offset(bytes);
    }
    pointers
}

/// Pushes the first leaves of one run, in order, after reading them as several streams. Returns the
/// number of elements in them, which is 0 for a short run.
///
/// # Safety
/// The `len` elements from `first` must be readable.
#[inline(always)]
unsafe fn long_run<T: Element, F: Fold<T, P>, V: Vector<Lane = F::Lane>, const P: usize>(
    leaf: Leaf<T, F, V, P>,
    centre: F::Lane,
    first: *const u8,
    len: usize,
    cascade: &mut Cascade<F::Total, F::Join>,
) -> usize {
    let count = if F::UNBOUNDED { WINDOW_LEAF * V::LANES } else { leaf.most() };
    let mut done = 0;
    loop {
        let share = ((len - done) / count / STREAMS).min(WINDOW);
        if share == 0 {
            return done;
        }
        let mut window = [[[F::Join::identity(); P]; STREAMS]; WINDOW];
        for (index, totals) in window.iter_mut().enumerate().take(share) {
            let mut firsts = [first; STREAMS];
            for (stream, first) in firsts.iter_mut().enumerate() {
                *first = leaf.skip(*first, done + (stream * share + index) * count);
            }
            // SAFETY: `share` was chosen so that all these leaves are whole.
            *totals = unsafe { leaf.totals([centre; STREAMS], firsts, count) };
        }
        for leaf in 0..share * STREAMS {
            let totals = window[leaf % share % WINDOW][leaf / share % STREAMS];
            cascade.push(|part| totals[part % P]);
        }
        done += share * STREAMS * count;
    }
}
