//! Which kernel and which schedule a job gets.

use kernel_days::{Result, device::KernelFile, if_unsupported, unsupported};

use crate::{
    job::{Job, Scope},
    kernels::SILU,
    resident::resident,
    schedules::{
        self, TilePartials, in_order, on_chip, parameter_gradients, split_early, whole_card,
    },
    small_groups::small_groups,
    whole_groups,
};

pub(crate) type Launcher = fn(&Job) -> Result<()>;

// ANCHOR: best
pub(crate) fn best(job: &Job) -> Result<()> {
    small_groups(job)
        .or_else(if_unsupported(|| in_whole_groups(job)))
        .or_else(if_unsupported(|| in_tiles_by(SILU, job, best_schedule)))
}

fn in_whole_groups(job: &Job) -> Result<()> {
    if whole_groups::is_huge(job) {
        return unsupported("a block of its cluster would have an SM to itself");
    }
    whole_groups::registers_too(job).or_else(if_unsupported(|| whole_groups::peeled(job)))
}

/// The first that takes the job. A large cluster waits for room, which a large job feels more than
/// it does a cooperative launch.
fn best_schedule<'a>(file: KernelFile, job: &Job<'a>) -> Result<TilePartials<'a>> {
    let (tiling, mib) = (schedules::in_cluster(job), job.bytes(job.sizes.elements()) >> 20);
    let large_cluster = if job.options.channels_last { 4 } else { 8 };
    let is_awkward =
        tiling.chunks() >= large_cluster && mib >= 16 || tiling.is_scattered() && mib >= 4;
    let (in_cluster, resident) = (|| on_chip(file, job), || resident(job));
    match is_awkward {
        true => resident().or_else(if_unsupported(in_cluster)),
        false => in_cluster().or_else(if_unsupported(resident)),
    }
    .or_else(if_unsupported(|| in_order(file, job)))
    .or_else(if_unsupported(|| split_early(file, job)))
}
// ANCHOR_END: best

/// Steps 11 to 13, each of which takes jobs up to its own `scope`.
pub(crate) fn in_tiles(file: KernelFile, scope: Scope, job: &Job) -> Result<()> {
    job.require_within(scope)?;
    in_tiles_by(file, job, |file, job| {
        on_chip(file, job)
            .or_else(if_unsupported(|| whole_card(file, job)))
            .or_else(if_unsupported(|| in_order(file, job)))
            .or_else(if_unsupported(|| split_early(file, job)))
    })
}

fn in_tiles_by(file: KernelFile, job: &Job, schedule: schedules::Schedule) -> Result<()> {
    if job.sizes.elements() == 0 {
        return if job.is_backward() { Ok(()) } else { whole_groups::by_stable_moments(job) };
    }
    schedule(file, job)?.map_or(Ok(()), |of_tile| parameter_gradients(file, job, &of_tile))
}
