//! Dense arrays, which callers pass as a pointer and a count.
//!
//! They have no gaps, so they become slices. All of this is inlined, so that the optimiser sees a
//! dense view, and a program links no code for any other.

use core::ops::Range;
use core::ptr::NonNull;

use stridekit::bytemuck::Pod;
use stridekit::{Error, View};

use crate::pointer::{apart, check, extent};
use crate::status::{Coded, Status, report};

/// Elements that are aligned, at an address that is not null, and few enough for a slice.
pub(crate) struct Array<T> {
    first: *mut T,
    count: usize,
}

impl<T: Pod> Array<T> {
    /// With no elements, any pointer will do.
    #[inline(always)]
    pub fn new(first: *const T, count: usize) -> Result<Self, Status> {
        let first = if count == 0 { NonNull::dangling().as_ptr() } else { first.cast_mut() };
        check(first)?;
        extent(first, count)?;
        Ok(Self { first, count })
    }

    /// The addresses of the elements. `new` has seen that they do not wrap.
    #[inline(always)]
    pub fn span(&self) -> Range<usize> {
        self.first.addr()..self.first.wrapping_add(self.count).addr()
    }

    /// # Safety
    /// The elements must be initialised, in one buffer, and unchanged during `'a`.
    #[inline(always)]
    pub unsafe fn slice<'a>(&self) -> &'a [T] {
        // SAFETY: `new` has checked the pointer and the size, any bytes make a `T`, and the caller
        // vouches for the rest.
        unsafe { core::slice::from_raw_parts(self.first, self.count) }
    }

    /// # Safety
    /// As for [`slice`](Self::slice).
    #[inline(always)]
    pub unsafe fn view<'a>(&self) -> Result<View<'a, T, 1>, Status> {
        // SAFETY: passed on from the caller.
        View::new(unsafe { self.slice() }, [self.count]).coded()
    }

    /// # Safety
    /// The elements must be writable, in one buffer, and used by nothing else during `'a`. Unless
    /// they are initialised, none may be read before it is written.
    #[inline(always)]
    pub unsafe fn slice_mut<'a>(&self) -> &'a mut [T] {
        // SAFETY: `new` has checked the pointer and the size, and the caller vouches for the rest.
        unsafe { core::slice::from_raw_parts_mut(self.first, self.count) }
    }
}

/// The body of an entry point that makes `count` elements of `dst` from as many of `src`.
///
/// # Safety
/// The rules at the top of `stridekit.h`. `work` must read no element of the destination that it
/// has not written.
#[inline(always)]
pub(crate) unsafe fn convert<T: Pod, U: Pod>(
    src: *const T,
    count: usize,
    dst: *mut U,
    work: impl FnOnce(View<'_, T, 1>, &mut [U]) -> Result<(), Error>,
) -> Status {
    report(
        #[inline(always)]
        || {
            let (src, dst) = (Array::new(src, count)?, Array::new(dst, count)?);
            apart(src.span(), dst.span())?;
            // SAFETY: the caller vouches for both arrays and for `work`, and they are apart.
            unsafe { work(src.view()?, dst.slice_mut()) }.coded()
        },
    )
}
