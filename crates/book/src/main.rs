//! `cargo run -p book`

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::Parser;

/// Build the book of Kernel Days, in target/book
#[derive(Parser)]
#[command(version)]
struct Command {
    #[command(flatten)]
    options: book::Options,
}

fn main() -> ExitCode {
    let Err(error) = book::run(&Command::parse().options) else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::from(2)
}
