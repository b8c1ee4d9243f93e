//! Logits stay in f32, and gradients keep their range, on every GPU and every path.

use day74::CrossEntropy;
use kernel_days::{
    DType::{self, Bf16, F16},
    Device,
    device::Gpu,
};
use test_support::{oldest_gpu, simulator_of};

use crate::{assert_close, devices, head::Head, without_cublas};

/// Of the norm of the right answer.
const TOLERANCE: f64 = 0.006;

/// Its logits have a spread of about 30.
fn wide(dtype: DType, shape: [usize; 3]) -> Head {
    let mut head = Head::of_shape(dtype, shape);
    head.weight.iter_mut().for_each(|weight| *weight *= 64.0 / (shape[1] as f32).sqrt());
    head
}

/// dx and dweight in f64, with a mean or a loss for each token, for the head with these options.
fn exact(head: &Head, [smoothing, softcap, z_loss]: [f64; 3]) -> [Vec<f64>; 2] {
    let (tokens, classes) = (head.labels.len(), head.bias.len());
    let hidden = head.x.len() / tokens;
    let [mut dx, mut dweight] = [tokens, classes].map(|rows| vec![0.0; rows * hidden]);
    for token in 0..tokens {
        let x = |i| f64::from(head.x[token * hidden + i]);
        let weight = |class, i| f64::from(head.weight[class * hidden + i]);
        let logit = |class: usize| {
            (0..hidden).map(|i| x(i) * weight(class, i)).sum::<f64>() + f64::from(head.bias[class])
        };
        let z: Vec<_> = (0..classes).map(|it| softcap * (logit(it) / softcap).tanh()).collect();
        let max = z.iter().copied().fold(f64::MIN, f64::max);
        let lse = max + z.iter().map(|z| (z - max).exp()).sum::<f64>().ln();
        let rows = if head.per_token { 1.0 } else { tokens as f64 };
        let scale = f64::from(head.dloss[token % head.dloss.len()]) / rows;
        for (class, z) in z.into_iter().enumerate() {
            let is_label = class as i64 == head.labels[token];
            let wanted = (1.0 - smoothing) * f64::from(is_label) + smoothing / classes as f64;
            let predicted = (z - lse).exp() * (1.0 + 2.0 * z_loss * lse);
            let dlogit = scale * (predicted - wanted) * (1.0 - (z / softcap).powi(2));
            for i in 0..hidden {
                dx[token * hidden + i] += dlogit * weight(class, i);
                dweight[class * hidden + i] += dlogit * x(i);
            }
        }
    }
    [dx, dweight]
}

/// For [`exact`]. So high a cap changes nothing.
const NO_CAP: f64 = 1e100;
const PLAIN: [f64; 3] = [0.0, NO_CAP, 0.0];

#[track_caller]
fn assert_near(got: &[f64], wanted: &[f64], device: &Device) {
    let norm = |values: &[f64]| values.iter().map(|it| it * it).sum::<f64>().sqrt();
    let errors: Vec<_> = got.iter().zip(wanted).map(|(got, wanted)| got - wanted).collect();
    let error = norm(&errors) / norm(wanted);
    assert!(error <= TOLERANCE, "off by {error:.1e} on the {}", device.gpu().name);
}

#[test]
fn wide_logits_give_the_gradients_of_f64() {
    let plain = CrossEntropy::new();
    for (options, numbers) in [
        (plain, PLAIN),
        (plain.label_smoothing(0.1), [0.1, NO_CAP, 0.0]),
        (plain.softcap(90.0).z_loss(0.001), [0.0, 90.0, 0.001]),
    ] {
        for dtype in [Bf16, F16] {
            let head = Head { options, ..wide(dtype, [64, 64, 2000]) };
            let [dx, dweight] = exact(&head, numbers);
            for device in [Device::from_env().unwrap(), simulator_of(oldest_gpu())] {
                let answer = head.train(&device);
                assert_near(&answer.dx, &dx, &device);
                assert_near(&answer.dweight, &dweight, &device);
            }
        }
    }
}

#[test]
fn no_gpu_rounds_a_logit_or_a_bias() {
    let exact = 1f64.exp().ln_1p();
    for gpu in Gpu::generations() {
        for device in [simulator_of(gpu.clone()), without_cublas(gpu)] {
            for dtype in [Bf16, F16] {
                // Neither type holds 131,073, and f16 has nothing near it.
                let head = Head::of_logits(dtype, &[0.0; 2], 1);
                let (x, weight) = (vec![256.0, 1.0], vec![512.0, 1.0, 512.0, 0.0]);
                let biased = Head { bias: vec![131_073.0, 131_072.0], ..head.clone() };
                for head in [Head { x, weight, ..head }, biased] {
                    let answer = head.train(&device);
                    assert_close(&[head.loss(&device)[0], answer.loss[0]], &[exact; 2], 1e-6);
                    assert_close(&answer.dbias, &[0.731_058_6, -0.731_058_6], TOLERANCE);
                }
            }
        }
    }
}

#[test]
fn a_z_loss_of_huge_f16_logits_has_its_gradient() {
    // The logits are 2^25 and 0, so the first has a gradient of 1 + 2^26 / 100.
    let head = Head::of_logits(F16, &[32_768.0, 0.0], 1);
    let head = Head { x: vec![1024.0], options: CrossEntropy::new().z_loss(0.01), ..head };
    let head = Head { dloss: vec![1e-6], ..head };
    let [dx, dweight] = exact(&head, [0.0, NO_CAP, 0.01]);
    for device in devices() {
        let answer = head.train(&device);
        assert_near(&answer.dx, &dx, &device);
        assert_near(&answer.dweight, &dweight, &device);
    }
}

#[test]
fn a_tiny_or_huge_upstream_gradient_loses_nothing() {
    for device in devices() {
        for (dtype, dloss) in
            [(Bf16, 1e-25), (Bf16, 1e25), (Bf16, -1e30), (F16, 1e-25), (F16, 1e25)]
        {
            let head = Head { dloss: vec![dloss], ..wide(dtype, [12, 16, 300]) };
            let (answer, [dx, dweight]) = (head.train(&device), exact(&head, PLAIN));
            assert_near(&answer.dweight, &dweight, &device);
            if dtype == Bf16 {
                assert_near(&answer.dx, &dx, &device);
            }
        }
    }
}

#[test]
fn an_extreme_upstream_gradient_at_the_top_of_a_level_or_at_its_foot() {
    let device = Device::from_env().unwrap();
    for (dloss, logit) in [(1e-25, 39.0), (1e30, -24.0)] {
        let head = Head { dloss: vec![dloss], ..Head::of_logits(Bf16, &[logit; 3], 1) };
        assert_near(&head.train(&device).dweight, &exact(&head, PLAIN)[1], &device);
    }
}

#[test]
fn a_tokens_dx_is_right_however_much_larger_the_others_are() {
    const HIDDEN: usize = 16;
    for device in devices() {
        for (dtype, small) in [(Bf16, 1e-25), (F16, 1e-2)] {
            let (dloss, head) = ([1e25, small].repeat(6), wide(dtype, [12, HIDDEN, 300]));
            let head = Head { dloss, per_token: true, ..head };
            let (answer, [dx, dweight]) = (head.train(&device), exact(&head, PLAIN));
            assert_near(&answer.dweight, &dweight, &device);
            let of_small =
                |dx: &[f64]| dx.chunks(HIDDEN).skip(1).step_by(2).collect::<Vec<_>>().concat();
            assert_near(&of_small(&answer.dx), &of_small(&dx), &device);
        }
    }
}
