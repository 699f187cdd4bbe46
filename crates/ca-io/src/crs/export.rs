//! A system as well-known text, for formats that cannot hold GeoTIFF's keys.

use super::definition::Definition;
use super::{Crs, Custom, Method, wkt};

impl Crs {
    /// EPSG's WKT 2, the WKT that the file gave, or WKT 1 made from its parameters; `None` if those are unknown.
    pub(crate) fn wkt(&self) -> Option<String> {
        let registered = self.epsg().and_then(|code| epsg_utils::epsg_to_wkt2(code.into()).ok());
        let text = registered.or_else(|| wkt::horizontal(&self.keys().text));
        text.map(str::to_owned).or_else(|| from_parameters(&self.definition))
    }
}

fn from_parameters(definition: &Definition) -> Option<String> {
    let Definition { name, projection, datum, metres_per_unit, .. } = definition;
    let projection = projection.as_ref()?;
    let term = |key: &str| projection.split(' ').find_map(|term| term.strip_prefix('+')?.strip_prefix(key));
    let number = |key: &str| term(key).and_then(|text| text.parse::<f64>().ok());
    let shift = datum.to_wgs84.iter().flat_map(|numbers| numbers.split(','));
    let custom = Custom {
        name: name.replace('"', ""),
        origin: ["lon_0=", "lat_0="].map(|key| number(key).unwrap_or(0.0)),
        parallels: [number("lat_1=").or(number("lat_ts=")), number("lat_2=")].map(|own| own.unwrap_or(0.0)),
        scale: number("k_0=").or(number("k=")),
        false_origin: ["x_0=", "y_0="].map(|key| number(key).unwrap_or(0.0)),
        metres_per_unit: *metres_per_unit,
        datum: datum.name.trim_start_matches("D_").to_owned(),
        axes: Some(datum.axes),
        to_wgs84: shift.filter_map(|own| own.trim().parse().ok()).collect(),
        ..Custom::default()
    };
    let is_plain = term("axis=").is_none() && term("pm=").is_none_or(|meridian| meridian == "0");
    let method = match (term("proj=")?, is_plain) {
        ("utm", true) => return Some(custom.utm(number("zone=")? as u8, term("south").is_some()).wkt()),
        ("longlat", true) => Method::Geographic,
        ("tmerc", true) => Method::TransverseMercator,
        ("aea", true) => Method::Albers,
        ("lcc", true) if term("lat_2=").is_some() => Method::LambertConic,
        ("laea", true) => Method::LambertAzimuthal,
        ("sinu", true) => Method::Sinusoidal,
        // GDAL, and so QGIS, reads any other from its PROJ string.
        (method, _) => {
            let shift = datum.to_wgs84.as_ref().map_or(String::new(), |own| format!(" +towgs84={own}"));
            let unit = metres_per_unit.map_or(String::new(), |metres| format!(" +to_meter={metres}"));
            let method =
                if metres_per_unit.is_some() { Method::Other(method.to_owned()) } else { Method::Geographic };
            let wkt = Custom { method, ..custom }.wkt();
            return Some(format!(
                "{},EXTENSION[\"PROJ4\",\"{projection}{shift}{unit}\"]]",
                wkt.strip_suffix(']')?
            ));
        }
    };
    Some(Custom { method, ..custom }.wkt())
}
