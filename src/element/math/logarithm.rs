//! Logarithms, and splitting a number into its exponent and the rest.

use core::f64::consts::LOG2_E;

use super::{LN_2, by_width, polynomial};
use crate::element::Real;

#[inline(always)]
pub fn ln<V: Real>(x: V) -> V {
    let [n, f, excess] = split_logarithm(x);
    let small = excess.minus(n.times(x.filled(LN_2[1])));
    with_logarithm_limits(x, n.times(x.filled(LN_2[0])).plus(f.minus(small)))
}

/// `ln(1 + x)` for finite `x` of at least 0. The second term makes up for the rounding of the sum.
#[inline(always)]
pub fn ln_1p_of_positive<V: Real>(x: V) -> V {
    let one = x.filled(1.0);
    let sum = one.plus(x);
    ln(sum).plus(x.minus(sum.minus(one)).over(sum))
}

/// The formula of [`ln_1p_of_positive`] holds above -1, except for the sign of a zero.
#[inline(always)]
pub fn ln_1p<V: Real>(x: V) -> V {
    let logarithm = with_logarithm_limits(x.plus(x.filled(1.0)), ln_1p_of_positive(x));
    x.filled(0.0).where_below(x.magnitude(), logarithm, x)
}

#[inline(always)]
pub fn log2<V: Real>(x: V) -> V {
    let [n, f, excess] = split_logarithm(x);
    with_logarithm_limits(x, n.plus(f.minus(excess).times(x.filled(LOG2_E))))
}

/// [`Real::split_exponent`] for any finite `x` above 0.
#[inline(always)]
pub fn split_positive<V: Real>(x: V) -> [V; 2] {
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
