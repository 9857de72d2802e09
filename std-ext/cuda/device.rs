//! A GPU as a [`Device`].

use alloc::sync::Arc;
use core::alloc::Layout;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ops::Range;
use core::ptr::NonNull;

use bytemuck::Pod;
use cudarc::driver::{CudaContext, CudaStream, DriverError, result, sys};

use super::buffer::free_kept;
use super::capture;
use super::context::{self, Restore};
use super::driver::{self, error, fault};
use super::stream::Stream;
use super::{CudaBuffer, DeviceView, DeviceViewMut};
use crate::Error;
use crate::managed::{Device, Fault, Managed, Manager};

/// The least alignment of the driver's device memory.
const ALIGN: usize = 256;

/// The failure of an element type that is aligned more strictly than the driver's memory.
const MISALIGNED: Fault = Fault::Failed {
    operation: "aligning an allocation",
    code: sys::CUresult::CUDA_ERROR_NOT_SUPPORTED as i32,
};

/// An NVIDIA GPU, as a [`Device`] whose host memory is pinned. Its clones are the same device.
///
/// A borrow of the device side can be given to cudarc on any stream, of any GPU. Its work runs after
/// all earlier work on the array that it conflicts with. The next transfer or free of that array
/// waits for **all** work in the contexts that have used it. An array that has not been lent waits
/// only for [`stream`](Self::stream).
///
/// Work is queued while a borrow lasts. The replay of a graph takes a borrow of its own. A graph that
/// has captured an array keeps its memory alive.
///
/// The driver is slow to allocate, pinned memory above all, so most programs want a [`Manager`]
/// around this. No call leaves the thread's current context changed.
#[derive(Clone, Debug)]
pub struct Cuda(Arc<OwnStream>);

#[derive(Debug)]
struct OwnStream(ManuallyDrop<Arc<CudaStream>>);

impl Drop for OwnStream {
    fn drop(&mut self) {
        let _restore = Restore::enter(self.0.context());
        capture::forget_ended();
        free_kept(self.0.context());
        // SAFETY: the field is not used again.
        unsafe { ManuallyDrop::drop(&mut self.0) }
    }
}

impl Cuda {
    /// GPU number `ordinal`, in its primary context, which PyTorch and CuPy use too.
    ///
    /// The error is [`Error::NoDriver`] if the driver is missing or older than CUDA 11.2, and
    /// [`Error::NoDevice`] if it has no such GPU.
    pub fn new(ordinal: usize) -> Result<Self, Error> {
        driver::find(ordinal)?;
        let failed = error("opening a CUDA context");
        let _restore = Restore::save().map_err(&failed)?;
        Self::from_context(&CudaContext::new(ordinal).map_err(&failed)?)
    }

    /// The GPU of a context that the caller already has.
    ///
    /// A context that is not primary can use the arrays of other contexts once it has been given
    /// here. Before that nothing could wait for it, so its launches and copies of them fail.
    pub fn from_context(context: &Arc<CudaContext>) -> Result<Self, Error> {
        driver::require()?;
        context::remember(context);
        let stream = Restore::enter(context).and_then(|_restore| context.new_stream());
        let stream = stream.map_err(error("creating a CUDA stream"))?;
        Ok(Self(Arc::new(OwnStream(ManuallyDrop::new(stream)))))
    }

    /// The context, for loading kernels and making more streams.
    pub fn context(&self) -> &Arc<CudaContext> {
        self.stream().context()
    }

    /// The stream that transfers run on. It is non-blocking, and suits kernels too.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.0.0
    }

    /// Waits for the users of `buffers`, has `queue` put a transfer on the stream, and waits for that.
    fn transfer<const N: usize>(
        &self,
        operation: &'static str,
        buffers: [&CudaBuffer; N],
        queue: impl FnOnce(sys::CUstream) -> sys::CUresult,
    ) -> Result<(), Fault> {
        let _restore = Restore::enter(self.context()).map_err(fault(operation))?;
        Stream::of(self.stream()).require_running().map_err(fault(operation))?;
        for buffer in buffers {
            if buffer.order().settle().map_err(fault("work queued earlier"))? {
                free_kept(self.context());
            }
        }
        let stream = self.stream().cu_stream();
        let queued = queue(stream).result();
        // Not cudarc's `synchronize`, which may return an old error without waiting, while the
        // copy goes on in the host's memory. This one, in the relaxed capture mode, fails only when
        // nothing runs any more.
        // SAFETY: the stream is alive.
        let finished = unsafe { result::stream::synchronize(stream) };
        queued.and(finished).map_err(fault(operation))
    }

    fn within<R>(&self, work: impl FnOnce() -> Result<R, DriverError>) -> Result<R, DriverError> {
        Restore::enter(self.context()).and_then(|_restore| work())
    }
}

// SAFETY: `transfer` waits for each copy whether or not it was queued without error, and first for
// the work of earlier loans, as a buffer's drop does too. Device memory has no uninitialised state
// that the host could observe. Allocations are the driver's, with their alignment checked, and
// keep the context alive or are freed through a device that does. Safe code cannot make a buffer.
unsafe impl Device for Cuda {
    type Buffer = CudaBuffer;
    type Ref<'a, T: Pod> = DeviceView<'a, T>;
    type Mut<'a, T: Pod> = DeviceViewMut<'a, T>;

    fn layout(&self, buffer: &CudaBuffer) -> Layout {
        Layout::from_size_align(buffer.len(), ALIGN).unwrap_or(Layout::new::<()>())
    }

    fn is_exported(&self, buffer: &CudaBuffer) -> bool {
        buffer.order().is_exported()
    }

    fn is_held(&self, buffer: &CudaBuffer) -> bool {
        buffer.order().is_held()
    }

    fn before_lending(&self, buffer: &CudaBuffer, writes: bool) -> Result<(), Fault> {
        buffer.order().before_lending(writes).map_err(fault("work queued earlier"))
    }

    unsafe fn upload(&self, src: &[u8], dst: &mut CudaBuffer, at: usize) -> Result<(), Fault> {
        // SAFETY: the caller keeps within the buffer, and `src` outlasts the copy.
        self.transfer("a CUDA upload", [dst], |stream| unsafe {
            sys::cuMemcpyHtoDAsync_v2(dst.at(at), src.as_ptr().cast(), src.len(), stream)
        })
    }

    unsafe fn download(
        &self,
        src: &CudaBuffer,
        at: usize,
        dst: &mut [MaybeUninit<u8>],
    ) -> Result<(), Fault> {
        // SAFETY: the caller keeps within the buffer, and `dst` outlasts the copy.
        self.transfer("a CUDA download", [src], |stream| unsafe {
            sys::cuMemcpyDtoHAsync_v2(dst.as_mut_ptr().cast(), src.at(at), dst.len(), stream)
        })
    }

    unsafe fn zero(&self, dst: &mut CudaBuffer, bytes: Range<usize>) -> Result<(), Fault> {
        // SAFETY: the caller keeps within the buffer.
        self.transfer("a CUDA fill", [dst], |stream| unsafe {
            sys::cuMemsetD8Async(dst.at(bytes.start), 0, bytes.len(), stream)
        })
    }

    unsafe fn copy(
        &self,
        src: &CudaBuffer,
        dst: &mut CudaBuffer,
        bytes: Range<usize>,
    ) -> Result<(), Fault> {
        // SAFETY: the caller keeps within both buffers.
        self.transfer("a CUDA copy", [src, dst], |stream| unsafe {
            sys::cuMemcpyDtoDAsync_v2(dst.at(bytes.start), src.at(bytes.start), bytes.len(), stream)
        })
    }

    unsafe fn lend<'a, T: Pod>(
        &'a self,
        part: Option<(&'a CudaBuffer, Range<usize>)>,
    ) -> DeviceView<'a, T> {
        DeviceView::new(part, self.stream())
    }

    unsafe fn lend_mut<'a, T: Pod>(
        &'a self,
        part: Option<(&'a mut CudaBuffer, Range<usize>)>,
    ) -> DeviceViewMut<'a, T> {
        DeviceViewMut::new(part, self.stream())
    }

    unsafe fn allocate(&self, layout: Layout) -> Result<CudaBuffer, Fault> {
        if layout.align() > ALIGN {
            return Err(MISALIGNED);
        }
        let new = || CudaBuffer::new(self.stream(), layout.size());
        let full = DriverError(sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY);
        self.within(|| match new() {
            Err(error) if error == full && free_kept(self.context()) => new(),
            outcome => outcome,
        })
        .map_err(fault("a CUDA allocation"))
    }

    unsafe fn allocate_host(&self, layout: Layout) -> Result<NonNull<u8>, Fault> {
        // Not write-combined, which is cudarc's default, and which the host reads very slowly.
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE;
        // SAFETY: the size is not 0, and an array reads only what it has written.
        let start = self.within(|| unsafe { result::malloc_host(layout.size(), flags) });
        let start = start.map_err(fault("pinning host memory"))?;
        let start = NonNull::new(start.cast::<u8>()).ok_or(Fault::OutOfMemory)?;
        if !start.addr().get().is_multiple_of(layout.align()) {
            // SAFETY: it has just been allocated.
            unsafe { self.free_host(start, layout) };
            return Err(MISALIGNED);
        }
        Ok(start)
    }

    unsafe fn free_host(&self, start: NonNull<u8>, _: Layout) {
        // SAFETY: it came from `allocate_host`, and every transfer is over. An error means that
        // the context is dead, and the memory goes with it.
        let _ = self.within(|| unsafe { result::free_host(start.as_ptr().cast()) });
    }
}

impl<T: Pod, D: Device<Buffer = CudaBuffer>> Managed<T, D> {
    /// Waits for all work on the array, and moves nothing.
    ///
    /// No result depends on this. It is for the start of a capture, in which no wait is possible,
    /// of an array that another graph already holds.
    pub fn synchronize(&mut self) -> Result<(), Error> {
        let Some(buffer) = &self.mirror.memory.buffer else { return Ok(()) };
        buffer.order().settle().map(drop).map_err(error("work queued earlier"))
    }
}

/// With this, an array on a `Cuda`, on a [`Manager`] of one, or on a reference to either can be exported.
impl AsRef<Cuda> for Cuda {
    fn as_ref(&self) -> &Cuda {
        self
    }
}

impl<D: Device + AsRef<Cuda>> AsRef<Cuda> for Manager<D> {
    fn as_ref(&self) -> &Cuda {
        self.inner().as_ref()
    }
}
