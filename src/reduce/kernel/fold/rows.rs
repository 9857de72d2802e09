//! Folding many outputs at once, with a vector lane for each.

use super::traits::{Fold, Lanes, read_group, read_step};
use crate::element::{Monoid, Registers, Vector};
use crate::reduce::drive::table::{Rows, Slots};
use crate::reduce::kernel::select::on;
use crate::reduce::order::GROUP;

/// The kernel for [`Rows`].
///
/// # Safety
/// As the job states, on a CPU that has `S`.
pub unsafe fn read_rows<F: Fold<P>, S: Registers, const P: usize>(job: &Rows) {
    debug_assert!((1..=GROUP).contains(&job.count));
    // SAFETY: passed on from the caller.
    unsafe {
        on::<S, _>(
            #[inline(always)]
            move |isa| each_pass::<F, Lanes<F, S, P>, P>(isa, *job),
        );
    }
}

/// # Safety
/// As the job states.
#[inline(always)]
unsafe fn each_pass<F: Fold<P>, V: Vector<Lane = F::Lane>, const P: usize>(
    token: V::Token,
    mut job: Rows,
) {
    let slots = Slots::new(job.len, V::LANES);
    for _ in 0..job.passes {
        // SAFETY: passed on from the caller, and these are the row's slots.
        unsafe {
            if job.count == GROUP {
                for slot in 0..slots.count {
                    add::<F, V, P, true>(token, &job, slot, slots.start(slot));
                }
            } else {
                for slot in 0..slots.count {
                    add::<F, V, P, false>(token, &job, slot, slots.start(slot));
                }
            }
        }
        (job.first, job.done) = (job.first.wrapping_offset(job.advance), job.done + job.count);
    }
}

/// One pass for a slot, which starts at element `start`. The rows are one `WHOLE` group, or else fewer.
///
/// # Safety
/// As the job states. The slot must be the row's.
#[inline(always)]
unsafe fn add<F: Fold<P>, V: Vector<Lane = F::Lane>, const P: usize, const WHOLE: bool>(
    token: V::Token,
    &Rows { first, count, stride, done, lanes, centres, .. }: &Rows,
    slot: usize,
    start: usize,
) {
    let at = first.wrapping_add(start * size_of::<F::Element>());
    let place = |part: usize| {
        lanes.0.wrapping_add(part * lanes.1).cast::<F::Lane>().wrapping_add(slot * V::LANES)
    };
    // SAFETY: the vector from `start` lies within each row and within its centres. The slot lies
    // within each plane, and is initialised if any rows are done.
    unsafe {
        let centre = if const { F::CENTRED } {
            V::load_lanes(token, centres.cast::<F::Lane>().add(start))
        } else {
            V::splat(token, F::Join::identity())
        };
        let mut sum = if const { WHOLE } {
            read_group::<F, V, P>(token, centre, at, stride)
        } else {
            read_step::<F, V, P>(token, centre, at)
        };
        for (part, sum) in sum.iter_mut().enumerate().filter(|_| done != 0) {
            *sum = F::Join::join_part(part, V::load_lanes(token, place(part)), *sum);
        }
        for row in 1..if WHOLE { 0 } else { count.min(GROUP - 1).cast_signed() } {
            sum = F::join(sum, read_step::<F, V, P>(token, centre, at.offset(stride * row)));
        }
        for (part, sum) in sum.into_iter().enumerate() {
            sum.store_lanes(place(part));
        }
    }
}
