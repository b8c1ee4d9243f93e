//! The workspace bounds the memory, and changes the answer only by rounding.

use kernel_days::{
    DType::{Bf16, F16, F32},
    Device, Error,
};

use crate::{assert_close, devices, head::Head};

#[test]
fn smaller_chunks_stay_within_their_workspace_and_give_the_same_answer() {
    for device in devices() {
        for (dtype, ignored) in [(F32, 0), (F16, 5), (Bf16, 0), (Bf16, 5)] {
            let mut head = Head { per_token: true, ..Head::of_shape(dtype, [24, 8, 67]) };
            head.labels[3..3 + ignored].fill(-100);
            let whole = head.train(&device);
            let unbounded = device.take_scratch_peak();
            for workspace in [2500, 5000] {
                let head = Head { workspace, ..head.clone() };
                let (chunked, losses) = (head.train(&device), head.loss(&device));
                let peak = device.take_scratch_peak();
                assert!(
                    peak <= workspace && workspace < unbounded,
                    "{dtype}: {peak} of {workspace}"
                );

                let rounding = if dtype == F32 { 1e-6 } else { 1e-2 };
                assert_close(&chunked.loss, &whole.loss, rounding);
                assert_close(&losses, &whole.loss, rounding);
                assert_close(&chunked.dx, &whole.dx, rounding);
                assert_close(&chunked.dweight, &whole.dweight, rounding);
                assert_close(&chunked.dbias, &whole.dbias, rounding);
            }
        }
    }
}

#[test]
fn the_fused_loss_needs_far_less_than_its_logits() {
    const SHAPE: [usize; 3] = [64, 8, 2048];
    let device = Device::simulator().unwrap();
    assert!(Head::of_shape(Bf16, SHAPE).loss(&device)[0].is_finite());
    assert!(device.take_scratch_peak() < 2 * SHAPE[0] * SHAPE[2] / 20);
}

#[test]
fn a_workspace_that_holds_no_token_is_an_error_that_says_what_would_do() {
    let device = Device::from_env().unwrap();
    let with =
        |workspace| Head { workspace, ..Head::of_shape(Bf16, [3, 8, 300]) }.call(&device, true);
    let Err(Error::Input(words)) = with(0) else { panic!("a workspace of nothing was taken") };
    let least = words.split("takes ").nth(1).and_then(|it| it.split(' ').next()).unwrap();
    let least: usize = least.parse().unwrap();
    assert!(with(least).is_ok() && with(least - 1).is_err(), "{words}");
}
