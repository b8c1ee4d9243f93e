//! Group norm as the course's command line, checker and benchmarks call it.

use kernel_days::{
    DType, Device, Result,
    course::{Case, Operator, Reference, Spec, Step, Tensors},
};

use crate::{
    GroupNorm,
    cases::{F32_PARAMETERS, NO_BIAS, NO_PARAMETERS, NO_WEIGHT},
    group_norm::DEFAULT_EPS,
    reference,
};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many groups the channels are split into
    #[arg(long, default_value_t = 32)]
    groups: usize,
    /// What is added to the variance
    #[arg(long, default_value_t = DEFAULT_EPS, allow_hyphen_values = true)]
    eps: f32,
}

impl Options {
    fn norm<'a>(&self, inputs: &'a Tensors) -> GroupNorm<'a> {
        let (weight, bias) = (inputs.optional("weight"), inputs.optional("bias"));
        GroupNorm { groups: self.groups, eps: self.eps, weight, bias }
    }
}

impl Operator for Options {
    fn inputs(&self, case: &Case) -> Result<Vec<Spec>> {
        let mut inputs = vec![Spec::new("x", case.dtype, &case.shape).values(case.mean, 1.0)];
        let channels = [case.shape.get(1).copied().unwrap_or(0)];
        let dtype = if case.variant == F32_PARAMETERS { DType::F32 } else { case.dtype };
        if !matches!(case.variant, NO_WEIGHT | NO_PARAMETERS) {
            inputs.push(Spec::new("weight", dtype, &channels).values(1.0, 0.5));
        }
        if !matches!(case.variant, NO_BIAS | NO_PARAMETERS) {
            inputs.push(Spec::new("bias", dtype, &channels).values(0.0, 0.5));
        }
        Ok(inputs)
    }

    fn outputs(&self, inputs: &Tensors) -> Result<Vec<Spec>> {
        let x = inputs.get("x")?;
        let statistics = [self.norm(inputs).sizes(x)?.samples, self.groups];
        Ok(vec![
            Spec::new("y", x.dtype(), x.shape()),
            Spec::new("mean", DType::F32, &statistics),
            Spec::new("rstd", DType::F32, &statistics),
        ])
    }

    fn run(
        &self,
        device: &Device,
        step: &Step,
        inputs: &Tensors,
        outputs: &mut Tensors,
    ) -> Result<()> {
        let [y, mean, rstd] = outputs.get_mut(["y", "mean", "rstd"])?;
        self.norm(inputs).forward_with(step, device, inputs.get("x")?, y, mean, rstd)
    }

    fn reference(&self, inputs: &Tensors, reference: &mut Reference) -> Result<()> {
        reference::forward(&self.norm(inputs), inputs.get("x")?, reference)
    }

    /// The mean dwarfs the spread by design, or by chance in a group of a few values.
    fn is_hard(&self, case: &Case) -> bool {
        case.mean.abs() > 2.0 || case.shape[1..].iter().product::<usize>() < 8 * self.groups
    }
}
