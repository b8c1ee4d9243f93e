//! The simulator beside NVIDIA's tools. Each test runs this program again under a tool, with one
//! job named in the environment, and the second writes the table that the manual shows.

use std::{env, fs, process::Command, thread};

use course::Case;
use kernel_days::{DType, Device};

use crate::{counts, simulator, specimens, with_kernels};

const JOB: &str = "KERNEL_DAYS_TOOL_JOB";

/// Each of compute-sanitizer's tools, the specimens that it catches, and those of its kind that it
/// cannot see. It must find every twin clean.
#[rustfmt::skip]
const TOOLS: &[(&str, &[&str], &[&str])] = &[
    (
        "racecheck",
        &["missing_barrier", "tile_reused", "lockstep", "half_warp", "struct_in_call",
          "cluster_exchange", "cluster_start", "cluster_exit", "copy_not_awaited"],
        &["fence_as_barrier", "flag_without_fence", "narrow_fence", "counter_without_lock",
          "read_beside_atomic"],
    ),
    (
        "memcheck",
        &["past_the_end", "before_the_start", "dynamic_overrun", "null_pointer",
          "misaligned_vector", "misaligned_pack"],
        &["shared_overrun", "local_overrun", "write_to_input"],
    ),
    ("initcheck", &["unwritten_global"], &["unwritten_shared"]),
    ("synccheck", &["two_barriers", "mask_omits_caller"], &[]),
];

/// Its name in the table; and a kernel of `patterns.cu` with its stride and offset, or a step of
/// day 63 with its image's side.
type Profiled = (&'static str, &'static str, i32, i32);

const PROFILED: &[Profiled] = &[
    ("Coalesced floats", "gather<float>", 1, 0),
    ("Offset by one element", "gather<float>", 1, 1),
    ("Reads with stride 2", "gather<float>", 2, 0),
    ("Reads with stride 32", "gather<float>", 32, 0),
    ("Coalesced `float4`", "gather<float4>", 1, 0),
    ("Writes with stride 5", "scatter<float>", 5, 0),
    ("Step 1", "01_block_per_group", 64, 0),
    ("Step 3", "03_wide_access", 64, 0),
    ("Step 4", "04_one_read", 64, 0),
    ("Step 6", "06_registers_too", 64, 0),
    ("Step 7, 1x64x63x63", "07_ragged_ends", 63, 0),
    ("A ragged loop", "ragged_loop<1>", 1938, 0),
];

/// Kernels whose compiled form makes more requests than their source does.
const RESHAPED: &[Profiled] = &[
    ("The same, unrolled by 4", "ragged_loop<4>", 1938, 0),
    ("Step 3, 1x64x63x63", "03_wide_access", 63, 0),
];

const TABLE: &str = "book/recorded/sectors.md";

fn gpu() -> Device {
    with_kernels(Device::cuda(0).unwrap())
}

/// What the tool prints while `test` does `job` under it.
fn under(tool: &[&str], test: &str, job: &str) -> String {
    let mut command = Command::new(tool[0]);
    command.args(&tool[1..]).arg(env::current_exe().unwrap()).args(["--ignored", test]);
    let output = command.env(JOB, job).env("KERNEL_DAYS_NO_POISON", "1").output().unwrap();
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
#[ignore = "needs a GPU with clusters, and compute-sanitizer"]
fn compute_sanitizer_agrees() {
    if let Ok(job) = env::var(JOB) {
        let (name, broken) = job.split_once(' ').unwrap();
        let specimen = specimens::all().find(|specimen| specimen.name == name).unwrap();
        let answer = specimen.run(&gpu(), broken == "true");
        return assert!(broken == "true" || answer.unwrap() == specimen.answer);
    }
    let mut disagreements = Vec::new();
    for (tool, seen, unseen) in TOOLS {
        let is_clean = |name: &str, broken: bool| {
            let command = ["compute-sanitizer", "--tool", tool, "--report-api-errors", "no"];
            let log = under(&command, "compute_sanitizer_agrees", &format!("{name} {broken}"));
            assert!(log.contains("SUMMARY") && (broken || log.contains("1 passed")), "{log}");
            log.contains("SUMMARY: 0 ")
        };
        thread::scope(|scope| {
            let runs: Vec<_> = seen
                .iter()
                .chain(*unseen)
                .map(|name| scope.spawn(|| (*name, !is_clean(name, true), is_clean(name, false))))
                .collect();
            for (name, caught, twin_is_clean) in runs.into_iter().map(|run| run.join().unwrap()) {
                println!("{tool} {name}: caught {caught}, twin clean {twin_is_clean}");
                disagreements
                    .extend((caught != seen.contains(&name) || !twin_is_clean).then_some(name));
            }
        });
    }
    assert!(disagreements.is_empty(), "{disagreements:?}");
}

fn run_profiled(device: &Device, (_, name, first, second): Profiled) {
    match day63::DAY.step(name) {
        Ok(step) => {
            let case = Case::new("forward", DType::Bf16, &[1, 64, first as usize, first as usize]);
            assert!(day63::DAY.check(device, step, &case).unwrap().passed());
        }
        Err(_) => counts::launch(device, name, 8, 256, first, second),
    }
}

#[test]
#[ignore = "needs a GPU, and Nsight Compute"]
fn nsight_compute_counts_the_same_sectors() {
    if env::var(JOB).is_ok() {
        let device = gpu();
        return PROFILED.iter().chain(RESHAPED).for_each(|&job| run_profiled(&device, job));
    }
    let metrics =
        ["ld", "st"].map(|op| format!("l1tex__t_sectors_pipe_lsu_mem_global_op_{op}.sum"));
    let command = [
        "ncu",
        "--clock-control",
        "none",
        "--print-units",
        "base",
        "--metrics",
        &metrics.join(","),
    ];
    let log = under(&command, "nsight_compute_counts_the_same_sectors", "all");
    let [loads, stores] = metrics.map(|metric| {
        let lines = log.lines().filter(|line| line.contains(&metric));
        lines
            .map(|line| line.split_whitespace().last().unwrap().replace(',', "").parse().unwrap())
            .collect::<Vec<u64>>()
    });
    assert_eq!(loads.len(), PROFILED.len() + RESHAPED.len(), "{log}");

    let (device, mut disagreements) = (simulator(), Vec::<&_>::new());
    let mut table = format!(
        "| On the {} | Read: simulator | Nsight | Written: simulator | Nsight |\n\
         | --- | --: | --: | --: | --: |\n",
        gpu().gpu().name
    );
    for (index, job) in PROFILED.iter().chain(RESHAPED).enumerate() {
        run_profiled(&device, *job);
        let counts = counts::take(&device);
        let pairs = [(counts.reads.sectors, loads[index]), (counts.writes.sectors, stores[index])];
        let [read, written] = pairs.map(|(ours, theirs)| format!("{ours} | {theirs}"));
        table += &format!("| {} | {read} | {written} |\n", job.0);
        let agree = |(ours, theirs): (u64, u64)| match RESHAPED.contains(job) {
            true => ours <= theirs,
            false => 20 * ours.abs_diff(theirs) <= theirs,
        };
        disagreements.extend((!pairs.into_iter().all(agree)).then_some(job));
    }
    assert!(disagreements.is_empty(), "{disagreements:?}");
    fs::write(TABLE, table).unwrap();
}
