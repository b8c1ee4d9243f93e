//! How each step is launched.

use kernel_days::{
    DType, Device, Result, Tensor, args,
    device::{Gpu, KernelFile, WARP},
    unsupported,
};

use crate::kernels::{ATOMIC_PER_BLOCK, THREAD_PER_ROW};

const THREADS: usize = 256;
/// The most blocks along a grid's y axis. Rows go along x, which takes billions.
const GRID_Y_BLOCKS: usize = 65_535;

/// Some rows, and where their softmax goes.
pub(crate) struct Job<'a> {
    pub(crate) device: &'a Device,
    pub(crate) x: Tensor<'a>,
    pub(crate) y: Tensor<'a>,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
}

pub(crate) type Launcher = fn(Job) -> Result<()>;

pub(crate) fn thread_per_row(Job { device, x, mut y, rows, columns }: Job) -> Result<()> {
    // ANCHOR: one_launch
    let kernel = THREAD_PER_ROW.kernel(format!("softmax<{}>", x.dtype()));
    let blocks = rows.div_ceil(THREADS);
    device.launch(&kernel.on(blocks, THREADS), args![&x, &mut y, rows as i64, columns as i64])
    // ANCHOR_END: one_launch
}

pub(crate) fn thread_per_element(file: KernelFile, job: Job) -> Result<()> {
    let threads = job.columns.next_multiple_of(WARP).min(THREADS);
    match job.columns.div_ceil(threads) {
        blocks @ ..=GRID_Y_BLOCKS => three_launches(file, job, blocks, threads),
        _ => unsupported(format!(
            "a grid has threads for rows of up to {} elements",
            GRID_Y_BLOCKS * THREADS
        )),
    }
}

/// Sixteen elements a thread, but few enough blocks that their sum is a short chain.
pub(crate) fn atomic_per_block(job: Job) -> Result<()> {
    let most_threads = if job.columns > 1 << 20 { Gpu::BLOCK_THREADS } else { 128 };
    let threads = job.columns.div_ceil(16).next_multiple_of(WARP).min(most_threads);
    let blocks = job.columns.div_ceil(16 * threads).min(64);
    three_launches(ATOMIC_PER_BLOCK, job, blocks, threads)
}

fn three_launches(file: KernelFile, job: Job, blocks_per_row: usize, threads: usize) -> Result<()> {
    let Job { device, x, mut y, rows, columns } = job;
    // ANCHOR: three_launches
    let launch = |name: &str| {
        file.kernel(format!("{name}<{}>", x.dtype())).on([rows, blocks_per_row], threads)
    };
    let mut max = device.scratch(DType::F32, &[rows])?;
    let mut sum = device.scratch(DType::F32, &[rows])?;
    device.fill(&mut max, f32::NEG_INFINITY)?;
    device.fill(&mut sum, 0.0)?;

    device.launch(&launch("find_max"), args![&x, &mut max, columns as i64])?;
    device.launch(&launch("add_up"), args![&x, &max, &mut sum, columns as i64])?;
    device.launch(&launch("divide"), args![&x, &max, &sum, &mut y, columns as i64])
    // ANCHOR_END: three_launches
}
