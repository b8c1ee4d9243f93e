//! The four ways in which steps 8 to 13 go through their tiles.

use kernel_days::{
    DType, Result, Tensor, args,
    device::{Arg, Gpu, Kernel, KernelFile, Launch},
    unsupported,
};

use crate::{
    job::{Job, Scope},
    tiling::{Tiling, Wish},
};

const THREADS: usize = 256;
/// The channels whose sums fill a sector.
const SECTOR_CHANNELS: usize = 4;
/// In a `Counter`.
const COUNTER_WORDS: usize = 32;

/// The tiles' partial results, if the job sums its channels: `[samples × blocks, channels,
/// floats]`.
pub(crate) type TilePartials<'a> = Option<Tensor<'a>>;

pub(crate) type Schedule = for<'a> fn(KernelFile, &Job<'a>) -> Result<TilePartials<'a>>;

/// Steps 8 to 10, each of which brings one schedule.
pub(crate) fn forward_by(schedule: Schedule, file: KernelFile, job: &Job) -> Result<()> {
    job.require_within(Scope::Plain)?;
    if job.sizes.group() == 0 {
        return unsupported("an empty group has no tiles");
    }
    schedule(file, job).map(drop)
}

/// Step 8's launches, one after the other.
pub(crate) fn split<'a>(file: KernelFile, job: &Job<'a>) -> Result<TilePartials<'a>> {
    in_three_launches(file, job, |launch| launch)
}

/// The same for the kernels of `huge_groups.cuh`, which wait for the one before by themselves.
pub(crate) fn split_early<'a>(file: KernelFile, job: &Job<'a>) -> Result<TilePartials<'a>> {
    in_three_launches(file, job, Launch::early)
}

fn in_three_launches<'a>(
    file: KernelFile,
    job: &Job<'a>,
    following: fn(Launch) -> Launch,
) -> Result<TilePartials<'a>> {
    let tiling = Tiling::sized(
        job,
        Wish { channel_tile_bytes: 256, threads: 128, vectors: 8, in_registers: 8 },
    );
    // Only enough blocks to fill the GPU, for each leaves a partial result to be combined. But none
    // takes so many chunks that its threads' roundings add up.
    let chunks = tiling.chunks();
    let blocks = (room(job, &tiling) / tiling.channel_tiles()).clamp(chunks.div_ceil(64), chunks);
    let summarise = over_tiles(file, "summarise", &tiling, tiling.channel_tiles() * blocks)?;
    let reduce = kernel(file, "merge_tiles", &tiling.types());
    let reduce = reduce.on(grid(job.sizes.all_groups())?, THREADS);
    let finish = over_tiles(file, "finish", &tiling, tiling.channel_tiles() * chunks)?;
    let [reduce, finish] = [reduce, finish].map(following);
    let mut of_tile = of_tile(job, blocks)?;
    let mut of_group = partials(job, job.sizes.all_groups(), 1)?;

    launch(job, &summarise, &tiling, blocks, args![&mut of_tile])?;
    launch(job, &reduce, &tiling, blocks, args![&of_tile, &mut of_group])?;
    launch(job, &finish, &tiling, chunks, args![&of_group])?;
    Ok(job.sums_channels.then_some(of_tile))
}

pub(crate) fn in_order<'a>(file: KernelFile, job: &Job<'a>) -> Result<TilePartials<'a>> {
    let (threads, vectors) = if job.options.channels_last { (256, 16) } else { (512, 8) };
    let tiling =
        Tiling::sized(job, Wish { channel_tile_bytes: 128, threads, vectors, in_registers: 4 });
    // The cache must also hold the next channel tile as it comes in, and what is waiting to be
    // written.
    if !tiling.has_whole_groups() || tiling.channel_tile_bytes() > job.device.gpu().l2_bytes / 3 {
        return unsupported(
            "a channel tile of whole groups is too large for a tile or for the L2 cache",
        );
    }
    let blocks = (tiling.channel_tiles() + 1) * tiling.chunks();
    with_board(job, &tiling, &over_tiles(file, "in_order", &tiling, blocks)?)
}

pub(crate) fn whole_card<'a>(file: KernelFile, job: &Job<'a>) -> Result<TilePartials<'a>> {
    // With channels last a thread has eight times the partial results to combine, so it needs more
    // to do.
    let wish = match job.options.channels_last {
        true => Wish {
            channel_tile_bytes: 128,
            threads: 128 * job.inputs,
            vectors: 24,
            in_registers: 8,
        },
        false => Wish { channel_tile_bytes: 128, threads: 256, vectors: 16, in_registers: 4 },
    };
    let tiling = Tiling::sized(job, wish);
    // ANCHOR: room
    let room = room(job, &tiling);
    if !tiling.has_whole_groups() || tiling.chunks() > room {
        return unsupported("a channel tile of whole groups does not fit on the chip");
    }
    let blocks = room.min(grid(tiling.channel_tiles() * tiling.chunks())?);
    with_board(job, &tiling, &over_tiles(file, "whole_card", &tiling, blocks)?.cooperative())
    // ANCHOR_END: room
}

pub(crate) fn on_chip<'a>(file: KernelFile, job: &Job<'a>) -> Result<TilePartials<'a>> {
    let tiling = in_cluster(job);
    let blocks = tiling.chunks();
    // With larger tiles too few blocks fit side by side, and the whole GPU does better.
    let most_bytes = if job.is_backward() { 48 << 10 } else { 64 << 10 };
    let fits =
        tiling.channel_tile_bytes() / blocks <= most_bytes && tiling.blocks_that_fit(blocks) > 0;
    if !(fits && tiling.has_whole_groups()) {
        return unsupported("a channel tile of whole groups does not fit in a cluster");
    }
    let kernel = kernel(file, "on_chip", &format!("{}, {blocks}", tiling.types()));
    let kernel = kernel.on(grid(tiling.channel_tiles() * blocks)?, tiling.threads());
    let kernel = kernel.cluster(blocks).shared_bytes(tiling.staged_bytes());
    let mut of_tile = job.sums_channels.then(|| of_tile(job, blocks)).transpose()?;
    launch(job, &kernel, &tiling, blocks, args![of_tile.as_mut()])?;
    Ok(of_tile)
}

/// Tiles for a channel tile's cluster.
pub(crate) fn in_cluster<'a>(job: &'a Job) -> Tiling<'a> {
    const TILE_BYTES: usize = 40 << 10;
    let sms = job.device.gpu().sms;
    // A very small job is over as soon as one block is, so what counts is a short path through it.
    let bytes = job.bytes(job.sizes.elements());
    let is_tiny = job.options.channels_last && !job.is_backward() && bytes <= sms << 15;
    let whole = if is_tiny { Tiling::narrow(job) } else { Tiling::new(job, 64) };
    if is_tiny && whole.channel_tiles() <= sms && whole.channel_tile_bytes() <= TILE_BYTES {
        return whole.in_chunks(1, 2 * THREADS);
    }
    let needed = whole.channel_tile_bytes().div_ceil(TILE_BYTES);
    // With enough of them to keep the SMs busy, a cluster would only add its wait.
    if needed == 1 && (3 * sms / 2..2 * sms).contains(&whole.channel_tiles()) {
        return whole.in_chunks(1, THREADS);
    }
    let blocks =
        job.device.gpu().cluster_for(whole.channel_tiles(), whole.channel_tile_bytes(), needed);
    let is_alone = whole.channel_tiles() * blocks <= sms;
    let is_large = whole.channel_tile_bytes() / blocks > TILE_BYTES;
    whole.in_chunks(blocks, if is_alone || is_large { THREADS } else { THREADS / 2 })
}

pub(crate) fn parameter_gradients(file: KernelFile, job: &Job, of_tile: &Tensor) -> Result<()> {
    let (rows, channels) = (of_tile.shape()[0], job.sizes.channels());
    let [dweight, dbias] = job.parameter_gradients;
    let kernel = kernel(file, "parameter_gradients", &format!("{THREADS}, {SECTOR_CHANNELS}"));
    // ANCHOR: launch
    job.device.launch(
        &kernel.on(channels.div_ceil(SECTOR_CHANNELS), THREADS).early(),
        args![of_tile, dweight, dbias, rows as i64, channels as i64],
    )
    // ANCHOR_END: launch
}

/// Launches a kernel whose tiles meet through a `Board`.
fn with_board<'a>(job: &Job<'a>, tiling: &Tiling, kernel: &Launch) -> Result<TilePartials<'a>> {
    let chunks = tiling.chunks();
    let mut of_tile = job.sums_channels.then(|| of_tile(job, chunks)).transpose()?;
    let mut of_part = partials(job, job.sizes.all_groups(), chunks)?;
    let mut counters =
        job.device.scratch(DType::I32, &[tiling.channel_tiles() + 1, COUNTER_WORDS])?;
    job.device.fill(&mut counters, 0.0)?;
    let tiles = (tiling.channel_tiles() * chunks) as i32;
    launch(
        job,
        kernel,
        tiling,
        chunks,
        args![of_tile.as_mut(), &mut of_part, &mut counters, tiles],
    )?;
    Ok(of_tile)
}

/// How many blocks the GPU is sure to hold at once.
fn room(job: &Job, tiling: &Tiling) -> usize {
    job.device.gpu().sms * tiling.blocks_that_fit(1)
}

pub(crate) fn of_tile<'a>(job: &Job<'a>, chunks: usize) -> Result<Tensor<'a>> {
    partials(job, job.sizes.samples * chunks, job.sizes.channels())
}

pub(crate) fn partials<'a>(job: &Job<'a>, rows: usize, columns: usize) -> Result<Tensor<'a>> {
    job.device.scratch(DType::F32, &[rows, columns, job.partial_floats()])
}

fn kernel(file: KernelFile, name: &str, parameters: &str) -> Kernel {
    file.kernel(format!("{name}<{parameters}>"))
}

fn over_tiles(file: KernelFile, name: &str, tiling: &Tiling, blocks: usize) -> Result<Launch> {
    if tiling.blocks_that_fit(1) == 0 {
        return unsupported("a tile does not fit in this GPU's shared memory");
    }
    let launch = kernel(file, name, &tiling.types()).on(grid(blocks)?, tiling.threads());
    Ok(launch.shared_bytes(tiling.staged_bytes()))
}

pub(crate) fn grid(blocks: usize) -> Result<usize> {
    match blocks {
        ..=Gpu::GRID_BLOCKS => Ok(blocks),
        _ => {
            unsupported(format!("it takes {blocks} blocks, more than a grid has: split the batch"))
        }
    }
}

/// The arguments are a `Pass`, a `Chunking`, and then `more`.
pub(crate) fn launch(
    job: &Job,
    launch: &Launch,
    tiling: &Tiling,
    chunks: usize,
    more: &[Arg],
) -> Result<()> {
    let eps: &[Arg] = if job.is_backward() { &[] } else { args![job.options.eps] };
    let chunking = args![job.sizes.pixels as i64, tiling.length as i32, chunks as i32];
    job.launch(launch, &[eps, chunking, more].concat())
}
