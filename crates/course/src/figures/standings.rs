//! How the steps and peers stand on one case: time, rate, share of the limit, and gain.

use kernel_days::Result;
use serde::Serialize;

use super::{
    bars::{self, Bar},
    canvas::Party,
    table::cell,
};
use crate::{
    lesson::{BEST, Case, Day},
    measure::results::{LIMIT, Results, Row},
};

#[derive(Clone, Debug, Serialize)]
pub struct Standing {
    #[serde(rename = "impl")]
    pub name: String,
    pub median_ms: f64,
    p10_ms: Option<f64>,
    p90_ms: Option<f64>,
    /// The fewest bytes that the job must move, over the time.
    pub gb_per_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tflop_per_s: Option<f64>,
    pub share_of_limit: Option<f64>,
    /// Over the nearest step before it that was timed.
    pub gain: Option<f64>,
    pub peak_bytes: Option<usize>,
    #[serde(skip)]
    pub party: Party,
    #[serde(skip)]
    pub waits: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Standings {
    pub gpu: String,
    pub case: String,
    pub rows: Vec<Standing>,
    /// Whether the limit is cuBLAS, and not a copy.
    #[serde(skip)]
    pub is_arithmetic: bool,
}

impl Standings {
    /// From those of `rows` that time `case`: the steps, then the peers, then the limit.
    pub fn new(gpu: &str, case: &str, rows: &[Row]) -> Self {
        let rows = || rows.iter().filter(|row| row.is_of(case));
        let timed = rows().filter_map(|row| Some((row, row.median_ms?)));
        let limit = rows().find(|row| row.implementation == LIMIT);
        let (bytes, operations) = limit.map_or((None, None), |it| (it.bytes, it.operations));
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
                    gb_per_s: bytes.map(|bytes| bytes as f64 / ms / 1e6),
                    tflop_per_s: operations.map(|operations| operations as f64 / ms / 1e9),
                    share_of_limit: limit.and_then(|limit| Some(limit.median_ms? / ms)),
                    gain: if party == Party::Step {
                        previous.replace(ms).map(|before| before / ms)
                    } else {
                        None
                    },
                    peak_bytes: row.peak_bytes,
                    party,
                    waits: row.waits,
                }
            })
            .collect();
        standings.sort_by_key(|standing| standing.party);
        Self {
            gpu: gpu.into(),
            case: rows().next().map_or(case, |row| &row.case).into(),
            rows: standings,
            is_arithmetic: operations.is_some(),
        }
    }

    pub fn of(day: &Day, results: &Results, case: &Case) -> Self {
        Self::new(&results.gpu, &day.case_name(case), &results.rows)
    }

    /// The case as it was timed, which may be smaller than was meant, without its day.
    pub fn label(&self) -> String {
        self.case.split_once('/').map_or(&self.case[..], |(_, case)| case).into()
    }

    pub fn get(&self, name: &str) -> Option<&Standing> {
        self.rows.iter().find(|standing| standing.name == name)
    }

    /// The peers and the limit.
    pub fn yardsticks(&self) -> impl Iterator<Item = &Standing> {
        self.rows.iter().filter(|standing| standing.party > Party::Best)
    }

    pub fn columns(&self) -> [&'static str; 4] {
        ["time", if self.is_arithmetic { "TFLOP/s" } else { "GB/s" }, "of limit", "gain"]
    }

    /// What goes under [`Self::columns`].
    pub fn cells(&self, name: &str) -> [String; 4] {
        let standing = self.get(name);
        let rate = standing.and_then(|standing| standing.tflop_per_s.or(standing.gb_per_s));
        let decimals = |rate| usize::from(self.is_arithmetic && rate < 100.0);
        [
            cell(standing, |standing| time(standing.median_ms)),
            cell(rate, |rate| format!("{rate:.*}", decimals(rate))),
            cell(standing.and_then(|standing| standing.share_of_limit), percent),
            cell(standing.and_then(|standing| standing.gain), |gain| format!("{gain:.2}x")),
        ]
    }

    pub fn plot(&self) -> Result<String> {
        let fastest = self.rows.iter().map(|it| it.median_ms).fold(f64::INFINITY, f64::min);
        let bars = self.rows.iter().map(|standing| {
            let share = standing.share_of_limit.unwrap_or(fastest / standing.median_ms);
            let note = format!("{}, {}", percent(share), time(standing.median_ms));
            Bar {
                label: standing.name.clone(),
                percent: 100.0 * share,
                note,
                party: standing.party,
            }
        });
        bars::bars(&self.case, &self.subtitle(), &bars.collect::<Vec<_>>())
    }

    pub fn subtitle(&self) -> String {
        let whose = match (self.get(LIMIT), self.is_arithmetic) {
            (None, _) => "the fastest",
            (_, true) => "cuBLAS's",
            (_, false) => "a plain copy's",
        };
        format!("Speed as a share of {whose} ({})", self.gpu)
    }

    pub fn memory_plot(&self) -> Result<String> {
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
        bars::bars(&self.case, &subtitle, &bars.collect::<Vec<_>>())
    }
}

pub fn size(bytes: usize) -> String {
    match bytes.div_ceil(1 << 10) {
        kib @ ..10_000 => format!("{kib} KiB"),
        kib => format!("{} MiB", (kib + 512) >> 10),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.*}%", usize::from(share < 0.01), 100.0 * share)
}

pub fn time(ms: f64) -> String {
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
