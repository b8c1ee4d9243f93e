//! The steps, which jobs each takes, and `best`'s choice.

use kernel_days::{
    Result, Tensor,
    course::{BEST, Step, if_unsupported, unsupported},
    device::Feature,
};

use crate::{
    job::Job,
    schedules::{TileSummaries, in_order, on_chip, parameter_gradients, split, whole_card},
    whole_groups,
};

pub(crate) const BLOCK_PER_GROUP: Step =
    Step::new("day63/01_block_per_group.cu", "a tree of sums and squares")
        .weakness("E[x²] - E[x]² cancels when the mean dwarfs the spread");
pub(crate) const STABLE_MOMENTS: Step =
    Step::new("day63/02_stable_moments.cu", "merge moments by shuffles");
pub(crate) const WIDE_ACCESS: Step = Step::new("day63/03_wide_access.cu", "16 bytes an access");
pub(crate) const ONE_READ: Step = Step::new("day63/04_one_read.cu", "keep the group on chip");
pub(crate) const CLUSTER: Step =
    Step::new("day63/05_cluster.cu", "share it among blocks").needs(&[Feature::Clusters]);
pub(crate) const REGISTERS_TOO: Step =
    Step::new("day63/06_registers_too.cu", "hold some in registers");
pub(crate) const RAGGED_ENDS: Step =
    Step::new("day63/07_ragged_ends.cu", "odd sizes at full width");
const SPLIT: Step = Step::new("day63/08_split.cu", "a huge group in tiles");
const IN_ORDER: Step = Step::new("day63/09_in_order.cu", "the second read from L2");
const WHOLE_CARD: Step = Step::new("day63/10_whole_card.cu", "hold it on all the chip");
const BACKWARD: Step = Step::new("day63/11_backward.cu", "gradients, from one read");
const CHANNELS_LAST: Step = Step::new("day63/12_channels_last.cu", "another layout");
const SILU: Step = Step::new("day63/13_silu.cu", "fuse the activation");

pub(crate) const STEPS: &[Step] = &[
    BLOCK_PER_GROUP,
    STABLE_MOMENTS,
    WIDE_ACCESS,
    ONE_READ,
    CLUSTER,
    REGISTERS_TOO,
    RAGGED_ENDS,
    SPLIT,
    IN_ORDER,
    WHOLE_CARD,
    BACKWARD,
    CHANNELS_LAST,
    SILU,
];

pub(crate) fn forward(step: &Step, job: &Job) -> Result<()> {
    require_taught(step, job)?;
    match *step {
        // With no elements, neither the layout nor the activation matters.
        BEST | BACKWARD | CHANNELS_LAST | SILU if job.sizes.group() == 0 => {
            whole_groups::run(&STABLE_MOMENTS, job)
        }
        SPLIT | IN_ORDER | WHOLE_CARD if job.sizes.group() == 0 => {
            unsupported("an empty group has no tiles")
        }
        // ANCHOR: best
        BEST if job.norm.channels_last || job.norm.silu || whole_groups::is_huge(job) => {
            forward(&SILU, job)
        }
        BEST => whole_groups::run(&REGISTERS_TOO, job)
            .or_else(if_unsupported(|| whole_groups::run(&RAGGED_ENDS, job)))
            .or_else(if_unsupported(|| forward(&SILU, job))),
        // ANCHOR_END: best
        SPLIT => split(step, job).map(drop),
        IN_ORDER => in_order(step, job).map(drop),
        WHOLE_CARD => whole_card(step, job).map(drop),
        BACKWARD | CHANNELS_LAST | SILU => in_tiles(step, job).map(drop),
        _ => whole_groups::run(step, job),
    }
}

pub(crate) fn backward<'a>(
    step: &Step,
    job: &Job,
    dweight: Option<&mut Tensor<'a>>,
    dbias: Option<&mut Tensor<'a>>,
) -> Result<()> {
    require_taught(step, job)?;
    if job.sizes.samples * job.sizes.group() == 0 {
        return dweight.into_iter().chain(dbias).try_for_each(|sum| job.device.fill(sum, 0.0));
    }
    let step = if *step == BEST { &SILU } else { step };
    match in_tiles(step, job)? {
        Some(of_tile) => parameter_gradients(step, job, &of_tile, dweight, dbias),
        None => Ok(()),
    }
}

// ANCHOR: in_tiles
/// The first schedule that takes the job.
fn in_tiles<'a>(step: &Step, job: &Job<'a>) -> Result<TileSummaries<'a>> {
    on_chip(step, job)
        .or_else(if_unsupported(|| whole_card(step, job)))
        .or_else(if_unsupported(|| in_order(step, job)))
        .or_else(if_unsupported(|| split(step, job)))
}
// ANCHOR_END: in_tiles

/// Fails if the job needs what a later step brings.
fn require_taught(step: &Step, job: &Job) -> Result<()> {
    let needs = [
        (job.norm.silu, "SiLU", SILU),
        (job.norm.channels_last, "channels last", CHANNELS_LAST),
        (job.is_backward(), "the backward pass", BACKWARD),
    ];
    // Names begin with their number, and `best` sorts after them all.
    match needs.iter().find(|(is_needed, _, from)| *is_needed && step.name < from.name) {
        Some((_, what, from)) => unsupported(format!("{what} begins at {}", from.name)),
        None => Ok(()),
    }
}
