//! What is read from a tensor file, in any format.

use std::collections::BTreeMap;

use kernel_days::HostTensor;

use super::stored::{Problem, Stored};

/// Why a file of PyTorch's own is refused.
pub(super) const PICKLES: &str = "a pickle can run code, so it is never loaded";

/// Tensors by name.
pub type HostTensors = BTreeMap<String, HostTensor>;

/// One of a file's tensors, as its header describes it.
pub(crate) struct Entry {
    pub(crate) name: String,
    /// With no axes if the header makes no sense.
    pub(crate) shape: Vec<usize>,
}

/// What was read from a file.
#[derive(Default)]
pub(crate) struct Contents {
    pub(crate) tensors: HostTensors,
    /// Everything in the file, wanted or not.
    pub(crate) entries: Vec<Entry>,
    /// What the user should know of conversions.
    pub(crate) notices: Vec<String>,
}

impl Contents {
    pub(super) fn add(
        &mut self,
        name: &str,
        stored: Result<Stored, Problem>,
    ) -> Result<(), Problem> {
        let converted = stored.and_then(|stored| stored.convert(name));
        let (tensor, notice) = converted.map_err(|problem| format!("{name}: {problem}"))?;
        self.notices.extend(notice);
        self.tensors.insert(name.into(), tensor);
        Ok(())
    }
}
