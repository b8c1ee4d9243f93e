//! Checks and times steps, and makes rows of results from that.

use kernel_days::{Device, Error, Result};

use super::{
    fingerprint::Rehearsed,
    fit::fitted,
    job::Job,
    results::{Fingerprint, LIMIT, Row},
    timer::Timer,
};
use crate::lesson::{Case, Day, Step, Trial, Verdict};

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
                "{} fails on {}, so it is not recorded: {reason}",
                step.name, row.case
            )));
        }
        rows.push(row);
    }
    rows.extend(timer.map(|timer| limit_row(day, trial, timer)).transpose()?);
    Ok(rows)
}

/// A job as it was measured.
pub struct Measured {
    /// The one that was asked for, or the largest below it that there was room for.
    pub size: Case,
    pub rows: Vec<Row>,
    pub fingerprint: Fingerprint,
}

pub fn measure(
    day: &Day,
    device: &Device,
    job: &Job,
    size: &Case,
    timer: &mut Timer,
) -> Result<Measured> {
    let gpu = device.gpu();
    // First, because this compiles the kernels side by side.
    let mut fingerprint = Rehearsed::new(day, gpu, job, size)?.fingerprint(gpu)?;
    let rows = fitted_rows(day, device, job, size, timer)?;
    let fitted = job.size_in(day, &rows).unwrap_or(size.clone());
    if fitted != *size {
        fingerprint = Rehearsed::new(day, gpu, job, &fitted)?.fingerprint(gpu)?;
    }
    Ok(Measured { size: fitted, rows, fingerprint })
}

fn fitted_rows(
    day: &Day,
    device: &Device,
    job: &Job,
    size: &Case,
    timer: &mut Timer,
) -> Result<Vec<Row>> {
    fitted(size, (day.suite)().shrinking_axis, |size| {
        let timer = job.is_timed.then_some(&mut *timer);
        let rows = case_rows(day, &day.trial(device, size)?, &job.steps, timer)?;
        let stands_for = (*size != job.case).then(|| job.name.clone());
        Ok(rows.into_iter().map(|row| Row { stands_for: stands_for.clone(), ..row }).collect())
    })
}
