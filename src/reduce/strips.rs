//! Walking a reduction across its outputs: a strip of columns at a time, a few rows a pass.
//!
//! Each pass reads several rows as separate memory streams, and keeps its running values in a
//! buffer that fits L1. Columns that are not adjacent, as when short rows are reduced, are first
//! transposed into the same buffer by the copy engine.

use core::mem::MaybeUninit;

use super::fold::GROUP;
use super::plan::Plan;
use crate::copy;
use crate::element::{Element, MOST_LANES};
use crate::nest::{self, Loop, Pointers};
use crate::simd::LINE;

/// The bytes of stack that the running values take. They share L1 with the rows being read.
/// WebAssembly has less, since a whole call there may take only 32 KiB.
const SCRATCH: usize = if cfg!(target_family = "wasm") { 24 * 1024 } else { 32 * 1024 };
/// The source bytes in one row of a strip: long enough for the hardware to prefetch.
const STRIP_BYTES: usize = 16 * 1024;
/// The bytes that are transposed at once.
const STAGE_BYTES: usize = 8 * 1024;
/// A run of up to this many rows is transposed at once, and a longer one pass by pass.
const STAGED_WHOLE: usize = 96;
// The copy engine runs on top of the scratch, and takes little stack for so few.
const _: () = assert!(STAGED_WHOLE <= copy::FEW_COLUMNS && GROUP <= copy::FEW_COLUMNS);
/// Buffers start at multiples of the widest vector's bytes.
const ALIGN: usize = MOST_LANES;

/// The stack memory that the strips of one reduction share.
#[repr(C, align(64))]
pub struct Scratch([MaybeUninit<u8>; SCRATCH]);

/// Hands out the parts of a [`Scratch`].
pub struct Buffers(*mut u8);

impl Buffers {
    /// The next `count` places, and a vector's worth more. Nothing is checked: [`Shape::fit`] has
    /// made room for [`Shape::BUFFERS`] calls that total the bytes it was told.
    #[inline(always)]
    pub fn take<N>(&mut self, count: usize) -> *mut N {
        let start = self.0;
        self.0 = start.wrapping_add((count * size_of::<N>()).next_multiple_of(ALIGN) + ALIGN);
        start.cast()
    }
}

/// The running values of a strip of columns.
///
/// A **row** is one step of the run for every column: `lanes × columns` adjacent elements.
///
/// The `unsafe` methods need the reduction contract, buffers for the widest strip, and the order of
/// calls that [`walk`] keeps: `begin`, then for each leaf its passes and `end_leaf`, and then `end`.
pub(crate) trait Strip {
    /// Whether a pass takes rows from all over the leaf, rather than consecutive ones.
    fn spreads(lanes: usize) -> bool;
    /// Starts on the outputs that `columns` reaches from `first`.
    unsafe fn begin(&mut self, first: Pointers<2>, columns: Loop<2>);
    /// Takes `count` rows, 1 to [`GROUP`], that are `stride` bytes apart. `done` rows of the leaf
    /// came before.
    unsafe fn pass(&mut self, rows: *const u8, stride: isize, count: usize, done: usize);
    /// Ends the part of the run that `leaf` reaches from `first`. Its whole rows have been passed.
    unsafe fn end_leaf(&mut self, first: Pointers<2>, leaf: Loop<2>);
    /// Writes the outputs.
    unsafe fn end(&mut self, first: Pointers<2>, columns: Loop<2>);
}

/// How a plan is cut into strips.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The most columns in a strip.
    pub columns: usize,
    /// The steps of the run in a row.
    pub lanes: usize,
    /// The fewest columns in a strip.
    least: usize,
    /// The rows that are transposed at once, or 0 if the columns are adjacent.
    staged_rows: usize,
}

impl Shape {
    const BUFFERS: usize = 6;

    /// The widest strips for which `column_bytes` a column fit the scratch, if any do.
    ///
    /// Every row will hold at least `vector` elements. The plan's route must be `Across` with
    /// these `lanes`.
    #[inline]
    pub fn fit(
        plan: &Plan<'_>,
        size: usize,
        vector: usize,
        lanes: usize,
        column_bytes: usize,
    ) -> Option<Self> {
        let all = plan.kept.first()?;
        let staged_rows = if all.step[0] == size.cast_signed() {
            0
        } else {
            if plan.run.len <= STAGED_WHOLE { plan.run.len } else { GROUP }
        };
        let room = SCRATCH
            .saturating_sub(Self::BUFFERS * 2 * ALIGN)
            .checked_div(column_bytes + staged_rows * size)?;
        // A stage is written, read and replaced while its source passes through L1 too.
        let widest =
            STAGE_BYTES.checked_div(staged_rows).map_or(STRIP_BYTES, |bytes| bytes.max(4 * LINE));
        let most = room.min(widest.checked_div(size)?);
        if all.len <= most {
            return Some(Self { columns: all.len, lanes, least: 0, staged_rows });
        }
        // Whole lines keep every strip aligned like the first.
        let columns = most - most.checked_rem(LINE.checked_div(size)?.max(2 * vector))?;
        (lanes == 1 && columns != 0).then_some(Self { columns, lanes, least: vector, staged_rows })
    }
}

/// Walks `plan` with the strip that `make` builds on the scratch, in leaves of `leaf_len` elements.
///
/// # Safety
/// The reduction contract. `shape` must have been fitted to this plan and to what `make` takes.
#[inline(always)]
pub unsafe fn walk<T: Element, S: Strip>(
    plan: &mut Plan<'_>,
    shape: Shape,
    leaf_len: usize,
    make: impl FnOnce(&mut Buffers) -> S,
) {
    let mut scratch = MaybeUninit::<Scratch>::uninit();
    let mut buffers = Buffers(scratch.as_mut_ptr().cast());
    let stage = buffers.take::<T>(shape.staged_rows * shape.columns).cast::<u8>();
    let mut strip = make(&mut buffers);

    let (all, kept) = nest::split_inner(plan.kept);
    let mut at = plan.first;
    loop {
        let mut done = 0;
        while done < all.len {
            let left = all.len - done;
            let len =
                if left <= shape.columns { left } else { shape.columns.min(left - shape.least) };
            let (first, columns) = (all.moved(at, done), all.with_len(len));
            let mut start = [first[0], plan.origin];
            // SAFETY: `columns` is a part of `kept[0]`, and the leaves are parts of its runs.
            unsafe {
                strip.begin(first, columns);
                loop {
                    for (start, leaf) in plan.run.pieces(start, leaf_len) {
                        passes::<T, S>(&mut strip, shape, stage, start[0], leaf, columns);
                        strip.end_leaf(start, leaf);
                    }
                    if !nest::advance(plan.outer, &mut start) {
                        break;
                    }
                }
                strip.end(first, columns);
            }
            done += len;
        }
        if !nest::advance(kept, &mut at) {
            return;
        }
    }
}

/// Passes the whole rows of one leaf to `strip`.
///
/// # Safety
/// `leaf` and `columns` must reach readable elements from `src`, and `stage` must have room for
/// `shape`'s staged rows.
#[inline(always)]
unsafe fn passes<T: Element, S: Strip>(
    strip: &mut S,
    shape: Shape,
    stage: *mut u8,
    src: *mut u8,
    leaf: Loop<2>,
    columns: Loop<2>,
) {
    let size = size_of::<T>().cast_signed();
    let rows = leaf.len >> shape.lanes.trailing_zeros();
    let stride = leaf.step[0].wrapping_mul(shape.lanes.cast_signed());
    let groups = rows / GROUP;
    // The rows from one group to the next, and between those of a group.
    let (advance, spacing) = if S::spreads(shape.lanes) { (1, groups) } else { (GROUP, 1) };
    let pitch = columns.len.cast_signed() * size;
    let staged_whole = shape.staged_rows >= rows;

    for pass in 0..rows.div_ceil(GROUP) {
        let (done, count) = (pass * GROUP, (rows - pass * GROUP).min(GROUP));
        let (row, spacing) = if pass < groups { (pass * advance, spacing) } else { (done, 1) };
        let (row, spacing) = (row.cast_signed(), spacing.cast_signed());
        let (mut first, mut step) =
            (src.wrapping_offset(stride * row), stride.wrapping_mul(spacing));
        if shape.staged_rows != 0 {
            if !staged_whole || pass == 0 {
                let down = if staged_whole {
                    Loop::new(rows, [pitch, stride])
                } else {
                    Loop::new(count, [pitch, step])
                };
                let mut tile = [Loop::new(columns.len, [size, columns.step[0]]), down];
                // SAFETY: the source is rows of the leaf, and the stage is a dense buffer of at
                // least their size that nothing else uses.
                unsafe { copy::run::<T>(&mut tile, [stage, first]) };
            }
            (first, step) = if staged_whole {
                (stage.wrapping_offset(pitch * row), pitch * spacing)
            } else {
                (stage, pitch)
            };
        }
        // SAFETY: these rows are the leaf's, in place or just staged, and their columns adjacent.
        unsafe { strip.pass(first, step, count, done) };
    }
}

/// Where a row of `len` elements sits in a buffer of whole vectors.
///
/// The last vector of a row overlaps the one before it in the source, so that no read passes the
/// row's end. In the buffer it has a slot of its own, so that no element is counted twice.
#[derive(Clone, Copy)]
pub struct Slots {
    /// The number of vectors.
    pub count: usize,
    /// The element at which the last vector starts.
    last: usize,
    lanes: usize,
}

impl Slots {
    /// `len` must be at least `lanes`.
    #[inline(always)]
    pub fn new(len: usize, lanes: usize) -> Self {
        Self { count: len.div_ceil(lanes), last: len - lanes, lanes }
    }

    /// The element at which vector `slot` starts.
    #[inline(always)]
    pub fn start(self, slot: usize) -> usize {
        (slot * self.lanes).min(self.last)
    }

    /// Moves the last slot down, after which `buffer` is indexed by element.
    ///
    /// # Safety
    /// `buffer` must hold `count` initialised vectors.
    #[inline(always)]
    pub unsafe fn close<N>(self, buffer: *mut N) {
        // SAFETY: both ranges lie within the `count` vectors, and `copy` allows them to overlap.
        unsafe {
            buffer.add((self.count - 1) * self.lanes).copy_to(buffer.add(self.last), self.lanes)
        }
    }
}

/// Calls `write` with each column's number and the output of `size` bytes that `columns` reaches
/// from `dst`. The two branches differ only in that the first can be vectorised.
#[inline(always)]
pub fn each_output(
    dst: *mut u8,
    columns: Loop<2>,
    size: usize,
    mut write: impl FnMut(usize, *mut u8),
) {
    let step = columns.step[1];
    if step == size.cast_signed() {
        for column in 0..columns.len {
            write(column, dst.wrapping_add(column * size));
        }
    } else {
        for column in 0..columns.len {
            write(column, dst.wrapping_offset(step * column.cast_signed()));
        }
    }
}
