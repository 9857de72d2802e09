//! Maps that the machine does together, with their operands, ready for any block of a step.

use core::marker::PhantomData;

use super::blocks::Blocks;
use super::frame::{Array, Frame, Part, transfer};
use super::translate::{Listing, MOST_MAPS, MOST_PLACES, Source};
use crate::nest::Loop;
use crate::program::capacity::Capacity;
use crate::program::compile::plan::Value;
use crate::program::float::Float;
use crate::program::ir::{Id, NONE, Op};
use crate::program::kernel::job::{
    Buffers, Code, Cover, Job, MOST_SLOTS, OPERANDS, Place, SLOT_BYTES, STAGE_BYTES,
};
use crate::program::kernel::machine::Machine;
use crate::simd::LINE;

/// The most operands that share the stage.
const MOST_STAGED: usize = 8;
const MOST_OPERANDS: usize = 16;
const PLACES: usize = OPERANDS + MOST_OPERANDS + MOST_SLOTS;
const _: () = assert!(PLACES <= MOST_PLACES);
/// The levels for which an operand keeps its strides at hand.
const NEAR: usize = 4;
/// The levels in a row, each of which at least doubles it, and the one across.
const MOST_LOOPS: usize = 12;

/// How an operand lies along a row.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// As this instruction reads it.
    Direct(Code),
    /// Otherwise, or in another type, so that each block passes through a stage.
    Staged,
    /// It is a dense block, whichever is current.
    Block,
}

struct Operand<'a> {
    id: Id,
    array: Array<'a>,
    form: Form,
    strides: [isize; NEAR],
    /// The bytes from one row to the next.
    pitch: isize,
    stage: *mut u8,
    /// Where the elements in the stage came from, and their sides.
    staged: (*mut u8, [usize; 2]),
}

impl<'a> Operand<'a> {
    #[inline]
    fn new(id: Id, array: Array<'a>, form: Form) -> Self {
        let null = core::ptr::null_mut();
        Self { id, array, form, strides: [0; NEAR], pitch: 0, stage: null, staged: (null, [0; 2]) }
    }

    #[inline]
    fn stride<C: Capacity>(&self, blocks: &Blocks<C>, level: usize) -> isize {
        self.strides.get(level).copied().unwrap_or_else(|| blocks.stride(self.array.dims, level))
    }

    #[inline]
    fn locate<C: Capacity>(&self, blocks: &Blocks<C>) -> *mut u8 {
        self.array.first.wrapping_offset(blocks.offset(|level| self.stride(blocks, level)))
    }

    /// Finds its form, for elements of `size` bytes.
    #[inline]
    fn classify<C: Capacity>(&mut self, blocks: &Blocks<C>, size: isize) {
        if self.form == Form::Block {
            return;
        }
        for level in 0..NEAR.min(blocks.levels.len()) {
            self.strides[level] = blocks.stride(self.array.dims, level);
        }
        // Whether each later level steps over the elements inside it, at so many bytes for each.
        let goes_on = |mut bytes: isize| {
            (1..blocks.joined).all(|level| {
                bytes = bytes.wrapping_mul(blocks.len(level - 1).cast_signed());
                self.stride(blocks, level) == bytes
            })
        };
        let pairs = blocks.joined > 1 && blocks.len(0) == 2;
        self.form = match self.strides[0] {
            _ if self.array.conversion.is_some() => Form::Staged,
            step if step == size && goes_on(size) => Form::Direct(Code::Load),
            0 if goes_on(0) => Form::Direct(Code::LoadFixed),
            0 if pairs && goes_on(size / 2) => Form::Direct(Code::LoadDoubled),
            step if pairs && step == -size && goes_on(size) => Form::Direct(Code::LoadSwapped),
            _ => Form::Staged,
        };
    }

    /// Moves `rows` rows of the current block between `first` and the stage.
    ///
    /// # Safety
    /// Those elements can be read, or with `writes` written, and the stage holds them.
    #[inline(never)]
    unsafe fn exchange<T: Float, C: Capacity>(
        &self,
        blocks: &Blocks<C>,
        first: *mut u8,
        rows: usize,
        writes: bool,
    ) {
        let (mut nest, mut dense) = ([Loop::ONCE; MOST_LOOPS], size_of::<T>().cast_signed());
        let row = (0..blocks.joined).map(|level| (blocks.side(level), self.stride(blocks, level)));
        for (level, (len, stride)) in nest.iter_mut().zip(row.chain([(rows, self.pitch)])) {
            *level = Loop::new(len, if writes { [stride, dense] } else { [dense, stride] });
            dense *= len.cast_signed();
        }
        let first = if writes { [first, self.stage] } else { [self.stage, first] };
        // SAFETY: passed on from the caller.
        unsafe { transfer::<T>(&mut nest[..=blocks.joined], first, self.array.conversion) }
    }
}

/// It is [filled](Self::fill), [fitted](Self::classify) to the rows of a step's blocks, [translated](Self::translate)
/// once those are cut, and then [run](Self::run) for each.
pub struct Routine<'a, T> {
    machine: Machine,
    buffers: *mut Buffers,
    operands: heapless::Vec<Operand<'a>, MOST_OPERANDS>,
    result: Operand<'a>,
    /// Whether the result may lie where an operand does.
    in_place: bool,
    /// Whether blocks are in the scratch, as they are between routines, and not in slots.
    alone: bool,
    slots: usize,
    is_shortcut: bool,
    /// The lengths of the loops over planes, and the result's strides in them.
    planes: [usize; 2],
    further: [isize; 2],
    pub ahead: usize,
    /// Those of a function's arguments, of the operands, and of the slots.
    places: heapless::Vec<Place, PLACES>,
    listing: Listing,
    element: PhantomData<T>,
}

impl<'a, T: Float> Routine<'a, T> {
    /// The most elements in a block that any single map can stage.
    pub const ROOM_ALONE: usize = (STAGE_BYTES / (OPERANDS + 1) - LINE) / size_of::<T>();

    /// A result that `is_block` is written to a dense block that each run is given.
    #[inline(always)]
    pub fn new(
        machine: Machine,
        buffers: *mut Buffers,
        result: Array<'a>,
        is_block: bool,
        in_place: bool,
    ) -> Self {
        Self {
            machine,
            buffers,
            operands: heapless::Vec::new(),
            result: Operand::new(NONE, result, if is_block { Form::Block } else { Form::Staged }),
            in_place,
            alone: false,
            slots: 0,
            is_shortcut: false,
            planes: [1; 2],
            further: [0; 2],
            ahead: 0,
            places: heapless::Vec::new(),
            listing: Listing::default(),
            element: PhantomData,
        }
    }

    /// Takes the operands of `maps`, which are all of a chain, or else one that is `alone`. Returns whether
    /// there is room for them, as there is for one.
    #[inline]
    pub fn fill<C: Capacity>(
        &mut self,
        frame: &Frame<'a, T, C>,
        maps: impl Iterator<Item = (Id, &'a Value)>,
        part: Part<'_>,
        alone: bool,
    ) -> bool {
        self.alone = alone;
        for (count, (_, map)) in maps.enumerate() {
            if count == MOST_MAPS {
                return false;
            }
            for id in map.operands {
                let Some(read) = frame.plan.get(id) else { break };
                let operand = match frame.in_chain(read) {
                    true if !alone => {
                        self.slots = self.slots.max(read.place + 1);
                        continue;
                    }
                    _ if self.operands.iter().any(|operand| operand.id == id) => continue,
                    true => Operand::new(
                        id,
                        Array::own(frame.block(read), frame.plan.dims(read)),
                        Form::Block,
                    ),
                    false => Operand::new(id, frame.read(read, part), Form::Staged),
                };
                if self.operands.push(operand).is_err() {
                    return false;
                }
            }
        }
        self.slots <= MOST_SLOTS
    }

    #[inline]
    pub fn reads(&self) -> impl Iterator<Item = &Array<'a>> + Clone {
        self.operands.iter().map(|operand| &operand.array)
    }

    /// Finds how each operand lies along a row. Returns the most elements in a block, unless too many
    /// operands must be staged.
    #[inline]
    pub fn classify<C: Capacity>(&mut self, blocks: &Blocks<C>) -> Option<usize> {
        let size = size_of::<T>().cast_signed();
        self.result.classify(blocks, size);
        if !matches!(self.result.form, Form::Direct(Code::Load) | Form::Block) {
            self.result.form = Form::Staged;
        }
        let mut staged = usize::from(self.in_place || self.result.form == Form::Staged);
        for operand in &mut self.operands {
            operand.classify(blocks, size);
            staged += usize::from(operand.form == Form::Staged);
        }
        if staged == 0 {
            return Some(usize::MAX);
        }
        let bytes = (STAGE_BYTES / staged) & !(LINE - 1);
        // Stages start where the result does in a cache line, so that the same vectors straddle none in all.
        let skew = self.result.array.first.addr() % LINE / size_of::<T>() * size_of::<T>();
        let mut stage =
            self.buffers.cast::<u8>().wrapping_add(core::mem::offset_of!(Buffers, stage) + skew);
        for operand in self.operands.iter_mut().filter(|operand| operand.form == Form::Staged) {
            (operand.stage, stage) = (stage, stage.wrapping_add(bytes));
        }
        self.result.stage = stage;
        (staged <= MOST_STAGED).then(|| (bytes - LINE) / size_of::<T>())
    }

    /// The level along which an operand that skips memory in a row has its nearest elements, if there is one.
    #[inline]
    pub fn crossing<C: Capacity>(&self, blocks: &Blocks<C>) -> Option<usize> {
        self.operands.iter().filter(|operand| operand.form == Form::Staged).find_map(|operand| {
            let fineness = |level| operand.stride(blocks, level).unsigned_abs().wrapping_sub(1);
            let finest = blocks.all().min_by_key(|&level| fineness(level))?;
            (finest >= blocks.joined && operand.strides[0] != 0).then_some(finest)
        })
    }

    /// Writes the code for the `maps` that it was filled with.
    #[inline]
    pub fn translate<C: Capacity>(
        &mut self,
        blocks: &Blocks<C>,
        maps: impl Iterator<Item = (Id, &'a Value)>,
        frame: &Frame<'a, T, C>,
    ) {
        let (width, size) = (self.machine.width, size_of::<T>().cast_signed());
        let slot = |number: usize| {
            Place::slot(
                self.buffers.cast::<u8>().wrapping_add(number * SLOT_BYTES),
                width * size_of::<T>(),
            )
        };
        self.result.pitch = self.result.stride(blocks, blocks.cross);
        let operands = self.operands.iter_mut().map(|operand| {
            operand.pitch = operand.stride(blocks, blocks.cross);
            let step = match operand.form {
                Form::Direct(Code::LoadFixed) => 0,
                Form::Direct(Code::LoadDoubled) => size / 2,
                Form::Direct(Code::LoadSwapped) => {
                    operand.array.first = operand.array.first.wrapping_offset(-size);
                    size
                }
                Form::Direct(_) | Form::Staged | Form::Block => size,
            };
            Place::new(operand.array.first, step, operand.pitch, width)
        });
        for place in (0..OPERANDS)
            .map(slot)
            .chain(operands)
            .chain((OPERANDS..OPERANDS + self.slots).map(slot))
        {
            let added = self.places.push(place);
            debug_assert!(added.is_ok());
        }

        let slot_of = |value: &Value| (OPERANDS + self.operands.len() + value.place) as u8;
        let source = |id| match self.operands.iter().position(|operand| operand.id == id) {
            Some(at) => Source {
                place: (OPERANDS + at) as u8,
                load: if let Form::Direct(load) = self.operands[at].form {
                    load
                } else {
                    Code::Load
                },
            },
            None => Source { place: frame.plan.get(id).map_or(0, slot_of), load: Code::Load },
        };
        for (id, map) in maps {
            if let Op::Map(formula) = map.op {
                let slot =
                    (!self.alone && map.is_block() && map.place < self.slots).then(|| slot_of(map));
                // SAFETY: the machine was chosen for this CPU.
                unsafe { self.listing.add((id, formula, map.operands), source, slot, width) };
            }
        }
        // SAFETY: as above.
        (self.machine.run, self.is_shortcut) =
            unsafe { self.listing.finish::<T>(width) }.unwrap_or((self.machine.run, false));
    }

    /// Has a shortcut take two more levels in each call. Nothing is staged, and the result is no block.
    #[inline]
    pub fn take_planes<C: Capacity>(&mut self, blocks: &mut Blocks<C>) {
        if !self.is_shortcut || blocks.levels.len() <= blocks.joined + 1 {
            return;
        }
        let levels = blocks.take_planes();
        self.planes = levels.map(|level| blocks.len(level));
        self.further = levels.map(|level| self.result.stride(blocks, level));
        for (operand, place) in self.operands.iter().zip(&mut self.places[OPERANDS..]) {
            place.further = levels.map(|level| operand.stride(blocks, level));
        }
    }

    /// Makes the current block. If the result is a block, that is at `block`.
    ///
    /// # Safety
    /// The frame contract. The routine has been translated for `blocks`, which are those of its part, have
    /// rows of at least the machine's width, and are no larger than `classify` allows. The operands are in
    /// place, and nothing else uses the buffers.
    #[inline]
    pub unsafe fn run<C: Capacity>(&mut self, blocks: &Blocks<C>, block: *mut u8) {
        let ([len, rows], width, size) =
            (blocks.sides(), self.machine.width, size_of::<T>().cast_signed());
        let dense = |first| Place::new(first, size, size * len.cast_signed(), width);
        for (operand, place) in self.operands.iter_mut().zip(&mut self.places[OPERANDS..]) {
            match operand.form {
                Form::Direct(_) => place.first = operand.locate(blocks),
                Form::Block => *place = dense(operand.array.first),
                Form::Staged => {
                    // Rows that are all the same are staged once, and so is a block that comes again.
                    let (first, repeats) = (operand.locate(blocks), operand.pitch == 0);
                    let wanted = (first, [len, if repeats { 1 } else { rows }]);
                    if core::mem::replace(&mut operand.staged, wanted) != wanted {
                        // SAFETY: these are the block's elements, which fit a stage.
                        unsafe { operand.exchange::<T, C>(blocks, first, wanted.1[1], false) };
                    }
                    *place = if repeats {
                        Place::new(operand.stage, size, 0, width)
                    } else {
                        dense(operand.stage)
                    };
                }
            }
        }
        let is_block = self.result.form == Form::Block;
        let first = if is_block { block } else { self.result.locate(blocks) };
        let staged = self.result.form == Form::Staged
            || self.in_place && !self.is_shortcut && Cover::repeats(len, rows, width);
        let mut result = match staged {
            true => dense(self.result.stage),
            false if is_block => dense(first),
            false => Place::new(first, size, self.result.pitch, width),
        };
        result.further = self.further;
        let (planes, ahead) = (self.planes, self.ahead);
        let (code, places, functions) =
            (self.listing.code(), self.places.as_ptr(), self.listing.functions.as_ptr());
        // SAFETY: each place reaches the block's elements in the form that its instructions read. A result
        // that may be an operand is staged if the machine would read it again.
        unsafe {
            (self.machine.run)(&Job {
                code,
                places,
                functions,
                arguments: self.buffers.cast(),
                result,
                len,
                rows,
                planes,
                ahead,
            });
            if staged && is_block {
                first.copy_from_nonoverlapping(self.result.stage, len * rows * size_of::<T>());
            } else if staged {
                self.result.exchange::<T, C>(blocks, first, rows, true);
            }
        }
    }
}
