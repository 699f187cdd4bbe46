//! The size of a raster and of its cells on the ground.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2};

use crate::{Error, Result};

/// Where cells vary along a row, it is measured in this many spans.
const SPANS_PER_ROW: usize = 64;

/// A cell's place in row-major order: `row * cols + col`.
pub type Cell = u32;

/// A cell as it lies on the ground: a parallelogram, in metres.
///
/// ```
/// let cell = ca_core::CellShape { width: 30.0, height: 40.0, shear: 30.0 };
/// assert_eq!(cell.area(), 1200.0);
/// assert_eq!(cell.distance(1.0, 0.0), 50.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CellShape {
    /// The step from one column to the next.
    pub width: f64,
    /// The step from one row to the next, at a right angle to the rows.
    pub height: f64,
    /// How far that step also moves along the row, towards later columns. It is 0 for a rectangle.
    pub shear: f64,
}

impl CellShape {
    /// Its area in square metres.
    pub fn area(self) -> f64 {
        self.width * self.height
    }

    /// The metres spanned by a move of so many `rows` down and `cols` to the right, among cells like this.
    #[inline]
    pub fn distance(self, rows: f64, cols: f64) -> f64 {
        ((cols * self.width + rows * self.shear).powi(2) + (rows * self.height).powi(2)).sqrt()
    }

    /// The shape a `share` of the way from this one to `other`.
    #[inline]
    pub fn lerp(self, other: Self, share: f64) -> Self {
        Self {
            width: self.width + (other.width - self.width) * share,
            height: self.height + (other.height - self.height) * share,
            shear: self.shear + (other.shear - self.shear) * share,
        }
    }

    fn zip(self, other: Self, pick: fn(f64, f64) -> f64) -> Self {
        Self {
            width: pick(self.width, other.width),
            height: pick(self.height, other.height),
            shear: pick(self.shear, other.shear),
        }
    }
}

/// The rows and columns that every layer of a study shares, and the shape of each cell on the ground.
///
/// Arrays are indexed `(row, column)` with row 0 in the north. Cells may vary by row, as they do in degrees or
/// on Web Mercator, and also by column, as they do on Mollweide's projection.
///
/// ```
/// let grid = ca_core::Grid::new(200, 300, 30.0, 30.0)?;
/// assert_eq!(grid.cell_count(), 60_000);
/// assert_eq!(grid.area(0, 0..10), 9000.0);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    cols: usize,
    /// The middle cell of each row.
    by_row: Arc<[CellShape]>,
    /// Evenly spaced samples, if cells also vary by column.
    lattice: Option<Arc<Array2<CellShape>>>,
    extent: Option<[f64; 4]>,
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
        let shape = |row: usize| CellShape { width: widths[row], height: cell_height, shear: 0.0 };
        Self::with_shapes(widths.len(), cols, Array2::from_shape_fn((widths.len(), 1), |(row, _)| shape(row)))
    }

    /// A grid whose cells are interpolated bilinearly between `samples`, which are spaced evenly from the first
    /// row and column to the last. One column of samples means that cells vary only by row.
    ///
    /// # Errors
    /// As [`Grid::new`], or if there is no sample.
    ///
    /// ```
    /// use ca_core::{CellShape, Grid};
    ///
    /// let square = |side| CellShape { width: side, height: side, shear: 0.0 };
    /// let grid = Grid::with_shapes(2, 5, ndarray::array![[square(10.0), square(30.0)]])?;
    /// assert_eq!(grid.cell_shape((1, 1)), square(15.0));
    /// # Ok::<(), ca_core::Error>(())
    /// ```
    pub fn with_shapes(rows: usize, cols: usize, samples: Array2<CellShape>) -> Result<Self> {
        check_size(rows, cols)?;
        if samples.is_empty() {
            return Err(Error::setting("cell shapes", "empty", "at least one sample"));
        }
        let mut sizes =
            samples.iter().flat_map(|cell| [cell.width, cell.height, cell.height.hypot(cell.shear)]);
        if let Some(size) = sizes.find(|size| !(size.is_finite() && *size > 0.0)) {
            return Err(Error::setting("cell size", size, "a positive number of metres"));
        }
        let middle = (cols - 1) as f64 / 2.0;
        let by_row = (0..rows).map(|row| interpolate(&samples, (rows, cols), row, middle)).collect();
        Ok(Self { cols, by_row, lattice: (samples.ncols() > 1).then(|| Arc::new(samples)), extent: None })
    }

    /// The same grid, lying within `[west, south, east, north]`, in degrees of longitude and latitude.
    #[must_use]
    pub fn with_extent(self, extent: [f64; 4]) -> Self {
        Self { extent: Some(extent), ..self }
    }

    /// Where it lies on the earth, as [`Grid::with_extent`] takes it, if that is known. Pretrained weights use it to tell
    /// whether they have seen the place.
    pub fn extent(&self) -> Option<[f64; 4]> {
        self.extent
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.by_row.len()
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

    /// The width of the middle cell of `row`, in metres. Rows past the last count as the last.
    pub fn cell_width(&self, row: usize) -> f64 {
        self.row_shape(row).width
    }

    /// The height of the grid's middle cell, in metres.
    pub fn cell_height(&self) -> f64 {
        self.row_shape(self.rows() / 2).height
    }

    /// The width and height of the grid's middle cell, in metres.
    pub fn cell_size(&self) -> [f64; 2] {
        [self.cell_width(self.rows() / 2), self.cell_height()]
    }

    /// The area of the middle cell of `row`, in square metres. To add up land, use [`Grid::area`].
    pub fn cell_area(&self, row: usize) -> f64 {
        self.row_shape(row).area()
    }

    /// The middle cell of `row`. Rows past the last count as the last.
    #[inline]
    pub fn row_shape(&self, row: usize) -> CellShape {
        self.by_row[row.min(self.rows() - 1)]
    }

    /// The cell at `(row, column)`. Rows and columns past the last count as the last.
    #[inline]
    pub fn cell_shape(&self, (row, col): (usize, usize)) -> CellShape {
        self.shape_at(row, col as f64)
    }

    /// The summed area of the cells `cols` of `row`, in square metres.
    #[inline]
    pub fn area(&self, row: usize, cols: Range<usize>) -> f64 {
        self.spans(row, cols).map(|(span, cell)| span.len() as f64 * cell.area()).sum()
    }

    /// Cuts the cells `cols` of `row` into spans whose cells are alike, each with its middle cell. There is one
    /// span unless cells vary by column.
    #[inline]
    pub fn spans(&self, row: usize, cols: Range<usize>) -> impl Iterator<Item = (Range<usize>, CellShape)> {
        let length = if self.lattice.is_some() { self.cols.div_ceil(SPANS_PER_ROW) } else { self.cols };
        let mut start = cols.start;
        std::iter::from_fn(move || {
            let span = start..cols.end.min(start.saturating_add(length));
            start = span.end;
            (!span.is_empty())
                .then(|| (span.clone(), self.shape_at(row, (span.start + span.end - 1) as f64 / 2.0)))
        })
    }

    /// Metres between the centres of two cells, each `(row, column)`, measured with the mean of their shapes.
    #[inline]
    pub fn distance(&self, from: (usize, usize), to: (usize, usize)) -> f64 {
        let mean = self.cell_shape(from).lerp(self.cell_shape(to), 0.5);
        mean.distance(to.0 as f64 - from.0 as f64, to.1 as f64 - from.1 as f64)
    }

    /// The least width, height and shear of any cell, and then the greatest.
    pub fn shape_range(&self) -> [CellShape; 2] {
        let samples = || self.by_row.iter().chain(self.lattice.iter().flat_map(|lattice| lattice.iter()));
        [f64::min, f64::max]
            .map(|pick| samples().fold(self.by_row[0], |extreme, &cell| extreme.zip(cell, pick)))
    }

    #[inline]
    fn shape_at(&self, row: usize, col: f64) -> CellShape {
        match &self.lattice {
            Some(lattice) => interpolate(lattice, self.shape(), row, col),
            None => self.row_shape(row),
        }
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

fn interpolate(samples: &Array2<CellShape>, (rows, cols): (usize, usize), row: usize, col: f64) -> CellShape {
    let between = |position: f64, cells: usize, samples: usize| {
        let last = samples - 1;
        let position = (position * last as f64 / (cells - 1).max(1) as f64).min(last as f64);
        let before = position as usize;
        (before, last.min(before + 1), position - before as f64)
    };
    let (above, below, down) = between(row as f64, rows, samples.nrows());
    let (left, right, across) = between(col, cols, samples.ncols());
    let along = |row: usize| samples[(row, left)].lerp(samples[(row, right)], across);
    along(above).lerp(along(below), down)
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
    fn the_area_of_a_run_is_the_sum_of_its_cells() {
        let square = |side| CellShape { width: side, height: side, shear: 0.0 };
        let grid = Grid::with_shapes(1, 1001, ndarray::array![[square(20.0), square(30.0)]]).unwrap();
        let exact: f64 = (100..900).map(|col| (20.0 + f64::from(col) / 100.0).powi(2)).sum();
        assert!((grid.area(0, 100..900) / exact - 1.0).abs() < 1e-5);
    }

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
