//! Checks and times steps, and makes a day's results from that.

use indicatif::ProgressBar;

use super::{
    fit::fitted,
    results::{COPY, FORMAT, LIMIT, Results, Row},
    timer::Timer,
};
use crate::{
    Device, Error, Result,
    course::{BEST, Case, Day, Step, Trial, Verdict},
    device::cuda::{self, Gpu, Nvrtc},
};

/// Checks a step, and times it only if it passed.
pub(crate) fn step_row(
    day: &Day,
    trial: &Trial,
    step: &Step,
    timer: Option<&mut Timer>,
) -> Result<(Verdict, Row)> {
    trial.device.take_scratch_peak();
    let (verdict, loss) = trial.examine(step)?;
    let peak_bytes = trial.device.take_scratch_peak() + trial.output_bytes()?;
    let timing =
        timer.filter(|_| verdict.passed()).map(|timer| timer.step(trial, step)).transpose()?;
    let row = Row {
        // Three digits are all that an error means.
        error: verdict
            .error()
            .filter(|error| error.is_finite())
            .and_then(|error| format!("{error:.2e}").parse().ok()),
        peak_bytes: timing.and(Some(peak_bytes)),
        loss,
        note: verdict.reason().map(str::to_owned),
        ..Row::new(&day.case_name(&trial.case), step.name, timing)
    };
    Ok((verdict, row))
}

pub(crate) fn limit_row(day: &Day, trial: &Trial, timer: &mut Timer) -> Result<Row> {
    let (timing, note) = match timer.limit(trial) {
        Err(Error::Unsupported(reason)) => (None, Some(reason)),
        timing => (Some(timing?), None),
    };
    Ok(Row {
        bytes: Some(trial.least_bytes()?),
        operations: trial.limit.as_ref().map(|limit| limit.operations),
        note,
        ..Row::new(&day.case_name(&trial.case), LIMIT, timing)
    })
}

fn case_rows(
    day: &Day,
    trial: &Trial,
    steps: &[&Step],
    mut timer: Option<&mut Timer>,
) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for step in steps {
        let (verdict, row) = step_row(day, trial, step, timer.as_deref_mut())?;
        if let Verdict::Failed { reason, .. } = verdict {
            return Err(Error::Check(format!(
                "{} fails on {}, so nothing is recorded: {reason}",
                step.name, row.case
            )));
        }
        rows.push(row);
    }
    rows.extend(timer.map(|timer| limit_row(day, trial, timer)).transpose()?);
    Ok(rows)
}

/// The rows for `case`, made at `size` or the largest below it that there is room for. Every step
/// runs on a headline case or an untimed one, and `best` alone on the others.
pub(crate) fn fitted_rows(
    day: &Day,
    device: &Device,
    case: &Case,
    size: &Case,
    mut timer: Option<&mut Timer>,
) -> Result<Vec<Row>> {
    let suite = (day.suite)();
    let wants_every_step = timer.is_none() || suite.headline.contains(case);
    let steps = if wants_every_step { day.steps().collect() } else { vec![&BEST] };
    fitted(size, suite.shrinking_axis, |size| {
        let rows = case_rows(day, &day.trial(device, size)?, &steps, timer.as_deref_mut())?;
        let stands_for = (size != case).then(|| day.case_name(case));
        Ok(rows.into_iter().map(|row| Row { stands_for: stands_for.clone(), ..row }).collect())
    })
}

/// The times of the timed cases, and the errors of the error sweep. A step that fails its check
/// ends the run.
pub(crate) fn record(day: &Day, device: &Device, progress: &ProgressBar) -> Result<Results> {
    let (suite, mut timer) = ((day.suite)(), Timer::new(device)?);
    let error = suite.error.points.iter().map(|(_, case)| (case, false));
    let jobs: Vec<_> = suite.timed().map(|case| (case, true)).chain(error).collect();

    let mut rows = Vec::new();
    progress.set_length(jobs.len() as u64);
    for (case, is_timed) in progress.wrap_iter(jobs.into_iter()) {
        progress.set_message(day.case_name(case));
        rows.extend(fitted_rows(day, device, case, case, is_timed.then_some(&mut timer))?);
        if let Some(Row { case: size, stands_for: Some(case), .. }) = rows.last() {
            progress.suspend(|| tell!("note: {case} is too large here, so it is {size}"));
        }
    }
    if !suite.roofline.is_empty() {
        let bytes = 1 << 30;
        rows.push(Row { bytes: Some(bytes), ..Row::new(COPY, LIMIT, Some(timer.copy(bytes)?)) });
    }
    let versions = [("driver", cuda::driver_name()?), ("nvrtc", Nvrtc::get()?.version.clone())];
    let uses_cublas = rows.iter().any(|row| row.operations.is_some());
    let cublas = device.as_gpu().and_then(Gpu::cublas_version).filter(|_| uses_cublas);
    let versions = versions.into_iter().chain(cublas.map(|version| ("cublas", version)));
    Ok(Results {
        format: FORMAT,
        gpu: device.card().name.clone(),
        versions: versions.map(|(name, version)| (name.to_owned(), version)).collect(),
        kernels_hash: day.kernels_hash()?,
        rows,
    })
}
