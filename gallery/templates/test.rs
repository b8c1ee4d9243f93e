//! `cargo test -p dayNN`

#[test]
fn every_step_is_right_on_the_awkward_cases() {
    test_support::assert_ladder_holds(&dayNN::DAY, 3);
}
