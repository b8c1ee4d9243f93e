//! `gallery plot` with a reader's own GPU beside the recorded one.

use std::fs;

use serde_json::{Value, json};

use crate::{Expect, checkout, folder, gallery};

const RECORDED: &str = "book/results/nvidia-h100-80gb-hbm3/day61.json";
const MANY_ROWS: &str = "day61/forward/bf16/65536x4096";
const LONG_ROWS: &str = "day61/forward/bf16/2048x131072";

/// The recorded results with fixed times on one case, so that the test outlives a new recording.
fn with_times(milliseconds: [f64; 5]) -> Value {
    let names =
        ["01_thread_per_row", "02_thread_per_element", "04_atomic_per_block", "best", "limit"];
    let recorded = fs::read(checkout().join(RECORDED)).unwrap();
    let mut results: Value = serde_json::from_slice(&recorded).unwrap();
    for (name, median) in names.into_iter().zip(milliseconds) {
        let mut rows = results["rows"].as_array_mut().unwrap().iter_mut();
        let row = rows.find(|row| row["case"] == MANY_ROWS && row["impl"] == name).unwrap();
        row["median_ms"] = json!(median);
    }
    results
}

/// A made-up GPU. On one case step 2 overtakes step 1, and `best` falls behind step 4. The other
/// is shrunk, and lacks step 3.
fn made_up() -> Value {
    let mut results = with_times([7.5, 5.0, 0.8, 1.6, 0.35]);
    results["gpu"] = json!("../Tiny <b>GPU</b>\u{1b}");
    results["versions"]["<b>"] = json!("{{#include ../README.md}}");
    results["fingerprints"][MANY_ROWS]["launches"] = json!("with other blocks");
    let rows = results["rows"].as_array_mut().unwrap();
    rows.retain(|row| row["case"] != LONG_ROWS || row["impl"] != "03_atomic_per_warp");
    for row in rows {
        if row["case"] == MANY_ROWS && row["impl"] == "peer:liger" {
            row["impl"] = json!("peer:<b>\u{1}");
        } else if row["case"] == LONG_ROWS {
            row["stands_for"] = row["case"].take();
            row["case"] = json!("day61/forward/bf16/512x131072");
        }
    }
    results
}

#[test]
fn it_shows_both_gpus_and_says_where_they_differ() {
    let root = folder();
    let write = |name: &str, text: &str| {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    };
    let mine = made_up().to_string();
    ["book.toml", "kernels/none", "book/pictures.toml"].iter().for_each(|name| write(name, ""));
    write(RECORDED, &with_times([7.5, 20.0, 0.8, 0.8, 0.35]).to_string());
    write("book/results/mine/day61.json", &mine);

    let notes = [
        "02_thread_per_element is 1.50 times as fast as 01_thread_per_row",
        "04_atomic_per_block is 2.00 times as fast as best, and not level",
        "there was room only for day61/forward/bf16/512x131072",
        "nothing timed 03_atomic_per_warp",
    ];
    gallery(&root, "plot").exits(0, &[&notes[..], &["from other kernel code"]].concat());
    let read =
        |name: &str| fs::read_to_string(root.path().join("book/generated").join(name)).unwrap();
    let (gpus, times) = (read("cards.md"), read("day61/times.md"));
    assert!(notes.iter().all(|note| gpus.contains(note)), "{gpus}");
    assert!(gpus.contains(" of 14 cases from other kernel code than today's"), "{gpus}");
    assert!(gpus.contains("| forward/bf16/512x131072 |"), "{gpus}");
    assert!(times.contains("| 5.00 ms, 7% |") && times.contains(", shrunk |"), "{times}");
    let plot = read("day61/tiny-b-gpu-b/beside.svg");
    assert!(plot.contains("Tiny &lt;b&gt;GPU") && plot.contains("NVIDIA H100"));
    let bars = read("day61/tiny-b-gpu-b/forward-bf16-65536x4096.svg");
    for text in [gpus, times, plot, bars] {
        assert!(["<b>", "{{#", "\u{1}", "\u{1b}"].iter().all(|it| !text.contains(it)), "{text}");
    }

    write("book/results/copy/day61.json", &mine);
    gallery(&root, "plot").exits(2, &["a second file for one GPU"]);
}
