//! Guessing how to use the layers that are not maps.

use std::collections::BTreeMap;

use ca_io::{Raster, Vector, VectorOptions};

use super::quoted;
use super::survey::Found;
use crate::study::check::drivers::doubts;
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
const NOT_DRIVERS: [&str; 8] =
    ["restrict", "protect", "nogo", "mask", "reserve", "simul", "result", "output"];

const MASK: &str =
    "This may mark land that cannot change, or be the study's `boundary`; check which cells it marks";

/// One table of the draft.
struct Entry {
    name: String,
    table: String,
    /// Why it is only a comment.
    doubt: Option<String>,
}

/// The tables for `files`, and the names of the drivers that are not left as comments.
pub(super) fn draft(study: &Study, files: &[Found]) -> (String, Vec<String>) {
    let mut series = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        series.entry((&file.pattern, file.path.extension())).or_default().push(file);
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
    for doubt in doubts(&history) {
        let entry = entries.iter_mut().find(|entry| entry.name == doubt.driver);
        entry.into_iter().for_each(|entry| entry.doubt = Some(format!("This {}", doubt.phrase)));
    }
    entries.sort_by_key(|entry| entry.doubt.is_some());
    let used: Vec<_> =
        entries.iter().filter(|entry| entry.doubt.is_none()).map(|entry| entry.name.clone()).collect();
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
    let dated = |file: &&Found| Some(format!("{} = {}", file.year?, quoted(&file.written)));
    let files = match (versions.iter().map(dated).collect::<Option<Vec<_>>>(), first.year) {
        (Some(dated), _) if dated.len() > 1 => format!("files = {{ {} }}\n", dated.join(", ")),
        (_, Some(year)) => format!("file = {}\nyear = {year}\n", quoted(&first.written)),
        (_, None) => format!("file = {}\n", quoted(&first.written)),
    };
    let stem = pattern.rsplit('/').next().unwrap_or(pattern).replace("_*", "").replace('*', "");
    let stem = Some(stem.trim_matches(['_', '-', ' '])).filter(|stem| !stem.is_empty()).unwrap_or("layer");
    let mut add = |name: &str, keys: &str, doubt: Option<&str>| {
        let mut names = (1..).map(|copy| if copy == 1 { name.to_owned() } else { format!("{name}_{copy}") });
        let name = names.find(|name| entries.iter().all(|entry| entry.name != *name)).unwrap_or_default();
        let table = match doubt {
            Some(MASK) => format!("[[protected]]\nfile = {}\n{keys}", quoted(&first.written)),
            _ => format!("[[drivers]]\nname = {}\n{files}{keys}", quoted(&name)),
        };
        entries.push(Entry { name, table, doubt: doubt.map(str::to_owned) });
    };

    let says = |words: &[&str]| words.iter().any(|word| pattern.contains(word));
    let is_driver = says(&DRIVERS) && !says(&NOT_DRIVERS);

    if Vector::recognises(&first.path) {
        let is_area =
            Vector::open(&first.path, &VectorOptions::default()).is_ok_and(|vector| vector.has_polygons());
        return if is_area && !is_driver {
            add(stem, "", Some(MASK))
        } else {
            add(stem, "use = \"distance\"\n", None)
        };
    }
    let bands = Raster::open(&first.path).map_or(1, |raster| raster.bands());
    for band in 1..=bands.min(MAX_DRIVERS) {
        let Ok(raster) = Raster::open(&first.path).and_then(|raster| raster.with_band(band)) else {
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
