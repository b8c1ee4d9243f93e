//! Every step against the reference, with the simulator's detection on when there is no GPU.

use course::{BEST, Case, Step, Verdict};
use day63::DAY;
use kernel_days::{DType, Device};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use sim::Settings;
use test_support::{assert_ladder_holds, oldest_gpu, simulator_of};

const FORMS: [&str; 4] = ["", "--silu", "--layout nhwc", "--layout nhwc --silu"];

fn forward(dtype: DType, groups: usize, shape: &[usize]) -> Case {
    Case::new("forward", dtype, shape).flags(format!("--groups {groups}"))
}

#[test]
fn no_step_fails_an_awkward_case_and_best_takes_them_all() {
    assert_ladder_holds(&DAY, 4);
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
fn best_is_right_on_random_shapes_forms_types_and_alignments() {
    let (device, mut rng) = (Device::from_env().unwrap(), StdRng::seed_from_u64(63));
    let variants = [
        ["forward", "forward", "forward-no-weight", "forward-no-bias"],
        ["backward", "backward-f32-parameters", "backward-no-parameters", "backward-no-weight"],
    ];
    for _ in 0..50 {
        let groups = rng.random_range(1..5);
        let channels = groups * rng.random_range(1..12);
        let shape =
            [rng.random_range(1..4), channels, rng.random_range(1..40), rng.random_range(1..40)];
        let offsets = [rng.random_range(0..9), rng.random_range(0..9)];
        let [input, output] = [[0, 0], [offsets[0]; 2], offsets][rng.random_range(0..3)];
        let variant = variants.as_flattened()[rng.random_range(0..8)];
        let case = Case::new(variant, DType::FLOATS[rng.random_range(0..3)], &shape)
            .form(FORMS[rng.random_range(0..4)])
            .flags(format!("--groups {groups}"))
            .offsets(input, output);
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
    }
}

#[test]
fn best_takes_channel_counts_that_suit_no_tile() {
    // On the GPU with the least shared memory.
    let device = simulator_of(oldest_gpu());
    for (groups, channels, pixels) in
        [(1021, 1021, 3), (251, 1004, 3), (2, 20_000, 3), (1, 1000, 72)]
    {
        for form in ["--silu", "--layout nhwc"] {
            let case = Case::new("backward", DType::Bf16, &[1, channels, pixels]).form(form);
            let verdict = DAY.check(&device, &BEST, &case.flags(format!("--groups {groups}")));
            assert!(verdict.as_ref().unwrap().passed(), "{groups} {form}: {verdict:?}");
        }
    }
}

/// Small GPUs make small groups huge, so that each schedule meets each pass and layout.
#[test]
fn every_schedule_is_right_in_every_form_and_in_any_order_of_blocks() {
    for (step, schedule, sms, l2_bytes) in [
        ("best", "resident<", 24, 0),
        ("13", "whole_card<", 24, 0),
        ("best", "in_order<", 1, 1 << 22),
        ("best", "summarise<", 1, 0),
    ] {
        for (index, form) in FORMS.into_iter().enumerate() {
            let mut settings = Settings::from_env().unwrap();
            settings.gpu = oldest_gpu();
            (settings.gpu.sms, settings.gpu.l2_bytes) = (sms, l2_bytes);
            settings.schedule_seed = Some(index as u64);
            let device = Device::simulator_with(settings).unwrap();
            let variant = ["forward", "backward", "backward", "forward"][index];
            let case =
                Case::new(variant, DType::F32, &[2, 20, 81, 83]).form(form).flags("--groups 2");
            let verdict = DAY.check(&device, DAY.step(step).unwrap(), &case).unwrap();
            assert!(verdict.passed(), "{schedule} on {case}: {verdict:?}");
            let kernels = format!("{:?}", device.as_simulator().unwrap().kernels());
            let pass = if case.is_backward() { "Backward" } else { "Forward" };
            let silu = if form.contains("--silu") { "Silu" } else { "" };
            assert!(kernels.contains(&format!("{schedule}{silu}{pass}")), "{case}: {kernels}");
        }
    }
}

/// With channels last a thread's vector then reaches into 1 to 8 groups. One group of 48 channels
/// spans several channel tiles in either layout.
#[test]
fn tiles_stay_resident_for_groups_of_any_width() {
    let mut gpu = oldest_gpu();
    gpu.sms = 10;
    for (index, (groups, channels, form)) in
        [(16, 16, 2), (16, 48, 3), (8, 32, 2), (4, 40, 3), (1, 144, 2), (1, 48, 1)]
            .iter()
            .enumerate()
    {
        let device = simulator_of(gpu.clone());
        let case =
            Case::new(["forward", "backward"][index % 2], DType::Bf16, &[2, *channels, 2100]);
        let case = case.form(FORMS[*form]).flags(format!("--groups {groups}")).around(20.0);
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
        let kernels = format!("{:?}", device.as_simulator().unwrap().kernels());
        assert!(kernels.contains("resident<"), "{case}: {kernels}");
    }
}

#[test]
fn threads_keep_to_small_groups_from_sample_to_sample() {
    let mut gpu = oldest_gpu();
    gpu.sms = 1;
    let shapes = [
        (8, &[150, 80][..]),
        (2, &[70, 128]),
        (1, &[9, 600]),
        (1, &[7, 1288]),
        (3, &[40, 6, 3, 3]),
    ];
    for (groups, shape) in shapes {
        for (variant, form) in [("forward", "--silu"), ("backward", ""), ("backward", "--silu")] {
            let (device, case) =
                (simulator_of(gpu.clone()), Case::new(variant, DType::Bf16, shape));
            let case = case.form(form).flags(format!("--groups {groups}"));
            let verdict = DAY.check(&device, &BEST, &case).unwrap();
            assert!(verdict.passed(), "{case}: {verdict:?}");
            let kernels = format!("{:?}", device.as_simulator().unwrap().kernels());
            assert!(kernels.contains(&format!("{variant}<")), "{case}: {kernels}");
        }
    }
}

#[test]
fn a_gpu_without_clusters_skips_that_step_and_best_does_without() {
    let device = simulator_of(oldest_gpu());
    let too_large_for_a_block = forward(DType::F32, 1, &[1, 4, 128, 128]);
    let skipped = DAY.check(&device, DAY.step("cluster").unwrap(), &too_large_for_a_block).unwrap();
    assert!(
        matches!(skipped, Verdict::Skipped { reason } if reason.contains("no thread-block clusters"))
    );
    assert!(DAY.check(&device, &BEST, &too_large_for_a_block).unwrap().passed());
}

#[test]
fn each_step_reads_as_often_as_its_file_says() {
    let device = Device::simulator().unwrap();
    let passes = |step: &Step, case: &Case| {
        assert!(DAY.check(&device, step, case).unwrap().passed(), "{}", step.name);
        let counts = device.as_simulator().unwrap().take_counts();
        [counts.reads, counts.writes].map(|traffic| traffic.bytes / (4 * 32 * 32 * 32))
    };
    let forward = Case::new("forward-no-parameters", DType::F32, &[1, 32, 32, 32]);
    for (step, reads) in DAY.steps().zip([2, 2, 2, 1, 1, 1, 1, 2, 2, 1, 1, 1, 1, 1]) {
        assert_eq!(passes(step, &forward), [reads, 1], "{}", step.name);
    }
    for form in FORMS {
        let backward = Case::new("backward", DType::F32, &forward.shape).form(form);
        assert_eq!(passes(&BEST, &backward), [2, 1], "{backward}");
    }
}
