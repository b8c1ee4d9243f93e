//! Every step against the reference, with the simulator's detection on when there is no GPU.

use course::{Case, DLOSS, IGNORED_ROWS, Verdict};
use day74::DAY;
use kernel_days::{
    DType::{self, Bf16},
    Device,
    device::Gpu,
};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use sim::Settings;
use test_support::{assert_ladder_holds, oldest_gpu, plant, simulator_of};

use crate::without_cublas;

fn training(shape: [usize; 3]) -> Case {
    Case::new("loss-grad", Bf16, &shape)
}

#[track_caller]
fn assert_passes(device: &Device, step: &str, case: &Case) {
    let verdict = DAY.check(device, DAY.step(step).unwrap(), case).unwrap();
    assert!(verdict.passed(), "{step} on {case} on the {}: {verdict:?}", device.gpu().name);
}

#[test]
fn x_is_scaled_for_f16_only_if_a_gradient_is_made_from_it() {
    let scales_x = |flags| {
        let case = Case::new("loss-grad", DType::F16, &[512, 64, 1024]).flags(flags);
        let requests = DAY.rehearse(&Gpu::h100(), &course::BEST, &case).unwrap().unwrap();
        requests.into_iter().flat_map(|it| it.kernel).any(|it| it.name.starts_with("scale_x"))
    };
    assert!(scales_x("") && !scales_x("--no-dweight"));
}

#[test]
fn no_step_fails_an_awkward_case_and_best_takes_them_all() {
    assert_ladder_holds(&DAY, 2);
}

#[test]
fn best_is_right_on_random_shapes_types_and_options() {
    let (device, mut rng) = (Device::from_env().unwrap(), StdRng::seed_from_u64(74));
    let options = [
        ["", "--dweight-dtype weight", "--loss-only"],
        ["", "", "--weight-layout in-out"],
        ["", "", "--workspace-mib 0.02"],
        ["", "--reduction sum", "--reduction none"],
        ["", "", "--label-smoothing 0.3"],
        ["", "", "--softcap 2"],
        ["", "", "--z-loss 0.1"],
    ];
    for _ in 0..10 {
        let shape = [40, 80, 600].map(|most| rng.random_range(1..most));
        let flags = options.map(|choices| *choices.choose(&mut rng).unwrap()).join(" ");
        let case = Case::new("loss-grad", DType::FLOATS[rng.random_range(0..3)], &shape);
        let case = case.flags(flags).offsets(rng.random_range(0..2), rng.random_range(0..2));
        assert_passes(&device, "best", &case.with(IGNORED_ROWS).with(DLOSS));
    }
}

#[test]
fn without_cublas_best_and_the_fused_steps_work_on_every_generation() {
    // More than one tile of tokens, and a last strip that is nearly empty.
    let case = training([130, 8, 260]).with("bias").with(IGNORED_ROWS);
    for device in Gpu::generations().into_iter().take(3).map(without_cublas) {
        assert_passes(&device, "best", &case);
        assert_passes(&device, "5", &case.clone().flags("--loss-only"));
        assert_passes(&device, "6", &case);
        let verdict = DAY.check(&device, DAY.step("2").unwrap(), &case).unwrap();
        assert!(matches!(verdict, Verdict::Skipped { reason } if reason.contains("cuBLAS")));
    }
}

#[test]
fn the_fused_steps_take_extreme_logits_and_leave_the_options_to_best() {
    let (device, case) = (Device::from_env().unwrap(), training([6, 16, 300]).with("bias"));
    for (step, flags) in [("5", "--loss-only"), ("6", "")] {
        for (mean, spread) in [(1e5, 1.0), (37.0, 0.25), (-100.0, 64.0)] {
            let case = case.clone().flags(format!("{flags} --reduction none"));
            assert_passes(&device, step, &case.around(mean).spread(spread));
        }
        let capped = case.clone().flags(format!("{flags} --softcap 2"));
        let verdict = DAY.check(&device, DAY.step(step).unwrap(), &capped).unwrap();
        assert!(matches!(verdict, Verdict::Skipped { reason } if reason.contains("plain loss")));
    }
}

#[test]
fn best_rescales_f16_and_smoothed_rows_of_several_chunks_and_of_listed_tokens() {
    for (dtype, flags) in [(DType::F16, "--softcap 9"), (DType::Bf16, "--label-smoothing 0.4")] {
        for shape in [[2, 8, 16_400], [270, 8, 20]] {
            let device = Device::simulator().unwrap();
            let case = Case::new("loss-grad", dtype, &shape).flags(flags).spread(6.0);
            assert_passes(&device, "best", &case.with("bias").with(IGNORED_ROWS));
            let kernels = format!("{:?}", device.as_simulator().unwrap().kernels());
            assert!(kernels.contains("rescaled.cu"), "{kernels}");
        }
    }
}

#[track_caller]
fn assert_best_takes(kernel: &str, case: &Case) {
    let device = simulator_of(Gpu { sms: 2, ..Gpu::h100() });
    assert_passes(&device, "best", &case.clone().with("bias"));
    let kernels = format!("{:?}", device.as_simulator().unwrap().kernels());
    assert!(kernels.contains(kernel), "{case}: {kernels}");
}

#[test]
fn warp_groups_take_turns_over_tiles_that_move_up_or_lie_past_the_last_class() {
    // Three rounds a tile, so that the turns begin at different stages of the ring.
    assert_best_takes("ping_pong<", &training([150, 136, 800]));
    // The largest ring, which leaves no gap for the turns' mbarriers.
    assert_best_takes("ping_pong<", &training([60, 8, 400]));
    assert_best_takes("ping_pong<", &training([70, 8, 1000]).flags("--loss-only"));
    assert_best_takes("ping_pong<", &Case::new("loss-grad", DType::F16, &[130, 8, 400]));
}

#[test]
fn a_long_or_transposed_weight_keeps_the_wider_tiles() {
    assert_best_takes("persistent<", &training([3, 3072, 20]).flags("--softcap 3"));
    assert_best_takes("persistent<", &training([130, 8, 264]).flags("--weight-layout in-out"));
}

#[test]
fn fusing_takes_the_logits_out_of_the_traffic() {
    const SHAPE: [usize; 3] = [64, 8, 1024];
    let device = Device::simulator().unwrap();
    let times_written = |step, flags| {
        assert_passes(&device, step, &training(SHAPE).flags(flags));
        let written = device.as_simulator().unwrap().take_counts().writes.bytes as usize;
        written / (2 * SHAPE[0] * SHAPE[2])
    };
    // In f32 they count twice.
    assert_eq!([times_written("4", "--loss-only"), times_written("5", "--loss-only")], [2, 0]);
    assert_eq!([times_written("4", ""), times_written("6", "")], [3, 1]);
    // With smoothing the exponentials are written, and then the gradient in their place.
    assert_eq!(times_written("best", "--label-smoothing 0.1"), 2);
}

#[test]
fn the_reference_for_large_jobs_agrees_too() {
    // Past 2^31 multiplications it takes its logits from the device.
    let mut settings = Settings::from_env().unwrap();
    settings.limit *= 4;
    assert_passes(&Device::simulator_with(settings).unwrap(), "4", &training([512, 1024, 4200]));
}

#[test]
fn the_allowance_for_rounding_hides_no_real_mistake() {
    let case = training([5, 8, 520]).with("bias").around(-26.5);
    for (right, wrong) in
        [(".max != level;", ".max > level;"), ("= scale * factor;", "= 1.05f * scale * factor;")]
    {
        let mut device = Device::simulator().unwrap();
        plant(&mut device, DAY.folder.file("06_exponentials.cu"), right, wrong);
        let verdict = DAY.check(&device, DAY.step("6").unwrap(), &case).unwrap();
        assert!(matches!(verdict, Verdict::Failed { error: Some(_), .. }), "{wrong}: {verdict:?}");
    }
}

#[test]
fn the_checker_refuses_rounded_logits_and_gradients_that_underflow() {
    const BIAS: &str = "logits.item[e] += bias[i + e];";
    let wide = training([6, 16, 300]).spread(30.0);
    let half = |case: Case| Case::new("loss-grad", DType::F16, &case.shape).spread(case.spread);
    for (step, case, right, wrong) in [
        (
            "4",
            wide.clone().with("bias"),
            BIAS,
            "logits.item[e] = float(bf16(logits.item[e])) + bias[i + e];",
        ),
        (
            "4",
            half(wide).with("bias"),
            BIAS,
            "logits.item[e] = float(f16(logits.item[e])) + bias[i + e];",
        ),
        (
            "4",
            training([6, 16, 300]).with("bias").around(100.0),
            BIAS,
            "logits.item[e] += float(bf16(bias[i + e]));",
        ),
        (
            "6",
            training([3, 8, 300]).with("bias").around(34.0).with("tiny dloss"),
            "scale == 0 ||",
            "true ||",
        ),
    ] {
        let (mut device, step) = (Device::simulator().unwrap(), DAY.step(step).unwrap());
        assert_passes(&device, step.name, &case);
        let file =
            if right == BIAS { DAY.folder.file("02_library.cu") } else { step.file().unwrap() };
        plant(&mut device, file, right, wrong);
        let verdict = DAY.check(&device, step, &case).unwrap();
        assert!(matches!(verdict, Verdict::Failed { error: Some(_), .. }), "{wrong}: {verdict:?}");
    }
}

#[test]
fn rows_of_logits_that_need_a_cluster_or_chunks() {
    for gpu in [oldest_gpu(), Gpu::h100()] {
        let device = simulator_of(gpu);
        for (dtype, flags) in [(DType::F16, "--label-smoothing 0.2"), (Bf16, "--loss-only")] {
            let case = Case::new("loss-grad", dtype, &[3, 2, 41_003]).flags(flags).spread(8.0);
            assert_passes(&device, "3", &case.with("bias").with(IGNORED_ROWS));
        }
    }
}
