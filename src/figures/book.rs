//! The plots and tables that the book includes, made from a results file.

use itertools::Itertools;

use super::{
    plot::{self, Line, Measure, Party},
    standings::{Standing, Standings, percent},
    table::{Table, cell, plain},
    trade_offs,
};
use crate::{
    Result,
    course::{BEST, Case, Day, Sweep},
    measure::results::{COPY, Results, slug},
};

/// A file's name and text.
pub(crate) type Page = (String, String);

/// Everything that the book shows of `results`. The same results always give the same bytes.
pub(crate) fn pages(day: &Day, results: &Results) -> Result<Vec<Page>> {
    let suite = (day.suite)();
    let standings = |case: &Case| Standings::new(&results.gpu, &day.case_name(case), &results.rows);
    let headline = suite.headline.iter().map(|case| (case, standings(case))).collect_vec();
    let mut text = times(day, results, &headline) + &anchored("peers", &against_peers(&headline));
    let mut pages = Vec::new();
    for (case, standings) in &headline {
        pages.push((format!("{}.svg", slug(&case.to_string())), standings.plot()?));
    }
    for case in &suite.weighed {
        let name = format!("memory-{}.svg", slug(&case.to_string()));
        pages.push((name, standings(case).memory_plot()?));
    }
    for (name, cases) in &suite.contests {
        let cases = cases.iter().map(|case| (case, standings(case))).collect_vec();
        text += &anchored(name, &against_peers(&cases));
        pages.push((format!("{name}.svg"), contest_plot(day, &headline[0].1.subtitle(), &cases)?));
    }
    pages.push(("times.md".into(), text));
    if !suite.speed.points.is_empty() {
        let points = suite.speed.points.iter().map(|(x, case)| (*x, standings(case))).collect_vec();
        let (title, axis) = (format!("{} by size", day.title), suite.speed.axis);
        let plot = |subtitle: String, measure, value| {
            let points = points.iter().map(|(x, standings)| (*x, standings));
            plot::lines(&title, &subtitle, axis, measure, &lines(points, value))
        };
        pages.push(("speed.svg".into(), plot(points[0].1.subtitle(), Measure::Percent, SHARE)?));
        if points[0].1.is_arithmetic {
            let subtitle = format!("TFLOP/s; the limit is cuBLAS ({})", results.gpu);
            pages.push(("rate.svg".into(), plot(subtitle, Measure::Rate, RATE)?));
        }
    }
    if !suite.roofline.is_empty() {
        let cases = suite.roofline.iter().map(standings).collect_vec();
        let copy = Standings::new(&results.gpu, COPY, &results.rows);
        let title = format!("{} under the roofline", day.title);
        pages.push(("roofline.svg".into(), trade_offs::roofline(&title, &cases, &copy)?));
    }
    if !suite.trade_off.is_empty() {
        let all_of = |cases: &[Case]| cases.iter().map(standings).collect();
        let ours = suite.trade_off.iter().map(|(label, cases)| (*label, all_of(cases)));
        let plot = trade_offs::time_against_memory(&headline[0].1, &ours.collect_vec())?;
        pages.push(("trade-off.svg".into(), plot));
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

/// A table for each step and each kind of case. After the first kind, its name ends the anchor.
fn times(day: &Day, results: &Results, headline: &[(&Case, Standings)]) -> String {
    let versions =
        results.versions.iter().map(|(name, version)| format!("{name} {version}")).join(", ");
    let mut text = anchored("card", &plain(&format!("{} ({versions})", results.gpu)));
    for (index, kind) in headline.iter().map(|(case, _)| case.kind()).unique().enumerate() {
        for step in day.steps() {
            let is_timed = |(case, it): &&(&Case, Standings)| {
                case.kind() == kind && it.get(step.name).is_some()
            };
            let mut table = Table::new(["case"].into_iter().chain(headline[0].1.columns()), 1);
            for (case, standings) in headline.iter().filter(is_timed) {
                table.row([case.to_string()].into_iter().chain(standings.cells(step.name)));
            }
            if headline.iter().any(|timed| is_timed(&timed)) {
                let name = if index == 0 { step.name } else { &format!("{}-{kind}", step.name) };
                text += &anchored(name, &table.markdown());
            }
        }
    }
    text
}

/// `best`'s time, and its share of the limit beside the peers'.
fn against_peers(cases: &[(&Case, Standings)]) -> String {
    let rivals = cases.iter().flat_map(|(_, standings)| standings.yardsticks());
    let peers =
        rivals.filter(|standing| standing.party == Party::Peer).map(|peer| peer.name.as_str());
    let names = [BEST.name].into_iter().chain(peers.unique()).collect_vec();
    let mut table = Table::new(["case", "time"].into_iter().chain(names.iter().copied()), 1);
    for (case, standings) in cases {
        let [time, ..] = standings.cells(BEST.name);
        let shares = names
            .iter()
            .map(|name| cell(standings.get(name).and_then(|it| it.share_of_limit), percent));
        table.row([case.to_string(), time].into_iter().chain(shares));
    }
    table.markdown()
}

type Value = fn(&Standing) -> Option<f64>;
const SHARE: Value = |standing| Some(100.0 * standing.share_of_limit?);
const RATE: Value = |standing| standing.tflop_per_s;

/// A line for `best`, for each peer and for the limit.
fn lines<'a>(
    points: impl Iterator<Item = (f64, &'a Standings)> + Clone,
    value: Value,
) -> Vec<Line> {
    let everyone = points.clone().flat_map(|(_, standings)| &standings.rows);
    let line = |first: &Standing| {
        let values = points
            .clone()
            .filter_map(|(x, standings)| Some((x, value(standings.get(&first.name)?)?)));
        Line { label: first.name.clone(), party: first.party, points: values.collect() }
    };
    let rivals = everyone.filter(|standing| standing.party != Party::Step);
    rivals.unique_by(|standing| &standing.name).map(line).collect()
}

fn contest_plot(day: &Day, subtitle: &str, cases: &[(&Case, Standings)]) -> Result<String> {
    let labels = cases.iter().map(|(case, _)| case.to_string()).collect_vec();
    let rows = cases.iter().enumerate().map(|(row, (_, standings))| (row as f64, standings));
    let title = format!("{} against the peers", day.title);
    plot::dots(&title, subtitle, &labels, &lines(rows, SHARE))
}

/// The first step, each that declares a weakness, the step that cures it, and `best`.
fn error_plot(day: &Day, results: &Results, sweep: &Sweep) -> Result<String> {
    let weak_and_cured =
        day.ladder.iter().tuple_windows().filter(|(step, _)| step.weakness.is_some());
    let weak_and_cured = weak_and_cured.flat_map(|(weak, cure)| [weak, cure]);
    let steps = day.ladder.iter().take(1).chain(weak_and_cured).dedup().chain([&BEST]);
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
