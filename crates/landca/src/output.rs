//! Writing the results of a study.

use std::path::{Path, PathBuf};

use ca_core::Progress;
use ca_report::ResultFolder;

use crate::{Evaluation, Forecast, Options, Result, Study};

/// A [`ResultFolder`] for runs on a [`Study`], whose files and settings it records in `run.json`.
#[derive(Clone, Debug)]
pub struct OutputFolder(pub(crate) ResultFolder);

impl OutputFolder {
    /// As [`ResultFolder::new`].
    ///
    /// # Errors
    /// If files cannot be written at `path`.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self> {
        Ok(Self(ResultFolder::new(path)?))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// As [`ResultFolder::write_validation`].
    ///
    /// # Errors
    /// If a file cannot be written, or `progress` cancels.
    pub fn write_validation(
        &self,
        study: &Study,
        options: &Options,
        evaluation: &Evaluation,
        progress: Progress<'_>,
    ) -> Result<()> {
        Ok(self.0.write_validation(&study.dataset(options)?, evaluation, progress)?)
    }

    /// As [`ResultFolder::write_comparison`].
    ///
    /// # Errors
    /// If there is no evaluation, they mix protocols, a file cannot be written, or `progress` cancels.
    pub fn write_comparison(
        &self,
        study: &Study,
        options: &Options,
        evaluations: &[Evaluation],
        progress: Progress<'_>,
    ) -> Result<()> {
        Ok(self.0.write_comparison(&study.dataset(options)?, evaluations, progress)?)
    }

    /// As [`ResultFolder::write_forecast`].
    ///
    /// # Errors
    /// If a file cannot be written, or `progress` cancels.
    pub fn write_forecast(
        &self,
        study: &Study,
        options: &Options,
        forecast: &Forecast,
        progress: Progress<'_>,
    ) -> Result<()> {
        Ok(self.0.write_forecast(&study.dataset(options)?, forecast, progress)?)
    }
}
