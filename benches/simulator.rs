//! How fast the simulator runs day 63's first step on one core, with all detection on, and how its
//! time and memory grow at ten times the size. It writes the table that the manual shows.

use std::{
    error::Error,
    fs,
    io::{self, Write},
    time::{Duration, Instant},
};

use kernel_days::{DType::F32, Device, HostTensor, args};

const TABLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/book/recorded/simulator-speed.md");
const GROUPS: usize = 32;
const CHANNELS: usize = 2;
const PIXELS: usize = 128 * 128;

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::simulator()?;
    run(&device, 1)?; // compiles the kernel
    let mut table = format!(
        "| Elements, on one core ({}) | Seconds | Million a second | Peak MiB |\n\
         | --: | --: | --: | --: |\n",
        system_field("/proc/cpuinfo", "model name")?
    );
    for samples in [1, 10] {
        let times: Result<Vec<_>, _> = (0..5).map(|_| run(&device, samples)).collect();
        let seconds = times?.into_iter().min().unwrap_or_default().as_secs_f64();
        let elements = samples * GROUPS * CHANNELS * PIXELS;
        let rate = elements as f64 / seconds / 1e6;
        let peak: usize = system_field("/proc/self/status", "VmHWM")?.replace(" kB", "").parse()?;
        table += &format!("| {elements} | {seconds:.3} | {rate:.1} | {} |\n", peak >> 10);
    }
    io::stdout().write_all(table.as_bytes())?;
    Ok(fs::write(TABLE, table)?)
}

/// The time of one launch, with weight and bias.
fn run(device: &Device, samples: usize) -> kernel_days::Result<Duration> {
    let ramp = |count: usize| {
        let values: Vec<f32> = (0..count).map(|index| (index % 101) as f32).collect();
        device.upload(&HostTensor::new(F32, &[count], &values)?)
    };
    let blocks = samples * GROUPS;
    let (x, parameter) = (ramp(blocks * CHANNELS * PIXELS)?, ramp(GROUPS * CHANNELS)?);
    let mut y = device.empty(F32, x.shape())?;
    let (mut mean, mut rstd) = (device.empty(F32, &[blocks])?, device.empty(F32, &[blocks])?);
    let kernel = day63::DAY.folder.file("01_block_per_group.cu").kernel("group_norm<f32, f32>");
    let (groups, channels, pixels) = (GROUPS as i32, CHANNELS as i64, PIXELS as i64);

    let start = Instant::now();
    device.launch(
        &kernel.on(blocks, 256),
        args![
            &x, &parameter, &parameter, &mut y, &mut mean, &mut rstd, groups, channels, pixels,
            1e-5
        ],
    )?;
    Ok(start.elapsed())
}

fn system_field(file: &str, name: &str) -> Result<String, Box<dyn Error>> {
    let text = fs::read_to_string(file)?;
    let line = text.lines().find(|line| line.starts_with(name)).and_then(|it| it.split_once(':'));
    Ok(line.ok_or(format!("{file} has no {name}"))?.1.trim().into())
}
