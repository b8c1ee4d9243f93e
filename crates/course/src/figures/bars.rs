//! Plots with a row for each thing: bars, and dots along a line.

use kernel_days::Result;
use plotters::{prelude::*, style::text_anchor::HPos};

use super::canvas::{
    Area, BLUE, Drawn, GREY, GRID, INK, Line, MARGIN, ORANGE, Party, SKY, WIDTH, coloured, figure,
    text, width_of,
};

pub struct Bar {
    pub label: String,
    pub percent: f64,
    pub note: String,
    pub party: Party,
}

pub fn bars(title: &str, subtitle: &str, bars: &[Bar]) -> Result<String> {
    const PITCH: i32 = 25;
    let widest = |text: fn(&Bar) -> &str| bars.iter().map(|bar| width_of(text(bar))).max();
    let left = MARGIN + 8 + widest(|bar| &bar.label).unwrap_or(0).min(WIDTH / 3);
    let right = WIDTH - MARGIN - 10 - widest(|bar| &bar.note).unwrap_or(0);
    let most = bars.iter().map(|bar| bar.percent).fold(100.0, f64::max);
    let x_of = |percent: f64| left + (f64::from(right - left) * percent / most) as i32;
    figure(title, subtitle, PITCH * bars.len() as i32 + 12, |area| {
        for (bar, y) in bars.iter().zip((16..).step_by(PITCH as usize)) {
            let colour = match bar.party {
                Party::Step => SKY,
                Party::Best => BLUE,
                Party::Peer => ORANGE,
                Party::Limit => GREY,
            };
            area.draw_text(&bar.label, &text(&INK, HPos::Right), (left - 6, y))?;
            for (percent, colour) in [(100.0, GRID), (bar.percent, colour)] {
                area.draw(&Rectangle::new(
                    [(left, y - 9), (x_of(percent), y + 9)],
                    colour.filled(),
                ))?;
            }
            area.draw_text(&bar.note, &text(&INK, HPos::Left), (right + 6, y))?;
        }
        Ok(())
    })
}

/// A row for each label. A line's points are a row's number and a percentage.
pub fn dots(title: &str, subtitle: &str, labels: &[String], lines: &[Line]) -> Result<String> {
    const PITCH: i32 = 37;
    let named = || coloured(lines).filter(|(line, _)| line.party != Party::Limit);
    let keys = places_of_keys(named().map(|(line, _)| &line.label[..]));
    let percents = lines.iter().flat_map(|line| &line.points).map(|point| point.1);
    let most = percents.fold(100.0, f64::max);
    let x_of = |percent: f64| 2 * MARGIN + (f64::from(WIDTH - 5 * MARGIN) * percent / most) as i32;
    let top = keys.last().map_or(0, |key| key.1) + 42;
    let y_of = |row: usize| top + PITCH * row as i32;
    let bottom = y_of(labels.len()) - 14;
    figure(title, subtitle, bottom + 16, |area| {
        for percent in (0..=100).step_by(if most > 200.0 { 100 } else { 25 }) {
            let (x, colour) = (x_of(percent.into()), if percent == 100 { GREY } else { GRID });
            area.draw(&PathElement::new([(x, top - 8), (x, bottom - 12)], colour))?;
            area.draw_text(&format!("{percent}%"), &text(&GREY, HPos::Center), (x, bottom))?;
        }
        for (row, label) in labels.iter().enumerate() {
            area.draw_text(label, &text(&INK, HPos::Left), (x_of(0.0) + 4, y_of(row) - 16))?;
            area.draw(&PathElement::new([(x_of(0.0), y_of(row)), (x_of(most), y_of(row))], GRID))?;
        }
        for (index, ((line, colour), &key)) in named().zip(&keys).enumerate() {
            let places = line.points.iter().map(|&(row, at)| (x_of(at), y_of(row as usize)));
            places.chain([key]).try_for_each(|place| mark(area, place, index, colour))?;
            area.draw_text(&line.label, &text(colour, HPos::Left), (key.0 + 11, key.1))?;
        }
        Ok(())
    })
}

fn places_of_keys<'a>(labels: impl Iterator<Item = &'a str>) -> Vec<(i32, i32)> {
    let mut next = (2 * MARGIN, 12);
    let place = |label| {
        if next.0 + width_of(label) > WIDTH - 2 * MARGIN {
            next = (2 * MARGIN, next.1 + 20);
        }
        let place = next;
        next.0 += width_of(label) + 34;
        place
    };
    labels.map(place).collect()
}

/// Each line has a shape as well as a colour. Only the first is filled, and shows through a tie.
fn mark(area: &Area, (x, y): (i32, i32), index: usize, colour: &RGBColor) -> Drawn {
    const OUTLINES: [&[(i32, i32)]; 5] = [
        &[(-5, -5), (5, -5), (5, 5), (-5, 5), (-5, -5)],
        &[(0, -7), (7, 0), (0, 7), (-7, 0), (0, -7)],
        &[(0, -6), (6, 5), (-6, 5), (0, -6)],
        &[(0, 6), (6, -5), (-6, -5), (0, 6)],
        &[(-5, -5), (5, 5), (0, 0), (-5, 5), (5, -5)],
    ];
    let Some(index) = index.checked_sub(1) else {
        return Ok(area.draw(&Circle::new((x, y), 5, colour.filled()))?);
    };
    let corners = OUTLINES[index % OUTLINES.len()].iter().map(|(dx, dy)| (x + dx, y + dy));
    Ok(area.draw(&PathElement::new(corners.collect::<Vec<_>>(), colour.stroke_width(2)))?)
}
