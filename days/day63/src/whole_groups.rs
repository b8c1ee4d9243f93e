//! How steps 1 to 7 are launched. Each gives a whole group to a block, a cluster or part of a warp.

use kernel_days::{
    Result, args,
    course::{Step, unsupported},
    device::{Card, Kernel, Launch, Load, Team, WARP},
};

use crate::{
    job::{Job, Sizes},
    ladder::{BLOCK_PER_GROUP, CLUSTER, ONE_READ, RAGGED_ENDS, REGISTERS_TOO, WIDE_ACCESS},
};

const PACK_BYTES: usize = 16;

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
    let (groups, full_pack) = (job.sizes.all_groups(), job.dtype.full_pack());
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
            let launch = launch.cluster(blocks).shared_bytes(stashed * PACK_BYTES);
            if_it_fits(job, launch, blocks)
        }
        REGISTERS_TOO | RAGGED_ENDS => {
            let blocks = blocks_per_group(job);
            let team = Team { threads: threads_per_block(job, blocks), blocks };
            let holding =
                team.holding(Load { packs: packs(job), pack_bytes: PACK_BYTES, inputs: 1 });
            if_it_fits(
                job,
                holding.launch(kernel(step, job, &format!(", {holding}")), groups),
                blocks,
            )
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
    Team::blocks_for(job.device.card(), job.sizes.all_groups(), job.bytes(job.sizes.group()))
}

fn threads_per_block(job: &Job, blocks: usize) -> usize {
    let packs = packs(job).div_ceil(blocks);
    // About 8 to 20 packs a thread: with fewer, merging the threads' moments outweighs the work.
    // But a small group still needs a few lanes, and a small job all the threads that it can get.
    let spare = 1024 * job.device.card().multiprocessors / (job.sizes.all_groups() * blocks);
    let threads = packs.div_ceil(16).max(packs.div_ceil(2).min(16.max(spare / 2)));
    threads.next_power_of_two().min(if packs * PACK_BYTES <= Team::PART_BYTES { 256 } else { 512 })
}

fn if_it_fits(job: &Job, launch: Launch, blocks: usize) -> Result<Launch> {
    if !launch.fits(job.device.card()) {
        let place = if blocks == 1 { "one block".into() } else { format!("{blocks} blocks") };
        let kib = job.bytes(job.sizes.group()) >> 10;
        return unsupported(format!("a group of {kib} KiB does not fit in {place}"));
    }
    Ok(launch)
}

/// In a group.
fn packs(job: &Job) -> usize {
    job.bytes(job.sizes.group()) / PACK_BYTES
}

fn kernel(step: &Step, job: &Job, constants: &str) -> Kernel {
    step.kernel(format!("group_norm<{}{constants}>", job.types()))
}
