//! Softmax as the course's command line, checker and benchmarks call it.

use kernel_days::{
    Device, Result,
    course::{Case, Operator, Reference, Spec, Step, Tensors},
};

use crate::{ladder, reference};

#[derive(clap::Args)]
pub(crate) struct Options {}

impl Operator for Options {
    fn inputs(&self, case: &Case) -> Result<Vec<Spec>> {
        Ok(vec![Spec::new("x", case.dtype, &case.shape).values(case.mean, case.spread)])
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
        ladder::run(step, device, inputs.get("x")?, y)
    }

    fn reference(&self, inputs: &Tensors, reference: &mut Reference) -> Result<()> {
        reference::softmax(inputs.get("x")?, reference)
    }

    /// A row is long enough for the roundings in its sum to add up.
    fn is_hard(&self, case: &Case) -> bool {
        case.shape.last().is_some_and(|&columns| columns > 4096)
    }
}
