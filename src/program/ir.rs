//! What graphs and programs are lists of. Nothing here knows the element type.
#![forbid(unsafe_code)]

use core::hash::{Hash, Hasher};

use super::capacity::{AXES, Capacity, List};
use super::float::Constant;
use super::kernel::formula::Formula;
use super::kernel::reducer::Erased;
use crate::error::{Error, Mismatch};
use crate::layout::{Dims, DimsMut, Slice, check};

/// A position in a list of expressions. Operands come before what uses them.
pub type Id = usize;

/// An [`Id`] that no list has.
pub const NONE: Id = Id::MAX;

/// The error for a state that only a bug here can reach. An optimised build returns it rather than
/// link a panic.
#[inline]
pub fn inconsistent() -> Error {
    const REASON: &str = "a bug in stridekit: a program is inconsistent";
    debug_assert!(false, "{REASON}");
    Error::custom(REASON)
}

/// The item at `id`, which the list must have. A node of another graph is refused before its id is used.
#[inline]
pub fn at<X>(list: &[X], id: Id) -> Result<&X, Error> {
    list.get(id).ok_or_else(inconsistent)
}

#[inline]
pub fn at_mut<X>(list: &mut [X], id: Id) -> Result<&mut X, Error> {
    list.get_mut(id).ok_or_else(inconsistent)
}

/// An operation, with the operands that it has and then [`NONE`].
#[derive(Clone)]
pub struct Expr<C: Capacity, O = Op> {
    /// An [`Op`] in a program, and a [`Recorded`] in a graph.
    pub op: O,
    pub operands: [Id; 2],
    /// In a program, the result's layout, which is row-major if it is computed. In a graph, the
    /// operation's own list of numbers.
    pub layout: OwnedDims<C>,
}

/// How a program comes by a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    Input(usize),
    Scalar(Constant),
    /// Some of the operand's elements, the first of which is so many bytes from its own first.
    /// In a program the operand is never a view itself.
    View(isize),
    Map(&'static Formula),
    Reduce(Erased, AxisSet),
    /// The operand's elements in row-major order, under the layout's shape.
    Copy,
}

/// What a graph records. Compiling leaves only [`Op`]s.
#[derive(Clone, Copy)]
pub enum Recorded {
    Op(Op),
    Permute,
    Reshape,
    Broadcast,
    Slice {
        axis: usize,
        rank: usize,
        slice: Slice,
    },
    /// The first operand, which as this input of a called program must have the layout.
    Expect(usize),
    /// The first operand. The second is only checked.
    After,
}

impl Op {
    /// Whether it makes new elements.
    #[inline]
    pub fn computes(&self) -> bool {
        match self {
            Self::Map(_) | Self::Reduce(..) | Self::Copy => true,
            Self::Input(_) | Self::Scalar(_) | Self::View(_) => false,
        }
    }
}

/// The axes of a reduction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AxisSet {
    bits: u64,
    /// The highest axis that was named.
    highest: Option<usize>,
    /// Whether they stay in the result, with length 1.
    pub kept: bool,
}

impl AxisSet {
    pub const ALL: Self = Self { bits: u64::MAX, highest: None, kept: false };

    pub fn new(axes: &[usize], kept: bool) -> Result<Self, Error> {
        let mut set = Self { bits: 0, highest: None, kept };
        for &axis in axes {
            if set.has(axis) {
                return Err(Error::RepeatedAxis { axis });
            }
            set.bits |= Self::bit(axis);
            set.highest = set.highest.max(Some(axis));
        }
        Ok(set)
    }

    pub fn check(self, rank: usize) -> Result<(), Error> {
        check::distinct_axes(self.highest.as_slice(), rank)
    }

    #[inline]
    pub fn has(self, axis: usize) -> bool {
        self.bits & Self::bit(axis) != 0
    }

    #[inline]
    pub fn below(self, rank: usize) -> impl Iterator<Item = usize> + Clone {
        (0..rank).filter(move |&axis| self.has(axis))
    }

    #[inline]
    fn bit(axis: usize) -> u64 {
        u32::try_from(axis).ok().and_then(|axis| 1u64.checked_shl(axis)).unwrap_or(0)
    }
}

/// Lengths and strides, as many of one as of the other.
#[derive(Clone)]
pub struct OwnedDims<C: Capacity> {
    shape: C::Axes<usize>,
    strides: C::Axes<isize>,
}

impl<C: Capacity> OwnedDims<C> {
    /// Strides that `strides` lacks are 0.
    pub fn new(shape: impl IntoIterator<Item = usize>, strides: &[isize]) -> Result<Self, Error> {
        let mut new = Self { shape: Default::default(), strides: Default::default() };
        new.shape.add_all(AXES, shape)?;
        let stride = |axis| strides.get(axis).copied().unwrap_or(0);
        new.strides.add_all(AXES, (0..new.shape.len()).map(stride))?;
        Ok(new)
    }

    pub fn copy_of(dims: Dims<'_>) -> Result<Self, Error> {
        Self::new(dims.shape.iter().copied(), dims.strides)
    }

    /// Checks the shape, and gives it the row-major strides for elements of `size` bytes.
    pub fn row_major(mut self, size: usize) -> Result<Self, Error> {
        let count = check::count(&self.shape, size)?;
        check::row_major(&self.shape, &mut self.strides, size, count)?;
        Ok(self)
    }

    #[inline]
    pub fn dims(&self) -> Dims<'_> {
        Dims { shape: &self.shape, strides: &self.strides }
    }

    #[inline]
    pub fn dims_mut(&mut self) -> DimsMut<'_> {
        DimsMut { shape: &mut self.shape, strides: &mut self.strides }
    }
}

/// Requires the layout that is `given` for `input` to be the `compiled` one.
#[inline]
pub fn require_layout(input: usize, compiled: Dims<'_>, given: Dims<'_>) -> Result<(), Error> {
    compiled.difference(given).map_or(Ok(()), |axis| Err(mismatch(input, axis, compiled, given)))
}

#[cold]
fn mismatch(input: usize, axis: usize, own: Dims<'_>, given: Dims<'_>) -> Error {
    let (what, expected, actual) = match (own.axis(axis), given.axis(axis)) {
        (Ok(own), Ok(given)) if own.0 == given.0 => (Mismatch::Stride, own.1, given.1),
        (Ok(own), Ok(given)) => (Mismatch::Length, own.0.cast_signed(), given.0.cast_signed()),
        _ => (Mismatch::Rank, own.rank().cast_signed(), given.rank().cast_signed()),
    };
    // There are at most 64 axes.
    let (input, axis) = (input.try_into().unwrap_or(u16::MAX), axis as u8);
    Error::LayoutMismatch { input, axis, what, expected, actual }
}

impl<C: Capacity> PartialEq for Expr<C> {
    fn eq(&self, other: &Self) -> bool {
        (self.op, self.operands) == (other.op, other.operands)
            && self.layout.dims().difference(other.layout.dims()).is_none()
    }
}

impl<C: Capacity> Hash for Expr<C> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Dims { shape, strides } = self.layout.dims();
        (self.op, self.operands, shape, strides).hash(state);
    }
}
