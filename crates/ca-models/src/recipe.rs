//! The automaton's settings, and each paper's choice of them.

use std::sync::Arc;

use ca_core::{
    Allocator, Automaton, Neighbourhood, PatchGrower, ProductRule, Ranked, Roulette, Task, Threshold,
};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::check::within;

/// A published transition rule, with its allocator and steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// Suitability alone, in one step. The most accurate in our tests.
    Plain,
    /// `S x N x R` with the 8 Moore neighbours and `k = 2`, in ten steps.
    Mscnn,
    /// `S x N` with a 7x7 window, in ten steps.
    DeepCa,
    /// `S x (N + 0.5) x R` with a 5x5 window and `k = 2`, in ten steps.
    Cnn,
    /// `S x R` with `k = 1`, where that passes 0.9, in ten steps.
    Ann,
}

/// Which [`Allocator`] a [`Recipe`] uses.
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
    /// [`PatchGrower`], calibrated on the task's period.
    Patches,
}

/// An [`Automaton`] as plain settings, which can be changed and recorded.
///
/// ```
/// use ca_models::{Recipe, Rule};
///
/// let faster = Recipe { steps: 5, ..Rule::DeepCa.into() };
/// assert_eq!(faster.neighbourhood.map(|window| window.radius()), Some(3));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The neighbours whose share multiplies suitability, if any.
    pub neighbourhood: Option<Neighbourhood>,
    /// Added to that share.
    pub floor: f64,
    /// The exponent of the random term, if there is one.
    pub k: Option<f64>,
    /// How cells are chosen.
    pub allocator: AllocatorKind,
    /// The potential that a cell must pass, for [`AllocatorKind::Threshold`].
    pub threshold: f64,
    /// Whether [`AllocatorKind::Threshold`] places what is left of the demand by rank.
    pub top_up: bool,
    /// How many equal parts the demand is placed in.
    pub steps: usize,
}

impl From<Rule> for Recipe {
    fn from(rule: Rule) -> Self {
        let ranked = Self {
            neighbourhood: None,
            floor: 0.0,
            k: None,
            allocator: AllocatorKind::Ranked,
            threshold: 0.9,
            top_up: true,
            steps: 10,
        };
        let moore = |radius| Neighbourhood::moore(radius).ok();
        match rule {
            Rule::Plain => Self { steps: 1, ..ranked },
            Rule::Mscnn => Self { neighbourhood: moore(1), k: Some(2.0), ..ranked },
            Rule::DeepCa => Self { neighbourhood: moore(3), ..ranked },
            Rule::Cnn => Self { neighbourhood: moore(2), floor: 0.5, k: Some(2.0), ..ranked },
            Rule::Ann => Self { k: Some(1.0), allocator: AllocatorKind::Threshold, top_up: false, ..ranked },
        }
    }
}

impl Recipe {
    /// Checks every setting, whether or not the allocator uses it.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self) -> Result<()> {
        within("steps", self.steps, 1..=Automaton::MAX_STEPS)?;
        within("floor", self.floor, 0.0..=1000.0)?;
        Threshold::new(self.threshold as f32)?;
        self.rule().map(drop)
    }

    /// The automaton. Only [`AllocatorKind::Patches`] looks at `task`.
    ///
    /// # Errors
    /// If a setting is out of range, or patches are asked for without a task to calibrate them on.
    pub fn automaton(&self, task: Option<&Task>) -> Result<Automaton> {
        self.check()?;
        let threshold = Threshold::new(self.threshold as f32)?;
        let allocator: Arc<dyn Allocator> = match (self.allocator, task) {
            (AllocatorKind::Ranked, _) => Arc::new(Ranked),
            (AllocatorKind::Roulette, _) => Arc::new(Roulette),
            (AllocatorKind::Threshold, _) => {
                Arc::new(if self.top_up { threshold } else { threshold.without_top_up() })
            }
            (AllocatorKind::Patches, Some(task)) => Arc::new(PatchGrower::calibrate(task)?),
            (AllocatorKind::Patches, None) => {
                let expected = "another allocator, as patch sizes are learned from two maps up to the start";
                return Err(ca_core::Error::setting("allocator", "patches", expected).into());
            }
        };
        Ok(Automaton { rule: Arc::new(self.rule()?), allocator, steps: self.steps })
    }

    fn rule(&self) -> Result<ProductRule> {
        let mut rule = ProductRule::default();
        if let Some(neighbourhood) = &self.neighbourhood {
            rule = rule.with_neighbourhood(neighbourhood.clone(), self.floor as f32)?;
        }
        Ok(self.k.map_or(Ok(rule.clone()), |k| rule.with_random_term(k as f32))?)
    }
}
