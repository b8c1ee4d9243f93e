//! A crate that has a day, and chooses cudarc's features itself.

use std::sync::Arc;

use cudarc::driver::CudaStream;
use kernel_days::{Device, Result};

/// Its cudarc is the same as the days'.
pub fn device(stream: Arc<CudaStream>) -> Result<Device> {
    Device::from_stream(stream)
}
