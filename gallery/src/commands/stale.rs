//! `gallery stale`: which recorded cases today's code would run differently, on any GPU.

use course::{
    cli::Outcome,
    measure::{job, results::Results},
    say,
};
use kernel_days::{Error, Result};

use crate::{
    checkout::{checkout, results_files},
    days::select,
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
        for path in results_files(day, &folder)? {
            let recorded = Results::read(&path)?;
            let mut results = recorded.clone();
            if !results.review(day)? {
                return Err(Error::Setup(format!("{}: {}", path.display(), results.needs_nvrtc())));
            }
            if results != recorded {
                results.write(&path)?;
            }
            let jobs = job::all(day);
            let stale: Vec<_> = jobs.iter().filter(|job| !results.is_fresh(&job.name)).collect();
            let (gpu, count) = (results.gpu.escape_debug(), stale.len());
            say!("{} on the {gpu}: {count} of {} cases are stale", day.name, jobs.len());
            stale.iter().for_each(|job| say!("  {}", job.name));
        }
    }
    Ok(Outcome::Passed)
}
