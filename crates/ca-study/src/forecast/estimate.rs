//! A figure with its range, from runs that are not kept.

use serde::Serialize;

/// The standard normal's 90th percentile.
pub(super) const Z_90: f64 = 1.2816;

/// The mean of a figure over an ensemble's runs, and the range that holds it eight times in ten.
///
/// The range is that of the gamma distribution with the runs' mean and variance (Wilson and Hilferty 1931). All three are
/// NaN if no run has the figure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean.
    pub mean: f64,
    /// The 10th percentile.
    pub low: f64,
    /// The 90th percentile.
    pub high: f64,
}

/// Welford's running mean and sum of squared deviations.
#[derive(Clone, Copy, Default)]
pub(super) struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    /// NaN is passed over.
    pub(super) fn add(&mut self, value: f64) {
        if !value.is_nan() {
            let deviation = value - self.mean;
            self.count += 1.0;
            self.mean += deviation / self.count;
            self.squares += deviation * (value - self.mean);
        }
    }

    /// For a figure that may be below 0, whose range is that of the normal distribution.
    pub(super) fn signed_estimate(&self) -> Estimate {
        let reach = Z_90 * (self.squares.max(0.0) / (self.count - 1.0).max(1.0)).sqrt();
        Estimate { mean: self.mean, low: self.mean - reach, high: self.mean + reach }
    }

    /// For a figure from 0 to `most`.
    pub(super) fn estimate(&self, most: f64) -> Estimate {
        let mean = if self.count > 0.0 { self.mean } else { f64::NAN };
        // Past this ratio the formula's upper end would fall again.
        let ratio = if mean > 0.0 {
            (self.squares.max(0.0) / (self.count - 1.0).max(1.0) / (9.0 * mean * mean)).min(0.4)
        } else {
            0.0
        };
        let [low, high] =
            [-Z_90, Z_90].map(|z| (mean * (1.0 - ratio + z * ratio.sqrt()).powi(3)).clamp(0.0, most));
        Estimate { mean, low, high }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exponential_sample_has_its_known_percentiles() {
        let mut moments = Moments::default();
        (0..10_000).for_each(|i| moments.add(-50.0 * ((f64::from(i) + 0.5) / 1e4).ln()));
        let Estimate { mean, low, high } = moments.estimate(f64::MAX);
        assert!((mean - 50.0).abs() < 0.1 && (low - 5.27).abs() < 0.5 && (high - 115.1).abs() < 1.5);
        assert!(Moments::default().estimate(1.0).high.is_nan());
    }
}
