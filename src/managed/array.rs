//! The array: making it, changing its size and its buffers, and single elements.

use core::alloc::Layout;
use core::marker::PhantomData;
use core::mem::{self, MaybeUninit};
use core::ptr::NonNull;
use core::{fmt, slice};

use bytemuck::Pod;

use super::coherence::Mirror;
use super::memory::{Memory, Owner};
use super::runs::Sides;
use super::{Device, Side};
use crate::error::{Error, NO_AXIS, Unit};

/// An array with a buffer on the host and one on a device, that knows where each part is current.
///
/// It is used through [borrows](super), of all of it or of a [`range`](Self::range). They are plain
/// views with nothing to run when they end, so forgetting one does no harm. Elements are [`Pod`],
/// because a device may write any bytes.
///
/// ```
/// # #[cfg(feature = "std")] {
/// use stridekit::managed::{Managed, Simulated};
///
/// let mut array = Managed::from_vec(Simulated::new(), vec![1, 2, 3]);
/// array.device_mut()?.reverse(); // Uploads.
/// assert!(array.host()?.iter().eq(&[3, 2, 1])); // Downloads.
/// assert_eq!(array.device()?, [3, 2, 1]); // Moves nothing.
/// # }
/// # Ok::<(), stridekit::Error>(())
/// ```
///
/// # Errors
///
/// Any method that allocates or moves may return [`Error::AllocationFailed`] for the host,
/// [`Error::DeviceOutOfMemory`] or [`Error::DeviceFailed`]. A length whose bytes do not fit `isize`
/// is [`Error::Overflow`], and a position past the end [`Error::IndexOutOfRange`].
///
/// A call that fails leaves the contents as they were, and can be tried again.
// Invariant: `mirror` has the layout of `len` elements, and its buffers belong to `device`.
pub struct Managed<T, D: Device> {
    pub(crate) device: D,
    pub(crate) mirror: Mirror<D::Buffer>,
    pub(super) len: usize,
    home: Option<Home>,
    element: PhantomData<T>,
}

/// The host buffer of [`Managed::from_buffers`], which the array's type keeps borrowed uniquely.
/// It gets the contents in the end, even if an eviction or a resize has replaced the host side.
struct Home(NonNull<[MaybeUninit<u8>]>);

// SAFETY: it stands for a `&mut [u8]`.
unsafe impl Send for Home {}
// SAFETY: likewise, and it is used only through `&mut Managed`.
unsafe impl Sync for Home {}

impl<T: Pod, D: Device> Managed<T, D> {
    /// An array of `len` zeros, allocated on the default side, which is the host.
    #[inline]
    pub fn new(device: D, len: usize) -> Result<Self, Error> {
        Self::new_on(device, len, Side::default())
    }

    /// An array of `len` zeros, allocated on `side`. The other side is allocated on first use, and
    /// the zeros are written when they are first borrowed. An empty array allocates nothing.
    #[inline]
    pub fn new_on(device: D, len: usize, side: Side) -> Result<Self, Error> {
        let mut memory = Memory::new(layout_of::<T>(len)?);
        memory.allocate(&device, side)?;
        let mirror = Mirror::new(memory, Sides::NONE);
        Ok(Self { device, mirror, len, home: None, element: PhantomData })
    }

    /// An array whose host side is `host`.
    ///
    /// # Safety
    /// The array must be the only user of `host`, which stays valid until `owner` has it back.
    pub(crate) unsafe fn adopt(device: D, host: NonNull<[T]>, owner: Owner) -> Self {
        // SAFETY: by the caller's promise.
        let mut memory = Memory::new(Layout::for_value(unsafe { host.as_ref() }));
        (memory.host, memory.host_owner) = (host.cast(), owner);
        let mirror = Mirror::new(memory, Sides::only(Side::Host));
        Self { device, mirror, len: host.len(), home: None, element: PhantomData }
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether `side` has a buffer.
    pub fn is_allocated(&self, side: Side) -> bool {
        self.mirror.memory.has(side)
    }

    /// Whether `side` holds every element, so that borrowing it has nothing to move or clear.
    pub fn is_current(&self, side: Side) -> bool {
        self.mirror.runs.everywhere().has(side)
    }

    /// Reads one element where it is current. At most that element is transferred.
    pub fn get(&self, index: usize) -> Result<T, Error> {
        let mut element = [MaybeUninit::uninit()];
        self.mirror.read(&self.device, self.locate(index)?, as_places(&mut element))?;
        let [element] = element;
        // SAFETY: `read` has written every byte, and any bytes are a `T`.
        Ok(unsafe { element.assume_init() })
    }

    /// Writes one element on each side where it is current, so that nothing becomes stale.
    ///
    /// If only the device has the element, it is read first, so that a failure loses nothing. An
    /// element of more than 32 bytes is made current on the host for that, which on an exported
    /// array is [`Error::Exported`].
    pub fn set(&mut self, index: usize, value: T) -> Result<(), Error> {
        self.mirror.write(&self.device, self.locate(index)?, bytemuck::bytes_of(&value))
    }

    /// Where an element starts, in bytes.
    fn locate(&self, index: usize) -> Result<usize, Error> {
        if index >= self.len {
            return Err(Error::IndexOutOfRange { axis: 0, index, len: self.len });
        }
        Ok(index.wrapping_mul(size_of::<T>()))
    }

    /// Frees the buffer of `side`, after moving what only it holds to the other side.
    ///
    /// A device side that an export or a CUDA graph [holds](Device::is_held) is [`Error::Exported`].
    pub fn evict(&mut self, side: Side) -> Result<(), Error> {
        self.mirror.evict(&self.device, side)
    }

    /// Changes the length, keeping the elements that still fit. New ones are zero.
    ///
    /// The elements are copied to new buffers, within the sides where they are current. An array that
    /// an export or a CUDA graph [holds](Device::is_held) is [`Error::Exported`].
    pub fn resize(&mut self, len: usize) -> Result<(), Error> {
        if len == self.len {
            return Ok(());
        }
        if self.mirror.memory.is_held(&self.device) {
            return Err(Error::Exported);
        }
        if len < self.len {
            // The last chance for the elements that are cut off.
            self.write_back()?;
        }
        let mut other = duplicate::<T, _>(&self.device, &self.mirror, len)?;
        mem::swap(&mut self.mirror, &mut other.mirror);
        self.len = len;
        Ok(())
    }

    /// A separate array with the same elements, current on the same sides.
    ///
    /// There is no `Clone`, which would have to panic when a device is full or fails.
    pub fn try_clone(&self) -> Result<Self, Error>
    where
        D: Clone,
    {
        duplicate(self.device.clone(), &self.mirror, self.len)
    }
}

impl<'a, T: Pod, D: Device> Managed<T, &'a D> {
    /// An array over the caller's own buffers, with the contents of `host`. Nothing is allocated.
    ///
    /// Dropping the array moves what the device has written back to `host`. A drop cannot report a
    /// transfer that fails, or that the array has grown past `host`. [`finish`](Self::finish) does.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`] if `buffer` is too small, and [`Error::BufferAlignment`] if it is
    /// not known to be aligned for `T`.
    pub fn from_buffers(
        device: &'a D,
        host: &'a mut [T],
        buffer: D::Buffer,
    ) -> Result<Self, Error> {
        let (needed, actual) = (Layout::for_value(host), device.layout(&buffer));
        if actual.size() < needed.size() {
            let (unit, end, len) = (Unit::Bytes, needed.size(), actual.size());
            return Err(Error::OutOfBounds { unit, axis: NO_AXIS, start: 0, end, len });
        }
        if actual.align() < needed.align() {
            return Err(Error::BufferAlignment {
                expected: needed.align(),
                actual: actual.align(),
            });
        }
        // SAFETY: the array's type holds `'a`, for which `host` is borrowed uniquely.
        let mut array = unsafe { Self::adopt(device, host.into(), Owner::Caller) };
        let memory = &mut array.mirror.memory;
        (memory.buffer, memory.buffer_owner) = (Some(buffer), Owner::Caller);
        array.home = Some(Home(NonNull::slice_from_raw_parts(memory.host.cast(), needed.size())));
        Ok(array)
    }

    /// Ends the array, leaving its contents in the `host` of [`from_buffers`](Self::from_buffers).
    ///
    /// An array that has been resized past the end of `host` is [`Error::OutOfBounds`], and `host`
    /// gets the elements that fit. After any other error, what the device wrote may be missing or
    /// spoilt there. To keep the array for another try, borrow it with [`host`](Self::host), which
    /// moves the same elements.
    ///
    /// ```
    /// use stridekit::managed::{Device, Managed};
    ///
    /// fn process<D: Device>(
    ///     device: &D,
    ///     samples: &mut [i16],
    ///     fast: D::Buffer,
    ///     kernel: impl FnOnce(D::Mut<'_, i16>),
    /// ) -> Result<(), stridekit::Error> {
    ///     let mut array = Managed::from_buffers(device, samples, fast)?;
    ///     kernel(array.device_mut()?);
    ///     array.finish()
    /// }
    /// ```
    pub fn finish(mut self) -> Result<(), Error> {
        self.write_back()?;
        let Some(Home(home)) = self.home.take() else { return Ok(()) };
        match home.len().checked_div(size_of::<T>()) {
            Some(len) if len < self.len => {
                let (unit, axis) = (Unit::Elements, NO_AXIS);
                Err(Error::OutOfBounds { unit, axis, start: 0, end: self.len, len })
            }
            _ => Ok(()),
        }
    }
}

impl<T, D: Device> Managed<T, D> {
    /// Brings the caller's buffer up to date, if there is one.
    pub(crate) fn write_back(&mut self) -> Result<(), Error> {
        let Some(Home(home)) = &mut self.home else { return Ok(()) };
        // SAFETY: the buffer is borrowed for as long as the array lasts, `&mut self` rules out any
        // view of it, and `Mirror::write_back` reaches it in no other way. Only initialised bytes
        // are written, and any bytes are a `T`.
        self.mirror.write_back(&self.device, unsafe { home.as_mut() })
    }

    /// Nobody can be told of a failure, so it gets a second try.
    #[cold]
    fn write_back_at_last(&mut self) {
        let _ = (0..2).any(|_| self.write_back().is_ok());
    }
}

/// A new array of `len` elements that starts as `src` does. `device` is that of `src`.
fn duplicate<T, D: Device>(
    device: D,
    src: &Mirror<D::Buffer>,
    len: usize,
) -> Result<Managed<T, D>, Error> {
    let mirror = Mirror::new(Memory::new(layout_of::<T>(len)?), Sides::NONE);
    let mut array = Managed { device, mirror, len, home: None, element: PhantomData };
    array.mirror.copy_from(&array.device, src)?;
    Ok(array)
}

#[inline]
fn layout_of<T>(len: usize) -> Result<Layout, Error> {
    let layout = Layout::array::<T>(len).ok().filter(|_| isize::try_from(len).is_ok());
    layout.ok_or(Error::Overflow { axis: 0, len })
}

/// The bytes of places for elements.
pub(crate) fn as_places<T>(places: &mut [MaybeUninit<T>]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: it is the same memory, and neither type asks anything of its contents.
    unsafe { slice::from_raw_parts_mut(places.as_mut_ptr().cast(), size_of_val(places)) }
}

impl<T, D: Device> Drop for Managed<T, D> {
    #[inline]
    fn drop(&mut self) {
        if self.home.is_some() {
            self.write_back_at_last();
        }
        self.mirror.memory.release(&self.device, Side::Device);
        self.mirror.memory.release(&self.device, Side::Host);
    }
}

/// Leaves out the elements, since reading them may take a transfer.
impl<T: Pod, D: Device> fmt::Debug for Managed<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Managed")
            .field("len", &self.len)
            .field("host_current", &self.is_current(Side::Host))
            .field("device_current", &self.is_current(Side::Device))
            .finish_non_exhaustive()
    }
}
