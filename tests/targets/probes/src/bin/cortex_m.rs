//! Counts the instructions of each job of docs/cortex-m.md, and checks its result against a plain loop.
#![no_std]
#![no_main]

use core::array::from_fn;
use core::fmt::Debug;
use core::hint::black_box;
use core::num::NonZeroUsize;

use board::println;
use probes::{jobs, noise};
use stridekit::reduce::{Max, RoundedMean};
use stridekit::{Element, Error};

board::entry!(run);

const RUN: usize = 2048;

fn run() -> bool {
    vectors();
    conversions();
    transposition("transpose_i8", |bits| bits as i8);
    transposition("transpose_i16", |bits| bits as i16);
    transposition("transpose_f32", |bits| bits as f32);
    tensors();
    rotation::<{ 60 * 100 }>("rotate_u16", [60, 100]);
    rotation::<{ 12 * 8 }>("rotate_small", [12, 8]);
    halving();
    true
}

fn count<R>(name: &str, mut job: impl FnMut() -> R) -> R {
    let mut result = None;
    println!("{name} {}", board::instructions(&mut || result = Some(job())));
    result.unwrap()
}

/// Counts a job that writes `N` elements, each of which must be as `expected` of its position.
fn written<T: Element + Debug, const N: usize>(
    name: &str,
    job: impl Fn(&mut [T]) -> Result<(), Error>,
    expected: impl Fn(usize) -> T,
) {
    let dst = &mut [T::zeroed(); N][..];
    count(name, || job(black_box(dst))).unwrap();
    dst.iter()
        .enumerate()
        .for_each(|(i, &actual)| assert_eq!(actual, expected(i), "{name} at {i}"));
}

fn data<T, const N: usize>(make: impl Fn(u32) -> T) -> [T; N] {
    from_fn(|i| make(noise(i)))
}

fn fraction(bits: u32) -> f32 {
    (bits.cast_signed() >> 19) as f32 / 4096.0
}

fn assert_is_variance(actual: f64, values: impl Iterator<Item = f64> + Clone, error: f64) {
    let mean = values.clone().sum::<f64>() / RUN as f64;
    let expected = values.map(|x| (x - mean) * (x - mean)).sum::<f64>() / (RUN - 1) as f64;
    assert!((actual / expected - 1.0).abs() < error, "{actual} is not {expected}");
}

#[inline(never)]
fn vectors() {
    let bytes = data::<_, RUN>(|bits| bits as i8);
    for (names, bytes) in
        [(["max_i8", "argmax_i8"], &bytes[..]), (["max_small", "argmax_small"], &bytes[..10])]
    {
        let (bytes, most) = (black_box(bytes), bytes.iter().copied().max());
        assert_eq!(count(names[0], || jobs::max_i8(bytes)), most);
        assert_eq!(
            count(names[1], || jobs::argmax_i8(bytes)),
            bytes.iter().position(|&x| Some(x) == most)
        );
    }

    let halves = data::<_, RUN>(|bits| bits as i16);
    let (halves, wide) = (black_box(&halves[..]), halves.iter().map(|&x| i64::from(x)));
    let mean = (wide.clone().sum::<i64>() as f64 / RUN as f64) as f32;
    assert_eq!(count("mean_i16", || jobs::mean_i16(halves)), Some(mean));
    assert_eq!(
        count("squares_i16", || jobs::squares_i16(halves)),
        Some(wide.map(|x| (x * x) as u64).sum())
    );

    let words = data::<_, RUN>(u32::cast_signed);
    let words = black_box(&words[..]);
    assert_is_variance(
        count("var_i32", || jobs::var_i32(words)).unwrap(),
        words.iter().map(|&x| x.into()),
        1e-12,
    );

    let floats = data::<_, RUN>(fraction);
    let floats = black_box(&floats[..]);
    assert_eq!(count("min_f32", || jobs::min_f32(floats)), floats.iter().copied().reduce(f32::min));
    let variance = count("var_f32", || jobs::var_f32(floats)).unwrap();
    assert_is_variance(variance.into(), floats.iter().map(|&x| x.into()), 1e-6);
}

#[inline(never)]
fn conversions() {
    let halves = data::<_, RUN>(|bits| bits as i16);
    written::<_, RUN>(
        "dequantize_i16",
        |dst| jobs::dequantize_i16(black_box(&halves), dst, black_box(1.0 / 32768.0), black_box(0)),
        |i| f32::from(halves[i]) / 32768.0,
    );
    let floats = data::<_, RUN>(fraction);
    written::<_, RUN>(
        "quantize_i8",
        |dst| jobs::quantize_i8(black_box(&floats), dst, black_box(1.0 / 128.0), black_box(0)),
        |i| {
            // A code is 32 steps of `fraction`, and ties go to the even one.
            let steps = (floats[i] * 4096.0) as i32;
            ((steps + 15 + (steps >> 5 & 1)) >> 5).min(127) as i8
        },
    );
}

#[inline(never)]
fn transposition<T: Element>(name: &str, make: fn(u32) -> T) {
    let src = data::<_, { 48 * 64 }>(make);
    written::<_, { 48 * 64 }>(
        name,
        |dst| jobs::transpose(black_box(&src), dst, black_box([48, 64])),
        |i| src[i % 48 * 64 + i / 48],
    );
}

#[inline(never)]
fn tensors() {
    let src = data::<_, { 24 * 24 * 16 }>(|bits| bits as i8);
    let (src, shape, side) = black_box((&src[..], [24, 24, 16], NonZeroUsize::new(2).unwrap()));
    written::<_, { 24 * 24 * 16 }>(
        "planes_i8",
        |dst| jobs::planes_i8(src, dst, shape),
        |i| src[i % 576 * 16 + i / 576],
    );

    let window = |i: usize| {
        [0, 1, 24, 25].map(|tap| src[(i / 192 * 48 + i / 16 % 12 * 2 + tap) * 16 + i % 16])
    };
    written::<_, { 12 * 12 * 16 }>(
        "max_pool_i8",
        |dst| jobs::pool_i8(src, dst, shape, side, Max),
        |i| window(i).into_iter().fold(i8::MIN, i8::max),
    );
    written::<_, { 12 * 12 * 16 }>(
        "mean_pool_i8",
        |dst| jobs::pool_i8(src, dst, shape, side, RoundedMean),
        |i| {
            let sum: i32 = window(i).into_iter().map(i32::from).sum();
            ((sum + 2 * sum.signum()) / 4) as i8
        },
    );

    let (src, shape, border, value) = black_box((&src[..48 * 48 * 3], [48, 48, 3], 1, -7));
    written::<_, { 50 * 50 * 3 }>(
        "pad_i8",
        |dst| jobs::pad_i8(src, dst, shape, border, value),
        |i| match (i / 150, i % 150) {
            (y @ 1..=48, x @ 3..=146) => src[(y - 1) * 144 + x - 3],
            _ => value,
        },
    );
}

#[inline(never)]
fn rotation<const N: usize>(name: &str, [height, width]: [usize; 2]) {
    let src = data::<_, N>(|bits| bits as u16);
    written::<_, N>(
        name,
        |dst| jobs::rotate_u16(black_box(&src), dst, black_box([height, width])),
        |i| src[i % height * width + width - 1 - i / height],
    );
}

#[inline(never)]
fn halving() {
    let src = data::<_, { 120 * 320 }>(|bits| bits as u8);
    written::<_, { 60 * 160 }>(
        "halve_yuyv",
        |dst| jobs::halve_yuyv(black_box(&src), dst, black_box([120, 160])),
        |i| {
            let (start, next) = [(0, 2), (1, 4), (4, 2), (3, 4)][i % 4];
            let first = i / 160 * 640 + i % 160 / 4 * 8 + start;
            let sum: u32 =
                [0, next, 320, 320 + next].into_iter().map(|tap| u32::from(src[first + tap])).sum();
            ((sum + 2) / 4) as u8
        },
    );
}
