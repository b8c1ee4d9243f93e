//! Small inputs on which real implementations have gone wrong.

use std::path::Path;

use kernel_days::{COMMON, DType::F32, Device, HostTensor, args};

use crate::softmax;

#[track_caller]
fn assert_close(got: &[f64], wanted: &[f64], tolerance: f64) {
    assert_eq!(got.len(), wanted.len());
    for (got, wanted) in got.iter().zip(wanted) {
        assert!((got - wanted).abs() <= tolerance * wanted, "{got} is not {wanted}");
    }
}

#[test]
fn small_rows() {
    let device = Device::from_env().unwrap();
    let rows: [(&[f32], &[f64]); 3] = [
        (&[1.0, 2.0, 3.0], &[0.09003057, 0.24472847, 0.66524096]),
        (&[f32::MIN; 2], &[0.5; 2]),
        (&[f32::NEG_INFINITY, 1.0], &[0.0, 1.0]),
    ];
    for (x, y) in rows {
        assert_close(&softmax(&device, x), y, 1e-6);
    }
    for x in [[f32::NEG_INFINITY; 2], [f32::INFINITY, 1.0], [1.0, f32::NAN]] {
        assert!(softmax(&device, &x).iter().all(|y| y.is_nan()), "{x:?}");
    }
}

#[test]
fn the_classic_mistakes_show_on_negative_rows() {
    let mut device = Device::from_env().unwrap();
    let file = Path::new("../../kernels/day61/mistakes/zero_and_epsilon.cu");
    device.substitute(COMMON.file("mistakes.cu"), file).unwrap();
    let mistaken = |row: &[f32]| -> Vec<f64> {
        let x = device.upload(&HostTensor::new(F32, &[row.len()], row).unwrap()).unwrap();
        let mut y = device.empty(F32, &[row.len()]).unwrap();
        let launch = COMMON.file("mistakes.cu").kernel("softmax<f32>").on(1, 1);
        device.launch(&launch, args![&x, &mut y, 1i64, row.len() as i64]).unwrap();
        device.download(&y).unwrap().values().map(|y| (y * 100.0).round() / 100.0).collect()
    };
    // ANCHOR: mistakes
    assert_eq!(mistaken(&[1.0, 2.0, 3.0]), [0.09, 0.24, 0.67]); // right
    assert_eq!(mistaken(&[-20.0]), [0.17]); // should be 1
    assert_eq!(mistaken(&[-104.0, -104.0]), [0.0, 0.0]); // should be a half each
    // ANCHOR_END: mistakes
    assert_eq!(softmax(&device, &[-20.0]), [1.0]);
    assert_eq!(softmax(&device, &[-104.0, -104.0]), [0.5, 0.5]);
}

#[test]
fn an_output_of_another_shape_is_refused() {
    let device = Device::from_env().unwrap();
    let (x, mut y) = (device.empty(F32, &[2, 3]).unwrap(), device.empty(F32, &[3, 2]).unwrap());
    let message = day61::softmax(&device, &x, &mut y).unwrap_err().to_string();
    assert_eq!(message, "y must have the shape 2x3, but it has 3x2");
}
