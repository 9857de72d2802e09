//! From a graph and the layouts of its inputs to a [`Plan`], in four passes. None knows the element type.
#![forbid(unsafe_code)]

pub mod plan;

mod fuse;
mod resolve;
mod scratch;
mod slabs;
mod verify;

pub use plan::Plan;

use super::capacity::Capacity;
use super::ir::{Expr, Id, Recorded};
use crate::Error;

/// Fills a `plan` that has only its inputs with the work for `output`, on elements of `size` bytes.
#[inline]
pub fn compile<C: Capacity>(
    plan: &mut Plan<C>,
    graph: &[Expr<C, Recorded>],
    output: Id,
    size: usize,
) -> Result<(), Error> {
    plan.output = resolve::resolve(graph, output, &plan.inputs, size, &mut plan.values)?;
    fuse::fuse(&mut plan.values, plan.output, size)?;
    plan.slabs = slabs::choose(&mut plan.values, plan.output, size)?;
    plan.room = scratch::place(&mut plan.values, plan.output, plan.slabs, size)?;
    if cfg!(debug_assertions) {
        verify::scratch(plan, size)?;
    }
    Ok(())
}
