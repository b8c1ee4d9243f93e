//! `cargo bench`: every step on every headline case, with criterion's statistics on device time.

use std::{process::ExitCode, time::Duration};

use course::{
    Day,
    cli::{Outcome, exit_code},
    measure::timer::Timer,
    say,
};
use criterion::{Criterion, Throughput};
use kernel_days::{Device, Result};

/// The whole of a day's benchmark.
pub fn bench(day: &Day) -> ExitCode {
    exit_code(run(day).map(|()| Outcome::Passed))
}

fn run(day: &Day) -> Result<()> {
    let device = Device::from_env()?;
    if device.as_cuda().is_none() {
        say!("{}: skipped, because timing needs a GPU", day.name);
        return Ok(());
    }
    let mut timer = Timer::new(&device)?;
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .sample_size(20)
        .configure_from_args();
    for case in (day.suite)().headline {
        let trial = day.trial(&device, &case)?;
        let mut group = criterion.benchmark_group(day.case_name(&case));
        group.throughput(Throughput::BytesDecimal(trial.least_bytes()? as u64));
        for step in day.steps() {
            if let Some(reason) = trial.check(step)?.reason() {
                say!("{} is not timed on {case}: {reason}", step.name);
                continue;
            }
            let (mut outputs, mut failure) = (trial.poisoned_outputs()?, None);
            group.bench_function(step.name, |bencher| {
                bencher.iter_custom(|runs| {
                    match timer.runs(runs as usize, || trial.run(step, &mut outputs)) {
                        Ok(times) => times.into_iter().sum(),
                        Err(error) => {
                            failure = Some(error);
                            Duration::from_secs(runs) // criterion panics on zero; the error follows
                        }
                    }
                });
            });
            failure.map_or(Ok(()), Err)?;
        }
    }
    criterion.final_summary();
    Ok(())
}
