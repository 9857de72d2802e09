//! What a graph means, and what is refused.

use stridekit::program::{Bounded, Graph, Input, ProgramCache, Unbounded};
use stridekit::reduce::{Initial, Max, Mean, SkipNan, Sum, Var};
use stridekit::{DynView, Error, Slice, View, ViewMut, s};

use crate::common::on_each_isa;
use crate::common::scale::scaled;
use crate::{Number, Outcome, assert_bits, evaluate, noise, numbers, softmax};

for_both_floats![
    softmax_and_layer_normalisation_match_plain_loops,
    nothing_is_reassociated_or_folded,
    long_chains_and_sums_of_products_round_at_every_step,
    reductions_keep_their_options_apart,
    the_defaults_hold_8_inputs_of_differing_ranks_and_64_nodes,
    unbounded_graphs_hold_any_number_of_inputs_nodes_and_axes,
    bad_graphs_are_refused_when_compiled,
    bad_arguments_are_refused_with_nothing_written,
    a_call_gives_what_a_run_gives,
    a_call_refuses_other_layouts,
];

#[test]
fn scalars_go_on_either_side_of_an_operator() -> Outcome {
    let x = [View::new(&[1f32, 4.0], [2])?];
    assert_eq!(evaluate(&x, |g| 1.0 + 8.0 / g.input(0) - 3.0 * g.input(0))?, [6.0, -9.0]);
    let assigned = evaluate(&x, |g| {
        let mut y = 10.0 - g.input(0);
        y += 3.0;
        y *= y;
        y -= g.input(0);
        y /= 2.0;
        y
    });
    assert_eq!(assigned?, [71.5, 38.5]);
    Ok(())
}

#[test]
fn a_literal_takes_the_type_of_the_graph() -> Outcome {
    let (single, double) = (Graph::<f32>::new(), Graph::<f64>::new());
    let x = [View::new(&[0.0], [1])?];
    assert_eq!(
        single.compile((0.5 * single.input(0)).exp(), &x)?.run_to_tensor(&x)?.as_slice(),
        [1.0]
    );
    let x = [View::new(&[0.0], [1])?];
    assert_eq!(
        double.compile((1.0 - double.input(0) * 0.5).ln(), &x)?.run_to_tensor(&x)?.as_slice(),
        [0.0]
    );

    let mut cache: ProgramCache<f32> =
        ProgramCache::new(|g, _| Ok((0.5 * g.input(0)).exp().max(2.0)));
    let mut dst = [0.0];
    cache.run(&[View::new(&[0.0], [1])?], &mut dst, &mut [0.0; 4])?;
    assert_eq!(dst, [2.0]);
    Ok(())
}

#[test]
fn the_mean_of_twenty_million_ones_is_one() -> Outcome {
    let ones = View::new(&[1f32], [1])?.broadcast([scaled(20_000_000, 200)])?;
    assert_eq!(evaluate(&[ones], |g| g.input(0).reduce(Mean))?, [1.0]);
    Ok(())
}

fn softmax_and_layer_normalisation_match_plain_loops<T: Number>() -> Outcome {
    let (rows, len) = scaled((70, 300), (2, 9));
    let (data, gains) = (noise::<T>(rows * len), noise::<T>(len));
    let (x, gain) = (View::new(&data, [rows, len])?, View::new(&gains, [len])?);
    let shares = evaluate(&[x], |g| softmax(g.input(0), 1))?;
    let normal = evaluate(&[&x as &dyn Input<T>, &gain], |g| {
        let x = g.input(0);
        let deviation = (x.reduce_axes_keepdims(Var { ddof: 0 }, &[1]) + T::of(1e-5)).sqrt();
        (x - x.reduce_axes_keepdims(Mean, &[1])) / deviation * g.input(1)
    })?;

    let tolerance = if size_of::<T>() == 4 { 2e-6 } else { 1e-14 };
    for at in 0..rows * len {
        let (row, x) = (data[at / len * len..][..len].iter().map(|&x| x.into()), data[at].into());
        let share = x.exp() / row.clone().map(f64::exp).sum::<f64>();
        assert!((shares[at].into() / share - 1.0).abs() < tolerance);
        let mean = row.clone().sum::<f64>() / len as f64;
        let variance = row.map(|x| (x - mean) * (x - mean)).sum::<f64>() / len as f64;
        let expected = (x - mean) / (variance + 1e-5).sqrt() * gains[at % len].into();
        assert!((normal[at].into() - expected).abs() < 4.0 * tolerance);
    }
    Ok(())
}

fn nothing_is_reassociated_or_folded<T: Number>() -> Outcome {
    let data = numbers::<T, 4>([1.0, -0.0, 2.0, 3.0]);
    let (all, of) = (View::new(&data, [4])?, T::of);
    let scalars = [0, 1, 2, 3].map(|at| all.index_axis(0, at).unwrap());
    assert_bits(&evaluate(&scalars, |g| g.input(0) + of(1e17) - of(1e17))?, &[0]);
    assert_bits(&evaluate(&scalars, |g| (g.input(2) * g.input(3) + of(5.0)) * of(10.0))?, &[110]);
    assert_bits(
        &evaluate(&scalars, |g| g.input(2) * g.input(3) + g.scalar(of(5.0)) * of(10.0))?,
        &[56],
    );
    // The two zeros are different constants, and neither is dropped.
    let apart =
        evaluate(&scalars, |g| (g.input(1) + of(0.0)).recip() - (g.input(1) + of(-0.0)).recip());
    assert_bits(&apart?, &[f64::INFINITY]);
    Ok(())
}

fn long_chains_and_sums_of_products_round_at_every_step<T: Number>() -> Outcome {
    /// More than a block, and no whole number of vectors.
    const LEN: usize = scaled(1109, 19);
    let (data, k) = (noise::<T>(LEN + 3), T::of(0.3));
    let inputs = [0, 1, 2, 3].map(|start| View::new(&data[start..][..LEN], [LEN]).unwrap());
    macro_rules! check {
        ($(|$p:ident, $q:ident, $r:ident, $s:ident| $expression:expr;)*) => {$(
            let actual = evaluate(&inputs, |g| {
                let [$p, $q, $r, $s] = [0, 1, 2, 3].map(|index| g.input(index));
                $expression
            });
            let one = |&[$p, $q, $r, $s]: &[T; 4]| $expression;
            let expected: Vec<T> = data.windows(4).map(|four| one(four.try_into().unwrap())).collect();
            assert_bits(&actual.unwrap(), &expected);
        )*};
    }
    on_each_isa(|_| {
        check! {
            |p, q, r, s| p * q - r * s;
            |p, q, r, _s| r - p * q;
            |p, _q, _r, _s| p * k + k;
            |p, q, _r, _s| p * q + p * q;
            |p, q, r, s| (p * q + r) / (s - p * q);
            |p, q, r, s| (p * q + r) * (p * q) - s;
            |p, q, r, s| -(p + q) + r * s + (p - r) * s;
            |p, q, _r, _s| (0..20).fold(p, |x, _| -x - q);
        }
    });
    Ok(())
}

fn reductions_keep_their_options_apart<T: Number>() -> Outcome {
    let data = numbers::<T, 4>([1.0, f64::NAN, 3.0, 5.0]);
    let x = [View::new(&data, [4])?];
    assert_bits(&evaluate(&x, |g| g.input(0).reduce(Max))?, &[f64::NAN]);
    let both = evaluate(&x, |g| g.input(0).reduce(SkipNan(Max)) + g.input(0).reduce(Max));
    assert_bits(&both?, &[f64::NAN]);
    let difference = evaluate(&x, |g| {
        let from = |initial| g.input(0).reduce(Initial(SkipNan(Max), T::of(initial)));
        let spread = |ddof| g.input(0).slice(&s![2..]).reduce(Var { ddof });
        (from(9.0) - from(0.0)) * T::of(10.0) + spread(1) - spread(0)
    });
    assert_bits(&difference?, &[41]);
    Ok(())
}

fn the_defaults_hold_8_inputs_of_differing_ranks_and_64_nodes<T: Number>() -> Outcome {
    let (one, graph) = ([T::of(1.0)], Graph::new());
    let views: Vec<_> = (0..9).map(|i| DynView::new(&one, &[1; 6][..i % 7]).unwrap()).collect();
    let sum = (1..8).fold(graph.input(0), |sum, i| sum + graph.input(i));
    let last = (15..64).fold(sum, |x, _| -x);
    let result = graph.compile(last, &views[..8])?.run_to_tensor(&views[..8])?;
    assert_eq!((result.shape(), result.as_slice()), (&[1; 6][..], &[T::of(-8.0)][..]));

    assert_refused!(
        graph.compile(last, &views),
        Error::Capacity { what: "inputs", capacity: 8, .. }
    );
    assert_refused!(
        graph.compile(last.abs().exp(), &views[..8]),
        Error::Capacity { what: "nodes", capacity: 64, .. }
    );
    assert!(graph.compile(sum, &views[..8]).is_ok(), "a full graph keeps its nodes");

    let small = Graph::<T, Bounded<1, 4, 2>>::default();
    assert_refused!(
        small.compile(small.input(0), &views[3..4]),
        Error::Capacity { what: "axes", capacity: 2, .. }
    );
    assert_refused!(
        small.compile(small.input(0).reshape(&[1; 3]), &views[..1]),
        Error::Capacity { what: "axes", .. }
    );
    Ok(())
}

fn unbounded_graphs_hold_any_number_of_inputs_nodes_and_axes<T: Number>() -> Outcome {
    let (data, graph) = (numbers::<T, 2>([1, 2]), Graph::<_, Unbounded>::default());
    let mut shape = [1; 64];
    shape[40] = 2;
    let count = scaled(10_000, 20);
    let views = vec![DynView::new(&data, &shape)?; count];
    // All the sums are alive at once.
    let sums: Vec<_> = (0..count).map(|i| graph.input(i).reduce_axes(Sum, &[40, 63])).collect();
    let total = sums.into_iter().rev().reduce(|total, sum| total + sum).unwrap();
    let result = graph.compile(total, &views)?.run_to_tensor(&views)?;
    assert_eq!((result.rank(), result.as_slice()), (62, &[T::of(3.0 * count as f64)][..]));
    assert_refused!(
        graph.compile(total.reshape(&[1; 65]), &views),
        Error::Capacity { capacity: 64, .. }
    );
    Ok(())
}

fn bad_graphs_are_refused_when_compiled<T: Number>() -> Outcome {
    let data = noise::<T>(6);
    let (graph, other) = (Graph::<T>::new(), Graph::new());
    let (x, y, foreign) = (graph.input(0), graph.input(1), other.input(0));
    let layouts = [View::new(&data, [2, 3])?, View::new(&data, [3, 2])?];
    let compile = |node| graph.compile(node, &layouts);

    assert_refused!(compile(x + y), Error::Broadcast { axis: 1, from: 2, to: 3, .. });
    assert_refused!(
        compile(x.broadcast(&[4, 3])),
        Error::Broadcast { axis: 0, from: 2, to: 4, .. }
    );
    assert_refused!(compile(graph.input(2)), Error::InputCount { expected: 3, actual: 2, .. });
    assert_refused!(compile(foreign), Error::ForeignNode { .. });
    assert_refused!(compile((x + foreign).exp() * x), Error::ForeignNode { .. });
    assert_refused!(compile(x.permute(&[0, 0])), Error::RepeatedAxis { axis: 0, .. });
    assert_refused!(compile(x.permute(&[0])), Error::RankMismatch { expected: 2, actual: 1, .. });
    assert_refused!(compile(x.slice(&[])), Error::RankMismatch { expected: 2, actual: 0, .. });
    assert_refused!(compile(x.slice(&[Slice::ALL; 3])), Error::RankMismatch { actual: 3, .. });
    assert_refused!(compile(x.slice(&s![.., ..;0])), Error::ZeroStep { axis: 1, .. });
    assert_refused!(compile(x.reshape(&[4])), Error::LengthMismatch { expected: 6, actual: 4, .. });
    assert_refused!(compile(x.reduce_axes(Sum, &[1, 1])), Error::RepeatedAxis { axis: 1, .. });
    for axis in [2, 64, usize::MAX] {
        assert_refused!(
            compile(x.reduce_axes(Sum, &[axis, 0])),
            Error::AxisOutOfRange { rank: 2, .. }
        );
    }
    assert_refused!(compile(x.slice(&s![.., ..0]).reduce(Max)), Error::EmptyAxis { axis: 1, .. });
    let (one, huge) = (graph.scalar(T::of(1.0)), 1 << (usize::BITS / 2));
    assert_refused!(
        compile(one.broadcast(&[huge, 1]) + one.broadcast(&[huge])),
        Error::Overflow { .. }
    );
    // None of those is needed for this.
    assert_eq!(compile(x + y.permute(&[1, 0]))?.output_shape(), [2, 3]);
    Ok(())
}

fn bad_arguments_are_refused_with_nothing_written<T: Number>() -> Outcome {
    let (data, graph) = (noise::<T>(8), Graph::new());
    let x = View::new(&data[..4], [2, 2])?;
    let program = graph.compile(softmax(graph.input(0), 1) + graph.input(1), &[x, x])?;
    let (needed, untouched) = (program.scratch_len(), T::of(7.0));
    let (mut dst, mut scratch) = ([untouched; 4], vec![untouched; needed]);

    let mut run = |inputs: &[&dyn Input<T>]| program.run(inputs, &mut dst, &mut scratch);
    assert_refused!(run(&[&x]), Error::InputCount { expected: 2, actual: 1, .. });
    assert_refused!(run(&[&x, &x, &x]), Error::InputCount { expected: 2, actual: 3, .. });
    assert_refused!(run(&[&x, &x.flip(1)?]), Error::LayoutMismatch { input: 1, axis: 1, .. });
    assert_refused!(
        run(&[&x.slice(s![..1, ..])?, &x]),
        Error::LayoutMismatch { input: 0, axis: 0, .. }
    );
    assert_refused!(
        run(&[&x, &x.insert_axis(2)?]),
        Error::LayoutMismatch { input: 1, axis: 2, .. }
    );
    let size = size_of::<T>();
    let mut message = |other: &dyn Input<T>| run(&[&x, other]).unwrap_err().to_string();
    assert_eq!(
        message(&x.flip(1)?),
        format!(
            "axis 1 of input 1 has a stride of -{size} bytes, and the program was compiled for {size}"
        )
    );
    assert_eq!(
        message(&x.slice(s![..1, ..])?),
        "axis 0 of input 1 has length 1, and the program was compiled for 2"
    );
    assert_eq!(
        message(&x.insert_axis(2)?),
        "input 1 has 3 axes, and the program was compiled for 2"
    );

    let short = program.run(&[x, x], &mut dst, &mut scratch[1..]);
    assert!(
        matches!(short, Err(Error::ScratchTooShort { expected, actual, .. }) if [expected, actual + 1] == [needed; 2])
    );
    assert_refused!(
        program.run(&[x, x], &mut dst[1..], &mut scratch),
        Error::LengthMismatch { expected: 4, actual: 3, .. }
    );
    let mut row = ViewMut::new(&mut dst, [1, 4])?;
    assert_refused!(
        program.run(&[x, x], &mut row, &mut scratch),
        Error::ShapeMismatch { axis: 1, .. }
    );
    assert!(dst.iter().chain(&scratch).all(|&x| x == untouched));
    Ok(())
}

fn a_call_gives_what_a_run_gives<T: Number>() -> Outcome {
    let (rows, columns) = scaled((40, 50), (4, 5));
    let data = noise::<T>(rows * columns);
    let x = [View::new(&data, [rows, columns])?.permute([1, 0])?];
    let inner = Graph::<_, Unbounded>::default();
    // The second result is a view, and counts as row-major once it has been returned.
    for output in [softmax(inner.input(0), 0), inner.input(0).slice(&s![1.., ..;-1])] {
        let program = inner.compile(output, &x)?;
        let alone = program.run_to_tensor(&x)?;
        assert_bits(&evaluate(&x, |g| g.call(&program, &[g.input(0)]))?, alone.as_slice());
        let sum = evaluate(&x, |g| g.call(&program, &[g.input(0)]).reduce(Sum))?;
        assert_bits(&sum, &[alone.view().reduce(Sum)?]);
    }
    Ok(())
}

fn a_call_refuses_other_layouts<T: Number>() -> Outcome {
    let (data, inner) = (noise::<T>(4), Graph::<T>::new());
    let x = [View::new(&data, [2, 2])?];
    let program = inner.compile(inner.input(1).exp(), &[x[0]; 2])?;
    let graph = Graph::new();
    let (plain, turned) = (graph.input(0), graph.input(0).permute(&[1, 0]));
    let call = |arguments: &[_]| graph.compile(graph.call(&program, arguments), &x);

    assert_refused!(call(&[plain, turned]), Error::LayoutMismatch { input: 1, axis: 0, .. });
    assert_refused!(call(&[turned, plain]), Error::LayoutMismatch { input: 0, axis: 0, .. });
    assert_refused!(call(&[plain]), Error::InputCount { expected: 2, actual: 1, .. });
    assert_refused!(call(&[plain, inner.input(0)]), Error::ForeignNode { .. });
    // A computed value is row-major. One that the program ignores is not computed.
    let steps = call(&[turned.tanh(), -turned])?.to_string();
    assert!(steps.contains("neg") && !steps.contains("tanh"), "{steps}");
    Ok(())
}
