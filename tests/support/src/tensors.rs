//! Small tensors in, and assertions on what comes out.

use std::fmt::Debug;

use kernel_days::{DType, Device, Error, HostTensor, Result, Tensor};

/// Rounds `values` to `dtype`, and puts them on the device.
pub fn upload(device: &Device, dtype: DType, shape: &[usize], values: &[f32]) -> Tensor<'static> {
    device.upload(&HostTensor::new(dtype, shape, values).unwrap()).unwrap()
}

/// As i64.
pub fn upload_labels(device: &Device, labels: &[i64]) -> Tensor<'static> {
    device.upload(&HostTensor::from_elements(&[labels.len()], labels).unwrap()).unwrap()
}

/// Its elements, on the host.
pub fn values(device: &Device, tensor: &Tensor) -> Vec<f64> {
    device.download(tensor).unwrap().values().collect()
}

/// Each is within `tolerance` of its own size.
#[track_caller]
pub fn assert_close(got: &[f64], wanted: &[f64], tolerance: f64) {
    assert_eq!(got.len(), wanted.len());
    for (got, wanted) in got.iter().zip(wanted) {
        let is_close = wanted.is_finite() && (got - wanted).abs() <= tolerance * wanted.abs();
        assert!(got == wanted || is_close, "{got} is not {wanted}");
    }
}

/// It is refused as bad input, with these words.
#[track_caller]
pub fn assert_refused(outcome: Result<impl Debug>, words: &str) {
    let is_named = matches!(&outcome, Err(Error::Input(it)) if it.contains(words));
    assert!(is_named, "{words}: {outcome:?}");
}
