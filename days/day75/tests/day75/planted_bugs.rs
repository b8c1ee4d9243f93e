//! The checker catches the mistakes that these kernels invite.

use course::{Case, Verdict};
use day75::DAY;
use kernel_days::Device;
use test_support::plant;

use crate::{backward, forward};

/// A step fails with these `words`, once `right` is changed to `wrong` in its file.
fn assert_caught(step: &str, case: &Case, right: &str, wrong: &str, words: &str) {
    let (mut device, step) = (Device::simulator().unwrap(), DAY.step(step).unwrap());
    plant(&mut device, step.file().unwrap(), right, wrong);
    let verdict = DAY.check(&device, step, case).unwrap();
    let is_caught = matches!(&verdict, Verdict::Failed { reason, .. } if reason.contains(words));
    assert!(is_caught, "without {right}: {verdict:?}");
}

#[test]
fn a_mask_that_is_off_by_one() {
    let case = forward([1, 1, 1, 18, 140, 64]).form("--causal");
    assert_caught("4", &case, ">= seen)", "> seen)", "and should be");
}

#[test]
fn values_that_are_handed_back_while_the_mix_is_under_way() {
    let (wait, release) =
        ("wait_for_products(mix.item[0], mix.item[1]);", "shared.v.release(tile - 1);");
    let (right, wrong) = (format!("{wait}\n        {release}"), format!("{release} {wait}"));
    assert_caught("6", &forward([1, 1, 1, 18, 530, 64]), &right, &wrong, "race");
}

#[test]
fn a_gradient_that_forgets_the_softmaxs_other_weights() {
    let case = backward([1, 1, 1, 20, 20, 64]);
    assert_caught("7", &case, " - query.dout_dot_out", "", "and should be");
}

#[test]
fn splits_that_all_weigh_alike() {
    let case = forward([1, 1, 1, 1, 600, 64]);
    assert_caught("8", &case, "expf(max - new_max)", "1", "and should be");
}
