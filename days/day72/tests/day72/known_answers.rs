//! Small inputs on which real implementations have gone wrong, through the public API.

use std::f64::consts::LN_2;

use day72::{CrossEntropy, Reduction};
use kernel_days::{DType, DType::F32, Device, Error};
use test_support::{assert_close, upload, upload_labels, values};

/// One length for each kind of thread group: part of a warp, a block with a head and a tail, and a cluster.
const LENGTHS: [usize; 3] = [2, 1025, 40_000];

fn run_on(
    device: &Device,
    options: CrossEntropy,
    dtype: DType,
    logits: &[f32],
    labels: &[i64],
) -> (Vec<f64>, Vec<f64>) {
    let shape = [labels.len(), logits.len() / labels.len()];
    let (logits, labels) = (upload(device, dtype, &shape, logits), upload_labels(device, labels));
    let mut loss = device.empty(F32, &shape[..1]).unwrap();
    let mut dlogits = device.empty(dtype, &shape).unwrap();
    let each_row = options.reduction(Reduction::None);
    each_row.loss_and_gradient(device, &logits, &labels, &mut loss, &mut dlogits).unwrap();
    (values(device, &loss), values(device, &dlogits))
}

/// Each row's loss, and the gradient.
fn run(options: CrossEntropy, logits: &[f32], labels: &[i64]) -> (Vec<f64>, Vec<f64>) {
    run_on(&Device::from_env().unwrap(), options, F32, logits, labels)
}

#[test]
fn a_confident_row_keeps_the_digits_of_its_small_loss() {
    let (loss, gradient) = run(CrossEntropy::new(), &[-4.3, 3.5], &[1]);
    assert_close(&loss, &[4.0965e-4], 1e-5);
    assert_close(&gradient, &[4.0957e-4, -4.0957e-4], 1e-5);
    for length in LENGTHS {
        let mut logits = vec![-40.0; length];
        logits[length - 1] = 0.0;
        let (loss, gradient) = run(CrossEntropy::new(), &logits, &[length as i64 - 1]);
        let others = (length - 1) as f64 * (-40f64).exp();
        assert_close(&[loss[0], gradient[length - 1]], &[others, -others], 1e-5);
    }
}

#[test]
fn a_label_whose_probability_underflows_has_a_finite_loss() {
    assert_eq!(run(CrossEntropy::new(), &[0.0, -104.0], &[1]), (vec![104.0], vec![1.0, -1.0]));
}

#[test]
fn a_constant_row_costs_the_log_of_its_length_however_low_or_high() {
    assert_close(&run(CrossEntropy::new(), &[0.0; 1025], &[1024]).0, &[6.9324479], 1e-6);
    assert_close(&run(CrossEntropy::new(), &[1e8, 1e8], &[0]).0, &[LN_2], 1e-6);
    for length in LENGTHS {
        let logits = [f32::MIN, -104.0, 1e8, f32::MAX].map(|logit| vec![logit; length]).concat();
        for options in [CrossEntropy::new(), CrossEntropy::new().label_smoothing(0.1)] {
            let losses = run(options, &logits, &[0, 1, 0, 1]).0;
            assert_close(&losses, &[(length as f64).ln(); 4], 1e-6);
        }
    }
}

#[test]
fn masks_get_nothing_and_a_row_with_no_answer_is_nan_alone() {
    const MASKED: f32 = f32::NEG_INFINITY;
    let rows = [[MASKED, 1.0], [1.0, MASKED], [MASKED; 2], [f32::NAN, 0.0], [0.0, f32::NAN]];
    let (loss, gradient) = run(CrossEntropy::new(), &rows.concat(), &[1; 5]);
    assert_eq!(
        (&loss[..2], &gradient[..4]),
        (&[0.0, f64::INFINITY][..], &[0.0, 0.0, 1.0, -1.0][..])
    );
    assert!(loss[2..].iter().chain(&gradient[4..]).all(|value| value.is_nan()));
}

#[test]
fn a_label_out_of_range_is_nan_and_is_reported_once_with_its_row() {
    let device = Device::from_env().unwrap();
    for label in [2, -1, 1 << 32, i64::MIN] {
        let (loss, gradient) =
            run_on(&device, CrossEntropy::new(), F32, &[0.0; 8], &[0, label, 1, 9]);
        assert!(loss.iter().map(|loss| loss.is_nan()).eq([false, true, false, true]));
        assert!(gradient[..2] == [-0.5, 0.5] && gradient[2..4].iter().all(|value| value.is_nan()));
        // A later call with good labels does not wipe the report.
        run_on(&device, CrossEntropy::new(), F32, &[0.0; 2], &[0]);
        assert!(matches!(device.check_labels(), Err(Error::Label { row: 1 })), "{label}");
        device.check_labels().unwrap();
    }
}

#[test]
fn the_mean_is_over_the_rows_not_ignored_and_is_zero_if_there_are_none() {
    let device = Device::from_env().unwrap();
    let logits = upload(&device, F32, &[2, 2], &[f32::NAN, f32::NAN, 0.0, 0.0]);
    for (labels, wanted_loss, wanted) in
        [([-100, 1], LN_2, [0.0, 0.0, 0.5, -0.5]), ([-100, -100], 0.0, [0.0; 4])]
    {
        let (mut loss, mut dlogits) =
            (device.empty(F32, &[]).unwrap(), device.empty(F32, &[2, 2]).unwrap());
        let labels = upload_labels(&device, &labels);
        CrossEntropy::new()
            .loss_and_gradient(&device, &logits, &labels, &mut loss, &mut dlogits)
            .unwrap();
        assert_close(&values(&device, &loss), &[wanted_loss], 1e-6);
        assert_eq!(values(&device, &dlogits), wanted);
    }
}

#[test]
fn the_labels_gradient_and_the_loss_scale_come_before_rounding() {
    // In f16, p rounds to 1, and 1 - p without the scale rounds to 0.
    let device = Device::from_env().unwrap();
    let dloss = upload(&device, F32, &[], &[65_536.0]);
    let options = CrossEntropy::new().upstream(&dloss);
    let (_, gradient) = run_on(&device, options, DType::F16, &[0.0, 20.0], &[1]);
    let wanted = 65_536.0 * (-20f64).exp();
    assert_close(&gradient, &[wanted, -wanted], 1e-3);
}

#[test]
fn a_masked_label_under_the_options() {
    let masked = [f32::NEG_INFINITY, 0.0];
    assert_eq!(run(CrossEntropy::new().label_smoothing(1.0), &masked, &[0]).0, [f64::INFINITY]);
    // A logit that the cap has flattened has no say at all.
    let (loss, gradient) = run(CrossEntropy::new().softcap(41.0), &masked, &[0]);
    assert_close(&[loss[0], gradient[0], gradient[1]], &[41.0, 0.0, 1.0], 1e-6);
}
