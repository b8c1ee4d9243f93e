//! The steps, and which of them `best` takes.

use kernel_days::{
    Result,
    course::{Step, if_unsupported, unsupported},
};

use crate::{
    fused::Engine,
    job::{Job, Outputs},
    plain, schedules,
};

pub(crate) const PLAIN: Step = Step::new("day74/01_plain.cu", "the definition");
pub(crate) const LIBRARY: Step = Step::new("day74/02_library.cu", "cuBLAS and day 72");
pub(crate) const CHUNKS: Step = Step::new("day74/03_chunks.cu", "bounded memory");
pub(crate) const LIVE_TOKENS: Step =
    Step::new("day74/04_live_tokens.cu", "drop the ignored, and pad");
pub(crate) const FUSED_LOSS: Step = Step::new("day74/05_fused_loss.cu", "no logit is stored");
pub(crate) const EXPONENTIALS: Step = Step::new("day74/06_exponentials.cu", "no pass for the loss");

pub(crate) const STEPS: &[Step] = &[PLAIN, LIBRARY, CHUNKS, LIVE_TOKENS, FUSED_LOSS, EXPONENTIALS];

pub(crate) fn run(step: &Step, job: &Job, outputs: Option<&mut Outputs>) -> Result<()> {
    match *step {
        PLAIN | LIBRARY | CHUNKS if job.hidden() == 0 || job.classes == 0 => {
            unsupported(format!("empty weights begin at {}", LIVE_TOKENS.name))
        }
        FUSED_LOSS if outputs.is_some() => unsupported("it gives the loss alone: see --loss-only"),
        EXPONENTIALS if outputs.is_none() => unsupported("it is for the gradients"),
        PLAIN => plain::run(job, outputs),
        LIBRARY => schedules::all_at_once(job, outputs),
        CHUNKS => schedules::in_chunks(job, outputs),
        LIVE_TOKENS => schedules::live_tokens(job, outputs),
        FUSED_LOSS | EXPONENTIALS => schedules::fused(job, Engine::ALL, outputs),
        _ => best(job, outputs),
    }
}

// ANCHOR: best
/// Fusing gives up cuBLAS for the first product, and only Hopper's kernel is meant to match it.
fn best(job: &Job, mut outputs: Option<&mut Outputs>) -> Result<()> {
    schedules::fused(job, &[Engine::WarpGroups], outputs.as_deref_mut())
        .or_else(if_unsupported(|| schedules::live_tokens(job, outputs)))
}
// ANCHOR_END: best
