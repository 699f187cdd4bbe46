//! What is doubtful in a dataset, found before any model is fitted.

mod drivers;
mod maps;

use ca_core::{Constraints, History, Result, Role, Scope, Transitions, Year};
pub use drivers::{DriverDoubt, DriverRange, NODATA_MARKERS, driver_doubts};
pub use maps::{MapChange, MapDoubt};
use serde::Serialize;

use crate::demand::cross_table_outside;
use crate::{Dataset, Note};

/// What [`Dataset::check`] found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// What would not stop a run, but may spoil its result.
    pub warnings: Vec<Note>,
    /// What changed from each map to the next.
    pub changes: Vec<MapChange>,
    /// The values of each version of each driver.
    pub drivers: Vec<DriverRange>,
}

impl Dataset {
    /// Looks the layers over. It warns of maps with noise, gaps or a class that jumps, of growth on land that `constraints` or the
    /// roles of the classes bar, and of drivers that are constant, duplicated, dated too late, hold an untagged nodata
    /// value or predict growth suspiciously well.
    ///
    /// # Errors
    /// If a constraint does not fit the grid or the legend.
    pub fn check(&self, constraints: &Constraints) -> Result<Findings> {
        let (history, years) = (&self.history, self.history.years());
        let changes = maps::changes(history);
        let mut warnings: Vec<_> = maps::doubts(history, &changes).into_iter().map(Note::Maps).collect();
        if let [first, .., last] = years[..] {
            warnings.extend(barred_growth(history, (first, last), constraints)?.filter(Note::is_warning));
        }
        warnings.extend(driver_doubts(history)?.into_iter().map(|(name, doubt)| Note::Driver(name, doubt)));
        warnings.extend(drivers::late(history));
        Ok(Findings { warnings, changes, drivers: drivers::ranges(history) })
    }
}

/// A note on the urban growth of `period` that could not be simulated, if that is 1% or more.
pub(crate) fn barred_growth(
    history: &History,
    period: (Year, Year),
    constraints: &Constraints,
) -> Result<Option<Note>> {
    let urban = history.legend().classes_of(Role::Urban);
    if urban.is_empty() {
        return Ok(None);
    }
    let transitions = Transitions::new(Scope::Urban, history.legend())?.restricted(constraints)?;
    let protected = constraints.protected.as_ref().map(|cells| cells.view());
    protected.map(|cells| history.grid().check("the protected area", cells.dim())).transpose()?;
    let count = |protected, counts: &dyn Fn(u8, u8) -> bool| -> Result<u64> {
        let table = cross_table_outside(history, period, None, protected)?;
        let is_gain = |from, to| !urban.contains(from) && urban.contains(to) && counts(from, to);
        Ok(table
            .indexed_iter()
            .filter(|((from, to), _)| is_gain(*from as u8, *to as u8))
            .map(|(_, cells)| cells)
            .sum())
    };
    let all = count(None, &|_, _| true)?;
    let share = (all - count(protected, &|from, to| transitions.allows(from, to))?) as f64 / all as f64;
    Ok((share >= 0.01).then_some(Note::BarredGrowth(share, period)))
}
