//! Joining running values, and making outputs of them. None of this knows the element type.

use super::finish::Finish;
use crate::element::{MOST_LANES, Monoid, Number, Registers, Vector};
use crate::reduce::drive::table::{Joining, Outputs};
use crate::reduce::kernel::outputs::{Sink, write_each};
use crate::reduce::kernel::select::on;
use crate::simd::barrier;

/// The values of `N` that the compiler joins at once: whole vectors of any set.
const fn chunk<N>() -> usize {
    match size_of::<N>() {
        1 => MOST_LANES,
        2 | 4 => 16,
        _ => 8,
    }
}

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
                let chunks = if S::FAVOURED && M::EXTREMES == 0 { job.width / chunk } else { 0 };
                for number in 0..chunks {
                    join_columns::<From, To, M>(&job, 0, number * chunk, chunk);
                }
                let mut parts = job.parts;
                for column in chunks * chunk..job.width {
                    let part = if M::EXTREMES == 0 { 0 } else { parts.take() };
                    join_columns::<From, To, M>(&job, part, column, 1);
                }
            },
        );
    }
}

/// # Safety
/// As for [`join_rows`], whose job has these `count` columns of that `part`. That is a constant, and at most a chunk.
#[inline(always)]
unsafe fn join_columns<From: Number, To: Number, M: Monoid>(
    job: &Joining,
    part: usize,
    first: usize,
    count: usize,
) {
    let (to, mut totals) =
        (job.to.cast::<To>().wrapping_add(first), [M::identity_of::<To>(part); MOST_LANES]);
    // SAFETY: passed on from the caller. A vacant total is not read.
    unsafe {
        if !job.vacant {
            to.copy_to_nonoverlapping(totals.as_mut_ptr(), count);
        }
        for row in 0..job.rows {
            barrier();
            let from = job.from.cast::<From>().add(row * job.width + first);
            for (column, total) in totals[..count].iter_mut().enumerate() {
                *total = M::join_part(part, *total, from.add(column).read().cast_to());
            }
        }
        to.copy_from_nonoverlapping(totals.as_ptr(), count);
    }
}

/// A [`Finish`] as a sink.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Finishing<E>(E);

impl<E: Finish<P>, Lane: Number, const P: usize> Sink<Lane, P> for Finishing<E> {
    type Output = E::Output;
    const CHECKED: bool = E::CHECKED;

    #[inline(always)]
    unsafe fn make(self, values: [Lane; P], place: *const E::Output) -> (E::Output, Lane) {
        // SAFETY: passed on from the caller.
        let output = unsafe { self.0.finish_at(values, place.cast()) };
        (output, E::checked(output).cast_to())
    }

    #[inline(always)]
    unsafe fn put<V: Vector<Lane = Lane, Token: Registers>>(
        self,
        token: V::Token,
        values: [V; P],
        to: *mut E::Output,
    ) -> V {
        // SAFETY: passed on from the caller.
        unsafe { self.0.put(token, values, to) }
    }
}

/// The kernel for [`Outputs`], from the lanes of `V`.
///
/// # Safety
/// As the job states, on a CPU that has those vectors. `finish` must point to an `E`.
pub unsafe fn write_outputs<E: Finish<P>, V: Vector<Token: Registers>, const P: usize>(
    finish: *const (),
    job: &Outputs,
) -> bool {
    // SAFETY: passed on from the caller.
    unsafe {
        on::<V::Token, _>(
            #[inline(always)]
            move |isa| write_each::<V, _, P>(isa, finish.cast::<Finishing<E>>().read(), job),
        )
    }
}
