//! The owner of a managed tensor.

use core::fmt;
use core::mem::ManuallyDrop;
use core::ops::Deref;
use core::ptr::NonNull;

use super::{
    Abi, DLManagedTensor, DLManagedTensorVersioned, DLPackVersion, Descriptor, READ_ONLY, Viewable,
};
use crate::Error;
use crate::layout::Rank;
use crate::view::{ViewMut, ViewMutOf};

/// Owns a [`DLManagedTensorVersioned`]. See [`Handle`] for its methods.
pub type Versioned = Handle<DLManagedTensorVersioned>;

/// Owns a [`DLManagedTensor`], the only kind that JAX 0.10 knows. See [`Handle`] for its methods.
pub type Legacy = Handle<DLManagedTensor>;

/// Owns a valid managed tensor, and calls its deleter when dropped. It is usually named as
/// [`Versioned`] or [`Legacy`].
///
/// It dereferences to a [`Descriptor`], which tells about the tensor and gives shared views.
// Invariant: `managed` is this handle's to delete, on any thread. Once the handle has been given
// out, the struct is laid out as `M` and its tensor is a `Descriptor`. If `writable`, the elements
// may be written with any bytes, and nothing else uses them while a mutable view lives.
pub struct Handle<M: Abi> {
    managed: NonNull<M>,
    writable: bool,
}

// SAFETY: by the invariant any thread may call the deleter, and the elements are plain bytes.
unsafe impl<M: Abi> Send for Handle<M> {}
// SAFETY: a shared handle gives only a `&Descriptor` and copies of fields that do not change.
unsafe impl<M: Abi> Sync for Handle<M> {}

impl<M: Abi> Handle<M> {
    /// Takes ownership of `managed`, and then validates it. If it is refused, its deleter has been
    /// called.
    ///
    /// It refuses a null pointer, another major version, and whatever is not a [`Descriptor`].
    /// A legacy tensor cannot say whether it may be written to, so it counts as read-only.
    ///
    /// # Safety
    ///
    /// - `managed` must be null, or point to a struct that is the caller's to delete. Any thread
    ///   may call its deleter, if it has one.
    /// - Until then the struct, and the `ndim` lengths and strides that it points to, must be
    ///   readable and stay unchanged.
    /// - If the call succeeds and the device [is the host's](super::DLDevice::is_host_accessible),
    ///   the elements must be initialised memory in one allocation. Unless the tensor is
    ///   read-only, any bytes may be written to them.
    /// - While a view from this handle lives, the CPU must be able to reach the elements and
    ///   nothing else may write to them. While a mutable one lives, nothing else may read them.
    pub unsafe fn from_raw(managed: *mut M) -> Result<Self, Error> {
        let managed = NonNull::new(managed).ok_or(Error::NullPointer { what: "managed tensor" })?;
        // From here on, a refusal drops the handle.
        let mut handle = Self { managed, writable: false };
        // SAFETY: it points to a struct of this ABI.
        unsafe { M::check_version(managed.as_ptr()) }?;
        let flags = handle.fields().flags();
        // SAFETY: the caller promises that the lengths and strides are readable.
        unsafe { handle.fields().tensor().validate(flags) }?;
        handle.writable = M::HAS_FLAGS && flags & READ_ONLY == 0;
        Ok(handle)
    }

    /// # Safety
    /// The two must meet the invariant.
    #[cfg(feature = "alloc")]
    #[inline]
    pub(crate) unsafe fn trust(managed: NonNull<M>, writable: bool) -> Self {
        Self { managed, writable }
    }

    /// Gives the tensor up. Whoever gets the pointer owes one call of its deleter.
    #[inline]
    #[must_use = "the tensor leaks unless its deleter is called"]
    pub fn into_raw(self) -> *mut M {
        ManuallyDrop::new(self).managed.as_ptr()
    }

    /// The tensor's flags. Those of a legacy tensor are [`READ_ONLY`] or none.
    #[inline]
    pub fn flags(&self) -> u64 {
        self.fields().flags() | if self.writable { 0 } else { READ_ONLY }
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
        // SAFETY: by the invariant, and `&mut self` excludes this handle's other views.
        unsafe { self.view_mut_of() }
    }

    #[inline]
    fn fields(&self) -> &M {
        // SAFETY: the version has been checked, and the struct lives unchanged until the drop.
        unsafe { self.managed.as_ref() }
    }
}

impl Versioned {
    /// The version that the producer wrote. Its major part is 1.
    #[inline]
    pub fn version(&self) -> DLPackVersion {
        self.fields().version
    }
}

impl Legacy {
    /// Allows mutable views.
    ///
    /// # Safety
    ///
    /// The producer must allow its elements to be written to. JAX 0.10, for one, does not.
    #[inline]
    pub unsafe fn assume_writable(&mut self) {
        self.writable = true;
    }
}

impl<M: Abi> Deref for Handle<M> {
    type Target = Descriptor;

    #[inline]
    fn deref(&self) -> &Descriptor {
        // SAFETY: by the invariant.
        unsafe { Descriptor::trust(self.fields().tensor(), self.flags()) }
    }
}

impl<M: Abi> Drop for Handle<M> {
    #[inline]
    fn drop(&mut self) {
        let managed = self.managed.as_ptr();
        // SAFETY: the struct is this handle's to delete, and is not used again.
        unsafe {
            if let Some(deleter) = M::deleter(managed) {
                deleter(managed);
            }
        }
    }
}

impl<M: Abi> fmt::Debug for Handle<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").field("tensor", &&**self).field("flags", &self.flags()).finish()
    }
}
