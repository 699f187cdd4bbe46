//! Vectors of any other format, through the system's GDAL.

use std::path::Path;

use gdal::GdalOpenFlags;
use gdal::vector::{FieldValue, LayerAccess};

use super::{Feature, Vector, VectorOptions, wkb};
use crate::crs::Crs;
use crate::error::{Error, Result};

pub(super) fn read(path: &Path, options: &VectorOptions, vector: &mut Vector) -> Result<()> {
    let damaged = |cause| Error::damaged(path, cause);
    let dataset = crate::gdal::dataset(path, path, GdalOpenFlags::GDAL_OF_VECTOR)?;
    let names: Vec<_> = dataset.layers().map(|layer| layer.name()).collect();
    let index = options.choose_layer(path, &Vec::from_iter(names.iter().map(String::as_str)))?;
    let mut layer = dataset.layer(index).map_err(damaged)?;
    vector.files = crate::gdal::files(path);
    vector.crs = layer.spatial_ref().and_then(|system| Crs::from_wkt(&system.to_wkt().ok()?));
    vector.fields = layer.defn().fields().map(|field| field.name()).collect();
    let expected = layer.try_feature_count();
    for feature in layer.features() {
        let bytes = feature.geometry().map(|geometry| geometry.iso_wkb()).transpose().map_err(damaged)?;
        let shapes = bytes.map_or(Some(Vec::new()), |bytes| wkb::read(&bytes));
        let attribute = |field| match feature.field(field) {
            Ok(Some(FieldValue::RealValue(number))) => Ok(number.to_string()),
            _ => feature.field_as_string(field).map(|text| text.unwrap_or_default().trim().to_owned()),
        };
        vector.features.push(Feature {
            shapes: shapes.ok_or_else(|| Error::damaged(path, "a geometry is malformed"))?,
            attributes: (0..vector.fields.len()).map(attribute).collect::<Result<_, _>>().map_err(damaged)?,
        });
    }
    // GDAL ends the features early, with no error, where a file is cut off.
    match expected.filter(|&count| count > vector.features.len() as u64) {
        Some(count) => {
            Err(Error::damaged(path, format!("it has {} of its {count} features", vector.features.len())))
        }
        None => Ok(()),
    }
}
