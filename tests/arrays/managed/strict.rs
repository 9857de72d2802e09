//! A device that checks what it is asked, records it, and fails on request.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::NonNull;

use stridekit::bytemuck::{self, Pod};
use stridekit::managed::{Device, Fault};

/// What fresh memory holds. No test writes this byte, so seeing it is reading uninitialised memory.
pub const FRESH: u8 = 0xEE;
/// What a failed transfer leaves.
const GARBAGE: u8 = 0xDD;

#[derive(Default)]
pub struct Strict {
    /// The allocations and transfers so far, and the number of the one that fails.
    pub calls: Cell<usize>,
    pub failing: Cell<Option<usize>>,
    /// Makes every upload fail.
    pub uploads_fail: Cell<bool>,
    /// Makes every allocation on the host fail.
    pub host_is_full: Cell<bool>,
    /// The bytes moved to the host and to the device.
    pub moved: Cell<[usize; 2]>,
    /// Makes every buffer count as exported.
    pub exported: Cell<bool>,
    /// The address and layout of each allocation that has not been freed.
    pub live: RefCell<Vec<(usize, Layout)>>,
}

pub struct Buffer(Vec<u64>, Layout);

impl Buffer {
    /// One that the caller owns.
    pub fn new(layout: Layout) -> Self {
        Self(vec![u64::from_ne_bytes([FRESH; 8]); layout.size().div_ceil(8)], layout)
    }

    fn written(&self, bytes: Range<usize>) -> &[u8] {
        assert!(!bytes.is_empty());
        let bytes = &bytemuck::cast_slice(&self.0)[..self.1.size()][bytes];
        assert!(!bytes.contains(&FRESH), "device memory is read before it is written");
        bytes
    }

    fn places(&mut self, bytes: Range<usize>) -> &mut [u8] {
        assert!(!bytes.is_empty());
        &mut bytemuck::cast_slice_mut(&mut self.0)[..self.1.size()][bytes]
    }
}

impl Strict {
    /// The result of `work`, whose calls neither count nor fail.
    pub fn unobserved<R>(&self, work: impl FnOnce() -> R) -> R {
        let before = (self.calls.get(), self.failing.take(), self.moved.get());
        let result = work();
        self.calls.set(before.0);
        self.failing.set(before.1);
        self.moved.set(before.2);
        result
    }

    fn fails(&self) -> bool {
        self.failing.get() == Some(self.calls.replace(self.calls.get() + 1))
    }

    fn transfer(&self, src: &[u8], dst: &mut [u8], to: Option<usize>) -> Result<(), Fault> {
        assert!(!src.contains(&FRESH), "memory is moved before it is written");
        if self.fails() || (to == Some(1) && self.uploads_fail.get()) {
            dst[..src.len().div_ceil(2)].fill(GARBAGE);
            return Err(Fault::Failed { operation: "a transfer", code: 7 });
        }
        dst.copy_from_slice(src);
        let mut moved = self.moved.get();
        to.inspect(|&to| moved[to] += src.len());
        self.moved.set(moved);
        Ok(())
    }

    fn admit(&self, layout: Layout) -> Result<(), Fault> {
        assert_ne!(layout.size(), 0);
        if self.fails() { Err(Fault::OutOfMemory) } else { Ok(()) }
    }

    fn forget(&self, address: usize, layout: Layout) {
        let mut live = self.live.borrow_mut();
        let at = live.iter().position(|&entry| entry == (address, layout));
        live.swap_remove(at.expect("this was not allocated, or not with this layout"));
    }
}

// SAFETY: transfers are copies between slices, and the memory is the global allocator's. Lending
// panics if a `u64`'s alignment is not enough.
unsafe impl Device for Strict {
    type Buffer = Buffer;
    type Ref<'a, T: Pod> = &'a [T];
    type Mut<'a, T: Pod> = &'a mut [T];

    fn layout(&self, buffer: &Buffer) -> Layout {
        buffer.1
    }

    fn is_exported(&self, _: &Buffer) -> bool {
        self.exported.get()
    }

    unsafe fn upload(&self, src: &[u8], dst: &mut Buffer, at: usize) -> Result<(), Fault> {
        self.transfer(src, dst.places(at..at + src.len()), Some(1))
    }

    unsafe fn download(
        &self,
        src: &Buffer,
        at: usize,
        dst: &mut [MaybeUninit<u8>],
    ) -> Result<(), Fault> {
        let mut stage = vec![GARBAGE; dst.len()];
        let outcome = self.transfer(src.written(at..at + dst.len()), &mut stage, Some(0));
        let arrived = if outcome.is_ok() { dst.len() } else { dst.len() / 2 };
        dst.iter_mut().zip(&stage[..arrived]).for_each(|(place, &byte)| _ = place.write(byte));
        outcome
    }

    unsafe fn zero(&self, dst: &mut Buffer, bytes: Range<usize>) -> Result<(), Fault> {
        self.transfer(&vec![0; bytes.len()], dst.places(bytes), None)
    }

    unsafe fn copy(&self, src: &Buffer, dst: &mut Buffer, at: Range<usize>) -> Result<(), Fault> {
        self.transfer(src.written(at.clone()), dst.places(at), None)
    }

    unsafe fn lend<'a, T: Pod>(&'a self, part: Option<(&'a Buffer, Range<usize>)>) -> &'a [T] {
        part.map_or(&[], |(buffer, bytes)| bytemuck::cast_slice(buffer.written(bytes)))
    }

    unsafe fn lend_mut<'a, T: Pod>(
        &'a self,
        part: Option<(&'a mut Buffer, Range<usize>)>,
    ) -> &'a mut [T] {
        part.map_or(&mut [], |(buffer, bytes)| {
            buffer.written(bytes.clone());
            bytemuck::cast_slice_mut(buffer.places(bytes))
        })
    }

    unsafe fn allocate(&self, layout: Layout) -> Result<Buffer, Fault> {
        self.admit(layout)?;
        let buffer = Buffer::new(layout);
        self.live.borrow_mut().push((buffer.0.as_ptr().addr(), layout));
        Ok(buffer)
    }

    unsafe fn free(&self, buffer: Buffer, layout: Layout) {
        self.forget(buffer.0.as_ptr().addr(), layout);
    }

    unsafe fn allocate_host(&self, layout: Layout) -> Result<NonNull<u8>, Fault> {
        self.admit(layout)?;
        if self.host_is_full.get() {
            return Err(Fault::OutOfMemory);
        }
        // SAFETY: `admit` has refused a size of 0.
        let start = NonNull::new(unsafe { alloc::alloc(layout) }).unwrap();
        // SAFETY: that many bytes have just been allocated.
        unsafe { start.write_bytes(FRESH, layout.size()) };
        self.live.borrow_mut().push((start.expose_provenance().get(), layout));
        Ok(start)
    }

    unsafe fn free_host(&self, start: NonNull<u8>, layout: Layout) {
        self.forget(start.addr().get(), layout);
        // SAFETY: `forget` has found it among the live allocations.
        unsafe { alloc::dealloc(start.as_ptr(), layout) }
    }
}

impl Drop for Strict {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.live.get_mut().is_empty(), "a buffer has leaked");
    }
}
