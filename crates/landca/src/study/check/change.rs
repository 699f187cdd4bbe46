//! How the maps of a study differ from date to date.

use ca_core::{History, NODATA, Role, Year, class_totals, cross_table};
use ndarray::Zip;

/// Maps flicker if over this share of one period's changes is undone in the next,
const UNDONE: f64 = 0.25;
/// or if over this many cells stop being urban for each that becomes so,
const URBAN_LOSS: f64 = 0.5;
/// or if over this share of all cells changes in one period, leaving urban growth aside.
const CHURN: f64 = 0.2;

/// The change from one map to the next, in cells that are valid in both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MapChange {
    /// The year of the earlier map.
    pub from: Year,
    /// The year of the later map.
    pub to: Year,
    /// The cells valid in both.
    pub cells: u64,
    /// Those that have another class.
    pub changed: u64,
    /// Those that became urban.
    pub urban_gained: u64,
    /// Those that stopped being urban.
    pub urban_lost: u64,
}

pub(super) fn between_maps(history: &History) -> Vec<MapChange> {
    let urban = history.legend().classes_of(Role::Urban);
    let change = |&[from, to]: &[Year; 2]| {
        let table = cross_table(history.map(from).ok()?, history.map(to).ok()?, history.legend()).ok()?;
        let count = |test: &dyn Fn(u8, u8) -> bool| {
            table
                .indexed_iter()
                .filter(|((was, is), _)| test(*was as u8, *is as u8))
                .map(|(_, cells)| cells)
                .sum()
        };
        Some(MapChange {
            from,
            to,
            cells: table.sum(),
            changed: count(&|was, is| was != is),
            urban_gained: count(&|was, is| !urban.contains(was) && urban.contains(is)),
            urban_lost: count(&|was, is| urban.contains(was) && !urban.contains(is)),
        })
    };
    history.years().array_windows().filter_map(change).collect()
}

/// Sentences about maps that may not show real change.
pub(super) fn doubts(history: &History, changes: &[MapChange]) -> Vec<String> {
    let mut doubts = Vec::new();
    if changes.is_empty() {
        doubts
            .push("There is only one map, so no model can be fitted or scored; add another date.".to_owned());
    }
    for MapChange { from, to, .. } in changes.iter().filter(|change| change.changed == 0) {
        doubts.push(format!("No cell changes from {from} to {to}; check that each year has its own file."));
    }
    let loss = |change: &&MapChange| change.urban_lost as f64 / change.urban_gained.max(1) as f64;
    if let Some(worst) =
        changes.iter().max_by(|a, b| loss(a).total_cmp(&loss(b))).filter(|c| loss(c) > URBAN_LOSS)
    {
        let MapChange { from, to, urban_gained, urban_lost, .. } = worst;
        doubts.push(format!(
            "Urban land flickers: from {from} to {to}, {urban_lost} cells stop being urban while {urban_gained} \
             become so. That is usually error in the maps, which no model can predict; check the urban class, or \
             use dates further apart."
        ));
    }
    let churn =
        |change: &&MapChange| (change.changed - change.urban_gained) as f64 / change.cells.max(1) as f64;
    if let Some(worst) =
        changes.iter().max_by(|a, b| churn(a).total_cmp(&churn(b))).filter(|c| churn(c) > CHURN)
    {
        let (percent, from, to) = (100.0 * churn(&worst), worst.from, worst.to);
        doubts.push(format!(
            "The maps may flicker: besides urban growth, {percent:.0}% of the cells change class from {from} to \
             {to}. Check that both use the same codes and line up."
        ));
    }
    let undone = changes
        .array_windows()
        .filter_map(|[first, next]| Some((share_undone(history, first, next.to)?, first, next)));
    if let Some((share, first, next)) =
        undone.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|worst| worst.0 > UNDONE)
    {
        let (percent, from, to, then) = (100.0 * share, first.from, first.to, next.to);
        doubts.push(format!(
            "The maps flicker: {percent:.0}% of the cells that change from {from} to {to} change back by {then}. \
             Scores over all classes will be low; merge classes that are confused, or use dates further apart."
        ));
    }
    let totals: Vec<_> = history
        .years()
        .iter()
        .flat_map(|&year| history.map(year))
        .map(|map| class_totals(map, history.legend()))
        .collect();
    for (index, class) in history.legend().classes().iter().enumerate() {
        if totals.iter().all(|cells| cells[index] == 0) {
            doubts.push(format!("No map has class {} (`{}`); check its code.", class.code, class.name));
        }
    }
    doubts
}

fn share_undone(history: &History, change: &MapChange, then: Year) -> Option<f64> {
    let [first, second, third] = [change.from, change.to, then].map(|year| history.map(year).ok());
    let undone = Zip::from(first?).and(second?).and(third?).fold(0_u64, |undone, &first, &second, &third| {
        undone + u64::from((first != second) & (first == third) & (first != NODATA) & (second != NODATA))
    });
    Some(undone as f64 / change.changed.max(1) as f64)
}
