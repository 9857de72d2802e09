//! Folding many outputs at once, with a vector lane for each.

use super::traits::{Fold, Lanes, read_group, read_step};
use crate::element::{Monoid, Registers, Token, Vector};
use crate::reduce::drive::table::{Rows, Slots};
use crate::reduce::kernel::select::on;
use crate::reduce::order::GROUP;

/// The vectors that share one loop over fewer rows than a group.
const BLOCK: usize = 4;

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
        // SAFETY: passed on from the caller. All slots but the last are consecutive vectors.
        unsafe {
            if job.count == GROUP {
                for slot in 0..slots.count {
                    add::<F, V, P, true, 1>(token, &job, slot, slots.start(slot));
                }
            } else {
                let mut blocked = 0;
                while const { <V::Token as Token>::FAVOURED } && blocked + BLOCK < slots.count {
                    add::<F, V, P, false, BLOCK>(token, &job, blocked, blocked * V::LANES);
                    blocked += BLOCK;
                }
                for slot in blocked..slots.count {
                    add::<F, V, P, false, 1>(token, &job, slot, slots.start(slot));
                }
            }
        }
        (job.first, job.done) = (job.first.wrapping_offset(job.advance), job.done + job.count);
    }
}

/// One pass for `N` slots from `slot` on, which start at consecutive vectors from element `start`.
/// The rows are one `WHOLE` group, or else fewer.
///
/// # Safety
/// As the job states. The slots must be the row's, and the vectors must lie within it.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "the indices also place the vectors in memory")]
unsafe fn add<
    F: Fold<P>,
    V: Vector<Lane = F::Lane>,
    const P: usize,
    const WHOLE: bool,
    const N: usize,
>(
    token: V::Token,
    &Rows { first, count, stride, done, lanes, centres, .. }: &Rows,
    slot: usize,
    start: usize,
) {
    let none = V::splat(token, F::Join::identity());
    let (mut centre, mut sum) = ([none; N], [[none; P]; N]);
    let at = |i: usize| first.wrapping_add((start + i * V::LANES) * size_of::<F::Element>());
    let place = |i: usize, part: usize| {
        lanes.0.wrapping_add(part * lanes.1).cast::<F::Lane>().wrapping_add((slot + i) * V::LANES)
    };
    // SAFETY: the vectors from `start` lie within each row and within its centres. The slots lie
    // within each plane, and are initialised if any rows are done.
    unsafe {
        for i in 0..N {
            if const { F::CENTRED } {
                centre[i] =
                    V::load_lanes(token, centres.cast::<F::Lane>().add(start + i * V::LANES));
            }
            sum[i] = if const { WHOLE } {
                read_group::<F, V, P>(token, centre[i], at(i), stride)
            } else {
                read_step::<F, V, P>(token, centre[i], at(i))
            };
            for part in 0..if done == 0 { 0 } else { P } {
                sum[i][part] = F::Join::join(V::load_lanes(token, place(i, part)), sum[i][part]);
            }
        }
        if const { !WHOLE } {
            for row in 1..count.min(GROUP - 1).cast_signed() {
                for i in 0..N {
                    let step = read_step::<F, V, P>(token, centre[i], at(i).offset(stride * row));
                    sum[i] = F::join(sum[i], step);
                }
            }
        }
        for i in 0..N {
            for part in 0..P {
                sum[i][part].store_lanes(place(i, part));
            }
        }
    }
}
