//! Everything that is wrong or doubtful in a study, found before any model is fitted.

mod change;
pub(super) mod drivers;

use std::path::Path;

use ca_core::{Role, Scope};
pub use change::MapChange;
pub use drivers::DriverRange;

use super::error::Problems;
use super::{Study, StudyError, load};
use crate::Options;
use crate::memory::{self, Job};

/// What [`check`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checkup {
    /// What would stop a run, each with its file, value and remedy.
    pub problems: Vec<StudyError>,
    /// What would not stop a run, but may spoil its result.
    pub warnings: Vec<String>,
    /// The study without the layers that failed, and without checksums, if it has classes and a grid.
    pub study: Option<Study>,
    /// What changed from each map to the next.
    pub changes: Vec<MapChange>,
    /// The values of each version of each driver.
    pub drivers: Vec<DriverRange>,
    /// About how many bytes a run will need at its peak.
    pub memory_bytes: u64,
}

/// Reads a study as [`Study::open`] does, and then looks its layers over.
///
/// It warns of drivers that are constant, duplicated, hold an untagged nodata value or predict urban growth
/// suspiciously well, and of maps that flicker between dates.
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
    let mut problems = Problems::default();
    let Some((mut study, _)) = load::load(path.as_ref(), &mut problems) else {
        let (warnings, changes, drivers) = Default::default();
        return Checkup { problems: problems.0, warnings, study: None, changes, drivers, memory_bytes: 0 };
    };
    if problems.keep(study.run_settings()).is_some() && !study.history.years().is_empty() {
        let is_whole = problems.0.is_empty();
        problems.keep(study.check_forecast(is_whole));
        study.check_methods(&mut problems);
    }
    let (history, changes) = (&study.history, change::between_maps(&study.history));
    let scope = study.scope(&Options::default()).unwrap_or_default();
    let job = Job::of(history, scope);
    problems.keep(memory::check(job).map_err(|error| StudyError::invalid("[maps]", error)));
    if history.legend().classes_of(Role::Urban).is_empty() && scope == Scope::Urban {
        problems.add(StudyError::invalid("[classes]", ca_core::Error::NoUrbanClass));
    }
    if !changes.is_empty() && changes.iter().all(|change| change.changed == 0) {
        let problem = "no cell changes between any two dates, so there is nothing to learn from; check that each \
                       year has its own file, and that no class is tagged as nodata";
        problems.add(StudyError::invalid("[maps]", problem));
    }
    let mut warnings = if problems.0.is_empty() { change::doubts(history, &changes) } else { Vec::new() };
    warnings.extend(
        drivers::doubts(history).iter().map(|doubt| format!("Driver `{}` {}.", doubt.driver, doubt.phrase)),
    );
    let drivers = drivers::ranges(history);
    let memory_bytes = job.bytes();
    Checkup { problems: problems.0, warnings, study: Some(study), changes, drivers, memory_bytes }
}
