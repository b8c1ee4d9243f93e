//! Finds room for each line's name near its end, clear of the lines and of the other names.

use course::figures::canvas::WIDTH;
use itertools::{Itertools, iproduct};

pub(super) type Point = (i32, i32);

const HEIGHT: i32 = 16;
const GAP: i32 = 9;
/// The y axis and its numbers.
const LEFTMOST: i32 = 66;

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// The middle of the text's left edge.
    pub(super) start: Point,
    width: i32,
    /// From the line to the text, if they are far apart.
    pub(super) leader: Option<[Point; 2]>,
}

impl Place {
    fn covers(&self, (x, y): Point) -> bool {
        (self.start.0 - 4..=self.start.0 + self.width + 4).contains(&x)
            && (y - self.start.1).abs() <= HEIGHT / 2 + 2
    }

    fn overlaps(&self, other: &Self) -> bool {
        let (x, other_x) = (self.start.0, other.start.0);
        x < other_x + other.width + 4
            && other_x < x + self.width + 4
            && (self.start.1 - other.start.1).abs() < HEIGHT
    }
}

/// A place for each line, which is given by its name's width and its points.
pub(super) fn place(lines: &[(i32, &[Point])]) -> Vec<Place> {
    let inked = lines.iter().flat_map(|(_, path)| along(path)).collect_vec();
    let end = |index: usize| lines[index].1.last().copied().unwrap_or_default();
    let edge = (0..lines.len()).map(|index| end(index).0).max();
    let (mut places, mut taken) = (vec![Place::default(); lines.len()], Vec::<Place>::new());
    // Lone points have the least choice. After them, names keep the order of the lines' ends.
    let urgency = |&it: &usize| (lines[it].1.len() > 1, edge != Some(end(it).0), end(it).1);
    for index in (0..lines.len()).sorted_by_key(urgency) {
        let is_free = |place: &Place| {
            let (x, y) = place.start;
            (LEFTMOST..=WIDTH - place.width).contains(&x)
                && y >= HEIGHT / 2
                && !inked.iter().any(|&point| place.covers(point))
                && !taken.iter().any(|other| other.overlaps(place))
        };
        let choices = choices(lines[index], edge == Some(end(index).0));
        places[index] = choices.iter().copied().find(is_free).unwrap_or(choices[0]);
        taken.push(places[index]);
    }
    places
}

/// The nearest first. At the plot's right edge, names stand in a column.
fn choices((width, path): (i32, &[Point]), is_at_edge: bool) -> Vec<Place> {
    let (x, y) = path.last().copied().unwrap_or_default();
    let in_column = (0..200).filter(|_| is_at_edge).map(|down| Place {
        start: (x + GAP, y + down),
        width,
        leader: None,
    });
    let rises = [0, 14, -14, 30, -30, 46, -46, 62];
    let around = iproduct!(rises, [GAP, -width / 2, -width - GAP]).map(|(up, dx)| {
        let tip = (x + dx.signum() * GAP / 2, y - up + up.signum() * HEIGHT / 2);
        let leader = (up.abs() > HEIGHT).then_some([(x, y), tip]);
        Place { start: (x + dx, y - up), width, leader }
    });
    in_column.chain(around).collect()
}

/// Points close together along a path.
fn along(path: &[Point]) -> impl Iterator<Item = Point> {
    const STEPS: i32 = 64;
    let between = path.iter().tuple_windows().flat_map(|(&(x, y), &(to_x, to_y))| {
        (1..STEPS).map(move |step| (x + (to_x - x) * step / STEPS, y + (to_y - y) * step / STEPS))
    });
    path.iter().copied().chain(between)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_lies_on_a_line_or_on_another_name() {
        let (long, tie, short) = ([(80, 100), (400, 100)], [(80, 200), (400, 100)], [(200, 102)]);
        let lines = [(60, &long[..]), (60, &tie[..]), (90, &short[..])];
        let places = place(&lines);
        for [first, second] in places.iter().array_combinations() {
            assert!(!first.overlaps(second));
        }
        let mut inked = lines.iter().flat_map(|(_, path)| along(path));
        assert!(inked.all(|point| places.iter().all(|place| !place.covers(point))));
        assert_eq!(places[0].start, (409, 100));
    }
}
