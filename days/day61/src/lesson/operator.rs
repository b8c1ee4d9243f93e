//! Softmax as the course's command line, checker and benchmarks call it.

use course::{Case, Evidence, Leeway, Miss, Operator, Reference, Spec, Step, Tensors};
use kernel_days::{Device, Result};

use super::{ladder::LADDER, reference, weakness};
use crate::softmax::softmax_with;

#[derive(clap::Args)]
pub(crate) struct Options {}

impl Operator for Options {
    fn inputs(&self, case: &Case) -> Result<Vec<Spec>> {
        Ok(vec![Spec::logits("x", case)])
    }

    fn outputs(&self, inputs: &Tensors) -> Result<Vec<Spec>> {
        let x = inputs.get("x")?;
        x.rows_and_columns("x")?;
        Ok(vec![Spec::new("y", x.dtype(), x.shape())])
    }

    fn run(
        &self,
        device: &Device,
        step: &Step,
        inputs: &Tensors,
        outputs: &mut Tensors,
    ) -> Result<()> {
        let [y] = outputs.get_mut(["y"])?;
        softmax_with(LADDER.launch_of(step)?, device, inputs.get("x")?, y)
    }

    fn reference(&self, inputs: &Tensors, reference: &mut Reference) -> Result<()> {
        reference::softmax(inputs.get("x")?, reference)
    }

    fn leeway(&self, miss: Miss, evidence: &Evidence) -> Result<Leeway> {
        Ok(weakness::leeway(miss, evidence))
    }
}
