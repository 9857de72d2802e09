//! Hits in a cache of programs. Looking the program up is timed too.

use std::hint::black_box;

use peers::program::Expression;
use peers::{Contender, limit, time};
use stridekit::View;
use stridekit::bytemuck::TransparentWrapper;
use stridekit::program::{Capacity, Graph, Node, ProgramCache, SharedCache};
use stridekit::reduce::{Max, Sum};

use crate::case::Case;
use crate::data::Buffer;
use crate::race::Race;

pub type Peer = for<'a> fn(Expression, [&'a [f32]; 3]) -> Contender<'a, f32>;

#[derive(Clone, Copy, PartialEq)]
pub enum Cache {
    /// `ProgramCache`, into the destination.
    Fixed,
    /// `SharedCache`, into a new tensor.
    Shared,
}

fn record<C: Capacity>(expression: Expression, g: &Graph<f32, C>) -> Node<'_, f32> {
    match expression {
        Expression::Sum => g.input(0) + g.input(1),
        Expression::Products => g.input(0) * g.input(1) + g.input(2) * 2.0,
    }
}

/// From -8 to 8.
fn sample(bits: u32) -> f32 {
    bits.cast_signed() as f32 / (1 << 28) as f32
}

pub fn elementwise(expression: Expression, len: usize, cache: Cache, peer: Peer) -> Case {
    let (name, count, oracle): (_, _, fn(f32, f32, f32) -> f32) = match expression {
        Expression::Sum => ("a+b", 2, |a, b, _| a + b),
        Expression::Products => ("a*b+c*2", 3, |a, b, c| a * b + c * 2.0),
    };
    let shared = if cache == Cache::Shared { ", shared" } else { "" };
    Case::new(format!("f32 {name} {len}{shared}"), move |options| {
        // The lengths seed the values, so they differ.
        let buffers = [0, 1, 2].map(|extra| Buffer::random(len + extra, 0, sample));
        let inputs @ [a, b, c] = buffers.each_ref().map(|buffer| &buffer[..len]);
        let views = inputs.map(|input| View::new(input, [len]).unwrap());
        let views = &views[..count];
        let ours = if cache == Cache::Shared {
            let cache = SharedCache::lru(4, move |g, _| Ok(record(expression, g)));
            let run = move || cache.run_to_tensor(black_box(views)).unwrap();
            Contender::allocating("stridekit", run, |result, dst| {
                dst.copy_from_slice(result.as_slice())
            })
        } else {
            let mut cache = ProgramCache::new(move |g, _| Ok(record(expression, g)));
            let mut scratch = vec![0.0; cache.program(views).unwrap().scratch_len()];
            Contender::new("stridekit", move |dst, calls| {
                time(calls, || {
                    cache.run(black_box(views), black_box(&mut *dst), &mut scratch).unwrap()
                })
            })
        };
        let expected = (0..len).map(|at| oracle(a[at], b[at], c[at])).collect();
        let race = Race {
            ours,
            limits: vec![limit::memcpy((1 + views.len()) * size_of_val(a))],
            expected,
            dst_shift: 0,
        };
        race.run(|| vec![peer(expression, inputs)], options)
    })
}

pub fn softmax(shape @ [rows, columns]: [usize; 2]) -> Case {
    Case::new(format!("f32 softmax {rows}x{columns}"), move |options| {
        let data = &Buffer::random(rows * columns, 0, sample)[..];
        let x = [View::new(data, shape).unwrap()];
        let mut cache = ProgramCache::new(|g, _| {
            let x = g.input(0);
            let e = (x - x.reduce_axes_keepdims(Max, &[1])).exp();
            Ok(e / e.reduce_axes_keepdims(Sum, &[1]))
        });
        let mut scratch = vec![0.0; cache.program(&x).unwrap().scratch_len()];
        let ours = Contender::new("stridekit", move |dst, calls| {
            time(calls, || cache.run(black_box(&x), black_box(&mut *dst), &mut scratch).unwrap())
        });
        let expected = data.chunks(columns).flat_map(|row| {
            let powers = row.iter().map(|&x| f64::from(x).exp());
            let sum: f64 = powers.clone().sum();
            powers.map(move |power| Close((power / sum) as f32))
        });
        let limits = vec![limit::memcpy(2 * size_of_val(data))];
        let race = Race { ours: close(ours), limits, expected: expected.collect(), dst_shift: 0 };
        race.run(|| vec![close(peers::program::softmax(data, shape))], options)
    })
}

/// A result that is right if it has five digits of the exact one.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
struct Close(f32);

// SAFETY: it is transparent over an `f32`, and has no invariant.
unsafe impl TransparentWrapper<f32> for Close {}

impl PartialEq for Close {
    fn eq(&self, other: &Self) -> bool {
        (self.0 - other.0).abs() <= 1e-5 * other.0.abs()
    }
}

fn close(mut contender: Contender<'_, f32>) -> Contender<'_, Close> {
    Contender::new(contender.name, move |dst, calls| {
        (contender.run)(Close::peel_slice_mut(dst), calls)
    })
}
