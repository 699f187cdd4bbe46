//! Everything that is wrong or doubtful in a study, found before any model is fitted.

use std::path::Path;

use ca_core::{Constraints, Year};

use super::error::Problems;
use super::{Study, StudyError, load};
use crate::{DriverRange, MapChange, Note, Options, Outlook, OutlookSettings, Result};

/// How many years a forecast is tried for, if no figure of demand lies further on.
const TRIAL_YEARS: Year = 10;

/// What [`check`] found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Checkup {
    /// What would stop a run, each with its file, value and remedy.
    pub problems: Vec<StudyError>,
    /// What would not stop a run, but may spoil its result.
    pub warnings: Vec<Note>,
    /// The study without the layers that failed, and without checksums, if it has classes and a grid.
    pub study: Option<Study>,
    /// What changed from each map to the next.
    pub changes: Vec<MapChange>,
    /// The values of each version of each driver.
    pub drivers: Vec<DriverRange>,
    /// About how many bytes a validation will need at its peak.
    pub memory_bytes: u64,
    /// The same for a forecast, with any ensemble.
    pub forecast_memory_bytes: u64,
}

/// Reads a study as [`Study::open`] does, looks its layers over as [`Dataset::check`](crate::Dataset::check) does, and
/// tries a forecast by each of its methods as far as can be done without fitting.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// std::fs::write(folder.path().join("study.toml"), "titel = 'Wuhan'\n[maps]\n2000 = 'missing.tif'")?;
///
/// let problems = landca::check(folder.path()).problems;
/// assert_eq!(problems.len(), 3);
/// assert!(problems[0].to_string().ends_with("did you mean `title`?"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check(path: impl AsRef<Path>) -> Checkup {
    let (mut checkup, mut problems) = (Checkup::default(), Problems::default());
    if let Some((mut study, _)) = load::load(path.as_ref(), &mut problems) {
        let mut constraints = Constraints::default();
        if !study.history.years().is_empty() {
            [checkup.memory_bytes, checkup.forecast_memory_bytes] =
                study.try_forecasts(&mut constraints, &mut problems);
        }
        let findings =
            study.dataset(&Options::default()).and_then(|dataset| Ok(dataset.check(&constraints)?));
        if let Some(findings) = problems.keep(in_table("[maps]", findings)) {
            (checkup.warnings, checkup.changes, checkup.drivers) =
                (findings.warnings, findings.changes, findings.drivers);
        }
        if !problems.0.is_empty() {
            // Maps that failed to be read would be taken for faults of the rest.
            checkup.warnings.retain(|note| matches!(note, Note::Driver(..)));
        }
        checkup.study = Some(study);
    }
    Checkup { problems: problems.0, ..checkup }
}

impl Study {
    /// Reads the files of every table and method and, if all could be read, tries a forecast by each method. Gives the
    /// most bytes that a validation and a forecast need, and fills in the `constraints` that held for the past.
    fn try_forecasts(&mut self, constraints: &mut Constraints, problems: &mut Problems) -> [u64; 2] {
        let options = Options::default();
        let years = self.history.years();
        let first = years[0];
        let start = years[years.len() - 1];
        let workload = crate::Workload::of(&self.history, self.scope(&options).unwrap_or_default());
        let mut bytes = [workload.bytes(); 2];
        if problems.keep(self.run_settings()).is_none() {
            return bytes;
        }
        let settings = problems.keep(in_table("[demand]", self.outlook_settings(start, &options)));
        let methods = self.all_methods(problems);
        let Some(settings) = settings.filter(|_| problems.0.is_empty()) else { return bytes };

        let always = self.protected.iter().filter(|area| area.from <= Some(first) && area.until.is_none());
        constraints.protected =
            always.map(|area| area.cells.clone()).reduce(|all, cells| all | cells).map(Into::into);
        constraints.allow = settings.allow.clone();
        let figures = settings.scenarios.iter().flat_map(|scenario| &scenario.demand.figures);
        let to = figures.map(|figure| figure.year).fold(start + TRIAL_YEARS, Year::max).min(start + 1000);
        let outlook = Outlook::new(&self.history, OutlookSettings { to, ..settings });
        let Some(outlook) = problems.keep(in_table("a forecast", outlook.map_err(Into::into))) else {
            return bytes;
        };
        for method in methods {
            let outcome = outlook
                .check(&method)
                .map_err(|error| StudyError::invalid(&format!("model `{}`", method.name()), error));
            problems.keep(outcome);
            let workload = outlook.workload(&method);
            bytes = [bytes[0].max(workload.with_ensemble(false).bytes()), bytes[1].max(workload.bytes())];
        }
        bytes
    }
}

fn in_table<T>(table: &str, outcome: Result<T>) -> Result<T, StudyError> {
    outcome.map_err(|error| match error {
        crate::Error::Study(error) => error,
        error => StudyError::invalid(table, error),
    })
}
