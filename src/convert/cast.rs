//! Casting every element of a view.

use super::number::cast;
use crate::Error;
use crate::element::{Element, Number, Stored};
use crate::layout::Rank;
use crate::map::kernel;
use crate::nest::{self, Loop, Pointers, bind};
use crate::simd::{self, BINARY16_LANES, HAS_VECTORS};
use crate::view::{Destination, ViewOf};

impl<T: Element, R: Rank> ViewOf<'_, T, R> {
    /// Converts each element to the number type of `dst`.
    ///
    /// | From | To | Rounding | Out of range | NaN |
    /// |---|---|---|---|---|
    /// | integer | integer | | the nearer limit | |
    /// | float | integer | towards zero | the nearer limit | 0 |
    /// | any | float | once, to nearest, ties to even | infinity | some NaN |
    ///
    /// That is what `as` does, except that integers saturate where `as` wraps. The results are the
    /// same on every target. To round floats to the nearest byte, use
    /// [`quantize_into`](Self::quantize_into) with a scale of 1.
    ///
    /// # Errors
    /// Those of [`copy_into`](Self::copy_into).
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    ///
    /// let mut bytes = [0u8; 4];
    /// View::new(&[-3.0f32, 1.9, 300.0, f32::NAN], [4])?.cast_into(&mut bytes)?;
    /// assert_eq!(bytes, [0, 1, 255, 0]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn cast_into<U: Element>(
        &self,
        dst: &mut (impl Destination<U> + ?Sized),
    ) -> Result<(), Error> {
        let (dst, mut nest) = (dst.target(), R::store(self.rank(), Loop::ONCE));
        if bind::unary(nest.as_mut(), dst.layout, self.dims())? != 0 {
            // SAFETY: `bind` has checked that the nest pairs the elements of the two, and `dst`'s
            // exclusive borrow keeps them apart. With any elements, no loop has length 0.
            unsafe { run::<T, U>(nest.as_mut(), [dst.first, self.as_ptr().cast_mut().cast()]) };
        }
        Ok(())
    }
}

/// # Safety
/// The nest steps `[destination, source]` and has no loop of length 0. It reaches writable `U`s
/// and readable `T`s, all aligned, and the two do not overlap.
unsafe fn run<T: Element, U: Element>(mut nest: &mut [Loop<2>], mut first: Pointers<2>) {
    // The compiler never finds the instructions for binary16 by itself.
    if const { HAS_VECTORS && (T::BINARY16 && is_f32::<U>() || is_f32::<T>() && U::BINARY16) }
        && let Some(convert) = simd::binary16_row(T::BINARY16)
    {
        nest = nest::simplify(nest, &mut first);
        if let [row, outer @ ..] = nest
            && row.step == [size_of::<U>(), size_of::<T>()].map(usize::cast_signed)
            && row.len >= BINARY16_LANES
        {
            // SAFETY: each is a row of the caller's nest, dense, long enough and of these types.
            return nest::each(outer, first, |[dst, src]| unsafe { convert(dst, src, row.len) });
        }
    }
    // SAFETY: the kernel passes the nest's sources, which the caller vouches for as aligned `T`s.
    let make = |[_, x]: Pointers<2>| cast::<T, U>(unsafe { x.cast::<T>().read() });
    // SAFETY: likewise its destinations, which are aligned places for a `U`.
    let put = |place: *mut U, value| unsafe { place.write(value) };
    kernel::run::<2, T, T, U>(nest, first, make, put);
}

const fn is_f32<T: Stored>() -> bool {
    T::Wide::IS_FLOAT && size_of::<T>() == size_of::<f32>()
}
