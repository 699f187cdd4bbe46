//! The rasters of Idrisi and TerrSet: cells in a `.rst`, described by a `.rdc`.

use std::path::{Path, PathBuf};

use crate::affine::Affine;
use crate::byte_file::{ByteFile, widen};
use crate::crs::{Crs, Custom, Method, SURVEY_FOOT};
use crate::decoder::{ByteReader, Decoder, Take};
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::metadata::{Band, Metadata, SampleType, check_size};
use crate::sidecar;
use crate::window::Window;

/// The bytes before the colours in a `.smp` palette.
const PALETTE_HEADER: usize = 18;

pub(crate) struct Idrisi {
    file: ByteFile,
    cols: usize,
    /// Bytes a cell: 1 for a byte, 2 for an integer, 3 for blue, green and red, 4 for a float.
    size: usize,
}

/// Lines of `key : value`, with keys in lower case.
struct Entries(Vec<(String, String)>);

impl Entries {
    fn read(path: &Path) -> Result<Self> {
        let text = Encoding::WINDOWS_1252.decode_unless_utf8(&sidecar::read_bytes(path)?);
        let entries = text.lines().filter_map(|line| line.split_once(':'));
        Ok(Self(entries.map(|(key, value)| (key.trim().to_lowercase(), value.trim().to_owned())).collect()))
    }

    fn text(&self, key: &str) -> String {
        self.0.iter().find(|(own, _)| own == key).map(|(_, value)| value.to_lowercase()).unwrap_or_default()
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.text(key).replace(',', ".").parse().ok()
    }
}

impl Idrisi {
    pub(crate) fn recognises(path: &Path) -> bool {
        sidecar::extension(path) == "rst"
    }

    pub(crate) fn open(path: &Path, files: &mut Vec<PathBuf>) -> Result<(Self, Metadata)> {
        let rdc = sidecar::beside(path, "rdc").ok_or_else(|| {
            Error::content(path, "is an Idrisi raster with no .rdc beside it; copy that too")
        })?;
        let entries = Entries::read(&rdc)?;
        files.push(rdc.clone());
        let number =
            |key| entries.number(key).ok_or_else(|| Error::damaged(&rdc, format!("it has no `{key}`")));
        let shape = (number("rows")? as usize, number("columns")? as usize);
        check_size(&rdc, shape, 1)?;
        let size = match (entries.text("data type").as_str(), entries.text("file type").as_str()) {
            ("byte", "binary") => 1,
            ("integer", "binary") => 2,
            ("rgb24", "binary") => 3,
            ("real", "binary") => 4,
            (data, file) => {
                let problem =
                    format!("holds `{data}` values as `{file}`; CONVERT it to a binary file in TerrSet");
                return Err(Error::unsupported(path, problem));
            }
        };
        let file = ByteFile::open(path)?;
        file.check(0, shape.0 as u64 * shape.1 as u64 * size as u64)?;

        let unit = entries.number("unit dist.").filter(|&unit| unit > 0.0).unwrap_or(1.0);
        let [west, east, south, north] =
            [number("min. x")?, number("max. x")?, number("min. y")?, number("max. y")?]
                .map(|edge| edge * unit);
        let transform =
            [west, (east - west) / shape.1 as f64, 0.0, north, 0.0, (south - north) / shape.0 as f64];
        let mut band =
            Band::with_nodata(entries.number("flag value").filter(|_| entries.text("flag def'n") != "none"));
        for (key, name) in &entries.0 {
            if let Some(code) = key.strip_prefix("code").and_then(|code| code.trim().parse().ok()) {
                band.name_class(code, name);
            }
        }
        if let Some(palette) = sidecar::beside(path, "smp") {
            let bytes = sidecar::read_bytes(&palette)?;
            let colours = bytes.get(PALETTE_HEADER..).unwrap_or_default().as_chunks::<3>().0;
            band.class_colours = (0..256).zip(colours.iter().copied()).collect();
            files.push(palette);
        }
        let metadata = Metadata {
            shape,
            sample_type: if size == 4 { SampleType::Float32 } else { SampleType::Integer },
            transform: Some(Affine(transform)),
            crs: reference_system(path, &entries, files)?,
            bands: vec![band; if size == 3 { 3 } else { 1 }],
            is_rgb: size == 3,
        };
        Ok((Self { file, cols: shape.1, size }, metadata))
    }
}

impl Idrisi {
    fn stored_row(&self, row: usize, window: &Window) -> Result<Vec<u8>> {
        let first = row as u64 * self.cols as u64 + window.cols.start as u64;
        self.file.read(first * self.size as u64, window.cols.len() * self.size)
    }
}

impl Decoder for Idrisi {
    fn block_shape(&self) -> (usize, usize) {
        (1, self.cols)
    }

    fn byte_reader(&self, _: usize) -> Option<ByteReader<'_>> {
        (self.size == 1).then(|| {
            ByteReader::new(false, |window, mut cells| {
                for (row, mut line) in window.rows.clone().zip(cells.rows_mut()) {
                    line.assign(&ndarray::aview1(&self.stored_row(row, window)?));
                }
                Ok(())
            })
        })
    }

    fn scan(&self, band: usize, _: Option<f64>, window: &Window, take: Take<'_>) -> Result<()> {
        let mut values = vec![0.0; window.cols.len()];
        for row in window.rows.clone() {
            let bytes = self.stored_row(row, window)?;
            match self.size {
                1 => widen(&bytes, 1, &mut values, |[byte]| byte.into()),
                2 => widen(&bytes, 1, &mut values, |sample| i16::from_le_bytes(sample).into()),
                3 => widen(&bytes, 1, &mut values, |bgr: [u8; 3]| bgr[2 - band].into()),
                _ => widen(&bytes, 1, &mut values, |sample| f32::from_le_bytes(sample).into()),
            }
            take(row, window.cols.start, &mut values)?;
        }
        Ok(())
    }
}

/// The system that the `.rdc` names: a built-in one, or that of a `.ref` file beside it.
fn reference_system(path: &Path, entries: &Entries, files: &mut Vec<PathBuf>) -> Result<Option<Crs>> {
    let name = entries.text("ref. system");
    let metres_per_unit = match entries.text("ref. units").as_str() {
        "ft" | "feet" => SURVEY_FOOT,
        "km" | "kilometers" => 1000.0,
        "mi" | "miles" => 1609.344,
        _ => 1.0,
    };
    let base = Custom { metres_per_unit: Some(metres_per_unit), ..Custom::default() };
    let neighbours = Path::new(".").join(path.with_file_name("")).read_dir().into_iter().flatten().flatten();
    let mut names = neighbours.map(|entry| entry.file_name());
    if let Some(file) = names.find(|file| file.eq_ignore_ascii_case(format!("{name}.ref"))) {
        let file = path.with_file_name(file);
        let custom = from_ref_file(&Entries::read(&file)?, base);
        files.push(file);
        return Ok(Crs::from_wkt(&custom.wkt()));
    }
    let utm = |prefix: &str| {
        let zone = name.strip_prefix(prefix)?.trim_end_matches(['n', 's']).parse::<u8>().ok();
        zone.filter(|zone| (1..=60).contains(zone)).map(|zone| (zone, name.ends_with('s')))
    };
    let on = |datum: &str, (zone, south)| Custom { datum: datum.to_owned(), ..base.clone() }.utm(zone, south);
    let custom = match (name.as_str(), utm("utm-")) {
        ("latlong" | "lat/long", _) => return Ok(Crs::from_epsg(4326)),
        ("plane" | "", _) if metres_per_unit == 1.0 => return Ok(None),
        (_, Some((zone, south))) if metres_per_unit == 1.0 => {
            return Ok(Crs::from_epsg(if south { 32_700 } else { 32_600 } + u16::from(zone)));
        }
        (_, Some(zone)) => on("WGS84", zone),
        _ if let Some(zone) = utm("us83tm") => on("NAD83", zone),
        _ if let Some(zone) = utm("us27tm") => on("NAD27", zone),
        _ if let Some(crs) = state_plane(&name, metres_per_unit) => return Ok(Some(crs)),
        _ if entries.text("ref. units").starts_with("deg") => base,
        _ => Custom { method: Method::Other(name), ..base },
    };
    Ok(Crs::from_wkt(&custom.wkt()))
}

/// Reads `spc83ma1`: the datum, the state and the zone's number within it.
fn state_plane(name: &str, metres_per_unit: f64) -> Option<Crs> {
    // In the order of their zones' numbers.
    const STATES: &str = "al az ar ca co ct de -- fl ga id il in ia ks ky la me md ma mi mn ms mo mt ne nv nh nj nm \
                          ny nc nd oh ok or pa ri sc sd tn tx ut vt va wa wv wi wy ak hi pr";
    let (datum, rest) = name.strip_prefix("spc")?.split_at_checked(2)?;
    let (state, zone) = rest.split_at_checked(2)?;
    let first = 100 * (STATES.split(' ').position(|known| known == state)? as u16 + 1);
    let zone = u16::from(zone.parse::<u8>().ok()?);
    // A state with one zone numbers it 0.
    let only = || Crs::state_plane(first, datum, metres_per_unit).filter(|_| zone == 1);
    Crs::state_plane(first + zone, datum, metres_per_unit).or_else(only)
}

fn from_ref_file(entries: &Entries, base: Custom) -> Custom {
    let number = |key| entries.number(key).unwrap_or(0.0);
    let name = entries.text("projection");
    let method = match name.as_str() {
        "none" => Method::Geographic,
        "transverse mercator" | "gauss-kruger" => Method::TransverseMercator,
        "lambert conformal conic" => Method::LambertConic,
        "mercator" => Method::Mercator,
        "sinusoidal" => Method::Sinusoidal,
        _ if name.starts_with("alber") => Method::Albers,
        _ if name.starts_with("lambert") && name.contains("azimuthal") => Method::LambertAzimuthal,
        _ => Method::Other(name),
    };
    let unit = base.metres_per_unit.unwrap_or(1.0);
    let shift: Vec<f64> = entries.text("delta wgs84").split_whitespace().flat_map(str::parse).collect();
    // GDAL writes uninitialised numbers, such as 4.6e-310, where it has no shift.
    let has_shift = shift.len() == 3 && shift.iter().any(|metres| metres.abs() >= 1e-6);
    Custom {
        method,
        origin: [number("origin long"), number("origin lat")],
        parallels: [number("stand ln 1"), entries.number("stand ln 2").unwrap_or(number("stand ln 1"))],
        scale: entries.number("scale fac").filter(|&scale| scale > 0.0),
        false_origin: [number("origin x") * unit, number("origin y") * unit],
        datum: entries.text("datum"),
        axes: entries.number("major s-ax").zip(entries.number("minor s-ax")).map(Into::into),
        to_wgs84: if has_shift { shift } else { Vec::new() },
        ..base
    }
}
