//! From YUV to RGB, in 16-bit fixed point.
#![forbid(unsafe_code)]

/// The matrix and the range of a YUV frame. There is no default, since a wrong guess gives colours that
/// look right and are not.
///
/// Limited range has luma from 16 to 235 and chroma from 16 to 240. Each result is within 0.6 of a level
/// of the standard's formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Colour {
    bt709: bool,
    limited: bool,
}

impl Colour {
    /// Standard-definition video, and most webcams. It is what OpenCV's `COLOR_YUV2RGB_NV12` assumes.
    pub const BT601_LIMITED: Self = Self { bt709: false, limited: true };
    /// JPEG.
    pub const BT601_FULL: Self = Self { bt709: false, limited: false };
    /// High-definition video.
    pub const BT709_LIMITED: Self = Self { bt709: true, limited: true };
    /// The matrix of high-definition video, over all 256 levels.
    pub const BT709_FULL: Self = Self { bt709: true, limited: false };

    pub(crate) fn matrix(self) -> &'static Matrix {
        const BT601: [f64; 2] = [0.299, 0.114];
        const BT709: [f64; 2] = [0.2126, 0.0722];
        match (self.bt709, self.limited) {
            (false, false) => const { &Matrix::new(BT601, false) },
            (false, true) => const { &Matrix::new(BT601, true) },
            (true, false) => const { &Matrix::new(BT709, false) },
            (true, true) => const { &Matrix::new(BT709, true) },
        }
    }
}

/// The bits of a colour below its levels. With one more, a sum could leave `i16`.
pub const FRACTION: u32 = 5;

/// Factors for samples that have been centred on 0 and moved to the high byte of an `i16`.
pub struct Matrix {
    pub luma: i16,
    /// The level of luma 128, and half a level for rounding.
    pub bias: i16,
    pub red_v: i16,
    pub green_u: i16,
    pub green_v: i16,
    pub blue_u: i16,
}

impl Matrix {
    /// `red` and `blue` are their shares of the luma.
    const fn new([red, blue]: [f64; 2], limited: bool) -> Self {
        const fn fixed(value: f64, bits: u32) -> i16 {
            (value * (1u32 << bits) as f64 + 0.5f64.copysign(value)) as i16
        }
        const BITS: u32 = 15 - 8 + FRACTION;
        let (black, luma, chroma) =
            if limited { (16.0, 255.0 / 219.0, 255.0 / 224.0) } else { (0.0, 1.0, 1.0) };
        let (red_v, blue_u) = (2.0 * (1.0 - red) * chroma, 2.0 * (1.0 - blue) * chroma);
        let green = 1.0 - red - blue;
        Self {
            luma: fixed(luma, BITS),
            bias: fixed((128.0 - black) * luma + 0.5, FRACTION),
            red_v: fixed(red_v, BITS),
            green_u: fixed(-blue_u * blue / green, BITS),
            green_v: fixed(-red_v * red / green, BITS),
            blue_u: fixed(blue_u, BITS),
        }
    }

    #[inline(always)]
    pub fn rgb(&self, y: u8, u: u8, v: u8) -> [u8; 3] {
        let luma = scaled(y, self.luma).wrapping_add(self.bias);
        let green = scaled(u, self.green_u).wrapping_add(scaled(v, self.green_v));
        let with = |chroma: i16| level(luma.wrapping_add(chroma));
        [with(scaled(v, self.red_v)), with(green), with(scaled(u, self.blue_u))]
    }

    #[inline(always)]
    pub fn grey(&self, y: u8) -> u8 {
        level(scaled(y, self.luma).wrapping_add(self.bias))
    }
}

/// What the vector kernels get from `scale16`.
#[inline(always)]
fn scaled(sample: u8, factor: i16) -> i16 {
    (i32::from(sample).wrapping_sub(128).wrapping_mul(factor.into()).wrapping_add(1 << 6) >> 7)
        as i16
}

#[inline(always)]
fn level(colour: i16) -> u8 {
    (colour >> FRACTION).clamp(0, 255) as u8
}
