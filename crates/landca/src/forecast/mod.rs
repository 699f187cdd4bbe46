//! Simulating on from the latest map: demand, policy, scenarios and uncertainty.

mod census;
mod demand;
mod ensemble;
mod future;
mod outlook;
mod route;
mod scenario;
pub(crate) mod settings;
mod simulate;
mod steering;
mod unfamiliar;

use ca_core::Fit;
pub use demand::{Amount, DemandSettings, Projection, Total};
pub use ensemble::Chances;
pub use future::{LandSummary, ScenarioResult, Step};
use ndarray::Array2;
pub use outlook::{Outlook, OutlookSettings};
pub use scenario::{Incentive, Scenario};
pub use settings::DemandSource;
pub use unfamiliar::Unfamiliar;

use crate::Seconds;

/// Every scenario of an [`Outlook`], simulated with one model.
#[derive(Debug)]
#[non_exhaustive]
pub struct Forecast {
    /// What was asked.
    pub outlook: Outlook,
    /// The method's name.
    pub name: String,
    /// The model, with its notes and training curves.
    pub fit: Fit,
    /// Suitability at the start, before any incentive: one raster for each target. In scope `Urban` it is NaN where
    /// a cell cannot change then, and scores that are chances are scaled to add up to the baseline's demand.
    pub suitability: Vec<Array2<f32>>,
    pub(crate) results: Vec<ScenarioResult>,
    /// Sentences for the user about what was assumed or left out, in any scenario.
    pub notes: Vec<String>,
    /// Where the time went.
    pub seconds: Seconds,
    pub(crate) record: serde_json::Value,
}

impl Forecast {
    /// One for each scenario, in their order.
    pub fn results(&self) -> &[ScenarioResult] {
        &self.results
    }

    /// The result of the first scenario.
    pub fn baseline(&self) -> &ScenarioResult {
        &self.results[0]
    }
}
