//! Reductions along each axis of a matrix: in cache, in memory, and with short rows.
#![allow(missing_docs, reason = "`criterion_group!` makes a public function")]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use stridekit::View;
use stridekit::reduce::{ArgMax, Max, Min, Reduction, Sum, Var};

const SHAPES: [[usize; 2]; 3] = [[64, 1024], [4096, 1024], [100_000, 3]];

fn bench<T: From<u8>, Op: Reduction<T, Output: Default>>(
    criterion: &mut Criterion,
    name: &str,
    op: Op,
) {
    let mut group = criterion.benchmark_group(format!("reduce/{name}"));
    for shape @ [rows, columns] in SHAPES {
        // Scattered values, so that no branch on them is predictable.
        let value = |k: usize| T::from(((k as u32).wrapping_mul(0x9e37_79b9) >> 24) as u8);
        let data: Vec<T> = (0..rows * columns).map(value).collect();
        let src = View::new(&data, shape).unwrap();
        group.throughput(Throughput::Bytes(size_of_val(&data[..]) as u64));
        for axis in [0, 1] {
            let mut dst = vec![Op::Output::default(); shape[1 - axis]];
            group.bench_function(format!("{rows}x{columns} axis {axis}"), |b| {
                b.iter(|| black_box(&src).reduce_into(black_box(&mut dst), op, &[axis]).unwrap());
            });
        }
    }
}

fn reduce(c: &mut Criterion) {
    bench::<f32, _>(c, "min f32", Min);
    bench::<f32, _>(c, "sum f32", Sum);
    bench::<f32, _>(c, "var f32", Var { ddof: 0 });
    bench::<f32, _>(c, "argmax f32", ArgMax);
    bench::<u8, _>(c, "max u8", Max);
}

criterion_group!(benches, reduce);
criterion_main!(benches);
