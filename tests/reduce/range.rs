//! Finite elements whose exact result fits give it, whatever overflows or vanishes on the way.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Debug;

use proptest::prelude::*;
use stridekit::reduce::*;
use stridekit::{Element, View};

use crate::common::Rng;
use crate::common::geometry::Geometry;
use crate::common::numbers::Type;
use crate::common::numbers::Value::{self, Float, Int};
use crate::common::reduction::{Source, routes};
use crate::common::strategy::{config, recipe, shape};
use crate::exact::{Exact, Wide};
use crate::of;

const MAX: f32 = f32::MAX;
const NAN: f32 = f32::NAN;
const INFINITY: f32 = f32::INFINITY;
const VAR: Var = Var { ddof: 0 };
const STD: Std = Std { ddof: 0 };

#[test]
fn a_product_keeps_its_exponent() {
    assert_eq!(of(Prod, &std::array::from_fn::<f32, 64, _>(|i| i as f32)), 0.0);
    assert_eq!(of(Prod, &[1024f32, 1.0 / 1024.0].repeat(16)), 1.0);
    // Through the subnormals, where digits would go missing, and back.
    let (down, up) = (2f32.powi(-74), 2f32.powi(74));
    assert_eq!(of(Prod, &[1.234_567 * down, down, up, up]), 1.234_567);
    assert_eq!(of(Prod, &[f32::from_bits(1), 1.4, up, up]), 0.7);
    assert_eq!(of(Initial(Prod, up), &[down, down, down, up]), down);
    assert_eq!(of(SkipNan(Prod), &[up, NAN, up, -down]), -up);
    assert_eq!(of(Prod, &[[1e300f64; 3000], [0.0; 3000]].concat()), 0.0);
}

#[test]
fn no_elements_leave_nothing_to_redo() {
    assert_eq!(of(Initial(Prod, 1e-40), &[0f32; 0]), 1e-40);
    assert_eq!(of(Initial(Sum, INFINITY), &[0f32; 0]), INFINITY);
    assert_eq!(of(LogSumExp, &[0u8; 0]), -INFINITY);
    assert!(of(VAR, &[0f32; 0]).is_nan() && of(STD, &[0i64; 0]).is_nan());
}

#[test]
fn a_product_that_does_not_fit_is_a_signed_zero_or_infinity() {
    assert_eq!(of(Prod, &[2f32.powi(127), -2.0]), -INFINITY);
    assert_eq!(of(Prod, &[-1e-30f32; 101]).to_bits(), (-0f32).to_bits());
    assert_eq!(of(Prod, &[1e-30, 1e-30, INFINITY]), INFINITY);
    assert!(of(Prod, &[0.0, INFINITY]).is_nan() && of(Prod, &[1e-30, 1e-30, NAN]).is_nan());
}

#[test]
fn sums_and_means_pass_the_largest_number_on_their_way() {
    assert_eq!(of(Mean, &[2e38f32, 2e38]), 2e38);
    assert_eq!(of(SkipNan(Mean), &[2e38, NAN, 2e38]), 2e38);
    assert_eq!(of(Sum, &[MAX, MAX, -MAX, -MAX, 1e-30]), 1e-30);
    assert_eq!(of(Initial(Sum, -MAX), &[MAX, MAX]), MAX);
    for count in [2, 3, 7, 100, 5001] {
        assert_eq!(of(Sum, &[vec![MAX; count], vec![-MAX; count - 1]].concat()), MAX);
        assert!(of(Mean, &vec![f64::MIN; count]) / f64::MIN >= 1.0 - 1e-15);
        assert!(of(Mean, &vec![f64::MIN; count]).is_finite());
    }
    assert_eq!(of(MeanSquares, &[2f32.powi(64), 0.0]), 2f32.powi(127));
}

#[test]
fn infinite_elements_are_not_mistaken_for_overflow() {
    assert_eq!(of(Sum, &[MAX, MAX]), INFINITY);
    assert_eq!(of(Sum, &[MAX, MAX, -INFINITY]), -INFINITY);
    assert_eq!(of(SkipNan(Mean), &[MAX, NAN, MAX, -INFINITY]), -INFINITY);
    assert_eq!(of(Initial(Sum, INFINITY), &[-MAX, -MAX]), INFINITY);
    assert!(of(Sum, &[INFINITY, -INFINITY]).is_nan() && of(Mean, &[MAX, MAX, NAN]).is_nan());
    assert!(of(VAR, &[1.0, INFINITY]).is_nan() && of(SkipNan(STD), &[NAN, INFINITY]).is_nan());
}

#[test]
fn a_deviation_reaches_the_ends_of_its_type() {
    for size in [3e19, 3e-24, MAX, f32::from_bits(1)] {
        assert_eq!(of(STD, &[size, -size]), size);
        assert_eq!(of(SkipNan(STD), &[size, NAN, -size]), size);
    }
    assert_eq!(of(STD, &[1e-200, -1e-200]), 1e-200);
}

#[test]
fn equal_elements_have_no_variance() {
    for count in [1, 3, 39, 768, 1025, 70_001].into_iter().take(if cfg!(miri) { 3 } else { 6 }) {
        for value in [1e25, 1013.3, 0.1, -MAX, 1e-12, 1e-14, 1e-30, 1e-42, 0.0, -0.0] {
            assert_eq!(of(STD, &vec![value; count]).to_bits(), 0, "{count} of {value}");
            assert_eq!(of(SkipNan(VAR), &[NAN, value].repeat(count)), 0.0, "{count} of {value}");
            let sample = of(SkipNan(Std { ddof: 1 }), &[NAN, value].repeat(count));
            assert!(if count > 1 { sample == 0.0 } else { sample.is_nan() }, "{count} of {value}");
            assert_eq!(of(VAR, &vec![f64::from(value) * 0.7; count]), 0.0, "{count} of {value}");
        }
        assert_eq!(of(STD, &[0f32, -0.0].repeat(count)).to_bits(), 0);
        assert_eq!(of(VAR, &vec![u64::MAX - 6; count]), 0.0);
    }
}

#[test]
fn integers_are_centred_before_they_are_rounded() {
    let times = [0, 10, 20, 30].map(|ns| 1_800_000_000_000_000_000i64 + ns);
    assert_eq!((of(VAR, &times), of(SkipNan(VAR), &times.map(|ns| -ns))), (125.0, 125.0));
    assert_eq!(of(STD, &[u64::MAX, u64::MAX - 2]), 1.0);
    assert_eq!(of(STD, &[i64::MIN, i64::MAX]), 2f64.powi(63));
    assert_eq!(of(VAR, &[-1i64, 0]), 0.25);
}

#[test]
fn squares_that_each_vanish_still_add_up() {
    assert_eq!(of(SumSquares, &[2f32.powi(-76); 4096]), f32::from_bits(1 << 9));
    assert_eq!([of(L2, &[0f32; 70]), of(SumSquares, &[-0f32, 0.0])].map(f32::to_bits), [0; 2]);
}

#[test]
fn log_sum_exp_keeps_what_is_small_beside_its_maximum() {
    for gap in [1e-3f32, 5.0, 20.0, 80.0, 100.0] {
        let exact = (-f64::from(gap)).exp().ln_1p();
        let actual = f64::from(of(LogSumExp, &[0.0, -gap]));
        assert!((actual - exact).abs() <= 2e-5 * exact + 1.5e-45, "{gap}: {actual}");
    }
    let many = f64::from(of(LogSumExp, &[vec![-110f32; 3000], vec![0.0]].concat()));
    assert!((many - 3000.0 * (-110f64).exp()).abs() <= 1.5e-45, "{many}");
    assert!((of(LogSumExp, &[-700f64, 0.0]) / (-700f64).exp() - 1.0).abs() <= 1e-13);
    assert_eq!(of(LogSumExp, &[0.0, -1000.0, -INFINITY, -MAX]), 0.0);
    assert_eq!(of(LogSumExp, &[vec![0.0], [f64::MIN, -1000.0].repeat(3000)].concat()), 0.0);
}

/// Element `at` of the `count` in the output that `seed` stands for, each of which has a style.
fn float(element: Type, seed: u64, at: usize, count: usize) -> Value {
    let (least, most, digits) =
        if element == Type::F32 { (-149, 127, 24) } else { (-1074, 1023, 53) };
    let anywhere = |rng: &mut Rng| least + rng.below((most - least + 1) as usize) as i32;
    let number = |rng: &mut Rng, exponent: i32| {
        let fraction = 1.0 + rng.signed_unit().abs() * 0.999;
        libm::scalbn(fraction.copysign(rng.signed_unit()), exponent.clamp(least, most))
    };
    let (mut output, mut own) = (Rng(seed), Rng(seed ^ Rng(at as u64).bits()));
    let edges = [least, least + digits, least / 2, (least + digits) / 2, 0, most / 2, most];
    let size = match edges.get(output.below(10)) {
        Some(edge) => edge + output.below(9) as i32 - 4,
        None => anywhere(&mut output),
    };
    let (shared, half) = (number(&mut output, size.min(most - 1)), count / 2);
    // The first half of the elements pairs off with the second.
    let mut pair = Rng(seed ^ Rng((at % half.max(1)) as u64).bits());
    Float(match output.below(8) {
        0 => {
            let exponent = anywhere(&mut own);
            number(&mut own, exponent)
        }
        1 => number(&mut own, size),
        2 => number(&mut own, size).abs(),
        3 => shared,
        4 => {
            let places = own.below(2 << output.below(12))
                * usize::from(own.below(count) < 9 || seed & 1 == 0);
            shared * (1.0 + libm::scalbn(places as f64, 1 - digits))
        }
        5 if own.below(count) < 2 => number(&mut own, size),
        5 => 0.0,
        _ if at == 2 * half => shared,
        6 => number(&mut pair, size) * if at < half { 1.0 } else { -1.0 },
        _ => number(&mut pair, size.clamp(1 - most, most - 1)).powi(if at < half { 1 } else { -1 }),
    })
}

/// Within a span of any width, at any distance from zero.
fn integer(element: Type, seed: u64, at: usize, _: usize) -> Value {
    let (mut output, mut own) = (Rng(seed), Rng(seed ^ Rng(at as u64).bits()));
    let [least, most] = element.limits().map(Value::int);
    let bits = 8 * element.size();
    let anywhere = |rng: &mut Rng| least + (i128::from(rng.bits()) >> (64 - bits));
    let start = anywhere(&mut output) >> [0, output.below(bits)][output.below(2)];
    let offset = (anywhere(&mut own) - (least + most) / 2) >> output.below(bits + 1);
    Int((start + offset).clamp(least, most))
}

/// Holds reductions to the manual's bounds, on every instruction set.
struct Check<'a> {
    src: &'a Source,
    known: RefCell<HashMap<*const Value, Exact>>,
}

/// A result, its bound as a fraction for `f32` and for `f64`, and what that is a fraction of.
type Expected = (Wide, [f64; 2], Wide);

const SUM: [f64; 2] = [1e-5, 2e-14];
const SPREAD: [f64; 2] = [1e-4, 2e-13];

fn relative(result: Wide, bound: [f64; 2]) -> Expected {
    (result, bound, result)
}

fn sum(exact: Exact) -> Expected {
    (exact.sum, SUM, exact.magnitudes)
}

fn mean(exact: Exact) -> Expected {
    (exact.sum.times(1.0 / exact.count), SUM, exact.magnitudes.times(1.0 / exact.count))
}

fn product(exact: Exact) -> Expected {
    relative(exact.product, [6e-8, 1.2e-16].map(|each| each * (exact.count + 1.0)))
}

fn variance(exact: Exact) -> Expected {
    relative(exact.spread.times(1.0 / exact.count), SPREAD)
}

fn deviation(exact: Exact) -> Expected {
    relative(variance(exact).0.root(), SPREAD)
}

fn sample_variance(exact: Exact) -> Expected {
    relative(exact.spread.times(1.0 / (exact.count - 1.0)), SPREAD)
}

impl Check<'_> {
    #[track_caller]
    fn that<T: Element, Op>(&self, op: Op, expect: fn(Exact) -> Expected)
    where
        Op: Reduction<T, Output: Default + Debug + Into<f64>>,
    {
        let width = usize::from(size_of::<Op::Output>() == size_of::<f64>());
        self.src.check_that::<T, Op>(op, |actual, all| {
            let mut known = self.known.borrow_mut();
            let (result, bound, scale) =
                expect(*known.entry(all.as_ptr()).or_insert_with(|| Exact::of(all)));
            result.admits(
                actual.into(),
                scale.times(bound[width]),
                bound[width],
                Type::FLOATS[width],
            )
        });
    }

    /// In one pass, and in pieces of random lengths.
    #[track_caller]
    fn stats<T: Element<Real: Into<f64>>>(
        &self,
        element: fn(Value) -> T,
        sum_of: fn(T::Sum) -> Value,
    ) {
        let width = usize::from(size_of::<T::Real>() == size_of::<f64>());
        self.src.check_that::<T, _>(Stats, |whole, all| {
            let exact =
                *self.known.borrow_mut().entry(all.as_ptr()).or_insert_with(|| Exact::of(all));
            let (elements, mut rng) =
                (Vec::from_iter(all.iter().map(|&x| element(x))), Rng(all.len() as u64));
            let (mut halves, mut rest) = ([Running::new(); 2], &elements[..]);
            while let Some(piece) =
                rest.split_off(..rng.below(rest.len().min(all.len() / 3 + 1)) + 1)
            {
                halves[rng.below(2)].add(&View::new(piece, [piece.len()]).unwrap()).unwrap();
            }
            let [mut pieces, other] = halves;
            pieces.merge(&other).unwrap();
            let admits = |actual: f64, (result, bound, scale): Expected| {
                result.admits(actual, scale.times(bound[width]), bound[width], Type::FLOATS[width])
            };
            [whole, pieces.finish().unwrap()].into_iter().all(|stats| {
                let summed = match sum_of(stats.sum) {
                    Float(actual) => admits(actual, sum(exact)),
                    Int(actual) => {
                        actual as u64 == all.iter().map(|x| x.int()).sum::<i128>() as u64
                    }
                };
                summed
                    && admits(stats.mean.into(), mean(exact))
                    && admits(stats.variance.into(), variance(exact))
                    && admits(stats.std.into(), deviation(exact))
                    && stats.count == all.len() as u64
                    && elements.iter().all(|x| (stats.min..=stats.max).contains(x))
                    && [stats.min, stats.max].iter().all(|extreme| elements.contains(extreme))
            })
        });
    }

    fn spreads<T: Element<Real: Default + Into<f64>>>(&self) {
        self.that::<T, _>(VAR, variance);
        self.that::<T, _>(STD, deviation);
        self.that::<T, _>(Var { ddof: 1 }, sample_variance);
    }

    fn floats<T: Element<Sum = T, Real = T> + Default + Into<f64>>(&self) {
        self.spreads::<T>();
        self.that::<T, _>(Sum, sum);
        self.that::<T, _>(Mean, mean);
        self.that::<T, _>(Prod, product);
        self.that::<T, _>(SumSquares, |exact| relative(exact.squares, SUM));
        self.that::<T, _>(MeanSquares, |exact| {
            relative(exact.squares.times(1.0 / exact.count), SUM)
        });
        self.that::<T, _>(L2, |exact| relative(exact.squares.root(), SUM));
    }
}

/// The element types, and whether some elements are NaN.
const KINDS: [(Type, bool); 8] = [
    (Type::F32, false),
    (Type::F64, false),
    (Type::F32, true),
    (Type::I64, false),
    (Type::F64, true),
    (Type::U64, false),
    (Type::U32, false),
    (Type::I16, false),
];

fn check((element, holes): (Type, bool), geometry: Geometry, axes: &[usize], seed: u64) {
    let count = axes.iter().map(|&axis| geometry.shape[axis]).product();
    let (value, mut rng) = (if element.is_float() { float } else { integer }, Rng(seed));
    let src = Source::new(element, geometry, axes, &mut |output, at| match rng.below(8) {
        0 if holes => Float(f64::NAN),
        _ => value(element, Rng(seed ^ output as u64).bits(), at, count),
    });
    let check = Check { src: &src, known: RefCell::default() };
    match element {
        Type::F64 if holes => check.that::<f64, _>(SkipNan(STD), deviation),
        _ if holes => {
            check.that::<f32, _>(SkipNan(Sum), sum);
            check.that::<f32, _>(SkipNan(Mean), mean);
            check.that::<f32, _>(SkipNan(Prod), product);
            check.that::<f32, _>(SkipNan(VAR), variance);
            check.that::<f32, _>(SkipNan(STD), deviation);
        }
        Type::F32 => {
            check.floats::<f32>();
            check.stats(|x| x.float() as f32, |sum| Float(sum.into()));
            check.that::<f32, _>(L1, |exact| relative(exact.magnitudes, SUM));
        }
        Type::F64 => {
            check.floats::<f64>();
            check.stats(Value::float, Float);
        }
        Type::I64 => {
            check.spreads::<i64>();
            check.stats(|x| x.int() as i64, |sum| Int(sum.into()));
            check.that::<i64, _>(Mean, mean);
        }
        Type::U64 => {
            check.spreads::<u64>();
            check.stats(|x| x.int() as u64, |sum| Int(sum.into()));
        }
        Type::U32 => check.spreads::<u32>(),
        _ => {
            check.spreads::<i16>();
            check.that::<i16, _>(L2, |exact| relative(exact.squares.root(), SUM));
        }
    }
}

#[test]
fn every_route_agrees_with_exact_arithmetic() {
    let mut rng = Rng(1);
    for (shape, strides, axes) in routes() {
        for kind in &KINDS[..4] {
            check(*kind, Geometry::strided(kind.0.size(), shape, strides), axes, rng.bits());
        }
    }
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn any_layout_agrees_with_exact_arithmetic(
        kind in prop::sample::select(&KINDS[..]),
        shape in shape(600),
        axes in prop::sample::subsequence(vec![0, 1, 2, 3, 4, 5], 2..=6),
        from in recipe(),
        seed in any::<u64>(),
    ) {
        let axes: Vec<usize> = axes.into_iter().filter(|&axis| axis < shape.len()).collect();
        let shape: Vec<usize> = shape.iter().map(|&len| len.max(1)).collect();
        check(kind, from.source(kind.0.size(), kind.0.size(), &shape), &axes, seed);
    }
}
