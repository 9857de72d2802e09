//! Device memory, and who may still be using it.
//!
//! cudarc's events cannot say when a buffer is idle. It records them only while its context object
//! has made a stream, and not at all if told so. It keeps one event for all readers, so it forgets
//! every reader but the last. And it knows nothing of a DLPack consumer. So a buffer that has been
//! lent waits for its whole context before it is transferred or freed.

use alloc::sync::Arc;
use core::mem::ManuallyDrop;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicBool, fence};
use std::sync::OnceLock;

use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, DriverError, result, sys};

use super::driver::Restore;

/// Memory of a [`Cuda`](super::Cuda) device.
#[derive(Debug)]
pub struct CudaBuffer {
    memory: ManuallyDrop<Allocation>,
    address: sys::CUdeviceptr,
    /// Whether a consumer has had the memory since the last wait.
    consumed: AtomicBool,
    heirs: Option<Arc<Heirs>>,
}

/// What each export holds. If the buffer is dropped first, it leaves its memory here.
pub(super) type Heirs = OnceLock<Allocation>;

#[derive(Debug)]
pub(super) struct Allocation {
    slice: ManuallyDrop<CudaSlice<u8>>,
    /// Whether work on the memory may have been queued since the last wait.
    busy: AtomicBool,
}

impl CudaBuffer {
    /// The memory is ready for work on `stream`, and for other streams once that has been waited for.
    /// The stream's context must be current.
    pub(super) fn new(stream: &Arc<CudaStream>, bytes: usize) -> Result<Self, DriverError> {
        // SAFETY: an array reads or lends only what it has written.
        let slice = ManuallyDrop::new(unsafe { stream.alloc(bytes) }?);
        let memory = Allocation { slice, busy: false.into() };
        let (address, _) = memory.slice.device_ptr(stream);
        // `device_ptr` leaves its errors with the context.
        stream.context().check_err()?;
        Ok(Self { memory: ManuallyDrop::new(memory), address, consumed: false.into(), heirs: None })
    }

    pub(super) fn len(&self) -> usize {
        self.memory.slice.len()
    }

    pub(super) fn at(&self, offset: usize) -> sys::CUdeviceptr {
        self.address + offset as u64
    }

    pub(super) fn is_exported(&self) -> bool {
        let exported = self.heirs.as_ref().is_some_and(|heirs| Arc::strong_count(heirs) > 1);
        // Pairs with the drop of the last export, so that its consumer's work has been queued.
        fence(Acquire);
        exported
    }

    /// Waits for all work that may use the memory. Its context must be current.
    pub(super) fn settle(&self) -> Result<(), DriverError> {
        if self.memory.busy.load(Acquire) {
            // Asked first: a consumer that lets go during the wait may have queued more.
            let exported = self.is_exported();
            result::ctx::synchronize()?;
            self.memory.busy.store(exported, Release);
            self.consumed.store(exported, Release);
        }
        Ok(())
    }

    pub(super) fn lend(&self) -> &CudaSlice<u8> {
        if self.consumed.load(Acquire) && !self.is_exported() {
            // Nothing else orders the borrower's work after a past consumer's. An error is left
            // with the context, which fails the borrower's next call to cudarc.
            let context = self.memory.slice.context();
            context.record_err(Restore::enter(context).and_then(|_restore| self.settle()));
        }
        self.memory.busy.store(true, Release);
        &self.memory.slice
    }

    pub(super) fn lend_mut(&mut self) -> &mut CudaSlice<u8> {
        self.lend();
        &mut self.memory.slice
    }

    /// Keeps the memory alive, and the buffer exported, until the result is dropped.
    pub(super) fn export(&mut self) -> Arc<Heirs> {
        *self.memory.busy.get_mut() = true;
        *self.consumed.get_mut() = true;
        Arc::clone(self.heirs.get_or_insert_default())
    }
}

impl Drop for CudaBuffer {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let memory = unsafe { ManuallyDrop::take(&mut self.memory) };
        if let Some(heirs) = &self.heirs {
            heirs.get_or_init(|| memory);
        }
    }
}

/// Errors are ignored: they mean that the context is dead, and its memory goes with it.
impl Drop for Allocation {
    fn drop(&mut self) {
        let _restore = Restore::enter(self.slice.context());
        let stream = Arc::clone(self.slice.stream());
        if *self.busy.get_mut() {
            let _ = result::ctx::synchronize();
        }
        // SAFETY: the field is not used again, and the stream is alive. The free is only queued on
        // it, and the memory is not there for others until that has run.
        unsafe {
            ManuallyDrop::drop(&mut self.slice);
            let _ = result::stream::synchronize(stream.cu_stream());
        }
    }
}
