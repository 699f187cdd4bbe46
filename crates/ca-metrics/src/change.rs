//! Hits, misses and false alarms, and the figure of merit.

use serde::{Deserialize, Serialize};

use crate::share;

/// What a simulation got right or wrong in one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// One of the three maps has no data.
    NoData,
    /// Urban at the start, and only [urban gain](crate::Comparison::urban_gain) is scored.
    AlreadyUrban,
    /// Neither observed nor simulated to change.
    CorrectRejection,
    /// Changed, and simulated as changing to the right class.
    Hit,
    /// Changed, but simulated as staying.
    Miss,
    /// Changed, and simulated as changing to another class.
    WrongHit,
    /// Stayed, but simulated as changing.
    FalseAlarm,
}

impl Outcome {
    pub(crate) fn observed_change(self) -> bool {
        matches!(self, Self::Hit | Self::Miss | Self::WrongHit)
    }
}

/// Counts of cells by [`Outcome`]: the three-map comparison of Pontius et al. (2008).
///
/// ```
/// let change = ca_metrics::ChangeCounts { cells: 10, hits: 2, misses: 2, wrong_hits: 1, false_alarms: 2 };
/// assert_eq!(change.figure_of_merit(), Some(2.0 / 7.0));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangeCounts {
    /// Cells valid in all three maps, whatever their outcome.
    pub cells: u64,
    /// Changed, and simulated as changing to the right class.
    pub hits: u64,
    /// Changed, but simulated as staying.
    pub misses: u64,
    /// Changed, and simulated as changing to another class.
    pub wrong_hits: u64,
    /// Stayed, but simulated as changing.
    pub false_alarms: u64,
}

impl ChangeCounts {
    pub(crate) fn of(outcomes: &[Outcome]) -> Self {
        use Outcome::{AlreadyUrban, CorrectRejection, FalseAlarm, Hit, Miss, WrongHit};
        let mut counts = Self::default();
        // A byte holds the count of so many, and bytes are counted fastest.
        for part in outcomes.chunks(224) {
            for wanted in [AlreadyUrban, CorrectRejection, Hit, Miss, WrongHit, FalseAlarm] {
                counts.count(
                    wanted,
                    part.iter().map(|&outcome| u8::from(outcome == wanted)).sum::<u8>().into(),
                );
            }
        }
        counts
    }

    /// Hits as a share of the cells where change was observed or simulated; `None` if there are none.
    pub fn figure_of_merit(&self) -> Option<f64> {
        share(self.hits, self.union())
    }

    /// Hits as a share of all valid cells, the `h` of Xie et al. (2020); `None` if there are none.
    pub fn hit_rate(&self) -> Option<f64> {
        share(self.hits, self.cells)
    }

    /// Misses as a share of all valid cells, the `m` of Xie et al. (2020); `None` if there are none.
    pub fn miss_rate(&self) -> Option<f64> {
        share(self.misses, self.cells)
    }

    /// Hits as a share of observed change; `None` if there was none.
    pub fn producers_accuracy(&self) -> Option<f64> {
        share(self.hits, self.observed())
    }

    /// Hits as a share of simulated change; `None` if there was none.
    pub fn users_accuracy(&self) -> Option<f64> {
        share(self.hits, self.simulated())
    }

    /// The cells observed to change.
    pub fn observed(&self) -> u64 {
        self.hits.saturating_add(self.wrong_hits).saturating_add(self.misses)
    }

    /// The cells simulated as changing.
    pub fn simulated(&self) -> u64 {
        self.hits.saturating_add(self.wrong_hits).saturating_add(self.false_alarms)
    }

    /// The cells where change was observed or simulated.
    pub(crate) fn union(&self) -> u64 {
        self.observed().saturating_add(self.false_alarms)
    }

    #[inline]
    pub(crate) fn count(&mut self, outcome: Outcome, cells: u64) {
        match outcome {
            Outcome::NoData => return,
            Outcome::AlreadyUrban | Outcome::CorrectRejection => {}
            Outcome::Hit => self.hits += cells,
            Outcome::Miss => self.misses += cells,
            Outcome::WrongHit => self.wrong_hits += cells,
            Outcome::FalseAlarm => self.false_alarms += cells,
        }
        self.cells += cells;
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            cells: self.cells + other.cells,
            hits: self.hits + other.hits,
            misses: self.misses + other.misses,
            wrong_hits: self.wrong_hits + other.wrong_hits,
            false_alarms: self.false_alarms + other.false_alarms,
        }
    }
}
