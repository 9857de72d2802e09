//! Copying between any two layouts.

mod channels;
mod gaps;
mod groups;
mod mirror;
mod offsets;
mod overlapping;
mod pixels;
mod route;
mod rows;
mod scalar;
mod select;
pub(crate) mod shuffle;
mod stream;
mod tiles;
mod transpose;

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use bytemuck::NoUninit;

use self::route::TINY;
use crate::Error;
use crate::layout::Rank;
use crate::nest::{self, Loop, Pointers, bind};
use crate::simd::{self, CACHED, Kernel, Simd};
use crate::view::{Destination, Target, ViewOf};

pub(crate) use groups::Pattern;
pub(crate) use pixels::{merge, rearrange};
pub(crate) use route::{MOST_CHANNELS, MOST_GROUP_BYTES};
pub(crate) use rows::{move_element, stalls_memcpy, with_mover};
pub(crate) use select::copy as run_untyped;
pub(crate) use transpose::FEW_COLUMNS;

impl<T: NoUninit, R: Rank> ViewOf<'_, T, R> {
    /// Copies each element to the same position of `dst`, whatever the two layouts.
    ///
    /// Only `dst`'s elements are written, never its padding. For types that are not plain bytes,
    /// use [`map_into`](Self::map_into) with `T::clone`.
    ///
    /// # Errors
    /// [`Error::RankMismatch`] or [`Error::ShapeMismatch`] if `dst` is a view of another shape, and
    /// [`Error::LengthMismatch`] if it is a slice of another length.
    ///
    /// # Examples
    /// ```
    /// use stridekit::{View, ViewMut};
    ///
    /// // Turn a 2×3 image clockwise, into rows that are three elements apart.
    /// let image = View::new(&[1u8, 2, 3, 4, 5, 6], [2, 3])?;
    /// let mut frame = [0; 8];
    /// let mut dst = ViewMut::strided(&mut frame, [3, 2], [3, 1], 0)?;
    /// image.rotate90(-1, [0, 1])?.copy_into(&mut dst)?;
    /// assert_eq!(frame, [4, 1, 0, 5, 2, 0, 6, 3]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn copy_into(&self, dst: &mut (impl Destination<T> + ?Sized)) -> Result<(), Error> {
        // SAFETY: a destination's elements are places for a `T`.
        unsafe { self.copy_to(dst.target()) }
    }

    /// Copies the elements in row-major order to a slice of exactly the view's length.
    ///
    /// This is [`copy_into`](Self::copy_into) for anything that coerces to a slice.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] if `dst` has another length.
    #[inline]
    pub fn copy_into_slice(&self, dst: &mut [T]) -> Result<(), Error> {
        self.copy_into(dst)
    }

    /// Like [`copy_into_slice`](Self::copy_into_slice), into uninitialised memory. Returns that
    /// memory, now initialised.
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
    /// assert_eq!(View::new(&[1, 2, 3], [3])?.flip(0)?.copy_into_uninit(&mut spare)?, [3, 2, 1]);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn copy_into_uninit<'d>(
        &self,
        dst: &'d mut [MaybeUninit<T>],
    ) -> Result<&'d mut [T], Error> {
        // SAFETY: the places have `T`'s layout, and after `Ok` every one has been written.
        unsafe {
            self.copy_to(Target::flat(dst))?;
            Ok(crate::view::assume_init(dst))
        }
    }

    /// # Safety
    /// `dst`'s elements must be places for a `T`.
    #[inline]
    pub(crate) unsafe fn copy_to(&self, dst: Target<'_>) -> Result<(), Error> {
        let mut nest = R::store(self.rank(), Loop::ONCE);
        let count = bind::unary(nest.as_mut(), dst.layout, self.dims())?;
        let first = [dst.first, self.address()];
        // SAFETY: `bind` has checked that the nest pairs the elements of the two, and `dst`'s
        // exclusive borrow keeps them apart. With any elements, no loop has length 0. A `NoUninit`
        // type has neither padding nor pointers, so it may be moved as integers.
        unsafe {
            match count {
                0 => {}
                1..=TINY if CACHED => scalar::unplanned::<T>(nest.as_mut(), first),
                _ => run::<T>(nest.as_mut(), first),
            }
        }
        Ok(())
    }
}

/// Copies a `T` at each iteration of a nest that steps `[destination, source]`.
///
/// # Safety
/// This is **the copy contract**, which every kernel here shares for its own loops and element
/// width. No loop has length 0. Each source element is readable and has no uninitialised bytes.
/// Each destination element is writable, and overlaps no other element of either side. Where a
/// kernel names `T`, all are aligned for it.
///
/// Two things follow. The destination's bytes fit `isize`, so a count of elements times their width
/// never wraps. And a kernel may write an element more than once, at first with any bytes, since
/// it neither unwinds nor calls its caller's code before the right ones are in place.
#[inline]
pub(crate) unsafe fn run<T: NoUninit>(nest: &mut [Loop<2>], first: Pointers<2>) {
    if size_of::<T>() != 0 {
        debug_assert!(nest::is_aligned(nest, first, [align_of::<T>(); 2]));
        // SAFETY: passed on from the caller.
        unsafe { simd::dispatch(Job::<T> { nest, first, element: PhantomData }) }
    }
}

/// Running it needs the copy contract.
struct Job<'a, T> {
    nest: &'a mut [Loop<2>],
    first: Pointers<2>,
    element: PhantomData<T>,
}

impl<T: NoUninit> Kernel for Job<'_, T> {
    #[inline]
    unsafe fn scalar(self) {
        // SAFETY: passed on from the caller.
        unsafe { scalar::copy::<T>(self.nest, self.first) }
    }

    #[inline]
    unsafe fn vector<S: Simd>(self, _: S) {
        // SAFETY: passed on from the caller.
        unsafe { select::copy(self.nest, self.first, size_of::<T>()) }
    }
}
