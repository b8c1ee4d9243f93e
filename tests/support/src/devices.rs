//! Devices other than the one that `KERNEL_DAYS_DEVICE` names.

use std::sync::Arc;

use kernel_days::{
    Device,
    cudarc::driver::{CudaContext, CudaStream},
    device::Gpu,
};
use sim::Settings;

/// How often `best` must give the same bits.
pub const REPEATS: usize = 100;

/// It has the least shared memory, and no feature that a step may need.
pub fn oldest_gpu() -> Gpu {
    Gpu::generations().remove(0)
}

/// The simulator, with this GPU's limits.
pub fn simulator_of(gpu: Gpu) -> Device {
    let mut settings = Settings::from_env().unwrap();
    settings.gpu = gpu;
    Device::simulator_with(settings).unwrap()
}

/// A stream such as a caller would bring, and a device that works on it.
pub fn own_stream() -> (Arc<CudaStream>, Device) {
    let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
    (stream.clone(), Device::from_stream(stream).unwrap())
}
