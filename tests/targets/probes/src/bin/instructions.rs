//! Counts instructions beside the plain safe loop for the same job. Both get their sizes at run
//! time, and stridekit's count includes making and checking its views.
#![no_std]
#![no_main]

use core::fmt::Debug;
use core::hint::black_box;

use board::println;
use probes::noise;
use stridekit::bytemuck::Pod;
use stridekit::image::{Colour, Format, Frame, Normalize, Quantize, Resize};
use stridekit::reduce::{ArgMax, L2, Min, Reduction, Std, Sum, Var};
use stridekit::{Error, View};

board::entry!(run);

/// The least geometric mean of plain / stridekit.
const GOAL: f32 = 1.5;
/// What a soft-float sum may cost beside the plain loop, which is less accurate.
///
/// The aim is 1.1. RISC-V is held at the figure reached: short partial sums cancel more often than
/// one long one, and its addition routine then counts leading zeros in software.
const SOFT_SUM_COST: f32 = if cfg!(target_arch = "riscv32") { 1.13 } else { 1.1 };
const SOFT_FLOAT: bool = !cfg!(target_abi = "eabihf");

const ROWS: usize = 48;
const COLS: usize = 64;
const RUN: usize = 2048;

fn run() -> bool {
    // SAFETY: no-ops.
    let control = board::instructions(&mut || unsafe { core::arch::asm!(".rept 500\nnop\n.endr") });
    assert!(control.abs_diff(500) <= 3, "500 no-ops count as {control} instructions");

    beside_plain_loops()
        & camera("YUYV", Format::yuyv(FRAME, Colour::BT601_FULL), CAMERA_COSTS[0])
        & camera("RGB565", Format::rgb565_be(FRAME), CAMERA_COSTS[1])
}

#[inline(never)]
fn beside_plain_loops() -> bool {
    println!("     {:12} {:>7} {:>9} {:>6}", "case", "plain", "stridekit", "ratio");
    let mut table = Table { product: 1.0, cases: 0, passed: true };
    table.add("rotate u8", rotation(|bits| bits as u8));
    table.add("rotate u16", rotation(|bits| bits as u16));
    table.add("HWC to CHW", planes());

    let byte = |bits| bits as i8;
    table.add("i8 min", reduction(byte, Min, |run| run.iter().copied().fold(i8::MAX, i8::min)));
    table.add("i8 sum", reduction(byte, Sum, |run| run.iter().map(|&x| i64::from(x)).sum()));
    table.add("i8 argmax", reduction(byte, ArgMax, plain_argmax));

    table.row("i16 variance", reduction(|bits| bits as i16, Var { ddof: 0 }, plain_variance), 1.0);

    // Whole numbers, so that both orders of addition give the same sum.
    let float = |bits| ((bits as i32) >> 19) as f32;
    table.add("f32 min", reduction(float, Min, plain_min));
    let sum = reduction(float, Sum, |run| run.iter().sum());
    if SOFT_FLOAT {
        table.row("f32 sum", sum, 1.0 / SOFT_SUM_COST);
    } else {
        table.add("f32 sum", sum);
    }
    table.add("f32 argmax", reduction(float, ArgMax, plain_argmax));

    // Such rows must not be read a second time. A soft float's cost depends on its value, and would hide that.
    if !SOFT_FLOAT {
        let signed_zero = |bits: u32| f32::from_bits(bits & 1 << 31);
        let (var, std) = (Var { ddof: 0 }, Std { ddof: 0 });
        table.row("L2 of 0", beside_noise(signed_zero, L2), 0.9);
        table.row("Var of 0", beside_noise(signed_zero, var), 0.9);
        table.row("Std of 0", beside_noise(|_| 0.0, std), 0.9);
        table.row("Std of 0.1", beside_noise(|_| 0.1, std), 0.9);
        table.row("Std of 1e-10", beside_noise(|_| 1e-10, std), 0.9);
    }
    table.finish()
}

/// What a frame of YUYV and one of RGB565 may cost: a twentieth over the figures reached.
const CAMERA_COSTS: [u32; 2] = if cfg!(all(target_arch = "arm", not(target_abi = "eabihf"))) {
    [7_900_000, 11_000_000]
} else {
    [4_500_000, 6_200_000]
};
const FRAME: [usize; 2] = [240, 320];

/// The firmware example's work, in strips of four rows, which may take up to `most` instructions a frame.
#[inline(never)]
fn camera(name: &str, format: Format, most: u32) -> bool {
    const RESIZE: Resize = Resize::shorter(96).crop([96, 96]);
    static CODES: Quantize<i8, 1> = Quantize::new(Normalize::UNIT, 1.0 / 255.0, -128);
    let (mut scratch, mut rows) =
        ([0; RESIZE.scratch_len(Format::rgb565_be(FRAME))], [0; 4 * 96 * 3]);
    let preparing =
        board::instructions(&mut || assert!(RESIZE.prepare(format, &mut scratch).is_ok()));
    let (mut resizer, strip) = (
        RESIZE.prepare(format, &mut scratch).unwrap(),
        Frame::from_bytes(&[0x5a; 4 * 640], format.strip(4)).unwrap(),
    );
    let mut push = |top| {
        board::instructions(&mut || assert!(resizer.push(top, &strip, &mut rows, &CODES).is_ok()))
    };
    let frame: u32 = (0..FRAME[0]).step_by(4).map(&mut push).sum();
    let (verdict, scratch) =
        (if frame <= most { "ok" } else { "MISS" }, RESIZE.scratch_len(format));
    println!(
        "{verdict:4} {name:12} {frame} a frame, of {most}; {preparing} to prepare; {scratch} bytes of scratch"
    );
    frame <= most
}

#[derive(Clone, Copy)]
struct Counts {
    plain: u32,
    ours: u32,
}

struct Table {
    product: f32,
    cases: u32,
    passed: bool,
}

impl Table {
    /// A case that counts towards the mean, and may be no worse than the plain loop.
    fn add(&mut self, name: &str, counts: Counts) {
        self.product *= self.row(name, counts, 1.0);
        self.cases += 1;
    }

    fn row(&mut self, name: &str, Counts { plain, ours }: Counts, least: f32) -> f32 {
        let ratio = plain as f32 / ours as f32;
        println!("{:4} {name:12} {plain:7} {ours:9} {ratio:6.2}", self.judge(ratio >= least));
        ratio
    }

    fn judge(&mut self, met: bool) -> &'static str {
        self.passed &= met;
        if met { "ok" } else { "MISS" }
    }

    fn finish(mut self) -> bool {
        // `core` has no `powf`, so take the root by bisection.
        let (mut mean, mut step) = (0.0, 64.0);
        while step > 1e-4 {
            if (0..self.cases).map(|_| mean + step).product::<f32>() <= self.product {
                mean += step;
            }
            step /= 2.0;
        }
        let verdict = self.judge(mean >= GOAL);
        println!("{verdict:4} geometric mean of {} {mean:17.2} (goal {GOAL})", self.cases);
        self.passed
    }
}

/// Word-aligned, as a frame buffer is.
#[repr(align(4))]
struct Buffer<T>([T; ROWS * COLS]);

fn rotation<T: Pod>(make: fn(u32) -> T) -> Counts {
    movement(
        make,
        [ROWS, COLS],
        |src, dst, [rows, cols]| {
            for y in 0..rows {
                for x in 0..cols {
                    dst[(cols - 1 - x) * rows + y] = src[y * cols + x];
                }
            }
        },
        |src, dst, shape| View::new(src, shape)?.rotate90(1, [0, 1])?.copy_into_slice(dst),
    )
}

fn planes() -> Counts {
    movement(
        |bits| bits as u8,
        [32, 32, 3],
        |src, dst, [rows, cols, channels]| {
            for c in 0..channels {
                for y in 0..rows {
                    for x in 0..cols {
                        dst[(c * rows + y) * cols + x] = src[(y * cols + x) * channels + c];
                    }
                }
            }
        },
        |src, dst, shape| View::new(src, shape)?.permute([2, 0, 1])?.copy_into_slice(dst),
    )
}

type Move<T, const N: usize, R> = fn(&[T], &mut [T], [usize; N]) -> R;

#[inline(never)]
fn movement<T: Pod, const N: usize>(
    make: fn(u32) -> T,
    shape: [usize; N],
    plain: Move<T, N, ()>,
    ours: Move<T, N, Result<(), Error>>,
) -> Counts {
    // The Cortex-M0 has room for two buffers, so results are compared by checksum.
    let (mut src, mut dst) = (Buffer([T::zeroed(); _]), Buffer([T::zeroed(); _]));
    src.0.iter_mut().enumerate().for_each(|(i, x)| *x = make(noise(i)));
    let mut measure = |work: &dyn Fn(&mut [T])| {
        dst.0.fill(T::zeroed());
        let count = board::instructions(&mut || work(&mut dst.0));
        let bytes = stridekit::bytemuck::cast_slice::<T, u8>(&dst.0);
        (count, bytes.iter().fold(0, |sum, &byte| noise(sum as usize ^ usize::from(byte))))
    };
    let (plain, expected) = measure(&|dst| black_box(plain)(&src.0, dst, shape));
    let (ours, actual) = measure(&|dst| black_box(ours)(&src.0, dst, shape).unwrap());
    assert_eq!(actual, expected);
    Counts { plain, ours }
}

#[inline(never)]
fn reduction<T: Pod, Op: Reduction<T, Output: PartialEq + Debug> + Copy>(
    make: impl Fn(u32) -> T,
    op: Op,
    plain: fn(&[T]) -> Op::Output,
) -> Counts {
    // Filled in place: the Cortex-M0 has no room for a second copy.
    let mut data = [T::zeroed(); RUN];
    data.iter_mut().enumerate().for_each(|(i, x)| *x = make(noise(i)));
    let (mut expected, mut actual) = (None, None);
    let plain = board::instructions(&mut || expected = Some(black_box(plain)(&data)));
    let ours = board::instructions(&mut || {
        let data = black_box(&data[..]);
        actual = View::new(data, [data.len()]).and_then(|view| view.reduce(op)).ok();
    });
    assert_eq!(actual, expected);
    Counts { plain, ours }
}

/// A reduction that gives 0, beside the same one of noise in place of a plain loop.
#[inline(never)]
fn beside_noise(make: fn(u32) -> f32, op: impl Reduction<f32, Output = f32>) -> Counts {
    let count = |make: fn(u32) -> f32| {
        let data: [f32; 768] = core::array::from_fn(|i| make(noise(i)));
        let mut result = None;
        let count = board::instructions(&mut || {
            result =
                View::new(black_box(&data), [data.len()]).and_then(|view| view.reduce(op)).ok();
        });
        (count, result)
    };
    let ((plain, _), (ours, result)) = (count(|bits| bits as f32), count(make));
    assert_eq!(result, Some(0.0));
    Counts { plain, ours }
}

/// Unlike `Min`, this skips NaN and does not order the zeros.
fn plain_min(run: &[f32]) -> f32 {
    run.iter().fold(f32::INFINITY, |least, &x| if x < least { x } else { least })
}

/// Exact, like `Var`, but for its last steps.
fn plain_variance(run: &[i16]) -> f32 {
    let (sum, squares) = run.iter().fold((0i64, 0i64), |(sum, squares), &x| {
        (sum + i64::from(x), squares + i64::from(i32::from(x).pow(2)))
    });
    let count = run.len() as i64;
    ((squares * count - sum * sum) as f64 / (count * count) as f64) as f32
}

fn plain_argmax<T: Copy + PartialOrd>(run: &[T]) -> usize {
    let (mut position, mut most) = (0, run[0]);
    for (i, &x) in run.iter().enumerate() {
        if x > most {
            (position, most) = (i, x);
        }
    }
    position
}
