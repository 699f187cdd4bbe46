//! The automaton's settings, and each paper's choice of them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Allocator, Automaton, Error, Neighbourhood, PatchGrower, ProductRule, Ranked, Result, Role, Roulette,
    Task, Threshold, Transitions,
};

/// A published transition rule, with its allocator and steps. `S` is suitability, `N` the target's share of the
/// neighbours, and `R` the random term of [`ProductRule`], whose exponent is `k`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// Suitability alone, in one step. The most accurate in our tests.
    Plain,
    /// `S · N · R` with the 8 Moore neighbours and `k = 2`, in ten steps.
    Mscnn,
    /// `S · N` with a 7x7 window, in ten steps.
    DeepCa,
    /// `S · (N + 0.5) · R` with a 5x5 window and `k = 2`, in ten steps.
    Cnn,
    /// `S · R` with `k = 1`, where that passes 0.9, in ten steps and whatever the demand.
    Ann,
}

/// Which [`Allocator`] the [`AutomatonSettings`] use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum AllocatorKind {
    /// [`Ranked`].
    Ranked,
    /// [`Threshold`].
    Threshold,
    /// [`Roulette`].
    Roulette,
    /// [`PatchGrower`], calibrated on the task's period, or typical if there is none.
    Patches,
}

/// An [`Automaton`] as plain settings, which can be changed and recorded. See [`ProductRule`] for the formula.
///
/// ```
/// use ca_core::{AutomatonSettings, Rule};
///
/// let faster = AutomatonSettings { steps: Some(5), ..Rule::DeepCa.into() };
/// assert_eq!(faster.neighbourhood.map(|window| window.radius()), Some(3));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[doc(alias = "Recipe")]
pub struct AutomatonSettings {
    /// The neighbours whose share multiplies suitability, if any.
    pub neighbourhood: Option<Neighbourhood>,
    /// Added to that share, 0 to 1,000. The default is 0.
    pub floor: Option<f64>,
    /// The exponent of the random term, 0 to 20, if there is one.
    pub k: Option<f64>,
    /// Conversion costs, 0 to 1, as `(from, to, cost)` by class index. Each multiplies potential by `1 - cost`. In a
    /// validation or forecast of scope `All`, it scales that transition's part in the pattern of change too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub costs: Vec<(u8, u8, f64)>,
    /// Factors, 0 to 1,000, of the potential for a class, as `(class index, weight)`. They need several targets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub weights: Vec<(u8, f64)>,
    /// How cells are chosen.
    pub allocator: AllocatorKind,
    /// The potential that a cell must pass, for [`AllocatorKind::Threshold`]. The default is 0.9.
    pub threshold: Option<f64>,
    /// Whether [`AllocatorKind::Threshold`] places what is left of the demand by rank, as it does by default.
    pub top_up: Option<bool>,
    /// Whether [`AllocatorKind::Threshold`] stops at the demand, as it does by default and with `top_up`. If not, the rule
    /// alone decides how much changes, and more steps change more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cap: Option<bool>,
    /// For [`AllocatorKind::Patches`], a factor of the size of new urban patches, as in [`PatchGrower::scaled`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_size: Option<f64>,
    /// The same for the odds that a new urban cell is outlying.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outlying: Option<f64>,
    /// How many equal steps the time is cut into. By default there is one or, if a validation or forecast has a
    /// neighbourhood or no cap, one for each year.
    pub steps: Option<usize>,
    #[doc(hidden)]
    #[serde(skip)]
    pub non_exhaustive: (),
}

impl Default for AutomatonSettings {
    fn default() -> Self {
        Self {
            neighbourhood: None,
            floor: None,
            k: None,
            costs: Vec::new(),
            weights: Vec::new(),
            allocator: AllocatorKind::Ranked,
            threshold: None,
            top_up: None,
            cap: None,
            patch_size: None,
            outlying: None,
            steps: None,
            non_exhaustive: (),
        }
    }
}

impl From<Rule> for AutomatonSettings {
    fn from(rule: Rule) -> Self {
        let ten_steps = Self { steps: Some(10), ..Self::default() };
        let moore = |radius| Neighbourhood::moore(radius).ok();
        match rule {
            Rule::Plain => Self::default(),
            Rule::Mscnn => Self { neighbourhood: moore(1), k: Some(2.0), ..ten_steps },
            Rule::DeepCa => Self { neighbourhood: moore(3), ..ten_steps },
            Rule::Cnn => Self { neighbourhood: moore(2), floor: Some(0.5), k: Some(2.0), ..ten_steps },
            Rule::Ann => Self {
                k: Some(1.0),
                allocator: AllocatorKind::Threshold,
                threshold: Some(DEFAULT_THRESHOLD),
                top_up: Some(false),
                cap: Some(false),
                ..ten_steps
            },
        }
    }
}

const DEFAULT_THRESHOLD: f64 = 0.9;

impl AutomatonSettings {
    /// Checks that every setting is in range.
    ///
    /// # Errors
    /// [`Error::Setting`] for the first that is not.
    pub fn check(&self) -> Result<()> {
        Error::check_range("steps", self.steps.unwrap_or(1), 1..=Automaton::MAX_STEPS)?;
        Error::check_range("floor", self.floor.unwrap_or(0.0), 0.0..=1000.0)?;
        for (name, factor) in [("patch_size", self.patch_size), ("outlying", self.outlying)] {
            Error::check_range(name, factor.unwrap_or(1.0), 0.01..=100.0)?;
        }
        self.threshold().and(self.rule()).map(drop)
    }

    /// Clears the settings that can make no difference to these transitions, and gives an [`Error::NoEffect`] for each.
    pub fn clear_inactive(&mut self, transitions: &Transitions) -> Vec<Error> {
        let mut errors = Vec::new();
        let mut report = |name: &str, was_set: bool, reason: &str| {
            errors.extend(was_set.then(|| Error::NoEffect { name: name.into(), reason: reason.into() }));
        };
        let has_one_target = transitions.targets().len() == 1;
        if self.neighbourhood.is_none() {
            report("floor", self.floor.take().is_some(), "without a `neighbourhood`");
        }
        if self.allocator != AllocatorKind::Threshold {
            report("threshold", self.threshold.take().is_some(), "unless `allocator` is \"threshold\"");
            report("top_up", self.top_up.take().is_some(), "unless `allocator` is \"threshold\"");
            report("cap", self.cap.take().is_some(), "unless `allocator` is \"threshold\"");
        }
        if self.top_up == Some(true) {
            report("cap", self.cap.take().is_some(), "while `top_up` is true");
        }
        if self.allocator != AllocatorKind::Patches || transitions.legend().classes_of(Role::Urban).is_empty()
        {
            let reason = "unless `allocator` is \"patches\" and some class is urban";
            report("patch_size", self.patch_size.take().is_some(), reason);
            report("outlying", self.outlying.take().is_some(), reason);
        }
        let order_can_change = self.neighbourhood.is_some() || (self.k.is_some() && self.steps > Some(1));
        if has_one_target
            && self.top_up != Some(false)
            && self.cap != Some(false)
            && (!order_can_change || self.steps == Some(1))
        {
            let reason = "while `top_up` is true, as the same cells are then taken by rank";
            report("threshold", self.threshold.take().is_some(), reason);
            if self.allocator == AllocatorKind::Threshold {
                (self.allocator, self.top_up, self.cap) = (AllocatorKind::Ranked, None, None);
                report("allocator", true, reason);
            }
        }
        if has_one_target {
            let was_set = !std::mem::take(&mut self.weights).is_empty();
            report("weights", was_set, "in scope `urban`, where no classes compete for a cell");
        }
        if !self.costs.iter().any(|&(from, to, cost)| cost != 0.0 && transitions.allows(from, to)) {
            let was_set = !std::mem::take(&mut self.costs).is_empty();
            report("costs", was_set, "while it has no cost above 0 for a change that is simulated");
        }
        errors
    }

    /// The automaton. Only [`AllocatorKind::Patches`] looks at `task`.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn automaton(&self, task: Option<&Task>) -> Result<Automaton> {
        self.check()?;
        let allocator: Arc<dyn Allocator> = match self.allocator {
            AllocatorKind::Ranked => Arc::new(Ranked),
            AllocatorKind::Roulette => Arc::new(Roulette),
            AllocatorKind::Threshold => Arc::new(self.threshold()?),
            AllocatorKind::Patches => Arc::new(self.patch_grower(task)?),
        };
        Ok(Automaton { rule: Arc::new(self.rule()?), allocator, steps: self.steps.unwrap_or(1) })
    }

    /// A [`PatchGrower`] calibrated on `task`, or a typical one if there is none, scaled by `patch_size` and
    /// `outlying`.
    ///
    /// # Errors
    /// If a factor is out of range.
    pub fn patch_grower(&self, task: Option<&Task>) -> Result<PatchGrower> {
        let grower = task.map_or(Ok(PatchGrower::typical()), PatchGrower::calibrate)?;
        grower.scaled(self.patch_size.unwrap_or(1.0), self.outlying.unwrap_or(1.0))
    }

    fn threshold(&self) -> Result<Threshold> {
        let threshold = Threshold::new(self.threshold.unwrap_or(DEFAULT_THRESHOLD) as f32)?;
        Ok(match (self.top_up, self.cap) {
            (None | Some(false), Some(false)) => threshold.uncapped(),
            (Some(false), _) => threshold.without_top_up(),
            _ => threshold,
        })
    }

    fn rule(&self) -> Result<ProductRule> {
        let mut rule = ProductRule::default();
        if let Some(neighbourhood) = &self.neighbourhood {
            rule = rule.with_neighbourhood(neighbourhood.clone(), self.floor.unwrap_or(0.0) as f32)?;
        }
        if let Some(k) = self.k {
            rule = rule.with_random_term(k as f32)?;
        }
        rule = self
            .costs
            .iter()
            .try_fold(rule, |rule, &(from, to, cost)| rule.with_cost(from, to, cost as f32))?;
        self.weights.iter().try_fold(rule, |rule, &(class, weight)| rule.with_weight(class, weight as f32))
    }
}
