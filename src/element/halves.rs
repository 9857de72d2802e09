//! The 16-bit floats, which are stored as they are and worked on as `f32`.

use half::{bf16, f16};

use super::{Accumulate, Arith, Element, Stored};

/// The difference between the exponent biases of `f32` and `f16`, in the former's exponent field.
const REBIAS: u32 = (127 - 15) << 23;

/// `bits` without its `DROPPED` low bits, rounded to nearest with ties to even.
#[inline(always)]
fn shifted_to_even<const DROPPED: u32>(bits: u32) -> u32 {
    let below_half = const { (1 << (DROPPED - 1)) - 1 };
    bits.wrapping_add(below_half).wrapping_add(bits >> DROPPED & 1) >> DROPPED
}

impl Stored for f16 {
    type Wide = f32;
    const BINARY16: bool = true;

    /// Unlike `half`'s conversion this has no branch, so the compiler can vectorise it.
    #[inline(always)]
    fn to_wide(self) -> f32 {
        const EXPONENT: u32 = 0x1f << 23;
        let bits = u32::from(self.to_bits());
        let shifted = (bits & 0x7fff) << 13;
        // A subnormal is read with the least normal exponent, less the implicit one which that adds.
        let least = f32::from_bits(REBIAS + (1 << 23));
        let subnormal = f32::from_bits(shifted | least.to_bits()).minus(least).to_bits();
        let rebias = if shifted & EXPONENT == EXPONENT { 2 * REBIAS } else { REBIAS };
        let magnitude =
            if shifted & EXPONENT == 0 { subnormal } else { shifted.wrapping_add(rebias) };
        f32::from_bits(magnitude | (bits & 0x8000) << 16)
    }

    /// This has no branch either.
    #[inline(always)]
    fn from_wide(value: f32) -> Self {
        let magnitude = value.abs().to_bits();
        let normal = shifted_to_even::<13>(magnitude.wrapping_sub(REBIAS)).min(0x7c00);
        // Floats from 0.5 on are as far apart as the subnormals, so the addition does the rounding.
        let subnormal = value.abs().plus(0.5).to_bits().wrapping_sub(0.5f32.to_bits());
        let number = if magnitude < REBIAS + (1 << 23) { subnormal } else { normal };
        let unsigned = if value.is_nan() { 0x7e00 } else { number };
        Self::from_bits((unsigned | value.to_bits() >> 16 & 0x8000) as u16)
    }
}

impl Stored for bf16 {
    type Wide = f32;

    #[inline(always)]
    fn to_wide(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }

    #[inline(always)]
    fn from_wide(value: f32) -> Self {
        let bits = value.to_bits();
        // A NaN is made quiet, since its other mantissa bits may all be dropped.
        let rounded = if value.is_nan() { bits >> 16 | 0x40 } else { shifted_to_even::<16>(bits) };
        Self::from_bits(rounded as u16)
    }
}

macro_rules! elements {
    ($($element:ty)*) => {$(
        impl Element for $element {
            type Sum = f32;
            type Real = f32;
        }
        impl Accumulate for $element {
            type Partial = f32;
            type MeanPartial = f32;
            type MeanSubtotal = f32;
            type MeanTotal = f32;
            type Powers = i64;
        }
    )*};
}

elements!(f16 bf16);
