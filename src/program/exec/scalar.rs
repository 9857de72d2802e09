//! Running a chain an element at a time, each block through all of its maps in turn.
//!
//! It serves targets with no vectors, and parts that are too small to repay preparing a routine.

use core::mem::MaybeUninit;

use super::blocks::Blocks;
use super::frame::{Array, Frame, Part};
use crate::Error;
use crate::nest::{Block, Loop, SMALL_BLOCK, bring_forward};
use crate::program::capacity::Capacity;
use crate::program::compile::plan::{BLOCK_BYTES, Value};
use crate::program::float::Float;
use crate::program::ir::{Id, Op};
use crate::program::kernel::formula::Formula;
use crate::program::stored::Conversion;

/// The elements of each operand that are converted at a time.
const CONVERTED: usize = 16;

impl<'a, T: Float, C: Capacity> Frame<'a, T, C> {
    /// Makes a chain with no planning, which would double the instructions of a small call. Returns `false`,
    /// with nothing written to `dst`, unless each operand is `T`s in row-major order, or one.
    ///
    /// # Safety
    /// The frame contract. The step is a map, and those before it have been made. `part` is its part in
    /// this slab, of `len` elements: at least one, and no more than a block holds. `dst` starts it in row-major order.
    #[inline(always)]
    pub unsafe fn chain_at_once(&self, step: Id, part: Part<'_>, dst: *mut u8, len: usize) -> bool {
        let size = size_of::<T>().cast_signed();
        for (id, value) in self.members(step) {
            let Op::Map(formula) = value.op else { continue };
            let mut first = [if id == step { dst } else { self.block(value) }; 4];
            let mut steps = [size; 4];
            for ((&operand, first), step) in
                value.operands.iter().zip(&mut first[1..]).zip(&mut steps[1..])
            {
                let Some(read) = self.plan.get(operand) else { break };
                if self.in_chain(read) {
                    *first = self.block(read);
                } else {
                    let array = self.read(read, part);
                    let count = array.dims.count();
                    let is_flat = count == 1
                        || count == part.whole_count() && array.dims.is_row_major(size_of::<T>());
                    if !is_flat || array.conversion.is_some() {
                        return false;
                    }
                    (*first, *step) = (array.first, if count == 1 { 0 } else { size });
                }
            }
            // SAFETY: these are the part's `len` elements in each, which a block holds.
            unsafe {
                (formula.scalars)(&Block { first, inner: Loop::new(len, steps), cross: Loop::ONCE })
            };
        }
        true
    }

    /// # Safety
    /// The frame contract. The step is a map, and those before it have been made. `part` is its part in
    /// this slab, which is not empty and is written to `dst`.
    #[inline(never)] // A flat chain should not pay for its frame.
    pub unsafe fn chain_in_scalars(
        &self,
        step: Id,
        part: Part<'_>,
        dst: &Array<'a>,
    ) -> Result<(), Error> {
        let mut blocks = Blocks::<C>::default();
        self.plan_scalar_blocks(&mut blocks, step, part, dst)?;
        loop {
            for (id, value) in self.members(step) {
                // SAFETY: passed on from the caller, and the members before this one have made the block.
                unsafe { self.apply(&blocks, value, part, (id == step).then_some(dst)) };
            }
            if !blocks.advance(blocks.all()) {
                return Ok(());
            }
        }
    }

    #[inline(never)] // Its frame would lie under the kernels'.
    fn plan_scalar_blocks(
        &self,
        blocks: &mut Blocks<C>,
        step: Id,
        part: Part<'_>,
        dst: &Array<'a>,
    ) -> Result<(), Error> {
        blocks.order(part, dst.dims, || self.layouts_read(step), 0)?;
        if blocks.len(0).saturating_mul(blocks.len(1)) < SMALL_BLOCK {
            bring_forward(blocks.levels.get_mut(1..).unwrap_or_default(), |level| !level.len);
        }
        let most = BLOCK_BYTES / size_of::<T>();
        blocks.cut(most, most, 1);
        Ok(())
    }

    /// Makes the current block of a member, in `dst` or else in its own room.
    ///
    /// # Safety
    /// As for [`chain_in_scalars`](Self::chain_in_scalars), and the member's operands are in place.
    #[inline(never)] // Its frame would lie under that of the planning.
    unsafe fn apply(
        &self,
        blocks: &Blocks<C>,
        value: &'a Value,
        part: Part<'_>,
        dst: Option<&Array<'a>>,
    ) {
        let Op::Map(formula) = value.op else { return };
        let ([len, rows], size) = (blocks.sides(), size_of::<T>().cast_signed());
        let (inner, cross) =
            (Loop::new(len, [size; 4]), Loop::new(rows, [size.wrapping_mul(len.cast_signed()); 4]));
        let (mut block, mut conversions) =
            (Block { first: [self.block(value); 4], inner, cross }, [None; 4]);
        self.locate(blocks, (value, part, dst), &mut block, &mut conversions);
        // SAFETY: `blocks` keeps each operand within its part, and a block within `BLOCK_BYTES`. Its room
        // holds that or the whole step.
        unsafe {
            if conversions.iter().all(Option::is_none) {
                (formula.scalars)(&block);
            } else {
                apply_converting::<T>(formula, &block, &conversions);
            }
        }
    }

    /// Points a dense `block` in the member's own room at where its result and its operands lie.
    #[inline(never)] // Its frame would lie under the kernels'.
    fn locate(
        &self,
        blocks: &Blocks<C>,
        (value, part, dst): (&'a Value, Part<'_>, Option<&Array<'a>>),
        block: &mut Block<4>,
        conversions: &mut [Option<Conversion>; 4],
    ) {
        for (at, own_conversion) in conversions.iter_mut().enumerate() {
            let array = match value.operands.get(at.wrapping_sub(1)).map(|&id| self.plan.get(id)) {
                None => dst.copied(),
                Some(None) => None,
                Some(Some(read)) if self.in_chain(read) => {
                    block.first[at] = self.block(read);
                    None
                }
                Some(Some(read)) => Some(self.read(read, part)),
            };
            if let Some(Array { first, dims, conversion }) = array {
                block.first[at] =
                    first.wrapping_offset(blocks.offset(|level| blocks.stride(dims, level)));
                (block.inner.step[at], block.cross.step[at]) =
                    (blocks.stride(dims, 0), blocks.stride(dims, 1));
                *own_conversion = conversion;
            }
        }
    }
}

/// # Safety
/// As the formula's `scalars` needs, but the elements of each operand with a conversion are of its type.
#[inline(never)] // Its buffers are on the stack only where they are used.
unsafe fn apply_converting<T: Float>(
    formula: &Formula,
    block: &Block<4>,
    conversions: &[Option<Conversion>; 4],
) {
    let mut buffers = MaybeUninit::<[[T; CONVERTED]; 3]>::uninit();
    let (buffers, size) =
        (buffers.as_mut_ptr().cast::<[T; CONVERTED]>(), size_of::<T>().cast_signed());
    for row in 0..block.cross.len {
        for (first, inner) in block.inner.pieces(block.cross.moved(block.first, row), CONVERTED) {
            let mut piece = Block { first, inner, cross: Loop::ONCE };
            // SAFETY: a buffer holds a piece. The result shares one only with the same elements of an operand.
            unsafe {
                for at in 0..4 {
                    let Some(convert) = conversions[at] else { continue };
                    (piece.first[at], piece.inner.step[at]) =
                        (buffers.add(at.saturating_sub(1)).cast(), size);
                    if at != 0 {
                        convert(
                            &mut [Loop::new(inner.len, [size, inner.step[at]])],
                            [piece.first[at], first[at]],
                        );
                    }
                }
                (formula.scalars)(&piece);
                if let Some(convert) = conversions[0] {
                    convert(
                        &mut [Loop::new(inner.len, [inner.step[0], size])],
                        [first[0], piece.first[0]],
                    );
                }
            }
        }
    }
}
