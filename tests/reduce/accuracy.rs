//! Float sums, means and variances keep their documented bounds along any axis, at any length.

use crate::common::geometry::Geometry;
use crate::common::numbers::{Type, Value::Float};
use crate::common::oracle::Op;
use crate::common::reduction::{Case, Source};
use crate::common::{Rng, on_each_isa};
use stridekit::Error;
use stridekit::reduce::{Mean, Sum, Var};

fn run(op: Op, src: &Source, dst: &Geometry, bytes: &mut [u8]) -> Result<(), Error> {
    match (src.element, op) {
        (Type::F32, Op::Sum) => src.reduce::<f32, _>(Sum, dst, bytes),
        (Type::F64, Op::Sum) => src.reduce::<f64, _>(Sum, dst, bytes),
        (Type::F32, Op::Mean) => src.reduce::<f32, _>(Mean, dst, bytes),
        (Type::F32, Op::Var(ddof)) => src.reduce::<f32, _>(Var { ddof }, dst, bytes),
        other => panic!("this file does not test {other:?}"),
    }
}

/// Each is long enough that adding in turn would miss the bound.
const LONG: [Case; 8] = [
    (&[400_000], &[1], &[0]),
    (&[100_000], &[-3], &[0]),
    (&[20_000], &[17], &[0]),
    (&[20_000, 17], &[17, 1], &[0]),
    (&[20_000, 9], &[19, 2], &[0]),
    (&[60_000, 3], &[3, 1], &[0]),
    (&[3000, 33], &[35, 1], &[0, 1]),
    (&[30, 30, 30, 2], &[3000, 95, 3, 1], &[0, 1, 2, 3]),
];

fn check(element: Type, ops: &[Op], mut value: impl FnMut(usize) -> f64) {
    for (shape, strides, axes) in LONG {
        let geometry = Geometry::strided(element.size(), shape, strides);
        Source::new(element, geometry, axes, &mut |_, at| Float(value(at))).check(run, ops);
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn rounding_errors_of_one_sign_do_not_pile_up() {
    check(Type::F32, &[Op::Sum, Op::Mean], |_| 0.1);
    check(Type::F64, &[Op::Sum], |_| 0.1);
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn a_large_first_element_does_not_absorb_the_rest() {
    check(Type::F32, &[Op::Sum, Op::Mean], |at| if at == 0 { 2f64.powi(24) } else { 1.0 });
    check(Type::F64, &[Op::Sum], |at| if at == 0 { 2f64.powi(53) } else { 1.0 });
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn mixed_signs_and_magnitudes_keep_the_bound() {
    let mut rng = Rng(1);
    for element in Type::FLOATS {
        check(element, &[Op::Sum], |_| rng.signed_unit() * f64::from(1 << rng.below(30)));
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn variance_survives_a_mean_far_from_zero() {
    let mut rng = Rng(2);
    // A uniform deviate of ±√3 has a deviation of 1.
    for mean in [0.0, 1e4, -9876.54] {
        check(Type::F32, &[Op::Var(0)], |_| mean + rng.signed_unit() * 3f64.sqrt());
    }
    check(Type::F32, &[Op::Var(1)], |at| 1000.1 + if at % 2 == 0 { 0.1 } else { -0.1 });
}

#[test]
fn a_sum_down_columns_is_as_accurate_as_one_along_rows() {
    for strides in [[2, 1], [1, 1025], [100, 1]] {
        let geometry = Geometry::strided(4, &[1025, 2], &strides);
        let mut value = |_, at| Float(if at == 0 { 16_777_216.0 } else { 1.0 });
        let src = Source::new(Type::F32, geometry, &[0], &mut value);
        on_each_isa(|isa| {
            for sum in src.results(run, Op::Sum, &src.dense_destination(Op::Sum)).unwrap() {
                assert!((sum.float() - 16_778_240.0).abs() <= 167.0, "{isa}: {sum:?}");
            }
        });
    }
}

#[test]
#[cfg_attr(miri, ignore = "too large")]
fn a_sum_keeps_counting_past_the_precision_of_its_type() {
    let tenths = [0.1f32; 1000];
    let view = stridekit::View::new(&tenths, [1000]).unwrap().broadcast([20_000, 1000]).unwrap();
    let exact = f64::from(0.1f32) * 2e7;
    on_each_isa(|isa| {
        let sum = f64::from(view.reshape([20_000, 1000, 1, 1, 1, 1]).unwrap().reduce(Sum).unwrap());
        assert!((sum - exact).abs() <= 1e-5 * exact, "{isa}: {sum}");
    });
}
