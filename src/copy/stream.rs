//! Copies that are larger than the caches.
//!
//! The destination is written in whole lines that bypass the cache, and for each line written one
//! line of the next panel's source is requested, row by row, so that reads and writes overlap.

use core::mem::MaybeUninit;

use super::shuffle::unrolled;
use super::tiles::{self, Hints, Panel, halves, square};
use crate::nest::{self, Loop, Pointers};
use crate::simd::{BLOCK, LINE, Simd, prefetch};

/// The hardware has long found a run by this many bytes into it.
const FORESEEN: usize = 16 * 1024;

/// The buffer's size. A panel's column must fit it.
pub const STAGE_BYTES: usize = 20 * 1024;

#[repr(C, align(64))]
struct Stage([MaybeUninit<u8>; STAGE_BYTES]);

/// Where a panel meets the panels above and below it.
///
/// The seam in each column is moved up to the start of a cache line, so that no line is shared.
#[derive(Clone, Copy)]
pub struct Seams {
    /// How many bytes down the panel its upper seam lies, before it is moved. They reach at least
    /// to the start of that line in every column.
    pub above: Option<usize>,
    /// Whether the panel's end is a seam.
    pub below: bool,
}

/// The source of the next panel, as a sequence of cache lines.
pub struct Lookahead<'a> {
    src: *const u8,
    rows: &'a [isize],
    row_bytes: usize,
    /// What is left of the current row.
    line: *const u8,
    end: usize,
}

impl<'a> Lookahead<'a> {
    #[inline(always)]
    pub fn new(src: *const u8, rows: &'a [isize], row_bytes: usize) -> Self {
        Self { src, rows, row_bytes, line: src, end: 0 }
    }

    /// Requests one more line, if any is left.
    #[inline(always)]
    fn fetch(&mut self) -> bool {
        if self.line.addr() >= self.end {
            let [row, rest @ ..] = self.rows else { return false };
            let start = self.src.wrapping_offset(*row);
            (self.rows, self.end) = (rest, start.addr() + self.row_bytes);
            self.line = start.wrapping_sub(start.addr() % LINE);
        }
        prefetch(self.line);
        self.line = self.line.wrapping_add(LINE);
        true
    }
}

/// Copies the part of `panel` between its seams, a few columns at a time, through a buffer.
///
/// # Safety
/// The copy contract, for the panel's elements. A column is at most [`STAGE_BYTES`] long, and has a
/// cache line's worth of bytes between its seams. The caller fences before anything else touches
/// the bytes written.
pub unsafe fn staged<S: Simd>(simd: S, panel: &Panel<'_>, seams: Seams, mut ahead: Lookahead<'_>) {
    debug_assert!((LINE..=STAGE_BYTES).contains(&(panel.rows.len() * panel.width)));
    simd.enter(
        #[inline(always)]
        move || {
            let mut stage = MaybeUninit::<Stage>::uninit();
            let stage = stage.as_mut_ptr().cast::<u8>();
            let (panel, pitch) = (*panel, panel.rows.len() * panel.width);
            let group =
                LINE.div_ceil(panel.width).min(STAGE_BYTES / pitch).min(panel.columns.len());
            let offsets: [isize; LINE] =
                core::array::from_fn(|column| (column * pitch).cast_signed());
            let whole = seams.above.is_none() && !seams.below;

            for done in (0..panel.columns.len()).step_by(group) {
                // The last group reaches back, so that it fills register tiles.
                let start = done.min(panel.columns.len() - group);
                let part = panel.part(0, start, [usize::MAX, group]);
                // SAFETY: the source is part of the panel, and `group` columns fit the stage.
                unsafe {
                    tiles::copy(
                        simd,
                        &Panel { dst: stage, columns: &offsets[..group], ..part },
                        Hints { by_squares: true, ..Hints::default() },
                    )
                };

                let mut from = stage.wrapping_add((done - start) * pitch);
                let mut columns = part.columns.get(done - start..).unwrap_or_default();
                while let [offset, rest @ ..] = columns {
                    // Whole columns that follow each other in the destination leave as one.
                    let mut len = pitch;
                    columns = rest;
                    while whole
                        && let [next, rest @ ..] = columns
                        && *next == offset + len.cast_signed()
                    {
                        (len, columns) = (len + pitch, rest);
                    }
                    // SAFETY: `len` bytes of the stage have just been written, and belong at this
                    // column of the destination. The seams and the fence are the caller's.
                    unsafe {
                        write(simd, part.dst.wrapping_offset(*offset), from, len, seams, &mut ahead)
                    };
                    from = from.wrapping_add(len);
                }
            }
            while ahead.fetch() {}
        },
    );
}

/// Whether [`direct`] takes a matrix with this many columns.
#[inline]
pub fn suits_direct<S: Simd>(width: usize, columns: usize) -> bool {
    matches!(width, 1 | 2 | 4 | 8) && columns * width >= S::SIZE
}

/// Copies `panel` from registers, with no buffer between.
///
/// # Safety
/// The copy contract, for a panel that [suits](suits_direct) and whose columns all start at the same
/// element of a cache line. The caller fences before anything else touches the bytes written.
pub unsafe fn direct<S: Simd>(simd: S, panel: &Panel<'_>, ahead: Lookahead<'_>) {
    let (rows, width) = (panel.rows.len(), panel.width);
    debug_assert!(suits_direct::<S>(width, panel.columns.len()));
    debug_assert!(panel.columns.iter().all(|column| column.unsigned_abs().is_multiple_of(LINE)));
    // SAFETY: the panel has an element. Its three parts do not overlap, and the middle one is
    // whole lines.
    unsafe {
        let head = (panel.destination(0, 0, width).addr().wrapping_neg() % LINE / width).min(rows);
        let whole = (rows - head) * width / LINE * (LINE / width);
        let middle = panel.part(head, 0, [whole, usize::MAX]);
        match width {
            1 => lines::<S, 1, 16>(simd, middle, ahead),
            2 => lines::<S, 2, 8>(simd, middle, ahead),
            4 => lines::<S, 4, 4>(simd, middle, ahead),
            _ => lines::<S, 8, 2>(simd, middle, ahead),
        }
        for (row, len) in [(0, head), (head + whole, rows - head - whole)] {
            if len != 0 {
                tiles::copy(simd, &panel.part(row, 0, [len, usize::MAX]), Hints::default());
            }
        }
    }
}

/// # Safety
/// As for [`direct`], for a panel of width `W` whose columns are whole lines.
unsafe fn lines<S: Simd, const W: usize, const N: usize>(
    simd: S,
    panel: Panel<'_>,
    mut ahead: Lookahead<'_>,
) {
    simd.enter(
        #[inline(always)]
        move || {
            let (columns, breadth) = (panel.columns.len(), N * halves::<S, W>());
            for done in (0..columns).step_by(breadth) {
                // The last squares reach back, but write no line twice.
                let column = done.min(columns - breadth);
                for row in (0..panel.rows.len()).step_by(LINE / W) {
                    let mut squares = [[[simd.zero(); N]; 2]; LINE / BLOCK];
                    // SAFETY: the squares lie within the panel, and make a line of each column.
                    unsafe {
                        unrolled!(for i in 0..LINE / S::SIZE => {
                            squares[i] = square::<S, W, N>(simd, panel, row + i * S::SIZE / W, column);
                        });
                        unrolled!(for half in 0..halves::<S, W>() => unrolled!(for j in 0..N => {
                            if column + half * N + j >= done {
                                ahead.fetch();
                                let to = panel.destination(row, column + half * N + j, W);
                                for (i, square) in squares.iter().enumerate().take(LINE / S::SIZE) {
                                    simd.stream(to.add(i * S::SIZE), square[half][j]);
                                }
                            }
                        }));
                    }
                }
            }
            while ahead.fetch() {}
        },
    );
}

/// Copies elements that are long runs, and fences.
///
/// # Safety
/// The copy contract, for elements of `width` bytes, which is at least a cache line.
pub unsafe fn runs<S: Simd>(simd: S, nest: &mut [Loop<2>], mut next: Pointers<2>, width: usize) {
    debug_assert!(width >= LINE);
    simd.enter(
        #[inline(always)]
        move || {
            let (mut more, seams) = (true, Seams { above: None, below: false });
            while more {
                let [dst, src] = next;
                more = nest::advance(nest, &mut next);
                let mut ahead =
                    Lookahead::new(next[1], &[0], if width < FORESEEN { width } else { 0 });
                // SAFETY: this is one of the caller's elements, and the fence follows.
                unsafe { write(simd, dst, src, width, seams, &mut ahead) };
            }
            simd.fence();
        },
    );
}

/// Copies what lies between the seams of `len` bytes.
///
/// # Safety
/// The `len` bytes must be readable at `from` and writable at `to`. The rest is as for [`staged`].
#[inline(always)]
unsafe fn write<S: Simd>(
    simd: S,
    to: *mut u8,
    from: *const u8,
    len: usize,
    seams: Seams,
    ahead: &mut Lookahead<'_>,
) {
    let line_start = |offset: usize| offset - (to.addr() + offset) % LINE;
    let (start, end) =
        (seams.above.map_or(to.addr().wrapping_neg() % LINE, line_start), line_start(len));
    debug_assert!(start <= end && end <= len);
    // SAFETY: there is a line's worth of bytes, so `start <= end <= len`. Both are line starts, which
    // aligns the streaming stores, and the ordinary ones do not overlap those.
    unsafe {
        if seams.above.is_none() && start != 0 {
            to.copy_from_nonoverlapping(from, start);
        }
        let mut line = start;
        while line < end {
            ahead.fetch();
            for offset in (0..LINE / S::SIZE).map(|i| line + i * S::SIZE) {
                simd.stream(to.add(offset), simd.load(from.add(offset)));
            }
            line += LINE;
        }
        if !seams.below && end != len {
            to.add(end).copy_from_nonoverlapping(from.add(end), len - end);
        }
    }
}
