//! Writing class maps and quantities as GeoTIFF.

use std::io::Write;
use std::path::Path;

use ca_core::Legend;
use ndarray::ArrayView2;
use tempfile::NamedTempFile;

use crate::{Error, Georeference, Raster, Result, sidecar, tiff};

/// Names and colours are listed by code from 0, so larger codes get none.
const MAX_LISTED_CODE: i64 = 65_535;

/// Writes a map of indices into `legend` as a GeoTIFF of the classes' codes.
///
/// The type is the smallest that holds every code and a nodata value that is no class. Names and colours go
/// in `<path>.aux.xml`, where QGIS finds them, if codes are from 0 to 65,535; colours only if all classes have
/// one. If writing fails, an earlier file at `path` is left whole.
///
/// # Errors
/// If the map does not fit `place` or `legend`, or the file cannot be written.
pub fn write_map(
    path: impl AsRef<Path>,
    place: &Georeference,
    map: ArrayView2<'_, u8>,
    legend: &Legend,
) -> Result<()> {
    place.frame()?.check("the map", map.dim())?;
    legend.check("the map", map)?;
    let codes: Vec<_> = legend.classes().iter().map(|class| class.code).collect();
    let nodata = |&nodata: &i64| legend.index_of(nodata).is_none();
    let code = |index: u8| codes.get(usize::from(index)).copied();
    let range = [codes[0], codes[codes.len() - 1]];
    write_integers(
        path.as_ref(),
        place,
        map,
        range,
        nodata,
        code,
        class_elements(legend).map(|xml| band_element(1, &xml)),
    )
}

/// Writes `cells` in the smallest type that holds `range` and a value that `is_free`.
pub(crate) fn write_integers<C: Copy + Sync>(
    path: &Path,
    place: &Georeference,
    cells: ArrayView2<'_, C>,
    range: [i64; 2],
    is_free: impl Fn(&i64) -> bool,
    code: impl Fn(C) -> Option<i64> + Sync,
    aux: Option<String>,
) -> Result<()> {
    macro_rules! try_type {
        ($sample:ty, $markers:expr) => {
            let fits = range.iter().all(|&code| <$sample>::try_from(code).is_ok());
            if let Some(nodata) = $markers.take(256).find(&is_free).filter(|_| fits) {
                let store = |cell| code(cell).unwrap_or(nodata) as $sample;
                return save(path, place, &[cells], nodata as $sample, store, aux);
            }
        };
    }
    try_type!(u8, (0..=255).rev());
    try_type!(u16, (0..=65_535).rev());
    try_type!(i16, (i64::from(i16::MIN)..));
    try_type!(i32, (i64::from(i32::MIN)..));
    try_type!(u32, (0..=i64::from(u32::MAX)).rev());
    try_type!(i64, (-(1_i64 << 53)..));
    Err(Error::write(path, "no value is left to mark nodata"))
}

/// Writes one or more named bands as a GeoTIFF of 32-bit floats, with NaN as nodata.
///
/// Names that are not empty go in `<path>.aux.xml`. If writing fails, an earlier file at `path` is left whole.
///
/// # Errors
/// If there is no band or too many, a band does not fit `place`, or the file cannot be written.
pub fn write_bands(
    path: impl AsRef<Path>,
    place: &Georeference,
    bands: &[(&str, ArrayView2<'_, f32>)],
) -> Result<()> {
    if !(1..=Raster::MAX_BANDS).contains(&bands.len()) {
        return Err(
            ca_core::Error::setting("bands", bands.len(), format!("1 to {}", Raster::MAX_BANDS)).into()
        );
    }
    let grid = place.frame()?;
    let mut names = String::new();
    for (number, (name, cells)) in (1..).zip(bands) {
        grid.check(&format!("band {number}"), cells.dim())?;
        if !name.is_empty() {
            names += &band_element(number, &element("Description", &escape(name)));
        }
    }
    let cells: Vec<_> = bands.iter().map(|(_, cells)| cells.view()).collect();
    save(path.as_ref(), place, &cells, f32::NAN, |value| value, Some(names).filter(|names| !names.is_empty()))
}

fn save<C: Copy + Sync, T: tiff::Sample + Copy + Sync + PartialEq + ToString>(
    path: &Path,
    place: &Georeference,
    bands: &[ArrayView2<'_, C>],
    nodata: T,
    store: impl Fn(C) -> T + Sync,
    aux: Option<String>,
) -> Result<()> {
    let new_draft = || draft(path).map_err(|cause| Error::write(path, cause));
    let mut image = new_draft()?;
    tiff::write(image.as_file_mut(), place, bands, nodata, store)
        .map_err(|cause| Error::write(path, cause))?;
    let mut drafts = vec![(image, path.to_owned())];
    if let Some(xml) = aux {
        let mut file = new_draft()?;
        file.write_all(element("PAMDataset", &xml).as_bytes()).map_err(|cause| Error::write(path, cause))?;
        drafts.push((file, sidecar::appended(path, "aux.xml")));
    }
    // An earlier file's sidecars would override the new one's header, or be shown in its place.
    let stale = &["aux.xml", "msk", "ovr"][drafts.len() - 1..];
    for (draft, path) in drafts {
        draft.persist(&path).map_err(|cause| Error::write(&path, cause.error))?;
    }
    for stale in stale.iter().map(|suffix| sidecar::appended(path, suffix)).filter(|stale| stale.is_file()) {
        std::fs::remove_file(&stale).map_err(|cause| Error::write(&stale, cause))?;
    }
    Ok(())
}

/// Writes a file that is whole or as it was before, even if the process is killed.
///
/// # Errors
/// If it cannot be written.
pub fn write_atomically(path: impl AsRef<Path>, bytes: &[u8]) -> std::io::Result<()> {
    let mut file = draft(path.as_ref())?;
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|cause| cause.error)
}

/// A temporary file beside `path`, with the permissions of any new file.
pub(crate) fn draft(path: &Path) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name))
}

pub(crate) fn class_elements(legend: &Legend) -> Option<String> {
    let (first, last) = (legend.classes().first()?.code, legend.classes().last()?.code);
    if first < 0 || last > MAX_LISTED_CODE {
        return None;
    }
    let by_code =
        || (0..=last).map(|code| legend.index_of(code).map(|index| &legend.classes()[usize::from(index)]));
    let names = by_code().map(|class| element("Category", &class.map_or(String::new(), |c| escape(&c.name))));
    let mut xml = element("CategoryNames", &names.collect::<String>());
    if legend.classes().iter().all(|class| class.colour.is_some()) {
        let entries = by_code().map(|class| {
            let ([red, green, blue], alpha) =
                class.and_then(|c| c.colour).map_or(([0; 3], 0), |rgb| (rgb, 255));
            format!("<Entry c1=\"{red}\" c2=\"{green}\" c3=\"{blue}\" c4=\"{alpha}\"/>\n")
        });
        xml += &(element("ColorInterp", "Palette") + &element("ColorTable", &entries.collect::<String>()));
    }
    Some(xml)
}

fn band_element(number: usize, content: &str) -> String {
    format!("<PAMRasterBand band=\"{number}\">\n{content}</PAMRasterBand>\n")
}

pub(crate) fn element(name: &str, content: &str) -> String {
    format!("<{name}>{content}</{name}>\n")
}

pub(crate) fn escape(text: &str) -> String {
    // XML forbids these, even when escaped.
    let is_forbidden = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(is_forbidden, " ")
}
