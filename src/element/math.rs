//! Functions of floats that give the same bits on every target, in a scalar or in a vector.

use core::f64::consts::LOG2_E;

use super::{Arith, Number};

const fn is_single<N>() -> bool {
    size_of::<N>() == size_of::<f32>()
}

#[inline]
pub fn sqrt<N: Number>(x: N) -> N {
    if const { is_single::<N>() } {
        libm::sqrtf(x.cast_to()).cast_to()
    } else {
        libm::sqrt(x.cast_to()).cast_to()
    }
}

#[inline(always)]
pub fn inverse<N: Number>(x: N) -> N {
    if const { is_single::<N>() } {
        x.cast_to::<f32>().recip().cast_to()
    } else {
        x.cast_to::<f64>().recip().cast_to()
    }
}

/// ln x, for `x` of 0 or from 1 to 2¹⁰⁰. libm's would link a panic where overflow is checked.
///
/// With `x = 2ⁿ m` and `s = (m - 1) / (m + 1)`, it is `n ln 2` plus the series of `2 artanh s`.
#[inline]
pub fn ln_of_count<N: Number>(x: N) -> N {
    let one = N::TIMES_IDENTITY;
    if x < one {
        return N::LEAST;
    }
    let biased = (x.cast_to::<f32>() * core::f32::consts::SQRT_2).to_bits() >> 23;
    let m = x.times(f32::from_bits(254u32.wrapping_sub(biased) << 23).cast_to());
    let s = m.minus(one).times(inverse(m.plus(one)));
    // `s` is at most 0.172.
    let terms = if const { is_single::<N>() } { 5 } else { 11 };
    let series = ODD_INVERSES
        .iter()
        .take(terms)
        .rev()
        .fold(N::PLUS_IDENTITY, |series, term| series.times(s.times(s)).plus(term.cast_to()));
    let n = biased.cast_signed().wrapping_sub(127).cast_to::<N>();
    n.times(core::f64::consts::LN_2.cast_to()).plus(series.times(s.plus(s)))
}

const ODD_INVERSES: [f64; 11] = {
    let (mut terms, mut k) = ([1.0; 11], 0);
    while k < terms.len() {
        terms[k] /= (2 * k + 1) as f64;
        k += 1;
    }
    terms
};

/// `x` without its sign, unless it is a zero.
#[inline(always)]
pub fn abs<A: Arith>(x: A) -> A {
    x.loose_extreme(x.reversed(), false)
}

/// eˣ in lanes of `N`, for `x` of at most 0. A result that would be subnormal is raised to about the
/// least normal number, and that for a NaN is unspecified.
///
/// With `x = n ln 2 + r`, it is 2ⁿ times Taylor's series for eʳ.
#[inline(always)]
pub fn exp_of_negative<N: Number, A: Arith>(x: A) -> A {
    /// The series's coefficients. `|r|` is at most 0.35, so `f32` needs 8 of them.
    const TERMS: [f64; 14] = {
        let (mut terms, mut k) = ([1.0; 14], 1);
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    /// ln 2 in two parts. The first is so short that its product with `n` is exact.
    const LN_2: [f64; 2] = [0.693_145_751_953_125, 1.428_606_820_309_417_2e-6];

    let constant = |value: f64| x.filled(value);
    // Adding `rounder` leaves n, with the exponent's bias, in the low bits of the mantissa.
    let (least, rounder, terms) = if const { is_single::<N>() } {
        (-87.0, 8_388_608.0 + 127.0, &TERMS[..8])
    } else {
        (-708.0, 4_503_599_627_370_496.0 + 1023.0, &TERMS[..])
    };
    let x = x.loose_extreme(constant(least), false);
    let biased = x.times(constant(LOG2_E)).plus(constant(rounder));
    let n = biased.minus(constant(rounder));
    let r = x.minus(n.times(constant(LN_2[0]))).minus(n.times(constant(LN_2[1])));
    let [lower @ .., highest] = terms else { return x };
    let mut series = constant(*highest);
    for &term in lower.iter().rev() {
        series = series.times(r).plus(constant(term));
    }
    series.times(biased.mantissa_as_exponent())
}
