//! How each step is launched, and which of them `best` takes.

use std::f32::consts::LOG2_E;

use kernel_days::{
    DType::F32,
    Device, Error, Result, Rows, Tensor, args,
    device::{Arg, KernelFile, Launch},
    if_unsupported, unsupported,
};
use ops::{
    Batch,
    rows::{RowPlan, RowPlanner},
};

use crate::{
    job::{Job, is_an_end},
    kernels::*,
};

/// It is given the job, and the tensor for the loss.
pub(crate) type Launcher = fn(&Job, &mut Tensor) -> Result<()>;

/// The threads that share a row in steps 1 and 2, as in their files.
const BLOCK: usize = 512;
/// The most vectors of each input that a thread should have. Where arithmetic is the limit it needs
/// many, so that its work outweighs its overheads. In f32 memory is the limit, and few do best.
const ROW_VECTORS: usize = 13;
const CHUNK_VECTORS: usize = 8;
const F32_CHUNK_VECTORS: usize = 2;
/// The threads that combine a row's chunks, as in day 62's file.
const REDUCERS: usize = 256;

// ANCHOR: best
pub(crate) fn best(job: &Job, loss: &mut Tensor) -> Result<()> {
    if job.temperature.is_none() {
        return close_student(job, loss);
    }
    match (job.planner.short_rows(), job.planner.kept_rows()) {
        (short, _) if is_an_end(job.beta) => at_an_end(job, loss, short.unwrap_or(whole_rows(job))),
        (Some(plan), _) => on_chip(job, loss, SHORT_ROWS, "careful_when_close", plan),
        (_, Some(plan)) => on_chip(job, loss, KEPT_LOGS, "with_kept_logs", plan),
        _ => careful_when_close(job, loss),
    }
    .or_else(if_unsupported(|| in_three_passes(job, loss)))
}
// ANCHOR_END: best

pub(crate) fn loss_matrix(job: &Job, loss: &mut Tensor) -> Result<()> {
    require_log_probabilities(job)?;
    let Batch { device, dtype, rows, columns, .. } = job.batch;
    job.batch.require_block_per_row()?;
    let by_rows = |name| LOSS_MATRIX.kernel(format!("{name}<{dtype}>")).on(rows, BLOCK);
    let mut unscaled = device.scratch(F32, &[rows, columns])?;
    job.batch.total(columns, loss, |batch| {
        let beta = args![job.beta];
        job.launch(&by_rows("every_element"), &[&job.inputs, args![&mut unscaled], batch, beta])?;
        job.launch(&by_rows("scale_gradient"), &[args![&unscaled], &job.gradient(), batch])
    })?;
    forgive_rounding(job, loss)
}

pub(crate) fn row_by_row(job: &Job, loss: &mut Tensor) -> Result<()> {
    require_log_probabilities(job)?;
    let Batch { dtype, rows, .. } = job.batch;
    job.batch.require_block_per_row()?;
    let launch = SUM_IN_KERNEL.kernel(format!("row_by_row<{dtype}>")).on(rows, BLOCK);
    job.batch.total(1, loss, |batch| {
        job.launch(&launch, &[&job.inputs, &job.gradient(), batch, args![job.beta]])
    })?;
    forgive_rounding(job, loss)
}

pub(crate) fn fewer_exponentials(job: &Job, loss: &mut Tensor) -> Result<()> {
    require_log_probabilities(job)?;
    in_chunks(FEWER_EXPONENTIALS, job, "FastMixture", loss)?;
    forgive_rounding(job, loss)
}

pub(crate) fn close_student(job: &Job, loss: &mut Tensor) -> Result<()> {
    require_log_probabilities(job)?;
    in_chunks(CLOSE_STUDENT, job, "CloseMixture", loss)?;
    forgive_rounding(job, loss)
}

fn require_log_probabilities(job: &Job) -> Result<()> {
    job.temperature.map_or(Ok(()), |_| unsupported("logits begin at 05_from_logits"))
}

fn forgive_rounding(job: &Job, loss: &mut Tensor) -> Result<()> {
    let Some(rounding) = job.rounding() else { return Ok(()) };
    let forgive = CLOSE_STUDENT.kernel("forgive_rounding");
    job.batch.device.launch(&forgive.on(1, 1), args![loss, rounding])
}

fn in_chunks(file: KernelFile, job: &Job, mixture: &str, loss: &mut Tensor) -> Result<()> {
    let plan = job.planner.in_chunks(if job.batch.dtype == F32 {
        F32_CHUNK_VECTORS
    } else {
        CHUNK_VECTORS
    });
    let formula = job.formula(["ForwardKl", mixture, "ReverseKl"]);
    let launch = job.by_thread_groups(file, &plan, "in_pieces", formula)?;
    job.batch.total(plan.chunks, loss, |batch| {
        let beta = args![job.beta];
        job.launch(&launch, &[&job.inputs, &job.gradient(), batch, &plan.chunking(), beta])
    })
}

pub(crate) fn from_logits(job: &Job, loss: &mut Tensor) -> Result<()> {
    require_mixture(job)?;
    on_chip(job, loss, FROM_LOGITS, "from_logits", whole_rows(job))
}

pub(crate) fn careful_when_close(job: &Job, loss: &mut Tensor) -> Result<()> {
    require_mixture(job)?;
    on_chip(job, loss, CAREFUL_WHEN_CLOSE, "careful_when_close", whole_rows(job))
}

fn require_mixture(job: &Job) -> Result<()> {
    if is_an_end(job.beta) { unsupported("it is for mixtures") } else { Ok(()) }
}

fn at_an_end(job: &Job, loss: &mut Tensor, plan: RowPlan) -> Result<()> {
    let name = if job.beta == 0.0 { "forward_kl" } else { "reverse_kl" };
    on_chip(job, loss, ENDS, name, plan)
}

fn whole_rows<'a>(job: &Job<'a>) -> RowPlan<'a> {
    job.planner.whole_rows(ROW_VECTORS)
}

fn on_chip(
    job: &Job,
    loss: &mut Tensor,
    file: KernelFile,
    name: &str,
    plan: RowPlan,
) -> Result<()> {
    let inverse_temperature = inverse_temperature(job)?;
    if job.batch.columns == 0 {
        return of_empty_rows(job, loss);
    }
    let launch = plan.launch(file.kernel(format!("{name}<{}, {plan}>", job.batch.dtype)))?;
    job.batch.total(1, loss, |batch| {
        job.launch(
            &launch,
            &[&job.inputs, &job.gradient(), batch, args![job.beta, inverse_temperature]],
        )
    })
}

/// In the base-2 units that the kernels work in.
fn inverse_temperature(job: &Job) -> Result<f32> {
    let of_logits = job.temperature.map(|temperature| Ok(LOG2_E / temperature));
    of_logits.unwrap_or_else(|| unsupported("it takes logits: add --from-logits"))
}

/// They have no softmax to take.
fn of_empty_rows(job: &Job, loss: &mut Tensor) -> Result<()> {
    in_chunks(CLOSE_STUDENT, job, "CloseMixture", loss)
}

pub(crate) fn in_three_passes(job: &Job, loss: &mut Tensor) -> Result<()> {
    let inverse_temperature = inverse_temperature(job)?;
    if job.batch.columns == 0 {
        return of_empty_rows(job, loss);
    }
    let (Batch { device, dtype, rows, .. }, beta) = (&job.batch, job.beta);
    let plan = job.planner.in_chunks(CHUNK_VECTORS);
    let over_chunks = |name| job.by_thread_groups(ANY_LENGTH, &plan, name, job.logits_formula());
    let first = plan.launch(ANY_LENGTH.kernel(format!("find_normalisers<{dtype}, {plan}>")))?;
    let second = over_chunks("find_divergences")?;
    let third = over_chunks("find_gradients")?;

    job.batch.total(plan.chunks, loss, |batch| {
        let start = [&job.inputs, batch, &plan.chunking()].concat();
        // Runs a pass that reduces each chunk to so many floats, and combines each row's chunks.
        let summarise = |pass: &Launch, partial: &str, floats: usize, more: &[Arg]| {
            let mut of_chunk = device.scratch(F32, &[*rows, plan.chunks, floats])?;
            let mut of_row = device.scratch(F32, &[*rows, floats])?;
            job.launch(pass, &[&start, args![&mut of_chunk], more])?;
            let reduce = ANY_LENGTH.kernel(format!("merge_pieces<{partial}>")).on(*rows, REDUCERS);
            device.launch(&reduce, args![&of_chunk, &mut of_row, plan.chunks as i32])?;
            Ok::<_, Error>(of_row)
        };
        let normalisers = summarise(&first, "Normalisers", 5, args![inverse_temperature])?;
        let divergences = summarise(&second, "Divergences", 2, args![&normalisers, beta])?;
        let Some(dstudent) = &job.dstudent else { return Ok(()) };
        job.launch(&third, &[&start, dstudent, args![&normalisers, &divergences, beta]])
    })
}

pub(crate) fn backward(device: &Device, dloss: &Tensor, mut dstudent: Rows) -> Result<()> {
    let (gpu, (rows, columns)) = (device.gpu(), dstudent.shape().rows_and_columns());
    if rows == 0 {
        return Ok(());
    }
    let plan = RowPlanner::of_rows(gpu, &dstudent, None, None).in_chunks(CHUNK_VECTORS);
    let name = format!("backward<{}, {plan}>", dstudent.dtype());
    let kernel = BACKWARD.kernel(name);
    let launch = plan.launch_up_to(kernel, 1024 * gpu.sms)?;
    let sizes = args![dloss, rows as i64, columns as i64];
    device.launch(&launch, &[&dstudent.output()?[..], sizes, &plan.chunking()].concat())
}
