//! The numeric types, as callers name them.

use stridekit::bytemuck::Pod;

/// A `STRIDEKIT_TYPE_*` constant. Elements are in the machine's byte order.
pub type Type = u32;

/// `int8_t`
pub const STRIDEKIT_TYPE_I8: Type = 1;
/// `uint8_t`
pub const STRIDEKIT_TYPE_U8: Type = 2;
/// `int16_t`
pub const STRIDEKIT_TYPE_I16: Type = 3;
/// `uint16_t`
pub const STRIDEKIT_TYPE_U16: Type = 4;
/// `int32_t`
pub const STRIDEKIT_TYPE_I32: Type = 5;
/// `uint32_t`
pub const STRIDEKIT_TYPE_U32: Type = 6;
/// `int64_t`
pub const STRIDEKIT_TYPE_I64: Type = 7;
/// `uint64_t`
pub const STRIDEKIT_TYPE_U64: Type = 8;
/// `float`
pub const STRIDEKIT_TYPE_F32: Type = 9;
/// `double`
pub const STRIDEKIT_TYPE_F64: Type = 10;
/// `size_t`, for results only.
pub const STRIDEKIT_TYPE_SIZE: Type = 11;

/// A Rust type that has a [`Type`].
pub(crate) trait Named: Pod {
    const TYPE: Type;
}

macro_rules! named {
    ($($rust:ty = $name:ident),* $(,)?) => {$(
        impl Named for $rust {
            const TYPE: Type = $name;
        }
    )*};
}

named! {
    i8 = STRIDEKIT_TYPE_I8, u8 = STRIDEKIT_TYPE_U8,
    i16 = STRIDEKIT_TYPE_I16, u16 = STRIDEKIT_TYPE_U16,
    i32 = STRIDEKIT_TYPE_I32, u32 = STRIDEKIT_TYPE_U32,
    i64 = STRIDEKIT_TYPE_I64, u64 = STRIDEKIT_TYPE_U64,
    f32 = STRIDEKIT_TYPE_F32, f64 = STRIDEKIT_TYPE_F64,
    usize = STRIDEKIT_TYPE_SIZE,
}
