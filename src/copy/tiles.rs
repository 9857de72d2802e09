//! Transposing one panel in registers.

use super::rows::{move_element, with_mover};
use super::shuffle::{riffle, unrolled};
use crate::simd::{BLOCK, LINE, Simd, prefetch};

/// A matrix whose rows are dense in the source and whose columns are dense in the destination.
///
/// Element `(i, j)` is read at `src + rows[i] + j * width`, and written at
/// `dst + columns[j] + i * width`. The tables let one panel span several axes on each side.
#[derive(Clone, Copy)]
pub struct Panel<'a> {
    pub src: *const u8,
    pub dst: *mut u8,
    pub rows: &'a [isize],
    pub columns: &'a [isize],
    pub width: usize,
}

impl Panel<'_> {
    /// The part from element `(row, column)` on, of at most `size` rows and columns.
    #[inline(always)]
    pub fn part(self, row: usize, column: usize, size: [usize; 2]) -> Self {
        let (rows, columns) = (
            self.rows.get(row..).unwrap_or_default(),
            self.columns.get(column..).unwrap_or_default(),
        );
        Self {
            src: self.src.wrapping_add(column * self.width),
            dst: self.dst.wrapping_add(row * self.width),
            rows: &rows[..size[0].min(rows.len())],
            columns: &columns[..size[1].min(columns.len())],
            width: self.width,
        }
    }

    /// Checking the tables' bounds, here and for the destination, makes most cached
    /// transpositions take 1.1 to 1.3 times as long.
    ///
    /// # Safety
    /// `(row, column)` must be an element.
    #[inline(always)]
    unsafe fn source(self, row: usize, column: usize, width: usize) -> *const u8 {
        // SAFETY: the caller vouches for the row.
        self.src
            .wrapping_add(column * width)
            .wrapping_offset(unsafe { *self.rows.get_unchecked(row) })
    }

    /// # Safety
    /// `(row, column)` must be an element.
    #[inline(always)]
    pub unsafe fn destination(self, row: usize, column: usize, width: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the column.
        self.dst
            .wrapping_add(row * width)
            .wrapping_offset(unsafe { *self.columns.get_unchecked(column) })
    }
}

/// What is known about a panel's destination. It affects only speed.
#[derive(Clone, Copy, Default)]
pub struct Hints {
    /// Every column starts at the same place in a cache line.
    pub aligned_alike: bool,
    /// Reading few rows at once matters more than writing whole lines, as it does within L1.
    pub by_squares: bool,
    /// It is unlikely to be in a near cache.
    pub prefetch: bool,
}

/// Copies a panel of any size.
///
/// # Safety
/// The copy contract, for the panel's elements.
#[inline]
pub unsafe fn copy<S: Simd>(simd: S, panel: &Panel<'_>, hints: Hints) {
    let (height, breadth) = (panel.rows.len() * panel.width, panel.columns.len() * panel.width);
    macro_rules! fitting {
        ($w:literal, $n:literal) => {
            if height >= S::SIZE && breadth >= BLOCK * halves::<S, $w>() {
                squares::<S, $w, $n>(simd, panel, hints)
            } else {
                squares::<_, $w, $n>(simd.narrow(), panel, hints)
            }
        };
    }
    // SAFETY: passed on from the caller; each kernel gets its width and the size that it needs.
    unsafe {
        match panel.width {
            _ if height.min(breadth) < BLOCK => elements(simd, panel),
            1 => fitting!(1, 16),
            2 => fitting!(2, 8),
            4 => fitting!(4, 4),
            8 => fitting!(8, 2),
            3 if height >= (4 * S::BLOCKS + SPILL) * 3 && breadth >= (4 + SPILL) * 3 => {
                triples(simd, panel)
            }
            _ => elements(simd, panel),
        }
    }
}

/// The starts of tiles of `side` that cover `len`, which is at least `side`. The last one overlaps
/// the one before it if it must.
#[inline(always)]
fn starts(len: usize, side: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(side)).map(move |tile| (tile * side).min(len - side))
}

/// Walks the panel in bands that write one cache line of each column, with single squares for the
/// rows above and below them. `N` elements of `W` bytes fill a block.
///
/// # Safety
/// The copy contract, for a panel of width `W` with room for one square.
unsafe fn squares<S: Simd, const W: usize, const N: usize>(
    simd: S,
    panel: &Panel<'_>,
    hints: Hints,
) {
    debug_assert!(panel.width == W && panel.rows.len() * W >= S::SIZE);
    debug_assert!(panel.columns.len() >= N * halves::<S, W>());
    simd.enter(
        #[inline(always)]
        move || {
            let panel = *panel;
            let (rows, side, line) = (panel.rows.len(), S::SIZE / W, LINE / W);
            // SAFETY: the panel has an element.
            let top = unsafe { panel.destination(0, 0, W) };
            let head = if hints.aligned_alike && rows >= 3 * line {
                top.addr().wrapping_neg() % LINE / W
            } else {
                0
            };

            let mut row = 0;
            while row < rows {
                // SAFETY: either band ends within the panel.
                unsafe {
                    if !hints.by_squares && row >= head && row + line <= rows {
                        band::<S, W, N, true>(simd, panel, row, hints.prefetch);
                        row += line;
                    } else {
                        band::<S, W, N, false>(simd, panel, row.min(rows - side), false);
                        row = if row < head { head.min(row + side) } else { row + side };
                    }
                }
            }
        },
    );
}

/// Copies all the columns of a line's worth of rows if `WHOLE_LINES`, or else a register's worth.
///
/// # Safety
/// As for [`squares`], and those rows must lie within the panel.
#[inline(always)]
unsafe fn band<S: Simd, const W: usize, const N: usize, const WHOLE_LINES: bool>(
    simd: S,
    panel: Panel<'_>,
    row: usize,
    prefetches: bool,
) {
    let (columns, side, breadth) = (panel.columns.len(), S::SIZE / W, N * halves::<S, W>());
    for column in starts(columns, breadth) {
        // SAFETY: the squares lie within the panel, as do the columns that are prefetched.
        unsafe {
            let ahead = column + LINE / W;
            for j in 0..if prefetches && ahead + breadth <= columns { breadth } else { 0 } {
                prefetch(panel.destination(row, ahead + j, W).wrapping_add(LINE - 1));
            }
            let mut squares = [[[simd.zero(); N]; 2]; LINE / BLOCK];
            unrolled!(for i in 0..if WHOLE_LINES { LINE / S::SIZE } else { 1 } => {
                squares[i] = square::<S, W, N>(simd, panel, row + i * side, column);
            });
            unrolled!(for half in 0..halves::<S, W>() => unrolled!(for j in 0..N => {
                let to = panel.destination(row, column + half * N + j, W);
                for (i, square) in squares.iter().enumerate().take(if WHOLE_LINES { LINE / S::SIZE } else { 1 }) {
                    simd.store(to.add(i * S::SIZE), square[half][j]);
                }
            }));
        }
    }
}

/// The blocks of each source row that a square takes. Whole registers halve the loads, but narrow
/// elements would need more registers than there are.
pub const fn halves<S: Simd, const W: usize>() -> usize {
    if W >= 4 { S::BLOCKS } else { 1 }
}

/// Transposes a register's worth of rows. It gives `N` columns for each of the [`halves`].
///
/// # Safety
/// Those elements must lie within the panel, whose width is `W`.
#[inline(always)]
pub unsafe fn square<S: Simd, const W: usize, const N: usize>(
    simd: S,
    panel: Panel<'_>,
    row: usize,
    column: usize,
) -> [[S::Register; N]; 2] {
    let (mut top, mut bottom) = ([simd.zero(); N], [simd.zero(); N]);
    // SAFETY: each block or register is adjacent elements of one of the caller's rows.
    unsafe {
        if const { halves::<S, W>() == 1 } {
            unrolled!(for i in 0..N => top[i] = simd.load_blocks(|block| panel.source(row + block * N + i, column, W)));
            return [riffle::<S, W, N>(simd, top, N.ilog2()), bottom];
        }
        unrolled!(for i in 0..N => top[i] = simd.load(panel.source(row + i, column, W)));
        unrolled!(for i in 0..N => bottom[i] = simd.load(panel.source(row + N + i, column, W)));
    }
    let (mut left, mut right) =
        (riffle::<S, W, N>(simd, top, N.ilog2()), riffle::<S, W, N>(simd, bottom, N.ilog2()));
    unrolled!(for j in 0..N => [left[j], right[j]] = simd.exchange(left[j], right[j]));
    [left, right]
}

/// A block holds four 3-byte elements and reaches into this many more.
const SPILL: usize = 2;

/// Three-byte pixels, widened to four bytes for the transposition.
///
/// # Safety
/// The copy contract, for a panel of width 3 with room for one tile and the [`SPILL`] on each side.
unsafe fn triples<S: Simd>(simd: S, panel: &Panel<'_>) {
    debug_assert!(panel.width == 3 && panel.rows.len() >= 4 * S::BLOCKS + SPILL);
    debug_assert!(panel.columns.len() >= 4 + SPILL);
    const X: u8 = 0x80;
    const WIDEN: [u8; BLOCK] = [0, 1, 2, X, 3, 4, 5, X, 6, 7, 8, X, 9, 10, 11, X];
    const NARROW: [u8; BLOCK] = [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, X, X, X, X];
    simd.enter(
        #[inline(always)]
        move || {
            let panel = *panel;
            let (rows, columns) = (panel.rows.len() - SPILL, panel.columns.len() - SPILL);
            for row in starts(rows, 4 * S::BLOCKS) {
                for column in starts(columns, 4) {
                    let mut registers = [simd.zero(); 4];
                    // SAFETY: the tile and its spill lie within the panel. What a store spills onto
                    // later rows is overwritten: blocks are stored in order, and so are tiles.
                    unsafe {
                        unrolled!(for i in 0..4 => {
                            let packed = simd.load_blocks(|block| panel.source(row + block * 4 + i, column, 3));
                            registers[i] = simd.shuffle(packed, WIDEN);
                        });
                        let registers = riffle::<S, 4, 4>(simd, registers, 2);
                        unrolled!(for j in 0..4 => {
                            let packed = simd.shuffle(registers[j], NARROW);
                            simd.store_blocks(|block| panel.destination(row + block * 4, column + j, 3), packed);
                        });
                    }
                }
            }
            // SAFETY: these are parts of the panel, and 3 bytes are two chunks of 2.
            unsafe {
                each_element(panel.part(rows, 0, [SPILL, columns]), |at| move_element::<2>(at, 3));
                each_element(panel.part(0, columns, [usize::MAX, SPILL]), |at| move_element::<2>(at, 3));
            }
        },
    );
}

/// # Safety
/// The copy contract, for the panel's elements.
unsafe fn elements<S: Simd>(simd: S, panel: &Panel<'_>) {
    simd.enter(
        #[inline(always)]
        move || {
            let (panel, width) = (*panel, panel.width);
            // SAFETY: the mover suits the width, and is given the panel's elements.
            unsafe { with_mover!(width, |move_one| each_element(panel, move_one)) }
        },
    );
}

/// Calls `visit` with each element's `[destination, source]`, in the destination's order.
#[inline(always)]
fn each_element(panel: Panel<'_>, visit: impl Fn([*mut u8; 2])) {
    let mut src = panel.src.cast_mut();
    for &column in panel.columns {
        let mut dst = panel.dst.wrapping_offset(column);
        for &row in panel.rows {
            visit([dst, src.wrapping_offset(row)]);
            dst = dst.wrapping_add(panel.width);
        }
        src = src.wrapping_add(panel.width);
    }
}
