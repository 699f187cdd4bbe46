//! Scores by district.

use ca_core::Zones;
use ndarray::s;

use crate::{ChangeCounts, Comparison, Result, check_shape, share};

/// How a simulation did in one zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ZoneScores {
    /// Its hits, misses and false alarms.
    pub change: ChangeCounts,
    /// The cells on which the simulated and observed maps agree.
    pub agreeing: u64,
}

impl ZoneScores {
    /// The share of its cells on which the simulated and observed maps agree; `None` with no cells.
    pub fn overall_accuracy(&self) -> Option<f64> {
        share(self.agreeing, self.change.cells)
    }
}

impl Comparison<'_> {
    /// The scores in each of `zones`, in the order of their names.
    ///
    /// ```
    /// use ndarray::array;
    ///
    /// let (start, observed, simulated) = (array![[0, 0, 0, 0]], array![[1, 0, 1, 1]], array![[1, 0, 1, 0]]);
    /// let zones = ca_core::Zones::new(vec!["west".into(), "east".into()], array![[0, 0, 1, 1]])?;
    /// let scores = ca_metrics::Comparison::new(start.view(), observed.view(), simulated.view())?.by_zone(&zones)?;
    /// assert_eq!([0, 1].map(|zone| scores[zone].change.figure_of_merit()), [Some(1.0), Some(0.5)]);
    /// assert_eq!(scores[1].overall_accuracy(), Some(0.5));
    /// # Ok::<(), ca_metrics::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the zones do not have the shape of the maps.
    pub fn by_zone(&self, zones: &Zones) -> Result<Vec<ZoneScores>> {
        check_shape("the zones", zones.cells().dim(), self.shape())?;
        let mut scores = vec![ZoneScores::default(); zones.names().len()];
        for (row, line) in zones.cells().outer_iter().enumerate() {
            self.stretches(row, |cols, classes| {
                let outcome = self.outcome(classes);
                let agrees = classes[1] == classes[2];
                for &zone in line.slice(s![cols]) {
                    let own = &mut scores[usize::from(zone)];
                    own.change.count(outcome, 1);
                    own.agreeing += u64::from(agrees);
                }
            });
        }
        Ok(scores)
    }
}
