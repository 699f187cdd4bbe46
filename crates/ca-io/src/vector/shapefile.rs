//! Esri shapefiles.

use std::io::Cursor;
use std::path::Path;

use shapefile::dbase::encoding::{DynEncoding, EncodingRs};
use shapefile::dbase::{FieldValue, ReaderBuilder};
use shapefile::record::traits::HasXY;
use shapefile::{PolygonRing, ShapeReader};

use super::shape::FillRule;
use super::{Feature, Shape, Vector, VectorOptions};
use crate::affine::Point;
use crate::{Error, Result, label, sidecar};

pub(super) fn read(path: &Path, options: &VectorOptions, vector: &mut Vector) -> Result<()> {
    let mut load = |path: &Path| {
        vector.files.extend((path != vector.path()).then(|| path.to_owned()));
        std::fs::read(path).map_err(|cause| Error::open(path, cause))
    };
    let [index, table, code_page] = ["shx", "dbf", "cpg"].map(|kind| sidecar::beside(path, kind));
    let geometry = Cursor::new(load(path)?);
    let reader = match index {
        Some(index) => ShapeReader::with_shx(geometry, Cursor::new(load(&index)?)),
        None => ShapeReader::new(geometry),
    };
    let shapes = reader.and_then(ShapeReader::read).map_err(|cause| Error::damaged(path, cause))?;
    let rows = match table {
        Some(table) => {
            let declared = code_page.map(|file| load(&file)).transpose()?;
            let declared = declared.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            let encoding = match &options.encoding {
                Some(name) => Some(encoding(name).ok_or_else(|| {
                    Error::unsupported(
                        path,
                        format!("cannot be read as `{name}`; name an encoding such as GBK"),
                    )
                })?),
                None => declared.as_deref().and_then(encoding),
            };
            read_table(&load(&table)?, encoding, &mut vector.fields)
                .map_err(|cause| Error::damaged(&table, cause))?
        }
        None => vec![Some(Vec::new()); shapes.len()],
    };
    if rows.len() != shapes.len() {
        return Err(Error::damaged(
            path,
            format!("{} shapes have {} rows of attributes", shapes.len(), rows.len()),
        ));
    }
    let features = shapes.iter().zip(rows).filter_map(|(shape, row)| Some((convert(shape), row?)));
    vector.features = features.map(|(shapes, attributes)| Feature { shapes, attributes }).collect();
    vector.crs = sidecar::read_prj(path, &mut vector.files)?;
    Ok(())
}

fn encoding(name: &str) -> Option<DynEncoding> {
    let name = name.trim_start_matches('\u{feff}').trim();
    let by_label = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
    let by_label = by_label.map(|encoding| DynEncoding::from(EncodingRs::from(encoding)));
    by_label.or_else(|| DynEncoding::from_name(name.trim_start_matches("ANSI ")))
}

/// A row for each shape; `None` if it is marked as deleted.
fn read_table(
    bytes: &[u8],
    encoding: Option<DynEncoding>,
    fields: &mut Vec<String>,
) -> Result<Vec<Option<Vec<String>>>, Box<dyn std::error::Error>> {
    let builder =
        encoding.map_or_else(ReaderBuilder::new, |encoding| ReaderBuilder::new().with_encoding(encoding));
    let mut reader = builder.build(Cursor::new(bytes))?;
    fields.extend(reader.fields().iter().map(|field| field.name().to_owned()));
    let header = *reader.header();
    let mut records = reader.iter_records();
    let row = |index: usize| {
        // The reader skips deleted rows, which would pair every later row with the wrong shape.
        let start = usize::from(header.offset_to_first_record) + index * usize::from(header.size_of_record);
        if bytes.get(start) == Some(&b'*') && header.size_of_record > 0 {
            return Ok(None);
        }
        let record = records.next().ok_or("a row is missing")??;
        Ok(Some(fields.iter().map(|field| record.get(field).and_then(text).unwrap_or_default()).collect()))
    };
    (0..header.num_records as usize).map(row).collect()
}

fn text(value: &FieldValue) -> Option<String> {
    match value {
        FieldValue::Character(text) => text.as_deref().map(label),
        FieldValue::Memo(text) => Some(label(text)),
        FieldValue::Numeric(number) => number.map(|number| number.to_string()),
        FieldValue::Float(number) => number.map(|number| number.to_string()),
        FieldValue::Double(number) | FieldValue::Currency(number) => Some(number.to_string()),
        FieldValue::Integer(number) => Some(number.to_string()),
        FieldValue::Logical(truth) => truth.map(|truth| truth.to_string()),
        FieldValue::Date(date) => {
            date.map(|date| format!("{}-{:02}-{:02}", date.year(), date.month(), date.day()))
        }
        FieldValue::DateTime(_) => None,
    }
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
