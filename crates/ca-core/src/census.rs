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
            let area = grid.cell_area(row);
            for (cell, &class) in (row * grid.cols()..).zip(classes) {
                if class != NODATA && within.as_ref().is_none_or(|within| within[cell]) {
                    let place = (zones.as_ref().map_or(0, |zones| zones[cell].into()), class.into());
                    census.cells[place] += 1;
                    census.square_metres[place] += area;
                }
            }
        }
        Ok(census)
    }
}
