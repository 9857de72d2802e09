//! Searching leaves along a run, a few in step.

use super::candidate::{Candidate, countable};
use crate::element::{Element, Least, Loose, Monoid, Native, Number, Registers, Vector};
use crate::nest::{Loop, Pointers};
use crate::reduce::drive::route::LONG_RUN;
use crate::reduce::drive::table::Leaves;
use crate::reduce::kernel::scan::{beats, first_extreme};
use crate::reduce::kernel::select::on;
use crate::reduce::order::GROUP;

/// The elements of `T` in a group of vectors of `lanes`. It is at most 128.
const fn group_len<T>(lanes: usize) -> usize {
    if GROUP.wrapping_mul(lanes) < countable::<T>() {
        GROUP.wrapping_mul(lanes)
    } else {
        countable::<T>()
    }
}

/// The shortest leaf to search with vectors of `lanes`. It holds a group.
pub const fn least_dense<T>(lanes: usize) -> usize {
    if group_len::<T>(lanes) > LONG_RUN { group_len::<T>(lanes) } else { LONG_RUN }
}

/// The kernel for `N` streams of [`Leaves`] whose elements are adjacent, upward or downward.
///
/// # Safety
/// As the job states, for leaves of at least [`least_dense`], on a CPU that has `S`.
pub unsafe fn read_dense_leaves<T: Element, M: Monoid, S: Registers, const N: usize>(job: &Leaves) {
    // SAFETY: passed on from the caller.
    unsafe {
        on::<S, _>(
            #[inline(always)]
            move |isa| {
                each_leaf(
                    job,
                    #[inline(always)]
                    |starts: [_; N], leaf| {
                        let size = size_of::<T>().cast_signed();
                        if const { <T::Wide as Native>::In::<S>::LANES > 1 } {
                            search_leaves::<T, M, <T::Wide as Native>::In<S>, N>(isa, starts, leaf)
                        } else if leaf.step[0] == size {
                            // A constant stride is faster.
                            starts.map(|start| scan_leaf::<T, M>(start, leaf, size))
                        } else {
                            starts.map(|start| scan_leaf::<T, M>(start, leaf, leaf.step[0]))
                        }
                    },
                );
            },
        );
    }
}

/// The kernel for [`Leaves`] with any step.
///
/// # Safety
/// As the job states.
pub unsafe fn read_strided_leaves<T: Element, M: Monoid>(job: &Leaves) {
    // SAFETY: passed on from the caller.
    unsafe { each_leaf(job, |[start], leaf| [scan_leaf::<T, M>(start, leaf, leaf.step[0])]) }
}

/// # Safety
/// As the job states of its subtotals, for `N` streams. `search` is given a leaf of each.
#[inline(always)]
unsafe fn each_leaf<W: Number, const N: usize>(
    job: &Leaves,
    search: impl Fn([Pointers<2>; N], Loop<2>) -> [Candidate<W>; N],
) {
    let Leaves { first, leaf, next, stream, subtotals: (subtotals, places), .. } = *job;
    for index in 0..next.len {
        let start = next.moved(first, index);
        let found =
            search(core::array::from_fn(|number| Loop::new(N, stream).moved(start, number)), leaf);
        for (number, found) in found.into_iter().enumerate() {
            // SAFETY: this is that leaf's place.
            unsafe {
                subtotals
                    .cast::<Candidate<W>>()
                    .add(index * places[0] + number * places[1])
                    .write(found)
            };
        }
    }
}

/// The first NaN or else the first extreme of a leaf, an element at a time.
///
/// # Safety
/// `leaf` must reach readable elements from `start`, `stride` bytes apart.
#[inline(always)]
pub unsafe fn scan_leaf<T: Element, M: Monoid>(
    start: Pointers<2>,
    leaf: Loop<2>,
    stride: isize,
) -> Candidate<T::Wide> {
    // SAFETY: passed on from the caller.
    let (value, step) = unsafe { first_extreme::<T, M>(start[0].cast(), leaf.len, stride) };
    Candidate { value, position: leaf.moved(start, step)[1].addr() }
}

/// The first NaN or else the first extreme of each of `N` runs.
///
/// Each lane remembers the group in which it first met its extreme, so only one group is read
/// twice. A run's last group reaches back, so that it is whole.
///
/// # Safety
/// `run` must reach at least a group of adjacent elements from each start.
#[inline(always)]
pub unsafe fn search_leaves<T: Element, M: Monoid, V: Vector<Lane = T::Wide>, const N: usize>(
    token: V::Token,
    starts: [Pointers<2>; N],
    run: Loop<2>,
) -> [Candidate<T::Wide>; N] {
    let group = const { group_len::<T::Wide>(V::LANES) };
    debug_assert!(run.len >= group && run.step[0].unsigned_abs() == size_of::<T>());
    let (stride, last) = (run.step[0], run.len.wrapping_sub(group));
    // The lowest address of the group that starts at `step`.
    let lowest = if stride < 0 { stride.wrapping_mul((group - 1).cast_signed()) } else { 0 };
    let base = |i: usize, step: usize| {
        starts[i][0]
            .wrapping_offset(lowest.wrapping_add(stride.wrapping_mul(step.min(last).cast_signed())))
            .cast::<T>()
    };
    let splat = |value| V::splat(token, value);
    let (zero, one) = (splat(0u8.cast_to()), splat(Number::TIMES_IDENTITY));

    // Each run's extreme so far, and the step at which its group starts.
    let mut best = [(M::identity::<T::Wide>(), 0); N];
    let mut poison = [zero; N];
    let mut step = 0;
    while step < run.len {
        let start = step;
        let end = run.len.min(start.saturating_add((countable::<T::Wide>() - 1) * group));
        let (mut leaders, mut groups) = ([splat(M::identity()); N], [zero; N]);
        let mut number = zero;
        while step < end {
            for i in 0..N {
                // SAFETY: `base` gives a whole group of the run.
                let extreme =
                    unsafe { group_extreme::<T, M, V>(token, base(i, step), &mut poison[i]) };
                let new = Loose::<M>::join(leaders[i], extreme);
                (leaders[i], groups[i]) =
                    (new, leaders[i].where_passed::<M>(new, number, groups[i]));
            }
            (number, step) = (number.plus(one), step.wrapping_add(group));
        }
        for i in 0..N {
            let value = leaders[i].fold_lanes::<Loose<M>>();
            if start == 0 || beats::<_, M>(value, best[i].0) {
                let firsts =
                    leaders[i].where_passed::<M>(splat(value), splat(Number::GREATEST), groups[i]);
                let number = firsts.fold_lanes::<Loose<Least>>().to_index();
                best[i] = (value, start.wrapping_add(number.wrapping_mul(group)).min(last));
            }
        }
    }

    let mut found = [Candidate { value: M::identity(), position: 0 }; N];
    for i in 0..N {
        let (mut value, mut step) = best[i];
        // SAFETY: these are the run's elements, and a whole group of them.
        unsafe {
            if poison[i].has_nan() {
                (value, step) = first_nan::<T, M>(starts[i][0].cast(), run);
            } else {
                step = step.wrapping_add(find::<T, M, V>(token, base(i, step), value, stride > 0));
            }
        }
        found[i] = Candidate { value, position: run.moved(starts[i], step)[1].addr() };
    }
    found
}

/// The lane-wise extreme of the group at `at`, unless it has a NaN, which then enters `poison`.
///
/// # Safety
/// The group must be readable.
#[inline(always)]
unsafe fn group_extreme<T: Element, M: Monoid, V: Vector<Lane = T::Wide>>(
    token: V::Token,
    at: *const T,
    poison: &mut V,
) -> V {
    let mut extreme = *poison;
    for pair in 0..const { group_len::<T::Wide>(V::LANES) / V::LANES / 2 } {
        let at = at.wrapping_add(2 * pair * V::LANES);
        // SAFETY: these are two of the group's vectors.
        let (a, b) = unsafe { (V::load_lanes(token, at), V::load_lanes(token, at.add(V::LANES))) };
        let (a, b) = (M::admit::<T::Wide, V>(a), M::admit::<T::Wide, V>(b));
        *poison = poison.poisoned_by(a, b);
        let joined = Loose::<M>::join(a, b);
        extreme = if pair == 0 { joined } else { Loose::<M>::join(extreme, joined) };
    }
    extreme
}

/// How far from the start of the group at `at`, or else from its end, `value` first is. There is no
/// branch on that, since it could not be predicted.
///
/// # Safety
/// The group must be readable.
#[inline(always)]
unsafe fn find<T: Element, M: Monoid, V: Vector<Lane = T::Wide>>(
    token: V::Token,
    at: *const T,
    value: T::Wide,
    upward: bool,
) -> usize {
    let group = const { group_len::<T::Wide>(V::LANES) };
    let mut equal = 0u128;
    for index in (0..group / V::LANES).map(|vector| vector * V::LANES) {
        // SAFETY: this is one of the group's vectors.
        let vector = M::admit::<T::Wide, V>(unsafe { V::load_lanes(token, at.add(index)) });
        equal |= u128::from(vector.equal_lanes(V::splat(token, value))) << index;
    }
    (if upward { equal.trailing_zeros() } else { (equal << (128 - group)).leading_zeros() })
        as usize
}

/// # Safety
/// `run` must reach readable elements from `first`.
#[cold]
unsafe fn first_nan<T: Element, M: Monoid>(first: *const T, run: Loop<2>) -> (T::Wide, usize) {
    // SAFETY: passed on from the caller.
    unsafe { first_extreme::<T, M>(first, run.len, run.step[0]) }
}
