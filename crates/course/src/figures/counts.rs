//! The simulator's counts, as a table.

use serde::Serialize;
use sim::{Counts, Traffic};

use super::table::{Table, cell};
use crate::lesson::Trial;

const COLUMNS: [&str; 9] = [
    "step",
    "launches",
    "read",
    "written",
    "sectors r/w",
    "conflicts",
    "atomics",
    "barriers",
    "shuffles",
];

pub(crate) const LEGEND: &str =
    "Traffic is in bytes and in passes over the input; sectors are per warp request.";

/// A step's counts, and the size of the input that they are set against.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Tally {
    #[serde(flatten)]
    counts: Counts,
    input_bytes: usize,
}

impl Tally {
    /// Of what has run since the last call, if the trial is on the simulator and anything has.
    pub fn take(trial: &Trial) -> Option<Self> {
        let counts = trial.device.as_simulator()?.take_counts();
        (counts.launches > 0).then(|| Self { counts, input_bytes: trial.tensor_bytes() })
    }

    fn cells(&self) -> [String; 8] {
        let Counts { launches, reads, writes, bank_conflicts, atomics, barriers, shuffles } =
            self.counts;
        let ratio = |part: u64, whole: u64| (whole > 0).then(|| part as f64 / whole as f64);
        let passes = |traffic: Traffic| {
            let passes = cell(ratio(traffic.bytes, self.input_bytes as u64), |passes| {
                format!("{passes:.2}x")
            });
            format!("{} {passes}", traffic.bytes)
        };
        let sectors = |traffic: Traffic| {
            cell(ratio(traffic.sectors, traffic.requests), |mean| format!("{mean:.1}"))
        };
        [
            launches.to_string(),
            passes(reads),
            passes(writes),
            format!("{}/{}", sectors(reads), sectors(writes)),
            bank_conflicts.to_string(),
            atomics.to_string(),
            barriers.to_string(),
            shuffles.to_string(),
        ]
    }
}

pub fn table<'a>(rows: impl IntoIterator<Item = (&'a str, Tally)>) -> Table {
    let mut table = Table::new(COLUMNS, 1);
    for (name, tally) in rows {
        table.row([name.to_owned()].into_iter().chain(tally.cells()));
    }
    table
}
