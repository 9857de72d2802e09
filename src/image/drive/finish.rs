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
    let ([top, left], [_, width]) = (job.walk.before, job.walk.total);
    let (bottom, right) = (top.wrapping_add(job.walk.len[0]), left.wrapping_add(job.walk.len[1]));
    let fill = Grid::new(job.plan.fill.0.as_ptr().cast_mut(), [0, 0, job.plan.sample]);
    let paint = |rows: Range<usize>, columns: Range<usize>| {
        let rows = rows.start.max(lines.start)..rows.end.min(lines.end);
        if !rows.is_empty() && !columns.is_empty() {
            let to = job.place(rows.start, columns.start);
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
    job.place(job.walk.before[0].wrapping_add(line), job.walk.before[1])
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
        work.room(&job.walk.rooms, room),
        [job.walk.rooms.out_pitch, size, job.walk.len[1].wrapping_mul(size)],
    )
}

/// The same as pixels.
#[inline]
fn pixels(job: &Job<'_>, work: Work, room: Room, size: usize) -> Grid {
    Grid::new(
        work.room(&job.walk.rooms, room),
        [job.walk.rooms.out_pitch, job.plan.kept.wrapping_mul(size), size],
    )
}

/// The destination from `line` on, if resampled lanes may be written straight to it.
fn direct(job: &Job<'_>, line: usize) -> Option<Grid> {
    let (plan, form) = (job.plan, job.walk.form);
    let grid = rgb_place(job, line).flipped::<CHANNELS>(form.reverses, plan.kept);
    let suits = grid.is_dense(if form.interleaves { plan.kept } else { 1 }, plan.sample);
    (suits && job.output.keeps && !plan.mixes() && plan.made == plan.kept).then_some(grid)
}

/// Where the band from `line` on is to be resampled to, as the job's form says.
#[inline(never)]
pub fn target(job: &Job<'_>, work: Work, line: usize) -> Grid {
    direct(job, line).unwrap_or_else(|| {
        let lay = if job.walk.form.interleaves && !job.plan.is_yuv() { pixels } else { planes };
        lay(job, work, Room::Out, job.plan.lane)
    })
}

/// Finishes the lines of a plan that only converts, each of which is a row of the frame.
///
/// # Safety
/// As the module states.
#[inline(never)]
pub unsafe fn unresized(job: &Job<'_>, work: Work, lines: Range<usize>) {
    let from = job.plane(0).from::<ROWS>(job.down[0].window(lines.start).start);
    // SAFETY: passed on from the caller.
    unsafe { put(job, work, &from.from::<COLUMNS>(job.across[0].window(0).start), lines) }
}

/// Finishes a band that has been resampled to its [`target`], and is not to be converted from YUV to RGB.
///
/// # Safety
/// As the module states.
#[inline(never)]
pub unsafe fn lines(job: &Job<'_>, work: Work, band: Range<usize>) {
    let (plan, kernels) = (job.plan, job.walk.kernels);
    if direct(job, band.start).is_some() {
        return;
    }
    let mut from =
        target(job, work, band.start).flipped::<CHANNELS>(job.walk.form.reverses, plan.kept);
    // Each step reads the planes of one room, and writes those of the other.
    let mut rooms = [Room::Band, Room::Out];
    let mut step = |kernel: &dyn Fn(Row)| {
        let to = planes(job, work, rooms[0], plan.sample);
        for line in 0..band.len() {
            kernel(Row {
                to: to.row(line),
                from: from.row(line),
                len: job.walk.len[1],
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
        put(job, work, &from, band);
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
    let (triples, backwards) = (job.walk.kernels.triples, place.strides[CHANNELS] < 0);
    let packs = triples && place.flipped::<CHANNELS>(backwards, 3).is_dense(3, 1);
    let direct = job.output.keeps && (packs || place.is_dense(1, 1));
    let to = match (direct, stage::ENABLED && triples && place.has_pixels() && place.has_rows()) {
        (true, _) => place,
        (false, true) => pixels(job, work, Room::Band, 1).flipped::<CHANNELS>(backwards, 3),
        (false, false) => planes(job, work, Room::Band, 1),
    };

    let (matrix, size) = (colour.matrix(), [band.len(), job.walk.len[1]]);
    let rows = if in_place {
        let merged = job.plan.picture.encoding.subsampling();
        let [y, x] = [job.down[0].window(band.start).start, job.across[0].window(0).start];
        Yuv {
            matrix,
            from: stored(job, packing, [y, x]),
            merged,
            phase: [y & merged[0] as usize, x & 1],
            to,
            size,
        }
    } else {
        let lanes = planes(job, work, Room::Out, 1);
        let mut chroma = [lanes.from::<CHANNELS>(1), lanes.from::<CHANNELS>(2)];
        if job.walk.form.interleaves {
            chroma =
                swapped([chroma[0].every(2, 0), chroma[0].every(2, 1)], job.walk.form.reverses);
        }
        Yuv { matrix, from: [lanes, chroma[0], chroma[1]], merged: [0; 2], phase: [0; 2], to, size }
    };
    // SAFETY: both sides have the band's pixels, laid out as the kernel asks. The rest is passed on.
    unsafe {
        (job.walk.kernels.yuv)(&rows);
        if !direct {
            put(job, work, &to, band);
        }
    }
}

/// The Y, U and V of dense planes, from a pixel on.
#[inline]
fn stored(job: &Job<'_>, packing: Packing, [y, x]: [usize; 2]) -> [Grid; 3] {
    let [luma, u] = [job.plane(0), job.plane(1)];
    let (rows, [luma, u, v]) = match packing {
        Packing::I420 => (y / 2, [luma, u, job.plane(2)]),
        Packing::Nv12 => (y / 2, [luma, u.every(2, 0), u.every(2, 1)]),
        Packing::Nv21 => (y / 2, [luma, u.every(2, 1), u.every(2, 0)]),
        Packing::Yuyv => (y, [luma.every(2, 0), luma.every(4, 1), luma.every(4, 3)]),
        Packing::Uyvy => (y, [luma.every(2, 1), luma.every(4, 0), luma.every(4, 2)]),
    };
    let chroma = |grid: Grid| grid.from::<ROWS>(rows).from::<COLUMNS>(x / 2);
    [luma.from::<ROWS>(y).from::<COLUMNS>(x), chroma(u), chroma(v)]
}

/// Whether pixels are split into planes before they are converted, which is then the fastest.
#[inline]
pub fn splits_pixels(job: &Job<'_>) -> bool {
    let converts = stage::ENABLED && !job.output.keeps && !job.plan.mixes() && job.plan.kept > 1;
    converts && job.place(0, 0).has_rows() && !job.place(0, 0).has_pixels()
}

/// Converts `lines` to the destination, from samples that start at the first and have red as channel 0.
///
/// # Safety
/// As the module states. `from` has those lines, which are at least one, with one channel if the frame has no colour. If the job
/// `splits_pixels`, they are at most a band, and not in that room.
unsafe fn put(job: &Job<'_>, work: Work, from: &Grid, lines: Range<usize>) {
    let (plan, to, mut from) = (job.plan, place(job, lines.start), *from);
    let [rows, columns] = [lines.len(), job.walk.len[1]];
    if splits_pixels(job) && from.has_pixels() {
        let split = planes(job, work, Room::Band, plan.sample);
        // SAFETY: the room has a band of planes.
        unsafe { moves::copy(&split, &from, [rows, columns, plan.kept], plan.sample) };
        from = split;
    }
    if plan.channels != Channels::Same && plan.picture.channels < 3 {
        from.strides[CHANNELS] = 0;
    }
    (job.output.put)(
        &to,
        &from.flipped::<CHANNELS>(plan.channels == Channels::Bgr, 3),
        [rows, columns, plan.made],
    );
}
