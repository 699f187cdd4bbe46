//! Where a model is asked about driver values that it has not seen.

use std::collections::BTreeSet;

use ca_core::{Driver, DriverKind, Landscape, Method, ModelSource, Provenance, Result, Task, Transitions};
use ndarray::{Array2, Zip};

use crate::Outlook;

/// The cells that could change and have a driver outside the values of the calibration period.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias = "Extrapolation")]
pub struct Unfamiliar {
    /// For each cell, indexed `(row, column)`, how many drivers are out of range at some date.
    pub drivers: Array2<u8>,
    /// Each driver that is out of range somewhere, and in how many cells.
    pub cells: Vec<(String, u64)>,
}

enum Seen {
    Range(f32, f32),
    Codes(BTreeSet<i64>),
}

/// Each driver's values over the cells that could change at either end of the calibration period.
pub(crate) struct TrainingRange(Vec<(String, Seen)>);

impl TrainingRange {
    /// That of the method's stored model, or of the `task` that it learns from.
    pub(crate) fn of(method: &Method, task: Option<&Task>, outlook: &Outlook) -> Result<Self> {
        let ranges = match (method.source(), task) {
            (ModelSource::Learned(_), Some(task)) => return Self::of_task(task, outlook),
            (ModelSource::Ready(model), _) if let Provenance::Trained(record) = model.provenance() => {
                &record.driver_ranges[..]
            }
            _ => &[],
        };
        Ok(Self(
            ranges
                .iter()
                .map(|(name, range)| (name.clone(), Seen::Range(*range.start(), *range.end())))
                .collect(),
        ))
    }

    fn of_task(task: &Task, outlook: &Outlook) -> Result<Self> {
        let (history, (first, last)) = (task.history(), task.period());
        // A driver that never changes cannot leave its own range.
        let planned = || outlook.settings.scenarios.iter().flat_map(|scenario| &scenario.drivers);
        let changes = |driver: &Driver| {
            driver.versions().count() > 1 || planned().any(|own| own.name() == driver.name())
        };
        let learned: Vec<_> = outlook
            .history
            .drivers()
            .iter()
            .filter(|driver| driver.kind() != DriverKind::Bearing && changes(driver))
            .collect();
        if learned.is_empty() {
            return Ok(Self(Vec::new()));
        }
        let sources = task.transitions().sources();
        let could_change = Zip::from(history.map(first)?)
            .and(history.map(last)?)
            .map_collect(|&then, &now| sources.contains(then) || sources.contains(now));
        let drivers = learned.into_iter().filter_map(|driver| {
            let layer = driver.at(first)?;
            let values = layer.iter().zip(&could_change).filter(|(value, could)| **could && !value.is_nan());
            let values = values.map(|(value, _)| *value);
            let seen = if driver.kind() == DriverKind::Category {
                let mut codes = BTreeSet::new();
                values.for_each(|code| _ = codes.insert(code as i64));
                Seen::Codes(codes)
            } else {
                let (low, high) =
                    values.fold((f32::MAX, f32::MIN), |(low, high), value| (low.min(value), high.max(value)));
                Seen::Range(low, high)
            };
            Some((driver.name().to_owned(), seen))
        });
        Ok(Self(drivers.collect()))
    }

    /// Where the drivers lie beyond it, if they do. `epochs` are the start map with each date's drivers.
    pub(crate) fn beyond(
        &self,
        epochs: &[Landscape],
        transitions: &Transitions,
    ) -> Result<Option<Unfamiliar>> {
        let map = epochs[0].map();
        let sources = transitions.sources();
        let mut found = Unfamiliar { drivers: Array2::zeros(map.dim()), cells: Vec::new() };
        for (name, seen) in &self.0 {
            let layers = epochs.iter().map(|land| land.driver(name)).collect::<Result<Vec<_>, _>>()?;
            let is_new = |value: f32| match seen {
                Seen::Range(low, high) => value < *low || value > *high,
                Seen::Codes(codes) => !value.is_nan() && !codes.contains(&(value as i64)),
            };
            let mut cells = 0;
            Zip::indexed(&mut found.drivers).and(map).for_each(|place, count, &class| {
                if sources.contains(class) && layers.iter().any(|layer| is_new(layer[place])) {
                    (*count, cells) = (count.saturating_add(1), cells + 1);
                }
            });
            found.cells.extend((cells > 0).then(|| (name.clone(), cells)));
        }
        Ok((!found.cells.is_empty()).then_some(found))
    }
}
