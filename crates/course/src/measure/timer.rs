//! Times steps, and their limit.

use std::{array, time::Duration};

use kernel_days::{Device, Error, Result, cuda::Stopwatch};
use rand::{Rng, SeedableRng, rngs::StdRng};
use serde::{Deserialize, Serialize};

use crate::lesson::{Step, Trial};

const WARM_UP_RUNS: usize = 5;
/// As many runs as fit in this time, within the two bounds below.
const MS_TO_SPEND: f64 = 100.0;
/// Under matrix work the GPU's clock swings about its power limit, which takes longer to even out.
const MS_IN_TURN: f64 = 1000.0;
const FEWEST_RUNS: usize = 11;
const MOST_RUNS: usize = 101;
/// As many as a peer gets.
const MOST_RUNS_AFTER_PAUSES: usize = 51;
/// What takes longer than this hardly varies, and gets one run to warm up and these few.
const SLOW_MS: f64 = 200.0;
const SLOW_RUNS: usize = 3;

/// The spread of many runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub median_ms: f64,
    pub(crate) p10_ms: f64,
    pub(crate) p90_ms: f64,
}

impl Timing {
    /// There must be at least one.
    pub fn of(mut runs: Vec<Duration>) -> Self {
        runs.sort();
        let percentile =
            |percent: usize| runs[(runs.len() - 1) * percent / 100].as_nanos() as f64 / 1e6;
        Self { median_ms: percentile(50), p10_ms: percentile(10), p90_ms: percentile(90) }
    }
}

pub struct Timer<'a> {
    stopwatch: Stopwatch<'a>,
    /// The limit, as it was timed in turn with the latest step.
    beside: Option<Timing>,
}

type Work<'w> = &'w mut dyn FnMut() -> Result<()>;

impl<'a> Timer<'a> {
    pub fn new(device: &'a Device) -> Result<Self> {
        let cuda = device.as_cuda().ok_or_else(|| {
            Error::Setup(
                "timing needs a GPU: the simulator's run time says nothing of a kernel's".into(),
            )
        })?;
        Ok(Self { stopwatch: Stopwatch::new(cuda, device.gpu().l2_bytes)?, beside: None })
    }

    /// The step must have passed its check on this trial. Matrix work heats the GPU until its
    /// clock drops, so such a step takes turns with its limit, or else pauses as the peers do.
    pub fn step(&mut self, trial: &Trial, step: &Step) -> Result<Timing> {
        let mut outputs = trial.poisoned_outputs()?;
        let mut work = || trial.run(step, &mut outputs);
        let Some(limit) = &trial.limit else { return self.alone(&mut work) };
        if let Some(pause) = limit.pause {
            return self.after_pauses(&mut || pause(trial.device), &mut work);
        }
        let mut tensors = limit.tensors(trial.device)?;
        let mut products = || (limit.run)(trial.device, &mut tensors);
        match products() {
            Err(Error::Unsupported(_)) => return self.alone(&mut work),
            first_run => first_run?,
        }
        let [timing, beside] = self.in_turn([&mut work, &mut products])?;
        self.beside = Some(beside);
        Ok(timing)
    }

    /// Call it once for a trial, after its steps.
    pub fn limit(&mut self, trial: &Trial) -> Result<Timing> {
        match (self.beside.take(), &trial.limit) {
            (Some(timing), _) => Ok(timing),
            (None, None) => self.copy(trial.least_bytes()?),
            (None, Some(limit)) => {
                let mut tensors = limit.tensors(trial.device)?;
                let mut products = || (limit.run)(trial.device, &mut tensors);
                match limit.pause {
                    Some(pause) => self.after_pauses(&mut || pause(trial.device), &mut products),
                    None => self.alone(&mut products),
                }
            }
        }
    }

    /// A copy of random data that reads and writes `bytes` in all.
    pub fn copy(&mut self, bytes: usize) -> Result<Timing> {
        let mut pattern = vec![0; 1 << 20];
        StdRng::seed_from_u64(0).fill_bytes(&mut pattern);
        let mut copy = self.stopwatch.copy_of(bytes, &pattern)?;
        self.alone(&mut copy)
    }

    pub fn runs(&mut self, runs: usize, work: impl FnMut() -> Result<()>) -> Result<Vec<Duration>> {
        self.stopwatch.time(runs, work)
    }

    fn alone(&mut self, work: Work) -> Result<Timing> {
        self.in_turn([work]).map(|[timing]| timing)
    }

    fn after_pauses(&mut self, pause: Work, work: Work) -> Result<Timing> {
        let rounds = |count: usize| {
            let mut is_pause = false;
            let times = self.runs(2 * count, || {
                is_pause = !is_pause;
                if is_pause { pause() } else { work() }
            })?;
            Ok([Timing::of(times.into_iter().skip(1).step_by(2).collect())])
        };
        settled(rounds, MS_IN_TURN, MOST_RUNS_AFTER_PAUSES).map(|[timing]| timing)
    }

    /// The first work decides how many rounds there are. Two works go ABBA BAAB and so on: plain
    /// turns would fall into step with the swings of the GPU's clock, and favour one of them.
    fn in_turn<const N: usize>(&mut self, mut works: [Work; N]) -> Result<[Timing; N]> {
        let rounds = |count: usize| {
            let order = || (0usize..).map(|run| run.count_ones() as usize % N);
            let mut turns = order();
            let times = self.runs(count * N, || works[turns.next().unwrap_or(0)]())?;
            let of_work = |index| {
                let own = times.iter().zip(order()).filter(|&(_, turn)| turn == index);
                own.map(|(&time, _)| time).collect()
            };
            Ok(array::from_fn(|index| Timing::of(of_work(index))))
        };
        settled(rounds, if N > 1 { MS_IN_TURN } else { MS_TO_SPEND }, MOST_RUNS)
    }
}

/// Warms up, and then times as many `rounds` as fit.
fn settled<const N: usize>(
    mut rounds: impl FnMut(usize) -> Result<[Timing; N]>,
    ms_to_spend: f64,
    most: usize,
) -> Result<[Timing; N]> {
    if rounds(1)?[0].median_ms > SLOW_MS {
        return rounds(SLOW_RUNS);
    }
    let fitting = ms_to_spend / rounds(WARM_UP_RUNS - 1)?[0].median_ms;
    rounds((fitting as usize).clamp(FEWEST_RUNS, most))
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
