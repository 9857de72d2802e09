//! Searching for a vector of outputs with few elements each.

use core::marker::PhantomData;

use super::candidate::countable;
use crate::element::{Element, Least, Loose, Monoid, Number, Vector};
use crate::nest::Loop;
use crate::reduce::kernel::batch::{Batch, Brief, MOST_GATHERED, join_each};

pub struct Searching<T, M>(PhantomData<(T, M)>);

impl<T: Element, M: Monoid> Brief for Searching<T, M> {
    type Element = T;
    type Lane = T::Wide;

    /// There is one run, so its steps are the positions. They go in the first plane.
    #[inline(always)]
    unsafe fn take_batch<V: Vector<Lane = T::Wide>, const ADJACENT: bool>(
        batch: Batch<'_, T, V, ADJACENT>,
        run: Loop<2>,
        outer: &mut [Loop<2>],
        _: bool,
    ) {
        debug_assert!(outer.is_empty() && run.len <= countable::<T::Wide>());
        let dense = run.step[0] == size_of::<T>().cast_signed() && run.len >= V::LANES;
        // SAFETY: passed on from the caller.
        unsafe {
            if const { !ADJACENT }
                && dense
                && let Some(found) = by_rows::<T, M, V, ADJACENT>(&batch, run.len)
            {
                return batch.store(0, found);
            }
            batch.store(0, by_steps::<T, M, V, ADJACENT>(&batch, run));
        }
    }
}

/// Searches the batch's runs with a lane for each.
///
/// # Safety
/// `run` must be the batch's, and [`countable`].
#[inline(always)]
unsafe fn by_steps<T: Element, M: Monoid, V: Vector<Lane = T::Wide>, const ADJACENT: bool>(
    batch: &Batch<'_, T, V, ADJACENT>,
    run: Loop<2>,
) -> V {
    let splat = |value| V::splat(batch.token, value);
    let (mut best, mut at) = (splat(M::identity()), batch.first);
    let (mut found, mut position) = (splat(0u8.cast_to()), splat(0u8.cast_to()));
    for _ in 0..run.len {
        // SAFETY: the step is one of the run's.
        let new = M::admit::<T::Wide, V>(unsafe { batch.load(at) });
        [best, found] = V::leader::<M>([best, found], [new, position]);
        (position, at) =
            (position.plus(splat(Number::TIMES_IDENTITY)), at.wrapping_offset(run.step[0]));
    }
    found
}

/// Searches the batch's runs with vectors along them: for the extremes, and then for where those
/// are. Gives `None` if there is a NaN.
///
/// # Safety
/// The runs must be `len` adjacent elements upward, which is [`countable`] and fills a vector.
#[inline(always)]
unsafe fn by_rows<T: Element, M: Monoid, V: Vector<Lane = T::Wide>, const ADJACENT: bool>(
    batch: &Batch<'_, T, V, ADJACENT>,
    len: usize,
) -> Option<V> {
    let splat = |value| V::splat(batch.token, value);
    let steps = (0..len.div_ceil(V::LANES)).map(|vector| (vector * V::LANES).min(len - V::LANES));
    let at = |step: usize| batch.first.wrapping_add(step * size_of::<T>());
    // SAFETY: a vector from each of the steps lies within each run.
    let load = |lane, step| M::admit::<T::Wide, V>(unsafe { batch.load_along(lane, at(step)) });
    let (mut rows, mut poison) = ([splat(M::identity()); MOST_GATHERED], splat(0u8.cast_to()));
    for step in steps.clone() {
        for lane in (0..V::LANES / 2).map(|pair| 2 * pair % MOST_GATHERED) {
            let (a, b) = (load(lane, step), load(lane + 1, step));
            poison = poison.poisoned_by(a, b);
            rows[lane] = Loose::<M>::join(rows[lane], a);
            rows[lane + 1] = Loose::<M>::join(rows[lane + 1], b);
        }
    }
    if poison.has_nan() {
        return None;
    }
    let extremes = join_each::<V, Loose<M>>(rows).to_lanes();

    let mut rows = [splat(Number::GREATEST); MOST_GATHERED];
    let numbers = V::from_lanes(batch.token, |lane| (lane as i32).cast_to::<T::Wide>());
    for step in steps.rev() {
        let positions = numbers.plus(splat((step as i32).cast_to()));
        for lane in 0..V::LANES.min(MOST_GATHERED) {
            let elements = load(lane, step);
            rows[lane] = elements.where_passed::<M>(splat(extremes[lane]), rows[lane], positions);
        }
    }
    Some(join_each::<V, Loose<Least>>(rows))
}
