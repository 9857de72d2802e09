//! Borrows of device memory, in the form that cudarc takes.
//!
//! They wrap cudarc's own views, which cannot be made empty without memory to point into, and
//! which shorten their lifetime when they change their element type.

use alloc::sync::Arc;
use core::marker::PhantomData;

use cudarc::driver::sys::CUdeviceptr;
use cudarc::driver::{
    CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, LaunchArgs,
    PushKernelArg, SyncOnDrop,
};

/// The address of no elements.
const NULL: CUdeviceptr = 0;

/// Elements on a GPU, lent for reading.
///
/// A reference to it is a kernel argument that passes a pointer, and the source of cudarc's copies
/// and library calls. With no elements, the pointer is null.
#[derive(Debug)]
pub struct DeviceView<'a, T> {
    bytes: Option<CudaView<'a, u8>>,
    stream: &'a Arc<CudaStream>,
    element: PhantomData<&'a [T]>,
}

/// Like [`DeviceView`], and a mutable reference to it is an argument that may be written.
#[derive(Debug)]
pub struct DeviceViewMut<'a, T> {
    bytes: Option<CudaViewMut<'a, u8>>,
    stream: &'a Arc<CudaStream>,
    element: PhantomData<&'a mut [T]>,
}

macro_rules! readable {
    ($($view:ident over $bytes:ident),*) => {$(
        impl<'a, T> $view<'a, T> {
            pub(super) fn new(bytes: Option<$bytes<'a, u8>>, stream: &'a Arc<CudaStream>) -> Self {
                Self { bytes, stream, element: PhantomData }
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.bytes.as_ref().map_or(0, |bytes| bytes.len() / size_of::<T>())
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.bytes.is_none()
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
                self.bytes.as_ref().map_or(nothing(), |bytes| bytes.device_ptr(stream))
            }
        }
    )*};
}

readable!(DeviceView over CudaView, DeviceViewMut over CudaViewMut);

impl<T> DevicePtrMut<T> for DeviceViewMut<'_, T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (CUdeviceptr, SyncOnDrop<'a>) {
        self.bytes.as_mut().map_or(nothing(), |bytes| bytes.device_ptr_mut(stream))
    }
}

fn nothing<'a>() -> (CUdeviceptr, SyncOnDrop<'a>) {
    (NULL, SyncOnDrop::Record(None))
}

// SAFETY: it pushes one device pointer, through cudarc's own implementations.
unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b DeviceView<'_, T>> for LaunchArgs<'a> {
    fn arg(&mut self, view: &'b DeviceView<'_, T>) -> &mut Self {
        match &view.bytes {
            Some(bytes) => self.arg(bytes),
            None => self.arg(&NULL),
        }
    }
}

// SAFETY: likewise.
unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b mut DeviceViewMut<'_, T>> for LaunchArgs<'a> {
    fn arg(&mut self, view: &'b mut DeviceViewMut<'_, T>) -> &mut Self {
        match &mut view.bytes {
            Some(bytes) => self.arg(bytes),
            None => self.arg(&NULL),
        }
    }
}
