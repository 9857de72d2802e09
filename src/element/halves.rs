//! The 16-bit floats, which are stored as they are and worked on as `f32`.

use half::{bf16, f16};

use super::{Accumulate, Element, Stored};

impl Stored for f16 {
    type Wide = f32;
    const BINARY16: bool = true;

    /// Unlike `half`'s conversion this has no branch, so the compiler can vectorise it.
    #[inline(always)]
    fn to_wide(self) -> f32 {
        const EXPONENT: u32 = 0x1f << 23;
        const REBIAS: u32 = (127 - 15) << 23;
        let bits = u32::from(self.to_bits());
        let shifted = (bits & 0x7fff) << 13;
        // A subnormal is read with the least normal exponent, less the implicit one which that adds.
        let least = f32::from_bits(REBIAS + (1 << 23));
        let subnormal = (f32::from_bits(shifted | least.to_bits()) - least).to_bits();
        let rebias = if shifted & EXPONENT == EXPONENT { 2 * REBIAS } else { REBIAS };
        let magnitude =
            if shifted & EXPONENT == 0 { subnormal } else { shifted.wrapping_add(rebias) };
        f32::from_bits(magnitude | (bits & 0x8000) << 16)
    }

    #[inline(always)]
    fn from_wide(value: f32) -> Self {
        Self::from_f32_const(value)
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
        Self::from_f32_const(value)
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
            type MeanTotal = f32;
        }
    )*};
}

elements!(f16 bf16);
