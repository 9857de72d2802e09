//! A `DLTensor` for the length of a call, in either direction.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr;

use bytemuck::Pod;

use super::{DLDevice, DLTensor, Descriptor, READ_ONLY, Scalar, Viewable, dims};
use crate::Error;
use crate::layout::{Dims, Rank};
use crate::view::{ViewMut, ViewMutOf, ViewOf};

/// A valid [`DLTensor`] whose elements, lengths and strides are borrowed for `'a`.
///
/// It dereferences to a [`Descriptor`], whose [`as_raw`](Descriptor::as_raw) is what a C function
/// takes. See the [module](super) for an example.
// Invariant: `raw` with `flags` is a `Descriptor` for `'a`. Unless it is read-only, the elements
// may be written with any bytes, and nothing else uses them while a mutable view lives.
pub struct Borrowed<'a> {
    raw: DLTensor,
    flags: u64,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: it is a borrow of plain bytes.
unsafe impl Send for Borrowed<'_> {}
// SAFETY: through a shared reference it gives only a `&Descriptor`.
unsafe impl Sync for Borrowed<'_> {}

impl<'a> Borrowed<'a> {
    /// Describes `view`, for a consumer that only reads. A `DLTensor` has no flag to say so.
    ///
    /// `storage` holds the lengths and strides.
    ///
    /// # Errors
    ///
    /// [`Error::StorageTooShort`] if `storage` has fewer than two places for each axis, and
    /// [`Error::NegativeStride`] or [`Error::FractionalStride`] for a stride that not every consumer
    /// takes.
    #[inline]
    pub fn from_view<T: Scalar, R: Rank>(
        view: &ViewOf<'a, T, R>,
        storage: &'a mut [i64],
    ) -> Result<Self, Error> {
        let raw = describe_in(storage, view.as_ptr().cast_mut(), view.dims())?;
        Ok(Self { raw, flags: READ_ONLY, borrow: PhantomData })
    }

    /// Like [`from_view`](Self::from_view), for a consumer that may write. `bool` is left out,
    /// since that could be any byte.
    #[inline]
    pub fn from_view_mut<T: Scalar + Pod, R: Rank>(
        mut view: ViewMutOf<'a, T, R>,
        storage: &'a mut [i64],
    ) -> Result<Self, Error> {
        let raw = describe_in(storage, view.as_mut_ptr(), view.dims())?;
        Ok(Self { raw, flags: 0, borrow: PhantomData })
    }

    /// Validates a tensor that a producer lends, and refuses whatever is not a [`Descriptor`].
    /// `flags` are as in a managed tensor, so it is writable unless they have [`READ_ONLY`].
    ///
    /// # Safety
    ///
    /// For `'a`, the lengths, the strides and the elements must be as
    /// [`Handle::from_raw`](super::Handle::from_raw) requires.
    pub unsafe fn from_raw(raw: &'a DLTensor, flags: u64) -> Result<Self, Error> {
        // SAFETY: the caller promises that the lengths and strides are readable.
        unsafe { raw.validate(flags) }?;
        Ok(Self { raw: *raw, flags, borrow: PhantomData })
    }

    /// Like [`Descriptor::fixed_view`], and also refuses a tensor that is read-only or
    /// [may overlap itself](ViewMutOf::strided).
    #[inline]
    pub fn fixed_view_mut<T: Viewable, const N: usize>(
        &mut self,
    ) -> Result<ViewMut<'_, T, N>, Error> {
        self.lend_mut()
    }

    #[inline]
    pub(crate) fn lend_mut<T: Viewable, R: Rank>(&mut self) -> Result<ViewMutOf<'_, T, R>, Error> {
        // SAFETY: by the invariant, and `&mut self` excludes this tensor's other views.
        unsafe { self.view_mut_of() }
    }
}

/// The valid tensor of the view at `first`, with its lengths and strides in `storage`.
#[inline]
pub(crate) fn describe_in<T: Scalar>(
    storage: &mut [i64],
    first: *mut T,
    view: Dims<'_>,
) -> Result<DLTensor, Error> {
    let rank = view.rank();
    let too_short =
        Error::StorageTooShort { expected: rank.wrapping_mul(2), actual: storage.len() };
    let (shape, rest) = storage.split_at_mut_checked(rank).ok_or(too_short)?;
    let strides = rest.get_mut(..rank).ok_or(too_short)?;
    dims::describe(view, size_of::<T>(), shape, strides)?;
    Ok(DLTensor {
        data: if view.count() == 0 { ptr::null_mut() } else { first.cast() },
        device: DLDevice::HOST,
        ndim: rank as i32,
        dtype: T::DTYPE,
        shape: shape.as_mut_ptr(),
        strides: strides.as_mut_ptr(),
        byte_offset: 0,
    })
}

impl Deref for Borrowed<'_> {
    type Target = Descriptor;

    #[inline]
    fn deref(&self) -> &Descriptor {
        // SAFETY: by the invariant.
        unsafe { Descriptor::trust(&self.raw, self.flags) }
    }
}

impl fmt::Debug for Borrowed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Borrowed").field(&&**self).finish()
    }
}
