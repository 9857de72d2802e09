//! The sine and the cosine.

use core::f64::consts::FRAC_2_PI;

use super::{by_width, horner, is_single, ordered_sum, times_sign_of};
use crate::element::Real;

/// Below this, floats have digits enough to take the quarter turns out of an angle.
const MODERATE: f64 = (1 << 21) as f64;

#[inline(always)]
pub fn sin<V: Real>(x: V) -> V {
    times_sign_of(turned_sine(x.magnitude(), 0), x)
}

#[inline(always)]
pub fn cos<V: Real>(x: V) -> V {
    turned_sine(x.magnitude(), 1)
}

/// `sin(x + quarters π/2)` for `x` that is not negative.
#[inline(always)]
fn turned_sine<V: Real>(x: V, quarters: u8) -> V {
    let [biased, r] = split_by_quarter_turns(x, quarters);
    let sine = sine_in_quadrant(biased, r);
    if x.all_below(x.filled(MODERATE)) {
        return sine;
    }
    let large = x.map_bits(move |bits| large_sine(bits, is_single::<V::Float>(), quarters));
    x.where_below(x.filled(MODERATE), sine, large)
}

/// `[biased, r]` such that `x = n π/2 + r`, where the low bits of `biased` are those of `n + quarters`.
/// `n` comes from a rounded product, so `|r|` may pass π/4, but not 1.
#[inline(always)]
fn split_by_quarter_turns<V: Real>(x: V, quarters: u8) -> [V; 2] {
    /// π/2 in multiples of 2⁻¹², 2⁻²⁵, 2⁻³⁸ and 2⁻⁵¹, and the rest.
    const SINGLE: [f64; 5] = [
        1.57080078125,
        -4.4405460357666016e-06,
        -1.3907992979511619e-08,
        -1.0746958878371515e-12,
        6.123233995736766e-17,
    ];
    /// π/2 in multiples of 2⁻³¹, 2⁻⁶³ and 2⁻⁹⁵, and the rest.
    const DOUBLE: [f64; 4] = [
        1.5707963267341256,
        6.077100509014471e-11,
        -2.508278805080467e-20,
        -1.2536990206932499e-29,
    ];

    let rounder = by_width::<V::Float, _>((3u64 << 22) as f64, (3u64 << 51) as f64);
    let turning = x.filled(rounder + f64::from(quarters));
    let biased = x.times(x.filled(FRAC_2_PI)).plus(turning);
    let n = biased.minus(turning);
    // Of these four parts of `x - n π/2`, only the last is rounded.
    let [first, second, third, last] = if const { is_single::<V::Float>() } {
        // `n` is too long for exact products, so it is split at 2¹¹.
        let coarse = x.filled(rounder * 2048.0);
        let high = n.plus(coarse).minus(coarse);
        let low = n.minus(high);
        let [a, b, c, d, e] = SINGLE;
        [
            x.minus(high.times(x.filled(a)))
                .minus(low.times(x.filled(a)))
                .minus(high.times(x.filled(b))),
            low.times(x.filled(-b)).minus(high.times(x.filled(c))),
            low.times(x.filled(-c)).minus(high.times(x.filled(d))),
            low.times(x.filled(-d - e)).minus(high.times(x.filled(e))),
        ]
    } else {
        let [a, b, c, d] = DOUBLE;
        [
            x.minus(n.times(x.filled(a))),
            n.times(x.filled(-b)),
            n.times(x.filled(-c)),
            n.times(x.filled(-d)),
        ]
    };
    let [sum, lost] = ordered_sum(first, second);
    let [sum, also_lost] = ordered_sum(sum, third);
    [biased, sum.plus(lost.plus(also_lost).plus(last))]
}

/// `sin(r + n π/2)` for `|r|` of at most 1, where the low two bits of `quadrant` are those of `n`.
#[inline(always)]
fn sine_in_quadrant<V: Real>(quadrant: V, r: V) -> V {
    /// Minimax for `(sin r - r) / r³` and `(cos r - 1) / r²` in `r²` up to 1, to a relative 3.3e-10 of
    /// the sine and 1.1e-9 of the cosine.
    const SINGLE: [&[f64]; 2] = [
        &[-0.16666667, 0.008333354, -0.00019842385, 2.726271e-06],
        &[-0.49999997, 0.041666415, -0.0013882117, 2.4072979e-05],
    ];
    /// The same, to 1.5e-18 and 4.7e-18.
    const DOUBLE: [&[f64]; 2] = [
        &[
            -0.16666666666666666,
            0.008333333333333134,
            -0.00019841269841099708,
            2.755731915502888e-06,
            -2.505209340951905e-08,
            1.6057253329319634e-10,
            -7.535981306847574e-13,
        ],
        &[
            -0.5,
            0.041666666666666664,
            -0.0013888888888888352,
            2.480158730130867e-05,
            -2.7557319143676434e-07,
            2.087674344447131e-09,
            -1.1469416051249741e-11,
            4.709045946685482e-14,
        ],
    ];

    let (square, [sine, cosine]) = (r.times(r), by_width::<V::Float, _>(SINGLE, DOUBLE));
    let sine = horner(square, sine).times(square).times(r).plus(r);
    let cosine = horner(square, cosine).times(square).plus(r.filled(1.0));
    let odd = quadrant.map_bits(|bits| bits & 1).mantissa_as_exponent();
    let negative = quadrant.map_bits(|bits| bits.wrapping_shl(by_width::<V::Float, _>(30, 62)));
    times_sign_of(r.filled(0.0).where_below(odd, cosine, sine), negative)
}

/// [`turned_sine`] on the bits of one number. The result for a [`MODERATE`] one is unspecified.
#[inline(always)]
fn large_sine(bits: u64, single: bool, quarters: u8) -> u64 {
    if single {
        large_single_sine(bits as u32, quarters).into()
    } else {
        large_double_sine(bits, quarters)
    }
}

macro_rules! large_sines {
    ($($name:ident: $float:ident, $bits:ty;)*) => {$(
        #[cold]
        #[inline(never)]
        fn $name(bits: $bits, quarters: u8) -> $bits {
            const SHIFT: u32 = $float::MANTISSA_DIGITS - 1;
            const BIAS: i32 = $float::MAX_EXP - 1;

            if !(const { (MODERATE as $float).to_bits() }..$float::INFINITY.to_bits()).contains(&bits) {
                return $float::NAN.to_bits();
            }
            let mantissa = bits & const { (1 << SHIFT) - 1 } | const { 1 << SHIFT };
            let exponent = ((bits >> SHIFT) as i32).wrapping_sub(const { BIAS + SHIFT as i32 });
            let (n, r, scale) = split_large(mantissa.into(), exponent);
            let r = r as $float * $float::from_bits((BIAS.wrapping_add(scale) as $bits) << SHIFT);
            let quadrant = <$bits>::from(n.wrapping_add(quarters));
            sine_in_quadrant($float::from_bits(quadrant), r).to_bits()
        }
    )*};
}

large_sines! {
    large_single_sine: f32, u32;
    large_double_sine: f64, u64;
}

/// `(n, r, scale)` such that `mantissa 2^exponent` is `n π/2 + r 2^scale` and some whole turns, for an
/// `exponent` from -62 to 971: Payne and Hanek's reduction.
fn split_large(mantissa: u64, exponent: i32) -> (u8, i64, i32) {
    /// The bits of 2/π, from 64 places before the point.
    static BITS: [u64; 20] = [
        0,
        0xA2F9_836E_4E44_1529,
        0xFC27_57D1_F534_DDC0,
        0xDB62_9599_3C43_9041,
        0xFE51_63AB_DEBB_C561,
        0xB724_6E3A_424D_D2E0,
        0x0649_2EEA_09D1_921C,
        0xFE1D_EB1C_B129_A73E,
        0xE882_35F5_2EBB_4484,
        0xE99C_7026_B45F_7E41,
        0x3991_D639_8353_39F4,
        0x9C84_5F8B_BDF9_283B,
        0x1FF8_97FF_DE05_980F,
        0xEF2F_118B_5A0A_6D1F,
        0x6D36_7ECF_27CB_09B7,
        0x4F46_3F66_9E5F_EA2D,
        0x7527_BAC7_EBE5_F17B,
        0x3D07_39F7_8A52_92EA,
        0x6BFB_5FB1_1F8D_5D08,
        0x5603_3046_FC7B_6BAB,
    ];
    /// π/2 times 2⁶².
    const QUARTER_TURN: i128 = 0x6487_ED51_10B4_611A;

    // The bits before `start` give whole turns, and those after the next 192 too little to matter.
    let start = exponent.wrapping_add(62) as usize;
    let Some(&[a, b, c, d, ..]) = BITS.get(start / 64..) else { return (0, 0, 0) };
    let product = |high: u64, low: u64| {
        let word = (u128::from(high) << 64 | u128::from(low)).wrapping_shl(start as u32 % 64) >> 64;
        word.wrapping_mul(mantissa.into())
    };
    // Quarter turns, with 126 bits after the point.
    let quarters =
        (product(a, b) << 64).wrapping_add(product(b, c)).wrapping_add(product(c, d) >> 64);
    let (n, fraction) = (quarters.wrapping_add(1 << 125) >> 126, (quarters << 2).cast_signed());
    // One bit is left for the sign.
    let spare = fraction.unsigned_abs().leading_zeros().saturating_sub(1);
    let r = (fraction.wrapping_shl(spare) >> 64).wrapping_mul(QUARTER_TURN) >> 63;
    (n as u8, r as i64, (-63i32).wrapping_sub(spare.cast_signed()))
}
