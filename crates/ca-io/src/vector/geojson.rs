//! GeoJSON (RFC 7946), with the `crs` member of its earlier edition, which GIS programs still write.

use std::collections::HashMap;
use std::path::Path;

use geojson::{GeoJson, JsonValue};

use super::{Feature, Shape, Vector, VectorOptions};
use crate::{Crs, Error, Result, label, sidecar};

pub(super) fn read(path: &Path, options: &VectorOptions, vector: &mut Vector) -> Result<()> {
    let damaged = |cause: geojson::Error| Error::damaged(path, cause);
    let (members, features) = match sidecar::read_lossy(path)?.parse().map_err(damaged)? {
        GeoJson::FeatureCollection(collection) => (collection.foreign_members, collection.features),
        GeoJson::Feature(feature) => (feature.foreign_members.clone(), vec![feature]),
        GeoJson::Geometry(geometry) => (geometry.foreign_members.clone(), vec![geometry.into()]),
    };
    let mut columns = HashMap::new();
    for feature in features {
        let mut attributes = Vec::new();
        for (name, value) in feature.properties.unwrap_or_default() {
            let column = *columns.entry(name).or_insert_with_key(|name| {
                vector.fields.push(name.clone());
                vector.fields.len() - 1
            });
            attributes.resize(attributes.len().max(column + 1), String::new());
            attributes[column] = match value {
                JsonValue::Null => String::new(),
                JsonValue::String(text) => label(&text),
                other => label(&other.to_string()),
            };
        }
        if feature.geometry.as_ref().is_some_and(|geometry| !is_complete(&geometry.value)) {
            return Err(Error::damaged(path, "a position has fewer than two numbers"));
        }
        let geometry = feature.geometry.map(geo_types::Geometry::try_from).transpose().map_err(damaged)?;
        vector
            .features
            .push(Feature { shapes: geometry.map(Shape::from_geometry).unwrap_or_default(), attributes });
    }
    let declared = members.as_ref().and_then(|members| members.get("crs")?["properties"]["name"].as_str());
    let on_globe = vector.shapes().flat_map(Shape::points).all(|[x, y]| x.abs() <= 360.0 && y.abs() <= 90.0);
    vector.crs = match declared.filter(|_| options.crs.is_none()) {
        Some(name) => Some(name.parse().map_err(|_| {
            Error::unsupported(
                path,
                format!("is in `{name}`, which is not known; set `crs` to its EPSG code"),
            )
        })?),
        None => on_globe.then(|| Crs::from_epsg(4326)).flatten(),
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
