//! A stand-in for a camera driver: 320×240 in YUYV, or with the `rgb565` feature in that, a few rows at a time.

use stridekit::image::{Colour, Format};

const SIZE: [usize; 2] = [240, 320];
pub const HEIGHT: usize = SIZE[0];
pub const FORMAT: Format = if cfg!(feature = "rgb565") {
    Format::rgb565_be(SIZE)
} else {
    Format::yuyv(SIZE, Colour::BT601_FULL)
};

pub const STRIP_ROWS: usize = 4;
pub const STRIP: Format = FORMAT.strip(STRIP_ROWS);

/// The first row and column of the scene's one fully red patch, which has 4×4 pixels.
pub const PATCH: [usize; 2] = [52, 88];

/// The red, green and blue of the rest of the scene.
pub fn gradient([y, x]: [usize; 2]) -> [u8; 3] {
    [(x / 2) as u8, y as u8, 64]
}

/// Fills `strip` with the rows from `top` on, as DMA would.
pub fn read_strip(top: usize, strip: &mut [u8; STRIP.byte_len()]) {
    for (y, row) in (top..).zip(strip.as_chunks_mut::<{ 2 * SIZE[1] }>().0) {
        for (x, pixel) in (0usize..).zip(row.as_chunks_mut().0) {
            let in_patch = y.wrapping_sub(PATCH[0]) < 4 && x.wrapping_sub(PATCH[1]) < 4;
            let [r, g, b] = if in_patch { [255, 52, 64] } else { gradient([y, x]) }.map(i32::from);
            *pixel = if cfg!(feature = "rgb565") {
                ((r >> 3 << 11 | g >> 2 << 5 | b >> 3) as u16).to_be_bytes()
            } else {
                let luma = (77 * r + 150 * g + 29 * b + 128) >> 8;
                let chroma = if x % 2 == 0 { (b - luma) * 144 } else { (r - luma) * 183 };
                [luma as u8, (128 + (chroma >> 8)) as u8]
            };
        }
    }
    // The optimiser cannot see what a real camera wrote, either.
    core::hint::black_box(strip);
}
