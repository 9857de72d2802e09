//! The first pass of compiling: gives each needed node of a graph a checked layout, turns every
//! permutation, slice, reshape and broadcast into a view, and keeps one of each set of equal nodes.

use core::iter::repeat_n;

use super::plan::{Core, Home, Layout, Plan, Value};
use crate::Error;
use crate::layout::{Dims, DimsMut, Slice, check, transform};
use crate::program::capacity::{AXES, Axes, Capacity, List, NODES};
use crate::program::input::LayoutRef;
use crate::program::ir::{
    Expr, Id, NONE, Op, Operands, Options, Recorded, at, at_mut, ids, only, require_layout,
};
use crate::program::kernel::formula::Formula;
use crate::program::kernel::reducer::Method;
use crate::program::stored::Stored;

/// Fills the values and `layouts` with what `output` needs, and returns its place there.
///
/// Afterwards every view lies within the value under it, the operands of each map broadcast to its
/// shape, and the output and what each reduction reads are of the program's own type.
pub fn resolve<C: Capacity>(
    core: &mut Core<C>,
    layouts: &mut C::Nodes<Layout<C>>,
    graph: &[Expr<C>],
    output: Id,
    size: usize,
    cast: &'static Formula,
) -> Result<Id, Error> {
    // For each node, `NONE` unless it is needed; and then its value.
    let mut values = C::Nodes::<Id>::default();
    values.add_all(NODES, repeat_n(NONE, graph.len().min(output as usize)).chain([0]))?;
    for (id, expr) in ids(&values).zip(graph).rev() {
        if *at(&values, id)? != NONE {
            for operand in expr.operands {
                values.get_mut(operand as usize).into_iter().for_each(|needed| *needed = 0);
            }
        }
    }

    let mut buckets = C::Nodes::<Id>::default();
    buckets.add_all(NODES, repeat_n(NONE, values.len()))?;
    let mut resolver = Resolver { core, layouts, size, cast, buckets: &mut buckets };
    for (id, expr) in ids(&values).zip(graph) {
        if *at(&values, id)? != NONE {
            let operands = expr.operands.map(|id| values.get(id as usize).copied().unwrap_or(NONE));
            *at_mut(&mut values, id)? = resolver.value_of(&expr.op, operands, expr.list.dims())?;
        }
    }
    resolver.of_own_type(*at(&values, output)?)
}

struct Resolver<'a, C: Capacity> {
    core: &'a mut Core<C>,
    layouts: &'a mut C::Nodes<Layout<C>>,
    size: usize,
    cast: &'static Formula,
    /// A hash table of the values, chained through their `next`. heapless's maps would store each
    /// key again, and take only powers of two as capacities.
    buckets: &'a mut [Id],
}

/// The layout of a value that is about to be added.
enum Laid<'a, C: Capacity> {
    As(Id),
    Anew(&'a C::Axes, Options),
}

impl<C: Capacity> Resolver<'_, C> {
    fn value_of(&mut self, op: &Recorded, operands: Operands, list: Dims<'_>) -> Result<Id, Error> {
        let ([source, ..], shape) = (operands, list.shape);
        match *op {
            Recorded::Input(index) | Recorded::Planned(Op::Input(index, _), _) => {
                let (expected, actual) = (index.saturating_add(1), self.core.inputs.len());
                let input =
                    self.core.inputs.get(index).ok_or(Error::InputCount { expected, actual })?;
                self.intern(Op::Input(index, input.stored), operands, Laid::As(index as Id))
            }
            Recorded::Scalar(value) | Recorded::Planned(Op::Scalar(value), _) => {
                self.intern(Op::Scalar(value), operands, Laid::As(NONE))
            }
            Recorded::Map(formula) | Recorded::Planned(Op::Map(formula), _) => {
                self.map(formula, operands)
            }
            Recorded::Reduce { method, options, highest, kept } => {
                self.reduce(method, options, source, highest, kept)
            }
            // The `Expect`s of a called program have shown that its layouts fit the operands here too.
            Recorded::Planned(Op::View(offset, _), _) => {
                self.view(source, list, |_, _, _| Ok(offset))
            }
            Recorded::Planned(op @ (Op::Reduce(_) | Op::Copy), options) => {
                self.computed(op, operands, &mut C::Axes::copy_of(list)?, options)
            }
            Recorded::Permute => {
                self.view(source, list, |old, new, _| transform::permute(old, new, shape))
            }
            Recorded::Broadcast => {
                check::count(shape, self.size)?;
                self.view(source, list, |old, new, size| {
                    transform::broadcast(old, new, shape, size)
                })
            }
            Recorded::Reshape => {
                match self
                    .view(source, list, |old, new, size| transform::reshape(old, new, shape, size))
                {
                    Err(Error::NeedsCopy { .. }) => self.computed(
                        Op::Copy,
                        operands,
                        &mut C::Axes::copy_of(list)?,
                        Options::NONE,
                    ),
                    result => result,
                }
            }
            Recorded::Slice { axis, rank, slice } => {
                let old = C::Axes::copy_of(self.dims(source)?)?;
                check::same_rank(old.dims().rank(), rank)?;
                let mut slices = C::Local::default();
                slices.add_all(
                    AXES,
                    (0..rank).map(|at| if at == axis { slice } else { Slice::ALL }),
                )?;
                self.view(source, old.dims(), |old, new, _| transform::slice(old, new, &slices))
            }
            Recorded::Plane { axis, plane } => {
                let mut axes = C::Axes::copy_of(self.dims(source)?)?;
                let offset = keep_plane(axes.dims_mut(), axis, plane);
                self.view_at(source, offset, &mut axes)
            }
            Recorded::Expect(input, stored) => {
                let given =
                    LayoutRef::new(self.dims(source)?, at(&self.core.values, source)?.op.stored());
                require_layout(input, LayoutRef::new(list, stored), given, self.size)
                    .map(|()| source)
            }
            Recorded::After => Ok(source),
        }
    }

    #[inline]
    fn plan(&self) -> Plan<'_, C> {
        self.core.plan(self.layouts)
    }

    #[inline]
    fn dims(&self, id: Id) -> Result<Dims<'_>, Error> {
        Ok(self.plan().dims(at(&self.core.values, id)?))
    }

    fn map(&mut self, formula: &'static Formula, operands: Operands) -> Result<Id, Error> {
        let (plan, first) = (self.plan(), self.dims(operands[0])?);
        let all = operands.map(|id| plan.get(id).map_or(first, |value| plan.dims(value)));
        let rank = all.iter().fold(0, |rank, dims| dims.rank().max(rank));
        let mut axes = C::Axes::zeroed(rank)?;
        for (axis, len) in (0..rank).zip(axes.dims_mut().shape).rev() {
            *len = Dims::broadcast_len(&all, rank, axis)?;
        }
        self.computed(Op::Map(formula), operands, &mut axes, Options::NONE)
    }

    fn of_own_type(&mut self, id: Id) -> Result<Id, Error> {
        let is_own = at(&self.core.values, id)?.op.stored() == Stored::Own;
        if is_own { Ok(id) } else { self.map(self.cast, only(id)) }
    }

    fn reduce(
        &mut self,
        method: &'static Method,
        options: Options,
        source: Id,
        highest: Option<usize>,
        kept: bool,
    ) -> Result<Id, Error> {
        let source = self.of_own_type(source)?;
        let old = self.dims(source)?;
        check::distinct_axes(highest.as_slice(), old.rank())?;
        let lens = || {
            old.axes().filter_map(|(axis, len, _)| {
                if options.reduces(axis) { kept.then_some(method.planes) } else { Some(len) }
            })
        };
        let mut axes = C::Axes::zeroed(lens().fold(0, |rank: usize, _| rank.wrapping_add(1)))?;
        axes.dims_mut().shape.iter_mut().zip(lens()).for_each(|(own, len)| *own = len);
        self.computed(Op::Reduce(method), only(source), &mut axes, options)
    }

    /// Checks the shape of a computed value, and gives it row-major strides.
    fn computed(
        &mut self,
        op: Op,
        operands: Operands,
        axes: &mut C::Axes,
        options: Options,
    ) -> Result<Id, Error> {
        let DimsMut { shape, strides } = axes.dims_mut();
        check::row_major(shape, strides, self.size, check::count(shape, self.size)?)?;
        let plan = self.plan();
        let mut models = operands.iter().filter_map(|&id| plan.get(id));
        let laid = match models.find(|model| plan.dims(model).difference(axes.dims()).is_none()) {
            Some(model) if !matches!(op, Op::Reduce(_)) => Laid::As(model.layout),
            _ => Laid::Anew(&*axes, options),
        };
        self.intern(op, operands, laid)
    }

    /// Applies one of the [`transform`]s, which receives `start` as the new layout, and the size of an element.
    fn view(
        &mut self,
        source: Id,
        start: Dims<'_>,
        transform: impl FnOnce(Dims<'_>, DimsMut<'_>, usize) -> Result<isize, Error>,
    ) -> Result<Id, Error> {
        let mut axes = C::Axes::copy_of(start)?;
        let size = at(&self.core.values, source)?.op.stored().size(self.size);
        let offset = transform(self.dims(source)?, axes.dims_mut(), size)?;
        self.view_at(source, offset, &mut axes)
    }

    fn view_at(&mut self, source: Id, offset: isize, axes: &mut C::Axes) -> Result<Id, Error> {
        let DimsMut { shape, strides } = axes.dims_mut();
        let occupied = check::normalise(shape, strides);
        let Value { op, operands: [under, ..], .. } = *at(&self.core.values, source)?;
        let (base, offset) = if let Op::View(inner, _) = op {
            (under, inner.wrapping_add(offset))
        } else {
            (source, offset)
        };
        let offset = if occupied { offset } else { 0 };
        if offset == 0 && axes.dims().difference(self.dims(base)?).is_none() {
            return Ok(base);
        }
        self.intern(Op::View(offset, op.stored()), only(base), Laid::Anew(axes, Options::NONE))
    }

    /// The value that equals this one, which is added if there is none.
    fn intern(&mut self, op: Op, operands: Operands, laid: Laid<'_, C>) -> Result<Id, Error> {
        let plan = self.core.plan(self.layouts);
        let bucket = hash(&op, operands, &laid).checked_rem(self.buckets.len() as Id).unwrap_or(0);
        let head = at_mut(self.buckets, bucket)?;
        let mut id = *head;
        while let Some(value) = plan.get(id) {
            let alike = |axes: &C::Axes, options| {
                plan.dims(value).difference(axes.dims()).is_none() && plan.options(value) == options
            };
            if (value.operands, value.op) == (operands, op)
                && match laid {
                    Laid::As(layout) => value.layout == layout,
                    Laid::Anew(axes, options) => alike(axes, options),
                }
            {
                return Ok(id);
            }
            id = value.next;
        }
        let layout = match laid {
            Laid::As(layout) => layout,
            Laid::Anew(axes, options) => {
                let number = self.core.inputs.len().checked_add(self.layouts.len());
                self.layouts.add(NODES, Layout { axes: axes.clone(), options })?;
                let number =
                    number.and_then(|number| Id::try_from(number).ok()).filter(|&id| id != NONE);
                number.ok_or(Error::Capacity { what: NODES, capacity: self.layouts.len() })?
            }
        };
        let (next, home) = (core::mem::replace(head, ids(&self.core.values).end), Home::Nowhere);
        let value = Value {
            op,
            operands,
            layout,
            next,
            place: 0,
            home,
            sliced: false,
            berth: 0,
            remade: 0,
        };
        self.core.values.add(NODES, value)?;
        Ok(*head)
    }
}

/// Leaves one position of `axis`, and returns its offset.
#[inline]
pub fn keep_plane(dims: DimsMut<'_>, axis: usize, plane: u8) -> isize {
    let Some((len, stride)) = dims.axes().nth(axis) else { return 0 };
    *len = 1;
    core::mem::take(stride).wrapping_mul(plane.into())
}

/// Of all that can differ among many values. One set of operands has only a few formulas and methods.
#[inline]
fn hash<C: Capacity>(op: &Op, operands: Operands, laid: &Laid<'_, C>) -> u32 {
    let mix = |hash: u32, word: u32| (hash.rotate_left(13) ^ word).wrapping_mul(0x9E37_79B1);
    let wide = |hash: u32, word: u64| mix(mix(hash, word as u32), (word >> 32) as u32);
    let own = match *op {
        Op::Input(index, _) => index as u64,
        Op::Scalar(value) => value.bits(),
        Op::View(offset, _) => offset as u64,
        Op::Map(_) | Op::Reduce(_) | Op::Copy => 0,
    };
    let mut hash = operands.into_iter().fold(wide(0, own), mix);
    if let Laid::Anew(axes, options) = laid {
        hash = wide(hash, options.axes ^ options.parameter.bits().rotate_left(20));
        hash = axes
            .dims()
            .axes()
            .fold(hash, |hash, (_, len, stride)| mix(mix(hash, len as u32), stride as u32));
    }
    hash ^ hash >> 16
}
