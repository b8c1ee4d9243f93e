//! How steps 1 to 7 are launched. Each gives a whole group to a block, a cluster or part of a warp.

use kernel_days::{
    Result, args,
    device::{Arg, Gpu, Kernel, KernelFile, WARP},
    unsupported,
};
use ops::rows::RowPlanner;

use crate::{
    job::{Job, Scope, Sizes},
    kernels::*,
};

const THREADS: usize = 256;
const VECTOR_BYTES: usize = 16;

pub(crate) fn block_per_group(job: &Job) -> Result<()> {
    job.require_within(Scope::Plain)?;
    if job.sizes.group() == 0 {
        return unsupported("it cannot average an empty group");
    }
    job.launch(&kernel(BLOCK_PER_GROUP, job, "").on(job.sizes.all_groups(), THREADS), &sizes(job))
}

pub(crate) fn stable_moments(job: &Job) -> Result<()> {
    job.require_within(Scope::Plain)?;
    by_stable_moments(job)
}

/// Step 2's kernel. It also serves empty groups, where neither layout nor activation matters.
pub(crate) fn by_stable_moments(job: &Job) -> Result<()> {
    job.launch(&kernel(STABLE_MOMENTS, job, "").on(job.sizes.all_groups(), THREADS), &sizes(job))
}

pub(crate) fn wide_access(job: &Job) -> Result<()> {
    job.require_within(Scope::Plain)?;
    let threads = (vectors(job) / 8).next_power_of_two().clamp(WARP, Gpu::BLOCK_THREADS);
    // The most elements that one access can move with no vector crossing a channel's edge.
    let n = job.alignment.even_width(job.sizes.pixels);
    let kernel = kernel(WIDE_ACCESS, job, &format!(", {threads}, {n}"));
    job.launch(&kernel.on(job.sizes.all_groups(), threads), &sizes(job))
}

pub(crate) fn one_read(job: &Job) -> Result<()> {
    staged(ONE_READ, job, 1, "")
}

pub(crate) fn cluster(job: &Job) -> Result<()> {
    let blocks = planner(job).blocks().max(2);
    staged(CLUSTER, job, blocks, &format!(", {blocks}"))
}

pub(crate) fn registers_too(job: &Job) -> Result<()> {
    require_aligned_channels(job)?;
    by_thread_groups(REGISTERS_TOO, job)
}

pub(crate) fn peeled(job: &Job) -> Result<()> {
    job.require_within(Scope::Plain)?;
    if job.alignment.peeled_width() < job.dtype.vector_width() {
        return unsupported("it needs x and y to lie equally far past a 16-byte boundary");
    }
    by_thread_groups(RAGGED_ENDS, job)
}

/// Whether a group is so large that a block of its cluster would have an SM to itself.
pub(crate) fn is_huge(job: &Job) -> bool {
    let gpu = job.device.gpu();
    job.bytes(job.sizes.group()) > gpu.cluster_blocks * gpu.bytes_when_two_fit()
}

/// With the whole group in the shared memory of so many blocks.
fn staged(file: KernelFile, job: &Job, blocks: usize, constants: &str) -> Result<()> {
    require_aligned_channels(job)?;
    let threads = planner(job).few_threads(blocks).max(WARP);
    let bytes = vectors(job).div_ceil(blocks).next_multiple_of(WARP) * VECTOR_BYTES;
    let kernel = kernel(file, job, &format!(", {threads}{constants}"));
    let launch = kernel.on(job.sizes.all_groups() * blocks, threads);
    let launch = launch.cluster(blocks).shared_bytes(bytes);
    if !launch.fits(job.device.gpu()) {
        let place = if blocks == 1 { "one block".into() } else { format!("{blocks} blocks") };
        let kib = job.bytes(job.sizes.group()) >> 10;
        return unsupported(format!("a group of {kib} KiB does not fit in {place}"));
    }
    job.launch(&launch, &sizes(job))
}

fn by_thread_groups(file: KernelFile, job: &Job) -> Result<()> {
    let plan = planner(job).whole_rows_by_few();
    let launch = plan.launch(kernel(file, job, &format!(", {}", plan.group)))?;
    job.launch(&launch, &[&sizes(job)[..], args![job.sizes.all_groups() as i32]].concat())
}

fn require_aligned_channels(job: &Job) -> Result<()> {
    job.require_within(Scope::Plain)?;
    if job.alignment.even_width(job.sizes.pixels) < job.dtype.vector_width() {
        return unsupported("it needs every channel to begin on a 16-byte boundary");
    }
    Ok(())
}

/// With channels first, each group is a row.
fn planner<'a>(job: &Job<'a>) -> RowPlanner<'a> {
    let shape = [job.sizes.all_groups(), job.sizes.group()];
    RowPlanner::new(job.device.gpu(), shape, job.dtype, 1, job.dtype.vector_width())
}

/// In a group.
fn vectors(job: &Job) -> usize {
    job.bytes(job.sizes.group()) / VECTOR_BYTES
}

fn kernel(file: KernelFile, job: &Job, constants: &str) -> Kernel {
    file.kernel(format!("group_norm<{}{constants}>", job.types()))
}

fn sizes(job: &Job) -> [Arg<'static>; 4] {
    let Sizes { groups, group_channels, pixels, .. } = job.sizes;
    // An empty group is given no channels and one pixel, because kernels divide by the pixels.
    let (channels, pixels) = if pixels == 0 { (0, 1) } else { (group_channels, pixels) };
    *args![groups as i32, channels as i64, pixels as i64, job.options.eps]
}
