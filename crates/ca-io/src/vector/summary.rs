//! A vector in a few numbers.

use serde::Serialize;

use super::{Shape, Vector};
use crate::affine::bounds;
use crate::crs::Crs;

/// What is read in a vector.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct VectorSummary {
    /// The number of features.
    pub features: usize,
    /// The names of the attributes.
    pub fields: Vec<String>,
    /// The EPSG code that the file declares.
    pub epsg: Option<u16>,
    /// The name of the coordinate system.
    pub crs: Option<String>,
    /// `[west, south, east, north]` in that system, if any feature has a geometry.
    pub bounds: Option<[f64; 4]>,
}

impl Vector {
    /// Its number of features, fields, coordinate system and bounds.
    pub fn summary(&self) -> VectorSummary {
        let [[west, south], [east, north]] = bounds(self.shapes().flat_map(Shape::points).copied());
        VectorSummary {
            features: self.features.len(),
            fields: self.fields.clone(),
            epsg: self.crs.as_ref().and_then(Crs::epsg),
            crs: self.crs.as_ref().map(Crs::to_string),
            bounds: (west <= east).then_some([west, south, east, north]),
        }
    }
}
