//! Finding the layers in a folder: joining tiles, and parting stacks of years.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ca_core::Year;
use ca_io::{Georeference, Raster, Vector, VectorOptions};

use super::found::Found;
use super::names::{family, year_in, years_in};
use super::values::{Kind, kind};
use crate::study::error::{Result, StudyError};

/// How many levels of subfolders are searched.
const DEPTH: usize = 3;
/// The most files that a folder may hold, sidecars aside.
const MAX_FILES: usize = 1000;
/// The extensions of files that go with a layer, and of study files.
const SIDECARS: [&str; 27] = [
    "aux", "cpg", "dbf", "gri", "hdr", "ige", "lyr", "msk", "ovr", "prj", "qix", "qmd", "qml", "rdc", "rde",
    "ref", "rrd", "sbn", "sbx", "sgrd", "shx", "smp", "tfw", "tifw", "toml", "wld", "xml",
];

pub(super) struct Survey {
    /// The folder as the user named it.
    pub(super) folder: String,
    /// Its own name, in lower case.
    pub(super) title: String,
    pub(super) layers: Vec<Found>,
    /// Each file that is not used, with the reason.
    pub(super) left_out: Vec<String>,
}

/// The layers in `folder`, for a study file that will lie in `home`.
pub(super) fn survey(folder: &Path, home: &Path) -> Result<Survey> {
    let refuse = |problem: String| StudyError::invalid(&folder.display().to_string(), problem);
    let root = folder.canonicalize().and_then(|root| root.read_dir().map(|_| root));
    let root = root.map_err(|cause| refuse(format!("{cause}; give the folder that holds the maps")))?;
    let mut paths = Vec::new();
    walk(&root, DEPTH, &mut paths);
    if paths.len() > MAX_FILES {
        return Err(refuse(format!("it holds over {MAX_FILES} files; give a folder with only the study's")));
    }
    paths.sort();
    let home = Path::new(".").join(home).canonicalize().ok();
    let title = root.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut survey =
        Survey { folder: folder.display().to_string(), title, layers: Vec::new(), left_out: Vec::new() };
    let mut rasters = Vec::new();
    // A VRT stands for its sources.
    let mut parts = BTreeSet::new();
    for path in paths {
        let found = describe(path, &root, home.as_deref());
        match examine(&found.paths[0]) {
            Ok(None) => survey.layers.push(found),
            Ok(Some(raster)) => {
                parts.extend(raster.files()[1..].iter().flat_map(|file| file.canonicalize()));
                rasters.push((found, raster.georeference().clone()));
            }
            Err(cause) if Raster::EXTENSIONS.contains(&extension(&found.paths[0]).as_str()) => {
                survey.layers.push(Found { kind: Kind::Unreadable(cause), ..found });
            }
            Err(cause) => {
                survey.left_out.push(cause.replace(&found.paths[0].display().to_string(), &found.written[0]))
            }
        }
    }
    rasters.retain(|(found, _)| !found.paths[0].canonicalize().is_ok_and(|path| parts.contains(&path)));
    let without_last_word = |name: &str| {
        let family = family(name);
        family.rsplit_once('_').map_or(family.clone(), |(rest, _)| rest.to_owned())
    };
    for (found, _) in join_tiles(join_tiles(rasters, family), without_last_word) {
        survey.layers.extend(by_year(found, &survey.title));
    }
    survey.layers.sort_by(|a, b| a.paths.cmp(&b.paths));
    Ok(survey)
}

/// Adds the files that are no sidecars, and the folders that are a layer or are not searched.
fn walk(folder: &Path, depth: usize, paths: &mut Vec<PathBuf>) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for path in entries
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        .map(|entry| entry.path())
    {
        let is_closed =
            Vector::recognises(&path) || ["run.json", "hdr.adf"].iter().any(|file| path.join(file).exists());
        if paths.len() > MAX_FILES {
            return;
        } else if path.is_dir() && depth > 0 && !is_closed {
            walk(&path, depth - 1, paths);
        } else if !SIDECARS.contains(&extension(&path).as_str()) {
            paths.push(path);
        }
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The raster, `None` for a vector, or else a sentence on why it is no layer.
fn examine(path: &Path) -> Result<Option<Raster>, String> {
    let name = path.display();
    if path.join("run.json").exists() {
        Err(format!("{name} holds the results of a run"))
    } else if Vector::recognises(path) {
        // Tables, archives and JSON files are more often something else.
        let is_doubtful = !["shp", "gpkg", "geojson", "kml", "kmz"].contains(&extension(path).as_str());
        match is_doubtful.then(|| Vector::open(path, &VectorOptions::default())) {
            Some(Err(_)) if extension(path) == "json" => Err(format!("{name} is not GeoJSON")),
            Some(Err(cause)) if extension(path) == "csv" => {
                Err(format!("{cause}; or join it to districts as a `table`"))
            }
            Some(Err(cause)) => Err(cause.to_string()),
            _ => Ok(None),
        }
    } else if path.is_dir() && !path.join("hdr.adf").exists() {
        Err(format!("{name} lies over {DEPTH} folders deep"))
    } else if path.is_file() || path.is_dir() {
        Raster::open(path).map(Some).map_err(|cause| match extension(path).as_str() {
            "md" | "txt" | "pdf" | "doc" | "docx" | "xls" | "xlsx" | "html" | "py" | "r" | "qgz" | ""
                if path.is_file() =>
            {
                format!("{name} is not a layer")
            }
            _ => cause.to_string(),
        })
    } else {
        Err(format!("{name} is not a plain file"))
    }
}

fn describe(path: PathBuf, root: &Path, home: Option<&Path>) -> Found {
    let text = |path: &Path| path.to_string_lossy().trim_start_matches(r"\\?\").replace('\\', "/");
    let written = text(home.and_then(|home| path.strip_prefix(home).ok()).unwrap_or(&path));
    let name = text(&path.strip_prefix(root).unwrap_or(&path).with_extension("")).to_lowercase();
    let year = year_in(&name);
    let pattern = year.map_or(name.clone(), |year| name.replace(&year.to_string(), "*"));
    Found { paths: vec![path], written: vec![written], name, pattern, year, band: None, kind: Kind::Vector }
}

/// Joins the rasters of one year whose names have one `key`, if they lie side by side.
fn join_tiles(
    rasters: Vec<(Found, Georeference)>,
    key: impl Fn(&str) -> String,
) -> Vec<(Found, Georeference)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (found, place) in rasters {
        groups
            .entry((key(&found.name), found.year, extension(&found.paths[0])))
            .or_default()
            .push((found, place));
    }
    let mut joined = Vec::new();
    for ((pattern, ..), group) in groups {
        let is_apart = |(index, (_, place)): (usize, &(Found, Georeference))| {
            place.is_located()
                && group[..index].iter().all(|(_, other)| !overlap(place, other) && !overlap(other, place))
        };
        let paths: Vec<_> = group.iter().flat_map(|(found, _)| found.paths.clone()).collect();
        let are_tiles = group.len() > 1 && group.iter().enumerate().all(is_apart);
        match are_tiles.then(|| Raster::open_tiles(&paths)) {
            Some(Ok(mosaic)) => {
                let written = group.iter().flat_map(|(found, _)| found.written.clone()).collect();
                joined.push((
                    Found { paths, written, pattern, ..group[0].0.clone() },
                    mosaic.georeference().clone(),
                ));
            }
            _ => joined.extend(group),
        }
    }
    joined
}

/// Whether over two thirds of `place` lie in `other`. Tiles often share a margin.
fn overlap(place: &Georeference, other: &Georeference) -> bool {
    let cells = |place: &Georeference| place.shape().0 as f64 * place.shape().1 as f64;
    place.cropped_to(other).is_some_and(|shared| 3.0 * cells(&shared) > 2.0 * cells(place))
}

/// A layer for each band if those are years, or else the one, each with its kind.
fn by_year(found: Found, title: &str) -> Vec<Found> {
    let years = found.open().ok().and_then(|raster| band_years(&raster, &found.name));
    let version = |(band, year)| Found { band: Some(band), year: Some(year), ..found.clone() };
    let mut layers = years.map_or(vec![found.clone()], |years| (1..).zip(years).map(version).collect());
    // The last year has the most built-up land, so it best shows the unit of an amount.
    let last = layers.iter().max_by_key(|layer| layer.year).expect("a raster has a band");
    let kind = last.open().and_then(|raster| kind(&raster, &found.name, title));
    let kind = kind.unwrap_or_else(|cause| Kind::Unreadable(cause.to_string()));
    layers.iter_mut().for_each(|layer| layer.kind = kind.clone());
    layers
}

/// The year of each band: from the bands' names, or from a list or an evenly parted span in the file's.
fn band_years(raster: &Raster, name: &str) -> Option<Vec<Year>> {
    let steps = raster.bands() as Year - 1;
    let named = |band| year_in(raster.clone().with_band(band).ok()?.band_name()?);
    let years =
        (1..=raster.bands()).map(named).collect::<Option<Vec<_>>>().unwrap_or_else(|| {
            match years_in(name)[..] {
                [first, last] if steps > 0 && first < last && (last - first) % steps == 0 => {
                    (0..=steps).map(|step| first + step * (last - first) / steps).collect()
                }
                ref listed => listed.to_vec(),
            }
        });
    (steps > 0 && years.len() == raster.bands() && BTreeSet::from_iter(&years).len() == years.len())
        .then_some(years)
}
