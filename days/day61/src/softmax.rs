//! The operator's API.

use kernel_days::{Device, Result, Tensor};

use crate::launch::{self, Job, Launcher};

/// Rows are taken this many at a time, which bounds the memory for their maxima and sums.
const BATCH_ROWS: usize = 1 << 24;

/// The softmax of `x` along its last axis, into `y`, which has its type and shape. On a GPU the
/// last bits may differ from run to run.
pub fn softmax(device: &Device, x: &Tensor, y: &mut Tensor) -> Result<()> {
    softmax_with(launch::atomic_per_block, device, x, y)
}

pub(crate) fn softmax_with(
    launch: Launcher,
    device: &Device,
    x: &Tensor,
    y: &mut Tensor,
) -> Result<()> {
    let (_, columns) = x.rows_and_columns("x")?;
    y.require("y", x.dtype(), x.shape())?;
    let batch = BATCH_ROWS.saturating_mul(columns.max(1));
    for first in (0..x.elements()).step_by(batch) {
        let elements = first..x.elements().min(first.saturating_add(batch));
        let (x, y) = (x.slice(elements.clone())?, y.slice_mut(elements)?);
        launch(Job { device, rows: x.elements() / columns, columns, x, y })?;
    }
    Ok(())
}
