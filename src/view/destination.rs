//! Where results go.

use core::mem::MaybeUninit;

use super::ViewMutOf;
use crate::layout::{Fixed, Rank};
use crate::nest::Output;

/// Somewhere to write results of type `T`. This trait is sealed.
///
/// A destination is either a [`ViewMut`](crate::ViewMut) of the result's shape, with any strides,
/// or anything that is `AsMut<[T]>`, such as a slice, an array or a `Vec`. That must have exactly
/// the result's length, and is filled in row-major order.
#[expect(private_bounds, reason = "the seal")]
pub trait Destination<T>: Place<T> {}

impl<T, R: Rank> Destination<T> for ViewMutOf<'_, T, R> {}
impl<T, D: AsMut<[T]> + ?Sized> Destination<T> for D {}

/// The private half of [`Destination`].
pub(crate) trait Place<T> {
    /// A rank with room for the destination's own axes.
    type Rank: Rank;

    fn target<'a>(&'a mut self) -> Target<'a>
    where
        T: 'a;
}

/// Disjoint, aligned elements that may be read and written while the borrow in `layout` lasts.
pub struct Target<'a> {
    pub first: *mut u8,
    pub layout: Output<'a>,
}

impl<'a> Target<'a> {
    #[inline]
    pub fn flat<T>(slice: &'a mut [T]) -> Self {
        let layout = Output::Flat { len: slice.len(), size: size_of::<T>() };
        Self { first: slice.as_mut_ptr().cast(), layout }
    }
}

impl<T, R: Rank> Place<T> for ViewMutOf<'_, T, R> {
    type Rank = R;

    #[inline]
    fn target<'a>(&'a mut self) -> Target<'a>
    where
        T: 'a,
    {
        Target { first: self.as_mut_ptr().cast(), layout: Output::Strided(self.dims()) }
    }
}

impl<T, D: AsMut<[T]> + ?Sized> Place<T> for D {
    type Rank = Fixed<0>;

    #[inline]
    fn target<'a>(&'a mut self) -> Target<'a>
    where
        T: 'a,
    {
        Target::flat(self.as_mut())
    }
}

/// # Safety
/// Every element of `slice` must have been initialised.
#[inline]
pub unsafe fn assume_init<T>(slice: &mut [MaybeUninit<T>]) -> &mut [T] {
    // SAFETY: the two types have one layout, and the caller vouches for the values.
    unsafe { &mut *(core::ptr::from_mut(slice) as *mut [T]) }
}
