//! Learn from dated land-use maps where a city grows, and simulate it with a cellular automaton.
//!
//! This crate runs a whole study: read, fit, simulate, score beside null models, and write a report.
//!
//! ```
//! use landca::core::{Progress, synthetic_city};
//! use landca::models::{ModelSettings, Preset};
//! use landca::{Standing, Trial, TrialSettings};
//!
//! // Or `landca::Study::open("study.toml")?.history`.
//! let history = synthetic_city(256, 1)?;
//!
//! // Learn from the maps up to 2010, simulate to 2020, and score against the real map of 2020.
//! let method = ModelSettings::new("logistic", Preset::Default)?.into();
//! let evaluation = Trial::new(&history, TrialSettings::new(2010, 2020))?.validate(&method, Progress::NONE)?;
//! assert_eq!(evaluation.best().verdict.standing, Standing::Ahead);
//! # Ok::<(), landca::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | draft, check and read a study file | [`init`], [`check`], [`Study`] |
//! | describe past change, with no model | [`ChangeAnalysis`] |
//! | choose a model and its rule | [`Method`], [`Study::method`] |
//! | test it on a period whose end is known | [`Trial`], [`Evaluation`] |
//! | see what the drivers are, and what they do for a model | [`DriverAnalysis`] |
//! | try many settings, or search for the automaton's | [`Sweep`], [`Calibrator`] |
//! | test it on many cities | [`benchmark()`], [`Case`], [`Benchmark`] |
//! | score a map from any tool | [`score()`] |
//! | simulate the future, under scenarios | [`Outlook`], [`Scenario`], [`Forecast`] |
//! | simulate a region that is too large to hold | [`Region`] |
//! | write maps and the report | [`OutputFolder`]; for arrays, [`Dataset`] and [`report::ResultFolder`] |
//! | see whether a run can be repeated | [`PastRun`] |
//!
//! Each part is also a crate of its own, and only `ca-models` builds Burn.
//!
//! | Module | Crate | Holds |
//! |---|---|---|
//! | [`core`] | `ca-core` | maps, neighbourhoods, rules, demand, allocation, the stepper |
//! | [`features`] | `ca-features` | features, scaling, sampling, tiles and the null models |
//! | the top level | `ca-study` | datasets, input checks, past change, validation, sweeps and forecasts |
//! | [`models`] | `ca-models` | five published networks, three baselines, `pretrained` and `auto` |
//! | [`metrics`] | `ca-metrics` | map comparison and landscape indices |
//! | [`io`] | `ca-io` | rasters and vectors in and out, and their alignment |
//! | [`report`] | `ca-report` | maps, charts and tables as one HTML page |
//!
//! # Cargo features
//!
//! | Feature | Adds |
//! |---|---|
//! | `geopackage` (default) | reading GeoPackages and writing `new_urban.gpkg`, with a bundled SQLite |
//! | `gdal` | reading other formats, such as NetCDF, with the system's GDAL |
//! | `gpu` | Burn's wgpu backend, for [`Device::gpu`](models::Device::gpu) |
//! | `ndarray` | Burn's ndarray backend, for [`Device::ndarray`](models::Device::ndarray) |

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", env!("CARGO_PKG_README")))]
struct Readme;

mod benchmark;
mod demo;
mod error;
mod output;
mod region;
mod repeat;
mod score;
mod settings;
mod study;

/// Maps, neighbourhoods, rules, demand, allocation and the automaton: all of `ca-core`, and the features of a map.
pub mod core {
    pub use ca_core::*;
    pub use ca_features::{Cover, Feature, FeatureMaps, Lookback, Mask};
}
pub use benchmark::{Case, benchmark};
pub use ca_core::Method;
pub use ca_features as features;
pub use ca_io as io;
pub use ca_metrics as metrics;
pub use ca_models as models;
pub use ca_report as report;
pub use ca_study::{
    Amount, Attempt, Benchmark, CaseScores, Chances, ClassValues, Dataset, Decay, DemandGap, DemandNote,
    DemandSettings, DemandSource, Detail, DriverDoubt, DriverRange, Ensemble, EnsemblePart, Estimate,
    Evaluation, ExposureLayer, Findings, Forecast, Incentive, Input, Invocation, LandAccount, LandFigures,
    LandSummary, Lead, MapChange, MapDoubt, MeanScore, NewLand, Note, NullScore, Outlook, OutlookSettings,
    Projection, Protected, Protocol, Realisation, Roughly, Scenario, ScenarioResult, Seconds, Skipped,
    Sources, Standing, Step, Suspect, Suspicion, Total, Trial, TrialSettings, Unfamiliar, Verdict, Workload,
    compare_over, mean_scores,
};
pub use ca_study::{
    Calibration, CalibrationTest, Calibrator, Candidate, ChangeAnalysis, ChangeSettings, DriverAnalysis,
    DriverSummary, Explanation, IntervalChange, MapSummary, Objective, RegionalGrowth, Regions, RunScores,
    SearchAxis, Spread, Sweep, SweepCase, SweepResult, SweepRun, TrainingSummary, Variation,
};
pub use error::{Error, Result};
/// The version of `ndarray` that maps are given in.
pub use ndarray;
pub use output::OutputFolder;
pub use region::{Region, RegionSettings, RegionTask};
pub use repeat::PastRun;
pub use score::score;
pub use settings::{Options, variation};
pub use study::{Checkup, Draft, Study, StudyError, check, init};
