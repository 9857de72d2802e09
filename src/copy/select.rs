//! The choice of kernel on a target with vectors. Nothing here is generic over the element type, so
//! the kernels are compiled once, with the crate.

use super::channels::{self, Channels};
use super::offsets::MOST_LOOPS;
use super::transpose::{self, Transposition};
use super::{TINY, mirror, rows, stream};
use crate::nest::{self, Loop, Pointers, fineness};
use crate::simd::{self, Kernel, LINE, Simd};

/// A side of a transposition takes in further axes until it is this many bytes long.
/// Each at least doubles it, which bounds their number.
const LONG_SIDE: usize = 1 << MOST_LOOPS;
/// From this size on, long runs bypass the cache. They use it better than a transposition does.
const STREAMED_RUNS: usize = 16 << 20;

/// Copies `size` bytes at each iteration of a nest that steps `[destination, source]`.
///
/// # Safety
/// The copy contract, for elements of `size` bytes, which is not 0.
pub unsafe fn copy(nest: &mut [Loop<2>], mut first: Pointers<2>, size: usize) {
    let (nest, width) = match nest::simplify(nest, &mut first) {
        [run, rest @ ..] if run.step == [size.cast_signed(); 2] => (rest, run.len * size),
        nest => (nest, size),
    };
    // SAFETY: this is the caller's copy, with a run that both sides share seen as one element.
    unsafe {
        if nest.is_empty() {
            first[0].copy_from_nonoverlapping(first[1], width);
        } else if nest::count(nest) <= TINY && nest::count(nest) * width < STREAMED_RUNS {
            rows::unplanned(nest, first, width);
        } else {
            simd::dispatch(Job { nest, first, width });
        }
    }
}

/// Running it needs the copy contract, and a simplified nest.
struct Job<'a> {
    nest: &'a mut [Loop<2>],
    first: Pointers<2>,
    width: usize,
}

impl Kernel for Job<'_> {
    unsafe fn scalar(self) {
        // SAFETY: passed on from the caller.
        unsafe { rows::copy(self.nest, self.first, self.width) }
    }

    unsafe fn vector<S: Simd>(self, simd: S) {
        let Self { nest, mut first, width } = self;
        // SAFETY: each branch runs the caller's nest, reordered or with loops reversed, after it
        // has established the steps that its kernel relies on.
        unsafe {
            if S::STREAMS && width > stream::LONG_RUN && nest::count(nest) * width >= STREAMED_RUNS
            {
                return stream::runs(simd, nest, first, width);
            }
            if let [row, outer @ ..] = nest
                && row.step == [width.cast_signed(), -width.cast_signed()]
                && mirror::suits::<S>(width, row.len)
            {
                return mirror::copy(simd, row.len, outer, first, width);
            }
            if let [down, rest @ ..] = nest
                && down.step[0] == width.cast_signed()
                && bring_adjacent(rest, &mut first, 1, width)
                && let [across, outer @ ..] = rest
            {
                for (merges, channels, pixels) in [(false, *across, *down), (true, *down, *across)]
                {
                    let dense =
                        pixels.step[usize::from(!merges)] == (channels.len * width).cast_signed();
                    if dense && channels::suits::<S>(width, channels.len, pixels.len) {
                        return channels::copy(
                            simd,
                            Channels { merges, channels, pixels, outer, first },
                            width,
                        );
                    }
                }
                // Repeating one element along a row is a fill, which `rows` does faster.
                let repeats = down.step[1] == 0 && down.len * width >= LINE;
                if !repeats {
                    let job = grow_sides(nest, &mut first, width);
                    if job.suits() {
                        return transpose::copy(simd, job);
                    }
                }
            }
            let nest = nest::simplify(nest, &mut first);
            rows::copy(nest, first, width);
        }
    }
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
fn grow_sides<'a>(
    nest: &'a mut [Loop<2>],
    first: &mut Pointers<2>,
    width: usize,
) -> Transposition<'a> {
    // The nest is kept as rows, then columns, then the rest.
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
    Transposition { rows, columns, outer, first: *first, width }
}
