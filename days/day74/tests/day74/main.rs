//! Day 74, on the device that `KERNEL_DAYS_DEVICE` names.

mod calls;
mod gpu;
mod head;
mod known_answers;
mod ladder;
mod precision;
mod workspace;

use kernel_days::{Device, device::Gpu};
use sim::Settings;
use test_support::oldest_gpu;

/// The chosen device, and a GPU on which `best` has neither cuBLAS nor Hopper's kernels.
fn devices() -> [Device; 2] {
    [Device::from_env().unwrap(), without_cublas(oldest_gpu())]
}

fn without_cublas(gpu: Gpu) -> Device {
    let mut settings = Settings::from_env().unwrap();
    (settings.gpu, settings.has_cublas) = (gpu, false);
    Device::simulator_with(settings).unwrap()
}

/// Within `tolerance` of the largest value that is wanted.
#[track_caller]
fn assert_close(got: &[f64], wanted: &[f64], tolerance: f64) {
    assert_eq!(got.len(), wanted.len());
    let largest = wanted.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
    for (index, (got, wanted)) in got.iter().zip(wanted).enumerate() {
        assert!((got - wanted).abs() <= tolerance * largest, "[{index}] is {got}, not {wanted}");
    }
}
