//! The activations that are built on the exponential alone.

use core::f64::consts::LOG2_E;

use super::exponential::{
    exp, exp_minus_one, headroom_where_below, power_as_quotient, rounder, split_by_ln_2,
};
use super::logarithm::ln_1p_of_positive;
use super::{LN_2, by_width, clamp};
use crate::element::Real;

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

/// `max(x, 0) + ln(1 + exp(-|x|))`, in which nothing overflows or cancels.
#[inline(always)]
pub fn softplus<V: Real>(x: V) -> V {
    let zero = x.filled(0.0);
    x.where_below(zero, zero, x).plus(ln_1p_of_positive(exp(x.magnitude().reversed())))
}

#[inline(always)]
pub fn silu<V: Real>(x: V) -> V {
    let [limit, least] = by_width::<V::Float, _>([80.0, -120.0], [700.0, -760.0]);
    if x.magnitude().all_below(x.filled(limit)) {
        return gated(x, silu_gate(x));
    }
    let within = clamp(x, [least, limit]);
    gated_anywhere(x, within, limit, silu_gate(within))
}

/// `x (1 + tanh u) / 2` is `x / (1 + exp(-2u))`, in which nothing cancels.
#[inline(always)]
pub fn gelu_tanh<V: Real>(x: V) -> V {
    let [limit, least] = by_width::<V::Float, _>([9.5, -11.5], [20.0, -22.0]);
    if x.times(x).all_below(x.filled(limit * limit)) {
        return gated(x, gelu_tanh_gate(x));
    }
    let within = clamp(x, [least, limit]);
    gated_anywhere(x, within, limit, gelu_tanh_gate(within))
}

/// The factor `p / (p + 2ⁿ q)`.
#[derive(Clone, Copy)]
struct Gate<V> {
    /// `n` plus the [`rounder`], in their last place.
    biased: V,
    p: V,
    q: V,
}

/// `1 / (1 + e⁻ˣ)`.
#[inline(always)]
fn silu_gate<V: Real>(x: V) -> Gate<V> {
    /// Minimax for eʳ as a quotient while `|r|` is at most 0.3467, to a relative 5.3e-10.
    const SINGLE: [f64; 3] = [2.0, 0.16666618, -0.00276601];
    /// The same, to 1.9e-18.
    const DOUBLE: [f64; 6] = [
        2.0,
        0.16666666666666433,
        -0.0027777777776221866,
        6.61375616994723e-05,
        -1.6533775827126502e-06,
        4.134304899831964e-08,
    ];

    // This is `split_by_ln_2` of `-x`, without the negation.
    let rounder = x.filled(rounder::<V::Float>());
    let biased = rounder.minus(x.times(x.filled(LOG2_E)));
    let n = biased.minus(rounder);
    let r = x.plus(n.times(x.filled(LN_2[0]))).plus(n.times(x.filled(LN_2[1])));
    let [p, q] = power_as_quotient(r, by_width::<V::Float, &[f64]>(&SINGLE, &DOUBLE));
    Gate { biased, p, q }
}

/// `1 / (1 + 4⁻ᵗ)`, where `t = √(2/π) (x + 0.044715 x³) / ln 2`.
#[inline(always)]
fn gelu_tanh_gate<V: Real>(x: V) -> Gate<V> {
    /// Minimax for 4ʳ as a quotient while `|r|` is at most 0.2501, to a relative 1.3e-9.
    const SINGLE: [f64; 3] = [LOG2_E, 0.23104954, -0.00738341];
    /// The same, to 6.6e-18.
    const DOUBLE: [f64; 6] = [
        LOG2_E,
        0.2310490601866452,
        -0.007400547821561569,
        0.00033863002543504543,
        -1.6268976792909338e-05,
        7.818101606204728e-07,
    ];

    // Near 0 most of `t` is `x` itself, which is kept apart so that only the rest is rounded.
    let rest = x
        .times(x)
        .times(x.filled(0.05147161979001175))
        .plus(x.filled(0.15110409907216243))
        .times(x);
    // This rounds to halves.
    let rounder = x.filled(rounder::<V::Float>() / 2.0);
    let biased = rounder.minus(x.plus(rest));
    let r = x.plus(biased.minus(rounder)).plus(rest);
    let [p, q] = power_as_quotient(r, by_width::<V::Float, &[f64]>(&SINGLE, &DOUBLE));
    Gate { biased, p, q }
}

/// `x` times a gate whose 2ⁿ is a normal number.
#[inline(always)]
fn gated<V: Real>(x: V, Gate { biased, p, q }: Gate<V>) -> V {
    x.times(p).over(q.times(biased.mantissa_as_exponent()).plus(p))
}

/// [`gated`] for any `x`, given the gate of `within`, which is `x` clamped to where the result is
/// neither 0 nor `x`. Below `-limit`, 2ⁿ may overflow and `p` is lost beside even a part of it.
#[inline(always)]
fn gated_anywhere<V: Real>(x: V, within: V, limit: f64, gate: Gate<V>) -> V {
    let [lowered, factor] = headroom_where_below(x, x.filled(-limit));
    // The gates differ in what their last place is worth, so this is subtracted in the low bits.
    let lowered = lowered.plus(x.filled(by_width::<V::Float, _>(1u64 << 23, 1u64 << 52)));
    let biased = gate.biased.zip_bits(lowered, u64::wrapping_sub);
    x.where_below(x.filled(limit), gated(within, Gate { biased, ..gate }).times(factor), x)
}
