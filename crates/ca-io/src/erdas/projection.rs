//! The coordinate system of an `.img` layer: Esri's WKT if it has that, or else the parameters of USGS's GCTP.

use super::tree::{Fields, Node, named, text};
use crate::byte_file::ByteFile;
use crate::crs::{Crs, Custom, Method, SURVEY_FOOT};
use crate::error::Result;

/// An `Eprj_ProParameters`.
struct Parameters {
    number: u32,
    name: String,
    zone: i32,
    /// Angles are in radians, and lengths in metres.
    values: Vec<f64>,
    axes: [f64; 2],
}

/// `nodes` are the layer's children.
pub(super) fn read(file: &ByteFile, nodes: &[Node]) -> Result<Option<Crs>> {
    if let Some(node) = named(nodes, "ProjectionX") {
        let wkt = node.read(file, |fields| {
            let texts = fields.0.split(|&byte| byte == 0).map(text);
            Some(texts.filter(|text| text.contains("GEOGCS[")).find_map(|text| Crs::from_wkt(&text)))
        })?;
        if wkt.is_some() {
            return Ok(wkt);
        }
    }
    let Some(node) = named(nodes, "Projection") else { return Ok(None) };
    let Parameters { number, name, zone, values, axes } = node.read(file, parameters)?;
    let (datum, to_wgs84) = match named(&node.children(file)?, "Datum") {
        Some(node) => node.read(file, datum)?,
        None => Default::default(),
    };
    let units = nodes.iter().find(|node| node.kind == "Eprj_MapInfo").map(|node| {
        node.read(file, |f| Some((f.text()?, f.pair()?, f.pair()?, f.pair()?, f.text()?).4.to_lowercase()))
    });
    let metres_per_unit = match units.transpose()?.unwrap_or_default().as_str() {
        "feet" | "foot" | "us_survey_feet" | "foot_us" => SURVEY_FOOT,
        "international_feet" => 0.3048,
        "kilometers" => 1000.0,
        _ => 1.0,
    };
    let value = |index: usize| values.get(index).copied().unwrap_or(0.0);
    let degrees = |index: usize| value(index).to_degrees();
    let is_wgs84 = datum.replace(' ', "") == "WGS84";
    let base = Custom {
        origin: [degrees(4), degrees(5)],
        parallels: [degrees(2), degrees(3)],
        false_origin: [value(6), value(7)],
        metres_per_unit: Some(metres_per_unit),
        axes: Some(axes).filter(|axes| axes[0] > 0.0 && axes[1] > 0.0),
        datum,
        to_wgs84,
        ..Custom::default()
    };
    let custom = match number {
        0 if is_wgs84 => return Ok(Crs::from_epsg(4326)),
        0 => base,
        1 if (1..=60).contains(&zone) && is_wgs84 && metres_per_unit == 1.0 => {
            return Ok(Crs::from_epsg(if value(3) < 0.0 { 32_700 } else { 32_600 } + zone as u16));
        }
        1 if (1..=60).contains(&zone) => base.utm(zone as u8, value(3) < 0.0),
        // A positive zone has Esri's number, not the FIPS one.
        2 if zone < 0
            && let Some(crs) = Crs::state_plane(zone.unsigned_abs() as u16, &base.datum, metres_per_unit) =>
        {
            return Ok(Some(crs));
        }
        3 => Custom { method: Method::Albers, ..base },
        4 => Custom { method: Method::LambertConic, ..base },
        5 => Custom { method: Method::Mercator, parallels: [degrees(5); 2], ..base },
        9 => Custom { method: Method::TransverseMercator, scale: Some(value(2)), ..base },
        11 => Custom { method: Method::LambertAzimuthal, ..base },
        16 => Custom { method: Method::Sinusoidal, ..base },
        24 => Custom { method: Method::Robinson, ..base },
        28 => Custom { method: Method::Mollweide, ..base },
        _ => Custom { method: Method::Other(name), ..base },
    };
    Ok(Crs::from_wkt(&custom.wkt()))
}

fn parameters(fields: &mut Fields<'_>) -> Option<Parameters> {
    let is_external = fields.u16()? != 0;
    let number = fields.u32()?;
    let _program = fields.text()?;
    let name = fields.text()?;
    let zone = fields.u32()?.cast_signed();
    let values = fields.numbers()?;
    let (_count, _ellipsoid) = (fields.count()?, fields.text()?);
    let number = if is_external { u32::MAX } else { number };
    Some(Parameters { number, name, zone, values, axes: [fields.f64()?, fields.f64()?] })
}

/// Reads an `Eprj_Datum`: its name, and its Helmert parameters as WKT has them.
fn datum(fields: &mut Fields<'_>) -> Option<(String, Vec<f64>)> {
    let name = fields.text()?;
    let is_parametric = fields.u16()? == 0;
    let values = fields.numbers()?;
    let shift = match values[..] {
        [x, y, z, a, b, c, scale] if is_parametric && values != [0.0; 7] => {
            let [a, b, c] = [a, b, c].map(|radians| -radians.to_degrees() * 3600.0);
            vec![x, y, z, a, b, c, scale * 1e6]
        }
        _ => Vec::new(),
    };
    Some((name, shift))
}
