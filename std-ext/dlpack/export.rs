//! Safe exports. Each gives the consumer memory that no Rust code can reach any more.

use bytemuck::Pod;

use super::block::{Places, build, zeroed};
use super::{Metadata, Owner};
use crate::Error;
use crate::dlpack::borrowed::describe_in;
use crate::dlpack::{Abi, DLDevice, DLTensor, Handle, IS_COPIED, Scalar};
use crate::layout::check::{Access, Buffer};
use crate::layout::{MAX_RANK, Rank};
use crate::std_ext::tensor::{Refused, Tensor};
use crate::view::{ViewMutOf, ViewOf};

impl<M: Abi> Handle<M> {
    /// Gives away `owner`, as the tensor that `metadata` describes. An error holds the owner.
    ///
    /// It refuses a [shared owner](Error::SharedOwner), an element that is misaligned or outside the
    /// owner's, metadata that an import would refuse, and a negative stride unless `metadata` allows
    /// it. `bool` is left out, since a consumer could write any byte and the owner might read it:
    /// [`Tensor::into_dlpack`] takes that too.
    ///
    /// This makes one allocation. The owner is dropped by the deleter, on whatever thread calls
    /// it, and a panic there aborts.
    ///
    /// ```
    /// use stridekit::dlpack::{Metadata, Versioned};
    ///
    /// let handle = Versioned::export(vec![0f32; 6], Metadata::contiguous(&[2, 3]))?;
    /// assert_eq!(handle.strides(), Some(&[3, 1][..]));
    ///
    /// let refused = Versioned::export(vec![0f32; 6], Metadata::contiguous(&[2, 4])).unwrap_err();
    /// assert!(refused.to_string().starts_with("the view spans bytes 0..32 of a buffer of length 24"));
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline(always)] // For an array, this makes the sizes constants.
    pub fn export<O, L, S>(owner: O, metadata: Metadata<'_, L, S>) -> Result<Self, Refused<O>>
    where
        O: Owner<Element: Scalar + Pod>,
        L: Copy + TryInto<i64>,
        S: Copy + TryInto<i64>,
    {
        let describe = |owner: &mut O, places: &mut Places, tensor: &mut DLTensor| {
            let elements = owner.elements()?;
            let len = size_of_val(elements);
            tensor.data = elements.as_mut_ptr().cast();
            (tensor.device, tensor.dtype) = (DLDevice::HOST, O::Element::DTYPE);
            metadata.write(places, tensor)?;
            // SAFETY: `write` has just succeeded.
            if let Some(reach) = unsafe { metadata.finish(tensor) }? {
                // The slice is aligned, so any aligned address stands for it. `finish` has shown
                // that the offset fits.
                let buffer = Buffer { address: 0, offset: metadata.byte_offset as usize, len };
                let (size, align) = (size_of::<O::Element>(), align_of::<O::Element>());
                let access = Access { size, align, in_bytes: true, unique: false };
                // `finish` has also shown that the lengths fit, and the strides that are stepped along.
                let axes = (0..tensor.ndim as usize).map(|axis| {
                    // SAFETY: `write` made both lists readable, with a value for each axis.
                    let (len, stride) =
                        unsafe { (*tensor.shape.add(axis), *tensor.strides.add(axis)) };
                    (axis, len as usize, stride as isize)
                });
                buffer.locate(reach, axes, access)?;
            }
            Ok(())
        };
        // SAFETY: the tensor is valid and within a mutable slice of plain bytes, which lasts as
        // long as the owner's borrow. Its lists are in the block, or outlive it.
        unsafe { build(owner, metadata.places(), metadata.flags, describe) }
    }

    /// Gives away any `owner`, as the view that `select` makes of it. An error holds the owner.
    ///
    /// A stride that is negative or not a whole number of elements is refused; for such a view
    /// there is [`export_copy`](Self::export_copy). This makes one allocation. A dynamic rank is
    /// not known in time for that, and gets room for 64 axes, which is 1 KiB.
    ///
    /// ```
    /// use stridekit::dlpack::Versioned;
    /// use stridekit::{ViewMut, s};
    ///
    /// struct Frame {
    ///     pixels: [u8; 12],
    /// }
    ///
    /// let handle = Versioned::export_view(Frame { pixels: [7; 12] }, |frame| {
    ///     ViewMut::new(&mut frame.pixels, [3, 4])?.slice(s![1.., ..2])
    /// })?;
    /// assert_eq!((handle.shape(), handle.strides()), (&[2, 2][..], Some(&[4, 1][..])));
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn export_view<O: Send + 'static, T: Scalar + Pod, R: Rank>(
        owner: O,
        select: impl for<'a> FnOnce(&'a mut O) -> Result<ViewMutOf<'a, T, R>, Error>,
    ) -> Result<Self, Refused<O>> {
        // A fixed rank gives a store of its own length, whatever is asked for.
        let most_axes = R::store(MAX_RANK, ()).as_ref().len();
        let describe = |owner: &mut O, places: &mut Places, tensor: &mut DLTensor| {
            let mut view = select(owner)?;
            let storage = zeroed(&mut places[..2 * view.rank()]);
            *tensor = describe_in(storage, view.as_mut_ptr(), view.dims())?;
            Ok(())
        };
        // SAFETY: the tensor is that of a mutable view of plain bytes. As `select` works for every
        // lifetime, the view lasts as long as the owner's borrow. Its lists are in the block.
        unsafe { build(owner, 2 * most_axes, 0, describe) }
    }

    /// Exports a row-major copy of `view`, with the flag [`IS_COPIED`].
    ///
    /// This suits shared data and any strides. The copy starts on a multiple of 64 bytes, which
    /// JAX needs if it is not to copy again. The error is [`Error::AllocationFailed`].
    pub fn export_copy<T: Scalar, R: Rank>(view: &ViewOf<'_, T, R>) -> Result<Self, Error> {
        Ok(view.to_tensor()?.export(IS_COPIED)?)
    }
}

impl<T: Scalar> Tensor<T> {
    /// Gives the tensor away through either ABI, with no copy. An error holds the tensor.
    ///
    /// ```
    /// use stridekit::{Tensor, dlpack};
    ///
    /// let tensor = Tensor::from_vec(vec![1f32, 2., 3., 4.], &[2, 2])?;
    /// let handle: dlpack::Versioned = tensor.into_dlpack()?;
    /// let pointer = handle.into_raw();
    ///
    /// // SAFETY: the pointer comes from a handle, and is used once.
    /// let handle = unsafe { dlpack::Versioned::from_raw(pointer) }?;
    /// assert_eq!(handle.view::<f32>()?[[1, 0]], 3.0);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[allow(clippy::result_large_err, reason = "it is hardly larger than `self`")]
    pub fn into_dlpack<M: Abi>(self) -> Result<Handle<M>, Refused<Self>> {
        self.export(0)
    }

    #[allow(clippy::result_large_err, reason = "it is hardly larger than `self`")]
    fn export<M: Abi>(self, flags: u64) -> Result<Handle<M>, Refused<Self>> {
        let places = 2 * self.rank();
        let describe = |owner: &mut Self, places: &mut Places, tensor: &mut DLTensor| {
            let first = owner.as_mut_slice().as_mut_ptr();
            *tensor = describe_in(zeroed(places), first, owner.dims())?;
            // A consumer may leave any byte in a `bool`, so none must be seen as one again.
            // SAFETY: after `Ok`, `build` does nothing with its owner but drop it.
            unsafe { owner.forget_elements() };
            Ok(())
        };
        // SAFETY: the elements stay in the tensor's memory until it is dropped, and it no longer
        // uses them. The lists are in the block.
        unsafe { build(self, places, flags, describe) }
    }
}
