//! Cutting a transposition into panels that suit the caches.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::offsets::Offsets;
use super::route::{LONG_RUN, repays_tiles};
use super::stream::{self, Lookahead, Seams};
use super::tiles::{self, Hints, Panel};
use crate::nest::{self, Loop, Pointers};
use crate::simd::{self, LINE, Simd};

/// From this size on, the destination is prefetched: it has outgrown L2.
const PREFETCH_BYTES: usize = 2 << 20;
/// Shorter columns would write too many partial lines, unless a buffer joins them.
const DIRECT_COLUMN: usize = 192;

/// The bytes in a column and in a row of a panel that is written in place.
const CACHED_HEIGHT: usize = 1024;
const CACHED_BREADTH: usize = 4096;
/// The same for a streamed panel. It and the next one must fit L2 together.
const DIRECT: [usize; 2] = [256, 512];
/// A buffered panel is higher, since it repeats rows at its seam.
const STAGED: [usize; 2] = [768, 512];
/// The caches hold few rows that are a multiple of [`ALIASING`] bytes apart. Those are buffered too,
/// since a whole line's worth of them does not stay in L1.
const STAGED_ALIASED: [usize; 2] = [256, 1024];
const ALIASING: isize = 2048;

/// The most rows in a panel and in a streamed one, and the most columns, before ends are added.
const MOST_ROWS: usize = 256;
const MOST_STREAMED_ROWS: usize = MOST_ROWS - LINE;
const MOST_COLUMNS: usize = 1024;
/// The fewest rows in a panel, however wide its elements.
const FEWEST_ROWS: usize = 8;

/// The entries in the tables of offsets. A piece may take in an end shorter than a line, and a
/// streamed one also repeats a line's worth of rows.
const TABLE_ROWS: usize = MOST_ROWS + LINE;
const TABLE_COLUMNS: usize = MOST_COLUMNS + LINE;
/// The table for a matrix of few columns. Those that a reduction stages across have no more, so that the
/// long table never lies on the stack beside its strips.
pub const FEW_COLUMNS: usize = 128;

// What the soundness of `streamed` asks of these sizes, whatever they are tuned to.
const _: () = {
    let sizes = [DIRECT, STAGED, STAGED_ALIASED, [MOST_STREAMED_ROWS, MOST_COLUMNS]];
    let mut i = 0;
    while i < sizes.len() {
        let [height, breadth] = sizes[i];
        // A first piece keeps a line after its shift.
        assert!(height >= 2 * LINE && breadth >= 2 * LINE);
        // Where a line holds whole elements, so does a piece hold whole lines.
        assert!(height.is_multiple_of(LINE) && FEWEST_ROWS.is_power_of_two());
        // A column fits the buffer, with an end taken in and the rows repeated at its seam.
        let widest = LONG_RUN;
        assert!(height + FEWEST_ROWS * widest + 2 * (LINE + widest) <= stream::STAGE_BYTES);
        i += 1;
    }
};

/// A matrix like a [`Panel`], of any size, repeated by `outer`.
pub struct Transposition<'a> {
    /// Loops that together step through adjacent destination elements.
    pub rows: &'a [Loop<2>],
    /// Loops that together step through adjacent source elements.
    pub columns: &'a [Loop<2>],
    pub outer: &'a mut [Loop<2>],
    pub first: Pointers<2>,
    pub width: usize,
}

impl Transposition<'_> {
    /// Whether the matrix is large enough for its tiles, and its sides step as they should.
    fn is_sound(&self) -> bool {
        let adjacent = |side: &[Loop<2>], operand: usize| {
            let next = |bytes: usize, level: &Loop<2>| {
                (level.step[operand] == bytes.cast_signed()).then(|| bytes * level.len)
            };
            side.iter().try_fold(self.width, next).is_some()
        };
        adjacent(self.rows, 0)
            && adjacent(self.columns, 1)
            && repays_tiles(self.width, nest::count(self.rows), nest::count(self.columns))
    }

    /// Whether every column starts at the same element of a cache line.
    fn aligned_alike(&self) -> bool {
        let mut loops = self.columns.iter().chain(self.outer.iter());
        LINE.is_multiple_of(self.width)
            && self.first[0].addr().is_multiple_of(self.width)
            && loops.all(|level| level.step[0].cast_unsigned().is_multiple_of(LINE))
    }
}

/// How one side of the matrix is cut.
#[derive(Clone, Copy)]
struct Cuts {
    len: usize,
    /// The elements in a cache line, rounded up. No piece is shorter, unless the side is.
    line: usize,
    /// The usual length of a piece.
    piece: usize,
    /// What the first piece lacks, so that the others start at cache lines.
    shift: usize,
}

impl Cuts {
    /// Pieces of `piece` elements of `width` bytes. With `first`, they are aligned for that address.
    #[inline]
    fn new(len: usize, width: usize, piece: usize, first: Option<*mut u8>) -> Self {
        let line = LINE.div_ceil(width);
        let shift = first.map_or(0, |first| first.addr() % LINE / width);
        Self { len, line, piece, shift }
    }

    /// The piece that begins at `start`. It has fewer than `piece + line` elements.
    #[inline]
    fn from(self, start: usize) -> Range<usize> {
        let end = if start == 0 { self.piece - self.shift } else { start + self.piece };
        start..if end + self.line > self.len { self.len } else { end }
    }
}

/// Transposes through the cache.
///
/// # Safety
/// The copy contract, for a job that [is sound](Transposition::is_sound).
pub unsafe fn copy<S: Simd>(simd: S, job: Transposition<'_>) {
    debug_assert!(job.is_sound());
    let bytes =
        nest::count(job.rows) * nest::count(job.columns) * nest::count(job.outer) * job.width;
    // Lines a multiple of 1 KiB apart would evict each other before they are written.
    let aliases = job.columns.first().is_some_and(|level| level.step[0] % 1024 == 0);
    let prefetch = bytes >= PREFETCH_BYTES && !aliases && simd::stores_need_prefetch();
    // SAFETY: passed on from the caller, and the table is chosen by the columns.
    unsafe {
        if nest::count(job.columns) <= FEW_COLUMNS {
            with_table::<S, FEW_COLUMNS>(simd, job, prefetch);
        } else {
            with_table::<S, TABLE_COLUMNS>(simd, job, prefetch);
        }
    }
}

/// # Safety
/// As for [`cached`], with a table of `N`.
#[inline(never)] // Only the table that is needed takes stack.
unsafe fn with_table<S: Simd, const N: usize>(simd: S, job: Transposition<'_>, prefetch: bool) {
    // SAFETY: passed on from the caller.
    unsafe { cached(simd, job, prefetch, &mut [const { MaybeUninit::uninit() }; N]) }
}

/// # Safety
/// As for [`copy`]. The table has room for all the columns, or for [`TABLE_COLUMNS`].
#[inline(never)]
unsafe fn cached<S: Simd>(
    simd: S,
    job: Transposition<'_>,
    prefetch: bool,
    column_table: &mut [MaybeUninit<isize>],
) {
    // Whether the lines of an operand are about a multiple of `period` apart, and so share few sets of a cache.
    let crowd = |side: &[Loop<2>], operand: usize, period: usize| {
        let pitch = side.first().map_or(0, |level| level.step[operand].unsigned_abs()) + 8;
        pitch >= period && pitch % period <= 16
    };
    // A broad panel of such columns evicts each one's next line before it is written, which on a Zen 5
    // takes up to four times as long. A narrow one goes down them first. Bytes gain nothing.
    let aligned_alike = job.aligned_alike();
    let most_lines = match job.width {
        2 | 4 | 8 if crowd(job.columns, 0, 2048) => 1,
        2 | 4 | 8 if aligned_alike && crowd(job.columns, 0, 1024) => 2,
        _ => CACHED_BREADTH / LINE,
    };
    // A set of L1 has room for a square's rows but not for a line's. Whole lines still win where the columns
    // would evict each other half written.
    let by_squares = !aligned_alike && most_lines > 2 && crowd(job.rows, 1, 4096);
    let hints = Hints { aligned_alike, by_squares, prefetch };
    let Transposition { rows, columns, outer, first, width } = job;
    let (height, breadth) = (
        (CACHED_HEIGHT / width).clamp(FEWEST_ROWS, MOST_ROWS),
        (most_lines * LINE / width).clamp(8, MOST_COLUMNS),
    );
    let down = Cuts::new(nest::count(rows), width, height, hints.aligned_alike.then_some(first[0]));
    let across = Cuts::new(nest::count(columns), width, breadth, None);

    let mut row_table = [const { MaybeUninit::uninit() }; TABLE_ROWS];
    let (mut rows, mut columns) =
        (Offsets::new(rows, 1, &mut row_table), Offsets::new(columns, 0, column_table));
    nest::each(outer, first, |[dst, src]| {
        let mut j = across.from(0);
        while !j.is_empty() {
            let mut i = down.from(0);
            while !i.is_empty() {
                let (src, dst) =
                    (src.wrapping_add(j.start * width), dst.wrapping_add(i.start * width));
                let panel = Panel {
                    src,
                    dst,
                    rows: rows.of(i.clone()),
                    columns: columns.of(j.clone()),
                    width,
                };
                // SAFETY: the panel is a part of the caller's matrix.
                unsafe { tiles::copy(simd, &panel, hints) };
                i = down.from(i.end);
            }
            j = across.from(j.end);
        }
    });
}

/// Transposes past the cache.
///
/// # Safety
/// As for [`copy`], with elements of at most [`LONG_RUN`] and columns of at least a line.
#[inline(never)]
pub unsafe fn streamed<S: Simd>(simd: S, job: Transposition<'_>) {
    debug_assert!(job.is_sound());
    debug_assert!(job.width <= LONG_RUN && nest::count(job.rows) * job.width >= LINE);
    let aligned = job.aligned_alike();
    let Transposition { rows, columns, outer, first, width } = job;
    let aliased = rows.first().is_some_and(|level| level.step[1] % ALIASING == 0);
    let direct = aligned
        && !aliased
        && nest::count(rows) * width >= DIRECT_COLUMN
        && stream::suits_direct::<S>(width, nest::count(columns));
    let [height, breadth] = match (direct, aliased) {
        (true, _) => DIRECT,
        (false, true) => STAGED_ALIASED,
        (false, false) => STAGED,
    };
    let (height, breadth) = (
        (height / width).clamp(FEWEST_ROWS, MOST_STREAMED_ROWS),
        (breadth / width).clamp(4, MOST_COLUMNS),
    );
    let down = Cuts::new(nest::count(rows), width, height, aligned.then_some(first[0]));
    let across = Cuts::new(
        nest::count(columns),
        width,
        breadth,
        LINE.is_multiple_of(width).then_some(first[1]),
    );
    // A panel repeats the rows that its upper seam may move into.
    let repeated = if aligned { 0 } else { down.line };
    let with_repeats = |rows: &Range<usize>| rows.start.saturating_sub(repeated)..rows.end;

    let mut row_tables = [[const { MaybeUninit::uninit() }; TABLE_ROWS]; 2];
    let mut column_table = [const { MaybeUninit::uninit() }; TABLE_COLUMNS];
    let [mut rows, mut next_rows] = row_tables.each_mut().map(|table| Offsets::new(rows, 1, table));
    let mut columns = Offsets::new(columns, 0, &mut column_table);

    let mut next = Some((first, down.from(0), across.from(0)));
    while let Some((mut at, i, j)) = next {
        let ([dst, src], top) = (at, with_repeats(&i).start);
        // Following the source's rows measured a third faster at power-of-two pitches.
        next = if j.end < across.len {
            Some((at, i.clone(), across.from(j.end)))
        } else if i.end < down.len {
            Some((at, down.from(i.end), across.from(0)))
        } else {
            nest::advance(outer, &mut at).then(|| (at, down.from(0), across.from(0)))
        };
        let ahead = match &next {
            Some(([_, src], i, j)) => {
                let fresh =
                    next_rows.of(with_repeats(i)).get(i.start.min(repeated)..).unwrap_or_default();
                Lookahead::new(src.wrapping_add(j.start * width), fresh, j.len() * width)
            }
            None => Lookahead::new(src, &[], 0),
        };
        let seams = Seams {
            above: (i.start != 0).then_some((i.start - top) * width),
            below: i.end < down.len,
        };
        let (src, dst) = (src.wrapping_add(j.start * width), dst.wrapping_add(top * width));
        let panel = Panel { src, dst, rows: rows.of(top..i.end), columns: columns.of(j), width };
        // SAFETY: the panel is a part of the caller's matrix. By the assertions on the sizes, no
        // piece is shorter than a line, a column fits the buffer, and if the columns are aligned
        // alike the seams are at line starts. If not, a line's worth of rows is repeated above them.
        // Seams keep the panels from writing the same bytes, and the fence follows.
        unsafe {
            if direct {
                stream::direct(simd, &panel, ahead);
            } else {
                stream::staged(simd, &panel, seams, ahead);
            }
        }
        core::mem::swap(&mut rows, &mut next_rows);
    }
    simd.fence();
}
