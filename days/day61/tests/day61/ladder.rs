//! Every step against the reference, with the simulator's detection on when there is no GPU.

use std::collections::HashSet;

use course::{BEST, Case, Verdict};
use day61::DAY;
use kernel_days::{DType, Device};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use sim::Settings;

#[test]
fn every_step_passes_every_awkward_case() {
    let device = Device::from_env().unwrap();
    for case in DAY.awkward_cases() {
        for step in DAY.steps() {
            let verdict = DAY.check(&device, step, &case).unwrap();
            assert!(verdict.passed(), "{} on {case}: {verdict:?}", step.name);
        }
    }
}

#[test]
fn best_is_right_on_random_shapes_types_and_alignments() {
    let (device, mut rng) = (Device::from_env().unwrap(), StdRng::seed_from_u64(61));
    for _ in 0..100 {
        let most_columns = 2 << rng.random_range(0..14);
        let shape = [rng.random_range(1..6), rng.random_range(1..most_columns)];
        let case = Case::new("forward", DType::FLOATS[rng.random_range(0..3)], &shape)
            .offsets(rng.random_range(0..9), rng.random_range(0..9))
            .around(rng.random_range(-300.0..300.0));
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
    }
}

#[test]
fn a_long_chain_of_additions_is_weak_and_a_block_cures_it() {
    let (device, case) =
        (Device::from_env().unwrap(), Case::new("forward", DType::F32, &[1 << 20]));
    let verdict = |step| DAY.check(&device, DAY.step(step).unwrap(), &case).unwrap();
    assert!(matches!(verdict("1"), Verdict::Weak { error, .. } if error > 1e-5));
    assert!(matches!(verdict("4"), Verdict::Passed { error } if error < 1e-6));
}

#[test]
fn the_order_of_the_blocks_changes_the_last_bits() {
    let row: Vec<f32> = (0..60_000u16).map(|index| 5.0 * (f32::from(index) / 3e3).sin()).collect();
    let first_value = |seed| {
        let mut settings = Settings::from_env().unwrap();
        settings.schedule_seed = Some(seed);
        crate::softmax(&Device::simulator_with(settings).unwrap(), &row)[0].to_bits()
    };
    assert!((0..8).map(first_value).collect::<HashSet<_>>().len() > 1);
}

#[test]
fn each_step_makes_far_fewer_atomics_than_the_one_before() {
    let (device, case) =
        (Device::simulator().unwrap(), Case::new("forward", DType::F32, &[4, 4096]));
    let [element, warp, block] = ["2", "3", "4"].map(|step| {
        assert!(DAY.check(&device, DAY.step(step).unwrap(), &case).unwrap().passed());
        device.as_simulator().unwrap().take_counts().atomics
    });
    assert!(element >= 4 * 4096 && element > 16 * warp && warp > 16 * block);
}
