//! The steps, and how each is launched.

use kernel_days::{
    DType, Device, Result, Tensor, args,
    course::{BEST, Step, unsupported},
    device::{Card, Kernel, WARP},
};

const LONG_SUM: &str = "a long chain of f32 additions drops the smaller terms";

const THREAD_PER_ROW: Step =
    Step::new("day61/01_thread_per_row.cu", "three plain loops").weakness(LONG_SUM);
const THREAD_PER_ELEMENT: Step =
    Step::new("day61/02_thread_per_element.cu", "meet through atomics").weakness(LONG_SUM);
pub(crate) const ATOMIC_PER_WARP: Step =
    Step::new("day61/03_atomic_per_warp.cu", "agree by shuffles first").weakness(LONG_SUM);
const ATOMIC_PER_BLOCK: Step =
    Step::new("day61/04_atomic_per_block.cu", "and then in shared memory");

pub(crate) const STEPS: &[Step] =
    &[THREAD_PER_ROW, THREAD_PER_ELEMENT, ATOMIC_PER_WARP, ATOMIC_PER_BLOCK];

const THREADS: usize = 256;
/// The most blocks along a grid's y axis. Rows go along x, which takes billions.
const GRID_Y_BLOCKS: usize = 65_535;
/// Rows are taken this many at a time, which bounds the memory for their maxima and sums.
const BATCH_ROWS: usize = 1 << 24;

pub(crate) fn run(step: &Step, device: &Device, x: &Tensor, y: &mut Tensor) -> Result<()> {
    let step = if *step == BEST { &ATOMIC_PER_BLOCK } else { step };
    let (_, columns) = x.rows_and_columns("x")?;
    y.require("y", x.dtype(), x.shape())?;
    let batch = BATCH_ROWS.saturating_mul(columns.max(1));
    for first in (0..x.elements()).step_by(batch) {
        let elements = first..x.elements().min(first.saturating_add(batch));
        let (x, mut y) = (x.slice(elements.clone())?, y.slice_mut(elements)?);
        match *step {
            THREAD_PER_ROW => one_launch(device, &x, &mut y, columns)?,
            _ => three_launches(step, device, &x, &mut y, columns)?,
        }
    }
    Ok(())
}

fn one_launch(device: &Device, x: &Tensor, y: &mut Tensor, columns: usize) -> Result<()> {
    let rows = x.elements() / columns;
    // ANCHOR: one_launch
    let kernel = Kernel::new("day61/01_thread_per_row.cu", format!("softmax<{}>", x.dtype()));
    let blocks = rows.div_ceil(THREADS);
    device.launch(&kernel.on(blocks, THREADS), args![x, y, rows as i64, columns as i64])
    // ANCHOR_END: one_launch
}

fn three_launches(
    step: &Step,
    device: &Device,
    x: &Tensor,
    y: &mut Tensor,
    columns: usize,
) -> Result<()> {
    let rows = x.elements() / columns;
    let (blocks_per_row, threads) = cover(step, columns)?;
    // ANCHOR: three_launches
    let launch = |name: &str| {
        step.kernel(format!("{name}<{}>", x.dtype())).on([rows, blocks_per_row], threads)
    };
    let mut max = device.scratch(DType::F32, &[rows])?;
    let mut sum = device.scratch(DType::F32, &[rows])?;
    device.fill(&mut max, f32::NEG_INFINITY)?;
    device.fill(&mut sum, 0.0)?;

    device.launch(&launch("find_max"), args![x, &mut max, columns as i64])?;
    device.launch(&launch("add_up"), args![x, &max, &mut sum, columns as i64])?;
    device.launch(&launch("divide"), args![x, &max, &sum, y, columns as i64])
    // ANCHOR_END: three_launches
}

/// How many blocks, of how many threads, cover a row.
fn cover(step: &Step, columns: usize) -> Result<(usize, usize)> {
    if *step == ATOMIC_PER_BLOCK {
        // Sixteen elements a thread, but few enough blocks that their sum is a short chain.
        let most_threads = if columns > 1 << 20 { Card::BLOCK_THREADS } else { 128 };
        let threads = columns.div_ceil(16).next_multiple_of(WARP).min(most_threads);
        return Ok((columns.div_ceil(16 * threads).min(64), threads));
    }
    let threads = columns.next_multiple_of(WARP).min(THREADS);
    match columns.div_ceil(threads) {
        blocks @ ..=GRID_Y_BLOCKS => Ok((blocks, threads)),
        _ => unsupported(format!(
            "a grid has threads for rows of up to {} elements",
            GRID_Y_BLOCKS * THREADS
        )),
    }
}

#[cfg(test)]
mod tests {
    use kernel_days::HostTensor;

    use super::*;

    #[test]
    fn the_steps_that_declare_a_weakness_have_it_and_the_last_does_not() {
        let (device, mut row) = (Device::from_env().unwrap(), vec![-17.0; 131_072]);
        row[0] = 0.0;
        let x = device.upload(&HostTensor::new(DType::F32, &[row.len()], &row).unwrap()).unwrap();
        for step in STEPS {
            let mut y = device.empty(DType::F32, x.shape()).unwrap();
            run(step, &device, &x, &mut y).unwrap();
            let error = device.download(&y).unwrap().values().next().unwrap() - 0.99460303;
            assert_eq!(error.abs() > 1e-5, step.weakness.is_some(), "{}: {error}", step.name);
        }
    }
}
