//! The element types that there is arithmetic for.

use stridekit::Element;
use stridekit::dlpack::{DLDataType, Scalar};
use stridekit::half::{bf16, f16};

/// A boolean, an integer or a float of 16 to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is its namesake in Rust")]
pub enum Number {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

/// Evaluates an expression with `$T` as the Rust type of a [`Number`]. A boolean is a `u8`. With a
/// second expression, that is for floats and the first for the rest.
macro_rules! with_type {
    ($number:expr, $T:ident => $any:expr) => {
        with_type!($number, $T => $any, $any)
    };
    ($number:expr, $T:ident => $integer:expr, $float:expr) => {
        with_type!(@ $number, $T,
            Bool u8 => $integer, I8 i8 => $integer, U8 u8 => $integer, I16 i16 => $integer,
            U16 u16 => $integer, I32 i32 => $integer, U32 u32 => $integer, I64 i64 => $integer,
            U64 u64 => $integer, F16 stridekit::half::f16 => $float,
            Bf16 stridekit::half::bf16 => $float, F32 f32 => $float, F64 f64 => $float)
    };
    (@ $number:expr, $T:ident, $($variant:ident $rust:ty => $body:expr),*) => {
        match $number {$(
            $crate::Number::$variant => {
                type $T = $rust;
                $body
            }
        )*}
    };
}
pub(crate) use with_type;

impl Number {
    /// Every one.
    pub const ALL: [Self; 13] = {
        use Number::*;
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, Bf16, F32, F64]
    };

    /// The one that DLPack calls `dtype`, if any.
    pub fn of(dtype: DLDataType) -> Option<Self> {
        Some(match dtype {
            bool::DTYPE => Self::Bool,
            i8::DTYPE => Self::I8,
            u8::DTYPE => Self::U8,
            i16::DTYPE => Self::I16,
            u16::DTYPE => Self::U16,
            i32::DTYPE => Self::I32,
            u32::DTYPE => Self::U32,
            i64::DTYPE => Self::I64,
            u64::DTYPE => Self::U64,
            f16::DTYPE => Self::F16,
            bf16::DTYPE => Self::Bf16,
            f32::DTYPE => Self::F32,
            f64::DTYPE => Self::F64,
            _ => return None,
        })
    }

    /// What DLPack calls it.
    pub fn dtype(self) -> DLDataType {
        if self == Self::Bool { bool::DTYPE } else { with_type!(self, T => T::DTYPE) }
    }

    /// Whether it has a NaN.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// The type of its sums and products. That of booleans has a sign, as in NumPy.
    pub fn total(self) -> DLDataType {
        if self == Self::Bool {
            i64::DTYPE
        } else {
            with_type!(self, T => <T as Element>::Sum::DTYPE)
        }
    }

    /// The type of its means.
    pub fn real(self) -> DLDataType {
        with_type!(self, T => <T as Element>::Real::DTYPE)
    }
}
