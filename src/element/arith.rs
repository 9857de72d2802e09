//! Arithmetic that is written once and means the same on scalars and on vectors.

/// Lane-wise arithmetic. Integers wrap, and floats round once for each operation.
///
/// The names differ from `core::ops`'s because a `T: Element` bound brings them into scope.
pub trait Arith: Copy {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// The minimum, where NaN wins and -0 < +0.
    fn lesser(self, other: Self) -> Self;
    /// The maximum, where NaN wins and -0 < +0.
    fn greater(self, other: Self) -> Self;

    /// `lesser` or `greater`, except that a NaN or two zeros may give either operand.
    #[inline(always)]
    fn loose_extreme(self, other: Self, lesser: bool) -> Self {
        if lesser { self.lesser(other) } else { self.greater(other) }
    }
}

/// A scalar number.
pub trait Number: Arith + PartialOrd + 'static {
    const IS_FLOAT: bool;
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

    /// `self` divided by `count`, in `U`.
    #[inline(always)]
    fn per<U: Number>(self, count: usize) -> U {
        if Self::IS_FLOAT && size_of::<Self>() == size_of::<f32>() {
            (self.cast_to::<f32>() / count as f32).cast_to()
        } else {
            (self.cast_to::<f64>() / count as f64).cast_to()
        }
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
            fn lesser(self, other: Self) -> Self {
                if other < self { other } else { self }
            }
            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                if other > self { other } else { self }
            }
        }

        impl Number for $int {
            const IS_FLOAT: bool = false;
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

            casts!();
        }
    )*};
}

macro_rules! floats {
    ($($float:ty: $from_self:ident;)*) => {$(
        impl Arith for $float {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self - other
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self * other
            }
            /// The two choices differ only between zeros and around a NaN. Or-ing their bits then
            /// gives -0 or a NaN, with no branch.
            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                let a = if self < other { self } else { other };
                let b = if other < self { other } else { self };
                Self::from_bits(a.to_bits() | b.to_bits())
            }
            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                -(-self).lesser(-other)
            }
        }

        impl Number for $float {
            const IS_FLOAT: bool = true;
            const PLUS_IDENTITY: Self = -0.0;
            const TIMES_IDENTITY: Self = 1.0;
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::INFINITY;

            #[inline(always)]
            fn cast_to<U: Number>(self) -> U {
                U::$from_self(self)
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

/// A commutative way to join two values, with a value that changes nothing.
pub trait Monoid: Copy {
    /// Whether the result is always one of the operands. Order and repeats then do not matter.
    const SELECTS: bool;

    fn identity<N: Number>() -> N;

    /// For a monoid that selects: whether it takes the lesser operand.
    #[inline(always)]
    fn descends() -> bool {
        Self::identity::<i8>() > 0
    }

    fn join<A: Arith>(a: A, b: A) -> A;
}

/// A faster form of a monoid that selects, for when NaN and the sign of zero do not matter.
#[derive(Clone, Copy)]
pub struct Loose<M>(core::marker::PhantomData<M>);

impl<M: Monoid> Monoid for Loose<M> {
    const SELECTS: bool = true;

    #[inline(always)]
    fn identity<N: Number>() -> N {
        M::identity()
    }
    #[inline(always)]
    fn join<A: Arith>(a: A, b: A) -> A {
        a.loose_extreme(b, M::descends())
    }
}

macro_rules! monoids {
    ($($name:ident: $join:ident, $identity:ident, $selects:literal;)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Monoid for $name {
            const SELECTS: bool = $selects;

            #[inline(always)]
            fn identity<N: Number>() -> N {
                N::$identity
            }
            #[inline(always)]
            fn join<A: Arith>(a: A, b: A) -> A {
                a.$join(b)
            }
        }
    )*};
}

monoids! {
    Plus: plus, PLUS_IDENTITY, false;
    Times: times, TIMES_IDENTITY, false;
    Least: lesser, GREATEST, true;
    Greatest: greater, LEAST, true;
}
