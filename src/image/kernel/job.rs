//! What the driver hands to a kernel. In every job, what is written overlaps nothing that is read, all
//! addresses are aligned for what lies there, and the CPU has the kernel's instruction set.

use crate::image::colour::Matrix;
use crate::image::grid::Grid;
use crate::image::table::Table;
use crate::simd::{barrier, prefetch};
use crate::stage;

/// The bytes in the widest register, and so the rows of bytes that are filtered across at once.
pub const MOST_ROWS: usize = match (stage::ENABLED, cfg!(target_feature = "sse2")) {
    (false, _) => 1,
    (true, false) => 16,
    (true, true) => 32,
};

/// The most rows that are blended in one call.
pub const MOST_TAPS: usize = if stage::ENABLED { 32 } else { 8 };

/// The most lanes that a kernel takes of each row at a time, where it keeps their sums in its own order.
pub const LONGEST_STEP: usize = if stage::ENABLED { 64 } else { 0 };

/// The fewest outputs in a job for [`Both`] ways: the most that one step makes.
pub const FEWEST_AT_ONCE: usize = 32;

/// The outputs that are filtered across before they are turned back into rows, so that they stay in L1.
pub const SEGMENT: usize = 96;

/// A weighted sum of rows.
pub struct Down<'a> {
    /// From 1 to `MOST_TAPS`, each with `len` readable lanes.
    pub rows: &'a [*const u8],
    /// A weight of the lane's type for each row.
    pub weights: *const u8,
    pub precision: u32,
    pub len: usize,
    /// Room for `len + LONGEST_STEP` sums, in an order that is the kernel's own. It is read if the job
    /// `resumes`, written if `to` is null, and otherwise not used.
    pub sums: *mut u8,
    pub resumes: bool,
    /// Room for `len` lanes. Unless this is null or the job `resumes`, the weights add up to `2^precision`.
    pub to: *mut u8,
    pub ahead: Ahead,
}

/// Rows that the next job will read. They may be requested, and need not be valid.
#[derive(Clone, Copy)]
pub struct Ahead {
    pub first: *mut u8,
    pub pitch: isize,
    pub rows: usize,
}

impl Ahead {
    /// Asks for the byte `at` of each. The hardware loses track of so many rows, each of which is short.
    #[inline(always)]
    pub fn request(self, at: usize) {
        let mut address = self.first.wrapping_add(at);
        for _ in 0..self.rows {
            prefetch(address);
            address = address.wrapping_offset(self.pitch);
            barrier();
        }
    }
}

/// Lines of interleaved bytes that are each made of two rows in one go. They round as the two passes do, down
/// and then across.
pub struct Both<'a> {
    pub lines: &'a [Line],
    /// The bits below the point of the lines' weights: at most 15.
    pub precision: u32,
    /// It has at least `FEWEST_AT_ONCE` outputs.
    pub table: &'a Table<'a>,
    /// From 1 to 4.
    pub channels: usize,
}

#[derive(Clone, Copy)]
pub struct Line {
    /// Each is readable over the pixels of the table's extent, and starts at the first.
    pub rows: [*const u8; 2],
    /// That of the second row.
    pub weight: i16,
    /// Room for a pixel for each output.
    pub to: *mut u8,
}

/// Weighted sums along each of a few rows.
pub struct Across<'a> {
    /// From 1 to `MOST_ROWS`. Each is readable over the groups of the guide's extent, and starts at the first.
    pub from: &'a [*const u8],
    /// As many as `from`, each with room for the outputs of every channel.
    pub to: &'a [*mut u8],
    pub channels: &'a Selection<'a>,
    /// The bytes from one channel's plane to the next, or `None` if they are interleaved.
    pub apart: Option<isize>,
    /// Where the target has vector kernels, room for `capacity` registers and for a window's more. `capacity` is
    /// at least a block's lanes, and those of any window of the guide.
    pub columns: *mut u8,
    pub capacity: usize,
    /// There too, room for a register for each channel of a `SEGMENT`, or of all outputs if they are fewer.
    pub turned: *mut u8,
}

/// The channels that are made of a row, in the order of their places in the result.
pub struct Selection<'a> {
    /// The windows in groups. Each covers the lanes that any channel reads for that output.
    pub guide: &'a Table<'a>,
    /// That of channel 0, if a group has two of its samples. Otherwise it too has the guide's.
    pub luma: Option<&'a Table<'a>>,
    /// The lanes in a group, and the channels: from 1 to 4.
    pub group: usize,
    pub count: usize,
    pub offsets: [u8; 4],
}

impl<'a> Selection<'a> {
    #[inline(always)]
    pub fn get(&self, index: usize) -> Channel<'a> {
        let offset = self.offsets[index & 3].into();
        match self.luma {
            Some(table) if index == 0 => Channel { table, offset, step: 2 },
            _ => Channel { table: self.guide, offset, step: self.group },
        }
    }
}

/// Sample `i` of a channel is lane `i * step + offset`, counted from group 0.
#[derive(Clone, Copy)]
pub struct Channel<'a> {
    pub table: &'a Table<'a>,
    pub offset: usize,
    pub step: usize,
}

/// Rows of YUV pixels to convert.
pub struct Yuv {
    pub matrix: &'static Matrix,
    /// The Y, U and V of the first pixel on. Chroma with a step above 1 is interleaved in one plane, with
    /// the luma too if its step is 4. Whole groups of such a plane are readable.
    pub from: [Grid; 3],
    /// For rows and columns: 1 if two of them share their chroma, and otherwise 0.
    pub merged: [u32; 2],
    /// 1 if the first is the second of such a pair, and otherwise 0.
    pub phase: [usize; 2],
    /// Red, green and blue: planes, or where the kernels have `triples`, pixels in either order.
    pub to: Grid,
    pub size: [usize; 2],
}
