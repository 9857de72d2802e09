//! A float reduction's bits depend on the values and the source layout, and on nothing else.

use crate::common::geometry::Geometry;
use crate::common::numbers::{Type, Value};
use crate::common::oracle::Op;
use crate::common::reduction::{Source, routes};
use crate::common::strategy::{config, recipe, shape};
use crate::common::{Rng, on_each_isa};
use proptest::prelude::*;
use stridekit::Error;
use stridekit::reduce::{Prod, Sum, Var};

/// `Var` runs `Mean` first, so these cover every kernel that rounds.
const ROUNDING: [(Type, Op); 4] =
    [(Type::F32, Op::Sum), (Type::F64, Op::Sum), (Type::F32, Op::Prod), (Type::F32, Op::Var(0))];

fn run(op: Op, src: &Source, dst: &Geometry, bytes: &mut [u8]) -> Result<(), Error> {
    match (src.element, op) {
        (Type::F32, Op::Sum) => src.reduce::<f32, _>(Sum, dst, bytes),
        (Type::F64, Op::Sum) => src.reduce::<f64, _>(Sum, dst, bytes),
        (Type::F32, Op::Prod) => src.reduce::<f32, _>(Prod, dst, bytes),
        (Type::F32, Op::Var(ddof)) => src.reduce::<f32, _>(Var { ddof }, dst, bytes),
        other => panic!("this file does not test {other:?}"),
    }
}

/// The same values for the same shape, wherever they lie.
fn source(element: Type, geometry: Geometry, axes: &[usize]) -> Source {
    let mut rng = Rng(1);
    Source::new(element, geometry, axes, &mut |_, _| element.factor(&mut rng))
}

fn dense_results(src: &Source, op: Op) -> Vec<Value> {
    src.results(run, op, &src.dense_destination(op)).unwrap()
}

fn assert_gives(expected: &[Value], src: &Source, op: Op, dst: &Geometry) {
    on_each_isa(|isa| {
        let actual = src.results(run, op, dst).unwrap();
        let same = actual.iter().zip(expected).all(|(a, &b)| a.is(b));
        assert!(same, "{isa}: {op:?} of {src} into {dst:?} changed");
    });
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn address_destination_and_order_of_axes_change_nothing(
        (element, op) in prop::sample::select(&ROUNDING[..]),
        shape in shape(10_000),
        axes in prop::sample::subsequence(vec![0, 1, 2, 3, 4, 5], 2..=5),
        (from, to) in (recipe(), recipe()),
    ) {
        let mut axes: Vec<usize> = axes.into_iter().filter(|&axis| axis < shape.len()).collect();
        let size = element.size();
        let geometry = from.source(size, size, &shape);
        let expected = dense_results(&source(element, geometry.clone().after(0), &axes), op);

        axes.reverse();
        let src = source(element, geometry, &axes);
        assert_gives(&expected, &src, op, &to.destination(size, size, &src.result_shape()));
    }
}

#[test]
fn no_route_depends_on_alignment() {
    for (shape, strides, axes) in routes() {
        for (element, op) in ROUNDING {
            let geometry = Geometry::strided(element.size(), shape, strides);
            let expected = dense_results(&source(element, geometry.clone(), axes), op);
            for lead in [element.size(), 16, 64 - element.size()] {
                let src = source(element, geometry.clone().after(lead), axes);
                let mut dst = src.dense_destination(op).after(lead);
                dst.strides.iter_mut().for_each(|stride| *stride *= -2);
                assert_gives(&expected, &src, op, &dst);
            }
        }
    }
}

/// Every target must reach this digest. A release may change the order of operations, and then the
/// digest too.
#[test]
#[cfg_attr(miri, ignore = "too large")]
fn every_target_gives_the_same_bits() {
    let mut digest = 0u64;
    for (shape, strides, axes) in routes() {
        for (element, op) in ROUNDING {
            let src = source(element, Geometry::strided(element.size(), shape, strides), axes);
            for result in dense_results(&src, op) {
                digest = Rng(digest ^ result.float().to_bits()).bits();
            }
        }
    }
    assert_eq!(digest, 11_608_400_852_955_920_063);
}
