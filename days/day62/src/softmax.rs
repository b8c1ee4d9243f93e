//! The operator's API.

use kernel_days::{Device, Result, Tensor};

use crate::{
    job::Job,
    launch::{self, Launcher},
};

/// Softmax or log-softmax along the last axis, with the meaning that PyTorch gives them. All the
/// tensors of a call have one type and one shape.
///
/// On a GPU a call only queues the work: it does not wait or copy, and once warm it does not
/// allocate device memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Softmax {
    pub(crate) log: bool,
}

impl Softmax {
    /// `y = exp(x) / Σ exp(x)`.
    pub fn new() -> Self {
        Self { log: false }
    }

    /// `y = x - log Σ exp(x)`.
    pub fn log() -> Self {
        Self { log: true }
    }

    /// Writes `y`.
    pub fn forward(&self, device: &Device, x: &Tensor, y: &mut Tensor) -> Result<()> {
        self.forward_with(launch::best, device, x, y)
    }

    /// Writes the gradient by `x`, given the `y` that the forward pass wrote and the gradient by
    /// it.
    pub fn backward(
        &self,
        device: &Device,
        y: &Tensor,
        dy: &Tensor,
        dx: &mut Tensor,
    ) -> Result<()> {
        self.backward_with(launch::best, device, y, dy, dx)
    }

    pub(crate) fn forward_with(
        &self,
        launch: Launcher,
        device: &Device,
        x: &Tensor,
        y: &mut Tensor,
    ) -> Result<()> {
        let (rows, columns) = x.rows_and_columns("x")?;
        y.require("y", x.dtype(), x.shape())?;
        launch_unless_empty(launch, &Job::new(device, self.log, &[x], y, rows, columns))
    }

    pub(crate) fn backward_with(
        &self,
        launch: Launcher,
        device: &Device,
        y: &Tensor,
        dy: &Tensor,
        dx: &mut Tensor,
    ) -> Result<()> {
        let (rows, columns) = y.rows_and_columns("y")?;
        dy.require("dy", y.dtype(), y.shape())?;
        dx.require("dx", y.dtype(), y.shape())?;
        launch_unless_empty(launch, &Job::new(device, self.log, &[y, dy], dx, rows, columns))
    }
}

fn launch_unless_empty(launch: Launcher, job: &Job) -> Result<()> {
    if job.rows == 0 || job.columns == 0 { Ok(()) } else { launch(job) }
}
