//! How the maps of a study differ from date to date.

use ca_core::{History, NODATA, Role, Year, class_totals, cross_table};
use ndarray::Zip;

/// Maps are noisy if over this share of one period's changes is undone in the next,
const UNDONE: f64 = 0.25;
/// or if over this many cells stop being urban for each that becomes so,
const URBAN_LOSS: f64 = 0.5;
/// or if over this share of all cells changes in one period, leaving urban growth aside.
const CHURN: f64 = 0.2;

/// The change from one map to the next, in cells that are valid in both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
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

pub(super) fn changes(history: &History) -> Vec<MapChange> {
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

/// A sign that maps may not show real change. It displays as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum MapDoubt {
    /// There is only one map.
    OneMap,
    /// No cell changes in this period.
    NoChange(MapChange),
    /// Much urban land is lost in this period.
    UrbanLoss(MapChange),
    /// This share of all cells, 0 to 1, changes in this period, besides urban growth.
    Churn(MapChange, f64),
    /// This share of the changes of this period is undone by this year.
    Undone(MapChange, f64, Year),
    /// No map has this class.
    Absent(ca_core::Class),
}

impl std::fmt::Display for MapDoubt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::OneMap => {
                write!(f, "There is only one map, so no model can be fitted or scored; add another date.")
            }
            Self::NoChange(MapChange { from, to, .. }) => {
                write!(f, "No cell changes from {from} to {to}; check that each year has its own file.")
            }
            Self::UrbanLoss(MapChange { from, to, urban_gained, urban_lost, .. }) => write!(
                f,
                "Urban land is lost: from {from} to {to}, {urban_lost} cells stop being urban while {urban_gained} \
                 become so. That is usually classification noise, which no model can predict; check the urban class, \
                 or use dates further apart."
            ),
            Self::Churn(MapChange { from, to, .. }, share) => write!(
                f,
                "Besides urban growth, {:.0}% of the cells change class from {from} to {to}. Check that both maps use \
                 the same codes and line up.",
                100.0 * share
            ),
            Self::Undone(MapChange { from, to, .. }, share, then) => write!(
                f,
                "The maps have classification noise: {:.0}% of the cells that change from {from} to {to} change back \
                 by {then}. Scores over all classes will be low; merge classes that are confused, or use dates further \
                 apart.",
                100.0 * share
            ),
            Self::Absent(class) => {
                write!(f, "No map has class {} (`{}`); check its code.", class.code, class.name)
            }
        }
    }
}

pub(super) fn doubts(history: &History, changes: &[MapChange]) -> Vec<MapDoubt> {
    let mut doubts = Vec::from_iter(changes.is_empty().then_some(MapDoubt::OneMap));
    doubts.extend(changes.iter().copied().filter(|change| change.changed == 0).map(MapDoubt::NoChange));

    let worst = |measure: &dyn Fn(&MapChange) -> f64, limit: f64| {
        let measured = changes.iter().map(|change| (*change, measure(change)));
        measured.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|worst| worst.1 > limit)
    };
    let loss = |change: &MapChange| change.urban_lost as f64 / change.urban_gained.max(1) as f64;
    doubts.extend(worst(&loss, URBAN_LOSS).map(|(change, _)| MapDoubt::UrbanLoss(change)));
    let churn =
        |change: &MapChange| (change.changed - change.urban_gained) as f64 / change.cells.max(1) as f64;
    doubts.extend(worst(&churn, CHURN).map(|(change, share)| MapDoubt::Churn(change, share)));
    let next = |change: &MapChange| changes.iter().find(|next| next.from == change.to).map(|next| next.to);
    let undone =
        |change: &MapChange| next(change).and_then(|then| share_undone(history, change, then)).unwrap_or(0.0);
    doubts.extend(
        worst(&undone, UNDONE)
            .and_then(|(change, share)| Some(MapDoubt::Undone(change, share, next(&change)?))),
    );

    let maps = history.years().into_iter().flat_map(|year| history.map(year));
    let totals: Vec<_> = maps.map(|map| class_totals(map, history.legend())).collect();
    let classes = history.legend().classes().iter().enumerate();
    let absent = classes.filter(|(index, _)| totals.iter().all(|cells| cells[*index] == 0));
    doubts.extend(absent.map(|(_, class)| MapDoubt::Absent(class.clone())));
    doubts
}

fn share_undone(history: &History, change: &MapChange, then: Year) -> Option<f64> {
    let [first, second, third] = [change.from, change.to, then].map(|year| history.map(year).ok());
    let undone = Zip::from(first?).and(second?).and(third?).fold(0_u64, |undone, &first, &second, &third| {
        undone + u64::from((first != second) & (first == third) & (first != NODATA) & (second != NODATA))
    });
    Some(undone as f64 / change.changed.max(1) as f64)
}
