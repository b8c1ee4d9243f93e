//! What a run of the ladder found, as text and as JSON.

use std::fmt;

use serde::Serialize;

use crate::{
    Result,
    cli::{device_name, progress_bar},
    course::{Case, Day, Step, Trial},
    figures::{
        counts::{self, Tally},
        standings::{COLUMNS, Standings},
        table::{Table, cell},
    },
    measure::{
        record::{limit_row, step_row},
        results::{LIMIT, Results},
        timer::Timer,
    },
};

#[derive(Serialize)]
pub(crate) struct Report {
    day: &'static str,
    #[serde(skip)]
    title: &'static str,
    device: String,
    case: String,
    pub(crate) steps: Vec<StepReport>,
    pub(super) times: Option<Times>,
    /// The case that the simulator counted, which on a GPU may be a smaller one.
    counts_case: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct StepReport {
    pub(crate) step: &'static str,
    idea: &'static str,
    check: &'static str,
    error: Option<f64>,
    reason: Option<String>,
    pub(crate) counts: Option<Tally>,
    #[serde(skip)]
    pub(super) failed: bool,
}

#[derive(Serialize)]
pub(super) struct Times {
    /// Whether they come from the course's results file and not from this run.
    recorded: bool,
    #[serde(flatten)]
    pub(super) standings: Standings,
}

impl Report {
    /// Checks `steps`. A GPU times them too, and the simulator counts their traffic.
    pub(crate) fn new(day: &Day, trial: &Trial, steps: &[&'static Step]) -> Result<Self> {
        let (device, case) = (trial.device, day.case_name(&trial.case));
        let mut timer = device.as_gpu().map(|_| Timer::new(device)).transpose()?;
        let (mut reports, mut rows) = (Vec::new(), Vec::new());
        let progress = progress_bar(steps.len());
        for step in progress.wrap_iter(steps.iter()) {
            progress.set_message(step.name);
            let (verdict, row) = step_row(day, trial, step, timer.as_mut())?;
            reports.push(StepReport {
                step: step.name,
                idea: step.idea,
                check: verdict.word(),
                error: row.error,
                reason: row.note.clone(),
                counts: Tally::take(trial),
                failed: verdict.failed(),
            });
            rows.push(row);
        }
        rows.extend(timer.as_mut().map(|timer| limit_row(day, trial, timer)).transpose()?);
        let standings = Standings::new(&device.card().name, &case, &rows);
        Ok(Self {
            day: day.name,
            title: day.title,
            device: device_name(device).into(),
            steps: reports,
            times: timer.is_some().then_some(Times { recorded: false, standings }),
            counts_case: timer.is_none().then(|| case.clone()),
            case,
        })
    }

    /// Shows the times that `results` has for the first case of the same kind as `case`, if any.
    pub(crate) fn add_recorded_times(&mut self, day: &Day, case: &Case, results: &Results) {
        let Some(case) = (day.suite)().timed_like(case).map(|case| day.case_name(case)) else {
            return;
        };
        self.times = Some(Times {
            recorded: true,
            standings: Standings::new(&results.gpu, &case, &results.rows),
        });
    }

    /// Takes the counts from a run of the same steps on the simulator, and any fault that it found.
    pub(super) fn add_counts(&mut self, simulated: Self) {
        self.counts_case = simulated.counts_case;
        for (ours, theirs) in self.steps.iter_mut().zip(simulated.steps) {
            ours.counts = theirs.counts;
            if theirs.failed && !ours.failed {
                let reason = theirs.reason.map(|reason| format!("on the simulator, {reason}"));
                *ours = StepReport { reason, ..theirs };
            }
        }
    }

    fn table(&self) -> Table {
        let time_columns = self.times.iter().flat_map(|_| COLUMNS);
        let mut table =
            Table::new(["step", "idea", "check", "error"].into_iter().chain(time_columns), 3);
        let times_of = |name| self.times.iter().flat_map(move |times| times.standings.cells(name));
        for step in &self.steps {
            let error = cell(step.error, |error| format!("{error:.1e}"));
            table.row(
                [step.step.into(), step.idea.into(), step.check.into(), error]
                    .into_iter()
                    .chain(times_of(step.step)),
            );
        }
        for other in self.times.iter().flat_map(|times| times.standings.yardsticks()) {
            let idea = if other.name == LIMIT { "a copy of as many bytes" } else { "a peer" };
            let start = [other.name.clone(), idea.into(), String::new(), String::new()];
            table.row(start.into_iter().chain(times_of(&other.name)));
        }
        table
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {} on the {}", self.title, self.case, self.device)?;
        if let Some(Times { recorded: true, standings }) = &self.times {
            writeln!(
                f,
                "Times are recorded, not from this run: {} on the {}",
                standings.case, standings.gpu
            )?;
        }
        writeln!(f, "\n{}", self.table().for_terminal())?;
        if let Some(case) = &self.counts_case
            && self.steps.iter().any(|step| step.counts.is_some())
        {
            let table =
                counts::table(self.steps.iter().filter_map(|step| Some((step.step, step.counts?))));
            writeln!(
                f,
                "\nCounted by the simulator on {case}\n{}\n\n{}",
                counts::LEGEND,
                table.for_terminal()
            )?;
        }
        for step in &self.steps {
            if let Some(reason) = &step.reason {
                writeln!(f, "\n{} {}: {reason}", step.step, step.check)?;
            }
        }
        Ok(())
    }
}
