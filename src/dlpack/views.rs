//! Typed views of a tensor's elements.

use core::any::type_name;

use super::{DLDataType, DLDevice, Descriptor, Viewable};
use crate::Error;
use crate::layout::{Rank, Storage, check};
use crate::view::{View, ViewMutOf, ViewOf};

/// The shape and the byte strides of a view.
type Lists<R> = (<R as Storage>::Store<usize>, <R as Storage>::Store<isize>);

impl Descriptor {
    /// A view of the elements, which must have exactly `N` axes. With the `alloc` feature, `view`
    /// takes any rank.
    ///
    /// `[u8; K]` views any elements of [`K` bytes](Self::element_size).
    ///
    /// # Errors
    ///
    /// - [`Error::NotOnHost`] if the CPU cannot reach the elements.
    /// - [`Error::TypeMismatch`] or [`Error::RankMismatch`] for another type or rank.
    /// - [`Error::PaddedLanes`] if lanes of less than a byte are padded.
    /// - [`Error::MisalignedAddress`] if they are not aligned for `T`.
    /// - [`Error::InvalidBool`] if `T` is `bool` and a byte is not 0 or 1. Every element is read,
    ///   but for repeats along a stride of 0.
    #[inline]
    pub fn fixed_view<T: Viewable, const N: usize>(&self) -> Result<View<'_, T, N>, Error> {
        self.view_of()
    }

    pub(crate) fn view_of<T: Viewable, R: Rank>(&self) -> Result<ViewOf<'_, T, R>, Error> {
        let (shape, strides) = self.prepare::<T, R>()?;
        // SAFETY: by the invariant the elements are in one allocation and stay unchanged, and
        // `prepare` has shown that each is a valid `T` on the host.
        unsafe {
            ViewOf::from_raw_parts(self.data_ptr().cast(), R::list(&shape), R::list(&strides))
        }
    }

    /// # Safety
    /// Unless the tensor is read-only, the elements must be writable with any bytes, and nothing
    /// else may use them while `self` is borrowed.
    pub(crate) unsafe fn view_mut_of<T: Viewable, R: Rank>(
        &self,
    ) -> Result<ViewMutOf<'_, T, R>, Error> {
        if self.is_read_only() {
            return Err(Error::ReadOnly);
        }
        let (shape, strides) = self.prepare::<T, R>()?;
        // SAFETY: as in `view_of`, and the caller has the elements to itself.
        unsafe {
            ViewMutOf::from_raw_parts(self.data_ptr().cast(), R::list(&shape), R::list(&strides))
        }
    }

    /// The layout, if the elements are on the host and each holds the bytes of a valid `T`.
    fn prepare<T: Viewable, R: Rank>(&self) -> Result<Lists<R>, Error> {
        if !self.device().is_host_accessible() {
            let DLDevice { device_type, device_id } = self.device();
            return Err(Error::NotOnHost { device_type, device_id });
        }
        let DLDataType { code, bits, lanes } = self.dtype();
        if !T::accepts(self.dtype()) {
            return Err(Error::TypeMismatch { expected: type_name::<T>(), code, bits, lanes });
        }
        if self.element_size().is_none() {
            return Err(Error::PaddedLanes { bits });
        }
        let (mut shape, mut strides) = (R::store(self.rank(), 0), R::store(self.rank(), 0));
        self.write_layout(size_of::<T>(), shape.as_mut(), strides.as_mut())?;
        if T::IS_BOOL {
            self.check_bools::<R>(&shape, &strides)?;
        }
        Ok((shape, strides))
    }

    /// Requires every element to be 0 or 1. They are single bytes on the host, with this layout.
    fn check_bools<R: Rank>(
        &self,
        shape: &R::Store<usize>,
        strides: &R::Store<isize>,
    ) -> Result<(), Error> {
        // A broadcast mask may repeat a few bytes any number of times.
        let mut stored = shape.clone();
        for (len, _) in stored.as_mut().iter_mut().zip(strides.as_ref()).filter(|axis| *axis.1 == 0)
        {
            *len = (*len).min(1);
        }
        // SAFETY: by the invariant, as these are some of the elements.
        let bytes: ViewOf<'_, u8, R> = unsafe {
            ViewOf::from_raw_parts(self.data_ptr().cast(), R::list(&stored), R::list(strides))
        }?;
        let Some((mut rest, &value)) = (0..usize::MAX).zip(bytes).find(|(_, byte)| **byte > 1)
        else {
            return Ok(());
        };
        let (mut index, mut step) = (0usize, 1usize);
        for (&stored, &len) in stored.as_ref().iter().zip(shape.as_ref()).rev() {
            // There are elements, and their number fits.
            index = index.wrapping_add(step.wrapping_mul(rest.checked_rem(stored).unwrap_or(0)));
            (rest, step) = (rest.checked_div(stored).unwrap_or(0), step.wrapping_mul(len));
        }
        Err(Error::InvalidBool { index, value })
    }

    /// Every number fits, by the invariant, but for the strides that a view ignores.
    fn write_layout(
        &self,
        size: usize,
        shape: &mut [usize],
        strides: &mut [isize],
    ) -> Result<(), Error> {
        check::same_rank(shape.len(), self.rank())?;
        shape.iter_mut().zip(self.shape()).for_each(|(new, &len)| *new = len as usize);
        let Some(given) = self.strides() else {
            return check::row_major(shape, strides, size, self.len());
        };
        for (new, &stride) in strides.iter_mut().zip(given) {
            *new = (stride as isize).wrapping_mul(size.cast_signed());
        }
        Ok(())
    }
}
