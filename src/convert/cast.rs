//! Casting every element of a view.

use super::number::Castable;
use super::simple;
use crate::Error;
use crate::element::{Element, Stored, is_f32};
use crate::layout::Rank;
use crate::map::{self, In, Out};
use crate::nest::{self, Block, Loop, Pointers};
use crate::simd::{self, BINARY16_LANES, HAS_VECTORS};
use crate::view::{Destination, ViewOf};

impl<T: Castable, R: Rank> ViewOf<'_, T, R> {
    /// Converts each element to the type of `dst`.
    ///
    /// | From | To | Rounding | Out of range | NaN |
    /// |---|---|---|---|---|
    /// | integer | integer | | the nearer limit | |
    /// | float | integer | towards zero | the nearer limit | 0 |
    /// | any | float | once, to nearest, ties to even | infinity | some NaN |
    /// | any | `bool` | whether it is not zero | | `true` |
    ///
    /// A `bool` is read as 0 or 1. Between numbers that is what `as` does, except that integers
    /// saturate where `as` wraps. The results are the same on every target.
    ///
    /// To round floats to the nearest byte, use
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
    pub fn cast_into<U: Castable>(
        &self,
        dst: &mut (impl Destination<U> + ?Sized),
    ) -> Result<(), Error> {
        self.cast_to::<U, false>(dst)
    }

    /// Like [`cast_into`](Self::cast_into), except that an integer that another integer type cannot
    /// hold keeps its low bits. That is what Rust's `as` and NumPy's `astype` do.
    ///
    /// # Errors
    /// Those of [`copy_into`](Self::copy_into).
    ///
    /// # Examples
    /// ```
    /// let mut bytes = [0u8; 3];
    /// stridekit::View::new(&[-1, 5, 300], [3])?.wrapping_cast_into(&mut bytes)?;
    /// assert_eq!(bytes, [255, 5, 44]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn wrapping_cast_into<U: Castable>(
        &self,
        dst: &mut (impl Destination<U> + ?Sized),
    ) -> Result<(), Error> {
        self.cast_to::<U, true>(dst)
    }

    #[inline]
    fn cast_to<U: Castable, const WRAPS: bool>(
        &self,
        dst: &mut (impl Destination<U> + ?Sized),
    ) -> Result<(), Error> {
        // SAFETY: a `T` may be read as its number, and a destination's elements are `U`s. The nest pairs the elements
        // of the two, which are apart, and has no loop of length 0.
        unsafe {
            simple::write(self, dst.target(), U::converted::<T::Number, WRAPS>, |nest, first| {
                run::<T::Number, U, WRAPS>(nest, first)
            })
        }
    }
}

/// # Safety
/// The nest steps `[destination, source]` and has no loop of length 0. It reaches writable `U`s
/// and readable `T`s, all aligned, and the two do not overlap.
unsafe fn run<T: Element, U: Castable, const WRAPS: bool>(
    nest: &mut [Loop<2>],
    first: Pointers<2>,
) {
    // SAFETY: passed on from the caller. The blocks are parts of the nest, or copies of those.
    unsafe {
        map::run_blocks::<2, (Out<U>, In<T>)>(nest, first, &mut kernel::<T, U, WRAPS>());
    }
}

/// A cast that stages nothing, for a caller whose own blocks fill the stack.
///
/// # Safety
/// As for [`run`].
pub(crate) unsafe fn run_unstaged<T: Castable, U: Castable>(
    nest: &mut [Loop<2>],
    mut first: Pointers<2>,
) {
    let (inner, outer) = nest::split_inner(nest::simplify(nest, &mut first));
    let (cross, outer) = nest::split_inner(outer);
    // SAFETY: passed on from the caller. The blocks are parts of the nest, and a `T` may be read as its number.
    let mut kernel = unsafe { kernel::<T::Number, U, false>() };
    nest::each(outer, first, |first| kernel(&Block { first, inner, cross }));
}

/// Converts a block.
///
/// # Safety
/// Each block that it is given meets what [`run`] asks of a nest.
#[inline(always)]
unsafe fn kernel<T: Element, U: Castable, const WRAPS: bool>() -> impl FnMut(&Block<2>) {
    // SAFETY: the kernel passes the block's sources, which are aligned `T`s.
    let make = |[_, x]: Pointers<2>| U::converted::<T, WRAPS>(unsafe { x.cast::<T>().read() });
    // SAFETY: likewise its destinations, which are aligned places for a `U`.
    let put = |place: *mut U, value| unsafe { place.write(value) };
    // SAFETY: the caller vouches for the blocks.
    let mut any_steps = unsafe { map::kernel::<2, (Out<U>, In<T>), U>(make, put) };
    move |block: &Block<2>| {
        let Block { first, inner: row, cross } = *block;
        // The compiler never finds the instructions for binary16 by itself.
        if const {
            HAS_VECTORS
                && (T::BINARY16 && is_f32::<U::Number>() || is_f32::<T>() && U::Number::BINARY16)
        } && row.step == [size_of::<U>(), size_of::<T>()].map(usize::cast_signed)
            && row.len >= BINARY16_LANES
            && let Some(convert) = simd::binary16_row(T::BINARY16)
        {
            for [dst, src] in (0..cross.len).map(|i| cross.moved(first, i)) {
                // SAFETY: this is a row of the block, dense, long enough and of these types.
                unsafe { convert(dst, src, row.len) };
            }
        } else {
            any_steps(block);
        }
    }
}
