//! Exports of memory that only the caller can vouch for: on a device, shared, or of any type.

use core::ffi::c_void;

use super::Metadata;
use super::block::{Places, build};
use crate::dlpack::{Abi, DLDataType, DLDevice, DLTensor, Handle};
use crate::std_ext::tensor::Refused;

impl<M: Abi> Handle<M> {
    /// Exports the memory at `data`, which `owner` keeps alive. An error holds the owner.
    ///
    /// All but the bounds is checked as in [`export`](Self::export), and any alignment passes. This
    /// makes one allocation. Give pinned memory as [`DLDevice::HOST`]: of the common consumers, only
    /// NumPy takes it under its own name.
    ///
    /// # Safety
    ///
    /// - The elements must stay valid until `owner` is dropped, although it is moved. So they
    ///   cannot lie in the owner or in a `Box` of its own; a `Vec` or an `Arc` will do.
    /// - They must be as [`from_raw`](Self::from_raw) requires, also of views from this handle.
    /// - No Rust reference to them may be in use while a consumer writes, and what it writes must
    ///   be valid for whoever reads them next. **[`READ_ONLY`](crate::dlpack::READ_ONLY) does not
    ///   stop PyTorch from writing.**
    ///
    /// ```
    /// use std::sync::Arc;
    /// use stridekit::dlpack::{DLDevice, Metadata, READ_ONLY, Scalar, Versioned};
    ///
    /// let weights: Arc<[f32]> = Arc::new([0.5; 6]);
    /// let data = weights.as_ptr().cast_mut().cast();
    /// let metadata = Metadata::contiguous(&[2, 3]).with_flags(READ_ONLY);
    /// // SAFETY: the clone keeps the six elements where they are, and no consumer writes to them.
    /// let handle = unsafe {
    ///     Versioned::from_parts(weights.clone(), data, DLDevice::HOST, f32::DTYPE, metadata)
    /// }?;
    /// assert_eq!(handle.view::<f32>()?.as_ptr(), weights.as_ptr());
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline(always)] // For an array, this makes the sizes constants.
    pub unsafe fn from_parts<O, L, S>(
        owner: O,
        data: *mut c_void,
        device: DLDevice,
        dtype: DLDataType,
        metadata: Metadata<'_, L, S>,
    ) -> Result<Self, Refused<O>>
    where
        O: Send + 'static,
        L: Copy + TryInto<i64>,
        S: Copy + TryInto<i64>,
    {
        let describe = |_: &mut O, places: &mut Places, tensor: &mut DLTensor| {
            (tensor.data, tensor.device, tensor.dtype) = (data, device, dtype);
            metadata.write(places, tensor)?;
            // SAFETY: `write` has just succeeded.
            unsafe { metadata.finish(tensor) }.map(drop)
        };
        // SAFETY: the tensor is valid, its lists are in the block or outlive it, and the caller
        // vouches for its elements.
        unsafe { build(owner, metadata.places(), metadata.flags, describe) }
    }

    /// Like [`from_parts`](Self::from_parts), but takes the lengths, the strides and the offset
    /// exactly as given. With borrowed metadata, its time does not grow with the rank.
    ///
    /// It still refuses a rank above 64, lists of different lengths, a number that does not fit
    /// `i64`, row-major strides that overflow, and flags that the ABI cannot carry.
    ///
    /// # Safety
    ///
    /// As for `from_parts`, and the tensor must be one that [`from_raw`](Self::from_raw) accepts.
    #[inline(always)] // For an array, this makes the sizes constants.
    pub unsafe fn from_parts_unchecked<O, L, S>(
        owner: O,
        data: *mut c_void,
        device: DLDevice,
        dtype: DLDataType,
        metadata: Metadata<'_, L, S>,
    ) -> Result<Self, Refused<O>>
    where
        O: Send + 'static,
        L: Copy + TryInto<i64>,
        S: Copy + TryInto<i64>,
    {
        // SAFETY: the lists are in the block or outlive it, and the caller vouches for the rest.
        unsafe {
            build(
                owner,
                metadata.places(),
                metadata.flags,
                #[inline(always)]
                |_, places, tensor| {
                    (tensor.data, tensor.device, tensor.dtype) = (data, device, dtype);
                    metadata.write(places, tensor)
                },
            )
        }
    }
}
