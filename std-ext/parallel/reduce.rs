//! Reductions on several threads, with the bits of one.
//!
//! The order of an output's operations depends only on the reduced loops, so outputs can be shared
//! out freely. Where there are too few of them, [`leaves`](super::leaves) shares out their parts.

use core::mem::MaybeUninit;

use super::leaves::by_leaves;
use super::outputs::by_outputs;
use crate::nest::{self, Loop};
use crate::reduce::{Executor, Plan, Reduction};
use crate::view::Target;
use crate::{Destination, Error, Rank, ViewOf};

/// A thread should have about a page of the source to itself at a time.
const SHARE_BYTES: usize = 4096;
/// Shorter runs make so many leaves that joining them would take most of the time.
const LONG_RUN: usize = 64;

impl<T: Sync, R: Rank> ViewOf<'_, T, R> {
    /// [`reduce`](Self::reduce) on the current rayon pool, with the same bits and errors.
    ///
    /// ```
    /// use stridekit::{View, reduce::Sum};
    ///
    /// let data = vec![0.1f32; 1 << 20];
    /// let view = View::new(&data, [1024, 1024])?;
    /// assert_eq!(view.par_reduce(Sum)?.to_bits(), view.reduce(Sum)?.to_bits());
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn par_reduce<Op: Reduction<T>>(&self, op: Op) -> Result<Op::Output, Error> {
        let mut result = MaybeUninit::uninit();
        let dst = Target::flat(core::slice::from_mut(&mut result));
        // SAFETY: `result` is a place for the one output, and after `Ok` that has been written.
        unsafe {
            self.reduce_to(dst, op, None, |op, plan| make_passes::<T, Op>(op, plan))?;
            Ok(result.assume_init())
        }
    }

    /// [`reduce_into`](Self::reduce_into) on the current rayon pool, with the same bits and errors.
    ///
    /// Below 1 MiB it stays on the calling thread. With few outputs it allocates, for partial
    /// results, up to a few values for every 64 elements; if that fails, it uses one thread.
    pub fn par_reduce_into<Op: Reduction<T>>(
        &self,
        dst: &mut (impl Destination<Op::Output> + ?Sized),
        op: Op,
        axes: &[usize],
    ) -> Result<(), Error> {
        // SAFETY: a destination's elements are `Op::Output`s.
        unsafe {
            self.reduce_to(dst.target(), op, Some(axes), |op, plan| make_passes::<T, Op>(op, plan))
        }
    }
}

/// # Safety
/// As for the reduction's own `make_passes`.
#[inline]
unsafe fn make_passes<T: Sync, Op: Reduction<T>>(op: Op, plan: &mut Plan<'_>) {
    // SAFETY: passed on from the caller. The elements are `Sync`, and the outputs `Send`.
    unsafe { share(plan, size_of::<T>(), &|plan, on| op.make_passes(plan, on)) }
}

/// Calls `make_passes` with plans that together have the outputs of `plan`, whose elements are `size` bytes.
///
/// # Safety
/// Other threads must be allowed to read the plan's elements and to write its outputs.
unsafe fn share(
    plan: &mut Plan<'_>,
    size: usize,
    make_passes: &(dyn Fn(&mut Plan<'_>, Executor) + Sync),
) {
    let parts = super::parts(plan.count * nest::count(plan.kept) * size);
    let plentiful =
        |level: &Loop<2>| level.len / parts * level.step[0].unsigned_abs() >= SHARE_BYTES;
    if parts == 1 {
        make_passes(plan, Executor::SERIAL);
    } else if plan.run.len >= LONG_RUN && !plan.kept.iter().any(plentiful) {
        // SAFETY: it gets only this plan, whose long run has elements that other threads may read.
        make_passes(plan, unsafe { Executor::shared(by_leaves, parts) });
    } else {
        // SAFETY: passed on from the caller.
        unsafe { by_outputs(plan, parts, &|part| make_passes(part, Executor::SERIAL)) };
    }
}
