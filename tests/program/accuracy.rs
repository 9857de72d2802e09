//! How far each function is from libm's, and what it gives at the edges.

use stridekit::View;
use stridekit::program::Node;

use crate::common::scale::scaled;
use crate::common::{Rng, on_each_isa};
use crate::{Number, Outcome, assert_bits, bits, evaluate, numbers};

for_both_floats![functions_keep_their_bounds_on_every_isa, limits_follow_ieee_754];

struct Function<T> {
    name: &'static str,
    node: fn(Node<'_, T>) -> Node<'_, T>,
    libm: fn(f64) -> f64,
    /// The documented distance from libm's result.
    ulps: f64,
}

fn functions<T: Number>() -> [Function<T>; 7] {
    let sigmoid = |x: f64| libm::exp(x.min(0.0)) / (1.0 + libm::exp(-x.abs()));
    [
        Function { name: "sqrt", node: |x| x.sqrt(), libm: libm::sqrt, ulps: 0.5 },
        Function { name: "recip", node: |x| x.recip(), libm: |x| 1.0 / x, ulps: 0.5 },
        Function { name: "exp", node: |x| x.exp(), libm: libm::exp, ulps: 1.1 },
        Function { name: "ln", node: |x| x.ln(), libm: libm::log, ulps: 1.0 },
        Function { name: "log2", node: |x| x.log2(), libm: libm::log2, ulps: 2.0 },
        Function { name: "tanh", node: |x| x.tanh(), libm: libm::tanh, ulps: 4.0 },
        Function { name: "sigmoid", node: |x| x.sigmoid(), libm: sigmoid, ulps: 3.0 },
    ]
}

/// The distance from `exact`, in units of the last place that it has as a `T`.
fn ulps<T: Number>(actual: T, exact: f64) -> f64 {
    let rounded: f64 = T::of(exact).into();
    if !rounded.is_finite() || !actual.into().is_finite() {
        return if bits(actual) == bits(T::of(exact)) { 0.0 } else { f64::INFINITY };
    }
    let (digits, least) = if size_of::<T>() == 4 { (24, -149) } else { (53, -1074) };
    let exponent = if exact == 0.0 { least } else { (libm::frexp(exact).1 - digits).max(least) };
    libm::scalbn((actual.into() - exact).abs(), -exponent)
}

/// The results, and the greatest distance from libm's with its argument.
fn measure<T: Number>(function: &Function<T>, arguments: &[T]) -> (Vec<T>, (f64, f64)) {
    let view = View::new(arguments, [arguments.len()]).unwrap();
    let results = evaluate(&[view], |g| (function.node)(g.input(0))).unwrap();
    let error = |(&x, &y): (&T, &T)| (ulps(y, (function.libm)(x.into())), x.into());
    let errors = arguments.iter().zip(&results).map(error).filter(|(_, x)| !x.is_nan());
    let worst = errors.fold((0.0, 0.0), |worst, new| if new.0 > worst.0 { new } else { worst });
    (results, worst)
}

/// Any bit pattern, the ranges in which the functions change, and the neighbourhood of 1.
fn arguments<T: Number>(count: usize, seed: u64) -> Vec<T> {
    let mut rng = Rng(seed);
    let range = if size_of::<T>() == 4 { 110.0 } else { 760.0 };
    let argument = |i: usize| match i % 6 {
        0 => stridekit::bytemuck::pod_read_unaligned(&rng.bits().to_ne_bytes()[..size_of::<T>()]),
        1 => T::of(rng.signed_unit() * range),
        2 => T::of(rng.signed_unit() * 21.0),
        3 => T::of(rng.signed_unit() * 2.0),
        4 => T::of(1.0 + libm::scalbn(rng.signed_unit(), -(rng.below(30) as i32))),
        _ => T::of(libm::scalbn(rng.signed_unit(), -(rng.below(1075) as i32) / [7, 1][i / 6 % 2])),
    };
    (0..count).map(argument).collect()
}

fn functions_keep_their_bounds_on_every_isa<T: Number>() -> Outcome {
    let arguments = arguments::<T>(scaled(60_001, 61), 1);
    for function in functions::<T>() {
        let mut first = None;
        on_each_isa(|isa| {
            let (results, (worst, at)) = measure(&function, &arguments);
            // libm's f64 result is itself rounded, so distances from it are whole numbers.
            let bound = if size_of::<T>() == 4 { function.ulps } else { function.ulps.floor() };
            assert!(worst <= bound, "{}({at:e}) is off by {worst} ulps on {isa}", function.name);
            assert_bits(&results, first.get_or_insert_with(|| results.clone()));
        });
    }
    Ok(())
}

#[test]
#[ignore = "takes minutes; it prints the figures in docs/programs.md"]
fn every_f32_and_many_f64_keep_the_bounds() {
    fn check<T: Number>(batches: u32, batch: impl Fn(u32) -> Vec<T>) -> bool {
        let within = functions::<T>().into_iter().skip(2).map(|function| {
            let each = (0..batches).map(|number| measure(&function, &batch(number)).1);
            let (worst, at) = each.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            println!("{} {}: {worst:.3} ulps at {at:e}", size_of::<T>() * 8, function.name);
            worst <= function.ulps
        });
        within.filter(|within| !within).count() == 0
    }
    let double = check::<f64>(256, |seed| arguments(1 << 16, seed.into()));
    let single =
        check(1 << 16, |high| (0..1 << 16).map(|low| f32::from_bits(high << 16 | low)).collect());
    assert!(double && single);
}

fn limits_follow_ieee_754<T: Number>() -> Outcome {
    const INF: f64 = f64::INFINITY;
    const NAN: f64 = f64::NAN;
    type Case<T> = (fn(Node<'_, T>) -> Node<'_, T>, [f64; 6]);
    let cases: [Case<T>; 11] = [
        (|x| -x, [-0.0, 0.0, -INF, INF, NAN, 1e4]),
        (|x| x.abs(), [0.0, 0.0, INF, INF, NAN, 1e4]),
        (|x| x.relu(), [0.0, 0.0, INF, 0.0, NAN, 0.0]),
        (|x| x.sqrt(), [0.0, -0.0, INF, NAN, NAN, NAN]),
        (|x| x.recip(), [INF, -INF, 0.0, -0.0, NAN, -1e-4]),
        (|x| x.exp(), [1.0, 1.0, INF, 0.0, NAN, 0.0]),
        (|x| x.ln(), [-INF, -INF, INF, NAN, NAN, NAN]),
        (|x| x.log2(), [-INF, -INF, INF, NAN, NAN, NAN]),
        (|x| x.tanh(), [0.0, -0.0, 1.0, -1.0, NAN, -1.0]),
        (|x| x.sigmoid(), [0.5, 0.5, 1.0, 0.0, NAN, 0.0]),
        (|x| x.clamp(T::of(-2.0), T::of(-0.0)), [-0.0, -0.0, -0.0, -2.0, NAN, -2.0]),
    ];
    // Enough for whole vectors and a rest.
    let limits = numbers::<T, 6>([0.0, -0.0, INF, -INF, NAN, -1e4]).repeat(7);
    let exponents = if size_of::<T>() == 4 { -149..128 } else { -1074..1024 };
    let powers: Vec<T> = exponents.clone().map(|n| T::of(libm::scalbn(1.0, n))).collect();
    let (limits, powers) = (View::new(&limits, [42])?, View::new(&powers, [powers.len()])?);
    on_each_isa(|_| {
        for (function, expected) in cases {
            assert_bits(
                &evaluate(&[limits], |g| function(g.input(0))).unwrap(),
                &expected.repeat(7),
            );
        }
        let logarithms = evaluate(&[powers], |g| g.input(0).log2()).unwrap();
        assert_bits(&logarithms, &Vec::from_iter(exponents.clone()));
    });
    Ok(())
}
