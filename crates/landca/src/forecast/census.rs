//! Land counted by zone and class.

use ca_core::{Landscape, NODATA, Zones};
use ndarray::Array2;

/// Both tables are `[zones, classes]`, with one zone if there are none.
pub(crate) struct Census {
    pub(crate) cells: Array2<u64>,
    pub(crate) square_metres: Array2<f64>,
}

impl Census {
    /// Counts the cells with data for which `counts((row, column))` holds.
    pub(crate) fn take(
        land: &Landscape,
        zones: Option<&Zones>,
        counts: impl Fn((usize, usize)) -> bool,
    ) -> Self {
        let shape = (zones.map_or(1, |zones| zones.names().len()), land.legend().classes().len());
        let mut census = Self { cells: Array2::zeros(shape), square_metres: Array2::zeros(shape) };
        let zones = zones.map(Zones::cells);
        for (row, classes) in land.map().rows().into_iter().enumerate() {
            let area = land.grid().cell_area(row);
            for (col, &class) in classes.iter().enumerate() {
                if class != NODATA && counts((row, col)) {
                    let place = (zones.map_or(0, |zones| zones[(row, col)].into()), class.into());
                    census.cells[place] += 1;
                    census.square_metres[place] += area;
                }
            }
        }
        census
    }

    /// The cells and the square metres of `classes` in a zone.
    pub(crate) fn of(&self, zone: usize, classes: impl IntoIterator<Item = u8>) -> (u64, f64) {
        classes.into_iter().map(|class| (zone, usize::from(class))).fold((0, 0.0), |(cells, area), place| {
            (cells + self.cells[place], area + self.square_metres[place])
        })
    }
}
