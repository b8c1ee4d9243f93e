//! Which tokens go through the products together, from step 2 on, and how the workspace is spent.

use day72::formula::Formula;
use kernel_days::{
    DType::{F16, I32},
    Matrix, Result, Rows, args, unsupported,
};
use ops::padded::{Padded, copy};

use crate::{
    chunk::{Chunk, Tokens},
    fused::{Engine, Epilogues, Fusion},
    job::{BLOCK, Job, Outputs},
    kernels::LIVE_TOKENS,
    logits::Logits,
    pass,
    workspace::{most_rows, runs},
};

/// The threads that list the live tokens.
const LISTERS: usize = 1024;

pub(crate) fn all_at_once(job: &Job, outputs: Option<&mut Outputs>) -> Result<()> {
    job.require_some_weights()?;
    let (places, capacity) = (0..job.tokens(), job.tokens());
    let chunk = Chunk { job, tokens: Tokens::Every, places, capacity, subchunk: capacity };
    pass::run(&chunk, Logits::Dense, outputs)
}

pub(crate) fn in_chunks(job: &Job, outputs: Option<&mut Outputs>) -> Result<()> {
    job.require_some_weights()?;
    chunk_by_chunk(job, Logits::Dense, &Tokens::Run, outputs)
}

pub(crate) fn live_tokens(job: &Job, outputs: Option<&mut Outputs>) -> Result<()> {
    let rows = job.classes.next_multiple_of(job.dtype().vector_width());
    padded(job, rows, outputs, |job, outputs| only_live(job, Logits::Aligned, outputs))
}

pub(crate) fn fused_loss(job: &Job, outputs: Option<&mut Outputs>) -> Result<()> {
    match outputs {
        Some(_) => unsupported("it gives the loss alone: see --loss-only"),
        None => fused(job, Engine::OF_STEPS, Epilogues::Plain, None),
    }
}

pub(crate) fn exponentials(job: &Job, outputs: Option<&mut Outputs>) -> Result<()> {
    match outputs {
        Some(_) => fused(job, Engine::OF_STEPS, Epilogues::Plain, outputs),
        None => unsupported("it is for the gradients"),
    }
}

/// With the first of `engines` that takes the job.
pub(crate) fn fused(
    job: &Job,
    engines: &[Engine],
    epilogues: Epilogues,
    outputs: Option<&mut Outputs>,
) -> Result<()> {
    const NO_ENGINE: &str = "the GPU has no such kernel for this weight";
    if outputs.is_some() && job.dtype() == F16 && epilogues == Epilogues::Plain {
        return unsupported("f16 lacks the range for exponentials that are not normalised");
    }
    // Smoothing takes a constant from each stored exponential. Past a half that could cancel.
    let Formula { smoothing, softcap, .. } = job.formula;
    if outputs.is_some() && (smoothing > 0.5 || smoothing > 0.0 && softcap.is_some()) {
        return unsupported("with this smoothing, the exponentials do not give the gradient");
    }
    if epilogues == Epilogues::Plain && !job.formula.is_plain() {
        return unsupported("it takes the plain loss: best has the options");
    }
    if job.formula.targets.is_some() {
        return unsupported("its epilogue does not take class weights with smoothing");
    }
    if !engines.iter().any(|engine| engine.exists_for(job)) {
        return unsupported(NO_ENGINE);
    }
    padded(job, job.classes, outputs, |job, outputs| {
        let engine = engines.iter().find(|engine| engine.takes(job));
        engine.map_or(unsupported(NO_ENGINE), |&engine| {
            only_live(job, Logits::Fused(Fusion { engine, epilogues }), outputs)
        })
    })
}

// ANCHOR: padded
/// Has `work` use aligned copies of the weight and its gradient, with so many `rows`, if they need
/// it and half the workspace holds them.
fn padded(
    job: &Job,
    rows: usize,
    mut outputs: Option<&mut Outputs>,
    work: impl FnOnce(&Job, Option<&mut Outputs>) -> Result<()>,
) -> Result<()> {
    let shape = [rows, job.hidden()];
    let both =
        || [&job.weight].into_iter().chain(outputs.as_ref().and_then(|it| it.dweight.as_ref()));
    let is_ready = both().all(|it| it.shape() == shape && it.begins_on(it.dtype().vector_width()));
    let padding: usize = both().map(|it| Padded::bytes_like(it, shape)).sum();
    if is_ready || job.reserved() + 2 * padding > job.workspace {
        return work(job, outputs);
    }
    let weight = Padded::copy_of(job.device, &job.weight, shape)?;
    let job = &Job { weight: weight.matrix()?, taken: job.taken + padding, ..job.view() };
    let Some(Outputs { dx, dweight: Some(dweight), dbias }) = outputs.as_deref_mut() else {
        return work(job, outputs);
    };

    let mut sums = Padded::like(job.device, dweight, shape)?;
    let (dx, dbias) = (dx.view_mut(), dbias.as_mut().map(Matrix::view_mut));
    work(job, Some(&mut Outputs { dx, dweight: Some(sums.matrix_mut()?), dbias }))?;
    copy(job.device, sums.matrix()?, dweight.view_mut())
}
// ANCHOR_END: padded

// ANCHOR: live
fn only_live(job: &Job, kind: Logits, mut outputs: Option<&mut Outputs>) -> Result<()> {
    // With no classes, no token counts.
    if !job.waits && job.classes > 0 {
        return chunk_by_chunk(job, kind, &Tokens::Masked, outputs);
    }
    let mut list = job.device.scratch(I32, &[job.tokens()])?;
    let mut count = job.device.scratch(I32, &[])?;
    let list_live = LIVE_TOKENS.kernel(format!("list_live<{LISTERS}>")).on(1, LISTERS);
    job.launch(&list_live, &[job.batch, args![&mut list, &mut count]])?;
    // The one wait. The products' sizes are the host's to give.
    let live = if job.waits { job.device.download_count(&count, job.tokens())? } else { 0 };

    if live < job.tokens() {
        let fill = LIVE_TOKENS.kernel(format!("fill_the_rest<{}>", job.dtype()));
        let dx = outputs.as_mut().map_or(Rows::absent(), |it| it.dx.output());
        job.launch(&fill.on(job.tokens(), BLOCK), &[job.batch, &dx, args![job.hidden() as i64]])?;
    }
    if live == 0 {
        return outputs.map_or(Ok(()), |outputs| outputs.clear_sums(job.device));
    }
    // Gathering also aligns the rows.
    let is_ready = live == job.tokens()
        && job.x.begins_on(job.dtype().vector_width())
        && outputs.as_ref().is_none_or(|it| it.dx.begins_on(job.dtype().vector_width()));
    let tokens = if is_ready { Tokens::Run } else { Tokens::Listed(list.truncated(live)?) };
    chunk_by_chunk(job, kind, &tokens, outputs)
}
// ANCHOR_END: live

fn chunk_by_chunk(
    job: &Job,
    kind: Logits,
    all: &Tokens,
    mut outputs: Option<&mut Outputs>,
) -> Result<()> {
    let [capacity, subchunk] = most_rows(job, kind, all.are_gathered(), outputs.is_some())?;
    for places in runs(all.count(job), capacity) {
        let chunk = Chunk { job, tokens: all.only(places.clone())?, places, capacity, subchunk };
        pass::run(&chunk, kind, outputs.as_deref_mut())?;
    }
    Ok(())
}
