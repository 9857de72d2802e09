//! Shuffle networks that rearrange the elements of a few registers, block by block.
#![forbid(unsafe_code)]

use crate::simd::{BLOCK, Bytes};

/// Repeats `body` with `i` from 0 to below `count`, which is at most 16. As a loop, the compiler
/// would keep the registers of a byte tile in memory, at four times the cost.
macro_rules! unrolled {
    (for $i:ident in 0..$count:expr => $body:expr) => {
        unrolled!(@ $i, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (@ $i:ident, $count:expr, $body:expr, $($n:literal)*) => {{$(
        #[allow(unconditional_panic, reason = "the lint does not see the constant condition")]
        if const { $n < $count } {
            let $i: usize = $n;
            $body;
        }
    )*}};
}
pub(crate) use unrolled;

/// Riffles `K` registers of `W`-byte elements `rounds` times, where `K` is even.
///
/// Number the elements of one block across all the registers. When their count is a power of two,
/// a riffle rotates the bits of each number left by one. So as many rounds as a row number has
/// bits transpose a matrix. In general a riffle doubles each number, modulo the last one, so this
/// needs only the number of rows to be a power of two.
#[inline(always)]
pub fn riffle<S: Bytes, const W: usize, const K: usize>(
    simd: S,
    mut registers: [S::Register; K],
    rounds: u32,
) -> [S::Register; K] {
    macro_rules! rounds {
        ($($round:literal)*) => {$(
            if $round < rounds {
                let old = registers;
                unrolled!(for i in 0..K / 2 => {
                    [registers[2 * i], registers[2 * i + 1]] = simd.zip::<W>(old[i], old[i + K / 2]);
                });
            }
        )*};
    }
    rounds!(0 1 2 3 4);
    registers
}

/// Undoes a [`riffle`] of as many rounds.
#[inline(always)]
pub fn unriffle<S: Bytes, const W: usize, const K: usize>(
    simd: S,
    mut registers: [S::Register; K],
    rounds: u32,
) -> [S::Register; K] {
    unrolled!(for round in 0..5 => if round < rounds as usize {
        let old = registers;
        unrolled!(for i in 0..K / 2 => {
            let pair = [old[2 * i], old[2 * i + 1]];
            [registers[i], registers[i + K / 2]] = match simd.unzip::<W>(pair) {
                Some(pair) => pair,
                // One more round would bring each element of the pair back to where it is.
                None => riffle::<S, W, 2>(simd, pair, (BLOCK / W).ilog2()),
            };
        });
    });
    registers
}

/// For each output register and each input register, the shuffle that picks its share.
pub type Tables<const K: usize> = [[[u8; BLOCK]; K]; K];

/// The tables that transpose `K` blocks of `width`-byte elements, seen as a matrix of `rows` rows.
pub const fn transposing<const K: usize>(width: usize, rows: usize) -> Tables<K> {
    tables(width, Some(rows))
}

/// The tables that reverse the order of `K` blocks of `width`-byte elements.
pub const fn reversing<const K: usize>(width: usize) -> Tables<K> {
    tables(width, None)
}

const fn tables<const K: usize>(width: usize, transposed_rows: Option<usize>) -> Tables<K> {
    let count = K * BLOCK / width;
    let mut tables = [[[0x80; BLOCK]; K]; K];
    let mut to = 0;
    while to < K * BLOCK {
        let element = to / width;
        let source = match transposed_rows {
            Some(rows) => element % rows * (count / rows) + element / rows,
            None => count - 1 - element,
        };
        let from = source * width + to % width;
        tables[to / BLOCK][from / BLOCK][to % BLOCK] = (from % BLOCK) as u8;
        to += 1;
    }
    tables
}

/// Any rearrangement of the bytes of `K` registers, at `K` shuffles a register.
#[inline(always)]
pub fn gather<S: Bytes, const K: usize>(
    simd: S,
    old: [S::Register; K],
    tables: Tables<K>,
) -> [S::Register; K] {
    let mut new = [simd.zero(); K];
    for to in 0..K {
        for from in 0..K {
            new[to] = simd.or(new[to], simd.shuffle(old[from], tables[to][from]));
        }
    }
    new
}
