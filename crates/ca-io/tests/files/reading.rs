//! Rasters as GIS programs save them, against GDAL's account of each.

use std::path::Path;

use ca_io::Raster;
use ndarray::Axis;
use serde_json::Value;

use crate::shared;

fn compare(path: &Path, gdal: &Value) -> Result<(), Box<dyn std::error::Error>> {
    let raster = Raster::open(path)?;
    let (summary, mut values) = (raster.summary()?, raster.read()?);
    let number = |value: &Value| value.as_f64().unwrap();
    let (band, scale, offset) = (&gdal["band1"], number(&gdal["scale"]), number(&gdal["offset"]));
    if raster.georeference().is_located() && summary.transform[5] > 0.0 {
        values.invert_axis(Axis(0));
    }
    let weighted = values.iter().enumerate().filter(|(_, value)| !value.is_nan());
    let checksum =
        weighted.map(|(cell, &value)| (f64::from(value) - offset) / scale * (1 + cell % 97) as f64);
    let mut pairs = vec![
        ("width", summary.width as f64, number(&gdal["width"])),
        ("height", summary.height as f64, number(&gdal["height"])),
        ("bands", summary.bands as f64, number(&gdal["bands"])),
        ("epsg", summary.epsg.map_or(0.0, f64::from), gdal["epsg"].as_f64().unwrap_or(0.0)),
        ("valid", summary.valid as f64, number(&band["valid"])),
        ("min", summary.min.unwrap(), number(&band["min"]) * scale + offset),
        ("max", summary.max.unwrap(), number(&band["max"]) * scale + offset),
        ("sum", summary.sum, number(&band["sum"]) * scale + offset * summary.valid as f64),
        ("checksum", checksum.sum(), number(&band["checksum"])),
    ];
    pairs.extend(
        (0..6).map(|index| ("transform", summary.transform[index], number(&gdal["transform"][index]))),
    );
    for (name, found, expected) in pairs {
        let tolerance = if name == "checksum" { 1e-7 } else { 1e-11 };
        if (found - expected).abs() > tolerance * expected.abs() {
            return Err(format!("{name} is {found}, not {expected}").into());
        }
    }
    if gdal["has_crs"] == true && summary.crs.is_none() {
        return Err("the coordinate system is lost".into());
    }
    Ok(())
}

#[test]
fn every_raster_is_read_as_gdal_reads_it() {
    let mut faults = Vec::new();
    for folder in ["rasters/public", "rasters/variants"].into_iter().filter_map(shared) {
        let expected: Value =
            serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        for (name, gdal) in expected.as_object().unwrap() {
            let refusal = [("JPEG", "lossy JPEG"), ("tie_points", "control points")];
            let refusal = refusal.into_iter().find(|(part, _)| name.contains(part));
            match (compare(&folder.join(name), gdal), refusal) {
                (Err(error), Some((_, cause))) if error.to_string().contains(cause) => {}
                (Err(error), _) => faults.push(format!("{name}: {error}")),
                (Ok(()), _) => {}
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn one_map_saved_in_many_ways_is_one_map() {
    let Some(folder) = shared("rasters/variants") else { return };
    let names =
        ["none_strips", "south_up", "i64", "f32", "palette_nbits4", "no_georef", "alpha_band", "sparse"];
    let set = ca_io::read_maps(&names.map(|name| folder.join(format!("lu_{name}.tif")))).unwrap();
    assert_eq!(set.legend.classes().len(), 6);
    assert!(set.maps.iter().all(|map| map == set.maps[0]));
}
