//! The names that each command may write, as far as they are known before it has run.

use std::collections::BTreeSet;
use std::path::Path;

use glob::Pattern;

use super::manifest::Group;

pub(super) const RECORD: &str = "run.json";
pub(super) const MODEL: &str = "model.landca";
pub(super) const EARLIER_MODELS: &str = "earlier-models";

/// What a GIS reads with the GeoTIFF whose name it extends.
pub(super) const SIDECARS: [&str; 3] = [".aux.xml", ".msk", ".ovr"];

/// The maps of a scenario, as wildcards.
const SCENARIO_MAPS: &str = "new_urban.gpkg simulated.tif realisation.tif steps/[0-9]*[0-9].tif urban_chance.tif \
    urban_chance_[0-9]*[0-9].tif unfamiliar.tif";
/// A report names its figures and tables by their titles. One that is not listed is refused only after the run.
const FIGURES: &str = "exposure-in-[0-9]* change-step-by-step difference-* \
    drivers-out-of-range* figure-of-merit* hits-and-misses* realisation* near-misses* \
    influence-* coefficients* inset-[0-9]* \
    observed-[0-9]* probability-of-being-urban* reliability response-to-* simulated-[0-9]* start-[0-9]* \
    suitability-for-* total-operating-characteristic* training-* urban-land year-of-change*";
const TABLES: &str = "agreement-by-* coefficients influence-by-change response-curves training-* \
    cells-moved form-of-new-land new-urban-land-by-zone likeliest-map-and-realisation \
    change-between-classes class-areas* compactness from-to-change* \
    growth-pattern* hits-and-errors* input-files land-in-[0-9]* land-taken-by-* landscape-indices* leads* \
    carbon carbon-by-district districts exposure exposure-by-district land-by-date scenarios-compared value-of-* \
    mean-figure-of-merit scores whole-map-agreement*";

/// The figures and tables of the other commands.
const CHANGE_FIGURES: &str = "land-use-[0-9]* changed-land-* area-by-date flows-* interval-intensity gain-intensity* \
    loss-intensity* transitions-* components-by-* kinds-of-growth-* growth-by-* urban-share-by-ring urban-pattern-*";
const CHANGE_TABLES: &str = "class-areas class-shares transition-matrix-* intensity-by-* components-of-change \
    growth-pattern growth-by-* landscape-indices-by-date input-files";

const DRIVER_FIGURES: &str =
    "driver-* distance-to-urban-land variance-inflation influence-* response-to-* coefficients*";
const DRIVER_TABLES: &str =
    "drivers *-correlations influence-by-change response-curves coefficients input-files";
const SWEEP_FIGURES: &str =
    "figure-of-merit* pattern-similarity-by-* held-out-accuracy-by-* seconds-an-epoch-by-*";
const SWEEP_TABLES: &str = "sweep sweep-summary input-files";
const CALIBRATION_FIGURES: &str = "search figure-of-merit*";
const CALIBRATION_TABLES: &str = "settings-tried test-of-the-settings input-files";

/// What is to be written to a [`ResultFolder`](crate::ResultFolder).
///
/// A folder holds one run, of any command. The demo city and aligned layers may lie beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Contents<'a> {
    /// The results of `validate`.
    Validation,
    /// The results of `compare`.
    Comparison,
    /// The results of `forecast`.
    Forecast,
    /// The results of `change`.
    Change,
    /// The results of `drivers`.
    Drivers,
    /// The results of `sweep`.
    Sweep,
    /// The results of `calibrate`.
    Calibration,
    /// The results of `benchmark`.
    Benchmark,
    /// The study file and layers of the demo city.
    Demo,
    /// One raster, with this file name.
    Aligned(&'a str),
}

impl Contents<'_> {
    pub(super) fn group(self) -> Group {
        match self {
            Self::Demo => Group::Demo,
            Self::Aligned(_) => Group::Aligned,
            _ => Group::Run,
        }
    }

    /// Whether it takes the place of the file `name` of its own group.
    pub(super) fn supersedes(self, name: &str) -> bool {
        if let Self::Aligned(own) = self { name == own || without_sidecar(name) == own } else { true }
    }

    /// The files in `folder` whose names it may need.
    pub(super) fn files_in(self, folder: &Path) -> BTreeSet<String> {
        self.patterns().iter().flat_map(|pattern| matching(folder, pattern)).collect()
    }

    /// The folders, just below the output folder, that it may write to.
    pub(super) fn subfolders(self) -> BTreeSet<String> {
        self.patterns().iter().filter_map(|pattern| Some(pattern.split_once('/')?.0.to_owned())).collect()
    }

    fn patterns(self) -> Vec<String> {
        let each = |before: &str, names: &str, after: &str| {
            Vec::from_iter(names.split_whitespace().map(|name| format!("{before}{name}{after}")))
        };
        let own = match self {
            Self::Validation => {
                each("", "simulated.tif realisation.tif suitability.tif metrics.json model.landca", "")
            }
            Self::Comparison => each("", "compare.json maps/[0-9]*-[0-9]*_[0-9]*_*.tif", ""),
            Self::Forecast => [
                each("", "suitability.tif model.landca scenarios/*/difference.tif figures/growth*.gif", ""),
                each("", SCENARIO_MAPS, ""),
                each("scenarios/*/", SCENARIO_MAPS, ""),
            ]
            .concat(),
            Self::Change => each("", "change.json growth/[0-9]*-[0-9]*.tif", ""),
            Self::Drivers => each("", "drivers.json driver-maps/[0-9]*_*.tif", ""),
            Self::Benchmark => each("", "benchmark.json", ""),
            Self::Sweep => each("", "sweep.json", ""),
            Self::Calibration => each("", "calibration.json calibration.toml", ""),
            // Its files cost nothing to make, and are then known byte for byte.
            Self::Demo => return Vec::new(),
            Self::Aligned(name) => return with_sidecars(&Pattern::escape(name)).collect(),
        };
        let (figures, tables) = match self {
            Self::Change => (CHANGE_FIGURES, CHANGE_TABLES),
            Self::Drivers => (DRIVER_FIGURES, DRIVER_TABLES),
            Self::Benchmark => ("mean-figure-of-merit", "means-by-product leads cities"),
            Self::Sweep => (SWEEP_FIGURES, SWEEP_TABLES),
            Self::Calibration => (CALIBRATION_FIGURES, CALIBRATION_TABLES),
            _ => (FIGURES, TABLES),
        };
        let shared = [
            each("", "report.html run.json results.xlsx", ""),
            each("figures/", figures, ".svg"),
            each("figures/", figures, ".csv"),
            each("figures/", figures, ".png"),
            each("tables/", tables, ".csv"),
        ];
        let maps = own.iter().filter(|name| name.ends_with(".tif")).flat_map(|map| with_sidecars(map));
        maps.chain(own.iter().cloned()).chain(shared.concat()).collect()
    }
}

pub(super) fn with_sidecars(map: &str) -> impl Iterator<Item = String> {
    [""].into_iter().chain(SIDECARS).map(move |ending| format!("{map}{ending}"))
}

fn without_sidecar(name: &str) -> &str {
    SIDECARS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

/// `glob::glob` would need the folder's path to be Unicode.
fn matching(folder: &Path, pattern: &str) -> Vec<String> {
    pattern.split('/').fold(vec![String::new()], |parents, part| {
        let part = Pattern::new(part).expect("the patterns are well formed, and names are escaped");
        let within = |parent: &String| {
            let entries = folder.join(parent).read_dir().into_iter().flatten().flatten();
            let names = entries.flat_map(|entry| entry.file_name().into_string());
            let slash = if parent.is_empty() { "" } else { "/" };
            Vec::from_iter(
                names.filter(|name| part.matches(name)).map(|name| format!("{parent}{slash}{name}")),
            )
        };
        parents.iter().flat_map(within).collect()
    })
}
