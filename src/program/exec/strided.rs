//! Running a chain over any layouts, each block through all of its maps in turn.

use core::mem::MaybeUninit;

use super::blocks::Blocks;
use super::frame::{Frame, Part};
use crate::Error;
use crate::nest::{Block, Loop};
use crate::program::capacity::Capacity;
use crate::program::compile::plan::{BLOCK_BYTES, Home, Value};
use crate::program::float::Float;
use crate::program::ir::Op;
use crate::stage::{self, Tile};

/// Up to this many elements take less time as scalars than to stage.
const TINY_BLOCK: usize = 32;
/// Rows shorter than this are staged to make one long row.
const SHORT_ROW: usize = 32;

/// Room for one block.
#[repr(align(64))]
struct Stage(MaybeUninit<[u8; if stage::ENABLED { BLOCK_BYTES } else { 0 }]>);

/// One value's elements in a block: the first, and the steps along a row and across rows.
#[derive(Clone, Copy, PartialEq)]
struct Operand {
    first: *mut u8,
    step: [isize; 2],
}

impl<T: Float, C: Capacity> Frame<'_, T, C> {
    /// # Safety
    /// The frame contract. The step is a map that is not empty, and those before it have been made.
    /// `part` is its part in this slab.
    #[inline(never)] // A flat chain should not pay for its frame.
    pub unsafe fn chain_strided(&self, step: &Value<C>, part: Part<'_>) -> Result<(), Error> {
        let (dst, dst_dims) = self.destination(step, part);
        let size = size_of::<T>().cast_signed();
        let mut blocks = Blocks::<C>::default();
        blocks.plan(part, dst_dims, || step.reads(self.values).map(Value::dims), size_of::<T>())?;
        let mut stages = [const { Stage(MaybeUninit::uninit()) }; 2];
        let stages = stages.each_mut().map(|stage| stage.0.as_mut_ptr().cast::<u8>());

        loop {
            let sides @ [len, rows] = blocks.sides();
            debug_assert!(len * rows * size_of::<T>() <= BLOCK_BYTES);
            let dense =
                |first| Operand { first, step: [size, size.wrapping_mul(len.cast_signed())] };
            let locate = |first: *mut u8, dims| {
                let (offset, step) = blocks.locate(dims);
                Operand { first: first.wrapping_offset(offset), step }
            };
            let tile = |Operand { first, step }| Tile { first, sides, step, size: size_of::<T>() };
            let staged = stage::ENABLED && len.wrapping_mul(rows) > TINY_BLOCK;
            let joined = staged && len < SHORT_ROW;
            let suits = |operand: Operand| match operand.step {
                _ if !staged => true,
                step if joined => step == [0; 2] || operand == dense(operand.first),
                [along, _] => along == size || along == 0,
            };

            for value in step.chain(self.values) {
                // SAFETY: `blocks` keeps each operand within its part, and a block within
                // `BLOCK_BYTES`, which a stage holds. A block in the scratch holds that or the whole
                // step. The result shares a stage only with the same elements of an operand.
                unsafe {
                    let fetch = |id: usize, stage: *mut u8| {
                        let read = self.values.get(id)?;
                        let operand = match read.home {
                            Home::Block(offset) => dense(self.scratch.wrapping_add(offset)),
                            Home::Nowhere | Home::Scratch(_) | Home::Output => {
                                locate(self.source(read, part), read.dims())
                            }
                        };
                        Some(if !stage::ENABLED || suits(operand) {
                            operand
                        } else {
                            dense(tile(operand).gather(stage).first)
                        })
                    };
                    let target = match value.home {
                        Home::Block(offset) => dense(self.scratch.wrapping_add(offset)),
                        Home::Nowhere | Home::Scratch(_) | Home::Output => locate(dst, dst_dims),
                    };
                    let result = if suits(target) { target } else { dense(stages[0]) };
                    let [first, second] = value.expr.operands;
                    let a = fetch(first, stages[0]).unwrap_or(result);
                    let b = if second == first { a } else { fetch(second, stages[1]).unwrap_or(a) };
                    apply(
                        value,
                        if joined { [len.wrapping_mul(rows), 1] } else { sides },
                        [result, a, b],
                    );
                    if stage::ENABLED && result != target {
                        tile(target).scatter(result.first);
                    }
                }
            }
            if !blocks.advance() {
                return Ok(());
            }
        }
    }
}

/// # Safety
/// `value` is a map, and its kernel's needs are met for `[result, a, b]` over these `sides`.
#[inline(always)]
unsafe fn apply<C: Capacity>(value: &Value<C>, [len, rows]: [usize; 2], [to, a, b]: [Operand; 3]) {
    debug_assert!(matches!(value.expr.op, Op::Map(_)));
    if let Op::Map(formula) = value.expr.op {
        let inner = Loop::new(len, [to.step[0], a.step[0], b.step[0]]);
        let cross = Loop::new(rows, [to.step[1], a.step[1], b.step[1]]);
        // SAFETY: passed on from the caller.
        unsafe { formula.apply_to(&Block { first: [to.first, a.first, b.first], inner, cross }) }
    }
}
