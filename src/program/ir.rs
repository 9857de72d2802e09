//! What graphs and programs are lists of. Nothing here knows the element type.
#![forbid(unsafe_code)]

use super::capacity::Capacity;
use super::float::Constant;
use super::input::LayoutRef;
use super::kernel::formula::Formula;
use super::kernel::job::OPERANDS;
use super::kernel::reducer::Method;
use super::stored::Stored;
use crate::error::{Error, Mismatch};
use crate::layout::{Dims, Slice};

/// A position in a list of expressions. Operands come before what uses them.
pub type Id = u32;

/// An [`Id`] that no list has.
pub const NONE: Id = Id::MAX;

/// The operands that an operation has, and then [`NONE`].
pub type Operands = [Id; OPERANDS];

pub const NO_OPERANDS: Operands = [NONE; OPERANDS];

#[inline]
pub fn only(operand: Id) -> Operands {
    [operand, NONE, NONE]
}

/// The ids of a list's items. No list has more than those can count.
#[inline]
pub fn ids<X>(list: &[X]) -> core::ops::Range<Id> {
    0..list.len() as Id
}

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
    list.get(id as usize).ok_or_else(inconsistent)
}

#[inline]
pub fn at_mut<X>(list: &mut [X], id: Id) -> Result<&mut X, Error> {
    list.get_mut(id as usize).ok_or_else(inconsistent)
}

/// A node of a graph.
#[derive(Clone)]
pub struct Expr<C: Capacity> {
    pub op: Recorded,
    pub operands: Operands,
    /// The operation's own list of numbers, which may have strides too.
    pub list: C::Axes,
}

/// How a program comes by a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    Input(usize, Stored),
    Scalar(Constant),
    /// Some of the operand's elements, the first of which is so many bytes from its own first.
    /// In a program the operand is never a view itself.
    View(isize, Stored),
    Map(&'static Formula),
    /// Its [`Options`] lie beside its layout, which keeps every other value small.
    Reduce(&'static Method),
    /// The operand's elements in row-major order, under the layout's shape.
    Copy,
}

impl Op {
    /// Whether it makes new elements.
    #[inline]
    pub fn computes(&self) -> bool {
        match self {
            Self::Map(_) | Self::Reduce(_) | Self::Copy => true,
            Self::Input(..) | Self::Scalar(_) | Self::View(..) => false,
        }
    }

    #[inline]
    pub fn stored(&self) -> Stored {
        match *self {
            Self::Input(_, stored) | Self::View(_, stored) => stored,
            Self::Scalar(_) | Self::Map(_) | Self::Reduce(_) | Self::Copy => Stored::Own,
        }
    }
}

/// What a graph records. Compiling leaves only [`Op`]s.
#[derive(Clone, Copy)]
pub enum Recorded {
    Input(usize),
    Scalar(Constant),
    Map(&'static Formula),
    Reduce {
        method: &'static Method,
        options: Options,
        /// The highest axis that was named.
        highest: Option<usize>,
        /// Whether the axes stay in the result.
        kept: bool,
    },
    Permute,
    Reshape,
    Broadcast,
    Slice {
        axis: usize,
        rank: usize,
        slice: Slice,
    },
    /// One of the planes of a reduction along this axis.
    Plane {
        axis: usize,
        plane: u8,
    },
    /// A value of a called program, whose layout is the list.
    Planned(Op, Options),
    /// The first operand, which as this input of a called program must have the layout and the type.
    Expect(usize, Stored),
    /// The first operand. The second is only checked.
    After,
}

/// What a reduction has beside its method.
#[derive(Clone, Copy, PartialEq)]
pub struct Options {
    /// A bit for each axis that it reduces.
    pub axes: u64,
    pub parameter: Constant,
}

impl Options {
    pub const NONE: Self = Self { axes: 0, parameter: Constant::NONE };

    #[inline]
    pub fn bit(axis: usize) -> u64 {
        u32::try_from(axis).ok().and_then(|axis| 1u64.checked_shl(axis)).unwrap_or(0)
    }

    #[inline]
    pub fn reduces(self, axis: usize) -> bool {
        self.axes & Self::bit(axis) != 0
    }

    #[inline]
    pub fn axes_below(self, rank: usize) -> impl Iterator<Item = usize> + Clone {
        (0..rank).filter(move |&axis| self.reduces(axis))
    }

    /// The elements in each output, if they are consecutive in the row-major order of `dims`.
    #[inline]
    pub fn trailing_run(self, dims: Dims<'_>) -> Option<usize> {
        let mut long = dims.axes().rev().filter(|&(_, len, _)| len != 1);
        let mut run = 1usize;
        for (axis, len, _) in long.by_ref() {
            if !self.reduces(axis) {
                break;
            }
            run = run.wrapping_mul(len);
        }
        long.all(|(axis, ..)| !self.reduces(axis)).then_some(run)
    }
}

/// Requires the layout that is `given` for `input` to be the `compiled` one.
#[inline]
pub fn require_layout(
    input: usize,
    compiled: LayoutRef<'_>,
    given: LayoutRef<'_>,
    size: usize,
) -> Result<(), Error> {
    if compiled.stored == given.stored && compiled.dims().difference(given.dims()).is_none() {
        return Ok(());
    }
    Err(mismatch(input, compiled, given, size))
}

#[cold]
fn mismatch(input: usize, own: LayoutRef<'_>, given: LayoutRef<'_>, size: usize) -> Error {
    let axis = own.dims().difference(given.dims()).unwrap_or(0);
    let (what, expected, actual) = match (own.dims().axis(axis), given.dims().axis(axis)) {
        _ if own.stored != given.stored => (
            Mismatch::Element,
            own.stored.size(size).cast_signed(),
            given.stored.size(size).cast_signed(),
        ),
        (Ok(own), Ok(given)) if own.0 == given.0 => (Mismatch::Stride, own.1, given.1),
        (Ok(own), Ok(given)) => (Mismatch::Length, own.0.cast_signed(), given.0.cast_signed()),
        _ => (Mismatch::Rank, own.rank().cast_signed(), given.rank().cast_signed()),
    };
    // There are at most 64 axes.
    let (input, axis) = (input.try_into().unwrap_or(u16::MAX), axis as u8);
    Error::LayoutMismatch { input, axis, what, expected, actual }
}
