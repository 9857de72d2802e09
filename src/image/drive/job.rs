//! One call's work, in the order of the walk.
#![forbid(unsafe_code)]

use super::form::Form;
use crate::image::grid::{COLUMNS, Grid, ROWS};
use crate::image::kernel::Kernels;
use crate::image::orientation::swapped;
use crate::image::plan::{Plan, Room, Rooms};
use crate::image::table::Table;

/// What holds for all strips of a frame. Pairs are for lines and for columns.
pub struct Walk {
    pub form: Form,
    pub rooms: Rooms,
    pub kernels: &'static Kernels,
    /// Whether the walk meets the output's last first.
    pub flips: [bool; 2],
    /// The bars before the image, its length, and that of the output.
    pub before: [usize; 2],
    pub len: [usize; 2],
    pub total: [usize; 2],
}

impl Walk {
    /// What stands in before the first frame.
    #[inline(always)]
    pub fn none(kernels: &'static Kernels) -> Self {
        let (form, rooms, flips, [before, len, total]): (_, _, _, [_; 3]) = Default::default();
        Self { form, rooms, kernels, flips, before, len, total }
    }

    #[inline]
    pub fn new(plan: &Plan, form: Form, kernels: &'static Kernels) -> Self {
        let [rows, columns] = swapped([&plan.axes[0], &plan.axes[1]], form.swaps);
        let [flips_rows, flips_columns] = swapped(plan.picture.turn.flips, form.swaps);
        let flips = [flips_rows, flips_columns != form.mirrors];
        let before = [rows.bar(flips[0]), columns.bar(flips[1])];
        let (len, total) = ([rows.len, columns.len], [rows.total, columns.total]);
        Self { form, rooms: plan.rooms(form.swaps), kernels, flips, before, len, total }
    }
}

/// A frame or a strip, and where its lines go. The walk and the tables are those of the plan.
pub struct Job<'a> {
    pub plan: &'a Plan,
    pub walk: &'a Walk,
    /// For luma and for chroma.
    pub down: &'a [Table<'a>; 2],
    pub across: &'a [Table<'a>; 2],
    /// The planes of a [`Frame`](crate::image::Frame), whose pixel at `corner` is the first of the walk's row
    /// `rows.start`. Those rows are readable.
    pub planes: &'a [Grid; 3],
    pub corner: [usize; 2],
    pub rows: core::ops::Range<usize>,
    pub output: &'a Output<'a>,
}

impl Job<'_> {
    /// One of the planes, numbered as the tables number it.
    #[inline(never)]
    pub fn plane(&self, index: usize) -> Grid {
        let (picture, form, [y, x]) = (&self.plan.picture, self.walk.form, self.corner);
        let [tall, wide] = match picture.encoding.subsampling() {
            [1, _] if index == 0 => [0; 2],
            merged => merged,
        };
        let grid = self.planes.get(index).unwrap_or(&Grid::NONE).from::<ROWS>(y.wrapping_shr(tall));
        let grid = grid
            .starting_at::<ROWS>(self.rows.start.wrapping_shr(tall))
            .from::<COLUMNS>(x.wrapping_shr(wide));
        grid.swapped(form.swaps)
            .flipped::<COLUMNS>(form.mirrors, swapped(picture.size, form.swaps)[1])
    }

    /// The destination, from a line and a column of the walk on.
    #[inline(never)]
    pub fn place(&self, line: usize, column: usize) -> Grid {
        let Walk { form, flips, total, .. } = self.walk;
        let grid = self.output.grid.swapped(self.plan.picture.turn.swaps != form.swaps);
        let grid = grid.flipped::<ROWS>(flips[0], total[0]).flipped::<COLUMNS>(flips[1], total[1]);
        grid.from::<ROWS>(line).from::<COLUMNS>(column)
    }
}

/// The destination, and the way to it.
pub struct Output<'a> {
    /// Upright. The lines that a call makes are writable, and overlap nothing else.
    pub grid: Grid,
    /// Converts samples to the destination. It is sound to call as [`moves::each`](crate::image::kernel::moves::each) is.
    pub put: &'a (dyn Fn(&Grid, &Grid, [usize; 3]) + Sync),
    /// Whether that only copies.
    pub keeps: bool,
}

/// The start of the bytes that `Rooms` lays out, which are initialised and aligned.
#[derive(Clone, Copy)]
pub struct Work(pub *mut u8);

impl Work {
    #[inline]
    pub fn room(self, rooms: &Rooms, room: Room) -> *mut u8 {
        self.0.wrapping_add(rooms.starts[room as usize])
    }
}
