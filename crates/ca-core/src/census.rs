//! Land counted by zone and class.

use ndarray::{Array2, ArrayView2};

use crate::{Landscape, NODATA, Result, Zones, row_major};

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
    /// The cells.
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
        let mut census = Self { cells: Array2::zeros(shape), square_metres: Array2::zeros(shape) };

        let map = row_major(land.map());
        let zones = zones.map(|zones| row_major(zones.cells()));
        let within = within.map(row_major);
        for (row, classes) in map.chunks(grid.cols()).enumerate() {
            for (span, shape) in grid.spans(row, 0..grid.cols()) {
                let area = shape.area();
                for (cell, &class) in (row * grid.cols() + span.start..).zip(&classes[span]) {
                    if class != NODATA && within.as_ref().is_none_or(|within| within[cell]) {
                        let place = (zones.as_ref().map_or(0, |zones| zones[cell].into()), class.into());
                        census.cells[place] += 1;
                        census.square_metres[place] += area;
                    }
                }
            }
        }
        Ok(census)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::{CellShape, Class, Grid, History, Legend, Role};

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
