//! Telling types apart. There are two kinds of integers: those whose sums are exact, and the 64-bit ones, which no float holds.

use super::{Arith, Number, Stored};

/// Holds the sum of any view's worth of 32-bit integers.
#[cfg(target_pointer_width = "64")]
pub type Exact = i128;
#[cfg(not(target_pointer_width = "64"))]
pub type Exact = i64;

pub const fn is_f32<T: Stored>() -> bool {
    T::Wide::IS_FLOAT && size_of::<T>() == size_of::<f32>()
}

pub const fn is_narrow_integer<T: Stored>() -> bool {
    !T::Wide::IS_FLOAT && size_of::<T>() < size_of::<u64>()
}

pub const fn is_wide_integer<T: Stored>() -> bool {
    !T::Wide::IS_FLOAT && size_of::<T>() == size_of::<u64>()
}

/// Takes the bits of each `f64` in `bits` for the 64-bit integer type `T`, and gives a multiple of
/// 2³² and a remainder, from 0 to below 2³², whose exact sum is that integer.
///
/// Each half becomes the mantissa of a power of two, which is then subtracted. Unlike a conversion,
/// that is a few vector instructions on every CPU.
#[inline(always)]
pub fn integer_parts<T: Stored, A: Arith>(bits: A) -> [A; 2] {
    const HIGH: f64 = (1u128 << 84) as f64;
    const LOW: f64 = (1u64 << 52) as f64;
    // Flipping the sign bit adds 2⁶³, and makes a signed integer unsigned.
    let sign: u64 = T::Wide::LEAST.cast_to();
    let high = bits.map_bits(|bits| (bits ^ sign) >> 32 | HIGH.to_bits());
    let low = bits.map_bits(|bits| bits & u64::from(u32::MAX) | LOW.to_bits());
    [high.minus(bits.filled(HIGH + sign as f64)), low.minus(bits.filled(LOW))]
}
