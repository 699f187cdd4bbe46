//! A VRT that shows tiles as one raster.

use std::path::Path;

use ca_core::Legend;

use crate::write::{class_elements, element, escape, write_atomically};
use crate::{Error, Georeference, Raster, Result};

/// Writes a VRT of the grid `place` from one-band `tiles`. They are either maps that [`write_map`](crate::write_map)
/// wrote with this `legend`, or quantities from [`write_bands`](crate::write_bands). Their paths are relative to the
/// VRT's folder.
///
/// # Errors
/// If a tile cannot be opened or is not on the grid, or the file cannot be written.
pub fn write_vrt(path: &Path, place: &Georeference, tiles: &[String], legend: Option<&Legend>) -> Result<()> {
    let mut band = legend.and_then(class_elements).unwrap_or_default();
    let mut nodata = f64::NAN;
    for name in tiles {
        let tile = Raster::open(path.with_file_name(name))?;
        let [left, top] = place
            .offset_of(tile.georeference())
            .ok_or_else(|| Error::misaligned(tile.path(), "is not on the grid of its mosaic".to_owned()))?;
        let (rows, cols) = tile.georeference().shape();
        let size = format!(r#"xSize="{cols}" ySize="{rows}""#);
        let source = format!(
            r#"<SourceFilename relativeToVRT="1">{}</SourceFilename><SourceBand>1</SourceBand><SrcRect xOff="0" yOff="0" {size}/><DstRect xOff="{left}" yOff="{top}" {size}/>"#,
            escape(name)
        );
        band += &element("SimpleSource", &source);
        nodata = tile.nodata().unwrap_or(f64::NAN);
    }
    // Maps are written with a nodata value near the end of their type's range.
    let types = [
        (0.0, 255.0, "Byte"),
        (0.0, 65_535.0, "UInt16"),
        (-32_768.0, 0.0, "Int16"),
        (-2_147_483_648.0, 0.0, "Int32"),
        (0.0, f64::MAX, "UInt32"),
        (f64::MIN, 0.0, "Int64"),
    ];
    let kind = types
        .iter()
        .find(|(least, most, _)| (least..=most).contains(&&nodata))
        .map_or("Float32", |own| own.2);
    let (rows, cols) = place.shape();
    let text = [
        format!("<VRTDataset rasterXSize=\"{cols}\" rasterYSize=\"{rows}\">\n"),
        place.crs().and_then(|crs| crs.wkt()).map_or(String::new(), |wkt| element("SRS", &escape(&wkt))),
        element("GeoTransform", &place.north_up().0.map(|term| term.to_string()).join(", ")),
        format!("<VRTRasterBand dataType=\"{kind}\" band=\"1\">\n"),
        element("NoDataValue", &nodata.to_string()),
        band,
        "</VRTRasterBand>\n</VRTDataset>\n".to_owned(),
    ];
    write_atomically(path, text.concat().as_bytes()).map_err(|cause| Error::write(path, cause))
}
