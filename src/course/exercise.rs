//! An exercise: a step with something taken out or put wrong, and the way to put it right.
//!
//! Its file holds edits and not a kernel, so a starter never falls behind its step.

use itertools::Itertools;
use serde::Deserialize;

use super::{Day, Step, budget::Budget};
use crate::{Error, Result, device::Source, require};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Exercise {
    #[serde(skip)]
    pub(crate) name: String,
    number: usize,
    step: String,
    /// These three are Markdown.
    pub(crate) task: String,
    pub(crate) hint: String,
    pub(crate) answer: String,
    /// What makes each from the step's own file.
    #[serde(default)]
    starter: Vec<Edit>,
    #[serde(default)]
    solution: Vec<Edit>,
    pub(crate) budget: Option<Budget>,
    /// Whether the task is to cure the step's weakness, which then excuses nothing.
    #[serde(default)]
    pub(crate) cures_weakness: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    replace: String,
    with: String,
}

impl Day {
    /// In the order of their numbers.
    pub(crate) fn exercises(&self) -> Result<Vec<Exercise>> {
        let parse = |(name, text): (&str, &str)| {
            let exercise: Exercise = toml::from_str(text).map_err(|error| {
                Error::Input(format!("the exercise {name} is damaged: {error}"))
            })?;
            Ok(Exercise { name: name.into(), ..exercise })
        };
        let files = Source::embedded_in(&format!("{}/exercises", self.name), "toml");
        let exercises: Vec<_> = files.map(parse).collect::<Result<_>>()?;
        Ok(exercises.into_iter().sorted_by_key(|it| it.number).collect())
    }
}

impl Exercise {
    pub(crate) fn step(&self, day: &Day) -> Result<&'static Step> {
        day.step(&self.step)
    }

    pub(crate) fn file_name(&self) -> String {
        format!("{}.cu", self.name)
    }

    pub(crate) fn starter(&self, day: &Day) -> Result<String> {
        self.edited(day, &self.starter)
    }

    pub(crate) fn solution(&self, day: &Day) -> Result<String> {
        self.edited(day, &self.solution)
    }

    fn edited(&self, day: &Day, edits: &[Edit]) -> Result<String> {
        let task = self.task.trim().lines().map(|line| format!("// {line}\n")).join("");
        let command = format!("cargo run -p {} -- check {}", day.name, self.file_name());
        let mut text = Source::plain_text(self.step(day)?.file)?;
        for Edit { replace, with } in edits {
            let (count, name) = (text.matches(replace).count(), &self.name);
            require!(count == 1, "{name} edits text that its step has {count} times: {replace}");
            text = text.replace(replace, with);
        }
        Ok(format!("{task}// To have it graded: {command}\n\n{text}"))
    }
}
