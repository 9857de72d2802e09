//! A program that a cache makes from one for other lengths, against one that is compiled afresh.

use std::cell::Cell;

use stridekit::program::{AsLayout, Graph, LayoutRef, Node, ProgramCache};
use stridekit::reduce::{Max, Mean, Sum, Var};
use stridekit::{View, s};

use crate::common::Rng;
use crate::common::scale::scaled;
use crate::{Outcome, assert_bits, noise, softmax};

/// One of several graphs, some of which read the lengths.
fn record<'g>(g: &'g Graph<f32>, layouts: &[LayoutRef<'_>], which: usize) -> Node<'g, f32> {
    let (x, y, len) = (g.input(0), g.input(1), layouts[0].shape()[2]);
    match which {
        0 => (x * 0.5 + y).softmax(2),
        1 => softmax(x, 1) - g.input(1) * g.input(1),
        2 => x.layer_norm(2, 1e-5) * y + 1.0,
        3 => x.layer_norm(1, 1e-5) + y.rms_norm(0, 0.0),
        4 => (x * y).reduce_axes(Sum, &[2]) / len as f32 + 3.0,
        5 => (x - x.reduce_axes_keepdims(Mean, &[len % 3])).exp(),
        6 if len % 2 == 0 => x.reduce_axes_keepdims(Max, &[1]) + y,
        6 => x.reduce_axes(Max, &[1]) + y.reduce(Sum),
        7 => x.reduce_axes(Var { ddof: len % 2 }, &[2]),
        8 => x.slice(&s![.., .., ..;-1]) - y,
        9 => [x.tanh(), x.exp(), x * y][len % 3] + [x, y][len % 2],
        10 => x * len as f32 / (x * 3.0).reduce(Sum),
        _ => x.reduce_axes(Sum, [&[][..], &[64]][len % 2]),
    }
}

#[test]
fn a_program_for_new_lengths_is_the_one_that_compiling_gives() -> Outcome {
    let (data, rng, which) = (noise::<f32>(scaled(120_000, 400)), &mut Rng(5), Cell::new(0));
    let mut cache = ProgramCache::new(|g, layouts| Ok(record(g, layouts, which.get())));
    for round in 0..scaled(2400, 24) {
        if round % scaled(200, 2) == 0 {
            cache.clear();
            which.set(round / scaled(200, 2));
        }
        let lens =
            [0, 1, 2, 3, 3, 4, 5, 7, 16, 17, scaled(70, 8), scaled(2100, 9), scaled(30_000, 10)];
        let len = lens[rng.below(lens.len())] + rng.below(2);
        let shape = [
            1 + usize::from(rng.below(9) != 0),
            (2 + rng.below(4)).min(data.len() / 2 / len.max(1)),
            len,
        ];
        let count = shape.iter().product();
        let x = match rng.below(9) {
            0 => View::new(&data[..count], [shape[2], shape[1], shape[0]])?.transpose(),
            _ => View::new(&data[..count], shape)?,
        };
        let other = [1, 1, len + usize::from(rng.below(20) == 0)];
        let inputs = [x, View::new(&data[7..][..other[2]], other)?];

        let (g, layouts) = (Graph::new(), inputs.each_ref().map(AsLayout::as_layout));
        let fresh = g.compile(record(&g, &layouts, which.get()), &inputs);
        match (cache.program(&inputs), fresh) {
            (Ok(cached), Ok(fresh)) => {
                assert_eq!(
                    cached.scratch_len(),
                    fresh.scratch_len(),
                    "round {round}:\n{}\n{fresh}",
                    *cached
                );
                assert_eq!(cached.output_shape(), fresh.output_shape());
                assert_bits(
                    cached.run_to_tensor(&inputs)?.as_slice(),
                    fresh.run_to_tensor(&inputs)?.as_slice(),
                );
            }
            (cached, fresh) => assert_eq!(cached.err(), fresh.err(), "round {round}"),
        }
    }
    Ok(())
}
