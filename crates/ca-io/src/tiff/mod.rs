//! The TIFF format. No other module knows the crates that parse and write it.

mod header;
mod image;
mod write;

pub(crate) use header::Tiff;
pub(crate) use write::{Sample, write};

const PIXEL_SCALE: u16 = 33550;
const TIE_POINTS: u16 = 33922;
const TRANSFORMATION: u16 = 34264;
const GDAL_METADATA: u16 = 42112;
const GDAL_NODATA: u16 = 42113;

// Sample formats.
const SIGNED: u16 = 2;
const FLOAT: u16 = 3;
