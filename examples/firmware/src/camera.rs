//! A stand-in for a camera driver: big-endian RGB565, in padded rows, a few rows at a time.

pub const WIDTH: usize = 160;
pub const HEIGHT: usize = 120;
/// The bytes from one row to the next.
pub const PITCH: usize = 2 * WIDTH + 8;
pub const STRIP_ROWS: usize = 8;

/// The row and column of the scene's one fully red pixel.
pub const SPOT: [usize; 2] = [52, 88];

/// The scene's 5-bit red, 6-bit green and 5-bit blue at a row and column.
pub fn scene(at @ [y, x]: [usize; 2]) -> [u8; 3] {
    let red = if at == SPOT { 31 } else { (x + y) % 16 };
    [red as u8, (x % 64) as u8, (y % 32) as u8]
}

/// Fills `strip` with the rows from `top` on, as DMA would.
pub fn read_strip(top: usize, strip: &mut [u8; STRIP_ROWS * PITCH]) {
    for (y, row) in (top..).zip(strip.as_chunks_mut::<PITCH>().0) {
        for (x, pixel) in (0..WIDTH).zip(row.as_chunks_mut().0) {
            let [r, g, b] = scene([y, x]).map(u16::from);
            *pixel = (r << 11 | g << 5 | b).to_be_bytes();
        }
    }
    // The optimiser cannot see what a real camera wrote, either.
    core::hint::black_box(strip);
}
