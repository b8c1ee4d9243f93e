//! Machines that lack something. Each works, or says what to do.

use std::{fs, path::Path, thread};

use crate::{Expect, Program, day63, folder, gallery, mock::Machine};

const TINY: &str = "--shape 1x32x4x4 --step 2";
const PIP: &str = "lib/python3.12/site-packages/nvidia";

#[test]
fn a_gpu_that_cannot_be_used_is_explained_and_only_auto_does_without() {
    let machine = Machine::new();
    machine.install("libnvrtc.so.12");
    for (variable, value, words) in [
        ("MOCK_DRIVER", "11080", "the driver runs CUDA 11.8: update it"),
        ("MOCK_STATUS", "100", "the driver sees no GPU: check CUDA_VISIBLE_DEVICES"),
        ("MOCK_STATUS", "803", "restart the machine"),
        ("MOCK_STATUS", "34", "stubs folder"),
        ("MOCK_CARD", "61", "the Mock GPU is sm_61, and the course needs sm_75 or later"),
        ("MOCK_CARD", "120", "is too old for the Mock GPU (sm_120): `pip install -U nvidia-"),
        ("MOCK_NVRTC", "11", "is too old"),
        (
            "MOCK_NVRTC",
            "13",
            "newer than the CUDA 12.4 driver: `pip install -U nvidia-cuda-nvrtc-cu12`",
        ),
        ("KERNEL_DAYS_NVRTC", "nowhere", "KERNEL_DAYS_NVRTC is nowhere, and no NVRTC loads"),
        ("KERNEL_DAYS_CARD", "H100", "cannot stand in for the H100"),
    ] {
        let run = |program: Program, args: &str| {
            let mut command = machine.run(program, args);
            command.env(variable, value);
            command
        };
        run(gallery, "doctor").exits(0, &[words, "run on the simulator."]);
        run(day63, TINY).exits(0, &[words, "on the simulator"]);
        let printed = run(day63, "--device cuda").exits(2, &[words, "sim"]);
        assert_eq!(printed, "");
    }
}

#[test]
fn checking_a_file_says_why_it_does_without_the_gpu() {
    let machine = Machine::new();
    let step = include_str!("../../kernels/day63/01_block_per_group.cu");
    fs::write(machine.path("01_block_per_group.cu"), step.replace("__global__", "nonsense"))
        .unwrap();
    let mut check = machine.run(day63, "check 01_block_per_group.cu");
    check.env("KERNEL_DAYS_NVRTC", "nowhere").exits(1, &["no NVRTC loads", "on the simulator"]);
}

#[test]
fn the_driver_is_asked_how_large_a_cluster_can_be() {
    let machine = Machine::new();
    machine.install("libnvrtc.so.12");
    for (answer, blocks) in [("18", 16), ("14", 8), ("6", 4)] {
        let mut doctor = machine.run(gallery, "doctor");
        doctor.env("MOCK_CARD", "90").env("MOCK_CLUSTER", answer);
        doctor.exits(0, &["of 1536 threads", &format!("clusters of up to {blocks}\n")]);
    }
}

#[test]
fn too_little_memory_is_no_reason_to_leave_the_gpu() {
    let machine = Machine::new();
    machine.install("libnvrtc.so.12");
    machine.run(day63, "").exits(2, &["no room", "use a smaller shape"]);
    let mut bench = machine.run(gallery, "bench 63 --out results");
    bench.exits(2, &["memory is full", "end other programs"]);
}

#[test]
fn libraries_with_only_versioned_names_are_found_where_pip_and_conda_put_them() {
    for (variable, nvrtc, cublas) in [
        ("VIRTUAL_ENV", format!("{PIP}/cuda_nvrtc/lib"), format!("{PIP}/cublas/lib")),
        ("CONDA_PREFIX", "lib".into(), "lib".into()),
        ("CUDA_HOME", "lib64".into(), "lib64".into()),
    ] {
        let machine = Machine::new();
        // The newer one is of no use to this driver.
        machine.install(&format!("my env/{PIP}/cu13/lib/libnvrtc.so.13"));
        machine.install("my env/lib/libnvrtc.so.13");
        let [nvrtc, cublas] = [(nvrtc, "nvrtc"), (cublas, "cublas")].map(|(folder, name)| {
            machine.install(&format!("my env/{folder}/lib{name}.so.12")).display().to_string()
        });
        let mut doctor = machine.run(gallery, "doctor");
        doctor.env(variable, machine.path("my env"));
        doctor.exits(0, &[&nvrtc, &cublas, "Mock GPU, sm_86", "Kernels run on the GPU"]);
    }
}

#[test]
fn no_cublas_is_named_and_stops_nothing() {
    let machine = Machine::new();
    machine.install("libnvrtc.so.12");
    let mut doctor = machine.run(gallery, "doctor");
    doctor.env("KERNEL_DAYS_CUBLAS", "nowhere");
    doctor.exits(0, &["no cuBLAS loads from there", "Kernels run on the GPU"]);
}

#[test]
fn asking_for_cuda_with_no_driver_or_no_gpu_never_falls_back() {
    let printed =
        day63(&folder(), "--device cuda").env("CUDA_VISIBLE_DEVICES", "").exits(2, &["driver"]);
    assert_eq!(printed, "");
}

#[test]
fn the_simulator_takes_another_gpus_limits() {
    let folder = folder();
    let on = |gpu| {
        let mut command = day63(&folder, "--shape 1x32x8x8 --step 5 --json");
        command.env("KERNEL_DAYS_CARD", gpu);
        command
    };
    on("t4").exits(2, &["the T4 has no thread-block clusters"]);
    on("RTX 4090").exits(2, &["the RTX 4090 has no thread-block clusters"]);
    on("b200").exits(0, &[r#""check":"ok""#]);
    on("rtx5090").exits(0, &[r#""check":"ok""#]);
    on("K80")
        .exits(2, &["must be one of T4, A100, RTX 3090, RTX 4090, H100, H200, B200, RTX 5090"]);
}

#[test]
fn a_missing_compiler_or_temporary_folder_is_named_with_its_remedy() {
    let folder = folder();
    day63(&folder, TINY).env("CXX", "no-such-compiler").exits(2, &["no-such-compiler", "g++"]);
    day63(&folder, TINY).env_remove("CXX").env("PATH", "").exits(2, &["needs a C++ compiler"]);
    day63(&folder, TINY).env("TMPDIR", "nowhere").exits(2, &["set TMPDIR"]);
}

#[test]
fn programs_may_share_a_cache_and_a_damaged_or_read_only_one_only_costs_time() {
    let folder = folder();
    let cache = folder.path().join("my cache");
    let run = |cache: &Path| {
        let mut command = day63(&folder, TINY);
        command.env("KERNEL_DAYS_CACHE", cache).env("TMPDIR", folder.path()).exits(0, &[])
    };
    let at_once: Vec<String> = thread::scope(|scope| {
        let runs: Vec<_> = (0..3).map(|_| scope.spawn(|| run(&cache))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    });
    assert!(at_once.iter().all(|printed| *printed == run(&cache)));

    let entries: Vec<_> =
        fs::read_dir(&cache).unwrap().map(|entry| entry.unwrap().path()).collect();
    for entry in &entries {
        fs::write(entry, &fs::read(entry).unwrap()[..1000]).unwrap();
    }
    // Permissions do not stop the root user, but this does.
    let read_only = entries[0].join("below a file");
    assert!(run(&cache) == at_once[0] && run(&read_only) == at_once[0]);
    let mut doctor = gallery(&folder, "doctor");
    doctor.env("KERNEL_DAYS_CACHE", read_only).exits(0, &["set KERNEL_DAYS_CACHE"]);
}
