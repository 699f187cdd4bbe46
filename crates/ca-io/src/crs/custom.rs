//! Writing as Esri's WKT the systems that older formats give as a list of parameters.

use super::datum::{Datum, WGS84_AXES};
use super::wkt::simplify;

/// A map projection.
#[derive(Clone, Debug, Default)]
pub(crate) enum Method {
    #[default]
    Geographic,
    TransverseMercator,
    Albers,
    LambertConic,
    LambertAzimuthal,
    Mercator,
    Sinusoidal,
    Mollweide,
    Robinson,
    CylindricalEqualArea,
    /// One that cannot be computed, by name.
    Other(String),
}

/// A system by its parameters. Angles are in degrees.
#[derive(Clone, Debug, Default)]
pub(crate) struct Custom {
    /// Empty if it has none.
    pub(crate) name: String,
    pub(crate) method: Method,
    /// The longitude and latitude of the origin.
    pub(crate) origin: [f64; 2],
    pub(crate) parallels: [f64; 2],
    pub(crate) scale: Option<f64>,
    /// The false easting and northing, in metres.
    pub(crate) false_origin: [f64; 2],
    /// Metres if `None`.
    pub(crate) metres_per_unit: Option<f64>,
    /// A name or alias that EPSG may know. Empty if only an ellipsoid is given.
    pub(crate) datum: String,
    /// The ellipsoid's semi-major and semi-minor axes in metres; by default those of the datum, or of WGS 84.
    pub(crate) axes: Option<[f64; 2]>,
    /// Three or seven Helmert parameters, or none.
    pub(crate) to_wgs84: Vec<f64>,
}

impl Custom {
    /// The same on a zone of the Universal Transverse Mercator.
    pub(crate) fn utm(self, zone: u8, south: bool) -> Self {
        Self {
            name: format!("UTM_Zone_{zone}{}", if south { 'S' } else { 'N' }),
            method: Method::TransverseMercator,
            origin: [6.0 * f64::from(zone) - 183.0, 0.0],
            scale: Some(0.9996),
            false_origin: [500_000.0, if south { 10_000_000.0 } else { 0.0 }],
            ..self
        }
    }

    pub(crate) fn wkt(&self) -> String {
        let datum = match simplify(&self.datum).as_str() {
            "" => "Unknown".to_owned(),
            "wgs84" | "wgs1984" => "WGS_1984".to_owned(),
            "nad83" => "North_American_1983".to_owned(),
            "nad27" => "North_American_1927".to_owned(),
            _ => self.datum.replace(|c: char| !c.is_alphanumeric(), "_"),
        };
        let [major, minor] = self.axes.or_else(|| Datum::axes_of(&datum)).unwrap_or(WGS84_AXES);
        let inverse_flattening = if major == minor { 0.0 } else { major / (major - minor) };
        let shift: Vec<_> = self.to_wgs84.iter().map(f64::to_string).collect();
        let shift = if shift.is_empty() { String::new() } else { format!(",TOWGS84[{}]", shift.join(",")) };
        let geographic = format!(
            "GEOGCS[\"GCS_{datum}\",DATUM[\"D_{datum}\",SPHEROID[\"Spheroid\",{major},{inverse_flattening}]{shift}],\
             PRIMEM[\"Greenwich\",0.0],UNIT[\"Degree\",0.0174532925199433]]"
        );
        let latitude = ("Latitude_Of_Origin", self.origin[1]);
        let first = ("Standard_Parallel_1", self.parallels[0]);
        let second = ("Standard_Parallel_2", self.parallels[1]);
        let scale = ("Scale_Factor", self.scale.unwrap_or(1.0));
        let (method, own): (&str, &[_]) = match &self.method {
            Method::Geographic => return geographic,
            Method::TransverseMercator => ("Transverse_Mercator", &[scale, latitude]),
            Method::Albers => ("Albers", &[first, second, latitude]),
            Method::LambertConic => ("Lambert_Conformal_Conic", &[first, second, latitude]),
            Method::LambertAzimuthal => ("Lambert_Azimuthal_Equal_Area", &[latitude]),
            Method::Mercator => ("Mercator", &[first]),
            Method::Sinusoidal => ("Sinusoidal", &[]),
            Method::Mollweide => ("Mollweide", &[]),
            Method::Robinson => ("Robinson", &[]),
            Method::CylindricalEqualArea => ("Cylindrical_Equal_Area", &[first]),
            // Its parameters were not read, so it must not be mistaken for a projection of that name.
            Method::Other(_) => ("Unknown", &[]),
        };
        let unit = self.metres_per_unit.unwrap_or(1.0);
        let [easting, northing] = self.false_origin.map(|metres| metres / unit);
        let common =
            [("False_Easting", easting), ("False_Northing", northing), ("Central_Meridian", self.origin[0])];
        let parameters: String =
            common.iter().chain(own).map(|(name, value)| format!("PARAMETER[\"{name}\",{value}],")).collect();
        let name = match &self.method {
            Method::Other(name) => name.replace('"', ""),
            _ if self.name.is_empty() => format!("{datum}_{method}"),
            _ => self.name.clone(),
        };
        let unit_name = if unit == 1.0 { "Meter" } else { "Unit" };
        format!(
            "PROJCS[\"{name}\",{geographic},PROJECTION[\"{method}\"],{parameters}UNIT[\"{unit_name}\",{unit}]]"
        )
    }
}
