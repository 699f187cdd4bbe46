//! A model and the automaton that it runs with.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::ablation::WithoutDrivers;
use crate::{
    Allocator, Automaton, AutomatonSettings, Error, Fit, FitNote, Learner, Result, SuitabilityModel, Task,
    TransitionRule,
};

/// Where a [`Method`] gets suitability from.
#[derive(Clone)]
pub enum ModelSource {
    /// A model that is fitted for each run.
    Learned(Arc<dyn Learner>),
    /// A model that needs no fitting.
    Ready(Arc<dyn SuitabilityModel>),
}

/// A named way to simulate: where suitability comes from, and how it becomes change. It serialises as the record of
/// its settings.
///
/// ```
/// use ca_core::{Method, Rule, Surface};
///
/// let raster = Surface::new(vec![ndarray::Array2::ones((64, 64))])?;
/// let method = Method::ready("level", raster).with_recipe(Rule::DeepCa.into());
/// assert_eq!((method.name(), method.recipe().steps), ("level", Some(10)));
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Method {
    name: String,
    source: ModelSource,
    settings: AutomatonSettings,
    rule: Option<Arc<dyn TransitionRule>>,
    allocator: Option<Arc<dyn Allocator>>,
    description: Value,
    notes: Vec<FitNote>,
}

impl Method {
    /// A model that `learner` fits for each run, ranked in one step.
    pub fn learned(name: impl Into<String>, learner: impl Learner + 'static) -> Self {
        Self::new(name.into(), ModelSource::Learned(Arc::new(learner)))
    }

    /// A model that needs no fitting, ranked in one step.
    pub fn ready(name: impl Into<String>, model: impl SuitabilityModel + 'static) -> Self {
        Self::new(name.into(), ModelSource::Ready(Arc::new(model)))
    }

    fn new(name: String, source: ModelSource) -> Self {
        let settings = AutomatonSettings::default();
        Self {
            name,
            source,
            settings,
            rule: None,
            allocator: None,
            description: json!({}),
            notes: Vec::new(),
        }
    }

    /// Replaces its name.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Runs it with another rule, allocator or number of steps.
    #[must_use]
    #[doc(alias = "with_automaton_settings")]
    pub fn with_recipe(self, settings: AutomatonSettings) -> Self {
        Self { settings, ..self }
    }

    /// Runs it with a rule of one's own, in place of that of the settings.
    #[must_use]
    pub fn with_rule(self, rule: impl TransitionRule + 'static) -> Self {
        Self { rule: Some(Arc::new(rule)), ..self }
    }

    /// Runs it with an allocator of one's own, in place of that of the settings.
    #[must_use]
    pub fn with_allocator(self, allocator: impl Allocator + 'static) -> Self {
        Self { allocator: Some(Arc::new(allocator)), ..self }
    }

    /// Fits its model without the drivers of these names, as for an ablation.
    ///
    /// # Errors
    /// If its model is not fitted for each run.
    pub fn without_drivers(self, names: Vec<String>) -> Result<Self> {
        let ModelSource::Learned(learner) = self.source.clone() else {
            let reason = "with a model that is not fitted in the run".into();
            return Err(Error::NoEffect { name: "without".into(), reason });
        };
        let method = self.with_record("without", names.clone());
        Ok(Self { source: ModelSource::Learned(Arc::new(WithoutDrivers { learner, names })), ..method })
    }

    /// The name of its rule, as [`AutomatonSettings`] display, or `own` if the rule or allocator is the user's.
    pub fn rule_name(&self) -> String {
        if self.has_own_rule() || self.has_own_allocator() {
            "own".to_owned()
        } else {
            self.settings.to_string()
        }
    }

    /// Records one fact about the model, such as its `kind` or its `settings`, for reports and `run.json`.
    #[must_use]
    pub fn with_record(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.description[key] = value.into();
        self
    }

    /// The method as it is recorded for a run that made `fit`: with the [settings](Fit::settings) that had an effect.
    #[must_use]
    pub fn as_fitted(&self, fit: &Fit) -> Self {
        match &fit.settings {
            Some(settings) => self.clone().with_record("settings", settings.clone()),
            None => self.clone(),
        }
    }

    /// Adds a note to those of every run.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<FitNote>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Its name in tables.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where it gets suitability from.
    pub fn source(&self) -> &ModelSource {
        &self.source
    }

    /// Its rule, allocator and steps.
    #[doc(alias = "automaton_settings")]
    pub fn recipe(&self) -> &AutomatonSettings {
        &self.settings
    }

    /// Whether [`Method::with_rule`] has replaced the rule of its settings.
    pub fn has_own_rule(&self) -> bool {
        self.rule.is_some()
    }

    /// Whether [`Method::with_allocator`] has replaced the allocator of its settings.
    pub fn has_own_allocator(&self) -> bool {
        self.allocator.is_some()
    }

    /// What was added by [`Method::with_note`].
    pub fn notes(&self) -> &[FitNote] {
        &self.notes
    }

    /// Its automaton, with any rule or allocator of the user's.
    ///
    /// # Errors
    /// As [`AutomatonSettings::automaton`].
    pub fn automaton(&self, task: Option<&Task>) -> Result<Automaton> {
        let Automaton { rule, allocator, steps } = self.settings.automaton(task)?;
        Ok(Automaton {
            rule: self.rule.clone().unwrap_or(rule),
            allocator: self.allocator.clone().unwrap_or(allocator),
            steps,
        })
    }
}

impl Serialize for Method {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let record = json!({
            "name": self.name,
            "model": self.description,
            "automaton": self.settings,
            "own_rule": self.rule.is_some(),
            "own_allocator": self.allocator.is_some(),
        });
        record.serialize(serializer)
    }
}

impl std::fmt::Debug for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Method {}", json!(self))
    }
}

impl std::fmt::Debug for ModelSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if matches!(self, Self::Learned(_)) { "Learned" } else { "Ready" })
    }
}
