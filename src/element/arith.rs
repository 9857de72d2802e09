//! Arithmetic that is written once and means the same on scalars and on vectors.

use super::unflushed::unflushed;

/// Lane-wise arithmetic. Integers wrap, and floats round once for each operation.
///
/// The names differ from `core::ops`'s because a `T: Element` bound brings them into scope.
pub(crate) trait Arith: Copy {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// `times`, but NaN where a factor or the product is below the normal numbers and no factor is
    /// zero. Such a product has lost digits that later factors could bring back into range.
    fn times_in_range(self, other: Self) -> Self;
    /// The minimum, where NaN wins and -0 < +0.
    fn lesser(self, other: Self) -> Self;
    /// The maximum, where NaN wins and -0 < +0.
    fn greater(self, other: Self) -> Self;
    /// Reverses the order of all values: `-self` for floats, and `!self` for integers.
    fn reversed(self) -> Self;
    /// Clears the sign, of zeros too. The least integer wraps.
    fn magnitude(self) -> Self;
    /// `then` where `self` is NaN; elsewhere `otherwise`.
    fn where_nan(self, then: Self, otherwise: Self) -> Self;
    /// `then` where `self < limit`; elsewhere, and so for a NaN, `otherwise`.
    fn where_below(self, limit: Self, then: Self, otherwise: Self) -> Self;
    /// `value`, cast, in every lane.
    fn filled<N: Number>(self, value: N) -> Self;
    /// Changes the bits of each lane, which are widened and then cut to fit.
    fn map_bits(self, change: impl Fn(u64) -> u64 + Copy) -> Self;
    /// The same for the bits of two.
    fn zip_bits(self, other: Self, join: impl Fn(u64, u64) -> u64 + Copy) -> Self;
    /// For floats, the number whose exponent field is the low bits of `self`'s mantissa.
    fn mantissa_as_exponent(self) -> Self;

    /// For floats, the rounded sum, and exactly what that lacks: Knuth's error-free addition.
    #[inline(always)]
    fn two_sum(self, other: Self) -> [Self; 2] {
        let sum = self.plus(other);
        let taken = sum.minus(self);
        [sum, self.minus(sum.minus(taken)).plus(other.minus(taken))]
    }

    /// For integers, `self >> bits`, which are fewer than a lane has.
    #[inline(always)]
    fn shifted_down(self, bits: u32) -> Self {
        self.map_bits(|all| all.wrapping_shr(bits))
    }

    /// `lesser` or `greater`, except that a NaN or two zeros may give either operand.
    #[inline(always)]
    fn loose_extreme(self, other: Self, lesser: bool) -> Self {
        if lesser { self.lesser(other) } else { self.greater(other) }
    }
}

/// A number as it lies in memory.
pub(crate) trait Stored: Copy + 'static {
    /// What arithmetic on it is done in: the type itself, or `f32` for a 16-bit float.
    type Wide: Number;
    /// Whether this is IEEE 754's binary16, which some CPUs widen in one instruction.
    const BINARY16: bool = false;

    fn to_wide(self) -> Self::Wide;
    /// The nearest value, with ties to even. It undoes `to_wide`.
    fn from_wide(value: Self::Wide) -> Self;
}

impl<N: Number> Stored for N {
    type Wide = N;

    #[inline(always)]
    fn to_wide(self) -> N {
        self
    }
    #[inline(always)]
    fn from_wide(value: N) -> N {
        value
    }
}

/// A scalar number.
pub(crate) trait Number: Arith + PartialOrd + Send + Sync + 'static {
    const IS_FLOAT: bool;
    const IS_SIGNED: bool;
    /// What addition leaves every value unchanged by: -0 for floats.
    const PLUS_IDENTITY: Self;
    const TIMES_IDENTITY: Self;
    const LEAST: Self;
    const GREATEST: Self;

    /// `self as U`. It goes through the widest type of its kind, which the optimiser removes.
    fn cast_to<U: Number>(self) -> U;
    fn cast_from_i64(value: i64) -> Self;
    fn cast_from_u64(value: u64) -> Self;
    fn cast_from_i128(value: i128) -> Self;
    fn cast_from_f32(value: f32) -> Self;
    fn cast_from_f64(value: f64) -> Self;

    /// Whether `self` is less than `other` or either is NaN, using integer instructions alone.
    #[inline(always)]
    fn below_by_bits(self, other: Self) -> bool {
        self < other
    }

    /// A whole number from 0 to below 2²³ as an index, in a way that the compiler can vectorise.
    #[inline(always)]
    fn to_index(self) -> usize {
        if Self::IS_FLOAT {
            // From 2²³ on, the mantissa counts in ones.
            ((self.cast_to::<f32>() + 8_388_608.0).to_bits() & 0x7f_ffff) as usize
        } else {
            self.cast_to::<u32>() as usize
        }
    }

    /// The next number above `self`, or else below it. There must be one.
    fn beside(self, above: bool) -> Self;

    /// Whether `self` is neither infinite nor NaN.
    #[inline(always)]
    fn is_bounded(self) -> bool {
        true
    }

    #[inline(always)]
    fn is_unordered(self) -> bool {
        Self::IS_FLOAT && self.partial_cmp(&self).is_none()
    }
}

macro_rules! casts {
    () => {
        casts!(cast_from_i64: i64, cast_from_u64: u64, cast_from_i128: i128);
        casts!(cast_from_f32: f32, cast_from_f64: f64);
    };
    ($($name:ident: $from:ty),+) => {$(
        #[inline(always)]
        fn $name(value: $from) -> Self {
            value as Self
        }
    )+};
}

macro_rules! integers {
    ($($int:ty: $from_wide:ident;)*) => {$(
        impl Arith for $int {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
            #[inline(always)]
            fn times_in_range(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                if other < self { other } else { self }
            }
            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                if other > self { other } else { self }
            }
            #[inline(always)]
            fn reversed(self) -> Self {
                !self
            }
            #[inline(always)]
            fn magnitude(self) -> Self {
                self.where_below(0, self.wrapping_neg(), self)
            }
            #[inline(always)]
            fn where_nan(self, _: Self, otherwise: Self) -> Self {
                otherwise
            }
            #[inline(always)]
            fn where_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
                if self < limit { then } else { otherwise }
            }
            #[inline(always)]
            fn filled<N: Number>(self, value: N) -> Self {
                value.cast_to()
            }
            #[inline(always)]
            fn map_bits(self, change: impl Fn(u64) -> u64 + Copy) -> Self {
                change(self as u64) as Self
            }
            #[inline(always)]
            fn zip_bits(self, other: Self, join: impl Fn(u64, u64) -> u64 + Copy) -> Self {
                join(self as u64, other as u64) as Self
            }
            #[inline(always)]
            fn mantissa_as_exponent(self) -> Self {
                self
            }
        }

        impl Number for $int {
            const IS_FLOAT: bool = false;
            const IS_SIGNED: bool = Self::MIN != 0;
            const PLUS_IDENTITY: Self = 0;
            const TIMES_IDENTITY: Self = 1;
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;

            #[inline(always)]
            fn cast_to<U: Number>(self) -> U {
                // Converting 128 bits to a float is a slow library call, and seldom needed.
                match i64::try_from(self) {
                    Ok(narrow) if size_of::<Self>() > 8 => U::cast_from_i64(narrow),
                    _ => U::$from_wide(self.into()),
                }
            }

            #[inline(always)]
            fn beside(self, above: bool) -> Self {
                if above { self.wrapping_add(1) } else { self.wrapping_sub(1) }
            }

            casts!();
        }
    )*};
}

macro_rules! floats {
    ($($float:ty: $from_self:ident;)*) => {$(
        impl Arith for $float {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                unflushed(self + other)
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                unflushed(self - other)
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                unflushed(self * other)
            }
            /// Compared as bits, since comparing floats may be a library call.
            #[inline(always)]
            fn times_in_range(self, other: Self) -> Self {
                let (product, size) = (self.times(other), |x: Self| x.abs().to_bits());
                let factor = size(self).min(size(other));
                let lost = (factor != 0) & (factor.min(size(product)) < size(Self::MIN_POSITIVE));
                if lost { Self::NAN } else { product }
            }
            /// The two choices differ only between zeros and around a NaN. Or-ing their bits then
            /// gives -0 or a NaN, with no branch.
            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                let a = self.where_below(other, self, other);
                let b = other.where_below(self, other, self);
                Self::from_bits(a.to_bits() | b.to_bits())
            }
            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                -(-self).lesser(-other)
            }
            #[inline(always)]
            fn reversed(self) -> Self {
                -self
            }
            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }
            #[inline(always)]
            fn where_nan(self, then: Self, otherwise: Self) -> Self {
                unflushed(if self.is_nan() { then } else { otherwise })
            }
            #[inline(always)]
            fn where_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
                unflushed(if self < limit { then } else { otherwise })
            }
            #[inline(always)]
            fn filled<N: Number>(self, value: N) -> Self {
                value.cast_to()
            }
            #[inline(always)]
            fn map_bits(self, change: impl Fn(u64) -> u64 + Copy) -> Self {
                Self::from_bits(change(self.to_bits() as u64) as _)
            }
            #[inline(always)]
            fn zip_bits(self, other: Self, join: impl Fn(u64, u64) -> u64 + Copy) -> Self {
                Self::from_bits(join(self.to_bits() as u64, other.to_bits() as u64) as _)
            }
            #[inline(always)]
            fn mantissa_as_exponent(self) -> Self {
                Self::from_bits(self.to_bits() << (Self::MANTISSA_DIGITS - 1))
            }
        }

        impl Number for $float {
            const IS_FLOAT: bool = true;
            const IS_SIGNED: bool = true;
            const PLUS_IDENTITY: Self = -0.0;
            const TIMES_IDENTITY: Self = 1.0;
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::INFINITY;

            #[inline(always)]
            fn cast_to<U: Number>(self) -> U {
                U::$from_self(self)
            }

            #[inline(always)]
            fn beside(self, above: bool) -> Self {
                if above { self.next_up() } else { self.next_down() }
            }

            #[inline(always)]
            fn is_bounded(self) -> bool {
                self.is_finite()
            }

            #[inline(always)]
            fn below_by_bits(self, other: Self) -> bool {
                let magnitude = |x: Self| x.abs().to_bits().cast_signed();
                let signed = |x: Self| if x.is_sign_negative() { magnitude(x).wrapping_neg() } else { magnitude(x) };
                let is_nan = |x: Self| magnitude(x) > magnitude(Self::INFINITY);
                is_nan(self) || is_nan(other) || signed(self) < signed(other)
            }

            casts!();
        }
    )*};
}

integers! {
    i8: cast_from_i64; i16: cast_from_i64; i32: cast_from_i64; i64: cast_from_i64;
    u8: cast_from_u64; u16: cast_from_u64; u32: cast_from_u64; u64: cast_from_u64;
    i128: cast_from_i128;
}

floats! {
    f32: cast_from_f32;
    f64: cast_from_f64;
}
