//! An array's two buffers, and the transfers between them. Nothing here knows which is current.

use core::alloc::Layout;
use core::mem::{self, MaybeUninit};
use core::ops::Range;
use core::ptr::{self, NonNull};
use core::slice;

use super::{Device, Fault, Side};
use crate::Error;

/// Where a side's buffer came from, and so how it is given back.
#[derive(Clone, Copy)]
pub enum Owner {
    /// There is no buffer.
    Nobody,
    Device,
    /// It is borrowed, or it is a `Buffer` that only needs dropping.
    Caller,
    /// `release` frees host memory, given its start and `capacity`.
    #[cfg_attr(not(feature = "std"), expect(dead_code, reason = "`from_vec` makes it"))]
    Vec {
        capacity: usize,
        release: unsafe fn(NonNull<u8>, usize),
    },
}

/// Every `device` given to a method must be the one that the buffers belong to.
// Invariant: each buffer fits `layout`. Without one, `host` dangles: its address is the alignment.
pub struct Memory<B> {
    pub layout: Layout,
    pub host: NonNull<u8>,
    pub host_owner: Owner,
    pub buffer: Option<B>,
    pub buffer_owner: Owner,
}

// SAFETY: the host memory is plain bytes that nothing else uses, as in a `Box<[u8]>`.
unsafe impl<B: Send> Send for Memory<B> {}
// SAFETY: likewise, and it is written only through `&mut self`.
unsafe impl<B: Sync> Sync for Memory<B> {}

impl<B> Memory<B> {
    /// No buffers yet.
    #[inline]
    pub fn new(layout: Layout) -> Self {
        let (host, nobody) = (dangling(layout), Owner::Nobody);
        Self { layout, host, host_owner: nobody, buffer: None, buffer_owner: nobody }
    }

    #[inline]
    pub fn has(&self, side: Side) -> bool {
        match side {
            Side::Host => !matches!(self.host_owner, Owner::Nobody),
            Side::Device => self.buffer.is_some(),
        }
    }

    /// Gives `side` a buffer, unless it has one or needs none.
    #[inline]
    pub fn allocate(&mut self, device: &impl Device<Buffer = B>, side: Side) -> Result<(), Error> {
        let layout = self.layout;
        if self.has(side) || layout.size() == 0 {
            return Ok(());
        }
        let error = |fault: Fault| fault.error(side, layout.size());
        match side {
            Side::Host => {
                // SAFETY: the size is not 0.
                self.host = unsafe { device.allocate_host(layout) }.map_err(error)?;
                self.host_owner = Owner::Device;
            }
            Side::Device => {
                // SAFETY: the size is not 0.
                self.buffer = Some(unsafe { device.allocate(layout) }.map_err(error)?);
                self.buffer_owner = Owner::Device;
            }
        }
        Ok(())
    }

    /// The buffer is disowned first, so a device that panics cannot be given it twice.
    #[inline]
    pub fn release(&mut self, device: &impl Device<Buffer = B>, side: Side) {
        match side {
            Side::Host => {
                let host = mem::replace(&mut self.host, dangling(self.layout));
                match mem::replace(&mut self.host_owner, Owner::Nobody) {
                    // SAFETY: `allocate` got it from this device for this layout.
                    Owner::Device => unsafe { device.free_host(host, self.layout) },
                    // SAFETY: these are the parts of the `Vec` that `release` was made for.
                    Owner::Vec { capacity, release } => unsafe { release(host, capacity) },
                    Owner::Nobody | Owner::Caller => {}
                }
            }
            Side::Device => {
                if let (Some(buffer), Owner::Device) = (self.buffer.take(), self.buffer_owner) {
                    // SAFETY: `allocate` got it from this device for this layout.
                    unsafe { device.free(buffer, self.layout) }
                }
            }
        }
    }

    pub fn is_exported(&self, device: &impl Device<Buffer = B>) -> bool {
        self.buffer.as_ref().is_some_and(|buffer| device.is_exported(buffer))
    }

    pub fn is_held(&self, device: &impl Device<Buffer = B>) -> bool {
        self.buffer.as_ref().is_some_and(|buffer| device.is_held(buffer))
    }
}

/// Each of these needs `bytes` to be a range of the array that is not empty, a buffer on each side
/// that it touches, and what it reads to have been written. `src` and `dst` are as long as `bytes`.
impl<B> Memory<B> {
    #[inline]
    pub unsafe fn host_bytes(&self, bytes: Range<usize>) -> &[u8] {
        // SAFETY: by the caller's promise, these are initialised bytes of the host buffer.
        unsafe { slice::from_raw_parts(self.host.add(bytes.start).as_ptr(), bytes.len()) }
    }

    #[inline]
    unsafe fn host_places(&mut self, bytes: Range<usize>) -> &mut [MaybeUninit<u8>] {
        // SAFETY: by the caller's promise, these lie in the host buffer.
        unsafe {
            slice::from_raw_parts_mut(self.host.add(bytes.start).as_ptr().cast(), bytes.len())
        }
    }

    pub unsafe fn read(
        &self,
        device: &impl Device<Buffer = B>,
        from: Side,
        bytes: Range<usize>,
        dst: &mut [MaybeUninit<u8>],
    ) -> Result<(), Error> {
        // SAFETY: by the caller's promise. `dst` is a unique borrow, so it is apart from the source.
        unsafe {
            match from {
                Side::Host => {
                    let src = self.host_bytes(bytes);
                    src.as_ptr().copy_to_nonoverlapping(dst.as_mut_ptr().cast(), src.len());
                    Ok(())
                }
                Side::Device => {
                    let src = self.buffer.as_ref().unwrap_unchecked();
                    transferred(device.download(src, bytes.start, dst), bytes)
                }
            }
        }
    }

    pub unsafe fn write(
        &mut self,
        device: &impl Device<Buffer = B>,
        to: Side,
        bytes: Range<usize>,
        src: &[u8],
    ) -> Result<(), Error> {
        // SAFETY: by the caller's promise. `src` is apart from the buffer that is written.
        unsafe {
            match to {
                Side::Host => {
                    let dst = self.host_places(bytes);
                    src.as_ptr().copy_to_nonoverlapping(dst.as_mut_ptr().cast(), src.len());
                    Ok(())
                }
                Side::Device => {
                    let dst = self.buffer.as_mut().unwrap_unchecked();
                    transferred(device.upload(src, dst, bytes.start), bytes)
                }
            }
        }
    }

    /// Moves `bytes` from the other side.
    pub unsafe fn fetch(
        &mut self,
        device: &impl Device<Buffer = B>,
        to: Side,
        bytes: Range<usize>,
    ) -> Result<(), Error> {
        // SAFETY: by the caller's promise. The slice is the only way in which the host buffer is
        // reached while it lasts, since the transfer is told to use the device's.
        unsafe {
            let (start, len) = (self.host.add(bytes.start).as_ptr(), bytes.len());
            match to {
                Side::Host => {
                    let dst = slice::from_raw_parts_mut(start.cast(), len);
                    self.read(device, Side::Device, bytes, dst)
                }
                Side::Device => self.write(device, to, bytes, slice::from_raw_parts(start, len)),
            }
        }
    }

    pub unsafe fn zero(
        &mut self,
        device: &impl Device<Buffer = B>,
        side: Side,
        bytes: Range<usize>,
    ) -> Result<(), Error> {
        // SAFETY: by the caller's promise.
        unsafe {
            match side {
                Side::Host => {
                    self.host_places(bytes).fill(MaybeUninit::new(0));
                    Ok(())
                }
                Side::Device => {
                    let dst = self.buffer.as_mut().unwrap_unchecked();
                    transferred(device.zero(dst, bytes.clone()), bytes)
                }
            }
        }
    }

    /// Copies `bytes` from another array of the same device, within `side`.
    pub unsafe fn copy(
        &mut self,
        device: &impl Device<Buffer = B>,
        side: Side,
        bytes: Range<usize>,
        src: &Self,
    ) -> Result<(), Error> {
        // SAFETY: by the caller's promise, for both arrays.
        unsafe {
            match side {
                Side::Host => self.write(device, side, bytes.clone(), src.host_bytes(bytes)),
                Side::Device => {
                    let src = src.buffer.as_ref().unwrap_unchecked();
                    let dst = self.buffer.as_mut().unwrap_unchecked();
                    transferred(device.copy(src, dst, bytes.clone()), bytes)
                }
            }
        }
    }
}

#[inline]
fn dangling(layout: Layout) -> NonNull<u8> {
    NonNull::new(ptr::without_provenance_mut(layout.align())).unwrap_or(NonNull::dangling())
}

fn transferred(outcome: Result<(), Fault>, bytes: Range<usize>) -> Result<(), Error> {
    outcome.map_err(|fault| fault.error(Side::Device, bytes.len()))
}
