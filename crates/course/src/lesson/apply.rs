//! A day's operator on the user's own tensors.

use itertools::Itertools;
use kernel_days::{DType, Device, Error, HostTensor, Result, Tensor};

use super::{Day, Extra, Operator, Step, Tensors, reads::Reads, trial};
use crate::files::HostTensors;

impl Day {
    /// Names the tensors that `apply` reads from a file.
    pub const fn reads(
        mut self,
        required: &'static [&'static str],
        optional: &'static [&'static str],
    ) -> Self {
        self.reads = Reads { required, optional, ..self.reads };
        self
    }

    /// Names what a file may hold for the operator, and the operator cannot take.
    pub const fn lacks(mut self, extras: &'static [Extra]) -> Self {
        self.reads.extras = extras;
        self
    }

    /// Names the inputs that must share a type, and the outputs that have the first one's. Where
    /// a file's differ, `apply` widens them, and rounds those outputs once, at the end.
    pub const fn in_one_type(
        mut self,
        inputs: &'static [&'static str],
        outputs: &'static [&'static str],
    ) -> Self {
        (self.reads.alike, self.reads.like_the_first) = (inputs, outputs);
        self
    }

    /// Names the inputs that may be f32 beside those, if they all are.
    pub const fn with_parameters(mut self, parameters: &'static [&'static str]) -> Self {
        self.reads.parameters = parameters;
        self
    }

    /// Runs a step on the user's own tensors.
    pub fn apply(
        &self,
        device: &Device,
        operator: &dyn Operator,
        step: &Step,
        tensors: HostTensors,
    ) -> Result<Vec<(&'static str, HostTensor)>> {
        let (reads, mut inputs) = (self.reads, Tensors::default());
        let to_widen = reads.to_widen(&tensors);
        for &name in reads.required.iter().chain(reads.optional) {
            match tensors.get(name) {
                Some(narrow) if to_widen.contains(&name) => {
                    inputs.add(name, device.upload(&converted(narrow, DType::F32)?)?);
                }
                Some(tensor) => inputs.add(name, device.upload(tensor)?),
                None => {}
            }
        }
        let first = reads.alike.first().filter(|name| to_widen.contains(name));
        let round_to = first.map(|&name| tensors[name].dtype());
        drop(tensors);
        let mut outputs = trial::poisoned_outputs(device, operator, &inputs, 0)?;
        trial::admitted_limit(device, operator, &inputs)?;
        trial::run(device, operator, step, &inputs, &mut outputs)?;
        device.check_labels().or_else(|error| name_the_label(device, operator, &inputs, error))?;
        let download = |&(name, ref tensor): &(&'static str, Tensor)| match round_to {
            Some(dtype) if reads.like_the_first.contains(&name) => {
                Ok((name, converted(&device.download(tensor)?, dtype)?))
            }
            _ => Ok((name, device.download(tensor)?)),
        };
        outputs.0.iter().map(download).collect()
    }
}

fn converted(tensor: &HostTensor, dtype: DType) -> Result<HostTensor> {
    HostTensor::new(dtype, tensor.shape(), &tensor.values().map(|it| it as f32).collect_vec())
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
