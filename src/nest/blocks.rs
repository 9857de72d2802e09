//! Cutting a nest into two-loop blocks whose inner loop is long and whose memory stays in cache.

use super::{Loop, Pointers, advance, bring_forward, each, split_inner};

/// A loop shorter than this costs more to start than to run.
const SHORT: usize = 8;
/// The most times that a block is repeated for the short loops taken out of it.
const MOST_REPEATS: usize = 64;
/// A block of fewer elements costs more to start than to run.
pub const SMALL_BLOCK: usize = 128;
/// Elements in a block that must stay in cache. It fits L1 for the usual widths.
const BLOCK_ELEMENTS: usize = 2048;
/// A block's sides when each inner iteration reads another cache line.
const CROSSING: (usize, usize) = (64, 64);
/// The same when those lines compete for a few cache sets, as multiples of `ALIASING` bytes do.
/// A set has eight ways; 16 rows took twice as long.
const CROSSING_ALIASED: (usize, usize) = (8, 128);
const ALIASING: usize = 2048;
/// A step of this many bytes leaves the cache line.
const FAR: usize = 64;

/// Two loops and their starting addresses: the unit of work of a row kernel.
#[derive(Clone, Copy)]
pub struct Block<const K: usize> {
    pub first: Pointers<K>,
    /// The loop along a row.
    pub inner: Loop<K>,
    /// The loop from row to row.
    pub cross: Loop<K>,
}

impl<const K: usize> Block<K> {
    /// Calls `body` with the start of each row, of which there is at least one.
    #[inline(always)]
    pub fn each_row(&self, mut body: impl FnMut(Pointers<K>)) {
        let (mut first, mut left) = (self.first, self.cross.len);
        loop {
            body(first);
            (first, left) = (self.cross.moved(first, 1), left.wrapping_sub(1));
            if left == 0 {
                return;
            }
        }
    }

    /// Where row `index` starts, for a loop along it that the compiler is to vectorise.
    ///
    /// The compiler must not see the rows as a sequence. It would test all of them for overlap at
    /// once, and run scalar code whenever they go backwards or interleave.
    #[inline(always)]
    pub fn row<const CACHED: bool>(&self, index: usize) -> Pointers<K> {
        self.cross.moved(self.first, if CACHED { core::hint::black_box(index) } else { index })
    }
}

/// Calls `kernel` with blocks that together make each iteration of a simplified nest once.
///
/// Without `CACHED` it only looks for a long inner loop.
pub fn each_block<const K: usize, const CACHED: bool>(
    nest: &mut [Loop<K>],
    first: Pointers<K>,
    kernel: &mut dyn FnMut(&Block<K>),
) {
    if !CACHED {
        if nest.first().is_some_and(|inner| inner.len < SHORT) {
            bring_forward(nest, |level| SHORT.saturating_sub(level.len));
        }
        let (inner, rest) = split_inner(nest);
        let (cross, outer) = split_inner(rest);
        let mut block = Block { first, inner, cross };
        loop {
            kernel(&block);
            if !advance(outer, &mut block.first) {
                return;
            }
        }
    }
    let taken = take_short_loops(nest);
    let (short, rest) = nest.split_at_mut(taken.min(nest.len()));
    let (inner, rest) = split_inner(rest);

    // The input that the inner loop strides furthest in decides what the block is crossed by.
    let farthest = (1..K).max_by_key(|&operand| distance(&inner, operand)).unwrap_or(0);
    let reach = distance(&inner, farthest);
    let crossed = rest.iter().any(|level| fineness(level, farthest) < reach);
    if crossed {
        bring_forward(rest, |level| fineness(level, farthest));
    }
    let (cross, outer) = split_inner(rest);

    let (inner_len, cross_len) = if crossed && reach >= FAR {
        if reach.is_multiple_of(ALIASING) { CROSSING_ALIASED } else { CROSSING }
    } else if crossed || !short.is_empty() {
        (
            BLOCK_ELEMENTS,
            BLOCK_ELEMENTS.checked_div(inner.len).unwrap_or(0).max(if crossed { FAR } else { 1 }),
        )
    } else {
        (usize::MAX, usize::MAX)
    };
    each(outer, first, |first| {
        for (first, cross) in cross.pieces(first, cross_len) {
            for (first, inner) in inner.pieces(first, inner_len) {
                each(short, first, |first| kernel(&Block { first, inner, cross }));
            }
        }
    });
}

/// Splits off the short loops that are some operand's finest, such as the channels of a pixel.
/// They become repeats of a block, which keeps them out of the inner loop and in the cache. So do
/// those that would leave a block with little to do. Returns how many loops were moved to the front.
fn take_short_loops<const K: usize>(nest: &mut [Loop<K>]) -> usize {
    let (mut taken, mut repeats) = (0usize, 1usize);
    let longest = nest.iter().map(|level| level.len).max().unwrap_or(0);
    for operand in 0..K {
        while let Some(rest) = nest.get_mut(taken..) {
            match rest.iter().min_by_key(|level| fineness(level, operand)) {
                Some(finest)
                    if finest.len < SHORT.min(longest)
                        && distance(finest, operand) != 0
                        && repeats.saturating_mul(finest.len) <= MOST_REPEATS =>
                {
                    repeats = repeats.saturating_mul(finest.len);
                }
                _ => break,
            }
            bring_forward(rest, |level| fineness(level, operand));
            taken = taken.saturating_add(1);
        }
    }
    while let Some([inner, next, rest @ ..]) = nest.get_mut(taken..)
        && inner.len.saturating_mul(next.len) < SMALL_BLOCK
        && repeats.saturating_mul(next.len) <= MOST_REPEATS
        && rest.iter().any(|level| level.len > next.len.saturating_mul(2))
    {
        repeats = repeats.saturating_mul(next.len);
        core::mem::swap(inner, next);
        taken = taken.saturating_add(1);
    }
    taken
}

#[inline]
fn distance<const K: usize>(level: &Loop<K>, operand: usize) -> usize {
    level.step.get(operand).map_or(0, |step| step.unsigned_abs())
}

/// The distance, except that a loop which does not move the operand is the least fine.
#[inline]
pub fn fineness<const K: usize>(level: &Loop<K>, operand: usize) -> usize {
    match distance(level, operand) {
        0 => usize::MAX,
        bytes => bytes,
    }
}
