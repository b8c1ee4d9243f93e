//! Softmax as the course's command line, checker and benchmarks call it.
//!
//! Given `x` it runs the forward pass, and given `dy` the backward pass: on the `y` that it has
//! just written, or with no `x` on a `y` that it is given.

use course::{Case, Operator, Reference, Spec, Step, Tensors};
use kernel_days::{Device, Result};

use super::{ladder::LADDER, reference};
use crate::Softmax;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Log-softmax instead of softmax
    #[arg(long)]
    log: bool,
}

impl Options {
    fn softmax(&self) -> Softmax {
        Softmax { log: self.log }
    }
}

impl Operator for Options {
    fn inputs(&self, case: &Case) -> Result<Vec<Spec>> {
        let dy = Spec::new("dy", case.dtype, &case.shape).values(0.5, 1.0);
        Ok(match case.is_backward() {
            true => vec![Spec::logits("y", case), dy],
            false => vec![Spec::logits("x", case)],
        })
    }

    /// A random `y` is no softmax, so it is replaced by its own.
    fn prepare(&self, device: &Device, inputs: &mut Tensors) -> Result<()> {
        if let Ok([y]) = inputs.get_mut(["y"]) {
            let x = std::mem::replace(y, device.empty(y.dtype(), y.shape())?);
            self.softmax().forward(device, &x, y)?;
        }
        Ok(())
    }

    fn outputs(&self, inputs: &Tensors) -> Result<Vec<Spec>> {
        let main = inputs.get("y").or_else(|_| inputs.get("x"))?;
        let written = [("x", "y"), ("dy", "dx")].into_iter();
        let written = written.filter(|(input, _)| inputs.optional(input).is_some());
        Ok(written.map(|(_, output)| Spec::new(output, main.dtype(), main.shape())).collect())
    }

    fn run(
        &self,
        device: &Device,
        step: &Step,
        inputs: &Tensors,
        outputs: &mut Tensors,
    ) -> Result<()> {
        let softmax = self.softmax();
        if let Some(y) = inputs.optional("y") {
            let [dx] = outputs.get_mut(["dx"])?;
            return softmax.backward_with(
                LADDER.launch_of(step)?,
                device,
                y,
                inputs.get("dy")?,
                dx,
            );
        }
        let [y] = outputs.get_mut(["y"])?;
        softmax.forward_with(LADDER.launch_of(step)?, device, inputs.get("x")?, y)?;
        inputs.optional("dy").map_or(Ok(()), |dy| {
            let [y, dx] = outputs.get_mut(["y", "dx"])?;
            softmax.backward_with(LADDER.launch_of(step)?, device, y, dy, dx)
        })
    }

    fn reference(&self, inputs: &Tensors, reference: &mut Reference) -> Result<()> {
        match inputs.optional("y") {
            Some(y) => reference::backward(self.log, y, inputs.get("dy")?, reference),
            None => reference::forward(self.log, inputs.get("x")?, reference),
        }
    }

    fn describe(&self, case: Case) -> Case {
        case.form(if self.log { "--log" } else { "" })
    }
}
