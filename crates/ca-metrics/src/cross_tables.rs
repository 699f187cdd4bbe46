//! The three maps tabulated against each other in one pass, and Kappa-simulation.

use ndarray::{Array3, Axis};
use rayon::prelude::*;

use crate::{ChangeCounts, Comparison, Confusion, ratio};

const SIMULATED_BY_OBSERVED: usize = 0;
const START_BY_OBSERVED: usize = 1;
const START_BY_SIMULATED: usize = 2;

pub(crate) struct CrossTables {
    pub(crate) change: ChangeCounts,
    /// Indexed by pair of maps, then by class in each.
    tables: Array3<u64>,
}

impl CrossTables {
    pub(crate) fn new(maps: &Comparison<'_>) -> Self {
        let (rows, cols) = maps.shape();
        let empty = || Self { change: ChangeCounts::default(), tables: Array3::zeros((3, 256, 256)) };
        (0..rows)
            .into_par_iter()
            // Each task must count many more cells than its tables have entries.
            .with_min_len((1 << 21) / cols + 1)
            .fold(empty, |mut sum, row| {
                maps.stretches(row, |cols, classes| sum.count(maps, classes, cols.len() as u64));
                sum
            })
            .reduce_with(|a, b| Self { change: a.change.plus(b.change), tables: a.tables + b.tables })
            .unwrap_or_else(empty)
    }

    #[inline]
    fn count(&mut self, maps: &Comparison<'_>, classes: [u8; 3], cells: u64) {
        let [start, observed, simulated] = classes.map(usize::from);
        self.change.count(maps.outcome(classes), cells);
        self.tables[(SIMULATED_BY_OBSERVED, simulated, observed)] += cells;
        self.tables[(START_BY_OBSERVED, start, observed)] += cells;
        self.tables[(START_BY_SIMULATED, start, simulated)] += cells;
    }

    pub(crate) fn confusion(&self) -> Confusion {
        Confusion::from_table(self.tables.index_axis(Axis(0), SIMULATED_BY_OBSERVED))
    }

    pub(crate) fn kappa_simulation(&self) -> Option<f64> {
        let table = |pair| self.tables.index_axis(Axis(0), pair);
        let (observed, simulated) = (table(START_BY_OBSERVED), table(START_BY_SIMULATED));
        // Disagreement rather than agreement, so that none expected is exactly 0.
        let expected_wrong: f64 = (observed.outer_iter().zip(simulated.outer_iter()))
            .filter_map(|(observed, simulated)| {
                let cells = observed.sum();
                crate::share(cells * cells - observed.dot(&simulated), cells)
            })
            .sum();
        let wrong = self.change.cells - table(SIMULATED_BY_OBSERVED).diag().sum();
        ratio(expected_wrong - wrong as f64, expected_wrong)
    }
}

impl Comparison<'_> {
    /// The confusion matrix of the simulated map against the observed one.
    pub fn confusion(&self) -> Confusion {
        CrossTables::new(self).confusion()
    }

    /// Kappa-simulation (van Vliet et al. 2011): agreement beyond what the amounts of each transition give.
    ///
    /// Simulating no change scores 0. It is `None` if those amounts alone make the maps agree everywhere.
    pub fn kappa_simulation(&self) -> Option<f64> {
        CrossTables::new(self).kappa_simulation()
    }
}
