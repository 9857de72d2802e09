//! A resizer with its types erased: it checks each call, and hands it to the driver.

use core::ops::Range;

use super::drive::{self, Form, Job, Output, Progress, Walk, Work};
use super::format::Picture;
use super::frame::{Source, of_dims};
use super::grid::{Grid, ROWS};
use super::kernel::Choose;
use super::orientation::{Turn, swapped};
use super::plan::{ALIGN, Plan};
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
    walk: Walk,
    progress: [Progress; 4],
    /// The stored row that the next strip must start at.
    pub due: usize,
}

impl<'s> Prepared<'s> {
    /// `choose` gives kernels for the plan's samples, and `edges` are there if its filter is a box. The rooms
    /// are those of [`split_scratch`].
    #[inline(always)]
    pub fn new(
        plan: &Plan,
        choose: Choose,
        edges: Option<Edges>,
        [room, work]: [&'s mut [u8]; 2],
    ) -> Self {
        let mut tables = Default::default();
        fill_tables(&mut tables, plan, room, edges);
        Self {
            plan: *plan,
            tables,
            work,
            choose,
            walk: Walk::none(choose(plan.weighs)),
            progress: Default::default(),
            due: 0,
        }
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
        } else if strip.turn != Turn::NONE && strip.len != strip.size && strip.start[0] != top {
            // A crop of a flipped frame counts its rows from the other end.
            return Err(Error::StripOrder { expected: top, actual: strip.start[0] });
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
        let made = match (&self.tables[0][0], self.walk.form.mirrors(ROWS)) {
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
    #[inline(never)]
    pub fn start(&mut self, source: &Grid, output: &Grid, whole: bool) {
        let form = Form::new(&self.plan, source, output, whole);
        for (stored, [table, _]) in (0..2).zip(&mut self.tables) {
            if form.mirrors(stored) != self.walk.form.mirrors(stored) {
                table.mirror(self.plan.picture.size[stored]);
            }
        }
        self.walk = Walk::new(&self.plan, form, (self.choose)(self.plan.weighs));
        (self.progress, self.due) = Default::default();
    }

    /// The job for a frame that has been started, or for its strip at the stored row `top`.
    #[inline(always)]
    pub fn job<'a>(
        &'a mut self,
        source: Source<'a>,
        top: Option<usize>,
        output: &'a Output<'a>,
    ) -> (Job<'a>, Work, &'a mut [Progress; 4]) {
        let (plan, walk, planes) = (&self.plan, &self.walk, source.planes);
        let (corner, rows) = match top {
            Some(top) => (source.picture.start, top..top.wrapping_add(source.picture.len[0])),
            None => ([0; 2], 0..swapped(plan.picture.size, walk.form.swaps)[0]),
        };
        let [down, across] = swapped([&self.tables[0], &self.tables[1]], walk.form.swaps);
        (
            Job { plan, walk, down, across, planes, corner, rows, output },
            Work(self.work.as_mut_ptr()),
            &mut self.progress,
        )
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
        let (job, work, progress) = self.job(source, top, output);
        let lines = strip.unwrap_or(0..job.walk.total[0]);
        // SAFETY: the source has the plan's format, and the lines are those whose rows it ends. Its strips
        // have come in order, since `start` made the progress new.
        unsafe { drive::run(&job, work, progress, lines, due != 0) }
    }
}

/// The room for the tables, and that for the driver.
#[inline(never)]
pub fn split_scratch<'s>(plan: &Plan, scratch: &'s mut [u8]) -> Result<[&'s mut [u8]; 2], Error> {
    let (expected, actual) = (plan.scratch_len(), scratch.len());
    let aligned = scratch.get_mut(scratch.as_ptr().addr().wrapping_neg() % ALIGN..expected);
    let rooms = aligned.and_then(|rest| rest.split_at_mut_checked(plan.table_bytes()));
    rooms.map(Into::into).ok_or(Error::ScratchTooShort { expected, actual })
}

#[inline(never)]
fn fill_tables<'s>(
    tables: &mut [[Table<'s>; 2]; 2],
    plan: &Plan,
    mut room: &'s mut [u8],
    edges: Option<Edges>,
) {
    /// Reversing the positions below this keeps those that share their chroma together.
    const POSITIONS: usize = 1 << 16;
    for (index, table) in (0..4).zip(tables.as_flattened_mut()) {
        let (stored, chroma) = (index / 2, index % 2 == 1);
        let (axis, start, Some(kind)) =
            (&plan.axes[stored], plan.picture.start[stored], plan.table(stored, chroma))
        else {
            continue;
        };
        let flips = plan.picture.turn.flips[stored];
        let first =
            if flips { POSITIONS.wrapping_sub(start).wrapping_sub(axis.source) } else { start };
        table.fill(
            room.split_off_mut(..kind.bytes(axis)).unwrap_or_default(),
            axis,
            first,
            kind,
            edges,
        );
        if flips {
            table.mirror(POSITIONS >> u8::from(chroma));
        }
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
