//! Which recorded cases count as stale, and what is said of them.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Expect, checkout, folder, gallery};

const FILE: &str = "book/results/nvidia-h100-80gb-hbm3/day61.json";
const CASE: &str = "day61/forward/bf16/65536x4096";

/// A checkout with day 61's recorded results alone, as `edit` leaves them.
fn recorded_but(edit: impl FnOnce(&mut Value)) -> TempDir {
    let mut results = serde_json::from_slice(&fs::read(checkout().join(FILE)).unwrap()).unwrap();
    edit(&mut results);
    let root = folder();
    fs::create_dir_all(root.path().join(FILE).parent().unwrap()).unwrap();
    fs::create_dir(root.path().join("kernels")).unwrap();
    fs::write(root.path().join("book.toml"), "").unwrap();
    fs::write(root.path().join(FILE), results.to_string()).unwrap();
    root
}

#[test]
#[ignore = "needs NVRTC"]
fn another_launch_or_other_code_makes_only_its_own_case_stale() {
    for part in ["launches", "code"] {
        let root = recorded_but(|results| {
            results["fingerprints"][CASE][part] = json!("older");
            results["kernels_hash"] = json!("older");
            let nvrtc = gallery(&folder(), "doctor").exits(0, &["ok       NVRTC"]);
            let version = nvrtc.split("NVRTC").nth(1).unwrap().split(',').next().unwrap();
            assert_eq!(
                results["versions"]["nvrtc"],
                version.trim(),
                "this takes the recorded NVRTC"
            );
        });
        gallery(&root, "stale 61").exits(0, &["1 of 14 cases are stale", CASE]);
        // The outcome is in the file now.
        gallery(&root, "stale 61").env("KERNEL_DAYS_NVRTC", "none").exits(0, &["1 of 14", CASE]);
    }
}

#[test]
fn new_text_is_not_called_stale_or_fresh_without_a_compiler() {
    let root = recorded_but(|results| results["kernels_hash"] = json!("before a rename"));
    gallery(&root, "stale 61").env("KERNEL_DAYS_NVRTC", "none").exits(2, &["it takes NVRTC 13.0"]);
}

#[test]
fn a_file_without_fingerprints_is_stale_and_stays_as_it_is() {
    let root = recorded_but(|results| {
        results
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key != "properties" && key != "fingerprints");
    });
    let before = fs::read(root.path().join(FILE)).unwrap();
    gallery(&root, "stale 61").exits(0, &["14 of 14 cases are stale"]);
    assert_eq!(fs::read(root.path().join(FILE)).unwrap(), before);
}

#[test]
fn a_sweep_is_listed_apart_from_the_recorded_cases() {
    let root = recorded_but(|_| {});
    let rows = ["best", "limit"].map(|name| json!({"case": "day62/drawn", "impl": name}));
    let sweep = json!({"format": 1, "gpu": "A", "versions": {}, "kernels_hash": "", "rows": rows});
    fs::create_dir_all(root.path().join("book/results/a/sweep-5")).unwrap();
    fs::write(root.path().join("book/results/a/sweep-5/day62.json"), sweep.to_string()).unwrap();
    gallery(&root, "stale 62").exits(0, &["day62's sweep 5 on the A: 1 of 1", "day62/drawn"]);
}

#[test]
fn a_filter_that_matches_no_case_is_refused() {
    gallery(&checkout(), "bench 61 --case nhwc").exits(2, &["no case's name holds 'nhwc'", CASE]);
}

#[test]
fn a_sweep_is_refused_for_a_day_that_has_none() {
    gallery(&checkout(), "bench 01 --sweep").exits(2, &["only these days have a sweep: day62"]);
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_a_sweep_is_timed_and_summed_up() {
    let folder = recorded_but(|_| {});
    let mut sweep =
        gallery(&folder, "bench 62 73 --sweep --count 4 --device cuda --out book/results");
    sweep.exits(0, &["Wrote 4 cases", "sweep-0/day73.json", "the geometric mean is"]);
    gallery(&folder, "stale 62").exits(0, &["day62's sweep 0", "0 of 4 cases are stale"]);
}
