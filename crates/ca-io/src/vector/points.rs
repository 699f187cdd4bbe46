//! Points in a CSV file, with their coordinates in two columns.

use std::path::Path;

use super::{Feature, Shape, Vector, VectorOptions};
use crate::error::{Error, Result};
use crate::sidecar;
use crate::table::{Rows, Table, position};

/// The headings of the two columns, likeliest first.
const HEADINGS: [[&str; 2]; 11] = [
    ["longitude", "latitude"],
    ["lon", "lat"],
    ["lng", "lat"],
    ["long", "lat"],
    ["stop_lon", "stop_lat"],
    ["longitud", "latitud"],
    ["经度", "纬度"],
    ["x", "y"],
    ["point_x", "point_y"],
    ["xcoord", "ycoord"],
    ["easting", "northing"],
];

pub(super) fn read(path: &Path, options: &VectorOptions, vector: &mut Vector) -> Result<()> {
    let table = Table::open(path, options.encoding.as_deref())?;
    let found =
        table.rows(|row| HEADINGS.iter().find_map(|[x, y]| Some([position(row, x)?, position(row, y)?])));
    let Rows { found: columns, header, rows, .. } = found.ok_or_else(|| {
        Error::content(
            path,
            "has no columns of coordinates; head them `longitude` and `latitude`, or `x` and `y`",
        )
    })?;
    let is_latitude = header[columns[1]].to_lowercase().contains("lat") && options.crs.is_none();
    vector.fields = header.iter().map(str::to_owned).collect();
    for row in rows {
        let cells = columns.map(|column| row.get(column).unwrap_or_default());
        if cells.iter().all(|cell| ["", "NA"].contains(cell)) {
            continue;
        }
        let refuse = |remedy: &str| {
            let line = row.position().map_or(0, csv::Position::line);
            Err(Error::content(
                path,
                format!("has the point `{}`, `{}` on line {line}; {remedy}", cells[0], cells[1]),
            ))
        };
        let number =
            |cell: &str| cell.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite());
        let [Some(x), Some(y)] = cells.map(number) else { return refuse("write two plain numbers") };
        if is_latitude && y.abs() > 90.0 {
            return refuse("that is no latitude, so swap the two headings or set `crs`");
        }
        let attributes = row.iter().map(str::to_owned).collect();
        vector.features.push(Feature { shapes: vec![Shape::Point([x, y])], attributes });
    }
    vector.crs = sidecar::read_prj(path, &mut vector.files)?.or_else(|| vector.degrees_if_on_globe());
    Ok(())
}
