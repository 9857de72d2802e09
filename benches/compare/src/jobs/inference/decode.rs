//! Softmaxes whose rows grow with each token, so that the cache never has their program.

use std::hint::black_box;

use peers::inference::{Layer, Operands, rten};
use peers::{Contender, time};
use stridekit::View;
use stridekit::program::{Build, ProgramCache};

use super::{cached, oracle, score};
use crate::case::Case;
use crate::data::Buffer;
use crate::race::Race;

const SOFTMAX: Build<f32> = |g, _| Ok(g.input(0).softmax(1));

/// The inputs for rows of 1, 2 and so on, up to all of `x`.
fn steps(x: &[f32], rows: usize) -> Vec<[View<'_, f32, 2>; 1]> {
    (1..=x.len() / rows).map(|n| [View::new(&x[..rows * n], [rows, n]).unwrap()]).collect()
}

/// One call is every length up to `longest`.
pub fn sweep(rows: usize, longest: usize) -> Case {
    Case::new(format!("f32 softmax {rows}x1 to {rows}x{longest}"), move |options| {
        let x = &Buffer::random(rows * longest, 0, score)[..];
        let steps = steps(x, rows);
        let mut cache = ProgramCache::new(SOFTMAX);
        let needs = steps.iter().map(|step| cache.program(step).unwrap().scratch_len());
        let mut scratch = cached::scratch(needs.max().unwrap());
        let ours = sweeping("stridekit", [rows, longest], |n, dst| {
            cache.run(black_box(&steps[n - 1]), dst, &mut scratch).unwrap();
        });
        let memcpy = sweeping("memcpy", [rows, longest], |n, dst| {
            dst.copy_from_slice(black_box(&x[..rows * n]));
        });
        let peer = sweeping(rten::NAME, [rows, longest], |n, dst| {
            rten::softmax(black_box(&x[..rows * n]), n, dst);
        });

        let shares =
            |x, n| oracle::layer(Layer::Softmax, Operands { x, shape: &[n], ..Default::default() });
        let firsts = (1..longest).map(|n| shares(&x[..n], n)[0]);
        let expected = firsts.chain(shares(x, longest)).collect();
        let race = Race { ours, limits: vec![memcpy], expected, dst_shift: 0 };
        race.run_roughly(oracle::has_four_digits, || vec![peer], options)
    })
}

/// Each step writes one element further on than the last, which leaves its first share to be checked.
fn sweeping<'a>(
    name: &'static str,
    [rows, longest]: [usize; 2],
    mut step: impl FnMut(usize, &mut [f32]) + 'a,
) -> Contender<'a, f32> {
    Contender::new(name, move |dst, calls| {
        time(calls, || {
            (1..=longest).for_each(|n| step(n, black_box(&mut dst[n - 1..][..rows * n])));
        })
    })
}

/// One call finds the program for the next length, and does not run it. The limit is a hit.
pub fn miss(rows: usize, longest: usize) -> Case {
    Case::new(format!("f32 finding a softmax of {rows} rows"), move |options| {
        let x = vec![0.0; rows * longest];
        let steps = steps(&x, rows);
        let race = Race {
            ours: finding("stridekit", &steps),
            limits: vec![finding("a hit", &steps[longest - 1..])],
            expected: vec![true],
            dst_shift: 0,
        };
        race.run(Vec::new, options)
    })
}

/// Goes round `steps`. Its result is whether one more program, untimed, has the shape of its input.
fn finding<'a>(name: &'static str, steps: &'a [[View<'a, f32, 2>; 1]]) -> Contender<'a, bool> {
    let (mut cache, mut steps) = (ProgramCache::new(SOFTMAX), steps.iter().cycle());
    Contender::new(name, move |dst, calls| {
        let mut next = || black_box(steps.next().unwrap());
        let elapsed = time(calls, || cache.program(next()).unwrap().scratch_len());
        let step = next();
        let program = cache.program(step).unwrap();
        cached::scratch(program.scratch_len());
        dst[0] = program.output_shape() == step[0].shape();
        elapsed
    })
}
