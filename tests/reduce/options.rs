//! Both extremes at once, `bool`, and the wrappers around reductions, by every route.

use crate::common::geometry::{Geometry, RANK, extend};
use crate::common::numbers::Type;
use crate::common::numbers::Value::{self, Float, Int};
use crate::common::oracle::Op;
use crate::common::reduction::{Source, on_each_route, routes};
use crate::common::{Rng, on_each_isa};
use crate::of;
use stridekit::reduce::*;
use stridekit::{Error, View};

const NAN: f32 = f32::NAN;

fn gives(op: Op, all: &[Value], out: f32) -> bool {
    op.expect(Type::F32, all).admits(Float(out.into()))
}

fn numbers(all: &[Value]) -> Vec<Value> {
    all.iter().copied().filter(|x| !x.is_nan()).collect()
}

/// Few distinct values, so that extremes tie, with NaN in about half of the outputs.
fn tied(rng: &mut Rng, count: usize) -> Value {
    let rare = [f64::NAN, 3.0, 3.0, 3.0, -2.0, f64::NEG_INFINITY];
    Float(rare.get(rng.below(count + 6)).copied().unwrap_or([0.0, -0.0][rng.below(2)]))
}

/// NaN but for a few elements of each output, which include the worst infinity.
fn mostly_nan(rng: &mut Rng, count: usize) -> Value {
    let rare = [f64::NEG_INFINITY, f64::NEG_INFINITY, 1.5];
    Float(rare.get(rng.below(count + 3)).copied().unwrap_or(f64::NAN))
}

/// The first and the last position of the largest number.
fn peaks(all: &[Value]) -> [usize; 2] {
    let most = all.iter().map(|x| x.float()).fold(f64::NAN, f64::max);
    let is_peak = |x: &Value| x.float() == most;
    [all.iter().position(is_peak).unwrap(), all.iter().rposition(is_peak).unwrap()]
}

#[test]
fn min_max_gives_both_extremes() {
    on_each_route(Type::F32, tied, |src| {
        src.check_that::<f32, _>(MinMax, |[min, max], all| {
            gives(Op::Min, all, min) && gives(Op::Max, all, max)
        });
    });
    let byte = |rng: &mut Rng, count| {
        Int([0, 255, 7, 200].get(rng.below(count + 4)).copied().unwrap_or(128))
    };
    on_each_route(Type::U8, byte, |src| {
        src.check_that::<u8, _>(MinMax, |[min, max], all| {
            let all = all.iter().map(|x| x.int() as u8);
            (Some(min), Some(max)) == (all.clone().min(), all.max())
        });
    });
}

#[test]
fn skipping_nan_gives_the_extremes_of_the_rest() {
    for values in [tied, mostly_nan] {
        on_each_route(Type::F32, values, |src| {
            src.check_that::<f32, _>(SkipNan(MinMax), |[min, max], all| match &numbers(all)[..] {
                [] => min.is_nan() && max.is_nan(),
                rest => gives(Op::Min, rest, min) && gives(Op::Max, rest, max),
            });
            src.check_that::<f32, _>(Initial(SkipNan(Max), -1.0), |max, all| {
                gives(Op::Max, &[numbers(all), vec![Float(-1.0)]].concat(), max)
            });
        });
    }
}

/// Sources of `value`, but with -∞ at one place of each output, or nothing but NaN in the last.
fn searched(value: fn(&mut Rng, usize) -> Value, last_is_nan: bool, test: impl Fn(&Source)) {
    let mut rng = Rng(1);
    for (shape, strides, axes) in routes() {
        let geometry = Geometry::strided(4, shape, strides);
        let count: usize = axes.iter().map(|&axis| shape[axis]).product();
        let last = geometry.count() / count - 1;
        test(&Source::new(Type::F32, geometry, axes, &mut |output, at| match () {
            _ if last_is_nan && output == last => Float(f64::NAN),
            _ if at == Rng(output as u64).below(count) => Float(f64::NEG_INFINITY),
            _ => value(&mut rng, count),
        }));
    }
}

#[test]
fn skipping_nan_gives_the_position_among_the_rest() {
    for values in [tied, mostly_nan] {
        searched(values, false, |src| {
            // Where outputs share elements, one may have lost its number to another.
            if src.outputs().any(|all| numbers(all).is_empty()) {
                return assert_refused(src, SkipNan(ArgMax));
            }
            src.check_that::<f32, _>(SkipNan(ArgMax), |at, all| at == peaks(all)[0]);
            src.check_that::<f32, _>(Last(SkipNan(ArgMax)), |at, all| at == peaks(all)[1]);
        });
    }
}

fn assert_refused(src: &Source, op: impl Reduction<f32, Output = usize>) {
    let mut positions = vec![77; src.outputs().len()];
    let outcome = src.view().reduce_into(&mut positions, op, &src.axes);
    assert!(matches!(outcome, Err(Error::AllNan { .. })), "{src} gave {outcome:?}");
    assert!(positions.iter().all(|&at| at == 77), "{src} wrote a position");
}

#[test]
fn a_position_among_nothing_but_nan_is_refused_with_nothing_written() {
    searched(tied, true, |src| {
        assert_refused(src, SkipNan(ArgMax));
        assert_refused(src, Last(SkipNan(ArgMax)));
    });
    let error = View::new(&[NAN; 2], [2]).unwrap().reduce(SkipNan(ArgMax)).unwrap_err();
    assert_eq!(error.to_string(), "all 2 elements of a result are NaN, so it has no position");
}

#[test]
fn skipping_nan_gives_no_variance_where_ddof_leaves_no_freedom() {
    for values in [&[1.0, 2.0][..], &[1.0, NAN, 2.0], &[1e30, NAN, NAN, -1e30], &[NAN; 3]] {
        assert!(of(SkipNan(Var { ddof: 2 }), values).is_nan(), "{values:?}");
        assert!(of(SkipNan(Std { ddof: 2 }), values).is_nan(), "{values:?}");
    }
    assert!(of(SkipNan(Var { ddof: 2 }), &[1u8, 2]).is_nan());
    assert_eq!(of(SkipNan(Var { ddof: 1 }), &[1u8, 2]), 0.5);
}

#[test]
fn skipping_nan_gives_the_moments_of_the_rest() {
    let value = |rng: &mut Rng, _| {
        Float(if rng.below(3) == 0 { f64::NAN } else { 50.0 + rng.signed_unit() })
    };
    on_each_route(Type::F32, value, |src| {
        src.check_that::<f32, _>(SkipNan(Sum), |out, all| gives(Op::Sum, &numbers(all), out));
        src.check_that::<f32, _>(SkipNan(Mean), |out, all| gives(Op::Mean, &numbers(all), out));
        src.check_that::<f32, _>(SkipNan(Var { ddof: 1 }), |out, all| {
            gives(Op::Var(1), &numbers(all), out)
        });
    });
}

#[test]
fn skipping_nan_finds_a_peak_that_nan_would_beat() {
    let mut values = [1.0; 19];
    (values[2], values[5], values[17]) = (8.0, NAN, NAN);
    assert_eq!((of(SkipNan(Max), &values), of(SkipNan(ArgMax), &values)), (8.0, 2));
    assert_eq!((of(SkipNan(Min), &values), of(SkipNan(Prod), &values)), (1.0, 8.0));
    assert_eq!(of(SkipNan(Std { ddof: 0 }), &[1.0, NAN, 5.0]), 2.0);
    assert_eq!(of(SkipNan(MinMax), &[9u8, 4]), [4, 9]);
}

#[test]
fn only_nan_is_told_from_only_infinity() {
    assert!(of(SkipNan(Max), &[NAN, NAN]).is_nan());
    assert_eq!(of(SkipNan(Max), &[NAN, f32::NEG_INFINITY]), f32::NEG_INFINITY);
    assert_eq!(of(SkipNan(ArgMax), &[NAN, f32::NEG_INFINITY]), 1);
    assert_eq!((of(SkipNan(Sum), &[NAN]).to_bits(), of(SkipNan(Prod), &[NAN])), (0, 1.0));
}

#[test]
fn last_gives_the_last_tie_or_the_last_nan() {
    on_each_route(Type::F32, tied, |src| {
        src.check_that::<f32, _>(Last(ArgMax).index_as::<i64>(), |at, all| {
            at as usize == all.iter().rposition(|x| x.is_nan()).unwrap_or_else(|| peaks(all)[1])
        });
    });
    let byte = |rng: &mut Rng, count: usize| Int((rng.below(count / 3 + 2) != 0).into());
    on_each_route(Type::U8, byte, |src| {
        src.check_that::<u8, _>(Last(ArgMin).index_as::<u32>(), |at, all| {
            at as usize == all.iter().rposition(|&x| x == Int(0)).unwrap_or(all.len() - 1)
        });
    });
}

#[test]
#[cfg_attr(not(target_pointer_width = "64"), ignore = "every position fits u32")]
fn positions_that_may_not_fit_are_refused_with_nothing_written() {
    let huge = View::new(&[0u8], [1]).unwrap().broadcast([641, 6_700_417]).unwrap();
    let mut out = [7u32];
    let error = huge.reduce_into(&mut out, ArgMin.index_as::<u32>(), &[0, 1]).unwrap_err();
    assert!(matches!(error, Error::IndexOverflow { .. }));
    assert_eq!(
        error.to_string(),
        "the reduced axes have 4294967297 positions, and the index type ends at 4294967295"
    );
    assert_eq!(out, [7]);
}

#[test]
fn an_initial_value_joins_each_result_and_stands_for_an_empty_axis() {
    let rows = View::new(&[1u8, 2, 200, 100], [2, 2]).unwrap();
    let (mut bytes, mut sums) = ([0; 2], [0; 2]);
    rows.reduce_into(&mut bytes, Initial(Max, 50), &[1]).unwrap();
    assert_eq!(bytes, [50, 200]);
    rows.reduce_into(&mut bytes, Initial(Min, 50), &[1]).unwrap();
    assert_eq!(bytes, [1, 50]);
    rows.reduce_into(&mut sums, Initial(Sum, 1000), &[1]).unwrap();
    assert_eq!(sums, [1003, 1300]);

    let empty = View::<u8, 2>::new(&[], [2, 0]).unwrap();
    empty.reduce_into(&mut bytes, Initial(Max, 9), &[1]).unwrap();
    assert_eq!(bytes, [9, 9]);
    assert!(matches!(empty.reduce(MinMax), Err(Error::EmptyAxis { axis: 1, .. })));
    assert_eq!(of(Initial(SkipNan(Prod), 3.0), &[2.0, NAN]), 6.0);
    assert_eq!(of(Initial(SkipNan(Sum), 3.0), &[2.0, NAN]), 5.0);
}

#[test]
fn booleans_reduce_by_every_route() {
    let mut rng = Rng(1);
    for ((shape, strides, axes), usual) in
        routes().into_iter().flat_map(|case| [(case, false), (case, true)])
    {
        let geometry = Geometry::strided(1, shape, strides);
        let count: usize = axes.iter().map(|&axis| shape[axis]).product();
        let data: Vec<bool> =
            (0..geometry.end()).map(|_| usual ^ (rng.below(count + 1) == 0)).collect();
        let view =
            View::<_, RANK>::strided(&data, extend(shape, 1), extend(strides, 0), geometry.first())
                .unwrap();
        let mut order: Vec<_> = (0..geometry.shape.len()).collect();
        order.sort_by_key(|axis| axes.contains(axis));
        let offsets = geometry.permuted(&order).offsets();
        let expected: Vec<_> = offsets
            .chunks(count)
            .map(|lane| (lane.iter().all(|&at| data[at]), lane.iter().any(|&at| data[at])))
            .collect();
        on_each_isa(|isa| {
            let mut out = [(); 4].map(|()| vec![!usual; expected.len()]);
            view.reduce_into(&mut out[0], All, axes).unwrap();
            view.reduce_into(&mut out[1], Any, axes).unwrap();
            view.reduce_into(&mut out[2], Min, axes).unwrap();
            view.reduce_into(&mut out[3], Max, axes).unwrap();
            assert!(
                out[0].iter().copied().zip(out[1].clone()).eq(expected.clone()),
                "{isa}: {geometry:?}"
            );
            assert!(out[..2] == out[2..], "{isa}: {geometry:?}");
        });
    }
}

#[test]
fn no_booleans_are_all_true_and_none_true() {
    let none = View::<bool, 1>::new(&[], [0]).unwrap();
    assert_eq!((none.reduce(All), none.reduce(Any)), (Ok(true), Ok(false)));
    assert_eq!(
        (none.reduce(Initial(Min, false)), none.reduce(Initial(Max, true))),
        (Ok(false), Ok(true))
    );
    assert!(matches!(none.reduce(Max), Err(Error::EmptyAxis { axis: 0, .. })));
}
