//! Running a chain whose operands and result all lie in the same order, with no gaps.

use super::blocks::BLOCK_BYTES;
use super::capacity::Capacity;
use super::compiled::{Home, Value};
use super::expr::Op;
use super::float::Float;
use super::formula::Formula;
use super::frame::{Frame, Part};
use super::kernel::Row;
use super::products::Products;
use crate::nest::{Block, Loop};
use crate::simd::{HAS_VECTORS, HOSTED, LINE};

/// The bytes of each value in one piece of a long chain. With 4 KiB the inputs are fetched in turn
/// and not together, and a chain of three inputs from L3 takes 1.5 times as long.
const PIECE_BYTES: usize = 512;

/// The most maps whose kernels and addresses are worked out once for all the pieces.
const MOST_CALLS: usize = 32;

/// Where a value's elements start, and how they go on.
#[derive(Clone, Copy)]
struct Stream {
    first: *mut u8,
    /// The bytes from one element to the next: its size, or 0.
    step: isize,
    /// All ones if each piece follows the one before, and 0 if each is in the same place.
    moves: usize,
}

impl Stream {
    /// Where the piece starts that has `bytes` before it.
    #[inline(always)]
    fn after(self, bytes: usize) -> *mut u8 {
        self.first.wrapping_add(bytes & self.moves)
    }
}

/// A kernel, and its result and operands.
enum Call {
    Row(Row, [Stream; 3]),
    Products(Products, Stream, [Option<Stream>; 4]),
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
            if let Some((formula, streams)) = self.streams(value, part, dst) {
                let (first, steps) =
                    (streams.map(|each| each.first), streams.map(|each| each.step));
                // SAFETY: these are the part's `len` elements in all three, which a block holds.
                unsafe {
                    formula.run(&Block { first, inner: Loop::new(len, steps), cross: Loop::ONCE })
                };
            }
        }
        true
    }

    /// # Safety
    /// As for [`flat`](Self::flat). The part has `len` elements, which is more than a block holds.
    #[inline(never)] // A short run should not pay for its frame.
    unsafe fn in_pieces(&self, step: &Value<C>, part: Part<'_>, dst: *mut u8, len: usize) -> bool {
        let mut calls = heapless::Vec::<Call, MOST_CALLS>::new();
        let mut made = step.chain(self.values).filter(|value| !value.term);
        if !made
            .all(|value| self.call(value, part, dst).is_some_and(|call| calls.push(call).is_ok()))
        {
            return false;
        }
        // A lone map keeps nothing between pieces. The first piece ends on a cache line of the
        // result, and so of each input that the same allocator placed.
        let most = (if calls.len() == 1 { usize::MAX } else { PIECE_BYTES }) / size_of::<T>();
        let (mut done, mut piece) = (0, (LINE - dst.addr() % LINE).div_ceil(size_of::<T>()));
        while piece != 0 {
            let before = done * size_of::<T>();
            for call in &calls {
                // SAFETY: these are the same elements of the part in each stream, and a block holds
                // a piece. A row kernel was selected for their steps.
                unsafe {
                    match call {
                        Call::Row(kernel, [result, a, b]) => {
                            kernel(result.after(before), a.after(before), b.after(before), piece);
                        }
                        Call::Products(kernel, result, factors) => {
                            let start = |factor: Stream| (factor.after(before), factor.step != 0);
                            kernel(
                                result.after(before),
                                &factors.map(|each| each.map(start)),
                                piece,
                            );
                        }
                    }
                }
            }
            done += piece;
            piece = most.min(len - done);
        }
        true
    }

    /// The vector kernel for a map of the chain, if there is one. A sum makes its terms itself.
    fn call(&self, value: &Value<C>, part: Part<'_>, dst: *mut u8) -> Option<Call> {
        let (formula, streams @ [result, a, b]) = self.streams(value, part, dst)?;
        let terms = value.expr.operands.map(|id| {
            let term = self.values.get(id).filter(|operand| operand.term)?;
            self.streams(term, part, dst).map(|(_, [_, p, q])| [Some(p), Some(q)])
        });
        let vectors = (formula.select)(streams.map(|each| each.step));
        if let [None, None] = terms {
            return Some(Call::Row(vectors.row?, streams));
        }
        let ([p, q], [r, s]) =
            (terms[0].unwrap_or([Some(a), None]), terms[1].unwrap_or([Some(b), None]));
        Some(Call::Products(vectors.products?, result, [p, q, r, s]))
    }

    /// A map of the chain, with its `[result, a, b]`.
    #[inline(always)]
    fn streams(
        &self,
        value: &Value<C>,
        part: Part<'_>,
        dst: *mut u8,
    ) -> Option<(&'static Formula, [Stream; 3])> {
        let Op::Map(formula) = value.expr.op else { return None };
        let adjacent =
            |first| Stream { first, step: size_of::<T>().cast_signed(), moves: usize::MAX };
        let read = |value: &Value<C>| match value.home {
            Home::Block(offset) => {
                Stream { moves: 0, ..adjacent(self.scratch.wrapping_add(offset)) }
            }
            _ if value.dims().count() == 1 => {
                Stream { first: self.source(value, part), step: 0, moves: 0 }
            }
            _ => adjacent(self.source(value, part)),
        };
        let [a, b] = value.expr.operands;
        let a = read(self.values.get(a)?);
        let result = if value.is_step() { adjacent(dst) } else { read(value) };
        Some((formula, [result, a, self.values.get(b).map_or(a, read)]))
    }
}
