//! Which kernel and which schedule a job gets.

use kernel_days::{Result, device::KernelFile, if_unsupported};

use crate::{
    job::{Job, Scope},
    kernels::SILU,
    schedules::{in_order, on_chip, parameter_gradients, split, whole_card},
    whole_groups,
};

pub(crate) type Launcher = fn(&Job) -> Result<()>;

// ANCHOR: best
pub(crate) fn best(job: &Job) -> Result<()> {
    let tiled = || in_tiles(SILU, Scope::Silu, job);
    if job.scope() > Scope::Plain || whole_groups::is_huge(job) {
        return tiled();
    }
    whole_groups::registers_too(job)
        .or_else(if_unsupported(|| whole_groups::peeled(job)))
        .or_else(if_unsupported(tiled))
}
// ANCHOR_END: best

/// Steps 11 to 13, each of which takes jobs up to its own `scope`.
pub(crate) fn in_tiles(file: KernelFile, scope: Scope, job: &Job) -> Result<()> {
    job.require_within(scope)?;
    if job.sizes.samples * job.sizes.group() == 0 {
        return if job.is_backward() { Ok(()) } else { whole_groups::by_stable_moments(job) };
    }
    // ANCHOR: in_tiles
    // The first schedule that takes the job.
    let of_tile = on_chip(file, job)
        .or_else(if_unsupported(|| whole_card(file, job)))
        .or_else(if_unsupported(|| in_order(file, job)))
        .or_else(if_unsupported(|| split(file, job)))?;
    // ANCHOR_END: in_tiles
    of_tile.map_or(Ok(()), |of_tile| parameter_gradients(file, job, &of_tile))
}
