//! The example's kernel, for tests.

use std::sync::Arc;

use stridekit::cuda::cudarc::driver::{
    CudaContext, CudaFunction, CudaStream, DriverError, LaunchConfig, PushKernelArg,
};
use stridekit::cuda::{Cuda, DeviceViewMut};

pub struct Add(pub CudaFunction);

impl Add {
    pub fn load(gpu: &Cuda) -> Result<Self, DriverError> {
        Self::load_in(gpu.context())
    }

    pub fn load_in(context: &Arc<CudaContext>) -> Result<Self, DriverError> {
        let ptx = include_str!("../../examples/cuda_roundtrip/add.ptx");
        context.load_module(ptx.into())?.load_function("add").map(Self)
    }

    /// Queues the addition of `value` to each element.
    pub fn launch(
        &self,
        stream: &CudaStream,
        mut data: DeviceViewMut<'_, f32>,
        value: f32,
    ) -> Result<(), DriverError> {
        let len = u32::try_from(data.len()).unwrap();
        let mut launch = stream.launch_builder(&self.0);
        launch.arg(&mut data).arg(&len).arg(&value);
        // SAFETY: these are the kernel's parameters, and it keeps within the length.
        unsafe { launch.launch(LaunchConfig::for_num_elems(len.max(1))) }.map(drop)
    }
}
