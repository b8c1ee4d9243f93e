//! A day's steps, each with the function that launches it.

use kernel_days::{Error, Result};

use super::{BEST, Step};

/// A step and its launch function, whose type `L` is the day's own.
pub struct LadderStep<L> {
    pub step: Step,
    pub launch: L,
}

/// A day's steps in order, and the launch function that chooses among them.
pub struct Ladder<L: 'static> {
    pub steps: &'static [LadderStep<L>],
    pub best: L,
}

impl Step {
    /// Gives it its launch function, without which it cannot stand in a ladder.
    pub const fn launch<L>(self, launch: L) -> LadderStep<L> {
        LadderStep { step: self, launch }
    }
}

impl<L: Copy> Ladder<L> {
    /// That of one of its steps, or of [`BEST`].
    pub fn launch_of(&self, step: &Step) -> Result<L> {
        if *step == BEST {
            return Ok(self.best);
        }
        let own = self.steps.iter().find(|own| own.step.file == step.file).map(|own| own.launch);
        own.ok_or_else(|| Error::Input(format!("{} is a step of another day", step.name)))
    }
}

/// A ladder, whatever the type of its launch functions.
pub(super) trait Steps: Sync {
    fn steps(&self) -> Vec<&'static Step>;
}

impl<L: Sync> Steps for Ladder<L> {
    fn steps(&self) -> Vec<&'static Step> {
        self.steps.iter().map(|own| &own.step).collect()
    }
}
