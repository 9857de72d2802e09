//! What the two managed structs have in common.

use core::ffi::c_void;

use super::{DLManagedTensor, DLManagedTensorVersioned, DLPackVersion, DLTensor};
use crate::Error;

/// [`DLManagedTensor`] or [`DLManagedTensorVersioned`]. This trait is sealed.
#[expect(private_bounds, reason = "so that only this crate can call its methods")]
pub trait Abi: Fields {}

impl Abi for DLManagedTensor {}
impl Abi for DLManagedTensorVersioned {}

pub type Deleter<M> = unsafe extern "C" fn(*mut M);

/// The private half of [`Abi`].
pub(crate) trait Fields: Sized + 'static {
    const HAS_FLAGS: bool;

    #[cfg_attr(not(feature = "alloc"), expect(dead_code, reason = "exports use it"))]
    fn assemble(tensor: DLTensor, flags: u64, context: *mut c_void, deleter: Deleter<Self>)
    -> Self;

    /// Succeeds if the whole struct is laid out as `Self`.
    ///
    /// # Safety
    /// `this` must point to a struct of this ABI, of any version.
    unsafe fn check_version(this: *const Self) -> Result<(), Error>;

    /// # Safety
    /// As for [`check_version`](Self::check_version).
    unsafe fn deleter(this: *const Self) -> Option<Deleter<Self>>;

    fn tensor(&self) -> &DLTensor;

    fn flags(&self) -> u64;

    #[cfg_attr(not(feature = "alloc"), expect(dead_code, reason = "exports use it"))]
    fn context(&self) -> *mut c_void;
}

impl Fields for DLManagedTensor {
    const HAS_FLAGS: bool = false;

    #[inline]
    fn assemble(tensor: DLTensor, _: u64, context: *mut c_void, deleter: Deleter<Self>) -> Self {
        Self { dl_tensor: tensor, manager_ctx: context, deleter: Some(deleter) }
    }

    #[inline]
    unsafe fn check_version(_: *const Self) -> Result<(), Error> {
        Ok(())
    }

    #[inline]
    unsafe fn deleter(this: *const Self) -> Option<Deleter<Self>> {
        // SAFETY: this ABI has only one layout.
        unsafe { (*this).deleter }
    }

    #[inline]
    fn tensor(&self) -> &DLTensor {
        &self.dl_tensor
    }

    #[inline]
    fn flags(&self) -> u64 {
        0
    }

    #[inline]
    fn context(&self) -> *mut c_void {
        self.manager_ctx
    }
}

impl Fields for DLManagedTensorVersioned {
    const HAS_FLAGS: bool = true;

    #[inline]
    fn assemble(
        tensor: DLTensor,
        flags: u64,
        context: *mut c_void,
        deleter: Deleter<Self>,
    ) -> Self {
        let version = DLPackVersion::CURRENT;
        Self { version, manager_ctx: context, deleter: Some(deleter), flags, dl_tensor: tensor }
    }

    #[inline]
    unsafe fn check_version(this: *const Self) -> Result<(), Error> {
        // SAFETY: the fields up to `flags` are the same in every version, and no other is read.
        let DLPackVersion { major, minor } = unsafe { (*this).version };
        if major == DLPackVersion::CURRENT.major {
            Ok(())
        } else {
            Err(Error::UnsupportedVersion { major, minor })
        }
    }

    #[inline]
    unsafe fn deleter(this: *const Self) -> Option<Deleter<Self>> {
        // SAFETY: as in `check_version`.
        unsafe { (*this).deleter }
    }

    #[inline]
    fn tensor(&self) -> &DLTensor {
        &self.dl_tensor
    }

    #[inline]
    fn flags(&self) -> u64 {
        self.flags
    }

    #[inline]
    fn context(&self) -> *mut c_void {
        self.manager_ctx
    }
}
