//! Running sums, products and extremes.

use proptest::prelude::*;
use stridekit::reduce::{Max, Min, Prod, Sum};
use stridekit::scan::{Exclusive, Reverse, Scan};
use stridekit::{Element, Error, View};

use crate::common::geometry::Geometry;
use crate::common::numbers::Type;
use crate::common::numbers::Value::{self, Float};
use crate::common::oracle::Op;
use crate::common::reduction::Source;
use crate::common::scale::scaled;
use crate::common::selection::lanes;
use crate::common::strategy::{Recipe, config, recipe, shape};
use crate::common::{Buffer, GUARD, Rng, on_each_isa};

fn of<T: Element, S: Scan<T, Output: Default>>(op: S, values: &[T]) -> Vec<S::Output> {
    let mut results = vec![S::Output::default(); values.len()];
    View::new(values, [values.len()]).unwrap().scan_into(&mut results, op, 0).unwrap();
    results
}

/// The results of each lane. Panics if anything else was written.
fn results<T: Element>(
    src: &Source,
    scan: impl Scan<T>,
    output: Type,
    dst: &Geometry,
) -> Vec<Vec<Value>> {
    let (mut bytes, offsets) = (Buffer::filled(dst.end(), GUARD), dst.offsets());
    src.view::<T>().scan_into(&mut dst.view_mut(&mut bytes), scan, src.axes[0]).unwrap();
    let lane =
        |lane: Vec<usize>| lane.into_iter().map(|at| output.read(&bytes, offsets[at])).collect();
    let all = lanes(&dst.shape, src.axes[0]).into_iter().map(lane).collect();
    offsets.into_iter().for_each(|at| bytes[at..at + dst.size].fill(GUARD));
    assert!(bytes.iter().all(|&byte| byte == GUARD), "a scan of {src} wrote outside {dst:?}");
    all
}

/// Every result must be what the reduction may give for its elements, and have the bits that a lone dense lane gives.
fn check<T: Element>(
    src: &Source,
    scan: impl Scan<T>,
    op: Op,
    [exclusive, reverse]: [bool; 2],
    to: &Recipe,
) {
    let output = op.output(src.element);
    let dst = to.destination(output.size(), output.size(), &src.geometry.shape);
    let mut runs = Vec::new();
    on_each_isa(|_| runs.push(results(src, scan, output, &dst)));
    for (index, values) in src.outputs().enumerate() {
        let [alone, places] =
            [src.element, output].map(|number| Geometry::dense(number.size(), &[values.len()]));
        let alone = results(
            &Source::new(src.element, alone, &[0], &mut |_, at| values[at]),
            scan,
            output,
            &places,
        )
        .remove(0);
        assert!(
            runs.iter().all(|run| run[index].iter().zip(&alone).all(|(a, &b)| a.is(b))),
            "{op:?} of {src} into {dst:?}"
        );
        for at in (0..values.len()).filter(|at| index < 3 || at % 16 == 15) {
            let own = usize::from(!exclusive);
            let before = if reverse { &values[at + 1 - own..] } else { &values[..at + own] };
            let admitted = match op {
                Op::Min | Op::Max if before.is_empty() => {
                    alone[at] == src.element.limits()[usize::from(op == Op::Min)]
                }
                _ => op.expect(src.element, before).admits(alone[at]),
            };
            assert!(admitted, "{op:?} of {src} is {:?} at {at} of lane {index}", alone[at]);
        }
    }
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn any_layout_agrees_with_the_reduction(
        shape in shape(2500).prop_filter("has lanes", |shape| !shape.is_empty() && !shape.contains(&0)),
        (kind, seed) in (0..8usize, any::<u64>()),
        (from, to) in (recipe(), recipe()),
    ) {
        let rng = &mut Rng(seed);
        let element = [Type::F32, Type::F32, Type::F64, Type::F32, Type::F32, Type::U8, Type::I16, Type::I16][kind];
        let (axis, odds) = (rng.below(shape.len()), [300, usize::MAX >> 8][rng.below(2)].min(1 << 30));
        let geometry = from.source(element.size(), element.size(), &shape);
        let odd = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].map(Float);
        let src = &Source::new(element, geometry, &[axis], &mut |_, _| odd.get(rng.below(odds)).copied().unwrap_or(element.factor(rng)));
        match kind {
            0 => check::<f32>(src, Sum, Op::Sum, [false, false], &to),
            1 => check::<f32>(src, Reverse(Exclusive(Sum)), Op::Sum, [true, true], &to),
            2 => check::<f64>(src, Reverse(Sum), Op::Sum, [false, true], &to),
            3 => check::<f32>(src, Exclusive(Prod), Op::Prod, [true, false], &to),
            4 => check::<f32>(src, Exclusive(Reverse(Max)), Op::Max, [true, true], &to),
            5 => check::<u8>(src, Sum, Op::Sum, [false, false], &to),
            6 => check::<i16>(src, Exclusive(Min), Op::Min, [true, false], &to),
            _ => check::<i16>(src, Prod, Op::Prod, [false, false], &to),
        }
    }
}

#[test]
fn a_sum_keeps_its_bound_at_every_position() {
    let mut ones = vec![1f32; scaled(200_000, 1025)];
    ones[0] = 16_777_216.0;
    // No more than the first block can be lost.
    assert!(
        of(Sum, &ones).iter().zip(0..).all(|(&sum, at)| (f64::from(sum)
            - 16_777_216.0
            - f64::from(at))
        .abs()
            <= 34.0)
    );
    let tenths = of(Sum, &vec![0.1f32; scaled(3_000_000, 300)]);
    assert!(
        tenths.iter().zip(1..).all(|(&sum, count)| (f64::from(sum)
            / f64::from(count)
            / f64::from(0.1f32)
            - 1.0)
            .abs()
            < 1e-6)
    );
    assert_eq!(of(Reverse(Sum), &[1e9f32, 1.0, 2.0, 4.0]), [1e9, 7.0, 6.0, 4.0]);
}

#[test]
fn a_sum_of_probabilities_never_falls() {
    let mut rng = Rng(1);
    let weights = Vec::from_iter(
        (0..scaled(50_000, 300)).map(|_| (rng.signed_unit().powi(20) * rng.below(2) as f64) as f32),
    );
    let sums = of(Sum, &weights);
    assert!(sums.windows(2).zip(&weights[1..]).all(|(pair, &weight)| if weight == 0.0 {
        pair[1] == pair[0]
    } else {
        pair[1] >= pair[0]
    }));
    // Each addition rounds up, and the last to infinity.
    let step = 2f32.powi(104);
    let sums = of(Sum, &[[f32::MAX - 4.0 * step].as_slice(), &[0.51 * step; 5]].concat());
    assert!(sums.is_sorted() && sums[5].is_finite(), "{sums:?}");
    assert!(of(Sum, &[-0f32; 70]).iter().all(|sum| sum.is_sign_negative()));
}

#[test]
fn results_that_fit_survive_those_that_do_not() {
    const MAX: f32 = f32::MAX;
    assert_eq!(of(Sum, &[1e-40, MAX, MAX, -MAX, -MAX]), [1e-40, MAX, f32::INFINITY, MAX, 0.0]);
    let (large, small) = (2f32.powi(100), 2f32.powi(-100));
    let products = of(Prod, &[large, -large, small, small, small, small, large, large, 0.0]);
    assert_eq!(products, [large, f32::NEG_INFINITY, -large, -1.0, -small, 0.0, -small, -1.0, 0.0]);
    // The carry between blocks vanishes, and comes back.
    let halves = [vec![0.5f32; 200], vec![2.0; 200]].concat();
    assert_eq!(of(Prod, &halves)[399], 1.0);
}

#[test]
fn bad_input_is_refused_and_no_elements_are_not() -> Result<(), Error> {
    let (rows, mut out) = (View::new(&[1u8; 6], [2, 3])?, [7; 5]);
    assert!(matches!(rows.scan_into(&mut out, Sum, 1), Err(Error::LengthMismatch { .. })));
    assert!(matches!(rows.scan_into(&mut out, Sum, 2), Err(Error::AxisOutOfRange { .. })));
    assert_eq!(out, [7; 5]);
    #[cfg(feature = "alloc")]
    assert_eq!(rows.scan(Sum, 0)?.as_slice(), [1, 1, 1, 2, 2, 2]);
    View::<u8, 2>::new(&[], [0, 3])?.scan_into(&mut [], Exclusive(Sum), 0)
}
