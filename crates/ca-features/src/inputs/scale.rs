//! Bringing a feature's values into a range that a model can use.

use serde::{Deserialize, Serialize};

use crate::update;

/// How a feature's values are brought into a range that a model can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Scaling {
    /// The least sampled value becomes 0, and the greatest 1.
    MinMax,
    /// Divided by the greatest sampled value.
    ByMaximum,
    /// By rank among the samples, so that skew and outliers do no harm.
    Rank,
}

impl Scaling {
    /// Rank-scaled values run from minus this to plus this, which gives an even spread a variance of 1.
    pub const RANK_LIMIT: f32 = 1.732;
}

/// A rising, piecewise linear function that is constant beyond the sampled values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Scale {
    knots: Vec<f32>,
    low: f32,
    high: f32,
    /// What nodata counts as: the median.
    fill: f32,
}

impl Scale {
    pub(super) fn learn(values: impl Iterator<Item = f32>, scaling: Scaling) -> Self {
        const PIECES: usize = 12;
        // Larger values are untagged nodata, and their differences would overflow.
        let mut sorted: Vec<f32> = values.filter(|value| value.abs() < 1e30).collect();
        sorted.sort_unstable_by(f32::total_cmp);
        let quantile = |piece: usize| {
            sorted.get(sorted.len().saturating_sub(1) * piece / PIECES).copied().unwrap_or(0.0)
        };
        let (mut knots, low, high) = match scaling {
            Scaling::MinMax => (vec![quantile(0), quantile(PIECES)], 0.0, 1.0),
            Scaling::ByMaximum => (vec![quantile(0).min(0.0), quantile(PIECES)], 0.0, 1.0),
            Scaling::Rank => {
                ((0..=PIECES).map(quantile).collect(), -Scaling::RANK_LIMIT, Scaling::RANK_LIMIT)
            }
        };
        knots.dedup_by(|next, knot| *next - *knot < 1e-20);
        Self { knots, low, high, fill: quantile(PIECES / 2) }
    }

    /// Takes the `knots` to even steps from `low` to `high`, and counts nodata as zero.
    pub(super) fn through(knots: Vec<f32>, [low, high]: [f32; 2]) -> Self {
        Self { knots, low, high, fill: 0.0 }
    }

    /// Spreads 0 to `most` evenly over the range of ranks.
    pub(super) fn even(most: f32) -> Self {
        Self { knots: vec![0.0, most], low: -Scaling::RANK_LIMIT, high: Scaling::RANK_LIMIT, fill: 0.0 }
    }

    /// Leaves values within `limit` of zero as they are, and counts nodata as zero.
    pub(super) fn unchanged(limit: f32) -> Self {
        Self { knots: vec![-limit, limit], low: -limit, high: limit, fill: 0.0 }
    }

    /// The values between which it rises.
    pub(super) fn range(&self) -> Option<std::ops::RangeInclusive<f32>> {
        Some(*self.knots.first()?..=*self.knots.last()?)
    }

    /// Makes every value 0.
    pub(super) fn set_to_zero(&mut self) {
        self.knots.clear();
    }

    pub(super) fn is_sound(&self) -> bool {
        let rising = self.knots.is_sorted_by(|a, b| b - a >= 1e-20);
        rising && self.knots.iter().chain([&self.low, &self.high, &self.fill]).all(|value| value.abs() < 1e30)
    }

    pub(super) fn apply(&self, values: &mut [f32]) {
        /// Values that stay in the nearest cache through all the pieces.
        const BLOCK: usize = 1024;
        if self.knots.len() < 2 {
            return values.fill(0.0);
        }
        let Self { low, high, fill, .. } = *self;
        let rise = (high - low) / (self.knots.len() - 1) as f32;
        let piece = |knots: &[f32]| {
            let (from, to) = (knots[0], knots[1]);
            let slope = rise / (to - from);
            move |raw: f32| {
                let above = if raw > from { raw } else { from };
                (if above < to { above } else { to } - from) * slope
            }
        };
        let filled = move |value: f32| if value.is_nan() { fill } else { value };
        let first = piece(&self.knots);
        let mut raw = Vec::new();
        for values in values.chunks_mut(BLOCK) {
            if self.knots.len() > 2 {
                raw.resize(values.len(), 0.0);
                update(&mut raw, values, move |_, value| filled(value));
            }
            update(values, &[(); BLOCK], move |value, ()| low + first(filled(value)));
            // Several pieces in each pass save loading and storing.
            let mut knots = &self.knots[1..];
            while knots.len() > 4 {
                let [a, b, c, d] = [0, 1, 2, 3].map(|number| piece(&knots[number..]));
                update(values, &raw, move |scaled, raw| scaled + a(raw) + b(raw) + c(raw) + d(raw));
                knots = &knots[4..];
            }
            for last in knots.windows(2).map(piece) {
                update(values, &raw, move |scaled, raw| scaled + last(raw));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scaled(sample: &[f32], scaling: Scaling, mut values: Vec<f32>) -> Vec<f32> {
        Scale::learn(sample.iter().copied(), scaling).apply(&mut values);
        values
    }

    #[test]
    fn ranges_are_as_named_and_nodata_takes_the_median() {
        let sample = [2.0, 4.0, f32::NAN, 10.0];
        assert_eq!(
            scaled(&sample, Scaling::MinMax, vec![2.0, 6.0, f32::INFINITY, f32::NAN]),
            [0.0, 0.5, 1.0, 0.25]
        );
        assert_eq!(scaled(&sample, Scaling::ByMaximum, vec![5.0, -1.0]), [0.5, 0.0]);
        assert_eq!(scaled(&[7.0, 7.0], Scaling::Rank, vec![7.0, 9.0]), [0.0, 0.0]);
    }

    #[test]
    fn ranks_undo_skew() {
        let skewed: Vec<f32> = (0..=120).map(|i| (i as f32 / 5.0).exp()).collect();
        assert!(scaled(&skewed, Scaling::Rank, vec![skewed[60]])[0].abs() < 1e-5);
    }
}
