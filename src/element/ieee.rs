//! The limits and the powers of two of `f32` and `f64`.

use super::{Number, Real, Registers, Vector};

/// A scalar float.
pub(crate) trait Ieee: Number + Real<Float = Self> {
    /// A vector of this type in instruction set `S`.
    type Reals<S: Registers>: Vector<Lane = Self, Token = S> + Real<Float = Self>;

    const ZERO: Self;
    const ONE: Self;
    const NOT_A_NUMBER: Self;
    /// The distance from 1 to the next number.
    const SPACING: Self;
    const LEAST_NORMAL: Self;
    /// Powers of two are normal from minus this exponent up to it.
    const REACH: i32;
    /// The bits in the mantissa, with the implied one.
    const DIGITS: u32;

    fn of_count(count: usize) -> Self;
    fn is_minus_zero(self) -> bool;

    /// `self` divided by a count of elements.
    #[inline(always)]
    fn per(self, count: usize) -> Self {
        // Such a count fits, and x86 converts only signed integers in one instruction.
        self.over((count.cast_signed() as i64).cast_to())
    }

    /// `exponent` must be within [`REACH`](Self::REACH).
    fn two_to(exponent: i32) -> Self;

    /// `2ⁿ self`. It rounds only if that is subnormal, and `n` saturates at twice the reach.
    #[inline]
    fn times_two_to(self, n: i64) -> Self {
        let most = i64::from(Self::REACH).wrapping_mul(2);
        let n = n.min(most).max(most.wrapping_neg()) as i32;
        self.times(Self::two_to(n / 2)).times(Self::two_to(n.wrapping_sub(n / 2)))
    }
}

macro_rules! floats {
    ($($float:ident: $size:ty, $vector:ident;)*) => {$(
        impl Ieee for $float {
            type Reals<S: Registers> = S::$vector;

            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const NOT_A_NUMBER: Self = Self::NAN;
            const SPACING: Self = Self::EPSILON;
            const LEAST_NORMAL: Self = Self::MIN_POSITIVE;
            const REACH: i32 = 1 - Self::MIN_EXP;
            const DIGITS: u32 = Self::MANTISSA_DIGITS;

            #[inline(always)]
            fn of_count(count: usize) -> Self {
                count as Self
            }
            #[inline(always)]
            fn is_minus_zero(self) -> bool {
                self.to_bits() == Self::PLUS_IDENTITY.to_bits()
            }
            #[inline(always)]
            fn two_to(exponent: i32) -> Self {
                let field = <$size>::from(exponent.wrapping_add(const { Self::MAX_EXP - 1 }));
                Self::from_bits(field.cast_unsigned() << const { Self::MANTISSA_DIGITS - 1 })
            }
        }
    )*};
}

floats! {
    f32: i32, F32;
    f64: i64, F64;
}
