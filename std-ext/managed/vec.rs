//! Between managed arrays and `Vec`s.

use alloc::vec::Vec;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;

use bytemuck::Pod;

use crate::managed::{Device, Managed, Owner, as_places};
use crate::{Error, Refused};

impl<T: Pod, D: Device> Managed<T, D> {
    /// Makes `vec` the host side, with no copy. It is not pinned, so a GPU moves it more slowly
    /// than memory that the array has allocated.
    pub fn from_vec(device: D, vec: Vec<T>) -> Self {
        /// # Safety
        /// These must be the parts of a `Vec<T>` that nothing else will use.
        unsafe fn release<T>(start: NonNull<u8>, capacity: usize) {
            // SAFETY: by the caller's promise.
            drop(unsafe { Vec::<T>::from_raw_parts(start.as_ptr().cast(), 0, capacity) });
        }

        let mut vec = ManuallyDrop::new(vec);
        let owner = Owner::Vec { capacity: vec.capacity(), release: release::<T> };
        // SAFETY: a `Vec`'s pointer is not null, and this one has been given up to the array.
        unsafe {
            let start = NonNull::new_unchecked(vec.as_mut_ptr());
            Self::adopt(device, NonNull::slice_from_raw_parts(start, vec.len()), owner)
        }
    }

    /// The elements as a `Vec`: the one that [`from_vec`](Self::from_vec) took if it is still the
    /// host side, and otherwise a copy. A failure gives the array back.
    #[expect(clippy::result_large_err, reason = "a box could fail when memory has run out")]
    pub fn into_vec(mut self) -> Result<Vec<T>, Refused<Self>> {
        let outcome = match self.mirror.memory.host_owner {
            Owner::Vec { capacity, .. } => self.host().map(drop).map(|()| {
                let memory = &mut self.mirror.memory;
                memory.host_owner = Owner::Nobody;
                // SAFETY: these are the parts that `from_vec` took, and the array, which is only
                // dropped from here on, has disowned them.
                unsafe { Vec::from_raw_parts(memory.host.as_ptr().cast(), self.len(), capacity) }
            }),
            _ => self.write_back().and_then(|()| self.to_vec()),
        };
        outcome.map_err(|error| Refused { error, value: self })
    }

    /// Copies the elements from wherever they are current. The array does not change.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let (mut vec, len) = (Vec::new(), self.len());
        vec.try_reserve_exact(len)
            .map_err(|_| Error::AllocationFailed { bytes: len * size_of::<T>() })?;
        self.mirror.read(&self.device, 0, as_places(&mut vec.spare_capacity_mut()[..len]))?;
        // SAFETY: `read` has written every byte of that many elements, and any bytes are a `T`.
        unsafe { vec.set_len(len) };
        Ok(vec)
    }
}
