//! What a fixed-point kernel may ask of a register of [`Bytes`](super::Bytes).
#![allow(dead_code, reason = "a target with no vector unit calls none of this")]

use super::Simd;
use crate::element::Token;

/// Arithmetic on registers `R`, seen as lanes of 8, 16 or 32 bits. Sums wrap, and no lane leaves its block.
pub trait Words<R>: Copy {
    fn splat32(self, value: u32) -> R;

    fn and(self, a: R, b: R) -> R;
    fn xor(self, a: R, b: R) -> R;
    fn add16(self, a: R, b: R) -> R;
    fn sub16(self, a: R, b: R) -> R;
    fn add32(self, a: R, b: R) -> R;

    /// `(a + b + 1) >> 1` of unsigned bytes.
    fn mean8(self, a: R, b: R) -> R;

    /// `(a * b + 2¹⁴) >> 15` of signed lanes, which are not both `i16::MIN`.
    fn scale16(self, a: R, b: R) -> R;

    /// The sum of each two neighbouring products of signed 16-bit lanes.
    fn dot16(self, a: R, b: R) -> R;

    /// In each block, `a`'s signed lanes and then `b`'s, saturated to `u8`.
    fn pack16(self, a: R, b: R) -> R;

    /// In each block, `a`'s signed lanes and then `b`'s, saturated to `i16`.
    fn pack32(self, a: R, b: R) -> R;

    /// `a << bits`. This and the other shifts take fewer bits than a lane has.
    fn up16(self, a: R, bits: u32) -> R;

    /// `a >> bits` of unsigned lanes.
    fn down16(self, a: R, bits: u32) -> R;

    /// `a >> bits` of signed lanes.
    fn floor16(self, a: R, bits: u32) -> R;

    /// `a >> bits` of signed lanes.
    fn floor32(self, a: R, bits: u32) -> R;

    /// Half a register of bytes, each as a lane of 16 bits.
    ///
    /// # Safety
    /// Those bytes must be readable.
    unsafe fn load_widened(self, from: *const u8) -> R;

    #[inline(always)]
    fn splat16(self, value: i16) -> R {
        self.splat32(u32::from(value.cast_unsigned()) * 0x1_0001)
    }
}

/// Registers of any number of blocks, with only what a kernel needs whose bytes stay in their places.
pub(crate) trait Lanes: Token + Words<Self::Lanes> {
    type Lanes: Copy;

    /// # Safety
    /// A register of initialised bytes must be readable.
    unsafe fn read(self, from: *const u8) -> Self::Lanes;

    /// # Safety
    /// A register of bytes must be writable.
    unsafe fn write(self, to: *mut u8, value: Self::Lanes);

    /// [`Bytes::zip`](super::Bytes::zip) of single bytes.
    fn alternate(self, a: Self::Lanes, b: Self::Lanes) -> [Self::Lanes; 2];

    #[inline(always)]
    fn add_dot16(self, sum: Self::Lanes, a: Self::Lanes, b: Self::Lanes) -> Self::Lanes {
        self.add32(sum, self.dot16(a, b))
    }
}

impl<S: Simd> Lanes for S {
    type Lanes = S::Register;

    #[inline(always)]
    unsafe fn read(self, from: *const u8) -> S::Register {
        // SAFETY: passed on from the caller.
        unsafe { self.load(from) }
    }

    #[inline(always)]
    unsafe fn write(self, to: *mut u8, value: S::Register) {
        // SAFETY: passed on from the caller.
        unsafe { self.store(to, value) }
    }

    #[inline(always)]
    fn alternate(self, a: S::Register, b: S::Register) -> [S::Register; 2] {
        self.zip::<1>(a, b)
    }
}

/// Work that is generic over [`Lanes`], for [`widest_lanes`](super::widest_lanes).
pub(crate) trait WithLanes {
    fn with<S: Lanes>(self, simd: S);
}
