//! How each step is launched, and which of them `best` takes.

use kernel_days::{
    DType, Result, args,
    device::{Gpu, Kernel, KernelFile, WARP},
    if_unsupported, unsupported,
};
use ops::rows::SHARED_BLOCK;

use crate::{job::Job, kernels::*};

pub(crate) type Launcher = fn(&Job) -> Result<()>;

const THREADS: usize = 256;
/// How many values a thread holds in steps 4 and 5. Each takes one of its 64 registers.
const REGISTER_VALUES: usize = 32;
/// Below this size, a row's head and tail cost more than a trip through shared memory.
const TINY_BYTES: usize = 160;

// ANCHOR: best
pub(crate) fn best(job: &Job) -> Result<()> {
    let (even, peeled) = (job.even_width(), job.alignment.peeled_width());
    let outcome = if job.row_bytes() < TINY_BYTES && even * job.dtype.size() < 16 {
        tiny_rows(job)
    } else if even < peeled {
        on_chip_peeled(job)
    } else {
        on_chip(job)
    };
    outcome.or_else(if_unsupported(|| in_chunks(job)))
}
// ANCHOR_END: best

/// Steps 1 and 2, which have a kernel for each pass.
pub(crate) fn block_per_row(file: KernelFile, job: &Job) -> Result<()> {
    let name = if job.is_backward() { "softmax_backward" } else { "softmax" };
    by_rows(job, |threads| file.kernel(format!("{name}<{}, {}, {threads}>", job.dtype, job.log)))
}

pub(crate) fn online(job: &Job) -> Result<()> {
    by_rows(job, |threads| job.kernel(ONLINE, "softmax", &threads.to_string()))
}

fn by_rows(job: &Job, kernel: impl FnOnce(usize) -> Kernel) -> Result<()> {
    let threads = job.columns.next_power_of_two().clamp(WARP, THREADS);
    job.launch(&kernel(threads).on(grid_of_rows(job)?, threads), args![job.columns as i64])
}

fn grid_of_rows(job: &Job) -> Result<usize> {
    match job.rows {
        ..=Gpu::GRID_BLOCKS => Ok(job.rows),
        _ => unsupported("a grid does not have a block for each row"),
    }
}

pub(crate) fn in_registers(job: &Job) -> Result<()> {
    // ANCHOR: fit
    // Aim at 128 threads, and then take no more than the vectors need.
    let (columns, n) = (job.columns, job.even_width());
    let vectors_each = (columns / n).div_ceil(128).min(REGISTER_VALUES / job.inputs / n);
    let threads = (columns / n).div_ceil(vectors_each);
    let kernel = job.kernel(IN_REGISTERS, "softmax", &format!("{columns}, {threads}, {n}"));
    // ANCHOR_END: fit
    if threads > Gpu::BLOCK_THREADS {
        return too_long(job, "one block's registers");
    }
    job.launch(&kernel.on(grid_of_rows(job)?, threads), args![])
}

pub(crate) fn short_rows(job: &Job) -> Result<()> {
    if job.columns * job.inputs > WARP * REGISTER_VALUES {
        return too_long(job, "one warp's registers");
    }
    let n = job.even_width();
    let lanes = (job.columns / n).next_power_of_two().min(WARP);
    let vectors = (job.columns / n).div_ceil(lanes);
    let kernel = job.kernel(SHORT_ROWS, "softmax", &format!("{lanes}, {vectors}, {n}"));
    let blocks = (job.rows * lanes).div_ceil(SHARED_BLOCK);
    job.launch(&kernel.on(blocks, SHARED_BLOCK), args![job.rows as i64, job.columns as i32])
}

pub(crate) fn cluster(job: &Job) -> Result<()> {
    let (n, values) = (job.even_width(), job.columns * job.inputs);
    let needed = values.div_ceil(THREADS * REGISTER_VALUES).max(2);
    let blocks = job.device.gpu().cluster_for(job.rows, job.row_bytes(), needed);
    if values > blocks * THREADS * 2 * REGISTER_VALUES {
        return too_long(job, "a cluster's registers");
    }
    let vectors = (job.columns / n).div_ceil(blocks * THREADS);
    let kernel = job.kernel(CLUSTER, "softmax", &format!("{THREADS}, {blocks}, {vectors}, {n}"));
    job.launch(&kernel.on(job.rows * blocks, THREADS).cluster(blocks), args![job.columns as i32])
}

pub(crate) fn on_chip(job: &Job) -> Result<()> {
    by_thread_groups(SHARED_MEMORY_TOO, job, job.even_width())
}

pub(crate) fn on_chip_peeled(job: &Job) -> Result<()> {
    by_thread_groups(RAGGED_ENDS, job, job.alignment.peeled_width())
}

fn by_thread_groups(file: KernelFile, job: &Job, n: usize) -> Result<()> {
    let plan = job.planner(n).whole_rows(1);
    let launch = plan.launch(job.kernel(file, "softmax", &format!("{}, {n}", plan.group)))?;
    job.launch(&launch, args![job.rows as i64, job.columns as i32])
}

pub(crate) fn tiny_rows(job: &Job) -> Result<()> {
    if job.row_bytes() > 3 * TINY_BYTES {
        return too_long(job, "one thread's part of shared memory");
    }
    // A row a thread, or several if that would give a block too little to move.
    let block_rows = SHARED_BLOCK * 64usize.div_ceil(job.row_bytes());
    let kernel =
        job.kernel(TINY_ROWS, "softmax", &job.alignment.even_width(block_rows).to_string());
    let launch = kernel.on(job.rows.div_ceil(block_rows), SHARED_BLOCK);
    job.launch(
        &launch.shared_bytes(block_rows * job.row_bytes()),
        args![job.rows as i64, job.columns as i32, block_rows as i32],
    )
}

pub(crate) fn in_chunks(job: &Job) -> Result<()> {
    let n = job.alignment.peeled_width();
    let plan = job.planner(n).in_register_chunks();
    let (rows, chunks, vectors) = (job.rows, plan.chunks, plan.group.in_registers());
    let over_chunks = |name| plan.launch(job.kernel(ANY_LENGTH, name, &format!("{vectors}, {n}")));
    let (summarise, finish) = (over_chunks("summarise")?, over_chunks("finish")?);
    let (partial, floats) = if job.is_backward() { ("Sum", 1) } else { ("Online", 2) };
    let mut of_chunk = job.device.scratch(DType::F32, &[rows, chunks, floats])?;
    let mut of_row = job.device.scratch(DType::F32, &[rows, floats])?;
    let reduce = ANY_LENGTH.kernel(format!("merge_pieces<{partial}>"));

    let (columns, chunks) = (job.columns as i64, chunks as i32);
    job.launch(&summarise, args![&mut of_chunk, columns, chunks])?;
    job.device.launch(&reduce.on(rows, THREADS), args![&of_chunk, &mut of_row, chunks])?;
    job.launch(&finish, args![&of_row, columns, chunks])
}

fn too_long(job: &Job, place: &str) -> Result<()> {
    unsupported(format!("a row of {} elements does not fit in {place}", job.columns))
}
