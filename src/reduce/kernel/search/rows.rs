//! Searching for many outputs at once, with a vector lane for each.

use super::candidate::countable;
use crate::element::{Element, Monoid, Native, Number, Registers, Vector};
use crate::reduce::drive::table::{Rows, Slots};
use crate::reduce::kernel::select::on;
use crate::reduce::order::GROUP;

/// The kernel for [`Rows`], which must come in order. The first plane gets the row in which each
/// extreme first appeared, and the second that extreme.
///
/// # Safety
/// As the job states, on a CPU that has `S`.
pub unsafe fn read_rows<T: Element, M: Monoid, S: Registers>(job: &Rows) {
    debug_assert!(job.done + job.passes * job.count <= countable::<T::Wide>());
    // SAFETY: passed on from the caller.
    unsafe {
        on::<S, _>(
            #[inline(always)]
            move |isa| each_pass::<T, M, <T::Wide as Native>::In<S>>(isa, *job),
        );
    }
}

/// # Safety
/// As the job states.
#[inline(always)]
unsafe fn each_pass<T: Element, M: Monoid, V: Vector<Lane = T::Wide>>(token: V::Token, job: Rows) {
    let Rows { mut first, count, stride, mut done, lanes: (lanes, plane), .. } = job;
    let (slots, one) = (Slots::new(job.len, V::LANES), V::splat(token, Number::TIMES_IDENTITY));
    for _ in 0..job.passes {
        let start = V::splat(token, (done as i32).cast_to());
        for slot in 0..slots.count {
            // SAFETY: a vector from the slot's start lies within each of the `count` rows. The slot
            // lies within both planes, and an earlier pass has written it unless `done` is 0.
            unsafe {
                let rows = lanes.cast::<T::Wide>().add(slot * V::LANES);
                let values = rows.byte_add(plane);
                let (mut best, mut best_row) = match done {
                    0 => (V::splat(token, M::identity()), start),
                    _ => (V::load_lanes(token, values), V::load_lanes(token, rows)),
                };
                let (mut at, mut row) = (first.cast::<T>().add(slots.start(slot)), start);
                // The bound lets the compiler unroll it.
                for _ in 0..count.min(GROUP) {
                    let new = M::admit::<T::Wide, V>(V::load_lanes(token, at));
                    [best, best_row] = V::leader::<M>([best, best_row], [new, row]);
                    (at, row) = (at.wrapping_byte_offset(stride), row.plus(one));
                }
                best.store_lanes(values);
                best_row.store_lanes(rows);
            }
        }
        (first, done) = (first.wrapping_offset(job.advance), done + count);
    }
}
