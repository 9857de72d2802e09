//! What a kernel may ask of a vector of numbers. `simd` provides the real ones; a scalar is a
//! vector of one lane, so that every kernel is written once.
#![allow(dead_code, reason = "a target with no vector unit calls only part of this")]

use super::{Arith, Monoid, Number, Real, Stored};

/// An instruction set. A value is proof that the CPU has it.
pub(crate) trait Token: Copy {
    /// Whether most CPUs of the target use this one, so that it is worth extra code to tune.
    const FAVOURED: bool;

    /// The token for a kernel that is called through a pointer, and so cannot be handed one.
    ///
    /// # Safety
    /// The CPU has this instruction set.
    #[inline(always)]
    unsafe fn assume_available() -> Self {
        const { assert!(size_of::<Self>() == 0) };
        // SAFETY: a token has no bytes, and means only what the caller vouches for.
        unsafe { core::mem::zeroed() }
    }

    /// Calls `body` in a function that is compiled for this instruction set. Only what is inlined
    /// into that function gains, so `body` and its callees are `#[inline(always)]`.
    fn enter<R>(self, body: impl FnOnce() -> R) -> R;

    /// The same with one call fewer, for a body whose frame is small.
    #[inline(always)]
    fn inside<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }
}

/// The most lanes in any vector, and so the bytes in the widest.
pub const MOST_LANES: usize = 32;

/// `LANES` numbers side by side, in memory order.
pub(crate) trait Vector: Arith {
    type Lane: Number;
    type Token: Token;
    /// A power of two, at most [`MOST_LANES`].
    const LANES: usize;

    fn splat(token: Self::Token, value: Self::Lane) -> Self;

    /// Reads `LANES` adjacent numbers and casts each.
    ///
    /// # Safety
    /// They must be readable and aligned for `T`.
    unsafe fn load_lanes<T: Stored>(token: Self::Token, from: *const T) -> Self;

    /// # Safety
    /// `LANES` adjacent places must be writable and aligned for a lane.
    unsafe fn store_lanes(self, to: *mut Self::Lane);

    /// Joins the upper half of the lanes onto the lower half until one lane is left.
    #[inline(always)]
    fn fold_lanes<M: Monoid>(self) -> Self::Lane {
        self.fold_part::<M>(0)
    }

    /// The same for one of several running values.
    fn fold_part<M: Monoid>(self, part: usize) -> Self::Lane;

    /// NaN in each lane where `a` or `b` is. Other lanes keep `self`.
    fn poisoned_by(self, a: Self, b: Self) -> Self;

    /// Bit `i` tells whether lane `i` equals `other`'s.
    fn equal_lanes(self, other: Self) -> u32;

    /// Bit `i` tells whether lane `i` is a number that is no more extreme than `limit`'s.
    fn held_by<M: Monoid>(self, limit: Self) -> u32;

    /// Of two pairs of a value and its position, `new` in the lanes where its value is the first NaN
    /// or is strictly more extreme, and `old` in the others.
    fn leader<M: Monoid>(old: [Self; 2], new: [Self; 2]) -> [Self; 2];

    /// `then` where `new` is strictly more extreme than `self`; elsewhere `otherwise`.
    fn where_passed<M: Monoid>(self, new: Self, then: Self, otherwise: Self) -> Self;

    /// Alternates the lanes of the two: their lower halves, then their upper halves.
    fn zip_lanes(self, other: Self) -> [Self; 2];

    #[inline(always)]
    fn has_nan(self) -> bool {
        Self::Lane::IS_FLOAT && self.equal_lanes(self) != u32::MAX >> (32 - Self::LANES)
    }

    /// Casts `value` of each lane's number.
    #[inline(always)]
    fn from_lanes<T: Stored>(token: Self::Token, value: impl Fn(usize) -> T) -> Self {
        const { assert!(Self::LANES <= MOST_LANES) };
        let mut lanes = [T::from_wide(Number::PLUS_IDENTITY); MOST_LANES];
        for lane in 0..Self::LANES {
            lanes[lane % MOST_LANES] = value(lane);
        }
        // SAFETY: no vector is longer than the array.
        unsafe { Self::load_lanes(token, lanes.as_ptr()) }
    }

    /// The lanes, and then filler.
    #[inline(always)]
    fn to_lanes(self) -> [Self::Lane; MOST_LANES] {
        const { assert!(Self::LANES <= MOST_LANES) };
        let mut lanes = [Self::Lane::PLUS_IDENTITY; MOST_LANES];
        // SAFETY: no vector is longer than the array.
        unsafe { self.store_lanes(lanes.as_mut_ptr()) };
        lanes
    }
}

/// An instruction set's vector type for each element type.
pub(crate) trait Registers: Token {
    type I8: Vector<Lane = i8, Token = Self>;
    type U8: Vector<Lane = u8, Token = Self>;
    type I16: Vector<Lane = i16, Token = Self>;
    type U16: Vector<Lane = u16, Token = Self>;
    type I32: Vector<Lane = i32, Token = Self>;
    type U32: Vector<Lane = u32, Token = Self>;
    type I64: Vector<Lane = i64, Token = Self>;
    type U64: Vector<Lane = u64, Token = Self>;
    type F32: Vector<Lane = f32, Token = Self> + Real<Float = f32>;
    type F64: Vector<Lane = f64, Token = Self> + Real<Float = f64>;

    /// The products of the lanes of the two, where each lane of the result has the wrapping sum of at
    /// most two.
    fn dot(a: Self::I16, b: Self::I16) -> Self::I32;
}

/// The instruction set that every CPU has.
#[derive(Clone, Copy)]
pub struct Scalar;

impl Registers for Scalar {
    type I8 = i8;
    type U8 = u8;
    type I16 = i16;
    type U16 = u16;
    type I32 = i32;
    type U32 = u32;
    type I64 = i64;
    type U64 = u64;
    type F32 = f32;
    type F64 = f64;

    #[inline(always)]
    fn dot(a: i16, b: i16) -> i32 {
        i32::from(a).wrapping_mul(b.into())
    }
}

impl Token for Scalar {
    const FAVOURED: bool = false;

    /// Not inlined, so that the stack frames of alternative kernels do not add up.
    #[inline(never)]
    fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }
}

impl<N: Number> Vector for N {
    type Lane = N;
    type Token = Scalar;
    const LANES: usize = 1;

    #[inline(always)]
    fn splat(_: Scalar, value: N) -> N {
        value
    }

    #[inline(always)]
    unsafe fn load_lanes<T: Stored>(_: Scalar, from: *const T) -> N {
        // SAFETY: the caller vouches for one readable, aligned `T`.
        unsafe { from.read() }.to_wide().cast_to()
    }

    #[inline(always)]
    unsafe fn store_lanes(self, to: *mut N) {
        // SAFETY: the caller vouches for one writable, aligned place.
        unsafe { to.write(self) }
    }

    #[inline(always)]
    fn fold_part<M: Monoid>(self, _: usize) -> N {
        self
    }

    #[inline(always)]
    fn poisoned_by(self, a: N, b: N) -> N {
        [a, b].into_iter().find(|x| x.is_unordered()).unwrap_or(self)
    }

    #[inline(always)]
    fn equal_lanes(self, other: N) -> u32 {
        u32::from(self == other)
    }

    #[inline(always)]
    fn held_by<M: Monoid>(self, limit: N) -> u32 {
        u32::from(if M::descends() { limit <= self } else { self <= limit })
    }

    #[inline(always)]
    fn leader<M: Monoid>(old: [N; 2], new: [N; 2]) -> [N; 2] {
        let holds = if M::descends() { old[0] <= new[0] } else { new[0] <= old[0] };
        if holds || old[0].is_unordered() { old } else { new }
    }

    #[inline(always)]
    fn where_passed<M: Monoid>(self, new: N, then: N, otherwise: N) -> N {
        if if M::descends() { new < self } else { new > self } { then } else { otherwise }
    }

    #[inline(always)]
    fn zip_lanes(self, other: N) -> [N; 2] {
        [self, other]
    }
}
