//! Work on a pool of two threads, beside the same work on one.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::Instant;

use peers::{Contender, Layout, limit};
use rayon::{ThreadPool, ThreadPoolBuilder};
use stridekit::View;
use stridekit::bytemuck::cast_slice;
use stridekit::reduce::{Min, Reduction, Sum};

use super::reduce::least;
use super::view;
use crate::case::{Case, ONE_THREAD, SHARED_MEMCPY};
use crate::data::{Buffer, Sample};
use crate::race::Race;

static POOL: LazyLock<ThreadPool> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(2).build().unwrap());

pub fn copy(label: &str, layout: Layout) -> Case {
    Case::new(format!("f32 {label}, 2 threads"), move |options| {
        let data = Buffer::random(layout.buffer_len, 0, <f32 as Sample>::from_bits);
        let (src, dense) = (view::<f32, 2>(&data, &layout), &data[..layout.count()]);
        let race = Race {
            ours: pooled("stridekit", |dst| black_box(&src).par_copy_into(dst).unwrap()),
            limits: vec![pooled("memcpy", |dst| dst.copy_from_slice(dense))],
            expected: layout.positions().map(|at| data[at]).collect(),
            dst_shift: 0,
        };
        let baselines = vec![
            pooled(ONE_THREAD, |dst| black_box(&src).copy_into(dst).unwrap()),
            pooled(SHARED_MEMCPY, |dst| {
                let (to, from) =
                    (dst.split_at_mut(dense.len() / 2), dense.split_at(dense.len() / 2));
                rayon::join(|| to.0.copy_from_slice(from.0), || to.1.copy_from_slice(from.1));
            }),
        ];
        race.run_beside(baselines, Vec::new, options)
    })
}

/// Zeros and ones, so that a sum of up to 2^24 of them is exact in any order.
pub fn sum(shape: [usize; 2]) -> Case {
    reduction("sum", Sum, shape, &[0, 1], |bits| bits % 2, |all| all.iter().sum())
}

pub fn row_minima(shape: [usize; 2]) -> Case {
    reduction("row min", Min, shape, &[1], |bits| bits, least)
}

/// `axes` are the last of a row-major matrix. `values` shapes the input, and `oracle` reduces a lane.
fn reduction<Op: Reduction<f32, Output = f32> + Sync + 'static>(
    name: &str,
    op: Op,
    shape @ [rows, columns]: [usize; 2],
    axes: &'static [usize],
    values: fn(u32) -> u32,
    oracle: fn(&[f32]) -> f32,
) -> Case {
    Case::new(format!("f32 {name} {rows}x{columns}, 2 threads"), move |options| {
        let data = Buffer::random(rows * columns, 0, |bits| values(bits) as f32);
        let src = View::new(&data, shape).unwrap();
        let lane = axes.iter().map(|&axis| shape[axis]).product();
        let race = Race {
            ours: pooled("stridekit", |dst| {
                black_box(&src).par_reduce_into(dst, op, axes).unwrap()
            }),
            limits: limit::reads(cast_slice(&data)),
            expected: data.chunks(lane).map(oracle).collect(),
            dst_shift: 0,
        };
        let serial = pooled(ONE_THREAD, |dst| black_box(&src).reduce_into(dst, op, axes).unwrap());
        race.run_beside(vec![serial], Vec::new, options)
    })
}

/// Runs `job` in the pool. It goes by the wall clock, since a thread's own misses the other's work.
fn pooled<'a>(name: &'static str, job: impl Fn(&mut [f32]) + Sync + 'a) -> Contender<'a, f32> {
    Contender::new(name, move |dst, calls| {
        POOL.install(|| {
            let start = Instant::now();
            (0..calls).for_each(|_| job(black_box(dst)));
            start.elapsed()
        })
    })
}
