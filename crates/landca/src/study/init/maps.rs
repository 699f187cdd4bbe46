//! Choosing the land-use maps among the layers of a folder.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ca_core::Year;
use ca_io::{Georeference, Raster, Resampling, Vector, VectorOptions, YearCoding};

use super::found::Found;
use super::names::{family, has_word, says};
use super::survey::Survey;
use super::values::Kind;
use crate::study::error::{Result, StudyError, Within};
use crate::study::maps::Form;

/// Words that mark a series as land use, when there are several,
const LAND_USE: [&str; 11] =
    ["land", "lulc", "lucc", "cover", "urban", "clc", "lu_", "lc_", "nlcd", "mapbiomas", "土地"];
/// and as something else.
const NOT_LAND_USE: [&str; 8] = ["quality", "road", "rail", "driv", "factor", "protect", "smod", "nres"];
/// Words in the names of the layers that products ship beside their maps.
const COMPANIONS: [&str; 12] = [
    "descriptor",
    "impdsc",
    "idc_score",
    "confidence",
    "lndcnf",
    "lndchg",
    "spcchg",
    "change_index",
    "change_count",
    "uncertain",
    "probab",
    "validobs",
];
/// Words that tell the maps from other layers with the same product's name.
const COVER: [&str; 5] = ["cover", "lndcov", "landuse", "land_use", "lulc"];
/// GHSL's later epochs are its own projections.
const LAST_GHSL_EPOCH: Year = 2020;
/// Words in the name of a study area's outline.
const OUTLINE: [&str; 8] = ["bound", "aoi", "study", "limit", "outline", "extent", "city", "边界"];
/// A map with more cells than this is a whole tile or country, and is cropped if there is an outline.
const LARGE: usize = 100_000_000;
/// A raster of the year first built gives a map for every year that it has, up to this many.
const FEW_YEARS: usize = 12;

type Series = BTreeMap<Year, Found>;

pub(super) struct Maps {
    pub(super) by_year: Series,
    pub(super) form: Form,
    /// The outline that they are cropped to.
    boundary: Option<Found>,
    pub(super) grid: Georeference,
    /// The folder's name and the maps', in lower case.
    pub(super) name: String,
}

/// Takes the maps, and their boundary if they need one, out of the survey's layers.
pub(super) fn choose(survey: &mut Survey) -> Result<Maps> {
    leave_out_projections(survey);
    let mut by_year = best_series(&survey.layers);
    let first_built = survey.layers.iter().find(|layer| matches!(layer.kind, Kind::FirstBuilt(_)));
    let is_unlikely = by_year.len() < 2 || by_year.values().all(|map| is_not_land_use(&map.name));
    let first = match (first_built.filter(|_| is_unlikely), by_year.values().next()) {
        (Some(layer), _) => layer.clone(),
        (None, Some(map)) if by_year.len() > 1 || is_only_map(map, &survey.layers) => map.clone(),
        _ => return Err(too_few(survey, by_year.len())),
    };
    let raster = first.open().within("[maps]")?;
    let (boundary, grid) = frame(raster.georeference(), &survey.layers)
        .map_err(|problem| StudyError::invalid(&first.written[0], problem))?;
    let last =
        by_year.values().next_back().filter(|_| !matches!(first.kind, Kind::FirstBuilt(_))).unwrap_or(&first);
    let form = match last.kind {
        Kind::FirstBuilt(coding) => Form::FirstBuilt(coding),
        Kind::Amount(threshold) => Form::Threshold(threshold),
        Kind::OneClass(code) if first.kind == last.kind => Form::OnBackground(i64::from(code == 0)),
        _ => Form::Classes,
    };
    if let Form::FirstBuilt(coding) = form {
        let years = years_built(&raster, &grid, coding, &first.name).within(&first.written[0])?;
        by_year = years.into_iter().map(|year| (year, first.clone())).collect();
    }
    let used = |layer: &Found| by_year.values().chain(&boundary).any(|map| map.paths == layer.paths);
    survey.layers.retain(|layer| !used(layer));
    for twin in survey
        .layers
        .extract_if(.., |layer| by_year.values().any(|map| map.name == layer.name) && !layer.is_vector())
    {
        survey.left_out.push(format!("{} has the name of a map that is used", twin.written[0]));
    }
    Ok(Maps { by_year, form, boundary, grid, name: format!("{}/{}", survey.title, first.name) })
}

/// Whether no other layer might be a map of another date whose name was not understood.
fn is_only_map(map: &Found, layers: &[Found]) -> bool {
    let may_be_map = |layer: &&Found| {
        layer.kind == map.kind
            && (layer.year.is_some() || says(&layer.name, &LAND_USE))
            && !is_not_land_use(&layer.name)
    };
    !is_not_land_use(&map.name) && layers.iter().filter(may_be_map).count() == 1
}

fn is_not_land_use(name: &str) -> bool {
    says(name, &NOT_LAND_USE) || says(name, &COMPANIONS)
}

/// Sets aside the epochs that GHSL projected, which would otherwise pass for observed maps.
fn leave_out_projections(survey: &mut Survey) {
    let is_ghsl = |name: &str| has_word(name, "ghs") || has_word(name, "ghsl");
    let is_projected = |layer: &mut Found| {
        let may_be_map = !matches!(layer.kind, Kind::Quantity | Kind::Vector | Kind::FirstBuilt(_));
        let is_amount = matches!(layer.kind, Kind::Amount(_));
        may_be_map
            && layer.year.is_some_and(|year| year > LAST_GHSL_EPOCH && year % 5 == 0)
            && (is_ghsl(&layer.name) || (is_amount && is_ghsl(&survey.title)))
    };
    for layer in survey.layers.extract_if(.., is_projected) {
        let band = layer.band.map(|band| format!(", band {band}")).unwrap_or_default();
        let files = layer.written.join(", ");
        survey.left_out.push(format!("{files}{band}: GHSL's epochs after {LAST_GHSL_EPOCH} are projections"));
    }
}

/// The likeliest dated rasters whose names differ only by numbers or, failing that, class maps that share a folder.
fn best_series(layers: &[Found]) -> Series {
    let is_classes =
        |layer: &Found| matches!(layer.kind, Kind::Classes | Kind::ManyCodes | Kind::OneClass(_));
    let is_amount = |layer: &Found| matches!(layer.kind, Kind::Amount(_));
    let dated =
        || layers.iter().filter(|layer| layer.year.is_some() && (is_classes(layer) || is_amount(layer)));
    let best = |group: &dyn Fn(&Found) -> Option<String>| {
        let mut series = BTreeMap::<_, Series>::new();
        for (name, year, layer) in dated().filter_map(|layer| Some((group(layer)?, layer.year?, layer))) {
            series.entry(name).or_default().entry(year).or_insert_with(|| layer.clone());
        }
        let best = series.into_iter().min_by_key(|(name, maps)| {
            let unlikely = [
                maps.len() < 2,
                is_not_land_use(name),
                maps.values().any(|map| map.kind == Kind::ManyCodes),
                maps.values().any(is_amount),
                !says(name, &LAND_USE),
            ];
            (unlikely, Reverse(maps.len()), name.matches('/').count(), !says(name, &COVER))
        });
        best.map(|(_, maps)| maps).unwrap_or_default()
    };
    // A family with two layers of one year is several series.
    let by_name = best(&|layer| {
        let own = family(&layer.name);
        let years: Vec<_> =
            dated().filter(|other| family(&other.name) == own).map(|other| other.year).collect();
        Some(if BTreeSet::from_iter(&years).len() == years.len() { own } else { layer.pattern.clone() })
    });
    let folder = |layer: &Found| layer.pattern.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
    if by_name.len() > 1 { by_name } else { best(&|layer| is_classes(layer).then(|| folder(layer))) }
}

fn too_few(survey: &Survey, found: usize) -> StudyError {
    let cause = |layer: &Found| match &layer.kind {
        Kind::Unreadable(cause) => Some(cause.clone()),
        Kind::Quantity if layer.year.is_some() => {
            layer.open().and_then(|raster| raster.read_codes()).err().map(|e| e.to_string())
        }
        _ => None,
    };
    let causes = survey.layers.iter().filter_map(cause).chain(survey.left_out.iter().cloned());
    let causes: String = causes.take(10).map(|cause| format!("\n- {cause}")).collect();
    let problem = format!(
        "dated land-use maps are needed, but {}; each must be a raster or band of class codes with its year in \
         its name, such as landuse_2010.tif, or of built-up shares with `built` in its name too, unless one \
         raster holds the year first built{causes}",
        if found == 0 { "none was found" } else { "no series could be told from the other layers" },
    );
    StudyError::invalid(&survey.folder, problem)
}

/// The outline that a large map is cropped to, and the study's grid.
fn frame(place: &Georeference, layers: &[Found]) -> Result<(Option<Found>, Georeference), String> {
    let (rows, cols) = place.shape();
    let outlines =
        layers.iter().filter(|layer| rows * cols > LARGE && layer.is_vector()).filter_map(|layer| {
            let vector =
                Vector::open(&layer.paths[0], &VectorOptions::default()).ok().filter(Vector::has_polygons)?;
            Some((layer, place.cropped_to(&vector.extent().ok()?)?))
        });
    let outlines: Vec<_> = outlines.collect();
    let named = outlines.iter().find(|(layer, _)| says(&layer.name, &OUTLINE) || outlines.len() == 1);
    let (boundary, grid) =
        named.map_or((None, place.clone()), |(layer, grid)| (Some((*layer).clone()), grid.clone()));
    match ca_core::Grid::new(grid.shape().0, grid.shape().1, 1.0, 1.0) {
        Ok(_) => Ok((boundary, grid)),
        Err(cause) => {
            Err(format!("{cause}; add the study area's outline to the folder, such as boundary.geojson"))
        }
    }
}

/// The years to make maps of: every fifth, and the last.
fn years_built(
    raster: &Raster,
    grid: &Georeference,
    coding: YearCoding,
    name: &str,
) -> ca_io::Result<Vec<Year>> {
    let codes = raster.onto(grid)?.read_codes(Resampling::Nearest)?;
    let mut years: BTreeSet<_> =
        codes.counts().iter().filter_map(|&(code, _)| coding.year(code as f64)).collect();
    years.retain(|&year| year <= LAST_GHSL_EPOCH || !name.contains("ghs"));
    let (Some(&first), Some(&last)) = (years.first(), years.last()) else { return Ok(Vec::new()) };
    let first = if coding == YearCoding::Gisa { first.max(1985) } else { first };
    Ok(match years.len() > FEW_YEARS {
        true => (first..=last).filter(|&year| year % 5 == 0 || year == last).collect(),
        false => years.into_iter().collect(),
    })
}

impl Maps {
    /// The class map of `year`, as the study will read it.
    pub(super) fn open(&self, year: Year) -> ca_io::Result<Raster> {
        self.form.apply(self.by_year[&year].open()?, year)
    }

    /// How the maps are read, unless each is one file of class codes.
    pub(super) fn describe(&self) -> Option<String> {
        let tiles = self.by_year.values().map(|map| map.paths.len()).max().filter(|&tiles| tiles > 1);
        let phrases = [
            match self.form {
                Form::Classes => None,
                Form::OnBackground(code) => {
                    Some(format!("with nodata as class {code}, since they have one other code"))
                }
                Form::FirstBuilt(coding) => Some(format!("from the year first built, coded as \"{coding}\"")),
                Form::Threshold(value) => {
                    Some(format!("urban where the built-up amount is {value} or more, a fifth of a cell"))
                }
            },
            self.by_year.values().any(|map| map.band.is_some()).then(|| "a band for each year".to_owned()),
            tiles.map(|tiles| format!("in {tiles} tiles")),
            self.boundary.as_ref().map(|outline| format!("cropped to {}", outline.written[0])),
        ];
        Some(Vec::from_iter(phrases.into_iter().flatten()).join("; ")).filter(|phrase| !phrase.is_empty())
    }

    /// The key `boundary`, if there is one, and the table `[maps]`.
    pub(super) fn table(&self) -> String {
        let form = match self.form {
            Form::Classes => None,
            Form::OnBackground(code) => Some(format!("background = {code}")),
            Form::FirstBuilt(coding) => Some(format!("first_built = \"{coding}\"")),
            Form::Threshold(value) => Some(format!("threshold = {value}")),
        };
        let keys = Vec::from_iter(form);
        let lines: String =
            self.by_year.iter().map(|(year, map)| format!("{year} = {}\n", map.entry(&keys))).collect();
        let boundary = self
            .boundary
            .as_ref()
            .map(|outline| format!("boundary = {}\n", outline.entry(&["crop = true".to_owned()])));
        let comment =
            self.describe().map(|phrase| format!("# Read as: {}.\n", phrase.replace(['\n', '\r'], " ")));
        format!(
            "{}\n{}[maps]    # year = file; the earliest map sets the grid\n{lines}",
            boundary.unwrap_or_default(),
            comment.unwrap_or_default()
        )
    }
}
