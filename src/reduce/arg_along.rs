//! Finding the position of an extreme with vectors along the runs, a few runs in step.

use super::arg::{Candidate, countable};
use super::fold::GROUP;
use super::index::IndexType;
use super::leaf::STREAMS;
use super::plan::Plan;
use super::scan::{beats, first_extreme};
use crate::element::{Element, Least, Loose, Monoid, Number, Token, Vector};
use crate::nest::{self, Loop, Pointers};

/// A lone run of so many bytes is searched as several streams.
const STREAMED_RUN: usize = 32 * 1024;

/// The elements of `T` in a group of vectors of `lanes`. It is at most 128.
pub const fn group_len<T>(lanes: usize) -> usize {
    if GROUP * lanes < countable::<T>() { GROUP * lanes } else { countable::<T>() }
}

/// # Safety
/// The reduction contract, with outputs of `I`, for runs of at least a [group](group_len) of
/// adjacent elements, upward or downward.
#[inline(always)]
pub unsafe fn run<T: Element, M: Monoid, I: IndexType, V: Vector<Lane = T::Wide>>(
    token: V::Token,
    plan: &mut Plan<'_>,
) {
    let (run, mut at) = (plan.run, plan.first);
    let (row, kept) = nest::split_inner(plan.kept);
    let share = if V::Token::FAVOURED { row.len / STREAMS } else { 0 };
    let none = Candidate { value: M::identity(), position: usize::MAX };
    loop {
        // SAFETY: each index is below `row.len`, and so gives an output and the start of its runs.
        // A part of a run is at most as long as the run, and at least a group.
        unsafe {
            for index in 0..share {
                let outputs: [_; STREAMS] =
                    core::array::from_fn(|stream| row.moved(at, stream * share + index));
                let mut best = [none; STREAMS];
                nest::each(plan.outer, [at[0], plan.origin], |[src, position]| {
                    let starts = outputs.map(|[first, _]| {
                        [first.wrapping_add(src.addr().wrapping_sub(at[0].addr())), position]
                    });
                    let found = search::<T, M, V, STREAMS>(token, starts, run);
                    (0..STREAMS).for_each(|i| best[i] = best[i].best::<M>(found[i]));
                });
                (0..STREAMS).for_each(|i| I::write(outputs[i][1], best[i].position));
            }
            for index in share * STREAMS..row.len {
                let ([src, dst], mut best) = (row.moved(at, index), none);
                nest::each(plan.outer, [src, plan.origin], |start| {
                    if V::Token::FAVOURED && run.len * size_of::<T>() >= STREAMED_RUN {
                        let part = run.with_len(run.len.div_ceil(STREAMS));
                        let starts = core::array::from_fn(|stream| {
                            run.moved(start, (stream * part.len).min(run.len - part.len))
                        });
                        let found = search::<T, M, V, STREAMS>(token, starts, part);
                        best = found.into_iter().fold(best, Candidate::best::<M>);
                    } else {
                        best = best.best::<M>(search::<T, M, V, 1>(token, [start], run)[0]);
                    }
                });
                I::write(dst, best.position);
            }
        }
        if !nest::advance(kept, &mut at) {
            return;
        }
    }
}

/// The first NaN or else the first extreme of each of `N` runs.
///
/// Each lane remembers the group in which it first met its extreme, so only one group is read
/// twice. A run's last group reaches back, so that it is whole.
///
/// # Safety
/// `run` must reach at least a group of adjacent elements from each start.
#[inline(always)]
unsafe fn search<T: Element, M: Monoid, V: Vector<Lane = T::Wide>, const N: usize>(
    token: V::Token,
    starts: [Pointers<2>; N],
    run: Loop<2>,
) -> [Candidate<T::Wide>; N] {
    token.enter(
        #[inline(always)]
        move || {
            let group = const { group_len::<T::Wide>(V::LANES) };
            let (stride, last) = (run.step[0], run.len - group);
            // The lowest address of the group that starts at `step`.
            let lowest = if stride < 0 { stride * (group - 1).cast_signed() } else { 0 };
            let base = |i: usize, step: usize| {
                starts[i][0]
                    .wrapping_offset(lowest + stride * step.min(last).cast_signed())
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
                        let extreme = unsafe {
                            group_extreme::<T, M, V>(token, base(i, step), &mut poison[i])
                        };
                        let new = Loose::<M>::join(leaders[i], extreme);
                        (leaders[i], groups[i]) =
                            (new, leaders[i].where_passed::<M>(new, number, groups[i]));
                    }
                    (number, step) = (number.plus(one), step + group);
                }
                for i in 0..N {
                    let value = leaders[i].fold_lanes::<Loose<M>>();
                    if start == 0 || beats::<_, M>(value, best[i].0) {
                        let firsts = leaders[i].where_passed::<M>(
                            splat(value),
                            splat(Number::GREATEST),
                            groups[i],
                        );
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
                        step += find::<T, M, V>(token, base(i, step), value, stride > 0);
                    }
                }
                found[i] = Candidate { value, position: run.moved(starts[i], step)[1].addr() };
            }
            found
        },
    )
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
