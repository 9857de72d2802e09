//! The borrows, of a whole array and of a range.

use core::ops::{Bound, Range, RangeBounds};
use core::{fmt, slice};

use bytemuck::Pod;

use super::coherence::Access;
use super::{Device, Managed, Side};
use crate::error::{NO_AXIS, Unit};
use crate::{Error, View, ViewMut};

impl<T: Pod, D: Device> Managed<T, D> {
    /// Brings the host up to date and views it. The device stays current.
    #[inline]
    pub fn host(&mut self) -> Result<View<'_, T, 1>, Error> {
        self.whole().host()
    }

    /// Brings the host up to date and views it for writing. The device becomes stale.
    ///
    /// An exported array is [`Error::Exported`].
    #[inline]
    pub fn host_mut(&mut self) -> Result<ViewMut<'_, T, 1>, Error> {
        self.whole().host_mut()
    }

    /// Like [`host_mut`](Self::host_mut), but moves nothing. Until it is written, each element
    /// holds zero, an earlier value, or what a failed transfer left, but never uninitialised memory.
    #[inline]
    pub fn host_overwrite(&mut self) -> Result<ViewMut<'_, T, 1>, Error> {
        self.whole().host_overwrite()
    }

    /// Brings the device up to date and lends it for reading. The host stays current.
    #[inline]
    pub fn device(&mut self) -> Result<D::Ref<'_, T>, Error> {
        self.whole().device()
    }

    /// Brings the device up to date and lends it for writing. The host becomes stale.
    #[inline]
    pub fn device_mut(&mut self) -> Result<D::Mut<'_, T>, Error> {
        self.whole().device_mut()
    }

    /// Like [`device_mut`](Self::device_mut), but moves nothing. The elements start as they do for
    /// [`host_overwrite`](Self::host_overwrite).
    #[inline]
    pub fn device_overwrite(&mut self) -> Result<D::Mut<'_, T>, Error> {
        self.whole().device_overwrite()
    }

    /// Chooses a range to borrow. Only that range is moved, and only it becomes stale.
    ///
    /// An array tells 16 runs of elements apart. A borrow that needs more first joins the shortest
    /// run to a neighbour, which may move that run too. A range that passes the end is
    /// [`Error::OutOfBounds`], and one that ends before it starts is [`Error::ReversedRange`].
    ///
    /// ```
    /// # #[cfg(feature = "std")] {
    /// use stridekit::managed::{Managed, Simulated};
    ///
    /// let mut array = Managed::from_vec(Simulated::new(), vec![1u8; 1000]);
    /// array.range(10..12)?.device_mut()?.fill(7); // Uploads two bytes.
    /// assert!(array.range(9..=12)?.host()?.iter().eq(&[1, 7, 7, 1])); // Downloads those two.
    /// # }
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    #[inline]
    pub fn range(&mut self, range: impl RangeBounds<usize>) -> Result<Part<'_, T, D>, Error> {
        // No array in memory is `usize::MAX` long, so a bound that saturates is still refused.
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        match end.checked_sub(start) {
            Some(len) if end <= self.len => Ok(Part { array: self, start, len }),
            None if start <= self.len => Err(Error::ReversedRange { start, end }),
            _ => {
                let start = start.try_into().unwrap_or(isize::MAX);
                let (unit, axis) = (Unit::Elements, NO_AXIS);
                Err(Error::OutOfBounds { unit, axis, start, end, len: self.len })
            }
        }
    }

    #[inline]
    fn whole(&mut self) -> Part<'_, T, D> {
        Part { start: 0, len: self.len, array: self }
    }
}

/// A range of a [`Managed`] array, chosen by [`Managed::range`] and not yet borrowed on either side.
// Invariant: the range lies within the array.
#[must_use = "nothing moves until a side is borrowed"]
pub struct Part<'a, T, D: Device> {
    array: &'a mut Managed<T, D>,
    start: usize,
    len: usize,
}

impl<'a, T: Pod, D: Device> Part<'a, T, D> {
    /// [`Managed::host`] for this range.
    #[inline]
    pub fn host(self) -> Result<View<'a, T, 1>, Error> {
        let elements = self.on_host(Access::Read)?;
        View::new(elements, [elements.len()])
    }

    /// [`Managed::host_mut`] for this range.
    #[inline]
    pub fn host_mut(self) -> Result<ViewMut<'a, T, 1>, Error> {
        let shape = [self.len];
        ViewMut::new(self.on_host(Access::Update)?, shape)
    }

    /// [`Managed::host_overwrite`] for this range.
    #[inline]
    pub fn host_overwrite(self) -> Result<ViewMut<'a, T, 1>, Error> {
        let shape = [self.len];
        ViewMut::new(self.on_host(Access::Overwrite)?, shape)
    }

    /// [`Managed::device`] for this range.
    #[inline]
    pub fn device(mut self) -> Result<D::Ref<'a, T>, Error> {
        let bytes = self.prepare(Side::Device, Access::Read)?;
        let buffer = self.array.mirror.memory.buffer.as_ref().filter(|_| !bytes.is_empty());
        // SAFETY: `bytes` are whole elements in this device's buffer, which is aligned for `T`.
        // `prepare` has had them written.
        Ok(unsafe { self.array.device.lend(buffer.map(|buffer| (buffer, bytes))) })
    }

    /// [`Managed::device_mut`] for this range.
    #[inline]
    pub fn device_mut(self) -> Result<D::Mut<'a, T>, Error> {
        self.on_device(Access::Update)
    }

    /// [`Managed::device_overwrite`] for this range.
    #[inline]
    pub fn device_overwrite(self) -> Result<D::Mut<'a, T>, Error> {
        self.on_device(Access::Overwrite)
    }

    /// Readies the range, and gives it in bytes.
    #[inline]
    fn prepare(&mut self, side: Side, access: Access) -> Result<Range<usize>, Error> {
        // The array's size fits `isize`, so nothing wraps.
        let start = self.start.wrapping_mul(size_of::<T>());
        let bytes = start..start.wrapping_add(self.len.wrapping_mul(size_of::<T>()));
        // First, so that a failure leaves nothing marked as overwritten.
        if let (Side::Device, Some(buffer)) = (side, &self.array.mirror.memory.buffer) {
            let ready = self.array.device.before_lending(buffer, access != Access::Read);
            ready.map_err(|fault| fault.error(side, bytes.len()))?;
        }
        self.array.mirror.prepare(&self.array.device, side, access, bytes.clone())?;
        Ok(bytes)
    }

    #[inline]
    fn on_host(mut self, access: Access) -> Result<&'a mut [T], Error> {
        let bytes = self.prepare(Side::Host, access)?;
        // An empty range may have no buffer to lie in. Then `host` dangles, and so may this.
        let first = self.array.mirror.memory.host.as_ptr().wrapping_add(bytes.start).cast();
        // SAFETY: `first` is aligned, and not null since a dangling `host` is only the alignment. If
        // there are any bytes, `prepare` has had them initialised in the host buffer, which the
        // array owns and lends for `'a`. Any bytes are a `T`.
        Ok(unsafe { slice::from_raw_parts_mut(first, self.len) })
    }

    #[inline]
    fn on_device(mut self, access: Access) -> Result<D::Mut<'a, T>, Error> {
        let bytes = self.prepare(Side::Device, access)?;
        let buffer = self.array.mirror.memory.buffer.as_mut().filter(|_| !bytes.is_empty());
        // SAFETY: as in `device`.
        Ok(unsafe { self.array.device.lend_mut(buffer.map(|buffer| (buffer, bytes))) })
    }
}

impl<T, D: Device> fmt::Debug for Part<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Part").field("start", &self.start).field("len", &self.len).finish()
    }
}
