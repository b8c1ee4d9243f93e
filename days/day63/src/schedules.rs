//! The four ways in which steps 8 to 13 go through their tiles.

use kernel_days::{
    DType, Result, Tensor, args,
    device::{Arg, Card, Kernel, KernelFile, Launch, WARP},
    unsupported,
};

use crate::{
    job::{Job, Scope},
    tiling::{Tiling, Wish},
};

const THREADS: usize = 256;
/// In a `Counter`.
const COUNTER_WORDS: usize = 32;

/// The tiles' summaries, if the job sums its channels: `[samples × blocks, channels, floats]`.
pub(crate) type TileSummaries<'a> = Option<Tensor<'a>>;

type Schedule = for<'a> fn(KernelFile, &Job<'a>) -> Result<TileSummaries<'a>>;

/// Steps 8 to 10, each of which brings one schedule.
pub(crate) fn forward_by(schedule: Schedule, file: KernelFile, job: &Job) -> Result<()> {
    job.require_within(Scope::Forward)?;
    if job.sizes.group() == 0 {
        return unsupported("an empty group has no tiles");
    }
    schedule(file, job).map(drop)
}

pub(crate) fn split<'a>(file: KernelFile, job: &Job<'a>) -> Result<TileSummaries<'a>> {
    let tiling =
        Tiling::sized(job, Wish { band_bytes: 256, threads: 128, packs: 8, in_registers: 8 });
    // Only enough blocks to fill the card, for each leaves a summary to be merged. But none takes
    // so many chunks that its threads' roundings add up.
    let chunks = tiling.chunks();
    let blocks = (room(job, &tiling) / tiling.bands()).clamp(chunks.div_ceil(64), chunks);
    let summarise = over_tiles(file, "summarise", &tiling, tiling.bands() * blocks)?;
    let merge = kernel(file, "merge_tiles", &tiling.types());
    let merge = merge.on(grid(job.sizes.all_groups())?, THREADS);
    let finish = over_tiles(file, "finish", &tiling, tiling.bands() * chunks)?;
    let mut of_tile = of_tile(job, blocks)?;
    let mut of_group = summaries(job, job.sizes.all_groups(), 1)?;

    launch(job, &summarise, &tiling, blocks, args![&mut of_tile])?;
    launch(job, &merge, &tiling, blocks, args![&of_tile, &mut of_group])?;
    launch(job, &finish, &tiling, chunks, args![&of_group])?;
    Ok(job.sums_channels.then_some(of_tile))
}

pub(crate) fn in_order<'a>(file: KernelFile, job: &Job<'a>) -> Result<TileSummaries<'a>> {
    let (threads, packs) = if job.options.channels_last { (256, 16) } else { (512, 8) };
    let tiling = Tiling::sized(job, Wish { band_bytes: 128, threads, packs, in_registers: 4 });
    // The cache must also hold the next band as it comes in, and what is waiting to be written.
    if !tiling.has_whole_groups() || tiling.band_bytes() > job.device.card().l2_bytes / 3 {
        return unsupported("a band of whole groups is too large for a tile or for the L2 cache");
    }
    let blocks = (tiling.bands() + 1) * tiling.chunks();
    with_board(job, &tiling, &over_tiles(file, "in_order", &tiling, blocks)?)
}

pub(crate) fn whole_card<'a>(file: KernelFile, job: &Job<'a>) -> Result<TileSummaries<'a>> {
    // With channels last a thread has eight times the summaries to merge, so it needs more to do.
    let wish = match job.options.channels_last {
        true => Wish { band_bytes: 128, threads: 128 * job.inputs, packs: 24, in_registers: 8 },
        false => Wish { band_bytes: 128, threads: 256, packs: 16, in_registers: 4 },
    };
    let tiling = Tiling::sized(job, wish);
    // ANCHOR: room
    let room = room(job, &tiling);
    if !tiling.has_whole_groups() || tiling.chunks() > room {
        return unsupported("a band of whole groups does not fit on the chip");
    }
    let blocks = room.min(grid(tiling.bands() * tiling.chunks())?);
    with_board(job, &tiling, &over_tiles(file, "whole_card", &tiling, blocks)?.cooperative())
    // ANCHOR_END: room
}

pub(crate) fn on_chip<'a>(file: KernelFile, job: &Job<'a>) -> Result<TileSummaries<'a>> {
    let tiling = in_cluster(job);
    let blocks = tiling.chunks();
    // With larger tiles too few blocks fit side by side, and the whole card does better.
    let most_bytes = if job.is_backward() { 48 << 10 } else { 64 << 10 };
    let fits = tiling.band_bytes() / blocks <= most_bytes && tiling.blocks_that_fit(blocks) > 0;
    if !(fits && tiling.has_whole_groups()) {
        return unsupported("a band of whole groups does not fit in a cluster");
    }
    let kernel = kernel(file, "on_chip", &format!("{}, {blocks}", tiling.types()));
    let kernel = kernel.on(grid(tiling.bands() * blocks)?, tiling.threads());
    let kernel = kernel.cluster(blocks).shared_bytes(tiling.stash_bytes());
    let mut of_tile = job.sums_channels.then(|| of_tile(job, blocks)).transpose()?;
    launch(job, &kernel, &tiling, blocks, args![of_tile.as_mut()])?;
    Ok(of_tile)
}

/// Tiles for a band's cluster.
fn in_cluster<'a>(job: &'a Job) -> Tiling<'a> {
    const TILE_BYTES: usize = 40 << 10;
    let multiprocessors = job.device.card().multiprocessors;
    // A very small job is over as soon as one block is, so what counts is a short path through it.
    let bytes = job.bytes(job.sizes.all_groups() * job.sizes.group());
    let is_tiny = job.options.channels_last && !job.is_backward() && bytes <= multiprocessors << 15;
    let whole = if is_tiny { Tiling::narrow(job) } else { Tiling::new(job, 64) };
    if is_tiny && whole.bands() <= multiprocessors && whole.band_bytes() <= TILE_BYTES {
        return whole.in_chunks(1, 2 * THREADS);
    }
    let needed = whole.band_bytes().div_ceil(TILE_BYTES);
    let blocks = job.device.card().cluster_for(whole.bands(), whole.band_bytes(), needed);
    let is_alone = whole.bands() * blocks <= multiprocessors;
    let is_large = whole.band_bytes() / blocks > TILE_BYTES;
    whole.in_chunks(blocks, if is_alone || is_large { THREADS } else { THREADS / 2 })
}

pub(crate) fn parameter_gradients(file: KernelFile, job: &Job, of_tile: &Tensor) -> Result<()> {
    let (rows, channels) = (of_tile.shape()[0], job.sizes.channels());
    let kernel = kernel(file, "parameter_gradients", &THREADS.to_string());
    let [dweight, dbias] = job.parameter_gradients;
    // ANCHOR: launch
    job.device.launch(
        &kernel.on((channels * WARP).div_ceil(THREADS), THREADS),
        args![of_tile, dweight, dbias, rows as i64, channels as i64],
    )
    // ANCHOR_END: launch
}

/// Launches a kernel whose tiles meet through a `Board`.
fn with_board<'a>(job: &Job<'a>, tiling: &Tiling, kernel: &Launch) -> Result<TileSummaries<'a>> {
    let chunks = tiling.chunks();
    let mut of_tile = job.sums_channels.then(|| of_tile(job, chunks)).transpose()?;
    let mut of_part = summaries(job, job.sizes.all_groups(), chunks)?;
    let mut counters = job.device.scratch(DType::I32, &[tiling.bands() + 1, COUNTER_WORDS])?;
    job.device.fill(&mut counters, 0.0)?;
    let tiles = (tiling.bands() * chunks) as i32;
    launch(
        job,
        kernel,
        tiling,
        chunks,
        args![of_tile.as_mut(), &mut of_part, &mut counters, tiles],
    )?;
    Ok(of_tile)
}

/// How many blocks the card is sure to hold at once.
fn room(job: &Job, tiling: &Tiling) -> usize {
    job.device.card().multiprocessors * tiling.blocks_that_fit(1)
}

fn of_tile<'a>(job: &Job<'a>, chunks: usize) -> Result<Tensor<'a>> {
    summaries(job, job.sizes.samples * chunks, job.sizes.channels())
}

fn summaries<'a>(job: &Job<'a>, rows: usize, columns: usize) -> Result<Tensor<'a>> {
    job.device.scratch(DType::F32, &[rows, columns, job.summary_floats()])
}

fn kernel(file: KernelFile, name: &str, parameters: &str) -> Kernel {
    file.kernel(format!("{name}<{parameters}>"))
}

fn over_tiles(file: KernelFile, name: &str, tiling: &Tiling, blocks: usize) -> Result<Launch> {
    if tiling.blocks_that_fit(1) == 0 {
        return unsupported("a tile does not fit in this card's shared memory");
    }
    let launch = kernel(file, name, &tiling.types()).on(grid(blocks)?, tiling.threads());
    Ok(launch.shared_bytes(tiling.stash_bytes()))
}

fn grid(blocks: usize) -> Result<usize> {
    match blocks {
        ..=Card::GRID_BLOCKS => Ok(blocks),
        _ => {
            unsupported(format!("it takes {blocks} blocks, more than a grid has: split the batch"))
        }
    }
}

/// The arguments are a `Pass`, a `Cut`, and then `more`.
fn launch(job: &Job, launch: &Launch, tiling: &Tiling, chunks: usize, more: &[Arg]) -> Result<()> {
    let eps: &[Arg] = if job.is_backward() { &[] } else { args![job.options.eps] };
    let cut = args![job.sizes.pixels as i64, tiling.length as i32, chunks as i32];
    job.launch(launch, &[eps, cut, more].concat())
}
