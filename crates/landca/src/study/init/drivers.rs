//! Guessing how to use the layers that are not maps.

use std::collections::{BTreeMap, BTreeSet};

use ca_io::{Vector, VectorOptions};

use super::found::Found;
use super::names::is_terrain;
use super::quoted;
use super::values::Kind;
use crate::study::drivers::DriverSpec;
use crate::study::{Study, document};

/// A raster with up to this many codes is taken to hold categories.
const MAX_CATEGORIES: usize = 40;
/// Drivers past this many are left as comments, to keep a first run short.
const MAX_DRIVERS: usize = 40;
/// Words in a name that mean an amount, however few values it has.
const QUANTITIES: [&str; 6] = ["dist_", "distance", "disto", "slope", "elev", "dem"];
/// Words in a path that mean a driver.
const DRIVERS: [&str; 4] = ["driv", "factor", "variable", "predictor"];
/// Words in a path that mean something other than a driver.
const NOT_DRIVERS: [&str; 9] =
    ["restrict", "protect", "nogo", "mask", "reserve", "simul", "result", "output", "inputquality"];

const MASK: &str =
    "This may mark land that cannot change, or be the study's `boundary`; check which cells it marks";

/// One table of the draft.
struct Entry {
    name: String,
    /// Every file of every version.
    files: String,
    table: String,
    /// Why it is only a comment.
    doubt: Option<String>,
}

/// The tables for `files`, and the names of the drivers that are not left as comments. The others are added to
/// `left_out`.
pub(super) fn draft(study: &Study, files: &[Found], left_out: &mut Vec<String>) -> (String, Vec<String>) {
    let mut series = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        series.entry((&file.pattern, file.paths[0].extension())).or_default().push(file);
    }
    let mut entries = Vec::new();
    for versions in series.values() {
        propose(study, versions, &mut entries);
    }
    let mut history = study.history.clone();
    for entry in entries.iter_mut().filter(|entry| entry.doubt.is_none()) {
        if history.drivers().len() == MAX_DRIVERS {
            entry.doubt = Some(format!("There are {MAX_DRIVERS} drivers already"));
            continue;
        }
        let try_it = || -> Result<_, Box<dyn std::error::Error>> {
            let sections = document::parse(&entry.table, &study.folder)?.list("drivers", "driver")?;
            Ok(history.clone().with_driver(study.layers().driver(&DriverSpec::parse(&sections[0])?)?)?)
        };
        match try_it() {
            Ok(longer) => history = longer,
            Err(error) => entry.doubt = Some(format!("Left out, as {error}")),
        }
    }
    for (driver, doubt) in ca_study::driver_doubts(&history).into_iter().flatten() {
        let entry = entries.iter_mut().find(|entry| entry.name == driver);
        entry.into_iter().for_each(|entry| entry.doubt = Some(format!("This {}", doubt)));
    }
    entries.sort_by_key(|entry| entry.doubt.is_some());
    let used: Vec<_> =
        entries.iter().filter(|entry| entry.doubt.is_none()).map(|entry| entry.name.clone()).collect();
    let doubtful =
        entries.iter().filter_map(|entry| Some(format!("{}: {}", entry.files, entry.doubt.as_ref()?)));
    left_out.extend(doubtful);
    let advice =
        "\n# A driver with no `year` is assumed known at every date. Give a year to any that was made later.";
    let tables = entries.iter().map(|entry| match &entry.doubt {
        None => format!("\n{}", entry.table),
        Some(doubt) => {
            format!("\n# {}\n", format!("{doubt}.\n{}", entry.table.trim_end()).replace('\n', "\n# "))
        }
    });
    ((!used.is_empty()).then(|| advice.to_owned()).into_iter().chain(tables).collect(), used)
}

/// Adds an entry for each band of one layer, which may have versions by year.
fn propose(study: &Study, versions: &[&Found], entries: &mut Vec<Entry>) {
    let (first, pattern) = (versions[0], versions[0].pattern.as_str());
    let dated = |file: &&Found| Some(format!("{} = {}", file.year?, file.entry(&[])));
    let files = match (versions.iter().map(dated).collect::<Option<Vec<_>>>(), first.year) {
        (Some(dated), _) if dated.len() > 1 => format!("files = {{ {} }}\n", dated.join(", ")),
        // The year in the name of an elevation model is that of its release.
        (_, Some(year)) if !is_terrain(pattern) => format!("file = {}\nyear = {year}\n", first.file()),
        _ => format!("file = {}\n", first.file()),
    };
    let stem = pattern
        .rsplit('/')
        .next()
        .unwrap_or(pattern)
        .replace("_*", "")
        .replace("_#", "")
        .replace(['*', '#'], "");
    let stem = Some(stem.trim_matches(['_', '-', ' '])).filter(|stem| !stem.is_empty()).unwrap_or("layer");
    let written =
        BTreeSet::from_iter(versions.iter().flat_map(|version| &version.written).map(String::as_str));
    let written = Vec::from_iter(written).join(", ");
    let mut add = |name: &str, keys: &str, doubt: Option<&str>| {
        let mut names = (1..).map(|copy| if copy == 1 { name.to_owned() } else { format!("{name}_{copy}") });
        let name = names.find(|name| entries.iter().all(|entry| entry.name != *name)).unwrap_or_default();
        let table = match doubt {
            Some(MASK) => format!("[[protected]]\nfile = {}\n{keys}", first.file()),
            _ => format!("[[drivers]]\nname = {}\n{files}{keys}", quoted(&name)),
        };
        entries.push(Entry { name, files: written.clone(), table, doubt: doubt.map(str::to_owned) });
    };

    let says = |words: &[&str]| words.iter().any(|word| pattern.contains(word));
    let is_driver = says(&DRIVERS) && !says(&NOT_DRIVERS);

    if first.is_vector() {
        let is_area = Vector::open(&first.paths[0], &VectorOptions::default())
            .is_ok_and(|vector| vector.has_polygons());
        return if is_area && !is_driver {
            add(stem, "", Some(MASK))
        } else {
            add(stem, "use = \"distance\"\n", None)
        };
    }
    match &first.kind {
        Kind::FirstBuilt(_) => {
            return add(stem, "", Some("This holds the year first built, so it knows the future"));
        }
        Kind::Unreadable(cause) => return add(stem, "", Some(&format!("Left out, as {cause}"))),
        _ => {}
    }
    // The bands of a stack of years are versions already.
    let bands = if first.band.is_some() { 1 } else { first.open().map_or(1, |raster| raster.bands()) };
    for band in 1..=bands.min(MAX_DRIVERS) {
        let Ok(raster) = first.open().and_then(|raster| raster.with_band(first.band.unwrap_or(band))) else {
            return add(stem, "", None);
        };
        let (name, band) = match bands {
            1 => (stem.to_owned(), String::new()),
            _ => (
                raster.band_name().map_or(format!("{stem}_{band}"), str::to_lowercase),
                format!("band = {band}\n"),
            ),
        };
        let coded = raster
            .onto(&study.georeference)
            .and_then(|alignment| alignment.read_codes(ca_io::Resampling::Nearest));
        let codes: Vec<_> = coded.iter().flat_map(|map| map.counts()).map(|&(code, _)| code).collect();
        let rarest = coded
            .iter()
            .flat_map(|map| map.counts())
            .min_by_key(|(_, cells)| cells)
            .map_or(1, |rarest| rarest.0);
        let is_quantity = coded.is_err()
            || codes.len() > MAX_CATEGORIES
            || QUANTITIES.iter().any(|word| stem.contains(word));
        let unsure = (!is_driver)
            .then_some("This has codes; use it if they are categories that were known at the start");
        match codes[..] {
            _ if stem.contains("aspect") => add(&name, &format!("{band}use = \"bearing\"\n"), None),
            _ if is_quantity => {
                add(&name, &band, says(&NOT_DRIVERS).then_some("By its name, this is no driver"))
            }
            [code] | [0, code] if is_driver => {
                add(&name, &format!("{band}use = \"distance\"\nvalues = [{code}]\n"), None)
            }
            [_] | [0, _] => add(&name, &format!("{band}values = [{rarest}]\n"), Some(MASK)),
            _ => add(&name, &format!("{band}use = \"category\"\n"), unsure),
        }
    }
}
