//! Lines around a centre, on named spokes.

use std::f64::consts::TAU;
use std::fmt::Write;

use super::axis::Axis;
use super::{Series, WIDTH, series};
use crate::svg::{Drawing, FONT};
use crate::text::{escaped, fitted};

const RADIUS: f64 = 108.0;
const MIDDLE: f64 = RADIUS + 20.0;

pub(super) fn draw(label: &str, spokes: &[String], series: &[Series]) -> Drawing {
    let values = series.iter().flat_map(|own| &own.points).map(|point| point.y);
    let axis = Axis::covering(values.chain([0.0]), 5.0);
    let place = |spoke: f64, share: f64| {
        let (east, north) = (TAU * spoke / spokes.len().max(1) as f64).sin_cos();
        (WIDTH / 2.0 + RADIUS * share * east, MIDDLE - RADIUS * share * north)
    };
    let mut drawing = Drawing::new(WIDTH, 2.0 * MIDDLE + 22.0);
    let (x, y) = place(0.0, 0.0);
    let rule = "fill=\"none\" stroke=\"#d5d8dd\"";
    for (spoke, name) in (0u32..).map(f64::from).zip(spokes) {
        let (end_x, end_y) = place(spoke, 1.0);
        _ = write!(drawing.body, "<path d=\"M{x:.1} {y:.1}L{end_x:.1} {end_y:.1}\" {rule}/>");
        let (name_x, name_y) = place(spoke, 1.13);
        drawing.text(name_x, name_y + 4.0, "middle", &escaped(name));
    }
    for (share, tick) in axis.ticks().into_iter().filter(|(share, _)| *share > 0.0) {
        _ = write!(drawing.body, "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{:.1}\" {rule}/>", RADIUS * share);
        let (tick_x, tick_y) = place(0.5, share);
        drawing.text(tick_x, tick_y + 4.0, "middle", &tick);
    }
    drawing.text(x, 2.0 * MIDDLE + 16.0, "middle", &fitted(label, WIDTH / FONT));
    series::draw(&mut drawing, series, |spoke, value| place(spoke, axis.share(value)), true);
    drawing
}
