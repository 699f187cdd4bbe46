//! A config of any kind, chosen and changed by name.

use std::sync::Arc;

use ca_core::{Fit, Learner, Progress, Task, TrainingRecord};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::{AnyConfig, Table};
use crate::fitted::Header;
use crate::fitting::Fitting;
use crate::kinds::{KINDS, Kind};
use crate::review::Review;
use crate::{AutomatonSettings, Device, Error, FittedModel, Result};

/// A starting point for a model's settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Preset {
    /// Not the published method: its kind of network, with other inputs, sample, training and rule, sized for two
    /// cores.
    #[default]
    Default,
    /// The published settings and rule.
    Paper,
}

/// The config of any kind of model, such as an [`AutoConfig`](crate::AutoConfig), with its device: a [`Learner`].
///
/// Make one from a config, or by the names that a study file uses. A setting that is changed from its preset must have
/// an effect, or [`Learner::check`] and [`Learner::fit`] refuse it.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{ModelSettings, Preset};
///
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2010, 10, Scope::Urban, 1)?;
/// let settings = ModelSettings::new("ann", Preset::Default)?.with("epochs", 3)?;
/// assert_eq!(settings.fit(&task, Progress::NONE)?.curves[0].training.len(), 3);
///
/// let with_adam = settings.clone().with("momentum", 0.9)?;
/// assert!(matches!(with_adam.check(&task), Err(ca_core::Error::NoEffect { .. })));
/// assert!(settings.with("epocs", 3).unwrap_err().to_string().contains("did you mean `epochs`"));
/// # Ok::<(), ca_models::Error>(())
/// ```
#[derive(Clone)]
pub struct ModelSettings {
    kind: Kind,
    preset: Preset,
    config: Arc<dyn AnyConfig>,
    /// What [`ModelSettings::with`] was given.
    changes: Table,
    values: Value,
    device: Device,
    pretrained: Option<crate::Pretrained>,
}

impl ModelSettings {
    /// The names of the kinds.
    pub fn kinds() -> impl Iterator<Item = &'static str> {
        KINDS.iter().map(|kind| kind.name)
    }

    /// A preset of one of the [kinds](ModelSettings::kinds), on the CPU.
    ///
    /// # Errors
    /// If there is no such kind.
    pub fn new(kind: &str, preset: Preset) -> Result<Self> {
        let kind = Kind::named(kind)?;
        Ok(Self::of(kind, preset, (kind.preset)(preset)))
    }

    pub(crate) fn of(kind: Kind, preset: Preset, config: Arc<dyn AnyConfig>) -> Self {
        let mut settings = Self {
            kind,
            preset,
            config,
            changes: Table::new(),
            values: Value::Null,
            device: Device::cpu(),
            pretrained: None,
        };
        settings.values = settings.active(&settings.review());
        settings
    }

    /// Changes one setting, named as in a study file: by its field in the config, however deep. A number may be given
    /// as text. `epochs` without `least_steps` is [`Training::with_epochs`](crate::Training::with_epochs).
    ///
    /// # Errors
    /// If this kind has no such setting, or the value is of the wrong type or out of range.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Result<Self> {
        if !self.table().contains_key(name) {
            return Err(Error::unknown(&format!("{} setting", self.kind.name), name, self.names()));
        }
        let value = unquoted(value.into());
        // JSON has no NaN or infinity, and holds them as null.
        let shown = if value.is_null() { "NaN or infinite".to_owned() } else { value.to_string() };
        self.changes.insert(name.to_owned(), value);
        self.config = self.config.changed(&self.changes).map_err(|cause| Error::Value {
            name: name.to_owned(),
            value: shown,
            cause: cause.to_string(),
        })?;
        let review = self.review();
        self.values = self.active(&review);
        Error::unless_none(review.problems).map(|()| self)
    }

    /// Trains and predicts on `device`.
    #[must_use]
    pub fn on(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// Starts `auto`'s network from these `weights`, in place of the shipped ones.
    ///
    /// # Errors
    /// If these settings use no pretrained weights.
    pub fn with_pretrained(self, weights: crate::Pretrained) -> Result<Self> {
        if self.values["pretrained"] != true {
            let reason = "except with `auto`, while `pretrained` is true".into();
            return Err(ca_core::Error::NoEffect { name: "pretrained_weights".into(), reason }.into());
        }
        Ok(Self { pretrained: Some(weights), ..self })
    }

    /// The kind's name.
    pub fn kind(&self) -> &'static str {
        self.kind.name
    }

    /// The names that [`ModelSettings::with`] takes.
    pub fn names(&self) -> Vec<String> {
        self.table().keys().cloned().collect()
    }

    /// The settings as a JSON object, without those that the others leave with no effect.
    pub fn values(&self) -> &Value {
        &self.values
    }

    /// Every setting that is out of range, or was changed and has no effect, whatever the task.
    pub fn problems(&self) -> Vec<ca_core::Error> {
        self.take_problems(&mut self.review(), &self.changes)
    }

    /// The scope that goes with this preset: `All` for the papers that simulate several classes, and else `Urban`.
    pub fn scope(&self) -> ca_core::Scope {
        self.kind.scope(self.preset)
    }

    /// The rule, allocator and steps that go with this preset.
    #[doc(alias = "automaton_settings")]
    pub fn recipe(&self) -> AutomatonSettings {
        self.kind.automaton(self.preset)
    }

    /// Fits a model. As a [`Learner`], it also gives the notes and the training curves.
    ///
    /// # Errors
    /// If [`Learner::check`] fails, training diverges, or `progress` cancels.
    pub fn fit_model(&self, task: &Task, progress: Progress<'_>) -> Result<FittedModel> {
        self.fit_with(&mut Fitting::new(task, &self.device, progress))
    }

    fn fit_with(&self, fitting: &mut Fitting<'_>) -> Result<FittedModel> {
        let (review, _) = self.dry_run(fitting.task)?;
        fitting.pretrained.clone_from(&self.pretrained);
        // From inside the pool, the many small parallel steps of training need not wait for a thread to wake.
        let scorer = rayon::scope(|_| self.config.fit(fitting))?;
        let TrainingRecord { legend, scope, period, cell_size, .. } = TrainingRecord::of(fitting.task);
        let kind = self.kind.name.to_owned();
        let settings = self.active(&review);
        let header = Header { kind, preset: self.preset, settings, legend, scope, period, cell_size };
        Ok(FittedModel::new(self.kind, header, scorer).on(self.device.clone()))
    }

    /// The review of the settings for `task`, and the bytes that it needs.
    fn dry_run(&self, task: &Task) -> Result<(Review, usize)> {
        let mut review = self.review();
        Error::unless_none(self.take_problems(&mut review, &self.changes))?;
        let bytes = self.config.dry_run(&Fitting::new(task, &self.device, Progress::NONE), &mut review)?;
        if let Some((_, reason)) =
            review.inactive.iter().find(|(name, _)| *name == "pretrained" && self.pretrained.is_some())
        {
            return Err(ca_core::Error::NoEffect {
                name: "pretrained_weights".into(),
                reason: reason.clone(),
            }
            .into());
        }
        // Naming a preset's own value is no mistake here, so that whatever `values` lists can be given back.
        Error::unless_none(self.take_problems(&mut review, &Table::new()))?;
        Ok((review, bytes))
    }

    fn review(&self) -> Review {
        let mut review = Review::default();
        self.config.review(&mut review);
        review
    }

    /// The values out of range, and the inactive settings that are `named` or differ from the preset's.
    fn take_problems(&self, review: &mut Review, named: &Table) -> Vec<ca_core::Error> {
        let [ours, preset] = [&self.config, &(self.kind.preset)(self.preset)].map(|config| config.to_table());
        let refused = review
            .inactive
            .iter()
            .filter(|(name, _)| named.contains_key(*name) || ours[*name] != preset[*name])
            .map(|(name, reason)| ca_core::Error::NoEffect {
                name: (*name).to_owned(),
                reason: reason.clone(),
            });
        review.problems.drain(..).chain(refused).collect()
    }

    /// Every setting. The preset is serialised with a config, but is not one.
    fn table(&self) -> Table {
        let mut table = self.config.to_table();
        table.remove("preset");
        table
    }

    fn active(&self, review: &Review) -> Value {
        self.table().into_iter().filter(|(name, _)| !review.is_inactive(name)).collect()
    }
}

/// `value` with each number in quotes made a number.
fn unquoted(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(unquoted).collect(),
        Value::String(text) => match (text.trim().parse::<i64>(), text.trim().parse::<f64>()) {
            (Ok(whole), _) => whole.into(),
            (_, Ok(real)) => real.into(),
            _ => text.into(),
        },
        other => other,
    }
}

impl Learner for ModelSettings {
    fn fit(&self, task: &Task, progress: Progress<'_>) -> ca_core::Result<Fit> {
        let mut fitting = Fitting::new(task, &self.device, progress);
        let model = self.fit_with(&mut fitting)?;
        let settings = model.settings().clone();
        let mut fit = Fit::new(model);
        fit.settings = Some(settings);
        fit.notes = fitting.notes;
        fit.curves = fitting.curves;
        fit.coefficients = fitting.coefficients;
        Ok(fit)
    }

    fn check(&self, task: &Task) -> ca_core::Result<()> {
        Ok(self.dry_run(task).map(drop)?)
    }

    /// It is 0 for a task that [`Learner::check`] refuses.
    fn memory(&self, task: &Task) -> u64 {
        self.dry_run(task).map_or(0, |(_, bytes)| bytes as u64)
    }

    fn sample_radius(&self) -> usize {
        self.config.window() / 2
    }
}

impl std::fmt::Debug for ModelSettings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind.name, self.values)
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
