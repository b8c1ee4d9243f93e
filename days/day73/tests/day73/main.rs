//! Day 73, on the device that `KERNEL_DAYS_DEVICE` names.

mod calls;
mod gpu;
mod ladder;
mod planted_bugs;

use course::Case;
use kernel_days::{DType, Device, device::Gpu};
use test_support::simulator_of;

fn matmul(shape: [usize; 3]) -> Case {
    Case::new("matmul", DType::Bf16, &shape)
}

/// A simulated H100 with so few SMs that a block must take several tiles.
fn small_hopper() -> Device {
    let mut gpu = Gpu::h100();
    gpu.sms = 2;
    simulator_of(gpu)
}
