//! Whether probabilities of change mean what they say.

use serde::{Deserialize, Serialize};

use crate::{Error, Result, ratio, share};

/// Narrow near 0, since change is rare and most cells lie there.
const BIN_EDGES: [f32; 16] =
    [0.0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0];

/// The Brier score and the reliability diagram of probabilities of change.
///
/// ```
/// let forecast = [(0.25, true), (0.25, false), (0.25, false), (0.25, false), (1.0, true)];
/// let reliability = ca_metrics::Reliability::new(forecast)?;
/// assert_eq!(reliability.brier_score, Some(0.15));
/// assert_eq!((reliability.bins[0].predicted, reliability.bins[0].observed), (0.25, 0.25));
/// assert_eq!(reliability.calibration_error, Some(0.0));
/// # Ok::<(), ca_metrics::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reliability {
    /// The cells that have a probability.
    pub cells: u64,
    /// The mean squared difference between probability and outcome (Brier 1950), 0 at best. `None` with no cells.
    pub brier_score: Option<f64>,
    /// 1 minus the Brier score over that of giving every cell the observed rate of change: 1 at best, and 0 for
    /// no skill. `None` unless some cells changed and some did not.
    pub brier_skill: Option<f64>,
    /// The mean gap between a bin's predicted and observed rates, weighted by its cells. `None` with no cells.
    pub calibration_error: Option<f64>,
    /// The bins that hold any cell, rising. There are at most 15, narrower near 0.
    pub bins: Vec<ReliabilityBin>,
}

/// The cells whose probability is in one range.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReliabilityBin {
    /// The lowest probability of the range.
    pub from: f32,
    /// The end of the range, which is left out unless it is 1.
    pub to: f32,
    /// How many cells.
    pub cells: u64,
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that changed.
    pub observed: f64,
}

impl Reliability {
    /// Tallies `(probability, changed)` pairs in one pass, leaving out those whose probability is NaN.
    ///
    /// # Errors
    /// If a probability is below 0 or above 1.
    pub fn new(cells: impl IntoIterator<Item = (f32, bool)>) -> Result<Self> {
        let mut tallies = [(0_u64, 0_u64, 0.0_f64); BIN_EDGES.len() - 1];
        let mut squared_error = 0.0;
        for (probability, did_change) in cells.into_iter().filter(|(probability, _)| !probability.is_nan()) {
            if !(0.0..=1.0).contains(&probability) {
                return Err(Error::setting(
                    "probability",
                    probability,
                    "from 0 to 1; judge other scores by AUC",
                ));
            }
            let bin = BIN_EDGES[1..tallies.len()].iter().filter(|&&edge| edge <= probability).count();
            let (cells, changed, predicted) = &mut tallies[bin];
            *cells += 1;
            *changed += u64::from(did_change);
            *predicted += f64::from(probability);
            squared_error += (f64::from(probability) - f64::from(did_change)).powi(2);
        }
        let bin = |(&(cells, changed, sum), edges): (&(u64, u64, f64), &[f32])| {
            let observed = share(changed, cells)?;
            Some(ReliabilityBin {
                from: edges[0],
                to: edges[1],
                cells,
                predicted: sum / cells as f64,
                observed,
            })
        };
        let bins: Vec<_> = tallies.iter().zip(BIN_EDGES.windows(2)).filter_map(bin).collect();
        let (cells, changed) = tallies.iter().fold((0, 0), |sum, bin| (sum.0 + bin.0, sum.1 + bin.1));
        let gap = bins.iter().map(|bin| bin.cells as f64 * (bin.predicted - bin.observed).abs()).sum();
        let unskilled = changed as f64 * (cells - changed) as f64;
        Ok(Self {
            cells,
            brier_score: ratio(squared_error, cells as f64),
            brier_skill: ratio(unskilled - squared_error * cells as f64, unskilled),
            calibration_error: ratio(gap, cells as f64),
            bins,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ca_core::Stream;

    #[test]
    fn true_probabilities_are_reliable_and_halved_ones_are_not() {
        let (truth, draws) = (Stream::new(1, "truth"), Stream::new(1, "chance"));
        let forecast = |scale: f32| {
            let cell = |key| (scale * truth.uniform(key), draws.uniform(key) < truth.uniform(key));
            Reliability::new((0..50_000).map(cell)).unwrap()
        };
        // For p uniform on (0, 1), the mean of p(1 - p) is 1/6, against 1/4 with no skill.
        let honest = forecast(1.0);
        assert!((honest.brier_score.unwrap() - 1.0 / 6.0).abs() < 0.003);
        assert!((honest.brier_skill.unwrap() - 1.0 / 3.0).abs() < 0.012);
        assert!(honest.calibration_error.unwrap() < 0.01);
        assert!(honest.bins.iter().all(|bin| (bin.from..bin.to).contains(&(bin.predicted as f32))));
        assert!((forecast(0.5).calibration_error.unwrap() - 0.25).abs() < 0.01);
    }

    #[test]
    fn what_is_not_a_probability_is_refused_or_left_out() {
        assert!(Reliability::new([(1.5, true)]).unwrap_err().to_string().contains("1.5"));
        let none = Reliability::new([(f32::NAN, true)]).unwrap();
        assert_eq!((none.cells, none.brier_score, none.calibration_error), (0, None, None));
        assert_eq!(Reliability::new([(0.5, false)]).unwrap().brier_skill, None);
    }
}
