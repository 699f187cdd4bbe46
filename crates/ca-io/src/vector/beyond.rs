//! Distance to features that lie off the grid, such as a motorway just past its edge.

use ca_core::{CellShape, Grid};
use ndarray::{ArrayViewMut2, Axis};

use super::shape::along;
use crate::affine::Point;

/// Blocks of this many cells or fewer are measured cell by cell.
const LEAF_CELLS: usize = 64;

/// Metres on the ground between two positions in columns and rows, unless the grid's cells are true enough.
type Measure<'a> = &'a (dyn Fn(Point, Point) -> Option<f64> + Sync);

/// Lowers each of `metres` to the distance to the nearest of `segments`, which are in columns and rows,
/// if that gains over a cell. A smaller gain is only the difference between a feature's edge and its cells.
pub(super) fn lower(
    metres: ArrayViewMut2<'_, f32>,
    grid: &Grid,
    segments: &[[Point; 2]],
    measure: Measure<'_>,
) {
    let search = Search { cell: grid.row_shape(grid.rows() / 2), measure };
    let on_plane: Vec<_> = segments.iter().map(|ends| ends.map(|end| search.to_plane(end))).collect();
    search.lower(metres, [0, 0], &on_plane);
}

/// The nearest point is sought on a plane, in metres, whose cells are all like the grid's middle one.
struct Search<'a> {
    cell: CellShape,
    measure: Measure<'a>,
}

impl Search<'_> {
    fn to_plane(&self, [col, row]: Point) -> Point {
        [col * self.cell.width + row * self.cell.shear, row * self.cell.height]
    }

    fn to_grid(&self, [x, y]: Point) -> Point {
        let row = y / self.cell.height;
        [(x - row * self.cell.shear) / self.cell.width, row]
    }

    /// Halves the block until it is small, dropping the segments that can be nearest to none of its cells.
    fn lower(&self, mut metres: ArrayViewMut2<'_, f32>, [left, top]: [usize; 2], segments: &[[Point; 2]]) {
        let at = |col: f64, row: f64| [left as f64 + col, top as f64 + row];
        let diagonal =
            |rows: f64, cols: f64| self.cell.distance(rows, cols).max(self.cell.distance(rows, -cols));
        let (rows, cols) = metres.dim();
        let centre = self.to_plane(at(cols as f64 / 2.0, rows as f64 / 2.0));
        let Some((_, least)) = nearest(centre, segments) else { return };
        let farthest_now = f64::from(metres.fold(0.0, |most: f32, &metres| most.max(metres)));
        let across = diagonal(rows as f64, cols as f64);
        let limit = (least + across).min(farthest_now + across / 2.0);
        let near: Vec<_> =
            segments.iter().copied().filter(|&segment| foot(centre, segment).1 <= limit).collect();
        if near.is_empty() {
            return;
        }
        if rows * cols <= LEAF_CELLS {
            let least_gain = diagonal(1.0, 1.0);
            for ((row, col), metres) in metres.indexed_iter_mut() {
                let position = at(col as f64 + 0.5, row as f64 + 0.5);
                let Some((foot, on_plane)) = nearest(self.to_plane(position), &near) else { continue };
                let measured =
                    (self.measure)(position, self.to_grid(foot)).filter(|metres| metres.is_finite());
                let outside = measured.unwrap_or(on_plane);
                if outside + least_gain < f64::from(*metres) {
                    *metres = outside as f32;
                }
            }
            return;
        }
        let ((first, second), corner) = if rows >= cols {
            (metres.split_at(Axis(0), rows / 2), [left, top + rows / 2])
        } else {
            (metres.split_at(Axis(1), cols / 2), [left + cols / 2, top])
        };
        rayon::join(|| self.lower(first, [left, top], &near), || self.lower(second, corner, &near));
    }
}

fn nearest(point: Point, segments: &[[Point; 2]]) -> Option<(Point, f64)> {
    segments.iter().map(|&segment| foot(point, segment)).min_by(|a, b| a.1.total_cmp(&b.1))
}

/// The point of a segment that is nearest to `point`, and how far that is.
fn foot(point: Point, [from, to]: [Point; 2]) -> (Point, f64) {
    let (run, offset) = ([to[0] - from[0], to[1] - from[1]], [point[0] - from[0], point[1] - from[1]]);
    let length_squared = (run[0] * run[0] + run[1] * run[1]).max(f64::MIN_POSITIVE);
    let foot =
        along([from, to], ((offset[0] * run[0] + offset[1] * run[1]) / length_squared).clamp(0.0, 1.0));
    (foot, ((point[0] - foot[0]).powi(2) + (point[1] - foot[1]).powi(2)).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::Array2;

    #[test]
    fn dropping_segments_changes_no_distance() {
        let grid = Grid::new(40, 50, 30.0, 20.0).unwrap();
        let on_ring = |step: usize| {
            [25.0 + 60.0 * (step as f64).cos(), 20.0 + (45 + step) as f64 * (step as f64).sin()]
        };
        let segments: Vec<_> =
            (0..30).map(|step| [on_ring(step), along([on_ring(step), [0.0; 2]], -0.1)]).collect();
        let mut metres = Array2::from_elem(grid.shape(), 700.0);
        lower(metres.view_mut(), &grid, &segments, &|_, _| None);
        for ((row, col), &found) in metres.indexed_iter() {
            let cell = [(col as f64 + 0.5) * 30.0, (row as f64 + 0.5) * 20.0];
            let gaps = segments.iter().map(|ends| foot(cell, ends.map(|[x, y]| [x * 30.0, y * 20.0])).1);
            assert_eq!(
                found,
                gaps.filter(|gap| gap + 30_f64.hypot(20.0) < 700.0).fold(700.0, f64::min) as f32
            );
        }
        assert!(metres.iter().any(|&metres| metres < 700.0) && metres.iter().any(|&metres| metres == 700.0));
    }
}
