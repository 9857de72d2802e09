//! The crate's vector traits, implemented with fearless_simd for all instruction sets at once.

use fearless_simd::prelude::*;
use fearless_simd::{Bytes as _, u8x16, u16x8, u32x4, u64x2};

use crate::element::{Arith, Monoid, Number, Real, Registers, Stored, Token, Vector};
use crate::simd::{BLOCK, Bytes, Words};

/// An instruction set, named by fearless_simd's token for it.
#[derive(Clone, Copy)]
pub struct Set<S>(pub S);

impl<S: Simd> Token for Set<S> {
    const FAVOURED: bool = !cfg!(target_feature = "sse2") || <S::u8s as SimdBase<S>>::LEN > BLOCK;

    /// Not inlined, even for the baseline, so that a kernel's buffers stay out of its caller's frame.
    #[inline(never)]
    fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        self.inside(body)
    }

    #[inline(always)]
    fn inside<R>(self, body: impl FnOnce() -> R) -> R {
        self.0.vectorize(body)
    }
}

/// A fearless_simd vector. The wrapper keeps the two crates' methods apart.
#[derive(Clone, Copy)]
pub struct Lanes<V>(V);

/// What fearless_simd leaves open for floats, or has no single instruction for.
pub trait Float: Sized {
    /// NaN in the lanes where `a` or `b` is, and `self` in the others.
    fn poisoned_by(self, a: Self, b: Self) -> Self;

    /// The minimum in which NaN wins and -0 < +0.
    fn minimum(self, other: Self) -> Self;

    /// A vector of the binary16 numbers at `from`, if one instruction converts them. `self` is only
    /// proof of the instruction set.
    ///
    /// # Safety
    /// There must be a readable number for each lane.
    #[inline(always)]
    unsafe fn load_binary16(self, _from: *const u16) -> Option<Self> {
        None
    }
}

macro_rules! vector {
    ($vector:ident, $lane:ty, $kind:ident $(, $half:ident)?) => {
        impl<S: Simd> Arith for Lanes<fearless_simd::$vector<S>>
        where
            fearless_simd::$vector<S>: $kind,
        {
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                Self(self.0 * other.0)
            }
            #[inline(always)]
            fn where_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
                Self(self.0.simd_lt(limit.0).select(then.0, otherwise.0))
            }
            #[inline(always)]
            fn filled<N: Number>(self, value: N) -> Self {
                Self(SimdBase::splat(self.0.simd, value.cast_to::<$lane>()))
            }
            #[inline(always)]
            fn map_bits(self, change: impl Fn(u64) -> u64 + Copy) -> Self {
                let mut lanes = self.0.to_array();
                for lane in &mut lanes {
                    *lane = lane.map_bits(change);
                }
                Self(SimdBase::load_array(self.0.simd, lanes))
            }
            #[inline(always)]
            fn zip_bits(self, other: Self, join: impl Fn(u64, u64) -> u64 + Copy) -> Self {
                let (mut lanes, others) = (self.0.to_array(), other.0.to_array());
                for lane in 0..lanes.len() {
                    lanes[lane] = lanes[lane].zip_bits(others[lane], join);
                }
                Self(SimdBase::load_array(self.0.simd, lanes))
            }
            #[inline(always)]
            fn mantissa_as_exponent(self) -> Self {
                let mut lanes = self.0.to_array();
                for lane in &mut lanes {
                    *lane = lane.mantissa_as_exponent();
                }
                Self(SimdBase::load_array(self.0.simd, lanes))
            }
            vector!(@by_kind $kind, $lane);
        }

        impl<S: Simd> Vector for Lanes<fearless_simd::$vector<S>>
        where
            fearless_simd::$vector<S>: $kind,
            $(fearless_simd::$half<S>: $kind,)?
        {
            type Lane = $lane;
            type Token = Set<S>;
            const LANES: usize = <fearless_simd::$vector<S> as SimdBase<S>>::LEN;

            #[inline(always)]
            fn splat(token: Set<S>, value: $lane) -> Self {
                Self(SimdBase::splat(token.0, value))
            }

            #[inline(always)]
            unsafe fn load_lanes<T: Stored>(token: Set<S>, from: *const T) -> Self {
                const LANES: usize = vector!(@bytes $($half)?) / size_of::<$lane>();
                if const { T::Wide::IS_FLOAT == <$lane>::IS_FLOAT && size_of::<T>() == size_of::<$lane>() } {
                    // SAFETY: the caller vouches for `LANES` aligned `T`s. They are of the lane type, or
                    // integers of its size, which a cast only reinterprets.
                    let lanes = unsafe { &*from.cast::<[$lane; LANES]>() };
                    return Self(SimdBase::from_slice(token.0, lanes));
                }
                vector!(@binary16 $kind, T, token, from);
                // SAFETY: the caller vouches for `LANES` aligned `T`s.
                let narrow = unsafe { &*from.cast::<[T; LANES]>() };
                let mut lanes = [<$lane>::PLUS_IDENTITY; LANES];
                let mut i = 0;
                while i < LANES {
                    lanes[i] = narrow[i].to_wide().cast_to();
                    i += 1;
                }
                Self(SimdBase::load_array(token.0, lanes))
            }

            #[inline(always)]
            unsafe fn store_lanes(self, to: *mut $lane) {
                // SAFETY: the caller vouches for `LANES` aligned places, which is what the array is.
                unsafe { core::ptr::write(to.cast(), self.0.to_array()) }
            }

            #[inline(always)]
            fn fold_part<M: Monoid>(self, part: usize) -> $lane {
                vector!(@fold self, M, part, $lane $(, $half)?)
            }

            vector!(@nans $kind);

            #[inline(always)]
            fn equal_lanes(self, other: Self) -> u32 {
                self.0.simd_eq(other.0).to_bitmask() as u32
            }

            #[inline(always)]
            fn held_by<M: Monoid>(self, limit: Self) -> u32 {
                if M::descends() { limit.0.simd_le(self.0) } else { self.0.simd_le(limit.0) }.to_bitmask() as u32
            }

            #[inline(always)]
            fn leader<M: Monoid>([old, was]: [Self; 2], [new, is]: [Self; 2]) -> [Self; 2] {
                let holds = if M::descends() { old.0.simd_le(new.0) } else { new.0.simd_le(old.0) };
                let passed = !holds & old.0.simd_eq(old.0);
                [Self(passed.select(new.0, old.0)), Self(passed.select(is.0, was.0))]
            }

            #[inline(always)]
            fn where_passed<M: Monoid>(self, new: Self, then: Self, otherwise: Self) -> Self {
                let passed = if M::descends() { new.0.simd_lt(self.0) } else { self.0.simd_lt(new.0) };
                Self(passed.select(then.0, otherwise.0))
            }

            #[inline(always)]
            fn zip_lanes(self, other: Self) -> [Self; 2] {
                let (low, high) = self.0.interleave(other.0);
                [Self(low), Self(high)]
            }
        }
    };
    (@bytes) => { BLOCK };
    (@bytes $half:ident) => { 2 * BLOCK };
    (@binary16 Copy, $($_:tt)*) => {};
    (@binary16 Float, $t:ident, $token:ident, $from:ident) => {
        if $t::BINARY16 {
            let any = Self::splat($token, Number::PLUS_IDENTITY).0;
            // SAFETY: the caller of `load_lanes` vouches for the numbers.
            if let Some(vector) = unsafe { any.load_binary16($from.cast()) } {
                return Self(vector);
            }
        }
    };
    (@by_kind Copy, $lane:ty) => {
        #[inline(always)]
        fn times_in_range(self, other: Self) -> Self {
            self.times(other)
        }
        #[inline(always)]
        fn reversed(self) -> Self {
            Self(!self.0)
        }
        #[inline(always)]
        fn shifted_down(self, bits: u32) -> Self {
            Self(self.0 >> bits)
        }
        #[inline(always)]
        fn magnitude(self) -> Self {
            let zero = self.filled(0u8);
            if <$lane>::IS_SIGNED { self.greater(zero.minus(self)) } else { self }
        }
        #[inline(always)]
        fn where_nan(self, _: Self, otherwise: Self) -> Self {
            otherwise
        }
        #[inline(always)]
        fn lesser(self, other: Self) -> Self {
            Self(self.0.min(other.0))
        }
        #[inline(always)]
        fn greater(self, other: Self) -> Self {
            Self(self.0.max(other.0))
        }
    };
    (@by_kind Float, $lane:ty) => {
        /// Where a NaN upsets the minima, the product is NaN either way.
        #[inline(always)]
        fn times_in_range(self, other: Self) -> Self {
            let (product, factor) = (self.0 * other.0, self.0.abs().min(other.0.abs()));
            let small = factor.min(product.abs()).simd_lt(self.filled(<$lane>::MIN_POSITIVE).0);
            let lost = small & self.filled(0u8).0.simd_lt(factor);
            // With all bits set, the choice is one instruction.
            Self(lost.select(self.filled(<$lane>::from_bits(!0)).0, product))
        }
        #[inline(always)]
        fn reversed(self) -> Self {
            Self(-self.0)
        }
        #[inline(always)]
        fn magnitude(self) -> Self {
            Self(self.0.abs())
        }
        #[inline(always)]
        fn where_nan(self, then: Self, otherwise: Self) -> Self {
            Self(self.0.simd_eq(self.0).select(otherwise.0, then.0))
        }
        #[inline(always)]
        fn lesser(self, other: Self) -> Self {
            Self(self.0.minimum(other.0))
        }
        #[inline(always)]
        fn greater(self, other: Self) -> Self {
            Self(-(-self.0).minimum(-other.0))
        }
        #[inline(always)]
        fn loose_extreme(self, other: Self, lesser: bool) -> Self {
            Self(if lesser { self.0.min(other.0) } else { self.0.max(other.0) })
        }
    };
    (@nans Copy) => {
        #[inline(always)]
        fn poisoned_by(self, _: Self, _: Self) -> Self {
            self
        }
    };
    (@nans Float) => {
        #[inline(always)]
        fn poisoned_by(self, a: Self, b: Self) -> Self {
            Self(self.0.poisoned_by(a.0, b.0))
        }
    };
    (@fold $v:ident, $m:ident, $part:ident, $lane:ty, $half:ident) => {{
        let (low, high) = $v.0.split();
        $m::join_part($part, Lanes(low), Lanes(high)).fold_part::<$m>($part)
    }};
    (@fold $v:ident, $m:ident, $part:ident, $lane:ty) => {{
        let mut v = $v;
        vector!(@halve v, $m, $part, $lane, 8 4 2 1);
        v.0[0]
    }};
    (@halve $v:ident, $m:ident, $part:ident, $lane:ty, $($bytes:literal)*) => {$(
        if $bytes >= size_of::<$lane>() {
            let bytes = $v.0.to_bytes();
            $v = $m::join_part($part, $v, Self(bytes.slide::<$bytes>(bytes).bitcast()));
        }
    )*};
}

macro_rules! real {
    (Copy, $($_:tt)*) => {};
    (Float, $vector:ident, $lane:ty) => {
        impl<S: Simd> Real for Lanes<fearless_simd::$vector<S>>
        where
            Self: Arith,
        {
            type Float = $lane;

            #[inline(always)]
            fn all_below(self, limit: Self) -> bool {
                self.0.simd_lt(limit.0).all_true()
            }
            #[inline(always)]
            fn where_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self {
                Self(self.0.simd_le(limit.0).select(then.0, otherwise.0))
            }
            #[inline(always)]
            fn where_equal(self, other: Self, then: Self, otherwise: Self) -> Self {
                Self(self.0.simd_eq(other.0).select(then.0, otherwise.0))
            }
            #[inline(always)]
            fn over(self, divisor: Self) -> Self {
                Self(self.0 / divisor.0)
            }
            #[inline(always)]
            fn root(self) -> Self {
                Self(self.0.sqrt())
            }
            #[inline(always)]
            fn split_exponent(self) -> [Self; 2] {
                let (mut mantissas, mut exponents) = (self.0.to_array(), self.0.to_array());
                for lane in 0..mantissas.len() {
                    [mantissas[lane], exponents[lane]] = mantissas[lane].split_exponent();
                }
                let simd = self.0.simd;
                [
                    Self(SimdBase::load_array(simd, mantissas)),
                    Self(SimdBase::load_array(simd, exponents)),
                ]
            }
        }
    };
}

macro_rules! registers {
    ($($name:ident: $lane:ty, $kind:ident, $narrow:ident, $wide:ident, $native:ident;)*) => {
        $(
            vector!($narrow, $lane, $kind);
            vector!($wide, $lane, $kind, $narrow);
            real!($kind, $narrow, $lane);
            real!($kind, $wide, $lane);
        )*

        impl<S: Simd> Registers for Set<S>
        where
            $(Lanes<S::$native>: Vector<Lane = $lane, Token = Self>,)*
            Lanes<S::f32s>: Real<Float = f32>,
            Lanes<S::f64s>: Real<Float = f64>,
        {
            $(type $name = Lanes<S::$native>;)*

            #[inline(always)]
            fn dot(a: Self::I16, b: Self::I16) -> Self::I32 {
                Lanes(a.0.pairwise_dot_product(b.0))
            }
        }
    };
}

registers! {
    I8: i8, Copy, i8x16, i8x32, i8s;
    U8: u8, Copy, u8x16, u8x32, u8s;
    I16: i16, Copy, i16x8, i16x16, i16s;
    U16: u16, Copy, u16x8, u16x16, u16s;
    I32: i32, Copy, i32x4, i32x8, i32s;
    U32: u32, Copy, u32x4, u32x8, u32s;
    I64: i64, Copy, i64x2, i64x4, i64s;
    U64: u64, Copy, u64x2, u64x4, u64s;
    F32: f32, Float, f32x4, f32x8, f32s;
    F64: f64, Float, f64x2, f64x4, f64s;
}

/// An instruction set whose registers are one block wide.
pub trait OneBlock: Simd {
    /// See [`Bytes::SHUFFLES`].
    const SHUFFLES: bool = true;
    /// See [`Bytes::STREAMS`].
    const STREAMS: bool = false;

    /// See [`Bytes::stream`].
    ///
    /// # Safety
    /// As stated there.
    #[inline(always)]
    unsafe fn stream(to: *mut u8, value: u8x16<Self>) {
        // SAFETY: the caller vouches for a writable block.
        unsafe { to.cast::<[u8; BLOCK]>().write(value.to_array()) }
    }

    /// See [`Bytes::fence`].
    #[inline(always)]
    fn fence() {}

    /// See [`Bytes::unzip`].
    #[inline(always)]
    fn unzip<const W: usize>(_: [u8x16<Self>; 2]) -> Option<[u8x16<Self>; 2]> {
        None
    }
}

impl<S: OneBlock> Bytes for Set<S>
where
    Self: Registers + Words<u8x16<S>>,
{
    type Register = u8x16<S>;
    type Narrow = Self;
    const BLOCKS: usize = 1;
    const SHUFFLES: bool = S::SHUFFLES;
    const STREAMS: bool = S::STREAMS;

    #[inline(always)]
    fn narrow(self) -> Self {
        self
    }

    #[inline(always)]
    fn zero(self) -> u8x16<S> {
        SimdBase::splat(self.0, 0)
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> u8x16<S> {
        // SAFETY: the caller vouches for a readable block, and a byte array needs no alignment.
        u8x16::load_array(self.0, unsafe { from.cast::<[u8; BLOCK]>().read() })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, value: u8x16<S>) {
        // SAFETY: the caller vouches for a writable block, and a byte array needs no alignment.
        unsafe { to.cast::<[u8; BLOCK]>().write(value.to_array()) }
    }

    #[inline(always)]
    unsafe fn stream(self, to: *mut u8, value: u8x16<S>) {
        // SAFETY: passed on from the caller.
        unsafe { S::stream(to, value) }
    }

    #[inline(always)]
    fn fence(self) {
        S::fence();
    }

    #[inline(always)]
    fn zip<const W: usize>(self, a: u8x16<S>, b: u8x16<S>) -> [u8x16<S>; 2] {
        macro_rules! zip_as {
            ($vector:ident) => {{
                let (a, b) = ($vector::from_bytes(a), $vector::from_bytes(b));
                [a.zip_low(b).to_bytes(), a.zip_high(b).to_bytes()]
            }};
        }
        match W {
            1 => zip_as!(u8x16),
            2 => zip_as!(u16x8),
            4 => zip_as!(u32x4),
            _ => zip_as!(u64x2),
        }
    }

    #[inline(always)]
    fn unzip<const W: usize>(self, pair: [u8x16<S>; 2]) -> Option<[u8x16<S>; 2]> {
        S::unzip::<W>(pair)
    }

    #[inline(always)]
    fn shuffle(self, value: u8x16<S>, table: [u8; BLOCK]) -> u8x16<S> {
        // SSE2 has no byte shuffle, but the tables are constants that the compiler finds code for.
        value.swizzle_dyn_precise(table)
    }

    #[inline(always)]
    fn shuffle_each(self, value: u8x16<S>, tables: u8x16<S>) -> u8x16<S> {
        value.swizzle_dyn_precise(tables)
    }

    #[inline(always)]
    fn blend(self, a: u8x16<S>, b: u8x16<S>, mask: [u8; BLOCK]) -> u8x16<S> {
        let mask = u8x16::load_array(self.0, mask);
        a & !mask | b & mask
    }

    #[inline(always)]
    fn or(self, a: u8x16<S>, b: u8x16<S>) -> u8x16<S> {
        a | b
    }
}
