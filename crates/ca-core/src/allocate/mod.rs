//! Which cells change, given their potential and the demand.

mod patches;
mod pool;
mod select;

pub use patches::PatchGrower;
pub use pool::{Pick, Pool};
use serde::Serialize;

use crate::{Error, Result};

/// Chooses the cells of a [`Pool`] that change in one step.
///
/// ```
/// use ca_core::{Allocator, Automaton, Constraints, Demand, Pick, Plan, Pool, Progress, Surface};
///
/// /// Builds only in the first 1,000 cells, the best of them first.
/// struct North;
///
/// impl Allocator for North {
///     fn allocate(&self, pool: &Pool<'_>) -> Vec<Pick> {
///         pool.best(|member, target| (pool.cell(member) < 1000).then(|| pool.potential(member, target)))
///     }
/// }
///
/// let start = ca_core::synthetic_city(64, 1)?.landscape(2000)?;
/// let plan = Plan::new(&start, &Demand::UrbanGain(vec![50]), &Constraints::default())?;
/// let automaton = Automaton { allocator: std::sync::Arc::new(North), ..Automaton::default() };
/// let map = automaton.simulate(&Surface::new(vec![ndarray::Array2::ones((64, 64))])?, &plan, 1, Progress::NONE)?;
/// assert!(map.iter().skip(1000).eq(start.map().iter().skip(1000)));
/// # Ok::<(), ca_core::Error>(())
/// ```
pub trait Allocator: Send + Sync {
    /// Picks each member once at most, and no more for a target than its [quota](Pool::quotas). Where a step spans
    /// several years, earlier picks are dated earlier.
    ///
    /// What is left of a quota is offered again in the next step.
    fn allocate(&self, pool: &Pool<'_>) -> Vec<Pick>;

    /// The picks of each of a step's pools, in their order. By default each is allocated by itself; one that lays patches
    /// across zones or classes needs them all.
    fn allocate_together(&self, pools: &[Pool<'_>]) -> Vec<Vec<Pick>> {
        pools.iter().map(|pool| self.allocate(pool)).collect()
    }

    /// Whether its picks vary with [`Pool::stream`]. An ensemble runs such an allocator of one's own as it is.
    fn is_stochastic(&self) -> bool {
        false
    }

    /// Whether it fills every quota by the last step. If it says so and does not, the simulation fails.
    fn meets_demand(&self) -> bool {
        true
    }

    /// Whether demand limits it. If not, the quota of each allowed change is the size of its pool in every step, and
    /// [`Allocator::meets_demand`] must be false.
    fn is_capped(&self) -> bool {
        true
    }
}

/// Takes the cells of highest potential. A cell wanted by two targets goes to the higher.
///
/// Cells of zero potential follow in order of suitability, and ties break by seeded draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Ranked;

impl Allocator for Ranked {
    fn allocate(&self, pool: &Pool<'_>) -> Vec<Pick> {
        select::best(pool, |counts| select::top_own(pool, counts, |_| true))
    }
}

/// Draws cells without replacement, each with a probability in proportion to its potential.
///
/// The draw is that of [Efraimidis and Spirakis (2006)](https://doi.org/10.1016/j.ipl.2005.11.003): rank by potential over an exponential variate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Roulette;

impl Allocator for Roulette {
    fn allocate(&self, pool: &Pool<'_>) -> Vec<Pick> {
        let draws = pool.stream().split(1);
        pool.best(|member, target| {
            let exponential = -draws.uniform(pool.key(member, target)).ln();
            Some(pool.potential(member, target) / exponential.max(1e-9))
        })
    }

    fn is_stochastic(&self) -> bool {
        true
    }
}

/// ANN-CA's allocator: a cell takes the target of its largest potential, if that passes a threshold.
///
/// The best go first, and a target stops at its quota unless it is [uncapped](Threshold::uncapped).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Threshold {
    threshold: f32,
    top_up: bool,
    is_capped: bool,
}

impl Threshold {
    /// A threshold on potential. In the last step, demand that is still unmet is placed by rank.
    ///
    /// # Errors
    /// If `threshold` is negative or not finite.
    pub fn new(threshold: f32) -> Result<Self> {
        if !(0.0..=f32::MAX).contains(&threshold) {
            return Err(Error::setting("threshold", threshold, "a finite number from 0 up"));
        }
        Ok(Self { threshold, top_up: true, is_capped: true })
    }

    /// Ignores demand, as the paper does: every cell that passes changes, and no other.
    #[must_use]
    pub fn uncapped(self) -> Self {
        Self { top_up: false, is_capped: false, ..self }
    }

    /// Leaves demand unmet rather than change a cell that fails the threshold.
    #[must_use]
    pub fn without_top_up(self) -> Self {
        Self { top_up: false, ..self }
    }
}

impl Allocator for Threshold {
    fn allocate(&self, pool: &Pool<'_>) -> Vec<Pick> {
        let top_up = self.top_up && pool.is_last_step();
        let merit = |member, target| {
            let potential = pool.potential(member, target);
            let mut others = (0..pool.quotas().len()).filter(|&other| other != target);
            let passes =
                potential > self.threshold && others.all(|other| pool.potential(member, other) <= potential);
            let merit = pool.merit(member, target, potential);
            // The merit of a cell that passes has its top bit set.
            if passes { Some(merit) } else { top_up.then_some(merit >> 1) }
        };
        select::best(pool, |counts| select::top_by(pool, counts, merit))
    }

    fn meets_demand(&self) -> bool {
        self.top_up
    }

    fn is_capped(&self) -> bool {
        self.is_capped
    }
}
