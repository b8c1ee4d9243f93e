//! An exercise: a step with something taken out or put wrong, and the way to put it right.
//!
//! Its file holds edits and not a kernel, so a starter never falls behind its step.

use itertools::Itertools;
use kernel_days::{Error, Result, require};
use serde::Deserialize;

use super::{Day, Step, budget::Budget};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exercise {
    #[serde(skip)]
    pub name: String,
    number: usize,
    step: String,
    /// These three are Markdown.
    pub task: String,
    pub hint: String,
    pub answer: String,
    /// What makes each from the step's own file.
    #[serde(default)]
    starter: Vec<Edit>,
    #[serde(default)]
    solution: Vec<Edit>,
    pub budget: Option<Budget>,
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
    pub fn exercises(&self) -> Result<Vec<Exercise>> {
        let parse = |(name, text): (&str, &str)| {
            let exercise: Exercise = toml::from_str(text).map_err(|error| {
                Error::Input(format!("the exercise {name} is damaged: {error}"))
            })?;
            Ok(Exercise { name: name.into(), ..exercise })
        };
        let files = self.folder.files_in("exercises");
        let files = files.filter_map(|(name, text)| Some((name.strip_suffix(".toml")?, text)));
        let exercises: Vec<_> = files.map(parse).collect::<Result<_>>()?;
        Ok(exercises.into_iter().sorted_by_key(|it| it.number).collect())
    }
}

impl Exercise {
    pub fn step(&self, day: &Day) -> Result<&'static Step> {
        day.step(&self.step)
    }

    pub(crate) fn file_name(&self) -> String {
        format!("{}.cu", self.name)
    }

    pub fn starter(&self, day: &Day) -> Result<String> {
        self.edited(day, &self.starter)
    }

    pub fn solution(&self, day: &Day) -> Result<String> {
        self.edited(day, &self.solution)
    }

    fn edited(&self, day: &Day, edits: &[Edit]) -> Result<String> {
        let task = self.task.trim().lines().map(|line| format!("// {line}\n")).join("");
        let command = format!("cargo run -p {} -- check {}", day.name, self.file_name());
        let mut text = self.step(day)?.file()?.plain_text()?;
        for Edit { replace, with } in edits {
            let (count, name) = (text.matches(replace).count(), &self.name);
            require!(count == 1, "{name} edits text that its step has {count} times: {replace}");
            text = text.replace(replace, with);
        }
        Ok(format!("{task}// To have it graded: {command}\n\n{text}"))
    }
}
