//! The operations that only floats have, on scalars and on vectors.

use super::{Greatest, Vector};

/// A vector of floats. Every operation is exact or rounds correctly, so all targets agree.
pub trait Real: Vector {
    fn over(self, divisor: Self) -> Self;
    fn root(self) -> Self;
    /// Clears the sign, of zeros too.
    fn magnitude(self) -> Self;
    /// For a positive normal number, `[m, n]` such that it is `2ⁿ m`, with `m` from √½ to below √2.
    fn split_exponent(self) -> [Self; 2];

    /// `then` where `self < limit`; elsewhere, and so for a NaN, `otherwise`.
    #[inline(always)]
    fn where_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        self.where_passed::<Greatest>(limit, then, otherwise)
    }
}

macro_rules! reals {
    ($($float:ident: $bits:ty, $root:ident;)*) => {$(
        impl Real for $float {
            #[inline(always)]
            fn over(self, divisor: Self) -> Self {
                self / divisor
            }
            #[inline(always)]
            fn root(self) -> Self {
                libm::$root(self)
            }
            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }
            #[inline(always)]
            fn split_exponent(self) -> [Self; 2] {
                const SHIFT: u32 = $float::MANTISSA_DIGITS - 1;
                const UNIT: $bits = 1 << SHIFT;
                const LOWEST: $bits = core::$float::consts::FRAC_1_SQRT_2.to_bits();
                /// From here on the mantissa counts in ones.
                const WHOLE: $float = UNIT as $float;
                const BIAS: $float = WHOLE + ($float::MAX_EXP - 1) as $float;

                // This carries into the exponent exactly if the mantissa is at least √2.
                let bits = self.to_bits().wrapping_add(const { $float::to_bits(1.0) - LOWEST });
                let mantissa = (bits & const { UNIT - 1 }).wrapping_add(LOWEST);
                [Self::from_bits(mantissa), Self::from_bits(bits >> SHIFT | WHOLE.to_bits()) - BIAS]
            }
        }
    )*};
}

reals! {
    f32: u32, sqrtf;
    f64: u64, sqrt;
}
