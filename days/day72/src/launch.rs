//! How each step is launched, and which of them `best` takes.

use kernel_days::{
    DType::F32,
    Result, Tensor, args,
    device::{KernelFile, Launch},
    if_unsupported, unsupported,
};
use ops::{
    Batch,
    rows::{PART_BYTES, RowPlan},
};

use crate::{formula::Formula, job::Job, kernels::*};

/// It is given the job, and the tensor for the loss.
pub(crate) type Launcher = fn(&Job, &mut Tensor) -> Result<()>;

/// The threads that share a row in steps 1 to 3, as in their files.
const BLOCK: usize = 512;
/// The most vectors that a thread should have of a whole row, and of a chunk.
const ROW_VECTORS: usize = 12;
const CHUNK_VECTORS: usize = 8;
/// The threads that combine a row's chunks.
const REDUCERS: usize = 256;

// ANCHOR: best
pub(crate) fn best(job: &Job, loss: &mut Tensor) -> Result<()> {
    let Batch { device, dtype, rows, columns, .. } = *job.batch;
    let needs_large_cluster = columns * dtype.size() > 2 * PART_BYTES;
    if job.dlogits.is_none() && needs_large_cluster && rows >= device.gpu().sms {
        return in_chunks(job, loss);
    }
    match (job.formula.targets, job.planner.short_rows()) {
        (Some(_), _) => with_options(job, loss),
        (_, Some(plan)) => beside_the_count(job, loss, plan),
        _ => with_kept_tanh(job, loss)
            .or_else(if_unsupported(|| beside_the_count(job, loss, whole_rows(job)))),
    }
    .or_else(if_unsupported(|| in_chunks(job, loss)))
}
// ANCHOR_END: best

pub(crate) fn softmax_then_log(job: &Job, loss: &mut Tensor) -> Result<()> {
    let Batch { device, rows, columns, .. } = *job.batch;
    let [softmax, gradient] = block_per_row(SOFTMAX_THEN_LOG, job, ["softmax", "gradient"])?;
    job.batch.total(1, loss, |batch| {
        let mut p = device.scratch(F32, &[rows, columns])?;
        job.launch(&softmax, &[&job.logits, args![&mut p], batch])?;
        let pick = SOFTMAX_THEN_LOG.kernel("pick_and_log").on(rows.div_ceil(BLOCK), BLOCK);
        job.launch(&pick, &[args![&p], batch])?;
        let Some(dlogits) = &job.dlogits else { return Ok(()) };
        job.launch(&gradient, &[args![&p], dlogits, batch])
    })
}

pub(crate) fn log_sum_exp(job: &Job, loss: &mut Tensor) -> Result<()> {
    let [find_loss, gradient] = block_per_row(LOG_SUM_EXP, job, ["loss", "gradient"])?;
    job.batch.total(1, loss, |batch| {
        let mut of_row = job.batch.device.scratch(F32, &[job.batch.rows, 2])?;
        job.launch(&find_loss, &[&job.logits, args![&mut of_row], batch])?;
        let Some(dlogits) = &job.dlogits else { return Ok(()) };
        job.launch(&gradient, &[&job.logits, dlogits, args![&of_row], batch])
    })
}

pub(crate) fn gradient_too(job: &Job, loss: &mut Tensor) -> Result<()> {
    let [launch] = block_per_row(GRADIENT_TOO, job, ["loss_and_gradient"])?;
    job.batch.total(1, loss, |batch| job.launch(&launch, &[&job.tensors(), batch]))
}

fn block_per_row<const N: usize>(
    file: KernelFile,
    job: &Job,
    names: [&str; N],
) -> Result<[Launch; N]> {
    require_plain(job)?;
    job.batch.require_block_per_row()?;
    let Batch { dtype, rows, .. } = *job.batch;
    Ok(names.map(|name| file.kernel(format!("{name}<{dtype}>")).on(rows, BLOCK)))
}

fn require_plain(job: &Job) -> Result<()> {
    match job.formula.is_plain() {
        true => Ok(()),
        false => unsupported("options, and probabilities as targets, begin at 05_options"),
    }
}

pub(crate) fn on_chip(job: &Job, loss: &mut Tensor) -> Result<()> {
    require_plain(job)?;
    let plan = whole_rows(job);
    let launch = plan.launch(ON_CHIP.kernel(format!("on_chip<{}, {plan}>", job.batch.dtype)))?;
    job.batch.total(1, loss, |batch| job.launch(&launch, &[&job.tensors(), batch]))
}

pub(crate) fn with_options(job: &Job, loss: &mut Tensor) -> Result<()> {
    let plan = whole_rows(job);
    let name = format!("with_options<{}, {}, {plan}>", job.batch.dtype, job.formula.name());
    with_formula(job, loss, &plan.launch(job.file(OPTIONS).kernel(name))?)
}

fn beside_the_count(job: &Job, loss: &mut Tensor, plan: RowPlan) -> Result<()> {
    let name = format!("beside_the_count<{}, {}, {plan}>", job.batch.dtype, job.formula.name());
    with_formula(job, loss, &plan.launch(EARLY.kernel(name))?.early())
}

fn with_kept_tanh(job: &Job, loss: &mut Tensor) -> Result<()> {
    let Formula { softcap, logit_scale, .. } = job.formula;
    let is_outermost = softcap.is_some() && logit_scale.is_none();
    let plan = job.planner.kept_rows();
    let Some(plan) = plan.filter(|_| is_outermost && job.dlogits.is_some()) else {
        return unsupported("it is for a softcap's gradient, where there is room");
    };
    let within = Formula { softcap: None, ..job.formula }.name();
    let name = format!("with_kept_tanh<{}, {within}, {plan}>", job.batch.dtype);
    with_formula(job, loss, &plan.launch(KEPT_TANH.kernel(name))?.early())
}

fn with_formula(job: &Job, loss: &mut Tensor, launch: &Launch) -> Result<()> {
    let options = &job.formula.fields();
    job.batch.total(1, loss, |batch| job.launch(launch, &[&job.tensors(), batch, options]))
}

fn whole_rows<'a>(job: &Job<'a>) -> RowPlan<'a> {
    match job.dlogits {
        Some(_) => job.planner.prefetched_rows(ROW_VECTORS),
        None => job.planner.whole_rows(ROW_VECTORS),
    }
}

pub(crate) fn in_chunks(job: &Job, loss: &mut Tensor) -> Result<()> {
    let Batch { device, dtype, rows, .. } = *job.batch;
    let (plan, formula) = (job.planner.in_chunks(CHUNK_VECTORS), job.formula.name());
    let over_chunks = |name| {
        let name = format!("{name}<{dtype}, {formula}, {plan}>");
        plan.launch(job.file(ANY_LENGTH).kernel(name))
    };
    let (summarise, finish) = (over_chunks("summarise_pieces")?, over_chunks("find_gradients")?);
    let reduce = job
        .file(ANY_LENGTH)
        .kernel(format!("find_losses<{formula}, {REDUCERS}>"))
        .on(rows, REDUCERS);

    let floats = job.formula.partial_floats();
    let mut of_chunk = device.scratch(F32, &[rows, plan.chunks, floats])?;
    let mut of_row = device.scratch(F32, &[rows, floats])?;
    let (chunking, options) = (&plan.chunking(), &job.formula.fields());
    job.batch.total(1, loss, |batch| {
        job.launch(&summarise, &[&job.logits, batch, chunking, args![&mut of_chunk], options])?;
        job.launch(&reduce, &[batch, chunking, args![&of_chunk, &mut of_row], options])?;
        let Some(dlogits) = &job.dlogits else { return Ok(()) };
        job.launch(&finish, &[&job.logits, dlogits, batch, chunking, args![&of_row], options])
    })
}
