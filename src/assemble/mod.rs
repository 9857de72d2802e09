//! Results that are put together from several copies.
//!
//! Checking and planning are kept out of line. Inlined, their frames would lie under each copy's,
//! and pass a microcontroller's stack bound.

mod border;
mod channels;
mod concat;
mod pad;

#[cfg(feature = "alloc")]
pub(crate) use channels::WORTHWHILE;
pub use concat::concat_into;
#[cfg(feature = "alloc")]
pub(crate) use concat::{concat_shape, join_channels};
pub use pad::Pad;

use bytemuck::NoUninit;

use crate::copy;
use crate::layout::{Dims, Rank};
use crate::nest::{self, Loop};
use crate::view::ViewOf;

/// Copies `view` to the places that start at `first` and lie `strides` bytes apart.
///
/// # Safety
/// `nest` and `strides` have the view's rank. If the view has elements, those places are writable,
/// aligned for `T`, and overlap neither each other nor the view.
#[inline(always)]
unsafe fn paste<T: NoUninit, R: Rank>(
    nest: &mut [Loop<2>],
    first: *mut u8,
    strides: &[isize],
    view: &ViewOf<'_, T, R>,
) {
    pair(nest, strides, view.dims());
    // SAFETY: the nest pairs the view's elements with the places that the caller vouches for.
    unsafe { copy_if_any::<T>(nest, [first, view.address()]) }
}

#[inline(never)]
fn pair(nest: &mut [Loop<2>], strides: &[isize], source: Dims<'_>) {
    let axes = source.axes().rev().zip(strides.iter().rev());
    for (level, ((_, len, from), &to)) in nest.iter_mut().zip(axes) {
        *level = Loop::new(len, [to, from]);
    }
}

/// # Safety
/// The copy contract, unless a loop has length 0.
#[inline(always)]
unsafe fn copy_if_any<T: NoUninit>(nest: &mut [Loop<2>], first: nest::Pointers<2>) {
    if nest::count(nest) != 0 {
        // SAFETY: no loop has length 0, and the caller vouches for the rest.
        unsafe { copy::run::<T>(nest, first) }
    }
}

/// The address `count` strides on from `first`.
#[inline]
fn moved(first: *mut u8, stride: isize, count: usize) -> *mut u8 {
    first.wrapping_offset(stride.wrapping_mul(count.cast_signed()))
}
