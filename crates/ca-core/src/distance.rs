//! Exact Euclidean distance to the nearest marked cell.

use ndarray::{Array2, ArrayView2, Axis, Zip};
use rayon::prelude::*;

use crate::{Grid, Result};

/// Metres from the centre of each cell to the centre of the nearest cell for which `is_source` holds.
///
/// Sources are at 0; with no source every cell is infinitely far. The transform is Felzenszwalb and
/// Huttenlocher's (2012), linear in the cells and exact for cells that are not square. Where cell width varies
/// by row, each cell measures with the width of its own row.
///
/// # Errors
/// If `layer` does not fit the grid.
///
/// ```
/// use ca_core::{Grid, distance_to};
/// use ndarray::array;
///
/// let grid = Grid::new(2, 2, 30.0, 40.0)?;
/// let metres = distance_to(array![[1, 0], [0, 0]].view(), &grid, |&class| class == 1)?;
/// assert_eq!(metres, array![[0.0, 30.0], [40.0, 50.0]]);
/// # Ok::<(), ca_core::Error>(())
/// ```
pub fn distance_to<T: Sync>(
    layer: ArrayView2<'_, T>,
    grid: &Grid,
    is_source: impl Fn(&T) -> bool + Sync,
) -> Result<Array2<f32>> {
    grid.check("the layer", layer.dim())?;
    let mut distance = Array2::zeros(grid.shape());
    Zip::from(&mut distance).and(layer).par_for_each(|rows_away, value| {
        *rows_away = if is_source(value) { 0.0 } else { f32::INFINITY };
    });
    distance.axis_chunks_iter_mut(Axis(1), 1024).into_par_iter().for_each(|mut strip| {
        for _ in 0..2 {
            strip.accumulate_axis_inplace(Axis(0), |previous, here| *here = here.min(previous + 1.0));
            strip.invert_axis(Axis(0));
        }
    });
    distance.outer_iter_mut().into_par_iter().enumerate().for_each_init(Vec::new, |hull, (row, mut line)| {
        if let Some(line) = line.as_slice_mut() {
            across_row(line, grid.cell_width(row), grid.cell_height(), hull);
        }
    });
    Ok(distance)
}

/// The squared distance, in cell widths, to one column's nearest source.
struct Parabola {
    column: f64,
    floor: f64,
    lowest_from: f64,
}

/// Turns rows to the nearest source in each column into metres to the nearest source anywhere.
fn across_row(line: &mut [f32], width: f64, height: f64, hull: &mut Vec<Parabola>) {
    hull.clear();
    let aspect = height / width;
    for (column, &rows_away) in line.iter().enumerate().filter(|(_, rows)| rows.is_finite()) {
        let (column, floor) = (column as f64, (f64::from(rows_away) * aspect).powi(2));
        let mut lowest_from = f64::NEG_INFINITY;
        while let Some(last) = hull.last() {
            let crossing = ((floor - last.floor) / (column - last.column) + column + last.column) / 2.0;
            if crossing > last.lowest_from {
                lowest_from = crossing;
                break;
            }
            hull.pop();
        }
        hull.push(Parabola { column, floor, lowest_from });
    }
    if hull.is_empty() {
        return;
    }
    let mut lowest = 0;
    for (column, metres) in line.iter_mut().enumerate() {
        let column = column as f64;
        while hull.get(lowest + 1).is_some_and(|next| next.lowest_from < column) {
            lowest += 1;
        }
        *metres = (((column - hull[lowest].column).powi(2) + hull[lowest].floor).sqrt() * width) as f32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stream;

    #[test]
    fn equals_a_search_of_every_source() {
        for seed in 0..40 {
            let draw = Stream::new(seed, "sources");
            let (rows, cols) = (1 + seed as usize % 17, 1 + seed as usize * 7 % 23);
            let density = [0.0, 0.02, 0.3, 1.0][seed as usize % 4];
            let sources =
                Array2::from_shape_fn((rows, cols), |(r, c)| draw.uniform((r * cols + c) as u64) <= density);
            let fast =
                distance_to(sources.view(), &Grid::new(rows, cols, 25.0, 40.0).unwrap(), |&s| s).unwrap();
            for ((row, col), &metres) in fast.indexed_iter() {
                let slow = sources
                    .indexed_iter()
                    .filter(|(_, source)| **source)
                    .map(|((r, c), _)| (r.abs_diff(row) as f32 * 40.0).hypot(c.abs_diff(col) as f32 * 25.0))
                    .fold(f32::INFINITY, f32::min);
                assert!(metres == slow || (metres - slow).abs() < 1e-3, "{metres} against {slow}");
            }
        }
    }
}
