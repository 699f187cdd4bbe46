//! Land counted by zone and class.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::demand::count_classes;
use crate::{Landscape, Result, Zones, row_major};

/// The bands of rows that are counted side by side.
const BANDS: usize = 16;

/// Land counted by zone and class. Both tables are `[zones, classes]`, with one zone if there are none.
///
/// ```
/// let land = ca_core::synthetic_city(64, 1)?.landscape(2000)?;
/// let census = ca_core::Census::take(&land, None, None)?;
/// assert_eq!((census.cells.sum(), census.square_metres.sum()), (4096, 4096.0 * 900.0));
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Census {
    /// The number of cells.
    pub cells: Array2<u64>,
    /// Their area on the ground.
    pub square_metres: Array2<f64>,
}

impl Census {
    /// Counts the cells that have data and, if a mask is given, are `within` it.
    ///
    /// # Errors
    /// If the zones or the mask do not fit the grid.
    pub fn take(
        land: &Landscape,
        zones: Option<&Zones>,
        within: Option<ArrayView2<'_, bool>>,
    ) -> Result<Self> {
        let grid = land.grid();
        zones.map(|zones| grid.check("the zones", zones.cells().dim())).transpose()?;
        within.map(|mask| grid.check("the protected area", mask.dim())).transpose()?;
        let shape = (zones.map_or(1, |zones| zones.names().len()), land.legend().classes().len());
        let map = row_major(land.map());
        let zones = zones.map(|zones| row_major(zones.cells()));
        let within = within.map(row_major);
        let count_rows = |rows: Range<usize>| {
            let mut census = Self::empty(shape);
            for row in rows {
                for (span, cell) in grid.spans(row, 0..grid.cols()) {
                    let mut cells = row * grid.cols() + span.start..row * grid.cols() + span.end;
                    while !cells.is_empty() {
                        let (length, zone) = leading_run(zones.as_deref(), cells.clone(), 0);
                        let mut part = cells.start..cells.start + length;
                        cells.start = part.end;
                        while !part.is_empty() {
                            let (length, is_within) = leading_run(within.as_deref(), part.clone(), true);
                            if is_within {
                                census.add(zone.into(), &map[part.start..][..length], cell.area());
                            }
                            part.start += length;
                        }
                    }
                }
            }
            census
        };
        let rows = grid.rows().div_ceil(BANDS);
        let bands = (0..BANDS)
            .into_par_iter()
            .map(|band| count_rows(band * rows..grid.rows().min((band + 1) * rows)));
        // They are added in their own order, so that the sums do not depend on the threads.
        Ok(bands.collect::<Vec<_>>().into_iter().fold(Self::empty(shape), |sum, band| Self {
            cells: sum.cells + band.cells,
            square_metres: sum.square_metres + band.square_metres,
        }))
    }

    /// A census of zeros, whose tables have this `shape`: `(zones, classes)`.
    pub fn empty(shape: (usize, usize)) -> Self {
        Self { cells: Array2::zeros(shape), square_metres: Array2::zeros(shape) }
    }

    /// Counts cells of these `classes`, which each have this `area`.
    fn add(&mut self, zone: usize, classes: &[u8], area: f64) {
        count_classes(classes, self.cells.ncols(), |class, cells| {
            self.cells[(zone, class)] += cells;
            self.square_metres[(zone, class)] += cells as f64 * area;
        });
    }
}

/// How many of `cells`, from the first, have one value in `layer`, and that value. With no layer all have the `usual` one.
fn leading_run<T: Copy + PartialEq>(layer: Option<&[T]>, cells: Range<usize>, usual: T) -> (usize, T) {
    let Some(layer) = layer else { return (cells.len(), usual) };
    let first = layer[cells.start];
    (layer[cells].iter().take_while(|&&value| value == first).count(), first)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::{CellShape, Class, Grid, History, Legend, Role};

    #[test]
    fn equals_a_count_of_each_cell() {
        let land = crate::synthetic_city(300, 1).unwrap().landscape(2000).unwrap();
        let layer = Array2::from_shape_fn((300, 300), |(row, col)| u16::from(row > col));
        let zones = Zones::new(vec!["a".into(), "b".into()], layer.clone()).unwrap();
        let within = Array2::from_shape_fn((300, 300), |(row, col)| (row * col) % 290 > row / 10);
        let mut slow = Array2::<u64>::zeros((2, 4));
        for (place, &class) in land.map().indexed_iter().filter(|(place, _)| within[*place]) {
            slow[(usize::from(layer[place]), usize::from(class))] += 1;
        }
        assert_eq!(Census::take(&land, Some(&zones), Some(within.view())).unwrap().cells, slow);
    }

    #[test]
    fn each_cell_counts_with_its_own_area() {
        let square = |side| CellShape { width: side, height: side, shear: 0.0 };
        let grid = Grid::with_shapes(1, 3, array![[square(10.0), square(30.0)]]).unwrap();
        let legend =
            Legend::new([Class::new(0, "farm", Role::Open), Class::new(1, "town", Role::Urban)]).unwrap();
        let history = History::new(grid, legend).with_map(2000, array![[0, 0, 1]]).unwrap();
        let census = Census::take(&history.landscape(2000).unwrap(), None, None).unwrap();
        assert_eq!(census.square_metres, array![[500.0, 900.0]]);
    }
}
