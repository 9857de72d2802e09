//! Folding a vector of outputs with few elements each.

use core::marker::PhantomData;

use super::traits::{Fold, dense_lanes};
use crate::element::{Monoid, Vector};
use crate::reduce::drive::table::Batches;
use crate::reduce::kernel::batch::{Brief, Gathered, MOST_GATHERED, join_each};
use crate::reduce::order::{self, GROUP};

pub struct Folding<F>(PhantomData<F>);

impl<F: Fold<P>, const P: usize> Brief<P> for Folding<F> {
    type Element = F::Element;
    type Lane = F::Lane;
    const CENTRED: bool = F::CENTRED;
    const ABOUT_FIRST: bool = F::ABOUT_FIRST;
    const ORDERED: bool = F::ORDERED;

    #[inline(always)]
    fn identities<V: Vector<Lane = F::Lane>>(token: V::Token) -> [V; P] {
        F::identities(token)
    }

    #[inline(always)]
    fn lift<V: Vector<Lane = F::Lane>>(elements: V, centres: V, _: usize) -> [V; P] {
        F::lift(elements, centres)
    }

    #[inline(always)]
    fn join<V: Vector<Lane = F::Lane>>(early: [V; P], late: [V; P]) -> [V; P] {
        F::join(early, late)
    }

    #[inline(always)]
    unsafe fn along<V: Vector<Lane = F::Lane>>(
        rows: &Gathered<F::Element, V>,
        job: &Batches<'_>,
        at: *const u8,
        len: usize,
    ) -> Option<([V; P], usize)> {
        let lanes = dense_lanes::<F, V, P>();
        if const { F::ABOUT_FIRST } || if F::ORDERED { !job.dealt } else { len < lanes } {
            return None;
        }
        debug_assert!(!F::ORDERED || (lanes..GROUP * lanes).contains(&len));
        let done = if F::Join::SELECTS { len } else { len - len % lanes };
        // SAFETY: the piece has `done` adjacent elements, and at least a step's.
        Some((unsafe { fold_rows::<F, V, P>(rows, at, done) }, done))
    }
}

/// For each lane of `batch`, folds `len` adjacent elements from `first` with vectors along them.
/// The last step reaches back if it must. An ordered fold's steps must make no whole group.
///
/// # Safety
/// They must be elements of the batch, and make at least a step.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "several arrays go in step")]
unsafe fn fold_rows<F: Fold<P>, V: Vector<Lane = F::Lane>, const P: usize>(
    batch: &Gathered<F::Element, V>,
    first: *const u8,
    len: usize,
) -> [V; P] {
    let (none, lanes) = (V::splat(batch.token, F::Join::identity()), dense_lanes::<F, V, P>());
    let (used, count) = (lanes / V::LANES, V::LANES.min(MOST_GATHERED));
    // A lane's vectors lie together. An ordered fold has eight in all, and any other one for each lane.
    let mut sums = [[none; P]; MOST_GATHERED];
    macro_rules! take {
        ($step:expr, |$sum:pat_param, $lifted:ident| $joined:expr) => {
            let at = first.wrapping_add($step * size_of::<F::Element>());
            for lane in 0..count {
                for vector in 0..used {
                    let at = at.wrapping_add(vector * V::LANES * size_of::<F::Element>());
                    // SAFETY: this is a part of a step that lies within the `len` elements, and a
                    // centred pass has a centre for each lane.
                    let (elements, centre) = unsafe {
                        (
                            batch.load_along(lane, at),
                            F::centre(batch.centres.wrapping_add(lane).cast(), at),
                        )
                    };
                    let $lifted = F::lift(elements, V::splat(batch.token, centre));
                    let $sum = sums[lane * used + vector];
                    sums[lane * used + vector] = $joined;
                }
            }
        };
    }
    // Joining the first step to the identity would be a third of the work of a short row.
    take!(0, |_, lifted| lifted);
    let mut step = lanes;
    while step < len {
        take!(step.min(len - lanes), |sum, lifted| F::join(sum, lifted));
        step += lanes;
    }
    let mut rows = [[none; MOST_GATHERED]; P];
    for lane in 0..count {
        let first = lane * used;
        order::each_half(
            used,
            #[inline(always)]
            |half| {
                for low in first..first + half {
                    sums[low] = F::join(sums[low], sums[low + half]);
                }
            },
        );
        (0..P).for_each(|part| rows[part][lane] = sums[first][part]);
    }
    let mut total = [none; P];
    for part in 0..P {
        total[part] = join_each::<V, F::Join>(rows[part], part);
    }
    total
}
