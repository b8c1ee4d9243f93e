//! One chunk's way from x to its loss and its gradients.

use kernel_days::{Matrix, Result, Tensor, device::Product};
use ops::padded::{Padded, copy};

use crate::{
    chunk::{Chunk, PerRow},
    f16_range, fused,
    job::Outputs,
    logits::Logits,
    stored,
};

pub(crate) fn run(chunk: &Chunk, kind: Logits, outputs: Option<&mut Outputs>) -> Result<()> {
    let (job, has_gradients) = (chunk.job, outputs.is_some());
    let dlogits = has_gradients.then(|| chunk.scratch(job.dtype(), &[kind.stride(job)]));
    let mut dlogits = dlogits.transpose()?;
    let mut gathered = gather(chunk)?;
    let x = match &gathered {
        Some(gathered) => gathered.columns(0..job.hidden())?.into(),
        None => job.x.view().only_rows(chunk.places.clone())?,
    };
    let mut rows = chunk.label_rows(has_gradients)?;
    match (kind, dlogits.as_mut()) {
        (Logits::Fused(fusion), None) => fused::loss(chunk, fusion, x, &mut rows),
        (Logits::Fused(fusion), Some(to)) if fused::is_a_multiple(job) => {
            fused::exponentials(chunk, fusion, x, &mut rows, to)
        }
        (Logits::Fused(fusion), Some(to)) => fused::rescaled(chunk, fusion, x, &mut rows, to),
        (_, dlogits) => stored::loss(chunk, kind, x, &mut rows, dlogits),
    }?;
    chunk.report(&rows.losses)?;

    let Some((outputs, dlogits)) = outputs.zip(dlogits.as_ref()) else { return Ok(()) };
    let dlogits = dlogits.columns(0..job.weight.rows())?.into();
    backward(chunk, kind, dlogits, &mut rows, gathered.as_mut(), outputs)?;
    let Some(gathered) = &gathered else { return Ok(()) };
    chunk.move_rows("scatter", gathered.columns(0..job.hidden())?.into(), outputs.dx.view_mut())
}

/// The tokens' rows of x, side by side. Their rows of dx take the same place later.
fn gather<'a>(chunk: &Chunk<'a>) -> Result<Option<Tensor<'a>>> {
    let Chunk { job, tokens, .. } = chunk;
    if !tokens.are_gathered() {
        return Ok(None);
    }
    let mut gathered = chunk.scratch(job.dtype(), &[Padded::stride(job.hidden())])?;
    chunk.move_rows("gather", job.x.view(), gathered.columns_mut(0..job.hidden())?.into())?;
    Ok(Some(gathered))
}

// ANCHOR: backward
fn backward(
    chunk: &Chunk,
    kind: Logits,
    dlogits: Matrix,
    PerRow { factors, owed, .. }: &mut PerRow,
    gathered: Option<&mut Tensor>,
    Outputs { dx, dweight, dbias }: &mut Outputs,
) -> Result<()> {
    let (job, places, adds) = (chunk.job, || chunk.places.clone(), chunk.places.start > 0);
    // `room` ends up with the rows of dx. It holds those of x first, unless `x` still does.
    let (mut x, mut room) = match gathered {
        Some(gathered) => (None, gathered.columns_mut(0..job.hidden())?.into()),
        None => (Some(job.x.view().only_rows(places())?), dx.view_mut().only_rows(places())?),
    };
    let has_factors = matches!(kind, Logits::Fused(_)) && fused::is_a_multiple(job);
    if has_factors && dweight.is_some() {
        fused::scale_rows(job, x.take(), &mut room, factors)?;
    }
    let owed_by_x = owed.as_ref().filter(|_| dweight.is_some() || dbias.is_some());
    let unit = owed_by_x.map(|it| f16_range::scale_x(chunk, x.take(), &mut room, it, factors));
    let unit = unit.transpose()?;
    let add_up = |a: Matrix, b: Matrix, c: Matrix| {
        kind.multiply(job, Product::new(a, b, c)?.times(unit.as_ref()).adding(adds))
    };
    let by_class = || dlogits.view().transposed();
    if let Some(dweight) = dweight {
        add_up(by_class(), x.unwrap_or(room.view()).transposed(), dweight.view_mut())?;
    }

    let weight = job.weight.view().transposed();
    let find_dx = |dx: Matrix| kind.multiply(job, Product::new(dlogits.view(), weight, dx)?);
    match owed {
        Some(owed) => f16_range::find_dx(chunk, &mut room, owed, find_dx)?,
        None => find_dx(room.view_mut())?,
    }
    if has_factors {
        fused::scale_rows(job, None, &mut room, factors)?;
    }
    // ANCHOR_END: backward

    // dbias is dweight for one more column of x, which holds ones.
    let Some(dbias) = dbias else { return Ok(()) };
    if !has_factors && owed.is_none() {
        job.device.fill(factors, 1.0)?;
    }
    let mut column = job.device.scratch(job.dtype(), &[Padded::stride(chunk.capacity)])?;
    copy(job.device, (&*factors).into(), column.columns_mut(0..chunk.rows())?.into())?;
    let column = column.columns(0..chunk.rows())?.into();
    add_up(column, by_class().only_rows(0..job.classes)?, dbias.view_mut())
}
