//! The first pass of compiling: gives each needed node of a graph a checked layout, turns every
//! permutation, slice, reshape and broadcast into a view, and keeps one of each set of equal nodes.
#![forbid(unsafe_code)]
#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

use core::hash::Hash;
use core::iter::repeat_n;

use hash32::{FnvHasher, Hasher};

use super::plan::Value;
use crate::Error;
use crate::layout::{Dims, DimsMut, Slice, check, transform};
use crate::program::capacity::{AXES, Capacity, List, NODES};
use crate::program::ir::{Expr, Id, NONE, Op, OwnedDims, Recorded, at, at_mut, require_layout};

/// Fills `values` with what `output` needs, for elements of `size` bytes, and returns its place there.
///
/// Afterwards every view lies within the value under it, and the operands of each map broadcast to
/// its shape.
pub fn resolve<C: Capacity>(
    graph: &[Expr<C, Recorded>],
    output: Id,
    inputs: &[OwnedDims<C>],
    size: usize,
    values: &mut C::Nodes<Value<C>>,
) -> Result<Id, Error> {
    // For each node, `NONE` unless it is needed; and then its value.
    let mut ids = C::Nodes::<Id>::default();
    ids.add_all(NODES, repeat_n(NONE, graph.len().min(output)).chain([0]))?;
    for (id, expr) in (0..ids.len()).zip(graph).rev() {
        if *at(&ids, id)? != NONE {
            for operand in expr.operands.into_iter().filter(|&operand| operand != NONE) {
                *at_mut(&mut ids, operand)? = 0;
            }
        }
    }

    let mut resolver = Resolver { inputs, size, values, buckets: Default::default() };
    resolver.buckets.add_all(NODES, repeat_n(NONE, ids.len()))?;
    for (id, expr) in (0..ids.len()).zip(graph) {
        if *at(&ids, id)? != NONE {
            let operands = expr.operands.map(|operand| ids.get(operand).copied().unwrap_or(NONE));
            *at_mut(&mut ids, id)? = resolver.value_of(expr.op, operands, expr.layout.dims())?;
        }
    }
    at(&ids, output).copied()
}

struct Resolver<'a, C: Capacity> {
    inputs: &'a [OwnedDims<C>],
    size: usize,
    values: &'a mut C::Nodes<Value<C>>,
    /// A hash table of the values, chained through their `next`. heapless's maps would store each
    /// key again, and take only powers of two as capacities.
    buckets: C::Nodes<Id>,
}

impl<C: Capacity> Resolver<'_, C> {
    fn value_of(&mut self, op: Recorded, operands: [Id; 2], list: Dims<'_>) -> Result<Id, Error> {
        let ([source, _], size, shape) = (operands, self.size, list.shape);
        let op = match op {
            Recorded::Op(op) => op,
            Recorded::Permute => {
                return self.view(source, list, |old, new| transform::permute(old, new, shape));
            }
            Recorded::Broadcast => {
                return self
                    .view(source, list, |old, new| transform::broadcast(old, new, shape, size));
            }
            Recorded::Reshape => {
                match self.view(source, list, |old, new| transform::reshape(old, new, shape, size))
                {
                    Err(Error::NeedsCopy { .. }) => Op::Copy,
                    result => return result,
                }
            }
            Recorded::Slice { axis, rank, slice } => {
                let old = at(self.values, source)?.expr.layout.clone();
                check::same_rank(old.dims().rank(), rank)?;
                let mut slices = C::Local::default();
                slices.add_all(
                    AXES,
                    (0..rank).map(|at| if at == axis { slice } else { Slice::ALL }),
                )?;
                return self
                    .view(source, old.dims(), |old, new| transform::slice(old, new, &slices));
            }
            Recorded::Expect(input) => {
                return require_layout(input, list, self.dims(source)?).map(|()| source);
            }
            Recorded::After => return Ok(source),
        };
        self.lay_out(op, operands, list)
    }

    /// The value of an operation that a program keeps, with the layout of its result.
    fn lay_out(&mut self, op: Op, operands: [Id; 2], list: Dims<'_>) -> Result<Id, Error> {
        let ([source, _], size) = (operands, self.size);
        let layout = match op {
            Op::Input(index) => {
                let (expected, actual) = (index.saturating_add(1), self.inputs.len());
                self.inputs.get(index).ok_or(Error::InputCount { expected, actual })?.clone()
            }
            Op::Scalar(_) => OwnedDims::new([], &[])?,
            Op::Map(_) => self.broadcast_together(operands)?.row_major(size)?,
            Op::Reduce(_, axes) => {
                let old = self.dims(source)?;
                axes.check(old.rank())?;
                let new = old.axes().filter_map(|(axis, len, _)| {
                    if axes.has(axis) { axes.kept.then_some(1) } else { Some(len) }
                });
                OwnedDims::new(new, &[])?.row_major(size)?
            }
            Op::Copy => OwnedDims::copy_of(list)?.row_major(size)?,
            // A called program's view. Its `Expect`s have shown that it fits the operand here too.
            Op::View(offset) => return self.view(source, list, |_, _| Ok(offset)),
        };
        self.intern(Expr { op, operands, layout })
    }

    fn dims(&self, id: Id) -> Result<Dims<'_>, Error> {
        Ok(at(self.values, id)?.dims())
    }

    fn broadcast_together(&self, [a, b]: [Id; 2]) -> Result<OwnedDims<C>, Error> {
        let a = self.dims(a)?;
        let b = self.values.get(b).map_or(a, Value::dims);
        let rank = a.rank().max(b.rank());
        let mut new = OwnedDims::new(repeat_n(1, rank), &[])?;
        for (axis, len) in (0..rank).zip(new.dims_mut().shape).rev() {
            *len = Dims::broadcast_len(&[a, b], rank, axis)?;
        }
        Ok(new)
    }

    /// Applies one of the [`transform`]s, which receives `start` as the new layout.
    fn view(
        &mut self,
        source: Id,
        start: Dims<'_>,
        transform: impl FnOnce(Dims<'_>, DimsMut<'_>) -> Result<isize, Error>,
    ) -> Result<Id, Error> {
        let mut layout = OwnedDims::copy_of(start)?;
        let offset = transform(self.dims(source)?, layout.dims_mut())?;
        self.view_at(source, offset, layout)
    }

    fn view_at(
        &mut self,
        source: Id,
        offset: isize,
        mut layout: OwnedDims<C>,
    ) -> Result<Id, Error> {
        let DimsMut { shape, strides } = layout.dims_mut();
        let occupied = check::normalise(shape, strides);
        let Expr { op, operands: [under, _], .. } = at(self.values, source)?.expr;
        let (base, offset) = if let Op::View(inner) = op {
            (under, inner.wrapping_add(offset))
        } else {
            (source, offset)
        };
        let offset = if occupied { offset } else { 0 };
        if offset == 0 && layout.dims().difference(self.dims(base)?).is_none() {
            return Ok(base);
        }
        self.intern(Expr { op: Op::View(offset), operands: [base, NONE], layout })
    }

    /// The value that equals `expr`, which is added if there is none.
    fn intern(&mut self, expr: Expr<C>) -> Result<Id, Error> {
        let mut hasher = FnvHasher::default();
        expr.hash(&mut hasher);
        // FNV's low bits mix poorly, so the high ones are folded in.
        let hash = hasher.finish32() ^ hasher.finish32() >> 16;
        let bucket = (hash as usize).checked_rem(self.buckets.len()).unwrap_or(0);
        let head = at_mut(&mut self.buckets, bucket)?;
        let mut id = *head;
        while let Some(value) = self.values.get(id) {
            if value.expr == expr {
                return Ok(id);
            }
            id = value.next;
        }
        let next = core::mem::replace(head, self.values.len());
        self.values.add(NODES, Value::new(expr, next))?;
        Ok(*head)
    }
}
