//! Every step against the reference, and the traffic that the chapters claim for each.

use std::{fs, path::Path};

use course::{BEST, Case};
use day75::DAY;
use kernel_days::{DType::F16, Device, device::Gpu};
use test_support::{assert_ladder_holds, simulator_of};

use crate::{ampere, backward, forward};

#[test]
fn no_step_fails_an_awkward_case_and_best_takes_them_all() {
    assert_ladder_holds(&DAY, 4);
}

/// It takes many tiles for a warp's lanes to drift apart, if the simulator lets them.
#[test]
fn no_lane_misses_its_turn_in_a_long_ping_pong() {
    let (device, step) = (Device::simulator().unwrap(), DAY.step("6").unwrap());
    let verdict = DAY.check(&device, step, &forward([1, 1, 1, 17, 8192, 8])).unwrap();
    assert!(verdict.passed(), "{verdict:?}");
}

/// Three SMs take many tiles each, and an L2 cache this small splits the heads into sections.
#[test]
fn persistent_blocks_take_every_tile_once_whatever_its_length() {
    let device = simulator_of(Gpu { sms: 3, l2_bytes: 30_000, ..Gpu::h100() });
    let causal = |shape| forward(shape).form("--causal");
    // The second's first tile of queries sees no key, and the third has no room for the next queries.
    for case in [
        causal([1, 5, 5, 270, 270, 8]),
        causal([2, 2, 1, 300, 140, 8]),
        causal([1, 4, 1, 130, 70, 136]),
    ] {
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
    }
}

#[test]
fn runs_of_keys_keep_the_mask_and_the_padding() {
    // The diagonal crosses into the last run. The padded sample ends in an earlier one.
    let case = Case::new("forward", F16, &[1, 1, 1, 20, (1 << 14) + 9, 8]).form("--causal");
    for (device, case) in
        [(Device::from_env().unwrap(), case.clone().with("padding")), (ampere(), case)]
    {
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
    }
}

#[test]
fn runs_of_a_gradient_keep_the_mask_the_padding_and_the_heads() {
    let causal = |shape: [usize; 6]| Case::new("backward", F16, &shape).form("--causal");
    // Two runs of keys, and two of a group's queries, where dk and dv have a launch each or not.
    let long_keys = causal([1, 2, 1, 3, (1 << 14) + 9, 8]);
    for (device, case) in [
        (ampere(), long_keys),
        (ampere(), causal([1, 1030, 1, 2, 3, 136])),
        (Device::from_env().unwrap(), causal([2, 129, 1, 65, 67, 8]).with("padding")),
    ] {
        let verdict = DAY.check(&device, &BEST, &case).unwrap();
        assert!(verdict.passed(), "{case}: {verdict:?}");
    }
}

/// Each head's query has a tile to itself, and every thread reads what was saved for that tile.
#[test]
fn a_large_group_of_lone_queries_is_not_taken_for_an_endless_loop() {
    let verdict = DAY.check(&ampere(), &BEST, &backward([1, 257, 1, 1, 2, 8])).unwrap();
    assert!(verdict.passed(), "{verdict:?}");
}

#[test]
fn every_gpu_can_launch_best_on_the_cases_that_are_timed() {
    let suite = (DAY.suite)();
    let sweep = suite.speed.points.iter().map(|(_, case)| case);
    for case in suite.contests.iter().flat_map(|(_, cases)| cases).chain(sweep) {
        for gpu in Gpu::all() {
            let launches = DAY.rehearse(&gpu, &BEST, case).unwrap();
            assert!(launches.is_some_and(|all| !all.is_empty()), "{case} on the {}", gpu.name);
        }
    }
}

/// The bytes that it reads and writes.
fn traffic(step: &str, case: &Case) -> (u64, u64) {
    let device = Device::simulator().unwrap();
    assert!(DAY.check(&device, DAY.step(step).unwrap(), case).unwrap().passed());
    let counts = device.as_simulator().unwrap().take_counts();
    (counts.reads.bytes, counts.writes.bytes)
}

#[test]
fn from_step_2_on_only_the_results_are_written() {
    let (case, results) = (forward([1, 1, 1, 32, 100, 64]), 32 * (2 * 64 + 4));
    assert_eq!(traffic("1", &case).1, results + 2 * 32 * 100 * 4);
    for step in ["2", "3", "4", "5", "6"] {
        assert_eq!(traffic(step, &case).1, results, "{step}");
    }
}

#[test]
fn step_4_reads_only_the_tiles_that_the_mask_leaves() {
    let (case, tile) = (forward([1, 1, 1, 192, 192, 64]).form("--causal"), 64 * 64 * 2);
    assert_eq!(traffic("3", &case).0, (3 + 2 * 9) * tile);
    assert_eq!(traffic("4", &case).0, (3 + 2 * 6) * tile);
}

#[test]
fn in_decoding_the_heads_of_a_group_share_one_read_of_the_cache() {
    let (case, cache) = (forward([1, 4, 1, 1, 1024, 64]), 2 * 1024 * 64 * 2);
    assert!(traffic("4", &case).0 > 4 * cache);
    assert!((cache..cache + cache / 20).contains(&traffic("best", &case).0));
}

#[test]
fn what_a_step_writes_out_is_what_later_steps_include() {
    let read = |name| fs::read_to_string(Path::new("kernels").join(name)).unwrap();
    for (step, anchor, header) in [
        ("03_tensor_cores.cu", "products", "warp_products.cuh"),
        ("03_tensor_cores.cu", "softmax", "online_softmax.cuh"),
        ("04_causal_tiles.cu", "order", "causal.cuh"),
        ("04_causal_tiles.cu", "hide", "causal.cuh"),
        ("05_warp_groups.cu", "products", "group_products.cuh"),
    ] {
        let text = read(step);
        let (_, rest) = text.split_once(&format!("// ANCHOR: {anchor}\n")).unwrap();
        let (excerpt, _) = rest.split_once("// ANCHOR_END").unwrap();
        assert!(read(header).contains(excerpt), "{header} differs from {step} in its {anchor}");
    }
}
