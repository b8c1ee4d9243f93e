//! Day 63's group norm, on this program's own cudarc stream and buffers.

use std::{error::Error, process::ExitCode};

use day63::GroupNorm;
use kernel_days::{Device, cudarc::driver::CudaContext};

const SHAPE: [usize; 4] = [8, 320, 64, 64];
const GROUPS: usize = 32;

fn run() -> Result<(), Box<dyn Error>> {
    // Where there is no driver, cudarc would panic. This says what is missing.
    Device::cuda(0)?;
    let stream = CudaContext::new(0)?.new_stream()?;
    let waves: Vec<f32> = (0..SHAPE.iter().product()).map(|i: usize| (i as f32).sin()).collect();
    let x = stream.clone_htod(&waves)?;
    let mut y = stream.alloc_zeros::<f32>(x.len())?;
    let mut mean = stream.alloc_zeros::<f32>(SHAPE[0] * GROUPS)?;
    let mut rstd = stream.alloc_zeros::<f32>(SHAPE[0] * GROUPS)?;

    // ANCHOR: call
    let device = Device::from_stream(stream.clone())?;
    GroupNorm::new(GROUPS).forward(
        &device,
        &device.borrow(&x, &SHAPE)?,
        &mut device.borrow_mut(&mut y, &SHAPE)?,
        &mut device.borrow_mut(&mut mean, &[SHAPE[0], GROUPS])?,
        &mut device.borrow_mut(&mut rstd, &[SHAPE[0], GROUPS])?,
    )?;
    let y = stream.clone_dtoh(&y)?; // the call only queued the work, and this waits for it
    // ANCHOR_END: call

    // A sine has a mean of 0 and a variance of a half.
    if !y.iter().zip(&waves).all(|(y, x)| (y - x * 2f32.sqrt()).abs() < 1e-3) {
        return Err("y is not x over its standard deviation".into());
    }
    println!("All {} elements are normalised.", y.len());
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
