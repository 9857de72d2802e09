//! The error function and GELU, which both need the tail of the normal distribution.

use core::f64::consts::{LOG2_E, SQRT_2};

use super::exponential::{
    exp_minus_one, exp_of_negative, headroom_where_below, power_as_quotient, rounder, split_by_ln_2,
};
use super::{by_width, halves, horner, horner_from, is_single, sign_bit, times_sign_of};
use crate::element::Real;

/// `2 Φ(-a) exp(a² / 2)` for `a` of at least 0, as the quotient of `[q, q + a p]`. In this form the
/// rounding of `q` cancels near 0.
#[inline(always)]
fn tail_factor<V: Real>(a: V) -> [V; 2] {
    /// Minimax `q`, without its leading 1, and `p` up to 14.5. The relative error is 7.5e-8 times the
    /// greater of 1 and `a² / 2`, which is how the error of the exponential grows.
    const SINGLE: [&[f64]; 2] =
        [&[34.994972, 23.877817, 7.5388503], &[27.92185, 23.833824, 8.434516, 1.2537373]];
    /// The same up to 39, to a relative 2e-17 throughout.
    const DOUBLE: [&[f64]; 2] = [
        &[
            2235191.411814673,
            3700560.733890158,
            3037191.873229932,
            1596746.7963581705,
            589937.3792399638,
            159324.23267519925,
            31811.00363409431,
            4642.379598510812,
            475.72843696087165,
            31.130049589002926,
        ],
        &[
            1783424.7179260873,
            3257991.6177643575,
            2875311.894952889,
            1599725.0207161815,
            618741.8479950766,
            173612.63877035593,
            35820.531505293904,
            5381.647276342053,
            566.3604401072643,
            38.01573124529703,
            1.2533141373152117,
        ],
    ];

    let [[lower @ .., next], p] = by_width::<V::Float, _>(SINGLE, DOUBLE) else { return [a, a] };
    let q = horner_from(a.plus(a.filled(*next)), a, lower);
    [q, horner(a, p).times(a).plus(q)]
}

#[inline(always)]
pub fn erf<V: Real>(x: V) -> V {
    /// Minimax for `erf(x) / x - 1` in `x²` up to 1, to a relative 1.4e-9 of `erf`.
    const SINGLE: [f64; 7] = [
        0.12837917,
        -0.37612626,
        0.11283579,
        -0.026853347,
        0.005187162,
        -0.00079978525,
        7.806897e-05,
    ];
    /// The same, to 3.8e-17.
    const DOUBLE: [f64; 12] = [
        0.12837916709551256,
        -0.3761263890318352,
        0.11283791670944182,
        -0.02686617064311124,
        0.005223977606116848,
        -0.0008548325929242042,
        0.00012055293574839937,
        -1.4924712264046322e-05,
        1.6447131120355627e-06,
        -1.6206310426382484e-07,
        1.3710966466719219e-08,
        -7.779443315392104e-10,
    ];

    // From `most` on the result is 1.
    let (one, most) = (x.filled(1.0), x.filled(6.0));
    let a = most.where_below(x.magnitude(), most, x.magnitude());
    let square = a.times(a);
    let near = horner(square, by_width::<V::Float, &[f64]>(&SINGLE, &DOUBLE)).times(a).plus(a);
    let [above, below] = tail_factor(a.times(x.filled(SQRT_2)));
    let far = one.minus(exp_of_negative(square.reversed()).times(above.over(below)));
    times_sign_of(a.where_below(one, near, far), x)
}

/// `max(x, 0) - |x| Φ(-|x|)`, in which nothing cancels.
#[inline(always)]
pub fn gelu<V: Real>(x: V) -> V {
    // Up to `limit` the second term is a normal number, and from `most` on it is 0.
    let [limit, most] = by_width::<V::Float, _>([12.5, 14.5], [37.0, 39.0]);
    let (a, limit, most) = (x.magnitude(), x.filled(limit), x.filled(most));
    // This makes every negative number -0, which is the sign that a zero result needs.
    let positive = x.map_bits(|bits| bits.min(const { sign_bit::<V::Float>() }));
    if a.all_below(limit) {
        let [biased, rest] = gelu_shortfall(a);
        return positive.minus(rest.times(biased.mantissa_as_exponent()));
    }
    let [biased, rest] = gelu_shortfall(most.where_below(a, most, a));
    let [raised, factor] = headroom_where_below(limit, a);
    positive.minus(rest.times(biased.plus(raised).mantissa_as_exponent()).times(factor))
}

/// `[n + rounder, rest]` such that `a Φ(-a) = 2ⁿ rest`.
#[inline(always)]
fn gelu_shortfall<V: Real>(a: V) -> [V; 2] {
    /// Minimax for 2ʳ as a quotient while `|r|` is at most 0.5, to a relative 1.3e-9.
    const TERMS: [f64; 3] = [2.88539, 0.11552478, -0.0009229662];

    let [above, below] = tail_factor(a);
    if const { is_single::<V::Float>() } {
        // Speed comes first here: the exponent is rounded, so the error grows as a².
        let t = a.times(a).times(a.filled(LOG2_E / 2.0));
        let rounder = a.filled(rounder::<V::Float>() - 1.0);
        let biased = rounder.minus(t);
        let [p, q] = power_as_quotient(t.plus(biased.minus(rounder)), &TERMS);
        return [biased, a.times(above).times(q).over(below.times(p))];
    }
    // The square of `high` is exact.
    let ([high, low], half) = (halves(a), a.filled(-0.5));
    let [biased, r] = split_by_ln_2::<V::Float, V>(high.times(high).times(half), -1);
    let r = r.plus(a.plus(high).times(low).times(half));
    let rest = a.times(above.over(below));
    [biased, rest.times(exp_minus_one(r)).plus(rest)]
}
