//! The lines of a chart, drawn so that none hides another.

use std::fmt::Write;

use crate::palette::{SERIES, hex};
use crate::svg::Drawing;
use crate::{Table, Value};

/// A line of more points than this is thinned on the chart, but not in its CSV file.
const MAX_DRAWN: usize = 1000;

/// Only a line of this many points or fewer has markers.
const MAX_MARKED: usize = 20;

/// Lines that are closer than this, in the drawing's units, cover each other.
const TOUCHING: f64 = 1.5;

/// A place on the drawing.
pub(super) type Place = (f64, f64);

/// One line of a [`Chart`](crate::Chart).
#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    pub(super) points: Vec<Point>,
    is_reference: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) range: Option<(f64, f64)>,
}

impl Series {
    /// A line through `(x, y)` points, which are marked if there are at most 20 and thinned if over 1,000.
    pub fn new(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::with_ranges(name, points.into_iter().map(|(x, y)| (x, y, None)))
    }

    /// A line through `(x, y, range)` points, in a band from the low to the high end of each range.
    pub fn with_ranges(
        name: impl Into<String>,
        points: impl IntoIterator<Item = (f64, f64, Option<(f64, f64)>)>,
    ) -> Self {
        let points = points.into_iter().filter(|(x, y, _)| x.is_finite() && y.is_finite());
        let points = points.map(|(x, y, range)| Point {
            x,
            y,
            range: range.filter(|(low, high)| low.is_finite() && high.is_finite()),
        });
        Self { name: name.into(), points: points.collect(), is_reference: false }
    }

    /// Draws it grey and dashed, as a line to judge the others by.
    #[must_use]
    pub fn reference(self) -> Self {
        Self { is_reference: true, ..self }
    }

    fn drawn(&self) -> impl DoubleEndedIterator<Item = &Point> + Clone {
        let count = self.points.len();
        let every = count.div_ceil(MAX_DRAWN).max(1);
        (0..count)
            .filter(move |place| place % every == 0 || place + 1 == count)
            .map(|place| &self.points[place])
    }
}

/// A row for each point, with `x` spelt by `x_value`.
pub(super) fn table(
    title: &str,
    [x_label, y_label]: [&str; 2],
    series: &[Series],
    x_value: impl Fn(f64) -> Value,
) -> Table {
    let has_ranges = series.iter().flat_map(|own| &own.points).any(|point| point.range.is_some());
    let ends = ["low", "high"].into_iter().filter(|_| has_ranges);
    let mut table = Table::new(title, "", ["series", x_label, y_label].into_iter().chain(ends));
    for Series { name, points, .. } in series {
        for &Point { x, y, range } in points {
            let (low, high) = range.unzip();
            let figures = [Some(y), low, high].map(|figure| Value::number(figure, 3));
            table.row([name.as_str().into(), x_value(x)].into_iter().chain(figures));
        }
    }
    table
}

/// Draws the lines and their key. `place` turns `(x, y)` into a place, and a line that `is_closed` ends at its start.
pub(super) fn draw(
    drawing: &mut Drawing,
    series: &[Series],
    place: impl Fn(f64, f64) -> Place,
    is_closed: bool,
) {
    let path = |own: &Series| {
        let again = own.points.first().filter(|_| is_closed);
        Vec::from_iter(own.drawn().chain(again).map(|point| place(point.x, point.y)))
    };
    let (references, lines): (Vec<_>, Vec<_>) = series.iter().partition(|own| own.is_reference);
    let paths: Vec<_> = lines.iter().map(|own| path(own)).collect();
    let colour = |number: usize| hex(SERIES[number % SERIES.len()]);
    for (number, own) in lines.iter().enumerate() {
        let ends = || own.drawn().filter_map(|point| Some((point.x, point.range?)));
        let lower = ends().map(|(x, (low, _))| place(x, low));
        let outline: Vec<_> = lower.chain(ends().rev().map(|(x, (_, high))| place(x, high))).collect();
        if !outline.is_empty() {
            // The outline shows the range of a single point.
            _ = write!(
                drawing.body,
                "<polygon points=\"{}\" fill=\"{1}\" fill-opacity=\".15\" stroke=\"{1}\" stroke-opacity=\".3\"/>",
                listed(&outline),
                colour(number)
            );
        }
    }

    let mut key = Vec::new();
    let mut line = |drawing: &mut Drawing, name, path: &[Place], colour: &str, width: f64, dashes: &str| {
        let stroke = format!(
            "fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\" stroke-dasharray=\"{dashes}\""
        );
        _ = write!(
            drawing.body,
            "<polyline points=\"{}\" stroke-linejoin=\"round\" {stroke}/>",
            listed(path)
        );
        key.push((format!("<path d=\"M0 -4h18\" {stroke}/>"), name));
    };
    let layers = layers(&paths);
    for (number, (own, &(under, over))) in lines.iter().zip(&layers).enumerate() {
        // Of lines that coincide, each has shorter dashes and smaller markers than the one under it.
        let dashes = match under {
            0 => ["none", "7 2", "2 2"][number / SERIES.len() % 3].to_owned(),
            _ => format!("{} {}", 6 * (over + 1), 6 * under),
        };
        line(drawing, own.name.as_str(), &paths[number], &colour(number), 2.0, &dashes);
    }
    for (number, (own, &(under, over))) in lines.iter().zip(&layers).enumerate() {
        let radius = 3.0 + (1.5f64).min(5.0 / (under + over) as f64) * over as f64;
        for (x, y) in paths[number].iter().take(own.points.len()).filter(|_| own.points.len() <= MAX_MARKED) {
            let fill = colour(number);
            _ = write!(
                drawing.body,
                "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" fill=\"{fill}\"/>"
            );
        }
    }
    for (number, own) in references.iter().enumerate() {
        line(drawing, own.name.as_str(), &path(own), "#7a828c", 1.2, ["5 4", "1.5 3", "9 3 2 3"][number % 3]);
    }
    drawing.key(key.into_iter().filter(|(_, name)| !name.is_empty()));
}

fn listed(places: &[Place]) -> String {
    places.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect()
}

/// For each path, how many of those that coincide with it are drawn under it, and how many over it.
fn layers(paths: &[Vec<Place>]) -> Vec<(usize, usize)> {
    let mut groups: Vec<usize> = Vec::new();
    for (number, path) in paths.iter().enumerate() {
        let covered = (0..number).find(|&earlier| covers(path, &paths[earlier]));
        groups.push(covered.map_or(number, |earlier| groups[earlier]));
    }
    let count = |among: &[usize], group| among.iter().filter(|&&other| other == group).count();
    (0..paths.len())
        .map(|at| (count(&groups[..at], groups[at]), count(&groups[at + 1..], groups[at])))
        .collect()
}

/// Whether a third or more of `lower` lies under `upper`.
fn covers(upper: &[Place], lower: &[Place]) -> bool {
    const PROBES: usize = 24;
    let Some(last) = lower.len().checked_sub(1) else { return false };
    let is_covered = |probe: &usize| {
        let along = (*probe as f64 + 0.5) / PROBES as f64 * last as f64;
        let place = between(lower[along as usize], lower[last.min(along as usize + 1)], along.fract());
        let next = |at: usize| upper[(at + 1).min(upper.len() - 1)];
        (0..upper.len()).any(|at| distance_to_segment(place, upper[at], next(at)) < TOUCHING)
    };
    3 * (0..PROBES).filter(is_covered).count() >= PROBES
}

fn between(from: Place, to: Place, share: f64) -> Place {
    (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1))
}

fn distance_to_segment(place: Place, from: Place, to: Place) -> f64 {
    let (across, down) = (to.0 - from.0, to.1 - from.1);
    let share =
        ((place.0 - from.0) * across + (place.1 - from.1) * down) / (across * across + down * down).max(1e-9);
    let nearest = between(from, to, share.clamp(0.0, 1.0));
    (place.0 - nearest.0).hypot(place.1 - nearest.1)
}

#[cfg(test)]
mod tests {
    use crate::{Chart, Series};

    #[test]
    fn each_of_several_equal_lines_shows_and_other_lines_stay_solid() {
        let equal = |name| Series::new(name, [(0.0, 1.0), (1.0, 2.0), (2.0, 4.0)]);
        let crossing = Series::new("d", [(0.0, 4.0), (2.0, 0.0)]);
        let svg = Chart::lines("", "", "", [equal("a"), crossing, equal("b"), equal("c")]).drawing().body;
        let values = |tag: &str, attribute: &str| -> Vec<String> {
            let value = |rest: &str| Some(rest.split(attribute).nth(1)?.split('"').nth(1)?.to_owned());
            svg.split(tag).skip(1).filter_map(value).collect()
        };
        assert_eq!(values("<polyline", "stroke-dasharray="), ["none", "none", "12 6", "6 12"]);
        let mut radii = values("<circle", " r=");
        radii.dedup();
        assert_eq!(radii, ["6.0", "3.0", "4.5", "3.0"]);
    }

    #[test]
    fn the_table_keeps_the_points_that_the_chart_thins() {
        let points = (0..5000).map(|x| (x.into(), 1.0, Some((0.5, 2.0))));
        let csv = Chart::lines("", "x", "y", [Series::with_ranges("a", points)]).table().csv(&[]);
        assert_eq!(csv.lines().count(), 5001);
        assert!(csv.starts_with("\u{feff}series,x,y,low,high\na,0,1,0.5,2\n"));
    }
}
