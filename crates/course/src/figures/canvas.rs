//! What every picture shares: its frame, its colours in both themes, and its text.
//!
//! It is narrow, so that its text can still be read on a phone. Text stays text, so no font is
//! needed here.

use itertools::Itertools;
use kernel_days::{Error, Result};
use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

pub const WIDTH: i32 = 500;
pub const MARGIN: i32 = 10;
/// In plotters' units, of which a pixel is 1.24; and about how wide a letter of that size is.
const TEXT_SIZE: u32 = 17;
const LETTER: f64 = 7.7;

const PAPER: RGBColor = RGBColor(0xff, 0xff, 0xff);
pub const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
pub const GREY: RGBColor = RGBColor(0x66, 0x66, 0x66);
pub const GRID: RGBColor = RGBColor(0xe4, 0xe4, 0xe4);
/// After Okabe and Ito's palette, which colour-blind readers can tell apart.
pub(super) const BLUE: RGBColor = RGBColor(0x00, 0x72, 0xb2);
pub(super) const SKY: RGBColor = RGBColor(0x56, 0xb4, 0xe9);
pub(super) const ORANGE: RGBColor = RGBColor(0xc9, 0x88, 0x00);
const RED: RGBColor = RGBColor(0xd5, 0x5e, 0x00);
const GREEN: RGBColor = RGBColor(0x00, 0x8e, 0x68);
const PINK: RGBColor = RGBColor(0xbb, 0x60, 0x94);
const WINE: RGBColor = RGBColor(0x88, 0x22, 0x55);
const VIOLET: RGBColor = RGBColor(0x85, 0x70, 0xe0);
const OTHERS: [RGBColor; 7] = [RED, GREEN, PINK, ORANGE, INK, WINE, VIOLET];

/// What colours become on a dark page. The rest suit both.
const IN_THE_DARK: [(RGBColor, &str); 9] = [
    (PAPER, "#1b1d28"),
    (INK, "#e6e6e6"),
    (GREY, "#a4a7b0"),
    (GRID, "#363a48"),
    (BLUE, "#56b4e9"),
    (SKY, "#2a6f9b"),
    (GREEN, "#22b78c"),
    (PINK, "#dd8ab8"),
    (WINE, "#f0e442"),
];

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn = Result<(), Box<dyn std::error::Error>>;

/// Whose result it is, in the order that they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Party {
    Step,
    Best,
    Peer,
    Limit,
}

pub struct Line {
    pub label: String,
    pub party: Party,
    pub points: Vec<(f64, f64)>,
}

/// Each line with its colour. Ours and the limit always have the same.
pub fn coloured(lines: &[Line]) -> impl Iterator<Item = (&Line, &'static RGBColor)> {
    let mut others = OTHERS.iter().cycle();
    lines.iter().map(move |line| match line.party {
        Party::Best => (line, &BLUE),
        Party::Limit => (line, &GREY),
        Party::Step | Party::Peer => (line, others.next().unwrap_or(&INK)),
    })
}

pub fn text(colour: &RGBColor, anchor: HPos) -> TextStyle<'_> {
    ("sans-serif", TEXT_SIZE).into_font().color(colour).pos(Pos::new(anchor, VPos::Center))
}

pub fn width_of(text: &str) -> i32 {
    (LETTER * text.chars().count() as f64) as i32
}

/// A picture with its headings. `draw` gets what is below them, which is `height` high.
pub fn figure(
    title: &str,
    subtitle: &str,
    height: i32,
    draw: impl FnOnce(&Area) -> Drawn,
) -> Result<String> {
    const PITCH: i32 = 19;
    let title_lines = wrapped(title).into_iter().map(|line| (line, &INK));
    let headings = title_lines.chain(wrapped(subtitle).into_iter().map(|line| (line, &GREY)));
    let headings = headings.collect_vec();
    let top = PITCH * headings.len() as i32 + 12;

    let mut svg = String::new();
    let draw_all = |root: Area| {
        root.fill(&PAPER)?;
        for ((line, colour), y) in headings.iter().zip((17..).step_by(PITCH as usize)) {
            root.draw_text(line, &text(colour, HPos::Left), (MARGIN, y))?;
        }
        draw(&root.margin(top, 0, 0, 0))?;
        Drawn::Ok(root.present()?)
    };
    let size = (WIDTH as u32, (top + height) as u32);
    draw_all(SVGBackend::with_string(&mut svg, size).into_drawing_area())
        .map_err(|error| Error::Input(format!("cannot plot {title}: {error}")))?;
    // XML has no way to write these, and a browser would show nothing of the picture.
    svg.retain(|letter| letter == '\n' || !letter.is_control());
    Ok(svg.replacen('\n', &format!("\n{}\n", dark_theme()), 1))
}

fn wrapped(text: &str) -> Vec<String> {
    let words = text.split_whitespace().map(str::to_owned);
    let join = |line: String, word: String| match format!("{line} {word}") {
        longer if width_of(&longer) <= WIDTH - 2 * MARGIN => Ok(longer),
        _ => Err((line, word)),
    };
    words.coalesce(join).collect()
}

/// A browser answers the query for the page that shows the picture, so it follows the book's theme.
fn dark_theme() -> String {
    let rules = IN_THE_DARK.iter().cartesian_product(["fill", "stroke"]).map(|(colours, part)| {
        let (RGBColor(red, green, blue), dark) = colours;
        format!("[{part}=\"#{red:02X}{green:02X}{blue:02X}\"]{{{part}:{dark}}}")
    });
    format!("<style>@media (prefers-color-scheme:dark){{{}}}</style>", rules.format(""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text() {
        let svg = figure("a & b", "<script>", 10, |_| Ok(())).unwrap();
        assert!(svg.contains("&lt;script&gt;") && svg.contains("a &amp; b"), "{svg}");
        assert!(!svg.contains("<script>"));
    }

    #[test]
    fn the_dark_theme_names_the_colours_as_they_are_drawn() {
        let svg = figure("title", "subtitle", 10, |_| Ok(())).unwrap();
        for colour in ["FFFFFF", "222222", "666666"] {
            let attribute = format!("fill=\"#{colour}\"");
            assert!(
                svg.contains(&format!("[{attribute}]")) && svg.contains(&format!(" {attribute}"))
            );
        }
    }

    #[test]
    fn a_long_heading_goes_on_several_lines() {
        let lines = wrapped(&"word ".repeat(30));
        assert_eq!(lines.len(), 3);
        assert!(lines.iter().all(|line| width_of(line) <= WIDTH));
    }
}
