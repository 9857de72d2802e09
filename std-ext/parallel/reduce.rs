//! Reductions on several threads, with the bits of one.
//!
//! The order of an output's operations depends only on the reduced loops, so outputs can be shared
//! out freely. Where there are too few of them, [`leaves`](super::leaves) shares out their parts.

use core::mem::MaybeUninit;
use core::ptr;

use super::leaves::ByLeaves;
use super::share::{Nest, share};
use crate::nest::{self, Loop, Pointers};
use crate::reduce::Reduction;
use crate::reduce::plan::Plan;
use crate::reduce::run::Serial;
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
            self.reduce_to(dst, op, None, |op, plan| run::<T, Op>(op, plan))?;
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
        unsafe { self.reduce_to(dst.target(), op, Some(axes), |op, plan| run::<T, Op>(op, plan)) }
    }
}

/// # Safety
/// As for `Run::run`.
unsafe fn run<T: Sync, Op: Reduction<T>>(op: Op, plan: &mut Plan<'_>) {
    let parts = super::parts(plan.count * nest::count(plan.kept) * size_of::<T>());
    let plentiful =
        |level: &Loop<2>| level.len / parts * level.step[0].unsigned_abs() >= SHARE_BYTES;
    // SAFETY: passed on from the caller. The elements are `Sync`, and the outputs `Send`.
    unsafe {
        if parts == 1 {
            op.run(plan, Serial);
        } else if plan.run.len >= LONG_RUN && !plan.kept.iter().any(plentiful) {
            op.run(plan, ByLeaves { parts });
        } else {
            by_outputs(plan, parts, &|part| op.run(part, Serial));
        }
    }
}

/// Calls `work`, on the pool, with up to `parts` plans that share out `plan`'s outputs.
///
/// # Safety
/// Other threads must be allowed to read the plan's elements and to write its outputs.
pub unsafe fn by_outputs(plan: &Plan<'_>, parts: usize, work: &(dyn Fn(&mut Plan<'_>) + Sync)) {
    // A shared nest has its output first.
    let turn = |level: &mut Loop<2>| level.step.reverse();
    let mut kept = Nest::from_slice(plan.kept);
    kept.iter_mut().for_each(turn);
    let Plan { run, count, reduces, doubtful, first: [src, dst], .. } = *plan;
    let (outer, origin) = (&*plan.outer, plan.origin.addr());
    let part = |kept: &mut [Loop<2>], [dst, src]: Pointers<2>| {
        kept.iter_mut().for_each(turn);
        let (mut outer, mut first) = (Nest::from_slice(outer), [src, dst]);
        let (kept, origin) =
            (nest::simplify(kept, &mut first), ptr::without_provenance_mut(origin));
        work(&mut Plan { run, outer: &mut outer, kept, first, origin, count, reduces, doubtful });
    };
    // SAFETY: passed on from the caller; no two iterations of `kept` have the same output.
    unsafe { share(&mut kept, [dst, src], parts, &part) }
}
