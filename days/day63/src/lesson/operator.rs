//! Group norm as the course's command line, checker and benchmarks call it.
//!
//! It runs the forward pass unless it is given `mean` and `rstd`, and the backward pass if it is
//! given `dy`.

use course::{Case, Evidence, Leeway, Miss, Operator, Reference, Spec, Step, Tensors};
use kernel_days::{DType, Device, Result};

use super::{
    cases::{F32_PARAMETERS, NO_BIAS, NO_PARAMETERS, NO_WEIGHT},
    ladder::LADDER,
    reference, weakness,
};
use crate::{Gradients, GroupNorm, group_norm::DEFAULT_EPS};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many groups the channels are split into
    #[arg(long, default_value_t = 32)]
    groups: usize,
    /// What is added to the variance
    #[arg(long, default_value_t = DEFAULT_EPS, allow_hyphen_values = true)]
    eps: f32,
    /// Where a tensor has its channels. --shape is NxCxHxW either way
    #[arg(long, default_value = "nchw", ignore_case = true)]
    layout: Layout,
    /// End with SiLU
    #[arg(long)]
    silu: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Layout {
    /// On its second axis
    Nchw,
    /// On its last axis
    Nhwc,
}

impl Options {
    fn norm<'a>(&self, inputs: &'a Tensors) -> GroupNorm<'a> {
        let Self { groups, eps, layout, silu } = *self;
        let (weight, bias) = (inputs.optional("weight"), inputs.optional("bias"));
        GroupNorm { groups, eps, weight, bias, channels_last: layout == Layout::Nhwc, silu }
    }
}

impl Operator for Options {
    fn inputs(&self, case: &Case) -> Result<Vec<Spec>> {
        let mut shape = case.shape.clone();
        if let (Layout::Nhwc, Some(sample @ [_, ..])) = (self.layout, shape.get_mut(1..)) {
            sample.rotate_left(1);
        }
        let mut inputs = vec![Spec::new("x", case.dtype, &shape).values(case.mean, case.spread)];
        let channels = [case.shape.get(1).copied().unwrap_or(0)];
        let has = |word| case.variant.ends_with(word);
        let dtype = if has(F32_PARAMETERS) { DType::F32 } else { case.dtype };
        if !has(NO_WEIGHT) && !has(NO_PARAMETERS) {
            inputs.push(Spec::new("weight", dtype, &channels).values(1.0, 0.5));
        }
        if !has(NO_BIAS) && !has(NO_PARAMETERS) {
            inputs.push(Spec::new("bias", dtype, &channels).values(0.0, 0.5));
        }
        if case.is_backward() {
            inputs.push(Spec::new("dy", case.dtype, &shape).values(0.5, 1.0));
        }
        Ok(inputs)
    }

    /// A backward case begins with what the forward pass saved.
    fn prepare(&self, device: &Device, inputs: &mut Tensors) -> Result<()> {
        if inputs.optional("dy").is_some() {
            let (norm, x) = (self.norm(inputs), inputs.get("x")?);
            let statistic = || device.empty(DType::F32, &[x.shape()[0], self.groups]);
            let (mut mean, mut rstd) = (statistic()?, statistic()?);
            norm.forward(
                device,
                x,
                &mut device.empty(x.dtype(), x.shape())?,
                &mut mean,
                &mut rstd,
            )?;
            inputs.add("mean", mean);
            inputs.add("rstd", rstd);
        }
        Ok(())
    }

    fn outputs(&self, inputs: &Tensors) -> Result<Vec<Spec>> {
        let (x, has) = (inputs.get("x")?, |name| inputs.optional(name).is_some());
        let sizes = self.norm(inputs).sizes(x)?;
        let like_x = |name| Spec::new(name, x.dtype(), x.shape());
        let per_group = |name| Spec::new(name, DType::F32, &[sizes.samples, sizes.groups]);
        let per_channel = |name| Spec::new(name, DType::F32, &[sizes.channels()]);
        let mut outputs = Vec::new();
        if !has("mean") {
            outputs.extend([like_x("y"), per_group("mean"), per_group("rstd")]);
        }
        if has("dy") {
            outputs.push(like_x("dx"));
            outputs.extend(has("weight").then(|| per_channel("dweight")));
            outputs.extend(has("bias").then(|| per_channel("dbias")));
        }
        Ok(outputs)
    }

    fn run(
        &self,
        device: &Device,
        step: &Step,
        inputs: &Tensors,
        outputs: &mut Tensors,
    ) -> Result<()> {
        let (norm, x) = (self.norm(inputs), inputs.get("x")?);
        if inputs.optional("mean").is_none() {
            let [y, mean, rstd] = outputs.get_mut(["y", "mean", "rstd"])?;
            norm.forward_with(LADDER.launch_of(step)?, device, x, y, mean, rstd)?;
        }
        let [mean, rstd, dx, dweight, dbias] =
            outputs.optional_mut(["mean", "rstd", "dx", "dweight", "dbias"]);
        let Some(dx) = dx else { return Ok(()) };
        let mean = mean.map_or_else(|| inputs.get("mean"), |written| Ok(&*written))?;
        let rstd = rstd.map_or_else(|| inputs.get("rstd"), |written| Ok(&*written))?;
        let [dweight, dbias] = [dweight, dbias].map(|it| it.map(|gradient| gradient.view_mut()));
        let gradients = Gradients { dx: dx.view_mut(), dweight, dbias };
        norm.backward_with(
            LADDER.launch_of(step)?,
            device,
            [x, mean, rstd, inputs.get("dy")?],
            gradients,
        )
    }

    fn reference(&self, inputs: &Tensors, reference: &mut Reference) -> Result<()> {
        match inputs.optional("dy") {
            Some(_) => reference::backward(&self.norm(inputs), inputs, reference),
            None => reference::forward(&self.norm(inputs), inputs.get("x")?, reference),
        }
    }

    fn describe(&self, case: Case) -> Case {
        let layout = if self.layout == Layout::Nhwc { "--layout nhwc " } else { "" };
        case.form(format!("{layout}{}", if self.silu { "--silu" } else { "" }))
    }

    fn leeway(&self, miss: Miss, evidence: &Evidence) -> Result<Leeway> {
        weakness::leeway(&self.norm(evidence.inputs), miss, evidence)
    }
}
