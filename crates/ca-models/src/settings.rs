//! Choosing a kind of model and its settings.

use ca_core::{Fit, Learner, Progress, Task};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::file::Header;
use crate::fitting::Fitting;
use crate::kinds::KINDS;
use crate::method::Kind;
use crate::{AutomatonSettings, Device, Error, FittedModel, Result, Rule};

/// A starting point for a model's settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Preset {
    /// The method's architecture, with richer inputs and a plain rule, sized for two cores.
    #[default]
    Default,
    /// The published settings and rule.
    Paper,
}

/// A kind of model with checked settings: a [`Learner`].
///
/// ```
/// use ca_core::{Progress, Scope, SuitabilityModel, Task};
/// use ca_models::{ModelSettings, Preset};
///
/// let city = ca_core::synthetic_city(64, 1)?;
/// let settings = ModelSettings::new("ann", Preset::Default)?.with("epochs", 3)?;
/// let fit = ca_core::Learner::fit(&settings, &Task::new(&city, 2010, 10, Scope::Urban, 1)?, Progress::NONE)?;
/// assert_eq!(fit.curves[0].training.len(), 3);
/// assert!(settings.with("epocs", 3).unwrap_err().to_string().contains("did you mean `epochs`"));
/// # Ok::<(), ca_models::Error>(())
/// ```
#[derive(Clone)]
pub struct ModelSettings {
    kind: &'static dyn Kind,
    preset: Preset,
    values: Value,
    device: Device,
}

pub(crate) fn kind(name: &str) -> Result<&'static dyn Kind> {
    KINDS
        .iter()
        .copied()
        .find(|kind| kind.name() == name)
        .ok_or_else(|| Error::unknown("model", name, ModelSettings::kinds()))
}

/// The rule that a kind runs with, unless told otherwise.
pub(crate) fn recipe(kind: &dyn Kind, preset: Preset) -> AutomatonSettings {
    if preset == Preset::Paper { kind.paper_rule() } else { Rule::Plain }.into()
}

impl ModelSettings {
    /// The names of the kinds.
    pub fn kinds() -> impl Iterator<Item = &'static str> {
        KINDS.iter().map(|kind| kind.name())
    }

    /// A preset of one of the [kinds](ModelSettings::kinds), on the CPU.
    ///
    /// # Errors
    /// If there is no such kind.
    pub fn new(kind: &str, preset: Preset) -> Result<Self> {
        let kind = self::kind(kind)?;
        Ok(Self { kind, preset, values: kind.settings(preset), device: Device::cpu() })
    }

    /// Changes one setting, named as in a study file. Setting `epochs` also sets `least_steps` to 0, so that it
    /// holds however few the samples are.
    ///
    /// # Errors
    /// If this kind has no such setting, or the value is of the wrong type or out of range.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Result<Self> {
        let Some(slot) = self.values.get_mut(name) else {
            let known = self.values.as_object().into_iter().flat_map(|values| values.keys());
            return Err(Error::unknown(&format!("{} setting", self.kind.name()), name, known));
        };
        *slot = value.into();
        // JSON has no NaN or infinity, and holds them as null.
        let value = if slot.is_null() { "NaN or infinite".to_owned() } else { slot.to_string() };
        self.kind.check(&self.values).map_err(|cause| Error::Value {
            name: name.to_owned(),
            value,
            cause: cause.to_string(),
        })??;
        if name == "epochs" { self.with("least_steps", 0) } else { Ok(self) }
    }

    /// Trains and predicts on `device`.
    #[must_use]
    pub fn on(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The kind's name.
    pub fn kind(&self) -> &'static str {
        self.kind.name()
    }

    /// The preset that the settings started from.
    pub fn preset(&self) -> Preset {
        self.preset
    }

    /// Every setting, as a JSON object.
    pub fn values(&self) -> &Value {
        &self.values
    }

    /// The rule, allocator and steps that go with this preset.
    pub fn recipe(&self) -> AutomatonSettings {
        recipe(self.kind, self.preset)
    }

    /// Fits a model. As a [`Learner`], it also gives the notes and the training curves.
    ///
    /// # Errors
    /// If there is too little change or too few dates to learn from, training diverges, or `progress` cancels.
    pub fn fit_model(&self, task: &Task, progress: Progress<'_>) -> Result<FittedModel> {
        self.fit_with(&mut Fitting::new(task, &self.device, progress))
    }

    fn fit_with(&self, fitting: &mut Fitting<'_>) -> Result<FittedModel> {
        // From inside the pool, the many small parallel steps of training need not wait for a thread to wake.
        let (task, scorer) = (fitting.task, rayon::scope(|_| self.kind.fit(&self.values, fitting))?.into());
        let [width, height] = task.history().grid().cell_size();
        let header = Header {
            kind: self.kind.name().to_owned(),
            preset: self.preset,
            settings: self.values.clone(),
            legend: task.history().legend().clone(),
            scope: task.scope(),
            period: task.period(),
            cell_size: (width * height).sqrt(),
        };
        Ok(FittedModel::new(self.kind, header, scorer).on(self.device.clone()))
    }
}

impl Learner for ModelSettings {
    fn fit(&self, task: &Task, progress: Progress<'_>) -> ca_core::Result<Fit> {
        let mut fitting = Fitting::new(task, &self.device, progress);
        let mut fit = Fit::new(self.fit_with(&mut fitting)?);
        (fit.notes, fit.curves) = (fitting.notes, fitting.curves);
        Ok(fit)
    }

    fn sample_radius(&self) -> usize {
        // Deep-CA's fixed window is the widest among the kinds that have no such setting.
        self.values["window"].as_u64().map_or(9, |window| window as usize / 2)
    }
}

impl std::fmt::Debug for ModelSettings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind.name(), self.values)
    }
}

impl From<ModelSettings> for ca_core::Method {
    fn from(settings: ModelSettings) -> Self {
        Self::learned(settings.kind(), settings.clone())
            .with_recipe(settings.recipe())
            .with_record("kind", settings.kind())
            .with_record("preset", serde_json::json!(settings.preset))
            .with_record("settings", settings.values)
    }
}
