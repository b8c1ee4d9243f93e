//! The steps, and how each is launched.

use std::f32::consts::LOG2_E;

use kernel_days::{
    DType::F32,
    Device, Error, Result, Rows, Tensor, args,
    course::{BEST, Step, if_unsupported, unsupported},
    device::{Arg, Kernel, Launch},
    loss::{Batch, Layout},
};

use crate::job::Job;

const NAN_OR_NOISE: &str = "a probability of 0 gives NaN, and a small loss is lost in rounding";

const LOSS_MATRIX: Step =
    Step::new("day71/01_loss_matrix.cu", "the formula").weakness(NAN_OR_NOISE);
const SUM_IN_KERNEL: Step =
    Step::new("day71/02_sum_in_kernel.cu", "no loss matrix").weakness(NAN_OR_NOISE);
pub(crate) const FEWER_EXPONENTIALS: Step =
    Step::new("day71/03_fewer_exponentials.cu", "packs, and quick arithmetic")
        .weakness("a small loss is lost in rounding");
const CLOSE_STUDENT: Step = Step::new("day71/04_close_student.cu", "terms that cannot cancel");
const FROM_LOGITS: Step = Step::new("day71/05_from_logits.cu", "both softmaxes too");
const CAREFUL_WHEN_CLOSE: Step =
    Step::new("day71/06_careful_when_close.cu", "the series only if needed");
const ANY_LENGTH: Step = Step::new("day71/07_any_length.cu", "logits in pieces");

pub(crate) const STEPS: &[Step] = &[
    LOSS_MATRIX,
    SUM_IN_KERNEL,
    FEWER_EXPONENTIALS,
    CLOSE_STUDENT,
    FROM_LOGITS,
    CAREFUL_WHEN_CLOSE,
    ANY_LENGTH,
];

/// The threads that share a row in steps 1 and 2, as in their files.
const BLOCK: usize = 512;
/// The most packs of each input that a thread should have. Where arithmetic is the limit it needs
/// many, so that its work outweighs its overheads. In f32 memory is the limit, and few do best.
const ROW_PACKS: usize = 13;
const PIECE_PACKS: usize = 8;
const F32_PIECE_PACKS: usize = 2;
/// The threads that merge a row's pieces, as in day 62's file.
const MERGERS: usize = 256;

pub(crate) fn run(step: &Step, job: &Job, loss: &mut Tensor) -> Result<()> {
    let Some(temperature) = job.options.temperature else {
        return of_log_probabilities(step, job, loss);
    };
    let coldness = LOG2_E / temperature;
    match *step {
        LOSS_MATRIX | SUM_IN_KERNEL | FEWER_EXPONENTIALS | CLOSE_STUDENT => {
            unsupported(format!("logits begin at {}", FROM_LOGITS.name))
        }
        // An empty row has no softmax to take.
        _ if job.batch.columns == 0 => of_log_probabilities(&BEST, job, loss),
        CAREFUL_WHEN_CLOSE if job.options.is_an_end() => unsupported("it is for mixtures"),
        FROM_LOGITS | CAREFUL_WHEN_CLOSE => on_chip(step, job, coldness, loss),
        ANY_LENGTH => in_three_passes(job, coldness, loss),
        _ => best_of_logits(job, coldness, loss),
    }
}

// ANCHOR: best
fn best_of_logits(job: &Job, coldness: f32, loss: &mut Tensor) -> Result<()> {
    // A lopsided mixture has a small loss even when the student is far off.
    let step =
        if (0.2..=0.8).contains(&job.options.beta) { CAREFUL_WHEN_CLOSE } else { FROM_LOGITS };
    on_chip(&step, job, coldness, loss)
        .or_else(if_unsupported(|| in_three_passes(job, coldness, loss)))
}
// ANCHOR_END: best

fn of_log_probabilities(step: &Step, job: &Job, loss: &mut Tensor) -> Result<()> {
    match *step {
        LOSS_MATRIX => loss_matrix(job, loss)?,
        SUM_IN_KERNEL => row_by_row(job, loss)?,
        FEWER_EXPONENTIALS => in_pieces(step, job, "QuickMixture", loss)?,
        CLOSE_STUDENT | BEST => in_pieces(&CLOSE_STUDENT, job, "CloseMixture", loss)?,
        _ => return unsupported("it takes logits: add --from-logits"),
    }
    let Some(rounding) = job.rounding() else { return Ok(()) };
    let forgive = CLOSE_STUDENT.kernel("forgive_rounding");
    job.batch.device.launch(&forgive.on(1, 1), args![loss, rounding])
}

fn loss_matrix(job: &Job, loss: &mut Tensor) -> Result<()> {
    let Batch { device, dtype, rows, columns, .. } = job.batch;
    job.batch.require_block_per_row()?;
    let by_rows = |name| LOSS_MATRIX.kernel(format!("{name}<{dtype}>")).on(rows, BLOCK);
    let mut unscaled = device.scratch(F32, &[rows, columns])?;
    job.batch.total(columns, loss, |batch| {
        let beta = args![job.options.beta];
        job.launch(&by_rows("every_element"), &[&job.inputs, args![&mut unscaled], batch, beta])?;
        job.launch(&by_rows("scale_gradient"), &[args![&unscaled], &job.gradient(), batch])
    })
}

fn row_by_row(job: &Job, loss: &mut Tensor) -> Result<()> {
    let Batch { dtype, rows, .. } = job.batch;
    job.batch.require_block_per_row()?;
    let launch = SUM_IN_KERNEL.kernel(format!("row_by_row<{dtype}>")).on(rows, BLOCK);
    job.batch.total(1, loss, |batch| {
        job.launch(&launch, &[&job.inputs, &job.gradient(), batch, args![job.options.beta]])
    })
}

fn in_pieces(step: &Step, job: &Job, mixture: &str, loss: &mut Tensor) -> Result<()> {
    let plan =
        job.layout.in_pieces(if job.batch.dtype == F32 { F32_PIECE_PACKS } else { PIECE_PACKS });
    let formula = job.formula(["ForwardKl", mixture, "ReverseKl"]);
    let launch = job.by_teams(step, &plan, "in_pieces", formula)?;
    job.batch.total(plan.pieces(), loss, |batch| {
        let beta = args![job.options.beta];
        job.launch(&launch, &[&job.inputs, &job.gradient(), batch, &plan.cut(), beta])
    })
}

fn on_chip(step: &Step, job: &Job, coldness: f32, loss: &mut Tensor) -> Result<()> {
    let plan = job.layout.whole_rows(ROW_PACKS);
    let launch = match *step {
        FROM_LOGITS => job.by_teams(step, &plan, "from_logits", job.logits_formula())?,
        _ => {
            plan.launch(step.kernel(format!("careful_when_close<{}, {plan}>", job.batch.dtype)))?
        }
    };
    job.batch.total(1, loss, |batch| {
        job.launch(
            &launch,
            &[&job.inputs, &job.gradient(), batch, args![job.options.beta, coldness]],
        )
    })
}

fn in_three_passes(job: &Job, coldness: f32, loss: &mut Tensor) -> Result<()> {
    let (Batch { device, dtype, rows, .. }, beta) = (&job.batch, job.options.beta);
    let plan = job.layout.in_pieces(PIECE_PACKS);
    let over_pieces = |name| job.by_teams(&ANY_LENGTH, &plan, name, job.logits_formula());
    let first = plan.launch(ANY_LENGTH.kernel(format!("find_normalisers<{dtype}, {plan}>")))?;
    let second = over_pieces("find_divergences")?;
    let third = over_pieces("find_gradients")?;

    job.batch.total(plan.pieces(), loss, |batch| {
        let start = [&job.inputs, batch, &plan.cut()].concat();
        // Runs a pass that summarises each piece in so many floats, and merges each row's pieces.
        let summarise = |pass: &Launch, summary: &str, floats: usize, more: &[Arg]| {
            let mut of_piece = device.scratch(F32, &[*rows, plan.pieces(), floats])?;
            let mut of_row = device.scratch(F32, &[*rows, floats])?;
            job.launch(pass, &[&start, args![&mut of_piece], more])?;
            let merge = ANY_LENGTH.kernel(format!("merge_pieces<{summary}>")).on(*rows, MERGERS);
            device.launch(&merge, args![&of_piece, &mut of_row, plan.pieces() as i32])?;
            Ok::<_, Error>(of_row)
        };
        let normalisers = summarise(&first, "Normalisers", 5, args![coldness])?;
        let divergences = summarise(&second, "Divergences", 2, args![&normalisers, beta])?;
        let Some(dstudent) = &job.dstudent else { return Ok(()) };
        job.launch(&third, &[&start, dstudent, args![&normalisers, &divergences, beta]])
    })
}

pub(crate) fn backward(device: &Device, dloss: &Tensor, mut dstudent: Rows) -> Result<()> {
    let (card, (rows, columns)) = (device.card(), dstudent.shape().rows_and_columns());
    if rows == 0 {
        return Ok(());
    }
    let plan = Layout::new(card, &dstudent, None, None).in_pieces(PIECE_PACKS);
    let name = format!("backward<{}, {plan}>", dstudent.dtype());
    let kernel = Kernel::new("day71/backward.cu", name);
    let launch = plan.launch_up_to(kernel, 1024 * card.multiprocessors)?;
    let sizes = args![dloss, rows as i64, columns as i64];
    device.launch(&launch, &[&dstudent.output()?[..], sizes, &plan.cut()].concat())
}
