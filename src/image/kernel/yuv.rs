//! Rows of YUV to RGB, with the arithmetic of [`Matrix`].

use core::ops::Range;

use super::job::Yuv;
use super::steps::each_step;
use crate::element::Token;
use crate::image::colour::{FRACTION, Matrix};
use crate::image::grid::{CHANNELS, COLUMNS, stepped};
use crate::image::orientation::swapped;
use crate::simd::{BLOCK, Simd};

/// The Y, U and V of a row, from pixel `first` on.
#[inline(always)]
fn sources(job: &Yuv, row: usize, first: usize) -> [*const u8; 3] {
    let shared = |axis: usize, index: usize| {
        index.wrapping_add(job.phase[axis]).wrapping_shr(job.merged[axis])
    };
    let ([y, u, v], rows, columns) = (&job.from, shared(0, row), shared(1, first));
    [
        y.from::<COLUMNS>(first).row(row),
        u.from::<COLUMNS>(columns).row(rows),
        v.from::<COLUMNS>(columns).row(rows),
    ]
    .map(<*mut u8>::cast_const)
}

/// # Safety
/// As the job's type states.
pub unsafe fn scalar(job: &Yuv) {
    // SAFETY: passed on from the caller.
    unsafe { one_by_one(job, 0..job.size[1]) }
}

/// # Safety
/// As the job's type states, and it has these columns.
unsafe fn one_by_one(job: &Yuv, columns: Range<usize>) {
    let ([luma, chroma, _], [_, step, apart]) = (&job.from, job.to.strides);
    for row in 0..if columns.is_empty() { 0 } else { job.size[0] } {
        let ([mut y, mut u, mut v], mut to) =
            (sources(job, row, columns.start), job.to.from::<COLUMNS>(columns.start).row(row));
        for column in columns.clone() {
            // SAFETY: these are the pixel's samples, and its places.
            unsafe {
                [*to, *stepped(to, apart, 1), *stepped(to, apart, 2)] = job.matrix.rgb(*y, *u, *v)
            };
            (y, to) = (y.wrapping_offset(luma.strides[COLUMNS]), to.wrapping_offset(step));
            if (column ^ !job.phase[1]) & job.merged[1] as usize == 0 {
                (u, v) = (
                    u.wrapping_offset(chroma.strides[COLUMNS]),
                    v.wrapping_offset(chroma.strides[COLUMNS]),
                );
            }
        }
    }
}

/// The forms of a source. In the first two, each pixel has its own chroma.
const FULL: u8 = 0;
const FULL_PAIRED: u8 = 1;
const PLANAR: u8 = 2;
const PAIRED: u8 = 3;
const PACKED: u8 = 4;

/// It has the registers of `S`, and is compiled for `E`, which is `S` or has more of them.
///
/// # Safety
/// As the job's type states.
pub unsafe fn vector<S: Simd, E: Token>(job: &Yuv) {
    let ([_, first], [_, len]) = (job.phase, job.size);
    let paired = (len - first) & !1;
    // SAFETY: passed on from the caller. The vectors start and end with whole pairs.
    unsafe {
        if paired < S::SIZE {
            return scalar(job);
        }
        one_by_one(job, 0..first);
        match (job.merged[1], job.from[1].strides[COLUMNS]) {
            (0, 1) => to_either::<S, E, FULL>(job, paired),
            (0, _) => to_either::<S, E, FULL_PAIRED>(job, paired),
            (_, 1) => to_either::<S, E, PLANAR>(job, paired),
            (_, 2) => to_either::<S, E, PAIRED>(job, paired),
            _ => to_either::<S, E, PACKED>(job, paired),
        }
        one_by_one(job, first + paired..len);
    }
}

/// # Safety
/// As for [`pairs`].
unsafe fn to_either<S: Simd, E: Token, const FORM: u8>(job: &Yuv, len: usize) {
    // SAFETY: passed on from the caller, who asks for pixels only where there are shuffles.
    unsafe {
        if const { S::SHUFFLES } && job.to.strides[COLUMNS] != 1 {
            pairs::<S, E, FORM, false>(job, len);
        } else {
            pairs::<S, E, FORM, true>(job, len);
        }
    }
}

/// Converts the `len` pixels of each row that follow the job's phase.
///
/// The matrix treats U and V alike, so whichever is stored first is called U here, and its colour blue.
///
/// # Safety
/// As the job's type states, for a source of that `FORM`. `len` is even, and at least a register.
unsafe fn pairs<S: Simd, E: Token, const FORM: u8, const PLANES: bool>(job: &Yuv, len: usize) {
    let (&Matrix { luma, bias, red_v, green_u, green_v, blue_u }, [_, u, v]) =
        (job.matrix, &job.from);
    let swaps = u.strides[COLUMNS] > 1 && v.first < u.first;
    let factors =
        if swaps { [blue_u, green_v, green_u, red_v] } else { [red_v, green_u, green_v, blue_u] };
    let to = job.to.from::<COLUMNS>(job.phase[1]).flipped::<CHANNELS>(swaps, 3);
    let apart = to.strides[CHANNELS];
    let to = to.flipped::<CHANNELS>(!PLANES && apart < 0, 3);
    let interleaving = if apart < 0 {
        const { Interleaving::new([2, 1, 0]) }
    } else {
        const { Interleaving::new([0, 1, 2]) }
    };
    // SAFETY: the caller vouches for the instruction set.
    let (simd, features) = unsafe { (S::assume_available(), E::assume_available()) };
    features.enter(
        #[inline(always)]
        move || {
            let (luma, bias) = (simd.splat16(luma), simd.splat16(bias));
            let mut chroma = [simd.zero(); 4];
            for (register, factor) in chroma.iter_mut().zip(factors) {
                *register = simd.splat16(factor);
            }
            for row in 0..job.size[0] {
                let ([y, u, v], to) = (sources(job, row, job.phase[1]), to.row(row));
                let [u, v] = swapped([u, v], swaps);
                each_step(
                    len,
                    S::SIZE,
                    #[inline(always)]
                    // SAFETY: `at` is even, and a register of pixels from it lies within the row on both sides.
                    |_, at| unsafe {
                        let colours = colours::<S, FORM>(
                            simd,
                            load::<S, FORM>(simd, [y, u, v], at),
                            luma,
                            chroma,
                            bias,
                        );
                        if const { S::SHUFFLES && !PLANES } {
                            return simd
                                .store_by_block(to.add(3 * at), interleaving.apply(simd, colours));
                        }
                        for (channel, colour) in colours.into_iter().enumerate() {
                            let [_, odd] = simd.zip::<8>(colour, colour);
                            simd.store(
                                stepped(to, apart, channel).add(at),
                                simd.zip::<1>(colour, odd)[0],
                            );
                        }
                    },
                );
            }
        },
    );
}

/// Red, green and blue, with eight even samples in each block and then the odd ones.
#[inline(always)]
fn colours<S: Simd, const FORM: u8>(
    simd: S,
    [y, u, v]: [[S::Register; 2]; 3],
    luma: S::Register,
    chroma: [S::Register; 4],
    bias: S::Register,
) -> [S::Register; 3] {
    let even = tints(simd, [u[0], v[0]], chroma, bias);
    let odd = if FORM <= FULL_PAIRED { tints(simd, [u[1], v[1]], chroma, bias) } else { even };
    let (y, mut colours) = ([simd.scale16(y[0], luma), simd.scale16(y[1], luma)], even);
    for (colour, odd) in colours.iter_mut().zip(odd) {
        let even = simd.floor16(simd.add16(y[0], *colour), FRACTION);
        *colour = simd.pack16(even, simd.floor16(simd.add16(y[1], odd), FRACTION));
    }
    colours
}

/// Makes pixels of [`colours`]. Three does not divide a block, so
/// one shuffle takes each sample to its place in whichever block that is.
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
