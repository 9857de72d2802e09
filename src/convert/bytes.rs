//! Changing the byte order of numbers.

use super::simple;
use crate::Error;
use crate::element::Element;
use crate::layout::Rank;
use crate::view::{Destination, ViewOf};

impl<T: Element, R: Rank> ViewOf<'_, T, R> {
    /// Copies each element with its bytes reversed: between big-endian and little-endian.
    ///
    /// Floats are moved as integers, so every bit is kept, even where one order reads as NaN.
    ///
    /// # Errors
    /// Those of [`copy_into`](Self::copy_into).
    ///
    /// # Examples
    /// ```
    /// let mut swapped = [0; 2];
    /// stridekit::View::new(&[0x1234u16, 0xff00], [2])?.swap_bytes_into(&mut swapped)?;
    /// assert_eq!(swapped, [0x3412, 0x00ff]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn swap_bytes_into(&self, dst: &mut (impl Destination<T> + ?Sized)) -> Result<(), Error> {
        if const { size_of::<T>() == 1 } {
            return self.copy_into(dst);
        }
        // SAFETY: a number has the layout of the integer of its size, and any bits are either.
        unsafe {
            if const { size_of::<T>() == 2 } {
                simple::map(self, dst.target(), u16::swap_bytes)
            } else if const { size_of::<T>() == 4 } {
                simple::map(self, dst.target(), u32::swap_bytes)
            } else {
                simple::map(self, dst.target(), u64::swap_bytes)
            }
        }
    }
}
