//! Small inputs on which real implementations have gone wrong, through the public API.

use day63::{Gradients, GroupNorm};
use kernel_days::{DType, DType::F32, Device, Result, Tensor};
use test_support::{assert_refused, upload};

/// y, mean and rstd.
fn forward(device: &Device, norm: GroupNorm, groups: usize, x: &Tensor) -> Result<[Vec<f64>; 3]> {
    let statistic = || device.empty(F32, &[x.shape()[0], groups]);
    let (mut y, mut mean, mut rstd) =
        (device.empty(x.dtype(), x.shape())?, statistic()?, statistic()?);
    norm.forward(device, x, &mut y, &mut mean, &mut rstd)?;
    Ok([y, mean, rstd].map(|tensor| device.download(&tensor).unwrap().values().collect()))
}

/// y for an `x` with channels first. Channels last must give the same, in its own order.
fn plain(groups: usize, shape: &[usize], x: &[f32]) -> Result<Vec<f64>> {
    let (device, norm) = (Device::from_env()?, GroupNorm::new(groups));
    let [y, ..] = forward(&device, norm, groups, &upload(&device, F32, shape, x))?;

    let (channels, pixels) = (shape[1], x.len() / shape[1]);
    let order = || (0..x.len()).map(|index| index % channels * pixels + index / channels);
    let last: Vec<f32> = order().map(|index| x[index]).collect();
    let last = upload(&device, F32, &[1, pixels, channels], &last);
    let [y_last, ..] = forward(&device, norm.channels_last(), groups, &last)?;
    for (got, wanted) in y_last.into_iter().zip(order().map(|index| y[index])) {
        let agree = got.is_nan() && wanted.is_nan() || (got - wanted).abs() <= 1e-6 * wanted.abs();
        assert!(agree, "with channels last, {got} is not {wanted}");
    }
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
    // 41 times the f32 nearest to 1/41 is not 1.
    for (channels, pixels) in [(1, 3), (1, 1024), (1, 1025), (1, 30_001), (4, 41)] {
        for value in [16.1, 1e6] {
            let x = vec![value; channels * pixels];
            assert_eq!(plain(1, &[1, channels, pixels], &x).unwrap(), vec![0.0; x.len()]);
        }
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
fn a_variance_that_overflows_makes_its_own_group_nan_in_every_form_and_both_passes() {
    let device = Device::from_env().unwrap();
    let plain = GroupNorm::new(1);
    for (pixels, size) in [(1, 2e19), (4, 1e20), (4, 3e38), (257, 1e20)] {
        // Two samples, of which the second is ordinary.
        let x = [[size, -size].repeat(2 * pixels), [1.0, -1.0].repeat(2 * pixels)].concat();
        for (norm, shape) in [(plain, [2, 4, pixels]), (plain.channels_last(), [2, pixels, 4])] {
            let x = upload(&device, F32, &shape, &x);
            for norm in [norm, norm.silu()] {
                let [y, _, rstd] = forward(&device, norm, 1, &x).unwrap();
                let [dx, dweight, _] = backward(&device, norm, &x, &x);
                for values in [y, rstd, dx] {
                    let (huge, ordinary) = values.split_at(values.len() / 2);
                    assert!(huge.iter().all(|it| it.is_nan()), "{norm:?} on {size}: {huge:?}");
                    assert!(ordinary.iter().all(|it| it.is_finite()), "{norm:?}: {ordinary:?}");
                }
                assert!(dweight.iter().all(|it| it.is_nan()), "{norm:?} on {size}: {dweight:?}");
            }
        }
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
fn silu_is_right_near_zero_and_far_from_it() {
    let device = Device::from_env().unwrap();
    let x = upload(&device, F32, &[1, 4], &[5.0; 4]);
    let z = upload(&device, F32, &[4], &[-1e30, -1.0, 1.0, 1e30]);
    let norm = GroupNorm::new(1).bias(&z).silu();
    let [y, ..] = forward(&device, norm, 1, &x).unwrap();
    assert_close(&y, &[0.0, -0.26894142, 0.73105858, 1e30]);
    let [_, _, dbias] = backward(&device, norm, &x, &upload(&device, F32, &[1, 4], &[1.0; 4]));
    assert_close(&dbias, &[0.0, 0.07232949, 0.92767051, 1.0]);
}

/// dx, dweight and dbias, for one group of four channels.
fn backward(device: &Device, norm: GroupNorm, x: &Tensor, dy: &Tensor) -> [Vec<f64>; 3] {
    let empty = |shape: &[usize]| device.empty(F32, shape).unwrap();
    let [mut mean, mut rstd] = [(); 2].map(|()| empty(&[x.shape()[0], 1]));
    norm.forward(device, x, &mut empty(x.shape()), &mut mean, &mut rstd).unwrap();
    let (mut dx, mut dweight, mut dbias) = (empty(x.shape()), empty(&[4]), empty(&[4]));
    let gradients = Gradients::new(&mut dx).weight(&mut dweight).bias(&mut dbias);
    norm.backward(device, x, &mean, &rstd, dy, gradients).unwrap();
    [dx, dweight, dbias].map(|tensor| device.download(&tensor).unwrap().values().collect())
}

#[test]
fn gradients_worked_by_hand() {
    let device = Device::from_env().unwrap();
    let x = upload(&device, F32, &[1, 4], &[1.0, 1.0, 3.0, 3.0]);
    let dy = upload(&device, F32, &[1, 4], &[4.0, 0.0, 0.0, 0.0]);
    let gradients = backward(&device, GroupNorm::new(1).eps(0.0), &x, &dy);
    let wanted = [[2.0, -2.0, 0.0, 0.0], [-4.0, 0.0, 0.0, 0.0], [4.0, 0.0, 0.0, 0.0]];
    assert_close(&gradients.concat(), wanted.as_flattened());
}

#[test]
fn the_gradients_of_an_empty_batch_are_zero() {
    let device = Device::from_env().unwrap();
    let x = upload(&device, F32, &[0, 4], &[]);
    assert_eq!(backward(&device, GroupNorm::new(1), &x, &x).concat(), [0.0; 8]);
}

#[test]
fn a_gradient_of_the_wrong_shape_is_refused() {
    let device = Device::from_env().unwrap();
    let empty = |shape: &[usize]| device.empty(F32, shape).unwrap();
    let (x, saved, mut dx, mut short) =
        (empty(&[1, 4]), empty(&[1, 1]), empty(&[1, 4]), empty(&[3]));
    let message = |dy: &Tensor, gradients: Gradients| {
        let outcome = GroupNorm::new(1).backward(&device, &x, &saved, &saved, dy, gradients);
        outcome.unwrap_err().to_string()
    };
    assert!(message(&short, Gradients::new(&mut dx)).starts_with("dy must have the shape 1x4"));
    assert!(message(&x, Gradients::new(&mut dx).bias(&mut short)).starts_with("dbias must have"));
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
        assert_refused(forward(&device, norm, groups, x), words);
    }
}
