//! Finding the layers in a folder, and which of them are the land-use maps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ca_core::Year;
use ca_io::{Raster, Vector};

use crate::study::document::RASTER_EXTENSIONS;
use crate::study::error::{Result, StudyError};

/// How many levels of subfolders are searched.
const DEPTH: usize = 3;
/// The most layers that a folder may hold.
const MAX_FILES: usize = 1000;
/// Words that mark a series as land use, when there are several.
const LAND_USE: [&str; 8] = ["land", "lulc", "lucc", "cover", "urban", "clc", "lu_", "土地"];

/// A file that may be a layer.
#[derive(Clone, Debug)]
pub(super) struct Found {
    pub(super) path: PathBuf,
    /// The path as the study file will have it.
    pub(super) written: String,
    /// The path inside the folder, in lower case, without its extension and with `*` for the year.
    pub(super) pattern: String,
    pub(super) year: Option<Year>,
}

/// The maps in `folder`, and its other layers, for a study file that will lie in `home`.
pub(super) fn survey(folder: &Path, home: &Path) -> Result<(BTreeMap<Year, Found>, Vec<Found>)> {
    let refuse = |problem: String| StudyError::invalid(&folder.display().to_string(), problem);
    let root = folder.canonicalize().and_then(|root| root.read_dir().map(|_| root));
    let root = root.map_err(|cause| refuse(format!("{cause}; give the folder that holds the maps")))?;
    let mut paths = Vec::new();
    walk(&root, DEPTH, &mut paths);
    if paths.len() > MAX_FILES {
        return Err(refuse(format!("it holds over {MAX_FILES} layers; give a folder with only the study's")));
    }
    paths.sort();
    let home = Path::new(".").join(home).canonicalize().ok();
    let found: Vec<_> = paths.into_iter().map(|path| describe(path, &root, home.as_deref())).collect();
    let maps = choose_maps(&found);
    if maps.len() < 2 {
        let unreadable = found.iter().filter(|file| file.year.is_some() && !Vector::recognises(&file.path));
        let cause =
            unreadable.clone().find_map(|file| Raster::open(&file.path).and_then(|r| r.read_codes()).err());
        return Err(refuse(format!(
            "two land-use maps are needed, but {} found; each must be a raster of class codes with its year in \
             its name, such as landuse_2010.tif{}",
            if maps.is_empty() { "none was" } else { "only one was" },
            cause.map(|cause| format!(" ({cause})")).unwrap_or_default()
        )));
    }
    let others = found.into_iter().filter(|file| maps.values().all(|map| map.path != file.path)).collect();
    Ok((maps, others))
}

fn walk(folder: &Path, depth: usize, paths: &mut Vec<PathBuf>) {
    let visible = folder.read_dir().into_iter().flatten().flatten();
    for path in visible
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        .map(|entry| entry.path())
    {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if paths.len() > MAX_FILES {
            return;
        } else if path.is_dir() {
            // A folder with a `run.json` holds results.
            if depth > 0 && !path.join("run.json").exists() {
                walk(&path, depth - 1, paths);
            }
        } else if RASTER_EXTENSIONS.contains(&extension.as_str())
            || (Vector::recognises(&path) && extension != "json")
        {
            paths.push(path);
        }
    }
}

fn describe(path: PathBuf, root: &Path, home: Option<&Path>) -> Found {
    let text = |path: &Path| path.to_string_lossy().trim_start_matches(r"\\?\").replace('\\', "/");
    let written = text(home.and_then(|home| path.strip_prefix(home).ok()).unwrap_or(&path));
    let name = text(&path.strip_prefix(root).unwrap_or(&path).with_extension("")).to_lowercase();
    let year = year_in(&name);
    let pattern = year.map_or(name.clone(), |year| name.replace(&year.to_string(), "*"));
    Found { path, written, pattern, year }
}

/// The first year, alone or starting a date, in a path's file name, or else in the nearest folder's.
fn year_in(path: &str) -> Option<Year> {
    let numbers = path.rsplit('/').flat_map(|part| part.split(|c: char| !c.is_ascii_digit()));
    let years = numbers
        .filter(|digits| matches!(digits.len(), 4 | 6 | 8))
        .filter_map(|digits| digits[..4].parse().ok());
    years.into_iter().find(|year| (1800..=2100).contains(year))
}

/// The likeliest series of class rasters whose names differ only by a year or, failing that, that share a folder.
fn choose_maps(found: &[Found]) -> BTreeMap<Year, Found> {
    let holds_classes =
        |file: &Found| Raster::open(&file.path).and_then(|raster| raster.read_codes()).is_ok();
    let best = |group: &dyn Fn(&Found) -> &str, must_hold_classes: bool| {
        let mut series = BTreeMap::<_, BTreeMap<_, _>>::new();
        for file in found.iter().filter(|file| !Vector::recognises(&file.path)) {
            if let Some(year) = file.year.filter(|_| !must_hold_classes || holds_classes(file)) {
                series.entry(group(file)).or_default().entry(year).or_insert_with(|| file.clone());
            }
        }
        let mut series = Vec::from_iter(series);
        series.sort_by_key(|(name, maps)| {
            let is_land_use = LAND_USE.iter().any(|word| name.contains(word));
            (maps.len() < 2, !is_land_use, std::cmp::Reverse(maps.len()), name.matches('/').count())
        });
        series.into_iter().map(|(_, maps)| maps).find(|maps| maps.values().next().is_some_and(holds_classes))
    };
    let by_name = best(&|file| &file.pattern, false).filter(|maps| maps.len() > 1);
    by_name
        .or_else(|| best(&|file| file.pattern.rsplit_once('/').map_or("", |(folder, _)| folder), true))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_is_told_from_other_numbers() {
        let names =
            ["clcd_v01_2010_30m", "epsg4326_wh2003", "1990/lu", "1990/lu_20050701", "dem_12000", "lu90"];
        assert_eq!(names.map(year_in), [Some(2010), Some(2003), Some(1990), Some(2005), None, None]);
    }
}
