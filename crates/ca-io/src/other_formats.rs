//! Formats that only GDAL reads: their names, and how to convert them in a build without it.

use std::path::Path;

use crate::error::{Error, Result};
use crate::raster::Raster;
use crate::sidecar;

/// Each format's extensions and name.
const RASTERS: [(&[&str], &str); 14] = [
    (&["nc", "nc4"], "a NetCDF file"),
    (&["hdf", "h5", "he5", "hdf5"], "an HDF file"),
    (&["adf"], "an Esri grid"),
    (&["bil", "bip", "bsq", "flt"], "an Esri or ENVI binary raster"),
    (&["dat", "envi"], "an ENVI raster"),
    (&["sdat"], "a SAGA grid"),
    (&["grd"], "a grid of R or Surfer"),
    (&["map"], "a PCRaster map"),
    (&["hgt"], "an SRTM tile"),
    (&["jp2"], "a JPEG 2000 file"),
    (&["png", "gif", "bmp", "jpg", "jpeg"], "an image file"),
    (&["grib", "grb", "grib2", "grb2"], "a GRIB file"),
    (&["kea"], "a KEA raster"),
    (&["zarr"], "a Zarr store"),
];
const VECTORS: [(&[&str], &str); 7] = [
    (&["gdb"], "an Esri file geodatabase"),
    (&["fgb"], "a FlatGeobuf file"),
    (&["tab", "mif"], "a MapInfo file"),
    (&["gml"], "a GML file"),
    (&["gpx"], "a GPX file"),
    (&["dxf"], "a DXF drawing"),
    (&["sqlite"], "a SpatiaLite database"),
];
const ARCHIVES: [&str; 5] = ["gz", "tar", "tgz", "7z", "rar"];

fn name(formats: &[(&[&str], &'static str)], path: &Path) -> Option<&'static str> {
    let extension = sidecar::extension(path);
    formats.iter().find(|(extensions, _)| extensions.contains(&extension.as_str())).map(|(_, name)| *name)
}

/// The name of the vector format that `path`'s extension stands for.
pub(crate) fn vector_name(path: &Path) -> Option<&'static str> {
    name(&VECTORS, path)
}

fn raster_name(path: &Path) -> Option<&'static str> {
    let has_header = sidecar::beside(path, "hdr").is_some_and(|header| header != path);
    let is_grid = path.join("hdr.adf").is_file();
    name(&RASTERS, path).or(is_grid.then_some("an Esri grid")).or(has_header.then_some("an ENVI raster"))
}

/// Opens a raster with GDAL, or else says what it is and how to convert it.
pub(crate) fn open_raster(path: &Path, layer: Option<&str>) -> Result<Raster> {
    let extension = sidecar::extension(path);
    let problem = match raster_name(path) {
        #[cfg(feature = "gdal")]
        Some(_) => return crate::gdal::open(path, layer),
        #[cfg(not(feature = "gdal"))]
        Some(name) => {
            let variable = layer.or(["nc", "nc4"].contains(&extension.as_str()).then_some("VARIABLE"));
            let cure = format!("gdal_translate \"{}\" converted.tif", path.display());
            let variable =
                variable.map(|name| format!("; for one of several variables, NETCDF:\"FILE\":{name}"));
            needs_gdal(name, &cure) + &variable.unwrap_or_default()
        }
        None if extension == "zip" || ARCHIVES.contains(&extension.as_str()) => {
            "is an archive; unpack it, and name the raster inside".to_owned()
        }
        None if path.is_dir() => "is a folder; name a file in it, or its tiles as `FOLDER/*.tif`".to_owned(),
        None => "is not a GeoTIFF, VRT, ERDAS, Idrisi or Esri ASCII raster; export it as GeoTIFF".to_owned(),
    };
    Err(Error::unsupported(path, problem))
}

/// Follows a file's name. `format` is its format with an article, and `cure` a command.
#[cfg(not(feature = "gdal"))]
pub(crate) fn needs_gdal(format: &str, cure: &str) -> String {
    format!("is {format}, which needs a build with the feature `gdal`; or convert it: {cure}")
}
