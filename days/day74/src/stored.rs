//! The loss of steps 2 to 4, whose logits go through memory in f32.

use std::ops::Range;

use kernel_days::{
    DType::F32,
    Matrix, Reduction, Result, Rows, Tensor, args,
    device::{Arg, Launch, Product},
    if_unsupported, unsupported,
};
use ops::{
    Batch, Weights,
    padded::clear,
    rows::{PART_BYTES, RowPlanner},
};

use crate::{
    chunk::{Chunk, PerRow},
    job::{BLOCK, Job},
    kernels::{LIBRARY, LONG_ROWS},
    logits::Logits,
    workspace::runs,
};

/// The vectors that a thread should have of a whole row, and of a chunk.
const ROW_VECTORS: usize = 4;
const CHUNK_VECTORS: usize = 8;

// ANCHOR: loss
/// Gives each row's loss, and `dlogits`, whose rows lie as far apart as the logits' do.
pub(crate) fn loss(
    chunk: &Chunk,
    kind: Logits,
    x: Matrix,
    rows: &mut PerRow,
    mut dlogits: Option<&mut Tensor>,
) -> Result<()> {
    let (job, columns) = (chunk.job, chunk.job.weight.rows());
    let mut room = job.device.scratch(F32, &[chunk.subchunk, kind.stride(job)])?;
    for run in runs(chunk.rows(), chunk.subchunk) {
        let mut products = room.view_mut().truncated(run.len())?;
        let (x, c) = (x.view().only_rows(run.clone())?, products.columns_mut(0..columns)?.into());
        kind.multiply(job, Product::new(x, job.weight.view(), c)?)?;

        let dlogits = dlogits.as_deref_mut().map(|all| Matrix::from(all).only_rows(run.clone()));
        cross_entropy(job, &products.columns(0..job.classes)?, rows, run, dlogits.transpose()?)?;
    }
    // The rows of zeros that pad the weight will be multiplied too.
    let Some(dlogits) = dlogits else { return Ok(()) };
    clear(job.device, dlogits.columns_mut(job.classes..columns)?.into())
}
// ANCHOR_END: loss

/// For this run of a chunk's rows.
fn cross_entropy(
    job: &Job,
    products: &Rows,
    PerRow { labels, factors, owed, losses }: &mut PerRow,
    run: Range<usize>,
    mut dlogits: Option<Matrix>,
) -> Result<()> {
    let (labels, factors) = (labels.slice(run.clone())?, factors.slice(run.clone())?);
    let mut owed = owed.as_mut().map(|all| all.slice_mut(run.clone())).transpose()?;
    let gradient = dlogits.as_mut().map(|it| [&it.output()[..], args![owed.as_mut()]].concat());

    let (labels, dloss) = (Some(&labels), Some(&factors));
    let weights = Weights { labels, ignore_index: -1, reduction: Reduction::None, dloss };
    let mut losses = losses.slice_mut(run)?;
    Batch::new(job.device, "logits", products, weights, &losses)?.total(1, &mut losses, |batch| {
        let kernels = Kernels { job, products, batch, gradient: gradient.as_deref() };
        kernels.on_chip().or_else(if_unsupported(|| kernels.in_chunks()))
    })
}

/// What the kernels are given. They are chosen as day 72's `best` chooses.
struct Kernels<'a> {
    job: &'a Job<'a>,
    products: &'a Rows<'a>,
    batch: &'a [Arg<'a>],
    /// The parameters `dlogits` and `owed`.
    gradient: Option<&'a [Arg<'a>]>,
}

impl Kernels<'_> {
    fn on_chip(&self) -> Result<()> {
        let Self { job, gradient, .. } = *self;
        let needs_large_cluster = job.classes * F32.size() > 2 * PART_BYTES;
        let plan = match gradient {
            Some(_) => self.planner().prefetched_rows(ROW_VECTORS),
            None if needs_large_cluster => return unsupported("chunks are read only once too"),
            None => self.planner().whole_rows(ROW_VECTORS),
        };
        let name = format!("loss_of_rows<{}, {}, {plan}>", job.dtype(), job.formula.name());
        let absent = [&Rows::absent()[..], args![None::<&Tensor>]].concat();
        self.launch(&plan.launch(LIBRARY.kernel(name))?, &[gradient.unwrap_or(&absent)])
    }

    fn in_chunks(&self) -> Result<()> {
        let Self { job, batch, .. } = *self;
        let (plan, formula) = (self.planner().in_chunks(CHUNK_VECTORS), job.formula.name());
        let (rows, floats) = (self.products.shape()[0], job.formula.partial_floats());
        let mut of_chunk = job.device.scratch(F32, &[rows, plan.chunks, floats])?;
        let mut of_row = job.device.scratch(F32, &[rows, floats])?;

        let summarise = LONG_ROWS.kernel(format!("summarise_logits<{formula}, {plan}>"));
        self.launch(&plan.launch(summarise)?, &[&plan.chunking(), args![&mut of_chunk]])?;
        let reduce = LONG_ROWS.kernel(format!("find_losses<{formula}, {BLOCK}>")).on(rows, BLOCK);
        let partials = args![&of_chunk, &mut of_row];
        job.launch(&reduce, &[batch, &plan.chunking(), partials, &job.formula.fields()])?;

        let Some(gradient) = self.gradient else { return Ok(()) };
        let finish = LONG_ROWS.kernel(format!("find_dlogits<{}, {formula}, {plan}>", job.dtype()));
        self.launch(&plan.launch(finish)?, &[&plan.chunking(), args![&of_row], gradient])
    }

    /// A vector of dlogits begins wherever one of the logits does.
    fn planner(&self) -> RowPlanner<'_> {
        RowPlanner::of_rows(self.job.device.gpu(), self.products, None, None)
    }

    fn launch(&self, launch: &Launch, rest: &[&[Arg]]) -> Result<()> {
        let Self { job, products, batch, .. } = *self;
        let first = [&products.input()[..], args![job.bias], batch, &job.formula.fields()].concat();
        job.launch(launch, &[&first, &rest.concat()])
    }
}
