//! One rung of a day's ladder.

use crate::device::{Feature, Kernel};

/// One `.cu` file that adds one idea.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Its file's name without `.cu`, such as `02_stable_moments`.
    pub name: &'static str,
    /// Below `kernels/`.
    pub file: &'static str,
    /// The idea, in a few words.
    pub(crate) idea: &'static str,
    /// What the card must have. On any other, the step is skipped.
    pub needs: &'static [Feature],
    /// A numerical weakness that a later step exists to cure.
    pub weakness: Option<&'static str>,
}

/// The entry point that picks the right step and launch shape for its input.
pub const BEST: Step = Step {
    name: "best",
    file: "",
    idea: "the right step for the shape",
    needs: &[],
    weakness: None,
};

impl Step {
    /// A step that runs on every card and has no weakness. `file` is like `day63/08_split.cu`.
    pub const fn new(file: &'static str, idea: &'static str) -> Self {
        let name = file.split_at(file.len() - ".cu".len()).0.split_at("dayNN/".len()).1;
        Self { name, file, idea, needs: &[], weakness: None }
    }

    /// A kernel in its file, named as in C++.
    pub fn kernel(&self, name: impl Into<String>) -> Kernel {
        Kernel::new(self.file, name)
    }

    /// Declares what the card must have.
    pub const fn needs(self, features: &'static [Feature]) -> Self {
        Self { needs: features, ..self }
    }

    /// Declares a weakness. [`Operator::leeway`](super::Operator::leeway) says which inputs and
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
