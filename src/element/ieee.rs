//! The exponent and the limits of `f32` and `f64`.

use super::{Number, Real};

/// A scalar float, taken apart.
pub(crate) trait Ieee: Number + Real<Float = Self> {
    /// A magnitude's bits, which order as magnitudes do, with NaN above infinity. Unlike that of
    /// floats, their maximum is a loop that the compiler vectorises.
    type Size: Copy + Ord + Default;

    const ZERO: Self;
    const ONE: Self;
    const NOT_A_NUMBER: Self;
    /// The distance from 1 to the next number.
    const SPACING: Self;
    const LEAST_NORMAL: Self;
    /// Powers of two are normal from minus this exponent up to it.
    const REACH: i32;

    fn of_count(count: usize) -> Self;
    fn to_size(self) -> Self::Size;
    fn from_size(size: Self::Size) -> Self;
    fn has_sign(self) -> bool;

    /// `exponent` must be within [`REACH`](Self::REACH).
    fn two_to(exponent: i32) -> Self;

    /// `(m, n)` such that `self` is `2ⁿ m`, with `|m|` from 1 to below 2. A zero, an infinity or a NaN
    /// is its own `m`.
    fn to_fraction(self) -> (Self, i32);

    /// `2ⁿ self`. It rounds only if that is subnormal, and `n` saturates at twice the reach.
    #[inline]
    fn times_two_to(self, n: i64) -> Self {
        let most = i64::from(Self::REACH).wrapping_mul(2);
        let n = n.min(most).max(most.wrapping_neg()) as i32;
        self.times(Self::two_to(n / 2)).times(Self::two_to(n.wrapping_sub(n / 2)))
    }
}

macro_rules! floats {
    ($($float:ident: $size:ty;)*) => {$(
        impl Ieee for $float {
            type Size = $size;

            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const NOT_A_NUMBER: Self = Self::NAN;
            const SPACING: Self = Self::EPSILON;
            const LEAST_NORMAL: Self = Self::MIN_POSITIVE;
            const REACH: i32 = 1 - Self::MIN_EXP;

            #[inline(always)]
            fn of_count(count: usize) -> Self {
                count as Self
            }
            #[inline(always)]
            fn to_size(self) -> $size {
                self.abs().to_bits().cast_signed()
            }
            #[inline(always)]
            fn from_size(size: $size) -> Self {
                Self::from_bits(size.cast_unsigned())
            }
            #[inline(always)]
            fn has_sign(self) -> bool {
                self.is_sign_negative()
            }
            #[inline(always)]
            fn two_to(exponent: i32) -> Self {
                let field = <$size>::from(exponent.wrapping_add(const { Self::MAX_EXP - 1 }));
                Self::from_size(field << const { Self::MANTISSA_DIGITS - 1 })
            }
            #[inline(always)]
            fn to_fraction(self) -> (Self, i32) {
                const SHIFT: u32 = $float::MANTISSA_DIGITS - 1;
                const BIAS: i32 = $float::MAX_EXP - 1;

                let subnormal = self.to_size() < Self::MIN_POSITIVE.to_size();
                let normal = self * if subnormal { Self::two_to(64) } else { 1.0 };
                let field = (normal.to_size() >> SHIFT) as i32;
                let rest = normal.to_bits() & !Self::INFINITY.to_bits();
                let ordinary = (field != 0) & (field != const { 2 * BIAS + 1 });
                (
                    if ordinary { Self::from_bits(rest | Self::ONE.to_bits()) } else { self },
                    field.wrapping_sub(if subnormal { const { BIAS + 64 } } else { BIAS }),
                )
            }
        }
    )*};
}

floats! {
    f32: i32;
    f64: i64;
}
