//! Esri shapefiles.

use std::io::Cursor;
use std::path::Path;

use shapefile::record::traits::HasXY;
use shapefile::{PolygonRing, ShapeReader};

use super::shape::FillRule;
use super::{Feature, Shape, Vector, VectorOptions};
use crate::affine::Point;
use crate::crs::Crs;
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::{dbase, sidecar};

/// The extensions of a shapefile's parts.
pub(super) const PARTS: [&str; 5] = ["shp", "shx", "dbf", "cpg", "prj"];

pub(super) fn read(path: &Path, options: &VectorOptions, vector: &mut Vector) -> Result<()> {
    let mut parts = [const { None }; 5];
    parts[0] = Some(sidecar::read_bytes(path)?);
    for (part, extension) in parts.iter_mut().zip(PARTS).skip(1) {
        let Some(file) = sidecar::beside(path, extension) else { continue };
        *part = Some(sidecar::read_bytes(&file)?);
        vector.files.push(file);
    }
    parse(path, parts, options, vector)
}

/// `parts` are the contents of the [`PARTS`] that there are.
pub(super) fn parse(
    path: &Path,
    parts: [Option<Vec<u8>>; 5],
    options: &VectorOptions,
    vector: &mut Vector,
) -> Result<()> {
    let [geometry, index, table, code_page, prj] = parts;
    let geometry = Cursor::new(geometry.unwrap_or_default());
    let reader = match index {
        Some(index) => ShapeReader::with_shx(geometry, Cursor::new(index)),
        None => ShapeReader::new(geometry),
    };
    let shapes = reader.and_then(ShapeReader::read).map_err(|cause| Error::damaged(path, cause))?;
    let mut rows = vec![Some(Vec::new()); shapes.len()];
    if let Some(bytes) = table {
        let requested = Encoding::requested(path, options.encoding.as_deref())?;
        let table = dbase::read(path, &bytes, code_page.as_deref(), requested)?;
        vector.fields = table.fields;
        rows = table.rows;
    }
    if rows.len() != shapes.len() {
        return Err(Error::damaged(
            path,
            format!("{} shapes have {} rows of attributes", shapes.len(), rows.len()),
        ));
    }
    let features = shapes.iter().zip(rows).filter_map(|(shape, row)| Some((convert(shape), row?)));
    vector.features = features.map(|(shapes, attributes)| Feature { shapes, attributes }).collect();
    vector.crs = prj.and_then(|bytes| Crs::from_prj(&Encoding::UTF_8.decode(&bytes)));
    Ok(())
}

fn convert(shape: &shapefile::Shape) -> Vec<Shape> {
    use shapefile::Shape as Stored;
    fn path<P: HasXY>(points: &[P]) -> Vec<Point> {
        points.iter().map(|point| [point.x(), point.y()]).collect()
    }
    fn points<P: HasXY>(points: &[P]) -> Vec<Shape> {
        path(points).into_iter().map(Shape::Point).collect()
    }
    fn lines<P: HasXY>(parts: &[Vec<P>]) -> Vec<Shape> {
        parts.iter().map(|part| Shape::Line(path(part))).collect()
    }
    fn polygon<P: HasXY>(rings: &[PolygonRing<P>]) -> Vec<Shape> {
        vec![Shape::Polygon(rings.iter().map(|ring| path(ring.points())).collect(), FillRule::NonZero)]
    }
    match shape {
        Stored::NullShape => Vec::new(),
        Stored::Point(point) => points(&[*point]),
        Stored::PointM(point) => points(&[*point]),
        Stored::PointZ(point) => points(&[*point]),
        Stored::Multipoint(shape) => points(shape.points()),
        Stored::MultipointM(shape) => points(shape.points()),
        Stored::MultipointZ(shape) => points(shape.points()),
        Stored::Polyline(shape) => lines(shape.parts()),
        Stored::PolylineM(shape) => lines(shape.parts()),
        Stored::PolylineZ(shape) => lines(shape.parts()),
        Stored::Polygon(shape) => polygon(shape.rings()),
        Stored::PolygonM(shape) => polygon(shape.rings()),
        Stored::PolygonZ(shape) => polygon(shape.rings()),
        Stored::Multipatch(shape) => shape
            .patches()
            .iter()
            .map(|p| Shape::Polygon(vec![path(p.points())], FillRule::EvenOdd))
            .collect(),
    }
}
