//! The plots and tables that the book includes, made from a results file.

use itertools::Itertools;

use super::{
    plot::{self, Line, Measure, Party},
    standings::{COLUMNS, Standings, percent},
    table::{Table, cell, plain},
};
use crate::{
    Result,
    course::{BEST, Case, Day, Sweep},
    measure::results::{Results, slug},
};

/// A file's name and text.
pub(crate) type Page = (String, String);

/// Everything that the book shows of `results`. The same results always give the same bytes.
pub(crate) fn pages(day: &Day, results: &Results) -> Result<Vec<Page>> {
    let suite = (day.suite)();
    let standings = |case: &Case| Standings::new(&results.gpu, &day.case_name(case), &results.rows);
    let headline = suite.headline.iter().map(|case| (case, standings(case))).collect_vec();
    let mut pages = vec![("times.md".to_owned(), times(day, results, &headline))];
    for (case, standings) in &headline {
        pages.push((format!("{}.svg", slug(&case.to_string())), standings.plot()?));
    }
    if !suite.speed.points.is_empty() {
        let points = suite.speed.points.iter().map(|(x, case)| (*x, standings(case))).collect_vec();
        pages.push(("speed.svg".into(), speed_plot(day, results, suite.speed.axis, &points)?));
    }
    if !suite.error.points.is_empty() {
        pages.push(("error.svg".into(), error_plot(day, results, &suite.error)?));
    }
    Ok(pages)
}

/// A piece that `{{#include file:name}}` picks out.
pub(crate) fn anchored(name: &str, text: &str) -> String {
    format!("<!-- ANCHOR: {name} -->\n{}\n<!-- ANCHOR_END: {name} -->\n\n", text.trim_end())
}

fn times(day: &Day, results: &Results, headline: &[(&Case, Standings)]) -> String {
    let versions =
        results.versions.iter().map(|(name, version)| format!("{name} {version}")).join(", ");
    let mut text = anchored("card", &plain(&format!("{} ({versions})", results.gpu)));
    for step in day.steps() {
        let mut table = Table::new(["case"].into_iter().chain(COLUMNS), 1);
        for (case, standings) in headline {
            table.row([case.to_string()].into_iter().chain(standings.cells(step.name)));
        }
        text += &anchored(step.name, &table.markdown());
    }

    let rivals = headline.iter().flat_map(|(_, standings)| standings.yardsticks());
    let peers =
        rivals.filter(|standing| standing.party == Party::Peer).map(|peer| peer.name.as_str());
    let names = [BEST.name].into_iter().chain(peers.unique()).collect_vec();
    let mut table = Table::new(["case"].into_iter().chain(names.iter().copied()), 1);
    for (case, standings) in headline {
        let shares = names
            .iter()
            .map(|name| cell(standings.get(name).and_then(|it| it.share_of_limit), percent));
        table.row([case.to_string()].into_iter().chain(shares));
    }
    text + &anchored("peers", &table.markdown())
}

fn speed_plot(
    day: &Day,
    results: &Results,
    axis: &str,
    points: &[(f64, Standings)],
) -> Result<String> {
    let everyone = points.iter().flat_map(|(_, standings)| &standings.rows);
    let lines = everyone
        .filter(|standing| standing.party != Party::Step)
        .unique_by(|standing| &standing.name)
        .map(|first| {
            let shares = points.iter().filter_map(|(x, standings)| {
                Some((*x, 100.0 * standings.get(&first.name)?.share_of_limit?))
            });
            Line { label: first.name.clone(), party: first.party, points: shares.collect() }
        });
    let subtitle = format!("Speed as a share of a plain copy's ({})", results.gpu);
    plot::lines(
        &format!("{} by size", day.title),
        &subtitle,
        axis,
        Measure::Percent,
        &lines.collect_vec(),
    )
}

/// Each step that declares a weakness, the step that cures it, and `best`.
fn error_plot(day: &Day, results: &Results, sweep: &Sweep) -> Result<String> {
    let weak_and_cured =
        day.ladder.iter().tuple_windows().filter(|(step, _)| step.weakness.is_some());
    let steps = weak_and_cured.flat_map(|(weak, cure)| [weak, cure]).dedup().chain([&BEST]);
    let lines = steps.map(|step| {
        let errors = sweep.points.iter().filter_map(|(x, case)| {
            let case = day.case_name(case);
            let row = results
                .rows
                .iter()
                .find(|row| row.case == case && row.implementation == step.name)?;
            Some((*x, row.error?))
        });
        let party = if *step == BEST { Party::Best } else { Party::Step };
        Line { label: step.name.into(), party, points: errors.collect() }
    });
    let subtitle = format!(
        "Largest error over largest value; a line ends where it gives NaN ({})",
        results.gpu
    );
    plot::lines(
        &format!("{} against f64", day.title),
        &subtitle,
        sweep.axis,
        Measure::Error,
        &lines.collect_vec(),
    )
}
