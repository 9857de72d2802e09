//! What a dynamic rank adds to a small call, and a copy to a new tensor.
#![allow(missing_docs, reason = "`criterion_group!` makes a public function")]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use stridekit::reduce::Max;
use stridekit::{DynView, Error, Rank, View, ViewOf};

/// Times small jobs, each with the making of its view, whose shape is 4×3.
fn small_calls<'a, R: Rank>(
    criterion: &mut Criterion,
    name: &str,
    view: impl Fn() -> Result<ViewOf<'a, f32, R>, Error>,
) {
    let (mut dst, mut maxima) = ([0.0; 12], [0.0; 4]);
    let mut group = criterion.benchmark_group(format!("rank/{name}"));
    group.bench_function("copy", |b| {
        b.iter(|| view().unwrap().copy_into(black_box(&mut dst)).unwrap())
    });
    group.bench_function("map", |b| {
        b.iter(|| view().unwrap().map_into(black_box(&mut dst), |x| x * 0.5).unwrap())
    });
    group.bench_function("max", |b| {
        b.iter(|| view().unwrap().reduce_into(black_box(&mut maxima), Max, &[1]).unwrap())
    });
}

fn ranks(c: &mut Criterion) {
    let (data, shape, axes) = ([1f32; 12], [3, 4], [1, 0]);
    small_calls(c, "fixed", || {
        View::new(black_box(&data[..]), *black_box(&shape))?.permute(*black_box(&axes))
    });
    small_calls(c, "dynamic", || {
        DynView::new(black_box(&data[..]), black_box(&shape[..]))?.permute(black_box(&axes[..]))
    });
}

fn to_tensor(c: &mut Criterion) {
    let mut group = c.benchmark_group("to_tensor");
    for side in [256, 2048] {
        let data = vec![1f32; side * side];
        let src = DynView::new(&data, &[side; 2]).unwrap().permute(&[1, 0]).unwrap();
        group.throughput(Throughput::Bytes(size_of_val(&data[..]) as u64));
        group.bench_function(format!("transpose f32 {side}"), |b| {
            b.iter(|| black_box(&src).to_tensor().unwrap())
        });
    }
}

criterion_group!(benches, ranks, to_tensor);
criterion_main!(benches);
