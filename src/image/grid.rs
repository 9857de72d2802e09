//! Where the samples of an image lie, with their type erased. Pointers are only moved here, never followed.
#![forbid(unsafe_code)]

use core::ptr::null_mut;

pub const ROWS: usize = 0;
pub const COLUMNS: usize = 1;
pub const CHANNELS: usize = 2;

/// An address, which may lie outside the samples that are used, and the byte strides of three axes.
#[derive(Clone, Copy)]
pub struct Grid {
    pub first: *mut u8,
    pub strides: [isize; 3],
}

impl Grid {
    pub const NONE: Self = Self { first: null_mut(), strides: [0; 3] };

    #[inline]
    pub fn new(first: *mut u8, strides: [usize; 3]) -> Self {
        let [rows, columns, channels] = strides;
        Self { first, strides: [rows.cast_signed(), columns.cast_signed(), channels.cast_signed()] }
    }

    /// The same samples from position `index` of `AXIS` on.
    #[inline]
    pub fn from<const AXIS: usize>(self, index: usize) -> Self {
        Self { first: stepped(self.first, self.strides[AXIS], index), ..self }
    }

    /// The same samples, numbered so that the first along `AXIS` is at `index`.
    #[inline]
    pub fn starting_at<const AXIS: usize>(self, index: usize) -> Self {
        self.from::<AXIS>(index.wrapping_neg())
    }

    #[inline]
    pub fn row(&self, index: usize) -> *mut u8 {
        stepped(self.first, self.strides[ROWS], index)
    }

    /// One byte of every `step` in each dense row, from byte `offset` on.
    #[inline]
    pub fn every(&self, step: isize, offset: usize) -> Self {
        Self { first: self.first.wrapping_add(offset), strides: [self.strides[ROWS], step, 0] }
    }

    /// Reverses `AXIS`, whose length is `len`, if it `flips`.
    #[inline]
    pub fn flipped<const AXIS: usize>(mut self, flips: bool, len: usize) -> Self {
        if flips {
            self = self.from::<AXIS>(len.wrapping_sub(1));
            self.strides[AXIS] = self.strides[AXIS].wrapping_neg();
        }
        self
    }

    /// Exchanges rows and columns, if it `swaps`.
    #[inline]
    pub fn swapped(self, swaps: bool) -> Self {
        let [rows, columns, channels] = self.strides;
        if swaps { Self { strides: [columns, rows, channels], ..self } } else { self }
    }

    /// Whether a pixel's channels are closer together than its neighbours in a row.
    #[inline]
    pub fn has_pixels(&self) -> bool {
        self.strides[CHANNELS].unsigned_abs() < self.strides[COLUMNS].unsigned_abs()
    }

    /// Whether the neighbours in a row are closer together than those in a column.
    #[inline]
    pub fn has_rows(&self) -> bool {
        self.strides[COLUMNS].unsigned_abs() <= self.strides[ROWS].unsigned_abs()
    }

    /// Whether a row is one run of pixels, each with `channels` samples of `size` bytes in rising order.
    #[inline]
    pub fn is_dense(&self, channels: usize, size: usize) -> bool {
        self.strides[COLUMNS].cast_unsigned() == channels.wrapping_mul(size)
            && (channels == 1 || self.strides[CHANNELS].cast_unsigned() == size)
    }
}

#[inline(always)]
pub fn stepped(first: *mut u8, stride: isize, index: usize) -> *mut u8 {
    first.wrapping_offset(stride.wrapping_mul(index.cast_signed()))
}
