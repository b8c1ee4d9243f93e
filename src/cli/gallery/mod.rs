//! The command line of the one program over all days.

mod bench;
mod check;
mod doctor;
mod plot;
mod stale;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::Parser;
use itertools::Itertools;

use super::{Outcome, exit_code, say, usage};
use crate::{Error, Result, course::Day, figures::table::Table};

/// Kernel Days: a course in CUDA that you run
#[derive(clap::Parser)]
#[command(name = "gallery", version)]
enum Command {
    /// List the days and their steps
    List,
    /// Say what this machine has, and how to get what it lacks
    Doctor,
    /// Check every step on awkward shapes, in every type
    Check(check::Options),
    /// Time the stale cases on this machine's GPU, and write the results
    Bench(bench::Options),
    /// List and mark the recorded cases that today's code would run differently
    Stale(stale::Options),
    /// Make the book's plots and tables from the results
    Plot(plot::Options),
    /// Build the book, in target/book
    Book {
        /// And serve it, to this machine alone
        #[arg(long)]
        serve: bool,
        /// The port to serve it on, or 0 for any that is free
        #[arg(long, default_value_t = 3000, requires = "serve")]
        port: u16,
    },
}

/// The gallery's whole program, over these days.
///
/// `publish` builds the book of a checkout, and serves it if there is a port. It is the caller's so
/// that no day has to wait for mdBook to compile.
pub fn main(days: &[Day], publish: fn(&Path, Option<u16>) -> Result<()>) -> ExitCode {
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(message) => return usage(&message),
    };
    exit_code(match command {
        Command::List => Ok(list(days)),
        Command::Doctor => doctor::run(),
        Command::Check(options) => check::run(days, &options),
        Command::Bench(options) => bench::run(days, &options),
        Command::Stale(options) => stale::run(days, &options),
        Command::Plot(options) => plot::run(days, &options),
        Command::Book { serve, port } => checkout("book")
            .and_then(|root| publish(&root, serve.then_some(port)))
            .map(|()| Outcome::Passed),
    })
}

fn list(days: &[Day]) -> Outcome {
    for day in days {
        let mut table = Table::new(["step", "idea", "needs"], 3);
        for step in day.ladder {
            table.row([step.name.into(), step.idea.into(), step.needs.iter().join(", ")]);
        }
        say!("{}: {}\n\n{}\n", day.name, day.title, table.for_terminal());
    }
    Outcome::Passed
}

/// The days with these names or numbers, or all of them if there are none.
fn select<'a>(days: &'a [Day], names: &[String]) -> Result<Vec<&'a Day>> {
    let find = |name: &String| {
        days.iter()
            .find(|day| day.name == name || day.name.strip_prefix("day") == Some(name))
            .ok_or_else(|| {
                let known = days.iter().map(|day| day.name).join(", ");
                Error::Input(format!("there is no day '{name}'; the course has {known}"))
            })
    };
    if names.is_empty() { Ok(days.iter().collect()) } else { names.iter().map(find).collect() }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    entries.map(|paths: Vec<_>| paths.into_iter().sorted().collect()).map_err(Error::io(folder))
}

/// The day's file in each card's folder below `folder`.
fn results_files(day: &Day, folder: &Path) -> Result<Vec<PathBuf>> {
    let files = entries(folder)?.into_iter().map(|card| card.join(format!("{}.json", day.name)));
    Ok(files.filter(|path| path.is_file()).collect())
}

/// The root of the checkout that the current folder is in.
fn checkout(needed_by: &str) -> Result<PathBuf> {
    let here = env::current_dir().map_err(Error::io("."))?;
    let is_root =
        |folder: &&Path| folder.join("book.toml").is_file() && folder.join("kernels").is_dir();
    let root = here.ancestors().find(is_root).map(Path::to_owned);
    root.ok_or_else(|| {
        Error::Setup(format!(
            "{needed_by} needs a checkout of Kernel Days: clone it, and run this inside"
        ))
    })
}
