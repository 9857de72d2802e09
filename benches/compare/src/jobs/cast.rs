//! Changes of number type in dense data, whose wider side is 64 MiB.
//!
//! A cast's limit is a memcpy that reads and writes as many bytes in all.

use std::hint::black_box;

use peers::{Contender, limit, time};
use stridekit::bytemuck::cast_slice;
use stridekit::half::{bf16, f16};
use stridekit::reduce::Sum;
use stridekit::{Element, Error, View};

use crate::case::Case;
use crate::data::Buffer;
use crate::race::Race;

const BYTES: usize = 64 << 20;
const SCALE: f32 = 1.1;
const ZERO_POINT: u8 = 17;

pub fn cases() -> [Case; 8] {
    let byte = |bits| bits as u8;
    [
        case("cast f32>f16", real, cast, f16::from_f32),
        case("cast f16>f32", |bits| f16::from_f32(real(bits)), cast, f16::to_f32),
        case("cast f32>bf16", real, cast, bf16::from_f32),
        case("cast f32>u8", real, cast, |x| x as u8),
        case("cast u8>f32", byte, cast, f32::from),
        case("cast f64>f32", |bits| f64::from(bits) / 3.0, cast, |x| x as f32),
        case(
            "quantise f32>u8",
            real,
            |src, dst| src.quantize_into(dst, black_box(SCALE), black_box(ZERO_POINT)),
            |x| ((x / SCALE).round_ties_even() + f32::from(ZERO_POINT)) as u8,
        ),
        case(
            "dequantise u8>f32",
            byte,
            |src, dst| src.dequantize_into(dst, black_box(SCALE), black_box(ZERO_POINT)),
            |x| (f32::from(x) - f32::from(ZERO_POINT)) * SCALE,
        ),
    ]
}

/// The sum widens each element to f32. Its limit is a plain read.
pub fn half_sum() -> Case {
    Case::new("f16 sum 64 MiB".to_owned(), |options| {
        // So few ones among zeros that their sum is exact in f32, in any order.
        let value = |bits| if bits % 4 == 0 { f16::ONE } else { f16::ZERO };
        let data = Buffer::random(BYTES / size_of::<f16>(), 0, value);
        let src = View::new(&data, [data.len()]).unwrap();
        let race = Race {
            ours: Contender::new("stridekit", |dst, calls| {
                time(calls, || black_box(&src).reduce_into(dst, Sum, &[0]).unwrap())
            }),
            limits: limit::reads(cast_slice(&data)),
            expected: vec![data.iter().map(|x| x.to_f32()).sum::<f32>()],
            dst_shift: 0,
        };
        race.run(Vec::new, options)
    })
}

/// A fraction that may lie beyond either end of a byte's range.
fn real(bits: u32) -> f32 {
    bits as f32 / u32::MAX as f32 * 320.0 - 32.0
}

fn cast<T: Element, U: Element>(src: &View<T, 1>, dst: &mut [U]) -> Result<(), Error> {
    src.cast_into(dst)
}

/// `values` makes an input from random bits, and `oracle` converts one.
fn case<T: Copy + 'static, U: Copy + Default + PartialEq + 'static>(
    name: &str,
    values: fn(u32) -> T,
    convert: fn(&View<T, 1>, &mut [U]) -> Result<(), Error>,
    oracle: fn(T) -> U,
) -> Case {
    Case::new(format!("{name} 64 MiB"), move |options| {
        let len = BYTES / size_of::<T>().max(size_of::<U>());
        let data = Buffer::random(len, 0, values);
        let src = View::new(&data, [len]).unwrap();
        let race = Race {
            ours: Contender::new("stridekit", |dst, calls| {
                time(calls, || convert(black_box(&src), dst).unwrap())
            }),
            limits: vec![limit::memcpy(len * (size_of::<T>() + size_of::<U>()))],
            expected: data.iter().copied().map(oracle).collect(),
            dst_shift: 0,
        };
        race.run(Vec::new, options)
    })
}
