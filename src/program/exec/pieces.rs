//! Running a long flat chain a short piece at a time, with its calls worked out once.

use super::flat::Stream;
use super::frame::{Frame, Part};
use crate::program::capacity::Capacity;
use crate::program::compile::plan::{BLOCK_BYTES, Value};
use crate::program::float::Float;
use crate::program::kernel::products::Products;
use crate::program::kernel::rows::Row;
use crate::simd::LINE;

/// The bytes of each value in one piece of a long chain. With 4 KiB the inputs are fetched in turn
/// and not together, and a chain of three inputs from L3 takes 1.5 times as long.
const PIECE_BYTES: usize = 512;

/// The most maps whose kernels and addresses are worked out once for all the pieces.
const MOST_CALLS: usize = 32;

/// A kernel, and its result and operands.
enum Call {
    Row(Row, [Stream; 3]),
    Products(Products, Stream, [Option<Stream>; 4]),
}

impl<T: Float, C: Capacity> Frame<'_, T, C> {
    /// Returns `false`, with nothing written, if the chain is too long or a map has no vector kernel.
    ///
    /// # Safety
    /// As for [`chain_at_once`](Self::chain_at_once), but `len` is more than a block holds.
    #[inline(never)] // A short run should not pay for its frame.
    pub unsafe fn chain_in_pieces(
        &self,
        step: &Value<C>,
        part: Part<'_>,
        dst: *mut u8,
        len: usize,
    ) -> bool {
        debug_assert!(step.flat && len * size_of::<T>() > BLOCK_BYTES);
        let mut calls = heapless::Vec::<Call, MOST_CALLS>::new();
        let mut made = step.chain(self.values).filter(|value| !value.term);
        if !made.all(|value| {
            self.prepare_call(value, part, dst).is_some_and(|call| calls.push(call).is_ok())
        }) {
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
    fn prepare_call(&self, value: &Value<C>, part: Part<'_>, dst: *mut u8) -> Option<Call> {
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
}
