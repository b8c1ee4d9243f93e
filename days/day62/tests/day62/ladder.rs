//! Every step against the reference, with the simulator's detection on when there is no GPU.

use course::{BEST, Case};
use day62::DAY;
use kernel_days::{DType, Device};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use test_support::{assert_ladder_holds, oldest_gpu, simulator_of};

#[test]
fn no_step_fails_an_awkward_case_and_best_takes_them_all() {
    assert_ladder_holds(&DAY, 4);
}

#[test]
fn best_is_right_on_random_shapes_types_and_alignments() {
    let (device, mut rng) = (Device::from_env().unwrap(), StdRng::seed_from_u64(62));
    for _ in 0..60 {
        let most_columns = 2 << rng.random_range(0..16);
        let columns = rng.random_range(1..most_columns) * [1, 1, 8][rng.random_range(0..3)];
        let shape = [rng.random_range(1..2 + 20_000 / columns), columns];
        let offsets = [rng.random_range(0..9), rng.random_range(0..9)];
        let [input, output] = [[0, 0], [offsets[0]; 2], offsets][rng.random_range(0..3)];
        let variant = if rng.random() { "forward" } else { "backward" };
        let case = Case::new(variant, DType::FLOATS[rng.random_range(0..3)], &shape)
            .form(if rng.random() { "--log" } else { "" })
            .offsets(input, output);
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
    }
}

#[test]
fn a_gpu_without_clusters_takes_a_long_row_in_chunks() {
    let device = simulator_of(oldest_gpu());
    for variant in ["forward", "backward"] {
        let case = Case::new(variant, DType::F32, &[2, 50_257]);
        assert!(DAY.check(&device, &BEST, &case).unwrap().passed());
        assert_eq!(device.as_simulator().unwrap().take_counts().launches, 3);
    }
}

#[test]
fn each_step_reads_as_often_as_its_file_says() {
    let (device, case) = (Device::simulator().unwrap(), Case::new("forward", DType::F32, &[8, 96]));
    let passes = DAY.steps().map(|step| {
        assert!(DAY.check(&device, step, &case).unwrap().passed(), "{}", step.name);
        device.as_simulator().unwrap().take_counts().reads.bytes / (4 * 8 * 96)
    });
    assert_eq!(passes.collect::<Vec<_>>(), [3, 3, 2, 1, 1, 1, 1, 1, 1, 2, 1]);
}

#[test]
fn a_length_of_1000_takes_125_threads() {
    let device = Device::simulator().unwrap();
    for dtype in [DType::F32, DType::Bf16] {
        let case = Case::new("forward", dtype, &[1, 1000]);
        assert!(DAY.check(&device, DAY.step("4").unwrap(), &case).unwrap().passed());
    }
    let kernels = device.as_simulator().unwrap().kernels();
    assert!(kernels.iter().all(|kernel| format!("{kernel:?}").contains("1000, 125,")));
}

#[test]
fn an_odd_length_keeps_full_vectors() {
    let device = Device::simulator().unwrap();
    let case = Case::new("forward", DType::Bf16, &[2, 50_257]);
    assert!(DAY.check(&device, &BEST, &case).unwrap().passed());
    let reads = device.as_simulator().unwrap().take_counts().reads;
    assert!(reads.bytes / reads.requests > 480, "{reads:?}");
}
