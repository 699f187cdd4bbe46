//! How far a scenario departs from the baseline, and why it does not.

use ca_core::{Surface, row_major};
use ndarray::{ArrayView2, Zip};

use super::ScenarioResult;
use crate::runner::Timeline;
use crate::{Incentive, Note, Protected};

/// A scenario does almost nothing if it moves less than this share of the baseline's change.
const LITTLE: f64 = 0.01;
/// A model extrapolates widely if it does so on this share of the land that may change, or of the land that does.
const WIDE: f64 = 0.1;

/// The cells of change that lie elsewhere, are added or dropped, or go to another class in `own` than in `baseline`. A cell
/// dropped in one place and added in another counts once.
pub(super) fn cells_moved(
    start: ArrayView2<'_, u8>,
    baseline: ArrayView2<'_, u8>,
    own: ArrayView2<'_, u8>,
) -> u64 {
    let [added, dropped] =
        Zip::from(start).and(baseline).and(own).fold([0, 0], |[added, dropped], start, baseline, own| {
            [
                added + u64::from(own != baseline && own != start),
                dropped + u64::from(own != baseline && baseline != start),
            ]
        });
    added.max(dropped)
}

/// The warning for a `result` whose model is guessing on much of the land.
pub(super) fn wide_extrapolation(timeline: &Timeline<'_>, result: &ScenarioResult) -> Option<Note> {
    let unfamiliar = result.unfamiliar.as_ref()?;
    let drivers = row_major(unfamiliar.drivers.view());
    let share = |cells: &mut dyn Iterator<Item = u32>| {
        let (beyond, all) = cells
            .fold((0, 0), |(beyond, all), cell| (beyond + u32::from(drivers[cell as usize] > 0), all + 1));
        f64::from(beyond) / f64::from(all.max(1))
    };
    let shares = [
        share(&mut timeline.first_supply.cells().iter().copied()),
        share(&mut result.steps.iter().flat_map(|step| &step.changes).map(|change| change.cell)),
    ];
    let names = unfamiliar.cells.iter().map(|(name, _)| name.clone());
    (shares[0].max(shares[1]) >= WIDE).then(|| Note::WideExtrapolation(names.collect(), shares))
}

/// The warning for a `result` that is nearly the baseline's. `surfaces` are the baseline's first and its own last.
pub(super) fn little_effect(
    timeline: &Timeline<'_>,
    [baseline, result]: [&ScenarioResult; 2],
    surfaces: [&Surface; 2],
) -> Option<Note> {
    let outlook = timeline.outlook;
    let (own, base, start) = (timeline.scenario, &outlook.settings.scenarios[0], outlook.start.map());
    let changes = Zip::from(start).and(&baseline.simulated).map_collect(|then, now| then != now);
    let all = changes.iter().filter(|&&changes| changes).count() as u64;
    if result.cells_moved > 0 && result.cells_moved as f64 >= LITTLE * all as f64 {
        return None;
    }
    let covered = |cells: &ndarray::Array2<bool>| {
        Zip::from(cells).and(&changes).fold(0, |sum, &inside, &changes| sum + u64::from(inside && changes))
    };
    let is_late = |from: Option<i32>| from > Some(outlook.settings.to);
    let protection = |area: &Protected| match is_late(area.from) {
        true => format!("`{}` starts after the last year", area.name),
        false => {
            format!("`{}` covers {} of the cells that the baseline changes", area.name, covered(&area.cells))
        }
    };
    let incentive = |area: &Incentive| {
        let inside = row_major(area.cells.view());
        let open = timeline.first_supply.cells().iter().filter(|&&cell| inside[cell as usize]).count();
        let (name, factor, changed) = (&area.name, area.factor, covered(&area.cells));
        let covers = format!("`{name}` covers {open} cells that may change");
        match (is_late(area.from), factor >= 1.0) {
            (true, _) => format!("`{name}` starts after the last year"),
            (_, true) if 10 * changed >= 9 * open as u64 => {
                format!("{covers}, and the baseline already changes {changed} of them (set a wider `radius`)")
            }
            (_, false) if (changed as f64) < LITTLE * all as f64 => {
                format!("{covers}, and the baseline changes only {changed} of them")
            }
            _ => format!(
                "{covers}, and a factor of {factor} does not outweigh the model's scores there (set a stronger `factor` or a wider `radius`)"
            ),
        }
    };
    let mut reasons: Vec<_> = own
        .protected
        .iter()
        .filter(|area| !base.protected.contains(area))
        .map(|area| protection(area))
        .collect();
    reasons.extend(
        own.incentives.iter().filter(|area| !base.incentives.contains(area)).map(|area| incentive(area)),
    );
    if !own.drivers.is_empty() {
        let names = Vec::from_iter(own.drivers.iter().map(|driver| driver.name())).join("`, `");
        reasons.push(match timeline.has_own_drivers(timeline.epochs[timeline.epochs.len() - 1]) {
            true => format!(
                "its `{names}` shifts only {:.1}% of the model's suitability, as the model learned little from that driver or \
                 it changes where growth is unlikely (add an incentive with a `radius` for the effect that you expect)",
                100.0 * shifted(surfaces)
            ),
            false => format!("its `{names}` arrives too late to affect any year"),
        });
    }
    reasons
        .extend((own.demand != base.demand).then(|| "its demand comes to nearly the baseline's".to_owned()));
    let has_own_rules = own.allow.is_some()
        || own.costs.is_some()
        || own.weights.is_some()
        || own.compactness != base.compactness;
    reasons.extend(has_own_rules.then(|| {
        "its `allow`, `costs`, `weights` or `compactness` leave nearly the same cells on top".to_owned()
    }));
    Some(Note::LittleEffect([result.cells_moved, all], reasons))
}

/// The sum of the differences between two surfaces, over the sum of the first.
fn shifted([before, after]: [&Surface; 2]) -> f64 {
    let pairs = before
        .layers()
        .iter()
        .flatten()
        .zip(after.layers().iter().flatten())
        .filter(|(score, _)| !score.is_nan());
    let (difference, sum) = pairs.fold((0.0, 0.0), |(difference, sum), (&before, &after)| {
        (difference + f64::from((after - before).abs()), sum + f64::from(before))
    });
    difference / sum.max(f64::MIN_POSITIVE)
}
