//! What a step asks of a GPU on one case, found with no GPU and no data.

use kernel_days::{
    Device, Error, Result,
    device::{Gpu, Request},
};

use super::{Case, Day, Step, Tensors, trial};

impl Day {
    /// `None` if the step declines the case.
    pub(crate) fn rehearse(
        &self,
        gpu: &Gpu,
        step: &Step,
        case: &Case,
    ) -> Result<Option<Vec<Request>>> {
        let (operator, mut requests) = (self.operator_of(case)?, Vec::new());
        // Launches may depend on what a kernel counts, such as the tokens that are not ignored.
        for divisor in [1, 2] {
            let (device, mut inputs) =
                (Device::rehearsal(gpu.clone(), divisor), Tensors::default());
            for spec in operator.inputs(case)? {
                inputs.add(spec.name, spec.output(&device, &inputs, case.input_offset)?);
            }
            operator.prepare(&device, &mut inputs)?;
            let mut outputs =
                trial::poisoned_outputs(&device, &*operator, &inputs, case.output_offset)?;
            device.take_requests();
            match trial::run(&device, &*operator, step, &inputs, &mut outputs) {
                Err(Error::Unsupported(_)) => return Ok(None),
                outcome => outcome?,
            }
            requests.extend(device.take_requests());
        }
        Ok(Some(requests))
    }
}
