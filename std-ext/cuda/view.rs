//! Borrows of device memory, in the form that cudarc takes.
//!
//! They wrap cudarc's own views, which cannot be made empty without memory to point into, and
//! which shorten their lifetime when they change their element type.

use alloc::sync::Arc;
use core::marker::PhantomData;
use core::ops::Range;
use core::ptr;

use cudarc::driver::sys::{CUdeviceptr, CUevent_flags};
use cudarc::driver::{
    CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, LaunchArgs,
    PushKernelArg, SyncOnDrop,
};

use super::order::Order;
use super::stream::Stream;
use super::{CudaBuffer, context};

/// The address of no elements.
const NULL: CUdeviceptr = 0;

/// Elements on a GPU, lent for reading.
///
/// A reference to it is a kernel argument that passes a pointer, and the source of cudarc's copies
/// and library calls. With no elements, the pointer is null.
#[derive(Debug)]
pub struct DeviceView<'a, T> {
    loan: Option<Loan<'a, CudaView<'a, u8>>>,
    stream: &'a Arc<CudaStream>,
    element: PhantomData<&'a [T]>,
}

/// Like [`DeviceView`], and a mutable reference to it is an argument that may be written.
#[derive(Debug)]
pub struct DeviceViewMut<'a, T> {
    loan: Option<Loan<'a, CudaViewMut<'a, u8>>>,
    stream: &'a Arc<CudaStream>,
    element: PhantomData<&'a mut [T]>,
}

/// Some bytes of a buffer. `V` is cudarc's view of them, which brings the buffer's events along.
/// A stream of another context cannot record those, so it gets the bare address.
#[derive(Debug)]
struct Loan<'a, V> {
    view: V,
    address: CUdeviceptr,
    order: &'a Order,
}

impl<V> Loan<'_, V> {
    /// Admits a launch, or makes it fail. Says whether it takes `view`.
    fn admit_launch(&self, launch: &mut LaunchArgs<'_>, writes: bool) -> bool {
        let stream = Stream::of_launch(launch);
        if self.order.admit(stream, writes).is_err() {
            // An argument cannot return an error. But no event can be made with this flag alone,
            // and the launch returns that error before it queues the kernel.
            launch.record_kernel_launch(CUevent_flags::CU_EVENT_INTERPROCESS);
        }
        stream.is_none_or(|stream| self.order.is_home(stream.context))
    }

    /// Admits any other use, or leaves the error with the stream's context, as cudarc does. Says
    /// whether it takes `view`.
    fn admit(&self, stream: &CudaStream, writes: bool) -> bool {
        let mut user = Stream::of(stream);
        // Here it is the buffer's context object that decides whether the stream waits.
        user.tracked &= self.order.own.context().is_managing_stream_synchronization();
        stream.context().record_err(self.order.admit(Some(user), writes));
        // cudarc's copy between contexts names the source's own stream to the source, but runs on
        // the destination's. If that is a default stream, it runs on the source context's instead.
        // The one sign of either is that the other party's context is current.
        let may_be_copy =
            if writes { user.is_default() } else { ptr::eq(stream, &*self.order.own) };
        if may_be_copy
            && let Ok(current) = context::current()
            && !current.is_null()
            && current != user.context
        {
            // SAFETY: the context is current.
            stream.context().record_err(unsafe { self.order.admit_peer(current, writes) });
        }
        self.order.is_home(user.context)
    }
}

impl<'a, T> DeviceView<'a, T> {
    pub(super) fn new(
        part: Option<(&'a CudaBuffer, Range<usize>)>,
        stream: &'a Arc<CudaStream>,
    ) -> Self {
        let loan = part.and_then(|(buffer, bytes)| {
            let (address, (slice, order)) = (buffer.at(bytes.start), buffer.lend());
            Some(Loan { view: slice.try_slice(bytes)?, address, order })
        });
        Self { loan, stream, element: PhantomData }
    }
}

impl<'a, T> DeviceViewMut<'a, T> {
    pub(super) fn new(
        part: Option<(&'a mut CudaBuffer, Range<usize>)>,
        stream: &'a Arc<CudaStream>,
    ) -> Self {
        let loan = part.and_then(|(buffer, bytes)| {
            let (address, (slice, order)) = (buffer.at(bytes.start), buffer.lend_mut());
            Some(Loan { view: slice.try_slice_mut(bytes)?, address, order })
        });
        Self { loan, stream, element: PhantomData }
    }
}

macro_rules! readable {
    ($($view:ident),*) => {$(
        impl<T> $view<'_, T> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.loan.as_ref().map_or(0, |loan| loan.view.len() / size_of::<T>())
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.loan.is_none()
            }
        }

        impl<T> DeviceSlice<T> for $view<'_, T> {
            fn len(&self) -> usize {
                $view::len(self)
            }

            fn stream(&self) -> &Arc<CudaStream> {
                self.stream
            }
        }

        impl<T> DevicePtr<T> for $view<'_, T> {
            fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
                let Some(loan) = &self.loan else { return bare(NULL) };
                if loan.admit(stream, false) { loan.view.device_ptr(stream) } else { bare(loan.address) }
            }
        }
    )*};
}

readable!(DeviceView, DeviceViewMut);

impl<T> DevicePtrMut<T> for DeviceViewMut<'_, T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        let Some(loan) = &mut self.loan else { return bare(NULL) };
        if loan.admit(stream, true) { loan.view.device_ptr_mut(stream) } else { bare(loan.address) }
    }
}

fn bare<'a>(address: CUdeviceptr) -> (CUdeviceptr, SyncOnDrop<'a>) {
    (address, SyncOnDrop::Record(None))
}

// SAFETY: it pushes one device pointer, through cudarc's own implementations.
unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b DeviceView<'_, T>> for LaunchArgs<'a> {
    fn arg(&mut self, view: &'b DeviceView<'_, T>) -> &mut Self {
        let Some(loan) = &view.loan else { return self.arg(&NULL) };
        if loan.admit_launch(self, false) { self.arg(&loan.view) } else { self.arg(&loan.address) }
    }
}

// SAFETY: likewise.
unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b mut DeviceViewMut<'_, T>> for LaunchArgs<'a> {
    fn arg(&mut self, view: &'b mut DeviceViewMut<'_, T>) -> &mut Self {
        let Some(loan) = &mut view.loan else { return self.arg(&NULL) };
        if loan.admit_launch(self, true) {
            self.arg(&mut loan.view)
        } else {
            self.arg(&loan.address)
        }
    }
}
