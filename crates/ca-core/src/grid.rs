//! The size of a raster and of its cells on the ground.

use std::borrow::Cow;
use std::sync::Arc;

use ndarray::ArrayView2;

use crate::{Error, Result};

/// A cell's place in row-major order: `row * cols + col`.
pub type Cell = u32;

/// The rows and columns that every layer of a study shares, and the size of a cell in metres.
///
/// Arrays are indexed `(row, column)` with row 0 in the north. Cell width may vary by row, as it does on a
/// grid in degrees.
///
/// ```
/// let grid = ca_core::Grid::new(200, 300, 30.0, 30.0)?;
/// assert_eq!(grid.cell_count(), 60_000);
/// assert_eq!(grid.cell_area(0), 900.0);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    cols: usize,
    widths: Arc<[f64]>,
    height: f64,
}

impl Grid {
    /// The most cells a grid may have.
    pub const MAX_CELLS: usize = 1_000_000_000;
    /// The most rows, or columns, a grid may have.
    pub const MAX_SIDE: usize = 1_000_000;

    /// A grid whose cells are all `cell_width` by `cell_height` metres.
    ///
    /// # Errors
    /// If the grid is empty or past the limits, or a size is not positive and finite.
    pub fn new(rows: usize, cols: usize, cell_width: f64, cell_height: f64) -> Result<Self> {
        check_size(rows, cols)?;
        Self::with_row_widths(vec![cell_width; rows], cols, cell_height)
    }

    /// A grid with one cell width, in metres, for each row.
    ///
    /// # Errors
    /// As [`Grid::new`].
    pub fn with_row_widths(widths: Vec<f64>, cols: usize, cell_height: f64) -> Result<Self> {
        check_size(widths.len(), cols)?;
        let bad = widths.iter().copied().chain([cell_height]).find(|size| !(size.is_finite() && *size > 0.0));
        match bad {
            Some(size) => Err(Error::setting("cell size", size, "a positive number of metres")),
            None => Ok(Self { cols, widths: widths.into(), height: cell_height }),
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.widths.len()
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// `(rows, columns)`.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows(), self.cols)
    }

    /// Rows times columns.
    pub fn cell_count(&self) -> usize {
        self.rows() * self.cols
    }

    /// The west-east size of a cell in `row`, in metres. Rows past the last count as the last.
    pub fn cell_width(&self, row: usize) -> f64 {
        self.widths[row.min(self.rows() - 1)]
    }

    /// The north-south size of a cell, in metres.
    pub fn cell_height(&self) -> f64 {
        self.height
    }

    /// The width and height of a cell in the middle row, in metres.
    pub fn cell_size(&self) -> [f64; 2] {
        [self.cell_width(self.rows() / 2), self.height]
    }

    /// The area of a cell in `row`, in square metres.
    pub fn cell_area(&self, row: usize) -> f64 {
        self.cell_width(row) * self.height
    }

    /// Checks that an array, called `layer` in the error, has this grid's shape.
    ///
    /// # Errors
    /// [`Error::Shape`] if it does not.
    pub fn check(&self, layer: &str, shape: (usize, usize)) -> Result<()> {
        if shape == self.shape() {
            return Ok(());
        }
        Err(Error::Shape { layer: layer.to_owned(), found: shape, expected: self.shape() })
    }
}

fn check_size(rows: usize, cols: usize) -> Result<()> {
    let sides = 1..=Grid::MAX_SIDE;
    if sides.contains(&rows) && sides.contains(&cols) && rows.saturating_mul(cols) <= Grid::MAX_CELLS {
        return Ok(());
    }
    let limit = format!("1 to {} cells a side and at most {} in all", Grid::MAX_SIDE, Grid::MAX_CELLS);
    Err(Error::setting("grid", format!("{rows} rows by {cols} columns"), limit))
}

/// An array's values in row-major order, so that a [`Cell`] indexes them. Borrows when it can.
pub fn row_major<T: Clone>(array: ArrayView2<'_, T>) -> Cow<'_, [T]> {
    array.to_slice().map_or_else(|| array.iter().cloned().collect(), Cow::Borrowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn absurd_grids_are_refused() {
        assert!(Grid::new(0, 5, 1.0, 1.0).is_err());
        assert!(Grid::new(usize::MAX, usize::MAX, 1.0, 1.0).is_err());
        assert!(Grid::new(50_000, 50_000, 1.0, 1.0).is_err());
        assert!(Grid::new(5, 5, f64::NAN, 1.0).unwrap_err().to_string().contains("NaN"));
    }

    #[test]
    fn a_transposed_view_is_read_row_by_row() {
        assert_eq!(*row_major(ndarray::array![[1, 2], [3, 4]].t()), [1, 3, 2, 4]);
    }
}
