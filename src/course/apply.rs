//! A day's operator on the user's own tensors.

use itertools::Itertools;

use super::{Day, Operator, Step, Tensors, trial};
use crate::{Device, Error, HostTensor, Result, files::HostTensors};

/// The tensors that `apply` reads from a file.
#[derive(Clone, Copy)]
pub(crate) struct Reads {
    pub(crate) required: &'static [&'static str],
    pub(crate) optional: &'static [&'static str],
}

impl Reads {
    pub(super) const NOTHING: Self = Self { required: &[], optional: &[] };
}

impl Day {
    /// Names the tensors that `apply` reads from a file.
    pub const fn reads(
        mut self,
        required: &'static [&'static str],
        optional: &'static [&'static str],
    ) -> Self {
        self.reads = Reads { required, optional };
        self
    }

    /// Runs a step on the user's own tensors.
    pub(crate) fn apply(
        &self,
        device: &Device,
        operator: &dyn Operator,
        step: &Step,
        tensors: HostTensors,
    ) -> Result<Vec<(&'static str, HostTensor)>> {
        let mut inputs = Tensors::default();
        for &name in self.reads.required.iter().chain(self.reads.optional) {
            if let Some(tensor) = tensors.get(name) {
                inputs.0.push((name, device.upload(tensor)?));
            }
        }
        drop(tensors);
        let mut outputs = trial::poisoned_outputs(device, operator, &inputs, 0)?;
        trial::admitted_limit(device, operator, &inputs)?;
        trial::run(device, operator, step, &inputs, &mut outputs)?;
        device.check_labels().or_else(|error| name_the_label(device, operator, &inputs, error))?;
        outputs.0.iter().map(|(name, tensor)| Ok((*name, device.download(tensor)?))).collect()
    }
}

/// The device reports only a bad label's row. Here its value is at hand too.
fn name_the_label(
    device: &Device,
    operator: &dyn Operator,
    inputs: &Tensors,
    error: Error,
) -> Result<()> {
    let Error::Label { row } = error else { return Err(error) };
    let label = device.download(&inputs.get("labels")?.slice(row..row + 1)?)?;
    let classes = operator.classes(inputs)?;
    Err(Error::Input(format!(
        "the label of row {row} is {}, which is neither one of {classes} classes, counted from 0, \
         nor the ignore index",
        label.values().join("")
    )))
}
