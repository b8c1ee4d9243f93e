//! The part of a day that knows its operator.

use super::{Case, Evidence, Leeway, Limit, Miss, Reference, Spec, Step};
use crate::{Device, Error, Result, Tensor};

/// An operator with its options set. A day implements this on its clap options.
pub trait Operator {
    /// The random tensors that `case` stands for, the main one first.
    fn inputs(&self, case: &Case) -> Result<Vec<Spec>>;

    /// Turns the random inputs into those that the case is about, such as a backward pass's saved
    /// tensors. What it launches is neither timed nor counted.
    fn prepare(&self, _device: &Device, _inputs: &mut Tensors) -> Result<()> {
        Ok(())
    }

    /// What it writes for these inputs, the main output first. Fails if they make no sense.
    fn outputs(&self, inputs: &Tensors) -> Result<Vec<Spec>>;

    /// Launches a step, or [`BEST`](super::BEST). [`Error::Unsupported`] marks a job as skipped.
    fn run(
        &self,
        device: &Device,
        step: &Step,
        inputs: &Tensors,
        outputs: &mut Tensors,
    ) -> Result<()>;

    /// Works out in f64 what the outputs should be.
    fn reference(&self, inputs: &Tensors, reference: &mut Reference) -> Result<()>;

    /// The limit, if it is matrix products. Otherwise it is a copy of the inputs and outputs.
    fn limit(&self, _device: &Device, _inputs: &Tensors) -> Result<Option<Limit>> {
        Ok(None)
    }

    /// How many classes a label may name. By default it is the length of the main input's rows.
    fn classes(&self, inputs: &Tensors) -> Result<usize> {
        Ok(inputs.0.first().map_or(0, |(_, main)| main.shape().rows_and_columns().1))
    }

    /// Names `case` after its options, with [`Case::form`] or [`Case::pass`].
    fn describe(&self, case: Case) -> Case {
        case
    }

    /// How far off a step's declared weakness may put an element, given the inputs that it comes
    /// from. Nothing else is excused.
    fn leeway(&self, _miss: Miss, _evidence: &Evidence) -> Result<Leeway> {
        Ok(Leeway::None)
    }
}

/// An operator's inputs or outputs, by name.
#[derive(Debug, Default)]
pub struct Tensors(pub(crate) Vec<(&'static str, Tensor<'static>)>);

impl Tensors {
    /// A tensor that must be there.
    pub fn get(&self, name: &str) -> Result<&Tensor<'static>> {
        self.optional(name).ok_or_else(|| missing(name))
    }

    /// A tensor that may be left out.
    pub fn optional(&self, name: &str) -> Option<&Tensor<'static>> {
        self.0.iter().find(|(other, _)| *other == name).map(|(_, tensor)| tensor)
    }

    /// Several tensors at once, to be written.
    pub fn get_mut<const N: usize>(
        &mut self,
        names: [&str; N],
    ) -> Result<[&mut Tensor<'static>; N]> {
        let found: Option<Vec<_>> = self.optional_mut(names).into_iter().collect();
        found.and_then(|found| found.try_into().ok()).ok_or_else(|| missing(&names.join(" or ")))
    }

    /// The same for tensors that may be left out.
    pub fn optional_mut<const N: usize>(
        &mut self,
        names: [&str; N],
    ) -> [Option<&mut Tensor<'static>>; N] {
        let mut found = [const { None }; N];
        for (name, tensor) in &mut self.0 {
            if let Some(index) = names.iter().position(|wanted| wanted == name) {
                found[index] = Some(tensor);
            }
        }
        found
    }

    /// Adds a tensor under a new name.
    pub fn add(&mut self, name: &'static str, tensor: Tensor<'static>) {
        self.0.push((name, tensor));
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.iter().map(|(_, tensor)| tensor.bytes()).sum()
    }
}

fn missing(name: &str) -> Error {
    Error::Input(format!("there is no tensor named {name}"))
}
