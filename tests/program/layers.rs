//! Softmax and the normalisations, against plain loops in `f64`.

use stridekit::program::{Graph, Node};
use stridekit::{DynView, Error, View};

use crate::common::on_each_isa;
use crate::common::scale::scaled;
use crate::{Number, Outcome, assert_bits, evaluate, noise, numbers};

for_both_floats![
    layers_match_plain_loops_on_any_axis_with_the_same_bits_on_every_isa,
    masked_and_spoilt_rows_are_as_in_pytorch,
    a_constant_row_normalises_to_zero,
    neither_level_nor_scale_nor_an_outlier_costs_a_normalisation_accuracy,
    bad_axes_and_epsilons_are_refused_and_empty_rows_are_not,
];

const EPSILON: f64 = 1e-5;

struct Layer<T> {
    node: fn(Node<'_, T>, usize) -> Node<'_, T>,
    plain: fn(&[f64]) -> Vec<f64>,
}

/// It keeps its rounding errors.
fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    let (sum, lost) = terms.fold((0.0, 0.0), |(sum, lost): (f64, f64), term| {
        let (next, [large, small]) =
            (sum + term, if sum.abs() > term.abs() { [sum, term] } else { [term, sum] });
        (next, lost + (large - next + small))
    });
    sum + lost
}

fn log_softmax(row: &[f64]) -> Vec<f64> {
    let max = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total = sum(row.iter().map(|x| (x - max).exp())).ln();
    row.iter().map(|x| x - max - total).collect()
}

fn rms_norm(row: &[f64], epsilon: f64) -> Vec<f64> {
    let deviation = (sum(row.iter().map(|x| x * x)) / row.len() as f64 + epsilon).sqrt();
    row.iter().map(|x| x / deviation).collect()
}

fn centred(row: &[f64]) -> Vec<f64> {
    let rough = sum(row.iter().copied()) / row.len() as f64;
    let rest = sum(row.iter().map(|x| x - rough)) / row.len() as f64;
    row.iter().map(|x| x - rough - rest).collect()
}

fn layers<T: Number>() -> [Layer<T>; 4] {
    [
        Layer {
            node: |x, axis| x.softmax(axis),
            plain: |row| log_softmax(row).into_iter().map(f64::exp).collect(),
        },
        Layer { node: |x, axis| x.log_softmax(axis), plain: log_softmax },
        Layer {
            node: |x, axis| x.layer_norm(axis, T::of(EPSILON)),
            plain: |row| rms_norm(&centred(row), EPSILON),
        },
        Layer {
            node: |x, axis| x.rms_norm(axis, T::of(EPSILON)),
            plain: |row| rms_norm(row, EPSILON),
        },
    ]
}

/// The error counts from `floor`, or from the exact value if that is larger.
#[track_caller]
fn assert_close<T: Number>(actual: impl Iterator<Item = T>, exact: &[f64], floor: f64, what: &str) {
    let tolerance = if size_of::<T>() == 4 { 2e-6 } else { 1e-14 };
    for (at, (actual, exact)) in actual.zip(exact).enumerate() {
        let error = (actual.into() - exact).abs();
        assert!(
            error <= tolerance * exact.abs().max(floor),
            "{what}: element {at} is {actual:?}, not {exact}"
        );
    }
}

fn layers_match_plain_loops_on_any_axis_with_the_same_bits_on_every_isa<T: Number>() -> Outcome {
    let small = [[1, 1, 1], [3, 2, 5], [2, 1, 33], [1, 2, 67]];
    let large = [
        [17, 19, 31],
        [5, 70, 64],
        [2, 3, 197],
        [1, 9, 2049],
        [1, 2, 4160],
        [1, 1, 30_011],
        [2, 2100, 9],
    ];
    for shape in small.iter().chain(&large[..scaled(large.len(), 0)]) {
        let data = noise::<T>(shape.iter().product());
        let dense = View::new(&data, *shape)?;
        let views =
            [dense, View::new(&data, [shape[2], shape[0], shape[1]])?.permute([1, 2, 0])?.flip(1)?];
        for (x, axis) in views.into_iter().flat_map(|x| (0..3).map(move |axis| (x, axis))) {
            for (number, layer) in layers::<T>().into_iter().enumerate() {
                let run = || evaluate(&[x], |g| (layer.node)(g.input(0), axis)).unwrap();
                let results = run();
                on_each_isa(|_| assert_bits(&run(), &results));
                for (actual, row) in View::new(&results, *shape)?.lanes(axis)?.zip(x.lanes(axis)?) {
                    let exact = (layer.plain)(&Vec::from_iter(row.iter().map(|&x| x.into())));
                    let (floor, what) =
                        (number.min(1) as f64, format!("layer {number} of {shape:?} along {axis}"));
                    assert_close(actual.iter().copied(), &exact, floor, &what);
                }
            }
        }
    }
    Ok(())
}

fn masked_and_spoilt_rows_are_as_in_pytorch<T: Number>() -> Outcome {
    const INF: f64 = f64::INFINITY;
    const NAN: f64 = f64::NAN;
    // A row's first two elements and its others, and the same for its softmax.
    let cases = [
        ([7.0, 7.0, -INF], [0.5, 0.5, 0.0]),
        ([-INF, -1e30, -INF], [0.0, 1.0, 0.0]),
        ([3e38, -3e38, -1e9], [1.0, 0.0, 0.0]),
        ([-INF, -INF, -INF], [NAN; 3]),
        ([1.0, INF, 0.0], [NAN; 3]),
        ([NAN, 1.0, -INF], [NAN; 3]),
    ];
    for len in [3, 20, 100, scaled(40_000, 70)] {
        let row = |[a, b, rest]: [f64; 3]| {
            (0..len).map(move |at| T::of(*[a, b].get(at).unwrap_or(&rest)))
        };
        let (data, shares): (Vec<_>, Vec<_>) =
            cases.iter().flat_map(|case| row(case.0).zip(row(case.1))).unzip();
        let x = [View::new(&data, [cases.len(), len])?];
        on_each_isa(|_| {
            assert_bits(&evaluate(&x, |g| g.input(0).softmax(1)).unwrap(), &shares);
            assert_bits(&evaluate(&x, |g| crate::softmax(g.input(0), 1)).unwrap(), &shares);
            let logarithms = evaluate(&x, |g| g.input(0).log_softmax(1)).unwrap();
            assert_bits(&logarithms[len..][..2], &[-INF, 0.0]);
            assert!(logarithms[3 * len..].iter().all(|&x| x.into().is_nan()));
            for layer in &layers::<T>()[2..] {
                let normal = evaluate(&x, |g| (layer.node)(g.input(0), 1)).unwrap();
                assert!(normal[3 * len..].iter().all(|&x| x.into().is_nan()));
            }
        });
    }
    Ok(())
}

fn a_constant_row_normalises_to_zero<T: Number>() -> Outcome {
    let values = numbers::<T, 7>([0.0, 1013.3, 0.1, -273.15, 1e25, f32::MAX.into(), 1e-40]);
    for (len, epsilon) in [1, 3, 37, scaled(5001, 40)]
        .into_iter()
        .flat_map(|len| [(len, 0.0), (len, 1e-38), (len, EPSILON)])
    {
        let rows = View::new(&values, [7, 1])?.broadcast([7, len])?;
        for (x, axis) in [(rows.to_tensor()?, 1), (rows.transpose().to_tensor()?, 0)] {
            let results = evaluate(&[x], |g| g.input(0).layer_norm(axis, T::of(epsilon)))?;
            assert!(results.iter().all(|&x| x == T::of(0.0)), "{len} with {epsilon}");
        }
    }
    let zeros = [T::of(0.0); 40];
    assert_bits(
        &evaluate(&[View::new(&zeros, [40])?], |g| g.input(0).rms_norm(0, T::of(0.0)))?,
        &zeros,
    );
    Ok(())
}

fn neither_level_nor_scale_nor_an_outlier_costs_a_normalisation_accuracy<T: Number>() -> Outcome {
    let far = if size_of::<T>() == 4 { 2f64.powi(110) } else { 2f64.powi(1000) };
    for len in [2, 24, scaled(768, 33), scaled(100_000, 34)] {
        let cases = [
            (1e4, 1.0, 0.0),
            (-16e6, 1.0, 0.0),
            (0.0, far, 0.0),
            (5.0, 1.0 / far, 0.0),
            (1.0, 1.0, 3e4),
        ];
        for (level, scale, outlier) in cases {
            let mut row: Vec<f64> =
                noise::<f64>(len).into_iter().map(|x| T::of(level + x).into()).collect();
            row[0] = T::of(row[0] + outlier + 2.0).into();
            let data: Vec<T> = row.iter().map(|x| T::of(x * scale)).collect();
            let (x, what) =
                ([View::new(&data, [len])?], format!("{len} about {level}, by {scale:e}"));
            let layer = evaluate(&x, |g| g.input(0).layer_norm(0, T::of(0.0)))?;
            assert_close(layer.into_iter(), &rms_norm(&centred(&row), 0.0), 1.0, &what);
            let rms = evaluate(&x, |g| g.input(0).rms_norm(0, T::of(0.0)))?;
            assert_close(rms.into_iter(), &rms_norm(&row, 0.0), 0.0, &what);
        }
    }
    Ok(())
}

fn bad_axes_and_epsilons_are_refused_and_empty_rows_are_not<T: Number>() -> Outcome {
    let (data, graph) = (noise::<T>(6), Graph::<T>::new());
    let x = [DynView::new(&data, &[2, 3])?];
    for layer in layers::<T>() {
        assert_refused!(
            evaluate(&x, |g| (layer.node)(g.input(0), 2)),
            Error::AxisOutOfRange { axis: 2, rank: 2, .. }
        );
        for shape in [[2, 0], [0, 2]] {
            assert_eq!(
                evaluate::<T>(&[View::<T, 2>::new(&[], shape)?], |g| (layer.node)(g.input(0), 1))?,
                []
            );
        }
    }
    for epsilon in numbers::<T, 3>([-1e-5, f64::NAN, f64::INFINITY]) {
        for node in [graph.input(0).layer_norm(1, epsilon), graph.input(0).rms_norm(1, epsilon)] {
            assert!(graph.compile(node, &x).unwrap_err().to_string().contains("epsilon"));
        }
    }
    Ok(())
}
