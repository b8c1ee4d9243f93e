//! Small inputs on which real implementations have gone wrong, through the public API.

use day63::GroupNorm;
use kernel_days::{DType, DType::F32, Device, Error, HostTensor, Result, Tensor};

fn upload(device: &Device, dtype: DType, shape: &[usize], values: &[f32]) -> Tensor<'static> {
    device.upload(&HostTensor::new(dtype, shape, values).unwrap()).unwrap()
}

/// y, mean and rstd.
fn forward(device: &Device, norm: GroupNorm, groups: usize, x: &Tensor) -> Result<[Vec<f64>; 3]> {
    let statistic = || device.empty(F32, &[x.shape()[0], groups]);
    let (mut y, mut mean, mut rstd) =
        (device.empty(x.dtype(), x.shape())?, statistic()?, statistic()?);
    norm.forward(device, x, &mut y, &mut mean, &mut rstd)?;
    Ok([y, mean, rstd].map(|tensor| device.download(&tensor).unwrap().values().collect()))
}

fn plain(groups: usize, shape: &[usize], x: &[f32]) -> Result<Vec<f64>> {
    let device = Device::from_env()?;
    let [y, ..] =
        forward(&device, GroupNorm::new(groups), groups, &upload(&device, F32, shape, x))?;
    Ok(y)
}

#[track_caller]
fn assert_close(got: &[f64], wanted: &[f64]) {
    assert_eq!(got.len(), wanted.len());
    for (got, wanted) in got.iter().zip(wanted) {
        assert!((got - wanted).abs() <= 1e-6 * wanted.abs().max(1.0), "{got} is not {wanted}");
    }
}

#[test]
fn zero_to_fifteen_in_two_groups() {
    let low = [-1.52752378, -1.09108841, -0.65465305, -0.21821768];
    let group: Vec<f64> = low.into_iter().chain(low.into_iter().rev().map(|y| -y)).collect();
    let x: Vec<f32> = (0..16u8).map(f32::from).collect();
    assert_close(&plain(2, &[1, 4, 2, 2], &x).unwrap(), &group.repeat(2));
}

#[test]
fn a_size_that_is_no_power_of_two() {
    assert_close(&plain(1, &[1, 3], &[1.0, 2.0, 3.0]).unwrap(), &[-1.22473569, 0.0, 1.22473569]);
}

#[test]
fn a_mean_that_dwarfs_the_spread() {
    for pairs in [1, 4, 4096] {
        let y = plain(1, &[1, 1, 2 * pairs], &[4096.0, 4097.0].repeat(pairs)).unwrap();
        assert_close(&y, &[-0.99998, 0.99998].repeat(pairs));
    }
}

#[test]
fn a_constant_group_is_exactly_zero() {
    for size in [3, 1024, 1025, 30_001] {
        assert_eq!(plain(1, &[1, 1, size], &vec![16.1; size]).unwrap(), vec![0.0; size]);
    }
}

#[test]
fn magnitudes_up_to_1e18_work() {
    for size in [1e15, 1e18] {
        let y = plain(1, &[1, 1, 2000], &[size, -size].repeat(1000)).unwrap();
        assert_close(&y, &[1.0, -1.0].repeat(1000));
    }
}

#[test]
fn nan_and_infinity_stay_in_their_group() {
    let y = plain(3, &[1, 6], &[f32::NAN, 1.0, 1.0, 3.0, f32::INFINITY, 1.0]).unwrap();
    assert!([0, 1, 4, 5].iter().all(|&index| y[index].is_nan()));
    assert_close(&y[2..4], &[-0.999995, 0.999995]);
}

#[test]
fn weight_and_bias_work_alone_and_together() {
    let device = Device::from_env().unwrap();
    let x = upload(&device, DType::Bf16, &[1, 2, 2], &[1.0, 3.0, 3.0, 1.0]);
    let (weight, bias) =
        (upload(&device, F32, &[2], &[2.0, 3.0]), upload(&device, F32, &[2], &[10.0, 20.0]));
    let norm = GroupNorm::new(1).eps(3.0);
    for (norm, y) in [
        (norm.weight(&weight), [-1.0, 1.0, 1.5, -1.5]),
        (norm.bias(&bias), [9.5, 10.5, 20.5, 19.5]),
        (norm.weight(&weight).bias(&bias), [9.0, 11.0, 21.5, 18.5]),
    ] {
        assert_close(
            &forward(&device, norm, 1, &x).unwrap().concat(),
            &[&y[..], &[2.0, 0.5]].concat(),
        );
    }
}

#[test]
fn what_makes_no_sense_is_an_error_that_names_the_cause() {
    let device = Device::from_env().unwrap();
    let x = upload(&device, F32, &[1, 3], &[1.0, 2.0, 3.0]);
    let (short, halves) =
        (upload(&device, F32, &[2], &[1.0; 2]), upload(&device, DType::F16, &[3], &[1.0; 3]));
    for (norm, groups, x, words) in [
        (
            GroupNorm::new(2),
            2,
            &x,
            "3 channels (its shape is 1x3), which do not divide into 2 groups",
        ),
        (GroupNorm::new(0), 0, &x, "groups, not 0"),
        (GroupNorm::new(1), 1, &short, "two axes or more"),
        (GroupNorm::new(1), 3, &x, "mean must have the shape 1x1, but it has 1x3"),
        (GroupNorm::new(1).eps(-1.0), 1, &x, "eps must be"),
        (GroupNorm::new(1).eps(f32::NAN), 1, &x, "eps must be"),
        (GroupNorm::new(1).weight(&short), 1, &x, "weight must have the shape 3, but it has 2"),
        (GroupNorm::new(1).bias(&halves), 1, &x, "bias must be f32, but it is f16"),
    ] {
        match forward(&device, norm, groups, x) {
            Err(Error::Input(message)) => assert!(message.contains(words), "{message}"),
            other => panic!("{words}: {other:?}"),
        }
    }
}
