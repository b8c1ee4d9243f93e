//! `gallery plot`: writes everything in the book that comes from a measurement.

use std::{
    fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;

use crate::{
    Device, Error, Result,
    cli::{Outcome, day::report::Report, say},
    course::Day,
    figures::{
        book::{self, Page, anchored},
        counts,
    },
    files::write_atomically,
    measure::results::Results,
};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The folder to write to [default: the checkout's book/generated]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn run(days: &[Day], options: &Options) -> Result<Outcome> {
    let book = super::checkout("plot")?.join("book");
    let out = options.out.clone().unwrap_or_else(|| book.join("generated"));
    let cards = book.join("results");
    let cards: Vec<_> = fs::read_dir(&cards)
        .and_then(|entries| entries.try_collect())
        .map_err(Error::io(&cards))?;
    for day in days {
        let folder = out.join(day.name);
        for card in &cards {
            let path = card.path().join(format!("{}.json", day.name));
            if path.is_file() {
                let results = Results::read(&path)?;
                if results.kernels_hash != day.kernels_hash()? {
                    eprintln!(
                        "warning: {} was recorded from other kernel code than today's",
                        path.display()
                    );
                }
                write(&folder.join(card.file_name()), book::pages(day, &results)?)?;
            }
        }
        write(&folder, simulated_pages(day)?)?;
    }
    Ok(Outcome::Passed)
}

/// What the ladder prints with no GPU; each step's counts beside those of the step before; and all
/// their counts on the backward pass.
fn simulated_pages(day: &Day) -> Result<Vec<Page>> {
    let (device, suite) = (Device::simulator()?, (day.suite)());
    let run = |case| Report::new(day, &day.trial(&device, case)?, &day.steps().collect_vec());
    let tallies = |report: &Report| {
        report.steps.iter().filter_map(|step| Some((step.step, step.counts?))).collect_vec()
    };
    let mut report = run(&suite.small)?.for_the_book();
    if let Some(results) = Results::recorded(day.name)? {
        report.add_recorded_times(day, &suite.small, &results);
    }
    let mut text = anchored("case", &suite.small.to_string());
    let forward = tallies(&report);
    for (index, (name, _)) in forward.iter().enumerate() {
        let with_previous = &forward[index.saturating_sub(1)..=index];
        text += &anchored(name, &counts::table(with_previous.iter().copied()).markdown());
    }
    if let Some(case) = &suite.small_backward() {
        text += &anchored("backward", &counts::table(tallies(&run(case)?)).markdown());
    }
    Ok(vec![("ladder.txt".into(), report.to_string()), ("counts.md".into(), text)])
}

fn write(folder: &Path, pages: Vec<Page>) -> Result<()> {
    for (name, text) in &pages {
        write_atomically(&folder.join(name), (text.trim_end().to_owned() + "\n").as_bytes())?;
    }
    say!("Wrote {} files in {}", pages.len(), folder.display());
    Ok(())
}
