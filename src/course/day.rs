//! A day, as the command line, the gallery and the tests see it.

use std::{process::ExitCode, rc::Rc};

use clap::{ArgMatches, Command};
use itertools::Itertools;

use super::{BEST, Case, Operator, Step, Suite, Trial, Verdict, apply::Reads};
use crate::{DType, Device, Error, Result, cli, measure};

/// One operator, its ladder of kernels, and the cases that they are tried on.
#[derive(Clone, Copy)]
pub struct Day {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(crate) ladder: &'static [Step],
    pub(crate) suite: fn() -> Suite,
    pub(crate) reads: Reads,
    pub(crate) add_options: fn(Command) -> Command,
    read_options: fn(&ArgMatches) -> Result<Rc<dyn Operator>, clap::Error>,
}

impl Day {
    /// `name` is that of the crate and of its folder in `kernels/`. `O` holds the options.
    pub const fn new<O: Operator + clap::Args + 'static>(
        name: &'static str,
        title: &'static str,
        ladder: &'static [Step],
        suite: fn() -> Suite,
    ) -> Self {
        Self {
            name,
            title,
            ladder,
            suite,
            reads: Reads::NOTHING,
            add_options: O::augment_args,
            read_options: |matches| Ok(Rc::new(O::from_arg_matches(matches)?)),
        }
    }

    /// The day's whole program.
    pub fn main(&self) -> ExitCode {
        cli::day::main(self)
    }

    /// The day's criterion benchmark.
    pub fn bench(&self) -> ExitCode {
        cli::exit_code(measure::criterion::run(self).map(|()| cli::Outcome::Passed))
    }

    /// The ladder's steps, and then [`BEST`].
    pub fn steps(&self) -> impl Iterator<Item = &'static Step> + use<> {
        self.ladder.iter().chain([&BEST])
    }

    /// The cases that `gallery check` runs every step on.
    pub fn awkward_cases(&self) -> Vec<Case> {
        (self.suite)().awkward
    }

    /// A third of them, for tests that cannot wait for every kernel to compile: each case in one
    /// type, with the types taking turns.
    pub fn awkward_cases_in_turn(&self, turn: usize) -> Vec<Case> {
        let types = DType::FLOATS.len();
        let cases = self.awkward_cases();
        let pick = |(index, case): (usize, &[Case])| case[(index + turn) % types].clone();
        cases.chunks(types).enumerate().map(pick).collect()
    }

    /// Runs a step on a case, and compares it with the reference.
    pub fn check(&self, device: &Device, step: &Step, case: &Case) -> Result<Verdict> {
        self.trial(device, case)?.check(step)
    }

    /// The step with this name or number.
    pub fn step(&self, text: &str) -> Result<&'static Step> {
        self.steps().find(|step| step.answers_to(text)).ok_or_else(|| {
            let names = self.steps().map(|step| step.name).join(", ");
            Error::Input(format!("{} has no step '{text}'; it has {names}", self.name))
        })
    }

    pub(crate) fn one_step_or_all(&self, text: Option<&str>) -> Result<Vec<&'static Step>> {
        text.map_or_else(|| Ok(self.steps().collect()), |text| Ok(vec![self.step(text)?]))
    }

    /// As in "Day 63: Group norm".
    pub(crate) fn heading(&self) -> String {
        format!("Day {}: {}", self.name.trim_start_matches("day"), self.title)
    }

    /// As in `day63/forward/bf16/8x512x128x128`.
    pub(crate) fn case_name(&self, case: &Case) -> String {
        format!("{}/{case}", self.name)
    }

    pub(crate) fn operator(&self, matches: &ArgMatches) -> Result<Rc<dyn Operator>> {
        (self.read_options)(matches).map_err(|error| Error::Input(error.to_string()))
    }

    /// The operator with the options of `case`.
    pub(super) fn operator_of(&self, case: &Case) -> Result<Rc<dyn Operator>> {
        let command = (self.add_options)(Command::new(self.name).no_binary_name(true));
        let matches = command.try_get_matches_from(case.options());
        self.operator(&matches.map_err(|error| Error::Input(error.to_string()))?)
    }

    /// `case` with its own options and the default seed.
    pub(crate) fn trial<'a>(&self, device: &'a Device, case: &Case) -> Result<Trial<'a>> {
        Trial::new(device, self.operator_of(case)?, case, 0)
    }
}
