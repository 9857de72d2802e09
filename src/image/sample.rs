//! The types of a frame's samples.
#![forbid(unsafe_code)]

use super::kernel::normalize::fraction_of_byte;
use super::kernel::{self, Choose};

/// A type that a frame's samples may have: `u8`, `u16` or `f32`. This trait is sealed.
///
/// White is the type's greatest value, or 1 for `f32`. Floats outside 0 to 1 are kept as they are.
#[expect(private_bounds, reason = "the seal")]
pub trait Sample: Depth + Copy + Send + Sync + 'static {}

impl Sample for u8 {}
impl Sample for u16 {}
impl Sample for f32 {}

/// The private half of [`Sample`].
pub(crate) trait Depth {
    /// Where `alpha` is a constant `false`, firmware links no kernel for one.
    fn kernels(alpha: bool) -> Choose;

    /// The sample for so many 255ths of white.
    fn of_byte(level: u8) -> Self;

    /// The sample over white, rounded once.
    fn fraction(self) -> f32;
}

impl Depth for u8 {
    #[inline(always)]
    fn kernels(alpha: bool) -> Choose {
        if alpha { kernel::for_bytes } else { kernel::for_opaque_bytes }
    }

    #[inline(always)]
    fn of_byte(level: u8) -> u8 {
        level
    }

    #[inline(always)]
    fn fraction(self) -> f32 {
        fraction_of_byte(self)
    }
}

impl Depth for u16 {
    #[inline(always)]
    fn kernels(_: bool) -> Choose {
        kernel::for_u16
    }

    #[inline(always)]
    fn of_byte(level: u8) -> u16 {
        u16::from_ne_bytes([level; 2])
    }

    #[inline(always)]
    fn fraction(self) -> f32 {
        f32::from(self) / 65535.0
    }
}

impl Depth for f32 {
    #[inline(always)]
    fn kernels(_: bool) -> Choose {
        kernel::for_f32
    }

    #[inline(always)]
    fn of_byte(level: u8) -> f32 {
        level.fraction()
    }

    #[inline(always)]
    fn fraction(self) -> f32 {
        self
    }
}
