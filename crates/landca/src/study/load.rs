//! From a study file to its layers, gathering every problem on the way.

use std::collections::BTreeSet;
use std::path::Path;

use ca_core::{History, Legend, Year};
use ca_io::Georeference;
use toml::Value;

use super::classes::Classes;
use super::drivers::DriverSpec;
use super::error::{Problems, Result, Within};
use super::layers::{Layers, Record};
use super::maps::{self, Boundary, MapSpec};
use super::section::Section;
use super::source::Source;
use super::{Study, document};
use crate::settings::with_stops;
use crate::{Protected, Workload};

/// The newest form of the study file.
const VERSION: i64 = 1;
const KEYS: &[&str] = &[
    "title",
    "version",
    "legend",
    "nodata",
    "cell_size",
    "boundary",
    "maps",
    "classes",
    "drivers",
    "protected",
    "exposure",
];
/// The keys that say how to run a study, and not what is in it.
pub(super) const SETTINGS: &[&str] =
    &["model", "models", "simulation", "demand", "zones", "incentives", "scenarios", "forecast"];

/// As much of the study as can be read, without checksums, and the files it came from. If there is none, or it
/// lacks anything, `problems` says why.
pub(super) fn load(path: &Path, problems: &mut Problems) -> Option<(Study, BTreeSet<String>)> {
    let (path, folder) = document::locate(path);
    let top = problems.keep(document::read(&path))?;
    let (study, mut files) = load_from(top, &folder, None, problems)?;
    files.insert(path.file_name().unwrap_or_default().to_string_lossy().into_owned());
    Some((study, files))
}

/// As [`load`], for a study file that has been parsed, and on its whole grid or on a `chunk` of that.
pub(super) fn load_from(
    top: Section,
    folder: &Path,
    chunk: Option<Georeference>,
    problems: &mut Problems,
) -> Option<(Study, BTreeSet<String>)> {
    let readable = |value: &Value| value.as_integer().filter(|&version| version == VERSION);
    problems.keep(top.parse("version", &format!("{VERSION}; a later one needs a newer landca"), readable))?;
    problems.keep(top.allow(&[KEYS, SETTINGS]));

    let title = problems.keep(top.text("title")).flatten().unwrap_or_else(|| folder_name(folder));
    let classes = Classes::parse(&top, problems);
    let cell_size = problems.keep(top.metres("cell_size")).flatten();
    let boundary = problems.keep(Boundary::parse(&top)).flatten();
    let maps = maps::parse(&top, problems);
    let mut drivers = parse_drivers(&top, problems);
    let protected = problems.keep(top.list("protected", "protected area")).unwrap_or_default();

    // If the earliest map fails, another lends its grid so that the other files can still be checked.
    let mut untried = &maps[..];
    let (place, grid) = loop {
        let map = untried.first()?;
        let place =
            chunk.clone().map_or_else(|| maps::place_of(map, folder, cell_size, boundary.as_ref()), Ok);
        match problems.keep(place.and_then(|place| maps::with_grid(map, place))) {
            Some(found) => break found,
            None => untried = &untried[1..],
        }
    };
    let versions = drivers.iter().map(|driver| driver.versions.len()).sum();
    let workload = Workload::new(grid.cell_count(), maps.len(), versions);
    problems.keep(workload.check().map_err(|error| crate::StudyError::invalid("[maps]", error)))?;
    let mut layers = Layers { folder, place: &place, grid: &grid, area: None, record: Record::default() };
    if let Some(phrase) = maps::describe_units(&place, &grid) {
        layers.record.note("the grid".to_owned(), &phrase);
    }
    if let Some(Boundary { source, .. }) = &boundary
        && let Some(year) = later_map(source, &maps, folder)
    {
        problems.add(
            source.invalid(format!("the map of {year} would shape earlier dates; use the earliest map")),
        );
    }
    let inside = boundary.as_ref().and_then(|boundary| problems.keep(layers.mask(&boundary.source)));

    let mut dated = Vec::new();
    let mut read = |layers: &mut Layers<'_>, spec: &MapSpec| {
        let Classes { legend, nodata, .. } = classes.as_ref()?;
        let map = problems.keep(spec.read(layers, legend, nodata, inside.as_ref()))?.into_shared();
        dated.push((spec.year, map.clone()));
        Some(map)
    };
    let earliest = read(&mut layers, &untried[0]);
    layers.area = earliest.as_ref().map(|map| map.view());
    for spec in &untried[1..] {
        if let Some(map) = read(&mut layers, spec) {
            spec.warn_of_missing_tiles(&mut layers, map.view(), boundary.as_ref());
        }
    }
    drivers.iter_mut().for_each(|driver| date_by_maps(driver, &maps, &mut layers));
    let distance_drivers =
        drivers.iter().filter(|spec| spec.is_distance()).map(|spec| spec.name.clone()).collect();
    let drivers: Vec<_> = drivers.iter().filter_map(|spec| problems.keep(layers.driver(spec))).collect();
    let amounts = classes.as_ref().map(|classes| classes.amounts.clone());
    let legend = classes.map(|classes| classes.into_legend(&mut dated));
    let protected = protected
        .iter()
        .filter_map(|section| problems.keep(layers.protected(section, &maps, legend.as_ref())))
        .collect();

    let exposure = layers.exposure(&top, problems);

    let legend = legend?;
    let values = amounts?.into_values(&legend, &mut layers.record);
    let unbounded = inside.as_ref().filter(|_| chunk.is_none()).and_then(|_| {
        let add = |all: History, spec: &MapSpec| {
            all.with_map(spec.year, spec.read_unbounded(&mut layers, &legend).ok()?).ok()
        };
        maps.iter().try_fold(History::new(grid.clone(), legend.clone()), add)
    });
    let record = layers.record;
    let history =
        dated.into_iter().try_fold(History::new(grid, legend), |all, (year, map)| all.with_map(year, map));
    let history = history.and_then(|maps| drivers.into_iter().try_fold(maps, History::with_driver));
    let (settings, contents) = top.table.into_iter().partition(|(key, _)| SETTINGS.contains(&key.as_str()));
    let study = Study {
        distance_drivers,
        seconds_to_read: 0.0,
        title,
        folder: folder.to_owned(),
        history: problems.keep(history.within(&top.name))?,
        georeference: place,
        protected,
        adjustments: record.adjustments(),
        warnings: record.warnings(),
        unbounded,
        exposure,
        values,
        boundary: inside.map(Into::into),
        districts: None,
        planned_distances: Vec::new(),
        inputs: Vec::new(),
        settings,
        contents,
    };
    Some((study, record.files))
}

pub(super) fn folder_name(folder: &Path) -> String {
    let folder = Path::new(".").join(folder).canonicalize().unwrap_or_default();
    folder.file_name().map_or("Study".to_owned(), |name| name.to_string_lossy().into_owned())
}

fn parse_drivers(top: &Section, problems: &mut Problems) -> Vec<DriverSpec> {
    let mut drivers: Vec<DriverSpec> = Vec::new();
    for section in problems.keep(top.list("drivers", "driver")).unwrap_or_default() {
        let Some(driver) = problems.keep(DriverSpec::parse(&section)) else { continue };
        if drivers.iter().any(|other| other.name == driver.name) {
            problems.add(
                section.invalid(format!("two drivers are called `{}`; give one another `name`", driver.name)),
            );
        } else {
            drivers.push(driver);
        }
    }
    drivers
}

/// The year of the map that `source` reads, unless that is the earliest or none.
fn later_map(source: &Source, maps: &[MapSpec], folder: &Path) -> Option<Year> {
    let map = maps.iter().rfind(|map| map.source.is_same_as(source, folder))?;
    Some(map.year).filter(|&year| year > maps[0].year)
}

/// A driver made from one of the maps is not known before that map is, or the last map if one file gives several.
fn date_by_maps(driver: &mut DriverSpec, maps: &[MapSpec], layers: &mut Layers<'_>) {
    for (year, source) in &mut driver.versions {
        let map = maps.iter().rfind(|map| map.source.is_same_as(source, layers.folder));
        if let Some(map) = map.filter(|map| *year < Some(map.year)) {
            *year = Some(map.year);
            layers.note(
                source,
                &format!("is made from the map of {0}, so it is not used before {0}", map.year),
            );
        }
    }
}

impl Layers<'_> {
    pub(crate) const PROTECTED_KEYS: &'static [&'static str] = &["name", "from", "until", "outside", "stops"];

    /// One `[[protected]]` table. An area made from one of the later `maps` holds only after that map's year.
    pub(crate) fn protected(
        &mut self,
        section: &Section,
        maps: &[MapSpec],
        legend: Option<&Legend>,
    ) -> Result<Protected> {
        section.allow(&[Self::PROTECTED_KEYS, Source::KEYS])?;
        let (source, mut from, until): (_, Option<Year>, _) =
            (Source::parse(section)?, section.year("from")?, section.year("until")?);
        if let Some((from, until)) = from.zip(until).filter(|(from, until)| from > until) {
            return Err(section.invalid(format!("`from` is {from}, after `until`, {until}; swap them")));
        }
        let known_from = later_map(&source, maps, self.folder);
        if let Some(year) = known_from.filter(|&year| from <= Some(year)) {
            from = Some(year + 1);
            self.note(&source, &format!("is made from the map of {year}, so it protects only after {year}"));
        }
        let mut cells = self.mask(&source)?;
        let outside = section.flag("outside")?;
        cells.mapv_inplace(|inside| inside != outside);
        if self.count(&cells, |&protected| protected).0 == 0 {
            self.warn(&source, "protects no mapped cell; check its `values` and its position");
        }
        let mut area =
            Protected::new(section.text("name")?.unwrap_or_else(|| source.stem()), cells).during(from, until);
        area.known_from = known_from;
        match legend {
            Some(legend) => with_stops(area, section, legend),
            None => Ok(area),
        }
    }
}
