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
            let cases = job::all(day).into_iter().map(|job| job.name).collect_vec();
            list(day.name, &results, cases.len(), &stale_among(&cases, &results));
        }
        for gpu in entries(&folder)?.into_iter().filter(|gpu| gpu.is_dir()) {
            for (seed, path) in sweep_files(day.name, &gpu)? {
                let results = reviewed(&path, |it| it.review_sweep(day, seed))?;
                let meant = |row: &Row| row.stands_for.clone().unwrap_or(row.case.clone());
                let cases = results.rows.iter().map(meant).unique().collect_vec();
                let name = format!("{}'s sweep {seed}", day.name);
                list(&name, &results, cases.len(), &stale_among(&cases, &results));
            }
        }
    }
    if selects_streams(&options.days) {
        for path in results_files(day07::NAME, &folder)? {
            let (results, sizes) = (Results::read(&path)?, day07::HEADLINE);
            let stale = sizes.into_iter().filter(|&size| !day07::is_fresh(&results, size));
            list(
                day07::NAME,
                &results,
                sizes.len(),
                &stale.map(day07::case_name).collect::<Vec<_>>(),
            );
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

fn stale_among(cases: &[String], results: &Results) -> Vec<String> {
    cases.iter().filter(|case| !results.is_fresh(case)).cloned().collect()
}

fn list(day: &str, results: &Results, cases: usize, stale: &[String]) {
    let (gpu, count) = (results.gpu.escape_debug(), stale.len());
    say!("{day} on the {gpu}: {count} of {cases} cases are stale");
    stale.iter().for_each(|name| say!("  {name}"));
}
