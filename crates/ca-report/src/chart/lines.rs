//! Lines on two axes.

use super::axis::Axis;
use super::{Series, WIDTH, series};
use crate::svg::{Drawing, FONT};
use crate::text::{ems, fitted};

const TOP: f64 = 8.0;
const BOTTOM: f64 = 218.0;

pub(super) fn draw(x_label: &str, y_label: &str, series: &[Series], y_reaches: &[f64]) -> Drawing {
    let points = || series.iter().flat_map(|series| &series.points);
    let across = Axis::covering(points().map(|point| point.x), 6.0);
    let ends = points().flat_map(|point| point.range).flat_map(|(low, high)| [low, high]);
    let up = Axis::covering(points().map(|point| point.y).chain(ends).chain(y_reaches.iter().copied()), 7.0);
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

    series::draw(&mut drawing, series, |along, value| (x(across.share(along)), y(up.share(value))), false);
    drawing
}
