//! The command line that every day has.

mod apply;
mod check;
mod exercise;
mod ladder;
mod names;
mod renamed;
pub mod report;
mod unread;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use kernel_days::Result;

use crate::{
    cli::{Outcome, exit_code, usage},
    lesson::Day,
};

#[derive(clap::Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    ladder: ladder::Options,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run the operator on your own tensors
    Apply(apply::Options),
    /// Put your kernel in a step's place, and check it; or grade an exercise
    Check(check::Options),
    /// Write a starter kernel to finish
    Exercise(exercise::Options),
}

/// The day's whole program.
pub fn main(day: &Day) -> ExitCode {
    let about = format!("{}: check every step of the ladder, time it, and plot it", day.title);
    // Adding options would also replace a command's description with their doc comment.
    let with_options = |command: clap::Command| {
        let about = command.get_about().cloned().unwrap_or_default();
        (day.add_options)(command.next_help_heading("Operator")).about(about)
    };
    let command = with_options(Cli::command().name(day.name).about(about))
        .mut_subcommand("apply", with_options);
    let parsed = command.try_get_matches().and_then(|it| Ok((Cli::from_arg_matches(&it)?, it)));
    let (cli, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(message) => return usage(&message),
    };
    let flags = matches.subcommand_matches("apply").unwrap_or(&matches);
    let run = || -> Result<Outcome> {
        match cli.command {
            None => ladder::run(day, day.operator(flags)?, &cli.ladder),
            Some(Command::Apply(options)) => apply::run(day, flags, &options),
            Some(Command::Check(options)) => check::run(day, &options),
            Some(Command::Exercise(options)) => exercise::run(day, &options),
        }
    };
    exit_code(run())
}
