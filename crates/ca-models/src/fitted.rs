//! A fitted model of any kind.

use std::ops::RangeInclusive;
use std::sync::Arc;

use ca_core::{
    Cell, Landscape, Legend, ModelFile, Progress, Provenance, Reach, Scope, SuitabilityModel, TrainingRecord,
    Transitions, Year, check_cells,
};
use ca_features::Feature;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::kinds::Kind;
use crate::scorer::{AnyScorer, Request};
use crate::{AutomatonSettings, Device, Preset, Result};

/// The first value of a [`ModelFile`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) kind: String,
    pub(crate) preset: Preset,
    /// For the record only.
    pub(crate) settings: serde_json::Value,
    pub(crate) legend: Legend,
    pub(crate) scope: Scope,
    pub(crate) period: (Year, Year),
    /// The side, in metres, of a square of a cell's area.
    pub(crate) cell_size: f64,
}

/// What [`ModelSettings`](crate::ModelSettings) fit: weights, scaling, driver order and classes.
///
/// It scores any landscape that has its drivers, matched by name, and its classes, matched as
/// [`TrainingRecord::predict_in_own_legend`] says. Scores run from 0 to 1.
///
/// ```
/// use ca_core::{Progress, Scope, SuitabilityModel, Task};
/// use ca_models::{FittedModel, LogisticConfig, ModelSettings};
///
/// let city = ca_core::synthetic_city(64, 1)?;
/// let task = Task::new(&city, 2010, 10, Scope::Urban, 1)?;
/// let model = ModelSettings::from(LogisticConfig::default()).fit_model(&task, Progress::NONE)?;
/// let loaded = FittedModel::from_bytes(&model.to_bytes().expect("it can be stored"))?;
///
/// let now = city.landscape(2010)?;
/// assert_eq!(loaded.predict(&now, &[7, 900], Progress::NONE)?, model.predict(&now, &[7, 900], Progress::NONE)?);
/// # Ok::<(), ca_models::Error>(())
/// ```
#[derive(Clone)]
pub struct FittedModel {
    kind: Kind,
    header: Header,
    scorer: Arc<dyn AnyScorer>,
    device: Device,
    record: TrainingRecord,
}

impl FittedModel {
    pub(crate) fn new(kind: Kind, header: Header, scorer: Arc<dyn AnyScorer>) -> Self {
        let mut record =
            TrainingRecord::new(header.legend.clone(), header.scope, header.period, header.cell_size);
        record.driver_ranges =
            scorer.inputs().driver_ranges().map(|(name, range)| (name.to_owned(), range)).collect();
        Self { kind, header, scorer, device: Device::cpu(), record }
    }

    /// Reads what [`SuitabilityModel::to_bytes`] wrote, to run on the CPU.
    ///
    /// # Errors
    /// If the bytes are damaged, come from a later release, or hold a [`StoredModel`](ca_core::StoredModel).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut file = ModelFile::open(bytes)?;
        if let Some(kind) = file.own_kind() {
            return Err(ca_core::Error::OwnModel(kind).into());
        }
        let header: Header = file.read().map_err(|error| {
            if crate::Pretrained::is_in(bytes) { crate::Error::IsPretrained } else { error.into() }
        })?;
        let kind = Kind::named(&header.kind)?;
        let transitions = Transitions::new(header.scope, &header.legend)?;
        let scorer = match file.version() {
            1 => crate::version_1::load(kind, file, &transitions)?,
            _ => (kind.load)(file, &transitions)?,
        };
        Ok(Self::new(kind, header, scorer))
    }

    /// Predicts on `device`.
    #[must_use]
    pub fn on(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The kind's name.
    pub fn kind(&self) -> &'static str {
        self.kind.name
    }

    /// The settings that had an effect on its fit, as a JSON object.
    pub fn settings(&self) -> &serde_json::Value {
        &self.header.settings
    }

    /// The rule, allocator and steps that go with its preset.
    #[doc(alias = "automaton_settings")]
    pub fn recipe(&self) -> AutomatonSettings {
        self.kind.automaton(self.header.preset)
    }

    /// Which changes it learned.
    pub fn scope(&self) -> Scope {
        self.header.scope
    }

    /// The first and last year of its calibration period.
    pub fn period(&self) -> (Year, Year) {
        self.header.period
    }

    /// The side of the cells it was fitted on, in metres. Its windows are counted in cells.
    pub fn cell_size(&self) -> f64 {
        self.header.cell_size
    }

    /// The names of the drivers it reads, in order.
    pub fn drivers(&self) -> Vec<&str> {
        let features = self.scorer.inputs().features();
        let mut names: Vec<_> = features
            .filter_map(
                |feature| if let Feature::Driver(name) = feature { Some(name.as_str()) } else { None },
            )
            .collect();
        names.dedup();
        names
    }

    /// For each driver that is a quantity, the lowest and highest value that it learned from, in the driver's
    /// units. A value beyond these scores as the nearer of them does.
    pub fn driver_ranges(&self) -> Vec<(&str, RangeInclusive<f32>)> {
        self.scorer.inputs().driver_ranges().collect()
    }
}

impl SuitabilityModel for FittedModel {
    fn predict(
        &self,
        landscape: &Landscape,
        cells: &[Cell],
        progress: Progress<'_>,
    ) -> ca_core::Result<Array2<f32>> {
        check_cells(landscape, cells)?;
        self.record.predict_in_own_legend(landscape, |landscape| {
            Ok(self.scorer.score_on(&self.device, Request { landscape, cells, progress })?)
        })
    }

    fn reach(&self) -> Reach {
        self.scorer.reach()
    }

    fn is_probability(&self) -> bool {
        self.scorer.is_probability()
    }

    fn provenance(&self) -> Provenance<'_> {
        Provenance::Trained(&self.record)
    }

    fn notes(&self, landscape: &Landscape) -> Vec<ca_core::FitNote> {
        self.scorer.notes(landscape)
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        Some(self.scorer.to_bytes(&self.header))
    }
}

impl std::fmt::Debug for FittedModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FittedModel").field("header", &self.header).finish_non_exhaustive()
    }
}

impl From<FittedModel> for ca_core::Method {
    fn from(fitted: FittedModel) -> Self {
        Self::ready(fitted.kind(), fitted.clone())
            .with_recipe(fitted.recipe())
            .with_record("kind", fitted.kind())
            .with_record("fitted_on", serde_json::json!(fitted.period()))
            .with_record("settings", fitted.header.settings)
    }
}
