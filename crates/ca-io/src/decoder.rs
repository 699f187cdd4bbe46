//! What the reader of a raster format provides.

use ndarray::{Array2, ArrayViewMut2};

use crate::error::Result;
use crate::window::Window;

/// Is handed a stretch of a row: the row, the first column and the values, which it may overwrite.
pub(crate) type Take<'a> = &'a mut dyn FnMut(usize, usize, &mut [f64]) -> Result<()>;

/// Reads a band that is stored as a byte for each cell.
pub(crate) struct ByteReader<'a> {
    pub(crate) copy: Box<CopyBytes<'a>>,
    pub(crate) is_signed: bool,
}

impl<'a> ByteReader<'a> {
    pub(crate) fn new(
        is_signed: bool,
        copy: impl Fn(&Window, ArrayViewMut2<'_, u8>) -> Result<()> + Sync + 'a,
    ) -> Self {
        Self { copy: Box::new(copy), is_signed }
    }
}

/// Copies the bytes of a window to an array of its shape, whose rows are contiguous.
type CopyBytes<'a> = dyn Fn(&Window, ArrayViewMut2<'_, u8>) -> Result<()> + Sync + 'a;

/// Writes a stretch of `bytes` that starts at a row and column of the raster to the `cells` of `window`.
pub(crate) fn put_bytes(
    cells: &mut ArrayViewMut2<'_, u8>,
    window: &Window,
    (row, col): (usize, usize),
    bytes: &[u8],
) {
    let line = cells.row_mut(row - window.rows.start).into_slice().expect("rows are contiguous");
    line[col - window.cols.start..][..bytes.len()].copy_from_slice(bytes);
}

/// An open raster's cells, in the order and with the values that they are stored with.
pub(crate) trait Decoder: Send + Sync {
    /// The rows and columns that are decoded together.
    fn block_shape(&self) -> (usize, usize);

    /// Hands `take` each stretch of a row of `window` in `band`, counted from 0. Masked cells are NaN.
    ///
    /// `nodata` is the marker in force. The caller applies it, so only a decoder that overlays files needs it.
    fn scan(&self, band: usize, nodata: Option<f64>, window: &Window, take: Take<'_>) -> Result<()>;

    /// A quicker way to read `band`, if each of its cells is stored as one byte and none is masked.
    fn byte_reader(&self, _band: usize) -> Option<ByteReader<'_>> {
        None
    }

    /// How many files `band` is joined from.
    fn tiles(&self, _band: usize) -> usize {
        1
    }

    /// Which cells of `window` some tile reaches, if there may be any that none does.
    fn footprint(&self, _band: usize, _window: &Window) -> Result<Option<Array2<bool>>> {
        Ok(None)
    }
}
