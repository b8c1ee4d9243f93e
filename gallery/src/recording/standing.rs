//! Where `best` stands over a sweep.

use course::{
    BEST,
    figures::{
        standings::{percent, time},
        table::{Table, cell},
    },
    measure::results::{LIMIT, Row},
};
use itertools::Itertools;

use crate::days::DAYS;

/// Under this, a case times the launches more than the kernels.
const LEAST_LIMIT_MS: f64 = 0.02;
const LOW_SHARE: f64 = 0.5;
const BEHIND: f64 = 1.0 / 1.05;

pub(crate) struct Standing<'a> {
    pub(crate) case: &'a str,
    ms: f64,
    pub(crate) share: f64,
    /// The fastest peer, and its time over ours.
    lead: Option<(&'a str, f64)>,
}

impl Standing<'_> {
    pub(crate) fn is_behind(&self) -> bool {
        self.lead.is_some_and(|(_, lead)| lead < BEHIND)
    }
}

/// A peer that had room only for a smaller case than ours is left out.
pub(crate) fn standings(rows: &[Row]) -> Vec<Standing<'_>> {
    let standing = |best: &'_ Row| {
        let timed = || rows.iter().filter(|row| row.case == best.case && row.median_ms.is_some());
        let (ms, limit) = (best.median_ms?, timed().find(|row| row.implementation == LIMIT)?);
        let limit_ms = limit.median_ms.filter(|&ms| ms > LEAST_LIMIT_MS)?;
        let leads = timed().filter_map(|row| Some((row.peer()?, row.median_ms? / ms)));
        let as_peer = || has_no_peers(&best.case).then_some(("the limit", limit_ms / ms));
        let lead = leads.min_by(|a, b| a.1.total_cmp(&b.1)).or_else(as_peer);
        Some(Standing { case: &limit.case, ms, share: limit_ms / ms, lead })
    };
    let all = rows.iter().filter(|row| row.implementation == BEST.name).filter_map(standing);
    all.sorted_by(|a, b| a.share.total_cmp(&b.share)).collect()
}

/// Such a day's limit is a library that does the same job, and so is its peer too.
fn has_no_peers(case: &str) -> bool {
    DAYS.iter().any(|day| case.starts_with(day.name) && !(day.suite)().has_peers)
}

/// Every case, from the worst up, and then a line that sums them up.
pub(crate) fn report(rows: &[Row]) -> String {
    match &standings(rows)[..] {
        [] => format!("No case has a limit over {}.", time(LEAST_LIMIT_MS)),
        all => format!("{}\n\n{}", table(all).for_terminal(), summary(all)),
    }
}

pub(crate) fn table(all: &[Standing]) -> Table {
    let mut table = Table::new(["case", "fastest peer", "time", "of limit", "lead"], 2);
    for &Standing { case, ms, share, lead } in all {
        let (peer, lead) = (cell(lead, |it| it.0.into()), cell(lead, |it| format!("{:.2}x", it.1)));
        table.row([case.into(), peer, time(ms), percent(share), lead]);
    }
    table
}

pub(crate) fn summary(all: &[Standing]) -> String {
    let mean = (all.iter().map(|it| it.share.ln()).sum::<f64>() / all.len() as f64).exp();
    format!(
        "Over the {} cases whose limit is over {}, the geometric mean is {} of the limit, with {} \
         under half. Of the {} with peers, {} took over 5% longer than one.",
        all.len(),
        time(LEAST_LIMIT_MS),
        percent(mean),
        all.iter().filter(|it| it.share < LOW_SHARE).count(),
        all.iter().filter(|it| it.lead.is_some()).count(),
        all.iter().filter(|it| it.is_behind()).count(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_case_comes_first_and_tiny_ones_and_other_sizes_do_not_count() {
        let rows = [
            ("good", "best", 1.0),
            ("good", LIMIT, 1.0),
            ("good", "peer:torch", 0.97),
            ("half of good", "peer:liger", 0.1),
            ("poor", "best", 4.0),
            ("poor", LIMIT, 1.0),
            ("poor", "peer:torch", 8.0),
            ("poor", "peer:liger", 2.0),
            ("tiny", "best", 1.0),
            ("tiny", LIMIT, 0.01),
        ];
        let row = |(case, name, ms)| Row { median_ms: Some(ms), ..Row::new(case, name, None) };
        let report = report(&rows.map(row));
        let first = report.lines().nth(1).unwrap().split_whitespace().join(" ");
        assert_eq!(first, "poor liger 4.00 ms 25% 0.50x");
        for words in ["the 2 cases", "is 50% of", "with 1 under half", "2 with peers, 1 took"] {
            assert!(report.contains(words), "{report}");
        }
    }

    #[test]
    fn a_product_that_cublas_wins_is_behind() {
        let is_behind = |case| {
            let row = |(name, ms)| Row { median_ms: Some(ms), ..Row::new(case, name, None) };
            standings(&[("best", 1.1), (LIMIT, 1.0)].map(row))[0].is_behind()
        };
        assert!(is_behind("day73/matmul") && !is_behind("day62/forward"));
    }
}
