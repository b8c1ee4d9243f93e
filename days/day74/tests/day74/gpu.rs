//! What only a GPU can show. Run with `cargo test -p day74 -- --ignored`.

use course::{BEST, Case};
use day74::DAY;
use kernel_days::{
    DType::{Bf16, F16},
    Device,
};
use test_support::{REPEATS, own_stream};

use crate::{assert_close, head::Head};

#[test]
#[ignore = "needs a GPU"]
fn it_runs_on_the_callers_own_stream_and_repeats_its_bits() {
    let (_, device) = own_stream();
    for dtype in [F16, Bf16] {
        let mut head = Head { workspace: 16 << 20, ..Head::of_shape(dtype, [3000, 64, 10_001]) };
        head.labels[1000..1500].fill(-100);
        let first = head.train(&device);
        assert!(first.loss[0] > 10_001f64.ln());
        assert!((0..REPEATS).all(|_| head.train(&device) == first));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn f16_zeros_do_not_overflow_the_sum_or_lose_their_gradient() {
    const SHAPE: [usize; 3] = [8192, 8, 50_257];
    let (device, mut head) = (Device::cuda(0).unwrap(), Head::of_shape(F16, SHAPE));
    head.weight.fill(0.0);
    head.bias.fill(0.0);
    head.labels.fill(9);
    let answer = head.train(&device);
    assert_close(&[head.loss(&device)[0], answer.loss[0]], &[10.824_905; 2], 1e-6);
    assert_close(&answer.dbias[..1], &[1.0 / SHAPE[2] as f64], 1e-3);
}

#[test]
#[ignore = "needs a GPU with 20 GiB"]
fn best_is_right_past_2_to_the_32_logits() {
    let device = Device::cuda(0).unwrap();
    for flags in ["--workspace-mib 256", "--workspace-mib 10000", "--loss-only"] {
        let case = Case::new("loss-grad", Bf16, &[34_000, 64, 128_256]).flags(flags);
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{flags}: {verdict:?}");
    }
}
