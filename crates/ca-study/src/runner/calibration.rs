//! From a model's scores to odds of change that hold out of time.

use ca_core::{Cell, Landscape, Progress, Reach, Result, SuitabilityModel, Surface, Transitions, row_major};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

/// About how many cells are sampled to fit a curve.
const SAMPLES: usize = 100_000;

/// What a model's probabilities over so many `years` are multiplied by, as even the likeliest cells often stay as they are.
/// It was fitted on out-of-time back-tests of 2 to 14 years; see `docs/back-tests.md`.
fn ceiling(years: u32) -> f32 {
    let years = years.clamp(2, 14) as f32;
    years / (years + 1.5)
}

/// For each target, a rising curve from score to odds, under which the probabilities add up to the demand.
pub(crate) struct Calibration(Vec<Curve>);

struct Curve {
    /// For scores that are not probabilities, some rising scores with the odds that go with their rank.
    knots: Option<Vec<(f32, f32)>>,
    factor: f32,
    ceiling: f32,
}

impl Calibration {
    /// For the `cells` of `start` that may change, of which `gains` are to become each target in so many `years`.
    pub(crate) fn fit(
        surface: &Surface,
        is_probability: bool,
        (start, cells): (&Landscape, &[Cell]),
        transitions: &Transitions,
        gains: &[u64],
        years: u32,
    ) -> Self {
        let map = row_major(start.map());
        let stride = (cells.len() / SAMPLES) | 1;
        let curves = surface.layers().par_iter().zip(gains).enumerate().map(|(target, (layer, &gain))| {
            let layer = row_major(layer.view());
            let sample = cells.iter().step_by(stride).map(|&cell| cell as usize);
            let sample = sample.filter(|&cell| transitions.target_of(map[cell]) != Some(target));
            Curve::fit(
                sample.map(|cell| layer[cell].max(0.0)).collect(),
                gain.max(1) as f64 / stride as f64,
                is_probability,
                ceiling(years),
            )
        });
        Self(curves.collect())
    }

    /// The odds that go with a `score` for one target.
    #[inline]
    pub(crate) fn odds(&self, target: usize, score: f32) -> f32 {
        self.0[target].odds(score)
    }
}

/// A model whose scores are turned into odds, if there is a calibration.
pub(super) struct Calibrated<'a, M>(pub(super) M, pub(super) Option<&'a Calibration>);

impl<M: SuitabilityModel> SuitabilityModel for Calibrated<'_, M> {
    fn predict(&self, land: &Landscape, cells: &[Cell], progress: Progress<'_>) -> Result<Array2<f32>> {
        let mut scores = self.0.predict(land, cells, progress)?;
        if let Some(Calibration(curves)) = self.1 {
            scores.axis_chunks_iter_mut(Axis(0), 1 << 12).into_par_iter().for_each(|mut rows| {
                for (mut column, curve) in rows.columns_mut().into_iter().zip(curves) {
                    column.mapv_inplace(|score| curve.odds(score));
                }
            });
        }
        Ok(scores)
    }

    fn reach(&self) -> Reach {
        self.0.reach()
    }
}

impl Curve {
    fn fit(mut scores: Vec<f32>, gain: f64, is_probability: bool, ceiling: f32) -> Self {
        let knots = (!is_probability).then(|| knots(&mut scores, gain));
        let mut curve = Self { knots, factor: 1.0, ceiling };
        scores.iter_mut().for_each(|score| *score = curve.unscaled(*score));
        let (mut low, mut high) = (-20.0f32, 20.0);
        for _ in 0..20 {
            let middle = (low + high) / 2.0;
            let factor = middle.exp();
            let expected: f64 =
                scores.iter().map(|odds| f64::from(ceiling * factor * odds / (1.0 + factor * odds))).sum();
            (low, high) = if expected < gain { (middle, high) } else { (low, middle) };
        }
        // Past this the ceiling would level all scores, where the demand takes most of the land.
        let middle = scores.len() / 2;
        let median =
            if scores.is_empty() { 0.0 } else { *scores.select_nth_unstable_by(middle, f32::total_cmp).1 };
        curve.factor = low.exp().min(3.0 / median);
        curve
    }

    #[inline]
    fn unscaled(&self, score: f32) -> f32 {
        let probability = score.min(0.999_999);
        self.knots.as_ref().map_or(probability / (1.0 - probability), |knots| Self::between(knots, score))
    }

    fn between(knots: &[(f32, f32)], score: f32) -> f32 {
        let above = knots.partition_point(|&(known, _)| known < score);
        match (above.checked_sub(1).map(|below| knots[below]), knots.get(above)) {
            (Some((from, low)), Some(&(to, high))) => low + (high - low) * (score - from) / (to - from),
            (Some((_, odds)), None) | (None, Some(&(_, odds))) => odds,
            (None, None) => 1.0,
        }
    }

    /// A score of 0, or none, stays 0.
    #[inline]
    fn odds(&self, score: f32) -> f32 {
        let odds = if score > 0.0 { self.factor * self.unscaled(score) } else { 0.0 };
        self.ceiling * odds / (1.0 + (1.0 - self.ceiling) * odds)
    }
}

/// Scores that are not probabilities get the odds that their rank had in those back-tests. With `r` as the rank over the
/// demand, these are in proportion to `((r + 0.1) (1 + r / 3))^-1.1`.
fn knots(scores: &mut [f32], gain: f64) -> Vec<(f32, f32)> {
    scores.sort_unstable_by(|a, b| b.total_cmp(a));
    let places = std::iter::successors(Some(0), |place| Some(place + 1 + place / 16));
    let chosen = places.map_while(|place| scores.get(place)).chain(scores.last());
    let knot = |&score: &f32| {
        let ties = scores.partition_point(|&own| own > score) + scores.partition_point(|&own| own >= score);
        let rank = ties as f64 / 2.0 / gain;
        (score, ((rank + 0.1) * (1.0 + rank / 3.0)).powf(-1.1) as f32)
    };
    let mut knots: Vec<_> = chosen.map(knot).collect();
    knots.dedup();
    knots.reverse();
    knots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn probabilities_rise_with_the_score_stay_under_the_ceiling_and_add_up_to_the_gain() {
        for (is_probability, scale) in [(true, 1.0), (false, 500.0)] {
            let scores: Vec<f32> = (1..=2000).map(|i| scale * (i as f32 / 2000.0).powi(6)).collect();
            let curve = Curve::fit(scores.clone(), 150.0, is_probability, 0.8);
            let found: Vec<_> =
                scores.iter().map(|&score| curve.odds(score)).map(|odds| odds / (1.0 + odds)).collect();
            assert!(found.is_sorted() && found[1999] <= 0.8 && found[1999] > 10.0 * found[1000]);
            assert!((found.iter().sum::<f32>() - 150.0).abs() < 0.1);
        }
    }
}
