//! The steps, which jobs each takes, and `best`'s choice.

use kernel_days::{
    Result, Tensor,
    course::{BEST, Step, if_unsupported, unsupported},
    device::Feature,
};

use crate::{
    job::Job,
    schedules::{Posted, in_order, on_chip, parameter_gradients, split, whole_card},
    whole_groups,
};

pub(crate) const BLOCK_PER_GROUP: Step =
    Step::new("01_block_per_group", "a tree of sums and squares")
        .weakness("E[x²] - E[x]² cancels when the mean dwarfs the spread");
pub(crate) const STABLE_MOMENTS: Step = Step::new("02_stable_moments", "merge moments by shuffles");
pub(crate) const WIDE_ACCESS: Step = Step::new("03_wide_access", "16 bytes an access");
pub(crate) const ONE_READ: Step = Step::new("04_one_read", "keep the group on chip");
pub(crate) const CLUSTER: Step =
    Step::new("05_cluster", "share it among blocks").needs(&[Feature::Clusters]);
pub(crate) const REGISTERS_TOO: Step = Step::new("06_registers_too", "hold some in registers");
pub(crate) const RAGGED_ENDS: Step = Step::new("07_ragged_ends", "odd sizes at full width");
const SPLIT: Step = Step::new("08_split", "a huge group in tiles");
const IN_ORDER: Step = Step::new("09_in_order", "the second read from L2");
const WHOLE_CARD: Step = Step::new("10_whole_card", "hold it on all the chip");
const BACKWARD: Step = Step::new("11_backward", "gradients, from one read");
const CHANNELS_LAST: Step = Step::new("12_channels_last", "another layout");
const SILU: Step = Step::new("13_silu", "fuse the activation");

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
        Some(posted) => parameter_gradients(step, job, &posted, dweight, dbias),
        None => Ok(()),
    }
}

// ANCHOR: in_tiles
/// The first schedule that takes the job.
fn in_tiles<'a>(step: &Step, job: &Job<'a>) -> Result<Posted<'a>> {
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
