//! How suitability, neighbours and chance combine into a cell's potential.

use serde::Serialize;

use crate::{Error, Neighbourhood, Result};

/// Turns suitability, neighbourhood and chance into the potential of one cell for one target.
///
/// The papers' constraint `Z` is not the rule's job: cells that may not change are never offered to it.
pub trait TransitionRule: Send + Sync {
    /// The neighbours over which `share` is taken. With `None`, `share` is always 0.
    fn neighbourhood(&self) -> Option<&Neighbourhood>;

    /// The potential, from the model's `suitability`, the `share` (0 to 1) of neighbours that are already of
    /// the target, and `chance`, uniform on (0, 1] and fresh for each cell, target and step.
    ///
    /// Anything not above zero, NaN included, counts as zero.
    fn potential(&self, suitability: f32, share: f32, chance: f32) -> f32;
}

/// The published rules: `suitability x (share + floor) x R`, with `R = 1 + (-ln chance)^k`.
///
/// The default has neither the neighbourhood nor the random term, so it ranks by suitability alone.
///
/// | Paper | Neighbourhood | Floor | `k` |
/// |---|---|---|---|
/// | MSCNN-CA | Moore, radius 1 | 0 | 2 |
/// | Deep-CA | Moore, radius 3 | 0 | none |
/// | CNN-CA | Moore, radius 2 | 0.5 | 2 |
/// | ANN-CA | none | | 1 |
///
/// ```
/// use ca_core::{Neighbourhood, ProductRule, TransitionRule};
///
/// let mscnn = ProductRule::default().with_neighbourhood(Neighbourhood::moore(1)?, 0.0)?.with_random_term(2.0)?;
/// let chance = (-3.0f32).exp();
/// assert!((mscnn.potential(0.8, 0.25, chance) - 0.8 * 0.25 * (1.0 + 9.0)).abs() < 1e-5);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ProductRule {
    neighbourhood: Option<Neighbourhood>,
    floor: f32,
    k: Option<f32>,
}

impl ProductRule {
    /// Multiplies by the target's share of `neighbourhood`, plus `floor`.
    ///
    /// # Errors
    /// If `floor` is not 0 to 1,000.
    pub fn with_neighbourhood(self, neighbourhood: Neighbourhood, floor: f32) -> Result<Self> {
        if !(0.0..=1000.0).contains(&floor) {
            return Err(Error::setting("floor", floor, "a number from 0 to 1000"));
        }
        Ok(Self { neighbourhood: Some(neighbourhood), floor, ..self })
    }

    /// Multiplies by the random term. A larger `k` scatters growth more.
    ///
    /// # Errors
    /// If `k` is not 0 to 20.
    pub fn with_random_term(self, k: f32) -> Result<Self> {
        if !(0.0..=20.0).contains(&k) {
            return Err(Error::setting("k", k, "a number from 0 to 20"));
        }
        Ok(Self { k: Some(k), ..self })
    }
}

impl TransitionRule for ProductRule {
    fn neighbourhood(&self) -> Option<&Neighbourhood> {
        self.neighbourhood.as_ref()
    }

    fn potential(&self, suitability: f32, share: f32, chance: f32) -> f32 {
        let steady =
            if self.neighbourhood.is_some() { suitability * (share + self.floor) } else { suitability };
        match self.k {
            Some(k) if steady > 0.0 => steady * (1.0 + (-chance.ln()).powf(k)),
            _ => steady,
        }
    }
}
