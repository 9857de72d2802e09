//! What a driver knows of a reduction: sizes, and kernels that it calls for a block at a time.
//!
//! Running values have three types. A **lane** takes the elements of a leaf, a **subtotal** is a whole
//! leaf, and a **total** is any number of leaves. For floats all three are one type. An output may have
//! several running values, its **parts**, which lie in separate **planes** of a buffer.
//!
//! Each kernel needs the instruction set that its table was made for, and what its job's type states.
//! Every buffer is aligned for any number.

use super::access::Access;
use super::route::Needs;
use crate::nest::{Loop, Pointers};
use crate::simd::barrier;

/// The leaves that a vector kernel reads in step. Beyond L2, one core reads memory up to twice as fast
/// from four distant places as from one. Two were slower from DRAM, and eight everywhere.
pub const STREAMS: usize = 4;

/// The most planes of lanes, and the most bytes in all the parts of an output's subtotal or total.
pub const MOST_PLANES: usize = 6;
pub const MOST_BYTES: usize = if usize::BITS > 32 { 80 } else { 48 };

/// Wider outputs may have padding, and are not made with vectors.
pub const WIDEST_OUTPUT: usize = 16;

/// One pass over the elements, on the active instruction set.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub table: &'a Table,
    /// What the table's [`Write`] kernels need besides the totals, such as a count. It is `Sync`.
    pub parameters: *const (),
    /// Whether to read an element at a time, whatever the layout.
    pub strided: bool,
}

// SAFETY: a table is constants, and the parameters are `Sync` and only read.
unsafe impl Sync for Pass<'_> {}

impl Pass<'_> {
    /// Writes outputs with one of the table's kernels, and returns whether any must be redone.
    ///
    /// # Safety
    /// As [`Outputs`] states.
    #[inline(always)]
    pub unsafe fn write(self, kernel: Write, outputs: Outputs) -> bool {
        // SAFETY: passed on from the caller. The parameters were made for this table.
        unsafe { kernel(self.parameters, &outputs) }
    }

    /// Copies the centres of the outputs that `columns` reaches from `first` into a dense buffer.
    ///
    /// # Safety
    /// The pass is centred, those outputs still hold their centres, and `to` has room for them.
    #[inline]
    pub unsafe fn read_centres(self, first: Pointers<2>, columns: Loop<2>, to: *mut u8) {
        unsafe fn gather<N>(first: Pointers<2>, columns: Loop<2>, to: *mut N) {
            // SAFETY: passed on from the caller. An output is aligned for its centre.
            unsafe {
                if columns.step[1] == size_of::<N>().cast_signed() {
                    return to.copy_from_nonoverlapping(first[1].cast(), columns.len);
                }
                for column in 0..columns.len {
                    to.add(column).write(columns.moved(first, column)[1].cast::<N>().read());
                }
            }
        }
        let lane = self.table.kernels.lane;
        debug_assert!(self.table.needs.centred && (lane == 4 || lane == 8));
        // SAFETY: passed on from the caller. A centre is a float.
        unsafe {
            if lane == size_of::<f32>() {
                gather::<f32>(first, columns, to.cast());
            } else {
                gather::<f64>(first, columns, to.cast());
            }
        }
    }
}

/// A reduction's kernels on one instruction set.
#[derive(Clone, Copy)]
pub struct Table {
    pub needs: Needs,
    pub kernels: &'static Readers,
    /// It is there exactly if [`Needs::brief`] is.
    pub brief: Option<unsafe fn(&Batches<'_>) -> bool>,
    /// The bytes in a total and in an output.
    pub total: usize,
    pub output: usize,
    /// Whether an output is read before it is written.
    pub has_prior: bool,
    pub join_lanes: Join,
    pub join_subtotals: Join,
    pub join_totals: Join,
    /// Writes outputs from lanes that have taken all their elements. Without it, every output
    /// passes through a total.
    pub write_lanes: Option<Write>,
    pub write_totals: Write,
}

impl Table {
    /// The fastest kernel that writes so many outputs from totals.
    #[inline(always)]
    pub fn writer_for(&self, outputs: usize) -> Write {
        // Only that for lanes is vectorised, and a total of a lane's size is a lane.
        match self.write_lanes {
            Some(write) if outputs >= 2 * STREAMS && self.total == self.kernels.lane => write,
            _ => self.write_totals,
        }
    }
}

/// The kernels that read elements. Reductions that differ only in their last step share them.
pub struct Readers {
    /// The bytes in a lane and in a subtotal.
    pub lane: usize,
    pub subtotal: usize,
    /// The planes of lanes, and those of subtotals or totals.
    pub planes: usize,
    pub parts: usize,
    /// Takes leaves with any step, an element at a time.
    pub strided: ReadLeaves,
    /// Take adjacent elements, in each [`Direction`](super::route::Direction).
    pub along: [Option<Along>; 2],
    pub across: Option<unsafe fn(&Rows)>,
}

/// The kernels for leaves of at least [`Needs::least_along`] adjacent elements. If the order is fixed,
/// those must be `dealt`.
#[derive(Clone, Copy)]
pub struct Along {
    pub one: ReadLeaves,
    pub streams: Option<ReadLeaves>,
    /// The most elements in a leaf. If the order is fixed, it is the order's.
    pub longest: usize,
}

pub type ReadLeaves = unsafe fn(&Leaves);
pub type Join = unsafe fn(&Joining);
pub type Write = unsafe fn(*const (), &Outputs) -> bool;

/// Leaves to make subtotals of: `next.len` in each of 1 or [`STREAMS`] streams.
///
/// Their elements are readable, and a leaf has at most [`Along::longest`]. Read one at a time, no lane
/// gets more than [`Needs::steps`] unless the pass searches.
#[derive(Clone, Copy)]
pub struct Leaves {
    /// The first element, and its position.
    pub first: Pointers<2>,
    /// The steps within a leaf, from leaf to leaf, and from stream to stream.
    pub leaf: Loop<2>,
    pub next: Loop<2>,
    pub stream: [isize; 2],
    /// Whether the order deals the elements out to lanes.
    pub dealt: bool,
    /// The first leaf's centre, if the pass has any, and the bytes to the next leaf's and stream's.
    pub centres: (*const u8, [isize; 2]),
    /// The first subtotal's place, and the places to the next leaf's, stream's and part's.
    pub subtotals: (*mut u8, [usize; 3]),
}

/// Rows to join onto a strip's lanes: `passes` of `count` rows each, which is 1 to
/// [`GROUP`](crate::reduce::order::GROUP). A row is `len` adjacent, readable elements, and fills a vector.
#[derive(Clone, Copy)]
pub struct Rows {
    pub first: *const u8,
    pub len: usize,
    pub count: usize,
    /// The bytes between the rows of a pass.
    pub stride: isize,
    pub passes: usize,
    /// The bytes from one pass to the next.
    pub advance: isize,
    /// The rows that the lanes have taken. With none they are uninitialised.
    pub done: usize,
    /// A vector for each of the row's [`Slots`], and the bytes from one plane to the next.
    pub lanes: (*mut u8, usize),
    /// The centre of each element of a row, if the pass has any.
    pub centres: *const u8,
}

/// Where a row of `len` elements sits in a buffer of whole vectors.
///
/// The last vector of a row overlaps the one before it in the source, so that no read passes the
/// row's end. In the buffer it has a slot of its own, so that no element is counted twice.
#[derive(Clone, Copy)]
pub struct Slots {
    /// The number of vectors.
    pub count: usize,
    /// The element at which the last vector starts.
    pub last: usize,
    lanes: usize,
}

impl Slots {
    #[inline(always)]
    pub fn new(len: usize, lanes: usize) -> Self {
        debug_assert!(lanes.is_power_of_two() && len >= lanes);
        Self { count: (len + lanes - 1) >> lanes.trailing_zeros(), last: len - lanes, lanes }
    }

    /// The element at which vector `slot` starts.
    #[inline(always)]
    pub fn start(self, slot: usize) -> usize {
        (slot * self.lanes).min(self.last)
    }
}

/// Vectors of outputs to take from their first element to their last. They are stored in ascending order,
/// and may overlap.
///
/// An output's elements are its pieces. Each piece is joined in turn, and then so are the pieces.
#[derive(Clone, Copy)]
pub struct Batches<'a> {
    /// How the elements of a vector lie. Every one that it reaches is readable.
    pub access: Access,
    pub first: *const u8,
    /// The vectors of a row, and the rows.
    pub sweeps: [Sweep; 2],
    /// From each spot to the next vector that is [in flight](super::access::Accesses::in_flight) with it.
    pub apart: Spot,
    /// The first has an offset of 0. Those that are split or transposed have one length.
    pub pieces: &'a [Piece],
    /// The bytes from one element of a piece to the next, and from one output's to the next's. Only
    /// transposing and gathering use the latter.
    pub stride: isize,
    pub spacing: isize,
    /// Whether the order deals each piece out to lanes instead. They are then gathered.
    pub dealt: bool,
    /// Those of the pass.
    pub parameters: *const (),
    /// Has room for a vector at every spot: of outputs if the kernel [finishes](super::access::Accesses::finishes),
    /// or else of lanes in each plane, which are so many bytes apart.
    pub places: (*mut u8, usize),
    /// Has a vector at every spot, if the pass has any.
    pub centres: *const u8,
}

impl Batches<'_> {
    #[inline(always)]
    pub fn centres_at(&self, place: *mut u8) -> *const u8 {
        self.centres.wrapping_add(place.addr().wrapping_sub(self.places.0.addr()))
    }
}

/// The bytes from a job's first element to a vector's, and from its first place and centre to the vector's.
pub type Spot = [isize; 2];

/// One or more spots from 0: at even steps, but for the last, which may reach back.
///
/// A table of spots would be more general, but stores whose addresses are loaded make a kernel a third slower.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub count: usize,
    pub step: Spot,
    pub last: Spot,
}

impl Sweep {
    #[inline(always)]
    pub fn even(count: usize, step: Spot) -> Self {
        Self { count, step, last: step.map(|step| step.wrapping_mul(count.cast_signed() - 1)) }
    }

    /// Calls `visit` with `first` moved to each spot.
    #[inline(always)]
    pub fn each(self, first: Pointers<2>, mut visit: impl FnMut(Pointers<2>)) {
        let (mut at, last) = (first, Loop::new(1, self.last).moved(first, 1));
        let mut left = self.count;
        loop {
            barrier();
            visit(at);
            left -= 1;
            if left > 1 {
                at = Loop::new(1, self.step).moved(at, 1);
            } else if left == 1 {
                at = last;
            } else {
                return;
            }
        }
    }
}

/// One or more evenly spaced elements of an output, so many bytes from its first.
#[derive(Clone, Copy)]
pub struct Piece {
    pub offset: isize,
    pub len: usize,
}

/// Dense rows of `width` running values, to join in turn onto as many totals. The two do not overlap.
#[derive(Clone, Copy)]
pub struct Joining {
    pub to: *mut u8,
    pub from: *const u8,
    pub width: usize,
    /// At least 1.
    pub rows: usize,
    /// Whether the totals are uninitialised, and so start as the first row.
    pub vacant: bool,
    pub parts: Parts,
    /// For a search's lanes: the bytes from their first plane to their second, the position of the
    /// leaf's first element, and the positions in a step.
    pub search: (usize, usize, isize),
}

impl Joining {
    /// Whether it has rows of aligned `From`s, apart from its aligned `To`s.
    pub fn suits<From, To>(&self) -> bool {
        let (from, to) = (self.from.cast::<From>(), self.to.cast::<To>().cast_const());
        let apart = from.wrapping_add(self.rows * self.width).addr() <= to.addr()
            || to.wrapping_add(self.width).addr() <= from.addr();
        self.rows > 0 && from.is_aligned() && to.is_aligned() && apart
    }

    #[inline(always)]
    pub fn new(
        to: *mut u8,
        vacant: bool,
        from: *const u8,
        [rows, width]: [usize; 2],
        parts: Parts,
    ) -> Self {
        Self { to, from, width, rows, vacant, parts, search: (0, 0, 0) }
    }
}

/// Which part each value of a row belongs to, for the folds that join their parts differently.
#[derive(Clone, Copy)]
pub struct Parts {
    part: usize,
    count: usize,
    /// The values of one part that lie together, and how many of the current ones have been taken.
    together: usize,
    taken: usize,
}

impl Parts {
    #[inline(always)]
    pub fn only(part: usize) -> Self {
        Self { part, count: usize::MAX, together: usize::MAX, taken: 0 }
    }

    /// So many values of each of `count` parts in turn, over and over.
    #[inline(always)]
    pub fn in_turn(count: usize, together: usize) -> Self {
        Self { part: 0, count, together, taken: 0 }
    }

    /// The part of the next value.
    #[inline(always)]
    pub fn take(&mut self) -> usize {
        if self.taken == self.together {
            (self.part, self.taken) =
                (if self.part + 1 < self.count { self.part + 1 } else { 0 }, 0);
        }
        self.taken += 1;
        self.part
    }
}

/// Outputs of a plan, none written yet by this pass, to write from dense running values.
#[derive(Clone, Copy)]
pub struct Outputs {
    pub first: *mut u8,
    /// The outputs in a row and the rows, each with the bytes from one to the next.
    pub inner: (usize, isize),
    pub cross: (usize, isize),
    /// The values, row after row, and the bytes from one plane to the next.
    pub from: (*const u8, usize),
}

impl Outputs {
    /// Whether its values are aligned for `From`, and its places for `O`.
    pub fn suit<From, O>(&self) -> bool {
        let places =
            self.first.addr() | self.inner.1.cast_unsigned() | self.cross.1.cast_unsigned();
        (self.from.0.addr() | self.from.1).is_multiple_of(align_of::<From>())
            && places.is_multiple_of(align_of::<O>())
    }

    /// Those that `columns` reaches from `first`.
    #[inline(always)]
    pub fn row(first: Pointers<2>, columns: Loop<2>, from: (*const u8, usize)) -> Self {
        Self { first: first[1], inner: (columns.len, columns.step[1]), cross: (1, 0), from }
    }

    /// The same for each of several rows, which are made one if they follow each other.
    #[inline(always)]
    pub fn repeated(self, rows: usize, step: isize) -> Self {
        let (len, along) = self.inner;
        if step == along.wrapping_mul(len.cast_signed()) {
            Self { inner: (len * rows, along), ..self }
        } else {
            Self { cross: (rows, step), ..self }
        }
    }
}
