//! How much of something lies around each cell.

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use crate::{Error, Grid, Result};

/// Rows that share one table of running sums.
const ROWS_PER_TASK: usize = 64;

/// The mean of `layer` over the cells whose centres lie within `radius` metres of each cell's.
///
/// NaN cells, and places off the grid, are left out of the mean; with nothing left it is NaN. Time grows with
/// the radius, not with its square.
///
/// # Errors
/// If `layer` does not fit the grid, or `radius` is not positive and finite.
///
/// ```
/// let grid = ca_core::Grid::new(1, 3, 30.0, 30.0)?;
/// let share = ca_core::density(ndarray::array![[1.0, 0.0, 0.0]].view(), &grid, 30.0)?;
/// assert_eq!(share, ndarray::array![[0.5, 1.0 / 3.0, 0.0]]);
/// # Ok::<(), ca_core::Error>(())
/// ```
pub fn density(layer: ArrayView2<'_, f32>, grid: &Grid, radius: f64) -> Result<Array2<f32>> {
    grid.check("the layer", layer.dim())?;
    if !(radius.is_finite() && radius > 0.0) {
        return Err(Error::setting("radius", radius, "a positive number of metres"));
    }
    let (rows, cols) = grid.shape();
    let reach = ((radius / grid.shape_range()[0].height) as usize).min(rows);
    let mut means = Array2::zeros((rows, cols));
    let tasks = means.axis_chunks_iter_mut(Axis(0), ROWS_PER_TASK).into_par_iter().enumerate();
    tasks.for_each(|(task, mut means)| {
        let own = task * ROWS_PER_TASK..task * ROWS_PER_TASK + means.nrows();
        let mut totals = vec![[0.0; 2]; means.len()];
        // Sums and counts from the west edge, with a row's width more on each side, so that no offset leaves them.
        let mut running = vec![[0.0; 2]; 3 * cols + 2];
        for source in own.start.saturating_sub(reach)..(own.end + reach).min(rows) {
            let mut total = [0.0; 2];
            for (running, &value) in running[cols + 1..].iter_mut().zip(layer.row(source)) {
                if value.is_finite() {
                    total = [total[0] + f64::from(value), total[1] + 1.0];
                }
                *running = total;
            }
            running[2 * cols + 1..].fill(total);
            for row in own.clone().filter(|row| row.abs_diff(source) <= reach) {
                let down = source as f64 - row as f64;
                let totals = &mut totals[(row - own.start) * cols..][..cols];
                for (span, cell) in grid.spans(row, 0..cols) {
                    let half_chord = (radius.powi(2) - (down * cell.height).powi(2)).sqrt();
                    if half_chord.is_nan() {
                        continue;
                    }
                    let in_columns = |metres: f64| {
                        ((metres - down * cell.shear) / cell.width).clamp(-(cols as f64), cols as f64)
                    };
                    let first = in_columns(-half_chord).ceil() as isize;
                    let end = in_columns(half_chord).floor() as isize + 1;
                    let [west, east] = [first, end].map(|offset| {
                        running[(cols + span.start).wrapping_add_signed(offset)..].as_flattened()
                    });
                    for (total, (west, east)) in
                        totals[span].as_flattened_mut().iter_mut().zip(west.iter().zip(east))
                    {
                        *total += east - west;
                    }
                }
            }
        }
        means.iter_mut().zip(totals).for_each(|(mean, [sum, count])| *mean = (sum / count) as f32);
    });
    Ok(means)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_visit_to_every_pair_of_cells() {
        let layer = Array2::from_shape_fn((140, 7), |(row, col)| match (row * 31 + col * col) % 11 {
            0 => f32::NAN,
            value => value as f32,
        });
        for (radius, shear) in [(25.0, 0.0), (100.0, 0.0), (1e9, 0.0), (25.0, 7.0), (100.0, -43.0)] {
            let cell = crate::CellShape { width: 30.0, height: 20.0, shear };
            let grid = Grid::with_shapes(140, 7, ndarray::array![[cell]]).unwrap();
            for ((row, col), mean) in density(layer.view(), &grid, radius).unwrap().indexed_iter() {
                let apart = |(r, c): (usize, usize)| {
                    let down = r as f64 - row as f64;
                    (down * 20.0).hypot((c as f64 - col as f64) * 30.0 + down * shear)
                };
                let near =
                    layer.indexed_iter().filter(|(cell, value)| apart(*cell) <= radius && !value.is_nan());
                let (sum, count) =
                    near.fold((0.0, 0.0), |(sum, count), (_, value)| (sum + value, count + 1.0));
                assert!((mean - sum / count).abs() < 1e-4, "radius {radius} at {row}, {col}");
            }
        }
        assert!(density(layer.view(), &Grid::new(140, 7, 1.0, 1.0).unwrap(), f64::NAN).is_err());
    }
}
