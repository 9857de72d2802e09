//! Applying a closure to every element.

mod drive;
mod in_place;
mod kernel;
mod operands;
mod pixels;
mod zip;

use core::mem::MaybeUninit;

pub(crate) use self::drive::{run, run_blocks};
#[cfg(feature = "rayon")]
pub(crate) use self::in_place::swap;
pub(crate) use self::kernel::new as kernel;
#[cfg(feature = "rayon")]
pub(crate) use self::operands::InPlace;
pub(crate) use self::operands::{In, Out};
pub(crate) use self::pixels::{Room, assign, initialise};
use crate::Error;
use crate::layout::Rank;
use crate::nest::{Loop, bind};
use crate::view::{Destination, Target, ViewOf};

impl<T, R: Rank> ViewOf<'_, T, R> {
    /// Writes `f` of each element to the same position of `dst`, and drops what was there.
    ///
    /// The order of the calls is unspecified: it follows the memory, not the indices. If `f`
    /// or a drop panics, each element of `dst` holds either its old value or its new one.
    ///
    /// For a number, `bool` or `char`, or an array of those, the reference may point to a copy.
    /// For any other type, such as a `Cell`, it points to the element itself.
    ///
    /// # Errors
    /// Those of [`copy_into`](Self::copy_into). Then `f` has not been called.
    ///
    /// # Examples
    /// ```
    /// use stridekit::View;
    ///
    /// let mut wide = [0.0; 4];
    /// View::new(&[1u8, 2, 3, 4], [2, 2])?.flip(1)?.map_into(&mut wide, |&x| f32::from(x))?;
    /// assert_eq!(wide, [2.0, 1.0, 4.0, 3.0]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn map_into<U>(
        &self,
        dst: &mut (impl Destination<U> + ?Sized),
        f: impl FnMut(&T) -> U,
    ) -> Result<(), Error> {
        // SAFETY: a destination's elements are valid `U`s that may be overwritten.
        unsafe { self.map_to(dst.target(), f, assign()) }
    }

    /// Like [`map_into`](Self::map_into), into uninitialised memory of exactly the view's length.
    /// Returns that memory, now initialised in row-major order.
    ///
    /// The caller owns the results. If `f` panics, those made so far are leaked.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] if `dst` has another length.
    ///
    /// # Examples
    /// ```
    /// use core::mem::MaybeUninit;
    /// use stridekit::View;
    ///
    /// let mut spare = [MaybeUninit::uninit(); 3];
    /// let lengths = View::new(&["a", "bcd", ""], [3])?.map_into_uninit(&mut spare, |s| s.len())?;
    /// assert_eq!(lengths, [1, 3, 0]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn map_into_uninit<'d, U>(
        &self,
        dst: &'d mut [MaybeUninit<U>],
        f: impl FnMut(&T) -> U,
    ) -> Result<&'d mut [U], Error> {
        // SAFETY: the places are writable `U`s, and are not read. After `Ok`, every
        // one of them has been written.
        unsafe {
            self.map_to(Target::flat(dst), f, initialise())?;
            Ok(crate::view::assume_init(dst))
        }
    }

    /// # Safety
    /// `dst`'s elements are places for a `U`. `put` is [`assign`] if they hold values, and otherwise
    /// [`initialise`].
    #[inline]
    pub(crate) unsafe fn map_to<U>(
        &self,
        dst: Target<'_>,
        mut f: impl FnMut(&T) -> U,
        put: impl Fn(*mut U, U) + Copy,
    ) -> Result<(), Error> {
        let mut nest = R::store(self.rank(), Loop::ONCE);
        if bind::unary(nest.as_mut(), dst.layout, self.dims())? != 0 {
            let first = [dst.first, self.address()];
            // SAFETY: `bind` has checked that the nest pairs this view's elements with `dst`'s, whose
            // exclusive borrow keeps them apart. `f` cannot keep its reference.
            unsafe {
                run::<2, (Out<U>, In<T>), U>(
                    nest.as_mut(),
                    first,
                    #[inline(always)]
                    move |[_, x]| f(Room::new().lend::<_, U>(x)),
                    put,
                );
            }
        }
        Ok(())
    }
}
