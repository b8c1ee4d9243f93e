//! `cargo run -p gallery`: one program over all the days.
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod book;
mod server;

use kernel_days::course::Day;

const DAYS: &[Day] =
    &[day61::DAY, day62::DAY, day63::DAY, day71::DAY, day72::DAY, day73::DAY, day74::DAY];

fn main() -> std::process::ExitCode {
    kernel_days::gallery_main(DAYS, book::publish)
}
