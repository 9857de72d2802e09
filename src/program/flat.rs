//! Running a chain whose operands and result all lie in the same order, with no gaps.

use super::blocks::BLOCK_BYTES;
use super::capacity::Capacity;
use super::compiled::{Home, Value};
use super::expr::Op;
use super::float::Float;
use super::formula::Formula;
use super::frame::{Frame, Part};
use super::kernel::Row;
use crate::nest::{Block, Loop, Pointers};
use crate::simd::{HAS_VECTORS, HOSTED, LINE};

/// The bytes of each value in one piece of a long chain. With 4 KiB the inputs are fetched in turn
/// and not together, and `a * b + c * 2` from L3 takes 1.5 times as long.
const PIECE_BYTES: usize = 512;

/// The most maps whose kernels and addresses are worked out once for all the pieces.
const MOST_CALLS: usize = 32;

/// One map of a chain, at the first element.
struct Call<K> {
    kernel: K,
    first: Pointers<3>,
    /// For `[result, a, b]`, all ones if it goes on from piece to piece, and otherwise 0.
    moves: [usize; 3],
}

impl<T: Float, C: Capacity> Frame<'_, T, C> {
    /// Returns `false`, with nothing written, if the chain is better left to the general loops.
    ///
    /// # Safety
    /// As for [`map`](Self::map). The step is flat, and `dst` starts its part in row-major order.
    #[inline]
    pub unsafe fn flat(&self, step: &Value<C>, part: Part<'_>, dst: *mut u8) -> bool {
        let len = part.shape().fold(1, usize::wrapping_mul);
        if len.wrapping_mul(size_of::<T>()) > BLOCK_BYTES {
            // SAFETY: passed on from the caller.
            return HOSTED && HAS_VECTORS && unsafe { self.in_pieces(step, part, dst, len) };
        }
        for value in step.chain(self.values) {
            if let Some((Call { kernel, first, .. }, steps)) = self.call(value, part, dst) {
                // SAFETY: these are the part's `len` elements in all three, which a block holds.
                unsafe {
                    kernel.run(&Block { first, inner: Loop::new(len, steps), cross: Loop::ONCE })
                };
            }
        }
        true
    }

    /// # Safety
    /// As for [`flat`](Self::flat). The part has `len` elements, which is more than a block holds.
    #[inline(never)] // A short run should not pay for its frame.
    unsafe fn in_pieces(&self, step: &Value<C>, part: Part<'_>, dst: *mut u8, len: usize) -> bool {
        let mut calls = heapless::Vec::<Call<Row>, MOST_CALLS>::new();
        let bound = step.chain(self.values).try_for_each(|value| {
            let (Call { kernel, first, moves }, steps) = self.call(value, part, dst)?;
            calls.push(Call { kernel: (kernel.select)(steps)?, first, moves }).ok()
        });
        if bound.is_none() {
            return false;
        }
        // A lone map keeps nothing between pieces. The first piece ends on a cache line of the
        // result, and so of each input that the same allocator placed.
        let most = (if calls.len() == 1 { usize::MAX } else { PIECE_BYTES }) / size_of::<T>();
        let (mut done, mut piece) = (0, (LINE - dst.addr() % LINE).div_ceil(size_of::<T>()));
        while piece != 0 {
            for Call { kernel, first, moves } in &calls {
                let at = |operand: usize| {
                    first[operand].wrapping_add((done * size_of::<T>()) & moves[operand])
                };
                // SAFETY: these are the same elements of the part in all three, and a block holds a
                // piece. The kernel was selected for their steps.
                unsafe { kernel(at(0), at(1), at(2), piece) };
            }
            done += piece;
            piece = most.min(len - done);
        }
        true
    }

    /// The call for a map of the chain, with the steps of its `[result, a, b]`.
    #[inline(always)]
    fn call(
        &self,
        value: &Value<C>,
        part: Part<'_>,
        dst: *mut u8,
    ) -> Option<(Call<&'static Formula>, [isize; 3])> {
        let Op::Map(kernel) = value.expr.op else { return None };
        let size = size_of::<T>().cast_signed();
        let read = |value: &Value<C>| match value.home {
            Home::Block(offset) => (self.scratch.wrapping_add(offset), 0, size),
            _ if value.dims().count() == 1 => (self.source(value, part), 0, 0),
            _ => (self.source(value, part), usize::MAX, size),
        };
        let result = if value.is_step() { (dst, usize::MAX, size) } else { read(value) };
        let [a, b] = value.expr.operands;
        let a = read(self.values.get(a)?);
        let b = self.values.get(b).map_or(a, read);
        let call = Call { kernel, first: [result.0, a.0, b.0], moves: [result.1, a.1, b.1] };
        Some((call, [result.2, a.2, b.2]))
    }
}
