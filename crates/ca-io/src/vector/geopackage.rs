//! Feature layers of a GeoPackage (OGC 12-128r19).

use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::{Feature, Shape, Vector, VectorOptions, wkb};
use crate::{Crs, Error, Result};

const LAYERS: &str = "SELECT table_name, column_name, organization, organization_coordsys_id, definition
    FROM gpkg_geometry_columns LEFT JOIN gpkg_spatial_ref_sys USING (srs_id) ORDER BY table_name";
const TILES: &str = "SELECT 1 FROM gpkg_tile_matrix_set";

struct Layer {
    table: String,
    geometry_column: String,
    crs: Option<Crs>,
}

pub(super) fn read(path: &Path, options: &VectorOptions, vector: &mut Vector) -> Result<()> {
    let damaged = |cause| Error::damaged(path, cause);
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(damaged)?;
    let layers = list_layers(&database);
    if !layers.as_ref().is_ok_and(|layers| !layers.is_empty())
        && database.query_row(TILES, [], |_| Ok(())).is_ok()
    {
        let cure = format!("gdal_translate \"{}\" converted.tif", path.display());
        return Err(Error::unsupported(path, format!("is a GeoPackage of raster tiles; convert it: {cure}")));
    }
    let layers = layers.map_err(damaged)?;
    let names: Vec<_> = layers.iter().map(|layer| layer.table.as_str()).collect();
    let layer = &layers[options.choose_layer(path, &names)?];
    vector.crs = layer.crs.clone();

    let query = format!("SELECT * FROM \"{}\"", layer.table.replace('"', "\"\""));
    let mut statement = database.prepare(&query).map_err(damaged)?;
    let geometry = statement.column_index(&layer.geometry_column).map_err(damaged)?;
    let columns: Vec<_> = (0..statement.column_count()).filter(|&column| column != geometry).collect();
    for &column in &columns {
        vector.fields.push(statement.column_name(column).map_err(damaged)?.to_owned());
    }
    let mut rows = statement.query([]).map_err(damaged)?;
    while let Some(row) = rows.next().map_err(damaged)? {
        let shapes = match row.get_ref(geometry).map_err(damaged)? {
            ValueRef::Blob(blob) => {
                decode(blob).ok_or_else(|| Error::damaged(path, "a geometry is malformed"))?
            }
            _ => Vec::new(),
        };
        let attributes = columns.iter().map(|&column| row.get_ref(column).map(text));
        vector
            .features
            .push(Feature { shapes, attributes: attributes.collect::<Result<_, _>>().map_err(damaged)? });
    }
    Ok(())
}

fn list_layers(database: &Connection) -> rusqlite::Result<Vec<Layer>> {
    let layer = |row: &rusqlite::Row<'_>| {
        let is_epsg = text(row.get_ref(2)?).eq_ignore_ascii_case("EPSG");
        let by_code = row.get(3).ok().filter(|_| is_epsg).and_then(Crs::from_epsg);
        let wkt = text(row.get_ref(4)?);
        let crs = by_code.or_else(|| Crs::from_wkt(&wkt).filter(|_| !wkt.starts_with("LOCAL_CS")));
        Ok(Layer { table: row.get(0)?, geometry_column: row.get(1)?, crs })
    };
    database.prepare(LAYERS)?.query_map([], layer)?.collect()
}

/// Passes over the GeoPackage header, whose flags give the size of the envelope in it.
fn decode(blob: &[u8]) -> Option<Vec<Shape>> {
    let flags = blob.strip_prefix(b"GP")?.get(1)?;
    let envelope = [0, 32, 48, 48, 64].get(usize::from(flags >> 1 & 7))?;
    wkb::read(blob.get(8 + envelope..)?)
}

fn text(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => number.to_string(),
        ValueRef::Text(bytes) => String::from_utf8_lossy(bytes).trim().to_owned(),
        ValueRef::Null | ValueRef::Blob(_) => String::new(),
    }
}
