//! How far each function is from libm's, and what it gives at the edges.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, PI};

use stridekit::View;
use stridekit::program::Node;

use crate::common::scale::scaled;
use crate::common::{Rng, on_each_isa};
use crate::{Number, Outcome, assert_bits, bits, evaluate, numbers};

for_both_floats![
    functions_keep_their_bounds_on_every_isa,
    limits_follow_ieee_754,
    rounding_is_exact,
    pow_keeps_its_bound_on_every_isa,
    pow_has_the_special_cases_of_c,
    pow_is_exact_where_a_float_holds_the_result,
];

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
const POW_ULPS: f64 = 1.0;

type Build<T> = fn(Node<'_, T>) -> Node<'_, T>;

struct Function<T> {
    name: &'static str,
    node: Build<T>,
    libm: fn(f64) -> f64,
    /// The documented distance from libm's result.
    ulps: f64,
    /// What is added to that below -1.
    tail: fn(f64) -> f64,
}

fn functions<T: Number>() -> [Function<T>; 17] {
    let new = |name, node: Build<T>, libm, ulps| Function { name, node, libm, ulps, tail: |_| 0.0 };
    let sigmoid = |x: f64| libm::exp(x.min(0.0)) / (1.0 + libm::exp(-x.abs()));
    let softplus = |x: f64| x.max(0.0) + libm::log1p(libm::exp(-x.abs()));
    [
        new("sqrt", |x| x.sqrt(), libm::sqrt as fn(f64) -> f64, 0.5),
        new("recip", |x| x.recip(), |x| 1.0 / x, 0.5),
        new("exp", |x| x.exp(), libm::exp, 1.1),
        new("ln", |x| x.ln(), libm::log, 1.0),
        new("log2", |x| x.log2(), libm::log2, 2.0),
        new("tanh", |x| x.tanh(), libm::tanh, 4.0),
        new("sigmoid", |x| x.sigmoid(), sigmoid, 3.0),
        new("rsqrt", |x| x.rsqrt(), rsqrt, 1.5),
        new("exp_m1", |x| x.exp_m1(), libm::expm1, 2.5),
        new("ln_1p", |x| x.ln_1p(), libm::log1p, 2.0),
        new("sin", |x| x.sin(), libm::sin, 2.0),
        new("cos", |x| x.cos(), libm::cos, 2.0),
        new("erf", |x| x.erf(), libm::erf, 2.0),
        new("softplus", |x| x.softplus(), softplus, 3.0),
        new("silu", |x| x.silu(), |x| times_sigmoid(x, x, 0.0), 4.0),
        Function {
            tail: |x| if size_of::<T>() == 4 { 2.0 * x * x } else { 6.0 },
            ..new("gelu", |x| x.gelu(), gelu, 6.0)
        },
        Function {
            tail: |x| if size_of::<T>() == 4 { 3.0 * x * x } else { 7.0 * x * x },
            ..new("gelu_tanh", |x| x.gelu_tanh(), gelu_tanh, 4.0)
        },
    ]
}

/// The rounded product, and what that lacks.
fn two_product(a: f64, b: f64) -> (f64, f64) {
    (a * b, libm::fma(a, b, -(a * b)))
}

/// The same for the sum.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let taken = (a + b) - a;
    (a + b, (a - ((a + b) - taken)) + (b - taken))
}

/// One step of Newton's method makes up for the two roundings.
fn rsqrt(x: f64) -> f64 {
    let y = 1.0 / libm::sqrt(x);
    let (root, low) = two_product(x, y);
    if y.is_normal() { y - 0.5 * y * (libm::fma(root, y, -1.0) + low * y) } else { y }
}

/// `x / (1 + exp(-u - low))`, with little more error than libm's exponential has.
fn times_sigmoid(x: f64, u: f64, low: f64) -> f64 {
    if u < -700.0 {
        // The exponential alone would be subnormal.
        let half = libm::exp(u / 2.0);
        return if half == 0.0 { -0.0 } else { libm::fma(x, low, x) * half * half };
    }
    if u > 700.0 {
        return x;
    }
    let e = libm::exp(-u);
    let (sum, lost) = two_sum(1.0, e);
    let y = x / sum;
    y + (libm::fma(-y, sum, x) - y * (lost - e * low)) / sum
}

/// The argument of `erfc` is rounded, which its slope makes up for.
fn gelu(x: f64) -> f64 {
    if x.abs() > 40.0 {
        return if x < 0.0 { -0.0 } else { x };
    }
    if x < -37.0 {
        // `erfc` would be subnormal, and its asymptotic series is exact enough.
        let (square, low) = two_product(x, x);
        let series = (1..10).rev().fold(1.0, |sum, k| 1.0 - sum * f64::from(2 * k - 1) / square);
        let half = libm::exp(-square / 4.0);
        return -0.3989422804014327 * (series - low / 2.0) * half * half;
    }
    let (t, low) = two_product(-x, FRAC_1_SQRT_2);
    let moved = (low + x * 4.833646656726457e-17) * libm::exp(-t * t) / libm::sqrt(PI);
    libm::fma(x, 0.5 * libm::erfc(t), -x * moved)
}

/// The argument of the exponential is worked out to twice the precision.
fn gelu_tanh(x: f64) -> f64 {
    /// `2 √(2/π)` and 0.044715 times that, each in two parts.
    const TERMS: [[f64; 2]; 2] = [
        [1.5957691216057308, -9.96930880911092e-17],
        [0.07135481627260025, -6.175149918155315e-19],
    ];

    if x.abs() > 40.0 {
        return if x < 0.0 { -0.0 } else { x };
    }
    let [linear, cubic] = TERMS;
    let (square, square_low) = two_product(x, x);
    let (term, term_low) = two_product(square, cubic[0]);
    let (sum, lost) = two_sum(term, linear[0]);
    let sum_low = lost + term_low + linear[1] + square * cubic[1] + square_low * cubic[0];
    let (u, low) = two_product(x, sum);
    times_sigmoid(x, u, low + x * sum_low)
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

/// A distance in ulps, and the argument at which it was found.
type Worst = (f64, f64);

fn worse(old: Worst, new: Worst) -> Worst {
    if new.0 > old.0 { new } else { old }
}

fn apply<T: Number>(node: Build<T>, arguments: &[T]) -> Vec<T> {
    evaluate(&[View::new(arguments, [arguments.len()]).unwrap()], |g| node(g.input(0))).unwrap()
}

/// The greatest distances from libm's results: from -1 on, and below that, less the function's `tail`.
fn measure<T: Number>(function: &Function<T>, arguments: &[T], results: &[T]) -> [Worst; 2] {
    let mut worst = [(0.0, 0.0); 2];
    for (&x, &y) in arguments.iter().zip(results) {
        let x: f64 = x.into();
        let error = ulps(y, if x.is_nan() { x } else { (function.libm)(x) });
        if x < -1.0 {
            worst[1] = worse(worst[1], (error - (function.tail)(x.max(-40.0)), x));
        } else {
            worst[0] = worse(worst[0], (error, x));
        }
    }
    worst
}

/// The results of `run`, which must be the same on every instruction set.
fn same_on_each_isa<T: Number>(run: impl Fn() -> Vec<T>) -> Vec<T> {
    let mut first = None;
    on_each_isa(|_| {
        let results = run();
        assert_bits(&results, first.get_or_insert_with(|| results.clone()));
    });
    first.unwrap()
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

/// The floats nearest to multiples of π/2, where a sine or a cosine has lost the most digits.
fn quarter_turns<T: Number>(counts: impl Iterator<Item = u32>) -> Vec<T> {
    // Of all floats of each width, these come closest.
    let closest = [libm::scalbn(16_367_173.0, 72), libm::scalbn(6_381_956_970_095_103.0, 797)];
    counts.map(|n| f64::from(n) * FRAC_PI_2).chain(closest).map(T::of).collect()
}

fn functions_keep_their_bounds_on_every_isa<T: Number>() -> Outcome {
    let mut arguments = arguments::<T>(scaled(60_001, 61), 1);
    // In order of size, whole vectors take the common paths. Mixed, their neighbours prevent that.
    let mut sorted = arguments.clone();
    sorted.sort_by(|&a, &b| a.into().abs().total_cmp(&b.into().abs()));
    arguments.extend(sorted);
    arguments.extend(quarter_turns::<T>((0..scaled(1200, 12) as u32).map(|n| n * n + n % 7)));
    for function in functions::<T>() {
        let results = same_on_each_isa(|| apply(function.node, &arguments));
        // libm's f64 result is itself rounded, so distances from it are whole numbers.
        let bound = if size_of::<T>() == 4 { function.ulps } else { function.ulps.floor() };
        for (worst, at) in measure(&function, &arguments, &results) {
            assert!(worst <= bound, "{}({at:e}) is off by {worst} ulps", function.name);
        }
    }
    Ok(())
}

/// The greatest distances that `measure` finds in any of the batches, which all the cores share.
fn worst_of(batches: u32, measure: impl Fn(u32) -> [Worst; 2] + Sync) -> [Worst; 2] {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let join = |a: [Worst; 2], b: [Worst; 2]| [worse(a[0], b[0]), worse(a[1], b[1])];
    let share = |first| (first..batches).step_by(threads).map(&measure).reduce(join);
    std::thread::scope(|scope| {
        let shares = Vec::from_iter((0..threads as u32).map(|at| scope.spawn(move || share(at))));
        shares.into_iter().filter_map(|share| share.join().unwrap()).reduce(join).unwrap()
    })
}

/// `FUNCTIONS=gelu,pow` chooses functions, and `STRIDE=61` takes only every 61st `f32`.
#[test]
#[ignore = "takes minutes; it prints the figures in docs/programs.md"]
fn every_f32_and_many_f64_keep_the_bounds() {
    fn chosen(name: &str) -> bool {
        std::env::var("FUNCTIONS").map_or(true, |names| names.split(',').any(|one| one == name))
    }
    fn check<T: Number>(batches: u32, batch: impl Fn(u32) -> Vec<T> + Sync) -> bool {
        let (width, mut within) = (size_of::<T>() * 8, true);
        for function in functions::<T>().into_iter().skip(2).filter(|one| chosen(one.name)) {
            let [(worst, at), (tail, tail_at)] = worst_of(batches, |number| {
                let arguments = batch(number);
                measure(&function, &arguments, &apply(function.node, &arguments))
            });
            let name = function.name;
            println!(
                "{width} {name}: {worst:.3} ulps at {at:e}; below -1, {tail:.3} at {tail_at:e}"
            );
            within &= worst.max(tail) <= function.ulps;
        }
        if chosen("pow") {
            let [(worst, at), _] = worst_of(1024, |seed| {
                let operands = pow_operands::<T>(1 << 16, seed.into());
                [measure_pow(&operands, &pow(&operands)); 2]
            });
            println!("{width} pow: {worst:.3} ulps with the base {at:e}");
            within &= worst <= POW_ULPS;
        }
        within
    }
    let stride: u32 = std::env::var("STRIDE").map_or(1, |stride| stride.parse().unwrap());
    let double = check::<f64>(256, |seed| {
        [arguments(1 << 16, seed.into()), quarter_turns(seed << 13..(seed + 1) << 13)].concat()
    });
    let single = check((1u32 << 16).div_ceil(stride), |high| {
        (0..1 << 16).map(|low| f32::from_bits((high << 16 | low).wrapping_mul(stride))).collect()
    });
    assert!(double && single);
}

fn rounding_is_exact<T: Number>() -> Outcome {
    let mut arguments = arguments::<T>(scaled(6001, 61), 2);
    // The ties, and both ends of the range in which halves are the last place.
    for around in [
        0.0,
        libm::scalbn(1.0, 22),
        libm::scalbn(1.0, 23),
        libm::scalbn(1.0, 51),
        libm::scalbn(1.0, 52),
    ] {
        let near = (-12..=12).map(|quarters| around + f64::from(quarters) / 4.0);
        arguments.extend(near.flat_map(|x| [T::of(x), T::of(-x)]));
    }
    arguments.extend(numbers::<T, 2>([0.5f64.next_down(), 0.5f32.next_down().into()]));
    type Case<T> = (Build<T>, fn(f64) -> f64);
    let cases: [Case<T>; 4] = [
        (|x| x.floor(), libm::floor),
        (|x| x.ceil(), libm::ceil),
        (|x| x.round(), f64::round_ties_even),
        (|x| x.sign(), |x| if x == 0.0 { 0.0 } else { x.signum() }),
    ];
    for (node, exact) in cases {
        let expected = Vec::from_iter(arguments.iter().map(|&x| exact(x.into())));
        assert_bits(&same_on_each_isa(|| apply(node, &arguments)), &expected);
    }
    Ok(())
}

fn pow<T: Number>(operands: &[(T, T)]) -> Vec<T> {
    let (bases, exponents): (Vec<T>, Vec<T>) = operands.iter().copied().unzip();
    let views = [&bases, &exponents].map(|each| View::new(each, [each.len()]).unwrap());
    evaluate(&views, |g| g.input(0).pow(g.input(1))).unwrap()
}

/// libm's `pow` is off by hundreds of ulps for exponents beyond 2³¹. The base is then so near 1 that a
/// few terms give its logarithm.
fn exact_pow(x: f64, y: f64) -> f64 {
    let (rough, f) = (libm::pow(x, y), x.abs() - 1.0);
    if y.abs() < 2e9 || f == 0.0 || rough == 0.0 || !rough.is_finite() {
        return rough;
    }
    let (linear, low) = two_product(y, f);
    let (z, low) = two_sum(linear, low - y * f * f * (0.5 - f * (1.0 / 3.0 - f / 4.0)));
    libm::fma(libm::exp(z), low, libm::exp(z)).copysign(rough)
}

fn measure_pow<T: Number>(operands: &[(T, T)], results: &[T]) -> Worst {
    let error = |(&(x, y), &z): (&(T, T), &T)| (ulps(z, exact_pow(x.into(), y.into())), x.into());
    operands.iter().zip(results).map(error).fold((0.0, 0.0), worse)
}

/// Any base, mostly with an exponent that puts the result anywhere in the range of floats.
fn pow_operands<T: Number>(count: usize, seed: u64) -> Vec<(T, T)> {
    let mut rng = Rng(!seed);
    let range = if size_of::<T>() == 4 { 110.0 } else { 760.0 };
    let (bases, any) = (arguments::<T>(count, seed), arguments::<T>(count, seed + (1 << 32)));
    let operands = |(i, x): (usize, T)| {
        let size = x.into().abs();
        let spanning = rng.signed_unit() * range / libm::log(size);
        match i % 5 {
            0 => (x, any[rng.below(count)]),
            1 => (x, T::of(libm::round(spanning))),
            2 => (T::of(size), T::of(rng.signed_unit() * 4.0)),
            _ => (T::of(size), T::of(spanning)),
        }
    };
    bases.into_iter().enumerate().map(operands).collect()
}

fn pow_keeps_its_bound_on_every_isa<T: Number>() -> Outcome {
    let operands = pow_operands::<T>(scaled(60_001, 61), 1);
    let (worst, at) = measure_pow(&operands, &same_on_each_isa(|| pow(&operands)));
    assert!(worst <= POW_ULPS, "a power of {at:e} is off by {worst} ulps");
    Ok(())
}

fn pow_has_the_special_cases_of_c<T: Number>() -> Outcome {
    let [least, most, last_odd] = match size_of::<T>() {
        4 => [f32::from_bits(1).into(), f32::MAX.into(), 16_777_215.0],
        _ => [f64::from_bits(1), f64::MAX, 9_007_199_254_740_991.0],
    };
    let signed = |sizes: &[f64]| Vec::from_iter(sizes.iter().flat_map(|&x| [T::of(x), T::of(-x)]));
    let bases = signed(&[0.0, 0.0625, 1.0, 16.0, INF, NAN]);
    let exponents = signed(&[
        0.0,
        least,
        0.25,
        0.5,
        1.0,
        1.5,
        2.0,
        3.0,
        last_odd,
        last_odd + 1.0,
        most,
        INF,
        NAN,
    ]);
    let operands =
        Vec::from_iter(bases.iter().flat_map(|&x| exponents.iter().map(move |&y| (x, y))));
    let expected = Vec::from_iter(operands.iter().map(|&(x, y)| libm::pow(x.into(), y.into())));
    assert_bits(&same_on_each_isa(|| pow(&operands)), &expected);
    Ok(())
}

fn pow_is_exact_where_a_float_holds_the_result<T: Number>() -> Outcome {
    let (digits, exponents) = if size_of::<T>() == 4 { (24, -149..128) } else { (53, -1074..1024) };
    let mut cases = Vec::from_iter(exponents.map(|n| (2.0, f64::from(n), libm::scalbn(1.0, n))));
    for base in (2..scaled(5000, 5) as u32).map(f64::from) {
        let (mut n, mut power) = (1.0, base);
        while power < libm::scalbn(1.0, digits) {
            cases.extend([
                (base, n, power),
                (-base, n, if n % 2.0 == 0.0 { power } else { -power }),
            ]);
            cases.extend((n == 2.0).then_some((power, 0.5, base)));
            (n, power) = (n + 1.0, power * base);
        }
    }
    for x in arguments::<T>(scaled(600, 6), 3).into_iter().map(T::into) {
        cases.extend([(x, 1.0, x), (x, 0.0, 1.0)]);
    }
    let operands = Vec::from_iter(cases.iter().map(|case| (T::of(case.0), T::of(case.1))));
    let expected = Vec::from_iter(cases.iter().map(|case| case.2));
    assert_bits(&same_on_each_isa(|| pow(&operands)), &expected);
    Ok(())
}

fn limits_follow_ieee_754<T: Number>() -> Outcome {
    let (sin, cos) = (-libm::sin(1e4), libm::cos(1e4));
    let cases: [(Build<T>, [f64; 6]); 26] = [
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
        (|x| x.rsqrt(), [INF, -INF, 0.0, NAN, NAN, NAN]),
        (|x| x.exp_m1(), [0.0, -0.0, INF, -1.0, NAN, -1.0]),
        (|x| x.ln_1p(), [0.0, -0.0, INF, NAN, NAN, NAN]),
        (|x| (x - T::of(1.0)).ln_1p(), [-INF, -INF, INF, NAN, NAN, NAN]),
        (|x| x.sin(), [0.0, -0.0, NAN, NAN, NAN, sin]),
        (|x| x.cos(), [1.0, 1.0, NAN, NAN, NAN, cos]),
        (|x| x.erf(), [0.0, -0.0, 1.0, -1.0, NAN, -1.0]),
        (|x| x.gelu(), [0.0, -0.0, INF, -0.0, NAN, -0.0]),
        (|x| x.gelu_tanh(), [0.0, -0.0, INF, -0.0, NAN, -0.0]),
        (|x| x.silu(), [0.0, -0.0, INF, -0.0, NAN, -0.0]),
        (|x| x.softplus(), [LN_2, LN_2, INF, 0.0, NAN, 0.0]),
        (|x| x.floor(), [0.0, -0.0, INF, -INF, NAN, -1e4]),
        (|x| x.ceil(), [0.0, -0.0, INF, -INF, NAN, -1e4]),
        (|x| x.round(), [0.0, -0.0, INF, -INF, NAN, -1e4]),
        (|x| x.sign(), [0.0, 0.0, 1.0, -1.0, NAN, -1.0]),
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
