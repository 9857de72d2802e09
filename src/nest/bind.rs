//! Checking that the operands of an operation fit together, and giving each axis a loop.
//!
//! Every function fills a nest with exactly one slot an axis, last axis first. After `Ok`, walking
//! the nest from each operand's first element reaches only that operand's elements, and reaches
//! each element of the output.

use super::Loop;
use crate::Error;
use crate::layout::{Dims, Slice, check};

/// The layout of a destination.
#[derive(Clone, Copy)]
pub enum Output<'a> {
    Strided(Dims<'a>),
    /// `len` adjacent elements of `size` bytes, which take the result's shape.
    Flat {
        len: usize,
        size: usize,
    },
}

impl Output<'_> {
    /// The number of axes that the destination itself has.
    #[inline]
    pub fn rank(self) -> usize {
        match self {
            Self::Strided(dims) => dims.rank(),
            Self::Flat { .. } => 0,
        }
    }
}

/// Hands out a destination's strides from its last axis to its first, checking each length.
struct Strides<'a> {
    output: Output<'a>,
    /// The axes not handed out yet.
    axes: usize,
    /// The elements in the axes handed out so far.
    count: usize,
}

impl<'a> Strides<'a> {
    #[inline]
    fn new(output: Output<'a>, rank: usize) -> Result<Self, Error> {
        if let Output::Strided(dims) = output {
            check::same_rank(rank, dims.rank())?;
        }
        Ok(Self { output, axes: rank, count: 1 })
    }

    #[inline]
    fn next(&mut self, expected: usize) -> Result<isize, Error> {
        let (axis, inner) = (self.axes.wrapping_sub(1), self.count);
        (self.axes, self.count) = (axis, inner.wrapping_mul(expected));
        match self.output {
            // This wraps only if `finish` fails or the result is empty.
            Output::Flat { size, .. } => Ok(inner.wrapping_mul(size).cast_signed()),
            Output::Strided(dims) => match dims.axis(axis)? {
                (actual, stride) if actual == expected => Ok(stride),
                (actual, _) => Err(Error::ShapeMismatch { view: None, axis, expected, actual }),
            },
        }
    }

    /// Returns the number of elements in the destination.
    #[inline]
    fn finish(self) -> Result<usize, Error> {
        match self.output {
            Output::Flat { len, .. } if len != self.count => {
                Err(Error::LengthMismatch { expected: self.count, actual: len })
            }
            _ => Ok(self.count),
        }
    }
}

/// Writes the byte strides of an output that must have `shape`, a valid one, for operations that
/// make their own nests. Returns the number of elements.
#[inline]
pub fn strides(strides: &mut [isize], output: Output<'_>, shape: &[usize]) -> Result<usize, Error> {
    let mut given = Strides::new(output, shape.len())?;
    for (stride, &len) in strides.iter_mut().zip(shape).rev() {
        *stride = given.next(len)?;
    }
    given.finish()
}

/// The row-major walk over one layout.
#[inline]
pub fn over(nest: &mut [Loop<1>], dims: Dims<'_>) {
    for (level, (_, len, stride)) in nest.iter_mut().zip(dims.axes().rev()) {
        *level = Loop::new(len, [stride]);
    }
}

/// Steps `[output, input]`, which have one shape. Returns the number of elements.
#[inline]
pub fn unary(nest: &mut [Loop<2>], output: Output<'_>, input: Dims<'_>) -> Result<usize, Error> {
    let mut strides = Strides::new(output, input.rank())?;
    for (level, (_, len, stride)) in nest.iter_mut().zip(input.axes().rev()) {
        *level = Loop::new(len, [strides.next(len)?, stride]);
    }
    strides.finish()
}

/// Steps the output and then the `inputs`, broadcasting them to a strided output's shape, or else to
/// each other's. The nest has the highest of all their ranks. Returns the number of elements, which is
/// 0 only if an input is empty.
#[inline]
pub fn broadcast<const K: usize, const INPUTS: usize>(
    nest: &mut [Loop<K>],
    output: Output<'_>,
    inputs: [Dims<'_>; INPUTS],
) -> Result<usize, Error> {
    const { assert!(K.wrapping_sub(INPUTS) == 1) };
    let rank = nest.len();
    let (mut strides, mut empty_axis) = (Strides::new(output, rank)?, None);
    for (level, axis) in nest.iter_mut().zip((0..rank).rev()) {
        let len = match output {
            Output::Strided(dims) => dims.aligned_axis(rank, axis).0,
            Output::Flat { .. } => Dims::common_len(&inputs, rank, axis),
        };
        // Valid shapes can broadcast to one that is not.
        if strides.count.checked_mul(len).is_none_or(|count| count.cast_signed() < 0) {
            return Err(Error::Overflow { axis, len });
        }
        if len == 0 {
            empty_axis = Some(axis);
        }
        let mut steps = [0; K];
        if let [own, others @ ..] = steps.as_mut_slice() {
            for (step, input) in others.iter_mut().zip(&inputs) {
                *step = input.broadcast_stride(rank, axis, len)?;
            }
            *own = strides.next(len)?;
        }
        *level = Loop::new(len, steps);
    }
    match empty_axis {
        Some(axis) if inputs.iter().all(|input| input.count() != 0) => {
            Err(Error::EmptyDestination { axis })
        }
        _ => strides.finish(),
    }
}

/// Steps `[own, input]`, broadcasting the input. The nest has the rank of `own`. Returns the number
/// of elements, as [`broadcast`] does.
#[inline]
pub fn in_place(nest: &mut [Loop<2>], own: Dims<'_>, input: Dims<'_>) -> Result<usize, Error> {
    check::same_rank(own.rank().max(input.rank()), own.rank())?;
    broadcast(nest, Output::Strided(own), [input])
}

/// Steps through the first half of `axis` and, backwards, through the second. Returns the offset at
/// which the second operand starts, unless there is nothing to pair.
#[inline]
pub fn halves(nest: &mut [Loop<2>], dims: Dims<'_>, axis: usize) -> Result<Option<isize>, Error> {
    let (len, stride) = dims.axis(axis)?;
    for (level, (other, len, stride)) in nest.iter_mut().zip(dims.axes().rev()) {
        *level = match other == axis {
            true => Loop::new(len / 2, [stride, stride.wrapping_neg()]),
            false => Loop::new(len, [stride; 2]),
        };
    }
    Ok((super::count(nest) != 0).then(|| stride.wrapping_mul(len.wrapping_sub(1).cast_signed())))
}

/// Steps `[box at to, box that from selects]`, both within `dims`. Returns the offsets at which they
/// start, unless they are empty.
#[inline]
pub fn within(
    nest: &mut [Loop<2>],
    dims: Dims<'_>,
    from: &[Slice],
    to: &[usize],
) -> Result<Option<[isize; 2]>, Error> {
    check::same_rank(dims.rank(), from.len())?;
    check::same_rank(dims.rank(), to.len())?;
    let mut offsets = [0isize; 2];
    for (level, ((axis, len, stride), (slice, &to))) in
        nest.iter_mut().rev().zip(dims.axes().zip(from.iter().zip(to)))
    {
        let (start, count) = slice.resolve(len).ok_or(Error::ZeroStep { axis })?;
        if slice.step() != 1 {
            return Err(Error::SteppedSlice { axis, step: slice.step() });
        }
        if to.saturating_add(count) > len {
            return Err(Error::IndexOutOfRange {
                axis,
                index: to.saturating_add(count.saturating_sub(1)),
                len,
            });
        }
        let moved =
            |offset: isize, position: isize| offset.wrapping_add(position.wrapping_mul(stride));
        offsets = [moved(offsets[0], to.cast_signed()), moved(offsets[1], start)];
        *level = Loop::new(count, [stride; 2]);
    }
    Ok((super::count(nest) != 0).then_some(offsets))
}

/// Steps `[output, input]` from lane to lane along `axis`, and returns the loop along a lane, unless there are no
/// elements.
#[inline(never)] // Its frame is gone before a kernel's is needed.
pub fn lanes(
    nest: &mut [Loop<2>],
    output: Output<'_>,
    input: Dims<'_>,
    axis: usize,
) -> Result<Option<Loop<2>>, Error> {
    input.axis(axis)?;
    let count = unary(nest, output, input)?;
    let lane = nest.iter_mut().rev().nth(axis).map(|lane| core::mem::replace(lane, Loop::ONCE));
    Ok(lane.filter(|_| count != 0))
}

/// Steps `[output, input, indices]`, where the output has the input's shape with that of the indices in place of
/// `axis`, which the input has. One nest has the input's other axes, and one those of the indices. Returns the number
/// of elements.
#[inline(never)] // Its frame is gone before a kernel's is needed.
pub fn take(
    [rest, listed]: [&mut [Loop<3>]; 2],
    output: Output<'_>,
    [input, indices]: [Dims<'_>; 2],
    axis: usize,
) -> Result<usize, Error> {
    let mut strides =
        Strides::new(output, input.rank().wrapping_add(indices.rank()).wrapping_sub(1))?;
    let empty =
        input.axes().any(|(other, len, _)| other != axis && len == 0) || indices.count() == 0;
    let mut next = |len: usize| match strides.count.checked_mul(len) {
        Some(count) if count.cast_signed() >= 0 => strides.next(len),
        _ if empty => strides.next(len),
        _ => Err(Error::Overflow { axis: strides.axes.wrapping_sub(1), len }),
    };
    for (level, (other, len, stride)) in rest.iter_mut().zip(input.axes().rev()) {
        *level = if other == axis { Loop::ONCE } else { Loop::new(len, [next(len)?, stride, 0]) };
        for (level, (_, len, stride)) in
            listed.iter_mut().zip(indices.axes().rev()).filter(|_| other == axis)
        {
            *level = Loop::new(len, [next(len)?, 0, stride]);
        }
    }
    strides.finish()
}

/// Steps `[plain, indexed, indices]` through the shape of the indices, which `plain` has too. `indexed` stays at the
/// start of `axis`, and may be longer on the others. Returns the number of indices.
#[inline(never)] // Its frame is gone before a kernel's is needed.
pub fn along(
    nest: &mut [Loop<3>],
    plain: Output<'_>,
    [indexed, indices]: [Dims<'_>; 2],
    axis: usize,
) -> Result<usize, Error> {
    check::same_rank(indexed.rank(), indices.rank())?;
    let mut strides = Strides::new(plain, indices.rank())?;
    for (level, (other, len, stride)) in nest.iter_mut().zip(indices.axes().rev()) {
        let step = match indexed.axis(other)? {
            _ if other == axis => 0,
            (most, step) if len <= most => step,
            (most, _) => {
                return Err(Error::ShapeMismatch {
                    view: None,
                    axis: other,
                    expected: most,
                    actual: len,
                });
            }
        };
        *level = Loop::new(len, [strides.next(len)?, step, stride]);
    }
    strides.finish()
}

/// Steps `[input, values, positions]` from lane to lane along `axis`, and returns the loop along a lane of the two
/// outputs. They have the input's shape but for its length, which they tell.
#[inline(never)] // Its frame is gone before a kernel's is needed.
pub fn top(
    nest: &mut [Loop<3>],
    outputs: [Output<'_>; 2],
    input: Dims<'_>,
    axis: usize,
) -> Result<Loop<2>, Error> {
    let (mut values, mut positions) =
        (Strides::new(outputs[0], input.rank())?, Strides::new(outputs[1], input.rank())?);
    let k = match outputs {
        [Output::Strided(dims), _] | [_, Output::Strided(dims)] => dims.axis(axis)?.0,
        [Output::Flat { len, .. }, _] => {
            let lanes = input
                .axes()
                .filter(|(other, ..)| *other != axis)
                .fold(1usize, |lanes, (_, len, _)| lanes.saturating_mul(len));
            len.checked_div(lanes).unwrap_or(0)
        }
    };
    let mut places = Loop::ONCE;
    for (level, (other, len, stride)) in nest.iter_mut().zip(input.axes().rev()) {
        if other != axis {
            *level = Loop::new(len, [stride, values.next(len)?, positions.next(len)?]);
        } else if k <= len {
            (*level, places) = (Loop::ONCE, Loop::new(k, [values.next(k)?, positions.next(k)?]));
        } else {
            return Err(Error::TooFewElements { axis, k, len });
        }
    }
    values.finish().and(positions.finish()).map(|_| places)
}

/// The two nests of a reduction.
pub struct Split<'a> {
    /// Steps `[input, position]`, where the position counts the reduced elements in row-major order.
    pub reduced: &'a mut [Loop<2>],
    /// Steps `[input, output]`.
    pub kept: &'a mut [Loop<2>],
    /// The first reduced axis of length 0, if there is one.
    pub empty_axis: Option<usize>,
}

/// Separates the reduced `axes` of `input`, or all of them for `None`, from the kept ones. A
/// strided output either drops the reduced axes or has length 1 there.
#[inline]
#[expect(
    clippy::manual_contains,
    reason = "`contains` is unrolled for long slices, at a cost in flash"
)]
pub fn reduction<'a>(
    nest: &'a mut [Loop<2>],
    output: Output<'_>,
    input: Dims<'_>,
    axes: Option<&[usize]>,
) -> Result<Split<'a>, Error> {
    let rank = input.rank();
    check::distinct_axes(axes.unwrap_or_default(), rank)?;
    let (reduced, kept) = nest.split_at_mut(axes.map_or(rank, <[usize]>::len).min(nest.len()));
    let keeps_rank = output.rank() == rank;
    let mut strides = Strides::new(output, if keeps_rank { rank } else { kept.len() })?;

    let (mut reduced_slots, mut kept_slots) = (reduced.iter_mut(), kept.iter_mut());
    let (mut position, mut empty_axis) = (1usize, None);
    for (axis, len, stride) in input.axes().rev() {
        let (slot, step) = if axes.is_none_or(|axes| axes.iter().any(|&named| named == axis)) {
            if keeps_rank {
                strides.next(1)?;
            }
            if len == 0 {
                empty_axis = Some(axis);
            }
            let step = position.cast_signed();
            position = position.wrapping_mul(len);
            (reduced_slots.next(), step)
        } else {
            (kept_slots.next(), strides.next(len)?)
        };
        if let Some(slot) = slot {
            *slot = Loop::new(len, [stride, step]);
        }
    }
    strides.finish()?;
    Ok(Split { reduced, kept, empty_axis })
}
