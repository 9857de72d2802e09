//! Filtering across, as filtering down.
//!
//! As many rows as a register has lanes are transposed, so that each column of them is a register. A window
//! is then a few whole registers, whatever the channels, the filter and the ratio. The results are turned back.

use core::array::from_fn;
use core::ops::Range;

use super::bytes::{self, Columns};
use super::job::{Across, MOST_ROWS, SEGMENT, Selection};
use super::lanes::{self, Lane};
use super::steps::each_step;
use crate::copy::shuffle::{riffle, unrolled};
use crate::element::Token;
use crate::image::table::{Table, samples};
use crate::simd::{BLOCK, Simd};

/// It has the registers of `S`, and is compiled for `E`, which is `S` or has more of them.
///
/// # Safety
/// As the job's type states.
pub unsafe fn across<S: Simd, E: Token, L: Lane>(job: &Across<'_>) {
    // So few rows would leave nearly all of each register empty.
    if job.from.len() <= if size_of::<L>() == 1 { 2 } else { 1 } {
        // SAFETY: passed on from the caller.
        return unsafe { lanes::across::<L>(job) };
    }
    let (size, rows) = (size_of::<L>(), S::SIZE / size_of::<L>());
    for (from, to) in job.from.chunks(rows).zip(job.to.chunks(rows)) {
        // The last row stands in for those that are missing, so it is written more than once.
        let from: Rows = from_fn(|row| from[row.min(from.len() - 1)].cast_mut());
        let to: Rows = from_fn(|row| to[row.min(to.len() - 1)]);
        let (outputs, count) = (job.channels.guide.windows().len(), job.channels.count);
        // The last segment reaches back, if it would be less than a tile.
        for start in (0..outputs).step_by(SEGMENT) {
            let segment =
                start.min(outputs.saturating_sub(BLOCK / size))..outputs.min(start + SEGMENT);
            let (first, len) = (segment.start, segment.len());
            // SAFETY: passed on from the caller. `turned` has a register for each output of the segment, in
            // the order of its place in `to`.
            unsafe {
                fill::<S, E, L>(job, &from, segment);
                let Some(apart) = job.apart else {
                    turn::<S, E, L, false>(&to, first * count * size, job.turned, len * count);
                    continue;
                };
                for channel in 0..count {
                    let offset = apart.cast_unsigned().wrapping_mul(channel);
                    let turned = job.turned.add(channel * len * S::SIZE);
                    turn::<S, E, L, false>(&to, offset.wrapping_add(first * size), turned, len);
                }
            }
        }
    }
}

type Rows = [*mut u8; MOST_ROWS];

/// Makes the registers of a segment in `turned`, from as many columns at a time as there is room for.
///
/// # Safety
/// As the job's type states, for these rows of it.
unsafe fn fill<S: Simd, E: Token, L: Lane>(job: &Across<'_>, from: &Rows, segment: Range<usize>) {
    let (&Across { channels, columns, capacity, turned, .. }, &Selection { guide, group, .. }) =
        (job, job.channels);
    let (row, tile) = (guide.extent(), BLOCK / size_of::<L>());
    let (origin, row_len) = (row.start * group, row.len() * group);
    let mut next = segment.start;
    while next < segment.end {
        let start = guide.window(next).start * group;
        let fit = guide.windows()[next + 1..segment.end]
            .partition_point(|window| samples(window).end * group - start <= capacity);
        let outputs = next..next + 1 + fit;
        // At least a tile, if the row has one.
        let len = (guide.window(outputs.end - 1).end * group - start).max(tile).min(row_len);
        let start = start.min(origin + row_len - len);
        // SAFETY: those lanes lie within the rows, and are no more than `capacity`.
        unsafe { turn::<S, E, L, true>(from, (start - origin) * size_of::<L>(), columns, len) };

        let [step, apart] =
            if job.apart.is_some() { [1, segment.len()] } else { [channels.count, 1] };
        for index in 0..channels.count {
            let channel = channels.get(index);
            let lanes = |first, step| Columns { first, step: step * S::SIZE };
            let from = lanes(columns, 1).at(channel.offset.wrapping_sub(start));
            let to = lanes(turned, 1).at((index * apart).wrapping_sub(segment.start * step));
            let (from, to) = (lanes(from, channel.step), lanes(to, step));
            // SAFETY: the guide's windows cover the channel's, and `columns` has room for a window after them.
            unsafe { filter::<S, E, L>(channel.table, outputs.clone(), from, to) };
        }
        next = outputs.end;
    }
}

/// # Safety
/// As for [`bytes::filter`], on a CPU with `S`.
unsafe fn filter<S: Simd, E: Token, L: Lane>(
    table: &Table<'_>,
    outputs: Range<usize>,
    from: Columns,
    to: Columns,
) {
    #[inline(always)]
    unsafe fn wide<L: Lane, const N: usize>(
        table: &Table<'_>,
        outputs: Range<usize>,
        from: Columns,
        to: Columns,
    ) {
        for output in outputs {
            let (window, start) = (table.window(output), [L::start(table.precision); N]);
            let column = |tap| from.at(window.start + tap).cast_const().cast::<L>();
            // SAFETY: a register is `N` lanes, and the caller vouches for those of the window and the output.
            unsafe {
                let sums = lanes::weigh(start, window.len(), column, table.weights(output, 0));
                to.at(output).cast::<[L; N]>().write(lanes::finish(sums, table.precision));
            }
        }
    }
    // SAFETY: passed on from the caller.
    unsafe {
        let simd = S::assume_available();
        E::assume_available().enter(
            #[inline(always)]
            move || {
                if const { size_of::<L>() == 1 } {
                    bytes::filter(simd, table, outputs, from, to);
                } else if const { S::BLOCKS == 1 } {
                    wide::<L, 4>(table, outputs, from, to);
                } else {
                    wide::<L, 8>(table, outputs, from, to);
                }
            },
        );
    }
}

/// Moves `len` lanes of each row, from byte `offset` on, `INTO` as many registers at `columns`, or out of them.
///
/// # Safety
/// Both sides have those lanes, and the CPU has `S`. `offset` may have wrapped.
unsafe fn turn<S: Simd, E: Token, L: Lane, const INTO: bool>(
    rows: &Rows,
    offset: usize,
    columns: *mut u8,
    len: usize,
) {
    // SAFETY: passed on from the caller.
    unsafe {
        if const { size_of::<L>() == 1 } {
            tiles::<S, E, 1, 16, INTO>(rows, offset, columns, len);
        } else {
            tiles::<S, E, 4, 4, INTO>(rows, offset, columns, len);
        }
    }
}

/// # Safety
/// As for [`turn`], where a block is `K` lanes of `W` bytes.
#[inline(never)]
unsafe fn tiles<S: Simd, E: Token, const W: usize, const K: usize, const INTO: bool>(
    rows: &Rows,
    offset: usize,
    columns: *mut u8,
    len: usize,
) {
    let place =
        move |row: usize, lane: usize| rows[row].wrapping_add(offset.wrapping_add(lane * W));
    if len < K {
        for (row, lane) in (0..K * S::BLOCKS).flat_map(|row| (0..len).map(move |lane| (row, lane)))
        {
            let (wide, tall) = (place(row, lane), columns.wrapping_add(lane * S::SIZE + row * W));
            // SAFETY: the caller vouches for that lane on both sides.
            unsafe { if INTO { tall.copy_from(wide, W) } else { wide.copy_from(tall, W) } };
        }
        return;
    }
    // SAFETY: the caller vouches for the instruction set.
    let (simd, features) = unsafe { (S::assume_available(), E::assume_available()) };
    features.enter(
        #[inline(always)]
        move || {
            each_step(
                len,
                K,
                #[inline(always)]
                // SAFETY: the tile's `K` lanes lie within both sides.
                |_, lane| unsafe {
                    let (mut tile, columns) = ([simd.zero(); K], columns.add(lane * S::SIZE));
                    unrolled!(for i in 0..K => tile[i] = if INTO {
                        simd.load_blocks(|block| place(block * K + i, lane))
                    } else {
                        simd.load(columns.add(i * S::SIZE))
                    });
                    let tile = riffle::<S, W, K>(simd, tile, K.ilog2());
                    unrolled!(for i in 0..K => if INTO {
                        simd.store(columns.add(i * S::SIZE), tile[i]);
                    } else {
                        simd.store_blocks(|block| place(block * K + i, lane), tile[i]);
                    });
                },
            );
        },
    );
}
