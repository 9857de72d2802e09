//! Compiling a program, finding it in a cache, and running it.
#![allow(missing_docs, reason = "`criterion_group!` makes a public function")]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use stridekit::View;
use stridekit::program::{Graph, Node, ProgramCache};
use stridekit::reduce::{Max, Sum};

type Expression = fn(&Graph<f32>) -> Node<'_, f32>;

const EXPRESSIONS: [(&str, Expression); 5] = [
    ("a+b", |g| g.input(0) + g.input(1)),
    ("a*b+c*2", |g| g.input(0) * g.input(1) + g.input(2) * 2.0),
    ("a+b.T", |g| g.input(0) + g.input(1).permute(&[1, 0])),
    ("tanh", |g| g.input(0).tanh()),
    ("softmax", |g| {
        let x = g.input(0);
        let e = (x - x.reduce_axes_keepdims(Max, &[1])).exp();
        e / e.reduce_axes_keepdims(Sum, &[1])
    }),
];

fn compile(c: &mut Criterion) {
    let layouts = [View::new(&[0f32; 64], [8, 8]).unwrap().layout(); 3];
    for (name, expression) in EXPRESSIONS {
        c.bench_function(&format!("compile/{name}"), |b| {
            b.iter(|| {
                let graph = Graph::new();
                graph.compile(expression(&graph), black_box(&layouts)).unwrap().scratch_len()
            })
        });
    }
}

/// A hit on 4 elements is nearly all overhead, and a run on a million nearly all work.
fn hit_and_run(c: &mut Criterion) {
    for (group, side) in [("hit", 2), ("run", 1024)] {
        let mut group = c.benchmark_group(group);
        group.throughput(Throughput::Elements((side * side) as u64));
        let [mut dst, data @ ..] = [0.0, 0.5, 1.5, 2.5].map(|value| vec![value; side * side]);
        let inputs = data.each_ref().map(|data| View::new(data, [side; 2]).unwrap());
        for (name, expression) in EXPRESSIONS {
            let mut cache = ProgramCache::new(|g, _| Ok(expression(g)));
            let mut scratch = vec![0.0; cache.program(&inputs).unwrap().scratch_len()];
            group.bench_function(name, |b| {
                b.iter(|| cache.run(black_box(&inputs), black_box(&mut dst), &mut scratch).unwrap())
            });
        }
    }
}

criterion_group!(benches, compile, hit_and_run);
criterion_main!(benches);
