//! Maps and drivers in memory, with their place on the earth.

use std::path::PathBuf;

use ca_core::{History, Result, Zones};
use ca_io::Georeference;
use ndarray::ArcArray2;
use serde::{Deserialize, Serialize};

/// Maps and drivers with a title and a georeference: all that input checks and reports need. Clones share their arrays.
///
/// ```
/// use ca_io::Georeference;
/// use ca_study::Dataset;
///
/// let place = Georeference::new(64, 64, [400_000.0, 30.0, 0.0, 100_000.0, 0.0, -30.0], "EPSG:32631".parse().ok())?;
/// let dataset = Dataset::new("A town", ca_core::synthetic_city(64, 1)?, place)?;
/// assert_eq!(dataset.check(&Default::default())?.changes.len(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dataset {
    /// Its name in reports.
    pub title: String,
    /// The maps and drivers of every date.
    pub history: History,
    /// Where the grid lies.
    pub georeference: Georeference,
    /// Where the layers came from, for the report and `run.json`. It is empty for arrays.
    pub sources: Sources,
    /// True within the study area. Maps draw its outline.
    pub boundary: Option<ArcArray2<bool>>,
    /// Districts to draw on the maps of a run that has no zones.
    pub districts: Option<Zones>,
    /// The drivers that are distances, by name. Maps draw a planned road or station where one falls to 0.
    pub distance_drivers: Vec<String>,
}

impl Dataset {
    /// A dataset of arrays.
    ///
    /// # Errors
    /// If the georeference has another shape than the history's grid.
    pub fn new(title: impl Into<String>, history: History, georeference: Georeference) -> Result<Self> {
        history.grid().check("the georeference", georeference.shape())?;
        Ok(Self {
            title: title.into(),
            history,
            georeference,
            sources: Sources::default(),
            boundary: None,
            districts: None,
            distance_drivers: Vec::new(),
        })
    }
}

/// How a [`Dataset`] was read, and how a run on it was asked for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sources {
    /// The folder that the paths of `inputs` are relative to.
    pub folder: PathBuf,
    /// Every file that was read.
    pub inputs: Vec<Input>,
    /// Each thing that was resampled, assumed or found missing, as a sentence.
    pub adjustments: Vec<String>,
    /// The tables of a study file that say how to run it, as written.
    pub settings: serde_json::Value,
    /// The wall-clock seconds that reading took.
    pub seconds_to_read: f64,
    /// The name of the device that networks ran on, if one was chosen.
    pub device: Option<String>,
    /// How a program was asked for the run.
    pub invocation: Option<Invocation>,
}

/// A file that was read, and what it held.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// As the study file writes it, with forward slashes.
    pub path: String,
    /// The SHA-256 of its bytes, in lower-case hexadecimal.
    pub sha256: String,
}

impl Input {
    /// The file at `path`, with that checksum.
    pub fn new(path: String, sha256: String) -> Self {
        Self { path, sha256 }
    }
}

/// How a program was asked for a run, so that `run.json` can repeat it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invocation {
    /// The study file's absolute path.
    pub study: PathBuf,
    /// The command and every option that shapes the result, without the study and the output folder.
    pub arguments: Vec<String>,
}
