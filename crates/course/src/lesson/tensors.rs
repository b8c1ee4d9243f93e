//! An operator's inputs or outputs, by name.

use kernel_days::{Error, Result, Tensor};

/// An operator's inputs or outputs, by name.
#[derive(Debug, Default)]
pub struct Tensors(pub Vec<(&'static str, Tensor<'static>)>);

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

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|(_, tensor)| tensor.bytes()).sum()
    }
}

fn missing(name: &str) -> Error {
    Error::Input(format!("there is no tensor named {name}"))
}
