//! How the steps and peers stand on one case: time, bandwidth, share of the limit, and gain.

use serde::Serialize;

use super::{
    plot::{self, Bar, Party},
    table::cell,
};
use crate::{
    Result,
    course::BEST,
    measure::results::{LIMIT, Row},
};

pub(crate) const COLUMNS: [&str; 4] = ["time", "GB/s", "of limit", "gain"];

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Standing {
    #[serde(rename = "impl")]
    pub(crate) name: String,
    pub(crate) median_ms: f64,
    p10_ms: Option<f64>,
    p90_ms: Option<f64>,
    /// The fewest bytes that the job must move, over the time.
    gb_per_s: Option<f64>,
    pub(crate) share_of_limit: Option<f64>,
    /// Over the nearest step before it that was timed.
    gain: Option<f64>,
    peak_bytes: Option<usize>,
    #[serde(skip)]
    pub(super) party: Party,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Standings {
    pub(crate) gpu: String,
    pub(crate) case: String,
    pub(crate) rows: Vec<Standing>,
}

impl Standings {
    /// From those of `rows` that time `case`: the steps, then the peers, then the limit.
    pub(crate) fn new(gpu: &str, case: &str, rows: &[Row]) -> Self {
        let timed = rows
            .iter()
            .filter(|row| row.case == case)
            .filter_map(|row| Some((row, row.median_ms?)));
        let limit = timed.clone().find(|(row, _)| row.implementation == LIMIT);
        let mut previous = None;
        let mut standings: Vec<Standing> = timed
            .map(|(row, ms)| {
                let party = match row.implementation.as_str() {
                    LIMIT => Party::Limit,
                    name if name == BEST.name => Party::Best,
                    _ if row.peer().is_some() => Party::Peer,
                    _ => Party::Step,
                };
                Standing {
                    name: row.peer().unwrap_or(&row.implementation).to_owned(),
                    median_ms: ms,
                    p10_ms: row.p10_ms,
                    p90_ms: row.p90_ms,
                    gb_per_s: limit
                        .and_then(|(limit, _)| limit.bytes)
                        .map(|bytes| bytes as f64 / ms / 1e6),
                    share_of_limit: limit.map(|(_, limit_ms)| limit_ms / ms),
                    gain: if party == Party::Step {
                        previous.replace(ms).map(|before| before / ms)
                    } else {
                        None
                    },
                    peak_bytes: row.peak_bytes,
                    party,
                }
            })
            .collect();
        standings.sort_by_key(|standing| standing.party);
        Self { gpu: gpu.into(), case: case.into(), rows: standings }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Standing> {
        self.rows.iter().find(|standing| standing.name == name)
    }

    /// The peers and the limit.
    pub(crate) fn yardsticks(&self) -> impl Iterator<Item = &Standing> {
        self.rows.iter().filter(|standing| standing.party > Party::Best)
    }

    /// What goes under [`COLUMNS`].
    pub(crate) fn cells(&self, name: &str) -> [String; 4] {
        let standing = self.get(name);
        [
            cell(standing, |standing| time(standing.median_ms)),
            cell(standing.and_then(|standing| standing.gb_per_s), |rate| format!("{rate:.0}")),
            cell(standing.and_then(|standing| standing.share_of_limit), percent),
            cell(standing.and_then(|standing| standing.gain), |gain| format!("{gain:.2}x")),
        ]
    }

    pub(crate) fn plot(&self) -> Result<String> {
        let bars = self.rows.iter().filter_map(|standing| {
            let share = standing.share_of_limit?;
            let note = format!("{}, {}", percent(share), time(standing.median_ms));
            Some(Bar {
                label: standing.name.clone(),
                percent: 100.0 * share,
                note,
                party: standing.party,
            })
        });
        plot::bars(&self.case, &share_subtitle(&self.gpu), &bars.collect::<Vec<_>>())
    }

    pub(crate) fn memory_plot(&self) -> Result<String> {
        let most = self.rows.iter().filter_map(|standing| standing.peak_bytes).fold(1, usize::max);
        let bars = self.rows.iter().filter_map(|standing| {
            let bytes = standing.peak_bytes?;
            Some(Bar {
                label: standing.name.clone(),
                percent: 100.0 * bytes as f64 / most as f64,
                note: size(bytes),
                party: standing.party,
            })
        });
        let subtitle = format!("Peak memory beside the inputs, outputs included ({})", self.gpu);
        plot::bars(&self.case, &subtitle, &bars.collect::<Vec<_>>())
    }
}

fn size(bytes: usize) -> String {
    match bytes.div_ceil(1 << 10) {
        kib @ ..10_000 => format!("{kib} KiB"),
        kib => format!("{} MiB", (kib + 512) >> 10),
    }
}

pub(super) fn share_subtitle(gpu: &str) -> String {
    format!("Speed as a share of a plain copy's ({gpu})")
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

pub(crate) fn time(ms: f64) -> String {
    if ms < 1.0 { format!("{:.1} µs", 1e3 * ms) } else { format!("{ms:.2} ms") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gain_passes_over_a_skipped_step_and_shares_use_the_limit() {
        let row = |name: &str, median_ms| Row { median_ms, ..Row::new("c", name, None) };
        let limit = Row { bytes: Some(1_000_000_000), ..row(LIMIT, Some(0.5)) };
        let rows = [
            row("01", Some(4.0)),
            row("02", None),
            row("03", Some(1.0)),
            limit,
            row("peer:p", Some(2.0)),
        ];
        let standings = Standings::new("card", "c", &rows);
        assert_eq!(standings.cells("03"), ["1.00 ms", "1000", "50%", "4.00x"]);
        assert_eq!(standings.cells("02"), ["-"; 4]);
        assert!(standings.yardsticks().map(|standing| &standing.name).eq(["p", LIMIT]));
    }
}
