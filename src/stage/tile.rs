//! One two-dimensional tile, for drivers that cut their own.

use crate::copy;
use crate::nest::Loop;

/// Rows of elements, with any steps. As a **block** they lie row after row, with no gaps.
#[derive(Clone, Copy, PartialEq)]
pub struct Tile {
    pub first: *mut u8,
    /// The elements in a row, and the number of rows.
    pub sides: [usize; 2],
    /// The bytes from one element to the next along a row, and across rows.
    pub step: [isize; 2],
    /// The bytes in an element.
    pub size: usize,
}

impl Tile {
    /// The same elements as a block that starts at `first`.
    #[inline]
    pub fn as_block(self, first: *mut u8) -> Self {
        let step = [self.size, self.size.wrapping_mul(self.sides[0])].map(usize::cast_signed);
        Self { first, step, ..self }
    }

    /// Copies the tile into `block`, and returns it as it lies there.
    ///
    /// # Safety
    /// Neither side nor `size` is 0. The tile's elements are readable, and have no uninitialised
    /// bytes. `block` is writable for all of them, and overlaps none. Nothing need be aligned.
    #[inline]
    pub unsafe fn gather(self, block: *mut u8) -> Self {
        let block = self.as_block(block);
        // SAFETY: a block's elements do not overlap each other, and the caller vouches for the rest.
        unsafe { transfer(block, self) };
        block
    }

    /// Copies `block` into the tile. No gap between the tile's elements is touched.
    ///
    /// # Safety
    /// Neither side nor `size` is 0. `block` is initialised for all the tile's elements. Those are
    /// writable, and overlap neither each other nor the block. Nothing need be aligned.
    #[inline]
    pub unsafe fn scatter(self, block: *const u8) {
        // SAFETY: passed on from the caller. The block is only read.
        unsafe { transfer(self, self.as_block(block.cast_mut())) }
    }
}

/// # Safety
/// The copy contract, for two tiles of the same sides and size.
#[inline]
unsafe fn transfer(to: Tile, from: Tile) {
    debug_assert!(to.sides == from.sides && to.size == from.size);
    let mut nest = [
        Loop::new(to.sides[0], [to.step[0], from.step[0]]),
        Loop::new(to.sides[1], [to.step[1], from.step[1]]),
    ];
    // SAFETY: passed on from the caller.
    unsafe { copy::run_untyped(&mut nest, [to.first, from.first], to.size) }
}
