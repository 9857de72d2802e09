//! Halving bytes both ways at once.

use super::job::{Both, Line};
use super::steps::each_step;
use crate::copy::shuffle::unriffle;
use crate::simd::{BLOCK, Simd};

/// # Safety
/// As the job's type states, where each output is the mean of its own 2×2 pixels.
pub unsafe fn lines<S: Simd>(job: &Both<'_>) {
    let (lines, len) = (job.lines, job.table.windows().len());
    // SAFETY: passed on from the caller.
    unsafe {
        match job.channels {
            1 => steps::<S, 1>(lines, len),
            2 => steps::<S, 2>(lines, len),
            3 => steps::<S, 3>(lines, len),
            _ => steps::<S, 4>(lines, len),
        }
    }
}

/// # Safety
/// As for [`lines`], of `len` pixels.
unsafe fn steps<S: Simd, const C: usize>(lines: &[Line], len: usize) {
    // SAFETY: the caller vouches for the instruction set.
    let simd = unsafe { S::assume_available() };
    simd.enter(
        #[inline(always)]
        move || {
            for &Line { rows: [top, bottom], to, .. } in lines {
                each_step(
                    len,
                    if C == 3 { S::SIZE } else { S::SIZE / C },
                    #[inline(always)]
                    // SAFETY: the step's pixels lie within the line, and twice as many within each row.
                    |_, at| unsafe {
                        step::<S, C>(
                            simd,
                            [top.add(2 * C * at), bottom.add(2 * C * at)],
                            to.add(C * at),
                        )
                    },
                );
            }
        },
    );
}

/// Makes a register of outputs, or three of three-byte pixels.
///
/// # Safety
/// `to` has room for those, and each row has twice as many.
#[inline(always)]
unsafe fn step<S: Simd, const C: usize>(simd: S, rows: [*const u8; 2], to: *mut u8) {
    // SAFETY: passed on from the caller.
    unsafe {
        if const { C == 3 } {
            let mut blocks = [simd.zero(); 3];
            for (index, block) in blocks.iter_mut().enumerate() {
                *block = third(simd, rows, index);
            }
            simd.store_by_block(to, blocks);
        } else if const { C == 1 } {
            let (mut halves, low) =
                ([mean(simd, rows, 0), mean(simd, rows, S::SIZE)], simd.splat16(0xff));
            for half in &mut halves {
                *half = simd.and(simd.mean8(*half, simd.down16(*half, 8)), low);
            }
            let [a, b] = simd.exchange(halves[0], halves[1]);
            simd.store(to, simd.pack16(a, b));
        } else {
            let pair = simd.exchange(mean(simd, rows, 0), mean(simd, rows, S::SIZE));
            let [even, odd] = parted::<S, C>(simd, pair);
            simd.store(to, simd.mean8(even, odd));
        }
    }
}

/// # Safety
/// Both rows have a register from `at` on.
#[inline(always)]
unsafe fn mean<S: Simd>(simd: S, [top, bottom]: [*const u8; 2], at: usize) -> S::Register {
    // SAFETY: passed on from the caller.
    unsafe { simd.mean8(simd.load(top.add(at)), simd.load(bottom.add(at))) }
}

/// In each block, the even pixels of both registers, and the odd ones.
#[inline(always)]
fn parted<S: Simd, const C: usize>(simd: S, [a, b]: [S::Register; 2]) -> [S::Register; 2] {
    if !S::SHUFFLES {
        return unriffle::<S, C, 2>(simd, [a, b], 1);
    }
    let table = const {
        let (mut table, mut to) = ([0; BLOCK], 0);
        while to < BLOCK {
            table[to] = ((to % 8 / C * 2 + to / 8) * C + to % C) as u8;
            to += 1;
        }
        table
    };
    simd.zip::<8>(simd.shuffle(a, table), simd.shuffle(b, table))
}

/// Where the two blocks start that hold the even pixels for each block of 16 halved RGB pixels.
const WINDOWS: [usize; 3] = [0, 31, 61];

/// Block `index` of each 16 halved pixels of three bytes. The mean of every byte and the one a pixel later
/// is taken, and those of the even pixels are picked.
///
/// # Safety
/// Both rows have six registers.
#[inline(always)]
unsafe fn third<S: Simd>(simd: S, rows: [*const u8; 2], index: usize) -> S::Register {
    const TABLES: [[[u8; BLOCK]; 2]; 3] = {
        let (mut tables, mut to) = ([[[0x80; BLOCK]; 2]; 3], 0);
        while to < 3 * BLOCK {
            let from = to / 3 * 6 + to % 3 - WINDOWS[to / BLOCK];
            tables[to / BLOCK][from / BLOCK][to % BLOCK] = (from % BLOCK) as u8;
            to += 1;
        }
        tables
    };
    // A register of two blocks is one window. The other one is that of the next 16 pixels.
    let (near, far) =
        (WINDOWS[index], WINDOWS[index] + if S::BLOCKS == 1 { BLOCK } else { 6 * BLOCK });
    // SAFETY: the last window, and three bytes more, end where its six blocks do.
    let [a, b] = unsafe {
        simd.exchange(
            simd.mean8(mean(simd, rows, near), mean(simd, rows, near + 3)),
            simd.mean8(mean(simd, rows, far), mean(simd, rows, far + 3)),
        )
    };
    simd.or(simd.shuffle(a, TABLES[index][0]), simd.shuffle(b, TABLES[index][1]))
}
