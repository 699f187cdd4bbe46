//! How the maps of a study differ from date to date.

use ca_core::{History, NODATA, Role, Year, class_totals, cross_table};
use ndarray::Zip;

/// Maps are noisy if over this share of one period's changes is undone in the next,
const UNDONE: f64 = 0.25;
/// or if over this many cells stop being urban for each that becomes so,
const URBAN_LOSS: f64 = 0.5;
/// or if over this share of all cells changes in one period, leaving urban growth aside.
const CHURN: f64 = 0.2;
/// A class jumps if it grows or shrinks by this factor in one period, or by the second if it is water or fixed,
const JUMP: [f64; 2] = [3.0, 2.0];
/// and by this share of all cells, and this many.
const JUMP_SHARE: f64 = 0.02;
const JUMP_CELLS: u64 = 30;
/// Towns do treble, but not by this factor a year.
const URBAN_JUMP_A_YEAR: f64 = 1.25;
/// A map has gaps if it lacks over this share of the cells that the one before it has.
const GAPS: f64 = 0.05;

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
    /// A class's area in one map is implausible beside that in the next or the one before.
    Jump {
        /// The class.
        class: ca_core::Class,
        /// The year of the map that stands out.
        year: Year,
        /// The class's cells at each end of the period.
        cells: [(Year, u64); 2],
    },
    /// The later map of this period has no data in so many cells of the earlier.
    Gaps(MapChange, u64),
    /// No map has this class.
    Absent(ca_core::Class),
}

impl std::fmt::Display for MapDoubt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::OneMap => {
                write!(
                    f,
                    "There is only one map, so no model can be fitted or scored. `pretrained` can forecast from it, given a figure of demand."
                )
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
            Self::Jump { class, year, cells: [(from, before), (to, after)] } => write!(
                f,
                "Class {} (`{}`) jumps from {before} cells in {from} to {after} in {to}. Check the map of {year}: gaps \
                 or cloud may have been written with a class's code, or it may have another legend.",
                class.code, class.name
            ),
            Self::Gaps(MapChange { from, to, .. }, cells) => write!(
                f,
                "The map of {to} has no data in {cells} cells of the map of {from}, which are left out of fits and \
                 scores. Check its extent, and that its nodata does not stand for a class."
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
    for (change, earlier) in changes.iter().zip(&totals) {
        let lacking = earlier.iter().sum::<u64>() - change.cells;
        doubts.extend(
            (lacking as f64 > GAPS * (lacking + change.cells) as f64)
                .then_some(MapDoubt::Gaps(*change, lacking)),
        );
    }
    doubts.extend(jumps(history, changes, &totals));
    let classes = history.legend().classes().iter().enumerate();
    let absent = classes.filter(|(index, _)| totals.iter().all(|cells| cells[*index] == 0));
    doubts.extend(absent.map(|(_, class)| MapDoubt::Absent(class.clone())));
    doubts
}

/// `totals` are each map's cells by class.
fn jumps(history: &History, changes: &[MapChange], totals: &[Vec<u64>]) -> Vec<MapDoubt> {
    let legend = history.legend();
    let urban = legend.classes_of(Role::Urban);
    let mut jumps = std::collections::BTreeMap::new();
    for (period, &MapChange { from, to, cells: valid, .. }) in changes.iter().enumerate() {
        let table = || cross_table(history.map(from).ok()?, history.map(to).ok()?, legend).ok();
        let Some(table) = table() else { continue };
        for (index, class) in legend.classes().iter().enumerate() {
            let before = table.row(index).sum();
            let after = table.column(index).sum();
            // Land that is built on is expected to go, and one urban class may turn into another.
            let to_urban: u64 = urban.iter().map(|other| table[(index, other.into())]).sum();
            let (start, end, factor) = match class.role {
                Role::Urban => {
                    let gained = after - urban.iter().map(|other| table[(other.into(), index)]).sum::<u64>();
                    let all: u64 = urban.iter().map(|other| table.row(other.into()).sum()).sum();
                    (all, all + gained, JUMP[0].max(URBAN_JUMP_A_YEAR.powi(to - from)))
                }
                Role::Open => (before, after + to_urban, JUMP[0]),
                Role::Water | Role::Fixed => (before, after + to_urban, JUMP[1]),
            };
            let step = start.abs_diff(end);
            if (start.max(end) as f64) < factor * start.min(end) as f64
                || (step as f64) < JUMP_SHARE * valid as f64
                || step < JUMP_CELLS
            {
                continue;
            }
            // The end that is further from the class's median; or of only two maps, the one that has more of it.
            let mut sizes: Vec<_> = totals.iter().map(|cells| cells[index]).collect();
            sizes.sort_unstable();
            let oddness = |map: usize| totals[map][index].abs_diff(sizes[(sizes.len() - 1) / 2]);
            let year = if oddness(period) > oddness(period + 1) { from } else { to };
            let cells = [(from, before), (to, after)];
            jumps.entry((year, class.code)).or_insert(MapDoubt::Jump { class: class.clone(), year, cells });
        }
    }
    jumps.into_values().collect()
}

fn share_undone(history: &History, change: &MapChange, then: Year) -> Option<f64> {
    let [first, second, third] = [change.from, change.to, then].map(|year| history.map(year).ok());
    let undone = Zip::from(first?).and(second?).and(third?).fold(0_u64, |undone, &first, &second, &third| {
        undone + u64::from((first != second) & (first == third) & (first != NODATA) & (second != NODATA))
    });
    Some(undone as f64 / change.changed.max(1) as f64)
}
