//! Every step against the reference, with the simulator's detection on when there is no GPU.

use course::{BEST, Case, DLOSS, IGNORED_ROWS, Verdict};
use day71::DAY;
use kernel_days::{DType, Device, device::Gpu};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use test_support::{assert_ladder_holds, oldest_gpu, simulator_of};

fn training(shape: &[usize]) -> Case {
    Case::new("loss-grad", DType::F32, shape)
}

#[test]
fn no_step_fails_an_awkward_case_and_best_takes_them_all() {
    assert_ladder_holds(&DAY, 2);
}

#[test]
fn best_is_right_on_random_shapes_types_and_options() {
    let (device, mut rng) = (Device::from_env().unwrap(), StdRng::seed_from_u64(71));
    let options = [
        ["", "--from-logits", "--from-logits --temperature 2.5", ""],
        ["--beta 0", "--beta 0.001", "--beta 0.7", "--beta 1"],
    ];
    for _ in 0..20 {
        let most_columns = 2 << rng.random_range(0..15);
        let columns = rng.random_range(1..most_columns);
        let shape = [rng.random_range(1..3 + 10_000 / columns), columns];
        let flags = options.map(|choices| *choices.choose(&mut rng).unwrap()).join(" ");
        let case = Case::new("loss-grad", DType::FLOATS[rng.random_range(0..3)], &shape);
        let case = case.flags(flags).spread(*[0.01, 1.0, 2.0].choose(&mut rng).unwrap());
        let case = case.offsets(rng.random_range(0..2), 0).with(IGNORED_ROWS).with(DLOSS);
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
    }
}

#[test]
fn step_3_cures_zeros_and_step_4_a_close_student() {
    let device = Device::from_env().unwrap();
    let (zeros, close) = (training(&[13, 40]).with("zeros"), training(&[13, 40]).spread(0.001));
    for (case, weak, cure) in [(zeros, "2", "3"), (close, "3", "4")] {
        let verdict = |step| DAY.check(&device, DAY.step(step).unwrap(), &case).unwrap();
        assert!([verdict("1"), verdict(weak)].iter().all(|it| matches!(it, Verdict::Weak { .. })));
        assert!(verdict(cure).passed(), "{case}");
    }
}

#[test]
fn a_gpu_without_clusters_takes_long_rows_of_logits_in_chunks() {
    let device = simulator_of(oldest_gpu());
    let case = training(&[2, 50_257]).flags("--from-logits");
    assert!(DAY.check(&device, &BEST, &case).unwrap().passed());
    assert_eq!(device.as_simulator().unwrap().take_counts().launches, 6);
}

#[test]
fn best_keeps_the_logs_of_16_bit_rows_that_leave_room() {
    let keeps = |dtype, columns| {
        let case = Case::new("loss-grad", dtype, &[4096, columns]).flags("--from-logits");
        let requests = DAY.rehearse(&Gpu::h100(), &BEST, &case).unwrap().unwrap();
        requests.into_iter().flat_map(|it| it.kernel).any(|it| it.name.contains("with_kept_logs"))
    };
    assert!(
        [1000, 3985, 50_257, 262_144, 700_000].iter().all(|&columns| keeps(DType::Bf16, columns))
    );
    assert!(!keeps(DType::Bf16, 750_000), "16 blocks of 512 threads keep 88 elements each");
    assert!(!keeps(DType::F32, 1000));
    let widest = Case::new("loss-grad", DType::Bf16, &[1, 700_001]).flags("--from-logits");
    assert!(DAY.check(&Device::from_env().unwrap(), &BEST, &widest).unwrap().passed());
}

#[test]
fn a_lopsided_mixture_of_logits_is_careful_though_its_student_is_far() {
    let device = Device::from_env().unwrap();
    for (dtype, beta) in [(DType::F32, "0.00001"), (DType::Bf16, "0.99999")] {
        let case = Case::new("loss-grad", dtype, &[1, 40]).spread(2.0);
        let case = case.flags(format!("--from-logits --beta {beta}"));
        assert!(DAY.check(&device, &BEST, &case).unwrap().passed(), "{case}");
    }
}

#[test]
fn each_step_reads_as_often_as_its_file_says() {
    let device = Device::simulator().unwrap();
    let passes = DAY.steps().map(|step| {
        let case = training(&[2, 4000]).flags(if step.name > "05" { "--from-logits" } else { "" });
        assert!(DAY.check(&device, step, &case).unwrap().passed(), "{}", step.name);
        device.as_simulator().unwrap().take_counts().reads.bytes / (2 * 4 * 2 * 4000)
    });
    assert_eq!(passes.collect::<Vec<_>>(), [2, 1, 1, 1, 1, 1, 3, 1]);
}
