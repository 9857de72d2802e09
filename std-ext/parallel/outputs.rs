//! Sharing out the outputs of a reduction.

use core::ptr;

use super::share::{Nest, share};
use crate::nest::{self, Loop, Pointers};
use crate::reduce::Plan;

/// Calls `work`, on the pool, with up to `parts` plans that share out `plan`'s outputs.
///
/// # Safety
/// Other threads must be allowed to read the plan's elements and to write its outputs.
pub unsafe fn by_outputs(plan: &Plan<'_>, parts: usize, work: &(dyn Fn(&mut Plan<'_>) + Sync)) {
    // A shared nest has its output first.
    let turn = |level: &mut Loop<2>| level.step.reverse();
    let mut kept = Nest::from_slice(plan.kept);
    kept.iter_mut().for_each(turn);
    let Plan { run, count, reduces, suits_lanes, doubtful, first: [src, dst], .. } = *plan;
    let (outer, origin) = (&*plan.outer, plan.origin.addr());
    let part = |kept: &mut [Loop<2>], [dst, src]: Pointers<2>| {
        kept.iter_mut().for_each(turn);
        let (mut outer, mut first) = (Nest::from_slice(outer), [src, dst]);
        let (kept, origin) =
            (nest::simplify(kept, &mut first), ptr::without_provenance_mut(origin));
        work(&mut Plan {
            run,
            outer: &mut outer,
            kept,
            first,
            origin,
            count,
            reduces,
            suits_lanes,
            doubtful,
        });
    };
    // SAFETY: passed on from the caller; no two iterations of `kept` have the same output.
    unsafe { share(&mut kept, [dst, src], parts, &part) }
}
