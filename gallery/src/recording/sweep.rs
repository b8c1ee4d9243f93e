//! Times `best` on cases drawn at random, which nobody can have tuned it for.

use std::path::Path;

use course::{
    Day,
    cli::progress_bar,
    files::require_writable,
    measure::{
        job,
        record::measure,
        results::{FORMAT, Results},
        timer::Timer,
    },
};
use itertools::Itertools;
use kernel_days::{Device, Result};

use super::{peers, recorder::versions};

/// Writes `path` afresh, after each case. With a `checkout`, the peers are timed too.
pub(crate) fn record(
    day: &Day,
    device: &Device,
    (seed, count): (u64, usize),
    path: &Path,
    checkout: Option<&Path>,
) -> Result<Results> {
    require_writable(path)?;
    let (gpu, versions) = (device.gpu().name.clone(), versions(device, true)?);
    let (jobs, properties) = (job::sweep(day, seed, count), Some(device.gpu().clone()));
    let mut results = Results { format: FORMAT, gpu, versions, properties, ..Results::default() };
    let (mut timer, progress) = (Timer::new(device)?, progress_bar(jobs.len() as _));
    for job in progress.wrap_iter(jobs.iter()) {
        progress.set_message(job.name.clone());
        let measured = measure(day, device, job, &job.case, &mut timer)?;
        results.replace(&job.name, measured.rows, measured.fingerprint);
        results.write(path)?;
    }
    drop(timer);
    results.review_sweep(day, seed)?;
    results.write(path)?;

    let jobs = jobs.iter().filter(|job| job.has_peers).collect_vec();
    if let Some((checkout, cuda)) = checkout.zip(device.as_cuda()).filter(|_| !jobs.is_empty()) {
        cuda.free_spares()?;
        results.versions.extend(peers::versions(checkout)?);
        results.add_peers(peers::time(day, cuda.ordinal(), &jobs, &results, checkout)?);
        results.write(path)?;
    }
    Ok(results)
}
