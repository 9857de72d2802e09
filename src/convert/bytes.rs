//! Changing the byte order of numbers.

use crate::Error;
use crate::element::Element;
use crate::layout::Rank;
use crate::map::{self, In, Out};
use crate::nest::{Loop, Pointers, bind};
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
        let (dst, mut nest) = (dst.target(), R::store(self.rank(), Loop::ONCE));
        if bind::unary(nest.as_mut(), dst.layout, self.dims())? != 0 {
            let (nest, first) = (nest.as_mut(), [dst.first, self.address()]);
            // SAFETY: `bind` has checked that the nest pairs the elements of the two, and `dst`'s
            // exclusive borrow keeps them apart. A number has the layout of the integer of its size,
            // and any bits are either.
            unsafe {
                if const { size_of::<T>() == 2 } {
                    run(nest, first, u16::swap_bytes);
                } else if const { size_of::<T>() == 4 } {
                    run(nest, first, u32::swap_bytes);
                } else {
                    run(nest, first, u64::swap_bytes);
                }
            }
        }
        Ok(())
    }
}

/// # Safety
/// The copy contract, for elements of `N`.
#[inline]
unsafe fn run<N: Copy>(nest: &mut [Loop<2>], first: Pointers<2>, swap: impl Fn(N) -> N) {
    // SAFETY: passed on from the caller.
    unsafe {
        let make = move |[_, x]: Pointers<2>| swap(x.cast::<N>().read());
        map::run::<2, (Out<N>, In<N>), N>(nest, first, make, |place, value| place.write(value));
    }
}
