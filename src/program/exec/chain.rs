//! Making the blocks of a chain with the machine.

use core::iter::once;
use core::mem::MaybeUninit;

use super::blocks::Blocks;
use super::frame::{Array, Frame, Part};
use super::routine::Routine;
use crate::Error;
use crate::element::{Scalar, Token};
use crate::program::capacity::Capacity;
use crate::program::compile::in_place::Held;
use crate::program::compile::plan::{BLOCK_BYTES, Home, SLAB_BYTES, Value};
use crate::program::float::Float;
use crate::program::ir::{Id, Op};
use crate::program::kernel::job::{Buffers, MOST_WIDTH, NARROW, OPERANDS};
use crate::program::kernel::machine::Machine;
use crate::program::kernel::sums::LEAF;
use crate::simd::HOSTED;
use crate::stage;

/// Up to so many elements take less time as scalars than preparing a routine does.
const FEW: usize = MOST_WIDTH;
/// The rows in a block that uses whole cache lines of a transposed operand.
const CROSSED_ROWS: usize = 32;
/// The elements that stay in cache while the levels between a row and the one across take their turns.
const REVISITED: usize = 4096;

/// A row that is [tiled](repays_tiling) is shorter than this.
const TILED_BELOW: usize = 192;
/// The elements that repay filling a stage.
const TILED_FROM: usize = 16 * 1024;

/// A value of so many bytes is likely not to be in L2. Prefetching one that is costs a fifth.
const FETCHED_FROM: usize = 1 << 20;
const FETCH_AHEAD: usize = 2048;

/// Where the blocks of a chain go.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Array(Array<'a>),
    /// They are dense, of at most a [`LEAF`], and follow each other in row-major order. No block spans
    /// two positions of the axes before this one.
    Stream(usize),
}

/// A chain that is ready to make each of its blocks.
pub struct Chain<'a, 'b, T, C: Capacity> {
    pub blocks: &'b mut Blocks<C>,
    /// For the whole chain. One that is too long for that has a new routine for each map of each block.
    routine: &'b mut Routine<'a, T>,
    by_maps: Option<(Machine, *mut Buffers)>,
    frame: &'b Frame<'a, T, C>,
    step: Id,
    part: Part<'a>,
    target: Target<'a>,
}

type Body<'a, 'b, T, C> = &'b mut dyn FnMut(&mut Chain<'a, '_, T, C>) -> Result<(), Error>;

impl<'a, T: Float, C: Capacity> Frame<'a, T, C> {
    /// # Safety
    /// The frame contract. The step is a map that is not empty, and those before it have been made.
    #[inline]
    pub unsafe fn make_chain(&self, id: Id, step: &'a Value) -> Result<(), Error> {
        let part = self.part(self.plan.dims(step));
        let (dst, len) = (self.write(step, part), part.count());
        // SAFETY: passed on from the caller, and each way's condition is tested before it.
        unsafe {
            // On a small stack, its frame must not lie under those of the other ways.
            let at_once = || self.chain_at_once(id, part, dst.first, len);
            if stage::ENABLED && len > FEW {
                self.with_chain(
                    Machine::for_count::<T>(len),
                    (id, step),
                    part,
                    Target::Array(dst),
                    &mut |chain| {
                        while {
                            chain.make_block(core::ptr::null_mut());
                            chain.blocks.advance(chain.blocks.all())
                        } {}
                        Ok(())
                    },
                )
            } else if len <= BLOCK_BYTES / size_of::<T>()
                && dst.conversion.is_none()
                && dst.dims.is_row_major(size_of::<T>())
                && if HOSTED { at_once() } else { Scalar.enter(at_once) }
            {
                Ok(())
            } else {
                self.chain_in_scalars(id, part, &dst)
            }
        }
    }

    /// Prepares the maps of a step for a `part` that is not empty, and calls `body` at the first block. The
    /// machine is one for no more elements than the part has, or than a stream has between its fences.
    #[inline(never)] // Its buffers are on the stack only while they are used.
    pub fn with_chain(
        &self,
        machine: Machine,
        (step, value): (Id, &'a Value),
        part: Part<'a>,
        target: Target<'a>,
        body: Body<'a, '_, T, C>,
    ) -> Result<(), Error> {
        let mut buffers = MaybeUninit::<Buffers>::uninit();
        let (buffers, mut blocks) = (buffers.as_mut_ptr(), Blocks::<C>::default());
        let (lead, fence, in_order, room) = match target {
            Target::Array(dst) => (dst, 0, false, usize::MAX),
            Target::Stream(fence) => {
                (Array::own(core::ptr::null_mut(), self.plan.domain(value)), fence, true, LEAF)
            }
        };
        let in_place = !in_order
            && value.home != Home::Scratch
            && (self.held == Some(Held::Nothing) || self.lodged != 0);
        let mut routine = Routine::new(machine, buffers, lead, in_order, in_place);

        let mut fits = routine.fill(self, self.members(step), part, false);
        if fits {
            blocks.order(part, lead.dims, || routine.reads().map(|read| read.dims), fence)?;
        } else {
            blocks.order(part, lead.dims, || self.layouts_read(step), fence)?;
        }
        blocks.join(machine.width);
        if fits
            && blocks.len(0) <= Routine::<T>::ROOM_ALONE
            && repays_tiling(&blocks, lead, routine.reads())
        {
            blocks.join(blocks.len(0) + 1);
        }
        let most = routine.classify(&blocks).filter(|_| fits);
        fits = most.is_some();
        let mut most =
            most.unwrap_or(Routine::<T>::ROOM_ALONE.min(BLOCK_BYTES / size_of::<T>())).min(room);

        let (mut longest, unstaged) = (most, most == usize::MAX);
        if in_order {
            if blocks.levels.get(blocks.cross).is_some_and(|level| level.axis < fence) {
                blocks.cross = usize::MAX;
            }
        } else if let Some(level) = routine.crossing(&blocks) {
            (blocks.cross, longest) =
                (level, (most / CROSSED_ROWS.min(blocks.len(level))).max(4 * MOST_WIDTH).min(most));
        } else if blocks.whole_row() < REVISITED / NARROW
            && let Some(level) =
                (blocks.joined..blocks.levels.len()).find(|&level| blocks.len(level) >= NARROW)
            && level != blocks.cross
        {
            let between: usize = (blocks.joined..level).map(|level| blocks.len(level)).product();
            (blocks.cross, most) =
                (level, most.min((REVISITED / between).max(NARROW * blocks.whole_row())));
        }
        blocks.cut(longest, most, machine.width);

        if fits {
            routine.translate(&blocks, self.members(step), self);
            if unstaged && blocks.side(blocks.cross) == blocks.len(blocks.cross) {
                routine.take_planes(&mut blocks);
            }
            if self.plan.domain(value).count() * size_of::<T>() >= FETCHED_FROM {
                // The last step of a slab fetches the next, so that the first step finds it in cache.
                let is_last = value.home == Home::Output && part.is_slab();
                routine.ahead = if is_last {
                    (part.count() * size_of::<T>()).min(SLAB_BYTES)
                } else {
                    FETCH_AHEAD
                };
            }
        }
        let (blocks, routine, by_maps) =
            (&mut blocks, &mut routine, (!fits).then_some((machine, buffers)));
        body(&mut Chain { blocks, routine, by_maps, frame: self, step, part, target })
    }
}

/// Whether the part is many short rows, with no gaps but in a few operands that repeat one row. Those are
/// then staged once, many times over, and the rows become long.
#[inline]
fn repays_tiling<'a, 'b: 'a, C: Capacity>(
    blocks: &Blocks<C>,
    lead: Array<'b>,
    mut reads: impl Iterator<Item = &'a Array<'b>> + Clone,
) -> bool {
    let continues = |dims| {
        blocks.stride(dims, 1) == blocks.stride(dims, 0).wrapping_mul(blocks.len(0).cast_signed())
    };
    (blocks.joined, blocks.levels.len()) == (1, 2)
        && blocks.len(0) < TILED_BELOW
        && blocks.len(0) * blocks.len(1) >= TILED_FROM
        && reads.clone().count() <= OPERANDS
        && continues(lead.dims)
        && reads.all(|read| continues(read.dims) || blocks.stride(read.dims, 1) == 0)
}

impl<T: Float, C: Capacity> Chain<'_, '_, T, C> {
    /// Makes the current block, for a stream at `block`, and returns its number of elements.
    ///
    /// # Safety
    /// The frame contract, and the steps before this one have been made. For a stream, `block` has room for it.
    #[inline]
    pub unsafe fn make_block(&mut self, block: *mut u8) -> usize {
        // SAFETY: passed on from the caller, and `with_chain` has cut the blocks for the routine.
        unsafe {
            match self.by_maps {
                None => self.routine.run(self.blocks, block),
                Some((machine, buffers)) => self.make_by_maps(machine, buffers, block),
            }
        }
        self.blocks.sides().into_iter().product()
    }

    /// # Safety
    /// As for [`make_block`](Self::make_block).
    #[cold]
    #[inline(never)]
    unsafe fn make_by_maps(&mut self, machine: Machine, buffers: *mut Buffers, block: *mut u8) {
        let frame = self.frame;
        let mut maps =
            frame.members(self.step).filter(|(_, map)| matches!(map.op, Op::Map(_))).peekable();
        while let Some(member @ (_, map)) = maps.next() {
            let is_last = maps.peek().is_none();
            let own =
                Array::own(if is_last { block } else { frame.block(map) }, frame.plan.dims(map));
            *self.routine = match self.target {
                Target::Array(dst) if is_last => Routine::new(machine, buffers, dst, false, true),
                Target::Array(_) | Target::Stream(_) => {
                    Routine::new(machine, buffers, own, true, true)
                }
            };
            let fits = self.routine.fill(frame, once(member), self.part, true);
            let most = self.routine.classify(self.blocks);
            debug_assert!(
                fits && most.is_some_and(|most| most >= self.blocks.sides().into_iter().product())
            );
            self.routine.translate(self.blocks, once(member), frame);
            // SAFETY: passed on from the caller. A block fits its room in the scratch, and each stage of one map.
            unsafe { self.routine.run(self.blocks, own.first) };
        }
    }
}
