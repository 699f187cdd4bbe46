//! A study: the maps, drivers and protected areas that a study file lists, on one grid.

mod check;
pub(crate) mod chunk;
mod class_values;
mod classes;
mod districts;
pub(crate) mod document;
pub(crate) mod drivers;
pub(crate) mod error;
mod exposure;
mod init;
pub(crate) mod input;
pub(crate) mod layers;
mod load;
mod maps;
mod reclass;
pub(crate) mod section;
pub(crate) mod source;
mod suitability;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use ca_core::{History, Zones};
use ca_io::Georeference;

pub use check::{Checkup, check};
use error::Problems;
pub use error::StudyError;
pub use init::{Draft, init};

use layers::{Layers, Record};

use crate::{ClassValues, Dataset, ExposureLayer, Input, Options, Protected};

/// Everything that a study file lists, read and aligned to the grid of its earliest map.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let header = "ncols 3\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 30\n";
/// std::fs::write(folder.path().join("2000.asc"), format!("{header}7 0 0"))?;
/// std::fs::write(folder.path().join("2010.asc"), format!("{header}7 7 0"))?;
/// std::fs::write(
///     folder.path().join("study.toml"),
///     r#"
///     maps = { 2000 = "2000.asc", 2010 = "2010.asc" }
///     classes = { 0 = "farmland", 7 = { name = "town", role = "urban" } }
///     "#,
/// )?;
///
/// let study = landca::Study::open(folder.path().join("study.toml"))?;
/// assert_eq!(study.history.map(2010)?, ndarray::array![[1, 1, 0]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Study {
    /// The title, or else the name of the folder.
    pub title: String,
    /// The folder that paths are relative to. Empty for the current one.
    pub folder: PathBuf,
    /// The maps and drivers of every date. Nodata in drivers is NaN.
    pub history: History,
    /// Where the grid lies.
    pub georeference: Georeference,
    /// The areas that may not change.
    pub protected: Vec<Protected>,
    /// The areas in which a forecast counts new urban land.
    pub exposure: Vec<ExposureLayer>,
    /// The classes' carbon, and their other amounts a hectare.
    pub values: Vec<ClassValues>,
    /// Each thing that was resampled, assumed or found missing, as a sentence.
    pub adjustments: Vec<String>,
    /// Those of the adjustments that are likely to be mistakes.
    pub warnings: Vec<String>,
    /// The study file and every file read for it, sidecars included, by path.
    pub inputs: Vec<Input>,
    /// The tables that say how to run it, as written: `model`, `models`, `simulation`, `demand`, `zones`,
    /// `incentives`, `scenarios` and `forecast`.
    pub(crate) settings: toml::Table,
    /// The names of the drivers that were measured, in metres, from features.
    pub(crate) distance_drivers: Vec<String>,
    /// The rest of the study file, which says what is in it.
    pub(crate) contents: toml::Table,
    pub(crate) seconds_to_read: f64,
    /// If there is a boundary, the maps without it.
    pub(crate) unbounded: Option<History>,
    pub(crate) boundary: Option<ndarray::ArcArray2<bool>>,
    /// The zones, once a run's settings have been read.
    pub(crate) districts: Option<Zones>,
    /// The drivers to which its scenarios give versions that are distances, once those have been read.
    pub(crate) planned_distances: Vec<String>,
}

impl Study {
    /// The study file that `path` stands for: `study.toml` in it if it is a folder, or else itself.
    pub fn file_at(path: &Path) -> PathBuf {
        if path.is_dir() { path.join("study.toml") } else { path.to_owned() }
    }

    /// Reads the study file at `path`, or the `study.toml` in that folder, and every file that it lists.
    ///
    /// # Errors
    /// With every problem found in the study file and its layers, not only the first.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StudyError> {
        let began = std::time::Instant::now();
        let mut problems = Problems::default();
        let loaded = load::load(path.as_ref(), &mut problems).filter(|_| problems.0.is_empty());
        let (study, files) = loaded.ok_or_else(|| problems.into_error())?;
        let inputs = input::checksums(&study.folder, files)?;
        Ok(Self { inputs, seconds_to_read: began.elapsed().as_secs_f64(), ..study })
    }

    /// The same study, with the tables of this study-file `text` in place of its own. They may be `model`, `models`,
    /// `simulation`, `demand`, `zones`, `incentives`, `scenarios` and `forecast`. No layer is read again.
    ///
    /// # Errors
    /// If the text is not TOML, or has another key. The tables themselves are checked when they are used.
    pub fn with_settings(mut self, text: &str) -> Result<Self, StudyError> {
        self.settings.extend(document::settings(text)?);
        Ok(self)
    }

    /// The same study, read again onto cells of another size.
    pub(crate) fn with_cell_size(&self, metres: toml::Value) -> Result<Self, StudyError> {
        let mut table = self.contents.clone();
        table.extend(self.settings.clone());
        table.insert("cell_size".to_owned(), metres);
        let mut problems = Problems::default();
        let top = section::Section { name: document::TOP_LEVEL.to_owned(), table };
        let loaded =
            load::load_from(top, &self.folder, None, &mut problems).filter(|_| problems.0.is_empty());
        let (study, _) = loaded.ok_or_else(|| problems.into_error())?;
        Ok(Self { inputs: self.inputs.clone(), ..study })
    }

    /// Its maps and drivers, with the record of its files and of a run with these `options`.
    ///
    /// # Errors
    /// If the georeference no longer fits the history.
    pub fn dataset(&self, options: &Options) -> crate::Result<Dataset> {
        let mut dataset = Dataset::new(&self.title, self.history.clone(), self.georeference.clone())?;

        dataset.boundary = self.boundary.clone();
        dataset.districts = self.districts.clone();
        dataset.distance_drivers =
            self.distance_drivers.iter().chain(&self.planned_distances).cloned().collect();
        let sources = &mut dataset.sources;
        sources.folder = self.folder.clone();
        sources.inputs = self.inputs.clone();
        sources.adjustments = self.adjustments.clone();
        sources.settings = serde_json::json!(self.settings);
        sources.seconds_to_read = self.seconds_to_read;
        sources.device = Some(options.device.name().to_owned());
        sources.invocation = options.invocation.clone();
        Ok(dataset)
    }

    /// A reader of further layers onto the grid. Hand its `record` to [`Study::absorb`] afterwards.
    pub(crate) fn layers(&self) -> Layers<'_> {
        let area = self.history.years().first().and_then(|&year| self.history.map(year).ok());
        let folder = &self.folder;
        let place = &self.georeference;
        let grid = self.history.grid();
        Layers { folder, place, grid, area, record: Record::default() }
    }

    /// Adds what a reader of layers noted to the adjustments and inputs.
    pub(crate) fn absorb(&mut self, mut record: Record) -> Result<(), StudyError> {
        record.files.retain(|path| self.inputs.iter().all(|input| input.path != *path));
        for (known, found) in
            [(&mut self.adjustments, record.adjustments()), (&mut self.warnings, record.warnings())]
        {
            known.extend(Vec::from_iter(found.into_iter().filter(|sentence| !known.contains(sentence))));
        }
        self.inputs.extend(match self.georeference.is_chunk() {
            // Each chunk would read the whole of each file.
            true => record.files.into_iter().map(|path| Input::new(path, String::new())).collect(),
            false => input::checksums(&self.folder, record.files)?,
        });
        Ok(())
    }
}
