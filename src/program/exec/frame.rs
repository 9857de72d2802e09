//! One run of a program: where its values are.

use core::marker::PhantomData;

use crate::copy;
use crate::layout::Dims;
use crate::nest::{Loop, Pointers};
use crate::program::capacity::Capacity;
use crate::program::compile::in_place::Held;
use crate::program::compile::plan::{FOLDS, Home, Members, Plan, Value};
use crate::program::float::Float;
use crate::program::input::Address;
use crate::program::ir::{Id, Op};
use crate::program::kernel::softmax;
use crate::program::stored::Conversion;

/// **The frame contract**, which running needs: `plan` is that of a program of `T`s. `inputs` gives the
/// address of a view of each compiled layout and type. `shared` and `own` each start the program's room,
/// which the `held` results follow. `destination` reaches distinct places for the output, and is not empty.
/// These do not overlap, except that the two rooms may be one, and that with `held` the destination is the
/// first input.
///
/// Planning then guarantees that a step reads only elements of inputs or of values already made, and that
/// it writes to none of those but the very ones that a map reads for that result.
pub struct Frame<'a, T, C: Capacity> {
    pub plan: Plan<'a, C>,
    pub inputs: &'a dyn Fn(usize) -> Address,
    /// Holds the steps that run once.
    pub shared: *mut u8,
    /// Holds all else, and is one thread's.
    pub own: *mut u8,
    pub destination: Array<'a>,
    /// For a run in place.
    pub held: Option<Held>,
    /// The bit of a remade value that is stored after all, in the destination.
    pub lodged: u8,
    /// What the output is a softmax of, whether that is made by slabs, and the kernel that makes it.
    pub softmax: Option<(Id, bool, softmax::Kernel)>,
    pub slab: Slab<'a>,
    pub element: PhantomData<T>,
}

/// Elements in memory. Unless they are `T`s, there is a conversion from them, or for a destination to them.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    pub first: *mut u8,
    pub dims: Dims<'a>,
    pub conversion: Option<Conversion>,
}

impl<'a> Array<'a> {
    #[inline]
    pub fn own(first: *mut u8, dims: Dims<'a>) -> Self {
        Self { first, dims, conversion: None }
    }

    #[inline]
    fn part(self, part: Part<'_>) -> Self {
        Self { first: self.first.wrapping_offset(part.offset(self.dims)), ..self }
    }
}

/// Copies or converts the elements of a nest that steps `[destination, source]`.
///
/// # Safety
/// The copy contract, for the types of the conversion, or else for `T`s.
#[inline]
pub unsafe fn transfer<T: Float>(
    nest: &mut [Loop<2>],
    first: Pointers<2>,
    conversion: Option<Conversion>,
) {
    // SAFETY: passed on from the caller.
    unsafe { conversion.unwrap_or(copy::run::<T>)(nest, first) }
}

/// A few rows: where they start along each axis that is cut, and their number along the last of those.
#[derive(Clone, Copy)]
pub struct Slab<'a> {
    pub starts: &'a [usize],
    pub rows: usize,
}

impl Slab<'_> {
    /// That of the steps which run once.
    pub const WHOLE: Self = Self { starts: &[], rows: 0 };
}

/// The positions that a step visits in this slab.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// The shape of the whole step.
    shape: &'a [usize],
    slab: Slab<'a>,
}

impl Part<'_> {
    #[inline]
    pub fn rank(self) -> usize {
        self.shape.len()
    }

    #[inline]
    pub fn is_slab(self) -> bool {
        !self.slab.starts.is_empty()
    }

    /// The first position and the length along each axis.
    #[inline]
    fn axes(self) -> impl Iterator<Item = (usize, usize)> {
        let mut starts = self.slab.starts;
        self.shape.iter().map(move |&whole| match starts {
            [start, rest @ ..] if whole != 1 => {
                starts = rest;
                (*start, if rest.is_empty() { self.slab.rows } else { 1 })
            }
            _ => (0, whole),
        })
    }

    #[inline]
    pub fn shape(self) -> impl Iterator<Item = usize> {
        self.axes().map(|(_, len)| len)
    }

    #[inline]
    pub fn count(self) -> usize {
        self.shape().fold(1, usize::wrapping_mul)
    }

    #[inline]
    pub fn whole_count(self) -> usize {
        self.shape.iter().fold(1, |count, &len| count.wrapping_mul(len))
    }

    /// The bytes from the first element of `dims` to the first in this part.
    #[inline]
    fn offset(self, dims: Dims<'_>) -> isize {
        if !self.is_slab() {
            return 0;
        }
        (0..self.rank()).zip(self.axes()).fold(0, |offset, (axis, (start, _))| {
            offset.wrapping_add(
                dims.aligned_axis(self.rank(), axis).1.wrapping_mul(start.cast_signed()),
            )
        })
    }
}

impl<'a, T: Float, C: Capacity> Frame<'a, T, C> {
    #[inline]
    pub fn part(&self, whole: Dims<'a>) -> Part<'a> {
        Part { shape: whole.shape, slab: self.slab }
    }

    #[inline]
    pub fn members(&self, step: Id) -> Members<'a, C> {
        self.plan.members(step, self.lodged)
    }

    /// The layouts of what a step's members read from memory, once for each use.
    #[inline]
    pub fn layouts_read(&self, step: Id) -> impl Iterator<Item = Dims<'a>> {
        let operands = self.members(step).flat_map(|(_, member)| member.operands);
        let reads = operands.filter_map(|id| self.plan.get(id)).filter(|read| !self.in_chain(read));
        reads.map(|read| self.plan.dims(read))
    }

    #[inline]
    pub fn is_lodged(&self, value: &Value) -> bool {
        FOLDS && value.home == Home::Remade && self.lodged.wrapping_shr(value.place as u32) & 1 != 0
    }

    /// Whether what reads `value` has it as a member.
    #[inline]
    pub fn in_chain(&self, value: &Value) -> bool {
        value.is_block() && !self.is_lodged(value)
    }

    /// The room for the current block of a value that is in a chain.
    #[inline]
    pub fn block(&self, value: &Value) -> *mut u8 {
        self.own.wrapping_add(value.place.wrapping_mul(self.plan.core.room.block))
    }

    /// The elements of `value`, from the first that `part` reads. It is in no chain.
    #[inline(always)] // Returned through memory, it stalls the loads that copy it.
    pub fn read(&self, value: &'a Value, part: Part<'_>) -> Array<'a> {
        let (base, offset) = if let Op::View(offset, _) = value.op {
            (self.plan.get(value.operands[0]).unwrap_or(value), offset)
        } else {
            (value, 0)
        };
        let is_slab = base.sliced && base.home == Home::Scratch;
        let Address { first, conversion } = match &base.op {
            &Op::Input(index, _) => (self.inputs)(index),
            Op::Scalar(constant) => Address::own(core::ptr::from_ref(constant).cast_mut().cast()),
            Op::Map(_) | Op::Reduce(_) | Op::Copy | Op::View(..) => match base.home {
                Home::Scratch => Address::own(self.stored(base)),
                Home::Remade => Address::own(self.destination.first),
                // A reduction may read a value with no elements, which is never made.
                Home::Nowhere | Home::Block | Home::Output => Address::NULL,
            },
        };
        let whole =
            Array { first: first.wrapping_offset(offset), dims: self.plan.dims(value), conversion };
        if is_slab { whole } else { whole.part(part) }
    }

    /// Where `part` of `step` is written.
    #[inline(always)] // As above.
    pub fn write(&self, step: &Value, part: Part<'_>) -> Array<'a> {
        match (step.home, self.held) {
            (Home::Scratch, _) => Array::own(self.stored(step), self.plan.dims(step)),
            (_, None | Some(Held::Nothing)) => self.destination.part(part),
            (_, Some(Held::Slab)) => Array::own(self.after_room(self.own), self.plan.dims(step)),
            (_, Some(Held::All)) => {
                Array::own(self.after_room(self.shared), self.plan.dims(step)).part(part)
            }
        }
    }

    /// Whether [`write`](Self::write) gives the destination for `step`.
    #[inline]
    pub fn goes_straight_out(&self, step: &Value) -> bool {
        step.home != Home::Scratch && self.held.is_none_or(|held| held == Held::Nothing)
    }

    /// The destination's own places for `part` of the output.
    #[inline]
    pub fn final_places(&self, part: Part<'_>) -> Array<'a> {
        self.destination.part(part)
    }

    #[inline]
    pub fn after_room(&self, start: *mut u8) -> *mut u8 {
        start.wrapping_add(self.plan.core.room.bytes.wrapping_sub(self.plan.core.room.mask))
    }

    /// Where a step in the scratch lies.
    #[inline]
    pub fn stored(&self, step: &Value) -> *mut u8 {
        if step.sliced { self.own } else { self.shared }.wrapping_add(step.place)
    }
}
