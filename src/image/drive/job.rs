//! One call's work, in the order of the walk.
#![forbid(unsafe_code)]

use super::form::Form;
use crate::image::grid::Grid;
use crate::image::kernel::Kernels;
use crate::image::plan::{Plan, Room, Rooms};
use crate::image::table::Table;

/// A frame or a strip, and where its lines go. `rooms`, the tables and `kernels` are those of `plan` and `form`.
pub struct Job<'a> {
    pub plan: &'a Plan,
    pub rooms: &'a Rooms,
    pub form: Form,
    pub kernels: &'static Kernels,
    /// For luma and for chroma.
    pub down: &'a [Table<'a>; 2],
    pub across: &'a [Table<'a>; 2],
    /// The planes of a [`Frame`](crate::image::Frame), numbered as the tables number them. Their rows are
    /// readable from the last strip's `end` to this one's.
    pub planes: [Grid; 3],
    pub end: usize,
    /// For lines and for columns: the bars before the image, its length, and that of the output.
    pub before: [usize; 2],
    pub len: [usize; 2],
    pub total: [usize; 2],
    pub output: Output<'a>,
}

/// The destination, and the way to it.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    /// The lines that a call makes are writable, and overlap nothing else.
    pub grid: Grid,
    /// Converts samples to the destination. It is sound to call as [`moves::each`](crate::image::kernel::moves::each) is.
    pub put: &'a (dyn Fn(&Grid, &Grid, [usize; 3]) + Sync),
    /// Whether that only copies.
    pub keeps: bool,
    /// The samples of a pixel of the bars.
    pub fill: *const u8,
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
