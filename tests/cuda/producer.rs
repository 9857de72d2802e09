//! A library through which `consumer.py` gets an array on the GPU. Any error aborts.

mod kernel;

use std::ffi::c_void;

use kernel::Add;
use stridekit::cuda::{ConsumerStream, Cuda};
use stridekit::dlpack::{Legacy, Versioned};
use stridekit::managed::{Managed, Side};

/// An array, and the kernel that may still be running on it.
pub struct Producer {
    array: Managed<f32, Cuda>,
    shape: [usize; 2],
    _kernel: Add,
}

/// An array whose element `[i, j]` will be `j + launches`, once that many kernels have run.
#[unsafe(no_mangle)]
pub extern "C" fn producer_new(rows: usize, columns: usize, launches: usize) -> Box<Producer> {
    let gpu = Cuda::new(0).unwrap();
    let add = Add::load(&gpu).unwrap();
    let values = (0..rows * columns).map(|at| (at % columns) as f32).collect();
    let mut array = Managed::from_vec(gpu.clone(), values);
    for _ in 0..launches {
        add.launch(gpu.stream(), array.device_mut().unwrap(), 1.0).unwrap();
    }
    Box::new(Producer { array, shape: [rows, columns], _kernel: add })
}

/// A managed tensor of either ABI.
///
/// # Safety
/// `stream` must be as `__dlpack__` takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn producer_export(
    Producer { array, shape, .. }: &mut Producer,
    stream: isize,
    versioned: bool,
) -> *mut c_void {
    // SAFETY: by the caller's promise.
    let stream = unsafe { ConsumerStream::from_dlpack(Some(stream)) }.unwrap();
    if versioned {
        Versioned::into_raw(array.to_dlpack(shape, stream).unwrap()).cast()
    } else {
        Legacy::into_raw(array.to_dlpack(shape, stream).unwrap()).cast()
    }
}

/// The sum of the elements, on the host.
#[unsafe(no_mangle)]
pub extern "C" fn producer_sum(producer: &mut Producer) -> f64 {
    producer.array.host().unwrap().iter().copied().map(f64::from).sum()
}

/// Whether the device side could be evicted.
#[unsafe(no_mangle)]
pub extern "C" fn producer_evict(producer: &mut Producer) -> bool {
    producer.array.evict(Side::Device).is_ok()
}

/// Drops the array.
#[unsafe(no_mangle)]
pub extern "C" fn producer_free(_: Box<Producer>) {}
