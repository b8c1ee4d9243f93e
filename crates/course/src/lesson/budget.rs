//! What an exercise allows a kernel to spend, and which lines spend it.

use std::path::Path;

use itertools::Itertools;
use kernel_days::{Error, Result};
use serde::Deserialize;
use sim::{Trace, WarpRequest};

use super::{
    Day, Step,
    sample::{Observed, Sample},
};

/// How many of the costliest lines a diagnosis names.
const LINES: usize = 4;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    of: Resource,
    most: f64,
    pub case: Sample,
}

/// Each is a total. An average could be brought down by adding cheap accesses that do nothing.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Resource {
    Reads,
    SectorsRead,
    SectorsWritten,
    Conflicts,
}

impl Resource {
    fn amount(self, amount: f64) -> String {
        match self {
            Self::Reads => format!("{amount:.2} reads of the input"),
            Self::SectorsRead => format!("{amount} sectors read"),
            Self::SectorsWritten => format!("{amount} sectors written"),
            Self::Conflicts => format!("{amount} bank conflicts"),
        }
    }

    fn spent(self, requests: &[&WarpRequest], input_bytes: usize) -> f64 {
        // An atomic is neither a plain read nor a plain write, and here it counts as both.
        let global = |writes: bool| requests.iter().filter(move |it| !it.shared && !it.is(!writes));
        let sectors = |writes| global(writes).map(|it| it.sectors).sum::<usize>() as f64;
        match self {
            Self::Reads => {
                global(false).map(|it| it.distinct_bytes()).sum::<usize>() as f64
                    / input_bytes as f64
            }
            Self::SectorsRead => sectors(false),
            Self::SectorsWritten => sectors(true),
            Self::Conflicts => requests.iter().map(|it| it.conflicts).sum::<u64>() as f64,
        }
    }
}

impl Budget {
    /// As in "0 bank conflicts on forward/f32/128x32".
    pub fn describe(&self, day: &Day) -> Result<String> {
        Ok(format!("{} on {}", self.of.amount(self.most), self.case.case(day)?))
    }

    /// Says what `file` spends in the step's place. Too much is an [`Error::Check`].
    pub(crate) fn grade(&self, day: &Day, step: &Step, file: &Path) -> Result<String> {
        let Observed { launches, input_bytes, .. } = self.case.observe(day, step, Some(file))?;
        let requests = launches.iter().flat_map(Trace::requests).collect_vec();
        let spent = self.of.spent(&requests.iter().collect_vec(), input_bytes);
        let (amount, budget) = (self.of.amount(spent), self.describe(day)?);
        // To the digits that are shown, so that the verdict never contradicts them.
        if spent < self.most + 0.005 {
            return Ok(format!("It has {amount}, and the budget is {budget}."));
        }
        let lines = requests.iter().into_group_map_by(|request| request.source).into_iter();
        let costs = lines.map(|(line, requests)| (self.of.spent(&requests, input_bytes), line));
        let costliest = costs.sorted_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        let costliest = costliest.filter(|(cost, _)| *cost >= 0.01).take(LINES);
        let lines =
            costliest.map(|(cost, line)| format!("\n  {}\n    {line}", self.of.amount(cost)));
        Err(Error::Check(format!(
            "the answers are right, but it has {amount}, and the budget is {budget}. These lines \
             spend the most:{}",
            lines.format("")
        )))
    }
}
