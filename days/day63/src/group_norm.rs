//! The operator's API: what it takes, and the launch that every step shares.

use kernel_days::{
    DType, Device, Result, Tensor, args,
    course::{BEST, Step},
    device::Card,
    require,
};

use crate::ladder::{self, Job};

pub(crate) const DEFAULT_EPS: f32 = 1e-5;

/// Splits each sample's channels into groups, brings each group to mean 0 and variance 1, and then
/// scales and shifts each channel. It means what `torch.nn.GroupNorm` does.
#[derive(Clone, Copy, Debug)]
pub struct GroupNorm<'a> {
    pub(crate) groups: usize,
    pub(crate) eps: f32,
    pub(crate) weight: Option<&'a Tensor<'a>>,
    pub(crate) bias: Option<&'a Tensor<'a>>,
}

/// An input seen as `[samples, groups, channels, pixels]`.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub(crate) samples: usize,
    pub(crate) groups: usize,
    /// In one group.
    pub(crate) channels: usize,
    pub(crate) pixels: usize,
}

impl Sizes {
    /// Elements in one group.
    pub(crate) fn group(&self) -> usize {
        self.channels * self.pixels
    }
}

impl<'a> GroupNorm<'a> {
    /// With no weight, no bias, and an `eps` of 1e-5.
    pub fn new(groups: usize) -> Self {
        Self { groups, eps: DEFAULT_EPS, weight: None, bias: None }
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

    /// Normalises `x`, which is `[N, C, ...]`, into `y`, which has its type and shape. `mean` and
    /// `rstd`, f32 and `[N, groups]`, get each group's mean and `1 / sqrt(variance + eps)`.
    ///
    /// On a GPU this only queues the work: it does not wait, copy or allocate device memory.
    pub fn forward(
        &self,
        device: &Device,
        x: &Tensor,
        y: &mut Tensor,
        mean: &mut Tensor,
        rstd: &mut Tensor,
    ) -> Result<()> {
        self.forward_with(&BEST, device, x, y, mean, rstd)
    }

    pub(crate) fn forward_with(
        &self,
        step: &Step,
        device: &Device,
        x: &Tensor,
        y: &mut Tensor,
        mean: &mut Tensor,
        rstd: &mut Tensor,
    ) -> Result<()> {
        let sizes @ Sizes { samples, groups, channels, pixels } = self.sizes(x)?;
        y.require("y", x.dtype(), x.shape())?;
        mean.require("mean", DType::F32, &[samples, groups])?;
        rstd.require("rstd", DType::F32, &[samples, groups])?;

        // One launch does it, unless there are more groups than a grid has blocks.
        let batch = Card::GRID_BLOCKS / groups;
        for first in (0..samples).step_by(batch) {
            let rows = first * groups..samples.min(first + batch) * groups;
            let elements = rows.start * sizes.group()..rows.end * sizes.group();
            let (x, mut y) = (x.slice(elements.clone())?, y.slice_mut(elements)?);
            let (mut mean, mut rstd) =
                (mean.slice_mut(rows.clone())?, rstd.slice_mut(rows.clone())?);
            let job = Job {
                card: device.card(),
                dtype: x.dtype(),
                parameter_dtype: self.parameter_dtype(&x),
                groups: rows.len(),
                size: sizes.group(),
                pixels,
                addresses: [x.address(), y.address()],
            };
            // ANCHOR: launch
            device.launch(
                &ladder::plan(step, &job)?,
                args![
                    &x,
                    self.weight,
                    self.bias,
                    &mut y,
                    &mut mean,
                    &mut rstd,
                    groups as i32,
                    channels as i64,
                    pixels as i64,
                    self.eps
                ],
            )?;
            // ANCHOR_END: launch
        }
        Ok(())
    }

    /// Fails unless the options and parameters suit `x`.
    pub(crate) fn sizes(&self, x: &Tensor) -> Result<Sizes> {
        let (Self { groups, eps, .. }, shape, dtype) = (*self, x.shape(), x.dtype());
        require!(DType::FLOATS.contains(&dtype), "x must be f32, f16 or bf16, but it is {dtype}");
        require!(
            shape.len() >= 2,
            "x must be [N, C, ...], with two axes or more, but its shape is {shape}"
        );
        require!(
            (1..=Card::GRID_BLOCKS).contains(&groups),
            "there must be 1 to 2^31 - 1 groups, not {groups}"
        );
        require!(eps.is_finite() && eps >= 0.0, "eps must be a finite number from 0 up, not {eps}");
        let (samples, channels, pixels) = (shape[0], shape[1], shape[2..].iter().product());
        require!(
            channels.is_multiple_of(groups),
            "x has {channels} channels (its shape is {shape}), which do not divide into {groups} \
             groups"
        );
        for (name, parameter) in [("weight", self.weight), ("bias", self.bias)] {
            if let Some(parameter) = parameter {
                parameter.require(name, self.parameter_dtype(x), &[channels])?;
            }
        }
        // An empty group is given no channels and one pixel, because kernels divide by the pixels.
        let (channels, pixels) = if pixels == 0 { (0, 1) } else { (channels / groups, pixels) };
        Ok(Sizes { samples, groups, channels, pixels })
    }

    fn parameter_dtype(&self, x: &Tensor) -> DType {
        match self.weight.or(self.bias).map(Tensor::dtype) {
            Some(DType::F32) => DType::F32,
            _ => x.dtype(),
        }
    }
}
