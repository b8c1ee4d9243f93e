//! Every step against the reference, with the simulator's detection on when there is no GPU.

use course::{BEST, Case, DLOSS, IGNORED_ROWS, Verdict};
use day72::DAY;
use kernel_days::{DType, Device, device::Gpu};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use test_support::{assert_ladder_holds, oldest_gpu, simulator_of};

fn training(shape: &[usize]) -> Case {
    Case::new("loss-grad", DType::F32, shape)
}

#[test]
fn no_step_fails_an_awkward_case_and_best_takes_them_all() {
    assert_ladder_holds(&DAY, 4);
}

#[test]
fn best_is_right_on_random_shapes_types_and_options() {
    let (device, mut rng) = (Device::from_env().unwrap(), StdRng::seed_from_u64(72));
    let options = [
        ["", "--in-place", "--loss-only"],
        ["", "--reduction sum", "--reduction none"],
        ["", "", "--label-smoothing 0.3"],
        ["", "", "--softcap 2"],
        ["", "", "--z-loss 0.1"],
    ];
    for _ in 0..20 {
        let most_columns = 2 << rng.random_range(0..16);
        let columns = rng.random_range(1..most_columns);
        let shape = [rng.random_range(1..3 + 10_000 / columns), columns];
        let flags = options.map(|choices| *choices.choose(&mut rng).unwrap()).join(" ");
        let case = Case::new("loss-grad", DType::FLOATS[rng.random_range(0..3)], &shape);
        let case =
            case.flags(flags).offsets(rng.random_range(0..2), 0).with(IGNORED_ROWS).with(DLOSS);
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
    }
}

#[test]
fn the_first_step_underflows_and_the_second_does_not() {
    let (device, case) = (Device::from_env().unwrap(), training(&[13, 40]).spread(80.0));
    let verdict = |step| DAY.check(&device, DAY.step(step).unwrap(), &case).unwrap();
    assert!(matches!(verdict("1"), Verdict::Weak { reason, .. } if reason.contains("is inf")));
    assert!(verdict("2").passed());
}

#[test]
fn so_many_rows_that_counting_and_adding_take_two_levels() {
    let (device, case) = (Device::from_env().unwrap(), training(&[17_000, 2]).with(IGNORED_ROWS));
    assert!(DAY.check(&device, &BEST, &case).unwrap().passed());
}

#[test]
fn a_gpu_without_clusters_takes_a_long_row_in_chunks() {
    let device = simulator_of(oldest_gpu());
    let case = training(&[2, 50_257]).flags("--in-place --label-smoothing 0.1 --softcap 4");
    assert!(DAY.check(&device, &BEST, &case).unwrap().passed());
    assert_eq!(device.as_simulator().unwrap().take_counts().launches, 5);
}

#[test]
fn the_loss_alone_of_many_long_rows_goes_in_chunks() {
    let mut gpu = Gpu::h100();
    gpu.sms = 2;
    let device = simulator_of(gpu);
    let launches = |shape: [usize; 2], flags| {
        assert!(DAY.check(&device, &BEST, &training(&shape).flags(flags)).unwrap().passed());
        device.as_simulator().unwrap().take_counts().launches
    };
    let on_chip = launches([2, 41_000], "");
    assert_eq!(launches([2, 41_000], "--loss-only"), on_chip + 1);
    assert_eq!(launches([1, 41_000], "--loss-only"), on_chip);
    assert_eq!(launches([2, 40_000], "--loss-only"), on_chip);
}

#[test]
fn best_keeps_each_tanh_of_a_long_row_in_shared_memory() {
    let device = Device::from_env().unwrap();
    let capped = |dtype, flags| {
        Case::new("loss-grad", dtype, &[2, 70_001]).flags(format!("--softcap 3 {flags}"))
    };
    // In whole vectors with a head and a tail, and element by element.
    for case in [
        capped(DType::Bf16, "--in-place").with(DLOSS),
        capped(DType::F16, "--label-smoothing 0.1 --z-loss 0.1").offsets(1, 0).with(IGNORED_ROWS),
    ] {
        let requests = DAY.rehearse(&Gpu::h100(), &BEST, &case).unwrap().unwrap();
        let mut kernels = requests.into_iter().flat_map(|it| it.kernel);
        assert!(kernels.any(|it| it.name.contains("with_kept_tanh")), "{case}");
        assert!(DAY.check(&device, &BEST, &case).unwrap().passed(), "{case}");
    }
}

/// It reads the logits before it waits, so whatever wrote them must have ended by then.
#[test]
fn best_starts_early_only_after_a_count_that_did_not() {
    for case in [
        training(&[17_000, 21]),
        training(&[8, 1000]).flags("--reduction none").with(DLOSS),
        Case::new("loss-grad", DType::Bf16, &[8, 1000]).flags("--softcap 3"),
    ] {
        let mut requests = DAY.rehearse(&Gpu::h100(), &BEST, &case).unwrap().unwrap();
        requests.retain(|it| !it.words.starts_with("scratch"));
        let name = |index: usize| requests[index].kernel.as_ref().map_or("", |it| &it.name);
        let is_early = |index: usize| requests[index].words.contains(" early ");
        let main = (0..).find(|&index| name(index).contains("Options")).unwrap();
        let last_in_turn = (0..=main).rfind(|&index| !is_early(index)).unwrap();
        assert!(name(last_in_turn).starts_with("count_rows"), "{case}");
    }
}

#[test]
fn each_step_reads_as_often_as_its_file_says() {
    let (device, case) = (Device::simulator().unwrap(), training(&[2, 4000]));
    let passes = DAY.steps().map(|step| {
        assert!(DAY.check(&device, step, &case).unwrap().passed(), "{}", step.name);
        device.as_simulator().unwrap().take_counts().reads.bytes / (4 * 2 * 4000)
    });
    assert_eq!(passes.collect::<Vec<_>>(), [3, 2, 2, 1, 1, 2, 1]);
}
