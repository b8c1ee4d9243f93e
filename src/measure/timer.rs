//! Times steps, and the copy that is their limit.

use std::time::Duration;

use rand::{Rng, SeedableRng, rngs::StdRng};
use serde::{Deserialize, Serialize};

use crate::{
    Device, Error, Result,
    course::{Step, Trial},
    device::cuda::Stopwatch,
};

const WARM_UP_RUNS: usize = 5;
/// As many runs as fit in this time, within the two bounds below.
const TIME_TO_SPEND: Duration = Duration::from_millis(100);
const FEWEST_RUNS: usize = 11;
const MOST_RUNS: usize = 101;

/// The spread of many runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Timing {
    pub(crate) median_ms: f64,
    pub(crate) p10_ms: f64,
    pub(crate) p90_ms: f64,
}

impl Timing {
    fn of(mut runs: Vec<Duration>) -> Self {
        runs.sort();
        let percentile =
            |percent: usize| runs[(runs.len() - 1) * percent / 100].as_nanos() as f64 / 1e6;
        Self { median_ms: percentile(50), p10_ms: percentile(10), p90_ms: percentile(90) }
    }
}

pub(crate) struct Timer<'a>(Stopwatch<'a>);

impl<'a> Timer<'a> {
    pub(crate) fn new(device: &'a Device) -> Result<Self> {
        let gpu = device.as_gpu().ok_or_else(|| {
            Error::Setup(
                "timing needs a GPU: the simulator's run time says nothing of a kernel's".into(),
            )
        })?;
        Stopwatch::new(gpu, device.card().l2_bytes).map(Self)
    }

    /// The step must have passed its check on this trial.
    pub(crate) fn step(&mut self, trial: &Trial, step: &Step) -> Result<Timing> {
        let mut outputs = trial.poisoned_outputs()?;
        self.time(|| trial.run(step, &mut outputs))
    }

    /// A copy of random data that reads and writes `bytes` in all.
    pub(crate) fn limit(&mut self, bytes: usize) -> Result<Timing> {
        let mut pattern = vec![0; 1 << 20];
        StdRng::seed_from_u64(0).fill_bytes(&mut pattern);
        let copy = self.0.copy_of(bytes, &pattern)?;
        self.time(copy)
    }

    pub(crate) fn runs(
        &mut self,
        runs: usize,
        work: impl FnMut() -> Result<()>,
    ) -> Result<Vec<Duration>> {
        self.0.time(runs, work)
    }

    fn time(&mut self, mut work: impl FnMut() -> Result<()>) -> Result<Timing> {
        let warm = Timing::of(self.runs(WARM_UP_RUNS, &mut work)?);
        let fitting = TIME_TO_SPEND.as_secs_f64() * 1e3 / warm.median_ms;
        self.runs((fitting as usize).clamp(FEWEST_RUNS, MOST_RUNS), work).map(Timing::of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_come_from_the_sorted_runs() {
        let runs = (1..=11).rev().map(Duration::from_millis).collect();
        assert_eq!(Timing::of(runs), Timing { median_ms: 6.0, p10_ms: 2.0, p90_ms: 10.0 });
    }
}
