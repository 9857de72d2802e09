//! Short chains of arithmetic as plain loops. Rows have a length that is known only at run time.

use std::hint::black_box;

use crate::{Contender, time, widest};

/// The accumulators of a sum: four AVX2 registers.
const LANES: usize = 32;

/// What is summed over two vectors.
#[derive(Clone, Copy)]
pub enum Measure {
    /// `a * b`
    Dot,
    /// `(a - b)²`
    SquaredDistance,
}

/// Which elements of a head a rotary embedding turns together.
#[derive(Clone, Copy)]
pub enum Pairing {
    /// Each of the first half with its like in the second.
    Halves,
    /// Neighbours.
    Interleaved,
}

/// The contender that runs `$body`, compiled for the widest vectors.
macro_rules! plain_loop {
    (|$x:ident, $dst:ident| $body:expr) => {
        Contender::new("loop", move |dst, calls| {
            time(calls, || {
                widest(
                    black_box($x),
                    black_box(&mut *dst),
                    #[inline(always)]
                    move |$x, $dst| $body,
                )
            })
        })
    };
}

pub fn bias_relu<'a>(x: &'a [f32], bias: &'a [f32]) -> Contender<'a, f32> {
    plain_loop!(|x, dst| {
        for (x, y) in x.chunks_exact(bias.len()).zip(dst.chunks_exact_mut(bias.len())) {
            for ((y, x), bias) in y.iter_mut().zip(x).zip(bias) {
                *y = (x + bias).max(0.0);
            }
        }
    })
}

pub fn scale_channels(x: &[f32], scales: [f32; 3]) -> Contender<'_, f32> {
    plain_loop!(|x, dst| {
        for (x, y) in x.as_chunks::<3>().0.iter().zip(dst.as_chunks_mut::<3>().0) {
            *y = [x[0] * scales[0], x[1] * scales[1], x[2] * scales[2]];
        }
    })
}

/// Of each row of `x` and the query.
pub fn measure<'a>(measure: Measure, x: &'a [f32], query: &'a [f32]) -> Contender<'a, f32> {
    match measure {
        Measure::Dot => plain_loop!(|x, dst| sum_rows(x, query, dst, |a, b| a * b)),
        Measure::SquaredDistance => {
            plain_loop!(|x, dst| sum_rows(x, query, dst, |a, b| (a - b) * (a - b)))
        }
    }
}

#[inline(always)]
fn sum_rows(x: &[f32], query: &[f32], dst: &mut [f32], term: impl Fn(f32, f32) -> f32) {
    let (b, b_rest) = query.as_chunks::<LANES>();
    for (row, y) in x.chunks_exact(query.len()).zip(dst) {
        let (a, a_rest) = row.as_chunks::<LANES>();
        let mut sums = [0.0; LANES];
        for (a, b) in a.iter().zip(b) {
            for k in 0..LANES {
                sums[k] += term(a[k], b[k]);
            }
        }
        *y = a_rest.iter().zip(b_rest).fold(total(&sums), |sum, (&a, &b)| sum + term(a, b));
    }
}

/// Inlined, this tree would lead the compiler to split the accumulators into narrow vectors.
#[inline(never)]
fn total(sums: &[f32; LANES]) -> f32 {
    let eight: [f32; 8] =
        std::array::from_fn(|k| (sums[k] + sums[k + 8]) + (sums[k + 16] + sums[k + 24]));
    let four: [f32; 4] = std::array::from_fn(|k| eight[k] + eight[k + 4]);
    (four[0] + four[2]) + (four[1] + four[3])
}

/// `cos` and `sin` are `[tokens, width / 2]`.
pub fn rotary<'a>(
    pairing: Pairing,
    x: &'a [f32],
    [_, heads, width]: [usize; 3],
    [cos, sin]: [&'a [f32]; 2],
) -> Contender<'a, f32> {
    match pairing {
        Pairing::Halves => {
            plain_loop!(|x, dst| each_head(x, [heads, width], [cos, sin], dst, turn_halves))
        }
        Pairing::Interleaved => {
            plain_loop!(|x, dst| each_head(x, [heads, width], [cos, sin], dst, turn_neighbours))
        }
    }
}

#[inline(always)]
fn each_head(
    x: &[f32],
    [heads, width]: [usize; 2],
    [cos, sin]: [&[f32]; 2],
    dst: &mut [f32],
    turn: impl Fn(&[f32], &[f32], &[f32], &mut [f32]),
) {
    let tokens = x.chunks_exact(heads * width).zip(dst.chunks_exact_mut(heads * width));
    let angles = cos.chunks_exact(width / 2).zip(sin.chunks_exact(width / 2));
    for ((x, y), (cos, sin)) in tokens.zip(angles) {
        for (x, y) in x.chunks_exact(width).zip(y.chunks_exact_mut(width)) {
            turn(x, cos, sin, y);
        }
    }
}

#[inline(always)]
fn turn_halves(x: &[f32], cos: &[f32], sin: &[f32], y: &mut [f32]) {
    let ((a, b), (first, second)) = (x.split_at(cos.len()), y.split_at_mut(cos.len()));
    let inputs = a.iter().zip(b).zip(cos.iter().zip(sin));
    for ((first, second), ((a, b), (cos, sin))) in first.iter_mut().zip(second).zip(inputs) {
        (*first, *second) = (a * cos - b * sin, b * cos + a * sin);
    }
}

#[inline(always)]
fn turn_neighbours(x: &[f32], cos: &[f32], sin: &[f32], y: &mut [f32]) {
    let inputs = x.as_chunks::<2>().0.iter().zip(cos.iter().zip(sin));
    for (y, ([a, b], (cos, sin))) in y.as_chunks_mut::<2>().0.iter_mut().zip(inputs) {
        *y = [a * cos - b * sin, b * cos + a * sin];
    }
}
