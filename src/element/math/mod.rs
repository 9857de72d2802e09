//! Functions of floats that give the same bits on every target, in a scalar or in a vector.
//!
//! They use only operations that round correctly. Where one has a second path for rare arguments, a
//! lane gets the same bits from both. The error bounds are those of [`Node`](crate::program::Node)'s
//! methods.
//!
//! The errors stated for minimax coefficients are those of exact arithmetic on them as they stand.

mod activation;
mod exponential;
mod logarithm;
mod normal;
mod power;
mod rounding;
mod trigonometry;

pub use activation::{gelu_tanh, sigmoid, silu, softplus, tanh};
pub use exponential::{exp, exp_m1, exp_of_negative, headroom, raised_exp_of_negative};
pub use logarithm::{ln, ln_1p, ln_1p_of_positive, log2, split};
pub use normal::{erf, gelu};
pub use power::{pow, recip, rsqrt};
pub use rounding::{ceil, floor, round, sign};
pub use trigonometry::{cos, sin};

use super::{Arith, Real};

/// ln 2 in two parts. The first is so short that its product with an exponent is exact.
const LN_2: [f64; 2] = [0.693_145_751_953_125, 1.428_606_820_309_417_2e-6];

const fn is_single<N>() -> bool {
    size_of::<N>() == size_of::<f32>()
}

#[inline(always)]
fn by_width<N, X>(single: X, double: X) -> X {
    if const { is_single::<N>() } { single } else { double }
}

const fn sign_bit<N>() -> u64 {
    if is_single::<N>() { 1 << 31 } else { 1 << 63 }
}

/// `value`, negated where `x` has its sign bit set.
#[inline(always)]
fn times_sign_of<V: Real>(value: V, x: V) -> V {
    value.zip_bits(x, |value, x| value ^ (x & const { sign_bit::<V::Float>() }))
}

/// The nearest number to `x` from `least` to `most`. NaN stays NaN.
#[inline(always)]
fn clamp<A: Arith>(x: A, [least, most]: [f64; 2]) -> A {
    let (least, most) = (x.filled(least), x.filled(most));
    most.where_below(x, most, x.where_below(least, least, x))
}

/// `[high, low]` that add up to `x`, the first so short that the product of two such is exact.
#[inline(always)]
fn halves<V: Real>(x: V) -> [V; 2] {
    let high = x.map_bits(|bits| bits & by_width::<V::Float, _>(!0 << 12, !0 << 27));
    [high, x.minus(high)]
}

/// [`Arith::two_sum`] in half the operations, where `a` is the larger in size or the sum is exact.
#[inline(always)]
fn ordered_sum<A: Arith>(a: A, b: A) -> [A; 2] {
    let sum = a.plus(b);
    [sum, a.minus(sum).plus(b)]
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

/// The same for any number of coefficients, by Horner's rule, which takes the fewest operations.
#[inline(always)]
fn horner<A: Arith>(x: A, terms: &[f64]) -> A {
    let [lower @ .., highest] = terms else { return x };
    horner_from(x.filled(*highest), x, lower)
}

/// [`horner`] with `highest` as one more coefficient.
#[inline(always)]
fn horner_from<A: Arith>(highest: A, x: A, mut terms: &[f64]) -> A {
    let mut sum = highest;
    while let [lower @ .., term] = terms {
        (sum, terms) = (sum.times(x).plus(x.filled(*term)), lower);
    }
    sum
}
