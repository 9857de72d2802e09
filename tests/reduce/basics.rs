//! Every reduction of every type agrees with the oracle, by every route and instruction set.

use crate::common::Rng;
use crate::common::geometry::Geometry;
use crate::common::numbers::Type;
use crate::common::numbers::Value::{self, Float, Int};
use crate::common::oracle::Op;
use crate::common::reduction::{
    ACROSS, ALONG, BRIEF, Case, INTERLEAVED, POOLED, SINGLE, STAGED, Source,
};
use crate::common::scale::sample;
use crate::common::strategy::{config, recipe, shape};
use proptest::prelude::*;
use stridekit::reduce::{ArgMax, ArgMin, Max, Mean, Min, Prod, Sum, Var};
use stridekit::{Element, Error};

fn run(op: Op, src: &Source, dst: &Geometry, bytes: &mut [u8]) -> Result<(), Error> {
    let run = match src.element {
        Type::I8 => run_as::<i8>,
        Type::U8 => run_as::<u8>,
        Type::I16 => run_as::<i16>,
        Type::U16 => run_as::<u16>,
        Type::I32 => run_as::<i32>,
        Type::U32 => run_as::<u32>,
        Type::I64 => run_as::<i64>,
        Type::U64 => run_as::<u64>,
        Type::F32 => run_as::<f32>,
        Type::F64 => run_as::<f64>,
    };
    run(op, src, dst, bytes)
}

fn run_as<T: Element>(op: Op, src: &Source, dst: &Geometry, bytes: &mut [u8]) -> Result<(), Error> {
    match op {
        Op::Min => src.reduce::<T, _>(Min, dst, bytes),
        Op::Max => src.reduce::<T, _>(Max, dst, bytes),
        Op::ArgMin => src.reduce::<T, _>(ArgMin, dst, bytes),
        Op::ArgMax => src.reduce::<T, _>(ArgMax, dst, bytes),
        Op::Sum => src.reduce::<T, _>(Sum, dst, bytes),
        Op::Prod => src.reduce::<T, _>(Prod, dst, bytes),
        Op::Mean => src.reduce::<T, _>(Mean, dst, bytes),
        Op::Var(ddof) => src.reduce::<T, _>(Var { ddof }, dst, bytes),
    }
}

/// Mostly 5, with about three each of 4 and 6 in `count` elements: extremes that tie far apart.
fn rare_ties(rng: &mut Rng, count: usize) -> Value {
    Int([4, 6].get(rng.below(count / 3 + 3)).copied().unwrap_or(5))
}

fn reduced_count(shape: &[usize], axes: &[usize]) -> usize {
    axes.iter().map(|&axis| shape[axis]).product()
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn any_axes_of_any_layout_reduce_into_any_other(
        element in prop::sample::select(&Type::ALL[..]),
        shape in shape(6000),
        axes in prop::sample::subsequence(vec![0, 1, 2, 3, 4, 5], 1..=6).prop_shuffle(),
        (from, to) in (recipe(), recipe()),
        (ties, ddof, seed) in (any::<bool>(), 0..3usize, any::<u64>()),
    ) {
        let axes: Vec<usize> = axes.into_iter().filter(|&axis| axis < shape.len()).collect();
        let (mut rng, count) = (Rng(seed), reduced_count(&shape, &axes));
        let geometry = from.source(element.size(), element.size(), &shape);
        let src = Source::new(element, geometry, &axes, &mut |_, _| {
            if ties { rare_ties(&mut rng, count) } else { element.factor(&mut rng) }
        });
        let arithmetic = [Op::Sum, Op::Mean, Op::Var(ddof)];
        for op in Op::SELECTIONS.into_iter().chain(arithmetic).chain((!ties).then_some(Op::Prod)) {
            let size = op.output(element).size();
            src.check_into(run, op, &to.destination(size, size, &src.result_shape()));
        }
    }
}

proptest! {
    #![proptest_config(config(700))]

    #[test]
    fn any_windows_of_any_pixels_reduce_into_any_layout(
        element in prop::sample::select(&Type::ALL[..]),
        (rows, columns) in (1..6usize, prop_oneof![3 => 1..50usize, 1 => 50..if cfg!(miri) { 60 } else { 700usize }]),
        (channels, gap) in (prop_oneof![3 => 1..=4usize, 1 => 5..40usize], prop_oneof![5 => Just(0usize), 1 => 1..3usize]),
        ([height, width], step, pad) in ([1..=3usize, 1..=5], 1..=4usize, 0..3usize),
        (to, dense, seed) in (recipe(), any::<bool>(), any::<u64>()),
    ) {
        let (pixel, columns) = (channels + gap, columns.min(2000 / channels));
        let pitch = (columns * step + width) * pixel + pad;
        let strides = [step * pitch, step * pixel, 1, pitch, pixel].map(usize::cast_signed);
        let geometry = Geometry::strided(element.size(), &[rows, columns, channels, height, width], &strides);
        let mut rng = Rng(seed);
        let src = Source::new(element, geometry, &[3, 4], &mut |_, _| element.factor(&mut rng));
        for op in [Op::Max, Op::ArgMin, Op::Sum, Op::Mean, Op::Var(1)] {
            let size = op.output(element).size();
            let dst = if dense { src.dense_destination(op) } else { to.destination(size, size, &src.result_shape()) };
            src.check_into(run, op, &dst);
        }
    }
}

fn check_cases(cases: &[Case]) {
    let mut rng = Rng(1);
    // Miri takes only the smallest case that fills a vector.
    let size = |case: &&Case| case.0.iter().product::<usize>();
    let small = cases.iter().filter(|case| size(case) >= 32).min_by_key(size);
    for &(shape, strides, axes) in cases.iter().filter(|case| !cfg!(miri) || Some(*case) == small) {
        let count = reduced_count(shape, axes);
        for element in Type::ALL.into_iter().filter(|&x| !cfg!(miri) || x == Type::F32) {
            let source = |value: &mut dyn FnMut() -> Value| {
                let geometry = Geometry::strided(element.size(), shape, strides);
                Source::new(element, geometry, axes, &mut |_, _| value())
            };
            source(&mut || element.factor(&mut rng)).check(run, &Op::all());
            source(&mut || rare_ties(&mut rng, count))
                .check(run, &[Op::ArgMin, Op::ArgMax, Op::Sum]);
            if element.is_float() {
                let odd = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
                source(&mut || Float(odd.get(rng.below(count + 4)).copied().unwrap_or(1.0)))
                    .check(run, &Op::all());
            }
        }
    }
}

#[test]
fn adjacent_runs_reduce() {
    check_cases(ALONG);
}

#[test]
fn adjacent_columns_reduce() {
    check_cases(ACROSS);
}

#[test]
fn short_rows_and_spaced_columns_reduce() {
    check_cases(STAGED);
}

#[test]
fn pools_and_short_rows_reduce() {
    check_cases(POOLED);
}

#[test]
fn outputs_with_few_elements_reduce() {
    check_cases(BRIEF);
}

#[test]
fn interleaved_channels_reduce() {
    check_cases(INTERLEAVED);
}

#[test]
fn sparse_and_tiny_layouts_reduce() {
    check_cases(SINGLE);
}

/// Reduces runs of each length, in each kind of layout. Run `p` holds `value(position, p)`, so
/// that one call tries something at every position.
fn check_every_position(element: Type, ops: &[Op], value: impl Fn(usize, usize) -> Value) {
    for len in (0..=70).chain([131, 260]).filter(|&len| !cfg!(miri) || len == 5) {
        let n = len as isize;
        let layouts: [(&[usize], &[isize]); 4] = [
            (&[len, len], &[n, 1]),
            (&[len, len], &[n, -1]),
            (&[len, len], &[1, n + 64]),
            (&[len.div_ceil(3), len, 3], &[3 * n, 3, 1]),
        ];
        for (shape, strides) in layouts {
            let geometry = Geometry::strided(element.size(), shape, strides);
            Source::new(element, geometry, &[1], &mut |run, at| value(at, run)).check(run, ops);
        }
    }
}

#[test]
fn the_extreme_is_found_at_every_position() {
    for element in sample(Type::ALL, 2) {
        let [least, greatest] = element.limits();
        for (extreme, ops) in [(least, [Op::Min, Op::ArgMin]), (greatest, [Op::Max, Op::ArgMax])] {
            check_every_position(element, &ops, |at, p| if at == p { extreme } else { Int(5) });
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn the_first_of_tied_extremes_wins_at_every_position() {
    for element in [Type::U8, Type::I16, Type::F32, Type::I64] {
        check_every_position(element, &[Op::ArgMax], |at, p| Int((at >= p).into()));
        check_every_position(element, &[Op::ArgMin], |at, p| Int((at < p).into()));
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn a_nan_wins_at_every_position() {
    for element in Type::FLOATS {
        check_every_position(element, &Op::all(), |at, p| {
            Float(if at == p { [f64::NAN, -f64::NAN][p % 2] } else { [1.0, -1.0][at % 2] })
        });
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn the_first_nan_beats_infinities_and_later_nans() {
    for element in Type::FLOATS {
        check_every_position(element, &Op::SELECTIONS, |at, p| {
            let nan = at >= p && (at - p) % 5 == 0;
            Float(if nan { f64::NAN } else { element.limits()[at % 2].float() })
        });
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn a_lone_zero_of_the_other_sign_is_seen_at_every_position() {
    let ops = [Op::Min, Op::Max, Op::ArgMin, Op::ArgMax, Op::Sum, Op::Prod];
    for element in Type::FLOATS {
        for lone in [0.0, -0.0] {
            check_every_position(element, &ops, |at, p| Float(if at == p { lone } else { -lone }));
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn no_starting_value_leaks_into_a_run_of_limits() {
    let cases: [Case; 4] = [
        (&[3], &[1], &[0]),
        (&[3, 100], &[101, 1], &[0, 1]),
        (&[300, 40], &[70, 1], &[0]),
        (&[100, 3], &[3, 1], &[0]),
    ];
    for element in Type::ALL {
        for limit in element.limits() {
            for (shape, strides, axes) in cases {
                let geometry = Geometry::strided(element.size(), shape, strides);
                Source::new(element, geometry, axes, &mut |_, _| limit).check(run, &Op::all());
            }
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn long_runs_of_integer_limits_do_not_wrap_a_narrow_accumulator() {
    let cases: [Case; 4] = [
        (&[140_001], &[1], &[0]),
        (&[70_001], &[2], &[0]),
        (&[70_001, 2], &[2, 1], &[0]),
        (&[1030, 33], &[70, 1], &[0]),
    ];
    for element in Type::ALL.into_iter().filter(|element| !element.is_float()) {
        for limit in element.limits().into_iter().filter(|&limit| limit != Int(0)) {
            for (shape, strides, axes) in cases {
                let geometry = Geometry::strided(element.size(), shape, strides);
                Source::new(element, geometry, axes, &mut |_, _| limit)
                    .check(run, &[Op::Sum, Op::Mean]);
            }
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn positions_count_past_the_range_of_the_element_type() {
    let peaks = [127, 128, 255, 256, 32_767, 32_768, 65_535, 65_536, 66_000];
    for element in [Type::I8, Type::U8, Type::I16, Type::U16] {
        for (peak, strides) in peaks.into_iter().zip([[16, 1], [17, 1], [-17, 1]].iter().cycle()) {
            let geometry = Geometry::strided(element.size(), &[peak + 3, 16], strides);
            Source::new(element, geometry, &[0], &mut |column, at| {
                Int((at >= peak - column % 2).into())
            })
            .check(run, &[Op::ArgMax]);
        }
    }
}

fn results(element: Type, op: Op, values: &[f64], axes: &[usize]) -> Vec<Value> {
    let geometry = Geometry::dense(element.size(), &[values.len()]);
    let src = Source::new(element, geometry, axes, &mut |output, at| Float(values[output + at]));
    src.results(run, op, &src.dense_destination(op)).unwrap()
}

#[track_caller]
fn assert_f32(op: Op, values: &[f64], expected: Value) {
    crate::common::on_each_isa(|isa| {
        let actual = results(Type::F32, op, values, &[0])[0];
        assert!(actual.is(expected), "{isa}: {op:?} of {values:?} is {actual:?}");
    });
}

#[test]
fn extremes_of_negative_and_infinite_values_are_those_values() {
    assert_f32(Op::Max, &[-7.0, -2.5, -9.0], Float(-2.5));
    assert_f32(Op::Min, &[f64::INFINITY; 3], Float(f64::INFINITY));
    assert_f32(Op::ArgMin, &[f64::INFINITY; 3], Int(0));
    assert_f32(Op::Max, &[f64::NEG_INFINITY; 3], Float(f64::NEG_INFINITY));
}

#[test]
fn a_nan_beats_an_earlier_peak() {
    let mut values = [1.0; 19];
    (values[2], values[5], values[17]) = (8.0, f64::NAN, f64::NAN);
    assert_f32(Op::Max, &values, Float(f64::NAN));
    assert_f32(Op::Min, &values, Float(f64::NAN));
    assert_f32(Op::ArgMax, &values, Int(5));
    assert_f32(Op::ArgMin, &values, Int(5));
}

#[test]
fn zeros_are_ordered_as_values_and_tie_as_positions() {
    for zeros in [[-0.0, 0.0], [0.0, -0.0]] {
        assert_f32(Op::Max, &zeros, Float(0.0));
        assert_f32(Op::Min, &zeros, Float(-0.0));
        assert_f32(Op::ArgMax, &zeros, Int(0));
        assert_f32(Op::ArgMin, &zeros, Int(0));
    }
    assert_f32(Op::Sum, &[-0.0, -0.0], Float(0.0));
}

#[test]
fn variance_divides_by_the_count_less_ddof_but_never_by_less_than_zero() {
    let values = [30001.0, 30002.0, 30003.0, 30004.0];
    assert_f32(Op::Var(0), &values, Float(1.25));
    assert_f32(Op::Var(1), &values, Float(1.666_666_6_f32.into()));
    assert_f32(Op::Var(4), &values, Float(f64::INFINITY));
    assert_f32(Op::Var(usize::MAX), &values, Float(f64::INFINITY));
    assert_f32(Op::Var(1), &[3.0], Float(f64::NAN));
}

#[test]
fn a_variance_whose_squares_overflow_is_infinite_rather_than_wrong() {
    assert_f32(Op::Var(0), &[3e19, -3e19, 3e19, -3e19], Float(f64::INFINITY));
    let large = 2f64.powi(62);
    assert_f32(Op::Var(0), &[large, -large], Float(large * large));
}

#[test]
fn reducing_no_axes_copies() {
    let values = [-0.0, 0.0, 2.5, f64::NAN, f64::NEG_INFINITY].repeat(9);
    for op in [Op::Min, Op::Max, Op::Sum, Op::Prod, Op::Mean] {
        crate::common::on_each_isa(|isa| {
            let copy = results(Type::F32, op, &values, &[]);
            assert!(copy.iter().zip(&values).all(|(a, &b)| a.is(Float(b))), "{isa}: {op:?}");
        });
    }
}

#[test]
fn an_empty_axis_gives_the_identity_or_an_error() {
    let along = |axis, op| {
        let src = Source::new(Type::F32, Geometry::dense(4, &[3, 0]), &[axis], &mut |_, _| Int(0));
        src.results(run, op, &src.dense_destination(op))
    };
    for (op, value) in
        [(Op::Sum, 0.0), (Op::Prod, 1.0), (Op::Mean, f64::NAN), (Op::Var(0), f64::NAN)]
    {
        let all = along(1, op).unwrap();
        assert!(all.len() == 3 && all.iter().all(|x| x.is(Float(value))), "{op:?} gave {all:?}");
    }
    for op in Op::SELECTIONS {
        assert!(matches!(along(1, op), Err(Error::EmptyAxis { axis: 1, .. })));
        assert_eq!(along(0, op), Ok(vec![]));
    }
}
