//! A resizer with its types erased: it checks each call, and hands it to the driver.

use core::ops::Range;

use super::drive::{self, Form, Job, Output, Progress, Work};
use super::format::Picture;
use super::frame::{Source, of_dims};
use super::grid::{COLUMNS, Grid, ROWS};
use super::kernel::{Choose, Kernels};
use super::orientation::{Turn, swapped};
use super::plan::{ALIGN, Plan, Rooms};
use super::table::{Edges, Table};
use crate::Error;
use crate::nest;
use crate::view::Target;

pub struct Prepared<'s> {
    pub plan: Plan,
    /// For each stored axis, those of luma and chroma, in the order of the stored pixels. Those of the axis
    /// that the form mirrors are in the opposite order.
    tables: [[Table<'s>; 2]; 2],
    /// Aligned, and long enough for the rooms of either walk.
    work: &'s mut [u8],
    choose: Choose,
    /// Those of the frame that was started last.
    form: Form,
    rooms: Rooms,
    kernels: &'static Kernels,
    progress: [Progress; 4],
    /// The stored row that the next strip must start at.
    pub due: usize,
}

/// Reversing the positions below this keeps those that share their chroma together.
const POSITIONS: usize = 1 << 16;

impl<'s> Prepared<'s> {
    /// It cannot run until it has been given its scratch.
    #[inline]
    pub fn new(plan: Plan, choose: Choose) -> Self {
        let (rooms, kernels) = (plan.rooms(false), choose(plan.weighs));
        let (tables, form, progress) = Default::default();
        Self { plan, tables, work: &mut [], choose, form, rooms, kernels, progress, due: 0 }
    }

    pub fn lend(&mut self, scratch: &'s mut [u8], edges: Option<Edges>) -> Result<(), Error> {
        let (plan, actual) = (&self.plan, scratch.len());
        let (expected, skipped) =
            (plan.scratch_len(), scratch.as_ptr().addr().wrapping_neg() % ALIGN);
        let split = scratch
            .get_mut(skipped..expected)
            .and_then(|rest| rest.split_at_mut_checked(plan.table_bytes()));
        let Some((mut rest, work)) = split else {
            return Err(Error::ScratchTooShort { expected, actual });
        };
        self.work = work;
        for (index, table) in (0..4).zip(self.tables.as_flattened_mut()) {
            let (stored, chroma) = (index / 2, index % 2 == 1);
            let (axis, start, Some(kind)) =
                (&plan.axes[stored], plan.picture.start[stored], plan.table(stored, chroma))
            else {
                continue;
            };
            let room = rest.split_off_mut(..kind.bytes(axis)).unwrap_or_default();
            let flips = plan.picture.turn.flips[stored];
            let first =
                if flips { POSITIONS.wrapping_sub(start).wrapping_sub(axis.source) } else { start };
            table.fill(room, axis, first, kind, edges);
            if flips {
                table.mirror(POSITIONS >> u8::from(chroma));
            }
        }
        Ok(())
    }

    /// Checks a whole frame, and gives its upright destination.
    pub fn check_frame(&self, frame: &Picture, dst: &Target<'_>) -> Result<Grid, Error> {
        let ours = &self.plan.picture;
        differs(frame.size != ours.size, "size")?;
        same_pixels(frame, ours)?;
        differs(frame.start != ours.start || frame.len != ours.len, "crop")?;
        differs(frame.turn != ours.turn, "orientation")?;
        destination(dst, self.plan.shape(), None)
    }

    /// Checks the strip from row `top` on. Gives its upright destination, and the lines that it finishes.
    pub fn check_strip(
        &self,
        top: usize,
        strip: &Picture,
        dst: &Target<'_>,
    ) -> Result<(Grid, Range<usize>), Error> {
        let (ours, [rows, width]) = (&self.plan.picture, strip.len);
        differs(width != ours.size[1], "width")?;
        same_pixels(strip, ours)?;
        differs(strip.turn != Turn::NONE && strip.turn != ours.turn, "orientation")?;
        let left = ours.size[0].wrapping_sub(self.due);
        if top != self.due {
            return Err(Error::StripOrder { expected: self.due, actual: top });
        } else if rows > left {
            return Err(Error::StripTooLong { left, actual: rows });
        }
        let [tall, wide] = ours.encoding.subsampling().map(|merged| merged as usize);
        let end = if rows == left { 0 } else { top.wrapping_add(rows) };
        for (axis, at, merged) in
            [(0, end, tall), (0, strip.start[0], tall), (1, strip.start[1], wide)]
        {
            if at & merged != 0 {
                return Err(Error::SplitChroma { axis, at });
            }
        }

        let (lines, mut shape, axis) =
            (self.next_lines(rows), self.plan.shape(), usize::from(ours.turn.swaps));
        shape[axis] = lines.len();
        let grid = destination(dst, shape, Some(axis))?.swapped(ours.turn.swaps);
        Ok((
            grid.starting_at::<ROWS>(self.upright(lines.clone()).start).swapped(ours.turn.swaps),
            lines,
        ))
    }

    /// The rows of the upright output that a strip of so many rows would finish next.
    pub fn next_rows(&self, rows: usize) -> Range<usize> {
        self.upright(self.next_lines(rows))
    }

    /// The same in the order of the stored rows.
    fn next_lines(&self, rows: usize) -> Range<usize> {
        self.lines_by(self.due)..self.lines_by(self.due.saturating_add(rows))
    }

    /// The lines that are finished when the stored rows before `end` have come. The first strip brings the
    /// first bar, and the last strip the last.
    fn lines_by(&self, end: usize) -> usize {
        let (axis, height) = (&self.plan.axes[0], self.plan.picture.size[0]);
        if end == 0 || end >= height {
            return if end == 0 { 0 } else { axis.total };
        }
        // The last frame may have been whole, and have left the table mirrored.
        let made = match (&self.tables[0][0], self.form.mirrors(ROWS)) {
            (table, false) => table.ending_by(end),
            (table, true) => table.starting_from(height.wrapping_sub(end)),
        };
        axis.bar(self.plan.picture.turn.flips[0]).wrapping_add(made)
    }

    /// The same lines, as the upright output numbers them.
    pub fn upright(&self, lines: Range<usize>) -> Range<usize> {
        let from_end = |line| self.plan.axes[0].total.wrapping_sub(line);
        if self.plan.picture.turn.flips[0] {
            from_end(lines.end)..from_end(lines.start)
        } else {
            lines
        }
    }

    /// Starts a frame, which is `whole` or comes in strips, and drops any that is unfinished.
    pub fn start(&mut self, source: &Grid, output: &Grid, whole: bool) {
        let form = Form::new(&self.plan, source, output, whole);
        if self.plan.may_swap() && form.swaps != self.form.swaps {
            self.rooms = self.plan.rooms(form.swaps);
        }
        for (stored, [table, _]) in (0..2).zip(&mut self.tables) {
            if form.mirrors(stored) != self.form.mirrors(stored) {
                table.mirror(self.plan.picture.size[stored]);
            }
        }
        (self.form, self.kernels) = (form, (self.choose)(self.plan.weighs));
        (self.progress, self.due) = Default::default();
    }

    /// The job for a frame that has been started, or for its strip at the stored row `top`.
    #[inline]
    pub fn job<'a>(
        &'a mut self,
        source: Source<'_>,
        top: Option<usize>,
        output: Output<'a>,
    ) -> (Job<'a>, Work, &'a mut [Progress; 4]) {
        let (plan, form, ours) = (&self.plan, self.form, &self.plan.picture);
        let (mut planes, mut end) = (*source.planes, swapped(ours.size, form.swaps)[0]);
        if let Some(top) = top {
            let ([tall, wide], [y, x]) = (ours.encoding.subsampling(), source.picture.start);
            for (index, plane) in (0..3).zip(&mut planes) {
                let [tall, wide] = if index == 0 && tall != 0 { [0; 2] } else { [tall, wide] };
                *plane = plane
                    .from::<ROWS>(y.wrapping_shr(tall))
                    .starting_at::<ROWS>(top.wrapping_shr(tall))
                    .from::<COLUMNS>(x.wrapping_shr(wide));
            }
            end = top.wrapping_add(source.picture.len[0]);
        }
        planes[0] = planes[0]
            .swapped(form.swaps)
            .flipped::<COLUMNS>(form.mirrors, swapped(ours.size, form.swaps)[1]);

        let [down, across] = swapped([&self.tables[0], &self.tables[1]], form.swaps);
        let [rows, columns] = swapped([&plan.axes[0], &plan.axes[1]], form.swaps);
        let [flips_rows, flips_columns] = swapped(ours.turn.flips, form.swaps);
        let flips_columns = flips_columns != form.mirrors;
        let grid = output.grid.swapped(ours.turn.swaps != form.swaps);
        let grid = grid
            .flipped::<ROWS>(flips_rows, rows.total)
            .flipped::<COLUMNS>(flips_columns, columns.total);
        let job = Job {
            plan,
            rooms: &self.rooms,
            form,
            kernels: self.kernels,
            down,
            across,
            planes,
            end,
            before: [rows.bar(flips_rows), columns.bar(flips_columns)],
            len: [rows.len, columns.len],
            total: [rows.total, columns.total],
            output: Output { grid, ..output },
        };
        (job, Work(self.work.as_mut_ptr()), &mut self.progress)
    }

    /// Makes `lines` of a whole frame, or of its strip at the stored row `top`.
    ///
    /// # Safety
    /// The source has passed its check, which gave the output's grid, and for a strip the lines. The rest
    /// of the output is as its type states, for samples of the plan.
    #[inline(never)]
    pub unsafe fn run(
        &mut self,
        source: Source<'_>,
        strip: Option<Range<usize>>,
        output: &Output<'_>,
    ) {
        let top = strip.as_ref().map(|_| self.due);
        if top.unwrap_or(0) == 0 {
            self.start(&source.planes[0], &output.grid, top.is_none());
        }
        let end = top.map_or(0, |top| top.wrapping_add(source.picture.len[0]));
        let due = if end < self.plan.picture.size[0] { end } else { 0 };
        self.due = due;
        let (job, work, progress) = self.job(source, top, *output);
        let lines = strip.unwrap_or(0..job.total[0]);
        // SAFETY: the source has the plan's format, and the lines are those whose rows it ends. Its strips
        // have come in order, since `start` made the progress new.
        unsafe { drive::run(&job, work, progress, lines, due != 0) }
    }
}

#[inline]
fn differs(differs: bool, what: &'static str) -> Result<(), Error> {
    if differs { Err(Error::FormatMismatch { what }) } else { Ok(()) }
}

#[inline]
fn same_pixels(a: &Picture, b: &Picture) -> Result<(), Error> {
    differs(a.encoding != b.encoding, "encoding")?;
    differs(a.channels != b.channels, "number of channels")
}

/// The grid of a destination for `shape`. If it takes a strip's lines along an `open` axis, it may have more.
fn destination(dst: &Target<'_>, shape: [usize; 3], open: Option<usize>) -> Result<Grid, Error> {
    match dst.layout {
        nest::Output::Flat { len, size } => {
            let [height, width, channels] = shape;
            let expected = height.saturating_mul(width).saturating_mul(channels);
            if len < expected || (len > expected && open.is_none()) {
                return Err(Error::LengthMismatch { expected, actual: len });
            }
            let pixel = channels.wrapping_mul(size);
            Ok(Grid::new(dst.first, [width.wrapping_mul(pixel), pixel, size]))
        }
        nest::Output::Strided(dims) => {
            let (grid, given) = of_dims(dst.first, dims)?;
            if dims.rank() == 2 && shape[2] != 1 {
                return Err(Error::RankMismatch { view: None, expected: 3, actual: 2 });
            }
            for axis in 0..3 {
                let (expected, actual) = (shape[axis], given[axis]);
                if actual < expected || (actual > expected && open != Some(axis)) {
                    return Err(Error::ShapeMismatch { view: None, axis, expected, actual });
                }
            }
            Ok(grid)
        }
    }
}
