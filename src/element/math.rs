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

#[inline]
pub fn ln<N: Number>(x: N) -> N {
    if const { is_single::<N>() } {
        libm::logf(x.cast_to()).cast_to()
    } else {
        libm::log(x.cast_to()).cast_to()
    }
}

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
