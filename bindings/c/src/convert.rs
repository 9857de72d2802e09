//! Casting, quantising and swapping the bytes of dense arrays.

use stridekit::ViewMut;
use stridekit::requantize::{Scale, Twice};

use crate::array::{Array, convert};
use crate::status::{Coded, Status, report};

/// Defines functions of `(src, count, dst)` and any further arguments, which do `$work`.
macro_rules! conversions {
    ($(
        #[doc = $doc:literal]
        |$src:ident, $dst:ident| $work:expr;
        $($name:ident($from:ty => $to:ty $(, $argument:ident: $type:ty)*),)*
    )*) => {$($(
        #[doc = $doc]
        ///
        /// # Safety
        /// The rules at the top of `stridekit.h`.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            src: *const $from,
            count: usize,
            dst: *mut $to,
            $($argument: $type),*
        ) -> Status {
            // SAFETY: passed on from the caller. Each conversion only writes its destination.
            unsafe { convert(src, count, dst, #[inline(always)] |$src, $dst| $work) }
        }
    )*)*};
}

conversions! {
    /// Saturates integers, and rounds floats towards zero.
    |src, dst| src.cast_into(dst);
    stridekit_cast_i8_to_u8(i8 => u8), stridekit_cast_i8_to_i16(i8 => i16),
    stridekit_cast_i8_to_u16(i8 => u16), stridekit_cast_i8_to_i32(i8 => i32),
    stridekit_cast_i8_to_f32(i8 => f32), stridekit_cast_u8_to_i8(u8 => i8),
    stridekit_cast_u8_to_i16(u8 => i16), stridekit_cast_u8_to_u16(u8 => u16),
    stridekit_cast_u8_to_i32(u8 => i32), stridekit_cast_u8_to_f32(u8 => f32),
    stridekit_cast_i16_to_i8(i16 => i8), stridekit_cast_i16_to_u8(i16 => u8),
    stridekit_cast_i16_to_u16(i16 => u16), stridekit_cast_i16_to_i32(i16 => i32),
    stridekit_cast_i16_to_f32(i16 => f32), stridekit_cast_u16_to_i8(u16 => i8),
    stridekit_cast_u16_to_u8(u16 => u8), stridekit_cast_u16_to_i16(u16 => i16),
    stridekit_cast_u16_to_i32(u16 => i32), stridekit_cast_u16_to_f32(u16 => f32),
    stridekit_cast_i32_to_i8(i32 => i8), stridekit_cast_i32_to_u8(i32 => u8),
    stridekit_cast_i32_to_i16(i32 => i16), stridekit_cast_i32_to_u16(i32 => u16),
    stridekit_cast_i32_to_f32(i32 => f32), stridekit_cast_f32_to_i8(f32 => i8),
    stridekit_cast_f32_to_u8(f32 => u8), stridekit_cast_f32_to_i16(f32 => i16),
    stridekit_cast_f32_to_u16(f32 => u16), stridekit_cast_f32_to_i32(f32 => i32),
}

conversions! {
    /// `round(x / scale) + zero_point`, saturated.
    |src, dst| src.quantize_into(dst, scale, zero_point);
    stridekit_quantize_i8(f32 => i8, scale: f32, zero_point: i8),
    stridekit_quantize_u8(f32 => u8, scale: f32, zero_point: u8),
    stridekit_quantize_i16(f32 => i16, scale: f32, zero_point: i16),
    stridekit_quantize_u16(f32 => u16, scale: f32, zero_point: u16),
}

conversions! {
    /// `(x - zero_point) * scale`.
    |src, dst| src.dequantize_into(dst, scale, zero_point);
    stridekit_dequantize_i8(i8 => f32, scale: f32, zero_point: i8),
    stridekit_dequantize_u8(u8 => f32, scale: f32, zero_point: u8),
    stridekit_dequantize_i16(i16 => f32, scale: f32, zero_point: i16),
    stridekit_dequantize_u16(u16 => f32, scale: f32, zero_point: u16),
}

conversions! {
    /// `round((x - from_zero) * multiplier * 2^(shift - 31)) + to_zero`, saturated.
    |src, dst| src.requantize_into(dst, from_zero, Scale::new(multiplier, shift)?, to_zero, Twice);
    stridekit_requantize_i8_to_i8(i8 => i8, from_zero: i8, multiplier: i32, shift: i32, to_zero: i8),
    stridekit_requantize_i16_to_i16(i16 => i16, from_zero: i16, multiplier: i32, shift: i32, to_zero: i16),
    stridekit_requantize_i32_to_i8(i32 => i8, from_zero: i32, multiplier: i32, shift: i32, to_zero: i8),
    stridekit_requantize_i32_to_i16(i32 => i16, from_zero: i32, multiplier: i32, shift: i32, to_zero: i16),
}

macro_rules! swaps {
    ($($name:ident($element:ty),)*) => {$(
        /// Reverses the bytes of each element. `dst` may be `src`.
        ///
        /// # Safety
        /// The rules at the top of `stridekit.h`.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            src: *const $element,
            count: usize,
            dst: *mut $element,
        ) -> Status {
            if src != dst {
                // SAFETY: passed on from the caller. The swap only writes its destination.
                return unsafe { convert(src, count, dst, |src, dst| src.swap_bytes_into(dst)) };
            }
            report(|| {
                // SAFETY: the caller vouches for the elements, as a source and as a destination.
                let elements = unsafe { Array::new(dst, count)?.slice_mut() };
                let mut view = ViewMut::new(elements, [count]).coded()?;
                view.map_in_place(|element| *element = element.swap_bytes());
                Ok(())
            })
        }
    )*};
}

swaps! {
    stridekit_swap_bytes_u16(u16), stridekit_swap_bytes_u32(u32),
}
