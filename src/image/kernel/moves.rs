//! From one grid to another of any strides.

use crate::copy;
use crate::image::grid::{CHANNELS, COLUMNS, Grid, ROWS};
use crate::nest::Loop;
use crate::stage;

/// Copies samples of `size` bytes.
///
/// # Safety
/// Both grids have the shape, which has no 0. Those of `to` are writable, and overlap no other.
pub unsafe fn copy(to: &Grid, from: &Grid, shape: [usize; 3], size: usize) {
    if stage::ENABLED {
        let mut nest = [CHANNELS, COLUMNS, ROWS]
            .map(|axis| Loop::new(shape[axis], [to.strides[axis], from.strides[axis]]));
        // SAFETY: the caller vouches for the copy contract.
        return unsafe { copy::run_untyped(&mut nest, [to.first, from.first], size) };
    }
    // The copy engine would cost a microcontroller more flash and stack than it saves time.
    for byte in 0..size {
        let part = |grid: &Grid| Grid { first: grid.first.wrapping_add(byte), ..*grid };
        // SAFETY: these are bytes of the caller's samples.
        unsafe { each(&part(to), &part(from), shape, |_| |byte: u8| byte) };
    }
}

/// Writes each sample's value by the function that `of_channel` gives for its channel.
///
/// # Safety
/// As for [`copy`], for aligned samples of these types.
#[inline(always)]
pub unsafe fn each<T: Copy, U, F: Fn(T) -> U>(
    to: &Grid,
    from: &Grid,
    [rows, columns, channels]: [usize; 3],
    of_channel: impl Fn(usize) -> F,
) {
    for row in 0..rows {
        for channel in 0..channels {
            let start =
                |grid: &Grid| (grid.from::<CHANNELS>(channel).row(row), grid.strides[COLUMNS]);
            let ((mut to, to_step), (mut from, from_step), value) =
                (start(to), start(from), of_channel(channel));
            for _ in 0..columns {
                // SAFETY: the index is within the shape.
                unsafe { to.cast::<U>().write(value(from.cast::<T>().read())) };
                (to, from) = (to.wrapping_offset(to_step), from.wrapping_offset(from_step));
            }
        }
    }
}
