//! GeoJSON (RFC 7946), with the `crs` member of its earlier edition, which GIS programs still write.

use std::path::Path;

use geojson::{GeoJson, JsonValue};

use super::{Feature, Shape, Vector, VectorOptions};
use crate::{Error, Result, label};

pub(super) fn read(path: &Path, text: &str, options: &VectorOptions, vector: &mut Vector) -> Result<()> {
    let damaged = |cause: geojson::Error| match text.contains("\"esriGeometry") {
        true => {
            Error::unsupported(path, "is Esri JSON, not GeoJSON; convert it: ogr2ogr converted.gpkg FILE")
        }
        false => Error::damaged(path, cause),
    };
    let (members, features) = match text.parse().map_err(damaged)? {
        GeoJson::FeatureCollection(collection) => (collection.foreign_members, collection.features),
        GeoJson::Feature(feature) => (feature.foreign_members.clone(), vec![feature]),
        GeoJson::Geometry(geometry) => (geometry.foreign_members.clone(), vec![geometry.into()]),
    };
    for feature in features {
        let attributes =
            vector.by_field(feature.properties.unwrap_or_default().into_iter().map(|(name, value)| {
                let text = match value {
                    JsonValue::Null => String::new(),
                    JsonValue::String(text) => text,
                    other => label(&other.to_string()),
                };
                (name, text)
            }));
        if feature.geometry.as_ref().is_some_and(|geometry| !is_complete(&geometry.value)) {
            return Err(Error::damaged(path, "a position has fewer than two numbers"));
        }
        let geometry = feature.geometry.map(geo_types::Geometry::try_from).transpose().map_err(damaged)?;
        vector
            .features
            .push(Feature { shapes: geometry.map(Shape::from_geometry).unwrap_or_default(), attributes });
    }
    let declared = members.as_ref().and_then(|members| members.get("crs")?["properties"]["name"].as_str());
    vector.crs = match declared.filter(|_| options.crs.is_none()) {
        Some(name) => Some(name.parse().map_err(|_| {
            Error::unsupported(
                path,
                format!("is in `{name}`, which is not known; set `crs` to its EPSG code"),
            )
        })?),
        None => vector.degrees_if_on_globe(),
    };
    Ok(())
}

/// The conversion to `geo_types` panics on a short position.
fn is_complete(geometry: &geojson::GeometryValue) -> bool {
    use geojson::GeometryValue::*;
    let has_both = |position: &geojson::Position| position.len() >= 2;
    match geometry {
        Point { coordinates } => has_both(coordinates),
        MultiPoint { coordinates } | LineString { coordinates } => coordinates.iter().all(has_both),
        MultiLineString { coordinates } | Polygon { coordinates } => {
            coordinates.iter().flatten().all(has_both)
        }
        MultiPolygon { coordinates } => coordinates.iter().flatten().flatten().all(has_both),
        GeometryCollection { geometries } => geometries.iter().all(|part| is_complete(&part.value)),
    }
}
