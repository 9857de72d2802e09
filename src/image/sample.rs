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

    /// The sample over white, rounded once.
    fn fraction(self) -> f32;
}

impl Depth for u8 {
    #[inline(always)]
    fn kernels(alpha: bool) -> Choose {
        if alpha { kernel::for_bytes } else { kernel::for_opaque_bytes }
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
    fn fraction(self) -> f32 {
        self
    }
}

/// Four samples, side by side.
#[derive(Clone, Copy, Debug)]
#[repr(align(4))]
pub struct Fill(pub [u8; 16]);

impl Fill {
    /// Samples of `size` bytes at so many 255ths of white. Sample number `alpha`, counted from 1, is white.
    pub const fn new(level: u8, size: usize, alpha: usize) -> Self {
        let (mut bytes, mut at) = ([level; 16], 0);
        while at < bytes.len() {
            let level = if (at >> ((size / 2) & 3)) + 1 == alpha { u8::MAX } else { level };
            // A repeated byte is the same fraction of the greatest `u16`.
            bytes[at] = if size == size_of::<f32>() {
                fraction_bits(level).to_ne_bytes()[at % 4]
            } else {
                level
            };
            at += 1;
        }
        Self(bytes)
    }
}

/// The bits of `level / 255`, without the float code that firmware for bytes must not link. In binary that
/// fraction is the byte, repeated for ever.
const fn fraction_bits(level: u8) -> u32 {
    if level == 0 {
        return 0;
    }
    let zeros = level.leading_zeros();
    let mantissa = ((u32::from_ne_bytes([level; 4]).wrapping_shl(zeros) >> 7) + 1) >> 1;
    (125u32.wrapping_sub(zeros) << 23).wrapping_add(mantissa)
}
