//! One chunk's way from x to its loss and its gradients.

use day72::{CrossEntropy, Reduction};
use day73::{
    padded::{Padded, copy},
    tiled::Tiled,
};
use kernel_days::{
    DType::F32,
    Error, Matrix, Result, Tensor, args,
    device::{Feature, Product},
};

use crate::{
    chunk::{Chunk, PerRow, Tokens},
    fused::{self, Engine},
    job::{BLOCK, Job, Outputs},
    ladder::LIBRARY,
};

/// How a chunk's logits are made and kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Logits {
    /// Steps 2 and 3: by cuBLAS, in rows that touch.
    Dense,
    /// Step 4: by whichever suits the product, in rows that each begin on a cache line.
    Aligned,
    /// Steps 5 and 6: by day 73's kernel with an epilogue.
    Fused(Engine),
}

impl Logits {
    /// The elements that a token's logits take in memory.
    pub(crate) fn stride(self, job: &Job, has_gradients: bool) -> usize {
        match self {
            Self::Dense => job.classes,
            Self::Fused(_) if !has_gradients => 0,
            _ => Padded::stride(job.weight.rows()),
        }
    }

    // ANCHOR: multiply
    fn multiply(self, job: &Job, mut product: Product) -> Result<()> {
        if self == Self::Dense {
            return product.by_library(job.device);
        }
        // cuBLAS's fast kernels want whole packs, but Hopper's copy engine reads ragged rows. Ours
        // is also a little faster on a large f32 dweight, once the chunks are long.
        let (Product { a, b, c, .. }, [m, n, k]) = (&product, product.sizes());
        let is_ragged = ![a, b, c].iter().all(|it| it.has_whole_packs_of(job.dtype().full_pack()));
        let is_large = c.dtype() == F32 && m * n >= 1 << 25 && k >= 1536;
        let has_engine = job.device.card().has(Feature::WarpGroups) && job.dtype() != F32;
        let ours_is_better =
            (is_ragged || is_large) && has_engine && a.can_be_mapped() && b.can_be_mapped();
        if !ours_is_better && a.columns() > 0 {
            match product.by_library(job.device) {
                Err(Error::Unsupported(_)) => {}
                outcome => return outcome,
            }
        }
        Tiled::new(job.device, product).fastest()
    }
    // ANCHOR_END: multiply
}

// ANCHOR: pass
pub(crate) fn run(chunk: &Chunk, kind: Logits, outputs: Option<&mut Outputs>) -> Result<()> {
    let (job, has_gradients) = (chunk.job, outputs.is_some());
    let mut logits = chunk.scratch(job.dtype(), &[kind.stride(job, has_gradients)])?;
    let mut gathered = gather(chunk)?;
    let x = match &gathered {
        Some(gathered) => gathered.columns(0..job.hidden())?.into(),
        None => job.x.view().only_rows(chunk.places.clone())?,
    };
    let mut rows = chunk.label_rows()?;
    match kind {
        Logits::Fused(engine) if !has_gradients => fused::loss(chunk, engine, x, &mut rows),
        Logits::Fused(engine) => fused::exponentials(chunk, engine, x, &mut rows, &mut logits),
        _ => store_logits(chunk, kind, x, &mut logits)
            .and_then(|()| cross_entropy(job, &mut logits, &mut rows, has_gradients)),
    }?;
    chunk.report(&rows.losses)?;

    let Some(outputs) = outputs else { return Ok(()) };
    let dlogits = logits.columns(0..job.weight.rows())?.into();
    backward(chunk, kind, dlogits, &mut rows.factors, gathered.as_mut(), outputs)?;
    let Some(gathered) = &gathered else { return Ok(()) };
    chunk.move_rows("scatter", gathered.columns(0..job.hidden())?.into(), outputs.dx.view_mut())
}
// ANCHOR_END: pass

/// The listed tokens' rows of x, side by side. Their rows of dx take the same place later.
fn gather<'a>(chunk: &Chunk<'a>) -> Result<Option<Tensor<'a>>> {
    let Chunk { job, tokens: Tokens::Listed(_), .. } = chunk else { return Ok(None) };
    let mut gathered = chunk.scratch(job.dtype(), &[Padded::stride(job.hidden())])?;
    chunk.move_rows("gather", job.x.view(), gathered.columns_mut(0..job.hidden())?.into())?;
    Ok(Some(gathered))
}

fn store_logits(chunk: &Chunk, kind: Logits, x: Matrix, logits: &mut Tensor) -> Result<()> {
    /// The blocks that share the rows of some columns.
    const DOWN: usize = 256;
    let (job, stride) = (chunk.job, kind.stride(chunk.job, true));
    if let Some(bias) = job.bias {
        let pack = if stride.is_multiple_of(job.dtype().full_pack()) {
            job.dtype().full_pack()
        } else {
            1
        };
        let grid = [(stride / pack).div_ceil(BLOCK), chunk.rows().div_ceil(16).min(DOWN)];
        let name = format!("start_from_bias<{}, {pack}>", job.dtype());
        let rest = args![&mut *logits, stride as i64, chunk.rows() as i64];
        job.launch(
            &LIBRARY.kernel(name).on(grid, BLOCK),
            &[args![bias, job.classes as i64], rest],
        )?;
    }
    let logits = logits.columns_mut(0..job.weight.rows())?.into();
    kind.multiply(job, Product::new(x, job.weight.view(), logits)?.adding(job.bias.is_some()))
}

// ANCHOR: loss
/// Day 72 gives each row's loss, and turns its logits into their gradient.
fn cross_entropy(job: &Job, logits: &mut Tensor, rows: &mut PerRow, in_place: bool) -> Result<()> {
    let PerRow { labels, factors, losses } = rows;
    let options = CrossEntropy { formula: job.formula, ..CrossEntropy::new() };
    let options = options.ignore_index(-1).reduction(Reduction::None).upstream(factors);
    let logits = logits.columns_mut(0..job.classes)?;
    match in_place {
        true => options.in_place(job.device, logits, labels, losses),
        false => options.loss(job.device, logits, labels, losses),
    }
}
// ANCHOR_END: loss

// ANCHOR: backward
fn backward(
    chunk: &Chunk,
    kind: Logits,
    dlogits: Matrix,
    factors: &mut Tensor,
    gathered: Option<&mut Tensor>,
    Outputs { dx, dweight, dbias }: &mut Outputs,
) -> Result<()> {
    let (job, places, adds) = (chunk.job, || chunk.places.clone(), chunk.places.start > 0);
    let multiply = |a: Matrix, b: Matrix, c: Matrix, adds| {
        kind.multiply(job, Product::new(a, b, c)?.times(job.unit).adding(adds))
    };
    // `room` ends up with the rows of dx. It holds those of x first, unless `x` still does.
    let (mut x, mut room) = match gathered {
        Some(gathered) => (None, gathered.columns_mut(0..job.hidden())?.into()),
        None => (Some(job.x.view().only_rows(places())?), dx.view_mut().only_rows(places())?),
    };
    let owes_factors = matches!(kind, Logits::Fused(_));
    if owes_factors {
        fused::scale_rows(job, x.take(), &mut room, factors)?;
    }
    let by_class = || dlogits.view().transposed();
    multiply(by_class(), x.unwrap_or(room.view()).transposed(), dweight.view_mut(), adds)?;
    multiply(dlogits.view(), job.weight.view().transposed(), room.view_mut(), false)?;
    if owes_factors {
        fused::scale_rows(job, None, &mut room, factors)?;
    }
    // ANCHOR_END: backward

    // dbias is dweight for one more column of x, which holds ones.
    let Some(dbias) = dbias else { return Ok(()) };
    if !owes_factors {
        job.device.fill(factors, 1.0)?;
    }
    let mut column = job.device.scratch(job.dtype(), &[Padded::stride(chunk.capacity)])?;
    copy(job.device, (&*factors).into(), column.columns_mut(0..chunk.rows())?.into())?;
    let column = column.columns(0..chunk.rows())?.into();
    multiply(column, by_class().only_rows(0..job.classes)?, dbias.view_mut(), adds)
}
