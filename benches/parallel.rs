//! Work on 64 MiB, on pools of one and of two threads.
#![allow(missing_docs, reason = "`criterion_group!` makes a public function")]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rayon::ThreadPoolBuilder;
use stridekit::reduce::{Min, Sum};
use stridekit::{Error, View};

const SIDE: usize = 4096;

/// Times `fill` from a row-major square to a destination of `len` floats.
fn bench(
    criterion: &mut Criterion,
    name: &str,
    len: usize,
    fill: impl Fn(View<f32, 2>, &mut [f32]) -> Result<(), Error> + Sync,
) {
    let (data, mut dst) = (vec![1f32; SIDE * SIDE], vec![1f32; len]);
    let src = View::new(&data, [SIDE; 2]).unwrap();
    let mut group = criterion.benchmark_group(format!("parallel/{name}"));
    group.throughput(Throughput::Bytes(size_of_val(&data[..]) as u64));
    for threads in [1, 2] {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        group.bench_function(format!("pool of {threads}"), |b| {
            b.iter(|| pool.install(|| fill(black_box(src), black_box(&mut dst))).unwrap())
        });
    }
}

fn parallel(c: &mut Criterion) {
    bench(c, "copy", SIDE * SIDE, |src, dst| src.par_copy_into(dst));
    bench(c, "transpose", SIDE * SIDE, |src, dst| src.permute([1, 0])?.par_copy_into(dst));
    bench(c, "square root", SIDE * SIDE, |src, dst| src.par_map_into(dst, |x| x.sqrt()));
    bench(c, "sum", 1, |src, dst| src.par_reduce_into(dst, Sum, &[0, 1]));
    bench(c, "row min", SIDE, |src, dst| src.par_reduce_into(dst, Min, &[1]));
}

criterion_group!(benches, parallel);
criterion_main!(benches);
