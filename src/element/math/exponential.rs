//! Exponentials, and the steps of them that other functions share.

use core::f64::consts::LOG2_E;

use super::{LN_2, by_width, clamp, horner, is_single, polynomial};
use crate::element::{Arith, Number, Real};

/// The coefficients of Taylor's series for eʳ, as many as `N` needs while `|r|` is at most 0.35.
#[inline(always)]
fn exp_terms<N>() -> &'static [f64] {
    const TERMS: [f64; 14] = {
        let (mut terms, mut k) = ([1.0; 14], 1);
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    by_width::<N, &[f64]>(&TERMS[..8], &TERMS)
}

/// Adding this rounds a number to a whole `n`, and leaves that in the low bits of the mantissa with
/// the exponent's bias. [`Arith::mantissa_as_exponent`] then gives 2ⁿ.
#[inline(always)]
pub fn rounder<N>() -> f64 {
    by_width::<N, _>(((3u64 << 22) + 127) as f64, ((3u64 << 51) + 1023) as f64)
}

/// `[n + raise + rounder, r]` such that `x = n ln 2 + r`, with `n` whole and `|r|` at most 0.35.
#[inline(always)]
pub fn split_by_ln_2<N, A: Arith>(x: A, raise: i32) -> [A; 2] {
    let rounder = x.filled(rounder::<N>() + f64::from(raise));
    let biased = x.times(x.filled(LOG2_E)).plus(rounder);
    let n = biased.minus(rounder);
    [biased, x.minus(n.times(x.filled(LN_2[0]))).minus(n.times(x.filled(LN_2[1])))]
}

/// eʳ - 1 for the `r` of [`split_by_ln_2`].
#[inline(always)]
pub fn exp_minus_one<V: Real>(r: V) -> V {
    exp_beyond_linear(r).plus(r)
}

/// eʳ - 1 - r for the same `r`.
#[inline(always)]
pub fn exp_beyond_linear<V: Real>(r: V) -> V {
    let terms = exp_terms::<V::Float>().get(2..).unwrap_or_default();
    polynomial(r, terms).times(r.times(r))
}

/// The power of two by which [`raised_exp_of_negative`] is too large. Any number of its results add
/// up without overflow, and those that would be subnormal keep their digits.
pub const fn headroom<N>() -> i32 {
    if is_single::<N>() { 64 } else { 128 }
}

/// A quicker [`exp`] in lanes of `N`, for `x` of at most 0, times two to the [`headroom`]. The result
/// is never below about the least normal number, and that for a NaN is unspecified.
#[inline(always)]
pub fn raised_exp_of_negative<N: Number, A: Arith>(x: A) -> A {
    let x = x.loose_extreme(x.filled(by_width::<N, _>(-131.0, -796.0)), false);
    let [biased, r] = split_by_ln_2::<N, A>(x, const { headroom::<N>() });
    polynomial(r, exp_terms::<N>()).times(biased.mantissa_as_exponent())
}

/// A quicker [`exp`] for `x` of at most 0, with no branch, within 3 ulps. It gives 0 in place of a
/// subnormal number.
#[inline(always)]
pub fn exp_of_negative<V: Real>(x: V) -> V {
    /// Minimax for eʳ while `|r|` is at most 0.3467, with the constant held at 1. The error is 6.4e-8
    /// below 0, and twice that above, where the last place is twice as large.
    const SINGLE: [f64; 6] = [1.0, 0.99999946, 0.49999145, 0.16668174, 0.041898537, 0.008262641];
    /// The same, to 1.6e-17.
    const DOUBLE: [f64; 12] = [
        1.0,
        1.0,
        0.5000000000000012,
        0.16666666666665889,
        0.041666666666516645,
        0.008333333333669056,
        0.0013888888946723102,
        0.0001984126924946379,
        2.480149021634279e-05,
        2.7557759756007498e-06,
        2.7631192046457194e-07,
        2.4956261516848456e-08,
    ];

    // The least argument with a normal result.
    let least = x.filled(by_width::<V::Float, _>(-87.33654, -708.3964185322641));
    let [biased, r] = split_by_ln_2::<V::Float, V>(x, 0);
    let power = polynomial(r, by_width::<V::Float, &[f64]>(&SINGLE, &DOUBLE));
    x.where_below(least, x.filled(0.0), power.times(biased.mantissa_as_exponent()))
}

/// Beyond these eˣ is 0 or infinite.
#[inline(always)]
pub fn exp_range<N>() -> [f64; 2] {
    by_width::<N, _>([-104.0, 89.0], [-746.0, 710.0])
}

#[inline(always)]
pub fn exp<V: Real>(x: V) -> V {
    let one = x.filled(1.0);
    if x.magnitude().all_below(x.filled(by_width::<V::Float, _>(87.0, 708.0))) {
        // The result is a normal number, so scaling it is exact: this gives the bits of what follows.
        let [biased, r] = split_by_ln_2::<V::Float, V>(x, 0);
        return exp_minus_one(r).plus(one).times(biased.mantissa_as_exponent());
    }
    let [biased, r] = split_by_ln_2::<V::Float, V>(clamp(x, exp_range::<V::Float>()), 0);
    scaled(exp_minus_one(r).plus(one), biased, x)
}

/// eˣ from eʳ and the first part of [`split_by_ln_2`], which was given `x` clamped to [`exp_range`].
#[inline(always)]
pub fn scaled<V: Real>(exp_r: V, biased: V, x: V) -> V {
    let (zero, [least, _]) = (x.filled(0.0), exp_range::<V::Float>());
    // 2ⁿ may be out of range, so it is applied in two parts, of which only the second rounds.
    let shift = x.where_below(zero, x.filled(-64.0), x.filled(2.0));
    let rest = x.where_below(zero, x.filled(1.0 / (1u128 << 64) as f64), x.filled(4.0));
    // An underflow is slow on some CPUs, and a masked softmax would have one in most lanes.
    let rest = x.where_below(x.filled(least), zero, rest);
    exp_r.times(biased.minus(shift).mantissa_as_exponent()).times(rest)
}

/// `2ⁿ (eʳ - 1) + (2ⁿ - 1)`, worked out at half its size because 2ⁿ may overflow.
#[inline(always)]
pub fn exp_m1<V: Real>(x: V) -> V {
    // Below -40 the result is -1.
    let [_, most] = exp_range::<V::Float>();
    let [biased, r] = split_by_ln_2::<V::Float, V>(clamp(x, [-40.0, most]), -1);
    let power = biased.mantissa_as_exponent();
    let half = exp_minus_one(r).times(power).plus(power.minus(x.filled(0.5)));
    // Halving would lose a subnormal number's last digit, and the sum a zero's sign.
    x.magnitude().where_below(x.filled(1e-18), x, half.plus(half))
}

/// `[d + r, d - r]`, whose quotient is `bʳ` if `terms` give `d = r coth(r ln b / 2)` from `r²`. For a
/// function that divides anyway, this is cheaper than a polynomial.
#[inline(always)]
pub fn power_as_quotient<A: Arith>(r: A, terms: &[f64]) -> [A; 2] {
    let d = horner(r.times(r), terms);
    [d.plus(r), d.minus(r)]
}

/// `[exponent, factor]` for applying a power of two in two parts: [`headroom`] and two to minus that
/// where `x < limit`, and elsewhere 0 and 1.
#[inline(always)]
pub fn headroom_where_below<V: Real>(x: V, limit: V) -> [V; 2] {
    const UNIT: f64 = 1.0 / (1u128 << 64) as f64;

    let factor = x.filled(by_width::<V::Float, _>(UNIT, UNIT * UNIT));
    [
        x.where_below(limit, x.filled(const { headroom::<V::Float>() }), x.filled(0.0)),
        x.where_below(limit, factor, x.filled(1.0)),
    ]
}
