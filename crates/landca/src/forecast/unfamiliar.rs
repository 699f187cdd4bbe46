//! Where a model is asked about driver values that it has not seen.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use ca_core::{DriverKind, Landscape, Scope, Task};
use ndarray::{Array2, Zip};

use crate::Result;

/// The cells that could change and have a driver outside the values of the calibration period.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unfamiliar {
    /// For each cell, indexed `(row, column)`, how many drivers are so at some date.
    pub drivers: Array2<u8>,
    /// Each driver that is so somewhere, and in how many cells.
    pub cells: Vec<(String, u64)>,
}

enum Seen {
    Range(f32, f32),
    Codes(BTreeSet<i64>),
}

/// Each driver's values over the cells that could change at either end of the calibration period.
pub(super) struct Experience {
    scope: Scope,
    drivers: Vec<(String, Seen)>,
}

impl Experience {
    pub(super) fn of(task: &Task) -> Result<Self> {
        let (history, (first, last)) = (task.history(), task.period());
        let sources = task.scope().sources(history.legend());
        let could_change = Zip::from(history.map(first)?)
            .and(history.map(last)?)
            .map_collect(|&then, &now| sources.contains(then) || sources.contains(now));
        let learned = history.drivers().iter().filter(|driver| driver.kind() != DriverKind::Bearing);
        let drivers = learned.filter_map(|driver| {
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
        Ok(Self { scope: task.scope(), drivers: drivers.collect() })
    }

    /// That of a stored model.
    pub(super) fn within(scope: Scope, ranges: &[(String, RangeInclusive<f32>)]) -> Self {
        let drivers =
            ranges.iter().map(|(name, range)| (name.clone(), Seen::Range(*range.start(), *range.end())));
        Self { scope, drivers: drivers.collect() }
    }

    /// `epochs` are the start map with each date's drivers. Gives nothing if all is familiar.
    pub(super) fn beyond(&self, epochs: &[Landscape]) -> Result<Option<Unfamiliar>> {
        let (map, sources) = (epochs[0].map(), self.scope.sources(epochs[0].legend()));
        let mut found = Unfamiliar { drivers: Array2::zeros(map.dim()), cells: Vec::new() };
        for (name, seen) in &self.drivers {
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
