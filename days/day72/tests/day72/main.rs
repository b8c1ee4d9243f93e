//! Day 72, on the device that `KERNEL_DAYS_DEVICE` names.

#[path = "../../../../tests/support/awkward.rs"]
mod awkward;
mod calls;
mod gpu;
mod known_answers;
mod ladder;

use kernel_days::{DType, Device, HostTensor, Tensor};

fn upload(device: &Device, dtype: DType, shape: &[usize], values: &[f32]) -> Tensor<'static> {
    device.upload(&HostTensor::new(dtype, shape, values).unwrap()).unwrap()
}

fn upload_labels(device: &Device, labels: &[i64]) -> Tensor<'static> {
    device.upload(&HostTensor::from_elements(&[labels.len()], labels).unwrap()).unwrap()
}

fn values(device: &Device, tensor: &Tensor) -> Vec<f64> {
    device.download(tensor).unwrap().values().collect()
}

#[track_caller]
fn assert_close(got: &[f64], wanted: &[f64], tolerance: f64) {
    assert_eq!(got.len(), wanted.len());
    for (got, wanted) in got.iter().zip(wanted) {
        let is_close = wanted.is_finite() && (got - wanted).abs() <= tolerance * wanted.abs();
        assert!(got == wanted || is_close, "{got} is not {wanted}");
    }
}
