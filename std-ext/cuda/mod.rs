//! [Managed arrays](crate::managed) on NVIDIA GPUs, through [cudarc].
//!
//! The driver is loaded at run time, so building needs no toolkit. **This device has been tested
//! only against a stand-in for the driver, and not yet on a GPU.**
//!
//! Contexts, streams and kernel arguments are cudarc's own types, of its version 0.19. Name them
//! through the re-export here, or depend on that version. The `cuda` feature chooses cudarc's
//! bindings for CUDA 13.4. A program that chooses others takes `cuda-unpinned` in its place.
//!
//! ```no_run
//! use stridekit::cuda::Cuda;
//! use stridekit::cuda::cudarc::driver::{LaunchConfig, PushKernelArg};
//! use stridekit::cuda::cudarc::nvrtc::Ptx;
//! use stridekit::managed::Managed;
//!
//! let gpu = Cuda::new(0)?;
//! let add = gpu.context().load_module(Ptx::from_file("add.ptx"))?.load_function("add")?;
//!
//! let mut array = Managed::<f32, _>::new(&gpu, 1000)?;
//! let mut data = array.device_mut()?;
//! let mut launch = gpu.stream().launch_builder(&add);
//! launch.arg(&mut data).arg(&1000u32).arg(&0.5f32);
//! // SAFETY: these are the kernel's parameters, and it keeps within the length.
//! unsafe { launch.launch(LaunchConfig::for_num_elems(1000)) }?;
//!
//! assert_eq!(array.host()?[[999]], 0.5); // Waits for the kernel.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod buffer;
mod capture;
mod context;
mod device;
mod driver;
mod export;
mod order;
mod stream;
mod uses;
mod view;

pub use buffer::CudaBuffer;
pub use cudarc;
pub use device::Cuda;
pub use export::ConsumerStream;
pub use view::{DeviceView, DeviceViewMut};
