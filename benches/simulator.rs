//! How fast the simulator runs day 63's first step on one core, with all detection on, and how its
//! time and memory grow at ten times the size.

use std::{
    error::Error,
    fs,
    time::{Duration, Instant},
};

use kernel_days::{DType::F32, Device, HostTensor, args, device::Kernel};

const GROUPS: usize = 32;
const CHANNELS: usize = 2;
const PIXELS: usize = 128 * 128;

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::simulator()?;
    run(&device, 1)?; // compiles the kernel
    println!("  elements   seconds   million a second   peak MiB");
    for samples in [1, 10] {
        let times: Result<Vec<_>, _> = (0..5).map(|_| run(&device, samples)).collect();
        let seconds = times?.into_iter().min().unwrap_or_default().as_secs_f64();
        let elements = samples * GROUPS * CHANNELS * PIXELS;
        let rate = elements as f64 / seconds / 1e6;
        println!("{elements:10} {seconds:9.3} {rate:18.1} {:10}", peak_kib()? >> 10);
    }
    Ok(())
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
    let kernel = Kernel::new("day63/01_block_per_group.cu", "group_norm<f32, f32>");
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

/// The most memory that this process has had.
fn peak_kib() -> Result<usize, Box<dyn Error>> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
