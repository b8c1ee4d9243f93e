//! What the API promises of its tensors: strides, the backward pass, and errors.

use day71::Jsd;
use kernel_days::{
    DType::{self, Bf16, F16, F32},
    Device, Tensor,
};
use test_support::{assert_close, assert_refused, upload, upload_labels, values};

fn waves(count: usize, phase: f32) -> Vec<f32> {
    (0..count).map(|index| (index as f32 + phase).sin() - 4.0).collect()
}

#[test]
fn some_columns_of_wider_tensors_give_what_their_copies_give() {
    let device = Device::from_env().unwrap();
    // A teacher whose vocabulary is padded further than its student's.
    let [(student, dense_student), (teacher, dense_teacher)] =
        [(44, 0.0), (48, 2.0)].map(|(width, phase)| {
            let wide = waves(3 * width, phase);
            let dense: Vec<f32> = wide.chunks(width).flat_map(|row| &row[..39]).copied().collect();
            (upload(&device, F32, &[3, width], &wide), upload(&device, F32, &[3, 39], &dense))
        });
    for jsd in [Jsd::new(0.5), Jsd::new(0.5).logits(1.0)] {
        let (mut loss, mut dense) =
            (device.empty(F32, &[]).unwrap(), device.empty(F32, &[3, 39]).unwrap());
        jsd.loss_and_gradient(&device, &dense_student, &dense_teacher, &mut loss, &mut dense)
            .unwrap();
        let (wanted, views) =
            (values(&device, &loss), || [&student, &teacher].map(|it| it.columns(0..39).unwrap()));

        let ([q, p], mut wide) = (views(), upload(&device, F32, &[3, 40], &[7.0; 120]));
        jsd.loss_and_gradient(&device, q, p, &mut loss, wide.columns_mut(0..39).unwrap()).unwrap();
        assert_close(&values(&device, &loss), &wanted, 1e-5);
        for (wide, dense) in
            values(&device, &wide).chunks(40).zip(values(&device, &dense).chunks(39))
        {
            assert!(wide[39] == 7.0 && wide.iter().zip(dense).all(|(a, b)| (a - b).abs() < 1e-8));
        }

        let ([q, p], mut alone) = (views(), device.empty(F32, &[]).unwrap());
        jsd.loss(&device, q, p, &mut alone).unwrap();
        assert_close(&values(&device, &alone), &wanted, 1e-5);
    }
}

#[test]
fn the_backward_pass_scales_the_gradient_and_touches_nothing_if_that_is_by_one() {
    let device = Device::from_env().unwrap();
    for (rows, width) in [(700, 6), (3, 9001)] {
        let before = waves(rows * width, 0.0);
        let mut dstudent = upload(&device, F32, &[rows, width], &before);
        let mut backward = |dloss| {
            let view = dstudent.columns_mut(1..width).unwrap();
            Jsd::backward(&device, &upload(&device, F32, &[], &[dloss]), view).unwrap();
            device.as_simulator().map(|simulator| simulator.take_counts().writes.bytes)
        };
        assert!(backward(1.0).is_none_or(|written| written == 0));
        backward(-2.0);
        let scaled =
            |(index, &value)| f64::from(value) * if index % width == 0 { 1.0 } else { -2.0 };
        assert!(values(&device, &dstudent).into_iter().eq(before.iter().enumerate().map(scaled)));
    }
}

#[test]
fn an_ignored_row_is_never_read() {
    // The simulator faults on a read of memory that nothing has written.
    let device = Device::simulator().unwrap();
    let (labels, mut loss) = (upload_labels(&device, &[-100, 3]), device.empty(F32, &[]).unwrap());
    let mut logs = device.empty(F32, &[2, 9001]).unwrap();
    device.fill(&mut logs.slice_mut(9001..2 * 9001).unwrap(), -9.0).unwrap();
    for jsd in [Jsd::new(0.5), Jsd::new(0.5).logits(1.0)] {
        let mut dstudent = device.empty(F32, logs.shape()).unwrap();
        jsd.labels(&labels)
            .loss_and_gradient(&device, &logs, &logs, &mut loss, &mut dstudent)
            .unwrap();
        assert!([&loss, &dstudent].iter().flat_map(|it| values(&device, it)).all(|it| it == 0.0));
    }
}

#[test]
fn two_types_give_what_their_values_give_in_f32_rounded_once() {
    let (device, shape) = (Device::from_env().unwrap(), [3, 1100]);
    let (labels, dloss) =
        (upload_labels(&device, &[0, -100, 1]), upload(&device, Bf16, &[], &[3.0]));
    let floats = |it: &Tensor| values(&device, it).iter().map(|&it| it as f32).collect::<Vec<_>>();
    let widened = |it: &Tensor| upload(&device, F32, it.shape(), &floats(it));
    let run = |student: &Tensor, teacher: &Tensor, dloss: &Tensor| {
        let mut loss = device.empty(F32, &[]).unwrap();
        let mut dstudent = device.empty(student.dtype(), &shape).unwrap();
        let teacher = teacher.columns(0..1100).unwrap();
        let jsd = Jsd::new(0.3).logits(2.0).labels(&labels).upstream(dloss);
        jsd.loss_and_gradient(&device, student, teacher, &mut loss, &mut dstudent).unwrap();
        (values(&device, &loss), dstudent)
    };
    for (of_student, of_teacher) in [(Bf16, F32), (F32, F16), (F16, Bf16)] {
        let student = upload(&device, of_student, &shape, &waves(3 * 1100, 0.0));
        let teacher = upload(&device, of_teacher, &[3, 1104], &waves(3 * 1104, 0.1));
        let (loss, dstudent) = run(&student, &teacher, &dloss);
        let (wanted, in_f32) = run(&widened(&student), &widened(&teacher), &widened(&dloss));
        assert_eq!(loss, wanted);
        assert_eq!(
            floats(&dstudent),
            floats(&upload(&device, of_student, &shape, &floats(&in_f32)))
        );
    }
}

#[test]
fn widening_reads_no_ignored_row_and_forgives_the_coarser_types_rounding() {
    let device = Device::simulator().unwrap();
    let (labels, mut loss) = (upload_labels(&device, &[-100]), device.empty(F32, &[]).unwrap());
    let [student, teacher] = [F16, Bf16].map(|dtype| device.empty(dtype, &[1, 2]).unwrap());
    Jsd::new(0.5).labels(&labels).loss(&device, &student, &teacher, &mut loss).unwrap();
    assert_eq!(values(&device, &loss), [0.0]);

    // In bf16 this logarithm is rounded down, which alone would make the loss -0.003.
    let [student, teacher] = [F32, Bf16].map(|it| upload(&device, it, &[3], &[-(3f32.ln()); 3]));
    Jsd::new(0.0).loss(&device, &student, &teacher, &mut loss).unwrap();
    assert_eq!(values(&device, &loss), [0.0]);
}

#[test]
fn the_backward_pass_takes_an_upstream_gradient_of_16_bits() {
    let device = Device::from_env().unwrap();
    let mut dstudent = upload(&device, F32, &[2], &[1.0, -2.0]);
    Jsd::backward(&device, &upload(&device, Bf16, &[], &[1.5]), &mut dstudent).unwrap();
    assert_eq!(values(&device, &dstudent), [1.5, -3.0]);
}

#[test]
fn what_makes_no_sense_is_an_error_that_names_the_cause() {
    let (device, jsd) = (Device::from_env().unwrap(), Jsd::new(0.5));
    let empty = |dtype, shape: &[usize]| device.empty(dtype, shape).unwrap();
    let (good, mut loss) = (empty(F32, &[2, 3]), empty(F32, &[]));
    let with = |jsd: Jsd| jsd.loss(&device, &good, &good, &mut empty(F32, &[]));
    for (outcome, words) in [
        (with(Jsd::new(1.5)), "beta must be from 0 to 1, but it is 1.5"),
        (with(Jsd::new(f32::NAN)), "beta must be from 0 to 1"),
        (with(jsd.logits(0.0)), "the temperature must be"),
        (with(jsd.labels(&empty(DType::I64, &[3]))), "labels must have the shape 2"),
        (with(jsd.upstream(&empty(DType::I32, &[]))), "dloss must be f32, f16 or bf16"),
        (jsd.loss(&device, &good, &empty(DType::I32, &[2, 3]), &mut loss), "teacher must be f32,"),
        (jsd.loss(&device, &good, &empty(F32, &[2, 4]), &mut loss), "shape 2x3, but it has 2x4"),
        (jsd.loss_and_gradient(&device, &good, &good, &mut loss, &good), "read-only"),
        (Jsd::backward(&device, &good, &mut empty(F32, &[2, 3])), "dloss must be one number"),
    ] {
        assert_refused(outcome, words);
    }
}
