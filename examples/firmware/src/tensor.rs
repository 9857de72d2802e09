//! The model's input: a crop of the frame, turned a quarter clockwise, as int8 RGB.

use core::ops::Range;

use stridekit::reduce::ArgMax;
use stridekit::{Error, View, ViewMut, s};

use crate::camera;

/// The crop, in the frame's rows and columns. It need not line up with the strips.
pub const ROWS: Range<usize> = 43..83;
pub const COLS: Range<usize> = 57..105;

pub const HEIGHT: usize = COLS.end - COLS.start;
pub const WIDTH: usize = ROWS.end - ROWS.start;

pub struct Tensor {
    pub pixels: [[i8; 3]; HEIGHT * WIDTH],
}

impl Tensor {
    pub const BLANK: Self = Self { pixels: [[0; 3]; HEIGHT * WIDTH] };

    /// Crops, rotates and converts, in one pass, the strip that starts at frame row `top`.
    pub fn add_strip(&mut self, top: usize, strip: &[u8]) -> Result<(), Error> {
        let (first, end) = (top.max(ROWS.start), (top + camera::STRIP_ROWS).min(ROWS.end));
        if first >= end {
            return Ok(());
        }

        // Strides are in bytes, and a `[u8; 2]` pixel needs no alignment.
        let shape = [camera::STRIP_ROWS, camera::WIDTH];
        let strip = View::<[u8; 2], 2>::from_bytes(strip, shape, [camera::PITCH as isize, 2], 0)?;
        let crop = strip.slice(s![first - top..end - top, COLS])?;

        // Turned back, the tensor has the frame's orientation, so a strip is some of its rows.
        let upright = ViewMut::new(&mut self.pixels, [HEIGHT, WIDTH])?.rotate90(1, [0, 1])?;
        let mut band = upright.slice(s![first - ROWS.start..end - ROWS.start, ..])?;

        crop.map_into(&mut band, |&pixel| quantise(u16::from_be_bytes(pixel)))
    }

    /// The row and column of the first pixel with the most red.
    pub fn reddest(&self) -> Result<[usize; 2], Error> {
        let red = View::<i8, 1>::strided(self.pixels.as_flattened(), [HEIGHT * WIDTH], [3], 0)?;
        let position = red.reduce(ArgMax)?;
        Ok([position / WIDTH, position % WIDTH])
    }
}

/// Widens each channel of an RGB565 pixel to eight bits, with a zero point of -128.
const fn quantise(pixel: u16) -> [i8; 3] {
    [widen(pixel >> 11, 5), widen(pixel >> 5 & 0x3f, 6), widen(pixel & 0x1f, 5)]
}

/// A channel's high bits are repeated below it, so that its largest value becomes 127.
const fn widen(channel: u16, bits: u32) -> i8 {
    let byte = channel << (8 - bits) | channel >> (2 * bits - 8);
    (byte as i16 - 128) as i8
}

// White and black reach the ends of the range.
const _: () = assert!(matches!(quantise(0xffff), [127, 127, 127]));
const _: () = assert!(matches!(quantise(0), [-128, -128, -128]));
