//! Borrows of device memory, in the form that cudarc takes.
//!
//! They wrap cudarc's own views, which cannot be made empty without memory to point into, and
//! which shorten their lifetime when they change their element type.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::Range;
use core::ptr;

use cudarc::driver::sys::{CUdeviceptr, CUevent_flags};
use cudarc::driver::{
    CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, DriverError,
    LaunchArgs, PushKernelArg, SyncOnDrop,
};

use super::CudaBuffer;
use super::context::{self, Restore};
use super::order::Order;
use super::stream::Stream;

/// The address of no elements, and what a use that is refused gets in place of the real one.
const NULL: CUdeviceptr = 0;

/// Elements on a GPU, lent for reading.
///
/// A reference to it is a kernel argument that passes a pointer, and the source of cudarc's copies
/// and library calls. With no elements, the pointer is null. So it is for a use that cannot be
/// put in order, which then fails.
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
    /// Admits a launch, or makes it fail.
    fn admit_launch(&self, launch: &mut LaunchArgs<'_>, writes: bool) -> Pass {
        let admitted = Stream::of_launch(launch)
            .and_then(|stream| Some(self.pass(stream, self.order.admit(stream, writes).ok()?)));
        admitted.unwrap_or_else(|| {
            // An argument cannot return an error. But no event can be made with this flag alone,
            // and the launch returns that error before it queues the kernel.
            launch.record_kernel_launch(CUevent_flags::CU_EVENT_INTERPROCESS);
            Pass::Null
        })
    }

    /// Admits any other use, or leaves the error with the stream's context, as cudarc does.
    fn admit(&self, stream: &CudaStream, writes: bool) -> Pass {
        let mut user = Stream::of(stream);
        // Here it is the buffer's context object that decides whether the stream waits.
        user.tracked &= self.order.own.context().is_managing_stream_synchronization();
        let admitted = self.order.admit(user, writes).and_then(|captured| {
            if !captured {
                self.admit_copy(stream, writes)?;
            }
            Ok(self.pass(Stream::of(stream), captured))
        });
        stream.context().record_err(admitted);
        admitted.unwrap_or(Pass::Null)
    }

    /// Admits the use in each other context where it would run as one end of a copy between contexts.
    ///
    /// cudarc names the source's own stream to the source, but runs the copy on the destination's,
    /// whose context is then current. If that is a default stream, the copy runs on the source
    /// context's instead. The destination may get no sign of which that is, or that there is one.
    fn admit_copy(&self, stream: &CudaStream, writes: bool) -> Result<(), DriverError> {
        let user = Stream::of(stream);
        if !(if writes { user.is_default() } else { ptr::eq(stream, &*self.order.own) }) {
            return Ok(());
        }
        let current = context::current()?;
        let is_foreign = current != user.context && context::is_usable(current);
        if !(writes || is_foreign) {
            return Ok(());
        }
        // Opening a context, or dropping one, makes it current.
        let _restore = Restore::save()?;
        let mut peers = if writes { context::all_but(stream.context())? } else { Vec::new() };
        if is_foreign {
            // SAFETY: it is current, and has not been destroyed.
            peers.push(unsafe { context::hold(current) }?);
        }
        self.order.admit_peers(&peers, writes)
    }

    /// A capture may not wait for the events of work outside it, which cudarc's copies would.
    fn pass(&self, stream: Stream, captured: bool) -> Pass {
        let has_events = self.order.is_home(stream.context) && (stream.tracked || !captured);
        if has_events { Pass::View } else { Pass::Address }
    }
}

/// What a use of a [`Loan`] is given.
#[derive(Clone, Copy)]
enum Pass {
    View,
    Address,
    /// It is refused. cudarc may go on to queue it all the same, so it must not reach the memory.
    Null,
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
                match loan.admit(stream, false) {
                    Pass::View => loan.view.device_ptr(stream),
                    Pass::Address => bare(loan.address),
                    Pass::Null => bare(NULL),
                }
            }
        }
    )*};
}

readable!(DeviceView, DeviceViewMut);

impl<T> DevicePtrMut<T> for DeviceViewMut<'_, T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        let Some(loan) = &mut self.loan else { return bare(NULL) };
        match loan.admit(stream, true) {
            Pass::View => loan.view.device_ptr_mut(stream),
            Pass::Address => bare(loan.address),
            Pass::Null => bare(NULL),
        }
    }
}

fn bare<'a>(address: CUdeviceptr) -> (CUdeviceptr, SyncOnDrop<'a>) {
    (address, SyncOnDrop::Record(None))
}

// SAFETY: it pushes one device pointer, through cudarc's own implementations.
unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b DeviceView<'_, T>> for LaunchArgs<'a> {
    fn arg(&mut self, view: &'b DeviceView<'_, T>) -> &mut Self {
        let Some(loan) = &view.loan else { return self.arg(&NULL) };
        match loan.admit_launch(self, false) {
            Pass::View => self.arg(&loan.view),
            Pass::Address => self.arg(&loan.address),
            Pass::Null => self.arg(&NULL),
        }
    }
}

// SAFETY: likewise.
unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b mut DeviceViewMut<'_, T>> for LaunchArgs<'a> {
    fn arg(&mut self, view: &'b mut DeviceViewMut<'_, T>) -> &mut Self {
        let Some(loan) = &mut view.loan else { return self.arg(&NULL) };
        match loan.admit_launch(self, true) {
            Pass::View => self.arg(&mut loan.view),
            Pass::Address => self.arg(&loan.address),
            Pass::Null => self.arg(&NULL),
        }
    }
}
