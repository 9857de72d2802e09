//! What a managed array needs of a device.

use core::alloc::Layout;
use core::mem::MaybeUninit;
use core::ops::{Deref, Range};
use core::ptr::NonNull;

use bytemuck::Pod;

use super::Side;
use crate::Error;
use crate::view::assume_init;

/// The bytes that the provided `zero` and `copy` move at once. Small, for a microcontroller's stack.
const STEP: usize = 128;

/// Memory apart from the host's, and the transfers to and from it.
///
/// Firmware implements the five required methods and passes its own buffers to
/// [`Managed::from_buffers`](super::Managed::from_buffers). A device that allocates also implements
/// the four methods for that. A reference to a device is a device, so arrays can share one.
///
/// A method that a later release adds will have a default.
///
/// Offsets and ranges count bytes. Callers of every method promise that:
/// - a range is not empty and lies within its buffer, and whatever is read or lent has been written;
/// - a buffer that was allocated is used only with the device that allocated it.
///
/// # Safety
///
/// - A transfer is over when it returns, even if it fails: nothing touches the host's memory later.
/// - One that succeeds has written its whole destination. One that fails may have written any part
///   of that, with any values. Neither writes uninitialised bytes, or writes anywhere else.
/// - If what [`lend`](Self::lend) gives can start work that outlasts the borrow, later transfers of
///   that buffer, and freeing it, wait for the work.
/// - Allocated memory fits the layout, has no other user, and lasts until it is freed, even if the
///   device is moved. A clone of a device is the same device.
/// - [`layout`](Self::layout) claims no more size or alignment than the buffer has.
/// - The methods are sound for every `Buffer` that safe code can make.
pub unsafe trait Device {
    /// Owns some of the device's memory.
    type Buffer;

    /// What a shared borrow of the device side gives, such as a slice or a kernel's argument.
    type Ref<'a, T: Pod>
    where
        Self: 'a;

    /// What a mutable borrow of the device side gives.
    type Mut<'a, T: Pod>
    where
        Self: 'a;

    /// The size and alignment that `buffer` is known to have.
    fn layout(&self, buffer: &Self::Buffer) -> Layout;

    /// Copies `src` into `dst`, from byte `at` on.
    ///
    /// # Safety
    /// See [the trait](Device).
    unsafe fn upload(&self, src: &[u8], dst: &mut Self::Buffer, at: usize) -> Result<(), Fault>;

    /// Fills `dst` from `src`, from byte `at` on.
    ///
    /// # Safety
    /// See [the trait](Device).
    unsafe fn download(
        &self,
        src: &Self::Buffer,
        at: usize,
        dst: &mut [MaybeUninit<u8>],
    ) -> Result<(), Fault>;

    /// Lends a range of a buffer for reading. `None` stands for no bytes, so elements of no size
    /// are lent as no elements.
    ///
    /// # Safety
    /// See [the trait](Device). The range holds whole elements, aligned for `T`.
    unsafe fn lend<'a, T: Pod>(
        &'a self,
        part: Option<(&'a Self::Buffer, Range<usize>)>,
    ) -> Self::Ref<'a, T>;

    /// Lends a range of a buffer for reading and writing.
    ///
    /// # Safety
    /// As for [`lend`](Self::lend).
    unsafe fn lend_mut<'a, T: Pod>(
        &'a self,
        part: Option<(&'a mut Self::Buffer, Range<usize>)>,
    ) -> Self::Mut<'a, T>;

    /// A transfer that fills `bytes` with zeros. By default it is many small uploads.
    ///
    /// # Safety
    /// See [the trait](Device).
    unsafe fn zero(&self, dst: &mut Self::Buffer, bytes: Range<usize>) -> Result<(), Fault> {
        steps(bytes).try_for_each(|(at, len)| {
            // SAFETY: each step is a part of the caller's range.
            unsafe { self.upload([0; STEP].get(..len).unwrap_or_default(), dst, at) }
        })
    }

    /// A transfer of `bytes` to the same place in `dst`. By default it goes through the host's stack.
    ///
    /// # Safety
    /// See [the trait](Device).
    unsafe fn copy(
        &self,
        src: &Self::Buffer,
        dst: &mut Self::Buffer,
        bytes: Range<usize>,
    ) -> Result<(), Fault> {
        let mut stage = [MaybeUninit::uninit(); STEP];
        steps(bytes).try_for_each(|(at, len)| {
            let stage = stage.get_mut(..len).unwrap_or_default();
            // SAFETY: each step is a part of the caller's range, and the download fills `stage`.
            unsafe {
                self.download(src, at, stage)?;
                self.upload(assume_init(stage), dst, at)
            }
        })
    }

    /// Allocates on the device, without clearing. By default there is no room.
    ///
    /// # Safety
    /// The size is not 0.
    unsafe fn allocate(&self, layout: Layout) -> Result<Self::Buffer, Fault> {
        let _ = layout;
        Err(Fault::OutOfMemory)
    }

    /// Takes back a buffer. By default it is dropped.
    ///
    /// # Safety
    /// [`allocate`](Self::allocate) gave it for this layout.
    unsafe fn free(&self, buffer: Self::Buffer, layout: Layout) {
        let _ = (buffer, layout);
    }

    /// Allocates the kind of host memory that the device transfers best. By default there is no room.
    /// Transfers must work with any other kind too.
    ///
    /// # Safety
    /// The size is not 0.
    unsafe fn allocate_host(&self, layout: Layout) -> Result<NonNull<u8>, Fault> {
        let _ = layout;
        Err(Fault::OutOfMemory)
    }

    /// Takes back host memory.
    ///
    /// # Safety
    /// [`allocate_host`](Self::allocate_host) gave it for this layout, and it is not used again.
    unsafe fn free_host(&self, start: NonNull<u8>, layout: Layout) {
        let _ = (start, layout);
    }

    /// Whether someone outside the array, such as a DLPack consumer, may be using `buffer`.
    /// Freeing such a buffer must leave the memory to them.
    fn is_exported(&self, buffer: &Self::Buffer) -> bool {
        let _ = buffer;
        false
    }

    /// Whether something outside the array holds the address of `buffer`, so that it must not be
    /// evicted, resized or pooled. By default only an export does. A CUDA graph is another.
    fn is_held(&self, buffer: &Self::Buffer) -> bool {
        self.is_exported(buffer)
    }

    /// Comes before each borrow of an array that has `buffer`, on the device side. It is for a wait
    /// that may fail, and the borrow returns its error. By default it does nothing.
    #[inline]
    fn before_lending(&self, buffer: &Self::Buffer, writes: bool) -> Result<(), Fault> {
        let _ = (buffer, writes);
        Ok(())
    }
}

/// The start and length of each `STEP` of `bytes`.
fn steps(mut bytes: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
    core::iter::from_fn(move || {
        let (at, len) = (bytes.start, bytes.len().min(STEP));
        bytes.start = at.wrapping_add(len);
        (len != 0).then_some((at, len))
    })
}

/// How a [`Device`] reports a failure. The array's caller gets it as an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Fault {
    /// Becomes [`Error::DeviceOutOfMemory`], or [`Error::AllocationFailed`] for host memory.
    OutOfMemory,
    /// Becomes [`Error::DeviceFailed`].
    Failed {
        /// What the device was asked to do.
        operation: &'static str,
        /// Its own status code.
        code: i32,
    },
}

impl Fault {
    /// The error of a call that asked for `bytes` on `side`.
    pub(crate) fn error(self, side: Side, bytes: usize) -> Error {
        match (self, side) {
            (Self::OutOfMemory, Side::Host) => Error::AllocationFailed { bytes },
            (Self::OutOfMemory, Side::Device) => Error::DeviceOutOfMemory { bytes },
            (Self::Failed { operation, code }, _) => Error::DeviceFailed { operation, code },
        }
    }
}

/// Writes items of a device that wraps a `D`, which the function `$inner` gets from `&Self`.
macro_rules! forward {
    // The items that neither allocate nor cross between the sides.
    ($inner:path) => {
        type Buffer = D::Buffer;
        type Ref<'a, T: Pod>
            = D::Ref<'a, T>
        where
            Self: 'a;
        type Mut<'a, T: Pod>
            = D::Mut<'a, T>
        where
            Self: 'a;

        fn layout(&self, buffer: &D::Buffer) -> Layout {
            D::layout($inner(self), buffer)
        }

        fn is_exported(&self, buffer: &D::Buffer) -> bool {
            D::is_exported($inner(self), buffer)
        }

        fn is_held(&self, buffer: &D::Buffer) -> bool {
            D::is_held($inner(self), buffer)
        }

        #[inline]
        fn before_lending(&self, buffer: &D::Buffer, writes: bool) -> Result<(), Fault> {
            D::before_lending($inner(self), buffer, writes)
        }

        forward! {
            $inner:
            fn lend<'a, T>(part: Option<(&'a D::Buffer, Range<usize>)>) -> D::Ref<'a, T>;
            fn lend_mut<'a, T>(part: Option<(&'a mut D::Buffer, Range<usize>)>) -> D::Mut<'a, T>;
            fn zero(dst: &mut D::Buffer, bytes: Range<usize>) -> Result<(), Fault>;
            fn copy(src: &D::Buffer, dst: &mut D::Buffer, bytes: Range<usize>) -> Result<(), Fault>;
        }
    };
    // These unsafe methods.
    ($inner:path: $(
        fn $name:ident $(<$a:lifetime, $T:ident>)? ($($arg:ident: $type:ty),*) $(-> $result:ty)?;
    )*) => {$(
        #[inline]
        unsafe fn $name $(<$a, $T: Pod>)? (&$($a)? self, $($arg: $type),*) $(-> $result)? {
            // SAFETY: passed on from the caller.
            unsafe { D::$name($inner(self), $($arg),*) }
        }
    )*};
}
#[cfg(feature = "std")]
pub(crate) use forward;

// SAFETY: every method is `D`'s.
unsafe impl<D: Device> Device for &D {
    forward!(Deref::deref);
    forward! {
        Deref::deref:
        fn upload(src: &[u8], dst: &mut D::Buffer, at: usize) -> Result<(), Fault>;
        fn download(src: &D::Buffer, at: usize, dst: &mut [MaybeUninit<u8>]) -> Result<(), Fault>;
        fn allocate(layout: Layout) -> Result<D::Buffer, Fault>;
        fn free(buffer: D::Buffer, layout: Layout);
        fn allocate_host(layout: Layout) -> Result<NonNull<u8>, Fault>;
        fn free_host(start: NonNull<u8>, layout: Layout);
    }
}
