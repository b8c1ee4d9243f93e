//! `dayNN exercise [NAME]`: writes a starter kernel for `check` to grade.

use std::{io::ErrorKind, path::PathBuf};

use itertools::Itertools;
use kernel_days::{Error, Result};

use crate::{
    cli::Outcome,
    files,
    lesson::{Day, Exercise},
};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Options {
    /// Which one [default: the first that is not in the folder yet]
    name: Option<String>,
    /// Write the solution in place of the starter
    #[arg(long, requires = "name")]
    solution: bool,
    /// The folder to write to [default: this one]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn run(day: &Day, options: &Options) -> Result<Outcome> {
    let (exercises, folder) = (day.exercises()?, options.out.clone().unwrap_or_default());
    let path_of = |exercise: &Exercise| folder.join(exercise.file_name());
    let names = exercises.iter().map(|exercise| &exercise.name).join(", ");
    let exercise = match &options.name {
        Some(name) => (exercises.iter().find(|it| it.name == name.trim_end_matches(".cu")))
            .ok_or_else(|| format!("{} has no exercise '{name}'; it has {names}", day.name)),
        None => (exercises.iter().find(|it| !path_of(it).exists()))
            .ok_or_else(|| format!("you have begun all of {}'s exercises: {names}", day.name)),
    };
    let exercise = exercise.map_err(Error::Input)?;
    let text = if options.solution { exercise.solution(day)? } else { exercise.starter(day)? };

    let path = path_of(exercise);
    match files::write_new(&path, text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists && path.exists() => {
            Err(Error::Input(format!(
                "{} is there already, and may hold your work: move it, or use --out",
                path.display()
            )))
        }
        outcome => outcome.map_err(Error::io(&path)),
    }?;
    say!("Wrote {}\n\n{}", path.display(), exercise.task.trim());
    if let Some(budget) = &exercise.budget {
        say!("The budget is {}.", budget.describe(day)?);
    }
    say!("\nTo have it graded: cargo run -p {} -- check {}", day.name, path.display());
    say!("The day's exercises are {names}.");
    Ok(Outcome::Passed)
}
