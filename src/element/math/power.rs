//! Powers.

use core::f64::consts::LOG2_E;

use super::exponential::{exp_beyond_linear, exp_range, rounder, scaled};
use super::logarithm::split_positive;
use super::rounding::round_positive;
use super::{LN_2, by_width, clamp, halves, ordered_sum, polynomial, times_sign_of};
use crate::element::Real;

#[inline(always)]
pub fn recip<V: Real>(x: V) -> V {
    x.filled(1.0).over(x)
}

#[inline(always)]
pub fn rsqrt<V: Real>(x: V) -> V {
    recip(x.root())
}

/// `exp(y ln |x|)`, with C's special cases. The exponential multiplies the error of its argument by
/// up to 745, so that is carried as the sum of two floats.
#[inline(always)]
pub fn pow<V: Real>(x: V, y: V) -> V {
    /// From here on every base but 1 gives 0 or infinity.
    const MOST: f64 = (1u128 << 64) as f64;

    let (zero, one, infinity) = (x.filled(0.0), x.filled(1.0), x.filled(f64::INFINITY));
    let (base, within) = (x.magnitude(), clamp(y, [-MOST, MOST]));
    let [high, low] = long_ln(base);
    let [z, error] = two_product(within, high);
    // The logarithms of 0, infinity and NaN are `base - ∞`, `base` and either.
    let z = zero.where_below(
        base,
        base.where_below(infinity, z, y.times(base)),
        y.times(base.minus(infinity)),
    );
    let size = long_exp(z, error.plus(within.times(low)));

    // An infinite exponent leaves NaN here, and so counts as whole and even.
    let fraction = distance_to_whole(y);
    let odd = zero.where_below(fraction, zero, distance_to_whole(y.times(x.filled(0.5))));
    let size = where_equal(y, one, base, size);
    let power = times_sign_of(size, zero.where_below(odd, x, zero));
    let of_negative =
        base.where_below(infinity, zero.where_below(fraction, x.filled(f64::NAN), power), power);
    let power = x.where_below(zero, of_negative, power);
    where_equal(y, zero, one, where_equal(x, one, one, power))
}

/// `then` where `x` is the finite number `value`; elsewhere, and so for a NaN, `otherwise`.
#[inline(always)]
fn where_equal<V: Real>(x: V, value: V, then: V, otherwise: V) -> V {
    x.where_nan(otherwise, x.filled(0.0).where_below(x.minus(value).magnitude(), otherwise, then))
}

#[inline(always)]
fn distance_to_whole<V: Real>(x: V) -> V {
    round_positive(x.magnitude()).minus(x.magnitude()).magnitude()
}

/// The rounded product, and what that lacks to twice the precision: Dekker's multiplication.
#[inline(always)]
fn two_product<V: Real>(a: V, b: V) -> [V; 2] {
    let (product, [a, a_low], [b, b_low]) = (a.times(b), halves(a), halves(b));
    let error = a.times(b).minus(product).plus(a.times(b_low)).plus(a_low.times(b));
    [product, error.plus(a_low.times(b_low))]
}

/// `ln x` as the sum of two floats, good to some ten bits more than one holds, for finite `x` above 0.
///
/// With `x = 2ⁿ m` and `s = (m - 1) / (m + 1)`, `ln m` is `2 artanh s = 2 s + s³ (2/3 + s² P(s²))`.
#[inline(always)]
fn long_ln<V: Real>(x: V) -> [V; 2] {
    /// Minimax `P` while `|s|` is at most 0.1716, to a relative 7.1e-14 of `artanh`.
    const SINGLE: [f64; 4] = [0.39999998, 0.28571972, 0.22179736, 0.19556078];
    /// The same, to 1.1e-20.
    const DOUBLE: [f64; 8] = [
        0.3999999999999998,
        0.2857142857144512,
        0.22222222217534945,
        0.18181818870471778,
        0.15384556861777607,
        0.13336317728959618,
        0.11674812941766356,
        0.11989054577653437,
    ];
    const TWO_THIRDS: [f64; 2] = [341.0 / 512.0, 1.0 / 1536.0];

    let (one, [m, n]) = (x.filled(1.0), split_positive(x));
    let (f, [sum, sum_low]) = (m.minus(one), ordered_sum(one, m));
    let s = f.over(sum);
    let [back, back_low] = two_product(s, sum);
    let s_low = f.minus(back).minus(back_low).minus(s.times(sum_low)).over(sum);

    let [square, square_low] = two_product(s, s);
    let [cube, cube_low] = two_product(square, s);
    let cube_low = cube_low.plus(square_low.times(s));
    let series = polynomial(square, by_width::<V::Float, &[f64]>(&SINGLE, &DOUBLE)).times(square);
    let [factor, factor_low] =
        ordered_sum(x.filled(TWO_THIRDS[0]), series.plus(x.filled(TWO_THIRDS[1])));
    let [term, term_low] = two_product(cube, factor);
    let term_low = term_low.plus(cube.times(factor_low).plus(cube_low.times(factor)));
    // The slope of `artanh` is `1 + s² + s⁴ + …`.
    let moved = s_low.times(square.times(square).plus(square)).plus(s_low);

    let [ln_m, first] = ordered_sum(s.plus(s), term);
    let [high, second] = ordered_sum(n.times(x.filled(LN_2[0])), ln_m);
    let low = term_low.plus(moved.plus(moved)).plus(first).plus(second);
    ordered_sum(high, low.plus(n.times(x.filled(LN_2[1]))))
}

/// `exp(x + low)`, where `low` is about as small as the last place of `x`. The error before the last
/// rounding is small enough that a result which a float holds comes out exact.
#[inline(always)]
fn long_exp<V: Real>(x: V, low: V) -> V {
    let within = clamp(x, exp_range::<V::Float>());
    // Far out of range, `low` is not small.
    let low = x.magnitude().where_below(x.filled(1000.0), low, x.filled(0.0));
    let rounder = x.filled(rounder::<V::Float>());
    let biased = within.times(x.filled(LOG2_E)).plus(rounder);
    let n = biased.minus(rounder);
    let [r, r_low] =
        within.minus(n.times(x.filled(LN_2[0]))).two_sum(low.minus(n.times(x.filled(LN_2[1]))));
    let [linear, lost] = ordered_sum(x.filled(1.0), r);
    let rest = exp_beyond_linear(r).plus(r_low.times(linear).plus(lost));
    scaled(linear.plus(rest), biased, x)
}
