//! Bar, dot and line plots as SVG. Text stays text, so no font is needed here.

use std::ops::Range;

use itertools::Itertools;
use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use crate::{Error, Result};

const WIDTH: u32 = 720;
const HEADER: u32 = 58;
const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
const GREY: RGBColor = RGBColor(0x66, 0x66, 0x66);
const GRID: RGBColor = RGBColor(0xe4, 0xe4, 0xe4);
/// Mostly from Okabe and Ito's palette, which colour-blind readers can tell apart.
const BLUE: RGBColor = RGBColor(0x00, 0x72, 0xb2);
const SKY: RGBColor = RGBColor(0x56, 0xb4, 0xe9);
const ORANGE: RGBColor = RGBColor(0xe6, 0x9f, 0x00);
const OTHERS: [RGBColor; 7] = [
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    ORANGE,
    SKY,
    INK,
    RGBColor(0x88, 0x22, 0x55),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn std::error::Error>>;

/// Whose result it is, in the order that they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Party {
    Step,
    Best,
    Peer,
    Limit,
}

pub(super) struct Bar {
    pub(super) label: String,
    pub(super) percent: f64,
    pub(super) note: String,
    pub(super) party: Party,
}

pub(super) struct Line {
    pub(super) label: String,
    pub(super) party: Party,
    pub(super) points: Vec<(f64, f64)>,
}

/// What a line plot's y axis shows.
#[derive(Clone, Copy)]
pub(super) enum Measure {
    Percent,
    Rate,
    Milliseconds,
    /// These two are on a logarithmic scale.
    WideRate,
    Error,
}

fn text(size: u32, colour: &RGBColor, anchor: HPos) -> TextStyle<'_> {
    ("sans-serif", size).into_font().color(colour).pos(Pos::new(anchor, VPos::Center))
}

fn figure(
    title: &str,
    subtitle: &str,
    height: u32,
    draw: impl FnOnce(&Area) -> Drawn,
) -> Result<String> {
    let mut svg = String::new();
    let draw_all = |root: Area| {
        root.fill(&WHITE)?;
        root.draw_text(title, &text(20, &INK, HPos::Left), (14, 20))?;
        root.draw_text(subtitle, &text(16, &GREY, HPos::Left), (14, 42))?;
        draw(&root)?;
        Drawn::Ok(root.present()?)
    };
    draw_all(SVGBackend::with_string(&mut svg, (WIDTH, HEADER + height)).into_drawing_area())
        .map_err(|error| Error::Input(format!("cannot plot {title}: {error}")))?;
    Ok(svg)
}

pub(super) fn bars(title: &str, subtitle: &str, bars: &[Bar]) -> Result<String> {
    const PITCH: i32 = 28;
    const LEFT: i32 = 175;
    const LONGEST: f64 = 420.0;
    let most = bars.iter().map(|bar| bar.percent).fold(100.0, f64::max);
    let x_of = |percent: f64| LEFT + (LONGEST * percent / most) as i32;
    figure(title, subtitle, (PITCH as usize * bars.len() + 16) as u32, |root| {
        for (bar, y) in bars.iter().zip((HEADER as i32 + 18..).step_by(PITCH as usize)) {
            let colour = match bar.party {
                Party::Step => SKY,
                Party::Best => BLUE,
                Party::Peer => ORANGE,
                Party::Limit => GREY,
            };
            root.draw_text(&bar.label, &text(17, &INK, HPos::Right), (LEFT - 10, y))?;
            root.draw(&Rectangle::new([(LEFT, y - 10), (x_of(100.0), y + 10)], GRID.filled()))?;
            root.draw(&Rectangle::new(
                [(LEFT, y - 10), (x_of(bar.percent), y + 10)],
                colour.filled(),
            ))?;
            root.draw_text(&bar.note, &text(16, &INK, HPos::Left), (x_of(most) + 8, y))?;
        }
        Ok(())
    })
}

/// Each line with its colour. Ours and the limit always have the same.
fn coloured(lines: &[Line]) -> impl Iterator<Item = (&Line, &'static RGBColor)> {
    let mut others = OTHERS.iter().cycle();
    lines.iter().map(move |line| match line.party {
        Party::Best => (line, &BLUE),
        Party::Limit => (line, &GREY),
        Party::Step | Party::Peer => (line, others.next().unwrap_or(&INK)),
    })
}

/// A row for each label. A line's points are a row's number and a percentage.
pub(super) fn dots(
    title: &str,
    subtitle: &str,
    labels: &[String],
    lines: &[Line],
) -> Result<String> {
    const PITCH: i32 = 24;
    const LEFT: i32 = 350;
    const LONGEST: f64 = 340.0;
    let percents = lines.iter().flat_map(|line| &line.points).map(|point| point.1);
    let most = percents.fold(100.0, f64::max);
    let x_of = |percent: f64| LEFT + (LONGEST * percent / most) as i32;
    let y_of = |row: usize| HEADER as i32 + 42 + PITCH * row as i32;
    let bottom = y_of(labels.len());
    figure(title, subtitle, bottom as u32 + 18 - HEADER, |root| {
        for percent in (0..=100).step_by(25) {
            let (x, colour) = (x_of(percent.into()), if percent == 100 { GREY } else { GRID });
            root.draw(&PathElement::new([(x, y_of(0) - 12), (x, bottom - 12)], colour))?;
            root.draw_text(&format!("{percent}%"), &text(16, &GREY, HPos::Center), (x, bottom))?;
        }
        for (row, label) in labels.iter().enumerate() {
            root.draw_text(label, &text(16, &INK, HPos::Right), (LEFT - 12, y_of(row)))?;
            root.draw(&PathElement::new([(LEFT, y_of(row)), (x_of(most), y_of(row))], GRID))?;
        }
        let named = || coloured(lines).filter(|(line, _)| line.party != Party::Limit);
        let room = |line: &Line| 36 + 7 * line.label.len() as i32;
        let spare = WIDTH as i32 + 10 - named().map(|(line, _)| room(line)).sum::<i32>();
        let mut key = (spare.min(LEFT), HEADER as i32 + 12);
        for (line, colour) in named() {
            // Rings for the peers, so that ours shows through a tie.
            let style = ShapeStyle { filled: line.party == Party::Best, ..colour.stroke_width(2) };
            let places = line.points.iter().map(|&(row, at)| (x_of(at), y_of(row as usize)));
            for place in places.chain([key]) {
                root.draw(&Circle::new(place, 5, style))?;
            }
            root.draw_text(&line.label, &text(17, colour, HPos::Left), (key.0 + 10, key.1))?;
            key.0 += room(line);
        }
        Ok(())
    })
}

/// The x axis is logarithmic. Each line carries its name at its right end.
pub(super) fn lines(
    title: &str,
    subtitle: &str,
    x_axis: &str,
    measure: Measure,
    lines: &[Line],
) -> Result<String> {
    let height = |y: f64| match measure {
        Measure::Percent | Measure::Rate | Measure::Milliseconds => y,
        Measure::WideRate | Measure::Error => y.max(1e-9).log10(),
    };
    let points = || lines.iter().flat_map(|line| &line.points);
    let (left, right) = points().map(|point| point.0).minmax().into_option().unwrap_or((1.0, 10.0));
    let (low, high) =
        points().map(|point| height(point.1)).minmax().into_option().unwrap_or_default();
    let y_range = match measure {
        Measure::Percent => 0.0..high.max(100.0) + 4.0,
        Measure::Rate | Measure::Milliseconds => 0.0..1.06 * high.max(1e-3),
        Measure::WideRate | Measure::Error => low.floor()..high.floor() + 1.0,
    };
    let y_label = |y: &f64| match measure {
        Measure::Percent => format!("{y:.0}%"),
        Measure::Rate => format!("{y}"),
        Measure::Milliseconds => format!("{y} ms"),
        Measure::WideRate | Measure::Error if y.fract() != 0.0 => String::new(),
        Measure::WideRate => format!("{}", 10f64.powf(*y)),
        Measure::Error => format!("1e{y}"),
    };
    // A short axis has a tick for every digit, and no room to name them all.
    let x_label = |x: &f64| match x.to_string() {
        name if name.trim_start_matches(['0', '.']).starts_with(['1', '2', '5']) => name,
        _ => String::new(),
    };
    let longest_label = lines.iter().map(|line| line.label.len().min(40)).max().unwrap_or(0);
    figure(title, subtitle, 370, |root| {
        let mut chart = ChartBuilder::on(root)
            .margin_top(HEADER + 8)
            .margin_right(longest_label as u32 * 8 + 24)
            .x_label_area_size(54)
            .y_label_area_size(62)
            .build_cartesian_2d((left / 1.1..right * 1.1).log_scale(), y_range)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .axis_style(GREY)
            .label_style(("sans-serif", 16, &GREY))
            .x_desc(x_axis)
            .x_label_formatter(&x_label)
            .y_label_formatter(&y_label)
            .draw()?;

        let mut labels = Vec::new();
        for (line, colour) in coloured(lines) {
            let points = line.points.iter().map(|&(x, y)| (x, height(y))).collect_vec();
            labels.extend(points.last().map(|end| (chart.backend_coord(end), &line.label, colour)));
            let dots = if line.party == Party::Limit { 0 } else { 3 };
            chart.draw_series(
                LineSeries::new(points, colour.filled().stroke_width(2)).point_size(dots),
            )?;
        }
        // From the top down, each label keeps clear of those above it.
        labels.sort_by_key(|((_, y), ..)| *y);
        let mut placed: Vec<(Range<i32>, i32)> = Vec::new();
        for ((x, y), label, colour) in labels {
            let span = x..x + 9 * label.len() as i32;
            let above = placed.iter().filter(|(it, _)| it.start < span.end && span.start < it.end);
            let y = above.map(|(_, y)| y + 17).fold(y, i32::max);
            root.draw_text(label, &text(17, colour, HPos::Left), (x + 12, y))?;
            placed.push((span, y));
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text() {
        let bar = Bar {
            label: "<script>".into(),
            percent: 50.0,
            note: String::new(),
            party: Party::Peer,
        };
        let svg = bars("a & b", "", &[bar]).unwrap();
        assert!(
            svg.contains("&lt;script&gt;")
                && svg.contains("a &amp; b")
                && !svg.contains("<script>")
        );
    }
}
