//! The Rust types of elements.

use bytemuck::NoUninit;

use super::DLDataType;

/// A type that DLPack has a name for: the 8- to 64-bit integers, `f32`, `f64`, `bool`, and with
/// the `half` feature `f16` and `bf16`.
///
/// Implement it to exchange your own complex or 8-bit float type.
///
/// # Safety
///
/// `DTYPE` must be a type that an import accepts, and `DTYPE.size()` the size of `Self`. Every bit
/// pattern must be a valid value, except that 0 and 1 are enough if `DTYPE` is that of `bool`.
pub unsafe trait Scalar: NoUninit + Send + Sync {
    /// The type as DLPack names it.
    const DTYPE: DLDataType;
}

macro_rules! scalars {
    ($($code:ident: $($scalar:ty),*;)*) => {$($(
        // SAFETY: the width is the type's own, and only `bool` has invalid bit patterns.
        unsafe impl Scalar for $scalar {
            const DTYPE: DLDataType =
                DLDataType::new(DLDataType::$code, 8 * size_of::<Self>() as u8);
        }
    )*)*};
}

scalars! {
    INT: i8, i16, i32, i64;
    UINT: u8, u16, u32, u64;
    FLOAT: f32, f64;
    BOOL: bool;
}

#[cfg(feature = "half")]
scalars! {
    FLOAT: half::f16;
    BFLOAT: half::bf16;
}

/// What a tensor's elements can be viewed as. This trait is sealed.
///
/// A [`Scalar`] views its own type. `[u8; K]` views any type of `K` bytes, at any address, which
/// is the way to copy misaligned elements and those of a type that Rust does not have.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Viewable: Accepts {}

/// The private half of [`Viewable`].
pub(crate) trait Accepts: NoUninit {
    /// Whether only 0 and 1 are valid. Otherwise every bit pattern is.
    const IS_BOOL: bool;

    /// If this is true, `dtype` has the size of `Self`.
    fn accepts(dtype: DLDataType) -> bool;
}

impl<T: Scalar> Viewable for T {}

impl<T: Scalar> Accepts for T {
    const IS_BOOL: bool =
        matches!(T::DTYPE, DLDataType { code: DLDataType::BOOL, bits: 8, lanes: 1 });

    #[inline]
    fn accepts(dtype: DLDataType) -> bool {
        dtype == T::DTYPE
    }
}

impl<const K: usize> Viewable for [u8; K] {}

impl<const K: usize> Accepts for [u8; K] {
    const IS_BOOL: bool = false;

    #[inline]
    fn accepts(dtype: DLDataType) -> bool {
        dtype.size() == Some(K)
    }
}
