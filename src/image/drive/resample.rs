//! Resampling one plane, and remembering between strips what the next lines need.
//!
//! Rows are read where they lie if they can be. Otherwise, and if they must outlast their strip, they are
//! **fetched** into the ring. The windows of the lines follow each other there, with no gap between them.
//! Long windows do not fit it, so before it is refilled its rows are **settled** into the lines' running sums.

use core::mem::MaybeUninit;
use core::ops::Range;
use core::ptr::{null, null_mut};

use super::job::{Job, Work};
use super::plane::Plane;
use super::route::{self, Route};
use crate::image::format::Encoding;
use crate::image::grid::{CHANNELS, Grid, ROWS, stepped};
use crate::image::kernel::{
    Across, Ahead, Both, Down, LONGEST_STEP, Line, MOST_ROWS, MOST_TAPS, Row, Selection, moves,
};
use crate::image::plan::Room;
use crate::image::table::samples;
use crate::stage;
use crate::view::assume_init;

/// How far one plane of a frame has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The rows before this that are still needed are in the ring, or in the sums.
    fetched: u16,
    /// The rows before this are in the sums. The ring starts with it, if there are sums.
    settled: u16,
    /// If there are none, the slot of the next line's first row.
    slot: u16,
}

/// Each method needs what [`run`](super::run) does, and takes lines in their order.
pub struct Resampler<'a> {
    pub job: &'a Job<'a>,
    pub plane: &'a Plane<'a>,
    pub work: Work,
    pub progress: &'a mut Progress,
    /// No row is fetched for a line from this one on.
    pub last: usize,
}

impl Resampler<'_> {
    /// Makes a band of lines. `target` starts at the first, and lies as the job's form says.
    ///
    /// # Safety
    /// As stated on the type. `target` has room for the plane's channels of those lines.
    #[inline(never)]
    pub unsafe fn lines(&mut self, lines: Range<usize>, target: &Grid) {
        // SAFETY: passed on from the caller.
        unsafe {
            match route::choose(self.job, self.plane) {
                Route::Both(kernel) if stage::ENABLED => self.both_ways(lines, target, kernel),
                route => self.in_passes(lines, target, matches!(route, Route::Down)),
            }
        }
    }

    /// Filters down, and then across unless that `finishes` the lines.
    ///
    /// # Safety
    /// As for [`lines`](Self::lines).
    #[inline]
    unsafe fn in_passes(&mut self, lines: Range<usize>, target: &Grid, finishes: bool) {
        let (mut from, mut to) = ([null(); MOST_ROWS], [null_mut(); MOST_ROWS]);
        for (line, (from, to)) in lines.clone().zip(from.iter_mut().zip(&mut to)) {
            let index = line.wrapping_sub(lines.start);
            *to = target.row(index);
            // SAFETY: passed on from the caller. The band has a row for each line.
            unsafe {
                let window = self.reach(line);
                if finishes {
                    self.blend(line, window.end, *to, target.strides[CHANNELS]);
                } else if window.len() == 1 && usize::from(self.progress.fetched) <= window.start {
                    *from = self.plane.grid.row(window.start);
                } else {
                    *from = self.band(index);
                    self.blend(line, window.end, self.band(index), 0);
                }
            }
            self.pass(line);
        }
        if !finishes {
            // SAFETY: each line has a row of the plane's lanes, and its place in `target`.
            unsafe { self.across(&from, &to, lines.len(), target.strides[CHANNELS]) };
        }
    }

    /// # Safety
    /// As for [`lines`](Self::lines), with the kernel of the plane's route.
    unsafe fn both_ways(
        &mut self,
        lines: Range<usize>,
        target: &Grid,
        kernel: unsafe fn(&Both<'_>),
    ) {
        let Plane { down, channels: Selection { guide, group, .. }, .. } = *self.plane;
        // SAFETY: a table's stride has at least two weights.
        let weight = |line| unsafe { *down.weights(line, 1).cast() };
        // SAFETY: the rows are readable, and the route has checked the rest.
        let run = |lines: &[Line]| unsafe {
            kernel(&Both { lines, precision: down.precision, table: guide, channels: group })
        };
        // A fetch may replace the rows of earlier lines, so those from the ring go one by one.
        let mut next = lines.start;
        while next < lines.end
            && (self.stages() || down.window(next).start < self.progress.fetched.into())
        {
            // SAFETY: passed on from the caller.
            let window = unsafe { self.reach(next) };
            let rows =
                [self.row(window.start, window.start), self.row(window.end - 1, window.start)];
            run(&[Line { rows, weight: weight(next), to: target.row(next - lines.start) }]);
            self.pass(next);
            next += 1;
        }
        let (stored, target) = (self.plane.grid, target.starting_at::<ROWS>(lines.start));
        let mut band = [MaybeUninit::uninit(); MOST_ROWS];
        for ((line, window), job) in
            (next..).zip(down.windows()[next..lines.end].iter().map(samples)).zip(&mut band)
        {
            let rows = [stored.row(window.start).cast_const(), stored.row(window.end - 1)];
            job.write(Line { rows, weight: weight(line), to: target.row(line) });
        }
        // SAFETY: the loop has written these.
        run(unsafe { assume_init(&mut band[..lines.end - next]) });
    }

    /// The window of the next line, each of whose rows is then readable or settled.
    ///
    /// # Safety
    /// As stated on the type. The window ends within the strip.
    #[inline(always)]
    unsafe fn reach(&mut self, line: usize) -> Range<usize> {
        let window = self.plane.down.window(line);
        while self.stages() && usize::from(self.progress.fetched) < window.end {
            // SAFETY: passed on from the caller.
            unsafe { self.fetch(line) };
        }
        window
    }

    /// Frees the slots that only `line` needed.
    #[inline(always)]
    fn pass(&mut self, line: usize) {
        let window = self.plane.down.window(line);
        // An empty ring may start at any slot.
        if window.start < self.progress.fetched.into() && self.job.walk.rooms.open == 0 {
            let next = self.plane.down.window(line.wrapping_add(1));
            self.progress.slot =
                self.slot(next.start.min(window.end).wrapping_sub(window.start)) as u16;
        }
    }

    /// Keeps what `line`, which the strip does not finish, and the later lines need of the strip.
    ///
    /// # Safety
    /// As stated on the type.
    #[inline(never)]
    pub unsafe fn carry(&mut self, line: usize) {
        let (start, end, sums) =
            (self.plane.down.window(line).start, self.plane.end, self.job.walk.rooms.open != 0);
        // SAFETY: only rows of the strip are fetched, and those that are not are settled where they lie.
        unsafe {
            while (self.stages() || !sums) && start.max(self.progress.fetched.into()) < end {
                self.fetch(line);
            }
            if sums {
                self.settle(line, end);
            }
        }
    }

    /// Whether every row passes through the ring.
    #[inline]
    fn stages(&self) -> bool {
        self.job.walk.rooms.across_first || !self.plane.readable
    }

    #[inline]
    fn band(&self, index: usize) -> *mut u8 {
        let rooms = &self.job.walk.rooms;
        self.work.room(rooms, Room::Band).wrapping_add(index.wrapping_mul(rooms.band_pitch))
    }

    /// The slot so many rows after the first, which are no more than the ring has.
    #[inline]
    fn slot(&self, rows: usize) -> usize {
        let slot = usize::from(self.progress.slot).wrapping_add(rows);
        slot.checked_sub(self.job.walk.rooms.slots).unwrap_or(slot)
    }

    /// The lanes before the plane's, in a row of the ring.
    #[inline]
    fn earlier(&self) -> usize {
        match self.job.walk.rooms.across_first {
            true => self.plane.first_channel.wrapping_mul(self.job.walk.len[1]),
            false => self.plane.earlier,
        }
    }

    /// The plane's part of the slot so many rows after the first.
    #[inline]
    fn ring(&self, rows: usize) -> *mut u8 {
        let rooms = &self.job.walk.rooms;
        let within = self.earlier().wrapping_mul(self.job.plan.lane);
        self.work
            .room(rooms, Room::Ring)
            .wrapping_add(self.slot(rows).wrapping_mul(rooms.ring_pitch).wrapping_add(within))
    }

    /// The row that the ring starts with, for a line whose window starts at `start`.
    #[inline]
    fn oldest(&self, start: usize) -> usize {
        if self.job.walk.rooms.open == 0 { start } else { self.progress.settled.into() }
    }

    /// Where a row of that window is.
    #[inline]
    fn row(&self, row: usize, start: usize) -> *const u8 {
        if row < self.progress.fetched.into() {
            self.ring(row.wrapping_sub(self.oldest(start)))
        } else {
            self.plane.grid.row(row)
        }
    }

    /// The stored rows that the next line is the first to read, as far as `count` taps from `tap` on are a
    /// reason to request them.
    #[inline]
    fn ahead(&self, line: usize, tap: usize, count: usize) -> Ahead {
        let (plane, next) = (self.plane, self.plane.down.window(line.wrapping_add(1)));
        let first = next.start.max(plane.down.window(line).end).saturating_add(tap);
        let rows = if self.stages() || !stage::ENABLED {
            0
        } else {
            next.end.min(plane.end).saturating_sub(first).min(count)
        };
        Ahead { first: plane.grid.row(first), pitch: plane.grid.strides[ROWS], rows }
    }

    /// Brings the next row of `line` into the ring, and then a few that it or later lines need.
    ///
    /// # Safety
    /// As stated on the type. The strip has that row, and the window has it too.
    #[inline(always)]
    unsafe fn fetch(&mut self, line: usize) {
        let row = self.plane.down.window(line).start.max(self.progress.fetched.into());
        // SAFETY: passed on from the caller. The rows before `row` are in the ring, or settled.
        unsafe {
            if self.job.walk.rooms.open != 0 {
                self.settle(line, row);
            }
            self.refill(line, row);
        }
    }

    /// # Safety
    /// As for [`fetch`](Self::fetch), of that `row`. Where there are sums, the ring is empty.
    #[inline(never)]
    unsafe fn refill(&mut self, line: usize, mut row: usize) {
        let (job, plane, rooms) = (self.job, self.plane, &self.job.walk.rooms);
        let (mut window, mut later) = (plane.down.window(line), line);
        let (held, mut count) = (row.wrapping_sub(self.oldest(window.start)), 0);
        let (mut from, mut to) = ([null(); MOST_ROWS], [null_mut(); MOST_ROWS]);
        'rows: for (from, to) in from.iter_mut().zip(&mut to).take(rooms.chunk) {
            while row >= window.end {
                later = later.wrapping_add(1);
                window = plane.down.window(later);
                // Sums take the rows between two windows too, so that the ring has no gap.
                if rooms.open == 0 {
                    row = row.max(window.start);
                }
                if later >= self.last {
                    break 'rows;
                }
            }
            if row >= plane.end {
                break;
            }
            (*from, *to) = (plane.grid.row(row).cast_const(), self.ring(held.wrapping_add(count)));
            // SAFETY: the strip has the row. The ring holds less than a window, so it has a chunk of free
            // slots, and the band has a chunk of rows if the ring's are filtered.
            unsafe {
                if !rooms.across_first {
                    self.gather(row, *to);
                } else if !plane.readable {
                    *from = self.band(count);
                    self.gather(row, self.band(count));
                }
            }
            (row, count) = (row.wrapping_add(1), count.wrapping_add(1));
            self.progress.fetched = row as u16;
        }
        if rooms.across_first {
            // SAFETY: there is at least the caller's row, and a slot has the plane's channels of a line.
            unsafe {
                self.across(
                    &from,
                    &to,
                    count,
                    job.walk.len[1].wrapping_mul(job.plan.lane).cast_signed(),
                )
            };
        }
    }

    /// Makes dense lanes of a stored row.
    ///
    /// # Safety
    /// The strip has the row, and `to` has room for its lanes.
    #[inline(never)]
    unsafe fn gather(&self, row: usize, to: *mut u8) {
        let (plan, plane) = (self.job.plan, self.plane);
        let (stored, size) = (plane.grid.from::<ROWS>(row), plan.sample);
        let bytes = usize::from(plane.samples).wrapping_mul(size);
        let copy =
            if plan.decodes() { self.work.room(&self.job.walk.rooms, Room::Spare) } else { to };
        // SAFETY: passed on from the caller. The spare room has a stored row, where there is one to decode.
        unsafe {
            if !plane.dense {
                moves::copy(
                    &Grid::new(copy, [0, bytes, size]),
                    &stored,
                    [1, plane.groups, usize::from(plane.samples)],
                    size,
                );
            }
            if plan.decodes() {
                let from = if plane.dense { stored.first } else { copy };
                let variant =
                    plan.weighs || plan.picture.encoding == Encoding::Rgb565 { big_endian: true };
                (self.job.walk.kernels.widen)(
                    Row { to, from, len: plane.groups, channels: plane.channels.group },
                    variant,
                );
            } else if plane.dense {
                to.copy_from_nonoverlapping(stored.first, plane.groups.wrapping_mul(bytes));
            }
        }
    }

    /// Adds the rows before `end` to the sums of the lines that read them, from `line` on. None ends before it.
    ///
    /// # Safety
    /// As stated on the type. There are sums, and each of those rows is readable or settled.
    #[inline(always)]
    unsafe fn settle(&mut self, mut line: usize, end: usize) {
        while line < self.last
            && self.plane.down.window(line).start.max(self.progress.settled.into()) < end
        {
            // SAFETY: passed on from the caller.
            unsafe { self.blend(line, end, null_mut(), 0) };
            line = line.wrapping_add(1);
        }
        (self.progress.settled, self.progress.fetched) = (end as u16, end as u16);
    }

    /// Filters the rows of `line` before `end` down: to `to` if they are its last, and else into its sums.
    ///
    /// # Safety
    /// As stated on the type. Those rows are readable or settled, and at least one is not settled. `to` is
    /// null, or has room for a row of the ring, with any planes in it so many bytes `apart`.
    #[inline(never)]
    unsafe fn blend(&self, line: usize, end: usize, to: *mut u8, apart: isize) {
        let (runs, len) = match (self.job.walk.rooms.across_first, self.job.walk.form.interleaves) {
            (false, _) => (1, self.plane.lanes()),
            (true, true) => (1, self.plane.channels.count.wrapping_mul(self.job.walk.len[1])),
            (true, false) => (self.plane.channels.count, self.job.walk.len[1]),
        };
        let mut rows = [null(); MOST_TAPS];
        for run in 0..runs {
            let mut next = self.plane.down.window(line).start.max(self.progress.settled.into());
            while next < end {
                let mut down = self.taps(&mut rows, line, next..end, [run, len]);
                next = next.wrapping_add(down.rows.len());
                if next == end && !to.is_null() {
                    down.to = stepped(to, apart, run);
                }
                // SAFETY: the rows have `len` lanes, and the table their weights. A window of more than
                // `MOST_TAPS` has sums, and no more lines than there are sums share two neighbouring rows.
                unsafe {
                    match (down.rows, down.resumes || down.to.is_null()) {
                        (&[row], false) => down
                            .to
                            .copy_from_nonoverlapping(row, len.wrapping_mul(self.job.plan.lane)),
                        _ => (self.job.walk.kernels.down)(&down),
                    }
                }
            }
        }
    }

    /// The job that adds the first few of `rows` to the sums of `line`, for a `run` of `len` lanes.
    #[inline(never)]
    fn taps<'r>(
        &self,
        list: &'r mut [*const u8; MOST_TAPS],
        line: usize,
        rows: Range<usize>,
        [run, len]: [usize; 2],
    ) -> Down<'r> {
        let (plane, rooms, lane) = (self.plane, &self.job.walk.rooms, self.job.plan.lane);
        let (start, lanes) = (plane.down.window(line).start, run.wrapping_mul(len));
        let list = list.get_mut(..rows.len().min(MOST_TAPS)).unwrap_or_default();
        for (address, row) in list.iter_mut().zip(rows.clone()) {
            *address = self.row(row, start).wrapping_add(lanes.wrapping_mul(lane));
        }
        // Each channel's sums are followed by those of the kernel's last step.
        let slack = plane.first_channel.wrapping_add(run).wrapping_mul(LONGEST_STEP);
        let within = self
            .earlier()
            .wrapping_add(lanes)
            .wrapping_add(slack)
            .wrapping_mul(self.job.plan.sum());
        let sums = line.checked_rem(rooms.open).unwrap_or(0).wrapping_mul(rooms.sums_pitch);
        let tap = rows.start.wrapping_sub(start);
        Down {
            weights: plane.down.weights(line, tap),
            precision: plane.down.precision,
            len,
            sums: self.work.room(rooms, Room::Sums).wrapping_add(sums.wrapping_add(within)),
            resumes: tap != 0,
            to: null_mut(),
            ahead: self.ahead(line, tap, list.len()),
            rows: list,
        }
    }

    /// # Safety
    /// As [`Across`] states for the first `count` rows, with any planes so many bytes `apart`.
    #[inline(never)]
    unsafe fn across(&self, from: &[*const u8], to: &[*mut u8], count: usize, apart: isize) {
        let (job, plane, rooms) = (self.job, self.plane, &self.job.walk.rooms);
        // SAFETY: passed on from the caller. The rooms are sized for any window and any segment of this axis.
        unsafe {
            (job.walk.kernels.across)(&Across {
                from: from.get(..count).unwrap_or_default(),
                to: to.get(..count).unwrap_or_default(),
                channels: &plane.channels,
                apart: (!job.walk.form.interleaves).then_some(apart),
                columns: self.work.room(rooms, Room::Columns),
                capacity: rooms.capacity,
                turned: self.work.room(rooms, Room::Turned),
            });
        }
    }
}
