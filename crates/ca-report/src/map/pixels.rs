//! Downsampling.

use std::ops::Range;

use ca_core::NODATA;
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::Category;

/// The rows of pixels that one thread fills. It is fixed, so that the picture does not depend on the threads.
const BAND: usize = 256;

/// The side in cells of the finest pixels that a page has. Phones fail on larger pictures.
pub(super) fn finest_side(shape: (usize, usize)) -> usize {
    side_within(shape, 4096 * 4096, 8192)
}

/// The side of the pixels that a map keeps uncompressed.
pub(super) fn kept_side(shape: (usize, usize)) -> usize {
    side_within(shape, 3_000_000, 4096)
}

fn side_within((rows, cols): (usize, usize), max_pixels: usize, max_length: usize) -> usize {
    let for_area = ((rows * cols) as f64 / max_pixels as f64).sqrt().ceil() as usize;
    for_area.max(rows.max(cols).div_ceil(max_length))
}

/// A pixel for each cell.
pub(super) fn each(shape: (usize, usize), cell: impl Fn(usize, usize) -> u8 + Sync) -> Array2<u8> {
    let mut pixels = Array2::zeros(shape);
    pixels.axis_iter_mut(Axis(0)).into_par_iter().enumerate().for_each(|(row, line)| {
        let line = line.into_slice().expect("a new array is in row-major order");
        for (col, pixel) in line.iter_mut().enumerate() {
            *pixel = cell(row, col);
        }
    });
    pixels
}

/// One pixel for each square of `side` cells. `reducer` makes a function, with its own state, for each band of rows.
fn reduced<R: FnMut(Range<usize>, Range<usize>) -> u8>(
    (rows, cols): (usize, usize),
    side: usize,
    reducer: impl Fn() -> R + Sync,
) -> Array2<u8> {
    let mut pixels = Array2::zeros((rows.div_ceil(side), cols.div_ceil(side)));
    pixels.axis_chunks_iter_mut(Axis(0), BAND).into_par_iter().enumerate().for_each(|(band, mut lines)| {
        let mut reduce = reducer();
        for (row, line) in (band * BAND..).zip(lines.rows_mut()) {
            for (col, pixel) in line.into_iter().enumerate() {
                *pixel =
                    reduce(row * side..rows.min((row + 1) * side), col * side..cols.min((col + 1) * side));
            }
        }
    });
    pixels
}

/// One of the categories of each square, such that each category has its true share of the pixels.
///
/// It is error diffusion: a pixel goes to the category, among those in its square, that has so far been drawn least
/// against its cells. Taking the commonest would erase scattered change, and favouring change would enlarge it.
pub(super) fn proportional(
    shape: (usize, usize),
    side: usize,
    categories: &[Category],
    cell: impl Fn(usize, usize) -> u8 + Sync,
) -> Array2<u8> {
    let cell = &cell;
    if side == 1 {
        return each(shape, cell);
    }
    reduced(shape, side, || {
        let mut undrawn = [0_isize; 256];
        for (cells, category) in undrawn.iter_mut().zip(categories) {
            *cells = if category.is_prominent { (side * side) as isize } else { 0 };
        }
        move |rows: Range<usize>, cols: Range<usize>| {
            let mut winner = cell(rows.start, cols.start);
            if rows.clone().all(|row| cols.clone().all(|col| cell(row, col) == winner)) {
                return winner;
            }
            let area = rows.len() * cols.len();
            for row in rows {
                for own in cols.clone().map(|col| cell(row, col)) {
                    undrawn[usize::from(own)] += 1;
                    if undrawn[usize::from(own)] > undrawn[usize::from(winner)] {
                        winner = own;
                    }
                }
            }
            undrawn[usize::from(winner)] -= area as isize;
            winner
        }
    })
}

/// The `level` of the mean of each square's finite values.
pub(super) fn mean(
    shape: (usize, usize),
    side: usize,
    cell: impl Fn(usize, usize) -> f32 + Sync,
    level: impl Fn(f32) -> u8 + Sync,
) -> Array2<u8> {
    if side == 1 {
        return each(shape, |row, col| {
            Some(cell(row, col)).filter(|own| own.is_finite()).map_or(NODATA, &level)
        });
    }
    reduced(shape, side, || {
        |rows: Range<usize>, cols: Range<usize>| {
            let mut sum = 0.0;
            let mut count = 0u32;
            for row in rows {
                for value in cols.clone().map(|col| cell(row, col)).filter(|value| value.is_finite()) {
                    sum += value;
                    count += 1;
                }
            }
            if count == 0 { NODATA } else { level(sum / count as f32) }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    #[test]
    fn one_prominent_cell_is_drawn_where_it_is() {
        let plain = Category::new("", [0; 3]);
        let key = [plain.clone(), plain.prominent()];
        let lone = proportional((600, 600), 6, &key, |row, col| ((row, col) == (7, 599)).into());
        assert_eq!((lone[(1, 99)], lone.mapv(usize::from).sum()), (1, 1));
    }

    #[test]
    fn a_mean_passes_over_nodata() {
        let cells = array![[2.0, f32::NAN, f32::NAN], [4.0, 9.0, f32::NAN]];
        assert_eq!(
            mean(cells.dim(), 2, |row, col| cells[(row, col)], |mean| mean as u8),
            array![[5, NODATA]]
        );
    }

    #[test]
    fn only_very_large_and_long_grids_lose_their_cells() {
        assert_eq!([(1, 1), (4000, 4000), (10_000, 10_000), (1, 9000)].map(finest_side), [1, 1, 3, 2]);
    }
}
