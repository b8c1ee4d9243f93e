//! `gallery stale`: which recorded cases today's code would run differently, on any GPU.

use std::path::Path;

use course::{
    cli::Outcome,
    measure::{
        job,
        results::{Results, Row},
    },
    say,
};
use itertools::Itertools;
use kernel_days::{Error, Result};

use crate::{
    checkout::{checkout, entries, results_files, sweep_files},
    days::{select, selects_streams},
};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The days to look at [default: all]
    #[arg(value_name = "DAY")]
    days: Vec<String>,
}

pub(super) fn run(options: &Options) -> Result<Outcome> {
    let folder = checkout("stale")?.join("book/results");
    for day in select(&options.days)? {
        for path in results_files(day.name, &folder)? {
            let results = reviewed(&path, |it| it.review(day))?;
            let cases = job::all(day).into_iter().map(|it| (results.is_fresh(&it.name), it.name));
            list(day.name, &results, cases);
        }
        for gpu in entries(&folder)?.into_iter().filter(|gpu| gpu.is_dir()) {
            for (seed, path) in sweep_files(day.name, &gpu)? {
                let results = reviewed(&path, |it| it.review_sweep(day, seed))?;
                let cases = results.rows.iter().map(Row::meant).unique();
                let cases = cases.map(|name| (results.is_fresh(name), name.to_owned()));
                list(&format!("{}'s sweep {seed}", day.name), &results, cases);
            }
        }
    }
    if selects_streams(&options.days) {
        for path in results_files(day07::NAME, &folder)? {
            let results = Results::read(&path)?;
            let case = |size| (day07::is_fresh(&results, size), day07::case_name(size));
            list(day07::NAME, &results, day07::HEADLINE.into_iter().map(case));
        }
    }
    Ok(Outcome::Passed)
}

/// The outcome is saved in the file.
fn reviewed(path: &Path, review: impl Fn(&mut Results) -> Result<bool>) -> Result<Results> {
    let recorded = Results::read(path)?;
    let mut results = recorded.clone();
    if !review(&mut results)? {
        return Err(Error::Setup(format!("{}: {}", path.display(), results.needs_nvrtc())));
    }
    if results != recorded {
        results.write(path)?;
    }
    Ok(results)
}

/// Each of `cases` is whether it is fresh, and its name.
fn list(day: &str, results: &Results, cases: impl Iterator<Item = (bool, String)>) {
    let (fresh, stale): (Vec<_>, Vec<_>) = cases.partition(|(is_fresh, _)| *is_fresh);
    let (gpu, all) = (results.gpu.escape_debug(), fresh.len() + stale.len());
    say!("{day} on the {gpu}: {} of {all} cases are stale", stale.len());
    stale.iter().for_each(|(_, name)| say!("  {name}"));
}
