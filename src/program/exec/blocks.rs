//! Cutting the positions of a step into blocks, for any number of operands.
//!
//! Loops are sorted and merged by [`nest`]'s own code. Two things differ from a map's plan. A
//! [`Loop`](nest::Loop) holds the strides of a fixed number of operands, but a chain may have any
//! number, so its loops name an axis and each operand looks its own stride up. And a map's blocks
//! only suit the cache, while a chain's must fit [`BLOCK_BYTES`] of scratch.
#![forbid(unsafe_code)]
#![deny(clippy::arithmetic_side_effects, clippy::indexing_slicing)]

use super::frame::Part;
use crate::Error;
use crate::layout::Dims;
use crate::nest::{self, SMALL_BLOCK, bring_forward, sort_by_key};
use crate::program::capacity::{AXES, Capacity, List};
use crate::program::compile::plan::BLOCK_BYTES;
use crate::simd::{HOSTED, LINE};

/// One loop over the axis, and over the outer axes that continue it in every operand.
#[derive(Clone, Copy)]
struct Level {
    axis: usize,
    len: usize,
    /// The iterations in one block.
    piece: usize,
    /// The first iteration of the current block.
    at: usize,
}

impl nest::Level for Level {
    #[inline(always)]
    fn len_mut(&mut self) -> &mut usize {
        &mut self.len
    }

    #[inline(always)]
    fn fresh(&self) -> Self {
        Self { axis: self.axis, len: self.len, piece: 1, at: 0 }
    }
}

/// The blocks of a step, one of which is current. A block runs along the first loop, and its rows
/// follow each other along the second.
pub struct Blocks<C: Capacity> {
    /// Innermost first. Only the first `used` count.
    levels: C::Local<Level>,
    used: usize,
    rank: usize,
}

impl<C: Capacity> Blocks<C> {
    /// Plans blocks of a part that is not empty, in the order of `dst`'s memory.
    pub fn plan<'a, I: Iterator<Item = Dims<'a>>>(
        &mut self,
        part: Part<'_>,
        dst: Dims<'a>,
        reads: impl Fn() -> I,
        size: usize,
    ) -> Result<(), Error> {
        let rank = part.rank();
        let stride = |dims: Dims<'_>, level: &Level| dims.aligned_axis(rank, level.axis).1;
        let distance = |dims: Dims<'_>, level: &Level| stride(dims, level).unsigned_abs();
        let axes = (0..rank).zip(part.shape()).filter(|&(_, len)| len > 1);
        self.levels.add_all(AXES, axes.map(|(axis, len)| Level { axis, len, piece: 1, at: 0 }))?;

        sort_by_key(&mut self.levels, |level| distance(dst, level));

        let continues = |inner: &Level, outer: &Level| {
            let len = inner.len.cast_signed();
            reads()
                .chain([dst])
                .all(|dims| stride(dims, inner).wrapping_mul(len) == stride(dims, outer))
        };
        let used = nest::merge(&mut self.levels, continues);
        (self.used, self.rank) = (used, rank);

        let Some([inner, rest @ ..]) = self.levels.get_mut(..used) else { return Ok(()) };
        // An operand that skips memory along a row is crossed by its own finest loop, so that a
        // block uses whole cache lines of it.
        let fineness = |read, level: &Level| distance(read, level).wrapping_sub(1);
        let crossing = reads().find(|&read| {
            let along = distance(read, inner);
            HOSTED && along > size && rest.iter().any(|level| fineness(read, level) < along)
        });
        if let Some(read) = crossing {
            bring_forward(rest, |level| fineness(read, level));
        } else if rest.first().is_some_and(|next| inner.len.saturating_mul(next.len) < SMALL_BLOCK)
        {
            bring_forward(rest, |level| !level.len);
        }

        let share =
            |bytes: usize, of: usize| bytes.checked_div(of.saturating_mul(size)).unwrap_or(1);
        let rows = rest.first().filter(|_| crossing.is_some()).map_or(1, |cross| cross.len);
        inner.piece = share(BLOCK_BYTES, rows.min(share(2 * LINE, 1))).min(inner.len);
        if let Some(cross) = rest.first_mut() {
            cross.piece = share(BLOCK_BYTES, inner.piece);
        }
        Ok(())
    }

    /// The current block's length along a row, and its number of rows.
    #[inline]
    pub fn sides(&self) -> [usize; 2] {
        let side = |level: &Level| level.piece.min(level.len.wrapping_sub(level.at));
        [0, 1].map(|at| self.levels().get(at).map_or(1, side))
    }

    /// The bytes from the part's first element in `dims` to the current block's, and the bytes from
    /// one element to the next along a row and across rows.
    #[inline]
    pub fn locate(&self, dims: Dims<'_>) -> (isize, [isize; 2]) {
        let stride = |level: &Level| dims.aligned_axis(self.rank, level.axis).1;
        let offset = self.levels().iter().fold(0isize, |offset, level| {
            offset.wrapping_add(stride(level).wrapping_mul(level.at.cast_signed()))
        });
        (offset, [0, 1].map(|at| self.levels().get(at).map_or(0, stride)))
    }

    /// Moves to the next block, if there is one.
    #[inline]
    pub fn advance(&mut self) -> bool {
        self.levels.iter_mut().take(self.used).any(|level| {
            let next = level.at.wrapping_add(level.piece);
            level.at = if next < level.len { next } else { 0 };
            level.at != 0
        })
    }

    #[inline]
    fn levels(&self) -> &[Level] {
        self.levels.get(..self.used).unwrap_or_default()
    }
}

impl<C: Capacity> Default for Blocks<C> {
    #[inline]
    fn default() -> Self {
        Self { levels: Default::default(), used: 0, rank: 0 }
    }
}
