//! A model and the automaton that it runs with.

use std::ops::RangeInclusive;
use std::sync::Arc;

use ca_core::{Automaton, Learner, SuitabilityModel, Task, TransitionRule, Year};
use ca_models::{FittedModel, ModelSettings, Recipe, Rule};
use serde_json::{Value, json};

use crate::Result;

#[derive(Clone)]
pub(crate) enum Origin {
    Learned(Arc<dyn Learner>),
    /// With the last year that it was fitted on, if that is known.
    Ready(Arc<dyn SuitabilityModel>, Option<Year>),
}

/// A named way to simulate: where suitability comes from, and how it becomes change.
///
/// ```
/// use landca::Method;
/// use landca::models::{ModelSettings, Preset, Rule};
///
/// let method = Method::from(ModelSettings::new("logistic", Preset::Default)?).with_recipe(Rule::DeepCa.into());
/// assert_eq!((method.name(), method.recipe().steps), ("logistic", 10));
/// # Ok::<(), landca::Error>(())
/// ```
#[derive(Clone)]
pub struct Method {
    name: String,
    pub(crate) origin: Origin,
    recipe: Recipe,
    rule: Option<Arc<dyn TransitionRule>>,
    /// The model's kind and settings, for the record.
    pub(crate) model: Value,
    /// For a stored model, the values of each driver that it learned from.
    pub(crate) driver_ranges: Vec<(String, RangeInclusive<f32>)>,
    /// Sentences for the user about this choice.
    pub(crate) notes: Vec<String>,
}

impl Method {
    /// A model that `learner` fits for each run, ranked in one step.
    pub fn learned(name: impl Into<String>, learner: impl Learner + 'static) -> Self {
        Self::new(name.into(), Origin::Learned(Arc::new(learner)))
    }

    /// A model that needs no fitting, ranked in one step.
    pub fn ready(name: impl Into<String>, model: impl SuitabilityModel + 'static) -> Self {
        Self::new(name.into(), Origin::Ready(Arc::new(model), None))
    }

    fn new(name: String, origin: Origin) -> Self {
        Self {
            name,
            origin,
            recipe: Rule::Plain.into(),
            rule: None,
            model: json!({}),
            driver_ranges: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Calls it something else in tables.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Runs it with another rule, allocator or number of steps.
    #[must_use]
    pub fn with_recipe(self, recipe: Recipe) -> Self {
        Self { recipe, ..self }
    }

    /// Runs it with a rule of one's own, in place of the recipe's.
    #[must_use]
    pub fn with_rule(self, rule: impl TransitionRule + 'static) -> Self {
        Self { rule: Some(Arc::new(rule)), ..self }
    }

    /// Its name in tables.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its rule, allocator and steps.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    pub(crate) fn automaton(&self, task: Option<&Task>) -> Result<Automaton> {
        let automaton = self.recipe.automaton(task)?;
        Ok(Automaton { rule: self.rule.clone().unwrap_or(automaton.rule), ..automaton })
    }

    /// Whether its rule may use chance, as one of the user's own may.
    pub(crate) fn draws_chance(&self) -> bool {
        self.recipe.k.is_some() || self.rule.is_some()
    }

    /// Every resolved setting.
    pub(crate) fn record(&self) -> Value {
        json!({ "name": self.name, "model": self.model, "automaton": self.recipe, "own_rule": self.rule.is_some() })
    }
}

impl From<ModelSettings> for Method {
    fn from(settings: ModelSettings) -> Self {
        let model =
            json!({ "kind": settings.kind(), "preset": settings.preset(), "settings": settings.values() });
        Self { recipe: settings.recipe(), model, ..Self::learned(settings.kind(), settings) }
    }
}

impl From<FittedModel> for Method {
    fn from(fitted: FittedModel) -> Self {
        let model =
            json!({ "kind": fitted.kind(), "fitted_on": fitted.period(), "settings": fitted.settings() });
        let (name, recipe, until) = (fitted.kind().to_owned(), fitted.recipe(), fitted.period().1);
        let driver_ranges =
            fitted.driver_ranges().into_iter().map(|(name, range)| (name.to_owned(), range)).collect();
        Self { recipe, model, driver_ranges, ..Self::new(name, Origin::Ready(Arc::new(fitted), Some(until))) }
    }
}

impl std::fmt::Debug for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Method {}", self.record())
    }
}
