//! The numeric types: their arithmetic, their casts, and what their reductions accumulate in.

mod arith;
mod floats;
#[cfg(feature = "half")]
mod halves;
mod ieee;
pub(crate) mod math;
mod monoid;
mod real;
mod unflushed;
mod vector;
mod wide;

pub(crate) use arith::{Arith, Number, Stored};
pub(crate) use floats::Floats;
pub(crate) use ieee::Ieee;
pub(crate) use monoid::{Greatest, Least, LeastThenPlus, Loose, Monoid, Plus, Skipping, Times};
pub(crate) use real::{Four, Real};
pub(crate) use unflushed::{unflushed, unflushed_const};
pub(crate) use vector::{MOST_LANES, Registers, Scalar, Token, Vector};
pub(crate) use wide::{Exact, integer_parts, is_f32, is_narrow_integer, is_wide_integer};

/// A type that can be reduced: the 8- to 64-bit integers, `f32` and `f64`, and with the `half`
/// feature `f16` and `bf16`. This trait is sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Element:
    Accumulate + bytemuck::Pod + PartialOrd + core::fmt::Debug + Send + Sync
{
    /// The type of a sum or a product: `i64` or `u64` for an integer, by its sign, and for a float the
    /// wider of itself and `f32`.
    type Sum: Element + Native;
    /// The type of a mean, a variance or a norm: `f32` for itself and for anything narrower, and
    /// otherwise `f64`.
    type Real: Element + Native + Ieee;
}

/// The private half of [`Element`].
pub(crate) trait Accumulate: Stored<Wide: Native> {
    /// Holds the sum of 256 elements, or wraps as the whole sum does.
    type Partial: Native;
    /// Holds the sum of 256 elements and never wraps.
    type MeanPartial: Native;
    /// Holds the sum of 32 of those and never wraps.
    type MeanSubtotal: Number;
    /// Holds the sum of any number of elements and never wraps.
    type MeanTotal: Number;
    /// For integers of up to 32 bits: holds the sum of 256 squares of bytes, or of halves of wider squares.
    type Powers: Native;
}

/// A number that vectors have lanes of.
pub(crate) trait Native: Number {
    /// A vector of this type in instruction set `S`.
    type In<S: Registers>: Vector<Lane = Self, Token = S>;
}

macro_rules! elements {
    ($($element:ty: $vector:ident, $partial:ty, $sum:ty, $mean_partial:ty, $mean_subtotal:ty, $mean_total:ty, $powers:ty, $real:ty;)*) => {$(
        impl Element for $element {
            type Sum = $sum;
            type Real = $real;
        }
        impl Native for $element {
            type In<S: Registers> = S::$vector;
        }
        impl Accumulate for $element {
            type Partial = $partial;
            type MeanPartial = $mean_partial;
            type MeanSubtotal = $mean_subtotal;
            type MeanTotal = $mean_total;
            type Powers = $powers;
        }
    )*};
}

elements! {
//       In   Partial Sum  MeanPartial, Subtotal, Total  Powers Real
    i8:  I8,  i16,    i64, i16,         i64,      Exact, i32,   f32;
    u8:  U8,  u16,    u64, u16,         u64,      Exact, i32,   f32;
    i16: I16, i32,    i64, i32,         i64,      Exact, i32,   f32;
    u16: U16, u32,    u64, u32,         u64,      Exact, i32,   f32;
    i32: I32, i64,    i64, i64,         i64,      Exact, i64,   f64;
    u32: U32, u64,    u64, u64,         u64,      Exact, i64,   f64;
    i64: I64, i64,    i64, f64,         f64,      f64,   i64,   f64;
    u64: U64, u64,    u64, f64,         f64,      f64,   i64,   f64;
    f32: F32, f32,    f32, f32,         f32,      f32,   i64,   f32;
    f64: F64, f64,    f64, f64,         f64,      f64,   i64,   f64;
}
