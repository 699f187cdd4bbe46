//! Validation, forecasts and input checks for any land-change model, on arrays in memory. It needs no neural-network
//! library and reads no file.
//!
//! ```
//! use ca_core::{Method, Progress, Scope, synthetic_city};
//! use ca_features::Null;
//! use ca_study::{DemandSource, Outlook, OutlookSettings, Trial, TrialSettings};
//!
//! let city = synthetic_city(96, 1)?;
//! let method = Method::ready("nearby", Null::Share(Scope::Urban));
//! let settings = TrialSettings { quantity: DemandSource::Study, ..TrialSettings::new(2010, 2020) };
//! let evaluation = Trial::new(&city, settings)?.validate(&method, Progress::NONE)?;
//!
//! // One runner serves both, so the map that was scored is the map that a forecast would have given.
//! let forecast = Outlook::new(&city.until(2010), OutlookSettings::new(2020))?.forecast(&method, Progress::NONE)?;
//! assert_eq!(forecast.baseline().simulated, evaluation.best().simulated);
//! # Ok::<(), ca_core::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | hold maps and drivers with their place on the earth, and check them | [`Dataset`], [`Findings`] |
//! | describe past change, with no model | [`ChangeAnalysis`] |
//! | test a model on a period whose end is known | [`Trial`], [`Evaluation`], [`Verdict`] |
//! | sum up its scores over many periods or cities | [`compare_over`], [`mean_scores`], [`Benchmark`] |
//! | see what the drivers are, and what they do for a model | [`DriverAnalysis`] |
//! | try many settings, or search for the automaton's | [`Sweep`], [`Calibrator`] |
//! | simulate the future | [`Outlook`], [`Forecast`], [`ScenarioResult`] |
//! | set demand and policy | [`Scenario`], [`DemandSettings`], [`Protected`], [`Incentive`] |
//! | see how uncertain a forecast is | [`Realisation`], [`Ensemble`], [`Chances`] |
//! | count land, exposure and carbon by zone and date | [`LandAccount`], [`ExposureLayer`], [`ClassValues`] |
//! | simulate a region by chunks | [`region`] |
//! | estimate the memory of a run | [`Workload`] |
//! | learn what a run assumed or doubts | [`Note`] |
//!
//! Rasters are indexed `(row, column)` with row 0 in the north. `ca-report` writes the results.

mod calibrate;
mod change;
mod check;
mod dataset;
mod demand;
mod drivers;
mod evaluate;
mod extrapolation;
mod forecast;
mod impact;
mod leaks;
mod memory;
mod note;
mod numbers;
mod policy;
pub mod region;
mod runner;
mod scenario;
mod seconds;
mod suitability;
mod sweep;

pub use ca_core::{Error, Result};
pub use calibrate::{Calibration, CalibrationTest, Calibrator, Candidate, Objective, SearchAxis};
pub use change::{ChangeAnalysis, ChangeSettings, IntervalChange, MapSummary, RegionalGrowth, Regions};
pub use check::{DriverDoubt, DriverRange, Findings, MapChange, MapDoubt, NODATA_MARKERS, driver_doubts};
pub use dataset::{Dataset, Input, Invocation, Sources};
pub use demand::{Amount, DemandNote, DemandSettings, Projection, Total};
pub use drivers::{DriverAnalysis, DriverSummary, Explanation};
pub use evaluate::{
    Attempt, Benchmark, CaseScores, DemandSource, Detail, Evaluation, Lead, MeanScore, NullScore, Protocol,
    Skipped, Standing, Suspicion, Trial, TrialSettings, Verdict, compare_over, mean_scores,
};
pub use evaluate::{RunScores, TrainingSummary};
pub use extrapolation::Unfamiliar;
pub use forecast::{
    Chances, Ensemble, EnsemblePart, Estimate, Forecast, LandSummary, NewLand, Outlook, OutlookSettings,
    Realisation, ScenarioResult,
};
pub use forecast::{LandAccount, LandFigures};
pub use impact::{ClassValues, ExposureLayer};
pub use leaks::Suspect;
pub use memory::Workload;
pub use note::Note;
pub use numbers::{Roughly, grouped};
pub use policy::{Decay, Incentive, Protected};
pub use runner::{DemandGap, Step};
pub use scenario::Scenario;
pub use seconds::Seconds;
pub use sweep::{Spread, Sweep, SweepCase, SweepResult, SweepRun, Variation};
