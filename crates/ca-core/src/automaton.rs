//! A rule, an allocator and a number of steps.

use std::sync::Arc;

use ndarray::Array2;

use crate::{
    Allocator, Plan, ProductRule, Progress, Ranked, Result, Stepper, SuitabilityModel, TransitionRule,
};

/// How suitability becomes change. Any model runs with any automaton.
///
/// The default ranks by suitability in one step.
///
/// ```
/// use ca_core::{Automaton, Constraints, Demand, Plan, Progress, Surface};
/// use ndarray::Array2;
///
/// let start = ca_core::synthetic_city(64, 1)?.landscape(2000)?;
/// let plan = Plan::new(&start, &Demand::UrbanGain(vec![50]), &Constraints::default())?;
/// let anywhere = Surface::new(vec![Array2::ones((64, 64))])?;
/// let map = Automaton::default().simulate(&anywhere, &plan, 1, Progress::NONE)?;
/// assert_eq!(map.iter().zip(start.map()).filter(|(now, then)| now != then).count(), 50);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Automaton {
    /// Gives each cell's potential.
    pub rule: Arc<dyn TransitionRule>,
    /// Chooses the cells that change.
    pub allocator: Arc<dyn Allocator>,
    /// How many equal parts the demand is placed in: 1 to [`Automaton::MAX_STEPS`].
    pub steps: usize,
}

impl Automaton {
    /// The most steps a simulation may take.
    pub const MAX_STEPS: usize = 10_000;

    /// Asks `model` for suitability at the start, and returns an iterator over the steps.
    ///
    /// # Errors
    /// If `steps` is out of range, or the model fails or breaks its contract.
    pub fn stepper<'a>(
        &'a self,
        model: &'a dyn SuitabilityModel,
        plan: &'a Plan,
        seed: u64,
        progress: Progress<'a>,
    ) -> Result<Stepper<'a>> {
        Stepper::new(self, model, plan, seed, progress)
    }

    /// Runs every step, and returns the final map.
    ///
    /// # Errors
    /// As [`Automaton::stepper`], or if the allocator breaks its contract, or `progress` cancels.
    pub fn simulate(
        &self,
        model: &dyn SuitabilityModel,
        plan: &Plan,
        seed: u64,
        progress: Progress<'_>,
    ) -> Result<Array2<u8>> {
        let mut stepper = self.stepper(model, plan, seed, progress)?;
        stepper.by_ref().try_for_each(|step| step.map(drop))?;
        Ok(stepper.into_map())
    }
}

impl Default for Automaton {
    fn default() -> Self {
        Self { rule: Arc::new(ProductRule::default()), allocator: Arc::new(Ranked), steps: 1 }
    }
}

impl std::fmt::Debug for Automaton {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Automaton").field("steps", &self.steps).finish_non_exhaustive()
    }
}
