//! Lines on two axes.

use std::fmt::Write;

use super::WIDTH;
use super::axis::Axis;
use crate::palette::{SERIES, hex};
use crate::svg::{Drawing, FONT};
use crate::text::{ems, fitted};

const MAX_POINTS: usize = 1000;
const TOP: f64 = 8.0;
const BOTTOM: f64 = 218.0;

/// One line of a [`Chart`](crate::Chart).
#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    points: Vec<(f64, f64)>,
    is_reference: bool,
}

impl Series {
    /// A line through `(x, y)` points, which are marked if there are at most 20 and thinned if over 1,000.
    pub fn new(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let all: Vec<_> = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()).collect();
        let every = all.len().div_ceil(MAX_POINTS).max(1);
        let kept = (0..all.len()).filter(|place| place % every == 0 || place + 1 == all.len());
        Self { name: name.into(), points: kept.map(|place| all[place]).collect(), is_reference: false }
    }

    /// Draws it grey and dashed, as a line to judge the others by.
    #[must_use]
    pub fn reference(self) -> Self {
        Self { is_reference: true, ..self }
    }
}

pub(super) fn draw(x_label: &str, y_label: &str, series: &[Series], y_reaches: &[f64]) -> Drawing {
    let points = || series.iter().flat_map(|series| &series.points);
    let across = Axis::covering(points().map(|point| point.0), 6.0);
    let up = Axis::covering(points().map(|point| point.1).chain(y_reaches.iter().copied()), 7.0);
    let left = 31.0 + FONT * up.ticks().iter().map(|(_, label)| ems(label)).fold(0.0, f64::max);
    let right = WIDTH - 16.0;
    let (x, y) = (|share: f64| left + share * (right - left), |share: f64| BOTTOM - share * (BOTTOM - TOP));

    let mut drawing = Drawing::new(WIDTH, BOTTOM + 42.0);
    for (share, label) in up.ticks() {
        drawing.rect((left, y(share) - 0.5), (right - left, 1.0), "#e6e8eb");
        drawing.text(left - 6.0, y(share) + 4.0, "end", &label);
    }
    drawing.rect((left, BOTTOM - 0.5), (right - left, 1.0), "#8a929c");
    for (share, label) in across.ticks() {
        drawing.rect((x(share) - 0.5, BOTTOM), (1.0, 4.0), "#8a929c");
        drawing.text(x(share), BOTTOM + 18.0, "middle", &label);
    }
    drawing.text(x(0.5), BOTTOM + 36.0, "middle", &fitted(x_label, (right - left) / FONT));
    drawing.body += "<g transform=\"rotate(-90)\">";
    drawing.text(-y(0.5), 12.0, "middle", &fitted(y_label, BOTTOM / FONT));
    drawing.body += "</g>";

    let mut key = Vec::new();
    let mut drawn = [0, 0];
    for Series { name, points, is_reference } in series {
        let place = drawn[usize::from(*is_reference)];
        drawn[usize::from(*is_reference)] += 1;
        let (colour, width, dashes) = match is_reference {
            true => ("#7a828c".to_owned(), 1.2, ["5 4", "1.5 3", "9 3 2 3"][place % 3]),
            false => {
                (hex(SERIES[place % SERIES.len()]), 2.0, ["none", "7 2", "2 2"][place / SERIES.len() % 3])
            }
        };
        let stroke = format!(
            "fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\" stroke-dasharray=\"{dashes}\""
        );
        let places = || points.iter().map(|point| (x(across.share(point.0)), y(up.share(point.1))));
        let line: String = places().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        _ = write!(drawing.body, "<polyline points=\"{line}\" stroke-linejoin=\"round\" {stroke}/>");
        for (x, y) in places().filter(|_| points.len() <= 20 && !is_reference) {
            _ = write!(drawing.body, "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\" fill=\"{colour}\"/>");
        }
        key.extend((!name.is_empty()).then(|| (format!("<path d=\"M0 -4h18\" {stroke}/>"), name.as_str())));
    }
    drawing.key(key.into_iter());
    drawing
}
