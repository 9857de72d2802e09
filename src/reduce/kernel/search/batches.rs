//! Searching for a vector of outputs with few elements each.

use core::marker::PhantomData;

use super::candidate::countable;
use crate::element::{Element, Least, Loose, Monoid, Number, Vector};
use crate::reduce::drive::table::Batches;
use crate::reduce::kernel::batch::{Brief, Gathered, MOST_GATHERED, join_each};

/// Its running values are a position, which is an element's number, and that element.
pub struct Searching<T, M>(PhantomData<(T, M)>);

impl<T: Element, M: Monoid> Brief<2> for Searching<T, M> {
    type Element = T;
    type Lane = T::Wide;

    #[inline(always)]
    fn identities<V: Vector<Lane = T::Wide>>(token: V::Token) -> [V; 2] {
        [V::splat(token, 0u8.cast_to()), V::splat(token, M::identity())]
    }

    #[inline(always)]
    fn lift<V: Vector<Lane = T::Wide>>(elements: V, _: V, number: usize) -> [V; 2] {
        debug_assert!(number < countable::<T::Wide>());
        [elements.filled(number as i32), M::admit::<T::Wide, V>(elements)]
    }

    #[inline(always)]
    fn join<V: Vector<Lane = T::Wide>>(early: [V; 2], late: [V; 2]) -> [V; 2] {
        let [best, found] = V::leader::<M>([early[1], early[0]], [late[1], late[0]]);
        [found, best]
    }

    #[inline(always)]
    unsafe fn along<V: Vector<Lane = T::Wide>>(
        rows: &Gathered<T, V>,
        job: &Batches<'_>,
        at: *const u8,
        len: usize,
    ) -> Option<([V; 2], usize)> {
        if job.pieces.len() != 1 || len < V::LANES {
            return None;
        }
        // SAFETY: the one piece is a whole output, so it is countable.
        Some((unsafe { by_rows::<T, M, V>(rows, at, len) }?, len))
    }
}

/// Searches the batch's runs with vectors along them: for the extremes, and then for where those
/// are. Gives `None` if there is a NaN.
///
/// # Safety
/// The runs must be `len` adjacent elements from `first`, which is [`countable`] and fills a vector.
#[inline(always)]
unsafe fn by_rows<T: Element, M: Monoid, V: Vector<Lane = T::Wide>>(
    batch: &Gathered<T, V>,
    first: *const u8,
    len: usize,
) -> Option<[V; 2]> {
    let splat = |value| V::splat(batch.token, value);
    let steps = (0..len.div_ceil(V::LANES)).map(|vector| (vector * V::LANES).min(len - V::LANES));
    let at = |step: usize| first.wrapping_add(step * size_of::<T>());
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
    let best = join_each::<V, Loose<M>>(rows, 0);
    let extremes = best.to_lanes();

    let mut rows = [splat(Number::GREATEST); MOST_GATHERED];
    let numbers = V::from_lanes(batch.token, |lane| (lane as i32).cast_to::<T::Wide>());
    for step in steps.rev() {
        let positions = numbers.plus(splat((step as i32).cast_to()));
        for lane in 0..V::LANES.min(MOST_GATHERED) {
            let elements = load(lane, step);
            rows[lane] = elements.where_passed::<M>(splat(extremes[lane]), rows[lane], positions);
        }
    }
    Some([join_each::<V, Loose<Least>>(rows, 0), best])
}
