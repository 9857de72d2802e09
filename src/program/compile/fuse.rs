//! The second pass of compiling: decides which values are steps, and gives each its chain.
#![forbid(unsafe_code)]
#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

use core::iter::repeat_n;

use super::plan::{Home, Value};
use crate::Error;
use crate::program::capacity::{Capacity, List, NODES};
use crate::program::ir::{Id, NONE, Op, at, at_mut};
use crate::program::kernel::rows::Role;
use crate::reduce::Kind;

/// A map joins a chain if all that read it are maps in that chain, and have as many elements.
/// So nothing is computed twice. Every offset in a [`Home`] is left at 0.
///
/// A computed value with no elements never runs, and so needs none of its operands. That is why a
/// reduction that has no value, such as the maximum in a softmax of empty rows, is refused only here.
pub fn fuse<C: Capacity>(values: &mut [Value<C>], output: Id, size: usize) -> Result<(), Error> {
    // For each value, the step that makes it, or `NONE` while nothing is known to need it.
    let mut steps = C::Nodes::<Id>::default();
    steps.add_all(NODES, repeat_n(NONE, values.len()))?;
    *at_mut(&mut steps, output)? = output;

    for value in values.iter_mut() {
        value.term = matches!(value.expr.op, Op::Map(formula) if formula.role == Role::Product);
    }

    for id in (0..values.len()).rev() {
        let (step, value) = (*at(&steps, id)?, at(values, id)?);
        if step == NONE {
            continue;
        }
        let (op, count) = (value.expr.op, value.dims().count());
        if let (Op::Reduce(reducer, axes), [source, _]) = (op, value.expr.operands)
            && reducer.method.kind != Kind::Total
            && let Some((axis, ..)) =
                at(values, source)?.dims().axes().find(|&(axis, len, _)| len == 0 && axes.has(axis))
        {
            return Err(Error::EmptyAxis { axis });
        }
        for operand in if count == 0 && op.computes() { [NONE; 2] } else { value.expr.operands } {
            let (Some(read), Some(maker)) = (values.get_mut(operand), steps.get_mut(operand))
            else {
                continue;
            };
            let joins = matches!((op, read.expr.op), (Op::Map(_), Op::Map(_)))
                && read.dims().count() == count
                && (*maker == NONE || *maker == step);
            read.term &= matches!(op, Op::Map(formula) if formula.role == Role::Sum);
            *maker = if joins { step } else { operand };
        }
        if op.computes() {
            let next = core::mem::replace(&mut at_mut(values, step)?.first, id);
            let value = at_mut(values, id)?;
            value.next = next;
            value.home = if step != id {
                Home::Block(0)
            } else if id == output && matches!(op, Op::Map(_) | Op::Reduce(..)) {
                // A copy may reshape, which only a row-major destination would allow.
                Home::Output
            } else {
                Home::Scratch(0)
            };
        }
    }

    for id in 0..values.len() {
        let step = at(values, id)?;
        let count = step.dims().count();
        let flat = step
            .reads(values)
            .map(Value::dims)
            .all(|read| read.count() == 1 || (read.count() == count && read.is_row_major(size)));
        let in_chain = |id: Id| values.get(id).is_some_and(Value::is_block);
        let term = step.term && in_chain(id) && !step.expr.operands.into_iter().any(in_chain);
        let value = at_mut(values, id)?;
        (value.flat, value.term) = (flat, term);
    }
    Ok(())
}
