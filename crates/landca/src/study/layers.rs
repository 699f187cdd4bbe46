//! Reading any layer onto the study's grid, with a record of what that took.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ca_core::{Grid, NODATA, row_major};
use ca_io::{Alignment, CodeMap, Georeference, Overlay, Raster, Resampling, Vector};
use ndarray::{Array2, ArrayView2};

use super::error::{Result, Within};
use super::source::{Opened, Source};

/// A map or a driver must reach this share of the study area.
const MIN_OVERLAP: f64 = 0.25;
/// About how many cells are tried to find that share.
const OVERLAP_SAMPLES: usize = 10_000;

/// What reading layers changed or assumed, and which files it read.
#[derive(Debug, Default)]
pub(crate) struct Record {
    /// Each phrase, with the layers that it is true of.
    notes: Vec<(String, Vec<String>)>,
    /// The phrases that are likely to show a mistake.
    doubtful: BTreeSet<String>,
    /// Relative to the study's folder, as the study writes them.
    pub(crate) files: BTreeSet<String>,
}

impl Record {
    pub(super) fn note(&mut self, subject: String, phrase: &str) {
        match self.notes.iter_mut().find(|(known, _)| known == phrase) {
            Some((_, subjects)) if subjects.contains(&subject) => {}
            Some((_, subjects)) => subjects.push(subject),
            None => self.notes.push((phrase.to_owned(), vec![subject])),
        }
    }

    /// Notes what is likely to be a mistake.
    pub(super) fn warn(&mut self, subject: String, phrase: &str) {
        self.note(subject, phrase);
        self.doubtful.insert(phrase.to_owned());
    }

    /// The notes as sentences.
    pub(crate) fn adjustments(&self) -> Vec<String> {
        self.sentences(|_| true)
    }

    /// Those of them that are likely to show a mistake.
    pub(crate) fn warnings(&self) -> Vec<String> {
        self.sentences(|phrase| self.doubtful.contains(phrase))
    }

    fn sentences(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let sentence = |(phrase, subjects): &(String, Vec<String>)| {
            let mut text = format!("{} {phrase}.", subjects[0]);
            text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
            if subjects.len() > 1 {
                text += &format!(" The same goes for {}.", subjects[1..].join(", "));
            }
            text
        };
        self.notes.iter().filter(|(phrase, _)| is_wanted(phrase)).map(sentence).collect()
    }
}

/// A reader of layers for one study.
pub(crate) struct Layers<'a> {
    pub(super) folder: &'a Path,
    pub(super) place: &'a Georeference,
    pub(super) grid: &'a Grid,
    /// The earliest map, whose valid cells are the study area. Later maps have no say in how a layer is read.
    pub(super) area: Option<ArrayView2<'a, u8>>,
    pub(crate) record: Record,
}

/// Districts, or any other division of the grid.
#[derive(Clone, Debug)]
pub(crate) struct ZoneLayer {
    /// Each zone's code or name as its file spells it: numbers rising, then texts.
    pub(crate) labels: Vec<String>,
    /// An index into `labels`, or [`ZoneLayer::NONE`].
    pub(crate) cells: Array2<u16>,
}

impl ZoneLayer {
    pub(crate) const NONE: u16 = u16::MAX;
}

impl Layers<'_> {
    /// The cells of a vector's features, or those of a raster that have one of `values` (by default, any but 0).
    pub(crate) fn mask(&mut self, source: &Source) -> Result<Array2<bool>> {
        Ok(self.features(source)?.0)
    }

    /// As [`Layers::mask`], and whether the layer has areas and not only points or lines.
    pub(crate) fn features(&mut self, source: &Source) -> Result<(Array2<bool>, bool)> {
        Ok(match self.open(source)? {
            Opened::Vector(vector) => {
                (self.overlay(source, &vector)?.burn(false, |_| Some(true)), vector.has_polygons())
            }
            Opened::Raster(raster) => (self.share(source, raster)?.mapv(|share| share >= 0.5), true),
        })
    }

    /// A zone for each code of a raster, or for each value of a vector's `field`.
    pub(crate) fn zones(&mut self, source: &Source) -> Result<ZoneLayer> {
        let too_many = || {
            source.invalid(format!(
                "{} has over {} zones; choose a layer of districts",
                source.file,
                ZoneLayer::NONE
            ))
        };
        match self.open(source)? {
            Opened::Vector(vector) => {
                let values = vector.values(field(source, &vector)?).within(&source.name)?;
                let labels: BTreeSet<_> =
                    values.iter().filter(|label| !label.is_empty()).map(|l| order(l)).collect();
                let labels = Vec::from_iter(labels);
                u16::try_from(labels.len()).map_err(|_| too_many())?;
                let zone = |feature: usize| {
                    labels.binary_search(&order(values[feature])).ok().map(|zone| zone as u16)
                };
                let cells = self.overlay(source, &vector)?.burn(ZoneLayer::NONE, zone);
                Ok(ZoneLayer { labels: labels.iter().map(|(_, label)| (*label).to_owned()).collect(), cells })
            }
            Opened::Raster(raster) => {
                let (alignment, method) = self.align_classes(source, &raster)?;
                let values = alignment.read_f64(method).within(&source.name)?;
                let is_zone =
                    |value: &f64| !value.is_nan() && source.values.as_ref().is_none_or(|v| v.contains(value));
                let mut codes = BTreeSet::new();
                for &value in values.iter().filter(|value| is_zone(value)) {
                    if value.fract() != 0.0 {
                        return Err(
                            source.invalid(format!("{} holds {value}; zones need whole codes", source.file))
                        );
                    }
                    codes.insert(value as i64);
                    u16::try_from(codes.len()).map_err(|_| too_many())?;
                }
                let codes = Vec::from_iter(codes);
                let zone =
                    |value: &f64| codes.binary_search(&(*value as i64)).ok().filter(|_| is_zone(value));
                let cells = values.map(|value| zone(value).map_or(ZoneLayer::NONE, |zone| zone as u16));
                Ok(ZoneLayer { labels: codes.iter().map(i64::to_string).collect(), cells })
            }
        }
    }

    /// The codes of a raster.
    pub(super) fn raster_codes(&mut self, source: &Source, raster: &Raster) -> Result<CodeMap> {
        let (alignment, method) = self.align_classes(source, raster)?;
        self.require_overlap(source, &alignment)?;
        alignment.read_codes(method).within(&source.name)
    }

    /// The codes of a vector's `field`. `translate` gives one for each of its distinct values.
    pub(super) fn vector_codes(
        &mut self,
        source: &Source,
        vector: &Vector,
        translate: impl Fn(&[&str]) -> Result<Vec<f64>>,
    ) -> Result<CodeMap> {
        let values = vector.values(field(source, vector)?).within(&source.name)?;
        let distinct: BTreeSet<_> = values.iter().copied().filter(|value| !value.is_empty()).collect();
        let distinct = Vec::from_iter(distinct);
        let codes = translate(&distinct)?;
        let code = |value| distinct.binary_search(value).map_or(f64::NAN, |index| codes[index]);
        self.overlay(source, vector)?.codes(&Vec::from_iter(values.iter().map(code))).within(&source.name)
    }

    /// The share of each cell that has one of `values` (by default, any but 0); NaN outside the raster.
    ///
    /// Features are often drawn on a background of nodata, so that counts as none of them.
    pub(super) fn share(&mut self, source: &Source, raster: Raster) -> Result<Array2<f32>> {
        let values = source.values.clone();
        let raster = raster.map(move |value| match &values {
            Some(values) => values.iter().any(|&wanted| is_value(value, wanted)).into(),
            None => (value != 0.0 && !value.is_nan()).into(),
        });
        let (alignment, method) =
            self.align(source, &raster, |alignment| match alignment.method_for_classes() {
                Resampling::Majority => Resampling::Average,
                nearest => nearest,
            })?;
        alignment.read(method).within(&source.name)
    }

    pub(super) fn open(&mut self, source: &Source) -> Result<Opened> {
        let opened = source.open(self.folder)?;
        let files = match &opened {
            Opened::Raster(raster) => raster.files(),
            Opened::Vector(vector) => vector.files(),
        };
        let absolute =
            |path: &Path| std::path::absolute(Path::new(".").join(path)).unwrap_or(path.to_owned());
        let written = |path: &PathBuf| {
            let path = absolute(path);
            path.strip_prefix(absolute(self.folder)).unwrap_or(&path).to_string_lossy().replace('\\', "/")
        };
        self.record.files.extend(files.iter().filter(|path| path.is_file()).map(written));
        Ok(opened)
    }

    /// Notes an adjustment: `phrase` follows the file's name.
    pub(crate) fn note(&mut self, source: &Source, phrase: &str) {
        self.record.note(format!("{} ({})", source.name, source.file), phrase);
    }

    /// Notes an adjustment that is likely to be a mistake.
    pub(super) fn warn(&mut self, source: &Source, phrase: &str) {
        if !self.is_chunk() {
            self.record.warn(format!("{} ({})", source.name, source.file), phrase);
        }
    }

    /// How many cells of the study area `test` holds for, and how many there are.
    pub(super) fn count<T: Clone>(&self, layer: &Array2<T>, test: impl Fn(&T) -> bool) -> (usize, usize) {
        let Some(area) = self.area else {
            return (layer.iter().filter(|cell| test(cell)).count(), layer.len());
        };
        let (cells, classes) = (row_major(layer.view()), row_major(area));
        let found = cells
            .iter()
            .zip(&*classes)
            .fold(0_u32, |found, (cell, &class)| found + u32::from((class != NODATA) & test(cell)));
        (found as usize, classes.iter().fold(0_u32, |all, &class| all + u32::from(class != NODATA)) as usize)
    }

    pub(super) fn require_overlap(&self, source: &Source, alignment: &Alignment<'_>) -> Result<()> {
        let step = (self.grid.cell_count() / OVERLAP_SAMPLES).isqrt().max(1);
        let cols = || (0..self.grid.cols()).step_by(step);
        let cells = (0..self.grid.rows()).step_by(step).flat_map(|row| cols().map(move |col| (row, col)));
        let cells: Vec<_> = cells.filter(|&cell| self.area.is_none_or(|area| area[cell] != NODATA)).collect();
        let share = cells.iter().filter(|&&cell| alignment.covers(cell)).count() as f64 / cells.len() as f64;
        if share < MIN_OVERLAP && !self.is_chunk() {
            return Err(source.invalid(format!(
                "{} overlaps only {:.1}% of the study area; check its coordinate system, get a larger one, or \
                 narrow the study with `boundary`",
                source.file,
                100.0 * share
            )));
        }
        Ok(())
    }
}

impl<'a> Layers<'a> {
    /// The raster on the grid, with the study's method or else the `default` one.
    pub(super) fn align<'r>(
        &mut self,
        source: &Source,
        raster: &'r Raster,
        default: impl Fn(&Alignment<'r>) -> Resampling,
    ) -> Result<(Alignment<'r>, Resampling)>
    where
        'a: 'r,
    {
        let alignment = raster.onto(self.place).within(&source.name)?;
        let method = source.resample.unwrap_or_else(|| default(&alignment));
        alignment.adjustments(method).iter().for_each(|phrase| self.note(source, phrase));
        Ok((alignment, method))
    }

    fn align_classes<'r>(
        &mut self,
        source: &Source,
        raster: &'r Raster,
    ) -> Result<(Alignment<'r>, Resampling)>
    where
        'a: 'r,
    {
        if let Some(method @ (Resampling::Bilinear | Resampling::Average)) = source.resample {
            return Err(source.invalid(format!(
                "`resample` is \"{method}\", which blends codes; use nearest or majority"
            )));
        }
        self.align(source, raster, Alignment::method_for_classes)
    }

    pub(super) fn overlay<'v>(&mut self, source: &Source, vector: &'v Vector) -> Result<Overlay<'v>>
    where
        'a: 'v,
    {
        let overlay = vector.onto(self.place).within(&source.name)?;
        overlay.adjustments().iter().for_each(|phrase| self.note(source, phrase));
        Ok(overlay)
    }
}

/// Numbers come first, rising, and then texts.
pub(crate) fn order(label: &str) -> (i128, &str) {
    (label.parse().unwrap_or(i128::MAX), label)
}

/// Fractions are compared in single precision, in which a value such as 0.1 is usually stored.
pub(super) fn is_value(value: f64, wanted: f64) -> bool {
    value == wanted || (wanted.fract() != 0.0 && value as f32 == wanted as f32)
}

fn field<'s>(source: &'s Source, vector: &Vector) -> Result<&'s str> {
    let missing = || {
        source.invalid(format!(
            "set `field` to one of the attributes of {}: {:?}",
            source.file,
            vector.fields()
        ))
    };
    source.field.as_deref().ok_or_else(missing)
}
