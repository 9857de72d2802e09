//! Cutting the positions of a step into blocks, for any number of operands.
//!
//! Loops are sorted and merged by [`nest`]'s own code. Two things differ from a map's plan. A
//! [`Loop`](nest::Loop) holds the strides of a fixed number of operands, but a chain may have any
//! number, so its loops name an axis and each operand looks its own stride up. And a map's blocks
//! only suit the cache, while a chain's must fit a buffer.
#![forbid(unsafe_code)]

use core::ops::Range;

use super::frame::Part;
use crate::Error;
use crate::layout::Dims;
use crate::nest::{self, sort_by_key};
use crate::program::capacity::{AXES, Capacity, List};
use crate::program::kernel::job::{NARROW, WIDE};

/// One loop over the axis, and over the outer axes that continue it in every operand.
#[derive(Clone, Copy)]
pub struct Level {
    pub axis: usize,
    pub len: usize,
    /// The iterations in a whole block.
    piece: usize,
    /// The first iteration of the current block.
    pub at: usize,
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

/// The blocks of a step, one of which is current.
///
/// A block's **row** runs through the first `joined` levels: all of each, but perhaps only a piece of the
/// last. Its rows follow each other along the level `cross`, if there is one.
pub struct Blocks<C: Capacity> {
    /// Innermost first.
    pub levels: C::Local<Level>,
    pub joined: usize,
    pub cross: usize,
    rank: usize,
    /// The elements in the levels of a row before its last.
    inner: usize,
    /// The fewest iterations of that last level in a block.
    least: usize,
}

impl<C: Capacity> Blocks<C> {
    /// Makes the levels of a part that is not empty, in the order of `lead`'s memory. Two become one if
    /// they continue each other there and in all of `reads`, unless only the inner is an axis from `fence` on.
    #[inline]
    pub fn order<'a, I: Iterator<Item = Dims<'a>>>(
        &mut self,
        part: Part<'_>,
        lead: Dims<'a>,
        reads: impl Fn() -> I,
        fence: usize,
    ) -> Result<(), Error> {
        let rank = part.rank();
        let stride = |dims: Dims<'_>, level: &Level| dims.aligned_axis(rank, level.axis).1;
        let axes = (0..rank).zip(part.shape()).filter(|&(_, len)| len > 1);
        self.levels.add_all(AXES, axes.map(|(axis, len)| Level { axis, len, piece: 1, at: 0 }))?;
        self.rank = rank;
        if self.levels.len() > 1 {
            sort_by_key(&mut self.levels, |level| stride(lead, level).unsigned_abs());
            let used = nest::merge(&mut self.levels, |inner, outer| {
                let continues = |dims| {
                    stride(dims, inner).wrapping_mul(inner.len.cast_signed()) == stride(dims, outer)
                };
                (inner.axis < fence || outer.axis >= fence)
                    && continues(lead)
                    && reads().all(continues)
            });
            self.levels.keep(used);
        }
        Ok(())
    }

    /// The bytes that `dims` moves in an iteration of a level, or 0 if there is no such level.
    #[inline]
    pub fn stride(&self, dims: Dims<'_>, level: usize) -> isize {
        self.levels.get(level).map_or(0, |level| dims.aligned_axis(self.rank, level.axis).1)
    }

    /// The iterations of a level, or 1 if there is no such level.
    #[inline]
    pub fn len(&self, level: usize) -> usize {
        self.levels.get(level).map_or(1, |level| level.len)
    }

    /// The elements in the levels of a row, were it not cut.
    #[inline]
    pub fn whole_row(&self) -> usize {
        self.inner.wrapping_mul(self.len(self.joined.wrapping_sub(1)))
    }

    /// Has a row take in levels until it has `len` elements, or there are no more.
    #[inline]
    pub fn join(&mut self, len: usize) {
        while self.whole_row() < len && self.joined < self.levels.len() {
            if let Some(level) = self.levels.get_mut(self.joined.wrapping_sub(1)) {
                level.piece = level.len;
            }
            (self.inner, self.joined) = (self.whole_row(), self.joined.wrapping_add(1));
        }
        self.cross = self.joined;
    }

    /// Gives a block rows of up to `longest` elements, and up to `most` in all. A row that is cut keeps
    /// at least `width`, a power of two. Unless that is 1, `longest` is four times as much or more.
    #[inline]
    pub fn cut(&mut self, longest: usize, most: usize, width: usize) {
        let (mut row, inner) = (self.whole_row(), self.inner);
        if let Some(level) = self.levels.get_mut(self.joined.wrapping_sub(1)) {
            level.piece = level.len;
            if row > longest {
                // A whole number of groups leaves nothing for the machine to make twice.
                let unit = (WIDE.wrapping_mul(width).wrapping_shr(inner.trailing_zeros())).max(1);
                let piece = longest.checked_div(inner).unwrap_or(1);
                level.piece = if piece >= unit { piece & unit.wrapping_neg() } else { piece };
                self.least =
                    width.wrapping_add(inner).wrapping_sub(1).checked_div(inner).unwrap_or(0);
                row = level.piece.wrapping_mul(inner);
            }
        }
        if let Some(level) = self.levels.get_mut(self.cross) {
            level.piece = level.len;
            if level.len.wrapping_mul(row) > most {
                let rows = most.checked_div(row).unwrap_or(1).max(1);
                level.piece = if rows > NARROW { rows & !(NARROW - 1) } else { rows };
            }
        }
    }

    /// Gives each block all of the first two levels that it lacks, and returns their numbers.
    #[inline]
    pub fn take_planes(&mut self) -> [usize; 2] {
        let past = |level: usize| level.wrapping_add((level == self.cross).into());
        let levels = [past(self.joined), past(past(self.joined).wrapping_add(1))];
        for number in levels {
            self.levels.get_mut(number).into_iter().for_each(|level| level.piece = level.len);
        }
        levels
    }

    /// The iterations of a level in the current block.
    #[inline]
    pub fn side(&self, level: usize) -> usize {
        let Some(&Level { len, piece, at, .. }) = self.levels.get(level) else { return 1 };
        let left = len.wrapping_sub(at);
        if left <= piece {
            left
        } else if level.wrapping_add(1) == self.joined && left.wrapping_sub(piece) < self.least {
            left.wrapping_sub(self.least)
        } else {
            piece
        }
    }

    /// The current block's length along a row, and its number of rows.
    #[inline]
    pub fn sides(&self) -> [usize; 2] {
        [self.inner.wrapping_mul(self.side(self.joined.wrapping_sub(1))), self.side(self.cross)]
    }

    /// The bytes from the part's first element to the current block's, given the stride for each level.
    #[inline]
    pub fn offset(&self, stride: impl Fn(usize) -> isize) -> isize {
        self.levels.iter().enumerate().fold(0, |offset, (number, level)| {
            offset.wrapping_add(stride(number).wrapping_mul(level.at.cast_signed()))
        })
    }

    /// Moves to the block that follows so many elements. The blocks must be consecutive in the levels' order.
    #[inline]
    pub fn seek(&mut self, mut elements: usize) {
        for level in self.levels.iter_mut() {
            (level.at, elements) = (elements % level.len, elements / level.len);
        }
    }

    /// Moves to the next block along these levels. After the last it returns `false`, back at the first.
    #[inline]
    pub fn advance(&mut self, mut levels: Range<usize>) -> bool {
        levels.any(|number| {
            let side = self.side(number);
            self.levels.get_mut(number).is_some_and(|level| {
                let next = level.at.wrapping_add(side);
                level.at = if next < level.len { next } else { 0 };
                level.at != 0
            })
        })
    }

    #[inline]
    pub fn all(&self) -> Range<usize> {
        0..self.levels.len()
    }
}

impl<C: Capacity> Default for Blocks<C> {
    #[inline(always)]
    fn default() -> Self {
        Self { levels: Default::default(), joined: 1, cross: 1, rank: 0, inner: 1, least: 0 }
    }
}
