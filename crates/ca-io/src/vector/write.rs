//! Writing the regions of a raster as polygons in a GeoPackage (OGC 12-128r19).

use std::path::Path;

use ::wkb::Endianness;
use ::wkb::writer::{WriteOptions, write_polygon};
use ca_core::Grid;
use geo_types::{LineString, Polygon};
use ndarray::ArrayView2;

use rusqlite::{Connection, params};

use super::trace::{Corner, Region, regions};
use crate::affine::{Affine, bounds};
use crate::write::draft;
use crate::{Crs, Error, Georeference, Result};

/// The number within the file of a system that has no EPSG code.
const CUSTOM_SYSTEM: i32 = 100_000;
const UNDEFINED_SYSTEM: i32 = -1;

/// An attribute of polygons, with a value for each label from 1 up.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Attribute<'a> {
    /// Whole numbers.
    Integers(Vec<i64>),
    /// Texts, of which some may be null.
    Texts(Vec<Option<&'a str>>),
}

/// Writes a GeoPackage with one `layer`: a polygon for each group of cells that have one label and are joined by
/// their sides. Cells labelled 0 are in none. `labels` is indexed `(row, column)`.
///
/// Polygons follow the cells' sides exactly, in the grid's coordinate system. Each has the named `attributes` of its
/// label, and `hectares`, its area on the ground. The same input gives the same bytes. If writing fails, an earlier file
/// at `path` is left whole.
///
/// ```
/// use ca_io::{Attribute, Georeference, Vector, write_polygons};
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("plots.gpkg");
/// let place = Georeference::new(1, 4, [500_000.0, 100.0, 0.0, 0.0, 0.0, -100.0], "EPSG:32650".parse().ok())?;
/// let uses = Attribute::Texts(vec![Some("farm"), Some("wood")]);
/// write_polygons(&path, "plots", &place, ndarray::array![[2, 2, 0, 1]].view(), &[("use", uses)])?;
///
/// let plots = Vector::open(&path, &Default::default())?;
/// assert_eq!((plots.values("use")?, plots.numbers("hectares")?), (vec!["wood", "farm"], vec![2.0, 1.0]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If `labels` does not fit `place`, two attributes have one name, or the file cannot be written.
pub fn write_polygons(
    path: impl AsRef<Path>,
    layer: &str,
    place: &Georeference,
    labels: ArrayView2<'_, u32>,
    attributes: &[(&str, Attribute<'_>)],
) -> Result<()> {
    let path = path.as_ref();
    let grid = place.grid()?;
    grid.check("the labels", labels.dim())?;
    let file = draft(path).map_err(|cause| Error::write(path, cause))?.into_temp_path();
    let write = || {
        let database = Connection::open(&file)?;
        database.execute_batch(include_str!("geopackage.sql"))?;
        let system = add_layer(&database, layer, place, attributes)?;
        let values = ", ?".repeat(attributes.len());
        let mut insert =
            database.prepare(&format!("INSERT INTO {} VALUES (NULL, ?{values}, ?)", quoted(layer)))?;
        for region in regions(labels) {
            insert.raw_bind_parameter(1, geometry(&region, place.north_up(), system))?;
            let index = region.label as usize - 1;
            for (column, (_, attribute)) in (2_usize..).zip(attributes) {
                match attribute {
                    Attribute::Integers(values) => insert.raw_bind_parameter(column, values.get(index))?,
                    Attribute::Texts(values) => insert.raw_bind_parameter(column, values.get(index))?,
                }
            }
            insert.raw_bind_parameter(attributes.len() + 2, hectares(&region, &grid))?;
            insert.raw_execute()?;
        }
        database.execute_batch("COMMIT")
    };
    write().map_err(|cause| Error::write(path, cause))?;
    file.persist(path).map_err(|cause| Error::write(path, cause.error))
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Makes the layer's table, and gives the number of its coordinate system.
fn add_layer(
    database: &Connection,
    layer: &str,
    place: &Georeference,
    attributes: &[(&str, Attribute<'_>)],
) -> rusqlite::Result<i32> {
    let system = place.crs().map_or(Ok(UNDEFINED_SYSTEM), |crs| add_system(database, crs))?;
    let column = |(name, attribute): &(&str, Attribute<'_>)| {
        format!("{} {}, ", quoted(name), if let Attribute::Texts(_) = attribute { "TEXT" } else { "INTEGER" })
    };
    let columns: String = attributes.iter().map(column).collect();
    database.execute_batch(&format!(
        "CREATE TABLE {} (fid INTEGER PRIMARY KEY NOT NULL, geom POLYGON, {columns}hectares REAL)",
        quoted(layer)
    ))?;
    let [[west, south], [east, north]] =
        bounds(place.corners().into_iter().map(|corner| place.locate(corner)));
    database.execute(
        "INSERT INTO gpkg_contents VALUES (?1, 'features', ?1, '', '1970-01-01T00:00:00.000Z', ?2, ?3, ?4, ?5, ?6)",
        params![layer, west, south, east, north, system],
    )?;
    database.execute(
        "INSERT INTO gpkg_geometry_columns VALUES (?, 'geom', 'POLYGON', ?, 0, 0)",
        params![layer, system],
    )?;
    Ok(system)
}

fn add_system(database: &Connection, crs: &Crs) -> rusqlite::Result<i32> {
    let (organization, code) = crs.epsg().map_or(("NONE", CUSTOM_SYSTEM), |code| ("EPSG", code.into()));
    let (wkt1, wkt2) = match crs.wkt() {
        Some(wkt) if wkt.split('[').next().is_some_and(|keyword| keyword.ends_with("CRS")) => {
            (None, Some(wkt))
        }
        None if crs.epsg().is_none() => return Ok(UNDEFINED_SYSTEM),
        wkt => (wkt, None),
    };
    database.execute(
        "INSERT OR IGNORE INTO gpkg_spatial_ref_sys
         VALUES (?1, ?2, ?3, ?2, IFNULL(?4, 'undefined'), NULL, IFNULL(?5, 'undefined'))",
        params![crs.to_string(), code, organization, wkt1, wkt2],
    )?;
    Ok(code)
}

fn hectares(region: &Region, grid: &Grid) -> f64 {
    region.cells.iter().map(|&cell| grid.cell_shape(cell).area()).sum::<f64>() / 10_000.0
}

/// A GeoPackage header with no envelope, then the polygon as well-known binary.
fn geometry(region: &Region, transform: Affine, system: i32) -> Vec<u8> {
    // Reversed, the outer ring runs anticlockwise, as Simple Features have it.
    let line = |ring: &Vec<Corner>| {
        LineString::from_iter(ring.iter().rev().map(|corner| transform.apply(corner.map(|own| own as f64))))
    };
    let polygon = Polygon::new(line(&region.rings[0]), region.rings[1..].iter().map(line).collect());
    let mut blob = Vec::with_capacity(256);
    blob.extend(b"GP\0\x01".iter().chain(&system.to_le_bytes()));
    write_polygon(&mut blob, &polygon, &WriteOptions { endianness: Endianness::LittleEndian })
        .expect("a ring has fewer than 2^32 corners, and goes to memory");
    blob
}
