//! Which cells a shape falls on, by GDAL's default rules. Shapes are in columns and rows.

use super::shape::{FillRule, Shape};
use crate::affine::Point;

/// Calls `mark` with the `(row, column)` of the cell under a point, of a chain of cells along a line, or of each
/// cell whose centre is inside a polygon.
pub(super) fn burn(shape: &Shape, size: (usize, usize), mark: &mut impl FnMut((usize, usize))) {
    match shape {
        Shape::Polygon(_, rule) => fill(shape, *rule, size, mark),
        _ => shape.segments().for_each(|segment| trace(segment, size, mark)),
    }
}

/// Bresenham's line, in a closed form so that the part off the grid costs nothing.
pub(super) fn trace(
    [to, from]: [Point; 2],
    (rows, cols): (usize, usize),
    mark: &mut impl FnMut((usize, usize)),
) {
    let [from, to] = [from, to].map(|point| point.map(|position| position.floor() as i64));
    let size = [cols as i64, rows as i64];
    let run = [to[0] - from[0], to[1] - from[1]];
    let (major, minor) = if run[0].abs() >= run[1].abs() { (0, 1) } else { (1, 0) };
    let steps = run[major].abs().max(1);
    for position in from[major].min(to[major]).max(0)..=from[major].max(to[major]).min(size[major] - 1) {
        let aside = (2 * (position - from[major]).abs() * run[minor].abs() + steps - 1) / (2 * steps);
        let mut cell = [position; 2];
        cell[minor] = from[minor] + aside * run[minor].signum();
        if (0..size[minor]).contains(&cell[minor]) {
            mark((cell[1] as usize, cell[0] as usize));
        }
    }
}

fn fill(
    polygon: &Shape,
    rule: FillRule,
    (rows, cols): (usize, usize),
    mark: &mut impl FnMut((usize, usize)),
) {
    let mut crossings = Vec::new();
    for [a, b] in polygon.segments() {
        let (top, bottom, direction) = if a[1] < b[1] { (a, b, 1) } else { (b, a, -1) };
        let first_row_below = |y: f64| ((y - 0.5).ceil() as usize).min(rows);
        for row in first_row_below(top[1])..first_row_below(bottom[1]) {
            let x = top[0] + (row as f64 + 0.5 - top[1]) * (bottom[0] - top[0]) / (bottom[1] - top[1]);
            crossings.push((row, ((x + 0.5) as usize).min(cols), direction));
        }
    }
    crossings.sort_unstable();
    let mut winding = 0_i32;
    for [(row, enter, direction), (_, leave, _)] in crossings.array_windows() {
        winding += direction;
        let is_inside = match rule {
            FillRule::EvenOdd => winding % 2 != 0,
            FillRule::NonZero => winding != 0,
        };
        // Rings are closed, so the winding is 0 again at the end of each row.
        if is_inside {
            (*enter..*leave).for_each(|col| mark((*row, col)));
        }
    }
}
