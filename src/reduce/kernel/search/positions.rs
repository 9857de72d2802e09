//! Joining candidates, and writing their positions. None of this knows the element type.

use core::marker::PhantomData;

use super::candidate::Candidate;
use super::index::IndexType;
use crate::element::{Monoid, Number, Registers, Vector};
use crate::reduce::drive::table::{Joining, Outputs};
use crate::reduce::kernel::outputs::{Sink, by_lanes, write_each};
use crate::reduce::kernel::select::on;
use crate::simd::barrier;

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
    for row in 0..rows {
        barrier();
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

/// Makes an `I` of a lane that holds a position, which is the first running value.
#[derive(Clone, Copy)]
pub struct Positions<I>(PhantomData<I>);

impl<N: Number, I: IndexType, const P: usize> Sink<N, P> for Positions<I> {
    type Output = I;

    #[inline(always)]
    unsafe fn make(self, values: [N; P], _: *const I) -> (I, N) {
        (I::from_position(values[0].to_index()), N::PLUS_IDENTITY)
    }

    #[inline(always)]
    unsafe fn put<V: Vector<Lane = N, Token: Registers>>(
        self,
        token: V::Token,
        values: [V; P],
        to: *mut I,
    ) -> V {
        // SAFETY: passed on from the caller.
        unsafe {
            by_lanes(
                token,
                [values[0]],
                to,
                #[inline(always)]
                |values, place| self.make(values, place),
            )
        }
    }
}

/// The kernel for [`Outputs`], from the lanes of `V`.
///
/// # Safety
/// As the job states, on a CPU that has those vectors.
pub unsafe fn write_lanes<V: Vector<Token: Registers>, I: IndexType>(
    _: *const (),
    job: &Outputs,
) -> bool {
    // SAFETY: passed on from the caller.
    unsafe {
        on::<V::Token, _>(
            #[inline(always)]
            move |isa| write_each::<V, _, 1>(isa, Positions::<I>(PhantomData), job),
        )
    }
}

/// The kernel for [`Outputs`], from candidates.
///
/// # Safety
/// As the job states.
pub unsafe fn write_candidates<N: Number, I: IndexType>(_: *const (), job: &Outputs) -> bool {
    debug_assert!(job.suit::<Candidate<N>, I>());
    let Outputs { first, inner: (len, step), cross: (rows, pitch), from: (from, _) } = *job;
    for row in 0..rows {
        for column in 0..len {
            barrier();
            // SAFETY: this is one of the candidates, and its place.
            unsafe {
                let found = from.cast::<Candidate<N>>().add(row * len + column).read();
                I::write(
                    first.offset(pitch * row.cast_signed() + step * column.cast_signed()),
                    found.position,
                );
            }
        }
    }
    false
}
