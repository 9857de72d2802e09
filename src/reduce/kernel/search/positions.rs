//! Joining candidates, and writing their positions. None of this knows the element type.

use super::candidate::Candidate;
use super::index::IndexType;
use crate::element::{Monoid, Number, Registers};
use crate::reduce::drive::table::{Joining, Outputs};
use crate::reduce::kernel::outputs::write_each;
use crate::reduce::kernel::select::on;

/// The kernel for [`Joining`] candidates.
///
/// # Safety
/// As the job states.
pub unsafe fn join_candidates<N: Number, M: Monoid>(job: &Joining) {
    debug_assert!(job.suits::<Candidate<N>, Candidate<N>>());
    // SAFETY: passed on from the caller.
    unsafe { join::<N, M>(job, |index, _| job.from.cast::<Candidate<N>>().add(index).read()) }
}

/// The kernel for [`Joining`] lanes, whose first plane has the number of a row of the strip, and whose
/// second has the value. Each of the job's rows is one step of those.
///
/// # Safety
/// As the job states.
pub unsafe fn join_lanes<N: Number, M: Monoid>(job: &Joining) {
    debug_assert!(job.suits::<N, Candidate<N>>());
    let (numbers, (plane, first, step)) = (job.from.cast::<N>(), job.search);
    // SAFETY: passed on from the caller.
    unsafe {
        join::<N, M>(job, |index, row| {
            let steps = numbers.add(index).read().to_index() * job.rows + row;
            let position = first.wrapping_add_signed(step * steps.cast_signed());
            Candidate { position, value: numbers.byte_add(plane).add(index).read() }
        });
    }
}

/// # Safety
/// As the job states of its totals. `candidate` is given each value's number and its row.
#[inline(always)]
unsafe fn join<N: Number, M: Monoid>(
    job: &Joining,
    candidate: impl Fn(usize, usize) -> Candidate<N>,
) {
    let Joining { to, width, rows, vacant, .. } = *job;
    for row in (0..rows).map(core::hint::black_box) {
        for column in 0..width {
            let (to, new) = (
                to.cast::<Candidate<N>>().wrapping_add(column),
                candidate(row * width + column, row),
            );
            // SAFETY: this is one of the totals, and is read only if it is initialised.
            unsafe { to.write(if vacant && row == 0 { new } else { to.read().best::<M>(new) }) };
        }
    }
}

/// The kernel for [`Outputs`], from lanes that hold positions.
///
/// # Safety
/// As the job states, on a CPU that has `S`.
pub unsafe fn write_lanes<N: Number, I: IndexType, S: Registers>(
    _: *const (),
    job: &Outputs,
) -> bool {
    debug_assert!(job.suit::<N, I>());
    // SAFETY: passed on from the caller.
    unsafe {
        on::<S, _>(
            #[inline(always)]
            move |_| {
                let from = job.from.0.cast::<N>();
                write_each::<N, I>(job, S::FAVOURED, |index, _, _| {
                    I::from_position(from.add(index).read().to_index())
                });
            },
        );
    }
    false
}

/// The kernel for [`Outputs`], from candidates.
///
/// # Safety
/// As the job states.
pub unsafe fn write_candidates<N: Number, I: IndexType>(_: *const (), job: &Outputs) -> bool {
    debug_assert!(job.suit::<Candidate<N>, I>());
    let from = job.from.0.cast::<Candidate<N>>();
    // SAFETY: passed on from the caller.
    unsafe {
        write_each::<N, I>(job, false, |index, _, _| {
            I::from_position(from.add(index).read().position)
        })
    };
    false
}
