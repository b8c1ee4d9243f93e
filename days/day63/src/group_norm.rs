//! The operator's API: what it takes, and what it refuses.

use kernel_days::{DType, Device, Result, Tensor, args, device::Gpu, require};

use crate::{
    best::{self, Launcher},
    job::{Job, Options, Sizes},
};

pub(crate) const DEFAULT_EPS: f32 = 1e-5;

/// Splits each sample's channels into groups, brings each group to mean 0 and variance 1, and then
/// scales and shifts each channel. It means what `torch.nn.GroupNorm` does.
///
/// On a GPU a call only queues the work: it does not wait or copy, and once warm it does not
/// allocate device memory.
#[derive(Clone, Copy, Debug)]
pub struct GroupNorm<'a> {
    pub(crate) groups: usize,
    pub(crate) eps: f32,
    pub(crate) weight: Option<&'a Tensor<'a>>,
    pub(crate) bias: Option<&'a Tensor<'a>>,
    pub(crate) channels_last: bool,
    pub(crate) silu: bool,
}

/// Where the backward pass writes.
#[derive(Debug)]
pub struct Gradients<'a> {
    pub(crate) dx: Tensor<'a>,
    pub(crate) dweight: Option<Tensor<'a>>,
    pub(crate) dbias: Option<Tensor<'a>>,
}

impl<'a> Gradients<'a> {
    /// Only the gradient by `x`, which has its type and shape.
    pub fn new(dx: &'a mut Tensor) -> Self {
        Self { dx: dx.view_mut(), dweight: None, dbias: None }
    }

    /// The gradient by the weight too, in f32.
    pub fn weight(self, dweight: &'a mut Tensor) -> Self {
        Self { dweight: Some(dweight.view_mut()), ..self }
    }

    /// The gradient by the bias too, in f32.
    pub fn bias(self, dbias: &'a mut Tensor) -> Self {
        Self { dbias: Some(dbias.view_mut()), ..self }
    }
}

impl<'a> GroupNorm<'a> {
    /// For `[N, C, ...]`, with no weight, no bias, no activation, and an `eps` of 1e-5.
    pub fn new(groups: usize) -> Self {
        Self {
            groups,
            eps: DEFAULT_EPS,
            weight: None,
            bias: None,
            channels_last: false,
            silu: false,
        }
    }

    /// What is added to the variance before its square root is taken.
    pub fn eps(self, eps: f32) -> Self {
        Self { eps, ..self }
    }

    /// A factor for each channel, in the input's type or in f32.
    pub fn weight(self, weight: &'a Tensor<'a>) -> Self {
        Self { weight: Some(weight), ..self }
    }

    /// A term for each channel, in the input's type or in f32, and in the weight's if there is one.
    pub fn bias(self, bias: &'a Tensor<'a>) -> Self {
        Self { bias: Some(bias), ..self }
    }

    /// For `[N, ..., C]` instead.
    pub fn channels_last(self) -> Self {
        Self { channels_last: true, ..self }
    }

    /// Ends with SiLU, which takes `z` to `z / (1 + exp(-z))`.
    pub fn silu(self) -> Self {
        Self { silu: true, ..self }
    }

    /// Normalises `x` into `y`, which has its type and shape. `mean` and `rstd`, f32 and
    /// `[N, groups]`, get each group's mean and `1 / sqrt(variance + eps)`.
    pub fn forward(
        &self,
        device: &Device,
        x: &Tensor,
        y: &mut Tensor,
        mean: &mut Tensor,
        rstd: &mut Tensor,
    ) -> Result<()> {
        self.forward_with(best::best, device, x, y, mean, rstd)
    }

    /// Writes the gradients, given the `mean` and `rstd` that the forward pass wrote for `x`, and
    /// the gradient by `y`.
    pub fn backward(
        &self,
        device: &Device,
        x: &Tensor,
        mean: &Tensor,
        rstd: &Tensor,
        dy: &Tensor,
        gradients: Gradients,
    ) -> Result<()> {
        self.backward_with(best::best, device, [x, mean, rstd, dy], gradients)
    }

    pub(crate) fn forward_with(
        &self,
        launch: Launcher,
        device: &Device,
        x: &Tensor,
        y: &mut Tensor,
        mean: &mut Tensor,
        rstd: &mut Tensor,
    ) -> Result<()> {
        let sizes @ Sizes { samples, groups, .. } = self.sizes(x)?;
        y.require("y", x.dtype(), x.shape())?;
        mean.require("mean", DType::F32, &[samples, groups])?;
        rstd.require("rstd", DType::F32, &[samples, groups])?;

        // One batch does it, unless there are nearly as many groups as a grid has blocks.
        let batch = (Gpu::GRID_BLOCKS / 2).div_ceil(groups);
        for first in (0..samples).step_by(batch) {
            let sizes = Sizes { samples: batch.min(samples - first), ..sizes };
            let rows = first * groups..(first + sizes.samples) * groups;
            let elements = rows.start * sizes.group()..rows.end * sizes.group();
            let (x, mut y) = (x.slice(elements.clone())?, y.slice_mut(elements)?);
            let (mut mean, mut rstd) = (mean.slice_mut(rows.clone())?, rstd.slice_mut(rows)?);
            let statistics = [(&mut mean).into(), (&mut rstd).into()];
            launch(&Job::new(device, self.options(x.dtype()), sizes, &[&x], &mut y, statistics))?;
        }
        Ok(())
    }

    pub(crate) fn backward_with(
        &self,
        launch: Launcher,
        device: &Device,
        [x, mean, rstd, dy]: [&Tensor; 4],
        Gradients { mut dx, mut dweight, mut dbias }: Gradients,
    ) -> Result<()> {
        let sizes @ Sizes { samples, groups, .. } = self.sizes(x)?;
        mean.require("mean", DType::F32, &[samples, groups])?;
        rstd.require("rstd", DType::F32, &[samples, groups])?;
        dy.require("dy", x.dtype(), x.shape())?;
        dx.require("dx", x.dtype(), x.shape())?;
        for (name, gradient) in [("dweight", &dweight), ("dbias", &dbias)] {
            gradient.iter().try_for_each(|it| it.require(name, DType::F32, &[sizes.channels()]))?;
        }
        let mut job = Job::new(
            device,
            self.options(x.dtype()),
            sizes,
            &[x, dy],
            &mut dx,
            [mean.into(), rstd.into()],
        );
        job.sums_channels = dweight.is_some() || dbias.is_some();
        job.parameter_gradients = *args![dweight.as_mut(), dbias.as_mut()];
        launch(&job)?;
        if x.elements() > 0 {
            return Ok(());
        }
        dweight.iter_mut().chain(&mut dbias).try_for_each(|sum| device.fill(sum, 0.0))
    }

    fn options(&self, of_x: DType) -> Options<'a> {
        let Self { eps, weight, bias, channels_last, silu, .. } = *self;
        Options {
            eps,
            weight,
            bias,
            parameter_dtype: self.parameter_dtype(of_x),
            channels_last,
            silu,
        }
    }

    /// Fails unless the options and parameters suit `x`.
    pub(crate) fn sizes(&self, x: &Tensor) -> Result<Sizes> {
        let (Self { groups, eps, .. }, shape, dtype) = (*self, x.shape(), x.dtype());
        dtype.require_float("x")?;
        let axes = if self.channels_last { "[N, ..., C]" } else { "[N, C, ...]" };
        require!(
            shape.len() >= 2,
            "x must be {axes}, with two axes or more, but its shape is {shape}"
        );
        require!(
            (1..=Gpu::GRID_BLOCKS).contains(&groups),
            "there must be 1 to 2^31 - 1 groups, not {groups}"
        );
        require!(eps.is_finite() && eps >= 0.0, "eps must be a finite number from 0 up, not {eps}");
        let (channels, image) = match self.channels_last {
            true => (shape[shape.len() - 1], &shape[1..shape.len() - 1]),
            false => (shape[1], &shape[2..]),
        };
        require!(
            channels.is_multiple_of(groups),
            "x has {channels} channels (its shape is {shape}), which do not divide into {groups} \
             groups"
        );
        for (name, parameter) in [("weight", self.weight), ("bias", self.bias)] {
            if let Some(parameter) = parameter {
                parameter.require(name, self.parameter_dtype(dtype), &[channels])?;
            }
        }
        let (group_channels, pixels) = (channels / groups, image.iter().product());
        Ok(Sizes { samples: shape[0], groups, group_channels, pixels })
    }

    pub(crate) fn parameter_dtype(&self, of_x: DType) -> DType {
        match self.weight.or(self.bias).map(Tensor::dtype) {
            Some(DType::F32) => DType::F32,
            _ => of_x,
        }
    }
}
