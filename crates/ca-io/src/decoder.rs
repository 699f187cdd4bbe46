//! What the reader of a raster format provides.

use ndarray::Array2;

use crate::error::Result;
use crate::window::Window;

/// Is handed a stretch of a row: the row, the first column and the values, which it may overwrite.
pub(crate) type Take<'a> = &'a mut dyn FnMut(usize, usize, &mut [f64]) -> Result<()>;

/// An open raster's cells, in the order and with the values that they are stored with.
pub(crate) trait Decoder: Send + Sync {
    /// The rows and columns that are decoded together.
    fn block_shape(&self) -> (usize, usize);

    /// Hands `take` each stretch of a row of `window` in `band`, counted from 0. Masked cells are NaN.
    ///
    /// `nodata` is the marker in force. The caller applies it, so only a decoder that overlays files needs it.
    fn scan(&self, band: usize, nodata: Option<f64>, window: &Window, take: Take<'_>) -> Result<()>;

    /// How many files `band` is joined from.
    fn tiles(&self, _band: usize) -> usize {
        1
    }

    /// Which cells of `window` some tile reaches, if there may be any that none does.
    fn footprint(&self, _band: usize, _window: &Window) -> Result<Option<Array2<bool>>> {
        Ok(None)
    }
}
