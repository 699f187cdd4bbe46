//! What is counted in every chunk before any model is fitted.

use std::collections::{BTreeMap, BTreeSet};

use ca_core::{Census, History, RegionTotals, Result, Scope, Transitions, Year};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::patches::EdgePatches;
use super::sample::BLOCK;
use super::{Chunk, Window};
use crate::demand::{MappedPast, PastLand};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Quantity {
    Cells(Year),
    SquareMetres(Year),
    /// Cells that the baseline has protected for good.
    Held,
    /// Cells that the scenario protects.
    Protected,
    /// Cells that were of this class in the first year and are of the counted one in the second, unless they are held.
    From(u8, Year, Year),
}

/// One zone's amounts, by quantity and class.
pub(super) type Counts = BTreeMap<(Quantity, u8), f64>;

/// Counts of the land of some chunks: by zone, class and date, of their urban growth, and of the patches at their edges.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// By zone. With no zones there is one, which has no name.
    pub(super) counts: BTreeMap<String, Counts>,
    gains: BTreeMap<Year, Vec<u64>>,
    /// The cells built since the first map in each square of [`BLOCK`] cells, by its row and column.
    pub(super) built: BTreeMap<(usize, usize), u64>,
    patches: Vec<EdgePatches>,
}

impl Chunk {
    /// The cells of halo that a survey needs.
    pub const SURVEY_HALO: usize = 3;

    /// Counts the land of its core.
    ///
    /// # Errors
    /// If the legend has no urban class.
    pub fn survey(&self) -> Result<Survey> {
        let (past, start) = (self.start.past(), self.start.year());
        let years = past.years();
        let empty = History::new(past.grid().clone(), past.legend().clone());
        let core = years
            .iter()
            .try_fold(empty, |all, &year| all.with_map(year, self.without_halo(past.map(year)?)))?;
        let mut survey = Survey {
            counts: self.counts(&core)?,
            patches: EdgePatches::of_each_kind(self.inner.of(self.start.map()), past.legend(), &self.core)?,
            ..Survey::default()
        };
        // The earlier maps keep their halo, in which neighbours are counted.
        let now = self.start.clone().with_map(core.shared_map(start)?.clone())?;
        for &year in years.iter().filter(|&&year| year < start) {
            survey.gains.insert(year, ca_features::urban_gain_counts(&now, year)?);
        }
        let transitions = Transitions::new(Scope::Urban, past.legend())?;
        let (first, last) = (self.inner.of(past.map(years[0])?), self.inner.of(self.start.map()));
        for ((before, after), row) in first.outer_iter().zip(last.outer_iter()).zip(self.core.rows.clone()) {
            for ((&from, &to), col) in before.iter().zip(after).zip(self.core.cols.clone()) {
                if from != to && transitions.outcome(from, to) == Some(true) {
                    *survey.built.entry((row / BLOCK, col / BLOCK)).or_default() += 1;
                }
            }
        }
        Ok(survey)
    }

    fn counts(&self, core: &History) -> Result<BTreeMap<String, Counts>> {
        let (start, zones) = (core.landscape(self.start.year())?, self.settings.zones.as_ref());
        let names = zones.map_or(vec![String::new()], |zones| zones.names().to_vec());
        let held = self.settings.scenarios[0].protected_for_good(start.year());
        let past = MappedPast::new(&start, zones, held.clone());
        let mut counts = vec![BTreeMap::new(); names.len()];
        let mut add = |quantity, table: Array2<f64>| {
            for ((zone, class), &amount) in table.indexed_iter().filter(|(_, amount)| **amount > 0.0) {
                counts[zone].insert((quantity, class as u8), amount);
            }
        };
        let years = core.years();
        for &year in &years {
            let census = past.census(year)?;
            add(Quantity::Cells(year), census.cells.mapv(|cells| cells as f64));
            add(Quantity::SquareMetres(year), census.square_metres);
        }
        for (quantity, mask) in [(Quantity::Held, held), (Quantity::Protected, self.constraints().protected)]
        {
            if let Some(mask) = mask {
                add(
                    quantity,
                    Census::take(&start, zones, Some(mask.view()))?.cells.mapv(|cells| cells as f64),
                );
            }
        }
        let periods = years.array_windows().flat_map(|&[from, to]| [(from, to), (from, start.year())]);
        let periods = BTreeSet::from_iter(periods);
        for (zone, counts) in counts.iter_mut().enumerate().filter(|(_, counts)| !counts.is_empty()) {
            for &(first, last) in &periods {
                for ((from, to), &cells) in
                    past.changes((first, last), zone)?.indexed_iter().filter(|own| *own.1 > 0)
                {
                    counts.insert((Quantity::From(from as u8, first, last), to as u8), cells as f64);
                }
            }
        }
        Ok(names.into_iter().zip(counts).collect())
    }
}

impl Survey {
    /// The survey of a whole region, from those of all its chunks. They must have one legend.
    ///
    /// # Errors
    /// The first among `chunks`.
    pub fn merge<E>(chunks: impl IntoIterator<Item = Result<Self, E>>) -> Result<Self, E> {
        let mut all = Self::default();
        for chunk in chunks {
            let Self { counts, gains, built, patches } = chunk?;
            for (zone, counts) in counts {
                let sums = all.counts.entry(zone).or_default();
                counts.into_iter().for_each(|(key, amount)| *sums.entry(key).or_default() += amount);
            }
            for (year, counts) in gains {
                let sums = all.gains.entry(year).or_insert_with(|| vec![0; counts.len()]);
                sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
            }
            built.into_iter().for_each(|(block, cells)| *all.built.entry(block).or_default() += cells);
            if all.patches.is_empty() {
                all.patches = patches;
            } else {
                all.patches.iter_mut().zip(patches).for_each(|(known, more)| known.merge(more));
            }
        }
        all.patches.iter_mut().for_each(EdgePatches::join);
        Ok(all)
    }

    /// The name of each zone that a chunk had, and whether any map has data in it.
    pub fn zones(&self) -> BTreeMap<String, bool> {
        self.counts.iter().map(|(zone, counts)| (zone.clone(), !counts.is_empty())).collect()
    }

    /// The indices of the classes that some map has.
    pub fn classes(&self) -> BTreeSet<u8> {
        self.counts.values().flat_map(BTreeMap::keys).map(|&(_, class)| class).collect()
    }

    /// Whether the scenario protects any cell that has data.
    pub fn has_protected_land(&self) -> bool {
        self.counts.values().flat_map(BTreeMap::keys).any(|&(quantity, _)| quantity == Quantity::Protected)
    }

    /// What the features of the chunk whose layers cover `window` need to know of the region.
    pub fn totals(&self, window: &Window) -> RegionTotals {
        RegionTotals {
            gains: self.gains.clone(),
            patches: self.patches.iter().map(|own| own.within(window)).collect(),
        }
    }
}
