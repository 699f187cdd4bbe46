//! The `[maps]` table, and the grid and boundary that the maps are cut to.

use std::path::Path;

use ca_core::{Legend, NODATA, Year};
use ca_io::{Georeference, Raster, YearCoding, match_labels};
use ndarray::{Array2, ArrayView2};
use toml::{Table, Value};

use super::error::{Problems, Result, StudyError, Within};
use super::layers::Layers;
use super::reclass::Reclass;
use super::section::{Section, labels, number, year};
use super::source::{Opened, Source};

/// The keys that only a raster map takes.
const RASTER_KEYS: &[&str] = &["first_built", "threshold", "background"];
/// The earliest map probably lacks a tile if it has less than this share of a later mosaic's land.
const ENOUGH_LAND: f64 = 0.95;

/// One dated land-use map.
pub(crate) struct MapSpec {
    pub(super) year: Year,
    pub(super) source: Source,
    form: Form,
    reclass: Reclass,
}

/// What a map's values are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Form {
    #[default]
    Classes,
    /// Classes drawn on nodata, which stands for this code.
    OnBackground(i64),
    FirstBuilt(YearCoding),
    /// A built-up amount, which is urban from this value up.
    Threshold(f64),
}

impl Form {
    fn parse(section: &Section) -> Result<Self> {
        let codings = "one of \"year\", \"gaia\", \"gaia-2022\", \"gisa\" and \"ghsl\"";
        let positive = |value: &Value| number(value).filter(|number| number.is_finite() && *number > 0.0);
        let coding = section.parse("first_built", codings, |value| value.as_str()?.parse().ok())?;
        let threshold = section.parse("threshold", "a number above 0", positive)?;
        let background =
            section.parse("background", "a code", |value| labels(value)?.join(" ").parse().ok())?;
        match (coding, threshold, background) {
            (None, None, None) => Ok(Self::Classes),
            (Some(coding), None, None) => Ok(Self::FirstBuilt(coding)),
            (None, Some(threshold), None) => Ok(Self::Threshold(threshold)),
            (None, None, Some(code)) => Ok(Self::OnBackground(code)),
            _ => {
                Err(section
                    .invalid("`first_built`, `threshold` and `background` exclude each other; keep one"))
            }
        }
    }

    /// The raster as the class map of `year`.
    pub(super) fn apply(self, raster: Raster, year: Year) -> ca_io::Result<Raster> {
        match self {
            Self::Classes => Ok(raster),
            Self::OnBackground(code) => {
                Ok(raster.map(move |value| if value.is_nan() { code as f64 } else { value }))
            }
            Self::FirstBuilt(coding) => raster.built_by(year, coding),
            Self::Threshold(threshold) => raster.at_least(threshold),
        }
    }
}

/// Cells outside it are nodata in every map.
pub(super) struct Boundary {
    pub(super) source: Source,
    /// Whether the grid shrinks to it.
    crop: bool,
}

/// The maps that parse, earliest first.
pub(super) fn parse(top: &Section, problems: &mut Problems) -> Vec<MapSpec> {
    let Some(table) = problems.keep(top.get::<Table>("maps", "a table headed [maps]")) else {
        return Vec::new();
    };
    let table = table.unwrap_or_default();
    if table.is_empty() {
        problems
            .add(top.invalid("there are no maps; under [maps] add a line such as `2010 = \"landuse.tif\"`"));
    }
    let mut maps: Vec<_> =
        table.iter().filter_map(|(key, value)| problems.keep(MapSpec::parse(key, value))).collect();
    maps.sort_by_key(|map| map.year);
    if let Some(pair) = maps.windows(2).find(|pair| pair[0].year == pair[1].year) {
        problems.add(pair[0].source.invalid("the year is listed twice; keep one"));
    }
    maps
}

impl MapSpec {
    fn parse(key: &str, value: &Value) -> Result<Self> {
        let year = year(key).ok_or_else(|| {
            let problem =
                format!("`{key}` is not a year; write `2010 = \"file.tif\"`, and put other keys above it");
            StudyError::invalid("[maps]", problem)
        })?;
        let section = Section::new(format!("the map of {year}"), value, "file")?;
        section.allow(&[Source::KEYS, RASTER_KEYS, &["reclass"]])?;
        let source = Source::parse(&section)?;
        if source.values.is_some() {
            return Err(section.invalid("`values` does not apply to a map; to merge codes, use `reclass`"));
        }
        if let Some(key) =
            RASTER_KEYS.iter().find(|key| source.is_vector() && section.table.contains_key(**key))
        {
            return Err(section.invalid(format!("`{key}` applies only to a raster; use ranges in `reclass`")));
        }
        Ok(Self { year, source, form: Form::parse(&section)?, reclass: Reclass::parse(&section)? })
    }

    /// The map as indices into `legend`. Codes in `nodata`, and cells not `inside`, are nodata.
    pub(super) fn read(
        &self,
        layers: &mut Layers<'_>,
        legend: &Legend,
        nodata: &[i64],
        inside: Option<&Array2<bool>>,
    ) -> Result<Array2<u8>> {
        let source = &self.source;
        let (mut coded, kept) = self.codes(layers, legend)?;
        if let Some(inside) = inside {
            coded = coded.within(inside.view()).within(&source.name)?;
        }
        let mut problems = Problems::default();
        for &(code, cells) in coded.counts() {
            match (legend.index_of(code), kept) {
                (None, _) if !nodata.contains(&code) => {
                    problems.add(StudyError::UnknownCode {
                        year: self.year,
                        file: source.file.clone(),
                        code,
                        cells,
                    });
                }
                (Some(index), Some((tag, class))) if class == code => {
                    let name = &legend.classes()[usize::from(index)].name;
                    let phrase = format!(
                        "tags {tag} as nodata, but that is also the class `{name}`, so its {cells} cells were kept; \
                         to have them dropped, give the map `nodata = {tag}`"
                    );
                    layers.note(source, &phrase);
                }
                _ => {}
            }
        }
        problems.into_result()?;
        let map = coded.into_map(|code| legend.index_of(code).unwrap_or(NODATA));
        if !layers.is_chunk() && map.iter().all(|&class| class == NODATA) {
            return Err(
                source.invalid(format!("{} has no valid cell in the study; check its nodata", source.file))
            );
        }
        Ok(map)
    }

    /// Warns if this later map is in tiles, and has much land within the `boundary` that the earliest map lacks.
    /// `map` is what was read of it.
    pub(super) fn warn_of_missing_tiles(
        &self,
        layers: &mut Layers<'_>,
        map: ArrayView2<'_, u8>,
        boundary: Option<&Boundary>,
    ) {
        let Ok(Opened::Raster(raster)) = self.source.open(layers.folder) else { return };
        let Some(area) = layers.area.filter(|_| raster.tiles() > 1) else { return };
        let whole = raster.georeference();
        let outline = boundary.and_then(|boundary| extent(&boundary.source, layers.folder).ok());
        let wanted = outline.and_then(|outline| whole.cropped_to(&outline)).unwrap_or_else(|| whole.clone());
        let cells = |place: &Georeference| place.shape().0 as f64 * place.shape().1 as f64;
        let on_grid = wanted.cropped_to(layers.place).map_or(0.0, |part| cells(&part) / cells(&wanted));
        let earlier = || map.iter().zip(area).filter(|&(&class, _)| class != NODATA).map(|(_, &class)| class);
        let mapped = earlier().filter(|&class| class != NODATA).count() as f64 / earlier().count() as f64;
        let share = on_grid * mapped;
        if share < ENOUGH_LAND {
            let phrase = format!(
                "covers more land than the earliest map, so about {:.0}% of it is left out; look for a tile that \
                 the earliest map lacks, or set a `boundary`",
                100.0 * (1.0 - share)
            );
            layers.warn(&self.source, &phrase);
        }
    }

    /// The map with no boundary. Codes that are no class are nodata.
    pub(super) fn read_unbounded(&self, layers: &mut Layers<'_>, legend: &Legend) -> Result<Array2<u8>> {
        Ok(self.codes(layers, legend)?.0.into_map(|code| legend.index_of(code).unwrap_or(NODATA)))
    }

    /// The study's codes, and the [tagged class](Self::tagged_class) if there is one.
    fn codes(
        &self,
        layers: &mut Layers<'_>,
        legend: &Legend,
    ) -> Result<(ca_io::CodeMap, Option<(f64, i64)>)> {
        let source = &self.source;
        let mut kept = None;
        let coded = match layers.open(source)? {
            Opened::Vector(vector) => {
                layers.vector_codes(source, &vector, |values| self.codes_of_features(values, legend))?
            }
            Opened::Raster(mut raster) => {
                kept = self.tagged_class(&raster, legend);
                if kept.is_some() {
                    raster = raster.with_nodata(None);
                }
                let classes = self.form.apply(raster, self.year).within(&source.name)?;
                layers.raster_codes(source, &self.reclass.apply(classes))?
            }
        };
        Ok((coded, kept))
    }

    /// The file's nodata value and its class's code, if the study lists it as land. Dropping it would take a whole
    /// class out of the area that is scored.
    fn tagged_class(&self, raster: &Raster, legend: &Legend) -> Option<(f64, i64)> {
        let tag = raster.nodata().filter(|tag| tag.fract() == 0.0)?;
        let as_it_is = Some(tag as i64).filter(|&code| !self.reclass.gives(code));
        // A range such as "..20" is not meant to take in a marker such as -9999.
        let code = self.reclass.listed(tag).or(self.reclass.code(tag).filter(|_| tag == 0.0)).or(as_it_is)?;
        let name = &legend.classes()[usize::from(legend.index_of(code)?)].name;
        let is_land =
            self.form == Form::Classes && self.source.nodata.is_none() && !super::classes::means_nodata(name);
        is_land.then_some((tag, code))
    }

    /// An attribute may be listed in `reclass`, a code or a class's name.
    fn codes_of_features(&self, values: &[&str], legend: &Legend) -> Result<Vec<f64>> {
        let classes = legend.classes();
        let by_code =
            match_labels(values, &Vec::from_iter(classes.iter().map(|class| class.code.to_string())));
        let code = |((value, listed), by_code): ((&&str, Option<i64>), Option<usize>)| {
            let class = by_code.or_else(|| classes.iter().position(|class| class.name == *value));
            let unlisted = value.parse::<i64>().ok().filter(|&code| legend.index_of(code).is_none());
            let code = listed.or(class.map(|index| classes[index].code)).or(unlisted);
            code.map(|code| code as f64).ok_or_else(|| {
                let file = &self.source.file;
                self.source.invalid(format!(
                    "{file} has `{value}`, which is no class's code or name; add it to `reclass`"
                ))
            })
        };
        values.iter().zip(self.reclass.codes(values)).zip(by_code).map(code).collect()
    }
}

impl Boundary {
    pub(super) fn parse(top: &Section) -> Result<Option<Self>> {
        let Some(value) = top.table.get("boundary") else { return Ok(None) };
        let section = Section::new("the boundary".to_owned(), value, "file")?;
        section.allow(&[Source::KEYS, &["crop"]])?;
        Ok(Some(Self { source: Source::parse(&section)?, crop: section.flag("crop")? }))
    }
}

/// The grid of `map`, cropped and at `cell_size` metres if the study says so.
pub(super) fn place_of(
    map: &MapSpec,
    folder: &Path,
    cell_size: Option<f64>,
    boundary: Option<&Boundary>,
) -> Result<Georeference> {
    let source = &map.source;
    if source.field.is_some() && cell_size.is_none() {
        return Err(
            source.invalid("polygons set no grid; at the top of the study add `cell_size = 30`, in metres")
        );
    }
    let mut place = extent(source, folder)?;
    if let Some(metres) = cell_size {
        place = place.with_cell_size(metres).within(&source.name)?;
    }
    if let Some(Boundary { source: boundary, crop: true }) = boundary {
        let apart = || {
            boundary.invalid(format!("{} does not overlap {}; check its `crs`", boundary.file, source.file))
        };
        place = place.cropped_to(&extent(boundary, folder)?).ok_or_else(apart)?;
    }
    Ok(place)
}

/// The `place` that `map` sets, with its cells in metres.
pub(super) fn with_grid(map: &MapSpec, place: Georeference) -> Result<(Georeference, ca_core::Grid)> {
    let source = &map.source;
    let grid = place.grid().map_err(|cause| {
        let (rows, cols) = place.shape();
        let remedy = match ca_core::Grid::new(rows, cols, 1.0, 1.0) {
            Ok(_) => "set its `crs`",
            Err(_) => "set a larger `cell_size`, or a `boundary` with `crop = true`",
        };
        source.invalid(format!("{} cannot set the grid: {cause}; {remedy}", source.file))
    })?;
    Ok((place, grid))
}

fn extent(source: &Source, folder: &Path) -> Result<Georeference> {
    match source.open(folder)? {
        Opened::Raster(raster) => Ok(raster.georeference().clone()),
        Opened::Vector(vector) => vector.extent().within(&source.name),
    }
}

/// What was assumed in measuring the grid's cells in metres.
pub(super) fn describe_units(place: &Georeference, grid: &ca_core::Grid) -> Option<String> {
    let [width, height] = grid.cell_size();
    let assumption = match (place.crs(), place.is_in_degrees()) {
        _ if !place.is_located() => "has no position or cell size",
        (None, true) => "names no coordinate system, and was taken to be in degrees",
        (None, false) => "names no coordinate system, and was taken to be in metres",
        (Some(_), true) => "is in degrees, so distances and areas are measured row by row",
        (Some(_), false) if place.is_distorted() => {
            "is on a projection that distorts it by over 1%, so distances and areas are measured on the ground"
        }
        (Some(_), false) => return None,
    };
    Some(format!("{assumption}: a cell is {width:.1} m by {height:.1} m"))
}
