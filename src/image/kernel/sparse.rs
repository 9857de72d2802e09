//! Shrinking bytes both ways at once, where each output reads at most 2×2 pixels and most pixels are not
//! read. Those that are get picked out of their rows first.

use core::mem::MaybeUninit;

use super::bytes::against;
use super::job::{Both, Line};
use super::lanes::Lane;
use super::steps::each_step;
use crate::image::table::{Window, samples};
use crate::simd::{BLOCK, LINE, Lanes, Simd, barrier, prefetch};

/// The outputs that are picked before they are blended. The stores of the first are done by then.
const CHUNK: usize = 128;

/// # Safety
/// As the job's type states, with no window of more than two samples, and no negative weight.
pub unsafe fn lines<S: Simd>(job: &Both<'_>) {
    // SAFETY: passed on from the caller.
    unsafe {
        match (job.channels, job.table.most == 1 && job.lines.iter().all(|line| line.weight == 0)) {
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

/// The outputs from whose windows' starts so many `bytes` can be read without leaving the row.
fn roomy(job: &Both<'_>, bytes: usize) -> usize {
    let end = job.table.extent().end * job.channels;
    job.table
        .windows()
        .partition_point(|window| samples(window).start * job.channels + bytes <= end)
}

/// Each line with its rows moved back to where pixel 0 would be, and those of the next line, to be requested.
#[inline(always)]
fn each_line(job: &Both<'_>, mut visit: impl FnMut(Line, [*const u8; 2])) {
    let origin = job.table.window(0).start * job.channels;
    let moved = |line: &Line| line.rows.map(|row| row.wrapping_sub(origin));
    for (index, line) in job.lines.iter().enumerate() {
        visit(Line { rows: moved(line), ..*line }, moved(job.lines.get(index + 1).unwrap_or(line)));
    }
}

/// Copies pixels of `C` bytes, as moves of `MOVED` bytes whose excess the next one replaces.
///
/// # Safety
/// As for [`lines`], where each output is one pixel of the first row.
unsafe fn nearest<const C: usize, const MOVED: usize>(job: &Both<'_>) {
    let windows = job.table.windows();
    let (groups, _) =
        windows[..roomy(job, MOVED).min(windows.len() - usize::from(MOVED > C))].as_chunks::<4>();
    each_line(job, |Line { rows: [row, _], to, .. }, [next, _]| {
        let offset = |&[start, _]: &Window| usize::from(start) * C;
        // SAFETY: the longer moves stay within the row, and are not to the last output.
        unsafe {
            for (group, windows) in groups.iter().enumerate() {
                prefetch(next.wrapping_add(offset(&windows[0])));
                for (index, window) in (4 * group..).zip(windows) {
                    to.add(index * C)
                        .copy_from_nonoverlapping(row.wrapping_add(offset(window)), MOVED);
                }
            }
            for (index, window) in windows.iter().enumerate().skip(4 * groups.len()) {
                to.add(index * C).copy_from_nonoverlapping(row.wrapping_add(offset(window)), C);
            }
        }
    });
}

/// For each output of a chunk, a slot for each row, which starts with its two pixels. The two are side by side
/// since stores to one cache line are faster.
type Slots<const SLOT: usize> = [MaybeUninit<[[u8; SLOT]; 2]>; CHUNK];

/// Fills the slots of `windows`, of which the first `roomy` have a whole slot's bytes in the rows.
///
/// # Safety
/// The rows have those windows, and they are no more than a chunk.
#[inline(always)]
unsafe fn pick<const C: usize, const SLOT: usize>(
    slots: &mut Slots<SLOT>,
    rows: [*const u8; 2],
    windows: &[Window],
    roomy: usize,
) {
    let ([top, bottom], (most, _)) = (rows, windows[..roomy.min(windows.len())].as_chunks::<4>());
    for (windows, slots) in most.iter().zip(slots.as_chunks_mut::<4>().0) {
        for (&[start, _], slots) in windows.iter().zip(slots) {
            let slot = |row: *const u8| row.wrapping_add(usize::from(start) * C).cast();
            // SAFETY: the caller vouches for a whole slot.
            slots.write(unsafe { [*slot(top), *slot(bottom)] });
            // Gathering into vectors takes longer than these stores.
            barrier();
        }
    }
    for (index, window) in
        (4 * most.len()..windows.len()).map(|index| (index, samples(&windows[index])))
    {
        // SAFETY: the caller vouches for the window, whose one pixel may stand for both.
        let pixel =
            |row: *const u8, at: usize| unsafe { *row.wrapping_add(at * C).cast::<[u8; C]>() };
        for (slot, row) in slots[index].write([[0; SLOT]; 2]).iter_mut().zip(rows) {
            slot[..C].copy_from_slice(&pixel(row, window.start));
            slot[C..2 * C].copy_from_slice(&pixel(row, window.end - 1));
        }
    }
}

/// # Safety
/// As for [`lines`].
unsafe fn blend<S: Simd, const C: usize, const SLOT: usize>(job: &Both<'_>) {
    let (table, all, roomy) = (job.table, job.table.windows(), roomy(job, SLOT));
    let (precision, weights, step) = (table.precision, table.weights(0, 0), 2 * S::SIZE / SLOT);
    // The cache lines that one step reads of a row, and the bytes from one to the next.
    let bytes = table.extent().len() * C * step / all.len();
    let requests = bytes.div_ceil(LINE).min(step);
    let apart = (bytes / requests).max(LINE);
    // SAFETY: the caller vouches for the instruction set.
    let simd = unsafe { S::assume_available() };
    simd.enter(
        #[inline(always)]
        move || {
            let step = const { 2 * S::SIZE / SLOT };
            let mut slots: Slots<SLOT> = [MaybeUninit::uninit(); CHUNK];
            each_line(
                job,
                #[inline(always)]
                |Line { rows, weight, to }, next| {
                    let against = against(simd, weight, job.precision);
                    for start in (0..all.len()).step_by(CHUNK) {
                        let first = start.min(all.len() - step);
                        let windows = &all[first..all.len().min(start + CHUNK)];
                        // SAFETY: these are windows of the table.
                        unsafe {
                            pick::<C, SLOT>(&mut slots, rows, windows, roomy.saturating_sub(first))
                        };
                        each_step(
                            windows.len(),
                            step,
                            #[inline(always)]
                            // SAFETY: the step's slots have been written, and the table has two weights for each of
                            // its outputs, which lie within the line.
                            |_, at| unsafe {
                                let offset = usize::from(windows[at][0]) * C;
                                for request in 0..requests {
                                    next.iter().for_each(|row| {
                                        prefetch(row.wrapping_add(offset + request * apart))
                                    });
                                    barrier();
                                }
                                let output = first + at;
                                let pixels = pixels::<S, C, SLOT>(
                                    simd,
                                    slots.as_ptr().add(at).cast(),
                                    against,
                                    weights.add(4 * output),
                                    precision,
                                );
                                store::<S, C>(
                                    simd,
                                    to.add(output * C),
                                    pixels,
                                    all.len() - output - step,
                                );
                            },
                        );
                    }
                },
            );
        },
    );
}

/// Stores a register of pixels, with a fourth byte dropped from those of three.
///
/// # Safety
/// `to` has room for them, and for so many `later` ones, which are written after them.
#[inline(always)]
unsafe fn store<S: Simd, const C: usize>(simd: S, to: *mut u8, pixels: S::Register, later: usize) {
    const DENSE: [u8; BLOCK] = [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0];
    let mut spare = [0u8; 2 * BLOCK];
    let spare = spare.as_mut_ptr();
    // SAFETY: the four bytes that follow a block's pixels fall on two later pixels, or in `spare`.
    unsafe {
        if C != 3 {
            simd.store(to, pixels);
        } else if later >= 2 {
            simd.store_blocks(|block| to.add(12 * block), simd.shuffle(pixels, DENSE));
        } else {
            simd.store_blocks(|block| spare.add(12 * block), simd.shuffle(pixels, DENSE));
            to.copy_from_nonoverlapping(spare, 12 * S::BLOCKS);
        }
    }
}

/// A register of outputs, each of `SLOT / 2` bytes.
///
/// # Safety
/// There are four registers of `slots`, and `weights` has two for each of their outputs.
#[inline(always)]
unsafe fn pixels<S: Simd, const C: usize, const SLOT: usize>(
    simd: S,
    slots: *const u8,
    against: S::Register,
    weights: *const u8,
    precision: u32,
) -> S::Register {
    // For each row: each channel's left and right sample side by side, widened.
    let [top, bottom] = const {
        let (mut tables, mut lane) = ([[0x80; BLOCK]; 2], 0);
        while lane < BLOCK {
            let (row, output, channel, side) =
                (lane / 8, lane % 8 / SLOT, lane % SLOT / 2, lane % 2);
            if channel < C {
                tables[row][lane % 8 * 2] = ((2 * output + row) * SLOT + side * C + channel) as u8;
            }
            lane += 1;
        }
        tables
    };
    let (half, repeats) = (simd.splat32(u8::start(precision).cast_unsigned()), SLOT / 2);
    let mut sums = [half; 4];
    for (part, sums) in sums.iter_mut().enumerate() {
        // SAFETY: a block of outputs has four blocks of slots, and `4 / repeats` of weights.
        let (slots, mut weights) = unsafe {
            let blocks = |first: *const u8, repeats: usize| {
                move |block: usize| first.wrapping_add((block * 4 + part) / repeats * BLOCK)
            };
            (simd.load_blocks(blocks(slots, 1)), simd.load_blocks(blocks(weights, repeats)))
        };
        if repeats == 4 {
            weights = simd.zip::<4>(weights, weights)[part / 2];
        }
        if repeats > 1 {
            weights = simd.zip::<4>(weights, weights)[part % 2];
        }
        let (a, b) = (simd.shuffle(slots, top), simd.shuffle(slots, bottom));
        let down = simd.add16(a, simd.scale16(simd.sub16(a, b), against));
        *sums = simd.floor32(simd.add_dot16(*sums, down, weights), precision);
    }
    simd.pack16(simd.pack32(sums[0], sums[1]), simd.pack32(sums[2], sums[3]))
}
