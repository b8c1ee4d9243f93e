//! `gallery check` on a GPU: under NVIDIA's tools, and as a lesser machine.

use std::{process::Command, thread};

use crate::{Expect, folder, gallery};

/// Has `test` take each day's command, all at once.
fn for_each_day(args: &str, test: impl Fn(Command) + Sync) {
    let folder = folder();
    thread::scope(|scope| {
        for day in ::gallery::DAYS.iter().map(|day| day.name) {
            let check = gallery(&folder, &format!("check {day} --small --device cuda {args}"));
            scope.spawn(|| test(check));
        }
    });
}

fn is_clean_under(tool: &str, summary: &str) {
    for_each_day("", |check| {
        let mut command = Command::new("compute-sanitizer");
        command.args(["--tool", tool, "--report-api-errors", "no"]);
        command.arg(check.get_program()).args(check.get_args()).exits(0, &[" cases on ", summary]);
    });
}

#[test]
#[ignore = "needs a GPU, and compute-sanitizer"]
fn memcheck_is_clean() {
    is_clean_under("memcheck", "ERROR SUMMARY: 0 errors");
}

#[test]
#[ignore = "needs a GPU, and compute-sanitizer"]
fn racecheck_is_clean() {
    is_clean_under("racecheck", "SUMMARY: 0 hazards");
}

#[test]
#[ignore = "needs a GPU of sm_80 or later"]
fn best_is_right_as_an_older_gpu() {
    for gpu in ["T4", "A100"] {
        for_each_day("--step best", |mut check| {
            check.env("KERNEL_DAYS_CARD", gpu).exits(0, &[&format!(" as {gpu}")]);
        });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn without_cublas_only_the_steps_that_teach_it_are_skipped() {
    let folder = folder();
    let mut check = gallery(&folder, "check 73 74 --small --device cuda");
    check.env("KERNEL_DAYS_CUBLAS", "nowhere").exits(0, &["02_library skipped", "no cuBLAS"]);
}
