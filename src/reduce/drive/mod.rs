//! The drivers, which walk a plan's loops and hand dense pieces to kernels.
//!
//! They know sizes and strides, but no type or operation, so they are compiled once, with the crate.
//! Bare metal uses only [`plan`], and walks it with the kernels' own typed calls.

pub mod plan;

pub mod access;
pub mod route;
pub mod table;

pub mod levels;

mod across;
mod along;
mod brief;
mod grid;

use self::plan::Plan;
use self::route::Route;
use self::table::Pass;

/// Writes every output of `plan`, and sets `doubtful` if one must be redone. It may reorder `kept`.
///
/// # Safety
/// The reduction contract, for the pass's elements and outputs. If the pass is centred, each output
/// must start with its centre. Only a fold may have a count of 0.
#[inline(never)]
pub unsafe fn make_pass(pass: Pass<'_>, plan: &mut Plan<'_>) {
    let (kernels, total) = (pass.table.kernels, pass.table.total);
    debug_assert!(
        kernels.subtotal <= total && (!pass.table.needs.is_ordered() || kernels.lane == total)
    );
    let lone_search = pass.table.needs.searches() && plan.outer.is_empty() && plan.run.len > 1;
    debug_assert!(!lone_search || plan.origin.is_null() && plan.run.step[1] == 1);
    // SAFETY: the caller vouches for the plan, and the route for what each driver asks besides.
    unsafe {
        if plan.count == 0 {
            return along::write_identities(pass, plan);
        }
        let route = if pass.strided { Route::Single } else { pass.table.needs.route(plan) };
        let vectors = match route {
            Route::Along(direction) => kernels.along[direction as usize].as_ref(),
            Route::Across { lanes } if across::walk_strips(pass, plan, lanes, None).is_some() => {
                return;
            }
            Route::Compacted { lanes, channels }
                if across::walk_strips(pass, plan, lanes, Some(channels)).is_some() =>
            {
                return;
            }
            Route::Brief(reading) if brief::walk_blocks(pass, plan, reading).is_some() => return,
            _ => None,
        };
        along::walk_runs(pass, plan, vectors);
    }
}
