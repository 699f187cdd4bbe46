//! What a run assumed about its drivers.

use ca_core::{Driver, History, Year};

/// Sentences on the drivers that are taken as known in `year`, and on those that are not yet.
pub(crate) fn on_drivers(history: &History, year: Year) -> Vec<String> {
    let names = |test: &dyn Fn(&Driver) -> bool| {
        let names: Vec<_> = history
            .drivers()
            .iter()
            .filter(|driver| test(driver))
            .map(|driver| format!("`{}`", driver.name()))
            .collect();
        (!names.is_empty()).then(|| names.join(", "))
    };
    let undated = names(&|driver| driver.versions().any(|(date, _)| date.is_none()));
    let later = names(&|driver| driver.at(year).is_none());
    let undated = undated.map(|names| format!("Undated drivers are assumed known at every date: {names}."));
    undated
        .into_iter()
        .chain(later.map(|names| format!("Drivers with no layer by {year} were dropped: {names}.")))
        .collect()
}
