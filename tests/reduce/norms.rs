//! Sums of squares, norms, standard deviations and `LogSumExp`, by every route.

use crate::common::Rng;
use crate::common::numbers::Type;
use crate::common::numbers::Value::{self, Float};
use crate::common::oracle::{Op, sum};
use crate::common::reduction::on_each_route;
use crate::of;
use stridekit::reduce::{L1, L2, LogSumExp, MeanSquares, Std, SumSquares};

fn total(values: &[Value], term: impl Fn(f64) -> f64) -> f64 {
    sum(values.iter().map(|x| term(x.float())))
}

fn near(actual: impl Into<f64>, expected: f64, tolerance: f64) -> bool {
    (actual.into() - expected).abs() <= tolerance * expected.abs()
}

#[test]
fn sums_of_squares_and_magnitudes_are_as_accurate_as_sums() {
    on_each_route(
        Type::F32,
        |rng, _| Float(rng.signed_unit() * 100.0),
        |src| {
            src.check_that::<f32, _>(SumSquares, |out, all| near(out, total(all, |x| x * x), 1e-5));
            src.check_that::<f32, _>(L1, |out, all| near(out, total(all, f64::abs), 1e-5));
            src.check_that::<f32, _>(MeanSquares, |out, all| {
                near(out, total(all, |x| x * x) / all.len() as f64, 1e-5)
            });
        },
    );
}

#[test]
fn integers_are_squared_and_made_positive_without_wrapping() {
    on_each_route(
        Type::I16,
        |rng, _| Value::Int([-32768, 32767, -3][rng.below(3)]),
        |src| {
            src.check_that::<i16, _>(L1, |out, all| near(out, total(all, f64::abs), 1e-5));
            src.check_that::<i16, _>(L2, |out, all| near(out, total(all, |x| x * x).sqrt(), 1e-5));
        },
    );
}

#[test]
fn a_norm_is_accurate_where_its_squares_overflow_or_vanish() {
    // Each output is dominated by one of these sizes, or by none.
    let value = |sizes: [f64; 3]| {
        move |rng: &mut Rng, count: usize| {
            let size = sizes.get(rng.below(2 * count + 2)).copied().unwrap_or(sizes[2]);
            Float(size * (2.0 + rng.signed_unit()))
        }
    };
    let exact = |all: &[Value]| {
        let most = all.iter().map(|x| x.float()).fold(0.0, f64::max);
        most * total(all, |x| (x / most).powi(2)).sqrt()
    };
    on_each_route(Type::F32, value([1e30, 1.0, 1e-30]), |src| {
        src.check_that::<f32, _>(L2, |out, all| near(out, exact(all), 1e-5));
    });
    on_each_route(Type::F64, value([1e300, 1.0, 1e-300]), |src| {
        src.check_that::<f64, _>(L2, |out, all| near(out, exact(all), 2e-14));
    });
}

#[test]
fn a_norm_reaches_the_ends_of_its_type() {
    assert_eq!(of(L2, &[3f32, -4.0]), 5.0);
    assert_eq!(of(L2, &[0.0, -f32::MAX]), f32::MAX);
    assert_eq!(of(L2, &[f32::MAX; 2]), f32::INFINITY);
    assert_eq!(of(L2, &[f32::from_bits(3), f32::from_bits(4)]), f32::from_bits(5));
    assert_eq!(of(L2, &[1.0, f32::NEG_INFINITY]), f32::INFINITY);
    assert!(of(L2, &[f32::INFINITY, f32::NAN]).is_nan());
}

fn log_sum_exp(all: &[Value]) -> (f64, f64) {
    let most = all.iter().map(|x| x.float()).fold(f64::MIN, f64::max);
    (most, total(all, |x| (x - most).exp()).ln())
}

#[test]
fn log_sum_exp_is_accurate_far_from_zero() {
    for (centre, spread) in [(0.0, 3.0), (1000.0, 60.0), (-1e4, 500.0)] {
        let value = |rng: &mut Rng, _| Float(centre + spread * rng.signed_unit());
        let admits = |out: f64, all: &[Value], bound: f64, epsilon: f64| {
            let (most, rest) = log_sum_exp(all);
            (out - most - rest).abs() <= bound + epsilon * out.abs()
        };
        on_each_route(Type::F32, value, |src| {
            src.check_that::<f32, _>(LogSumExp, |out, all| {
                admits(out.into(), all, 2e-5, f32::EPSILON.into())
            });
        });
        on_each_route(Type::F64, value, |src| {
            src.check_that::<f64, _>(LogSumExp, |out, all| admits(out, all, 1e-13, f64::EPSILON));
        });
    }
}

#[test]
fn log_sum_exp_passes_on_infinities_and_nan() {
    let (low, high) = (f32::NEG_INFINITY, f32::INFINITY);
    assert_eq!(of(LogSumExp, &[f32::MAX, f32::MAX, f32::MIN]), f32::MAX);
    assert_eq!(of(LogSumExp, &[low, 2.5, low]), 2.5);
    assert_eq!(of(LogSumExp, &[low, low]), low);
    assert_eq!(of(LogSumExp, &[high, low, high]), high);
    assert!(of(LogSumExp, &[high, f32::NAN]).is_nan());
}

#[test]
fn the_standard_deviation_is_the_root_of_the_variance() {
    on_each_route(
        Type::F32,
        |rng, _| Float(300.0 + rng.signed_unit()),
        |src| {
            src.check_that::<f32, _>(Std { ddof: 1 }, |out, all| {
                // qemu 7.2 gets s390x's instruction for a widening product wrong.
                let root = std::hint::black_box(f64::from(out));
                Op::Var(1).expect(Type::F32, all).admits(Float(root * root))
            });
        },
    );
}

#[test]
fn no_elements_give_positive_zero_nan_or_negative_infinity() {
    let none: &[f32] = &[];
    assert_eq!([of(SumSquares, none), of(L1, none), of(L2, none)].map(f32::to_bits), [0; 3]);
    assert_eq!(of(L1, &[-0f32]).to_bits(), 0);
    assert!(of(MeanSquares, none).is_nan() && of(Std { ddof: 0 }, none).is_nan());
    assert_eq!(of(LogSumExp, none), f32::NEG_INFINITY);
}
