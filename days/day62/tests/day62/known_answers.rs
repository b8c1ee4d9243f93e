//! Small inputs on which real implementations have gone wrong, through the public API.

use std::f64::consts::LN_2;

use day62::Softmax;
use kernel_days::{DType, DType::F32, Device, HostTensor, Tensor};
use test_support::{assert_refused, upload};

/// One length for each of `best`'s ways: through shared memory, in part of a warp, in a block with
/// a head and a tail, and in a cluster.
const LENGTHS: [usize; 4] = [2, 64, 1999, 40_000];

fn forward_on(device: &Device, softmax: Softmax, x: &Tensor) -> Vec<f64> {
    let mut y = device.empty(x.dtype(), x.shape()).unwrap();
    softmax.forward(device, x, &mut y).unwrap();
    device.download(&y).unwrap().values().collect()
}

fn forward(softmax: Softmax, rows: usize, x: &[f32]) -> Vec<f64> {
    let device = Device::from_env().unwrap();
    forward_on(&device, softmax, &upload(&device, F32, &[rows, x.len() / rows], x))
}

#[track_caller]
fn assert_close(got: &[f64], wanted: &[f64]) {
    assert_eq!(got.len(), wanted.len());
    for (got, wanted) in got.iter().zip(wanted) {
        let is_close = wanted.is_finite() && (got - wanted).abs() <= 1e-6 * wanted.abs();
        assert!(got == wanted || is_close, "{got} is not {wanted}");
    }
}

#[test]
fn one_two_three() {
    let y = [0.09003057, 0.24472847, 0.66524096];
    assert_close(&forward(Softmax::new(), 1, &[1.0, 2.0, 3.0]), &y);
    assert_close(&forward(Softmax::log(), 1, &[1.0, 2.0, 3.0]), &y.map(f64::ln));
}

#[test]
fn a_constant_row_is_uniform_however_low_or_high() {
    assert_eq!(forward(Softmax::new(), 1, &[-20.0]), [1.0]);
    assert_close(&forward(Softmax::log(), 1, &[f32::MIN; 2]), &[-LN_2; 2]);
    for length in LENGTHS {
        let x: Vec<f32> = [-104.0, f32::MIN, 1e8, f32::MAX].map(|x| vec![x; length]).concat();
        let share = 1.0 / length as f64;
        assert_close(&forward(Softmax::new(), 4, &x), &vec![share; x.len()]);
        assert_close(&forward(Softmax::log(), 4, &x), &vec![share.ln(); x.len()]);
    }
}

#[test]
fn masked_elements_get_nothing() {
    for length in LENGTHS {
        let mut x = vec![f32::NEG_INFINITY; length];
        x[length - 1] = 1.0;
        let y: Vec<f64> = x.iter().map(|x| f64::from(x.is_finite())).collect();
        assert_close(&forward(Softmax::new(), 1, &x), &y);
        assert_close(
            &forward(Softmax::log(), 1, &x),
            &y.iter().map(|y| y.ln()).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn a_row_with_no_answer_is_nan_and_leaves_its_neighbours_alone() {
    for (length, softmax) in LENGTHS.into_iter().zip([Softmax::new(), Softmax::log()].repeat(2)) {
        let mut rows = [f32::NEG_INFINITY, 0.0, 0.0, 0.0, 0.0].map(|x| vec![x; length]);
        (rows[2][1], rows[4][1]) = (f32::NAN, f32::INFINITY);
        for (row, y) in forward(softmax, 5, &rows.concat()).chunks(length).enumerate() {
            assert!(y.iter().all(|y| y.is_nan() == (row % 2 == 0)), "row {row} of {length}");
        }
    }
}

#[test]
fn many_small_terms_count_beside_one_large() {
    let mut x = vec![-17.0; 131_072];
    x[0] = 0.0;
    assert_close(&forward(Softmax::new(), 1, &x)[..1], &[0.99460303]);
}

#[test]
fn f16_gradients_are_worked_out_in_f32() {
    let device = Device::from_env().unwrap();
    let halves = |values| upload(&device, DType::F16, &[2], values);
    let (y, dy, mut dx) = (halves(&[0.75, 0.25]), halves(&[6e4, -6e4]), halves(&[0.0; 2]));
    Softmax::new().backward(&device, &y, &dy, &mut dx).unwrap();
    let wanted = HostTensor::new(DType::F16, &[2], &[22_500.0, -22_500.0]).unwrap();
    assert_eq!(device.download(&dx).unwrap(), wanted);
}

#[test]
fn a_buffer_offset_by_one_element_gives_the_same() {
    let device = Device::from_env().unwrap();
    let values: Vec<f32> = (0..2000u16).map(|index| f32::from(index).sin()).collect();
    let x = upload(&device, F32, &[2000], &values);
    let offset = forward_on(&device, Softmax::new(), &x.slice(1..2000).unwrap());
    assert_close(&offset, &forward(Softmax::new(), 1, &values[1..]));
}

#[test]
fn each_width_gets_its_own_kernel() {
    let device = Device::from_env().unwrap();
    for width in [256, 512, 256] {
        let x = upload(&device, F32, &[2, width], &vec![0.0; 2 * width]);
        assert_close(
            &forward_on(&device, Softmax::new(), &x),
            &vec![1.0 / width as f64; 2 * width],
        );
    }
}

#[test]
fn what_makes_no_sense_is_an_error_that_names_the_cause() {
    let (device, softmax) = (Device::from_env().unwrap(), Softmax::new());
    let empty = |dtype, shape: &[usize]| device.empty(dtype, shape).unwrap();
    let (good, mut out) = (empty(F32, &[2, 3]), empty(F32, &[2, 3]));
    for (outcome, words) in [
        (softmax.forward(&device, &empty(DType::I32, &[2, 3]), &mut out), "x must be f32, f16 or"),
        (softmax.forward(&device, &empty(F32, &[3, 2]), &mut out), "y must have the shape 3x2"),
        (softmax.backward(&device, &good, &empty(DType::F16, &[2, 3]), &mut out), "dy must be f32"),
        (softmax.backward(&device, &good, &good, &mut empty(F32, &[6])), "dx must have the shape"),
    ] {
        assert_refused(outcome, words);
    }
}
