//! Folding one output at a time, along its runs.

use core::mem::MaybeUninit;

use super::cascade::{Cascade, MOST_LEVELS};
use super::fold::{Fold, GROUP, Lanes, ORDER_LANES, Part, Reader, halve};
use super::plan::{LONG_RUN, Plan};
use super::scan;
use crate::element::{Element, Monoid, Number, Registers, Scalar, Vector};
use crate::nest::{self, Loop, Pointers};
use crate::simd::{CACHED, HOSTED};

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
            let run = Loop::new(plan.run.len, [size_of::<T>().cast_signed(), 0]);
            let lanes = if F::ORDERED { ORDER_LANES } else { Lanes::<T, F, S, P>::LANES };
            // SAFETY: passed on from the caller; an ordered fold's vectors have at most 8 lanes.
            unsafe { outputs::<T, F, Lanes<T, F, S, P>, P>(isa, fold, plan, run, lanes) }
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
    unsafe { outputs::<T, F, F::Lane, P>(Scalar, fold, plan, plan.run, lanes) }
}

/// # Safety
/// The reduction contract, where `run` is the plan's. `lanes` is as [`leaf`] asks.
#[inline(always)]
unsafe fn outputs<T: Element, F: Fold<T, P>, V: Vector<Lane = F::Lane>, const P: usize>(
    token: V::Token,
    fold: F,
    plan: &mut Plan<'_>,
    run: Loop<2>,
    lanes: usize,
) {
    let mut at = plan.first;
    loop {
        let [src, dst] = at;
        // SAFETY: `dst` is an output, and `src` the start of its elements.
        unsafe {
            let (centre, start, outer) = (F::centre(dst), [src, plan.origin], &mut *plan.outer);
            let total = if const { !HOSTED && P == 2 && size_of::<F::Total>() > 4 } {
                // Two such cascades would take half of a small stack. The parts are independent.
                let [a] = total::<T, Part<F, P, 0>, V, 1>(token, centre, start, run, outer, lanes);
                let [b] = total::<T, Part<F, P, 1>, V, 1>(token, centre, start, run, outer, lanes);
                core::array::from_fn(|part| if part == 0 { a } else { b })
            } else {
                total::<T, F, V, P>(token, centre, start, run, outer, lanes)
            };
            dst.cast::<F::Output>().write(fold.finish(total));
        }
        if !nest::advance(plan.kept, &mut at) {
            return;
        }
    }
}

/// The total of the elements that `outer` and `run` reach from `start`.
///
/// # Safety
/// There must be some, and they and `lanes` must be as [`leaf`] asks.
#[inline(always)]
unsafe fn total<T: Element, F: Fold<T, P>, V: Vector<Lane = F::Lane>, const P: usize>(
    token: V::Token,
    centre: F::Lane,
    mut start: Pointers<2>,
    run: Loop<2>,
    outer: &mut [Loop<2>],
    lanes: usize,
) -> [F::Total; P] {
    let mut levels = MaybeUninit::<[[F::Total; P]; MOST_LEVELS]>::uninit();
    let mut level = MaybeUninit::<[F::Total; P]>::uninit();
    let storage = if F::ORDERED { levels.as_mut_ptr().cast() } else { level.as_mut_ptr().cast() };
    let one_leaf = outer.is_empty() && run.len <= F::leaf_len(lanes);

    // SAFETY: the pieces are parts of the caller's runs. The cascade has the storage to itself,
    // with all the levels that it can use, and gets at least one leaf.
    unsafe {
        let mut cascade = Cascade::<F::Total, F::Join>::new(storage, P, F::ORDERED);
        loop {
            let (mut src, mut left) = (start[0].cast_const(), run.len);
            while left != 0 {
                let len = left.min(F::leaf_len(lanes));
                let total = leaf::<T, F, V, P>(token, centre, src, len, run.step[0], lanes);
                if one_leaf {
                    return total;
                }
                cascade.push(|part| total[part % P]);
                src = src.wrapping_offset(run.step[0].wrapping_mul(len.cast_signed()));
                left = left.wrapping_sub(len);
            }
            if !nest::advance(outer, &mut start) {
                return cascade.finish().cast::<[F::Total; P]>().read();
            }
        }
    }
}

/// The total of one leaf: `len` elements that are `stride` bytes apart, dealt to `lanes` lanes.
///
/// # Safety
/// The elements must be readable, and adjacent unless `V` is a scalar. `lanes` must be 1, 2, 4 or 8
/// times `V::LANES`.
#[inline(always)]
pub unsafe fn leaf<T: Element, F: Fold<T, P>, V: Vector<Lane = F::Lane>, const P: usize>(
    token: V::Token,
    centre: F::Lane,
    first: *const u8,
    len: usize,
    stride: isize,
    lanes: usize,
) -> [F::Total; P] {
    // Where branches are predicted, a short scan would mostly mispredict them.
    if F::SCANS && V::LANES == 1 && (!CACHED || len >= LONG_RUN) {
        // SAFETY: passed on from the caller.
        return [unsafe { scan::extreme::<T, F::Join>(first.cast(), len, stride) }.cast_to(); P];
    }
    let reader = Reader::<T, F, V, P>::new(token, V::splat(token, centre));
    let skip = |at: *const u8, elements: usize| {
        at.wrapping_offset(stride.wrapping_mul(elements.cast_signed()))
    };
    let step = stride.wrapping_mul(lanes.cast_signed());
    let used = (lanes / V::LANES).min(ORDER_LANES);
    let steps = len >> (lanes.trailing_zeros() % usize::BITS);
    let mut left = len & lanes.wrapping_sub(1);

    let mut sums = [reader.identity(); ORDER_LANES];
    let mut at = first;
    for _ in 0..steps / GROUP {
        let mut lane = at;
        for sum in &mut sums[..used] {
            // SAFETY: a whole group lies ahead, and these are `V::LANES` of its lanes.
            *sum = F::join(*sum, unsafe { reader.group(lane, step) });
            lane = skip(lane, V::LANES);
        }
        at = skip(at, lanes.wrapping_mul(GROUP));
    }
    for _ in 0..steps % GROUP {
        for sum in &mut sums[..used] {
            // SAFETY: these are the next `V::LANES` elements of a whole step.
            *sum = F::join(*sum, unsafe { reader.step(at) });
            at = skip(at, V::LANES);
        }
    }
    let mut sum = halve::<T, F, V, P>(&mut sums, used);
    if F::Join::SELECTS && V::LANES > 1 && left != 0 && len >= V::LANES {
        // SAFETY: these are the leaf's last `V::LANES` elements. Taking some twice does no harm.
        sum = F::join(sum, unsafe { reader.step(skip(first, len.wrapping_sub(V::LANES))) });
        left = 0;
    }

    let mut total = [F::Join::identity(); P];
    for part in 0..P {
        total[part] = join_lanes::<V, F::Total, F::Join>(sum[part]);
    }
    let scalar = Reader::<T, F, F::Lane, P>::new(Scalar, centre);
    for i in 0..left {
        // SAFETY: `left` elements follow the last whole step.
        total = F::join(total, F::widen(unsafe { scalar.step(skip(at, i)) }));
    }
    total
}

#[inline(always)]
fn join_lanes<V: Vector, Total: Number, M: Monoid>(vector: V) -> Total {
    if V::LANES == 1 || size_of::<V::Lane>() == size_of::<Total>() {
        return vector.fold_lanes::<M>().cast_to();
    }
    // The lanes are narrow integers that may overflow when joined. 32 of them fit `i64`.
    let mut lanes = [V::Lane::PLUS_IDENTITY; 32];
    // SAFETY: no vector has more than 32 lanes.
    unsafe { vector.store_lanes(lanes.as_mut_ptr()) };
    let joined = lanes
        .iter()
        .take(V::LANES)
        .fold(M::identity::<i64>(), |sum, lane| M::join(sum, lane.cast_to()));
    joined.cast_to()
}
