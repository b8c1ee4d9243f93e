//! Every step against the reference, with the simulator's detection on when there is no GPU.

use course::{BEST, Case, Verdict};
use day73::DAY;
use kernel_days::{DType, Device, device::Gpu};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use test_support::{assert_ladder_holds, simulator_of};

use crate::{matmul, small_hopper};

#[test]
fn no_step_fails_an_awkward_case_and_best_takes_them_all() {
    assert_ladder_holds(&DAY, 2);
}

#[test]
fn best_is_right_on_random_shapes_and_types() {
    let (device, mut rng) = (Device::from_env().unwrap(), StdRng::seed_from_u64(73));
    for _ in 0..10 {
        let shape = [200, 300, 100].map(|most| rng.random_range(1..most));
        let case = Case::new("matmul", DType::FLOATS[rng.random_range(0..3)], &shape);
        let case = case.offsets(rng.random_range(0..2), rng.random_range(0..2));
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
    }
}

#[test]
fn a_persistent_block_takes_one_tile_after_another() {
    let (device, case) = (small_hopper(), matmul([260, 520, 72]));
    for step in ["persistent", "pairs"] {
        let verdict = DAY.check(&device, DAY.step(step).unwrap(), &case).unwrap();
        assert!(verdict.passed(), "{step}: {verdict:?}");
    }
}

#[test]
fn a_tile_may_be_three_boxes_wide() {
    let device = small_hopper();
    for (step, shape) in [("persistent", [128, 384, 72]), ("pairs", [130, 184, 72])] {
        let verdict = DAY.check(&device, DAY.step(step).unwrap(), &matmul(shape)).unwrap();
        assert!(verdict.passed(), "{step}: {verdict:?}");
    }
    let kernels = device.as_simulator().unwrap().kernels();
    assert!(kernels.iter().all(|kernel| format!("{kernel:?}").contains(", 192, ")), "{kernels:?}");
}

#[track_caller]
fn assert_best_takes(kernel: &str, sms: usize, case: &Case) {
    let device = simulator_of(Gpu { sms, ..Gpu::h100() });
    let verdict = DAY.check(&device, &BEST, case).unwrap();
    assert!(verdict.passed(), "{case}: {verdict:?}");
    let kernels = format!("{:?}", device.as_simulator().unwrap().kernels());
    assert!(kernels.contains(kernel), "{case}: {kernels}");
}

#[test]
fn best_shares_a_long_k_among_blocks() {
    assert_best_takes("add_slices", 8, &matmul([3, 5, 7001]));
    assert_best_takes("add_slices", 8, &Case::new("matmul", DType::F32, &[3, 6, 3000]));
}

#[test]
fn a_tile_of_best_need_not_be_whole_boxes_nor_have_all_the_rows() {
    assert_best_takes(", 80, 80, ", 2, &matmul([70, 160, 1024]));
    assert_best_takes(", 288, 128, ", 2, &matmul([256, 288, 1000]));
}

#[test]
fn best_swaps_the_operands_when_a_has_few_rows() {
    assert_best_takes("few_rows", 2, &matmul([7, 40, 1032]));
}

#[test]
fn best_works_out_the_transpose_when_its_tiles_fit_better() {
    assert_best_takes("StoreTransposed", 2, &matmul([139, 250, 1024]));
    assert_best_takes("Scaled", 2, &matmul([139, 251, 1024]));
}

#[test]
fn a_tile_that_moves_up_stores_no_row_twice() {
    let (device, shape) = (small_hopper(), [150, 64, 72]);
    for step in ["persistent", "pairs"] {
        assert!(DAY.check(&device, DAY.step(step).unwrap(), &matmul(shape)).unwrap().passed());
        let written = device.as_simulator().unwrap().take_counts().writes.bytes as usize;
        assert_eq!(written, 2 * shape[0] * shape[1], "{step}");
    }
}

#[test]
fn f32_has_tiles_of_four_heights() {
    for height in [16, 32, 64, 128] {
        let case = Case::new("matmul", DType::F32, &[height - 1, 132, 52]);
        assert_best_takes(&format!(">, {height}, 128, "), 1, &case);
    }
}

#[test]
fn the_tensor_cores_decline_f32_rather_than_round_it() {
    let (device, case) = (small_hopper(), Case::new("matmul", DType::F32, &[8, 8, 8]));
    for step in ["5", "6", "7", "8", "9", "10"] {
        let verdict = DAY.check(&device, DAY.step(step).unwrap(), &case).unwrap();
        assert!(matches!(verdict, Verdict::Skipped { reason } if reason.contains("TF32")));
    }
}

#[test]
fn each_tiled_step_reads_as_often_as_its_file_says() {
    const SIZES: [usize; 3] = [256, 256, 64];
    let device = small_hopper();
    let multiplications_a_read = ["3", "4", "5", "6", "7", "8"].map(|step| {
        assert!(DAY.check(&device, DAY.step(step).unwrap(), &matmul(SIZES)).unwrap().passed());
        let reads = device.as_simulator().unwrap().take_counts().reads.bytes as usize / 2;
        SIZES.iter().product::<usize>() / reads
    });
    assert_eq!(multiplications_a_read, [32 / 2, 128 / 2, 128 / 2, 256 / 3, 256 / 3, 256 / 2]);
}

#[test]
fn a_whole_tile_for_one_long_dot_product_is_not_taken_for_an_endless_loop() {
    let case = Case::new("matmul", DType::F32, &[1, 1, 6000]);
    let verdict = DAY.check(&Device::simulator().unwrap(), &BEST, &case).unwrap();
    assert!(verdict.passed(), "{verdict:?}");
}
