//! Joining running values, and making outputs of them. None of this knows the element type.

use core::hint::black_box;

use super::traits::Finish;
use crate::element::{MOST_LANES, Monoid, Number, Registers};
use crate::reduce::drive::table::{Joining, Outputs};
use crate::reduce::kernel::outputs::{chunk, write_each};
use crate::reduce::kernel::select::on;

/// The kernel for [`Joining`].
///
/// # Safety
/// As the job states, for values of `From` and totals of `To`, on a CPU that has `S`.
pub unsafe fn join_rows<From: Number, To: Number, M: Monoid, S: Registers>(job: &Joining) {
    debug_assert!(job.suits::<From, To>());
    // SAFETY: passed on from the caller, and each column is joined once.
    unsafe {
        on::<S, _>(
            #[inline(always)]
            move |_| {
                let (job, chunk) = (*job, chunk::<To>());
                let chunks = if S::FAVOURED { job.width / chunk } else { 0 };
                for number in 0..chunks {
                    join_columns::<From, To, M>(&job, number * chunk, chunk);
                }
                for column in chunks * chunk..job.width {
                    join_columns::<From, To, M>(&job, column, 1);
                }
            },
        );
    }
}

/// # Safety
/// As for [`join_rows`], whose job has these `count` columns. That is a constant, and at most a chunk.
#[inline(always)]
unsafe fn join_columns<From: Number, To: Number, M: Monoid>(
    job: &Joining,
    first: usize,
    count: usize,
) {
    let (to, mut totals) =
        (job.to.cast::<To>().wrapping_add(first), [M::identity::<To>(); MOST_LANES]);
    // SAFETY: passed on from the caller. A vacant total is not read.
    unsafe {
        if !job.vacant {
            to.copy_to_nonoverlapping(totals.as_mut_ptr(), count);
        }
        for row in (0..job.rows).map(black_box) {
            let from = job.from.cast::<From>().add(row * job.width + first);
            for (column, total) in totals[..count].iter_mut().enumerate() {
                *total = M::join(*total, from.add(column).read().cast_to());
            }
        }
        to.copy_from_nonoverlapping(totals.as_ptr(), count);
    }
}

/// The kernel for [`Outputs`].
///
/// # Safety
/// As the job states, for values of `From`, on a CPU that has `S`. `finish` must point to an `F`.
pub unsafe fn write_outputs<F: Finish<P>, From: Number, S: Registers, const P: usize>(
    finish: *const (),
    job: &Outputs,
) -> bool {
    debug_assert!(job.suit::<From, F::Output>());
    // SAFETY: passed on from the caller. Each plane has a value for each output.
    unsafe {
        on::<S, _>(
            #[inline(always)]
            move |_| {
                let (finish, (from, plane)) = (finish.cast::<F>().read(), job.from);
                let mut peaks = [F::Total::PLUS_IDENTITY; MOST_LANES];
                write_each::<From, F::Output>(
                    job,
                    S::FAVOURED,
                    #[inline(always)]
                    |index, lane, place| {
                        let mut totals = [Number::PLUS_IDENTITY; P];
                        for (part, total) in totals.iter_mut().enumerate() {
                            *total =
                                from.add(part * plane).cast::<From>().add(index).read().cast_to();
                        }
                        let output = finish.finish(totals, F::centre(place.cast()));
                        peaks[lane] = peaks[lane].peak_with(F::checked(output));
                        output
                    },
                );
                let lanes = if S::FAVOURED { chunk::<From>() } else { 1 };
                !peaks[1..lanes]
                    .iter()
                    .fold(peaks[0], |peak, &lane| peak.peak_with(lane))
                    .is_bounded()
            },
        )
    }
}
