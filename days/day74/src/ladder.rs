//! The steps, and which of them `best` takes.

use day72::formula::Formula;
use kernel_days::{
    DType::{F16, F32},
    Result, args,
    course::{Step, if_unsupported, unsupported},
};

use crate::{
    fused::Engine,
    job::{BLOCK, Job, Outputs},
    plain, schedules,
};

const ROUNDS: &str = "logits are rounded to the inputs' type";

pub(crate) const PLAIN: Step = Step::new("day74/01_plain.cu", "the definition");
pub(crate) const LIBRARY: Step =
    Step::new("day74/02_library.cu", "cuBLAS and day 72").weakness(ROUNDS);
pub(crate) const CHUNKS: Step = Step::new("day74/03_chunks.cu", "bounded memory").weakness(ROUNDS);
pub(crate) const LIVE_TOKENS: Step =
    Step::new("day74/04_live_tokens.cu", "drop the ignored, and pad").weakness(ROUNDS);
pub(crate) const FUSED_LOSS: Step = Step::new("day74/05_fused_loss.cu", "no logit is stored");
pub(crate) const EXPONENTIALS: Step = Step::new("day74/06_exponentials.cu", "no pass for the loss");

pub(crate) const STEPS: &[Step] = &[PLAIN, LIBRARY, CHUNKS, LIVE_TOKENS, FUSED_LOSS, EXPONENTIALS];

pub(crate) fn run(step: &Step, job: Job, outputs: Option<&mut Outputs>) -> Result<()> {
    let mut unit = None;
    if job.dtype() == F16 && outputs.is_some() && *step != PLAIN {
        let unit = unit.insert(job.device.scratch(F32, &[])?);
        let find_unit = LIBRARY.kernel("find_unit").on(1, BLOCK);
        job.launch(&find_unit, &[job.batch, args![top_factor(job.formula), unit]])?;
    }
    let job = &Job { unit: unit.as_ref(), ..job.view() };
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

/// The largest factor that keeps a row of dlogits within f16, whatever its log-sum-exp is.
pub(crate) fn top_factor(formula: Formula) -> f32 {
    let log_sum_exp = formula.softcap.unwrap_or(f32::MAX).min(65_504.0) + 32.0;
    32_768.0 / (1.0 + 2.0 * formula.z_loss * log_sum_exp)
}
