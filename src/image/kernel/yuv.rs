//! Rows of YUV to RGB, with the arithmetic of [`Matrix`].

use core::ops::Range;

use super::job::Yuv;
use super::steps::each_step;
use crate::image::colour::{FRACTION, Matrix};
use crate::image::grid::{CHANNELS, COLUMNS, stepped};
use crate::simd::{BLOCK, Simd};

/// # Safety
/// As the job's type states.
pub unsafe fn scalar(job: &Yuv) {
    // SAFETY: passed on from the caller.
    unsafe { one_by_one(job, 0..job.len) }
}

/// # Safety
/// As the job's type states, and it has these pixels.
unsafe fn one_by_one(job: &Yuv, pixels: Range<usize>) {
    let &Yuv { matrix, from: [y, u, v], steps, merged, phase, to, .. } = job;
    for pixel in pixels {
        let chroma = pixel.wrapping_add(phase).wrapping_shr(merged).wrapping_mul(steps[1]);
        // SAFETY: these are the pixel's samples, and its places.
        unsafe {
            let [red, green, blue] =
                matrix.rgb(*y.add(pixel.wrapping_mul(steps[0])), *u.add(chroma), *v.add(chroma));
            let place =
                |channel| stepped(to.from::<COLUMNS>(pixel).first, to.strides[CHANNELS], channel);
            (*place(0), *place(1), *place(2)) = (red, green, blue);
        }
    }
}

/// The forms of a source. In the first two, each pixel has its own chroma.
const FULL: u8 = 0;
const FULL_PAIRED: u8 = 1;
const PLANAR: u8 = 2;
const PAIRED: u8 = 3;
const PACKED: u8 = 4;

/// # Safety
/// As the job's type states.
pub unsafe fn vector<S: Simd>(job: &Yuv) {
    let paired = (job.len - job.phase) & !1;
    // SAFETY: passed on from the caller. The vectors start and end with whole pairs.
    unsafe {
        if paired < S::SIZE {
            return scalar(job);
        }
        one_by_one(job, 0..job.phase);
        match (job.merged, job.steps[1]) {
            (0, 1) => to_either::<S, FULL>(job, paired),
            (0, _) => to_either::<S, FULL_PAIRED>(job, paired),
            (_, 1) => to_either::<S, PLANAR>(job, paired),
            (_, 2) => to_either::<S, PAIRED>(job, paired),
            _ => to_either::<S, PACKED>(job, paired),
        }
        one_by_one(job, job.phase + paired..job.len);
    }
}

/// # Safety
/// As for [`pairs`].
unsafe fn to_either<S: Simd, const FORM: u8>(job: &Yuv, len: usize) {
    // SAFETY: passed on from the caller, who asks for pixels only where there are shuffles.
    unsafe {
        if const { S::SHUFFLES } && job.to.strides[COLUMNS] != 1 {
            pairs::<S, FORM, false>(job, len);
        } else {
            pairs::<S, FORM, true>(job, len);
        }
    }
}

/// Converts the `len` pixels after the job's phase.
///
/// The matrix treats U and V alike, so whichever is stored first is called U here, and its colour blue.
///
/// # Safety
/// As the job's type states, for a source of that `FORM`. `len` is even, and at least a register.
unsafe fn pairs<S: Simd, const FORM: u8, const PLANES: bool>(job: &Yuv, len: usize) {
    let &Yuv { matrix, from: [y, u, v], steps, phase, to, .. } = job;
    let &Matrix { luma, bias, red_v, green_u, green_v, blue_u } = matrix;
    let (swapped, to) = (steps[1] > 1 && v < u, to.from::<COLUMNS>(phase));
    let (factors, [u, v]) = match swapped {
        false => ([red_v, green_u, green_v, blue_u], [u, v]),
        true => ([blue_u, green_v, green_u, red_v], [v, u]),
    };
    let to = to.flipped::<CHANNELS>(swapped, 3);
    let (y, [u, v]) = (
        y.wrapping_add(phase * steps[0]),
        [u, v].map(|first| first.wrapping_add(phase * steps[1])),
    );
    let apart = to.strides[CHANNELS];
    let interleaving = if apart < 0 {
        const { Interleaving::new([2, 1, 0]) }
    } else {
        const { Interleaving::new([0, 1, 2]) }
    };
    let pixels = to.flipped::<CHANNELS>(apart < 0, 3).first;
    // SAFETY: the caller vouches for the instruction set.
    let simd = unsafe { S::assume_available() };
    simd.enter(
        #[inline(always)]
        move || {
            let (luma, bias) = (simd.splat16(luma), simd.splat16(bias));
            let mut chroma = [simd.zero(); 4];
            for (register, factor) in chroma.iter_mut().zip(factors) {
                *register = simd.splat16(factor);
            }
            each_step(
                len,
                S::SIZE,
                #[inline(always)]
                // SAFETY: `at` is even, and a register of pixels from it lies within the row on both sides.
                |_, at| unsafe {
                    let [y, u, v] = load::<S, FORM>(simd, [y, u, v], at);
                    let even = tints(simd, [u[0], v[0]], chroma, bias);
                    let odd = if FORM <= FULL_PAIRED {
                        tints(simd, [u[1], v[1]], chroma, bias)
                    } else {
                        even
                    };
                    let (y, mut colours) =
                        ([simd.scale16(y[0], luma), simd.scale16(y[1], luma)], even);
                    for (colour, odd) in colours.iter_mut().zip(odd) {
                        let even = simd.floor16(simd.add16(y[0], *colour), FRACTION);
                        *colour = simd.pack16(even, simd.floor16(simd.add16(y[1], odd), FRACTION));
                    }
                    if const { PLANES || !S::SHUFFLES } {
                        for (channel, colour) in colours.into_iter().enumerate() {
                            let [_, odd] = simd.zip::<8>(colour, colour);
                            simd.store(
                                stepped(to.first, apart, channel).add(at),
                                simd.zip::<1>(colour, odd)[0],
                            );
                        }
                    } else {
                        simd.store_by_block(pixels.add(3 * at), interleaving.apply(simd, colours));
                    }
                },
            );
        },
    );
}

/// Makes pixels of three registers that have in each block eight even samples, and then the odd ones. Three
/// does not divide a block, so one shuffle takes each sample to its place in whichever block that is.
#[derive(Clone, Copy)]
struct Interleaving {
    /// For each register, the shuffle.
    tables: [[u8; BLOCK]; 3],
    /// For each block of pixels, where the first register's samples go, and where the last one's.
    masks: [[[u8; BLOCK]; 2]; 3],
}

impl Interleaving {
    /// `places` are those of the registers' samples in a pixel.
    const fn new(places: [usize; 3]) -> Self {
        let (mut tables, mut masks, mut to) = ([[0; BLOCK]; 3], [[[0; BLOCK]; 2]; 3], 0);
        while to < 3 * BLOCK {
            let (pixel, register) = (to / 3, places[to % 3]);
            tables[register][to % BLOCK] = (pixel / 2 + pixel % 2 * 8) as u8;
            if register != 1 {
                masks[to / BLOCK][register / 2][to % BLOCK] = 0xff;
            }
            to += 1;
        }
        Self { tables, masks }
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, mut colours: [S::Register; 3]) -> [S::Register; 3] {
        for (colour, table) in colours.iter_mut().zip(self.tables) {
            *colour = simd.shuffle(*colour, table);
        }
        let [first, green, last] = colours;
        for (pixels, masks) in colours.iter_mut().zip(self.masks) {
            *pixels = simd.blend(simd.blend(green, first, masks[0]), last, masks[1]);
        }
        colours
    }
}

/// What the chroma and the bias add to red, green and blue.
#[inline(always)]
fn tints<S: Simd>(
    simd: S,
    [u, v]: [S::Register; 2],
    [red_v, green_u, green_v, blue_u]: [S::Register; 4],
    bias: S::Register,
) -> [S::Register; 3] {
    let green = simd.add16(simd.scale16(u, green_u), simd.scale16(v, green_v));
    [
        simd.add16(simd.scale16(v, red_v), bias),
        simd.add16(green, bias),
        simd.add16(simd.scale16(u, blue_u), bias),
    ]
}

/// Y, U and V of the even and of the odd pixels from `at` on, as [`Matrix`] takes them.
///
/// # Safety
/// The row has a register of pixels from there, and `at` is even.
#[inline(always)]
unsafe fn load<S: Simd, const FORM: u8>(
    simd: S,
    [y, u, v]: [*const u8; 3],
    at: usize,
) -> [[S::Register; 2]; 3] {
    // SAFETY: each load covers the samples of those pixels, in the plane that has them.
    unsafe {
        let [luma, first, second] = match FORM {
            FULL => [simd.load(y.add(at)), simd.load(u.add(at)), simd.load(v.add(at))],
            FULL_PAIRED => {
                let [u, v] = parted(simd, u.add(2 * at));
                [simd.load(y.add(at)), u, v]
            }
            PLANAR => {
                let (u, v) = (simd.load_widened(u.add(at / 2)), simd.load_widened(v.add(at / 2)));
                [simd.load(y.add(at)), simd.or(u, simd.up16(v, 8)), u]
            }
            PAIRED => [simd.load(y.add(at)), simd.load(u.add(at)), simd.zero()],
            _ => {
                let [even, odd] = parted(simd, y.min(u).add(2 * at));
                if y < u { [even, odd, odd] } else { [odd, even, even] }
            }
        };
        let (luma, first) = (centred(simd, luma), centred(simd, first));
        if FORM <= FULL_PAIRED {
            [luma, first, centred(simd, second)]
        } else {
            [luma, [first[0]; 2], [first[1]; 2]]
        }
    }
}

/// The even and the odd bytes of two registers.
///
/// # Safety
/// Those are readable.
#[inline(always)]
unsafe fn parted<S: Simd>(simd: S, from: *const u8) -> [S::Register; 2] {
    // SAFETY: passed on from the caller.
    let [a, b] = unsafe { simd.exchange(simd.load(from), simd.load(from.add(S::SIZE))) };
    let low = simd.splat16(0xff);
    [
        simd.pack16(simd.and(a, low), simd.and(b, low)),
        simd.pack16(simd.down16(a, 8), simd.down16(b, 8)),
    ]
}

/// The even and the odd bytes, less 128, each in the high byte of a lane.
#[inline(always)]
fn centred<S: Simd>(simd: S, bytes: S::Register) -> [S::Register; 2] {
    let bytes = simd.xor(bytes, simd.splat32(0x8080_8080));
    [simd.up16(bytes, 8), simd.and(bytes, simd.splat32(0xff00_ff00))]
}
