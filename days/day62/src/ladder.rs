//! The steps, and how each is launched.

use kernel_days::{
    DType, Result, args,
    course::{Step, if_unsupported, unsupported},
    device::{Card, Feature, Load, Team, WARP},
};

use crate::job::Job;

const BLOCK_TREE: Step = Step::new("day62/01_block_tree.cu", "a block a row");
const SHUFFLES: Step = Step::new("day62/02_shuffles.cu", "one barrier a reduction");
const ONLINE: Step = Step::new("day62/03_online.cu", "maximum and sum at once");
const IN_REGISTERS: Step = Step::new("day62/04_in_registers.cu", "read the row once");
const SHORT_ROWS: Step = Step::new("day62/05_short_rows.cu", "several rows a warp");
const CLUSTER: Step =
    Step::new("day62/06_cluster.cu", "several blocks a row").needs(&[Feature::Clusters]);
const SHARED_MEMORY_TOO: Step = Step::new("day62/07_shared_memory_too.cu", "hold more on chip");
const RAGGED_ENDS: Step = Step::new("day62/08_ragged_ends.cu", "odd lengths at full width");
const TINY_ROWS: Step = Step::new("day62/09_tiny_rows.cu", "many rows as one run");
const ANY_LENGTH: Step = Step::new("day62/10_any_length.cu", "in pieces, read twice");

pub(crate) const STEPS: &[Step] = &[
    BLOCK_TREE,
    SHUFFLES,
    ONLINE,
    IN_REGISTERS,
    SHORT_ROWS,
    CLUSTER,
    SHARED_MEMORY_TOO,
    RAGGED_ENDS,
    TINY_ROWS,
    ANY_LENGTH,
];

const THREADS: usize = 256;
/// How many values a thread holds in steps 4 and 5. Each takes one of its 64 registers.
const HELD_VALUES: usize = 32;
/// Below this size, a row's loose ends cost more than a trip through shared memory.
const TINY_BYTES: usize = 160;

pub(crate) fn run(step: &Step, job: Job) -> Result<()> {
    if job.rows == 0 || job.columns == 0 {
        return Ok(());
    }
    match *step {
        BLOCK_TREE | SHUFFLES | ONLINE | IN_REGISTERS if job.rows > Card::GRID_BLOCKS => {
            unsupported("a grid does not have a block for each row")
        }
        BLOCK_TREE | SHUFFLES | ONLINE => block_per_row(step, &job),
        IN_REGISTERS => in_registers(&job),
        SHORT_ROWS => short_rows(&job),
        CLUSTER => cluster(&job),
        SHARED_MEMORY_TOO => held(step, &job, job.even_pack()),
        RAGGED_ENDS => held(step, &job, job.alignment.ragged_pack()),
        TINY_ROWS => tiny_rows(&job),
        ANY_LENGTH => in_pieces(&job),
        _ => best(&job),
    }
}

// ANCHOR: best
fn best(job: &Job) -> Result<()> {
    let (even, ragged) = (job.even_pack(), job.alignment.ragged_pack());
    let on_chip = if job.row_bytes() < TINY_BYTES && even * job.dtype.size() < 16 {
        tiny_rows(job)
    } else if even < ragged {
        held(&RAGGED_ENDS, job, ragged)
    } else {
        held(&SHARED_MEMORY_TOO, job, even)
    };
    on_chip.or_else(if_unsupported(|| in_pieces(job)))
}
// ANCHOR_END: best

fn block_per_row(step: &Step, job: &Job) -> Result<()> {
    let threads = job.columns.next_power_of_two().clamp(WARP, THREADS);
    let kernel = if *step == ONLINE {
        job.kernel(step, "softmax", &threads.to_string())
    } else {
        let name = if job.is_backward() { "softmax_backward" } else { "softmax" };
        step.kernel(format!("{name}<{}, {}, {threads}>", job.dtype, job.log))
    };
    job.launch(&kernel.on(job.rows, threads), args![job.columns as i64])
}

fn in_registers(job: &Job) -> Result<()> {
    // ANCHOR: fit
    // Aim at 128 threads, and then take no more than the packs need.
    let (columns, n) = (job.columns, job.even_pack());
    let packs_each = (columns / n).div_ceil(128).min(HELD_VALUES / job.inputs / n);
    let threads = (columns / n).div_ceil(packs_each);
    let kernel = job.kernel(&IN_REGISTERS, "softmax", &format!("{columns}, {threads}, {n}"));
    // ANCHOR_END: fit
    if threads > Card::BLOCK_THREADS {
        return too_long(job, "one block's registers");
    }
    job.launch(&kernel.on(job.rows, threads), args![])
}

fn short_rows(job: &Job) -> Result<()> {
    if job.columns * job.inputs > WARP * HELD_VALUES {
        return too_long(job, "one warp's registers");
    }
    let n = job.even_pack();
    let lanes = (job.columns / n).next_power_of_two().min(WARP);
    let packs = (job.columns / n).div_ceil(lanes);
    let kernel = job.kernel(&SHORT_ROWS, "softmax", &format!("{lanes}, {packs}, {n}"));
    let blocks = (job.rows * lanes).div_ceil(Team::SHARED_BLOCK);
    job.launch(&kernel.on(blocks, Team::SHARED_BLOCK), args![job.rows as i64, job.columns as i32])
}

fn cluster(job: &Job) -> Result<()> {
    let (n, values) = (job.even_pack(), job.columns * job.inputs);
    let needed = values.div_ceil(THREADS * HELD_VALUES).max(2);
    let blocks = job.device.card().cluster_for(job.rows, job.row_bytes(), needed);
    if values > blocks * THREADS * 2 * HELD_VALUES {
        return too_long(job, "a cluster's registers");
    }
    let packs = (job.columns / n).div_ceil(blocks * THREADS);
    let kernel = job.kernel(&CLUSTER, "softmax", &format!("{THREADS}, {blocks}, {packs}, {n}"));
    job.launch(&kernel.on(job.rows * blocks, THREADS).cluster(blocks), args![job.columns as i32])
}

/// Steps 7 and 8, with packs of `n`.
fn held(step: &Step, job: &Job, n: usize) -> Result<()> {
    let card = job.device.card();
    let load =
        Load { packs: job.columns / n, pack_bytes: n * job.dtype.size(), inputs: job.inputs };
    let holding = Team::for_rows(card, job.rows, load).holding(load);
    let launch = holding.launch(job.kernel(step, "softmax", &format!("{holding}, {n}")), job.rows);
    if !launch.fits(card) {
        return too_long(job, "a team's registers and shared memory");
    }
    job.launch(&launch, args![job.rows as i64, job.columns as i32])
}

fn tiny_rows(job: &Job) -> Result<()> {
    if job.row_bytes() > 3 * TINY_BYTES {
        return too_long(job, "one thread's part of shared memory");
    }
    // A row a thread, or several if that would give a block too little to move.
    let block_rows = Team::SHARED_BLOCK * 64usize.div_ceil(job.row_bytes());
    let kernel =
        job.kernel(&TINY_ROWS, "softmax", &job.alignment.even_pack(block_rows).to_string());
    let launch = kernel.on(job.rows.div_ceil(block_rows), Team::SHARED_BLOCK);
    job.launch(
        &launch.shared_bytes(block_rows * job.row_bytes()),
        args![job.rows as i64, job.columns as i32, block_rows as i32],
    )
}

fn in_pieces(job: &Job) -> Result<()> {
    let (n, packs) = (job.alignment.ragged_pack(), Team::HELD_PACKS / job.inputs);
    let (rows, pieces) = (job.rows, job.columns.div_ceil(packs * THREADS * n));
    if rows * pieces > Card::GRID_BLOCKS {
        return unsupported("a grid does not have a block for each piece");
    }
    let (summary, floats) = if job.is_backward() { ("Sum", 1) } else { ("Online", 2) };
    let mut of_piece = job.device.scratch(DType::F32, &[rows, pieces, floats])?;
    let mut of_row = job.device.scratch(DType::F32, &[rows, floats])?;
    let over_pieces =
        |name| job.kernel(&ANY_LENGTH, name, &format!("{packs}, {n}")).on(rows * pieces, THREADS);
    let merge = ANY_LENGTH.kernel(format!("merge_pieces<{summary}>"));

    let (columns, pieces) = (job.columns as i64, pieces as i32);
    job.launch(&over_pieces("summarise"), args![&mut of_piece, columns, pieces])?;
    job.device.launch(&merge.on(rows, THREADS), args![&of_piece, &mut of_row, pieces])?;
    job.launch(&over_pieces("finish"), args![&of_row, columns, pieces])
}

fn too_long(job: &Job, place: &str) -> Result<()> {
    unsupported(format!("a row of {} elements does not fit in {place}", job.columns))
}
