//! Running a chain whose operands and result all lie in the same order, with no gaps.

use super::frame::{Frame, Part};
use crate::nest::{Block, Loop};
use crate::program::capacity::Capacity;
use crate::program::compile::plan::{BLOCK_BYTES, Home, Value};
use crate::program::float::Float;
use crate::program::ir::Op;
use crate::program::kernel::formula::Formula;

/// Where a value's elements start, and how they go on.
#[derive(Clone, Copy)]
pub struct Stream {
    pub first: *mut u8,
    /// The bytes from one element to the next: its size, or 0.
    pub step: isize,
    /// All ones if each piece follows the one before, and 0 if each is in the same place.
    moves: usize,
}

impl Stream {
    /// Where the piece starts that has `bytes` before it.
    #[inline(always)]
    pub fn after(self, bytes: usize) -> *mut u8 {
        self.first.wrapping_add(bytes & self.moves)
    }
}

impl<T: Float, C: Capacity> Frame<'_, T, C> {
    /// Makes a chain whose whole part is one block.
    ///
    /// # Safety
    /// The frame contract. The step is a flat map, and those before it have been made. `part` is its
    /// part in this slab, of `len` elements: at least one, and no more than a block holds. `dst`
    /// starts it in row-major order.
    #[inline]
    pub unsafe fn chain_at_once(&self, step: &Value<C>, part: Part<'_>, dst: *mut u8, len: usize) {
        debug_assert!(step.flat && (1..=BLOCK_BYTES / size_of::<T>()).contains(&len));
        for value in step.chain(self.values) {
            if let Some((formula, streams)) = self.streams(value, part, dst) {
                let (first, steps) =
                    (streams.map(|each| each.first), streams.map(|each| each.step));
                // SAFETY: these are the part's `len` elements in all three, which a block holds.
                unsafe {
                    formula.apply_to(&Block {
                        first,
                        inner: Loop::new(len, steps),
                        cross: Loop::ONCE,
                    })
                };
            }
        }
    }

    /// A map of the chain, with its `[result, a, b]`.
    #[inline(always)]
    pub fn streams(
        &self,
        value: &Value<C>,
        part: Part<'_>,
        dst: *mut u8,
    ) -> Option<(&'static Formula, [Stream; 3])> {
        let Op::Map(formula) = value.expr.op else { return None };
        let adjacent =
            |first| Stream { first, step: size_of::<T>().cast_signed(), moves: usize::MAX };
        let read = |value: &Value<C>| {
            if let Home::Block(offset) = value.home {
                Stream { moves: 0, ..adjacent(self.scratch.wrapping_add(offset)) }
            } else if value.dims().count() == 1 {
                Stream { first: self.source(value, part), step: 0, moves: 0 }
            } else {
                adjacent(self.source(value, part))
            }
        };
        let [a, b] = value.expr.operands;
        let a = read(self.values.get(a)?);
        let result = if value.is_step() { adjacent(dst) } else { read(value) };
        Some((formula, [result, a, self.values.get(b).map_or(a, read)]))
    }
}
