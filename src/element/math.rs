//! Functions of floats that give the same bits on every target, in a scalar or in a vector.
//!
//! They use only operations that round correctly, with no branch and no table. The error bounds
//! are those of [`Node`](crate::program::Node)'s methods.

use core::f64::consts::LOG2_E;

use super::{Arith, Number, Real};

/// ln 2 in two parts. The first is so short that its product with an exponent is exact.
const LN_2: [f64; 2] = [0.693_145_751_953_125, 1.428_606_820_309_417_2e-6];

const fn is_single<N>() -> bool {
    size_of::<N>() == size_of::<f32>()
}

#[inline(always)]
fn by_width<N, X>(single: X, double: X) -> X {
    if const { is_single::<N>() } { single } else { double }
}

#[inline(always)]
pub fn recip<V: Real>(x: V) -> V {
    x.filled(1.0).over(x)
}

/// The polynomial in `x` whose coefficients, an even number of them, are `terms` from the constant
/// one up. They are taken in pairs, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<A: Arith>(x: A, terms: &[f64]) -> A {
    let [lower @ .., [even, odd]] = terms.as_chunks().0 else { return x };
    let (square, mut sum) = (x.times(x), x.times(x.filled(*odd)).plus(x.filled(*even)));
    for &[even, odd] in lower.iter().rev() {
        sum = sum.times(square).plus(x.times(x.filled(odd)).plus(x.filled(even)));
    }
    sum
}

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
fn rounder<N>() -> f64 {
    by_width::<N, _>(((3u64 << 22) + 127) as f64, ((3u64 << 51) + 1023) as f64)
}

/// `[n + raise + rounder, r]` such that `x = n ln 2 + r`, with `n` whole and `|r|` at most 0.35.
#[inline(always)]
fn split_by_ln_2<N, A: Arith>(x: A, raise: i32) -> [A; 2] {
    let rounder = x.filled(rounder::<N>() + f64::from(raise));
    let biased = x.times(x.filled(LOG2_E)).plus(rounder);
    let n = biased.minus(rounder);
    [biased, x.minus(n.times(x.filled(LN_2[0]))).minus(n.times(x.filled(LN_2[1])))]
}

/// eʳ - 1 for the `r` of [`split_by_ln_2`].
#[inline(always)]
fn exp_minus_one<V: Real>(r: V) -> V {
    let terms = exp_terms::<V::Float>().get(2..).unwrap_or_default();
    polynomial(r, terms).times(r.times(r)).plus(r)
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

#[inline(always)]
pub fn exp<V: Real>(x: V) -> V {
    let (zero, one) = (x.filled(0.0), x.filled(1.0));
    if x.magnitude().all_below(x.filled(by_width::<V::Float, _>(87.0, 708.0))) {
        // The result is a normal number, so scaling it is exact: this gives the bits of what follows.
        let [biased, r] = split_by_ln_2::<V::Float, V>(x, 0);
        return exp_minus_one(r).plus(one).times(biased.mantissa_as_exponent());
    }
    // Beyond these the result is 0 or infinite.
    let [least, most] = by_width::<V::Float, _>([-104.0, 89.0], [-746.0, 710.0]);
    let (least, most) = (x.filled(least), x.filled(most));
    let within = most.where_below(x, most, x.where_below(least, least, x));
    let [biased, r] = split_by_ln_2::<V::Float, V>(within, 0);

    // 2ⁿ may be out of range, so it is applied in two parts, of which only the second rounds.
    let shift = x.where_below(zero, x.filled(-64.0), one.plus(one));
    let rest = x.where_below(zero, x.filled(1.0 / (1u128 << 64) as f64), x.filled(4.0));
    // An underflow is slow on some CPUs, and a masked softmax would have one in most lanes.
    let rest = x.where_below(least, zero, rest);
    exp_minus_one(r).plus(one).times(biased.minus(shift).mantissa_as_exponent()).times(rest)
}

/// With `e = exp(2|x|) - 1` it is `e / (e + 2)`, in which nothing cancels.
#[inline(always)]
pub fn tanh<V: Real>(x: V) -> V {
    let (zero, one) = (x.filled(0.0), x.filled(1.0));
    // From here on the result is 1.
    let most = x.filled(by_width::<V::Float, _>(10.0, 20.0));
    let within = x.magnitude().where_below(most, x.magnitude(), most);
    let [biased, r] = split_by_ln_2::<V::Float, V>(within.plus(within), 0);
    let power = biased.mantissa_as_exponent();
    let e = exp_minus_one(r).times(power).plus(power.minus(one));
    let result = e.over(e.plus(one.plus(one)));
    zero.where_below(x, result, x.where_below(zero, result.reversed(), x))
}

/// The exponential is of `-|x|`, so that it never overflows.
#[inline(always)]
pub fn sigmoid<V: Real>(x: V) -> V {
    let (e, one) = (exp(x.magnitude().reversed()), x.filled(1.0));
    x.where_below(x.filled(0.0), e, one).over(e.plus(one))
}

#[inline(always)]
pub fn ln<V: Real>(x: V) -> V {
    let [n, f, excess] = split_logarithm(x);
    let small = excess.minus(n.times(x.filled(LN_2[1])));
    with_logarithm_limits(x, n.times(x.filled(LN_2[0])).plus(f.minus(small)))
}

/// `ln(1 + x)` for finite `x` of at least 0. The second term makes up for the rounding of the sum.
#[inline(always)]
pub fn ln_1p<V: Real>(x: V) -> V {
    let one = x.filled(1.0);
    let sum = one.plus(x);
    ln(sum).plus(x.minus(sum.minus(one)).over(sum))
}

#[inline(always)]
pub fn log2<V: Real>(x: V) -> V {
    let [n, f, excess] = split_logarithm(x);
    with_logarithm_limits(x, n.plus(f.minus(excess).times(x.filled(LOG2_E))))
}

/// [`Real::split_exponent`] for any finite `x` above 0.
#[inline(always)]
fn split_positive<V: Real>(x: V) -> [V; 2] {
    const TWO_TO_54: f64 = (1u64 << 54) as f64;

    let normal = x.filled(by_width::<V::Float, _>(f32::MIN_POSITIVE as f64, f64::MIN_POSITIVE));
    let [m, n] =
        x.times(x.where_below(normal, x.filled(TWO_TO_54), x.filled(1.0))).split_exponent();
    [m, n.minus(x.where_below(normal, x.filled(54.0), x.filled(0.0)))]
}

/// `[m, n]` such that `x = 2ⁿ m`, with `n` whole and `|m|` from √½ to below √2. A zero, an infinity
/// or a NaN is its own `m`.
#[inline(always)]
pub fn split<V: Real>(x: V) -> [V; 2] {
    let (zero, size) = (x.filled(0.0), x.magnitude());
    let [m, n] = split_positive(size);
    let signed = zero.where_below(x, m, x.where_below(zero, m.reversed(), x));
    [size.where_below(x.filled(f64::INFINITY), signed, x), n]
}

/// `[n, f, excess]` such that `x = 2ⁿ (1 + f)` and `ln(1 + f) = f - excess`, for finite `x` above 0.
///
/// With `s = f / (2 + f)`, `ln(1 + f)` is `2 artanh s`, whose first term `2 s` is `f - s f`.
#[inline(always)]
fn split_logarithm<V: Real>(x: V) -> [V; 3] {
    /// The other terms, over `s³`. `|s|` is at most 0.172, so `f32` needs 4 of them.
    const TERMS: [f64; 10] = {
        let (mut terms, mut k) = ([2.0; 10], 0);
        while k < terms.len() {
            terms[k] /= (2 * k + 3) as f64;
            k += 1;
        }
        terms
    };

    let (one, [m, n]) = (x.filled(1.0), split_positive(x));
    let f = m.minus(one);
    let s = f.over(m.plus(one));
    let terms = by_width::<V::Float, &[f64]>(&TERMS[..4], &TERMS);
    [n, f, s.times(f.minus(polynomial(s.times(s), terms).times(s.times(s))))]
}

/// `logarithm` where `x` is finite and above 0, and elsewhere what every logarithm of `x` is.
#[inline(always)]
fn with_logarithm_limits<V: Real>(x: V, logarithm: V) -> V {
    let (zero, infinity) = (x.filled(0.0), x.filled(f64::INFINITY));
    let others = x.where_below(zero, x.filled(f64::NAN), x.minus(infinity));
    zero.where_below(x, x.where_below(infinity, logarithm, x), others)
}
