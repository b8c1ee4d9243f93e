//! Small inputs on which real implementations have gone wrong, through the public API.

use std::f64::consts::LN_2;

use day71::Jsd;
use kernel_days::{DType::F32, Device, Error};
use test_support::{assert_close, upload, upload_labels, values};

const ZERO: f32 = f32::NEG_INFINITY;

fn run_on(
    device: &Device,
    jsd: Jsd,
    rows: usize,
    student: &[f32],
    teacher: &[f32],
) -> (f64, Vec<f64>) {
    let shape = [rows, student.len() / rows];
    let [student, teacher] = [student, teacher].map(|logs| upload(device, F32, &shape, logs));
    let (mut loss, mut dstudent) =
        (device.empty(F32, &[]).unwrap(), device.empty(F32, &shape).unwrap());
    jsd.loss_and_gradient(device, &student, &teacher, &mut loss, &mut dstudent).unwrap();
    (values(device, &loss)[0], values(device, &dstudent))
}

/// The loss and the gradient of one row.
fn run(jsd: Jsd, student: &[f32], teacher: &[f32]) -> (f64, Vec<f64>) {
    run_on(&Device::from_env().unwrap(), jsd, 1, student, teacher)
}

/// Normalised logs are logits too, so both must give the same loss.
#[track_caller]
fn assert_loss(beta: f32, q: [f32; 2], p: [f32; 2], wanted: f64) {
    for jsd in [Jsd::new(beta), Jsd::new(beta).logits(1.0)] {
        let (loss, gradient) = run(jsd, &q.map(f32::ln), &p.map(f32::ln));
        assert_close(&[loss], &[wanted], 3e-6);
        assert!(wanted.is_infinite() || gradient.iter().all(|it| it.is_finite()), "{jsd:?}");
    }
}

#[test]
fn rows_longer_than_a_block_that_do_not_sum_to_one() {
    let (device, logs) = (Device::from_env().unwrap(), |log| vec![log; 128 * 2048]);
    let (loss, gradient) = run_on(&device, Jsd::new(0.5), 128, &logs(0.1), &logs(0.2));
    assert_close(&[loss], &[2.974296], 3e-6);
    assert_close(&gradient, &vec![-2.2125e-4; gradient.len()], 2e-5);
}

#[test]
fn beta_goes_from_one_kl_to_the_other() {
    for (beta, loss) in [(0.0, 0.3680642), (0.1, 0.0336030), (0.5, 0.1017492), (1.0, 0.5108256)] {
        assert_loss(beta, [0.5, 0.5], [0.9, 0.1], loss);
    }
}

#[test]
fn a_probability_of_zero_gives_no_nan() {
    assert_loss(0.5, [1.0, 0.0], [0.5, 0.5], 0.21576155);
    assert_loss(0.5, [0.5, 0.5], [1.0, 0.0], 0.21576155);
    assert_loss(0.5, [0.0, 1.0], [1.0, 0.0], LN_2);
    assert_loss(0.0, [0.5, 0.5], [1.0, 0.0], LN_2);
    assert_loss(1.0, [1.0, 0.0], [0.5, 0.5], LN_2);
    assert_loss(0.0, [1.0, 0.0], [0.5, 0.5], f64::INFINITY);
    let (_, gradient) = run(Jsd::new(0.5), &[0.0, ZERO], &[0.5f32.ln(); 2]);
    assert_close(&gradient, &[0.14384104, 0.0], 3e-6);
}

#[test]
fn a_student_that_equals_its_teacher_has_no_loss_at_all() {
    for logs in [[0.0, -110.0], [0.0, ZERO], [0.0, f32::MIN], [0.1f32.ln(), 0.9f32.ln()]] {
        for jsd in [0.0, 0.1, 0.5, 1.0].map(Jsd::new) {
            assert_eq!(
                [jsd, jsd.logits(0.7)].map(|jsd| run(jsd, &logs, &logs).0),
                [0.0; 2],
                "{logs:?}"
            );
        }
    }
}

#[test]
fn a_close_student_has_an_accurate_loss() {
    // Logits of ±d against equal ones: to second order the loss is d² / 2 times β (1 - β).
    let d = 2f32.powi(-11);
    for (beta, weight) in [(0.0, 1.0), (0.1, 0.09), (0.5, 0.25), (1.0, 1.0)] {
        let loss = run(Jsd::new(beta).logits(1.0), &[d, -d], &[0.0, 0.0]).0;
        assert_close(&[loss], &[weight * f64::from(d).powi(2) / 2.0], 1e-4);
    }
    let loss = run(Jsd::new(0.5), &[d - 1.0, -d - 1.0], &[-1.0, -1.0]).0;
    assert_close(&[loss], &[(-1f64).exp() * f64::from(d).powi(2) / 4.0], 1e-5);
}

#[test]
fn only_a_negative_kl_that_rounding_explains_is_taken_for_zero() {
    let half = 0.5f32.ln();
    assert_eq!(run(Jsd::new(0.0), &[half.next_up(); 2], &[half; 2]).0, 0.0);
    assert_eq!(run(Jsd::new(1.0), &[half; 2], &[half.next_up(); 2]).0, 0.0);
    assert_close(&[run(Jsd::new(0.0), &[half + 0.25; 2], &[half; 2]).0], &[-0.25], 1e-6);
}

#[test]
fn logits_may_be_however_low_or_high() {
    for (student, teacher) in [(1e8, -104.0), (f32::MIN, f32::MAX)] {
        assert_close(
            &[run(Jsd::new(0.5).logits(3.0), &[student; 2], &[teacher, ZERO]).0],
            &[0.21576155],
            3e-6,
        );
    }
}

#[test]
fn a_model_that_has_diverged_is_not_hidden() {
    for jsd in [0.0, 0.5, 1.0].map(Jsd::new) {
        for (bad, jsd) in [
            ([f32::NAN, 0.0], jsd),
            ([f32::NAN, 0.0], jsd.logits(1.0)),
            ([ZERO; 2], jsd.logits(1.0)),
        ] {
            assert!(run(jsd, &bad, &[-110.0, 0.0]).0.is_nan(), "{jsd:?} {bad:?}");
            assert!(run(jsd, &[-110.0, 0.0], &bad).0.is_nan(), "{jsd:?} {bad:?}");
        }
    }
}

#[test]
fn an_ignored_row_is_as_if_absent_and_a_bad_label_is_reported() {
    let device = Device::from_env().unwrap();
    let (student, teacher) = ([f32::NAN, f32::NAN, -0.7, -0.7], [f32::NAN, f32::NAN, -0.1, -2.3]);
    for jsd in [Jsd::new(0.5), Jsd::new(0.5).logits(2.0)] {
        let (loss, gradient) = run(jsd, &student[2..], &teacher[2..]);
        let with = |labels: [i64; 2]| {
            let labels = upload_labels(&device, &labels);
            run_on(&device, jsd.labels(&labels).ignore_index(-1), 2, &student, &teacher)
        };
        assert_eq!(with([-1, 0]), (loss, [vec![0.0; 2], gradient].concat()));
        assert_eq!(with([-1, -1]), (0.0, vec![0.0; 4]));
        device.check_labels().unwrap();
        assert!(with([-1, 2]).0.is_nan());
        assert!(matches!(device.check_labels(), Err(Error::Label { row: 1 })));
    }
}
