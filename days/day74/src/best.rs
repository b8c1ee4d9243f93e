//! Which step a job gets.

use kernel_days::{Result, if_unsupported};

use crate::{
    fused::{Engine, Epilogues},
    job::{Job, Outputs},
    schedules,
};

/// With no outputs, it gives the loss alone.
pub(crate) type Launcher = fn(&Job, Option<&mut Outputs>) -> Result<()>;

// ANCHOR: best
/// So few take as long as reading the weight does, and waiting to hear which count saves nothing.
const FEW_TOKENS: usize = 256;
/// From here on a tile's epilogue is too small a part of its time to pay for narrower tiles.
const LONG_HIDDEN: usize = 3072;

/// Fusing gives up cuBLAS for the first product, and only Hopper's kernel is meant to match it.
pub(crate) fn best(job: &Job, mut outputs: Option<&mut Outputs>) -> Result<()> {
    let is_few = outputs.is_some() && job.tokens() <= FEW_TOKENS;
    let fused = &Job { waits: job.waits && !is_few, ..job.view() };
    let engines = match job.hidden() {
        ..LONG_HIDDEN => &[Engine::PingPong, Engine::WarpGroups][..],
        _ => &[Engine::WarpGroups],
    };
    schedules::fused(fused, engines, Epilogues::WithOptions, outputs.as_deref_mut())
        .or_else(if_unsupported(|| schedules::live_tokens(job, outputs)))
}
// ANCHOR_END: best
