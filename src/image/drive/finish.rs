//! From resampled lanes to the destination: colour, conversion and placement.
//!
//! Each function needs what [`run`](super::run) does. Lines count without the bars, but in [`bars`].

use core::ops::Range;

use super::job::{Job, Work};
use crate::image::format::{Encoding, Packing};
use crate::image::grid::{CHANNELS, COLUMNS, Grid, ROWS};
use crate::image::kernel::{self, Row, Yuv, moves};
use crate::image::orientation::swapped;
use crate::image::plan::Room;
use crate::image::resize::Channels;
use crate::stage;

/// Fills the bars among `lines`.
///
/// # Safety
/// As the module states.
#[inline(never)]
pub unsafe fn bars(job: &Job<'_>, lines: Range<usize>) {
    let ([top, left], [_, width]) = (job.before, job.total);
    let (bottom, right) = (top.wrapping_add(job.len[0]), left.wrapping_add(job.len[1]));
    let fill = Grid::new(job.output.fill.cast_mut(), [0, 0, job.plan.sample]);
    let paint = |rows: Range<usize>, columns: Range<usize>| {
        let rows = rows.start.max(lines.start)..rows.end.min(lines.end);
        if !rows.is_empty() && !columns.is_empty() {
            let to = job.output.grid.from::<ROWS>(rows.start).from::<COLUMNS>(columns.start);
            (job.output.put)(&to, &fill, [rows.len(), columns.len(), job.plan.made]);
        }
    };
    paint(0..top, 0..width);
    paint(top..bottom, 0..left);
    paint(top..bottom, right..width);
    paint(bottom..usize::MAX, 0..width);
}

/// The image's part of the destination, from `line` on.
#[inline]
fn place(job: &Job<'_>, line: usize) -> Grid {
    job.output.grid.from::<ROWS>(job.before[0].wrapping_add(line)).from::<COLUMNS>(job.before[1])
}

/// The same, with red as channel 0.
#[inline]
fn rgb_place(job: &Job<'_>, line: usize) -> Grid {
    place(job, line).flipped::<CHANNELS>(job.plan.channels == Channels::Bgr, 3)
}

/// Planes of `size` bytes in a room, each line's side by side.
#[inline]
fn planes(job: &Job<'_>, work: Work, room: Room, size: usize) -> Grid {
    Grid::new(
        work.room(job.rooms, room),
        [job.rooms.out_pitch, size, job.len[1].wrapping_mul(size)],
    )
}

/// The destination from `line` on, if resampled lanes may be written straight to it.
fn direct(job: &Job<'_>, line: usize) -> Option<Grid> {
    let (plan, form) = (job.plan, job.form);
    let grid = rgb_place(job, line).flipped::<CHANNELS>(form.reverses, plan.kept);
    let suits = grid.is_dense(if form.interleaves { plan.kept } else { 1 }, plan.sample);
    (suits && job.output.keeps && !plan.mixes() && plan.made == plan.kept).then_some(grid)
}

/// Where the band from `line` on is to be resampled to, as the job's form says.
pub fn target(job: &Job<'_>, work: Work, line: usize) -> Grid {
    direct(job, line).unwrap_or_else(|| {
        let (lane, mut out) = (job.plan.lane, planes(job, work, Room::Out, job.plan.lane));
        if job.form.interleaves && !job.plan.is_yuv() {
            out =
                Grid::new(out.first, [job.rooms.out_pitch, job.plan.kept.wrapping_mul(lane), lane]);
        }
        out
    })
}

/// Finishes a band that has been resampled to its [`target`].
///
/// # Safety
/// As the module states.
#[inline(never)]
pub unsafe fn lines(job: &Job<'_>, work: Work, band: Range<usize>) {
    let (plan, kernels) = (job.plan, job.kernels);
    if direct(job, band.start).is_some() {
        return;
    } else if plan.is_yuv() && plan.made > 1 {
        // SAFETY: passed on from the caller.
        return unsafe { yuv(job, work, band, false) };
    }
    let mut from = target(job, work, band.start).flipped::<CHANNELS>(job.form.reverses, plan.kept);
    let [_, step, channel] = job.output.grid.strides.map(isize::unsigned_abs);
    if stage::ENABLED && job.form.interleaves && !job.output.keeps && step < channel {
        let split = planes(job, work, Room::Band, plan.sample);
        // SAFETY: both rooms have the band.
        unsafe { moves::copy(&split, &from, [band.len(), job.len[1], plan.kept], plan.sample) };
        from = split;
    }
    // Each step reads the planes of one room, and writes those of the other.
    let mut rooms = [Room::Band, Room::Out];
    let mut step = |kernel: &dyn Fn(Row)| {
        let to = planes(job, work, rooms[0], plan.sample);
        for line in 0..band.len() {
            kernel(Row {
                to: to.row(line),
                from: from.row(line),
                len: job.len[1],
                channels: plan.kept,
            });
        }
        (from, rooms) = (to, [rooms[1], rooms[0]]);
    };
    // SAFETY: a plan that mixes resamples to planes, and both its rooms have a band of those. No sample
    // is larger than a lane.
    unsafe {
        if plan.narrows() {
            step(&|row| (kernels.narrow)(row, plan.weighs));
        }
        if plan.greys {
            step(&|row| (kernels.grey)(row));
        }
        if let Encoding::Yuv(_, colour) = plan.picture.encoding {
            step(&|row| kernel::luma(row, colour.matrix()));
        }
        put(job, &from, band);
    }
}

/// Converts a band from YUV: from the frame's own dense rows if it is `in_place`, and else from its [`target`].
///
/// # Safety
/// As the module states. The output has three channels, and `in_place` the frame's size.
#[inline(never)]
pub unsafe fn yuv(job: &Job<'_>, work: Work, band: Range<usize>, in_place: bool) {
    let Encoding::Yuv(packing, colour) = job.plan.picture.encoding else { return };
    let place = rgb_place(job, band.start);
    let packs = job.kernels.triples
        && place.flipped::<CHANNELS>(place.strides[CHANNELS] < 0, 3).is_dense(3, 1);
    let direct = job.output.keeps && (packs || place.is_dense(1, 1));
    let to = if direct { place } else { planes(job, work, Room::Band, 1) };

    let mut row = Yuv {
        matrix: colour.matrix(),
        from: [to.first; 3].map(<*mut u8>::cast_const),
        steps: [1; 2],
        merged: 0,
        phase: 0,
        to,
        len: job.len[1],
    };
    for line in band.clone() {
        let index = line.wrapping_sub(band.start);
        if in_place {
            locate(&mut row, job, packing, line);
        } else {
            let lanes = planes(job, work, Room::Out, 1).from::<ROWS>(index);
            let [y, u, v] =
                [0, 1, 2].map(|channel| lanes.from::<CHANNELS>(channel).first.cast_const());
            let [u, v] = if job.form.interleaves {
                swapped([u, u.wrapping_add(1)], job.form.reverses)
            } else {
                [u, v]
            };
            (row.from, row.steps[1]) = ([y, u, v], if job.form.interleaves { 2 } else { 1 });
        }
        row.to = to.from::<ROWS>(index);
        // SAFETY: both sides have the line's pixels, laid out as the kernel asks.
        unsafe { (job.kernels.yuv)(&row) };
    }
    if !direct {
        // SAFETY: passed on from the caller.
        unsafe { put(job, &to, band) };
    }
}

/// Points `row` at the stored pixels of `line`.
#[inline]
fn locate(row: &mut Yuv, job: &Job<'_>, packing: Packing, line: usize) {
    let (y, x) = (job.down[0].window(line).start, job.across[0].window(0).start);
    let at = |plane: usize, row: usize, byte: usize| {
        job.planes[plane].row(row).wrapping_add(byte).cast_const()
    };
    let (pair, group) = (x & !1, (x & !1) << 1);
    (row.from, row.steps) = match packing {
        Packing::I420 => ([at(0, y, x), at(1, y / 2, x / 2), at(2, y / 2, x / 2)], [1, 1]),
        Packing::Nv12 => ([at(0, y, x), at(1, y / 2, pair), at(1, y / 2, pair | 1)], [1, 2]),
        Packing::Nv21 => ([at(0, y, x), at(1, y / 2, pair | 1), at(1, y / 2, pair)], [1, 2]),
        Packing::Yuyv => ([at(0, y, x << 1), at(0, y, group | 1), at(0, y, group | 3)], [2, 4]),
        Packing::Uyvy => ([at(0, y, x << 1 | 1), at(0, y, group), at(0, y, group | 2)], [2, 4]),
    };
    (row.merged, row.phase) = (1, x & 1);
}

/// Converts `lines` to the destination, from samples that start at the first and have red as channel 0.
///
/// # Safety
/// As the module states. `from` has those lines, with one channel if the frame has no colour.
pub unsafe fn put(job: &Job<'_>, from: &Grid, lines: Range<usize>) {
    let (plan, mut from) = (job.plan, *from);
    if plan.channels != Channels::Same && plan.picture.channels < 3 {
        from.strides[CHANNELS] = 0;
    }
    if !lines.is_empty() {
        let from = from.flipped::<CHANNELS>(plan.channels == Channels::Bgr, 3);
        (job.output.put)(&place(job, lines.start), &from, [lines.len(), job.len[1], plan.made]);
    }
}
