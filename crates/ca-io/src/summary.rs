//! A raster in a few numbers.

use rayon::prelude::*;
use serde::Serialize;

use crate::window::Window;
use crate::{Raster, Result};

/// Enough for a tile of ESA WorldCover, and a few seconds' reading.
const MAX_CELLS: usize = 2_000_000_000;

/// What is read in one band of a raster. Statistics cover valid cells, with scale and offset applied.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Columns.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// Bands in the file.
    pub bands: usize,
    /// The transform in GDAL's order.
    pub transform: [f64; 6],
    /// The EPSG code that the file declares.
    pub epsg: Option<u16>,
    /// The name of the coordinate system.
    pub crs: Option<String>,
    /// The width and height of a cell in the middle row, in metres, unless the position makes no sense.
    pub cell_metres: Option<[f64; 2]>,
    /// The stored value that marks nodata.
    pub nodata: Option<f64>,
    /// The number of cells that have data.
    pub valid: u64,
    /// The lowest value, if any cell is valid.
    pub min: Option<f64>,
    /// The highest value, if any cell is valid.
    pub max: Option<f64>,
    /// The sum of the values.
    pub sum: f64,
}

impl Raster {
    /// The band's header and statistics. It is read a few rows at a time.
    ///
    /// # Errors
    /// If the file is damaged, or has over 2,000,000,000 cells.
    pub fn summary(&self) -> Result<Summary> {
        let place = self.georeference();
        let whole = Window::whole(place.shape());
        let cell_metres = match self.whole() {
            Ok(_) => place.grid().ok().map(|grid| grid.cell_size()),
            Err(_) if whole.cells() <= MAX_CELLS => {
                Some(place.middle_cell()).map(|cell| [cell.width, cell.height])
            }
            Err(too_large) => return Err(too_large),
        };
        let empty = Summary {
            width: whole.cols.len(),
            height: whole.rows.len(),
            bands: self.bands(),
            transform: place.transform(),
            epsg: place.crs().and_then(|crs| crs.epsg()),
            crs: place.crs().map(ToString::to_string),
            cell_metres,
            nodata: self.nodata(),
            valid: 0,
            min: None,
            max: None,
            sum: 0.0,
        };
        let tally = |window: Window| {
            let mut valid = 0;
            let mut min = f64::NAN;
            let mut max = f64::NAN;
            let mut sum = 0.0;
            self.scan(&window, &mut |_, _, values| {
                for &value in values.iter().filter(|value| value.is_finite()) {
                    (valid, min, max, sum) = (valid + 1, min.min(value), max.max(value), sum + value);
                }
                Ok(())
            })?;
            Ok((valid, min, max, sum))
        };
        let parts: Result<Vec<_>> = self.tasks(&whole).into_par_iter().map(tally).collect();
        Ok(parts?.into_iter().filter(|part| part.0 > 0).fold(empty, |all, (valid, min, max, sum)| Summary {
            valid: all.valid + valid,
            min: Some(all.min.map_or(min, |so_far| so_far.min(min))),
            max: Some(all.max.map_or(max, |so_far| so_far.max(max))),
            sum: all.sum + sum,
            ..all
        }))
    }
}
