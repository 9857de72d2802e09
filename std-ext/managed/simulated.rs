//! A device made of ordinary memory, for tests.

use alloc::alloc::{alloc, dealloc};
use alloc::sync::Arc;
use core::alloc::Layout;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::ptr::NonNull;
use core::slice;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;

use crate::managed::{Device, Fault};

/// What a transfer that fails leaves in the first half of its destination.
const GARBAGE: u8 = 0xDB;

/// A simulated device, on which code for managed arrays can be tested without a GPU.
///
/// Its memory is a second allocation on the heap, so data really does go stale and move. Its
/// borrows are slices, on which a loop can stand in for a kernel. It can be made to run out of
/// memory and to fail. Its clones are the same device.
///
/// ```
/// use stridekit::Error;
/// use stridekit::managed::{Managed, Simulated};
///
/// let device = Simulated::new();
/// let mut array = Managed::from_vec(&device, vec![1, 2]);
/// array.device_mut()?[0] = 5;
/// device.fail_after(0);
/// assert!(matches!(array.host(), Err(Error::DeviceFailed { .. })));
/// assert_eq!(array.into_vec()?, [5, 2]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Simulated(Arc<State>);

#[derive(Debug)]
struct State {
    free_bytes: AtomicUsize,
    /// The number of the call that will fail, counting the next as 1. With 0, none will.
    fuse: AtomicUsize,
}

/// Memory of a [`Simulated`] device.
#[derive(Debug)]
pub struct SimulatedBuffer {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: the buffer owns its bytes, as a `Box<[u8]>` does.
unsafe impl Send for SimulatedBuffer {}
// SAFETY: likewise.
unsafe impl Sync for SimulatedBuffer {}

impl Drop for SimulatedBuffer {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: `allocate` got it from the global allocator for this layout.
        unsafe { dealloc(self.start.as_ptr(), self.layout) }
    }
}

impl Simulated {
    /// A device with as much memory as the heap has.
    pub fn new() -> Self {
        Self::with_memory(usize::MAX)
    }

    /// A device that has room for `bytes`. The host side does not count.
    pub fn with_memory(bytes: usize) -> Self {
        Self(Arc::new(State { free_bytes: bytes.into(), fuse: 0.into() }))
    }

    /// Lets `calls` allocations and transfers succeed, on either side, and fails the next one.
    /// An allocation fails as out of memory. A transfer fails halfway, and leaves garbage.
    pub fn fail_after(&self, calls: usize) {
        self.0.fuse.store(calls.saturating_add(1), Relaxed);
    }

    #[inline]
    fn must_fail(&self) -> bool {
        self.0.fuse.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) == Ok(1)
    }

    /// Writes `len` bytes at `dst`, from `src` or as zeros.
    ///
    /// # Safety
    /// Both must be valid for that, and apart.
    unsafe fn transfer(
        &self,
        operation: &'static str,
        src: Option<*const u8>,
        dst: *mut u8,
        len: usize,
    ) -> Result<(), Fault> {
        // SAFETY: by the caller's promise.
        unsafe {
            if self.must_fail() {
                dst.write_bytes(GARBAGE, len.div_ceil(2));
                return Err(Fault::Failed { operation, code: -1 });
            }
            match src {
                Some(src) => dst.copy_from_nonoverlapping(src, len),
                None => dst.write_bytes(0, len),
            }
        }
        Ok(())
    }
}

impl Default for Simulated {
    fn default() -> Self {
        Self::new()
    }
}

impl SimulatedBuffer {
    #[inline]
    fn at(&self, offset: usize) -> *mut u8 {
        self.start.as_ptr().wrapping_add(offset)
    }
}

// SAFETY: the memory is the global allocator's, and a transfer is a `memcpy` or `memset` of at most
// its destination. Safe code cannot make a buffer.
unsafe impl Device for Simulated {
    type Buffer = SimulatedBuffer;
    type Ref<'a, T: Pod> = &'a [T];
    type Mut<'a, T: Pod> = &'a mut [T];

    fn layout(&self, buffer: &SimulatedBuffer) -> Layout {
        buffer.layout
    }

    unsafe fn upload(&self, src: &[u8], dst: &mut SimulatedBuffer, at: usize) -> Result<(), Fault> {
        // SAFETY: the caller keeps within the buffer.
        unsafe { self.transfer("a simulated upload", Some(src.as_ptr()), dst.at(at), src.len()) }
    }

    unsafe fn download(
        &self,
        src: &SimulatedBuffer,
        at: usize,
        dst: &mut [MaybeUninit<u8>],
    ) -> Result<(), Fault> {
        let (len, dst) = (dst.len(), dst.as_mut_ptr().cast());
        // SAFETY: the caller keeps within the buffer.
        unsafe { self.transfer("a simulated download", Some(src.at(at)), dst, len) }
    }

    unsafe fn zero(&self, dst: &mut SimulatedBuffer, bytes: Range<usize>) -> Result<(), Fault> {
        // SAFETY: the caller keeps within the buffer.
        unsafe { self.transfer("a simulated fill", None, dst.at(bytes.start), bytes.len()) }
    }

    unsafe fn copy(
        &self,
        src: &SimulatedBuffer,
        dst: &mut SimulatedBuffer,
        bytes: Range<usize>,
    ) -> Result<(), Fault> {
        let (src, dst) = (src.at(bytes.start), dst.at(bytes.start));
        // SAFETY: the caller keeps within both buffers.
        unsafe { self.transfer("a simulated copy", Some(src), dst, bytes.len()) }
    }

    #[inline]
    unsafe fn lend<'a, T: Pod>(
        &'a self,
        part: Option<(&'a SimulatedBuffer, Range<usize>)>,
    ) -> &'a [T] {
        // SAFETY: the caller names whole, aligned elements that have been written.
        part.map_or(&[], |(buffer, bytes)| unsafe {
            slice::from_raw_parts(buffer.at(bytes.start).cast(), bytes.len() / size_of::<T>())
        })
    }

    #[inline]
    unsafe fn lend_mut<'a, T: Pod>(
        &'a self,
        part: Option<(&'a mut SimulatedBuffer, Range<usize>)>,
    ) -> &'a mut [T] {
        // SAFETY: likewise, and the buffer is borrowed uniquely.
        part.map_or(&mut [], |(buffer, bytes)| unsafe {
            slice::from_raw_parts_mut(buffer.at(bytes.start).cast(), bytes.len() / size_of::<T>())
        })
    }

    #[inline]
    unsafe fn allocate(&self, layout: Layout) -> Result<SimulatedBuffer, Fault> {
        // SAFETY: passed on from the caller.
        let buffer = SimulatedBuffer { start: unsafe { self.allocate_host(layout) }?, layout };
        let take = |free: usize| free.checked_sub(layout.size());
        self.0.free_bytes.fetch_update(Relaxed, Relaxed, take).map_err(|_| Fault::OutOfMemory)?;
        Ok(buffer)
    }

    #[inline]
    unsafe fn free(&self, buffer: SimulatedBuffer, _: Layout) {
        self.0.free_bytes.fetch_add(buffer.layout.size(), Relaxed);
    }

    #[inline]
    unsafe fn allocate_host(&self, layout: Layout) -> Result<NonNull<u8>, Fault> {
        if self.must_fail() {
            return Err(Fault::OutOfMemory);
        }
        // SAFETY: the caller promises that the size is not 0.
        NonNull::new(unsafe { alloc(layout) }).ok_or(Fault::OutOfMemory)
    }

    #[inline]
    unsafe fn free_host(&self, start: NonNull<u8>, layout: Layout) {
        // SAFETY: `allocate_host` got it from the global allocator for this layout.
        unsafe { dealloc(start.as_ptr(), layout) }
    }
}
