//! Changes of number type, in cache and in memory.
#![allow(missing_docs, reason = "`criterion_group!` makes a public function")]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use stridekit::half::{bf16, f16};
use stridekit::reduce::Sum;
use stridekit::{Error, View};

/// The KiB in the wider of the two sides.
const SIZES: [usize; 2] = [64, 64 << 10];

/// Times `convert` from dense `T`s to dense `U`s. The throughput counts both sides.
fn bench<T: From<u8> + Clone, U: From<u8> + Clone>(
    criterion: &mut Criterion,
    name: &str,
    convert: impl Fn(&View<T, 1>, &mut [U]) -> Result<(), Error>,
) {
    let mut group = criterion.benchmark_group(format!("cast/{name}"));
    for kib in SIZES {
        let len = (kib << 10) / size_of::<T>().max(size_of::<U>());
        let (data, mut dst) = (vec![T::from(3); len], vec![U::from(1); len]);
        let src = View::new(&data, [len]).unwrap();
        group.throughput(Throughput::Bytes((len * (size_of::<T>() + size_of::<U>())) as u64));
        group.bench_function(format!("{kib} KiB"), |b| {
            b.iter(|| convert(black_box(&src), black_box(&mut dst)).unwrap())
        });
    }
}

fn casts(c: &mut Criterion) {
    bench::<f32, f16>(c, "f32 to f16", |src, dst| src.cast_into(dst));
    bench::<f16, f32>(c, "f16 to f32", |src, dst| src.cast_into(dst));
    bench::<f32, bf16>(c, "f32 to bf16", |src, dst| src.cast_into(dst));
    bench::<f32, u8>(c, "f32 to u8", |src, dst| src.cast_into(dst));
    bench::<u8, f32>(c, "u8 to f32", |src, dst| src.cast_into(dst));
    bench::<f64, f32>(c, "f64 to f32", |src, dst| src.cast_into(dst));
    bench::<f32, u8>(c, "quantise", |src, dst| src.quantize_into(dst, black_box(1.1), 17));
    bench::<u8, f32>(c, "dequantise", |src, dst| src.dequantize_into(dst, black_box(1.1), 17));
}

fn half_sum(c: &mut Criterion) {
    let mut group = c.benchmark_group("cast/sum f16");
    for kib in SIZES {
        let data = vec![f16::ONE; (kib << 10) / size_of::<f16>()];
        let src = View::new(&data, [data.len()]).unwrap();
        group.throughput(Throughput::Bytes(size_of_val(&data[..]) as u64));
        group.bench_function(format!("{kib} KiB"), |b| {
            b.iter(|| black_box(&src).reduce(Sum).unwrap())
        });
    }
}

criterion_group!(benches, casts, half_sum);
criterion_main!(benches);
