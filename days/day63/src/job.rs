//! One pass over some samples, as far as choosing a launch depends on it.

use kernel_days::{
    DType, Device, Result, Tensor,
    device::{Alignment, Arg, Launch},
};

use crate::GroupNorm;

/// An input, whichever way round it lies.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub(crate) samples: usize,
    pub(crate) groups: usize,
    pub(crate) group_channels: usize,
    pub(crate) pixels: usize,
}

impl Sizes {
    pub(crate) fn channels(&self) -> usize {
        self.groups * self.group_channels
    }

    /// Elements in one group.
    pub(crate) fn group(&self) -> usize {
        self.group_channels * self.pixels
    }

    pub(crate) fn all_groups(&self) -> usize {
        self.samples * self.groups
    }
}

pub(crate) struct Job<'a> {
    pub(crate) device: &'a Device,
    pub(crate) norm: &'a GroupNorm<'a>,
    pub(crate) sizes: Sizes,
    pub(crate) dtype: DType,
    /// 1 forward and 2 backward.
    pub(crate) inputs: usize,
    /// Whether the parameters' gradients are wanted.
    pub(crate) sums_channels: bool,
    /// Of the inputs and the output.
    pub(crate) alignment: Alignment,
    /// The inputs, weight, bias, output, mean and rstd, which is how every kernel's arguments begin.
    tensors: Vec<Arg<'a>>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        device: &'a Device,
        norm: &'a GroupNorm<'a>,
        sizes: Sizes,
        inputs: &[&'a Tensor],
        output: &'a mut Tensor,
        statistics: [Arg<'a>; 2],
    ) -> Self {
        let (dtype, alignment) = (output.dtype(), Alignment::new(inputs, output));
        let tensors = inputs.iter().map(|&input| input.into());
        let tensors = tensors.chain([norm.weight.into(), norm.bias.into(), output.into()]);
        let tensors = tensors.chain(statistics).collect();
        Self {
            device,
            norm,
            sizes,
            dtype,
            inputs: inputs.len(),
            sums_channels: false,
            alignment,
            tensors,
        }
    }

    pub(crate) fn is_backward(&self) -> bool {
        self.inputs == 2
    }

    /// Of this many elements of each input.
    pub(crate) fn bytes(&self, elements: usize) -> usize {
        elements * self.inputs * self.dtype.size()
    }

    /// In the kernels' `Sums` or `Moments`.
    pub(crate) fn summary_floats(&self) -> usize {
        if self.is_backward() { 2 } else { 3 }
    }

    /// The kernels' `T, W`.
    pub(crate) fn types(&self) -> String {
        format!("{}, {}", self.dtype, self.norm.parameter_dtype(self.dtype))
    }

    pub(crate) fn launch(&self, launch: &Launch, more: &[Arg]) -> Result<()> {
        self.device.launch(launch, &[&self.tensors, more].concat())
    }
}
