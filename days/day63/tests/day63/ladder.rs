//! Every step against the reference, with the simulator's detection on when there is no GPU.

use day63::DAY;
use kernel_days::{
    DType, Device,
    course::{BEST, Case, Verdict},
    device::{Card, sim::Settings},
};
use rand::{RngExt, SeedableRng, rngs::StdRng};

fn forward(dtype: DType, groups: usize, shape: &[usize]) -> Case {
    Case::new("forward", dtype, shape).flags(format!("--groups {groups}"))
}

#[test]
fn no_step_fails_an_awkward_case_and_best_takes_them_all() {
    let device = Device::from_env().unwrap();
    for step in DAY.steps() {
        let mut passes = 0;
        for case in DAY.awkward_cases() {
            let verdict = DAY.check(&device, step, &case).unwrap();
            assert!(
                verdict.passed() || !verdict.failed() && *step != BEST,
                "{} on {case}: {verdict:?}",
                step.name
            );
            passes += usize::from(verdict.passed());
        }
        assert!(passes > 10 || !step.needs.is_empty(), "{} was hardly tried", step.name);
    }
}

#[test]
fn the_first_step_cancels_and_the_second_does_not() {
    let (device, case) =
        (Device::from_env().unwrap(), forward(DType::F32, 2, &[2, 4, 32, 32]).around(1000.0));
    let verdict = |step| DAY.check(&device, DAY.step(step).unwrap(), &case).unwrap();
    assert!(matches!(verdict("1"), Verdict::Weak { error, .. } if error > 1e-3));
    assert!(matches!(verdict("2"), Verdict::Passed { error } if error < 1e-4));
}

#[test]
fn best_is_right_on_random_shapes_types_and_alignments() {
    let (device, mut rng) = (Device::from_env().unwrap(), StdRng::seed_from_u64(63));
    for _ in 0..100 {
        let groups = rng.random_range(1..5);
        let shape = [
            rng.random_range(1..4),
            groups * rng.random_range(1..8),
            rng.random_range(1..40),
            rng.random_range(1..40),
        ];
        let input_offset = rng.random_range(0..9);
        let output_offset =
            if rng.random_bool(0.7) { input_offset } else { rng.random_range(0..9) };
        let case = forward(DType::FLOATS[rng.random_range(0..3)], groups, &shape)
            .offsets(input_offset, output_offset);
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
    }
}

#[test]
fn a_card_without_clusters_skips_that_step_and_best_does_without() {
    let mut settings = Settings::from_env().unwrap();
    settings.card = Card::generations().remove(0);
    let device = Device::simulator_with(settings).unwrap();
    let too_large_for_a_block = forward(DType::F32, 1, &[1, 4, 128, 128]);
    let skipped = DAY.check(&device, DAY.step("cluster").unwrap(), &too_large_for_a_block).unwrap();
    assert!(
        matches!(skipped, Verdict::Skipped { reason } if reason.contains("no thread-block clusters"))
    );
    assert!(DAY.check(&device, &BEST, &too_large_for_a_block).unwrap().passed());
}

#[test]
fn the_first_three_steps_read_twice_and_the_rest_once() {
    let (device, case) = (
        Device::simulator().unwrap(),
        Case::new("forward-no-parameters", DType::F32, &[1, 32, 32, 32]),
    );
    let (tensor, statistics) = (4 * 32 * 32 * 32, 4 * 2 * 32);
    for (index, step) in DAY.steps().enumerate() {
        assert!(DAY.check(&device, step, &case).unwrap().passed());
        let counts = device.as_simulator().unwrap().take_counts();
        let reads = if index < 3 { 2 } else { 1 };
        assert_eq!(
            (counts.reads.bytes, counts.writes.bytes),
            (reads * tensor, tensor + statistics),
            "{}",
            step.name
        );
    }
}
