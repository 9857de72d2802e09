//! Which kernel takes a copy, on a target with vectors. Nothing here follows a pointer.
#![forbid(unsafe_code)]

use crate::nest::{self, Loop, Pointers, fineness};
use crate::simd::{BLOCK, Bytes, HOSTED, LINE};

/// Up to this many elements take less time to copy than to plan for.
pub const TINY: usize = 64;
/// The most loops in a side of a transposition.
pub const MOST_LOOPS: usize = 12;
/// A side takes in further axes until it is this many bytes long. Each at least doubles it, which
/// bounds their number.
const LONG_SIDE: usize = 1 << MOST_LOOPS;
/// Wider elements are long runs already, and gain nothing from a buffer.
pub const LONG_RUN: usize = 1024;
/// The most planes that are split or merged in registers.
pub const MOST_CHANNELS: usize = 8;
/// The most bytes in a unit of groups that are rearranged in registers: those of 9×9 `f64`s, rounded up.
pub const MOST_GROUP_BYTES: usize = 42 * BLOCK;
/// The most blocks of its source that a unit loads. It is a multiple of any register's size.
pub const MOST_WINDOWS: usize = 160;
/// A longer unit of several groups would save fewer shuffles than its tables cost.
const LONG_UNIT: usize = 18 * BLOCK;
/// In a matrix of up to this many elements, register tiles would mostly overlap.
const SMALL_MATRIX: usize = 81;
/// Fewer units do not repay those tables.
const FEWEST_UNITS: usize = 24;
/// From this size on, a transposition bypasses the cache: the two sides outgrow a core's share of L3.
const STREAMED_TRANSPOSITION: usize = 5 << 20;
/// The same for long runs, which use the cache better.
const STREAMED_RUNS: usize = 16 << 20;

/// What the choice depends on of an instruction set. See [`Bytes`].
#[derive(Clone, Copy)]
pub struct Vectors {
    size: usize,
    shuffles: bool,
    streams: bool,
}

impl Vectors {
    #[inline(always)]
    pub fn of<S: Bytes>() -> Self {
        Self { size: S::SIZE, shuffles: S::SHUFFLES, streams: S::STREAMS }
    }

    /// Whether there is a kernel that reverses rows of `len` elements of `width` bytes.
    #[inline(always)]
    pub fn mirror(self, width: usize, len: usize) -> bool {
        self.shuffles
            && match width {
                1 | 2 | 4 | 8 => len.wrapping_mul(width) >= self.size,
                3 | 6 | 12 => len.wrapping_mul(width) >= 3 * self.size,
                _ => false,
            }
    }

    /// Whether there is one for `count` channels of `pixels` elements of `width` bytes.
    #[inline(always)]
    pub fn interleave(self, width: usize, count: usize, pixels: usize) -> bool {
        match (width, count) {
            (1 | 2 | 4 | 8, 2 | 4) => pixels.wrapping_mul(width) >= BLOCK,
            // Riffles take two registers of each plane.
            (1 | 2 | 4 | 8, 3) if !self.shuffles => pixels.wrapping_mul(width) >= 2 * self.size,
            // A shorter row would go to the same CPU's narrower registers, which may have no shuffles.
            (1 | 2 | 4 | 8, 3) | (1 | 2 | 4, 5..=MOST_CHANNELS) => {
                self.shuffles && pixels.wrapping_mul(width) >= self.size
            }
            _ => false,
        }
    }

    /// The groups that make a unit, if there is one for a `row` of dense groups. They have these sizes in
    /// the destination and the source, and elements of `width` bytes.
    #[inline(always)]
    pub fn unit(
        self,
        sizes @ [to, from]: [usize; 2],
        width: usize,
        row: &Loop<2>,
    ) -> Option<usize> {
        // At worst each aligned piece of an element needs a window of its own.
        let piece = 1 << (width | BLOCK).trailing_zeros();
        let room = (MOST_WINDOWS * piece).min(MOST_GROUP_BYTES) / to.max(from);
        let groups = if row.step == sizes.map(usize::cast_signed) {
            let (fewest, whole) =
                (BLOCK.div_ceil(from), self.size >> (to | self.size).trailing_zeros());
            fewest.next_multiple_of(whole).min(fewest.max(LONG_UNIT / to)).min(room).min(row.len)
        } else {
            room.min(1)
        };
        (self.shuffles && groups * to >= self.size && groups * from >= BLOCK).then_some(groups)
    }
}

/// Whether a matrix of this size repays its tables, and has room for any register tile.
#[inline]
pub fn repays_tiles(width: usize, rows: usize, columns: usize) -> bool {
    let shortest = match width {
        1 | 2 | 4 | 8 => BLOCK / width,
        LINE.. => return true,
        _ => 4,
    };
    rows.min(columns) >= shortest && rows * columns >= 64
}

/// Simplifies a nest of elements of `size` bytes, and sees a run that both sides share as one wider
/// element. Returns the loops that remain, and that width.
#[inline(always)]
pub fn widen<'a>(
    nest: &'a mut [Loop<2>],
    first: &mut Pointers<2>,
    size: usize,
) -> (&'a mut [Loop<2>], usize) {
    let nest = nest::simplify(nest, first);
    match nest.first() {
        Some(run) if run.step == [size.cast_signed(); 2] => {
            let (run, rest) = nest::split_inner(nest);
            (rest, run.len.wrapping_mul(size))
        }
        _ => (nest, size),
    }
}

/// How many elements a widened nest has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    One,
    /// Too few to [`choose`] for.
    Few,
    Many,
}

#[inline(always)]
pub fn amount(nest: &[Loop<2>], width: usize) -> Amount {
    if nest.is_empty() {
        Amount::One
    } else if nest::count(nest) <= TINY && nest::count(nest).wrapping_mul(width) < STREAMED_RUNS {
        Amount::Few
    } else {
        Amount::Many
    }
}

/// A kernel, and what it finds at the front of the nest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// Elements of over [`LONG_RUN`] bytes, written past the cache.
    StreamedRuns,
    /// A loop over adjacent elements, which goes down the source.
    Mirror,
    /// So many loops through a dense group on each side, and then a row with a [unit](Vectors::unit) of
    /// so many groups.
    Groups { loops: usize, unit: usize },
    /// A loop over adjacent destinations, and one over adjacent sources. The first is over a dense
    /// pixel's channels if it `merges`, or else the second is.
    Channels { merges: bool },
    /// So many loops over adjacent destinations, and then over adjacent sources. If it is `streamed`,
    /// an element is at most [`LONG_RUN`] bytes and a column at least a cache line.
    Transposition { sides: [usize; 2], streamed: bool },
    /// Any loops, in any order.
    Rows,
}

/// Chooses for a widened nest, which it reorders. From the new `first`, that reaches the same pairs
/// of addresses as before.
#[inline(always)] // The instruction set's constants and the caller's match fold away.
pub fn choose(
    vectors: Vectors,
    nest: &mut [Loop<2>],
    first: &mut Pointers<2>,
    width: usize,
) -> Route {
    if vectors.streams && width > LONG_RUN && nest::count(nest).wrapping_mul(width) >= STREAMED_RUNS
    {
        return Route::StreamedRuns;
    }
    let [down, ..] = nest else { return Route::Rows };
    if down.step == [width.cast_signed(), width.cast_signed().wrapping_neg()]
        && vectors.mirror(width, down.len)
    {
        return Route::Mirror;
    }
    // Only a hosted target has the stack for the tables, here and below.
    if HOSTED && let Some(groups) = find_groups(vectors, nest, width) {
        return groups;
    }
    let [down, rest @ ..] = nest else { return Route::Rows };
    if down.step[0] != width.cast_signed() || !bring_adjacent(rest, first, 1, width) {
        return Route::Rows;
    }
    let [across, ..] = rest else { return Route::Rows };
    for (merges, channels, pixels) in [(false, *across, *down), (true, *down, *across)] {
        let dense =
            pixels.step[usize::from(!merges)] == (channels.len.wrapping_mul(width)).cast_signed();
        if dense && vectors.interleave(width, channels.len, pixels.len) {
            return Route::Channels { merges };
        }
    }
    // Repeating one element along a row is a fill, which is faster by rows.
    if down.step[1] == 0 && down.len.wrapping_mul(width) >= LINE {
        return Route::Rows;
    }
    if !HOSTED {
        return Route::Rows;
    }
    let [sides, [rows, columns]] = grow_sides(nest, first, width);
    if !repays_tiles(width, rows, columns) {
        return Route::Rows;
    }
    let streamed = vectors.streams
        && width <= LONG_RUN
        && rows * width >= LINE
        && nest::count(nest).wrapping_mul(width) >= STREAMED_TRANSPOSITION;
    Route::Transposition { sides, streamed }
}

/// The fewest loops that make a dense group on each side, if shuffles are the fastest way to move it.
#[inline]
fn find_groups(vectors: Vectors, nest: &[Loop<2>], width: usize) -> Option<Route> {
    let mut to = width;
    for loops in 1..if width < BLOCK { nest.len() } else { 0 } {
        let (group, rest) = nest.split_at(loops);
        let last = group[loops - 1];
        if last.step[0] != to.cast_signed() || to * last.len > MOST_GROUP_BYTES {
            return None;
        }
        to *= last.len;
        // A long repeat of one element is a fill.
        let is_fill = |from| from == width && last.len > BLOCK;
        if let Some(from) = dense_source(group, width).filter(|&from| !is_fill(from))
            && let Some(unit) = vectors.unit([to, from], width, &rest[0])
        {
            let repays =
                nest::count(rest) >= FEWEST_UNITS * unit && !has_network(vectors, group, width);
            return repays.then_some(Route::Groups { loops, unit });
        }
    }
    None
}

/// Whether a group is a transposition that a fixed network makes with fewer shuffles than tables would.
#[inline]
fn has_network(vectors: Vectors, group: &[Loop<2>], width: usize) -> bool {
    let [down, across] = group else { return false };
    let interleaves = |channels: usize, pixels: usize| {
        !matches!(channels, 5..=7) && vectors.interleave(width, channels, pixels)
    };
    let (rows, columns) = (down.len, across.len);
    [down.step[1], across.step[1]] == [columns * width, width].map(usize::cast_signed)
        && (interleaves(rows, columns)
            || interleaves(columns, rows)
            || rows * columns > SMALL_MATRIX && repays_tiles(width, rows, columns))
}

/// The bytes of the source that `loops` reach, if they leave no gap. They may repeat elements.
#[inline]
fn dense_source(loops: &[Loop<2>], width: usize) -> Option<usize> {
    let mut moving = loops.iter().filter(|level| level.step[1] != 0);
    let next = |bytes, _| Some(bytes * loops.iter().find(|level| fineness(level, 1) == bytes)?.len);
    moving.try_fold(width, next)
}

/// Finds a loop that steps `operand` by `bytes` either way, and makes it the first, and forward.
fn bring_adjacent(
    nest: &mut [Loop<2>],
    first: &mut Pointers<2>,
    operand: usize,
    bytes: usize,
) -> bool {
    if !nest.iter().any(|level| fineness(level, operand) == bytes) {
        return false;
    }
    nest::bring_forward(nest, |level| usize::from(fineness(level, operand) != bytes));
    if let [found, ..] = nest
        && found.step[operand % 2] < 0
    {
        found.reverse(first);
    }
    true
}

/// Extends the matrix of the nest's first two loops with loops that continue its rows or columns.
/// It leaves the rows first, then the columns, and returns the loops in each and their iterations.
fn grow_sides(nest: &mut [Loop<2>], first: &mut Pointers<2>, width: usize) -> [[usize; 2]; 2] {
    let mut sides = [1, 1];
    loop {
        let (rows, rest) = nest.split_at_mut(sides[0]);
        let (columns, rest) = rest.split_at_mut(sides[1]);
        let bytes = [nest::count(rows) * width, nest::count(columns) * width];
        let order = if bytes[0] <= bytes[1] { [0, 1] } else { [1, 0] };
        let grows = |&side: &usize| {
            bytes[side] < LONG_SIDE && bring_adjacent(rest, first, side, bytes[side])
        };
        let Some(side) = order.into_iter().find(grows) else { break };
        if side == 0 {
            nest[sides[0]..=sides[0] + sides[1]].rotate_right(1);
        }
        sides[side] += 1;
    }
    let (rows, rest) = nest.split_at_mut(sides[0]);
    let (columns, outer) = rest.split_at_mut(sides[1]);
    nest::sort_by_key(outer, |level| fineness(level, 0).min(fineness(level, 1)));
    [sides, [nest::count(rows), nest::count(columns)]]
}
