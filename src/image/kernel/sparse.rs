//! Shrinking bytes both ways at once, where each output reads at most 2×2 pixels and most pixels are not
//! read. Those that are get picked out of their rows first.

use core::mem::MaybeUninit;

use super::bytes::{against, each_step};
use super::job::Both;
use super::lanes::Lane;
use crate::image::table::{Window, samples};
use crate::simd::{BLOCK, Lanes, Simd};

/// The outputs that are picked before they are blended. The stores of the first are done by then.
const CHUNK: usize = 128;

/// # Safety
/// As the job's type states, with no window of more than two samples, and no negative weight.
pub unsafe fn row<S: Simd>(job: &Both<'_>) {
    // SAFETY: passed on from the caller.
    unsafe {
        match (job.channels, job.table.most == 1 && job.weight == 0) {
            (1, true) => nearest::<1, 1>(job),
            (2, true) => nearest::<2, 2>(job),
            (3, true) => nearest::<3, 4>(job),
            (_, true) => nearest::<4, 4>(job),
            (1, false) => blend::<S, 1, 2>(job),
            (2, false) => blend::<S, 2, 4>(job),
            (3, false) => blend::<S, 3, 8>(job),
            (_, false) => blend::<S, 4, 8>(job),
        }
    }
}

/// The windows from whose start `bytes` can be read without leaving the row, and the others.
#[inline(always)]
fn split<'a>(job: &Both<'_>, windows: &'a [Window], bytes: usize) -> (&'a [Window], &'a [Window]) {
    let end = job.table.extent().end * job.channels;
    let leaves = |window: &&Window| samples(window).start * job.channels + bytes > end;
    windows.split_at(windows.len() - windows.iter().rev().take_while(leaves).count())
}

/// Where pixel 0 of each row would be.
#[inline(always)]
fn origins(job: &Both<'_>) -> [*const u8; 2] {
    job.rows.map(|row| row.wrapping_sub(job.table.window(0).start * job.channels))
}

/// Copies pixels of `C` bytes, as moves of `MOVED` bytes whose excess the next one replaces.
///
/// # Safety
/// As for [`row`], where each output is one pixel of the first row.
unsafe fn nearest<const C: usize, const MOVED: usize>(job: &Both<'_>) {
    let ([row, _], windows) = (origins(job), job.table.windows());
    let (most, _) = split(job, &windows[..windows.len() - 1], MOVED);
    let pixel = |&[start, _]: &Window| row.wrapping_add(usize::from(start) * C);
    // SAFETY: the longer moves stay within the row, and are not to the last output.
    unsafe {
        for (index, window) in most.iter().enumerate() {
            job.to.add(index * C).copy_from_nonoverlapping(pixel(window), MOVED);
        }
        for (index, window) in windows.iter().enumerate().skip(most.len()) {
            job.to.add(index * C).copy_from_nonoverlapping(pixel(window), C);
        }
    }
}

/// Each output's two pixels of a row get a slot of `SLOT` bytes.
///
/// # Safety
/// As for [`row`].
unsafe fn blend<S: Simd, const C: usize, const SLOT: usize>(job: &Both<'_>) {
    let (rows, table, to, all) = (origins(job), job.table, job.to, job.table.windows());
    let (step, precision) = (2 * S::SIZE / SLOT, table.precision);
    let mut slots = [[MaybeUninit::<[u8; SLOT]>::uninit(); CHUNK]; 2];
    // SAFETY: the caller vouches for the instruction set.
    let simd = unsafe { S::assume_available() };
    simd.enter(
        #[inline(always)]
        || {
            let against = against(simd, job.weight, job.precision);
            for start in (0..all.len()).step_by(CHUNK) {
                let first = start.min(all.len() - step);
                let windows = &all[first..all.len().min(start + CHUNK)];
                let ((most, rest), [top, bottom]) = (split(job, windows, SLOT), &mut slots);
                for ((&[start, _], top), bottom) in
                    most.iter().zip(top.iter_mut()).zip(bottom.iter_mut())
                {
                    let slot = |row: *const u8| row.wrapping_add(usize::from(start) * C).cast();
                    // SAFETY: `split` has checked that these bytes lie within the rows.
                    unsafe { (*top, *bottom) = (*slot(rows[0]), *slot(rows[1])) };
                }
                for (index, window) in (most.len()..).zip(rest.iter().map(samples)) {
                    for (slots, row) in slots.iter_mut().zip(rows) {
                        let slot = slots[index].write([0; SLOT]).as_mut_ptr();
                        // SAFETY: the window lies within the row, and fits its slot.
                        unsafe {
                            slot.copy_from(row.wrapping_add(window.start * C), window.len() * C)
                        };
                    }
                }
                each_step(
                    windows.len(),
                    step,
                    #[inline(always)]
                    // SAFETY: the step's slots have been written, and the table has two weights for each of
                    // its outputs. Blocks of three-byte pixels are stored directly only if two more follow.
                    |_, at| unsafe {
                        let pairs =
                            [slots[0].as_ptr().add(at).cast(), slots[1].as_ptr().add(at).cast()];
                        let (weights, to) =
                            (table.weights(first + at, 0), to.add((first + at) * C));
                        let pixels = pixels::<S, C, SLOT>(simd, pairs, against, weights, precision);
                        if C != 3 {
                            return simd.store(to, pixels);
                        }
                        let pixels = simd
                            .shuffle(pixels, [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0]);
                        if first + at + step + 2 <= all.len() {
                            return simd.store_blocks(|block| to.add(12 * block), pixels);
                        }
                        let mut last = [0u8; 2 * BLOCK];
                        let last = last.as_mut_ptr();
                        simd.store_blocks(|block| last.add(12 * block), pixels);
                        to.copy_from_nonoverlapping(last, step * C);
                    },
                );
            }
        },
    );
}

/// A register of outputs, each of `SLOT / 2` bytes.
///
/// # Safety
/// Each of `pairs` has two registers of slots, and `weights` has two for each slot.
#[inline(always)]
unsafe fn pixels<S: Simd, const C: usize, const SLOT: usize>(
    simd: S,
    pairs: [*const u8; 2],
    against: S::Register,
    weights: *const u8,
    precision: u32,
) -> S::Register {
    // For each half of a block: each channel's left and right sample side by side, widened.
    let tables = const {
        let (mut tables, mut lane) = ([[0x80; BLOCK]; 2], 0);
        while lane < BLOCK {
            let (slot, channel, side) = (lane / SLOT, lane % SLOT / 2, lane % 2);
            if channel < C {
                tables[lane / 8][lane % 8 * 2] = (slot * SLOT + side * C + channel) as u8;
            }
            lane += 1;
        }
        tables
    };
    // SAFETY: a block of outputs has `8 / SLOT` blocks of weights, and two of each row's slots.
    unsafe {
        let given = |part: usize| weights.wrapping_add(part * BLOCK);
        let mut spread = [simd.zero(); 4];
        for (part, spread) in spread.iter_mut().enumerate() {
            let repeats = SLOT / 2;
            *spread = simd.load_blocks(|block| given(block * 4 / repeats + part / repeats));
            if repeats == 4 {
                *spread = simd.zip::<4>(*spread, *spread)[part / 2];
            }
            if repeats > 1 {
                *spread = simd.zip::<4>(*spread, *spread)[part % 2];
            }
        }
        let top = simd.exchange(simd.load(pairs[0]), simd.load(pairs[0].add(S::SIZE)));
        let bottom = simd.exchange(simd.load(pairs[1]), simd.load(pairs[1].add(S::SIZE)));
        let half = simd.splat32(u8::start(precision).cast_unsigned());
        for (part, sums) in spread.iter_mut().enumerate() {
            let (a, b) = (
                simd.shuffle(top[part / 2], tables[part % 2]),
                simd.shuffle(bottom[part / 2], tables[part % 2]),
            );
            let down = simd.add16(a, simd.scale16(simd.sub16(a, b), against));
            *sums = simd.floor32(simd.add_dot16(half, down, *sums), precision);
        }
        simd.pack16(simd.pack32(spread[0], spread[1]), simd.pack32(spread[2], spread[3]))
    }
}
