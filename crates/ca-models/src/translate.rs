//! Showing a stored model a landscape whose legend differs from the one it was fitted on.

use ca_core::{Class, History, Landscape, Legend, NODATA, Role, Scope};

use crate::{Error, Result};

/// For each class of `legend`, the index of its like in `fitted`: the one of the same name and role, or else of
/// the same code and role. In scope `Urban`, urban land and water are alike whatever they are called.
pub(crate) fn matches(legend: &Legend, fitted: &Legend, scope: Scope) -> Result<Vec<u8>> {
    let like = |class: &Class| {
        let find = |test: &dyn Fn(&Class) -> bool| {
            fitted.classes().iter().position(|other| other.role == class.role && test(other))
        };
        let found = find(&|other| other.name == class.name && other.code == class.code)
            .or_else(|| find(&|other| other.name == class.name))
            .or_else(|| {
                find(&|other| {
                    other.code == class.code && legend.classes().iter().all(|ours| ours.name != other.name)
                })
            })
            .or_else(|| find(&|_| scope == Scope::Urban && class.role != Role::Open));
        let names = || fitted.classes().iter().map(|class| class.name.clone()).collect();
        found
            .map(|index| index as u8)
            .ok_or_else(|| Error::UnknownClass { class: class.name.clone(), fitted: names() })
    };
    legend.classes().iter().map(like).collect()
}

/// `landscape` in the legend `fitted`, by the `matches` of its classes.
pub(crate) fn landscape(landscape: &Landscape, fitted: &Legend, matches: &[u8]) -> Result<Landscape> {
    let translate = |class: u8| matches.get(usize::from(class)).copied().unwrap_or(NODATA);
    let (past, mut history) = (landscape.past(), History::new(landscape.grid().clone(), fitted.clone()));
    for year in past.years() {
        history = history.with_map(year, past.map(year)?.mapv(translate))?;
    }
    let history = past.drivers().iter().cloned().try_fold(history, History::with_driver)?;
    let translated =
        history.landscape(landscape.year())?.with_drivers_of(past.drivers(), ca_core::Year::MAX)?;
    Ok(translated.with_map(landscape.map().mapv(translate))?)
}
