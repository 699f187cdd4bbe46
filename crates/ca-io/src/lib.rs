//! Rasters and vectors in and out for land-change studies, with no system library.
//!
//! Arrays are indexed `(row, column)` from the north-west. A quantity is `f32` with NaN for nodata; a class map
//! is one byte a cell, an index into a [`Legend`] or [`NODATA`].
//!
//! - **Read** a GeoTIFF, a VRT, an ERDAS or Idrisi raster, an Esri ASCII grid or a set of tiles: [`Raster`], as
//!   quantities, as a [`CodeMap`] or as a [`Summary`]. [`read_maps`] reads class maps to compare.
//! - **Interpret** a published product: [`Product`] for its legend, [`Raster::built_by`] for the year first built,
//!   and [`Raster::at_least`] for a built-up share.
//! - **Place** it: [`Georeference`] and [`Crs`].
//! - **Align** it to another grid: [`Alignment`] and [`Resampling`].
//! - **Rasterise** a shapefile, GeoJSON, GeoPackage, KML or points in a CSV file: [`Vector`] and [`Overlay`].
//! - **Join** figures by district from a CSV file: [`read_statistics`], or [`Table`] and [`Records`], with [`match_labels`].
//! - **Write** a GeoTIFF: [`write_map`] and [`write_bands`]; a VRT of tiles: [`write_vrt`]; or polygons in a
//!   GeoPackage: `write_polygons`.
//!
//! ```
//! use ca_core::{CellShape, Class, Legend, NODATA, Role};
//! use ca_io::{Georeference, Raster, write_map};
//! use ndarray::array;
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("landuse.tif");
//! let transform = [500_000.0, 30.0, 0.0, 3_400_000.0, 0.0, -30.0];
//! let place = Georeference::new(1, 4, transform, Some("EPSG:32650".parse()?))?;
//! let legend = Legend::new([Class::new(0, "farm", Role::Open), Class::new(250, "urban", Role::Urban)])?;
//! write_map(&path, &place, array![[0, 1, 1, NODATA]].view(), &legend)?;
//!
//! let raster = Raster::open(&path)?;
//! assert_eq!(raster.georeference(), &place);
//! assert_eq!(raster.read_codes()?.counts(), [(0, 1), (250, 2)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Cargo features
//!
//! `geopackage`, on by default, lets [`Vector::open`] read GeoPackages and `write_polygons` write them. It bundles
//! SQLite, so turn it off if your program links another version of that.
//!
//! `gdal`, off by default, reads other formats through the system's GDAL, 3.4 or later: NetCDF, HDF, Esri grids,
//! ENVI, geodatabases, FlatGeobuf and more. Reading one replaces GDAL's error handler, so that nothing is printed.

mod affine;
mod align;
mod ascii_grid;
mod built_up;
mod byte_file;
mod checksum;
mod code_map;
mod crs;
mod dbase;
mod decoder;
mod encoding;
mod erdas;
mod error;
#[cfg(feature = "gdal")]
mod gdal;
mod georeference;
mod ground;
mod idrisi;
mod map_set;
mod metadata;
mod mosaic;
mod open;
mod other_formats;
mod product;
mod raster;
mod records;
mod resample;
mod sidecar;
mod statistics;
mod summary;
mod table;
mod text;
mod tiff;
mod tile_index;
mod vector;
mod vrt;
mod window;
mod write;
mod xml;

pub use align::Alignment;
pub use built_up::YearCoding;
pub use ca_core::{Class, Grid, Legend, NODATA, Role, ndarray};
pub use checksum::sha256;
pub use code_map::CodeMap;
pub use crs::Crs;
pub use error::{Error, Result};
pub use georeference::Georeference;
pub use map_set::{MapSet, read_maps};
pub use product::Product;
pub use raster::Raster;
pub use records::Records;
pub use resample::Resampling;
pub use statistics::{Statistics, read_statistics};
pub use summary::Summary;
pub use table::Table;
pub use text::{label, match_labels, read_text};
pub use tile_index::write_vrt;
#[cfg(feature = "geopackage")]
pub use vector::{Attribute, write_polygons};
pub use vector::{Overlay, Vector, VectorOptions, VectorSummary};
pub use write::{write_atomically, write_bands, write_map};
