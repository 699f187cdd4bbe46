//! Distance to features that lie off the grid, such as a motorway just past its edge.

use ca_core::Grid;
use ndarray::{ArrayViewMut2, Axis};

use super::shape::along;
use crate::affine::Point;

/// Blocks of this many cells or fewer are measured cell by cell.
const LEAF_CELLS: usize = 64;

/// Lowers each of `metres` to the distance to the nearest of `segments`, which are in columns and rows,
/// if that gains over a cell. A smaller gain is only the difference between a feature's edge and its cells.
pub(super) fn lower(metres: ArrayViewMut2<'_, f32>, grid: &Grid, segments: &[[Point; 2]]) {
    let cell = grid.cell_size();
    let scaled: Vec<_> = segments.iter().map(|ends| ends.map(|[x, y]| [x * cell[0], y * cell[1]])).collect();
    lower_block(metres, [0, 0], cell, &scaled);
}

/// Halves the block until it is small, dropping the segments that can be nearest to none of its cells.
fn lower_block(
    mut metres: ArrayViewMut2<'_, f32>,
    [left, top]: [usize; 2],
    cell: Point,
    segments: &[[Point; 2]],
) {
    let at = |col: f64, row: f64| [(left as f64 + col) * cell[0], (top as f64 + row) * cell[1]];
    let (rows, cols) = metres.dim();
    let centre = at(cols as f64 / 2.0, rows as f64 / 2.0);
    let diagonal = (cols as f64 * cell[0]).hypot(rows as f64 * cell[1]);
    let nearest =
        |point, segments: &[_]| segments.iter().map(|&s| gap(point, s)).fold(f64::INFINITY, f64::min);
    let farthest_now = f64::from(metres.fold(0.0, |most: f32, &metres| most.max(metres)));
    let limit = (nearest(centre, segments) + diagonal).min(farthest_now + diagonal / 2.0);
    let near: Vec<_> = segments.iter().copied().filter(|&segment| gap(centre, segment) <= limit).collect();
    if near.is_empty() {
        return;
    }
    if rows * cols <= LEAF_CELLS {
        for ((row, col), metres) in metres.indexed_iter_mut() {
            let outside = nearest(at(col as f64 + 0.5, row as f64 + 0.5), &near);
            if outside + cell[0].hypot(cell[1]) < f64::from(*metres) {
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
    rayon::join(|| lower_block(first, [left, top], cell, &near), || lower_block(second, corner, cell, &near));
}

fn gap(point: Point, [from, to]: [Point; 2]) -> f64 {
    let (run, offset) = ([to[0] - from[0], to[1] - from[1]], [point[0] - from[0], point[1] - from[1]]);
    let length_squared = (run[0] * run[0] + run[1] * run[1]).max(f64::MIN_POSITIVE);
    let foot =
        along([from, to], ((offset[0] * run[0] + offset[1] * run[1]) / length_squared).clamp(0.0, 1.0));
    ((point[0] - foot[0]).powi(2) + (point[1] - foot[1]).powi(2)).sqrt()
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
        lower(metres.view_mut(), &grid, &segments);
        for ((row, col), &found) in metres.indexed_iter() {
            let cell = [(col as f64 + 0.5) * 30.0, (row as f64 + 0.5) * 20.0];
            let gaps = segments.iter().map(|ends| gap(cell, ends.map(|[x, y]| [x * 30.0, y * 20.0])));
            assert_eq!(
                found,
                gaps.filter(|gap| gap + 30_f64.hypot(20.0) < 700.0).fold(700.0, f64::min) as f32
            );
        }
        assert!(metres.iter().any(|&metres| metres < 700.0) && metres.iter().any(|&metres| metres == 700.0));
    }
}
