//! The keys in which a GeoTIFF describes its coordinate system (OGC 19-008r4).

use geotiff_core::geokeys::GeoKeyDirectory;

use super::datum::Datum;
use super::definition::{Definition, axes, computable};
use super::{SURVEY_FOOT, state_plane, wkt};

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const CITATION: u16 = 1026;
const GEOGRAPHIC_CODE: u16 = 2048;
const GEOGRAPHIC_CITATION: u16 = 2049;
const DATUM_CODE: u16 = 2050;
const ELLIPSOID_CODE: u16 = 2056;
const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PRIME_MERIDIAN: u16 = 2061;
const TO_WGS84: u16 = 2062;
const PROJECTED_CODE: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const PROJECTION_CODE: u16 = 3074;
const PROJECTION_METHOD: u16 = 3075;
const UNIT_CODE: u16 = 3076;
const UNIT_SIZE: u16 = 3077;
const VERTICAL_CODE: u16 = 4096;
const VERTICAL_UNIT_CODE: u16 = 4099;

const PROJECTED: u16 = 1;
const GEOGRAPHIC: u16 = 2;
const PIXEL_IS_AREA: u16 = 1;
const PIXEL_IS_POINT: u16 = 2;
const USER_DEFINED: u16 = 32767;
/// How GDAL and ArcGIS mark WKT that is kept in a citation.
const WKT_PREFIX: &str = "ESRI PE String = ";

/// The three key tags, as they stand in the file.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct GeoKeys {
    pub(crate) directory: Vec<u16>,
    pub(crate) doubles: Vec<f64>,
    /// Always ASCII, so that the directory's offsets hold.
    pub(crate) text: String,
}

/// What a set of keys says.
pub(super) struct Declared {
    pub(super) epsg: Option<u16>,
    /// What to call it in messages.
    pub(super) title: String,
    pub(super) definition: Definition,
    pub(super) metres_per_height_unit: Option<f64>,
}

impl GeoKeys {
    /// The TIFF tags that hold `directory`, `doubles` and `text`.
    pub(crate) const TAGS: [u16; 3] = [34735, 34736, 34737];

    pub(crate) fn new(directory: Vec<u16>, doubles: Vec<f64>, text: &str) -> Self {
        if text.is_ascii() {
            return Self { directory, doubles, text: text.to_owned() };
        }
        // Decoding has moved the offsets. The only text that matters is WKT, which can be found by its prefix.
        let entries = directory.as_chunks::<4>().0.iter().skip(1).filter(|entry| entry[1] != Self::TAGS[2]);
        let wkt = text.split_once(WKT_PREFIX).and_then(|(_, rest)| rest.split('|').next());
        Self { doubles, ..Self::with_entries(entries.copied().collect(), wkt) }
    }

    /// A projected system's unit is that of its code unless `unit` gives the EPSG code of another.
    pub(super) fn for_epsg(code: u16, geographic: bool, unit: Option<u16>) -> Self {
        let (model, key) =
            if geographic { (GEOGRAPHIC, GEOGRAPHIC_CODE) } else { (PROJECTED, PROJECTED_CODE) };
        let mut entries =
            vec![[MODEL_TYPE, 0, 1, model], [RASTER_TYPE, 0, 1, PIXEL_IS_AREA], [key, 0, 1, code]];
        entries.extend(unit.map(|unit| [UNIT_CODE, 0, 1, unit]));
        Self::with_entries(entries, None)
    }

    pub(super) fn for_wkt(wkt: &str) -> Self {
        Self::with_entries(
            vec![[MODEL_TYPE, 0, 1, USER_DEFINED], [RASTER_TYPE, 0, 1, PIXEL_IS_AREA]],
            Some(wkt),
        )
    }

    fn with_entries(mut entries: Vec<[u16; 4]>, wkt: Option<&str>) -> Self {
        let mut text = String::new();
        if let Some(wkt) = wkt {
            let ascii: String = wkt.chars().map(|c| if c.is_ascii() && c != '|' { c } else { '_' }).collect();
            text = format!("{WKT_PREFIX}{ascii}|");
            entries.push([PROJECTED_CITATION, Self::TAGS[2], u16::try_from(text.len()).unwrap_or(0), 0]);
        }
        entries.sort_unstable();
        entries.insert(0, [1, 1, 0, entries.len() as u16]);
        Self { directory: entries.concat(), doubles: Vec::new(), text }
    }

    /// Makes the keys say that coordinates are of cell corners, and tells whether they said centres.
    pub(crate) fn take_pixel_is_point(&mut self) -> bool {
        let mut entries = self.directory.chunks_exact_mut(4).skip(1);
        let entry = entries.find(|entry| entry[0] == RASTER_TYPE);
        entry.is_some_and(|entry| std::mem::replace(&mut entry[3], PIXEL_IS_AREA) == PIXEL_IS_POINT)
    }

    pub(super) fn declared(&self) -> Option<Declared> {
        let keys = GeoKeyDirectory::parse(&self.directory, &self.doubles, &self.text)?;
        let wkt = self.text.split_once(WKT_PREFIX).map(|(_, wkt)| wkt);
        let model = keys.get_short(MODEL_TYPE);
        let projected = model != Some(GEOGRAPHIC)
            && (model == Some(PROJECTED) || keys.get(PROJECTED_CODE).is_some() || wkt.is_some());
        if !projected && model != Some(GEOGRAPHIC) && code(&keys, GEOGRAPHIC_CODE).is_none() {
            return None;
        }
        let unit =
            unit(&keys, UNIT_CODE).or(number(&keys, &[UNIT_SIZE])).filter(|&unit| projected && unit > 0.0);
        let mut epsg = code(&keys, if projected { PROJECTED_CODE } else { GEOGRAPHIC_CODE });
        let mut title = epsg.map(|code| format!("EPSG:{code}"));
        let mut by_code = epsg.and_then(Definition::from_code);
        // As in GDAL, a unit key overrides the unit of the code.
        if let Some((definition, unit)) = by_code.as_mut().zip(unit)
            && definition.metres_per_unit.is_some_and(|own| (own / unit - 1.0).abs() > 1e-9)
        {
            definition.metres_per_unit = Some(unit);
            title = epsg.take().map(|code| format!("EPSG:{code} in units of {unit:.7} m"));
        }
        let by_parameters = || from_parameters(&keys, projected.then_some(unit.unwrap_or(1.0)));
        let mut candidates: Vec<_> = by_code.into_iter().chain(wkt.and_then(Definition::from_wkt)).collect();
        if candidates.iter().all(|definition| definition.projection.is_none()) {
            candidates.push(by_parameters());
        }
        let chosen = candidates.iter().position(|definition| definition.projection.is_some());
        let definition = candidates.swap_remove(chosen.unwrap_or(0));
        let name = wkt.and_then(|wkt| wkt.split('"').nth(1)).unwrap_or(&definition.name);
        let name = if name.is_empty() || name == "unknown" { "a user-defined system" } else { name };
        let metres_per_height_unit = self::unit(&keys, VERTICAL_UNIT_CODE)
            .or_else(|| wkt::height_unit(epsg_utils::epsg_to_wkt2(code(&keys, VERTICAL_CODE)?.into()).ok()?))
            .or_else(|| wkt::height_unit(wkt?));
        Some(Declared {
            epsg,
            title: title.unwrap_or_else(|| name.to_owned()),
            definition,
            metres_per_height_unit,
        })
    }
}

fn code(keys: &GeoKeyDirectory, key: u16) -> Option<u16> {
    keys.get_short(key).filter(|code| (1..USER_DEFINED).contains(code))
}

/// The first of several keys that is set, since writers disagree on which holds a parameter.
fn number(keys: &GeoKeyDirectory, alternatives: &[u16]) -> Option<f64> {
    alternatives.iter().find_map(|&key| keys.get_double(key)?.first().copied())
}

/// The metres in the unit whose EPSG code `key` holds.
fn unit(keys: &GeoKeyDirectory, key: u16) -> Option<f64> {
    match keys.get_short(key)? {
        9001 => Some(1.0),
        9002 => Some(0.3048),
        9003 => Some(SURVEY_FOOT),
        9005 => Some(0.304_797_265_4),
        9036 => Some(1000.0),
        9096 => Some(0.9144),
        _ => None,
    }
}

/// The system that the keys spell out, with no projection if a part is missing or unknown.
fn from_parameters(keys: &GeoKeyDirectory, metres_per_unit: Option<f64>) -> Definition {
    let citation = keys.get_ascii(CITATION).unwrap_or_default();
    let name = citation.trim_start_matches("PCS Name = ").trim_end_matches('|').to_owned();
    let state_plane = code(keys, PROJECTION_CODE).and_then(state_plane::by_projection_code);
    if let Some(definition) = state_plane.and_then(Definition::from_code) {
        let datum = datum(keys).map_or(definition.datum, |(datum, _)| datum);
        return Definition {
            name,
            projection: definition.projection,
            datum,
            metres_per_unit,
            in_grads: false,
        };
    }
    let method = metres_per_unit.map_or(Some("+proj=longlat".to_owned()), |unit| projection(keys, unit));
    let Some((datum, meridian)) = datum(keys) else {
        return Definition { name, metres_per_unit, ..Definition::default() };
    };
    let [a, b] = datum.axes;
    let projection = method.and_then(|method| computable(&format!("{method} +a={a} +b={b} +pm={meridian}")));
    Definition { name, projection, datum, metres_per_unit, in_grads: false }
}

/// The datum, and its prime meridian in degrees east of Greenwich.
fn datum(keys: &GeoKeyDirectory) -> Option<(Datum, f64)> {
    let datum_code = code(keys, DATUM_CODE);
    // EPSG numbers an older datum 2000 above its geographic system, and an ellipsoid 3000 above.
    let older = datum_code.filter(|code| (6000..7000).contains(code)).map(|code| code - 2000);
    let system = code(keys, GEOGRAPHIC_CODE).or(older).and_then(Definition::from_code);
    let proj =
        system.as_ref().and_then(|system| proj4rs::Proj::from_proj_string(system.projection.as_ref()?).ok());
    let meridian = proj.map(|proj| proj.from_greenwich().to_degrees()).or(number(keys, &[PRIME_MERIDIAN]));
    let mut datum = match system {
        Some(system) => system.datum,
        None => {
            let citation = keys.get_ascii(GEOGRAPHIC_CITATION).unwrap_or_default();
            let field = |key: &str| citation.split('|').find_map(|field| field.strip_prefix(key));
            let name = Datum::name_unless_ellipsoid(
                field("Datum = ").unwrap_or(""),
                field("Ellipsoid = ").unwrap_or(""),
            );
            let datum = Datum { name, code: datum_code.map(u32::from), ..Datum::default() };
            let given =
                number(keys, &[SEMI_MAJOR_AXIS]).map(|major| match number(keys, &[INVERSE_FLATTENING]) {
                    Some(inverse) if inverse > 0.0 => axes(major, inverse),
                    _ => [major, number(keys, &[SEMI_MINOR_AXIS]).unwrap_or(major)],
                });
            let by_code =
                || Some(Definition::from_code(code(keys, ELLIPSOID_CODE)?.checked_sub(3000)?)?.datum.axes);
            Datum { axes: given.or_else(by_code).or_else(|| datum.registered_axes())?, ..datum }
        }
    };
    if let Some(shift) = keys.get_double(TO_WGS84) {
        datum.to_wgs84 = Some(shift.iter().map(f64::to_string).collect::<Vec<_>>().join(","));
    }
    Some((datum, meridian.unwrap_or(0.0)))
}

/// The PROJ terms of the numbered zones that EPSG's projection codes stand for.
fn zone(code: u16) -> Option<String> {
    let gauss_kruger = |meridian: u16, prefix: u16| format!("tmerc +lon_0={meridian} +x_0={prefix}500000");
    let number = code % 100;
    Some(match code {
        16001..=16060 => format!("utm +zone={number}"),
        16101..=16160 | 17348..=17358 | 17448..=17458 => format!("utm +south +zone={number}"),
        16201..=16260 => gauss_kruger(6 * number - 3, number),
        16261..=16299 => gauss_kruger(3 * (number - 60), number - 60),
        16301..=16360 => gauss_kruger(6 * number - 3, 0),
        _ => return None,
    })
}

fn projection(keys: &GeoKeyDirectory, unit: f64) -> Option<String> {
    if let Some(zone) = code(keys, PROJECTION_CODE).and_then(zone) {
        return Some(format!("+proj={zone}"));
    }
    let [first_parallel, second_parallel] = [3078, 3079].map(|key| number(keys, &[key]));
    let longitude = number(keys, &[3095, 3084, 3080, 3088]).unwrap_or(0.0);
    let mut latitude = number(keys, &[3085, 3081, 3089]).unwrap_or(0.0);
    let easting = number(keys, &[3086, 3082, 3090]).unwrap_or(0.0) * unit;
    let northing = number(keys, &[3087, 3083, 3091]).unwrap_or(0.0) * unit;
    let scale = number(keys, &[3092, 3093]).unwrap_or(1.0);
    let oblique = || {
        let azimuth = number(keys, &[3094])?;
        let gamma = number(keys, &[3096]).unwrap_or(azimuth);
        let is_swiss = azimuth == 90.0 && gamma == 90.0;
        Some(if is_swiss {
            "somerc".to_owned()
        } else {
            format!("omerc +lonc={longitude} +alpha={azimuth} +gamma={gamma}")
        })
    };
    let method = match keys.get_short(PROJECTION_METHOD)? {
        1 => "tmerc".to_owned(),
        3 => oblique()? + " +no_uoff",
        7 => first_parallel.map_or("merc".to_owned(), |parallel| format!("merc +lat_ts={parallel}")),
        8 => format!("lcc +lat_1={} +lat_2={}", first_parallel?, second_parallel?),
        9 => format!("lcc +lat_1={latitude}"),
        10 => "laea".to_owned(),
        11 => format!("aea +lat_1={} +lat_2={}", first_parallel?, second_parallel?),
        12 => "aeqd".to_owned(),
        13 => format!("eqdc +lat_1={} +lat_2={}", first_parallel?, second_parallel?),
        14 => "stere".to_owned(),
        15 => {
            let true_scale = latitude;
            latitude = 90_f64.copysign(true_scale);
            format!("stere +lat_ts={true_scale}")
        }
        16 => "sterea".to_owned(),
        17 => format!("eqc +lat_ts={}", first_parallel.unwrap_or(0.0)),
        18 => "cass".to_owned(),
        19 => "gnom".to_owned(),
        20 => "mill".to_owned(),
        21 => "ortho".to_owned(),
        22 => "poly".to_owned(),
        23 => "robin".to_owned(),
        24 => "sinu".to_owned(),
        26 => "nzmg".to_owned(),
        27 => "tmerc +axis=wsu".to_owned(),
        28 => format!("cea +lat_ts={}", first_parallel.unwrap_or(0.0)),
        9815 => oblique()?,
        _ => return None,
    };
    Some(format!(
        "+proj={method} +lon_0={longitude} +lat_0={latitude} +x_0={easting} +y_0={northing} +k_0={scale}"
    ))
}
