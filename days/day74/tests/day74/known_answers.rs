//! Small inputs on which real implementations have gone wrong, through the public API.

use std::f64::consts::LN_2;

use day74::{CrossEntropy, WeightLayout};
use kernel_days::{
    DType::{self, Bf16, F16, F32},
    Device, Error,
};

use crate::{assert_close, devices, head::Head};

#[test]
fn the_weight_is_read_in_the_layout_that_is_asked_for() {
    let head = Head {
        x: vec![1.0, 2.0, 3.0],
        weight: vec![0.2, 0.8, -0.5, 1.0, -1.2, 0.3],
        bias: vec![0.1, -0.2],
        labels: vec![1],
        ..Head::of_shape(F32, [1, 3, 2])
    };
    for device in devices() {
        let answer = Head { layout: WeightLayout::InOut, ..head.clone() }.train(&device);
        assert_close(&answer.loss, &[4.0965e-4], 2e-5);
        assert_close(&answer.dbias, &[4.0957e-4, -4.0957e-4], 2e-5);
        assert_close(&head.loss(&device), &[1.387], 1e-3);
    }
}

#[test]
fn logits_that_overflow_or_underflow_the_plain_formula() {
    let rows = [
        (&[0.0, -104.0][..], 1, 104.0),
        (&[0.0; 1025], 1024, 6.932_447_9),
        (&[1e8, 1e8], 0, LN_2),
        (&[-1e8, -1e8], 0, LN_2),
        (&[3e38, 3e38], 1, LN_2),
        (&[1.5e9, 0.0], 0, 0.0),
    ];
    for device in devices() {
        for dtype in [F32, Bf16] {
            for (logits, label, wanted) in rows {
                let head = Head::of_logits(dtype, logits, label);
                let answer = head.train(&device);
                assert_close(&[head.loss(&device)[0], answer.loss[0]], &[wanted; 2], 1e-6);
                assert_close(&[answer.dbias[label as usize]], &[(-wanted).exp() - 1.0], 1e-2);
            }
        }
    }
}

#[test]
fn a_label_out_of_range_spoils_its_own_token_alone_and_is_reported() {
    for device in devices() {
        for label in [2, -1] {
            let head = |label| Head {
                labels: vec![0, label, 1],
                per_token: true,
                ..Head::of_shape(Bf16, [3, 8, 2])
            };
            let (bad, ignored) = (head(label).train(&device), head(-100).train(&device));
            assert!(matches!(device.check_labels(), Err(Error::Label { row: 1 })));
            assert!(bad.loss.iter().map(|it| it.is_nan()).eq([false, true, false]));
            assert!(bad.dx.iter().map(|it| it.is_nan()).eq((0..24).map(|index| index / 8 == 1)));
            assert_eq!((bad.dweight, bad.dbias), (ignored.dweight, ignored.dbias));
        }
    }
}

#[test]
fn with_every_label_ignored_the_loss_and_the_gradients_are_zero() {
    let head = Head { labels: vec![-100; 3], ..Head::of_shape(Bf16, [3, 8, 5]) };
    let answer = head.train(&Device::from_env().unwrap());
    assert_eq!([answer.loss, answer.dx, answer.dweight, answer.dbias].concat(), [0.0; 70]);
}

#[test]
fn small_f16_gradients_are_not_flushed_to_zero() {
    // As in a mean over a million tokens: every element of dlogits but the labels' is below 1e-8.
    let head = |dtype| Head { dloss: vec![4e-6], ..Head::of_shape(dtype, [4, 8, 1000]) };
    for device in devices() {
        let (got, wanted) = (head(F16).train(&device), head(F32).train(&device));
        for (got, wanted) in got.dbias.iter().zip(&wanted.dbias) {
            assert_close(&[*got], &[*wanted], 1e-2);
        }
    }
}

#[test]
fn strips_of_very_different_logits_agree_on_the_gradient() {
    let device = Device::from_env().unwrap();
    // Either side of a place where the level changes, and far apart.
    for [low, high] in [[39.0, 41.0], [-25.0, -23.0], [-300.0, 200.0], [-200.0, -100.0]] {
        let logits: Vec<_> =
            (0..600).map(|class| if class / 256 == 1 { high } else { low }).collect();
        for label in [0, 300] {
            assert_bf16_follows_f32(&device, |dtype| Head::of_logits(dtype, &logits, label));
        }
    }
}

#[test]
fn a_label_far_above_or_below_the_other_logits() {
    let device = Device::from_env().unwrap();
    for gap in [-200.0, -80.0, 10.0, 40.0] {
        assert_bf16_follows_f32(&device, |dtype| Head::of_logits(dtype, &[0.0, gap, 1.0], 1));
    }
}

#[test]
fn a_z_loss_that_cancels_the_softmax_leaves_the_labels_gradient() {
    // The log-sum-exp is -1, so 1 + 2 * 0.5 * lse is 0.
    let options = CrossEntropy::new().z_loss(0.5);
    let head = Head { options, ..Head::of_logits(Bf16, &[-1.0, -200.0], 1) };
    assert_close(&head.train(&Device::from_env().unwrap()).dbias, &[0.0, -1.0], 1e-2);
}

#[test]
fn a_bias_of_minus_infinity_masks_its_class() {
    let mut head = Head::of_logits(Bf16, &[0.0; 600], 599);
    head.bias[..598].fill(f32::NEG_INFINITY);
    for device in devices() {
        let answer = head.train(&device);
        assert_close(&[head.loss(&device)[0], answer.loss[0]], &[LN_2; 2], 1e-6);
        assert_close(&answer.dbias[598..], &[0.5, -0.5], 1e-2);
        assert_eq!(answer.dbias[..598], [0.0; 598]);
    }
}

#[test]
fn a_nan_in_x_makes_its_tokens_loss_nan() {
    let mut head = Head { per_token: true, ..Head::of_shape(Bf16, [2, 8, 300]) };
    head.x[3] = f32::NAN;
    for device in devices() {
        for losses in [head.loss(&device), head.train(&device).loss] {
            assert!(losses[0].is_nan() && losses[1].is_finite(), "{losses:?}");
        }
    }
}

/// On a Hopper, bf16 takes step 6 and f32 takes step 4. Each element is held to its own size.
#[track_caller]
fn assert_bf16_follows_f32(device: &Device, head: impl Fn(DType) -> Head) {
    let (got, wanted) = (head(Bf16).train(device), head(F32).train(device));
    assert_close(&got.loss, &wanted.loss, 1e-5);
    for (got, wanted) in got.dbias.iter().zip(&wanted.dbias) {
        assert!((got - wanted).abs() <= 0.02 * wanted.abs() + 1e-30, "{got} is not {wanted}");
    }
}
