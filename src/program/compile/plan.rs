//! What compiling decides, and running follows.

use crate::Error;
use crate::layout::Dims;
use crate::program::capacity::{Axes, Capacity, INPUTS, List, NODES};
use crate::program::input::LayoutRef;
use crate::program::ir::{Id, NONE, Op, Operands, Options, ids};
use crate::program::kernel::sums::LEAF;
use crate::program::stored::Stored;
use crate::simd::HOSTED;
use crate::stage;

/// The most bytes of one value in a block.
pub const BLOCK_BYTES: usize = if HOSTED { 4096 } else { 64 };
/// The most bytes of a value in one slab, unless a single row has more.
pub const SLAB_BYTES: usize = if HOSTED { 64 * 1024 } else { 256 };
/// Whether a reduction can take its elements as they are made. The bits are the same either way.
pub const FOLDS: bool = stage::ENABLED;
/// The most elements that wait for such a reduction: what fills no leaf, and a new block.
pub const STREAM_LEN: usize = 2 * LEAF;
/// The most values that are [remade](Home::Remade).
const MOST_REMADE: usize = if FOLDS { u8::BITS as usize } else { 0 };

/// A program, but for the layouts of its values. A cache keeps those of all its programs in one list.
#[derive(Clone)]
pub struct Core<C: Capacity> {
    pub inputs: C::Inputs<Input<C>>,
    pub values: C::Nodes<Value>,
    pub output: Id,
    /// The values that are remade, in order, and then [`NONE`].
    pub remade: [Id; MOST_REMADE],
    pub slabs: Slabs,
    pub room: Room,
}

#[derive(Clone)]
pub struct Input<C: Capacity> {
    pub(crate) axes: C::Axes,
    pub stored: Stored,
}

impl<C: Capacity> Input<C> {
    #[inline]
    pub fn as_layout(&self) -> LayoutRef<'_> {
        LayoutRef::new(self.axes.dims(), self.stored)
    }

    #[inline]
    pub fn is(&self, layout: LayoutRef<'_>) -> bool {
        self.stored == layout.stored && self.axes.dims().difference(layout.dims()).is_none()
    }
}

/// That of a value, which is row-major if it is computed. Maps of one shape mostly share one.
#[derive(Clone)]
pub struct Layout<C: Capacity> {
    pub(crate) axes: C::Axes,
    /// Those of the reduction that it was made for, if any.
    pub options: Options,
}

impl<C: Capacity> Core<C> {
    #[inline(always)] // A call would put a second one on a small stack.
    pub(crate) const fn new(inputs: C::Inputs<Input<C>>, values: C::Nodes<Value>) -> Self {
        Self {
            inputs,
            values,
            output: NONE,
            remade: [NONE; MOST_REMADE],
            slabs: Slabs::NONE,
            room: Room::NONE,
        }
    }

    #[inline]
    pub fn plan<'a>(&'a self, layouts: &'a [Layout<C>]) -> Plan<'a, C> {
        Plan { core: self, layouts }
    }

    /// Whether nothing is sliced or remade.
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.slabs.depth == 0 && self.remade.first().is_none_or(|&id| id == NONE)
    }

    #[inline]
    pub fn make_whole(&mut self) {
        if !self.is_whole() {
            (self.slabs, self.remade) = (Slabs::NONE, [NONE; MOST_REMADE]);
            for value in self.values.iter_mut() {
                (value.sliced, value.remade) = (false, 0);
                value.home = if value.home == Home::Remade { Home::Scratch } else { value.home };
            }
        }
    }

    /// As [`List::assign`].
    pub fn assign(&mut self, other: &Self) -> Result<(), Error> {
        (self.output, self.remade) = (other.output, other.remade);
        (self.slabs, self.room) = (other.slabs, other.room);
        self.inputs.assign(INPUTS, &other.inputs)?;
        self.values.assign(NODES, &other.values)
    }

    /// Whether it was compiled for layouts of these ranks and types.
    #[inline]
    pub fn is_akin<'a>(&self, layouts: impl Iterator<Item = LayoutRef<'a>>) -> bool {
        let kind = |layout: LayoutRef<'_>| (layout.rank(), layout.stored);
        self.inputs.iter().map(|own| kind(own.as_layout())).eq(layouts.map(kind))
    }

    /// Whether it was compiled for these layouts.
    #[inline]
    pub fn suits<'a>(&self, mut layouts: impl Iterator<Item = LayoutRef<'a>>) -> bool {
        self.inputs.iter().all(|own| layouts.next().is_some_and(|given| own.is(given)))
            && layouts.next().is_none()
    }
}

/// An operation, and its part in the plan.
///
/// A **step** makes one value in full. It also makes its **chain**, the maps that only it needs, a block
/// at a time. A reduction that has a chain is a **fold**.
#[derive(Clone, Copy)]
pub struct Value {
    pub op: Op,
    pub operands: Operands,
    /// Counts the inputs' layouts, and then the program's others.
    pub layout: Id,
    /// The next value of the same chain, which ends with its step. A step's is the first.
    pub next: Id,
    /// The bytes before it in the scratch, or the number of its block.
    pub place: usize,
    pub home: Home,
    /// Whether this is a step that is repeated for each slab.
    pub sliced: bool,
    /// For a step in the scratch, the number of the place that it shares with others.
    pub berth: u8,
    /// For the end of a chain, a bit for each remade value that the chain reads.
    pub remade: u8,
}

/// Where a value is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    /// It is not computed, or not needed.
    Nowhere,
    /// It is in a chain, which holds the current block of it.
    Block,
    /// It ends a chain that is too large to store, which each step that needs it makes again before its own.
    /// The number of its block is its place among such values.
    Remade,
    /// It is a step, and all of it or the current slab is in the scratch.
    Scratch,
    /// It is the last step, and goes straight to the destination.
    Output,
}

impl Value {
    #[inline]
    pub fn is_step(&self) -> bool {
        matches!(self.home, Home::Scratch | Home::Output)
    }

    #[inline]
    pub fn is_block(&self) -> bool {
        matches!(self.home, Home::Block | Home::Remade)
    }
}

/// A whole program.
pub struct Plan<'a, C: Capacity> {
    pub core: &'a Core<C>,
    pub layouts: &'a [Layout<C>],
}

impl<C: Capacity> Clone for Plan<'_, C> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Capacity> Copy for Plan<'_, C> {}

impl<'a, C: Capacity> Plan<'a, C> {
    #[inline]
    pub fn get(self, id: Id) -> Option<&'a Value> {
        self.core.values.get(id as usize)
    }

    #[inline]
    pub fn values(self) -> impl DoubleEndedIterator<Item = (Id, &'a Value)> + use<'a, C> {
        ids(&self.core.values).zip(self.core.values.iter())
    }

    #[inline]
    pub fn dims(self, value: &Value) -> Dims<'a> {
        match self.core.inputs.get(value.layout as usize) {
            Some(input) => input.axes.dims(),
            None => {
                self.layout(value).map_or(Dims { shape: &[], strides: &[] }, |own| own.axes.dims())
            }
        }
    }

    #[inline]
    pub fn options(self, reduction: &Value) -> Options {
        self.layout(reduction).map_or(Options::NONE, |layout| layout.options)
    }

    #[inline]
    fn layout(self, value: &Value) -> Option<&'a Layout<C>> {
        self.layouts.get((value.layout as usize).wrapping_sub(self.core.inputs.len()))
    }

    #[inline]
    pub fn output_dims(self) -> Dims<'a> {
        self.get(self.core.output)
            .map_or(Dims { shape: &[], strides: &[] }, |output| self.dims(output))
    }

    /// The layout whose positions a step visits: a reduction's operand, or else the step's own.
    #[inline]
    pub fn domain(self, step: &Value) -> Dims<'a> {
        match step.op {
            Op::Map(_) | Op::Input(..) | Op::Scalar(_) => self.dims(step),
            Op::Reduce(_) | Op::Copy | Op::View(..) => {
                self.dims(self.get(step.operands[0]).unwrap_or(step))
            }
        }
    }

    /// The value whose memory the one at `id` lies in.
    #[inline]
    pub fn base_of(self, id: Id) -> Id {
        self.get(id)
            .filter(|value| matches!(value.op, Op::View(..)))
            .map_or(id, |view| view.operands[0])
    }

    /// The values that a step makes, in order: those that it remakes but for the ones in `stored`, and then its own.
    #[inline]
    pub fn members(self, step: Id, stored: u8) -> Members<'a, C> {
        let mut remade =
            if FOLDS { self.get(step).map_or(0, |step| step.remade) & !stored } else { 0 };
        if remade != 0 {
            for (bit, &id) in (0..u8::BITS).zip(&self.core.remade).rev() {
                if let Some(value) = self.get(id).filter(|_| remade.wrapping_shr(bit) & 1 != 0) {
                    remade |= value.remade & !stored;
                }
            }
        }
        Members { plan: self, remade, step, at: NONE, end: NONE }
    }

    /// The operands of a step's members that are not among them, once for each use.
    #[inline]
    pub fn reads(self, step: Id) -> impl Iterator<Item = (Id, &'a Value)> + use<'a, C> {
        let operands = self.members(step, 0).flat_map(|(_, value)| value.operands);
        operands
            .filter_map(move |id| Some((id, self.get(id)?)))
            .filter(|(_, read)| !read.is_block())
    }

    /// The bytes of the scratch that a step has. They saturate.
    #[inline]
    pub fn stored_bytes(self, step: &Value, size: usize) -> usize {
        let Slabs { depth, rows } = self.core.slabs;
        match long_axes(self.dims(step)).nth(depth.wrapping_sub(1)).filter(|_| step.sliced) {
            Some((.., pitch)) => pitch.unsigned_abs().saturating_mul(rows),
            None => self.dims(step).count().saturating_mul(size),
        }
    }
}

pub struct Members<'a, C: Capacity> {
    plan: Plan<'a, C>,
    /// The chains that are still to come: these, and then `step`'s unless that is [`NONE`].
    remade: u8,
    step: Id,
    /// The last value that was given, and the end of its chain.
    at: Id,
    end: Id,
}

impl<'a, C: Capacity> Iterator for Members<'a, C> {
    type Item = (Id, &'a Value);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.at == self.end {
            self.end = match self.plan.core.remade.get(self.remade.trailing_zeros() as usize) {
                Some(&id) => id,
                None => core::mem::replace(&mut self.step, NONE),
            };
            (self.at, self.remade) = (self.end, self.remade & self.remade.wrapping_sub(1));
        }
        self.at = self.plan.get(self.at)?.next;
        Some((self.at, self.plan.get(self.at)?))
    }
}

/// How the sliced steps are cut. They all agree in their first `depth` [long axes](long_axes), whose
/// positions are the **rows**. A slab is up to `rows` of them along the last of those axes.
#[derive(Clone, Copy)]
pub struct Slabs {
    pub depth: usize,
    pub rows: usize,
}

impl Slabs {
    pub const NONE: Self = Self { depth: 0, rows: 0 };

    /// The rows of a result in `dims`.
    #[inline]
    pub fn total(self, dims: Dims<'_>) -> usize {
        let lens = long_axes(dims).take(self.depth).map(|(_, len, _)| len);
        if self.depth == 0 { 0 } else { lens.fold(1, usize::wrapping_mul) }
    }
}

/// The axes whose length is not 1, each with its length and stride.
#[inline]
pub fn long_axes(dims: Dims<'_>) -> impl Iterator<Item = (usize, usize, isize)> {
    dims.axes().filter(|&(_, len, _)| len != 1)
}

/// Their number. `Iterator::count` would link a panic where overflow is checked.
#[inline]
pub fn long_rank(dims: Dims<'_>) -> usize {
    long_axes(dims).fold(0, |rank, _| rank.wrapping_add(1))
}

/// The scratch that a program needs: its blocks, the stream of its folds, and then its steps.
#[derive(Clone, Copy)]
pub struct Room {
    /// It saturates, and is then more than any slice has.
    pub bytes: usize,
    /// One less than what the start is aligned to. `bytes` allows for that.
    pub mask: usize,
    pub blocks: usize,
    /// The bytes from one block to the next.
    pub block: usize,
    /// The bytes before the stream.
    pub stream: usize,
}

impl Room {
    pub const NONE: Self = Self { bytes: 0, mask: 0, blocks: 0, block: 0, stream: 0 };

    /// The address that places count from.
    #[inline]
    pub fn start(self, scratch: *mut u8) -> *mut u8 {
        scratch.wrapping_add(scratch.addr().wrapping_neg() & self.mask)
    }
}
