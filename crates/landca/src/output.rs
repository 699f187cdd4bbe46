//! Writing the results of a study.

use std::path::{Path, PathBuf};

use ca_core::Progress;
use ca_report::{Contents, ResultFolder};

use crate::{Evaluation, Forecast, Options, Result, Study};

/// A [`ResultFolder`] for runs on a [`Study`], whose files and settings it records in `run.json`.
///
/// No file that the study names is replaced or removed, whether or not the run reads it.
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

    /// As [`ResultFolder::plain_figures`].
    #[must_use]
    pub fn plain_figures(self, plain: bool) -> Self {
        Self(self.0.plain_figures(plain))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// As [`ResultFolder::check`]. Call it once the study has given the run its method and settings, so that the
    /// files that the run reads are known.
    ///
    /// # Errors
    /// If a file is in the way, a subfolder cannot be written to, or `progress` cancels.
    pub fn check(&self, study: &Study, contents: Contents<'_>, progress: Progress<'_>) -> Result<()> {
        Ok(self.for_study(study).check(contents, &study.dataset(&Options::default())?.sources, progress)?)
    }

    /// As [`ResultFolder::check`], for a [benchmark](crate::benchmark()).
    ///
    /// # Errors
    /// As [`OutputFolder::check`].
    pub fn check_benchmark(&self, progress: Progress<'_>) -> Result<()> {
        Ok(self.0.check(Contents::Benchmark, &Default::default(), progress)?)
    }

    /// As [`ResultFolder::write_benchmark`].
    ///
    /// # Errors
    /// If a file is in the way or cannot be written, or `progress` cancels.
    pub fn write_benchmark(
        &self,
        results: &crate::Benchmark,
        options: &Options,
        progress: Progress<'_>,
    ) -> Result<()> {
        let settings = serde_json::json!({ "seed": options.seed, "seeds": options.seeds, "preset": options.preset, "rule": options.rule });
        Ok(self.0.write_benchmark(results, options.scope.unwrap_or_default(), settings, progress)?)
    }

    fn for_study(&self, study: &Study) -> ResultFolder {
        self.0.clone().keeping(study.unread_files())
    }

    /// As [`ResultFolder::write_validation`].
    ///
    /// # Errors
    /// If a file is in the way or cannot be written, or `progress` cancels.
    pub fn write_validation(
        &self,
        study: &Study,
        options: &Options,
        evaluation: &Evaluation,
        progress: Progress<'_>,
    ) -> Result<()> {
        Ok(self.for_study(study).write_validation(&study.dataset(options)?, evaluation, progress)?)
    }

    /// As [`ResultFolder::write_comparison`].
    ///
    /// # Errors
    /// If there is no evaluation, they mix protocols, a file is in the way or cannot be written, or `progress` cancels.
    pub fn write_comparison(
        &self,
        study: &Study,
        options: &Options,
        evaluations: &[Evaluation],
        progress: Progress<'_>,
    ) -> Result<()> {
        Ok(self.for_study(study).write_comparison(&study.dataset(options)?, evaluations, progress)?)
    }

    /// As [`ResultFolder::write_forecast`].
    ///
    /// # Errors
    /// If a file is in the way or cannot be written, or `progress` cancels.
    pub fn write_forecast(
        &self,
        study: &Study,
        options: &Options,
        forecast: &Forecast,
        progress: Progress<'_>,
    ) -> Result<()> {
        Ok(self.for_study(study).write_forecast(&study.dataset(options)?, forecast, progress)?)
    }

    /// As [`ResultFolder::write_change`].
    ///
    /// # Errors
    /// If a file is in the way or cannot be written, or `progress` cancels.
    pub fn write_change(
        &self,
        study: &Study,
        options: &Options,
        analysis: &crate::ChangeAnalysis,
        progress: Progress<'_>,
    ) -> Result<()> {
        Ok(self.for_study(study).write_change(&study.dataset(options)?, analysis, progress)?)
    }

    /// As [`ResultFolder::write_drivers`].
    ///
    /// # Errors
    /// If a file is in the way or cannot be written, or `progress` cancels.
    pub fn write_drivers(
        &self,
        study: &Study,
        options: &Options,
        analysis: &crate::DriverAnalysis,
        progress: Progress<'_>,
    ) -> Result<()> {
        Ok(self.for_study(study).write_drivers(&study.dataset(options)?, analysis, progress)?)
    }

    /// As [`ResultFolder::write_sweep`].
    ///
    /// # Errors
    /// If a file is in the way or cannot be written, or `progress` cancels.
    pub fn write_sweep(
        &self,
        study: &Study,
        options: &Options,
        result: &crate::SweepResult,
        progress: Progress<'_>,
    ) -> Result<()> {
        Ok(self.for_study(study).write_sweep(&study.dataset(options)?, result, progress)?)
    }

    /// As [`ResultFolder::write_calibration`].
    ///
    /// # Errors
    /// If a file is in the way or cannot be written, or `progress` cancels.
    pub fn write_calibration(
        &self,
        study: &Study,
        options: &Options,
        calibration: &crate::Calibration,
        text: &str,
        progress: Progress<'_>,
    ) -> Result<()> {
        Ok(self.for_study(study).write_calibration(&study.dataset(options)?, calibration, text, progress)?)
    }

    /// As [`ResultFolder::resume_sweep`].
    ///
    /// # Errors
    /// If the record of finished runs cannot be read or written, or the sweep fails.
    pub fn resume_sweep(
        &self,
        study: &Study,
        options: &Options,
        sweep: crate::Sweep,
        progress: Progress<'_>,
    ) -> Result<crate::SweepResult> {
        Ok(self.0.resume_sweep(&study.dataset(options)?.sources, sweep, progress)?)
    }
}
