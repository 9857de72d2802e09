//! Reusing the compiling of a program for inputs that differ from its own only in lengths.
//!
//! If lengths that were equal still are, and only ones that were 1 are 1, then every shape changes by the
//! same substitution. What broadcast still does, and the same values fuse.

use super::fuse::gains_by_folding;
use super::plan::{Core, Home, Layout, Plan, Value};
use crate::Error;
use crate::layout::{DimsMut, check};
use crate::program::capacity::{Axes, Capacity, List, NODES};
use crate::program::ir::{Expr, Id, NONE, Op, Recorded, at, at_mut};

/// A node that repeats another is found by a search, which in a longer graph would cost more than compiling.
const MOST_NODES: usize = 128;

/// Fills a `core` that has only its inputs, and empty `layouts`, as the first two passes would. Returns the
/// most bytes that a step visits; or `None`, with the two in any state, if `model` is of no use.
///
/// It is of use if the graph is the same but for its scalars, and has no views but a normalisation's.
pub fn refit<C: Capacity>(
    core: &mut Core<C>,
    layouts: &mut C::Nodes<Layout<C>>,
    (graph, output): (&[Expr<C>], Id),
    model: Plan<'_, C>,
    size: usize,
) -> Result<Option<usize>, Error> {
    let Some(graph) = graph.get(..=output as usize).filter(|graph| {
        graph.len() <= MOST_NODES && differ_only_in_lengths(model.core, core, size)
    }) else {
        return Ok(None);
    };
    core.values.assign(NODES, &model.core.values)?;
    layouts.assign(NODES, model.layouts)?;
    (core.output, core.remade, core.slabs, core.room) =
        (model.core.output, model.core.remade, model.core.slabs, model.core.room);

    // Each node's value, or `NONE` if it has none. Values come in the order of their first nodes.
    let (mut values, mut next) = (C::Nodes::<Id>::default(), 0);
    for Expr { op, operands, .. } in graph {
        let mut known = *operands;
        for operand in known.iter_mut().take_while(|operand| **operand != NONE) {
            // No value has this operand.
            *operand = Id::min(*at(&values, *operand)?, NONE - 1);
        }
        let is_it = |id: &Id| {
            let value = core.values.get(*id as usize);
            value.is_some_and(|value| {
                value.operands == known && is_recorded_as(model, value, *id, op)
            })
        };
        // Scalars may have become equal, and are then one value.
        let mut found = if let Recorded::Scalar(_) = op {
            (0..=next).find(is_it)
        } else {
            (0..=next).rev().find(is_it)
        };
        if let (None, &Recorded::Scalar(new), Some(Value { op: Op::Scalar(old), .. })) =
            (found, op, core.values.get_mut(next as usize))
        {
            (*old, found) = (new, Some(next));
        }
        if found == Some(next) {
            lay_out(core, layouts, model, next, op, size)?;
            next = next.wrapping_add(1);
        }
        values.add(NODES, found.unwrap_or(NONE))?;
    }
    if values.last() != Some(&core.output) || next as usize != core.values.len() {
        return Ok(None);
    }

    let (plan, mut largest) = (core.plan(layouts), 0);
    for ((_, new), (_, old)) in
        plan.values().zip(model.values()).filter(|((_, new), _)| new.op.computes())
    {
        if gains_by_folding(plan, new, size) != gains_by_folding(model, old, size) {
            return Ok(None);
        }
        if new.home != Home::Block {
            largest = plan.domain(new).count().saturating_mul(size).max(largest);
        }
    }
    Ok(Some(largest))
}

/// Each length of the inputs of `old`, beside that of `new`.
#[inline]
fn lengths<'a, C: Capacity>(
    old: &'a Core<C>,
    new: &'a Core<C>,
) -> impl Iterator<Item = (&'a usize, &'a usize)> {
    old.inputs
        .iter()
        .zip(new.inputs.iter())
        .flat_map(|(old, new)| old.axes.dims().shape.iter().zip(new.axes.dims().shape))
}

#[inline]
fn substitute<C: Capacity>(old: &Core<C>, new: &Core<C>, len: usize) -> usize {
    if len == 1 {
        1
    } else {
        lengths(old, new).find(|pair| *pair.0 == len).map_or(len, |pair| *pair.1)
    }
}

fn differ_only_in_lengths<C: Capacity>(old: &Core<C>, new: &Core<C>, size: usize) -> bool {
    old.inputs.len() == new.inputs.len()
        && old.inputs.iter().zip(new.inputs.iter()).all(|(old, new)| {
            // A map may share the layout of an input that is row-major.
            let (a, b) = (old.axes.dims(), new.axes.dims());
            (old.stored, a.rank(), a.is_row_major(size))
                == (new.stored, b.rank(), b.is_row_major(size))
        })
        && lengths(old, new).all(|(&a, &b)| {
            a != 0 && b != 0 && (a == 1) == (b == 1) && substitute(old, new, a) == b
        })
}

/// Whether `value`, which has the same operands, is what a node of this `op` would have been in the model.
#[inline]
fn is_recorded_as<C: Capacity>(model: Plan<'_, C>, value: &Value, id: Id, op: &Recorded) -> bool {
    match (*op, value.op) {
        (Recorded::Input(index), Op::Input(own, _)) => index == own,
        (Recorded::Scalar(constant), Op::Scalar(own)) => constant == own,
        (Recorded::Map(formula), Op::Map(own)) => core::ptr::eq(formula, own) || formula == own,
        (Recorded::Reduce { method, options, highest, kept }, Op::Reduce(own)) => {
            let rank = model.domain(value).rank();
            method == own
                && options == model.options(value)
                && highest.is_none_or(|axis| axis < rank)
                && kept == (model.dims(value).rank() == rank)
        }
        (Recorded::Plane { axis, plane }, Op::View(..)) => {
            // The value itself may have a new offset by now.
            let (moments, Some(Value { op: Op::View(offset, _), .. })) =
                (model.domain(value), model.get(id))
            else {
                return false;
            };
            let others = moments
                .axes()
                .map(|(at, len, stride)| if at == axis { (at, 1, 0) } else { (at, len, stride) });
            moments.axis(axis).is_ok_and(|(_, stride)| *offset == stride.wrapping_mul(plane.into()))
                && others.eq(model.dims(value).axes())
        }
        _ => false,
    }
}

/// Gives the value at `id`, which `op` has made, its new layout if it is the first to have that.
#[inline]
fn lay_out<C: Capacity>(
    core: &mut Core<C>,
    layouts: &mut [Layout<C>],
    model: Plan<'_, C>,
    id: Id,
    op: &Recorded,
    size: usize,
) -> Result<(), Error> {
    let value = *at(&core.values, id)?;
    let shares =
        |&operand: &Id| model.get(operand).is_some_and(|operand| operand.layout == value.layout);
    if matches!(value.op, Op::Input(..) | Op::Scalar(_)) || value.operands.iter().any(shares) {
        return Ok(());
    }
    let number = value.layout.wrapping_sub(core.inputs.len() as Id);
    if let Recorded::Plane { axis, plane } = *op {
        let mut axes = C::Axes::copy_of(core.plan(layouts).domain(&value))?;
        let offset = super::resolve::keep_plane(axes.dims_mut(), axis, plane);
        (at_mut(layouts, number)?.axes, at_mut(&mut core.values, id)?.op) =
            (axes, Op::View(offset, value.op.stored()));
        return Ok(());
    }
    let Layout { axes, options } = at_mut(layouts, number)?;
    let (DimsMut { shape, strides }, has_planes) =
        (axes.dims_mut(), matches!(value.op, Op::Reduce(method) if method.planes > 1));
    for (_, len) in
        shape.iter_mut().enumerate().filter(|&(axis, _)| !(has_planes && options.reduces(axis)))
    {
        *len = substitute(model.core, core, *len);
    }
    check::row_major(shape, strides, size, check::count(shape, size)?)
}
