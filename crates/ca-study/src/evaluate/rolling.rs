//! The same comparison over several periods.

use ca_core::{Error, Method, Progress, Result};
use serde::Serialize;

use super::{Evaluation, Trial};

/// A mean figure of merit over several periods.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MeanScore {
    /// The method, or `null: ` and the null model.
    pub name: String,
    /// The plain mean, 0 to 1.
    pub fom: f64,
    /// How many periods it was scored on.
    pub periods: usize,
}

/// [`Trial::compare`] on each trial. One for which every method lacks dates is passed over, unless all are.
///
/// # Errors
/// As [`Trial::compare`].
pub fn compare_over(
    trials: Vec<Trial>,
    methods: &[Method],
    progress: Progress<'_>,
) -> Result<Vec<Evaluation>> {
    let mut evaluations = Vec::new();
    let mut refusal = None;
    for trial in trials {
        match trial.compare(methods, progress) {
            Ok(evaluation) => evaluations.push(evaluation),
            Err(error @ Error::TooFewDates { .. }) => refusal = Some(error),
            Err(error) => return Err(error),
        }
    }
    refusal.filter(|_| evaluations.is_empty()).map_or(Ok(evaluations), Err)
}

/// Each method's and null model's mean figure of merit, highest first.
pub fn mean_scores(evaluations: &[Evaluation]) -> Vec<MeanScore> {
    let mut sums = std::collections::BTreeMap::<String, (f64, usize)>::new();
    for evaluation in evaluations {
        let methods = evaluation.attempts.iter().map(|attempt| (attempt.name.clone(), attempt.fair_fom()));
        let nulls = evaluation.nulls.iter().map(|null| (format!("null: {}", null.name), null.fom));
        for (name, fom) in methods.chain(nulls).filter_map(|(name, fom)| Some((name, fom?))) {
            let sum = sums.entry(name).or_default();
            *sum = (sum.0 + fom, sum.1 + 1);
        }
    }
    let mut means: Vec<_> = sums
        .into_iter()
        .map(|(name, (sum, periods))| MeanScore { name, fom: sum / periods as f64, periods })
        .collect();
    means.sort_by(|a, b| b.fom.total_cmp(&a.fom));
    means
}
