//! How steps 1 to 7 are launched. Each gives a whole group to a block, a cluster or part of a warp.

use kernel_days::{
    Result, args,
    course::Step,
    device::{Card, Kernel, Launch},
};

use crate::{
    job::{Job, Sizes, unsupported},
    ladder::{BLOCK_PER_GROUP, CLUSTER, ONE_READ, RAGGED_ENDS, REGISTERS_TOO, WIDE_ACCESS},
};

const PACK_BYTES: usize = 16;
const WARP: usize = 32;
/// The block that several teams share when each lies within a warp, as in `team.cuh`.
const SHARED_BLOCK: usize = 128;
/// How many packs each thread keeps in registers, from step 6 on.
const IN_REGISTERS: usize = 4;
/// A block's part of a large group. Three such blocks fit on an H100's multiprocessor, so that
/// some are always loading while others store.
const PART_BYTES: usize = 80 << 10;
/// Set aside for the kernels' own small shared arrays.
const STATIC_SHARED_BYTES: usize = 1 << 10;

pub(crate) fn run(step: &Step, job: &Job) -> Result<()> {
    let Sizes { groups, group_channels, pixels, .. } = job.sizes;
    // An empty group is given no channels and one pixel, because kernels divide by the pixels.
    let (channels, pixels) = if pixels == 0 { (0, 1) } else { (group_channels, pixels) };
    let arguments = args![
        groups as i32,
        channels as i64,
        pixels as i64,
        job.norm.eps,
        job.sizes.all_groups() as i32
    ];
    let has_teams = matches!(*step, REGISTERS_TOO | RAGGED_ENDS);
    job.launch(&plan(step, job)?, if has_teams { arguments } else { &arguments[..4] })
}

fn plan(step: &Step, job: &Job) -> Result<Launch> {
    let (groups, full_pack) = (job.sizes.all_groups(), PACK_BYTES / job.dtype.size());
    // The most elements that one access can move with no pack crossing a channel's edge.
    let even_pack = job.alignment.even_pack(job.sizes.pixels);
    match *step {
        BLOCK_PER_GROUP if job.sizes.group() == 0 => {
            unsupported("it cannot average an empty group")
        }
        WIDE_ACCESS => {
            let threads = (packs(job) / 8).next_power_of_two().clamp(WARP, Card::BLOCK_THREADS);
            Ok(kernel(step, job, &format!(", {threads}, {even_pack}")).on(groups, threads))
        }
        ONE_READ | CLUSTER | REGISTERS_TOO if even_pack < full_pack => {
            unsupported("it needs every channel to begin on a 16-byte boundary")
        }
        RAGGED_ENDS if job.alignment.ragged_pack() < full_pack => {
            unsupported("it needs x and y to lie equally far past a 16-byte boundary")
        }
        ONE_READ | CLUSTER => {
            let blocks = if *step == CLUSTER { blocks_per_group(job).max(2) } else { 1 };
            let threads = threads_per_block(job, blocks).max(WARP);
            let stashed = packs(job).div_ceil(blocks).next_multiple_of(WARP);
            let cluster = if *step == CLUSTER { format!(", {blocks}") } else { String::new() };
            let launch =
                kernel(step, job, &format!(", {threads}{cluster}")).on(groups * blocks, threads);
            with_stash(job, launch, blocks, stashed)
        }
        REGISTERS_TOO | RAGGED_ENDS => {
            let blocks = blocks_per_group(job);
            let threads = threads_per_block(job, blocks);
            let block = if threads <= WARP { SHARED_BLOCK } else { threads };
            let packs_each = packs(job).div_ceil(threads * blocks);
            let in_registers = packs_each.clamp(1, IN_REGISTERS);
            let stashed = packs_each.saturating_sub(in_registers) * block;
            let constants = format!(", Team<{threads}, {blocks}>, {in_registers}, {}", stashed > 0);
            let grid = (groups * threads * blocks).div_ceil(block);
            with_stash(job, kernel(step, job, &constants).on(grid, block), blocks, stashed)
        }
        _ => Ok(kernel(step, job, "").on(groups, 256)),
    }
}

/// Whether a group is so large that a block of its cluster would have a multiprocessor to itself.
pub(crate) fn is_huge(job: &Job) -> bool {
    let card = job.device.card();
    job.bytes(job.sizes.group()) > card.cluster_blocks * card.bytes_when_two_fit()
}

fn blocks_per_group(job: &Job) -> usize {
    // A cluster's blocks wait for each other, so do without one while two whole groups fit.
    let (card, bytes) = (job.device.card(), job.bytes(job.sizes.group()));
    let needed = if bytes <= card.bytes_when_two_fit() { 1 } else { bytes.div_ceil(PART_BYTES) };
    card.cluster_for(job.sizes.all_groups(), bytes, needed)
}

fn threads_per_block(job: &Job, blocks: usize) -> usize {
    let packs = packs(job).div_ceil(blocks);
    // About 8 to 20 packs a thread: with fewer, merging the threads' moments outweighs the work.
    // But a small group still needs a few lanes, and a small job all the threads that it can get.
    let spare = 1024 * job.device.card().multiprocessors / (job.sizes.all_groups() * blocks);
    let threads = packs.div_ceil(16).max(packs.div_ceil(2).min(16.max(spare / 2)));
    threads.next_power_of_two().min(if packs * PACK_BYTES <= PART_BYTES { 256 } else { 512 })
}

fn with_stash(job: &Job, launch: Launch, blocks: usize, packs: usize) -> Result<Launch> {
    if packs * PACK_BYTES + STATIC_SHARED_BYTES > job.device.card().shared_bytes {
        let place = if blocks == 1 { "one block".into() } else { format!("{blocks} blocks") };
        let kib = job.bytes(job.sizes.group()) >> 10;
        return unsupported(format!("a group of {kib} KiB does not fit in {place}"));
    }
    Ok(launch.cluster(blocks).shared_bytes(packs * PACK_BYTES))
}

/// In a group.
fn packs(job: &Job) -> usize {
    job.bytes(job.sizes.group()) / PACK_BYTES
}

fn kernel(step: &Step, job: &Job, constants: &str) -> Kernel {
    Kernel::new(
        format!("day63/{}.cu", step.name),
        format!("group_norm<{}{constants}>", job.types()),
    )
}
