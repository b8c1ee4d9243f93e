//! How each step is launched, and which of them `best` takes.

use kernel_days::{
    DType, Result, args,
    device::{Card, Kernel, KernelFile, WARP},
    if_unsupported, unsupported,
};
use ops::rows::SHARED_BLOCK;

use crate::{job::Job, kernels::*};

pub(crate) type Launcher = fn(&Job) -> Result<()>;

const THREADS: usize = 256;
/// How many values a thread holds in steps 4 and 5. Each takes one of its 64 registers.
const HELD_VALUES: usize = 32;
/// Below this size, a row's loose ends cost more than a trip through shared memory.
const TINY_BYTES: usize = 160;

// ANCHOR: best
pub(crate) fn best(job: &Job) -> Result<()> {
    let (even, ragged) = (job.even_pack(), job.alignment.ragged_pack());
    let outcome = if job.row_bytes() < TINY_BYTES && even * job.dtype.size() < 16 {
        tiny_rows(job)
    } else if even < ragged {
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
        ..=Card::GRID_BLOCKS => Ok(job.rows),
        _ => unsupported("a grid does not have a block for each row"),
    }
}

pub(crate) fn in_registers(job: &Job) -> Result<()> {
    // ANCHOR: fit
    // Aim at 128 threads, and then take no more than the packs need.
    let (columns, n) = (job.columns, job.even_pack());
    let packs_each = (columns / n).div_ceil(128).min(HELD_VALUES / job.inputs / n);
    let threads = (columns / n).div_ceil(packs_each);
    let kernel = job.kernel(IN_REGISTERS, "softmax", &format!("{columns}, {threads}, {n}"));
    // ANCHOR_END: fit
    if threads > Card::BLOCK_THREADS {
        return too_long(job, "one block's registers");
    }
    job.launch(&kernel.on(grid_of_rows(job)?, threads), args![])
}

pub(crate) fn short_rows(job: &Job) -> Result<()> {
    if job.columns * job.inputs > WARP * HELD_VALUES {
        return too_long(job, "one warp's registers");
    }
    let n = job.even_pack();
    let lanes = (job.columns / n).next_power_of_two().min(WARP);
    let packs = (job.columns / n).div_ceil(lanes);
    let kernel = job.kernel(SHORT_ROWS, "softmax", &format!("{lanes}, {packs}, {n}"));
    let blocks = (job.rows * lanes).div_ceil(SHARED_BLOCK);
    job.launch(&kernel.on(blocks, SHARED_BLOCK), args![job.rows as i64, job.columns as i32])
}

pub(crate) fn cluster(job: &Job) -> Result<()> {
    let (n, values) = (job.even_pack(), job.columns * job.inputs);
    let needed = values.div_ceil(THREADS * HELD_VALUES).max(2);
    let blocks = job.device.card().cluster_for(job.rows, job.row_bytes(), needed);
    if values > blocks * THREADS * 2 * HELD_VALUES {
        return too_long(job, "a cluster's registers");
    }
    let packs = (job.columns / n).div_ceil(blocks * THREADS);
    let kernel = job.kernel(CLUSTER, "softmax", &format!("{THREADS}, {blocks}, {packs}, {n}"));
    job.launch(&kernel.on(job.rows * blocks, THREADS).cluster(blocks), args![job.columns as i32])
}

pub(crate) fn on_chip(job: &Job) -> Result<()> {
    by_thread_groups(SHARED_MEMORY_TOO, job, job.even_pack())
}

pub(crate) fn on_chip_peeled(job: &Job) -> Result<()> {
    by_thread_groups(RAGGED_ENDS, job, job.alignment.ragged_pack())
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
    let kernel = job.kernel(TINY_ROWS, "softmax", &job.alignment.even_pack(block_rows).to_string());
    let launch = kernel.on(job.rows.div_ceil(block_rows), SHARED_BLOCK);
    job.launch(
        &launch.shared_bytes(block_rows * job.row_bytes()),
        args![job.rows as i64, job.columns as i32, block_rows as i32],
    )
}

pub(crate) fn in_chunks(job: &Job) -> Result<()> {
    let n = job.alignment.ragged_pack();
    let plan = job.planner(n).in_register_chunks();
    let (rows, pieces, packs) = (job.rows, plan.chunks, plan.group.in_registers());
    let over_pieces = |name| plan.launch(job.kernel(ANY_LENGTH, name, &format!("{packs}, {n}")));
    let (summarise, finish) = (over_pieces("summarise")?, over_pieces("finish")?);
    let (summary, floats) = if job.is_backward() { ("Sum", 1) } else { ("Online", 2) };
    let mut of_piece = job.device.scratch(DType::F32, &[rows, pieces, floats])?;
    let mut of_row = job.device.scratch(DType::F32, &[rows, floats])?;
    let merge = ANY_LENGTH.kernel(format!("merge_pieces<{summary}>"));

    let (columns, pieces) = (job.columns as i64, pieces as i32);
    job.launch(&summarise, args![&mut of_piece, columns, pieces])?;
    job.device.launch(&merge.on(rows, THREADS), args![&of_piece, &mut of_row, pieces])?;
    job.launch(&finish, args![&of_row, columns, pieces])
}

fn too_long(job: &Job, place: &str) -> Result<()> {
    unsupported(format!("a row of {} elements does not fit in {place}", job.columns))
}
