//! Lending device memory through DLPack.

use alloc::sync::Arc;
use core::marker::PhantomData;
use core::ptr;

use bytemuck::Pod;
use cudarc::driver::{CudaContext, CudaStream, DevicePtrMut, DriverError, sys};

use super::context::Restore;
use super::driver::error;
use super::stream::Stream;
use super::{Cuda, CudaBuffer};
use crate::dlpack::{Abi, DLDevice, Handle, Metadata, Scalar};
use crate::managed::{Access, Device, Managed, Side};
use crate::{DynView, Error};

/// The stream on which the consumer of an export will use it. A `&CudaStream` converts to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConsumerStream<'a> {
    handle: Option<usize>,
    stream: PhantomData<&'a CudaStream>,
}

impl ConsumerStream<'_> {
    /// The legacy default stream.
    pub const LEGACY: Self = Self::new(Some(1));
    /// The default stream of the thread that exports.
    pub const PER_THREAD: Self = Self::new(Some(2));
    /// No stream is made to wait. The consumer orders its own work.
    pub const UNORDERED: Self = Self::new(None);

    /// The stream that Python's `__dlpack__(stream=…)` names: `None` or 1 for the legacy default
    /// stream, 2 for the per-thread one, -1 for no ordering, and otherwise a handle. The protocol
    /// forbids 0, which like any number below -1 is [`Error::InvalidStream`].
    ///
    /// # Safety
    /// A number above 2 must be a `CUstream` that lasts as long as the result is used.
    pub unsafe fn from_dlpack(stream: Option<isize>) -> Result<Self, Error> {
        match stream {
            None => Ok(Self::LEGACY),
            Some(-1) => Ok(Self::UNORDERED),
            Some(handle @ 1..) => Ok(Self::new(Some(handle.cast_unsigned()))),
            Some(stream) => Err(Error::InvalidStream { stream }),
        }
    }

    const fn new(handle: Option<usize>) -> Self {
        Self { handle, stream: PhantomData }
    }

    /// Has the stream wait for all work on `buffer` and on `cuda`'s stream. The buffer is exported
    /// until the result is dropped.
    fn follow(self, cuda: &Cuda, buffer: &mut CudaBuffer) -> Result<Arc<()>, DriverError> {
        let _restore = Restore::save()?;
        // Consumers work in the primary context, whichever the array is in.
        let own = cuda.context();
        let primary = if own.is_primary() { own } else { &CudaContext::new(own.ordinal())? };
        let _inside = Restore::enter(primary)?;
        let handle = self.handle.map(ptr::with_exposed_provenance_mut);
        // SAFETY: `self` borrows the stream, and the context is alive.
        let stream = handle.map(|handle| unsafe { Stream::untracked(handle, primary.cu_ctx()) });
        let (slice, order) = buffer.lend_mut();
        let token = order.export(primary, stream)?;
        if let Some(handle) = handle {
            // This leaves any error with the context, from where `record_event` returns it.
            drop(slice.device_ptr_mut(cuda.stream()));
            let done = cuda.stream().record_event(None)?;
            let _inside = Restore::enter(primary)?;
            // SAFETY: both are alive. The wait stands even though the event is then destroyed.
            unsafe { sys::cuStreamWaitEvent(handle, done.cu_event(), 0) }.result()?;
        }
        Ok(token)
    }
}

impl<'a> From<&'a CudaStream> for ConsumerStream<'a> {
    fn from(stream: &'a CudaStream) -> Self {
        Self::new(Some(stream.cu_stream().expose_provenance()))
    }
}

impl<T: Scalar + Pod, D: Device<Buffer = CudaBuffer> + AsRef<Cuda>> Managed<T, D> {
    /// Brings the device up to date and lends it through DLPack, as a row-major tensor of `shape`.
    ///
    /// The consumer's stream waits for all work on the array and on [`Cuda::stream`]. The host waits
    /// only where a kernel that wrote the array would have to. To hand a consumer the results of
    /// later kernels, export again.
    ///
    /// The consumer may write. So until it calls the deleter, each [`host`](Self::host) borrow
    /// downloads afresh, and these return [`Error::Exported`]: a mutable host borrow, evicting the
    /// device side, and resizing. Dropping the array leaves the memory to the consumer, and it is
    /// then freed, not pooled.
    ///
    /// A `shape` that does not hold exactly the array's elements is [`Error::LengthMismatch`].
    ///
    /// ```no_run
    /// use stridekit::cuda::{ConsumerStream, Cuda};
    /// use stridekit::{dlpack, managed::Managed};
    ///
    /// let mut array = Managed::from_vec(Cuda::new(0)?, vec![1f32; 6]);
    /// let handle: dlpack::Versioned = array.to_dlpack(&[2, 3], ConsumerStream::LEGACY)?;
    /// assert_eq!(handle.device().device_type, dlpack::DLDevice::CUDA);
    /// # Ok::<(), stridekit::Error>(())
    /// ```
    pub fn to_dlpack<M: Abi>(
        &mut self,
        shape: &[usize],
        stream: ConsumerStream<'_>,
    ) -> Result<Handle<M>, Error> {
        // A view of as many elements of no size checks the shape.
        DynView::new(&[(); usize::MAX][..self.len()], shape)?;
        self.mirror.prepare(&self.device, Side::Device, Access::Update, self.mirror.all())?;
        let cuda = self.device.as_ref();
        let (mut data, mut owner) = (ptr::null_mut(), None);
        if let Some(buffer) = &mut self.mirror.memory.buffer {
            let token = stream.follow(cuda, buffer);
            let token = token.map_err(error("ordering the consumer's stream"))?;
            data = ptr::without_provenance_mut(buffer.at(0) as usize);
            // The token goes first, so that the last heir can free the memory.
            owner = Some((token, buffer.heirs()));
        }
        let device = DLDevice::new(DLDevice::CUDA, cuda.context().ordinal() as i32);
        // SAFETY: the shape covers exactly the elements, which `owner` keeps allocated. They are
        // on the GPU, where no Rust reference reaches, and any bytes are a `T`.
        Ok(unsafe {
            Handle::from_parts(owner, data, device, T::DTYPE, Metadata::contiguous(shape))
        }?)
    }
}
