//! From a graph and the layouts of its inputs to a [`Plan`], in five passes. None knows the element type.
#![forbid(unsafe_code)]
#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

pub mod plan;

mod fuse;
mod remake;
mod resolve;
mod scratch;
mod slabs;
#[allow(clippy::arithmetic_side_effects, reason = "it runs only with debug assertions")]
mod verify;

pub mod in_place;
mod refit;

pub use plan::{Core, Plan};

use self::plan::Layout;
use super::capacity::{Capacity, List};
use super::ir::{Expr, Id};
use super::kernel::formula::Formula;
use crate::Error;
use crate::simd::HOSTED;

/// Fills a `core` that has only its inputs, and empty `layouts`, with the work for an output of a graph. The
/// elements have `size` bytes, and `cast` is the map that changes none. A `model` of the same type may
/// save time, and changes nothing else.
#[inline]
pub fn compile<C: Capacity>(
    core: &mut Core<C>,
    layouts: &mut C::Nodes<Layout<C>>,
    graph: (&[Expr<C>], Id),
    (size, cast): (usize, &'static Formula),
    model: Option<Plan<'_, C>>,
) -> Result<(), Error> {
    // An error here may be about a node that is not needed.
    let refitted = model
        .filter(|_| HOSTED)
        .and_then(|model| refit::refit(core, layouts, graph, model, size).ok()?);
    let largest = match refitted {
        Some(largest) => largest,
        None => {
            core.values.keep(0);
            layouts.keep(0);
            core.output = resolve::resolve(core, layouts, graph.0, graph.1, size, cast)?;
            fuse::fuse(core, layouts, size)?
        }
    };
    let is_large = largest > plan::SLAB_BYTES;
    if is_large || refitted.is_none() || !core.is_whole() {
        core.make_whole();
        if is_large {
            slabs::choose(core, layouts, size)?;
            remake::choose(core, layouts, size)?;
        }
        scratch::share(core, layouts)?;
    }
    scratch::measure(core, layouts, size);
    if cfg!(debug_assertions) {
        verify::scratch(core.plan(layouts), size)?;
    }
    Ok(())
}
