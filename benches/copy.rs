//! Copies from the common layouts to a row-major buffer.
#![allow(missing_docs, reason = "`criterion_group!` makes a public function")]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use stridekit::bytemuck::NoUninit;
use stridekit::{Error, Slice, View};

/// Times the copy of what `arrange` makes of a row-major source.
fn bench<T: NoUninit, const N: usize>(
    criterion: &mut Criterion,
    name: &str,
    value: T,
    shape: [usize; N],
    arrange: impl Fn(View<T, N>) -> Result<View<T, N>, Error>,
) {
    let data = vec![value; shape.iter().product()];
    let src = View::new(&data, shape).and_then(arrange).unwrap();
    let mut dst = vec![value; src.len()];
    let mut group = criterion.benchmark_group("copy");
    group.throughput(Throughput::Bytes(size_of_val(&dst[..]) as u64));
    group.bench_function(name, |b| {
        b.iter(|| black_box(&src).copy_into(black_box(&mut dst)).unwrap())
    });
}

fn copy(c: &mut Criterion) {
    for side in [8, 256, 1000, 4096] {
        bench(c, &format!("transpose f32 {side}"), 1f32, [side; 2], |v| v.permute([1, 0]));
    }
    bench(c, "transpose u8 1000", 1u8, [1000; 2], |v| v.permute([1, 0]));
    bench(c, "rotate RGB 1080p", [1u8; 3], [1080, 1920], |v| v.rotate90(-1, [0, 1]));
    bench(c, "HWC to CHW u8 1080p", 1u8, [1080, 1920, 3], |v| v.permute([2, 0, 1]));
    bench(c, "CHW to HWC u8 1080p", 1u8, [3, 1080, 1920], |v| v.permute([1, 2, 0]));
    bench(c, "attention heads f32", 1f32, [8, 512, 12, 64], |v| v.permute([0, 2, 1, 3]));
    bench(c, "mirror u8 1080p", 1u8, [1080, 1920], |v| v.flip(1));
    bench(c, "halve f32 512", 1f32, [512; 2], |v| v.slice([Slice::ALL.with_step(2); 2]));
}

criterion_group!(benches, copy);
criterion_main!(benches);
