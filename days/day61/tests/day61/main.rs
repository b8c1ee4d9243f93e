//! Day 61, on the device that `KERNEL_DAYS_DEVICE` names.

mod gpu;
mod known_answers;
mod ladder;

use kernel_days::{DType::F32, Device, HostTensor};

/// The softmax of one row.
fn softmax(device: &Device, row: &[f32]) -> Vec<f64> {
    let x = device.upload(&HostTensor::new(F32, &[row.len()], row).unwrap()).unwrap();
    let mut y = device.empty(F32, &[row.len()]).unwrap();
    day61::softmax(device, &x, &mut y).unwrap();
    device.download(&y).unwrap().values().collect()
}
