//! The steps, and how each is launched.

use kernel_days::{
    DType::F32,
    Result, Tensor, args,
    course::{Step, if_unsupported, unsupported},
    device::{Arg, Team},
    loss::Batch,
};

use crate::job::Job;

const SOFTMAX_THEN_LOG: Step = Step::new("day72/01_softmax_then_log.cu", "the definition")
    .weakness("the label's probability underflows");
const LOG_SUM_EXP: Step = Step::new("day72/02_log_sum_exp.cu", "the loss in one read");
const GRADIENT_TOO: Step = Step::new("day72/03_gradient_too.cu", "one kernel");
const ON_CHIP: Step = Step::new("day72/04_on_chip.cu", "read the row once");
const OPTIONS: Step = Step::new("day72/05_options.cu", "free when they are off");
const ANY_LENGTH: Step = Step::new("day72/06_any_length.cu", "in pieces, read twice");

pub(crate) const STEPS: &[Step] =
    &[SOFTMAX_THEN_LOG, LOG_SUM_EXP, GRADIENT_TOO, ON_CHIP, OPTIONS, ANY_LENGTH];

/// The threads that share a row in steps 1 to 3, as in their files.
const BLOCK: usize = 512;
/// The packs that a thread should have of a whole row, and of a piece.
const ROW_PACKS: usize = 4;
const PIECE_PACKS: usize = 8;
/// The threads that merge a row's pieces.
const MERGERS: usize = 256;

pub(crate) fn run(step: &Step, job: &Job, loss: &mut Tensor) -> Result<()> {
    match *step {
        SOFTMAX_THEN_LOG | LOG_SUM_EXP | GRADIENT_TOO | ON_CHIP if !job.formula.is_plain() => {
            unsupported(format!("smoothing, softcap and z-loss begin at {}", OPTIONS.name))
        }
        SOFTMAX_THEN_LOG | LOG_SUM_EXP | GRADIENT_TOO => {
            job.batch.require_block_per_row()?;
            job.batch.total(1, loss, |batch| block_per_row(step, job, batch))
        }
        ON_CHIP | OPTIONS => on_chip(step, job, loss),
        ANY_LENGTH => in_pieces(job, loss),
        _ => best(job, loss),
    }
}

// ANCHOR: best
fn best(job: &Job, loss: &mut Tensor) -> Result<()> {
    let Batch { device, dtype, rows, columns, .. } = job.batch;
    let needs_large_cluster = columns * dtype.size() > 2 * Team::PART_BYTES;
    if job.dlogits.is_none() && needs_large_cluster && rows >= device.card().multiprocessors {
        return in_pieces(job, loss);
    }
    on_chip(&OPTIONS, job, loss).or_else(if_unsupported(|| in_pieces(job, loss)))
}
// ANCHOR_END: best

fn block_per_row(step: &Step, job: &Job, batch: &[Arg]) -> Result<()> {
    let Batch { device, dtype, rows, columns, .. } = job.batch;
    let by_rows = |name| step.kernel(format!("{name}<{dtype}>")).on(rows, BLOCK);
    match *step {
        SOFTMAX_THEN_LOG => {
            let mut p = device.scratch(F32, &[rows, columns])?;
            job.launch(&by_rows("softmax"), &[&job.logits, args![&mut p], batch])?;
            let pick = step.kernel("pick_and_log").on(rows.div_ceil(BLOCK), BLOCK);
            job.launch(&pick, &[args![&p], batch])?;
            let Some(dlogits) = &job.dlogits else { return Ok(()) };
            job.launch(&by_rows("gradient"), &[args![&p], dlogits, batch])
        }
        LOG_SUM_EXP => {
            let mut of_row = device.scratch(F32, &[rows, 2])?;
            job.launch(&by_rows("loss"), &[&job.logits, args![&mut of_row], batch])?;
            let Some(dlogits) = &job.dlogits else { return Ok(()) };
            job.launch(&by_rows("gradient"), &[&job.logits, dlogits, args![&of_row], batch])
        }
        _ => job.launch(&by_rows("loss_and_gradient"), &[&job.tensors(), batch]),
    }
}

fn on_chip(step: &Step, job: &Job, loss: &mut Tensor) -> Result<()> {
    let dtype = job.batch.dtype;
    let plan = match job.dlogits {
        Some(_) => job.layout.prefetched_rows(ROW_PACKS),
        None => job.layout.whole_rows(ROW_PACKS),
    };
    let (name, options) = match *step {
        ON_CHIP => (format!("on_chip<{dtype}, {plan}>"), &[][..]),
        _ => (
            format!("with_options<{dtype}, {}, {plan}>", job.formula.name()),
            &job.formula.fields()[..],
        ),
    };
    let launch = plan.launch(step.kernel(name))?;
    job.batch.total(1, loss, |batch| job.launch(&launch, &[&job.tensors(), batch, options]))
}

fn in_pieces(job: &Job, loss: &mut Tensor) -> Result<()> {
    let Batch { device, dtype, rows, .. } = job.batch;
    let (plan, formula) = (job.layout.in_pieces(PIECE_PACKS), job.formula.name());
    let over_pieces = |name| {
        let name = format!("{name}<{dtype}, {formula}, {plan}>");
        plan.launch(ANY_LENGTH.kernel(name))
    };
    let (summarise, finish) = (over_pieces("summarise_pieces")?, over_pieces("find_gradients")?);
    let merge = ANY_LENGTH.kernel(format!("find_losses<{formula}, {MERGERS}>")).on(rows, MERGERS);

    let floats = job.formula.summary_floats();
    let mut of_piece = device.scratch(F32, &[rows, plan.pieces(), floats])?;
    let mut of_row = device.scratch(F32, &[rows, floats])?;
    let (cut, options) = (&plan.cut(), &job.formula.fields());
    job.batch.total(1, loss, |batch| {
        job.launch(&summarise, &[&job.logits, batch, cut, args![&mut of_piece], options])?;
        job.launch(&merge, &[batch, cut, args![&of_piece, &mut of_row], options])?;
        let Some(dlogits) = &job.dlogits else { return Ok(()) };
        job.launch(&finish, &[&job.logits, dlogits, batch, cut, args![&of_row], options])
    })
}
