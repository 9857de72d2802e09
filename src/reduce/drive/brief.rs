//! Walking outputs that have few elements each, a block of them at a time.
//!
//! Unlike [`across`](super::across), this costs next to nothing to start on a row of outputs, takes
//! them at any stride, and blocks them for a destination whose order is not the source's.
//!
//! Where it can, the kernel writes the destination itself. Otherwise a block passes through up to three
//! dense forms: lanes, covered outputs, and outputs for the copy engine to place.

use core::mem::MaybeUninit;

use super::access::{Access, Accesses, MOST_PIECES, Reading, Source};
use super::grid::{Grid, cut};
use super::plan::Plan;
use super::table::{Batches, Outputs, Pass, Piece, Sweep, WIDEST_OUTPUT, Write};
use crate::copy;
use crate::element::MOST_LANES;
use crate::nest::{self, Loop, Pointers};
use crate::simd::LINE;
use crate::stage::{Thinning, Tile};

/// The bytes that a block's buffers share. The most in its staged elements, and in any other buffer.
const SCRATCH: usize = 20 * 1024;
const STAGE: usize = 10 * 1024;
const BUFFER: usize = 4096;
/// Each buffer has room after its own outputs for the most that one vector stores.
const SLACK: usize = MOST_LANES * size_of::<u64>();
/// Fewer outputs do not repay planning a copy.
const PLACED_OUTPUTS: usize = 64;

#[repr(C, align(64))]
struct Scratch([u8; SCRATCH]);

/// Writes every output of `plan`. Gives `None`, with nothing written, if the pass has no kernel for it.
///
/// # Safety
/// As for [`make_pass`](super::make_pass), on the brief route with this `reading`.
#[inline(never)] // Its buffers stay out of the other routes' frames.
pub unsafe fn walk_blocks(pass: Pass<'_>, plan: &mut Plan<'_>, reading: Reading) -> Option<()> {
    let (table, needs) = (pass.table, &pass.table.needs);
    let (read, write, Accesses { finishes, in_flight, fewest_lanes, .. }) =
        (table.brief?, table.write_lanes?, needs.brief?);
    let mut pieces = [MaybeUninit::uninit(); MOST_PIECES];
    let (pieces, stride) = cut(plan, needs.is_ordered(), &mut pieces);

    let (staged, covered) =
        (reading.source == Source::Staged, matches!(reading.source, Source::Covered { .. }));
    let has_channels = matches!(reading.source, Source::Covered { unit: 2.. });
    let (channels, kept) =
        if has_channels { nest::split_inner(plan.kept) } else { (Loop::ONCE, &mut *plan.kept) };
    let (row, kept) = nest::split_inner(kept);
    let step = if has_channels { channels.step[1] } else { row.step[1] };
    let crossed = step.unsigned_abs() >= LINE
        && kept.iter().any(|level| nest::fineness(level, 1) < step.unsigned_abs());
    if crossed {
        nest::bring_forward(kept, |level| nest::fineness(level, 1));
    }
    let (cross, outer) = nest::split_inner(kept);

    let is_partial = matches!(reading.access, Access::Gathered { width } if width < fewest_lanes);
    let direct = finishes && !covered && !is_partial && step == table.output.cast_signed();
    let places = !finishes && step != table.output.cast_signed() && table.output <= WIDEST_OUTPUT;
    let place = if finishes { table.output } else { table.kernels.lane };
    let grid = Grid::new(reading, row.step[0], [needs.size, place], in_flight);

    // After the kernel's planes come one for centres or thinned outputs, and one for outputs to place.
    let planes = if finishes { 1 } else { table.kernels.planes };
    let free = SCRATCH - if staged { STAGE } else { 0 };
    let share = match (finishes, covered) {
        (true, false) if crossed => free,
        (true, _) => BUFFER + SLACK,
        (false, _) => (free / (planes + 2)).min(BUFFER + SLACK) & !(LINE - 1),
    };
    let mut room = if direct {
        isize::MAX.cast_unsigned()
    } else {
        (share - SLACK)
            >> place.max(if places { table.output } else { 0 }).next_power_of_two().ilog2()
    };
    if staged {
        room = room.min((STAGE / (plan.count * needs.size)) & !(MOST_LANES - 1));
    }
    let is_dense =
        step == table.output.cast_signed() && row.step[1] == step * channels.len.cast_signed();
    let head = grid.overlapping().filter(|&(_, tail)| is_dense && row.len > 2 * tail);
    let (skipped, row) =
        head.as_ref().map_or((0, row), |&(_, tail)| (row.len - tail, row.with_len(tail)));
    let [most, most_rows] = grid.block([row.len, cross.len], room, crossed);

    let mut scratch = MaybeUninit::<Scratch>::uninit();
    let scratch = scratch.as_mut_ptr().cast::<u8>();
    let [spare, last] = [planes, planes + 1].map(|index| scratch.wrapping_add(index * share));
    let thinning = if grid.pitch == grid.unit {
        None
    } else {
        Thinning::new(grid.unit * place, grid.pitch * place)
    };
    if thinning.is_some() {
        // SAFETY: this is the largest block, which the first buffer holds with more slack than this.
        unsafe { scratch.write_bytes(0, most * most_rows * grid.pitch * place + Thinning::SLACK) };
    }
    let job = Batches {
        access: reading.access,
        first: core::ptr::null(),
        sweeps: [Sweep::even(1, [0; 2]); 2],
        apart: [0; 2],
        pieces,
        stride,
        spacing: row.step[0],
        dealt: needs.is_ordered() && plan.suits_lanes,
        parameters: pass.parameters,
        places: (scratch, share),
        centres: spare,
    };
    let stage = staged.then(|| scratch.wrapping_add(SCRATCH - STAGE));
    let block = Block {
        pass,
        read,
        write,
        job,
        grid,
        channels,
        finishes,
        direct,
        places,
        stage,
        thinning,
        spare,
        last,
    };

    let mut doubtful = false;
    nest::each(outer, plan.first, |first| {
        for (first, cross) in cross.pieces(first, most_rows) {
            if let Some((grid, _)) = &head {
                // SAFETY: a vector from any unit of the head ends within its row, in the source and in the
                // destination. The tail is written next, and replaces the lanes that spill into it.
                doubtful |= unsafe {
                    block.read(
                        grid,
                        Batches { first: first[0], places: (first[1], 0), ..job },
                        skipped,
                        cross,
                    )
                };
            }
            let (first, mut done) = (row.moved(first, skipped), 0);
            while done < row.len {
                let left = row.len - done;
                let len = if left <= most { left } else { most.min(left - block.grid.least) };
                // SAFETY: this part of `kept` fits the buffers, and its rows fill a vector.
                doubtful |=
                    unsafe { block.write(row.moved(first, done), row.with_len(len), cross) };
                done += len;
            }
        }
    });
    plan.doubtful |= doubtful;
    Some(())
}

/// What is done for each block. Its methods need what [`walk_blocks`] does, and a block that it has cut.
struct Block<'a> {
    pass: Pass<'a>,
    read: unsafe fn(&Batches<'_>) -> bool,
    write: Write,
    job: Batches<'a>,
    grid: Grid,
    /// The outputs of a unit.
    channels: Loop<2>,
    /// Whether the kernel makes outputs, and whether it does so in the destination.
    finishes: bool,
    direct: bool,
    /// Whether outputs that are made from lanes are then placed by the copy engine.
    places: bool,
    stage: Option<*mut u8>,
    thinning: Option<Thinning>,
    spare: *mut u8,
    last: *mut u8,
}

impl Block<'_> {
    /// Returns whether an output may have to be redone.
    #[inline(always)]
    unsafe fn write(&self, first: Pointers<2>, row: Loop<2>, cross: Loop<2>) -> bool {
        let (table, mut job) = (self.pass.table, Batches { first: first[0], ..self.job });
        let bytes = row.len
            * self.grid.pitch
            * if self.finishes { table.output } else { table.kernels.lane };
        let mut rows = Loop::new(cross.len, [cross.step[0], bytes.cast_signed()]);
        let whole;
        // SAFETY: the buffers hold the block. The kernel writes a place for each of its outputs.
        unsafe {
            if let (Some(stage), &[Piece { len, .. }]) = (self.stage, job.pieces) {
                let size = table.needs.size;
                let [pitch, plane] =
                    [row.len * size, cross.len * row.len * size].map(usize::cast_signed);
                let mut nest = [
                    Loop::new(row.len, [size.cast_signed(), row.step[0]]),
                    Loop::new(cross.len, [pitch, cross.step[0]]),
                    Loop::new(len, [plane, job.stride]),
                ];
                copy::run_untyped(&mut nest, [stage, first[0]], size);
                whole = [Piece { offset: 0, len }];
                (job.first, job.pieces, job.stride, rows.step[0]) = (stage, &whole, plane, pitch);
            }
            if table.needs.centred {
                for index in 0..cross.len {
                    self.pass.read_centres(
                        cross.moved(first, index),
                        row,
                        self.spare.add(index * bytes),
                    );
                }
                self.spare.add(cross.len * bytes).write_bytes(0, MOST_LANES);
            }
            if self.direct {
                (job.places.0, rows.step[1]) = (first[1], cross.step[1]);
            }
            let doubtful = self.read(&self.grid, job, row.len, rows);
            if !self.finishes {
                return self.finish(first, row, cross);
            } else if !self.direct {
                self.place(first[1], row, cross);
            }
            doubtful
        }
    }

    /// Runs the kernel on `rows` of `len` units, from the job's first element and place.
    #[inline(always)]
    unsafe fn read(&self, grid: &Grid, job: Batches<'_>, len: usize, rows: Loop<2>) -> bool {
        let mut doubtful = false;
        // SAFETY: passed on from the caller, and the grid keeps its vectors within the rows.
        grid.each_job(len, rows, |[source, place], sweeps, apart| unsafe {
            let (first, places) =
                (job.first.offset(source), (job.places.0.offset(place), job.places.1));
            doubtful |= (self.read)(&Batches { first, sweeps, apart, places, ..job });
        });
        doubtful
    }

    /// Makes outputs of the kernel's lanes.
    #[inline(never)]
    unsafe fn finish(&self, first: Pointers<2>, row: Loop<2>, cross: Loop<2>) -> bool {
        let (size, from) =
            (self.pass.table.output, (self.job.places.0.cast_const(), self.job.places.1));
        // SAFETY: passed on from the caller. The last buffer holds the outputs, which have no padding, and any
        // that have a prior have been written whole.
        unsafe {
            if !self.places || row.len * cross.len < PLACED_OUTPUTS {
                return self.pass.write(
                    self.write,
                    Outputs::row(first, row, from).repeated(cross.len, cross.step[1]),
                );
            }
            let tile = Tile {
                first: first[1],
                sides: [row.len, cross.len],
                step: [row.step[1], cross.step[1]],
                size,
            };
            if self.pass.table.has_prior {
                tile.gather(self.last);
            }
            let all = Loop::new(row.len * cross.len, [0, size.cast_signed()]);
            let doubtful = self.pass.write(self.write, Outputs::row([self.last; 2], all, from));
            tile.scatter(self.last);
            doubtful
        }
    }

    /// Copies the kernel's outputs to the destination, without the lanes between units.
    #[inline(never)]
    unsafe fn place(&self, to: *mut u8, row: Loop<2>, cross: Loop<2>) {
        let Grid { unit, mut pitch, .. } = self.grid;
        let (size, mut from) = (self.pass.table.output, self.job.places.0);
        let nest = |pitch: usize| {
            let steps = [size, pitch * size, row.len * pitch * size].map(usize::cast_signed);
            let loops = [self.channels, row, cross];
            core::array::from_fn::<_, 3, _>(|i| {
                Loop::new(loops[i].len, [loops[i].step[1], steps[i]])
            })
        };
        // SAFETY: passed on from the caller. The spare buffer holds the outputs, and the first has been
        // initialised for thinning.
        unsafe {
            if let Some(thinning) = &self.thinning {
                if nest(unit).iter().all(|level| level.len == 1 || level.step[0] == level.step[1]) {
                    return thinning.copy(to, from, row.len * cross.len);
                }
                thinning.copy(self.spare, from, row.len * cross.len);
                (from, pitch) = (self.spare, unit);
            }
            copy::run_untyped(&mut nest(pitch), [to, from], size);
        }
    }
}
