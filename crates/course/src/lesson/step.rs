//! One rung of a day's ladder.

use kernel_days::{
    Error, Result,
    device::{Feature, KernelFile},
};

/// One `.cu` file that adds one idea.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Its file's name without `.cu`, such as `02_stable_moments`.
    pub name: &'static str,
    pub(super) file: Option<KernelFile>,
    /// The idea, in a few words.
    pub idea: &'static str,
    /// What the GPU must have. On any other, the step is skipped.
    pub needs: &'static [Feature],
    /// A numerical weakness that a later step exists to cure.
    pub weakness: Option<&'static str>,
}

/// The entry point that picks the right step and launch shape for its input.
pub const BEST: Step = Step {
    name: "best",
    file: None,
    idea: "the right step for the shape",
    needs: &[],
    weakness: None,
};

impl Step {
    /// A step that runs on every GPU and has no weakness.
    pub const fn new(file: KernelFile, idea: &'static str) -> Self {
        let name = file.name.split_at(file.name.len() - ".cu".len()).0;
        Self { name, file: Some(file), idea, needs: &[], weakness: None }
    }

    /// Fails for [`BEST`], which has none.
    pub fn file(&self) -> Result<KernelFile> {
        let reason = "best only chooses among the steps: name the one that your file replaces";
        self.file.ok_or_else(|| Error::Input(reason.into()))
    }

    /// Declares what the GPU must have.
    pub const fn needs(self, features: &'static [Feature]) -> Self {
        Self { needs: features, ..self }
    }

    /// Declares a weakness. `Operator::leeway` says which inputs and
    /// what size of error it covers.
    pub const fn weakness(self, weakness: &'static str) -> Self {
        Self { weakness: Some(weakness), ..self }
    }

    /// Whether `text` is its name, its file's name, its number or its name without the number.
    pub(crate) fn answers_to(&self, text: &str) -> bool {
        let text = text.trim_end_matches(".cu");
        let (number, words) = self.name.split_once('_').unwrap_or_default();
        text == self.name || !text.is_empty() && (text == words || format!("{text:0>2}") == number)
    }
}
