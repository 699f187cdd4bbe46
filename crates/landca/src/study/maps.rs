//! The `[maps]` table, and the grid and boundary that the maps are cut to.

use std::collections::BTreeMap;
use std::path::Path;

use ca_core::{Legend, NODATA, Year};
use ca_io::Georeference;
use ndarray::Array2;
use toml::{Table, Value};

use super::error::{Problems, Result, StudyError, Within};
use super::layers::Layers;
use super::section::{Section, labels, year};
use super::source::{Opened, Source};

/// One dated land-use map.
pub(crate) struct MapSpec {
    pub(super) year: Year,
    pub(super) source: Source,
    /// The study's code for a value in the file.
    reclass: BTreeMap<String, i64>,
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
        section.allow(&[Source::KEYS, &["reclass"]])?;
        let groups = |value: &Value| -> Option<Vec<(i64, Vec<String>)>> {
            value
                .as_table()?
                .iter()
                .map(|(code, members)| Some((code.parse().ok()?, labels(members)?)))
                .collect()
        };
        let expected = "a table of class codes, each with the file's values: { 1 = [11, 12] }";
        let mut reclass = BTreeMap::new();
        for (code, members) in section.parse("reclass", expected, groups)?.unwrap_or_default() {
            if let Some(twice) =
                members.into_iter().find(|member| reclass.insert(member.clone(), code).is_some())
            {
                return Err(section.invalid(format!("`reclass` lists {twice} twice; give it one class")));
            }
        }
        let source = Source::parse(&section)?;
        if source.values.is_some() {
            return Err(section.invalid("`values` does not apply to a map; to merge codes, use `reclass`"));
        }
        Ok(Self { year, source, reclass })
    }

    /// The map as indices into `legend`. Codes in `nodata`, and cells not `inside`, are holes.
    pub(super) fn read(
        &self,
        layers: &mut Layers<'_>,
        legend: &Legend,
        nodata: &[i64],
        inside: Option<&Array2<bool>>,
    ) -> Result<Array2<u8>> {
        let source = &self.source;
        let mut coded = layers.codes(source, |value| self.code_of_feature(value, legend))?;
        if let Some(inside) = inside {
            coded = coded.within(inside.view()).within(&source.name)?;
        }
        // A vector's values were reclassified as they were read.
        let is_raster = source.field.is_none();
        let class =
            |code: i64| self.reclass.get(&code.to_string()).filter(|_| is_raster).map_or(code, |&code| code);
        let mut problems = Problems::default();
        for (code, cells) in coded.counts().iter().map(|&(code, cells)| (class(code), cells)) {
            if legend.index_of(code).is_none() && !nodata.contains(&code) {
                problems.add(StudyError::UnknownCode {
                    year: self.year,
                    file: source.file.clone(),
                    code,
                    cells,
                });
            }
        }
        problems.into_result()?;
        let map = coded.into_map(|code| legend.index_of(class(code)).unwrap_or(NODATA));
        if map.iter().all(|&class| class == NODATA) {
            return Err(
                source.invalid(format!("{} has no valid cell in the study; check its nodata", source.file))
            );
        }
        if let Opened::Raster(raster) = source.open(layers.folder)?
            && let Some(tag) = raster.nodata().filter(|tag| tag.fract() == 0.0)
            && let Some(index) = legend.index_of(class(tag as i64))
        {
            let dropped = map.iter().filter(|&&class| class == NODATA).count();
            let name = &legend.classes()[usize::from(index)].name;
            let phrase = format!(
                "tags {tag} as nodata, but that is also the class `{name}`, so {dropped} cells were dropped; to \
                 keep them write {} = {{ file = \"{}\", nodata = false }}",
                self.year, source.file
            );
            layers.note(source, &phrase);
        }
        Ok(map)
    }

    /// An attribute may be listed in `reclass`, a code or a class's name.
    fn code_of_feature(&self, value: &str, legend: &Legend) -> Result<f64> {
        let named = legend.classes().iter().find(|class| class.name == value).map(|class| class.code);
        let code = self.reclass.get(value).copied().or(value.parse().ok()).or(named);
        code.map(|code| code as f64).ok_or_else(|| {
            let file = &self.source.file;
            self.source.invalid(format!(
                "{file} has `{value}`, which is no class's code or name; add it to `reclass`"
            ))
        })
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
pub(super) fn grid_of(
    map: &MapSpec,
    folder: &Path,
    cell_size: Option<f64>,
    boundary: Option<&Boundary>,
) -> Result<(Georeference, ca_core::Grid)> {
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
        (Some(_), false) => return None,
    };
    Some(format!("{assumption}: a cell is {width:.1} m by {height:.1} m"))
}
