//! Device memory, which is freed only once nothing can be using it.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DevicePtr, DriverError, result, sys};

use super::context::Restore;
use super::driver::is_fatal;
use super::order::Order;
use super::stream::Stream;

/// Memory of a [`Cuda`](super::Cuda) device.
#[derive(Debug)]
pub struct CudaBuffer {
    memory: ManuallyDrop<Memory>,
    address: sys::CUdeviceptr,
    heirs: Option<Arc<Heirs>>,
}

/// What each export holds. If the buffer is dropped first, it leaves its memory here.
pub(super) type Heirs = OnceLock<Memory>;

/// An allocation that is freed when dropped, or else kept for later.
#[derive(Debug)]
pub(super) struct Memory(ManuallyDrop<Allocation>);

#[derive(Debug)]
struct Allocation {
    slice: CudaSlice<u8>,
    order: Order,
}

impl CudaBuffer {
    /// The memory is ready for work on `stream`, and for other streams once that has been waited for.
    /// The stream's context must be current.
    pub(super) fn new(stream: &Arc<CudaStream>, bytes: usize) -> Result<Self, DriverError> {
        // During a capture, the allocation would belong to the graph.
        Stream::of(stream).require_running()?;
        let order = Order::new(stream);
        // SAFETY: an array reads or lends only what it has written.
        let slice = unsafe { stream.alloc(bytes) }?;
        let (address, _) = slice.device_ptr(stream);
        let memory = Memory(ManuallyDrop::new(Allocation { slice, order }));
        // `device_ptr` leaves its errors with the context.
        stream.context().check_err()?;
        Ok(Self { memory: ManuallyDrop::new(memory), address, heirs: None })
    }

    pub(super) fn len(&self) -> usize {
        self.memory.0.slice.len()
    }

    pub(super) fn at(&self, offset: usize) -> sys::CUdeviceptr {
        self.address + offset as u64
    }

    pub(super) fn order(&self) -> &Order {
        &self.memory.0.order
    }

    pub(super) fn lend(&self) -> (&CudaSlice<u8>, &Order) {
        self.order().lend(false);
        (&self.memory.0.slice, self.order())
    }

    pub(super) fn lend_mut(&mut self) -> (&mut CudaSlice<u8>, &Order) {
        let Allocation { slice, order } = &mut *self.memory.0;
        order.lend(true);
        (slice, order)
    }

    /// Keeps the memory alive until the result is dropped.
    pub(super) fn heirs(&mut self) -> Arc<Heirs> {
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

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let allocation = unsafe { ManuallyDrop::take(&mut self.0) };
        let _restore = Restore::enter(allocation.slice.context());
        let context = Arc::clone(allocation.slice.context());
        if allocation.free() {
            free_kept(&context);
        }
    }
}

impl Allocation {
    /// Frees the memory if that is safe, and else keeps it. Says whether a wait for its context
    /// succeeded. That context must be current.
    fn free(self) -> bool {
        let stream = Arc::clone(&self.order.own);
        let idle = || Stream::of(&stream).require_running().and_then(|()| self.order.settle());
        let waited = match (!self.order.is_held()).then(idle) {
            Some(Ok(waited)) => waited,
            Some(Err(error)) if is_fatal(error) && !self.order.is_shared() => false,
            _ => {
                kept().push(self);
                return false;
            }
        };
        drop(self);
        // SAFETY: the stream is alive. The free is only queued on it, and the memory is not there
        // for others until that has run.
        let _ = unsafe { result::stream::synchronize(stream.cu_stream()) };
        waited
    }
}

/// The allocations that have been dropped while a graph held them, or when no wait was possible.
fn kept() -> MutexGuard<'static, Vec<Allocation>> {
    static KEPT: Mutex<Vec<Allocation>> = Mutex::new(Vec::new());
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tries again to free what has been kept in `context`, which must be current, and says whether
/// there was any. This waits for the context, which would spoil a capture: so it is called just
/// after such a wait has succeeded, or as a last resort.
pub(super) fn free_kept(context: &CudaContext) -> bool {
    let is_due = |old: &mut Allocation| old.order.is_home(context.cu_ctx()) && !old.order.is_held();
    let due: Vec<_> = kept().extract_if(.., is_due).collect();
    let any = !due.is_empty();
    due.into_iter().for_each(|old| _ = old.free());
    any
}
