//! The operations that only floats have, on scalars and on vectors.

use super::unflushed::unflushed;
use super::{Arith, Number};

/// One or several floats. Every operation is exact or rounds correctly, so all targets agree.
pub(crate) trait Real: Arith {
    /// `f32` or `f64`.
    type Float;

    fn over(self, divisor: Self) -> Self;
    fn root(self) -> Self;
    /// For a positive normal number, `[m, n]` such that it is `2ⁿ m`, with `m` from √½ to below √2.
    fn split_exponent(self) -> [Self; 2];
    /// Whether `self < limit` in every lane.
    fn all_below(self, limit: Self) -> bool;
    /// `then` where `self <= limit`; elsewhere, and so for a NaN, `otherwise`.
    fn where_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self;
    /// `then` where `self == other`; elsewhere, and so for a NaN, `otherwise`.
    fn where_equal(self, other: Self, then: Self, otherwise: Self) -> Self;
}

/// Four vectors that go through each operation together. One at a time, a function such as `exp`
/// is a chain of dependent instructions too long for the CPU to overlap with the next vector's.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "not made on a target with no vector unit")]
pub struct Four<V>(pub [V; 4]);

macro_rules! each_of_four {
    ($($name:ident($($other:ident),*);)*) => {$(
        #[inline(always)]
        fn $name(self $(, $other: Self)*) -> Self {
            Self([
                self.0[0].$name($($other.0[0]),*),
                self.0[1].$name($($other.0[1]),*),
                self.0[2].$name($($other.0[2]),*),
                self.0[3].$name($($other.0[3]),*),
            ])
        }
    )*};
}

impl<V: Arith> Arith for Four<V> {
    each_of_four! {
        plus(other); minus(other); times(other); times_in_range(other); lesser(other);
        greater(other); reversed(); where_nan(then, otherwise); where_below(limit, then, otherwise);
        mantissa_as_exponent(); magnitude();
    }

    #[inline(always)]
    fn loose_extreme(self, Self(other): Self, lesser: bool) -> Self {
        let [a, b, c, d] = self.0;
        Self([
            a.loose_extreme(other[0], lesser),
            b.loose_extreme(other[1], lesser),
            c.loose_extreme(other[2], lesser),
            d.loose_extreme(other[3], lesser),
        ])
    }

    #[inline(always)]
    fn map_bits(self, change: impl Fn(u64) -> u64 + Copy) -> Self {
        let [a, b, c, d] = self.0;
        Self([a.map_bits(change), b.map_bits(change), c.map_bits(change), d.map_bits(change)])
    }

    #[inline(always)]
    fn zip_bits(self, Self(other): Self, join: impl Fn(u64, u64) -> u64 + Copy) -> Self {
        let [a, b, c, d] = self.0;
        Self([
            a.zip_bits(other[0], join),
            b.zip_bits(other[1], join),
            c.zip_bits(other[2], join),
            d.zip_bits(other[3], join),
        ])
    }

    #[inline(always)]
    fn filled<N: Number>(self, value: N) -> Self {
        Self([self.0[0].filled(value); 4])
    }
}

impl<V: Real> Real for Four<V> {
    type Float = V::Float;

    #[inline(always)]
    fn all_below(self, Self(limit): Self) -> bool {
        let [a, b, c, d] = self.0;
        a.all_below(limit[0])
            & b.all_below(limit[1])
            & c.all_below(limit[2])
            & d.all_below(limit[3])
    }

    each_of_four! { over(divisor); root(); where_at_most(limit, then, otherwise); where_equal(other, then, otherwise); }

    #[inline(always)]
    fn split_exponent(self) -> [Self; 2] {
        let [a, b, c, d] = self.0;
        let [a, b, c, d] =
            [a.split_exponent(), b.split_exponent(), c.split_exponent(), d.split_exponent()];
        [Self([a[0], b[0], c[0], d[0]]), Self([a[1], b[1], c[1], d[1]])]
    }
}

macro_rules! reals {
    ($($float:ident: $bits:ty, $root:ident;)*) => {$(
        impl Real for $float {
            type Float = Self;

            #[inline(always)]
            fn all_below(self, limit: Self) -> bool {
                self < limit
            }
            #[inline(always)]
            fn where_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self {
                unflushed(if self <= limit { then } else { otherwise })
            }
            #[inline(always)]
            fn where_equal(self, other: Self, then: Self, otherwise: Self) -> Self {
                unflushed(if self == other { then } else { otherwise })
            }
            #[inline(always)]
            fn over(self, divisor: Self) -> Self {
                self / divisor
            }
            #[inline(always)]
            fn root(self) -> Self {
                libm::$root(self)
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
                [Self::from_bits(mantissa), Self::from_bits(bits >> SHIFT | WHOLE.to_bits()).minus(BIAS)]
            }
        }
    )*};
}

reals! {
    f32: u32, sqrtf;
    f64: u64, sqrt;
}
