//! Folding a vector of outputs with few elements each.

use core::marker::PhantomData;

use super::traits::{Fold, dense_lanes, halve};
use crate::element::{Monoid, Vector};
use crate::nest::{self, Loop};
use crate::reduce::kernel::batch::{Batch, Brief, MOST_GATHERED, join_each};
use crate::reduce::order::{self, GROUP, Groups};

pub struct Folding<F, const P: usize>(PhantomData<F>);

impl<F: Fold<P>, const P: usize> Brief for Folding<F, P> {
    type Element = F::Element;
    type Lane = F::Lane;

    #[inline(always)]
    unsafe fn take_batch<V: Vector<Lane = F::Lane>, const ADJACENT: bool>(
        batch: Batch<'_, F::Element, V, ADJACENT>,
        run: Loop<2>,
        outer: &mut [Loop<2>],
        suits_lanes: bool,
    ) {
        let (none, lanes) = (V::splat(batch.token, F::Join::identity()), dense_lanes::<F, V, P>());
        let centres = if F::CENTRED {
            // SAFETY: a centred pass has a vector of centres there.
            unsafe { V::load_lanes(batch.token, batch.centres) }
        } else {
            none
        };
        let stride = run.step[0];
        let by_rows = !ADJACENT
            && stride == size_of::<F::Element>().cast_signed()
            && if F::ORDERED { suits_lanes } else { run.len >= lanes };
        debug_assert!(
            !F::ORDERED || by_rows == suits_lanes && !(by_rows && run.len >= GROUP * lanes)
        );
        let groups = Groups::of(if F::ORDERED && !by_rows { run.len } else { 0 }, true);

        let (mut total, mut start) = ([none; P], [batch.first.cast_mut(); 2]);
        loop {
            let (mut leaf, mut done) = ([none; P], groups.count * GROUP);
            if const { !ADJACENT } && by_rows {
                done = if F::Join::SELECTS { run.len } else { run.len - run.len % lanes };
                // SAFETY: the run has `done` adjacent elements, and at least a step's.
                leaf = unsafe { fold_rows::<F, V, P, ADJACENT>(&batch, start[0], done) };
            }
            if const { F::ORDERED } {
                for group in 0..groups.count {
                    let (mut joined, mut at) =
                        ([none; P], run.moved(start, group * groups.advance)[0]);
                    for _ in 0..GROUP {
                        // SAFETY: this is a step of one of the run's groups.
                        joined = F::join(joined, F::lift(unsafe { batch.load(at) }, centres));
                        at = at.wrapping_offset(stride * groups.spacing.cast_signed());
                    }
                    leaf = F::join(leaf, joined);
                }
            }
            let mut at = run.moved(start, done)[0];
            for _ in done..run.len {
                // SAFETY: this is one of the run's last steps.
                leaf = F::join(leaf, F::lift(unsafe { batch.load(at) }, centres));
                at = at.wrapping_offset(stride);
            }
            total = F::join(total, leaf);
            if !nest::advance(outer, &mut start) {
                break;
            }
        }
        for (part, lanes) in total.into_iter().enumerate() {
            // SAFETY: a fold has a plane for each part.
            unsafe { batch.store(part, lanes) };
        }
    }
}

/// For each lane of `batch`, folds `len` adjacent elements from `first` with vectors along them.
/// The last step reaches back if it must. An ordered fold's steps must make no whole group.
///
/// # Safety
/// They must be elements of the batch, and make at least a step.
#[inline(always)]
unsafe fn fold_rows<F: Fold<P>, V: Vector<Lane = F::Lane>, const P: usize, const ADJACENT: bool>(
    batch: &Batch<'_, F::Element, V, ADJACENT>,
    first: *const u8,
    len: usize,
) -> [V; P] {
    let (none, lanes) = (V::splat(batch.token, F::Join::identity()), dense_lanes::<F, V, P>());
    let (used, count) = (lanes / V::LANES, V::LANES.min(MOST_GATHERED));
    let mut sums = [[[none; P]; order::LANES]; MOST_GATHERED];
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
                            F::centre(batch.centres.wrapping_add(lane).cast()),
                        )
                    };
                    let $lifted = F::lift(elements, V::splat(batch.token, centre));
                    let $sum = sums[lane][vector];
                    sums[lane][vector] = $joined;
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
        let sum = halve::<F, V, P>(&mut sums[lane], used);
        (0..P).for_each(|part| rows[part][lane] = sum[part]);
    }
    let mut total = [none; P];
    for part in 0..P {
        total[part] = join_each::<V, F::Join>(rows[part]);
    }
    total
}
