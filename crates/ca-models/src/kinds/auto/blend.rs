//! The weights of `auto`'s parts, fitted on cells that they did not learn from.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use ca_features::{Margin, fit_classifier};

/// The parts, in the order of their weights: boosted trees, the network, and the 7x7 share.
pub(super) type Logits = [f32; 3];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Blend {
    pub(super) weights: Logits,
    intercept: f32,
}

/// How far the learners' log odds are shrunk towards the null. Weights are relative to 1 for the learners.
#[derive(Clone, Copy)]
pub(super) struct Shrinkage {
    /// The null's weight, from a back-test on the previous period.
    pub(super) back_tested: f32,
    /// What the user adds to the null's weight.
    pub(super) added: f32,
}

/// What some sampled cells did.
pub(super) struct Outcomes {
    /// Whether each became the target, and its weight.
    pub(super) truth: Vec<(bool, f32)>,
    /// Cells compete only with those of their pool, as they do when they are allocated.
    pub(super) pools: Vec<u8>,
    /// Its weight with the sampling undone, which favoured cells that changed.
    pub(super) areas: Vec<f32>,
}

impl Outcomes {
    /// The cells that became the target among the best of each pool, when as many are chosen there as did.
    fn hits(&self, scores: impl Iterator<Item = f32>) -> f32 {
        let mut left = [0.0; 256];
        let pool = |row: usize| usize::from(self.pools[row]);
        (0..self.truth.len())
            .filter(|&row| self.truth[row].0)
            .for_each(|row| left[pool(row)] += self.areas[row]);
        // One integer, which sorts quickly: the score's bits, turned so that the best come first, and then the row.
        let falling = |score: f32| score.to_bits() ^ if score.is_sign_negative() { 0 } else { u32::MAX >> 1 };
        let mut ranked: Vec<u64> =
            scores.zip(0..).map(|(score, row)| u64::from(falling(score)) << 32 | row).collect();
        ranked.sort_unstable();
        let is_hit = |&row: &usize| {
            left[pool(row)] -= self.areas[row];
            self.truth[row].0 && left[pool(row)] >= 0.0
        };
        ranked.into_iter().map(|key| key as u32 as usize).filter(is_hit).count() as f32
    }
}

/// Which network there is, and so its share of the learners' weight.
#[derive(Clone, Copy)]
pub(super) enum NetworkShare {
    None,
    /// Its share is fitted, and at least 0.3. Its errors on a new period differ from the trees', even where it adds nothing
    /// within the calibration period.
    Own,
    /// Its share is fixed, as on 36 back-tests the fitted one said nothing of the best one. The trees are weaker if no
    /// period that they learned had a map before it.
    Pretrained {
        has_past: bool,
    },
}

impl NetworkShare {
    fn of(self, logits: &[Logits], truth: &[(bool, f32)]) -> f32 {
        match self {
            Self::None => 0.0,
            Self::Own => {
                let learners = Array2::from_shape_fn((logits.len(), 2), |(row, part)| logits[row][part]);
                let found = fit_classifier(learners.view(), truth, Margin::Logistic, 1.0);
                (found[1].max(0.0) / (found[0].max(0.0) + found[1].max(0.0)).max(1e-6)).max(0.3)
            }
            Self::Pretrained { has_past: true } => 0.5,
            Self::Pretrained { has_past: false } => 0.6,
        }
    }
}

impl Blend {
    /// Weighs the parts on held-out blocks.
    pub(super) fn fit(
        logits: &[Logits],
        outcomes: &Outcomes,
        shrinkage: Shrinkage,
        share: NetworkShare,
    ) -> Self {
        let truth = &outcomes.truth;
        let network = share.of(logits, truth);
        let together: Vec<_> =
            logits.iter().map(|[trees, other, null]| [trees + network * (other - trees), *null]).collect();
        // The back-test's trees saw only the earlier period, so they are worse than the final ones.
        let null = null_weight(&together, outcomes).max(shrinkage.back_tested / 2.0) + shrinkage.added;
        let weights = [1.0 - network, network, null];
        let unscaled = Self { weights, intercept: 0.0 };
        let mixed = Array2::from_shape_fn((logits.len(), 1), |(row, _)| unscaled.odds(logits[row]));
        let line = fit_classifier(mixed.view(), truth, Margin::Logistic, 1.0);
        // A positive slope keeps the order of the cells, however weak the fit.
        let slope = line[0].max(0.05 / weights.iter().sum::<f32>());
        Self { weights: weights.map(|weight| weight * slope), intercept: line[1] }
    }

    pub(super) fn odds(&self, logits: Logits) -> f32 {
        self.intercept + self.weights.iter().zip(logits).map(|(weight, logit)| weight * logit).sum::<f32>()
    }
}

/// The least weight for the null, beside 1 for a learner, that comes near the most hits any weight gets when as
/// many cells are chosen as changed. Log loss would not do: it is dominated by cells that are never chosen.
pub(super) fn null_weight(learner_and_null: &[[f32; 2]], outcomes: &Outcomes) -> f32 {
    const WEIGHTS: [f32; 7] = [0.0, 0.15, 0.3, 0.6, 1.2, 3.0, 10.0];
    let samples = outcomes.truth.iter().filter(|(changed, _)| *changed).count() as f32;
    let hits = WEIGHTS
        .map(|weight| outcomes.hits(learner_and_null.iter().map(|[learner, null]| learner + weight * null)));
    // Near is within one binomial standard deviation.
    let most = hits.into_iter().fold(0.0, f32::max);
    let deviation = (most * (1.0 - most / samples.max(1.0))).sqrt();
    WEIGHTS
        .into_iter()
        .zip(hits)
        .find(|(_, hits)| *hits >= most - deviation)
        .expect("one weight has the most hits")
        .0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_compete_only_within_their_pool() {
        let truth = [false, true, true, false].map(|changed| (changed, 1.0)).to_vec();
        let hits = |pools| {
            Outcomes { truth: truth.clone(), pools, areas: vec![1.0; 4] }
                .hits([4.0, 3.0, 2.0, 1.0].into_iter())
        };
        assert_eq!((hits(vec![0; 4]), hits(vec![0, 1, 1, 1])), (1.0, 2.0));
    }

    #[test]
    fn weight_goes_to_the_part_that_predicts() {
        let draw = |row: u64, part: u64| ca_core::Stream::new(part, "logits").uniform(row) * 6.0 - 3.0;
        let logits: Vec<Logits> = (0..5000).map(|row| [0, 1, 2].map(|part| draw(row, part))).collect();
        for informed in 0..3 {
            let truth: Vec<_> = (0..5000)
                .map(|row| {
                    ((draw(row, 9) + 3.0) / 6.0 < crate::kernel::sigmoid(logits[row as usize][informed]), 1.0)
                })
                .collect();
            let outcomes = Outcomes { truth, pools: vec![0; 5000], areas: vec![1.0; 5000] };
            let weights = Blend::fit(
                &logits,
                &outcomes,
                Shrinkage { back_tested: 0.0, added: 0.0 },
                if informed > 0 { NetworkShare::Own } else { NetworkShare::None },
            )
            .weights;
            assert!(weights[informed] > 0.7 * weights.iter().sum::<f32>(), "{weights:?}");
        }
    }
}
