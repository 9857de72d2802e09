//! Walking a reduction across its outputs: a **strip** of columns at a time, a few rows a pass.
//!
//! Each pass reads several rows as separate memory streams, and keeps its running values in a
//! buffer that fits L1. A **row** is one step of the run for every column. Columns that are not
//! adjacent, as when short rows are reduced, are staged first.

use core::mem::MaybeUninit;

use super::levels::Levels;
use super::plan::Plan;
use super::table::{Joining, Leaves, Outputs, Parts, Pass, Rows, Slots, Table};
use crate::element::MOST_LANES;
use crate::nest::{self, Loop, Pointers};
use crate::reduce::order::{self, GROUP, Groups};
use crate::simd::LINE;
use crate::stage::{self, Tile};

/// The bytes of stack that the running values take. They share L1 with the rows being read.
/// WebAssembly has less, since a whole call there may take only 32 KiB.
const SCRATCH: usize = if cfg!(target_family = "wasm") { 24 * 1024 } else { 32 * 1024 };
/// The source bytes in one row of a strip: long enough for the hardware to prefetch.
const STRIP_BYTES: usize = 16 * 1024;
/// The bytes that are staged at once.
const STAGE_BYTES: usize = 8 * 1024;
/// A run of up to this many rows is staged at once, and a longer one pass by pass.
const STAGED_WHOLE: usize = 96;
// The copy engine runs on top of the scratch, and takes little stack for so few.
const _: () =
    assert!(STAGED_WHOLE <= crate::copy::FEW_COLUMNS && GROUP <= crate::copy::FEW_COLUMNS);

/// The widest vector.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Unit([u8; MOST_LANES]);

/// The part of the scratch that has not been handed out.
struct Buffers<'a>(&'a mut [MaybeUninit<Unit>]);

impl Buffers<'_> {
    /// What all the buffers of a strip may take beyond the bytes of their columns.
    const SLACK: usize = 7 * 2 * size_of::<Unit>();

    /// The units that hold `bytes`, and a vector more.
    fn units(bytes: usize) -> usize {
        bytes.div_ceil(size_of::<Unit>()) + 1
    }

    /// The next `count` buffers of `bytes`, and the bytes from one to the next, if there is room.
    fn take(&mut self, count: usize, bytes: usize) -> Option<(*mut u8, usize)> {
        let taken = self.0.split_off_mut(..count * Self::units(bytes))?;
        Some((taken.as_mut_ptr().cast(), Self::units(bytes) * size_of::<Unit>()))
    }
}

/// Writes every output of `plan`. Gives `None`, with nothing written, if the columns cannot be staged
/// or no strip fits the scratch.
///
/// # Safety
/// As for [`make_pass`](super::make_pass), on the route across with these `steps`, or on that for so
/// many `compacted` channels.
#[inline(never)] // Its buffers stay out of the other routes' frames.
pub unsafe fn walk_strips(
    pass: Pass<'_>,
    plan: &mut Plan<'_>,
    steps: usize,
    compacted: Option<usize>,
) -> Option<()> {
    let Pass { table: &Table { needs, kernels, .. }, .. } = pass;
    let (all, kept) = match compacted {
        Some(1) => (Loop::new(1, [needs.size.cast_signed(), 0]), &mut *plan.kept),
        _ => nest::split_inner(plan.kept),
    };
    let staged = match plan.run.len {
        _ if all.step[0] == needs.size.cast_signed() => 0,
        _ if !stage::ENABLED => return None,
        rows @ ..=STAGED_WHOLE => rows,
        _ => GROUP,
    };
    let leaf_len = needs.steps.saturating_mul(steps);
    let in_run = if plan.run.len <= leaf_len { 1 } else { plan.run.len.div_ceil(leaf_len) };
    let leaves = in_run * nest::count(plan.outer);
    let lanes_suffice = steps == 1 && (leaves == 1 || leaf_len == usize::MAX);
    let write_lanes = pass.table.write_lanes.filter(|_| lanes_suffice);

    // The bytes of a column in each buffer.
    let pixels = compacted
        .map_or(0, |channels| (STAGE_BYTES / needs.size / channels) & !(GROUP * MOST_LANES - 1));
    let (stage, lanes) = (staged.max(pixels) * needs.size, steps * kernels.lane);
    let levels = if write_lanes.is_some() { 0 } else { Levels::bytes_for(pass.table, leaves) };
    let (levels, centres) = (kernels.parts * levels, if needs.centred { lanes } else { 0 });
    let tails = if steps == 1 { 0 } else { order::LANES * kernels.parts * kernels.subtotal };
    let column = stage + kernels.planes * lanes + levels + centres + tails;
    let (most, least) = strip_widths(pass.table, all.len, column, staged, steps)?;

    let mut scratch = [MaybeUninit::uninit(); SCRATCH / size_of::<Unit>()];
    let mut buffers = Buffers(&mut scratch);
    let mut strip = Strip {
        pass,
        read: kernels.across?,
        steps,
        staged,
        pixels,
        stage: buffers.take(1, most * stage)?.0,
        lanes: buffers.take(kernels.planes, most * lanes)?,
        centres: buffers.take(1, most * centres)?.0,
        tails: buffers.take(1, most * tails)?.0,
        columns: all,
        done: 0,
    };
    let storage = buffers.take(1, most * levels)?.0;

    let Plan { run, origin, ref mut outer, ref mut doubtful, .. } = *plan;
    nest::each(kept, plan.first, |row| {
        let mut done = 0;
        while done < all.len {
            let left = all.len - done;
            let len = if left <= most { left } else { most.min(left - least) };
            let (first, columns) = (all.moved(row, done), all.with_len(len));
            // SAFETY: `columns` is a part of `kept[0]` that the buffers have room for, and the leaves
            // are the parts of its runs, in order.
            *doubtful |= unsafe {
                strip.begin(first, columns);
                let mut levels = Levels::new(pass.table, storage, len, len);
                nest::each(outer, [first[0], origin], |start| {
                    for (start, leaf) in run.pieces(start, leaf_len) {
                        if pixels == 0 {
                            strip.read_leaf(start[0], leaf);
                        } else {
                            for (start, piece) in leaf.pieces(start, pixels) {
                                let (start, piece) = strip.compact(start, piece);
                                strip.read_leaf(start[0], piece);
                            }
                        }
                        if write_lanes.is_none() {
                            strip.end_leaf(&mut levels, start, leaf);
                        }
                    }
                });
                let (write, from) = match write_lanes {
                    Some(write) => (write, strip.close()),
                    None => (pass.table.writer_for(len), (levels.finish(), len * pass.table.total)),
                };
                pass.write(write, Outputs::row(first, columns, from))
            };
            done += len;
        }
    });
    Some(())
}

/// The most and the fewest columns in a strip, if any strip fits. Each takes `column` bytes of scratch.
fn strip_widths(
    Table { needs, .. }: &Table,
    columns: usize,
    column: usize,
    staged: usize,
    steps: usize,
) -> Option<(usize, usize)> {
    let room = SCRATCH - Buffers::SLACK;
    // Small jobs would notice the divisions below.
    if columns <= 4 * LINE / size_of::<u64>() && columns * column <= room {
        return Some((columns, 0));
    }
    // A stage is written, read and replaced while its source passes through L1 too.
    let widest = STAGE_BYTES.checked_div(staged).map_or(STRIP_BYTES, |bytes| bytes.max(4 * LINE));
    let size = needs.size.trailing_zeros();
    let most = room.checked_div(column)?.min(widest >> size);
    if columns <= most {
        return Some((columns, 0));
    }
    // Whole lines keep every strip aligned like the first.
    let most = most & !((LINE >> size).max(2 * needs.lanes) - 1);
    (steps == 1 && most != 0).then_some((most, needs.lanes))
}

/// The running values of a strip of columns.
///
/// Its methods need what [`walk_strips`] does, and the order of calls that it keeps.
struct Strip<'a> {
    pass: Pass<'a>,
    read: unsafe fn(&Rows),
    /// The steps of the run in a row. With more than 1, the columns are interleaved channels.
    steps: usize,
    /// The rows that are staged at once, or 0 if the columns are adjacent.
    staged: usize,
    /// The steps that are compacted at once, which make whole groups of rows, or 0 if they have no gaps.
    pixels: usize,
    stage: *mut u8,
    /// As in [`Rows`].
    lanes: (*mut u8, usize),
    centres: *mut u8,
    /// The subtotals of the steps that fill no row.
    tails: *mut u8,
    columns: Loop<2>,
    /// The rows that the lanes hold.
    done: usize,
}

impl Strip<'_> {
    /// Starts on the outputs that `columns` reaches from `first`.
    #[inline]
    unsafe fn begin(&mut self, first: Pointers<2>, columns: Loop<2>) {
        (self.columns, self.done) = (columns, 0);
        let kernels = self.pass.table.kernels;
        for step in 0..if self.pass.table.needs.centred { self.steps } else { 0 } {
            let centres = self.centres.wrapping_add(step * columns.len * kernels.lane);
            // SAFETY: these outputs have not been written, and there is a centre's place for each
            // element of a row.
            unsafe { self.pass.read_centres(first, columns, centres) };
        }
    }

    /// Joins the whole rows of the leaf that starts at `src` onto the lanes.
    #[inline]
    unsafe fn read_leaf(&mut self, mut src: *mut u8, leaf: Loop<2>) {
        let (needs, rows) = (&self.pass.table.needs, leaf.len >> self.steps.trailing_zeros());
        let mut stride = leaf.step[0].wrapping_mul(self.steps.cast_signed());
        // Where the order is free, spread rows are the faster. A search counts them as they come.
        let groups =
            Groups::of(rows, if needs.is_ordered() { self.steps == 1 } else { !needs.searches() });
        // SAFETY: every row passed is one of the leaf's, in place or staged.
        unsafe {
            let by_passes = self.staged != 0 && self.staged < rows;
            if self.staged != 0 && !by_passes {
                (src, stride) = self.gather(src, rows, stride);
            }
            let bytes = |rows: usize| stride.wrapping_mul(rows.cast_signed());
            let (spacing, advance) = (bytes(groups.spacing), bytes(groups.advance));
            let (rest, left) = (src.wrapping_offset(bytes(groups.count * GROUP)), rows % GROUP);
            for (mut first, count, stride, passes) in
                [(src, GROUP, spacing, groups.count), (rest, left, stride, left.min(1))]
            {
                if by_passes {
                    for _ in 0..passes {
                        let (staged, stride) = self.gather(first, count, stride);
                        self.read_rows(staged, count, stride, (1, 0));
                        first = first.wrapping_offset(advance);
                    }
                } else if passes != 0 {
                    self.read_rows(first, count, stride, (passes, advance));
                }
            }
        }
    }

    /// Stages at most `pixels` steps without their gaps, and gives them as they lie there.
    #[inline(never)]
    unsafe fn compact(
        &self,
        [src, position]: Pointers<2>,
        steps: Loop<2>,
    ) -> (Pointers<2>, Loop<2>) {
        let (sides, step) = ([self.columns.len, steps.len], [self.columns.step[0], steps.step[0]]);
        // SAFETY: the caller names elements, and the stage has room for so many.
        let block = unsafe {
            Tile { first: src, sides, step, size: self.pass.table.needs.size }.gather(self.stage)
        };
        ([block.first, position], Loop::new(steps.len, [block.step[1], steps.step[1]]))
    }

    /// Stages at most `staged` rows, and gives their new address and stride.
    #[inline]
    unsafe fn gather(&self, first: *mut u8, rows: usize, stride: isize) -> (*mut u8, isize) {
        debug_assert!(rows <= self.staged);
        let (sides, step) = ([self.columns.len, rows], [self.columns.step[0], stride]);
        let tile = Tile { first, sides, step, size: self.pass.table.needs.size };
        // SAFETY: the caller names elements, and the stage has room for so many rows.
        let block = unsafe { tile.gather(self.stage) };
        (block.first, block.step[1])
    }

    #[inline]
    unsafe fn read_rows(
        &mut self,
        first: *const u8,
        count: usize,
        stride: isize,
        (passes, advance): (usize, isize),
    ) {
        let Self { lanes, centres, done, .. } = *self;
        let len = self.columns.len * self.steps;
        // SAFETY: the caller names rows, which the route and the widths make fill a vector.
        unsafe {
            (self.read)(&Rows { first, len, count, stride, passes, advance, done, lanes, centres })
        };
        self.done += passes * count;
    }

    /// Moves each plane's last slot down, after which the lanes are indexed by element, and returns them.
    #[inline]
    unsafe fn close(&self) -> (*const u8, usize) {
        let Table { needs, kernels, .. } = *self.pass.table;
        let slots = Slots::new(self.columns.len * self.steps, needs.lanes);
        let own = (slots.count - 1) * needs.lanes;
        for plane in 0..if own == slots.last { 0 } else { kernels.planes } {
            let at =
                |lane: usize| self.lanes.0.wrapping_add(plane * self.lanes.1 + lane * kernels.lane);
            // SAFETY: a row has been read, so every slot is initialised. Both ranges lie within them,
            // and `copy_to` lets them overlap.
            unsafe { at(own).copy_to(at(slots.last), needs.lanes * kernels.lane) };
        }
        (self.lanes.0, self.lanes.1)
    }

    /// Pushes the leaf that has just been read, with the steps that filled no row, and empties the lanes.
    #[inline]
    unsafe fn end_leaf(&mut self, levels: &mut Levels<'_>, first: Pointers<2>, leaf: Loop<2>) {
        let (table, kernels, columns) =
            (self.pass.table, self.pass.table.kernels, self.columns.len);
        let (passed, ordered) = (leaf.len & !(self.steps - 1), table.needs.is_ordered());
        // SAFETY: the lanes are read only if they have taken a row, and then closed. They are `steps`
        // rows of a lane for each column. If the order matters, lanes, subtotals and totals are of one
        // type, so any of them may be joined onto another.
        unsafe {
            if passed != 0 {
                self.close();
            }
            let tails =
                self.read_tails(leaf.moved(first, passed), leaf.with_len(leaf.len - passed));
            let part = |part: usize| self.lanes.0.add(part * self.lanes.1);
            if ordered && self.steps != 1 {
                for index in 0..kernels.parts {
                    let (row, bytes, only) =
                        (part(index), columns * kernels.lane, Parts::only(index));
                    order::each_half(passed.min(self.steps), |half| {
                        let upper = row.add(half * bytes);
                        (table.join_lanes)(&Joining::new(
                            row,
                            false,
                            upper,
                            [1, half * columns],
                            only,
                        ));
                    });
                    if tails != 0 {
                        let from = self.tails.add(index * tails * bytes);
                        (table.join_lanes)(&Joining::new(
                            row,
                            passed == 0,
                            from,
                            [tails, columns],
                            only,
                        ));
                    }
                }
            }
            if ordered || passed != 0 {
                let rows = if ordered { 1 } else { self.steps };
                let search = (self.lanes.1, first[1].addr(), leaf.step[1]);
                levels.push_with(|totals, vacant| {
                    for index in 0..kernels.parts {
                        let to = totals.add(index * columns * table.total);
                        let joining = Joining::new(
                            to,
                            vacant,
                            part(index),
                            [rows, columns],
                            Parts::only(index),
                        );
                        (table.join_lanes)(&Joining { search, ..joining });
                    }
                });
            }
            if !ordered {
                levels.push_rows(table.join_subtotals, kernels.subtotal, self.tails, tails);
            }
        }
        self.done = 0;
    }

    /// Makes subtotals of the `tail` of interleaved channels that fills no row, and returns the rows
    /// of them in each part: one for each step if the order matters, or else one in all.
    #[inline]
    unsafe fn read_tails(&self, first: Pointers<2>, tail: Loop<2>) -> usize {
        if tail.len == 0 {
            return 0;
        }
        let Table { needs, kernels, .. } = *self.pass.table;
        let (first, tail) =
            // SAFETY: the tail is shorter than a row, and the stage is no longer in use.
            if self.pixels == 0 { (first, tail) } else { unsafe { self.compact(first, tail) } };
        let (rows, leaf) =
            if needs.is_ordered() { (tail.len, tail.with_len(1)) } else { (1, tail) };
        let count = rows * self.columns.len;
        debug_assert!(rows <= order::LANES);
        let leaves = Leaves {
            first,
            leaf,
            next: Loop::new(count, [needs.size.cast_signed(), 0]),
            stream: [0; 2],
            dealt: false,
            centres: (self.centres, [kernels.lane.cast_signed(), 0]),
            subtotals: (self.tails, [1, 0, count]),
        };
        // SAFETY: the channels of consecutive steps are adjacent, as their centres are. The tail is
        // shorter than a row, which for an ordered pass is `order::LANES` steps.
        unsafe { (kernels.strided)(&leaves) };
        rows
    }
}
