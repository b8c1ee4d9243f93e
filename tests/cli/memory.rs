//! How much of the host's memory a job takes, and what becomes of one that would take too much.

use std::{
    env,
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
    process::{Command, Stdio},
    thread,
};

use serde_json::json;
use wait4::Wait4;

use crate::{
    Expect, command, day62, day63, day74, folder,
    tensor_files::{npy, npz, output},
};

const MIB: u64 = 1 << 20;
const TABLE: &str = "book/recorded/apply-memory.md";

/// The most memory that the program held. A child begins with its parent's figure, so nothing here
/// holds a large file.
fn peak(mut command: Command, code: i32) -> u64 {
    let used = command.stdout(Stdio::null()).spawn().unwrap().wait4().unwrap();
    assert_eq!(used.status.code(), Some(code), "{command:?}");
    used.rusage.maxrss
}

/// Runs the calling test again in a process of its own, where no other test has raised that figure.
fn alone(test: impl FnOnce()) {
    if env::var_os("KERNEL_DAYS_TEST_ALONE").is_some() {
        return test();
    }
    Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact", "--include-ignored"])
        .env("KERNEL_DAYS_TEST_ALONE", "1")
        .exits(0, &["1 passed"]);
}

/// `x`, of bf16 samples of this shape, and before it `extra` bytes that nobody wants.
fn write_input(path: &Path, shape: [u64; 4], extra: u64) -> u64 {
    let bytes = 2 * shape.iter().product::<u64>();
    let header = json!({
        "extra": {"dtype": "U8", "shape": [extra], "data_offsets": [0, extra]},
        "x": {"dtype": "BF16", "shape": shape, "data_offsets": [extra, extra + bytes]},
    });
    let (header, mut file) = (header.to_string(), File::create(path).unwrap());
    file.write_all(&[&header.len().to_le_bytes(), header.as_bytes()].concat()).unwrap();
    file.set_len(8 + header.len() as u64 + extra).unwrap();
    let mut file = File::options().append(true).open(path).unwrap();
    io::copy(&mut io::repeat(0x3f).take(bytes), &mut file).unwrap()
}

/// For so many samples and for ten times as many: the bytes in both files, and the peak.
fn usual_and_tenfold(device: &str, [samples, channels, side]: [u64; 3]) -> [(u64, u64); 2] {
    let folder = folder();
    let sizes = [samples, 10 * samples].map(|samples| {
        let input = folder.path().join("in.safetensors");
        let files = 2 * write_input(&input, [samples, channels, side, side], 0);
        let apply = || {
            day63(&folder, &format!("apply in.safetensors -o out.safetensors --device {device}"))
        };
        // The first run compiles, which takes memory of its own.
        apply().exits(0, &[]);
        (files, peak(apply(), 0))
    });
    let [(files, used), (more_files, more_used)] = sizes;
    let factor = if device == "sim" { 16 } else { 2 };
    assert!(more_used > used && more_used - used <= factor * (more_files - files), "{sizes:?}");
    sizes
}

#[test]
fn on_the_simulator_it_is_in_proportion_to_the_files() {
    alone(|| _ = usual_and_tenfold("sim", [4, 64, 64]));
}

#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu_it_is_in_proportion_to_the_files() {
    alone(write_table);
}

fn write_table() {
    let mut table =
        "| Device | Both files | The host's peak memory |\n| --- | --: | --: |\n".to_owned();
    for (device, sizes) in [("cuda", [32, 320, 64]), ("sim", [4, 64, 64])] {
        let report =
            day63(&folder(), &format!("--shape 1x32 --step best --json --device {device}"))
                .exits(0, &[]);
        let name = report.parse::<serde_json::Value>().unwrap()["device"].take();
        for (files, used) in usual_and_tenfold(device, sizes) {
            let name = name.as_str().unwrap();
            table += &format!("| {name} | {} MiB | {} MiB |\n", files / MIB, used / MIB);
        }
    }
    fs::write(TABLE, table).unwrap();
}

#[test]
fn what_is_not_wanted_or_not_there_takes_none() {
    const HUGE: u64 = 8 << 30;
    let folder = folder();
    let path = |name| folder.path().join(name);
    let apply = |name: &str| day63(&folder, &format!("apply {name} -o out.npz"));
    write_input(&path("extra.safetensors"), [1, 32, 2, 2], HUGE);
    apply("extra.safetensors").exits(0, &[]);
    assert!(peak(apply("extra.safetensors"), 0) < HUGE / 16);

    let array = npy("<f4", "False", "65536, 65536", &[]);
    let long_header = [b"\x93NUMPY\x02\x00", &u32::MAX.to_le_bytes()[..]].concat();
    for (name, start, length, words) in [
        ("cut.npy", array.clone(), HUGE, "needs 17179869184 bytes"),
        ("cut.npz", npz(&[("x", array)]), 0, "needs 17179869184 bytes, and 0 are there"),
        ("header.npy", long_header, HUGE, "its header claims 4294967295 bytes"),
        ("header.safetensors", (HUGE / 2).to_le_bytes().into(), HUGE, "its header claims"),
    ] {
        fs::write(path(name), &start).unwrap();
        let file = File::options().append(true).open(path(name)).unwrap();
        file.set_len(length.max(start.len() as u64)).unwrap();
        apply(name).exits(2, &[name, words]);
        assert!(peak(apply(name), 2) < HUGE / 16, "{name}");
    }
}

#[test]
fn a_job_that_the_machine_cannot_hold_is_refused_before_any_tensor_is_made() {
    // 2^40 elements of bf16 in x and in y, a bit for each byte of y, and 12 bytes for each element.
    day62(&folder(), "--shape 1048576x1048576")
        .exits(2, &["needs 17039360 MiB", "12582912 MiB to find races", "available"]);
}

#[test]
fn a_job_that_ulimit_has_no_room_for_is_refused() {
    let folder = folder();
    let mut limited = command(Path::new("sh"), &folder, "-c");
    limited.arg(r#"ulimit -v 1000000 && exec "$0" --shape 8192x8192"#);
    limited.arg(day62(&folder, "").get_program()).exits(2, &["needs 1040 MiB", "ulimit -v"]);
}

#[test]
fn the_simulator_takes_the_head_of_gpt_2() {
    const TOKENS: usize = 30;
    let (folder, x, labels) = (folder(), 4 * TOKENS * 768, 8 * TOKENS);
    let end = x + labels + 4 * 50_257 * 768;
    let header = json!({
        "x": {"dtype": "F32", "shape": [TOKENS, 768], "data_offsets": [0, x]},
        "labels": {"dtype": "I64", "shape": [TOKENS], "data_offsets": [x, x + labels]},
        "weight": {"dtype": "F32", "shape": [50_257, 768], "data_offsets": [x + labels, end]},
    });
    let header = header.to_string();
    let mut file = File::create(folder.path().join("head.safetensors")).unwrap();
    file.write_all(&[&header.len().to_le_bytes(), header.as_bytes()].concat()).unwrap();
    file.set_len((8 + header.len() + end) as u64).unwrap();

    day74(&folder, "apply head.safetensors -o out.npz").exits(0, &[]);
    // All is zero, so every class is as likely, and the loss is ln 50257.
    assert_eq!(output(folder.path(), "loss").unwrap(), [10.825]);
}
