//! The keyword `.prj` of Arc/Info, which ArcGIS still writes beside an ASCII grid.

use super::custom::{Custom, Method};
use super::system::Crs;
use super::{SURVEY_FOOT, state_plane};

impl Crs {
    /// The system in a `.prj` file, which holds WKT or keywords.
    pub(crate) fn from_prj(text: &str) -> Option<Self> {
        Self::from_wkt(text).or_else(|| from_keywords(text))
    }

    /// A State Plane zone by its FIPS number. A unit other than metres or international feet is taken for survey feet.
    pub(crate) fn state_plane(fips: u16, datum: &str, metres_per_unit: f64) -> Option<Self> {
        let unit = match metres_per_unit {
            1.0 => 9001,
            0.3048 => 9002,
            _ => 9003,
        };
        Self::from_epsg_in_unit(state_plane::by_zone(fips, datum.contains("27"))?, Some(unit))
    }
}

fn from_keywords(text: &str) -> Option<Crs> {
    let text = text.to_uppercase();
    let (keywords, parameters) = text.split_once("PARAMETERS").unwrap_or((&text, ""));
    let value = |key: &str| {
        keywords.lines().find_map(|line| line.trim().strip_prefix(key)?.split_whitespace().next())
    };
    let number = |key: &str| value(key)?.parse::<f64>().ok();
    let metres_per_unit = match value("UNITS") {
        Some("FEET") => SURVEY_FOOT,
        _ => number("UNITS").map_or(1.0, f64::recip),
    };
    let datum = value("DATUM").filter(|datum| !["NONE", "USER_DEFINED"].contains(datum)).unwrap_or_default();
    let base = Custom {
        datum: datum.to_owned(),
        axes: value("SPHEROID").and_then(spheroid),
        metres_per_unit: Some(metres_per_unit),
        ..Custom::default()
    };
    let parameters: Vec<_> = parameters.lines().skip(1).filter_map(parameter).collect();
    let name = value("PROJECTION")?;
    let custom = match (name, &parameters[..]) {
        ("GEOGRAPHIC", _) => base,
        ("UTM", _) if number("ZONE").is_some() => {
            let zone = number("ZONE")?;
            base.utm(zone.abs() as u8, zone < 0.0 || number("YSHIFT") == Some(10_000_000.0))
        }
        ("ALBERS" | "LAMBERT", &[first, second, lon, lat, x, y]) => {
            let method = if name == "ALBERS" { Method::Albers } else { Method::LambertConic };
            Custom { method, origin: [lon, lat], parallels: [first, second], false_origin: [x, y], ..base }
        }
        ("TRANSVERSE", &[scale, lon, lat, x, y]) => Custom {
            method: Method::TransverseMercator,
            origin: [lon, lat],
            scale: Some(scale),
            false_origin: [x, y],
            ..base
        },
        ("MERCATOR", &[lon, parallel, x, y]) => Custom {
            method: Method::Mercator,
            origin: [lon, 0.0],
            parallels: [parallel; 2],
            false_origin: [x, y],
            ..base
        },
        ("LAMBERT_AZIMUTHAL", &[.., lon, lat, x, y]) => {
            Custom { method: Method::LambertAzimuthal, origin: [lon, lat], false_origin: [x, y], ..base }
        }
        _ => {
            let zone =
                number("FIPSZONE").and_then(|zone| Crs::state_plane(zone as u16, datum, metres_per_unit));
            if zone.is_some() {
                return zone;
            }
            Custom { method: Method::Other(name.to_owned()), ..base }
        }
    };
    Crs::from_wkt(&custom.wkt())
}

/// A number, or degrees, minutes and seconds, before any comment.
fn parameter(line: &str) -> Option<f64> {
    let words = line.split("/*").next()?.split_whitespace();
    match words.map(|word| word.parse().ok()).collect::<Option<Vec<f64>>>()?[..] {
        [number] => Some(number),
        [degrees, minutes, seconds] => {
            Some((degrees.abs() + minutes / 60.0 + seconds / 3600.0).copysign(degrees))
        }
        _ => None,
    }
}

fn spheroid(name: &str) -> Option<[f64; 2]> {
    let id = match name {
        "KRASOVSKY" | "KRASSOVSKY" | "KRASSOWSKY" => "krass",
        "CLARKE1866" => "clrk66",
        "CLARKE1880" => "clrk80",
        "INT1909" | "INTERNATIONAL1909" => "intl",
        "SPHERE" => return Some([6_370_997.0; 2]),
        other => other,
    };
    Some(
        proj4rs::Proj::from_proj_string(&format!("+proj=longlat +ellps={id}"))
            .ok()?
            .ellipse_parameters()
            .into(),
    )
}
