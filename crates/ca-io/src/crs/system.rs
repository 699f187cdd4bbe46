//! A coordinate reference system as a file declares it.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::definition::Definition;
use super::geo_keys::GeoKeys;
use super::{esri_codes, wkt};
use crate::error::{Error, Result};

/// A coordinate reference system. One read from a GeoTIFF keeps its keys, and is written back with them.
///
/// ```
/// let utm: ca_io::Crs = "EPSG:32650".parse()?;
/// assert_eq!(utm.epsg(), Some(32650));
/// # Ok::<(), ca_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Crs {
    keys: Arc<GeoKeys>,
    epsg: Option<u16>,
    title: String,
    pub(super) definition: Arc<Definition>,
    metres_per_height_unit: Option<f64>,
}

impl Crs {
    /// The EPSG code that the file declares. A user-defined system has none.
    pub fn epsg(&self) -> Option<u16> {
        self.epsg
    }

    /// The metres in a unit of its coordinates; `None` for degrees.
    pub fn metres_per_unit(&self) -> Option<f64> {
        self.definition.metres_per_unit
    }

    /// The metres in a unit of height, if a vertical system is declared. Multiply elevations by it before
    /// taking their [slope](ca_core::slope).
    pub fn metres_per_height_unit(&self) -> Option<f64> {
        self.metres_per_height_unit
    }

    pub(crate) fn keys(&self) -> &GeoKeys {
        &self.keys
    }

    pub(crate) fn from_keys(keys: GeoKeys) -> Option<Self> {
        let declared = keys.declared()?;
        Some(Self {
            keys: Arc::new(keys),
            epsg: declared.epsg,
            title: declared.title,
            definition: Arc::new(declared.definition),
            metres_per_height_unit: declared.metres_per_height_unit,
        })
    }

    pub(crate) fn from_epsg(code: u16) -> Option<Self> {
        Self::from_epsg_in_unit(code, None)
    }

    /// `unit` is the EPSG code of a unit that replaces the system's own.
    pub(super) fn from_epsg_in_unit(code: u16, unit: Option<u16>) -> Option<Self> {
        // GeoTIFF has no key for a compound system, so its horizontal part is kept.
        if let Some(compound) =
            epsg_utils::epsg_to_wkt2(code.into()).ok().filter(|wkt| wkt.starts_with("COMPOUND"))
        {
            return Self::from_wkt(compound);
        }
        let geographic = Definition::from_code(code)?.metres_per_unit.is_none();
        Self::from_keys(GeoKeys::for_epsg(code, geographic, unit))
    }

    pub(crate) fn from_wkt(text: &str) -> Option<Self> {
        // Only a system that is neither projected nor geographic, such as a local one, lacks a horizontal part.
        let horizontal = wkt::horizontal(text).or_else(|| text.contains("[\"").then_some(text.trim()))?;
        let by_code = wkt::epsg_code(horizontal).and_then(Self::from_epsg);
        let crs = by_code.or_else(|| Self::from_keys(GeoKeys::for_wkt(horizontal)))?;
        Some(Self { metres_per_height_unit: wkt::height_unit(text), ..crs })
    }

    /// Whether both declare one system, by code or by name, whether or not it can be computed.
    pub(super) fn is_declared_as(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.definition, &other.definition);
        let same_name =
            !wkt::is_placeholder(&ours.name) && wkt::simplify(&ours.name) == wkt::simplify(&theirs.name);
        let is_unknown = ours.projection.is_none() || theirs.projection.is_none();
        (self.epsg.is_some() && self.epsg == other.epsg)
            || self.keys == other.keys
            || (is_unknown && same_name)
    }
}

/// Reads `EPSG:4326`, a common Esri code such as `ESRI:54009`, an OGC URN or WKT.
impl FromStr for Crs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // A compound system lists its horizontal part first.
        let first = text.trim_start_matches("urn:ogc:def:crs,").split([',', '+']).next().unwrap_or(text);
        let code = first.rsplit([':', '/']).next().unwrap_or(first).trim();
        let crs = match code.parse::<u32>() {
            _ if text.contains('[') => Self::from_wkt(text),
            _ if code == "CRS84" => Self::from_epsg(4326),
            Ok(102_100 | 102_113 | 900_913) => Self::from_epsg(3857),
            Ok(code) => match esri_codes::wkt(code) {
                Some(wkt) => Self::from_wkt(&wkt),
                None => u16::try_from(code).ok().and_then(Self::from_epsg),
            },
            Err(_) => None,
        };
        crs.ok_or_else(|| Error::Crs { text: text.to_owned() })
    }
}

/// The EPSG code, or else the name in the file.
impl fmt::Display for Crs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_read_however_it_is_spelled() {
        let compound = ["EPSG:4326+5773", "urn:ogc:def:crs,crs:EPSG::4326,crs:EPSG::5773", "EPSG:9707"];
        let plain = ["EPSG:4326", "epsg: 4326", "4326", "urn:ogc:def:crs:EPSG::4326", "OGC:CRS84"];
        for text in plain.into_iter().chain(compound) {
            assert_eq!(text.parse::<Crs>().unwrap().epsg(), Some(4326), "{text}");
        }
        assert!("EPSG:1".parse::<Crs>().unwrap_err().to_string().contains("`EPSG:1`"));
    }
}
