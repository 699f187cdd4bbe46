//! Progress out, cancellation in.

use std::ops::ControlFlow;

use crate::{Error, Result};

type Callback<'a> = dyn Fn(Stage<'_>, u64, u64) -> ControlFlow<()> + Sync + 'a;

/// What long work is doing. It displays as a few words for a progress bar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage<'a> {
    /// Drawing samples and reading their features.
    Sampling,
    /// Training the named part of a model.
    Training(&'a str),
    /// Scoring cells with a fitted model.
    Predicting,
    /// Running the automaton.
    Simulating,
    /// Running the null models.
    NullModels,
    /// Comparing a simulation with the observed map.
    Scoring,
    /// Measuring each driver's influence.
    Influence,
    /// Making the random runs of the named scenario.
    Ensemble(&'a str),
    /// Starting on the named method, of several.
    Method(&'a str),
    /// Measuring the observed maps or the drivers.
    Measuring,
    /// Making the runs of a sweep or a calibration.
    Runs,
    /// Working on the named city, of several.
    City(&'a str),
    /// Writing files.
    Writing,
}

impl std::fmt::Display for Stage<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Sampling => write!(f, "sampling"),
            Self::Training(part) => write!(f, "training {part}"),
            Self::Predicting => write!(f, "predicting"),
            Self::Simulating => write!(f, "simulating"),
            Self::NullModels => write!(f, "null models"),
            Self::Scoring => write!(f, "scoring"),
            Self::Influence => write!(f, "influence of drivers"),
            Self::Ensemble(scenario) => write!(f, "runs of {scenario}"),
            Self::Method(name) => write!(f, "model {name}"),
            Self::Measuring => write!(f, "measuring"),
            Self::Runs => write!(f, "runs"),
            Self::City(name) => f.write_str(name),
            Self::Writing => write!(f, "writing"),
        }
    }
}

/// Where long work reports how far it is, and learns whether to stop.
///
/// ```
/// use std::ops::ControlFlow;
/// use ca_core::{Progress, Stage};
///
/// let stop_early = |_: Stage<'_>, done, _| if done < 5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
/// assert!(Progress::new(&stop_early).report(Stage::Predicting, 4, 10).is_ok());
/// assert!(Progress::new(&stop_early).report(Stage::Predicting, 5, 10).is_err());
/// ```
#[derive(Clone, Copy)]
pub struct Progress<'a>(Option<&'a Callback<'a>>);

impl<'a> Progress<'a> {
    /// Reports to nobody and never cancels.
    pub const NONE: Self = Self(None);

    /// Calls `callback(stage, done, total)`, from any thread. `Break` cancels the work.
    pub fn new(callback: &'a Callback<'a>) -> Self {
        Self(Some(callback))
    }

    /// Says that `done` of the `total` units of `stage` are finished.
    ///
    /// # Errors
    /// [`Error::Cancelled`] if the callback asks to stop.
    pub fn report(self, stage: Stage<'_>, done: usize, total: usize) -> Result<()> {
        match self.0.map(|callback| callback(stage, done as u64, total as u64)) {
            Some(ControlFlow::Break(())) => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }
}

impl std::fmt::Debug for Progress<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
