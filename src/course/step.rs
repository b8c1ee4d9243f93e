//! One rung of a day's ladder.

use crate::device::Feature;

/// One `.cu` file that adds one idea.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Its file's name without `.cu`, such as `02_stable_moments`.
    pub name: &'static str,
    /// The idea, in a few words.
    pub idea: &'static str,
    /// What the card must have. On any other, the step is skipped.
    pub needs: &'static [Feature],
    /// A numerical weakness that a later step exists to cure.
    pub weakness: Option<&'static str>,
}

/// The entry point that picks the right step and launch shape for its input.
pub const BEST: Step = Step::new("best", "the right step for the shape");

impl Step {
    /// A step that runs on every card and has no weakness.
    pub const fn new(name: &'static str, idea: &'static str) -> Self {
        Self { name, idea, needs: &[], weakness: None }
    }

    /// Declares what the card must have.
    pub const fn needs(self, features: &'static [Feature]) -> Self {
        Self { needs: features, ..self }
    }

    /// Declares a weakness. [`Operator::is_hard`](super::Operator::is_hard) says where it shows.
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
