//! How suitability, neighbours and random draws combine into a cell's potential.

use std::collections::BTreeMap;

use crate::{Cell, ClassSet, Error, Landscape, Neighbourhood, Result, Stream};

/// Gives cells their potential to change, by which an [`Allocator`](crate::Allocator) chooses among them.
///
/// The papers' constraint `Z` is not the rule's job: cells that may not change are never offered to it.
///
/// ```
/// use ca_core::{Automaton, Candidates, Constraints, Demand, Plan, Progress, Result, Surface, TransitionRule};
///
/// /// Land of class 1, the forest, is never the first choice.
/// struct SpareForest;
///
/// impl TransitionRule for SpareForest {
///     fn potentials(&self, candidates: &Candidates<'_>, potentials: &mut [f32]) -> Result<()> {
///         for (i, potential) in potentials.iter_mut().enumerate() {
///             *potential = if candidates.from[i] == 1 { 0.0 } else { candidates.suitability[i] };
///         }
///         Ok(())
///     }
///
///     fn is_stochastic(&self) -> bool {
///         false
///     }
/// }
///
/// let start = ca_core::synthetic_city(64, 1)?.landscape(2000)?;
/// let plan = Plan::new(&start, &Demand::UrbanGain(vec![200]), &Constraints::default())?;
/// let automaton = Automaton { rule: std::sync::Arc::new(SpareForest), ..Automaton::default() };
/// let map = automaton.simulate(&Surface::new(vec![ndarray::Array2::ones((64, 64))])?, &plan, 1, Progress::NONE)?;
/// assert!(map.iter().zip(start.map()).all(|(&now, &then)| then != 1 || now == 1));
/// # Ok::<(), ca_core::Error>(())
/// ```
pub trait TransitionRule: Send + Sync {
    /// Writes one potential for each candidate. Anything not above zero, NaN included, counts as zero.
    ///
    /// It is called from many threads, on batches of any size. A cell's potential must not depend on its batch.
    ///
    /// # Errors
    /// Any error ends the simulation. [`Error::Model`] can hold one of the rule's own.
    fn potentials(&self, candidates: &Candidates<'_>, potentials: &mut [f32]) -> Result<()>;

    /// Whether it uses [`Candidates::random`]. An ensemble runs such a rule of one's own as it is.
    fn is_stochastic(&self) -> bool;

    /// The neighbours over which [`Candidates::share`] is taken, if any.
    fn neighbourhood(&self) -> Option<&Neighbourhood> {
        None
    }

    /// Whether every potential is just the suitability. The rule is then not asked, which saves memory.
    fn is_plain(&self) -> bool {
        false
    }
}

/// A batch of cells that could become one target in one step. The slices have an entry for each cell.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Candidates<'a> {
    /// Where they are, rising.
    pub cells: &'a [Cell],
    /// Their class indices now.
    pub from: &'a [u8],
    /// The model's scores for the target.
    pub suitability: &'a [f32],
    /// The weighted share, 0 to 1, of their neighbours that are of the target. It is 0 with no neighbourhood.
    pub share: &'a [f32],
    /// The target's position in [`Transitions::targets`](crate::Transitions::targets).
    pub target: usize,
    /// The target's classes: one, or in scope `Urban` all that are urban.
    pub to: &'a ClassSet,
    /// The step, counted from 0.
    pub step: usize,
    /// The map and drivers before this step.
    pub landscape: &'a Landscape,
    pub(crate) draws: Stream,
}

impl Candidates<'_> {
    /// A uniform draw on (0, 1], which is new for each cell, target and step, and fixed by the seed.
    #[inline]
    pub fn random(&self, cell: Cell) -> f32 {
        self.draws.uniform(draw_key(cell, self.target))
    }
}

/// Draws are keyed by cell, so that they do not depend on which other cells compete.
#[inline]
pub(crate) fn draw_key(cell: Cell, target: usize) -> u64 {
    (target as u64) << 32 | u64::from(cell)
}

/// The published rules: `suitability · (share + floor) · R · weight · (1 - cost)`, with `R = 1 + (-ln u)^k` for a
/// uniform `u` ([White and Engelen 1993](https://doi.org/10.1068/a251175)). Class weights and conversion costs are
/// those of FLUS ([Liu et al. 2017](https://doi.org/10.1016/j.landurbplan.2017.09.019)).
///
/// The default has none of the factors, so it ranks by suitability alone. [`Rule`](crate::Rule) has each paper's.
///
/// ```
/// use ca_core::{Neighbourhood, ProductRule, TransitionRule};
///
/// let mscnn = ProductRule::default().with_neighbourhood(Neighbourhood::moore(1)?, 0.0)?.with_random_term(2.0)?;
/// assert!(mscnn.is_stochastic() && ProductRule::default().is_plain());
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProductRule {
    neighbourhood: Option<Neighbourhood>,
    floor: f32,
    k: Option<f32>,
    costs: BTreeMap<(u8, u8), f32>,
    weights: BTreeMap<u8, f32>,
}

impl ProductRule {
    /// Multiplies by the target's share of `neighbourhood`, plus `floor`.
    ///
    /// # Errors
    /// If `floor` is not 0 to 1,000.
    pub fn with_neighbourhood(self, neighbourhood: Neighbourhood, floor: f32) -> Result<Self> {
        Error::check_range("floor", floor, 0.0..=1000.0)?;
        Ok(Self { neighbourhood: Some(neighbourhood), floor, ..self })
    }

    /// Multiplies by the random term. A larger `k` scatters growth more.
    ///
    /// # Errors
    /// If `k` is not 0 to 20.
    pub fn with_random_term(self, k: f32) -> Result<Self> {
        Error::check_range("k", k, 0.0..=20.0)?;
        Ok(Self { k: Some(k), ..self })
    }

    /// Multiplies by `1 - cost` for a change between these class indices. A target of several classes has the highest
    /// of their costs. A cost of 1 puts a change last; [`Constraints::allow`](crate::Constraints::allow) forbids it.
    ///
    /// # Errors
    /// If `cost` is not 0 to 1.
    pub fn with_cost(mut self, from: u8, to: u8, cost: f32) -> Result<Self> {
        Error::check_range("costs", cost, 0.0..=1.0)?;
        self.costs.insert((from, to), cost);
        Ok(self)
    }

    /// Multiplies the potential for this class index by `weight`. Of two classes that want a cell, the one of
    /// higher potential gets it.
    ///
    /// # Errors
    /// If `weight` is not 0 to 1,000.
    pub fn with_weight(mut self, class: u8, weight: f32) -> Result<Self> {
        Error::check_range("weights", weight, 0.0..=1000.0)?;
        self.weights.insert(class, weight);
        Ok(self)
    }
}

impl TransitionRule for ProductRule {
    fn potentials(&self, candidates: &Candidates<'_>, potentials: &mut [f32]) -> Result<()> {
        let weight = candidates.to.iter().find_map(|class| self.weights.get(&class)).copied().unwrap_or(1.0);
        let mut by_class = [weight; 256];
        for (&(from, _), cost) in self.costs.iter().filter(|((_, to), _)| candidates.to.contains(*to)) {
            let factor = &mut by_class[usize::from(from)];
            *factor = factor.min(weight * (1.0 - cost));
        }
        for (i, potential) in potentials.iter_mut().enumerate().take(candidates.cells.len()) {
            *potential = candidates.suitability[i] * by_class[usize::from(candidates.from[i])];
            if self.neighbourhood.is_some() {
                *potential *= candidates.share[i] + self.floor;
            }
            if let Some(k) = self.k.filter(|_| *potential > 0.0) {
                *potential *= 1.0 + (-candidates.random(candidates.cells[i]).ln()).powf(k);
            }
        }
        Ok(())
    }

    fn is_stochastic(&self) -> bool {
        self.k > Some(0.0)
    }

    fn neighbourhood(&self) -> Option<&Neighbourhood> {
        self.neighbourhood.as_ref()
    }

    fn is_plain(&self) -> bool {
        *self == Self::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_product_has_every_factor() {
        let rule = ProductRule::default().with_neighbourhood(Neighbourhood::moore(1).unwrap(), 0.5).unwrap();
        let rule =
            rule.with_random_term(2.0).unwrap().with_cost(1, 3, 0.75).unwrap().with_weight(3, 2.0).unwrap();
        let candidates = Candidates {
            cells: &[4, 9],
            from: &[0, 1],
            suitability: &[0.8, 0.8],
            share: &[0.25, 0.25],
            target: 0,
            to: &ClassSet::from_iter([3]),
            step: 0,
            landscape: &crate::synthetic_city(48, 1).unwrap().landscape(2000).unwrap(),
            draws: Stream::new(1, "test"),
        };
        let mut potentials = [0.0; 2];
        rule.potentials(&candidates, &mut potentials).unwrap();
        for (i, expected) in [1.2, 0.3].into_iter().enumerate() {
            let random_term = 1.0 + candidates.random(candidates.cells[i]).ln().powi(2);
            assert!((potentials[i] / random_term - expected).abs() < 1e-5);
        }
    }
}
